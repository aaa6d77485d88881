"""The search for the builds that apply a patch file, which is made before the file is changed."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from glob import escape, glob
from pathlib import PurePath
from typing import NamedTuple

from jpdebug.case.request import Loaded, Request
from jpdebug.case.tree import KUSTOMIZATION_FILES, Tree
from jpdebug.forms.table import load
from jpdebug.kustomize.plan import Plan
from jpdebug.model.errors import InputError
from jpdebug.model.values import walk
from jpdebug.repository.builder import new_plan
from jpdebug.repository.gitops import plan_of, settings_in
from jpdebug.text.files import file_id

_NOT_SEARCHED = {".git", ".cache", ".venv", "node_modules"}
_WORD = re.compile(r"""[^\s'",\[\]{}]+""")


class User(NamedTuple):
    """A build that applies some of the files that are to be changed."""

    name: str
    files: Collection[object]
    """Those files, as `file_id` gives them."""
    read: Callable[[], Loaded]
    """It raises an InputError if the build cannot be examined."""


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


def read_build(name: str, request: Request) -> Loaded:
    """Load every object of a build. Of the request, only what says how to build is kept."""
    return load(Request([name], load_restrictor=request.load_restrictor, offline=request.offline))


class _Search:
    def __init__(self, paths: Collection[str], request: Request) -> None:
        self._paths, self._request = [os.path.realpath(path) for path in paths], request
        self._tree = Tree()
        above = {str(folder) for path in self._paths for folder in PurePath(path).parents}
        self._homes = {folder: file for folder in above if (file := self._tree.kustomization_in(folder))}
        """The kustomizations whose folders hold the files."""

    def candidates(self) -> Iterator[str]:
        """Flux and Argo CD reach another's patch through a component, so only then is every YAML file read."""
        has_component = any(b"Component" in self._tree.read(file) for file in self._homes.values())
        for top in self._tops():
            for folder, folders, names in os.walk(top):
                folders[:] = sorted(set(folders) - _NOT_SEARCHED)
                for name in sorted(names):
                    is_wanted = name in KUSTOMIZATION_FILES or (has_component and name.endswith((".yaml", ".yml")))
                    if is_wanted and os.path.isfile(path := os.path.join(folder, name)):
                        yield path

    def _tops(self) -> list[str]:
        """Each file's repository. Outside one, the folders that are known to belong with the file."""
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
        try:
            plans = self._plans(file, self._request._replace(load_restrictor="LoadRestrictionsNone"))
        except InputError:
            if named & ids or named & set(map(file_id, self._homes.keys() - {folder})):
                return User(name, ids, partial(_refuse, "its kustomization cannot be read"))
            return None
        if not is_kustomization and self._has_unread_use(file):
            reason = "jpdebug does not build an Argo CD ApplicationSet, or an Application with several sources"
            return User(name, ids, partial(_refuse, reason))
        used = ids & {file_id(path) for plan in plans for path in _own_patch_files(plan)}
        return User(name, used, partial(self._read, file, plans)) if used else None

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

    def _read(self, file: str, unrestricted: list[Plan]) -> Loaded:
        allowed = self._plans(file, self._request)
        if [plan.files.keys() for plan in allowed] != [plan.files.keys() for plan in unrestricted]:
            raise InputError("it reads files outside its folder, which needs --load-restrictor LoadRestrictionsNone")
        return read_build(self._tree.name(file), self._request)


def _refuse(reason: str) -> Loaded:
    raise InputError(reason)


def _own_patch_files(plan: Plan) -> Iterator[str]:
    """The files that hold the patches and the targets of the top layer and its components."""
    for step in plan.steps:
        if step.patch and step.layer.owner is plan.layers[0]:
            yield from filter(None, (step.patch.source.file.path, step.written_at[0].source.file.path))


def _repository_of(path: str) -> str | None:
    """A submodule, whose .git is a file, belongs to the repository around it."""
    found = None
    for folder in PurePath(path).parents:
        if os.path.exists(marker := folder / ".git"):
            found = str(folder)
            if os.path.isdir(marker):
                break
    return found
