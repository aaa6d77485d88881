"""Why an edit to a shared patch may not be written. Every way of saving a patch asks here.

An object that did not ask for an edit must be left as it is, and a user of the file that cannot be examined objects.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from jpdebug.analysis.fix.repair import repair, with_guards
from jpdebug.analysis.fix.users import User
from jpdebug.analysis.run import Run, with_texts_rewritten
from jpdebug.case.case import Case
from jpdebug.case.request import Choice
from jpdebug.kustomize.build import NotExamined
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, edited
from jpdebug.model.values import ABSENT, Json, equal
from jpdebug.text.edits import rewrite
from jpdebug.text.files import file_id
from jpdebug.text.patch import Patch


class Place(NamedTuple):
    """Where a patch's text is. It is the same for every build that reads it."""

    file: object
    within: object


def place_of_patch(patch: Patch) -> Place:
    source, embedding = patch.source, patch.source.embedding
    file = file_id(source.file.path) if source.file.path else source.name
    return Place(file, embedding and (embedding.path or embedding.start))


def objections(
    edits: Mapping[Place, Patch],
    users: Iterable[User],
    has_asked: Callable[[Choice, Place], bool],
    edited: Case | None = None,
) -> Iterator[tuple[Place, str]]:
    """Yield each edit that must not be written, with the reason.

    `edited` is the case in which the edits were made, if that is no build. A build may have its document as an object.
    """
    for user in users:
        places = [place for place in edits if place.file in user.files]
        try:
            loaded = user.read()
            has_asker = any(has_asked(choice, place) for choice in loaded.choices for place in places)
            if not has_asker and any(finding.rule == "build-fails" for finding in loaded.findings):
                raise InputError("its build fails, so what the patch reaches there is unknown")
        except InputError as error:
            reason = error.reason if isinstance(error, NotExamined) else str(error)
            yield from ((place, f"{user.name} uses the patch too, and is not examined: {reason}") for place in places)
            continue
        for choice in loaded.patched:
            if unasked := {place: edits[place] for place in places if not has_asked(choice, place)}:
                yield from _objections_of(choice.open(), unasked, edited)


def _objections_of(case: Case, edits: Mapping[Place, Patch], edited: Case | None) -> Iterator[tuple[Place, str]]:
    """The edits are tried one by one and then together, since only some of them may be written in the end."""
    met = [place for place in edits if place in map(place_of_patch, case.patches)]
    trials = [[place] for place in met]
    if len(met) > 1:
        trials.append(met)
    for places in trials:
        revised = {
            patch: patch.revised(edits[place].source.text)
            for patch in case.patches
            if (place := place_of_patch(patch)) in places
        }
        if harm := _harm(case, revised, edited):
            yield from ((place, f"the edit {harm} {case.title}, which the patch also reaches") for place in places)


def _harm(case: Case, revised: dict[Patch, Patch], edited: Case | None) -> str | None:
    before, after = Run(case).timeline.result, Run(case.with_revised(revised)).timeline.result
    is_document = has_asked = False
    if edited and equal(case.document, edited.document):
        is_document, has_asked = True, _lead_up(case, revised) == _lead_up(edited, revised)
    if before is ABSENT:
        return None if has_asked or _needs(case, revised, after) else "may not suit"
    if after is ABSENT:
        return "would break"
    # What a merge patch does was only observed, so a run does not show what another text would do.
    is_observed = any(stage.type != "json" and stage.patch in revised for stage in case.stages)
    if equal(before, after) and not is_observed:
        return None
    if has_asked or (is_document and _needs(case, revised, after)):
        return None
    return "would change"


def _lead_up(case: Case, revised: dict[Patch, Patch]) -> list[Place | None]:
    """The patches that a document meets, up to the last one that is revised. None stands for any other step."""
    wanted = set(map(place_of_patch, revised))
    places = [place_of_patch(stage.patch) if stage.patch else None for stage in case.stages]
    while places and places[-1] not in wanted:
        places.pop()
    return places


def _needs(case: Case, revised: dict[Patch, Patch], result: Json) -> bool:
    """Whether the object's own fixes come to the same result, or to the same texts."""
    repaired = repair(case)
    if not repaired.made:
        return False
    if result is not ABSENT and equal(Run(repaired.case).timeline.result, result):
        return True
    try:
        fixed = dict(zip(case.patches, with_texts_rewritten(repaired.case).patches, strict=True))
    except InputError:
        return False
    return all(fixed[old].source.text == new.source.text for old, new in revised.items())


class RequestedEdit(NamedTuple):
    """What one object wants of one patch."""

    fixed: Patch
    guards: dict[int, list[Json]]
    """By the position of an op in `fixed`, the tests to go before it."""


class Agreement:
    """It keeps the patches, and nothing else of a case."""

    def __init__(self) -> None:
        self.as_read: dict[Place, Patch] = {}
        self.wishes: dict[Place, dict[object, RequestedEdit]] = {}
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
            self.wishes.setdefault(place, {})[who] = RequestedEdit(new, guards)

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
