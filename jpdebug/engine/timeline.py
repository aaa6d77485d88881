"""A document and all that happens to it, stage by stage, in which any step is quick to reach."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from operator import attrgetter, itemgetter
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from jpdebug.engine.dialects import RFC6902, Dialect
from jpdebug.engine.draft import Draft
from jpdebug.engine.machine import Machine
from jpdebug.engine.stage import Stage
from jpdebug.engine.step import Step
from jpdebug.engine.syntax import respelled
from jpdebug.model.effect import READ, Failure
from jpdebug.model.errors import stop_if_cancelled
from jpdebug.model.operation import Operation, operations
from jpdebug.model.values import ABSENT, Json, encode
from jpdebug.model.words import look_alike

Outcome: TypeAlias = Literal["applied", "failed", "unknown"]

# A checkpoint makes the next writes copy again. Spacing checkpoints by that cost keeps both their memory and the
# replay between two of them in proportion.
_MIN_INTERVAL = 64
_COPIES_PER_OP = 400


class Section(NamedTuple):
    """A stage's place in a timeline."""

    stage: Stage
    dialect: Dialect
    numbers: range
    """Of its ops."""
    seen: int
    """How many ops had run in the document that its author is sure to have seen."""


class Timeline:
    """The stages that have run on a document, with a step for each op."""

    def __init__(
        self,
        document: Json,
        ops: Sequence[Operation] = (),
        dialect: Dialect = RFC6902,
        skipped: Collection[int] = (),
        *,
        checkpoints: bool = False,
        goes_on: bool = False,
        first_number: int = 1,
        limit: int | None = None,
    ) -> None:
        """Run the ops up to the first that fails, or with `goes_on`, past it, as a compiler would.

        Without `checkpoints`, going backwards replays from the start. With `limit`, only so many ops run: enough for a
        first look, and with no outcome yet.
        """
        self.original = document
        self.dialect = dialect
        self.skipped = skipped
        self.ops: list[Operation] = []
        self.sections: list[Section] = []
        self.failures: list[Step] = []
        """A malformed op is here even if `steps` has it as it was meant."""
        self.stopped: Step | None = None
        """The step after which nothing ran."""
        self._goes_on = goes_on
        self._limit = limit
        self._agreed = 0
        """How many ops are known to go as in the run that this one is like."""
        self._machine = Machine(document, dialect, first_number)
        self.steps = self._machine.steps
        self._checkpoints = [(0, document)]
        self._paused: list[Machine] = []
        """One for each checkpoint but the first."""
        self._due = _MIN_INTERVAL if checkpoints else sys.maxsize
        if ops:
            self.append(Stage(ops))

    def append(
        self, stage: Stage, mask: Callable[[Operation], Operation] | None = None, like: "Timeline | None" = None
    ) -> None:
        """Run one more stage. `like` is a run from before an edit, whose steps are reused as far as they hold."""
        machine, done = self._machine, len(self.ops)
        is_running = self.stopped is None and len(self.steps) == done
        ops = stage.ops(machine.draft.snapshot()) if is_running and stage.type != "json" else stage.written
        self.ops += map(mask, ops) if mask else ops
        seen = done if stage.follows or not self.sections else self.sections[-1].seen
        self.sections.append(Section(stage, stage.dialect or self.dialect, range(done + 1, len(self.ops) + 1), seen))
        if is_running:
            machine.speak(self.sections[-1].dialect)
            if like:
                self._take_over(like, done)
            self._run(stage, done + 1)

    def _take_over(self, old: "Timeline", done: int) -> None:
        """Jump to the old run's last checkpoint before the first op that differs."""
        index, section = len(self.sections) - 1, self.sections[-1]
        if old.original is not self.original or self._agreed != done or index >= len(old.sections):
            return
        was = old.sections[index]
        if (was.dialect, was.numbers.start, was.stage.type) != (section.dialect, done + 1, section.stage.type):
            return
        stops = [*set(self.skipped).symmetric_difference(old.skipped), *(step.number for step in old.failures[:1])]
        end = min(len(old.steps), was.numbers.stop - 1, len(self.ops[: self._limit]), *(stop - 1 for stop in stops))
        pairs = enumerate(zip(self.ops[done:end], old.ops[done:end], strict=True), done)
        self._agreed = next((n for n, (a, b) in pairs if a is not b and encode(a.raw) != encode(b.raw)), end)
        first, last = (bisect_right(old._checkpoints, n, key=itemgetter(0)) for n in (done, self._agreed))
        if first < last:
            number = old._checkpoints[last - 1][0]
            self.steps += map(Step.of, old.steps[done:number], self.ops[done:number])
            self._checkpoints += old._checkpoints[first:last]
            self._paused += old._paused[first - 1 : last - 1]
            self._machine.resume(self._paused[-1])
            self._due = number + _MIN_INTERVAL

    def _run(self, stage: Stage, first: int) -> None:
        machine, skipped = self._machine, self.skipped
        for number, op in enumerate(self.ops[len(self.steps) : self._limit], len(self.steps) + 1):
            step = machine.skip(op) if number in skipped else machine.apply(op)
            if step.failure and not self._survives(stage, step, step.failure):
                self.stopped = step
                return
            if step.failure and stage.message:
                self._reject(step, first)
                return
            if number & 1023 == 1:
                stop_if_cancelled()
            if number >= self._due and (number - self._checkpoints[-1][0]) * _COPIES_PER_OP >= machine.draft.copied:
                self._checkpoints.append((number, machine.draft.snapshot()))
                self._paused.append(machine.paused())
                self._due = number + _MIN_INTERVAL

    def _reject(self, failed: Step, first: int) -> None:
        """Take back the effects of a failed op's message, and skip the message's later ops."""
        done = [effect for step in self.steps[first - 1 : -1] for effect in step.effects]
        failed.effects = self._machine.draft.undo(done)
        for op in self.ops[len(self.steps) : self._limit]:
            self._machine.skip(op)

    def _survives(self, stage: Stage, step: Step, failure: Failure) -> bool:
        """Record a failure, and tell whether the run goes on. A malformed op is tried again as it was meant."""
        if stage.type == "transformer":  # it was observed on a document that an edit has since changed
            step.failure = None
            return True
        if stage.has_applied:
            step.failure = failure = failure._replace(kind="unknown")
        self.failures.append(step)
        if not self._goes_on or failure.kind == "unknown":
            return False
        is_plain_patch = stage.type == "json" and not stage.message
        if failure.kind == "malformed" and is_plain_patch and isinstance(step.op.raw, dict):
            meant = self._machine.retry(step.op.rewritten(respelled(step.op.raw, self._machine.draft.root)))
            if meant.failure and meant.failure.kind in ("malformed", "unknown"):
                self.steps[-1] = step
            elif meant.failure:
                self.failures.append(meant)
        return True

    def until_failure(self) -> "Timeline":
        """Return the run as an engine would have it, ending at the first failure."""
        if not self.failures:
            return self
        copy = object.__new__(Timeline)
        stopped = self.failures[0]
        vars(copy).update(vars(self), stopped=stopped, steps=[*self.steps[: stopped.number - 1], stopped])
        return copy

    @property
    def applied(self) -> int:
        """Return how many ops ran to their end."""
        return len(self.steps) - bool(self.stopped)

    @property
    def is_partial(self) -> bool:
        return self.stopped is None and len(self.steps) < len(self.ops)

    @property
    def outcome(self) -> Outcome:
        failure = self.failures[0].failure if self.failures else None
        if failure is None:
            return "applied"
        return "unknown" if failure.kind == "unknown" else "failed"

    @property
    def result(self) -> Json:
        """Return the patched document. A patch is atomic, so this is ABSENT if any op did not apply."""
        if self.stopped or self.is_partial or any(self.steps[step.number - 1].failure for step in self.failures):
            return ABSENT
        return self._machine.draft.snapshot()

    def step(self, number: int) -> Step | None:
        return self.steps[number - 1] if 0 < number <= len(self.steps) else None

    def section_of(self, number: int) -> Section:
        return self.sections[bisect_right(self.sections, number, key=attrgetter("numbers.start")) - 1]

    def only_quotes(self, step: Step) -> bool:
        """Tell whether a step is a tool's, and only turns a value such as 80 into the text "80"."""
        effect = step.target
        if effect is None or self.section_of(step.number).stage.type != "transformer":
            return False
        return isinstance(effect.new, str) and look_alike(effect.old, effect.new)

    def checkpoint_before(self, number: int) -> tuple[int, Json]:
        if number == len(self._machine.steps):
            return number, self._machine.draft.snapshot()
        return self._checkpoints[bisect_right(self._checkpoints, number, key=itemgetter(0)) - 1]

    def after(self, number: int) -> Json:
        """Return the document after so many ops."""
        if number == len(self._machine.steps) == self.applied:
            return self._machine.draft.snapshot()
        return Playhead(self).peek(number)


