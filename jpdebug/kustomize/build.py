"""One build: its objects as cases, and the findings that are about no one object."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import groupby

from jpdebug.case.case import Case, object_name
from jpdebug.case.request import Choice, Selection, selectors
from jpdebug.case.sources import CaseSource
from jpdebug.kustomize.objects import BuiltObject, imitated, watched
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.probes import BuildFailure, Watch
from jpdebug.kustomize.process import command
from jpdebug.kustomize.secrets import Spreading
from jpdebug.kustomize.stages import History
from jpdebug.kustomize.steps import PATCHES, BuildStep
from jpdebug.kustomize.targets import SELECTORS
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location, Operation
from jpdebug.model.values import Json, Path, at, encode
from jpdebug.text.patch import Patch
from jpdebug.text.writer import dump


class NotExamined(InputError):
    """A build that jpdebug will not or cannot watch."""

    def __init__(self, reason: str, name: str = "") -> None:
        super().__init__(f"{name} is not examined: {reason}" if name else reason)
        self.reason = reason


class Build:
    def __init__(
        self,
        plan: Plan,
        name: str,
        *,
        offline: bool = True,
        patches: Mapping[BuildStep, Patch] | None = None,
        skipped: Collection[Operation] = (),
    ) -> None:
        """The last two are the user's edits."""
        self.plan, self.name, self._offline = plan, name, offline
        self._patches, self._skipped = patches or {}, skipped
        self._watch: Watch | None = None
        self._histories: dict[BuiltObject, History] = {}
        if reason := plan.obstacle(offline=offline):
            raise NotExamined(reason)
        if not command() and self._can_be_imitated():
            self._list_skipped_steps()
            self.tracks = imitated(plan, self._ops_of)
            self._failures = [BuildFailure(step.layer, step, "") for step in plan.steps if step.problem]
            self._failures += [BuildFailure(layer, None, "") for layer in plan.layers if layer.problems]
            return
        if not command():
            raise InputError(f"{name} needs a real build; install kustomize or kubectl and put it on PATH")
        texts = {step: self._text_of(step) for step in self._patches}
        self._watch = watch = Watch(plan, offline=offline, texts=texts, has_own_folder=plan.has_own_folder).run()
        if watch.is_blind:
            raise NotExamined("it builds, but not with the probes through which jpdebug watches it")
        self.tracks, self._failures = watched(plan, watch), watch.failures

    def _can_be_imitated(self) -> bool:
        """Without kustomize only JSON patches run. Flux's and Argo CD's other settings can be left out."""
        layer, *others = self.plan.layers
        if others or self.plan.remote or layer.content.get("generators"):
            return False
        rest = [step for step in self.plan.steps if step.kind != "json" and not step.problem]
        return not any(self.plan.has_own_folder or step.kind in PATCHES for step in rest)

    def _list_skipped_steps(self) -> None:
        for step in self.plan.steps:
            if step.kind not in PATCHES and not step.problem:
                keys = [key for key in step.written_at[1] if isinstance(key, str)]
                setting = "commonMetadata" if "commonMetadata" in keys else keys[-1]
                skipped = (
                    f"{setting} in {step.where.file}",
                    "it is not applied, since kustomize and kubectl are missing",
                )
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
        return bool(self._failures) or (self._watch is None and not all(track.final for track in self.tracks))

    def output(self, format: str | None) -> bytes:
        """Every object, as kustomize prints them. In JSON, several make a List."""
        values = [track.final() for track in self.tracks if track.final]
        if format != "json":
            return b"---\n".join(dump(value, "yaml") for value in values)
        return dump(values[0] if len(values) == 1 else {"apiVersion": "v1", "kind": "List", "items": values}, "json")

    def choices(self) -> list[Choice]:
        choices = []
        headers = [self.spreading.header_of(track) for track in self.tracks]
        for track, names in zip(self.tracks, selectors(headers), strict=True):
            holds = [step.pointer for step in track.sights]
            note = "" if track.final or self.fails else "not in the output"
            former = partial(self._former_names, track)
            choices.append(Choice(partial(self.case, track), names[0], "", note, names, self.name, holds, former))
        return choices

    def selections(self) -> list[Selection]:
        if self.fails:
            return []  # what later steps would have selected is unknown
        places = [choice.place for choice in self.choices()]
        met: dict[object, Selection] = {}
        for step in self.plan.steps:
            if step.kind in PATCHES and step.target and step.patch:
                key = self.name, step.layer.folder, encode(step.target), step.patch.source.data
                own = [place for place, track in zip(places, self.tracks, strict=True) if step in track.sights]
                met.setdefault(key, Selection(key, step.where, [])).places.extend(own)
        return list(met.values())

    def _history(self, track: BuiltObject) -> History:
        if track not in self._histories:
            failing = [failure.step for failure in self._failures]
            self._histories[track] = History(self.plan, track, self._patches, self._ops_of, failing)
        return self._histories[track]

    def _former_names(self, track: BuiltObject) -> list[str]:
        return [f"{at(track.header, 'kind')}/{name}" for name in self._history(track).names]

    def case(self, track: BuiltObject) -> Case:
        history, origin = self._history(track), track.origin
        return Case(
            history.start,
            history.stages,
            title=f"{object_name(self.spreading.header_of(track))}" + f" in {self.name}" * (self.name != "."),
            texts=[origin.parsed if origin else self.plan.layers[0].parsed],
            engine="kubernetes",
            schemas=self._crds(track),
            is_unfinished=self.fails,
            source=_BuildSource(self, track),
        )

    @cached_property
    def spreading(self) -> Spreading:
        return Spreading(self.plan, self.tracks, self._patches)

    def _crds(self, track: BuiltObject) -> list[Json]:
        group = "." + str(at(track.header, "apiVersion")).rpartition("/")[0]
        kind = str(at(track.header, "kind")).lower()[:-1]  # as much of it as any plural keeps
        return [
            other.final()
            for other in self._crd_tracks
            if other.final
            and (name := str(at(other.header, "metadata", "name"))).endswith(group)
            and name.startswith(kind)
        ]

    @cached_property
    def _crd_tracks(self) -> list[BuiltObject]:
        return [track for track in self.tracks if at(track.header, "kind") == "CustomResourceDefinition"]

    def steps_of(self, track: BuiltObject) -> list[BuildStep]:
        """One for each of its case's patches."""
        return list(self._history(track).steps.values())

    def again(self, plan: Plan, patches: Mapping[BuildStep, Patch], skipped: Collection[Operation]) -> "Build":
        return Build(plan, self.name, offline=self._offline, patches=patches, skipped=skipped)

    def findings(self, *, of_all_objects: bool = True) -> list[Finding]:
        """Without all the objects' own findings beside these, every failure of the build is told here."""
        failures = [
            failure for failure in self._failures if not (of_all_objects and self._is_told_by_an_object(failure))
        ]
        found = [finding for failure in failures for finding in self._explained(failure)]
        for step in self.plan.steps:
            if step.kind == "json" and step.patch and len(step.documents) > 1:
                message = "kustomize reads only the first document of a JSON patch, and ignores this one."
                where = Location(step.patch.name, step.patch.parsed.line(1))
                found.append(Finding(None, message, where=where, rule="not-delivered", severity="warning"))
        return found + (list(self._empty_targets()) if of_all_objects else [])

    def _is_told_by_an_object(self, failure: BuildFailure) -> bool:
        """Or else is unknown: it met only objects that an earlier failure has left in doubt."""
        step = failure.step
        met = [self._history(track) for track in self.tracks if step and step in track.sights]
        if not step or step.problem:
            return False
        return any(each.failed_at is step for each in met) or (
            bool(met) and all(step not in each.steps.values() for each in met) and step.kind == "json"
        )

    def _explained(self, failure: BuildFailure) -> Iterator[Finding]:
        from jpdebug.kustomize.near_misses import unmatched_merge
        from jpdebug.kustomize.secrets import withheld

        layer, step, said = failure
        problems = [step.problem] if step and step.problem else [] if step and step.patch else layer.problems
        if step and step.patch and not problems and "no resource matches" in said:
            told = unmatched_merge(step, self._objects_before(step))
            problems = [(told, Location(step.patch.name, step.patch.parsed.line(0)))] if told else []
        where = step.where if step else Location(layer.parsed.source.name, 1)
        where = Location(step.patch.name, step.patch.source.line(0)) if step and step.patch else where
        for problem, place in problems or [(withheld(said, self.plan), where)]:
            message = f"kustomize cannot build this: {problem}" + "." * (not problem.endswith((".", "?", "|")))
            yield Finding(None, message, where=place, rule="build-fails", severity="error")

    def _empty_targets(self) -> Iterator[Finding]:
        if any(failure.step is None for failure in self._failures) or (self._watch and not self._watch.is_complete):
            return
        met = {step for track in self.tracks for step in track.sights} | {failure.step for failure in self._failures}
        empty = [step for step in self.plan.steps if step.kind in PATCHES and step.target and step not in met]
        if not empty or (self._watch is None and self.fails):
            return
        from jpdebug.kustomize.near_misses import empty_target

        for _, group in groupby(empty, lambda step: (step.layer, step.field)):
            steps = list(group)
            objects = self._objects_before(
                steps[0], with_labels=any(set(SELECTORS) & set(step.target) for step in steps)
            )
            yield from filter(None, (empty_target(step, objects) for step in steps))

    def _objects_before(self, step: BuildStep, *, with_labels: bool = False) -> Sequence[Json]:
        if self._watch is None:
            return [track.header for track in self.tracks]
        return [each.value if with_labels else each.header for each in self._watch.objects_before(step)]


