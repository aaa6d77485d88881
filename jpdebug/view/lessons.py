"""A lesson's wording, for the app, the worksheet and the page."""

import sys

from jpdebug.analysis.run import masked_run
from jpdebug.case.case import Case
from jpdebug.case.secrets import marked
from jpdebug.lessons.lesson import AnswerChoice, Exercise, Question, Trial
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json
from jpdebug.model.words import count, listing, show
from jpdebug.view.lines import Line, coloured, wrapped

_WIDTH = 80
_PATCHES = {"merge": "Merge patch", "strategic": "Strategic merge patch"}
_MOST_OPS = 4
MASKED = "The exercise has a Secret, whose values are shown as <hidden>. An answer needs them from the lesson's file."


def prose(text: str, role: str = "", lead: Line | None = None) -> list[Line]:
    """Turn a text into lines at its own line breaks, with `lead` before the first."""
    lines: list[Line] = [[(line.rstrip().expandtabs(4), role)] for line in text.splitlines()]
    if not lead:
        return lines
    first = lines[0] if lines else []
    return [[*lead, *first], *lines[1:]]


def choice_text(choice: AnswerChoice) -> str:
    return choice.text or str(choice.answer)


def json_text(value: Json) -> str:
    """Return a value as one line of JSON, with its Secrets masked."""
    return show(value, sys.maxsize)


def laid_out(value: Json, indent: str = "") -> str:
    """Write a value as JSON. A long container gets a line for each child."""
    text, inner = json_text(value), indent + "  "
    if len(inner + text) <= _WIDTH or not (value and isinstance(value, dict | list)):
        return text
    if isinstance(value, dict):
        rows = [f"{json_text(name)}: {laid_out(child, inner)}" for name, child in value.items()]
    else:
        rows = [laid_out(child, inner) for child in value]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{inner}" + f",\n{inner}".join(rows) + f"\n{indent}{closing}"


def givens(case: Case, ops: list[str]) -> list[tuple[str, str]]:
    """List the title and the JSON of the document, and then of all else that an answer depends on."""
    case = masked_run(case).case
    drift = case.source.drift
    given = [("Actual object" if drift else "Document", laid_out(case.document))]
    if drift:
        given.append(("Desired object", laid_out(drift.desired)))
        if settings := {name: value for name, value in drift._asdict().items() if value and name != "desired"}:
            given.append(("Settings", laid_out(settings)))
    if ops:
        title = "Diff" if drift else _PATCHES.get(case.stages[0].type, "Patch")
        if case.engine:
            title += f", under {case.engine}"
        if case.source.controller:
            title += f", through {case.source.controller}"
        given.append((title, patch_text(case, ops)))
    return given


def patch_as_written(case: Case) -> list[str]:
    """Return a line of JSON for each op, or for a merge patch. For drift, the ops are the controller's diff."""
    run = masked_run(case)
    merges = [marked(run.case, Operation(stage.value)) for stage in case.stages if stage.value is not ABSENT]
    return [json_text(op.raw) for op in merges or run.timeline.ops]


def patch_text(case: Case, ops: list[str]) -> str:
    """Lay out the lines from `patch_as_written` as a file would hold them."""
    is_merge = bool(case.stages) and case.stages[0].type != "json"
    return "\n".join(ops) if is_merge else "[" + ",\n ".join(ops) + "]"


def asked(question: Question) -> str:
    """Word a question for a reader who does not see the move half done."""
    if question.half:
        return f"{question.ask} (Answer for the moment between the move's remove and its add.)"
    return question.ask


def ops_as_written(question: Question) -> list[str]:
    """Return the ops of a question, up to the one that it asks about."""
    return patch_as_written(question.case)[: question.op or None]


def question_lines(question: Question, width: int) -> list[Line]:
    ops: list[Line] = [[("  ", ""), *coloured(op, "json")] for op in ops_as_written(question)]
    if len(ops) > _MOST_OPS:
        ops[:-_MOST_OPS] = [[(f"  after {count(len(ops) - _MOST_OPS, 'earlier op')}:", "dim")]]
    lines = [*wrapped(prose(question.say), width, 0), *wrapped(ops, width, 3)]
    lines += wrapped(prose(question.ask, "bold"), width, 0)
    for number, choice in enumerate(question.choices, 1):
        first, *rest = prose(choice_text(choice), lead=[(f" [{number}] ", "accent bold")])
        lines += wrapped([first, *([("     ", ""), *line] for line in rest)], width, 5)
    return lines


def answer_lines(question: Question, given: AnswerChoice) -> list[Line]:
    right = " ".join(choice_text(question.right).split())
    if not right.endswith((".", "!", "?")):
        right += "."
    lead: Line = [("✓ Right: " if given.is_right else "The answer: ", "added bold"), (f"{right} ", "bold")]
    wrong = [] if given.is_right else prose(given.why, lead=[("✗ Not quite. ", "error bold")])
    return [*wrong, *prose(question.right.why, lead=lead)]


def limits_text(exercise: Exercise) -> str:
    """Say which ops an answer may use, and how many. The text is empty if any ops will do."""
    limits = []
    if exercise.required:
        limits.append(f"Use {listing(exercise.required, most=6)}.")
    if exercise.forbidden:
        limits.append(f"Do not use {' or '.join(exercise.forbidden)}.")
    if exercise.max_ops:
        limits.append(f"Use at most {count(exercise.max_ops, 'op')}.")
    return " ".join(limits)


def terms(exercise: Exercise) -> str:
    """Say all that is asked of an answer, besides its result."""
    sentences = [limits_text(exercise)]
    if not exercise.may_replace_root:
        sentences.append("Do not replace the whole document.")
    sentences.append("The patch must raise no warning.")
    if all(stage.type == "json" for stage in exercise.case.stages) and "test" not in exercise.forbidden:
        sentences.append("If an earlier op has shifted an index that you use, put a test before it.")
    return " ".join(sentences).lstrip()


def masked_goal(exercise: Exercise, trial: Trial | None = None) -> tuple[Json, Json]:
    """Return the document and the target of an exercise, or of one of its trials, with their Secrets marked."""
    document, target = (trial.document, trial.target) if trial else (exercise.case.document, exercise.target)
    case = masked_run(Case(document, expect=target)).case
    return case.document, case.expect


def has_secrets(exercise: Exercise) -> bool:
    return masked_run(exercise.case._replace(expect=exercise.target)).case.hides_secrets


def trial_text(exercise: Exercise, trial: Trial) -> str:
    document, target = masked_goal(exercise, trial)
    goal = "fail" if target is ABSENT else f"give {json_text(target)}"
    return f'In the case "{trial.name}", the document is {json_text(document)}, and the patch must {goal}.'
