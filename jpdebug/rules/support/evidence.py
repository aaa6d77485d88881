"""A run, indexed for the questions that rules ask."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from os.path import commonprefix
from typing import Any, NamedTuple, TypeVar

from jpdebug.case.case import Case
from jpdebug.elements.tracker import ancestors
from jpdebug.engine.draft import find
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead, Section, Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import CREATED, INSERTED, OVERWRITTEN, READ, REMOVED, Effect, Identity
from jpdebug.model.finding import Edits, Fix
from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, equal, replaced, walk
from jpdebug.model.words import typed

StepEffect = tuple[Step, Effect]
"""An effect, with the step that had it."""
Answer = TypeVar("Answer")

_MOST_COPIED = 1000
_REPLAY_AHEAD = 100
"""A fix is replayed through the rest of the patch if that is this short, and else through the ops that it changes."""


def number_of(change: StepEffect) -> int:
    return change[0].number


class Evidence:
    """What happened in one run. Its timeline has gone on past its failures, so that each can be judged."""

    def __init__(
        self,
        case: Case,
        timeline: Timeline,
        result: Json,
        whole: Timeline | None = None,
        *,
        is_for_fixing: bool = False,
    ) -> None:
        self.case = case
        self.timeline = timeline
        self.whole = whole or timeline
        """While a capture is followed, `timeline` has only the new messages, and this has all."""
        self.result = result
        self.is_for_fixing = is_for_fixing
        """The safe fixes will all be made, so a finding may count on those before it."""
        self.original = timeline.original
        self.is_kubernetes = is_kubernetes_object(self.original)
        self.has_comments = any(patch.has_comments for patch in case.patches)
        self.is_plain = not case.source.has_messages and all(
            part.stage.type == "json" and not part.stage.dialect for part in timeline.sections
        )
        """The ops could be handed to one engine as one patch."""
        self.derived = {number for part in timeline.sections if part.stage.type != "json" for number in part.numbers}
        """The ops that nobody wrote as such: those of merge patches and transformers."""
        self._playhead = Playhead(timeline)
        self._final_nodes: dict[Identity, tuple[Path, Json]] = {}
        self._answers: dict[object, Any] = {}

    def once(self, question: "Callable[[Evidence], Answer]") -> Answer:
        """Work out the answer to a question the first time that it is asked, and remember it."""
        if question not in self._answers:
            self._answers[question] = question(self)
        answer: Answer = self._answers[question]
        return answer

    def section_of(self, step: Step) -> Section:
        """Return the patch, message or transformer that a step belongs to."""
        return self.timeline.section_of(step.number)

    def steps_of(self, section: Section) -> list[Step]:
        """List the steps of those of a section's ops that have run."""
        return self.timeline.steps[section.numbers.start - 1 : section.numbers.stop - 1]

    @cached_property
    def _by_kind(self) -> dict[str, list[StepEffect]]:
        changes: dict[str, list[StepEffect]] = defaultdict(list)
        derived = self.derived
        for step in self.timeline.steps:
            if not step.failure and step.number not in derived:
                for effect in step.effects:
                    changes[effect.kind].append((step, effect))
        return changes

    @cached_property
    def read_nodes(self) -> set[Identity]:
        """Return the nodes that the patch tests or copies, which shows that its author knows what is there."""
        return {effect.identity for _, effect in self.changes(READ)}

    def is_tested(self, element: Identity) -> bool:
        """Tell whether a test op looks at this element, at a part of it, or at something that holds it."""
        tested, above_tested = self._tested
        return element in above_tested or any(element[:depth] in tested for depth in range(len(element) + 1))

    @cached_property
    def _tested(self) -> tuple[set[Identity], set[Identity]]:
        """Return the nodes that test ops look at, and the nodes above those."""
        tested = {effect.identity for step, effect in self.changes(READ) if step.kind == "test"}
        return tested, ancestors(tested)

    def changes(self, *kinds: str) -> list[StepEffect]:
        """List the effects of these kinds that written ops had, in order within each kind."""
        return [change for kind in kinds for change in self._by_kind[kind]]

    @cached_property
    def resizes(self) -> dict[Identity, list[StepEffect]]:
        """Map each array that grew or shrank to the effects that resized it, in order."""
        resizes: dict[Identity, list[StepEffect]] = {}
        for step in self.timeline.steps:
            for effect in step.effects:
                if effect.kind != OVERWRITTEN and effect.resizes:
                    resizes.setdefault(effect.identity[:-1], []).append((step, effect))
        return resizes

    def resizes_between(self, array: Identity, after: int, before: int) -> list[StepEffect]:
        """List the changes to an array's length between two ops."""
        resizes = self.resizes.get(array, [])
        return resizes[bisect_left(resizes, after + 1, key=number_of) : bisect_left(resizes, before, key=number_of)]

    @cached_property
    def writes(self) -> dict[Identity, list[StepEffect]]:
        """Map each node that was written whole or taken away to the effects that did so, in order."""
        writes: dict[Identity, list[StepEffect]] = {}
        for step in self.timeline.steps:
            if step.kind == "move" and step.stays_in_array:
                continue
            for effect in step.effects:
                if effect.kind in (OVERWRITTEN, REMOVED, CREATED, INSERTED):
                    writes.setdefault(effect.identity, []).append((step, effect))
        return writes

    def last_write(self, identity: Identity, before: int | None = None) -> StepEffect | None:
        """Return the latest effect that wrote or removed this node or one above it."""
        writes, latest = self.writes, None
        for depth in range(len(identity) + 1):
            if found := writes.get(identity[:depth]):
                count = len(found) if before is None else bisect_left(found, before, key=number_of)
                if count and (latest is None or found[count - 1][0].number > latest[0].number):
                    latest = found[count - 1]
        return latest

    def first_write(self, identity: Identity) -> int | None:
        """Return the first op that wrote or removed this node or one above it."""
        writes = self.writes
        nodes = (identity[:depth] for depth in range(len(identity) + 1))
        return min([writes[node][0][0].number for node in nodes if node in writes], default=None)

    @cached_property
    def final(self) -> Json:
        """Return the document after the last op that ran."""
        return self.timeline.after(self.timeline.applied)

    @cached_property
    def is_as_expected(self) -> bool:
        return self.case.expect is not ABSENT and equal(self.result, self.case.expect)

    def in_the_end(self, identity: Identity) -> tuple[Path, Json]:
        """Return a node's path and value in the final document."""
        if identity not in self._final_nodes:
            self._final_nodes[identity] = find(self.final, identity)
        return self._final_nodes[identity]

    def lasts(self, step: Step, identity: Identity) -> bool:
        """Tell whether this node was neither overwritten nor removed by a later op."""
        write = self.last_write(identity)
        return write is None or write[0].number <= step.number

    def before(self, step: Step) -> Json:
        """Return the document as an op found it, valid until the next call. This is cheap when asked in order."""
        return self._playhead.peek(step.number - 1)

    def parent_before(self, step: Step, effect: Effect) -> Json:
        """Return the list or object that an effect changed, as its op found it. It is valid until the next call."""
        if step.kind == "move":  # Its removal may have shifted an index in the effect's path.
            return find(self.before(step), effect.identity[:-1])[1]
        return at(self.before(step), *effect.path[:-1])

    def kept(self, value: Json) -> Json:
        """Make a node from `before` safe to hold on to."""
        return self._playhead.draft.freeze(value)

    def replays(self, edits: Edits) -> bool:
        """Tell whether the edited ops apply, along with those after them that applied before."""
        if not edits:
            return True
        timeline, first = self.timeline, min(edits)
        section = timeline.section_of(first)
        end = timeline.applied if self.is_plain else min(section.numbers.stop - 1, timeline.applied)
        last = max(edits)
        if end - first <= _REPLAY_AHEAD:
            last = max(last, end)
        ops: list[Operation] = []
        for number in range(first, last + 1):
            step = timeline.step(number)
            if number in edits:
                ops += map(timeline.ops[number - 1].rewritten, edits[number])
            elif step and step.kind and not step.failure:
                ops.append(step.op)
        document = self._playhead.peek(first - 1)
        if not section.stage.dialect:
            document, ops = _narrowed(document, ops)
        return Timeline(document, ops, section.dialect).stopped is None


