"""Lesson files: reading them, and checking their answers against the engine."""

import os
from collections.abc import Iterator

from jpdebug.analysis.run import Run
from jpdebug.case.case import Case, Story, without_drift
from jpdebug.case.case_file import CASE, FLAG, PROSE, VALUE, Layout, Member, Members, overridden, read_case, top_level
from jpdebug.engine.draft import Draft
from jpdebug.forms import bundled
from jpdebug.forms.page import carried_by, is_lesson
from jpdebug.lessons.judge import op_on_the_root, shortcoming, with_patch
from jpdebug.lessons.lesson import OUTCOMES, AnswerChoice, Exercise, Lesson, Prediction, Question, Trial
from jpdebug.model import pointer
from jpdebug.model.errors import InputError
from jpdebug.model.operation import KINDS
from jpdebug.model.values import ABSENT, Json, Path, at, children
from jpdebug.model.words import did_you_mean, show
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source
from jpdebug.text.writer import dump

_LESSON: Layout = {"questions": Member(list), "exercise": VALUE}
_QUESTION: Layout = {
    "say": PROSE,
    "ask": PROSE,
    "op": Member(int),
    "half": FLAG,
    "path": Member(str),
    "choices": Member(list),
    **CASE,
}
_CHOICE: Layout = {
    "value": VALUE,
    "outcome": Member(str, choices=OUTCOMES),
    "text": PROSE._replace(since=2),
    "why": PROSE,
    "right": FLAG,
}
_OP_KINDS = Member(list, (), item=str, choices=KINDS, noun="op", since=2)
_LIMITS: Layout = {"require": _OP_KINDS, "forbid": _OP_KINDS, "max_ops": Member(int, since=2)}
_EXERCISE: Layout = {"task": PROSE, "hint": PROSE, "solution": VALUE, "also": Member(list, since=2), **_LIMITS, **CASE}
_TRIAL: Layout = {"name": PROSE, "doc": VALUE, "expect": VALUE, "fails": FLAG}
_FLAGS = [key for key, member in {**_QUESTION, **_CHOICE, **_TRIAL}.items() if member is FLAG]


def open_lesson(name: str) -> Lesson:
    """Read a bundled lesson by its name or number, or else a lesson file or a page."""
    course = bundled.lessons()
    numbered = {str(number): known for number, known in enumerate(course, 1)}
    if (known := numbered.get(name, name)) in course and not os.path.isfile(name):
        return read_lesson(bundled.read_only(course[known], "lesson"))._replace(name=known)
    if not os.path.exists(name) and "." not in name and os.sep not in name:
        raise InputError(f"there is no lesson {name}; {did_you_mean(name, course)}")
    source = Source(name, Source.read(name).data)
    if source.is_html:
        if not is_lesson(carried := carried_by(source)):
            raise InputError(f"{name} carries no lesson")
        return read_lesson(carried)
    return read_lesson(Parsed(source, spans_wanted=True))


def read_lesson(parsed: Parsed) -> Lesson:
    """Read a lesson, and check each answer and the solution against the engine."""
    whole = read_case(parsed)
    base = whole._replace(story=Story())
    lesson = top_level(parsed).child("lesson", _LESSON)
    questions = [_question(base, members) for members in lesson.each("questions", _QUESTION)]
    exercise = lesson.child("exercise", _EXERCISE)
    return Lesson(base.title, questions, _exercise(base, exercise), whole.story, doubts=list(_disguised(parsed, ())))


def _disguised(parsed: Parsed, path: Path) -> Iterator[str]:
    """Point out each bare word, such as y or no, that YAML reads as true or false."""
    if parsed.format != "yaml":
        return
    for key, value in children(at(parsed.values[0], *path)):
        yield from _disguised(parsed, (*path, key))
        if isinstance(value, bool) and key not in _FLAGS:
            span = parsed.span(0, (*path, key))
            word = parsed.source.text[span.start : span.end]
            if word.isalpha() and word.lower() not in ("true", "false"):
                place = parsed.source.place(span.start)
                yield f"{place}: YAML reads {word} as {show(value)}. If you mean the text, put it in quotes."


def _run(case: Case, members: Members) -> Run:
    try:
        return Run(case)
    except InputError as error:
        raise members.error(str(error)) from None


