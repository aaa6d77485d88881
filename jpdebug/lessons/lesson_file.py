"""Lesson files: reading them, and checking their answers against the engine."""

import os

from jpdebug.analysis.run import Run
from jpdebug.case.case import Case, Story, without_drift
from jpdebug.case.case_file import CASE_MEMBERS, Members, overridden, read_case, top_level
from jpdebug.engine.draft import Draft
from jpdebug.forms import bundled
from jpdebug.lessons.judge import op_on_the_root, shortcoming, with_patch
from jpdebug.lessons.lesson import OUTCOMES, Answer, AnswerChoice, Exercise, Lesson, Question, Trial
from jpdebug.model import pointer
from jpdebug.model.errors import InputError
from jpdebug.model.operation import KINDS
from jpdebug.model.values import ABSENT, Json
from jpdebug.model.words import did_you_mean
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source
from jpdebug.text.writer import dump

_CHOICE = ("value", "outcome", "text", "why", "right")
_LIMITS = ("require", "forbid", "max_ops")


def open_lesson(name: str) -> Lesson:
    """A bundled lesson by its name or number, or a file."""
    course = bundled.lessons()
    numbered = {str(number): known for number, known in enumerate(course, 1)}
    if (known := numbered.get(name, name)) in course and not os.path.isfile(name):
        return read_lesson(bundled.read_only(course[known], "lesson"))._replace(name=known)
    if not os.path.exists(name) and "." not in name and os.sep not in name:
        raise InputError(f"there is no lesson {name}; {did_you_mean(name, course)}")
    source = Source(name, Source.read(name).data)
    if source.is_html:
        from jpdebug.forms.page import carried_by, is_lesson

        if not is_lesson(carried := carried_by(source)):
            raise InputError(f"{name} carries no lesson")
        return read_lesson(carried)
    return read_lesson(Parsed(source, spans_wanted=True))


def read_lesson(parsed: Parsed) -> Lesson:
    whole = read_case(parsed)
    base = whole._replace(story=Story())
    lesson = top_level(parsed).child("lesson", ("questions", "exercise"))
    known = ("say", "ask", "op", "half", "path", "choices", *CASE_MEMBERS)
    questions = [_question(base, members) for members in lesson.each("questions", known)]
    exercise = lesson.child("exercise", ("task", "hint", "solution", "also", *_LIMITS, *CASE_MEMBERS))
    return Lesson(base.title, questions, _exercise(base, exercise), whole.story)


def _run(case: Case, members: Members) -> Run:
    try:
        return Run(case)
    except InputError as error:
        raise members.error(str(error)) from None


def _question(base: Case, members: Members) -> Question:
    case = overridden(base, members)
    run, path = _run(case, members), members.get("path", str, None)
    op, half = members.get("op", int, len(run.timeline.ops)), int(members.get("half", bool, False))
    step = run.timeline.step(op)
    if step is None and "op" in members:
        raise members.error(f"op {op} never runs; the ops that do are 1 to {len(run.timeline.steps)}", "op")
    if half and not (step and step.kind == "move" and step.source):
        raise members.error("half needs a move that applies", "half")
    offered = list(members.each("choices", _CHOICE))
    is_checked = any(_is_checkable(each) or "text" not in each for each in offered)
    if (path is not None or (is_checked and case.source.has_written_ops)) and not pointer.is_valid(
        members.need("path", str)
    ):
        raise members.error("path must be a JSON Pointer", "path")
    truth = _truth(run, op if "op" in members or half else None, half, path) if is_checked else None
    choices = [_choice(each, truth) for each in offered]
    if not 2 <= len(choices) <= 9 or sum(choice.is_right for choice in choices) != 1:
        told = f". The engine gives: {truth}" if truth else ""
        raise members.error(f"give 2 to 9 choices, exactly one with right: true{told}", "choices")
    shown = op if "op" in members or half else 0
    return Question(case, members.get("say", str, "").strip(), members.need("ask", str).strip(), shown, half, choices)


