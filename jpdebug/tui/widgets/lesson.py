"""A lesson, inside the real debugger: predict, see, and then repair."""

from collections.abc import Sequence
from itertools import pairwise

from jpdebug.analysis.run import Run
from jpdebug.forms import bundled
from jpdebug.lessons.judge import shortcoming
from jpdebug.lessons.lesson import AnswerChoice, Lesson, Question, mark_finished
from jpdebug.lessons.lesson_file import open_lesson
from jpdebug.model.words import capitalised, show
from jpdebug.session import Session
from jpdebug.text.source import Source
from jpdebug.tui.widgets.workbench import Workbench
from jpdebug.view.keys import Hints
from jpdebug.view.lessons import answer_lines, limits_text, masked_goal, prose, question_lines, trial_text
from jpdebug.view.lines import Line, wrapped
from jpdebug.view.viewer import Prepared

_WHILE_PREDICTING = (
    "move",
    "page",
    "end",
    "fold",
    "pane",
    "zoom",
    "save_screenshot",
    "show_help",
    "back",
    "leave",
    "theme",
    "suspend",
    "answer",
)
_NEVER = ("save", "fixed_version", "choose")
_ONLY_IN_THE_EXERCISE = ("point", "edit", "edit_outside", "fix", "skip", "travel", "hint", "solution", "save_answer")


class LessonBench(Workbench):
    DEFAULT_CSS = """
    LessonBench #status { height: 1; }
    LessonBench #editor { width: 60fr; }
    LessonBench #before, LessonBench #after { width: 31fr; }
    """
    OPS_SHARE, FINDINGS_SHARE = 0.44, 0.5

    def __init__(self, lesson: Lesson) -> None:
        self.lesson, self._page = lesson, 0
        self.saved: Source | None = None
        """The file that holds the answer to this exercise."""
        self._shortcoming: str | None = None
        super().__init__(Session((self.question or lesson.exercise).case), is_practice=True)
        self.pose()

    @property
    def has_source(self) -> bool:
        return False

    @property
    def question(self) -> Question | None:
        questions = self.lesson.questions
        return questions[self._page] if self._page < len(questions) else None

    def pose(self, answer: AnswerChoice | None = None) -> None:
        question, total = self.question, len(self.lesson.questions)
        self._answer, self.shows_hint = answer, False
        if not self.viewer.is_checked:
            self.viewer.adopt(self.viewer.prepare(lambda _: None))
        self._judge(self.viewer.run)
        self.viewer.go(question.op if question else self.viewer.last_step)
        self.viewer.is_veiled = question is not None and self._answer is None
        self.viewer.is_whole = not self.viewer.is_veiled and not (question and question.op)
        self.viewer.half = question.half if question and self._answer else 0
        self.findings.border_title = f"Question {self._page + 1} of {total}" if question else "Exercise"
        self.redraw()

    def allows(self, action: str) -> bool:
        if self.viewer.is_veiled:
            return action in _WHILE_PREDICTING
        return action not in _NEVER and (self.question is None or action not in _ONLY_IN_THE_EXERCISE)

    def hints(self) -> Hints:
        if question := self.question:
            if self._answer is None:
                return [(f"1-{len(question.choices)}", "answer"), ("Tab", "look around"), ("?", "help"), ("q", "quit")]
            extra = [("m", "next half")] * bool(question.half) + [("v", "controller")] * bool(
                question.case.source.controller
            )
            return [("Enter", "continue"), ("[ ]", "step"), *extra, ("?", "help"), ("q", "quit")]
        onward = ("Ctrl-N", "next" if self._next_lesson else "finish")
        ways = [("Esc", "step")] if self.editor else [("i", "edit"), ("[ ]", "step")]
        return [("Ctrl-G", "hint"), ("Ctrl-O", "solution"), ("Ctrl-S", "save"), onward, *ways] + [("q", "quit")] * (
            not self.editor
        )

    def explanation(self, width: int) -> Sequence[Line]:
        question, story = self.question, self.lesson.story
        opening = prose(f"{story.text}\n{story.link}".strip(), "accent") if self._page == 0 else []
        if question is None:
            lines = wrapped([*opening, *self._exercise_lines()], width, 0)
            return lines + ([] if self.editor else self.viewer.explanation(width))
        if self._answer is None:
            return [*wrapped(opening, width, 0), *question_lines(question, width)]
        has_stepped = not self.viewer.is_whole and self.viewer.step != question.op
        return [
            *wrapped([*self.notice, *answer_lines(question, self._answer)], width, 0),
            *([[], *self.viewer.explanation(width)] if has_stepped else []),
        ]

    def _exercise_lines(self) -> list[Line]:
        """What changes comes before the further documents, which may need scrolling."""
        exercise = self.lesson.exercise
        lines = prose(f"{exercise.task} {limits_text(exercise)}")
        lines.append([("Target: ", "bold"), (show(masked_goal(exercise)[1], 300), "")])
        if self.problem:
            lines += self.problem
        elif self._shortcoming is None:
            lines.append([("✓ Solved. ", "added bold"), ("Press Ctrl-N to go on.", "added")])
        else:
            lines.append([("Not yet. ", "warning bold"), (capitalised(self._shortcoming), "")])
        hint = prose(exercise.hint, lead=[("Hint: ", "accent bold")]) * self.shows_hint
        trials: list[Line] = [[(trial_text(exercise, trial), "dim")] for trial in exercise.trials]
        return [*lines, *hint, *self.notice, *trials]

    def adopt(self, prepared: Prepared) -> None:
        self._judge(prepared.session.run)
        super().adopt(prepared)

    def _judge(self, run: Run) -> None:
        if self.question is None:
            self._shortcoming = shortcoming(self.lesson.exercise, run)
            if self._shortcoming is None and self.lesson.name:
                mark_finished(self.lesson.name)

    @property
    def _next_lesson(self) -> str | None:
        return dict(pairwise(bundled.lessons())).get(self.lesson.name or "")

    def turn_page(self) -> bool:
        """False at the end of the last lesson."""
        if self.question is not None:
            self._page += 1
        elif name := self._next_lesson:
            self.lesson, self._page, self.saved = open_lesson(name), 0, None
        else:
            return False
        self.remove_editor()
        self.notice = []
        self.viewer.open(Session((self.question or self.lesson.exercise).case))
        self.zoom(None)
        self.screen.set_focus(self.ops)
        self.pose()
        return True
