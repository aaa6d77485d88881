"""The files of a repository, and those that a text seems to name."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from jpdebug.case.tree import Tree, git

_WORD = re.compile(r"""[^\s'",\[\]{}]+""")
_NOT_SEARCHED = {".git", ".cache", ".venv", "node_modules"}


class StillTree(Tree):
    """A tree for one search, during which no link changes. Overlays share bases, so most paths come up many times."""

    @cached_property
    def _resolved(self) -> dict[str, str]:
        return {}

    def resolve(self, path: str) -> str:
        if path not in self._resolved:
            self._resolved[path] = super().resolve(path)
        return self._resolved[path]


def files_below(top: str) -> Iterator[str]:
    """Yield the files below a folder. What git ignores is left out, unless it was asked for."""
    listed = git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed is None or (not listed and git(top, "check-ignore", os.path.abspath(top))):
        yield from (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
        return
    for name in listed.split("\0")[:-1]:
        path = os.path.join(top, name)
        if name != "./" and os.path.exists(os.path.join(path, ".git")) and not os.path.islink(path):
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
