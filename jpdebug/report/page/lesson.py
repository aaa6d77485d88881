"""The page of a lesson. Each question keeps its step veiled until the reader has chosen."""

import json
from hashlib import sha256
from string import ascii_uppercase

from jpdebug.analysis.run import masked_run
from jpdebug.case.case import Case
from jpdebug.lessons.judge import with_patch
from jpdebug.lessons.lesson import AnswerChoice, Lesson, Question
from jpdebug.model.values import Json, encode
from jpdebug.model.words import count
from jpdebug.report.page.branches import Branches
from jpdebug.report.page.markup import folded, framed, link, prose, tag, text
from jpdebug.report.page.panels import LESSON_KEYS, carried_data, finding_cards, footer, step_section, viewer_of
from jpdebug.report.page.payload import MOST_BYTES, TOO_LARGE, page_data
from jpdebug.report.page.trees import narration, trees, whole_run
from jpdebug.text.source import Source
from jpdebug.view import lessons as wording
from jpdebug.view.findings import setting
from jpdebug.view.lines import Line, coloured
from jpdebug.view.outline import Folds
from jpdebug.view.viewer import Viewer

_MOST_QUESTIONS = 100
_MOST_STEPS = 8
_MOST_BOX_ROWS = 20


def lesson_page(lesson: Lesson) -> bytes:
    payload, remark = _payload(lesson)
    branches = Branches()
    carried = carried_data("Everything that this file carries, which includes the answers", payload, branches)
    questions = lesson.questions[:_MOST_QUESTIONS]
    steps = [_question(question, number, branches) for number, question in enumerate(questions, 1)]
    steps.append(_exercise(lesson, "lesson" in payload, branches))
    links = [tag("a", "", f"Question {number}", href=f"#question-{number}") for number in range(1, len(steps))]
    title = tag("h1", "", text(lesson.title))
    header = tag("header", "", title, _paragraphs(lesson.story.text), link(lesson.story.link))
    restart = tag("button", "", "Start again", id="restart")
    contents = tag("nav", "ops", *links, tag("a", "", "Exercise", href="#exercise"), restart, aria_label="Questions")
    content = header, contents, tag("div", "stage", *steps)
    # The browser keeps the answers under this name, so that those to another lesson never come back here.
    body = tag("article", "lesson", *content, data_name=sha256("".join(content).encode()).hexdigest()[:16])
    remarks = [remark]
    if more := len(lesson.questions) - len(questions):
        remarks.append(f"This page leaves out the last {count(more, 'question')}.")
    return framed(lesson.title, body, footer(remarks, LESSON_KEYS, carried, branches), payload)


def _payload(lesson: Lesson) -> tuple[Json, str]:
    """Return the data that the page carries, and what its footer says about that."""
    file = lesson.exercise.case.texts[0]
    if file.source.may_hold_secrets:
        why = "it may hold a Secret"
    elif len(encode(file.values[0])) > MOST_BYTES:
        why = TOO_LARGE
    else:
        remark = "Your answers stay in this browser. To take the lesson in a terminal, give this file to jpdebug."
        return file.values[0], remark
    return page_data([], [], [(lesson.title, why)]), f"This file cannot reopen the lesson: {why}."


def _paragraphs(words: str, role: str = "") -> str:
    return tag("div", "say", prose(wording.prose(words, role))) if words else ""


def _code(title: str, code: str) -> str:
    lines = [coloured(line, "json") for line in code.split("\n")]
    return tag("div", "listing", tag("h3", "", text(title)), prose(lines, "code"))


def _at_the_start(case: Case) -> Viewer:
    """Return a viewer on a case's original, which tells nothing of what the ops will do."""
    run = masked_run(case)
    viewer = viewer_of(run, run.findings)
    viewer.go(0)
    viewer.is_veiled = True
    return viewer


def _question(question: Question, number: int, branches: Branches) -> str:
    viewer = _at_the_start(question.case)
    given = [_code(*each) for each in wording.givens(question.case, wording.ops_as_written(question))]
    if not question.case.source.drift:  # A drift's timeline may start from the desired object.
        given[0] = trees(viewer, branches)
    choices = [_choice(choice, letter) for letter, choice in zip(ascii_uppercase, question.choices, strict=False)]
    asking = tag("div", "asking", _paragraphs(wording.asked(question), "bold"), tag("div", "choices", *choices))
    beside = tag("div", "beside", tag("div", "given", *given), asking)
    content = _paragraphs(question.say), beside, tag("div", "reveal", _revealed(question, viewer, branches))
    return step_section(f"question-{number}", f"Question {number}", [(setting(viewer.run), "dim")], *content)