def growth(resizes: list[StepEffect]) -> int:
    """Return how many items a list gains through these changes. A loss is negative."""
    return sum(1 if effect.kind == INSERTED else -1 for _, effect in resizes)


def ops_inside(evidence: Evidence) -> dict[Identity, list[int]]:
    """List for each node the ops that changed it or something in it. Ask through `Evidence.once`."""
    inside: dict[Identity, list[int]] = {}
    for step in evidence.timeline.steps:
        for effect in (effect for effect in step.effects if effect.kind != READ):
            for depth in range(len(effect.identity) + 1):
                inside.setdefault(effect.identity[:depth], []).append(step.number)
    return inside


def _narrowed(document: Json, ops: list[Operation]) -> tuple[Json, list[Operation]]:
    """Return the smallest node that holds all that the ops touch, and the ops relative to it, to copy less."""
    ends = [op.member(member) for op in ops for member in ("path", "from") if op.member(member) is not ABSENT]
    if not ends or not all(isinstance(end, str) and end[:1] == "/" for end in ends):
        return document, ops
    path, node = pointer.reach(document, pointer.split(pointer.parent(commonprefix(ends))))
    if not isinstance(node, dict | list) or not all(end.startswith(pointer.join(path)) for end in ends):
        return document, ops
    prefix = len(pointer.join(path))
    if isinstance(node, dict) and len(node) > _MOST_COPIED:
        named = (key for end in ends for key in pointer.split(end[prefix:])[:1])
        node = {key: node[key] for key in named if key in node}
    return node, [_without_prefix(op, prefix) for op in ops]


