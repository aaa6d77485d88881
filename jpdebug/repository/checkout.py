"""The repository that holds a Flux or Argo CD file, and whether a source means that repository."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from weakref import WeakKeyDictionary

from jpdebug.case.git import checkout_around, git, listed_files
from jpdebug.case.tree import Tree, folders_from, is_in_folder
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.values import Json
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

_ADVICE = "give its objects first, as in jpdebug objects.yaml FILE"
_known: WeakKeyDictionary[Tree, dict[tuple[str, ...], "Checkout"]] = WeakKeyDictionary()


class Checkout:
    """What is known of a repository. Neither tool records which one holds its objects, so that is inferred."""

    def __init__(self, tops: Sequence[str], *, is_git: bool) -> None:
        self.tops, self._is_git = tops, is_git
        self._objects: dict[str, list[Json]] = {}

    @classmethod
    def around(cls, file: str, tree: Tree) -> "Checkout":
        """Find a file's repository. Outside git, its top may be the working folder, or any other above the file."""
        folder = os.path.dirname(os.path.realpath(file))
        top = checkout_around(folder)
        tops = (top,) if top else tuple(sorted(folders_from(folder)[:-1], key=lambda each: each != os.getcwd()))
        return _known.setdefault(tree, {}).setdefault(tops, cls(tops, is_git=top is not None))

    def _git(self, *words: str) -> str:
        return (git(self.tops[0], *words) or "") if self._is_git else ""

    @cached_property
    def _remotes(self) -> set[str]:
        urls = self._git("config", "--get-regexp", r"^remote\..*\.url$").split()[1::2]
        return set(map(_address, urls)) - {""}

    @cached_property
    def folders(self) -> list[str]:
        """List every folder, from the top."""
        if not self._is_git:
            return sorted(os.path.relpath(path, top) for top in self.tops[:1] for path, _, _ in os.walk(top))[1:]
        folders = set()
        for name in listed_files(self.tops[0]) or ():
            while (name := os.path.dirname(name)) and name not in folders:
                folders.add(name)
        return sorted(name for name in folders if os.path.isdir(os.path.join(self.tops[0], name)))

    def objects(self, kind: str) -> list[Json]:
        """List the objects of one of the two tools' kinds, as the repository has them written."""
        if kind not in self._objects:
            self._objects[kind] = list(self._read(kind))
        return self._objects[kind]

    def _read(self, kind: str) -> Iterator[Json]:
        signs = "-e", f"^kind: *{kind} *", "-e", r"\.fluxcd\.io/\|argoproj\.io/"
        names = self._git("grep", "-lzG", "--untracked", "--all-match", *signs, "--", "*.yaml", "*.yml")
        for name in names.split("\0")[:-1]:
            with suppress(InputError):
                values = Parsed(Source.read(os.path.join(self.tops[0], name))).values
                yield from (value for value in values if isinstance(value, dict) and value.get("kind") == kind)

    def is_at(self, url: Json) -> bool | None:
        """Tell whether a URL is this repository's. Return None for a fork's, or if there is nothing to go by."""
        address = _address(str(url))
        if address in self._remotes:
            return True
        names = {os.path.basename(remote) for remote in self._remotes}
        if not address or not names or os.path.basename(address) in names:
            return None
        return False

    def follows(self, revision: Json) -> bool:
        """Tell whether a revision is a branch into which these files may go, rather than a pinned one."""
        if not revision or revision in ("HEAD", "main", "master"):
            return True
        return bool(revision == self._git("branch", "--show-current").strip())

    def top_with(self, path: str, tree: Tree) -> str | None:
        """Return the top from which a path leads to a folder of this repository."""
        for top in self.tops:
            folder = tree.resolve(folder_at(top, path))
            if is_in_folder(folder, top) and tree.is_folder(folder):
                return top
        return None

    def top_for(self, path: str, tree: Tree, is_here: bool | None, siblings: Callable[[], list[Json]]) -> str | None:
        """Return the top for a source's path, or None if the path is missing. Raise if it may be another repository's.

        Where the URL does not tell, the evidence is that this path or most of its `siblings` in the source exist here.
        """
        if is_here is False:
            raise NotExamined(f"its source is another repository; {_ADVICE}")
        if "${" in path or "{{" in path:
            raise NotExamined("its path has a variable whose value is not known here")
        top = self.top_with(path, tree)
        if is_here or (top and not self._may_be_chance(path, top)):
            return top
        others = {each for each in siblings() if isinstance(each, str) and not _is_top(each)} - {path}
        if 2 * sum(bool(self.top_with(each, tree)) for each in others) > len(others):
            return top
        if top:
            raise NotExamined(f"nothing shows that its source is this repository; {_ADVICE}")
        raise NotExamined(f"its path is not in this repository; {_ADVICE}")

    def _may_be_chance(self, path: str, top: str) -> bool:
        """Tell whether a path could lead to a folder here even if it was written for another repository."""
        # Outside git, a folder above the working one may be the user's home, which may well have a `base` or an `apps`.
        is_top_a_guess = not self._is_git and not is_in_folder(top, os.getcwd())
        is_one_name = os.sep not in os.path.normpath(path.lstrip("/"))
        return _is_top(path) or (is_top_a_guess and is_one_name)


def folder_at(top: str, path: str) -> str:
    return os.path.normpath(os.path.join(top, path.lstrip("/")))


def _is_top(path: str) -> bool:
    return os.path.normpath(path.lstrip("/")) == os.curdir


def _address(url: str) -> str:
    """Return a URL's host and path, which are the same by SSH and by HTTPS, or nothing if it has no host."""
    # [SCHEME://][USER@]HOST[:PORT], then / or :, then PATH[.git]
    parts = re.fullmatch(r"(?:\w+://)?(?:[^@/]+@)?([\w.-]+)(?::\d+(?=/))?[:/]+(.+?)(?:\.git)?/*", url.lower())
    is_local = url.startswith((".", "file:"))
    has_placeholder = "${" in url or "{{" in url
    if parts is None or is_local or has_placeholder:
        return ""
    return f"{parts[1]}/{parts[2]}"
