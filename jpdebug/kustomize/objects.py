"""What was seen of each object of a build."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from jpdebug.case.case import is_secret
from jpdebug.engine.dialects import KUBERNETES, KUSTOMIZE, Dialect
from jpdebug.engine.draft import as_original
from jpdebug.engine.timeline import Timeline
from jpdebug.kustomize.copies import LAST_SLOT, unprobed
from jpdebug.kustomize.origins import WrittenObject, tidied
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.probes import Watch
from jpdebug.kustomize.process import PROBE, Printed
from jpdebug.kustomize.steps import BuildStep
from jpdebug.kustomize.targets import actual, misses
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json, at

Look = Callable[[], Json]
"""An object at one moment, which is parsed when it is asked for."""


class Observation(NamedTuple):
    """An object as one patch met it."""

    before: Look
    after: Look | None = None
    document: int = 0
    """Which document of a merge patch is for it."""


class BuiltObject:
    def __init__(self, number: int, origin: WrittenObject | None) -> None:
        self.number, self.origin = number, origin
        self.header: Json = {}
        """Its kind and names, as last seen."""
        self.sights: dict[BuildStep, list[Observation]] = {}
        self.final: Look | None = None
        """None if the build fails, or drops the object."""
        self.beside: Callable[[BuildStep, bool], Json] = lambda step, is_after: ABSENT
        """The object just before a step or just after it, or ABSENT. This may cost another build."""


def dialect_for(step: BuildStep, found: Json) -> Dialect:
    """Under patchesJson6902, annotations are there only if kustomize's bookkeeping has made them by then."""
    has_annotations = isinstance(at(found, "metadata", "annotations"), dict)
    return KUSTOMIZE if has_annotations or step.field == "patches" else KUBERNETES


def watched(plan: Plan, watch: Watch) -> list[BuiltObject]:
    tracks = {number: BuiltObject(number, origin) for number, origin in enumerate(plan.origins)}
    last: dict[object, BuiltObject] = {}
    for output in watch.outputs:
        taken = {each.origin for each in output}
        last = {}
        for printed in output:
            track = last[printed.id] = (
                tracks[printed.origin] if printed.origin in tracks else _untagged(printed, tracks, taken)
            )
            taken.add(track.number)
            track.header = printed.header
            for step, sight in _sights(plan, printed):
                track.sights.setdefault(step, []).append(sight)
    for printed in watch.built or ():
        if printed.id not in last:
            last[printed.id] = tracks[len(tracks)] = BuiltObject(len(tracks), None)
        last[printed.id].header, last[printed.id].final = printed.header, partial(_look, printed, "")
    order = {id(last[printed.id]): index for index, printed in enumerate(watch.built or ())}
    seen = [
        track
        for track in tracks.values()
        if track.final or track.sights or (track.header and (watch.built is None or is_secret(track.header)))
    ]
    for track in seen:
        track.beside = partial(_beside, plan, watch, track)
    return sorted(seen, key=lambda track: order.get(id(track), len(order)))


def _beside(plan: Plan, watch: Watch, track: BuiltObject, step: BuildStep, is_after: bool) -> Json:
    output = watch.stopped_at(step, is_after)
    found = [printed for printed in output if printed.origin == track.number]
    if not found:
        found = [printed for printed in output if printed.origin is None and _may_be(printed, track)]
    if len(found) > 1 and track.origin:
        tracks = {number: BuiltObject(number, plan.origins[number]) for number in step.scope}
        taken = {printed.origin for printed in output}
        found = [printed for printed in found if _untagged(printed, dict(tracks), taken).number == track.number]
    return _look(found[0], LAST_SLOT) if len(found) == 1 and LAST_SLOT in found[0].probes else ABSENT


def _may_be(printed: Printed, track: BuiltObject) -> bool:
    """Affixes only lengthen a name, so one from the middle of a build lies between the first and the last."""
    if actual(printed.header, "kind") != actual(track.header, "kind") or LAST_SLOT not in printed.probes:
        return False
    name = actual(_look(printed, LAST_SLOT), "name")
    first = actual(track.origin.value, "name") if track.origin else ""
    return first in name and name in actual(track.header, "name")


def _untagged(printed: Printed, tracks: dict[int, BuiltObject], taken: set[int | None]) -> BuiltObject:
    """A generated or remote object has no tag, and is known by the name that its own is made from."""
    kind, name = actual(printed.header, "kind"), actual(printed.header, "name")
    candidates = []
    for track in (track for track in tracks.values() if track.number not in taken):
        is_unseen_file = track.origin and not track.origin.generated and not track.header
        first = (
            track.origin.value
            if track.origin and (not is_unseen_file or kind in ("ConfigMap", "Secret"))
            else track.header
        )
        if actual(first, "kind") == kind and actual(first, "name") in name:
            candidates.append((len(actual(first, "name")), -track.number))
    number = -max(candidates)[1] if candidates else len(tracks)
    return tracks.setdefault(number, BuiltObject(number, None))


def _sights(plan: Plan, printed: Printed) -> Iterator[tuple[BuildStep, Observation]]:
    for slot in (slot for slot in printed.probes if slot.endswith("before")):
        number, document, _ = slot.removeprefix(PROBE).split("_")
        step, after = plan.steps[int(number)], slot.removesuffix("before") + "after"
        sight = Observation(
            partial(_look, printed, slot),
            partial(_look, printed, after) if after in printed.probes else None,
            int(document),
        )
        yield step, sight


def _look(printed: Printed, slot: str) -> Json:
    return unprobed(printed.whole[slot]) if slot else printed.value


def imitated(plan: Plan, ops_of: Callable[[BuildStep], Sequence[Operation]]) -> list[BuiltObject]:
    """For plain files and JSON patches, which need no kustomize."""
    tracks = [BuiltObject(number, origin) for number, origin in enumerate(plan.origins)]
    for track, origin in zip(tracks, plan.origins, strict=True):
        state = track.header = origin.value
        for step in (step for step in plan.steps if step.kind == "json"):
            # Under patches:, an object still answers to the name that it began with.
            missed = set(misses(step.target, state))
            if not missed or (
                step.field == "patches" and missed <= {"name", "namespace"} and not misses(step.target, origin.value)
            ):
                track.sights[step] = [Observation(partial(as_original, state))]
                state = tidied(as_original(Timeline(state, ops_of(step), dialect_for(step, state)).result))
                if state is ABSENT:
                    break
                track.header = state
        else:
            track.final = partial(as_original, state)
    return tracks
