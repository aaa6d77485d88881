"""How one build differs from another, or every build of a repository from what it was at a revision."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from jpdebug.analysis.diff.differences import Difference, differences
from jpdebug.analysis.diff.idle_edits import Edit, IdleEdit, Wording, edits_since, idle_in, idle_in_all, unlisted_edits
from jpdebug.analysis.diff.transformer_inputs import builds_of
from jpdebug.case.request import Loaded, Request, is_selected, narrow
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.operation import place_of
from jpdebug.model.values import ABSENT, encode
from jpdebug.repository.builder import Builder
from jpdebug.repository.deployment import Deployment
from jpdebug.repository.earlier import build_at
from jpdebug.repository.folders import Folder
from jpdebug.repository.gone import formerly_patched, gone_folders, moved_folders
from jpdebug.repository.revision import Revision
from jpdebug.repository.settings import Exclusion
from jpdebug.repository.sweep import sweep


class BuildDiff(NamedTuple):
    """All that differs, and all that could not be compared."""

    differences: list[Difference]
    """One that several builds share is listed once, with their `folders`."""
    idle_edits: list[IdleEdit]
    failures: list[tuple[str, str]]
    """Each build that fails, and why."""
    not_examined: list[tuple[str, str]]
    builds: int
    """How many were compared."""
    moves: Sequence[tuple[str, str]] = ()
    """The old and the new name of each overlay that has moved."""
    has_selected: bool = False
    """A build that was compared has an object that --select picks."""


_Outcome = tuple[BuildDiff, dict[Edit, str]]
"""What one folder gives, and the edits that do nothing to it, each with the reason if that is known."""


class _Versions(Loaded):
    """A build as it is now and as it was. The sweep passes on one `Loaded`, so this one carries both."""

    old: Loaded | InputError | None
    new: Loaded | InputError | None


class Comparison:
    """Compares builds under the options of one request."""

    def __init__(self, request: Request, wording: Wording, *, show_secrets: bool = False) -> None:
        self._request = request._replace(select=None)
        self._select, self._wording, self._show_secrets = request.select, wording, show_secrets

    def between(self, old_name: str, new_name: str) -> BuildDiff:
        """Compare the builds of two folders."""
        old, new = (load(self._request._replace(inputs=[name])) for name in (old_name, new_name))
        diff = self._compared((old_name, old), (new_name, new))
        if diff.builds:
            narrow([*old.choices, *new.choices], self._select, None)  # This refuses a name that neither has.
        return self._selected(diff, old, new)._replace(builds=2 * diff.builds)

    def since(
        self,
        folders: Sequence[Folder],
        exclusions: Sequence[Exclusion],
        with_progress: Callable[[Iterable[_Outcome], int], Iterable[_Outcome]],
    ) -> BuildDiff:
        """Compare each folder that the change reaches with what it was, and add the builds that are gone."""
        reached = [folder for folder in folders if folder.is_reached]
        edits: list[Edit] = []
        gone: list[Folder] = []
        unlisted: list[IdleEdit] = []
        former: dict[Deployment, Deployment] = {}
        moved: dict[str, str] = {}
        for name in map(str, self._request.inputs):
            with Revision(self._request.since or "", name, offline=self._request.offline) as then:
                edits += edits_since(then, {path for folder in reached for path in folder.files})
                gone += gone_folders(name, then, folders, self._request)
                moved |= moved_folders(then, reached, self._request)
                former |= formerly_patched(then, reached, load)
                unlisted += unlisted_edits(name, then, folders, self._request, exclusions)
        gone = [each for each in gone if not any(rule.covers(each.kustomization) for rule in exclusions)]
        gone = [each for each in gone if each.name not in moved.values()]
        targets = list({folder.name: folder for folder in (*gone, *reached)}.values())
        job = partial(self._compare_folder, list(dict.fromkeys(edits)), moved)
        old_names = {str(folder.request.inputs[0]): moved[folder.name] for folder in reached if folder.name in moved}
        gone_deployments: set[object] = {folder.request.deployment for folder in gone} - {None}
        builder = Builder(partial(_both_versions, gone_deployments, former, old_names))
        with closing(sweep(targets, builder, job, in_parallel=True)) as swept:
            outcomes = list(with_progress(swept, len(targets)))
        idle = idle_in_all(edits, [(folder, own) for folder, (_, own) in zip(targets, outcomes, strict=True)])
        diffs = [diff for diff, _ in outcomes]
        return BuildDiff(
            _folded(diffs),
            list(dict.fromkeys([*idle, *unlisted])),
            [each for diff in diffs for each in diff.failures],
            list(dict.fromkeys(each for diff in diffs for each in diff.not_examined)),
            sum(diff.builds for diff in diffs),
            sorted((old, new) for new, old in moved.items()),
            any(diff.has_selected for diff in diffs),
        )

    def _compare_folder(
        self, edits: Sequence[Edit], moved: dict[str, str], folder: Folder, built: Loaded | InputError
    ) -> _Outcome:
        old, new = (built.old, built.new) if isinstance(built, _Versions) else (None, built)
        old_name = moved.get(folder.name, folder.name)
        diff = self._compared((f"{old_name} at {self._request.since}", old), (folder.name, new))
        if not diff.builds or isinstance(old, InputError) or isinstance(new, InputError):
            return diff, {}
        idle = {}
        # Each line of a file that has moved looks like an edit.
        can_judge_edits = not diff.not_examined and folder.name not in moved
        if old and new and can_judge_edits:
            own = [edit for edit in edits if edit.path in folder.files]
            idle = idle_in(new, own, diff.differences, self._wording)
        return self._selected(diff, old or Loaded([]), new or Loaded([])), idle

    def _compared(self, *sides: tuple[str, Loaded | InputError | None]) -> BuildDiff:
        """Compare an old build with a new one, each given with its name. A side is None if it does not exist."""
        diff = BuildDiff([], [], [], [], 0)
        for name, built in reversed(sides):
            if isinstance(built, NotExamined):
                return diff._replace(not_examined=[(name, built.reason)])
            if isinstance(built, InputError):
                diff.failures.append((name, str(built)))
            elif built:
                diff.failures.extend((name, reason) for reason in _failures(built))
        if diff.failures:
            return diff
        old, new = (built if isinstance(built, Loaded) else Loaded([]) for _, built in sides)
        try:
            found = differences(old, new, show_secrets=self._show_secrets)
        except NotExamined as error:
            return diff._replace(not_examined=[(sides[1][0], error.reason)])
        if not old.builds:
            found = [each._replace(build="new") for each in found]
        if not new.builds:
            found = [each._replace(build="gone", note="", old_file=ABSENT, old_line=ABSENT) for each in found]
        diff.differences.extend(each._replace(folders=(sides[1][0],)) for each in found)
        for build in (*builds_of(old), *builds_of(new)):
            diff.not_examined.extend(each for each in build.plan.left_out if each not in diff.not_examined)
        return diff._replace(builds=1)

    def _selected(self, diff: BuildDiff, old: Loaded, new: Loaded) -> BuildDiff:
        """Keep the differences of the objects that --select picks."""
        if self._select is None:
            return diff
        every_name = [[*choice.aliases, *choice.former_names()] for choice in (*old.choices, *new.choices)]
        picked = {name for names in every_name if is_selected(names, self._select) for name in names}
        selected = [each for each in diff.differences if each.case in picked]
        return diff._replace(differences=selected, has_selected=bool(picked))


def _both_versions(
    gone_deployments: set[object], former: dict[Deployment, Deployment], old_names: dict[str, str], request: Request
) -> Loaded:
    versions = _Versions([])
    versions.old = versions.new = None
    try:
        if os.path.exists(str(request.inputs[0])) and request.deployment not in gone_deployments:
            versions.new = load(request._replace(since=None))
    except InputError as error:
        versions.new = error
    if isinstance(request.deployment, Deployment):
        request = request._replace(deployment=former.get(request.deployment, request.deployment))
    elif old_name := old_names.get(str(request.inputs[0])):
        request = request._replace(inputs=[old_name])
    try:
        versions.old = build_at(request.since or "", request, load)
    except InputError as error:
        versions.old = error
    return versions


def _failures(loaded: Loaded) -> Iterator[str]:
    """Yield the first error of each build that fails."""
    for build in builds_of(loaded):
        if build.fails:
            errors = [each for each in build.findings(of_all_objects=False) if each.severity == "error"]
            if errors and (where := errors[0].where):
                yield f"{place_of(where)}: {errors[0].message}"
            else:
                yield "A patch fails. Run jpdebug check to see why."


def _folded(diffs: Iterable[BuildDiff]) -> list[Difference]:
    """List once each difference that several builds share, with the losses first."""
    folded: dict[object, Difference] = {}
    for diff in diffs:
        seen: Counter[object] = Counter()  # Two that look alike in one build stay two.
        for each in diff.differences:
            values = [None if value is ABSENT else encode(value) for value in (each.old, each.new)]
            key = each.case, each.kind, each.path, each.file, each.line, each.note, each.build, *values
            seen[key] += 1
            if same := folded.get((key, seen[key])):
                each = same._replace(folders=(*same.folders, *each.folders))
            folded[key, seen[key]] = each
    return sorted(folded.values(), key=lambda each: not each.is_loss)
