"""One edit for each patch, from what all the objects that it reaches want of it."""

from collections.abc import Iterator
from typing import NamedTuple

from jpdebug.analysis.objections import Place, place_of_patch
from jpdebug.analysis.repair import with_guards
from jpdebug.analysis.run import with_texts_rewritten
from jpdebug.inputs.case import Case
from jpdebug.model.finding import Finding, edited
from jpdebug.model.values import Json
from jpdebug.text.patch import Patch
from jpdebug.text.rewriting import rewrite


class Wish(NamedTuple):
    """What one object wants of one patch."""

    fixed: Patch
    guards: dict[int, list[Json]]
    """By the position of an op in `fixed`, the tests to go before it."""


class Agreement:
    """It keeps the patches, and nothing else of a case."""

    def __init__(self) -> None:
        self.as_read: dict[Place, Patch] = {}
        self.wishes: dict[Place, dict[object, Wish]] = {}
        self.refused: dict[Place, str] = {}

    def hear(self, who: object, case: Case, repaired: Case, left: list[Finding], *, guard: bool) -> None:
        fixed = repaired if repaired is case else with_texts_rewritten(repaired)
        guarded = with_guards(fixed, left)[0].ops if guard else []
        for old, new in zip(case.patches, fixed.patches, strict=True):
            raws: dict[int, list[Json]] = {}
            for op in (op for op in guarded if op.origin is new):
                raws.setdefault(op.position, []).append(op.raw)
            guards = {position: each[:-1] for position, each in raws.items() if each[:-1]}
            self.as_read.setdefault(place := place_of_patch(old), old)
            self.wishes.setdefault(place, {})[who] = Wish(new, guards)

    def _fixed(self, place: Place) -> Patch:
        old = self.as_read[place]
        return next(
            (wish.fixed for wish in self.wishes[place].values() if wish.fixed.source.data != old.source.data), old
        )

    def _guards(self, place: Place) -> Iterator[tuple[int, Json, bool]]:
        """Each test that an object wants, and whether all want it."""
        wishes, data = self.wishes[place].values(), self._fixed(place).source.data
        first = next(wish for wish in wishes if wish.fixed.source.data == data)
        for position, tests in first.guards.items():
            for test in tests:
                yield position, test, all(test in wish.guards.get(position, ()) for wish in wishes)

    def unguarded(self) -> list[tuple[Patch, int]]:
        """The ops whose index leads to different elements in different objects."""
        spots = ((place, at) for place in self.wishes for at, _, is_common in self._guards(place) if not is_common)
        return [(self._fixed(place), position) for place, position in dict.fromkeys(spots)]

    def proposals(self) -> dict[Place, Patch]:
        proposed = {}
        for place, old in self.as_read.items():
            new = self._fixed(place)
            tests: dict[int, list[Json]] = {}
            for position, test, _ in filter(lambda each: each[2], self._guards(place)):
                tests.setdefault(position, []).append(test)
            if tests:
                edits = {position: [*each, new.ops[position].raw] for position, each in tests.items()}
                new = rewrite(new, edited(new.ops, edits, 0), as_list=True)
            if new.source.data != old.source.data:
                proposed[place] = new
        return proposed

    def agrees(self, who: object, place: Place) -> bool:
        wish = self.wishes[place].get(who)
        return wish is not None and wish.fixed.source.data == self._fixed(place).source.data

    def accepted(self, proposed: dict[Place, Patch]) -> dict[Place, Patch]:
        """An object's edits were worked out together, so where one of its fixes is not made, its others are not."""
        while True:
            thwarted = {
                who
                for place, wishes in self.wishes.items()
                for who, wish in wishes.items()
                if wish.fixed.source.data != self.as_read[place].source.data
                and (place in self.refused or not self.agrees(who, place))
            }
            more = [place for place in proposed if place not in self.refused and thwarted & self.wishes[place].keys()]
            if not more:
                return {place: patch for place, patch in proposed.items() if place not in self.refused}
            self.refused |= dict.fromkeys(more, "an object that it reaches needs another edit, which cannot be made")
