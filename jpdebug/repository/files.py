"""The files of a repository, and those that a text seems to name."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache

from jpdebug.case.git import git, is_checkout, listed_files
from jpdebug.case.tree import Tree

_WORD = re.compile(r"""[^\s'",\[\]{}]+""")
_NOT_SEARCHED = {".git", ".cache", ".venv", "node_modules"}


class StillTree(Tree):
    """A tree for one search, during which no file comes or goes. Most paths come up many times."""

    def __init__(self, *, names_relative: bool = True) -> None:
        super().__init__(names_relative=names_relative)
        self._resolve = cache(self._real)
        self._is_file = cache(os.path.isfile)
        self._is_folder = cache(os.path.isdir)

    def _real(self, path: str) -> str:
        parent, name = os.path.split(path)
        if not parent or name in ("", os.curdir, os.pardir) or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(self.resolve(parent), name)

    def resolve(self, path: str) -> str:
        return self._resolve(path)

    def is_file(self, path: str) -> bool:
        return self._is_file(path)

    def is_folder(self, path: str) -> bool:
        return self._is_folder(path)


def files_below(top: str) -> Iterator[str]:
    """Yield the files below a folder. What git ignores is left out, unless it was asked for."""
    listed = listed_files(top)
    if listed is None or (not listed and git(top, "check-ignore", os.path.abspath(top))):
        yield from (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
        return
    for name in listed:
        path = os.path.join(top, name)
        if name != "./" and is_checkout(path) and not os.path.islink(path):
            yield from files_below(path)  # a submodule
        else:
            yield path


def every_file_below(top: str) -> Iterator[str]:
    """Yield the files below a folder, even if git ignores them."""
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - _NOT_SEARCHED)
        yield from (os.path.join(folder, name) for name in sorted(names))


def words_in(data: bytes) -> set[str]:
    return set(_WORD.findall(data.decode(errors="ignore").replace("\0", "")))


def paths_from(folder: str, words: Iterable[str]) -> set[str]:
    """Take each word for a path. That is much quicker than parsing, and errs by finding too many."""
    return {os.path.normpath(os.path.join(folder, word)) for word in words}