def _revealed(question: Question, viewer: Viewer, branches: Branches) -> str:
    """Show what really happens, up to the moment that the question asks about."""
    viewer.go(question.op)
    viewer.is_veiled, viewer.half, viewer.folds = False, question.half, Folds()
    if question.half:  # Findings are about the whole move.
        return narration(viewer) + trees(viewer, branches)
    if question.op:
        return narration(viewer) + trees(viewer, branches) + _findings(viewer)
    revealed = whole_run(viewer, branches) + _findings(viewer)
    if 1 < viewer.last_step <= _MOST_STEPS:
        revealed += _each_step(viewer, branches)
    return revealed


def _findings(viewer: Viewer) -> str:
    """Show the step's findings without their places, which are lines of a file that the reader does not have."""
    return finding_cards(None, [finding._replace(where=None) for finding in viewer.findings_here])


def _each_step(viewer: Viewer, branches: Branches) -> str:
    steps = []
    for number in range(1, viewer.last_step + 1):
        viewer.go(number)
        viewer.folds = Folds()
        steps += [narration(viewer), trees(viewer, branches)]
    title, source = "Each step", viewer.run.case.source
    if source.controller and source.has_written_ops:
        title = f"Each step of the patch as written, before {source.controller} changes it"
        steps.append(_paragraphs(f"That is what the author meant. What {source.controller} makes of it is above."))
    return folded(text(title), *steps, classes="panel each-step")


def _choice(choice: AnswerChoice, letter: str) -> str:
    button = tag("button", "", tag("kbd", "", letter), _paragraphs(wording.choice_text(choice)))
    lead: Line = [("✓ The answer. ", "added bold") if choice.is_right else ("✗ Not quite. ", "error bold")]
    why = tag("div", "why say", prose(wording.prose(choice.why, lead=lead)), tabindex="-1")
    return tag("div", "choice right" if choice.is_right else "choice", button, why)


def _exercise(lesson: Lesson, is_carried: bool, branches: Branches) -> str:
    exercise = lesson.exercise
    solved = with_patch(exercise.case, Source.of_text("solution", exercise.solution))
    viewer = _at_the_start(solved)
    start = trees(viewer, branches)
    viewer.is_veiled = False
    terms = [wording.terms(exercise), *(wording.trial_text(exercise, trial) for trial in exercise.trials)]
    solution = _code("Patch", wording.patch_text(solved, wording.patch_as_written(solved)))
    content = [
        _paragraphs(exercise.task, "bold"),
        _paragraphs("\n".join(filter(None, terms))),
        start,
        _code("Target", wording.laid_out(wording.masked_goal(exercise)[1])),
        _paragraphs(wording.MASKED, "warning") if wording.has_secrets(exercise) else "",
        _answer_box(lesson, is_carried),
        folded("Hint", _paragraphs(exercise.hint)),
        folded("One solution", solution, whole_run(viewer, branches)),
    ]
    return step_section("exercise", "Exercise", [(setting(viewer.run), "dim")], *content)


def _answer_box(lesson: Lesson, is_carried: bool) -> str:
    """Return the box to write in, the button that saves it, and the command that grades it."""
    case = lesson.exercise.case
    start = wording.patch_text(case, wording.patch_as_written(case))
    # JSON allows any character to be escaped, so the box gives back exactly this patch.
    lines = [text("".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line)) for line in start.split("\n")]
    size = str(min(len(lines) + 4, _MOST_BOX_ROWS))
    box = tag("textarea", "", "\n".join(lines), id="answer", rows=size, spellcheck="false", autocapitalize="off")
    label = tag("label", "", "The patch so far. Edit it here, as JSON or YAML.", **{"for": "answer"})
    file = f"{lesson.name}-answer.txt" if lesson.name else "answer.txt"
    save = tag("button", "", "Save my answer", id="save", data_file=file)
    if lesson.name:
        which = lesson.name
    elif is_carried:
        which = tag("span", "", "THIS-PAGE.html", id="own-name")
    else:
        which = "LESSON-FILE"
    advice = _paragraphs(f"The button saves {file}. Hand that file in. Whoever has jpdebug grades it with:")
    command = tag("pre", "", f"jpdebug learn {which} --answer {file}", id="command")
    return tag("div", "listing answer", label, box, save, advice, command)
