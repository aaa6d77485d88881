"""The temporary folder that holds a copy. Every file and link of a copy is made here."""

import os

from jpdebug.model.errors import InputError


class Scratch:
    def __init__(self, folder: str) -> None:
        self.folder = os.path.realpath(folder)

    def mirror(self, path: str) -> str:
        """Where the copy of an absolute path goes."""
        return os.path.join(self.folder, os.path.splitdrive(path)[1].lstrip(os.sep))

    def write(self, path: str, data: bytes) -> None:
        with open(self._place(path), "wb") as file:
            file.write(data)

    def link(self, path: str, target: str) -> None:
        if not os.path.lexists(place := self._place(path)):
            os.symlink(self._place(target), place)

    def _place(self, path: str) -> str:
        """Makes the folder for a path, and refuses one that leads outside, whether by `..` or by a link."""
        real = os.path.realpath(path)
        if not os.path.join(real, "").startswith(os.path.join(self.folder, "")):
            raise InputError(f"the build cannot be copied, because {real} is outside the temporary folder")
        os.makedirs(os.path.dirname(real), exist_ok=True)
        return real
