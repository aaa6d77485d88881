"""The objects of a build: what the probes saw of each, and the stages that this gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from jpdebug.engine.dialects import KUBERNETES, KUSTOMIZE, Dialect
from jpdebug.engine.draft import as_original
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import Timeline
from jpdebug.kustomize.attribution import Attribution, Gap
from jpdebug.kustomize.cleanup import AnnotationCleanup, tidied, whole_numbers
from jpdebug.kustomize.copies import LAST_SLOT, unprobed
from jpdebug.kustomize.layer import Layer
from jpdebug.kustomize.origins import WrittenObject
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.probes import Watch
from jpdebug.kustomize.process import PROBE, Printed
from jpdebug.kustomize.selection import actual, misses
from jpdebug.kustomize.steps import PATCHES, BuildStep
from jpdebug.model.errors import InputError
from jpdebug.model.objects import is_secret, object_name
from jpdebug.model.operation import Operation, place_of
from jpdebug.model.values import ABSENT, Json, at, encode, equal, replaced, walk
from jpdebug.stages.merge import KustomizeMerge
from jpdebug.stages.observed import Observed, changes
from jpdebug.text.patch import Patch

Look = Callable[[], Json]
"""An object at one moment, which is parsed when it is asked for."""


class Observation(NamedTuple):
    """An object as one patch met it."""

    before: Look
    after: Look | None = None
    document: int = 0
    """Which document of a merge patch is for it."""


class BuiltObject:
    """One object, followed through a build. It holds the object as it was at several moments."""

    def __init__(self, number: int, origin: WrittenObject | None) -> None:
        self.number, self.origin = number, origin
        self.header: Json = {}
        """Its kind and names, as last seen."""
        self.observations: dict[BuildStep, list[Observation]] = {}
        """How each patch that selects it found it."""
        self.final: Look | None = None
        """None if the build fails, or drops the object."""
        self.before_last_steps: Look | None = None
        """The same before the last steps of Flux or Argo CD."""
        self.beside: Callable[[BuildStep, bool], Json] = lambda step, is_after: ABSENT
        """The object just before a step or just after it, or ABSENT. This may cost another build."""


def dialect_for(step: BuildStep, found: Json) -> Dialect:
    """Choose a patch's dialect. Under patchesJson6902, annotations exist only if kustomize has made them by then."""
    has_annotations = isinstance(at(found, "metadata", "annotations"), dict)
    return KUSTOMIZE if has_annotations or step.field == "patches" else KUBERNETES


def watched(plan: Plan, watch: Watch) -> list[BuiltObject]:
    """Gather what the probes saw of each object, in the order in which kustomize prints the objects."""
    objects = {number: BuiltObject(number, origin) for number, origin in enumerate(plan.origins)}
    last: dict[object, BuiltObject] = {}
    for output in watch.outputs:
        taken = {each.origin for each in output}
        last = {}
        for printed in output:
            built = objects[printed.origin] if printed.origin in objects else _untagged(printed, objects, taken)
            last[printed.id] = built
            taken.add(built.number)
            built.header = printed.header
            for step, observation in _observations(plan, printed):
                built.observations.setdefault(step, []).append(observation)
    order = {}
    for index, printed in enumerate(watch.built or ()):
        if printed.id not in last:
            last[printed.id] = objects.setdefault(len(objects), BuiltObject(len(objects), None))
        built = last[printed.id]
        built.header = printed.header
        _finish(plan, built, partial(_look, printed, ""), has_variables="${" in printed.text)
        order[built] = index
    seen = [built for built in objects.values() if _is_worth_keeping(built, watch)]
    for built in seen:
        built.beside = partial(_beside, plan, watch, built)
    return sorted(seen, key=lambda built: order.get(built, len(order)))


def _is_worth_keeping(built: BuiltObject, watch: Watch) -> bool:
    """Keep an object that was printed or patched. Keep one that was only seen if the build fails or it is a Secret."""
    if built.final or built.observations:
        return True
    return bool(built.header) and (watch.built is None or is_secret(built.header))


def _finish(plan: Plan, built: BuiltObject, look: Look, *, has_variables: bool) -> None:
    """Record how an object ends. It is parsed now only if the last steps may rename it or fail on it."""
    built.before_last_steps = built.final = look
    if not plan.last_steps:
        return
    built.final = cache(lambda: _finished(plan, look()))
    value = built.final() if has_variables else _finished(plan, built.header)
    names = {key: name for key in ("name", "namespace") if isinstance(name := at(value, "metadata", key), str)}
    built.header = built.header | {"metadata": names}