def _truth(run: Run, op: int | None, half: int, path: str | None) -> Answer:
    if run.controller and path is None:
        return Answer("in-sync" if run.controller.verdict == "in sync" else "drift")
    document = run.result if op is None else run.timeline.after(op) if op <= run.timeline.applied else ABSENT
    if op and half:
        draft = Draft(run.timeline.after(op - 1))
        draft.write(run.timeline.steps[op - 1].effects[0])
        document = draft.root
    if document is ABSENT:
        return Answer("fails")
    value = pointer.lookup(document, pointer.split(path or ""))
    return Answer("absent") if value is ABSENT else Answer(None, value)


def _choice(members: Members, truth: Answer | None) -> AnswerChoice:
    members.need_version(2, "text")
    text, why, is_right = (
        members.get("text", str, "").strip(),
        members.need("why", str),
        members.get("right", bool, False),
    )
    if text and not _is_checkable(members):
        return AnswerChoice(None, why.strip(), is_right, text)
    answer = Answer(members.get("outcome", str, None), members.get("value"))
    if truth is None or ("value" in members) == ("outcome" in members):
        raise members.error("a choice has either a value or an outcome, or else only a text")
    if answer.outcome is not None and answer.outcome not in OUTCOMES:
        raise members.error(
            f"there is no outcome {answer.outcome}; {did_you_mean(answer.outcome, OUTCOMES)}", "outcome"
        )
    if is_right != answer.agrees(truth):
        raise members.error(f"this choice is marked {'right' if is_right else 'wrong'}, but the engine gives: {truth}")
    return AnswerChoice(answer, why.strip(), is_right, text)


def _is_checkable(choice: Members) -> bool:
    return "value" in choice or "outcome" in choice


def _exercise(base: Case, members: Members) -> Exercise:
    members.need_version(2, *_LIMITS, "also")
    case = without_drift(overridden(base, members))._replace(expect=ABSENT)
    is_merge = bool(case.stages) and case.stages[0].type != "json"
    if is_merge and (limit := next((key for key in _LIMITS if key in members), None)):
        raise members.error(f"{limit} is about ops, and a merge patch has none", limit)
    if (max_ops := members.get("max_ops", int, None)) is not None and max_ops < 1:
        raise members.error("max_ops must be 1 or more", "max_ops")
    start = _as_text(case.stages[0].value if is_merge else [op.raw for op in case.ops])
    solution = _as_text(members.need("solution", dict if is_merge else list))
    solved = _run(_with_text(case, solution), members)
    exercise = Exercise(
        _with_text(case, start),
        members.need("task", str).strip(),
        members.need("expect"),
        members.need("hint", str).strip(),
        solution,
        required=_kinds(members, "require"),
        forbidden=_kinds(members, "forbid"),
        max_ops=max_ops,
        may_replace_root=members.version == 1 or op_on_the_root(solved) is not None,
        trials=[_trial(each) for each in members.each("also", ("name", "doc", "expect", "fails"))],
    )
    if problem := shortcoming(exercise, solved):
        raise members.error(f"the solution does not pass: {problem}", "solution")
    if shortcoming(exercise, _run(exercise.case, members)) is None:
        raise members.error("the starting patch already passes", "patch")
    return exercise


def _kinds(members: Members, key: str) -> list[str]:
    kinds = members.strings(key)
    for index, kind in enumerate(kinds):
        if kind not in KINDS:
            raise members.error(f"there is no op {kind}; {did_you_mean(kind, KINDS)}", key, index)
    return kinds


def _trial(members: Members) -> Trial:
    if members.get("fails", bool, False) == ("expect" in members):
        raise members.error("give either expect or fails: true")
    return Trial(members.need("name", str).strip(), members.need("doc"), members.get("expect"))


def _as_text(patch: Json) -> str:
    return dump(patch, "yaml").decode() if patch else ""


def _with_text(case: Case, text: str) -> Case:
    return with_patch(case, Source.of_text("your patch", text))
