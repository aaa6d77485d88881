"""The files that a request may read, and questions about their paths."""

import os

from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

_MOST_KEPT = 1 << 21
KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
MANIFEST_ENDINGS = (".yaml", ".yml", ".json")


class Tree:
    """Reads files by their absolute paths, and remembers them. A subclass may answer for another revision."""

    def __init__(self, *, names_relative: bool = True, bundled_in: str | None = None) -> None:
        """Start with no file read. `bundled_in` is a demo's folder: its files are named from it, and never saved."""
        self._names_relative, self._bundled_in = names_relative, bundled_in
        self._sources: dict[str, Source] = {}
        self._parsed: dict[str, Parsed] = {}
        self._size = 0

    def resolve(self, path: str) -> str:
        return os.path.realpath(path)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def read(self, path: str) -> bytes:
        return Source.read(path).data

    def names_in(self, folder: str) -> list[str]:
        """List the files and folders in a folder, in order."""
        return sorted(os.listdir(folder)) if os.path.isdir(folder) else []

    def name(self, path: str) -> str:
        """Return a path as messages show it."""
        relative = os.path.relpath(path, self._bundled_in)
        return relative if self._names_relative or not relative.startswith("..") else path

    def source(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = Source(self.name(path), self.read(path), None if self._bundled_in else path)
            self._size += len(self._sources[path].data)
        return self._sources[path]

    def parsed(self, path: str) -> Parsed:
        if path not in self._parsed:
            self._parsed[path] = Parsed(self.source(path), spans_wanted=True)
        return self._parsed[path]

    def trim(self) -> None:
        """Forget the files if there are many. It is called between builds, so that memory does not keep growing."""
        if self._size > _MOST_KEPT:
            self._sources, self._parsed, self._size = {}, {}, 0

    def kustomization_in(self, folder: str) -> str | None:
        return next((path for name in KUSTOMIZATION_FILES if self.is_file(path := os.path.join(folder, name))), None)


def is_kustomization(path: str) -> bool:
    return os.path.basename(path) in KUSTOMIZATION_FILES


def names_a_build(name: object) -> bool:
    """Tell whether an input is a folder or a kustomization's file."""
    return isinstance(name, str) and (os.path.isdir(name) or is_kustomization(name))


def is_in_folder(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def folders_from(folder: str) -> list[str]:
    """List a folder and each one above it, up to the root."""
    from pathlib import PurePath  # This import is slow, and a run on plain files never needs it.

    return [folder, *map(str, PurePath(folder).parents)]
