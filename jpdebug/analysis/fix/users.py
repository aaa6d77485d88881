"""The builds that use a patch file, and whether an edit to it would harm them. Every way of saving a patch asks here.

An object that did not ask for an edit must be left as it is. A user of the file that cannot be examined stops the edit.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from glob import escape, glob
from pathlib import PurePath
from typing import NamedTuple

from jpdebug.analysis.fix.repair import repair
from jpdebug.analysis.run import Run, with_texts_rewritten
from jpdebug.case.case import Case
from jpdebug.case.request import Choice, Loaded, Request
from jpdebug.case.tree import KUSTOMIZATION_FILES, Tree
from jpdebug.kustomize.plan import Plan
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.values import ABSENT, Json, equal, walk
from jpdebug.repository.builder import Builder, new_plan
from jpdebug.repository.gitops import plan_of, settings_in
from jpdebug.repository.sweep import sweep
from jpdebug.text.files import file_id
from jpdebug.text.patch import Patch

_NOT_SEARCHED = {".git", ".cache", ".venv", "node_modules"}
_WORD = re.compile(r"""[^\s'",\[\]{}]+""")


class User(NamedTuple):
    """A build that applies some of the files that are to be changed."""

    name: str
    files: Collection[object]
    """Those files, as `file_id` gives them."""
    request: Request
    skipped: str = ""
    """Why it cannot be examined, if that is known before it is built."""


def users_of(paths: Collection[str], request: Request, known: Iterable[Iterable[str]] = ()) -> list[User]:
    """Find each kustomization, Flux file or Argo CD file that applies any of these files to its own objects.

    An overlay is no user of its base's patches, which meet the same objects whatever is built on them.
    `known` has the files of each build that the caller has at hand. A use that is part of one of those is left out.
    """
    search = _Search(paths, request)
    builds = [set(map(file_id, files)) for files in known]
    every_id, users = set(map(file_id, paths)), []
    for file in search.candidates():
        own_id = file_id(file)
        ids = every_id.difference(*(build for build in builds if own_id in build))
        with suppress(InputError):  # a file that cannot be opened names nothing
            if ids and (user := search.user_at(file, ids)):
                users.append(user)
    return users


def whole_build(name: str, request: Request) -> Request:
    """Return a request for every object of a build. Of the other request, only what says how to build is kept."""
    return Request([name], load_restrictor=request.load_restrictor, offline=request.offline)


class _Search:
    def __init__(self, paths: Collection[str], request: Request) -> None:
        self._paths, self._request = [os.path.realpath(path) for path in paths], request
        self._tree = Tree()
        above = {str(folder) for path in self._paths for folder in PurePath(path).parents}
        self._homes = {folder: file for folder in above if (file := self._tree.kustomization_in(folder))}
        """The kustomizations whose folders hold the files."""

    def candidates(self) -> Iterator[str]:
        """Yield the files that may use the patches. Flux and Argo CD can only do so through a component."""
        has_component = any(b"Component" in self._tree.read(file) for file in self._homes.values())
        for top in self._tops():
            for folder, folders, names in os.walk(top):
                folders[:] = sorted(set(folders) - _NOT_SEARCHED)
                for name in sorted(names):
                    is_wanted = name in KUSTOMIZATION_FILES or (has_component and name.endswith((".yaml", ".yml")))
                    if is_wanted and os.path.isfile(path := os.path.join(folder, name)):
                        yield path

    def _tops(self) -> list[str]:
        """List the folders to search: each file's repository, or else the folders known to belong with the file."""
        given = [os.path.realpath(name) for name in self._request.inputs if isinstance(name, str)]
        builds = [os.path.dirname(name) if os.path.basename(name) in KUSTOMIZATION_FILES else name for name in given]
        builds = list(filter(os.path.isdir, builds))
        tops = set(builds)
        for path in self._paths:
            if repository := _repository_of(path):
                tops.add(repository)
                continue
            tops.add(os.path.dirname(path))
            tops |= {os.path.commonpath([path, build]) for build in builds}
            if PurePath(path).is_relative_to(os.getcwd()):
                tops.add(os.getcwd())
            for home in self._homes:
                beside = glob(os.path.join(escape(os.path.dirname(home)), "*", ""))
                tops |= {home, *map(os.path.realpath, filter(self._tree.kustomization_in, beside))}
        tops = {top for top in tops if top != os.path.dirname(top)}  # never a whole disk
        return sorted(top for top in tops if tops.isdisjoint(map(str, PurePath(top).parents)))

    def user_at(self, file: str, ids: set[object]) -> User | None:
        """Return the build that a file describes, if it applies any of the files with these ids."""
        self._tree.trim()
        text = self._tree.read(file).decode(errors="ignore").replace("\0", "")
        folder, is_kustomization = os.path.dirname(file), os.path.basename(file) in KUSTOMIZATION_FILES
        if not is_kustomization and not ("components" in text and re.search(r"fluxcd\.io/|argoproj\.io/", text)):
            return None
        named = {file_id(os.path.join(folder, word)) for word in set(_WORD.findall(text))} | {file_id(file)}
        may_name_one = named & ids or any(os.path.basename(path) in text for path in self._paths)
        if not may_name_one and not re.search(r"(?i)components|transformers", text):
            return None  # which spares reading most builds
        name = self._tree.name(folder if is_kustomization else file)
        request = whole_build(self._tree.name(file), self._request)
        try:
            plans = self._plans(file, self._request._replace(load_restrictor="LoadRestrictionsNone"))
        except InputError:
            if named & ids or named & set(map(file_id, self._homes.keys() - {folder})):
                return User(name, ids, request, "its kustomization cannot be read")
            return None
        if not is_kustomization and self._has_unread_use(file):
            reason = "jpdebug does not build an Argo CD ApplicationSet, or an Application with several sources"
            return User(name, ids, request, reason)
        used = ids & {file_id(path) for plan in plans for path in _own_patch_files(plan)}
        return User(name, used, request, self._obstacle(file, plans)) if used else None

    def _has_unread_use(self, file: str) -> bool:
        """Tell whether an Argo CD object names one of the components, in a place that no plan is made from."""
        components = set(map(os.path.basename, self._homes))
        for path, entry in walk(self._tree.parsed(file).values):
            is_entry = path[-3:-1] == ("kustomize", "components") and path[1:-3] != ("spec", "source")
            if is_entry and ("{{" in str(entry) or os.path.basename(os.path.normpath(str(entry))) in components):
                return True
        return False

    def _plans(self, file: str, request: Request) -> list[Plan]:
        if os.path.basename(file) in KUSTOMIZATION_FILES:
            plan = new_plan(self._tree, request)
            top = plan.read_folder(os.path.dirname(file))
            return [] if top.content.get("kind") == "Component" else [plan]
        parsed, plans = self._tree.parsed(file), []
        for document, value in enumerate(parsed.values):
            if settings_in(value):
                with suppress(InputError):  # what it builds is in another repository
                    plans.append(plan_of(new_plan(self._tree, request), parsed, document))
        return plans

    def _obstacle(self, file: str, unrestricted: list[Plan]) -> str:
        """Say why a build cannot be examined under the load restrictor that was given."""
        try:
            allowed = self._plans(file, self._request)
        except InputError as error:
            return str(error)
        if [plan.files.keys() for plan in allowed] != [plan.files.keys() for plan in unrestricted]:
            return "it reads files outside its folder, which needs --load-restrictor LoadRestrictionsNone"
        return ""


def _own_patch_files(plan: Plan) -> Iterator[str]:
    """Yield the files that hold the patches and the targets of the top layer and its components."""
    for step in plan.steps:
        if step.patch and step.layer.owner is plan.layers[0]:
            yield from filter(None, (step.patch.source.file.path, step.written_at[0].source.file.path))


def _repository_of(path: str) -> str | None:
    """Find the repository of a file. A submodule, whose .git is a file, belongs to the repository around it."""
    found = None
    for folder in PurePath(path).parents:
        if os.path.exists(marker := folder / ".git"):
            found = str(folder)
            if os.path.isdir(marker):
                break
    return found


class PatchId(NamedTuple):
    """Where a patch's text is. It is the same for every build that reads it."""

    file: object
    within: object


def id_of_patch(patch: Patch) -> PatchId:
    source, embedding = patch.source, patch.source.embedding
    file = file_id(source.file.path) if source.file.path else source.name
    return PatchId(file, embedding and (embedding.path or embedding.start))


def objections(
    edits: Mapping[PatchId, Patch],
    users: Sequence[User],
    builder: Builder,
    has_asked: Callable[[Choice, PatchId], bool],
    edited: Case | None = None,
) -> Iterator[tuple[PatchId, str]]:
    """Yield each edit that must not be written, with the reason.

    `edited` is the case in which the edits were made, if that is no build. A build may have its document as an object.
    """

    def examine(user: User, built: Loaded | InputError) -> Iterator[tuple[PatchId, str]]:
        places = [place for place in edits if place.file in user.files]
        if not isinstance(built, InputError):
            has_asker = any(has_asked(choice, place) for choice in built.choices for place in places)
            if not has_asker and any(finding.rule == "build-fails" for finding in built.findings):
                built = InputError("its build fails, so what the patch reaches there is unknown")
        if isinstance(built, InputError):
            reason = built.reason if isinstance(built, NotExamined) else str(built)
            yield from ((place, f"{user.name} uses the patch too, and is not examined: {reason}") for place in places)
            return
        for choice in built.patched:
            if unasked := {place: edits[place] for place in places if not has_asked(choice, place)}:
                yield from _objections_of(choice.open(), unasked, edited)

    for found in sweep(users, builder, examine):
        yield from found


def _objections_of(case: Case, edits: Mapping[PatchId, Patch], edited: Case | None) -> Iterator[tuple[PatchId, str]]:
    """Try the edits on one object, one by one and then together, since only some may be written in the end."""
    met = [place for place in edits if place in map(id_of_patch, case.patches)]
    trials = [[place] for place in met]
    if len(met) > 1:
        trials.append(met)
    for places in trials:
        revised = {
            patch: patch.revised(edits[place].source.text)
            for patch in case.patches
            if (place := id_of_patch(patch)) in places
        }
        if harm := _harm(case, revised, edited):
            yield from ((place, f"the edit {harm} {case.title}, which the patch also reaches") for place in places)


def _harm(case: Case, revised: dict[Patch, Patch], edited: Case | None) -> str | None:
    """Say what the revised patches would do to an object that did not ask for them, or return None."""
    before, after = Run(case).timeline.result, Run(case.with_revised(revised)).timeline.result
    is_document, has_asked = False, False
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


def _lead_up(case: Case, revised: dict[Patch, Patch]) -> list[PatchId | None]:
    """List the patches that a document meets, up to the last revised one. None stands for any other step."""
    wanted = set(map(id_of_patch, revised))
    places = [id_of_patch(stage.patch) if stage.patch else None for stage in case.stages]
    while places and places[-1] not in wanted:
        places.pop()
    return places


def _needs(case: Case, revised: dict[Patch, Patch], result: Json) -> bool:
    """Tell whether the object's own fixes come to the same result, or to the same texts."""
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
