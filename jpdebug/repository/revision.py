"""The files as a git revision has them. Nothing here writes to the work tree or to git's index."""

import hashlib
import os
import subprocess
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, lru_cache
from typing import NamedTuple

from jpdebug.case.git import GIT, checkout_above, checkout_of, environment, git, is_checkout
from jpdebug.case.request import Request
from jpdebug.case.tree import KUSTOMIZATION_FILES, Tree, is_in_folder, is_kustomization
from jpdebug.model.errors import InputError
from jpdebug.repository.checkout import Checkout
from jpdebug.repository.deployment import Deployment
from jpdebug.repository.files import files_below
from jpdebug.repository.gitops import deployments_in

_MOST_LINKS = 40
_FOLDER, _LINK, _SUBMODULE = "040000", "120000", "160000"


class _Entry(NamedTuple):
    mode: str = ""
    id: str = ""
    checkout: str = ""
    """The top of the checkout or submodule that has it."""


@lru_cache(2)
def _listing(top: str, commit: str, offline: bool) -> dict[str, _Entry] | None:
    """List each file and folder. A submodule is listed as a folder, unless its commit is not there to read."""
    listed = git(top, "ls-tree", "-r", "-t", "-z", commit, offline=offline)
    if listed is None:
        return None
    entries: dict[str, _Entry] = {}
    for line in listed.split("\0")[:-1]:
        about, name = line.split("\t", 1)
        mode, _, id = about.split()
        path = os.path.normpath(os.path.join(top, name))
        if mode == _SUBMODULE and is_checkout(path):
            inner = _listing(path, id, offline)
            if inner is not None:
                mode = _FOLDER
                entries |= inner
        entries[path] = _Entry(mode, id, top)
    return entries


def _checkout(near: str) -> str:
    """Find the checkout whose revision is meant. That is a submodule only for someone who works inside it."""
    top = checkout_of(near if os.path.isdir(near) else os.path.dirname(near) or ".")
    if top is None:
        raise InputError(f"--since needs git and a repository, and {near} is in none; for plain files give --was")
    while not is_in_folder(os.path.realpath("."), top) and (above := checkout_above(top)):
        top = above
    return top


