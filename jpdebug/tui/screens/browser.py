"""Picking a document and its patch from the folders on disk."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType

from jpdebug.tui.widgets.dialogs import Menu, bindings
from jpdebug.tui.widgets.prompts import Prompt
from jpdebug.view.keys import BROWSER_ACTIONS, FILTER, hints_of
from jpdebug.view.lines import Line, wrapped

_UP = "../"


class Browser(Menu):
    """It shows names only, since a file that has not been read may be a Secret."""

    BINDINGS: ClassVar[list[BindingType]] = bindings((*BROWSER_ACTIONS, FILTER))

    def __init__(self, open_files: Callable[[list[str]], object]) -> None:
        self._open_files = open_files
        self._folder, self._names, self._problem = Path.cwd(), [_UP], ""
        self._document: Path | None = None
        super().__init__("Files", [], 1, self._row, "pick")
        self.hints[-1:-1] = hints_of((*BROWSER_ACTIONS, FILTER))
        self._enter(self._folder)

    def _enter(self, folder: Path, sought: str = "") -> None:
        try:
            with os.scandir(folder) as entries:
                names = [e.name + "/" * e.is_dir() for e in entries if e.is_dir() or e.is_file()]
        except OSError as error:
            self._problem = f"Cannot read {folder}: {error.strerror}."
            self.list.moved()
            return
        names = [name for name in names if sought.lower() in name.lower() and (sought or name[0] != ".")]
        came_from = f"{self._folder.name}/" if folder == self._folder.parent else ""
        self._folder, self._problem = folder, ""
        self._names = [_UP, *sorted(names, key=lambda name: (not name.endswith("/"), name.lower()))]
        self.heading[:] = [("jpdebug  ", "accent bold"), (str(folder), ""), (f"  {sought}", "warning")]
        self.list.resize_to(len(self._names))
        self.list.go_to(self._names.index(came_from) if came_from in self._names else min(len(names), 1))

    def _row(self, index: int, width: int) -> Line:
        name = self._names[index]
        mark = "  the document" * (self._folder / name == self._document)
        return [(name, "key" if name.endswith("/") else ""), (mark, "added bold")]

    def detail(self, width: int) -> list[Line]:
        told = "Pick the document, and then its patch. A kustomization opens at once."
        if self._document:
            told = f"Now pick the patch for {self._document.name}, or pick it again to open it alone."
        return wrapped([[(self._problem, "error") if self._problem else (told, "")]], width)

    def chosen(self, index: int) -> None:
        name = self._names[index]
        path = self._folder.parent if name == _UP else self._folder / name
        if name.endswith("/"):
            self._enter(path)
        elif path.stem.lower() == "kustomization":
            self._open([path])
        elif self._document:
            self._open([*dict.fromkeys([self._document, path])])
        else:
            self._document = path
            self.list.go_to(index)

    def _open(self, paths: list[Path]) -> None:
        self._document = None
        self.list.go_to(self.list.selected)
        self._open_files([os.path.relpath(path) if path.name != "-" else str(path) for path in paths])

    def action_parent(self) -> None:
        self._enter(self._folder.parent)

    def action_filter(self) -> None:
        self.app.push_screen(Prompt("Filter by name"), lambda text: self._enter(self._folder, text or ""))

    def action_close(self) -> None:
        if self._document:
            self._document = None
            self.list.go_to(self.list.selected)
        else:
            super().action_close()