def _finished(plan: Plan, value: Json) -> Json:
    for step in plan.last_steps:
        try:
            value = step.change(value)
        except InputError as error:
            where = place_of(step.where)
            raise InputError(f"{where}: {step.name} fails on {object_name(value)}: {error}") from None
    return value


def _beside(plan: Plan, watch: Watch, built: BuiltObject, step: BuildStep, is_after: bool) -> Json:
    output = watch.stopped_at(step, is_after)
    found = [printed for printed in output if printed.origin == built.number]
    if not found:
        found = [printed for printed in output if printed.origin is None and _may_be(printed, built)]
    if len(found) > 1 and built.origin:
        objects = {number: BuiltObject(number, plan.origins[number]) for number in step.scope}
        taken = {printed.origin for printed in output}
        found = [printed for printed in found if _untagged(printed, dict(objects), taken).number == built.number]
    return _look(found[0], LAST_SLOT) if len(found) == 1 and LAST_SLOT in found[0].probes else ABSENT


def _may_be(printed: Printed, built: BuiltObject) -> bool:
    """Tell whether a name from the middle of a build lies between an object's first name and its last."""
    if actual(printed.header, "kind") != actual(built.header, "kind") or LAST_SLOT not in printed.probes:
        return False
    name = actual(_look(printed, LAST_SLOT), "name")
    first = actual(built.origin.value, "name") if built.origin else ""
    return first in name and name in actual(built.header, "name")


def _untagged(printed: Printed, objects: dict[int, BuiltObject], taken: set[int | None]) -> BuiltObject:
    """Identify a generated or remote object, which has no tag, by the name that its own is made from."""
    kind, name = actual(printed.header, "kind"), actual(printed.header, "name")
    candidates = []
    may_be_generated = kind in ("ConfigMap", "Secret")
    for built in objects.values():
        if built.number in taken:
            continue
        first = built.header
        if built.origin and (built.origin.generated or built.header or may_be_generated):
            first = built.origin.value
        if actual(first, "kind") == kind and actual(first, "name") in name:
            candidates.append((len(actual(first, "name")), -built.number))
    number = -max(candidates)[1] if candidates else len(objects)
    return objects.setdefault(number, BuiltObject(number, None))


def _observations(plan: Plan, printed: Printed) -> Iterator[tuple[BuildStep, Observation]]:
    for slot in (slot for slot in printed.probes if slot.endswith("before")):
        number, document, _ = slot.removeprefix(PROBE).split("_")
        step, after = plan.steps[int(number)], slot.removesuffix("before") + "after"
        observation = Observation(
            partial(_look, printed, slot),
            partial(_look, printed, after) if after in printed.probes else None,
            int(document),
        )
        yield step, observation


def _look(printed: Printed, slot: str) -> Json:
    return unprobed(printed.whole[slot]) if slot else printed.value


def imitated(plan: Plan, ops_of: Callable[[BuildStep], Sequence[Operation]]) -> list[BuiltObject]:
    """Build plain files and JSON patches without kustomize."""
    objects = [BuiltObject(number, origin) for number, origin in enumerate(plan.origins)]
    for built, origin in zip(objects, plan.origins, strict=True):
        state = origin.value
        built.header = state
        for step in (step for step in plan.steps if step.kind == "json"):
            # Under patches:, an object still answers to the name that it began with.
            missed = set(misses(step.target, state))
            is_renamed = step.field == "patches" and missed <= {"name", "namespace"}
            if not missed or (is_renamed and not misses(step.target, origin.value)):
                built.observations[step] = [Observation(partial(as_original, state))]
                state = tidied(as_original(Timeline(state, ops_of(step), dialect_for(step, state)).result))
                if state is ABSENT:
                    break
                built.header = state
        else:
            _finish(plan, built, partial(as_original, state), has_variables=True)
    return objects


def _first_seen(plan: Plan, built: BuiltObject) -> Json:
    for step in plan.steps:
        if step in built.observations:
            return built.observations[step][0].before()
    return built.before_last_steps() if built.before_last_steps else built.header


