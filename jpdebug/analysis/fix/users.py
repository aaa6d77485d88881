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
from jpdebug.case.tree import KUSTOMIZATION_FILES
from jpdebug.kustomize.plan import Plan
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.values import ABSENT, Json, equal
from jpdebug.repository.builder import Builder, new_plan
from jpdebug.repository.deployed import Deployed, deployed_from
from jpdebug.repository.deployment import Deployment, PatchAddress
from jpdebug.repository.files import StillTree, every_file_below, paths_from, words_in
from jpdebug.repository.sweep import sweep
from jpdebug.text.files import file_id
from jpdebug.text.patch import Patch


class User(NamedTuple):
    """A build that applies some of the files that are to be changed."""

    name: str
    files: Collection[object]
    """Those files, as `file_id` gives them."""
    request: Request
    skipped: str = ""
    """Why it cannot be examined, if that is known before it is built."""
    folder: str | None = None
    """For a deployment, the real path of the folder that it builds."""


def users_of(paths: Collection[str], request: Request, known: Iterable[Iterable[str]] = ()) -> list[User]:
    """Find each kustomization and each deployment that applies any of these files to its own objects.

    An overlay is no user of its base's patches, which meet the same objects whatever is built on them.
    `known` has the files of each build that the caller has at hand. A use that is part of one of those is left out.
    """
    search = _UserSearch(paths, request)
    builds = [set(map(file_id, files)) for files in known]
    every_id, files = set(map(file_id, paths)), search.files()
    deployments = deployed_from(files, StillTree(), request)
    others = [each for each in deployments if not _is_asked_for(each, request)]
    users = [user for each in others if (user := search.user_of(each, every_id))]
    deployed = {each.folder for each in deployments}
    for file in files:
        if os.path.basename(file) not in KUSTOMIZATION_FILES or os.path.dirname(file) in deployed:
            continue
        own_id = file_id(file)
        ids = every_id.difference(*(build for build in builds if own_id in build))
        with suppress(InputError):  # a file that cannot be opened names nothing
            if ids and (user := search.user_at(file, ids)):
                users.append(user)
    return users


def _is_asked_for(deployed: Deployed, request: Request) -> bool:
    if isinstance(request.deployment, Deployment):
        return request.deployment.name == deployed.name
    return deployed.file in [os.path.realpath(name) for name in request.inputs if isinstance(name, str)]


def whole_build(name: str, request: Request) -> Request:
    """Return a request for every object of a build. Of the other request, only what says how to build is kept."""
    return Request([name], load_restrictor=request.load_restrictor, offline=request.offline)


class _UserSearch:
    def __init__(self, paths: Collection[str], request: Request) -> None:
        self._paths, self._request = [os.path.realpath(path) for path in paths], request
        self._tree = StillTree()
        above = {str(folder) for path in self._paths for folder in PurePath(path).parents}
        self._homes = {folder: file for folder in above if (file := self._tree.kustomization_in(folder))}
        """The kustomizations whose folders hold the files."""

    def files(self) -> list[str]:
        return [file for top in self._tops() for file in every_file_below(top) if os.path.isfile(file)]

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

    def user_of(self, deployed: Deployed, ids: set[object]) -> User | None:
        """Return a deployment as a user, if it applies any of the files with these ids."""
        request = deployed.request_from(whole_build(deployed.file, self._request))
        if deployed.plan:
            used = ids & set(map(file_id, _own_patch_files(deployed.plan)))
            return User(deployed.name, used, request, deployed.skipped, deployed.folder) if used else None
        # With no plan, all that is known is what it spells. It can add a patch file only through a component.
        text = self._tree.read(deployed.file)
        components = [home for home, file in self._homes.items() if b"Component" in self._tree.read(file)]
        names = {os.path.basename(os.path.normpath(word)) for word in words_in(text)}
        if not components or b"components" not in text:
            return None
        is_template = b"{{" in text
        if is_template or names & set(map(os.path.basename, components)):
            return User(deployed.name, ids, request, deployed.skipped)
        return None

    def user_at(self, file: str, ids: set[object]) -> User | None:
        """Return a kustomization as a user, if it applies any of the files with these ids."""
        self._tree.trim()
        data, folder = self._tree.read(file), os.path.dirname(file)
        text = data.decode(errors="ignore").replace("\0", "")
        named = set(map(file_id, {file, *paths_from(folder, words_in(data))}))
        may_name_one = named & ids or any(os.path.basename(path) in text for path in self._paths)
        if not may_name_one and not re.search(r"(?i)components|transformers", text):
            return None  # which spares reading most builds
        name, request = self._tree.name(folder), whole_build(self._tree.name(file), self._request)
        try:
            plan = self._plan(folder, self._request._replace(load_restrictor="LoadRestrictionsNone"))
        except InputError:
            if named & ids or named & set(map(file_id, self._homes.keys() - {folder})):
                return User(name, ids, request, "its kustomization cannot be read")
            return None
        used = ids & set(map(file_id, _own_patch_files(plan)))
        if not used or plan.layers[0].content.get("kind") == "Component":
            return None
        return User(name, used, request, self._obstacle(folder, plan))

    def _plan(self, folder: str, request: Request) -> Plan:
        plan = new_plan(self._tree, request)
        plan.read_folder(folder)
        return plan

    def _obstacle(self, folder: str, unrestricted: Plan) -> str:
        """Say why a build cannot be examined under the load restrictor that was given."""
        try:
            allowed = self._plan(folder, self._request)
        except InputError as error:
            return str(error)
        if allowed.files.keys() != unrestricted.files.keys():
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
        places = [place for place in edits if place.file in user.files and not _is_beside(edits[place], user)]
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
                meant = {place for place in unasked if has_asked_undeployed(user, choice, place)}
                yield from _objections_of(choice.open(), unasked, edited, meant)

    def has_asked_undeployed(user: User, choice: Choice, place: PatchId) -> bool:
        """Tell whether the same object asked from the folder that a deployment builds."""
        names = (user.folder, os.path.relpath(user.folder)) if user.folder else ()
        return any(has_asked(choice._replace(overlay=name), place) for name in names)

    for found in sweep(users, builder, examine):
        yield from found


def _is_beside(patch: Patch, user: User) -> bool:
    """Tell whether a patch only shares a deployment's file, being written in another document of it."""
    deployment = user.request.deployment
    if not isinstance(deployment, Deployment):
        return False
    address = PatchAddress.of(patch.source)
    file = file_id(address.file)
    if file != file_id(deployment.file) or file in [file_id(each.file) for each in deployment.patched_by]:
        return False
    return bool(address.strings and address.strings[0]) and address.strings[0][0] != deployment.written_at[0]


def _objections_of(
    case: Case, edits: Mapping[PatchId, Patch], edited: Case | None, meant: set[PatchId]
) -> Iterator[tuple[PatchId, str]]:
    """Try the edits on one object, one by one and then together, since only some may be written in the end.

    The edits in `meant` are meant to change it, so they only must not break it.
    """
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
        if harm := _harm(case, revised, edited, is_meant=meant.issuperset(places)):
            yield from ((place, f"the edit {harm} {case.title}, which the patch also reaches") for place in places)


def _harm(case: Case, revised: dict[Patch, Patch], edited: Case | None, *, is_meant: bool) -> str | None:
    """Say what the revised patches would do to an object that did not ask for them, or return None."""
    before, after = Run(case).timeline.result, Run(case.with_revised(revised)).timeline.result
    is_document, has_asked = False, is_meant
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
