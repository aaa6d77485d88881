"""From what was seen of an object to its stages."""

from collections.abc import Callable, Mapping, Sequence

from jpdebug.engine.draft import as_original
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import Timeline
from jpdebug.kustomize.attribution import Attribution, Gap
from jpdebug.kustomize.objects import BuiltObject, Observation, dialect_for
from jpdebug.kustomize.origins import tidied, tidying, whole_numbers
from jpdebug.kustomize.plan import Layer, Plan
from jpdebug.kustomize.steps import PATCHES, BuildStep
from jpdebug.kustomize.targets import actual
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json, at, encode, equal, replaced, walk
from jpdebug.stages.merge import KustomizeMerge
from jpdebug.stages.observed import Observed, changes
from jpdebug.text.patch import Patch


class History:
    def __init__(
        self,
        plan: Plan,
        track: BuiltObject,
        patches: Mapping[BuildStep, Patch],
        ops_of: Callable[[BuildStep], Sequence[Operation]],
        failing: Sequence[BuildStep | None],
    ) -> None:
        """`patches` are those that the user has edited, and `ops_of` leaves out the ops that they skip."""
        self._plan, self._track, self._patches, self._ops_of = plan, track, patches, ops_of
        first = next((track.sights[step][0].before for step in plan.steps if step in track.sights), track.final)
        self.start = self._state = track.origin.value if track.origin else tidied(first() if first else track.header)
        self.stages: list[Stage] = []
        self.steps: dict[Patch, BuildStep] = {}
        self.failed_at: BuildStep | None = None
        self.names = {actual(self.start, "name")}
        self._attribution = Attribution(plan, self.names if track.origin else None, self._beside)
        self._between: list[BuildStep] = []
        self._owner: Layer | None = None
        for step in plan.steps:
            if step in track.sights:
                for sight in sorted(track.sights[step], key=lambda sight: sight.document):
                    self._add_patch(step, sight)
                if step in failing or self.failed_at:
                    return  # what later steps would find is unknown
            elif step.kind not in PATCHES and (track.number in step.scope or not track.origin):
                self._between.append(step)
        if track.final:
            self._catch_up(track.final(), ends_build=True)

    def _add(self, step: BuildStep | None, stages: Sequence[Stage]) -> None:
        """An overlay's author saw what its bases build, but its own patches and components share that start."""
        owner = step.layer.owner if step else self._owner
        self.stages += [stages[0].but(follows=owner is not self._owner), *stages[1:]]
        self._owner = owner

    def _seen(self, found: Json) -> Json:
        """A probe cannot tell a null from a missing member at the top."""
        return {key: None for key, value in self._state.items() if value is None} | tidied(found)

    def _beside(self, step: BuildStep, is_after: bool) -> Json:
        found = self._track.beside(step, is_after)
        return found if found is ABSENT else self._seen(found)

    def _catch_up(self, found: Json, *, ends_build: bool = False) -> None:
        gap = Gap(self._state, found, self._between, ends_build)
        for step, title, where, state in list(self._attribution.shares(gap)):
            if ops := changes(self._state, state, where):
                self._add(step, [Observed(title, ops)])
            self._state = state
            self.names.add(actual(state, "name"))
        self._between = []

    def _add_patch(self, step: BuildStep, sight: Observation) -> None:
        patch, found = self._patches.get(step, step.patch), sight.before()
        assert patch
        if self._state is None:
            return  # an earlier document of this patch has deleted it
        self._catch_up(self._seen(found))
        if step.kind == "strategic":
            self._add_merge(step, patch, sight)
            return
        dialect = dialect_for(step, found)
        result = as_original(Timeline(self._state, self._ops_of(step), dialect).result)
        if result is ABSENT and self._track.final:
            self._between.append(step)  # kustomize managed it after all, so its effect is only observed
            return
        self.steps[patch] = step
        stages = Stage(pointer=step.pointer, dialect=dialect).reading(patch)
        self._add(step, [*stages, tidying(step.where), *whole_numbers(step.where, patch.ops)])
        self._state, self.failed_at = tidied(result), step if result is ABSENT else None
        self.names.add(actual(self._state, "name"))

    def _add_merge(self, step: BuildStep, patch: Patch, sight: Observation) -> None:
        value = at(patch.parsed.values, sight.document)
        after = self._as_built(self._seen(sight.after())) if sight.after else self._state
        is_named = step.target is not None or actual(value, "name") in self.names
        if at(value, "$patch") == "delete":
            after = None if is_named and not self._track.final else self._state
        if is_named and sight.after is None and at(value, "$patch") != "delete":
            self._between.append(step)  # it changed what its own target looks for
        elif is_named or not equal(after, self._state):
            self.steps[patch] = step
            self._add(step, [KustomizeMerge(patch, sight.document, self._state, after, step.pointer)])
            self._state = after

    def _as_built(self, merged: Json) -> Json:
        """In the real build a merged scalar keeps the old one's quotes, which a probe has lost."""
        final = self._track.final() if self._track.final else None
        for path, value in list(walk(merged)) if final else ():
            if not isinstance(value, str | dict | list) and at(final, *path) == encode(value).decode():
                merged = replaced(merged, path, at(final, *path))
        return merged