class History:
    """The stages of one object, from how it was written to how it is built."""

    def __init__(
        self,
        plan: Plan,
        built: BuiltObject,
        patches: Mapping[BuildStep, Patch],
        ops_of: Callable[[BuildStep], Sequence[Operation]],
        failing: Sequence[BuildStep | None],
    ) -> None:
        """`patches` are those that the user has edited, and `ops_of` leaves out the ops that they skip."""
        self._plan, self._object, self._patches, self._ops_of = plan, built, patches, ops_of
        self.start = built.origin.value if built.origin else tidied(_first_seen(plan, built))
        self._state = self.start
        self.stages: list[Stage] = []
        self.steps: dict[Patch, BuildStep] = {}
        self.failed_at: BuildStep | None = None
        self.names = {actual(self.start, "name")}
        self._attribution = Attribution(plan, self.names if built.origin else None, self._beside)
        self._between: list[BuildStep] = []
        self._owner: Layer | None = None
        for step in plan.steps:
            if step in built.observations:
                for observation in sorted(built.observations[step], key=lambda observation: observation.document):
                    self._add_patch(step, observation)
                if step in failing or self.failed_at:
                    return  # what later steps would find is unknown
            elif step.kind not in PATCHES and (built.number in step.scope or not built.origin):
                self._between.append(step)
        if built.before_last_steps:
            self._catch_up(built.before_last_steps(), ends_build=True)
            self._add_last_steps(built.before_last_steps())

    def _add_last_steps(self, state: Json) -> None:
        for step in self._plan.last_steps:
            before, state = state, step.change(state)
            if ops := changes(before, state, step.where, in_place=True):
                self._add(None, [Observed(f"{step.name} in {step.where.file}", ops).but(transformer=step.kind)])
            self.names.add(actual(state, "name"))

    def _add(self, step: BuildStep | None, stages: Sequence[Stage]) -> None:
        # An overlay's author saw what its bases build, but its own patches and components share that start.
        owner = step.layer.owner if step else self._owner
        self.stages += [stages[0].but(follows=owner is not self._owner), *stages[1:]]
        self._owner = owner

    def _seen(self, found: Json) -> Json:
        """Return what a probe found, with the top-level nulls, which a probe takes for missing members."""
        return {key: None for key, value in self._state.items() if value is None} | tidied(found)

    def _beside(self, step: BuildStep, is_after: bool) -> Json:
        found = self._object.beside(step, is_after)
        return found if found is ABSENT else self._seen(found)

    def _catch_up(self, found: Json, *, ends_build: bool = False) -> None:
        """Add a stage for each transformer that has changed the object since it was last seen."""
        gap = Gap(self._state, found, self._between, ends_build)
        for step, kind, title, where, state in list(self._attribution.shares(gap)):
            # A transformer writes to fields. It never swaps one element for another.
            if ops := changes(self._state, state, where, in_place=True):
                self._add(step, [Observed(title, ops).but(transformer=kind)])
            self._state = state
            self.names.add(actual(state, "name"))
        self._between = []

    def _add_patch(self, step: BuildStep, observation: Observation) -> None:
        patch, found = self._patches.get(step, step.patch), observation.before()
        assert patch
        if self._state is None:
            return  # an earlier document of this patch has deleted it
        self._catch_up(self._seen(found))
        if step.kind == "strategic":
            self._add_merge(step, patch, observation)
            return
        dialect = dialect_for(step, found)
        result = as_original(Timeline(self._state, self._ops_of(step), dialect).result)
        if result is ABSENT and self._object.final:
            self._between.append(step)  # kustomize managed it after all, so its effect is only observed
            return
        self.steps[patch] = step
        stages = Stage(pointer=step.pointer, dialect=dialect).reading(patch)
        self._add(step, [*stages, AnnotationCleanup(step.where, patch.ops), *whole_numbers(step.where, patch.ops)])
        self._state = tidied(result)
        self.failed_at = step if result is ABSENT else None
        self.names.add(actual(self._state, "name"))

    def _add_merge(self, step: BuildStep, patch: Patch, observation: Observation) -> None:
        value = at(patch.parsed.values, observation.document)
        after = self._as_built(self._seen(observation.after())) if observation.after else self._state
        is_named = step.target is not None or actual(value, "name") in self.names
        if at(value, "$patch") == "delete":
            after = None if is_named and not self._object.final else self._state
        if is_named and observation.after is None and at(value, "$patch") != "delete":
            self._between.append(step)  # it changed what its own target looks for
        elif is_named or not equal(after, self._state):
            self.steps[patch] = step
            self._add(step, [KustomizeMerge(patch, observation.document, self._state, after, step.pointer)])
            self._state = after

    def _as_built(self, merged: Json) -> Json:
        """Restore the quotes that a merged scalar keeps in the real build, and that a probe has lost."""
        final = self._object.before_last_steps() if self._object.before_last_steps else None
        if not final:
            return merged
        for path, value in list(walk(merged)):
            if not isinstance(value, str | dict | list) and at(final, *path) == encode(value).decode():
                merged = replaced(merged, path, at(final, *path))
        return merged
