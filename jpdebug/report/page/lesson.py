"""The page of a lesson. Each question keeps its step veiled until the reader has chosen."""

from jpdebug.analysis.run import masked_run
from jpdebug.case.case import Case
from jpdebug.lessons.judge import with_patch
from jpdebug.lessons.lesson import AnswerChoice, Exercise, Lesson, Question
from jpdebug.model.values import Json, encode
from jpdebug.model.words import count
from jpdebug.report.page.markup import framed, link, prose, tag, text
from jpdebug.report.page.payload import MOST_BYTES, TOO_LARGE, page_data
from jpdebug.report.page.trace import finding_cards, narration, step_section, trees, viewer_of, whole_run
from jpdebug.text.source import Source
from jpdebug.view import lessons as wording
from jpdebug.view.findings import setting
from jpdebug.view.lines import Line, coloured
from jpdebug.view.outline import Folds
from jpdebug.view.viewer import Viewer

_MOST_QUESTIONS = 100
_MOST_STEPS = 8
_MOST_LINES = 60


def lesson_page(lesson: Lesson) -> bytes:
    questions = lesson.questions[:_MOST_QUESTIONS]
    steps = [_question(question, number) for number, question in enumerate(questions, 1)]
    links = [tag("a", "", f"Question {number}", href=f"#question-{number}") for number in range(1, len(steps) + 1)]
    header = tag(
        "header", "", tag("h1", "", text(lesson.title)), _paragraphs(lesson.story.text), link(lesson.story.link)
    )
    contents = tag("nav", "ops", *links, tag("a", "", "Exercise", href="#exercise"), aria_label="Questions")
    body = tag("article", "lesson", header, contents, tag("div", "stage", *steps, _exercise(lesson.exercise)))
    payload, remark = _payload(lesson)
    footer: list[Line] = [[(remark, "")]]
    if more := len(lesson.questions) - len(questions):
        footer.append([(f"This page leaves out the last {count(more, 'question')}.", "warning")])
    return framed(lesson.title, body, footer, payload)


def _payload(lesson: Lesson) -> tuple[Json, str]:
    """Return the data that the page carries, and what its footer says about that."""
    file = lesson.exercise.case.texts[0]
    if file.source.may_hold_secrets:
        why = "it may hold a Secret"
    elif len(encode(file.values[0])) > MOST_BYTES:
        why = TOO_LARGE
    else:
        advice = "Give this file to jpdebug to have an answer checked, or to use a key that the text names."
        return file.values[0], advice
    return page_data([], [], [(lesson.title, why)]), f"This file cannot reopen the lesson: {why}."


def _paragraphs(words: str, role: str = "") -> str:
    return tag("div", "say", prose(_bounded(wording.prose(words, role)))) if words else ""


def _bounded(lines: list[Line]) -> list[Line]:
    if len(lines) <= _MOST_LINES:
        return lines
    return [[(f"⋯ {count(len(lines) - _MOST_LINES, 'line')} left out", "dim")], *lines[-_MOST_LINES:]]


def _code(title: str, lines: list[str]) -> str:
    drawn = prose(_bounded([coloured(line, "json") for line in lines]), "code")
    return tag("div", "listing", tag("h3", "", text(title)), drawn) if lines else ""


def _veiled(case: Case, number: int) -> Viewer:
    run = masked_run(case)
    viewer = viewer_of(run, run.findings)
    viewer.go(number)
    viewer.is_veiled = True
    return viewer


def _question(question: Question, number: int) -> str:
    viewer = _veiled(question.case, question.op)
    run, veiled = viewer.run, trees(viewer)
    ops = wording.ops_as_written(question)
    if drift := run.case.source.drift:
        given = _code("Desired", [wording.json_text(drift.desired)]) + _code("Diff", ops)
    else:
        given = _code("Patch", ops)
    choices = [_choice(choice, key) for key, choice in enumerate(question.choices, 1)]
    viewer.is_veiled, viewer.half, viewer.folds = False, question.half, Folds()
    revealed = narration(viewer) + trees(viewer) if question.op else whole_run(viewer)
    asking = tag(
        "div",
        "asking",
        _paragraphs(wording.asked(question), "bold"),
        tag("div", "choices", *choices, aria_live="polite"),
    )
    revealed += finding_cards(run, viewer.findings_here)
    if not question.op and 1 < viewer.last_step <= _MOST_STEPS:
        revealed += _each_step(viewer)
    seen = tag("div", "veiled", veiled) + tag("div", "reveal", revealed)
    content = _paragraphs(question.say), given, tag("div", "beside", asking, seen)
    return step_section(f"question-{number}", f"Question {number}", [(setting(run), "dim")], *content)


def _each_step(viewer: Viewer) -> str:
    viewer.only_changes = False
    steps = []
    for number in range(1, viewer.last_step + 1):
        viewer.go(number)
        viewer.folds = Folds()
        steps += [narration(viewer), trees(viewer)]
    return tag("details", "", tag("summary", "", "Each step"), *steps)


def _choice(choice: AnswerChoice, key: int) -> str:
    button = tag("button", "", tag("kbd", "", str(key)), _paragraphs(wording.choice_text(choice)))
    lead: Line = [("✓ The answer. ", "added bold") if choice.is_right else ("✗ Not quite. ", "error bold")]
    why = tag("div", "why say", prose(_bounded(wording.prose(choice.why, lead=lead))))
    return tag("div", "choice right" if choice.is_right else "choice", button, why)


def _exercise(exercise: Exercise) -> str:
    solved = with_patch(exercise.case, Source.of_text("solution", exercise.solution))
    viewer = _veiled(solved, 0)
    start = trees(viewer)
    viewer.is_veiled = False
    terms = [wording.terms(exercise), *(wording.trial_text(exercise, trial) for trial in exercise.trials)]
    solution = _code("Patch", wording.patch_lines(solved, wording.patch_as_written(solved))), whole_run(viewer)
    content = [
        _paragraphs(exercise.task),
        _paragraphs("\n".join(filter(None, terms))),
        start,
        _code("The patch so far", wording.patch_as_written(exercise.case)),
        _code("Target", [wording.json_text(wording.masked_goal(exercise)[1])]),
        tag("details", "", tag("summary", "", "Hint"), _paragraphs(exercise.hint)),
        tag("details", "", tag("summary", "", "One solution"), *solution),
    ]
    return step_section("exercise", "Exercise", [(setting(viewer.run), "dim")], *content)