class Playhead:
    """A position in a timeline that is cheap to move forward. It replays effects, so no op is ever judged twice."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._number = 0
        self.draft = Draft(timeline.original)

    def peek(self, number: int) -> Json:
        """Return the document after so many ops, valid until the playhead moves."""
        number = min(number, self._timeline.applied)
        if not 0 <= number - self._number < _MIN_INTERVAL:
            start, document = self._timeline.checkpoint_before(number)
            if not start <= self._number <= number:
                self._number, self.draft = start, Draft(document)
        write = self.draft.write
        for step in self._timeline.steps[self._number : number]:
            for effect in step.effects:
                write(effect)
        self._number = number
        return self.draft.root

    def keep(self, number: int) -> Json:
        """Return the document after so many ops, valid for good."""
        self.peek(number)
        return self.draft.snapshot()


def parting(timeline: Timeline, other: Timeline) -> Step | None:
    """Return the first step of `timeline` that goes differently in `other`, a run of the same ops."""
    for step, other_step in zip(timeline.steps, other.steps, strict=False):
        if (step.quirks or other_step.quirks) and _outline(step) != _outline(other_step):
            return step
    return None


def _outline(step: Step) -> object:
    if step.failure:
        return step.failure.kind == "unknown"
    return [(effect.kind, effect.path) for effect in step.effects if effect.kind != READ]


def apply_raw(document: Json, raws: Sequence[Json], dialect: Dialect = RFC6902) -> Json:
    """Return the result of a list of raw ops, or ABSENT."""
    return Timeline(document, operations(raws), dialect).result


Item = TypeVar("Item")


class _ListEnd(Sequence[Item]):
    """Indexes as the whole list does. A loop or a slice leaves out what is before `start`."""

    def __init__(self, whole: list[Item], start: int) -> None:
        self._whole, self._start = whole, start

    def __len__(self) -> int:
        return len(self._whole)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._whole[self._start :])

    def __reversed__(self) -> Iterator[Item]:
        return reversed(self._whole[self._start :])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            start, stop, _ = index.indices(len(self._whole))
            return self._whole[max(start, self._start) : stop]
        return self._whole[index]


def window(timeline: Timeline, section: int, failure: int, document: Json) -> Timeline:
    """Return the timeline from a section on, with its ops numbered as before.

    That section met `document`, and `failure` is how many failures came before it.
    """
    done = timeline.sections[section].numbers.start - 1
    copy = object.__new__(Timeline)
    vars(copy).update(
        vars(timeline),
        original=document,
        ops=_ListEnd(timeline.ops, done),
        steps=_ListEnd(timeline.steps, done),
        sections=timeline.sections[section:],
        failures=timeline.failures[failure:],
        _checkpoints=[(0, document)],
    )
    return copy
