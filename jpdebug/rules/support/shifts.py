"""How ops use the indexes of arrays in which elements have shifted."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from jpdebug.elements.keys import name_key
from jpdebug.engine.draft import find, index_of
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead
from jpdebug.model.effect import INSERTED, PADDED, REMOVED, Effect, Identity, maker
from jpdebug.model.finding import Edits
from jpdebug.model.values import Json, Path
from jpdebug.rules.support.evidence import Evidence

Item = TypeVar("Item")


class Address(NamedTuple):
    """One index in one of an op's pointers."""

    step: Step
    member: str
    depth: int
    position: int
    element: int | None
    """The id of the element that it finds; None if it is past the end, or is a place to insert at."""
    rest: Path
    """The path on from the element."""


class Frame:
    """An array from the last moment at which an op's author is sure to have seen it: its birth, or a stage's start.

    Here an element's id is its index at that moment, or minus the number of the later op that put it there.
    """

    def __init__(self, evidence: Evidence, array: Identity, since: int, elements: list[Json]) -> None:
        self.evidence = evidence
        self.array = array
        self.since = since
        self.elements = elements
        self.uses: list[Address] = []
        self.failures: list[Step] = []
        """The ops that failed in or below the array."""
        self.reread: Edits | None = None
        """The ops as they would be if each index counted from that moment, once a rule has worked them out."""

    @property
    def moment(self) -> str:
        if not self.since:
            return "in the original"
        born = self.evidence.last_cut(self.array, self.since + 1)
        return (
            f"as op {self.since} wrote it" if born and born[0].number == self.since else f"before op {self.since + 1}"
        )

    def element(self, element_id: Any) -> int:
        is_older = self.since and (maker(element_id) or 0) <= self.since
        index = index_of(self.elements, element_id) if is_older else None
        return int(element_id) if index is None else index

    def value(self, element: int) -> Json:
        """An element as it first appeared."""
        if (number := maker(element)) is None:
            return self.elements[element]
        arrival = self.evidence.timeline.steps[number - 1].target
        return arrival.new if arrival and arrival.identity[-1] == element else None

    def resize_by(self, step: Step) -> Effect:
        return next(effect for effect in step.effects if effect.resizes and effect.identity[:-1] == self.array)

    def whereabouts(self, element: int, step: Step) -> tuple[int | None, list[Step]]:
        """Where one of the first elements is when an op starts (None if gone), and the ops that moved it there."""
        index: int | None = element
        causes: list[Step] = []
        for earlier, effect in self.evidence.resizes_between(self.array, self.since, step.number):
            if self.element(effect.identity[-1]) == element:
                index = None if effect.kind == REMOVED else effect.index
            elif index is not None and effect.index is not None and effect.index <= index:
                index += 1 if effect.kind == INSERTED else -1
            else:
                continue
            if earlier not in causes[-1:]:
                causes.append(earlier)
        return index, causes


class Frames:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._uses = _addresses(evidence)
        self._playhead = Playhead(evidence.timeline)
        self._made: dict[tuple[int, Identity], Frame] = {}
        self._births: dict[Identity, list[int]] = {}
        self._has_one_start = not any(section.seen for section in evidence.timeline.sections)

    def shifted(self) -> list[Frame]:
        """Those in which an index finds another element than it did at first."""
        keys = []
        for array, uses in self._uses.items():
            if len(uses) > 1 and (not self._has_one_start or any(map(_is_shifted, uses))):
                groups = groupby(self._starts(array, [use.step for use in uses]))
                keys += [(since, array) for since, group in groups if len(list(group)) > 1]
        frames = (self._frame(since, array) for since, array in sorted(keys, key=lambda key: key[0]))
        return [frame for frame in frames if any(map(_is_shifted, frame.uses))]

    def around(self, array: Identity, step: Step) -> Frame:
        return self._frame(self._starts(array, [step])[0], array)

    def _starts(self, array: Identity, steps: list[Step]) -> list[int]:
        """For each step, the moment from which it counts the array's elements."""
        evidence = self._evidence
        if array not in self._births:
            cuts = (cut.number for depth in range(len(array) + 1) for cut, _ in evidence.cuts.get(array[:depth], ()))
            self._births[array] = [0, *sorted(cuts)]
        births = self._births[array]
        if len(births) == 1 and self._has_one_start:
            return [0] * len(steps)
        numbers = [step.number for step in steps]
        return [max(births[bisect_left(births, n) - 1], evidence.timeline.section_of(n).seen) for n in numbers]

    def _frame(self, since: int, array: Identity) -> Frame:
        if (since, array) not in self._made:
            _, elements = find(self._playhead.peek(since), array)
            elements = self._playhead.draft.freeze(elements) if isinstance(elements, list) else []
            frame = self._made[since, array] = Frame(self._evidence, array, since, elements)
            for use in self._from(since, array, self._uses.get(array, []), lambda use: use.step):
                is_same = use.element is None or not since
                frame.uses.append(use if is_same else use._replace(element=frame.element(use.element)))
            frame.failures = self._from(since, array, self._failures.get(array, []), lambda step: step)
        return self._made[since, array]

    def _from(self, since: int, array: Identity, items: list[Item], step_of: Callable[[Item], Step]) -> list[Item]:
        """Those of some items, which are in order, that count from a moment."""

        def start(item: Item) -> int:
            return self._starts(array, [step_of(item)])[0]

        return items[bisect_left(items, since, key=start) : bisect_left(items, since + 1, key=start)]

    @cached_property
    def _failures(self) -> dict[Identity, list[Step]]:
        below: dict[Identity, list[Step]] = {}
        for step in self._evidence.timeline.failures:
            if step.failure and step.failure.kind != "malformed":
                for depth in range(len(step.failure.identity) + 1):
                    below.setdefault(step.failure.identity[:depth], []).append(step)
        return below


def _addresses(evidence: Evidence) -> dict[Identity, list[Address]]:
    """Every use of an index, for each array that grew or shrank."""
    found: dict[Identity, list[Address]] = {array: [] for array in evidence.resizes}
    depths = sorted({len(array) for array in found})
    for step in evidence.timeline.steps:
        for effect in () if step.failure else step.effects:
            path: Any = effect.path
            identity: Any = effect.identity
            for depth in depths:
                if depth >= len(path):
                    break
                if (uses := found.get(identity[:depth])) is not None and effect.kind != PADDED:
                    is_place = effect.kind == INSERTED and depth == len(path) - 1
                    member = "from" if effect is step.source else "path"
                    element = None if is_place else identity[depth]
                    if isinstance(path[depth], int):
                        uses.append(Address(step, member, depth, path[depth], element, path[depth + 1 :]))
    return found


def _is_shifted(use: Address) -> bool:
    return use.element is not None and use.element != use.position


def is_written_out(address: Address) -> bool:
    """False for -, which means the end whatever has happened, and where the engine read the op in a way of its own."""
    tokens = (address.step.op.text(address.member) or "").split("/")
    return not address.step.quirks and len(tokens) > address.depth + 1 and tokens[address.depth + 1].isdigit()


def is_named_in(comment: str, element: Json) -> bool:
    name = element[key] if (key := name_key(element)) else element
    if not comment or type(name) is not str or len(name) < 2:
        return False
    clauses = re.split(r"[,;\n]|\bbut\b", re.sub(r"jpdebug:.*", "", comment))
    affirmed = (clause for clause in clauses if not re.search(r"(?i)\b(keeps?|stays?|leave|not|never|don't)\b", clause))
    return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", clause) for clause in affirmed)