def _without_prefix(op: Operation, length: int) -> Operation:
    if not isinstance(op.raw, dict):
        return op
    return op.rewritten({key: value[length:] if key in ("path", "from") else value for key, value in op.raw.items()})


def with_path(step: Step, path: str, advice: str) -> Fix:
    """Return a fix that gives an op another path."""
    return Fix(advice, {step.number: [step.op.changed("path", path)]})


class Written(NamedTuple):
    """A value that an op wrote, or a part of that value."""

    step: Step
    effect: Effect
    below: Path
    """Its path inside the op's value."""
    value: Json
    old: Json

    @property
    def path(self) -> Path:
        return self.effect.path + self.below

    def fix(self, value: Json, advice: str = "") -> Fix:
        """Return a fix that writes another value in this place."""
        op, advice = self.step.op, advice or f"If you meant {typed(value)}, write that."
        return Fix(advice, {self.step.number: [op.changed("value", replaced(op.raw["value"], self.below, value))]})


def written_values(evidence: Evidence, *, nested: bool) -> Iterator[Written]:
    """Yield the value of each add and replace. With `nested`, also yield everything inside it."""
    for step, effect in evidence.changes(OVERWRITTEN, CREATED, INSERTED):
        if step.kind in ("add", "replace") and "value" in step.op.raw:
            old = effect.old if effect.kind == OVERWRITTEN else ABSENT
            if nested and isinstance(effect.new, CONTAINERS):
                for below, value in walk(effect.new):
                    # An item at the same index of a rewritten list need not be the same item.
                    comparable = not any(isinstance(key, int) for key in below)
                    yield Written(step, effect, below, value, at(old, *below) if comparable else ABSENT)
            else:
                yield Written(step, effect, (), effect.new, old)
