"""The source of a case that is one object of a build: what it can do after an edit, and who shares its patches."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from jpdebug.case.case import Case
from jpdebug.case.sources import CaseSource
from jpdebug.kustomize.new_entry import aim, plan_with_entry
from jpdebug.kustomize.objects import BuiltObject
from jpdebug.kustomize.steps import BuildStep
from jpdebug.model.errors import InputError
from jpdebug.model.operation import Location, Operation
from jpdebug.model.values import Path, at
from jpdebug.text.patch import Patch

if TYPE_CHECKING:
    from jpdebug.kustomize.build import Build


class BuildSource(CaseSource):
    """One object of a build."""

    takes_type = False
    is_observed = True
    overrides_lists = True
    # kustomize runs each patch once, as written, on fresh objects. And an overlay restates a list on purpose.
    moot_rules = ("compaction", "not-repeatable", "dropped-members")

    def __init__(self, build: "Build", built_object: BuiltObject) -> None:
        self.build, self.built_object = build, built_object

    @property
    def files(self) -> Sequence[str]:
        return list(self.build.plan.files)

    @property
    def copied_secrets(self) -> Collection[str]:
        return self.build.spreading.pieces if self.build.spreading.copies else ()

    @cached_property
    def secret_variables(self) -> Collection[str]:
        return self.build.spreading.secret_variables(self.built_object)

    @cached_property
    def shares_patch_with_secret(self) -> bool:
        return self.build.spreading.shares_a_patch(self.built_object)

    def location(self, path: Path) -> Location | None:
        return self.built_object.origin.location(path) if self.built_object.origin else None

    def _steps(self, case: Case) -> dict[BuildStep, Patch]:
        return dict(zip(self.build.history(self.built_object).steps.values(), case.patches, strict=True))

    def _same_in(self, other: "Build") -> BuiltObject | None:
        return next((built for built in other.objects if built.number == self.built_object.number), None)

    def rebuilt(self, case: Case, skipped: Collection[Operation]) -> Case:
        """Build the case again after an edit. Keep the old one if the edit changed which patches apply."""
        again = self.build.again(self.build.plan, self._steps(case), skipped)
        same = self._same_in(again)
        if same is None:
            return case
        fresh = again.case(same)
        rebuilt = case._replace(
            stages=fresh.stages, findings=fresh.findings, is_unfinished=fresh.is_unfinished, source=fresh.source
        )
        return rebuilt if rebuilt.patches == case.patches else case

    def owns(self, case: Case, patch: Patch) -> bool:
        step = list(self._steps(case))[case.patches.index(patch)]
        file = None if patch.source.embedding else patch.source.path
        uses = [each for each in self.build.plan.steps if file and each.patch and each.patch.source.path == file]
        is_shared = len(uses) > 1 or any(
            step in other.observations for other in self.build.objects if other is not self.built_object
        )
        return step.layer.parsed is self.build.plan.layers[0].parsed and not is_shared

    def with_entry(self, case: Case) -> tuple[Case, Patch]:
        old, patches = self.build.plan, self._steps(case)
        last = next((step for step in reversed(patches) if step.field == "patches"), None)
        if last and last.kind == "json" and self.owns(case, patches[last]):
            return case, patches[last]
        plan, added = plan_with_entry(old, str(at(self.built_object.header, "kind")))
        new_steps = dict(zip(old.steps, (step for step in plan.steps if step is not added), strict=True))
        again = self.build.again(plan, {new_steps[step]: patch for step, patch in patches.items()}, ())
        same = self._same_in(again) or self.built_object
        aim(added, same, again.objects)
        opened = again.case(same)
        if added.patch not in opened.patches or len(opened.patches) != len(patches) + 1:
            raise InputError("the build fails before the end of the overlay's patches; mend that first")
        assert added.patch
        return case._replace(stages=opened.stages, source=opened.source), added.patch