class Revision(Tree):
    """The files as a git revision has them. Use it in a `with`. Files outside the repository are as they are now."""

    def __init__(self, name: str, near: str, *, names_relative: bool = True, offline: bool = True) -> None:
        super().__init__(names_relative=names_relative)
        self.top, self._offline = _checkout(near), offline
        self.commit = ""
        self._entries = self._entries_at(name)
        self._readers: dict[str, subprocess.Popen[bytes]] = {}
        self._moved: dict[str, str] = {}
        self.gaps: list[str] = []
        """What was asked for and git could not give. A build that met a gap is not what the revision had."""

    def __enter__(self) -> "Revision":
        return self

    def __exit__(self, *_: object) -> None:
        for reader in self._readers.values():
            reader.communicate()

    def _entries_at(self, name: str) -> dict[str, _Entry]:
        words = "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"
        commit = None if name.startswith("-") else git(self.top, *words, offline=self._offline)
        if commit is None and name in ("HEAD", "@"):
            return {}  # there is no commit yet, so everything is new
        if commit is None:
            raise InputError(f"--since {name} names no commit here; in a shallow clone, fetch it first")
        self.commit = commit.strip()
        entries = _listing(self.top, self.commit, self._offline)
        if entries is None:
            raise InputError(self._with_advice(f"git cannot list the files of {name}"))
        return entries

    def _with_advice(self, problem: str) -> str:
        return f"{problem}; in a partial clone, give --online" if self._offline else problem

    def _holds(self, path: str) -> bool:
        return path.startswith(os.path.join(self.top, ""))

    def _mode(self, path: str) -> str:
        return self._entries.get(path, _Entry()).mode

    def gone_kustomizations(self) -> tuple[str, ...]:
        """List the kustomizations that it has in folders that now have none."""
        now = Tree()
        files = (path for path in self._entries if path.endswith(KUSTOMIZATION_FILES) and is_kustomization(path))
        return tuple(sorted(path for path in files if not now.kustomization_in(os.path.dirname(path))))

    def redirect(self, folder: str, old: str) -> None:
        """Let a folder that it lacks lead to one that it has."""
        self._moved[folder] = old

    def resolve(self, path: str, links: int = 0) -> str:
        if path in self._moved:
            return self._moved[path]
        parent, name = os.path.split(path)
        if not name or links > _MOST_LINKS or self._mode(path) not in ("", _LINK, _SUBMODULE):
            return path
        parent = self.resolve(parent, links)
        path = os.path.normpath(os.path.join(parent, name))
        if self._mode(path) == _SUBMODULE:
            commit = self._entries[path].id[:12]
            self.gaps.append(f"the submodule {self.name(path)} lacks its commit {commit}; fetch that first")
        if self._mode(path) == _LINK:
            return self.resolve(os.path.normpath(os.path.join(parent, os.fsdecode(self._blob(path)))), links + 1)
        return path if self._holds(path) else os.path.realpath(path)

    def is_file(self, path: str) -> bool:
        real = self.resolve(path)
        return self._mode(real).startswith("100") if self._holds(real) else os.path.isfile(real)

    def is_folder(self, path: str) -> bool:
        real = self.resolve(path)
        return self._mode(real) == _FOLDER if self._holds(real) else os.path.isdir(real)

    def read(self, path: str) -> bytes:
        real = self.resolve(path)
        if not self._holds(real):
            return super().read(real)
        if real not in self._entries:
            raise InputError(f"{self.name(path)} is not in the earlier revision")
        return self._blob(real)

    def names_in(self, folder: str) -> list[str]:
        real = self.resolve(os.path.normpath(folder))
        return sorted(self._names.get(real, ())) if self._holds(os.path.join(real, "")) else super().names_in(real)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for folder, name in map(os.path.split, self._entries):
            names.setdefault(folder, []).append(name)
        return names

    def deployments_in(self, path: str) -> list[Deployment]:
        """List the deployments that a file had. An ApplicationSet gets the folders of this revision."""
        if self.source(path).mentions("directories"):
            folders = [each for each, entry in self._entries.items() if entry.mode == _FOLDER]
            Checkout.around(path, self).folders = sorted(os.path.relpath(each, self.top) for each in folders)
        return deployments_in(self.parsed(path), self)

    def differs(self, path: str, data: bytes) -> bool:
        """Tell whether a file that now holds this data held other data then. Its id shows that without reading it."""
        real = self.resolve(path)
        then = self._entries.get(real, _Entry()).id
        now = hashlib.new("sha256" if len(then) > 40 else "sha1", b"blob %d\0%b" % (len(data), data))
        return self._holds(real) and now.hexdigest() != then

    @cached_property
    def changes(self) -> set[str]:
        """List the files that have been added, changed or deleted since."""
        now = set(files_below(self.top))
        then = {path for path, entry in self._entries.items() if entry.mode not in (_FOLDER, _SUBMODULE)}
        # This also lists a file that was only touched, since git may not refresh its index here.
        listed = git(self.top, "diff-index", "--name-only", "-z", self.commit, "--", offline=self._offline) or ""
        touched = {os.path.join(self.top, name) for name in listed.split("\0")[:-1]}
        touched |= {path for path in then if self._entries[path].checkout != self.top}
        return (now ^ then) | set(filter(self._differs_on_disk, touched & then))

    def _differs_on_disk(self, path: str) -> bool:
        try:
            return self.differs(path, Tree.read(self, path))
        except InputError:
            return True

    def _blob(self, path: str) -> bytes:
        _, id, top = self._entries[path]
        if top not in self._readers:
            self._readers[top] = subprocess.Popen(
                [*GIT, "cat-file", "--batch"],
                cwd=top,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment(offline=self._offline),
            )
        asked, answers = self._readers[top].stdin, self._readers[top].stdout
        assert asked and answers
        asked.write(id.encode() + b"\n")
        asked.flush()
        if len(header := answers.readline().split()) != 3:
            self._readers.pop(top).communicate()  # git may have given up altogether
            self.gaps.append(self._with_advice(f"git cannot read {self.name(path)}"))
            raise InputError(self.gaps[-1])
        return answers.read(int(header[2]) + 1)[:-1]


def revision_asked(request: Request, near: str) -> AbstractContextManager[Revision | None]:
    """Open the revision that --since names, or give None if there is no --since."""
    return Revision(request.since, near, offline=request.offline) if request.since else nullcontext()