class _BuildSource(CaseSource):
    """One object of a build."""

    takes_type = False
    is_observed = True
    # kustomize runs each patch once, as written, on fresh objects. And an overlay restates a list on purpose.
    moot_rules = ("compaction", "not-repeatable", "dropped-members")

    def __init__(self, build: Build, track: BuiltObject) -> None:
        self.build, self.track = build, track

    @property
    def files(self) -> Sequence[str]:
        return list(self.build.plan.files)

    @property
    def copied_secrets(self) -> Collection[str]:
        return self.build.spreading.pieces if self.build.spreading.copies else ()

    @cached_property
    def shares_patch_with_secret(self) -> bool:
        return self.build.spreading.shares_a_patch(self.track)

    def location(self, path: Path) -> Location | None:
        return self.track.origin.location(path) if self.track.origin else None

    def _steps(self, case: Case) -> dict[BuildStep, Patch]:
        return dict(zip(self.build.steps_of(self.track), case.patches, strict=True))

    def _same_in(self, other: Build) -> BuiltObject | None:
        return next((track for track in other.tracks if track.number == self.track.number), None)

    def rebuilt(self, case: Case, skipped: Collection[Operation]) -> Case:
        """Build the case again after an edit. Keep the old one if the edit changed which patches apply."""
        again = self.build.again(self.build.plan, self._steps(case), skipped)
        same = self._same_in(again)
        if same is None:
            return case
        fresh = again.case(same)
        rebuilt = case._replace(
            stages=fresh.stages,
            is_unfinished=fresh.is_unfinished,
            source=fresh.source,
        )
        return rebuilt if rebuilt.patches == case.patches else case

    def owns(self, case: Case, patch: Patch) -> bool:
        step = self.build.steps_of(self.track)[case.patches.index(patch)]
        file = None if patch.source.embedding else patch.source.path
        uses = [each for each in self.build.plan.steps if file and each.patch and each.patch.source.path == file]
        is_shared = len(uses) > 1 or any(step in other.sights for other in self.build.tracks if other is not self.track)
        return step.layer.parsed is self.build.plan.layers[0].parsed and not is_shared

    def with_entry(self, case: Case) -> tuple[Case, Patch]:
        from jpdebug.kustomize.new_entry import aim, plan_with_entry

        old, patches = self.build.plan, self._steps(case)
        last = next((step for step in reversed(patches) if step.field == "patches"), None)
        if last and last.kind == "json" and self.owns(case, patches[last]):
            return case, patches[last]
        plan, added = plan_with_entry(old, str(at(self.track.header, "kind")))
        twins = dict(zip(old.steps, (step for step in plan.steps if step is not added), strict=True))
        again = self.build.again(plan, {twins[step]: patch for step, patch in patches.items()}, ())
        same = self._same_in(again) or self.track
        aim(added, same, again.tracks)
        opened = again.case(same)
        if added.patch not in opened.patches or len(opened.patches) != len(patches) + 1:
            raise InputError("the build fails before the end of the overlay's patches; mend that first")
        assert added.patch
        return case._replace(stages=opened.stages, source=opened.source), added.patch
