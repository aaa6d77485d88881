"""One build: its objects as cases, and the findings that are about no one object."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import groupby

from jpdebug.case.case import Case
from jpdebug.case.request import Choice, Selection, selectors
from jpdebug.kustomize.failures import problems_of
from jpdebug.kustomize.generators import key_location
from jpdebug.kustomize.objects import BuiltObject, History, imitated, watched
from jpdebug.kustomize.origins import WrittenObject
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.probes import BuildFailure, Watch
from jpdebug.kustomize.process import command
from jpdebug.kustomize.secrets import Spreading
from jpdebug.kustomize.selection import actual
from jpdebug.kustomize.source import BuildSource
from jpdebug.kustomize.steps import PATCHES, SELECTORS, BuildStep, Problem
from jpdebug.kustomize.targets import Candidate, empty_target, why_empty
from jpdebug.kustomize.wide_targets import Reach
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.finding import Finding
from jpdebug.model.objects import object_name
from jpdebug.model.operation import Location, Operation, place_of
from jpdebug.model.values import Json, at, encode
from jpdebug.text.patch import Patch
from jpdebug.text.writer import dump


class Build:
    """A plan that kustomize has run, or that jpdebug has imitated where kustomize is missing."""

    def __init__(
        self,
        plan: Plan,
        name: str,
        *,
        offline: bool = True,
        patches: Mapping[BuildStep, Patch] | None = None,
        skipped: Collection[Operation] = (),
        only_marks: bool = False,
    ) -> None:
        """Run the build, with the patches that the user has edited and without the ops that they skip.

        `only_marks` is quicker. It finds the output and which patches reach each object, but gives no cases.
        """
        self.plan, self.name, self._offline = plan, name, offline
        self._patches, self._skipped = patches or {}, skipped
        self._watch: Watch | None = None
        self._histories: dict[BuiltObject, History] = {}
        if reason := plan.obstacle(offline=offline):
            raise NotExamined(reason)
        if not command() and self._can_be_imitated():
            self._note_skipped_steps()
            self.objects = imitated(plan, self._ops_of)
            self._failures = [BuildFailure(step.layer, step, "") for step in plan.steps if step.problem]
            self._failures += [BuildFailure(layer, None, "") for layer in plan.layers if layer.problems]
            return
        if not command():
            raise InputError(f"{name} needs a real build; install kustomize or kubectl and put it on PATH")
        texts = {step: self._text_of(step) for step in self._patches}
        self._watch = Watch(plan, offline=offline, texts=texts, only_marks=only_marks).run()
        if self._watch.is_blind:
            raise NotExamined("it builds, but not with the probes through which jpdebug watches it")
        self.objects, self._failures = watched(plan, self._watch), self._watch.failures

    def _can_be_imitated(self) -> bool:
        """Tell whether it has only JSON patches, beside settings of Flux or Argo CD that can be left out."""
        layer, *others = self.plan.layers
        if others or self.plan.remote or layer.content.get("generators"):
            return False
        rest = [step for step in self.plan.steps if step.kind != "json" and not step.problem]
        return not any(self.plan.has_own_folder or step.kind in PATCHES for step in rest)

    def _note_skipped_steps(self) -> None:
        """Record the settings that an imitated build leaves out."""
        for step in self.plan.steps:
            if step.kind not in PATCHES and not step.problem:
                keys = [key for key in step.written_at.path if isinstance(key, str)]
                setting = "commonMetadata" if "commonMetadata" in keys else keys[-1]
                reason = "it is not applied, since kustomize and kubectl are missing"
                skipped = f"{setting} in {step.where.file}", reason
                if skipped not in self.plan.left_out:
                    self.plan.left_out.append(skipped)

    def _ops_of(self, step: BuildStep) -> list[Operation]:
        patch = self._patches.get(step, step.patch)
        return [op for op in patch.ops if op not in self._skipped] if patch else []

    def _text_of(self, step: BuildStep) -> str:
        if step.kind == "json":  # after a line break, so that kustomize reads it as YAML, as it does most patches
            return "\n" + encode([op.raw for op in self._ops_of(step)]).decode()
        return self._patches[step].source.text

    @property
    def fails(self) -> bool:
        return bool(self._failures) or (self._watch is None and not all(built.final for built in self.objects))

    def output(self, format: str | None) -> bytes:
        """Return every object, as kustomize prints them. In JSON, several make a List."""
        values = [built.final() for built in self.objects if built.final]
        if format != "json":
            return b"---\n".join(dump(value, "yaml") for value in values)
        return dump(values[0] if len(values) == 1 else {"apiVersion": "v1", "kind": "List", "items": values}, "json")

    @property
    def files(self) -> Iterable[str]:
        return self.plan.files

    def choices(self) -> list[Choice]:
        choices = []
        headers = [self.spreading.header_of(built) for built in self.objects]
        for built, names in zip(self.objects, selectors(headers), strict=True):
            holds = [step.pointer for step in built.observations]
            note = "" if built.final or self.fails else "not in the output"
            former = partial(self._former_names, built)
            choice = Choice(partial(self.case, built), names[0], "", note, names, self.name, holds, former)
            choices.append(choice._replace(output=partial(self._output_of, built)) if built.final else choice)
        return choices

    def _output_of(self, built: BuiltObject) -> str:
        assert built.final
        return self._printed.get(built) or encode(built.final()).decode()

    @cached_property
    def _printed(self) -> dict[BuiltObject, str]:
        """Map each object to the text that kustomize printed, unless Flux or Argo CD goes on to change it."""
        texts = [printed.text for printed in self._watch.built or ()] if self._watch else []
        in_output = [built for built in self.objects if built.final]
        if self.plan.last_steps or len(texts) != len(in_output):
            return {}
        return dict(zip(in_output, texts, strict=True))

    def selections(self) -> list[Selection]:
        """List the objects that each patch's target selects."""
        if self.fails:
            return []  # what later steps would have selected is unknown
        places = [choice.place for choice in self.choices()]
        met: dict[object, Selection] = {}
        for step in self.plan.steps:
            if step.kind in PATCHES and step.target and step.patch:
                key = self.name, step.layer.folder, encode(step.target), step.patch.source.data
                own = [place for place, built in zip(places, self.objects, strict=True) if step in built.observations]
                met.setdefault(key, Selection(key, step.where, [])).places.extend(own)
        return list(met.values())

    def key_location(self, generator: Location, key: str) -> Location | None:
        """Find the line that gives a key of its data to the generator at some line, if there is one such generator."""
        steps = [step for step in self.plan.steps if step.kind == "generator" and step.where == generator]
        found = {key_location(step, key) for step in steps} - {None}
        return found.pop() if len(found) == 1 else None

    def history(self, built: BuiltObject) -> History:
        if built not in self._histories:
            failing = [failure.step for failure in self._failures]
            self._histories[built] = History(self.plan, built, self._patches, self._ops_of, failing)
        return self._histories[built]

    def _former_names(self, built: BuiltObject) -> list[str]:
        return [f"{at(built.header, 'kind')}/{name}" for name in self.history(built).names]

    def case(self, built: BuiltObject) -> Case:
        history, origin = self.history(built), built.origin
        title = str(object_name(self.spreading.header_of(built)))
        if self.name != ".":
            title += f" in {self.name}"
        return Case(
            history.start,
            history.stages,
            title=title,
            texts=[origin.parsed if origin else self.plan.layers[0].parsed],
            findings=self._wide_targets.get(built, ()),
            engine="kubernetes",
            schemas=self._crds(built),
            is_unfinished=self.fails,
            source=BuildSource(self, built),
        )

    @cached_property
    def spreading(self) -> Spreading:
        return Spreading(self.plan, self.objects, self._patches)

    def _crds(self, built: BuiltObject) -> list[Json]:
        group = "." + actual(built.header, "group")
        kind = str(at(built.header, "kind")).lower()[:-1]  # as much of it as any plural keeps
        found = []
        for other in self._crd_objects:
            name = str(at(other.header, "metadata", "name"))
            if other.final and name.startswith(kind) and name.endswith(group):
                found.append(other.final())
        return found

    @cached_property
    def _crd_objects(self) -> list[BuiltObject]:
        return [built for built in self.objects if at(built.header, "kind") == "CustomResourceDefinition"]

    def again(self, plan: Plan, patches: Mapping[BuildStep, Patch], skipped: Collection[Operation]) -> "Build":
        return Build(plan, self.name, offline=self._offline, patches=patches, skipped=skipped)

    def findings(self, *, of_all_objects: bool = True) -> list[Finding]:
        """List what is wrong with the build. With `of_all_objects`, leave out what an object's own case reports."""
        found = []
        for failure in self._failures:
            if of_all_objects and self._is_left_to_an_object(failure.step):
                continue
            for message, where, variant, subject in problems_of(failure, self._objects_before):
                if not message.endswith((".", "?", "|")):
                    message += "."
                finding = Finding(None, f"kustomize cannot build this: {message}", where=where, rule="build-fails")
                found.append(finding._replace(severity="error", variant=variant, subject=subject))
        for step in self.plan.steps:
            if step.kind == "json" and step.patch and len(step.documents) > 1:
                message = "kustomize reads only the first document of a JSON patch, and ignores this one."
                where = Location(step.patch.name, step.patch.parsed.line(1))
                finding = Finding(None, message, where=where, rule="not-delivered", severity="warning")
                found.append(finding._replace(variant="second-document", subject=step.subject))
        if of_all_objects:
            found += filter(None, (empty_target(*each) for each in self._empty_targets.items()))
        return found

    @cached_property
    def _wide_targets(self) -> dict[BuiltObject, list[Finding]]:
        """Map each object to the findings on targets that select it, though their patches do not suit it."""
        selected: dict[BuildStep, list[BuiltObject]] = {}
        for built in self.objects:
            for step in built.observations:
                selected.setdefault(step, []).append(built)
        found: dict[BuiltObject, list[Finding]] = {}
        for step, objects in selected.items():
            if step.target and len(objects) > 1 and not step.problem:
                failed = {built for built in objects if self.fails and self.history(built).failed_at is step}
                reach = Reach(step, objects, failed, self.spreading.header_of)
                for built, finding in reach.findings(self._ops_of(step)).items():
                    found.setdefault(built, []).append(finding)
        return found

    def _is_left_to_an_object(self, step: BuildStep | None) -> bool:
        """Tell whether a failing step fails in an object's case, or met only objects that had already failed."""
        if step is None or step.problem:
            return False
        met = [self.history(built) for built in self.objects if step in built.observations]
        if any(each.failed_at is step for each in met):
            return True
        return step.kind == "json" and bool(met) and all(step not in each.steps.values() for each in met)

    @cached_property
    def _empty_targets(self) -> dict[BuildStep, Sequence[Candidate]]:
        """Map each patch whose target selects nothing to the objects that it had to choose from."""
        if any(failure.step is None for failure in self._failures) or (self._watch and not self._watch.is_complete):
            return {}
        met = {failure.step for failure in self._failures}
        met.update(step for built in self.objects for step in built.observations)
        empty = [step for step in self.plan.steps if step.kind in PATCHES and step.target and step not in met]
        if not empty or (self._watch is None and self.fails):
            return {}
        found: dict[BuildStep, Sequence[Candidate]] = {}
        for _, group in groupby(empty, lambda step: (step.layer, step.field)):
            steps = list(group)
            has_selector = any(set(SELECTORS) & set(step.target) for step in steps)
            found |= dict.fromkeys(steps, self._objects_before(steps[0], with_labels=has_selector))
        return found

    def idle_patches(self) -> list[BuildStep]:
        """List the patches that select nothing, or that a failure keeps from running."""
        if not self.fails:
            return list(self._empty_targets)
        ran = {step for built in self.objects for step in self.history(built).steps.values()}
        return [step for step in self.plan.steps if step.kind in PATCHES and step not in ran]

    def why_unmatched(self, step: BuildStep) -> str | None:
        """Say why a patch finds no object, or return None if that is not known to be so."""
        if step in self._empty_targets:
            return why_empty(step, self._empty_targets[step])
        problem = self._own_problem(step)
        return problem.message.removesuffix(".") if problem and problem.variant == "no-object" else None

    def why_stopped(self, step: BuildStep) -> str:
        """Say which failure keeps a patch from running."""
        if problem := self._own_problem(step):
            return f"kustomize refuses it: {problem.message.removesuffix('.')}"
        if self._failures:
            first = self._failures[0]
            where = first.step.where if first.step else problems_of(first, self._objects_before)[0].where
            return f"the build fails at {place_of(where)}"
        return "the build fails"

    def _own_problem(self, step: BuildStep) -> Problem | None:
        own = (failure for failure in self._failures if failure.step is step)
        return next((problems_of(failure, self._objects_before)[0] for failure in own), None)

    def _objects_before(self, step: BuildStep, *, with_labels: bool = False) -> Sequence[Candidate]:
        if self._watch is None:
            return [Candidate(built.header, built.origin) for built in self.objects]
        origins: dict[int | None, WrittenObject] = dict(enumerate(self.plan.origins))
        candidates = []
        for printed in self._watch.objects_before(step):
            value, origin = printed.value if with_labels else printed.header, origins.get(printed.origin)
            candidates.append(Candidate(self.spreading.safely_named(value, origin), origin))
        return candidates