def _question(base: Case, members: Members) -> Question:
    case = overridden(base, members)
    run = _run(case, members)
    path, half = members["path"], int(members["half"])
    op = members["op"] if "op" in members else len(run.timeline.ops)
    step = run.timeline.step(op)
    if step is None and "op" in members:
        raise members.error(f"op {op} never runs; the ops that do are 1 to {len(run.timeline.steps)}", "op")
    if half and not (step and step.has_moved):
        raise members.error("half needs a move that applies", "half")
    offered = list(members.each("choices", _CHOICE))
    is_checked = any(_is_checkable(each) or "text" not in each for each in offered)
    needs_path = path is not None or (is_checked and case.source.has_written_ops)
    if needs_path and not pointer.is_valid(members.need("path")):
        raise members.error("path must be a JSON Pointer", "path")
    asked_op = op if "op" in members or half else None
    truth = _truth(run, asked_op, half, path) if is_checked else None
    choices = [_choice(each, truth) for each in offered]
    if not 2 <= len(choices) <= 9 or sum(choice.is_right for choice in choices) != 1:
        hint = f". The engine gives: {truth}" if truth else ""
        raise members.error(f"give 2 to 9 choices, exactly one with right: true{hint}", "choices")
    return Question(case, members["say"], members.need("ask"), asked_op or 0, half, choices)


def _truth(run: Run, op: int | None, half: int, path: str | None) -> Prediction:
    """Return the engine's answer to a question about the document after an op, or after all of them."""
    if run.controller and path is None:
        return Prediction("in-sync" if run.controller.is_in_sync else "drift")
    if op is None:
        document = run.result
    elif half:
        draft = Draft(run.timeline.after(op - 1))
        draft.write(run.timeline.steps[op - 1].effects[0])
        document = draft.root
    else:
        document = run.timeline.after(op) if op <= run.timeline.applied else ABSENT
    if document is ABSENT:
        return Prediction("fails")
    value = pointer.lookup(document, pointer.split(path or ""))
    return Prediction("absent") if value is ABSENT else Prediction(None, value)


def _choice(members: Members, truth: Prediction | None) -> AnswerChoice:
    text, why, is_right = members["text"], members.need("why"), members["right"]
    if text and not _is_checkable(members):
        return AnswerChoice(None, why, is_right, text)
    if truth is None or ("value" in members) == ("outcome" in members):
        raise members.error("a choice has either a value or an outcome, or else only a text")
    answer = Prediction(members["outcome"], members["value"])
    if is_right != answer.agrees(truth):
        raise members.error(f"this choice is marked {'right' if is_right else 'wrong'}, but the engine gives: {truth}")
    return AnswerChoice(answer, why, is_right, text)


def _is_checkable(choice: Members) -> bool:
    return "value" in choice or "outcome" in choice


def _exercise(base: Case, members: Members) -> Exercise:
    case = without_drift(overridden(base, members))._replace(expect=ABSENT)
    is_merge = bool(case.stages) and case.stages[0].type != "json"
    if is_merge and (limit := next((key for key in _LIMITS if key in members), None)):
        raise members.error(f"{limit} is about ops, and a merge patch has none", limit)
    max_ops = members["max_ops"]
    if max_ops is not None and max_ops < 1:
        raise members.error("max_ops must be 1 or more", "max_ops")
    start = _as_text(case.stages[0].value if is_merge else [op.raw for op in case.ops])
    members.check_kind("solution", dict if is_merge else list)
    solution = _as_text(members.need("solution"))
    solved = _run(_with_text(case, solution), members)
    exercise = Exercise(
        _with_text(case, start),
        members.need("task"),
        members.need("expect"),
        members.need("hint"),
        solution,
        required=members["require"],
        forbidden=members["forbid"],
        max_ops=max_ops,
        may_replace_root=members.version == 1 or op_on_the_root(solved) is not None,
        trials=[_trial(each) for each in members.each("also", _TRIAL)],
    )
    if problem := shortcoming(exercise, solved):
        raise members.error(f"the solution does not pass: {problem}", "solution")
    if shortcoming(exercise, _run(exercise.case, members)) is None:
        raise members.error("the starting patch already passes", "patch")
    return exercise


def _trial(members: Members) -> Trial:
    if members["fails"] == ("expect" in members):
        raise members.error("give either expect or fails: true")
    return Trial(members.need("name"), members.need("doc"), members["expect"])


def _as_text(patch: Json) -> str:
    return dump(patch, "yaml").decode() if patch else ""


def _with_text(case: Case, text: str) -> Case:
    return with_patch(case, Source.of_text("your patch", text))
