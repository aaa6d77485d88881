"""Watching kustomize build: what each patch found, what came out, and where it failed."""

import os
import re
import tempfile
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple

from jpdebug.kustomize.copies import (
    ProbedCopy,
    Scratch,
    StepSelection,
    fixed_names,
    has_local_config,
    plain_copy,
    top_of,
)
from jpdebug.kustomize.plan import Layer, Plan
from jpdebug.kustomize.process import KustomizeError, Printed, Process
from jpdebug.kustomize.steps import PATCHES, BuildStep
from jpdebug.model.errors import stop_if_cancelled

_MOST_FAILURES = 5


class BuildFailure(NamedTuple):
    layer: Layer
    step: BuildStep | None
    said: str


class Watch:
    """A step that fails is left out and the build is tried again, so that one fault does not hide the next."""

    def __init__(self, plan: Plan, *, offline: bool, texts: Mapping[BuildStep, str], has_own_folder: bool) -> None:
        self._plan, self._offline, self._texts = plan, offline, texts
        self._is_unedited = has_own_folder and not (texts or plan.spare_target)
        self._can_be_copied = self._is_unedited and not any(fixed_names(layer) for layer in plan.layers)
        self._stopped: dict[tuple[Layer, int], list[Printed]] = {}
        self._unprobed: set[BuildStep] = set()
        self.failures: list[BuildFailure] = []
        self.outputs: list[list[Printed]] = []
        """Of the probed builds. The last is of the whole."""
        self.built: list[Printed] | None = None
        """What kustomize prints; None if it fails."""
        self.is_complete = False
        """Every patch was probed."""
        self.is_blind = False
        """The build works, but not with probes in it."""

    def run(self) -> "Watch":
        with ExitStack() as self._cleanup:
            real = None if self._is_faithful() else self._start_real()
            while not self._watch_all():
                stop_if_cancelled()
            if self.failures and self._is_unedited:
                real = real or self._start_real()
            if real is None:
                self.built = None if self.failures else self.outputs[-1]
                return self
            try:
                self.built = real.objects()
                self.is_blind, self.failures = bool(self.failures), []
                self.outputs = [] if self.is_blind else self.outputs
            except KustomizeError as refusal:
                if not any(failure.step for failure in self.failures):  # these words name the user's own files
                    layer = self.failures[0].layer if self.failures else self._plan.layers[0]
                    self.failures = [BuildFailure(layer, None, self._said(refusal))]
        return self

    def objects_before(self, step: BuildStep) -> list[Printed]:
        with ExitStack() as self._cleanup:
            try:
                return self._start(step.layer.owner, self._working(step.number), []).objects()
            except KustomizeError:
                return []

    def stopped_at(self, step: BuildStep, is_after: bool) -> list[Printed]:
        """The objects of a build that ends in a probe just before or after a step. Empty if that build fails."""
        layer, end = step.layer.owner, step.number + 1 if is_after else step.number
        if (layer, end) not in self._stopped:
            stop_if_cancelled()
            cut = StepSelection(set(self._working(end)), (), self._texts, has_last_probe=True)
            with ExitStack() as self._cleanup:
                try:
                    self._stopped[layer, end] = self._start_cut(layer, cut).objects()
                except KustomizeError:
                    self._stopped[layer, end] = []
        return self._stopped[layer, end]

    def _is_faithful(self) -> bool:
        """Whether the probed build is sure to give what the real one does. A probe is a JSON patch, which respells the
        object that it meets, so it leaves no trace only just before another."""
        plan = self._plan
        files = [each[0] for layer in plan.layers for each in layer.resources if isinstance(each, tuple)]
        return (
            not any(step.kind == "strategic" or step.field == "transformers" for step in plan.steps)
            and not plan.layers[0].content.get("buildMetadata")
            and len(self._last_cut().kept) == len(plan.steps)
            and all(file.is_as_written for file in files)
            and not has_local_config(plan)
            and not any(layer.parsed.duplicates for layer in plan.layers)
            and all(any(layer.content.get(field) for field in ("resources", "components")) for layer in plan.layers)
        )

    def _working(self, end: int | None = None) -> list[BuildStep]:
        broken = [failure.step for failure in self.failures]
        return [step for step in self._plan.steps[:end] if step not in broken]

    def _cuts(self) -> Iterator[tuple[Layer, StepSelection]]:
        """A step that would disturb earlier probes has them read from a build that stops just before it."""
        waiting: list[BuildStep] = []
        steps = self._plan.steps
        patches = [step for step in steps if step.kind in PATCHES and step not in self._unprobed]
        last = patches[-1].number if patches else -1
        idle = []
        for step in steps:
            waiting += [step] if step in patches else []
            exposed = (
                [each for each in waiting if step.layer.owner in each.layer.lineage] if step.disturbs_probes else []
            )
            if exposed and step.kind == "images" and step.number > last:
                idle.append(step)  # no probe needs it, and it renames nothing
            elif exposed:
                yield step.layer.owner, StepSelection(self._working(step.number), exposed, self._texts)
                waiting = [each for each in waiting if each not in exposed]
        yield (
            self._plan.layers[0],
            StepSelection([step for step in self._working() if step not in idle], waiting, self._texts),
        )

    def _last_cut(self) -> StepSelection:
        return list(self._cuts())[-1][1]

    def _watch_all(self) -> bool:
        """False if it is worth another try."""
        self.outputs = []
        for layer, cut in self._cuts():
            try:
                self.outputs.append(self._start(layer, cut.kept, cut.probed).objects())
            except KustomizeError as refusal:
                return not self._blame(layer, refusal)
        self.is_complete = True
        return True

    def _blame(self, built: Layer, refusal: KustomizeError) -> bool:
        """Find the failing step by halving. Returns whether there is one."""
        named = re.findall(r"(?:recursed accumulation of|make target for) path '[^']*layer(\d+)", str(refusal))
        layer = self._plan.layers[int(named[-1])] if named else built
        steps = [step for step in layer.steps if step not in self._unprobed]

        def fails_within(length: int) -> bool:
            end = steps[length - 1].number + 1 if length else steps[0].number
            probed = [step for step in steps[:length] if step.kind in PATCHES]
            try:
                self._start(layer.owner, self._working(end), probed).objects()
            except KustomizeError:
                return True
            return False

        length = bisect_left(range(len(steps) + 1), True, key=fails_within) if steps else 0
        step = steps[length - 1] if 0 < length <= len(steps) else None
        if step and step in (failure.step for failure in self.failures):
            self._unprobed.add(step)  # its target is what kustomize refuses
        elif step or not self.failures:
            self.failures.append(BuildFailure(layer, step, self._said(refusal)))
        return bool(step) and len(self.failures) <= _MOST_FAILURES

    def _scratch(self) -> Scratch:
        return Scratch(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="jpdebug-")))

    def _process(self, folder: str) -> Process:
        process = Process(folder, is_restricted=self._plan.is_restricted, offline=self._offline)
        self._cleanup.callback(process.stop)
        return process

    def _start(self, layer: Layer, kept: Collection[BuildStep], probed: Collection[BuildStep]) -> Process:
        return self._start_cut(layer, StepSelection(set(kept), set(probed), self._texts))

    def _start_cut(self, layer: Layer, cut: StepSelection) -> Process:
        return self._process(ProbedCopy(self._plan, cut, self._scratch()).write(layer))

    def _start_real(self) -> Process:
        if self._can_be_copied:
            return self._process(plain_copy(self._plan, self._scratch()))
        return self._start_cut(
            self._plan.layers[0], StepSelection(set(self._plan.steps), (), self._texts, is_real=True)
        )

    def _said(self, refusal: KustomizeError) -> str:
        """With the user's paths in place of the copy's."""
        layers = self._plan.layers
        text = re.sub(r"[^\s']*jpdebug-\w+[/\\]layer(\d+)", lambda m: top_of(layers[int(m[1])]), str(refusal))
        return re.sub(r"[^\s']*jpdebug-\w{8}(?=[/\\])|jpdebug-\d+-", "", text).replace(
            os.path.join(os.getcwd(), ""), ""
        )
