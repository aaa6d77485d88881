"""The text area in which patches and documents are typed."""

import re
from difflib import SequenceMatcher

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.timer import Timer
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult

from jpdebug.tui.palette import style_of
from jpdebug.view.keys import keys_of
from jpdebug.view.lines import coloured

_BOUND = {binding.key: binding.action for binding in Binding.make_bindings(TextArea.BINDINGS)}
_BOUND[keys_of("changes.travel('redo')")] = "redo"
_FALSE_BREAKS = "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
"""Textual would turn these into line breaks, so private-use characters stand in for them."""


class Editor(TextArea):
    DEFAULT_CSS = """
    Editor { height: 1fr; padding: 0; border: round $secondary; border-title-color: $foreground; scrollbar-size: 1 1; }
    Editor:focus { border: heavy $primary; border-title-color: $primary; border-title-style: bold; }
    """

    def __init__(self, text: str, title: str, id: str, line: int = 1) -> None:
        super().__init__(self._shown(text), soft_wrap=False, show_line_numbers=True, id=id)
        self.border_title = title
        self.cursor_blink = False
        self.indent_width = 2
        self._first_line = line
        self.fault: int | None = None

    def mark(self, line: int | None) -> None:
        """Mark the line at fault, or none."""
        if line != self.fault:
            self.fault = line
            self.border_subtitle = f"[bold $text-error]✗ line {line}[/]" if line else ""
            self.notify_style_update()  # which drops the lines that Textual has kept
            self.refresh()

    def _shown(self, text: str) -> str:
        free = (code for code in range(0xF0000, 0x110000) if chr(code) not in text)
        self._stand_ins = dict(zip(map(ord, _FALSE_BREAKS), free, strict=False))
        self._line_ends: list[str] = re.findall(r"\r?\n", text)
        shown = text.replace("\r\n", "\n").translate(self._stand_ins)
        self._first_lines = shown.split("\n")
        return shown

    @property
    def exact_text(self) -> str:
        """Unlike `text`, this has every character that the user left alone, and each line's own ending."""
        lines = self.document.lines
        usual = self._line_ends[0] if self._line_ends else "\n"
        ends: dict[int, str] = {}
        if len(set(self._line_ends)) > 1:
            for _, start, stop, new_start, new_stop in SequenceMatcher(None, self._first_lines, lines).get_opcodes():
                ends.update(zip(range(new_start, new_stop), self._line_ends[start:stop], strict=False))
        text = "".join(line + ends.get(row, usual) for row, line in enumerate(lines[:-1])) + lines[-1]
        return text.translate({stand_in: real for real, stand_in in self._stand_ins.items()})

    @exact_text.setter
    def exact_text(self, text: str) -> None:
        self.text = self._shown(text)

    def edit(self, edit: Edit) -> EditResult:
        edit.text = re.sub(r"\r\n?", "\n", edit.text).translate(self._stand_ins)  # terminals paste \r for a new line
        return super().edit(edit)

    def on_mount(self) -> None:
        # Keys can arrive before the first refresh, so only the scrolling waits for it.
        self.move_cursor((self._first_line - 1, 0))
        self.call_after_refresh(self.scroll_cursor_visible, center=True)

    def get_line(self, line_index: int) -> Text:
        """Colour a line, with one cell for each character, so that no control character reaches the terminal."""
        line = self.document.get_line(line_index)
        if not line.isprintable():
            line = "".join(char if char.isprintable() or char == "\t" else "�" for char in line)
        is_json = self.document.get_line(0).lstrip().startswith(("[", "{")) and '"' in line
        text, is_dark = Text(end="", no_wrap=True), self.app.current_theme.dark
        marks = " on-removed underline" if line_index + 1 == self.fault else ""
        for piece, role in coloured(line, "json" if is_json else "yaml"):
            text.append(piece, style_of(Style(), role + marks, is_dark))
        return text

    async def on_key(self, event: events.Key) -> None:
        """Run bound keys at once. Textual would run them later, so typed text would overtake them."""
        if action := _BOUND.get(event.key):
            await self.run_action(action)
        elif not self._indent(event):
            return
        event.stop()
        event.prevent_default()

    def _indent(self, event: events.Key) -> bool:
        """Indent a new line as YAML needs, or take the indent back for a dash. Tell whether the key was used."""
        row, column = self.cursor_location
        before = self.document.get_line(row)[:column]
        if event.key == "enter" and self.selection.is_empty:
            self.insert("\n" + " " * (len(before) - len(before.lstrip(" -"))))
            return True
        is_new_item = event.character == "-" and before == "  " and row > 0
        if is_new_item and not self.document.get_line(row - 1).rstrip().endswith(":"):
            self.replace("-", (row, 0), (row, column))
            return True
        return False


class PatchEditor(Editor):
    """Holds the text of the case's patch at `index`."""

    def __init__(self, text: str, index: int, line: int) -> None:
        super().__init__(text, "Patch", "editor", line)
        self.index, self.taken = index, text
        self.changed: object = None
        """The case that typing last made, so that one undo can take back all of the typing."""
        self.pause: Timer | None = None

    @property
    def is_ahead(self) -> bool:
        """Tell whether the editor holds text that the session has not taken."""
        return self.exact_text != self.taken
