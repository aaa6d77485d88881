"""The answer to a why, as a list whose rows wrap so that no file or line is cut off."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from jpdebug.tui.widgets.dialogs import Dialog, bindings
from jpdebug.tui.widgets.panes import Pane
from jpdebug.view.keys import CHOOSE
from jpdebug.view.lines import Line, plain, width_of, wrap
from jpdebug.view.why import WhyRow

_MARKER = 2
_AROUND_THE_TEXT = _MARKER + 4
"""The marker, the borders, the padding and the scroll bar."""
_BORDERS_AND_FOOTER = 3
_NARROWEST = 56
_HANGING_INDENT = 4


class WrappedRows:
    """Rows as the lines that they take in a box of at most some width."""

    def __init__(self, rows: Sequence[WhyRow], most: int) -> None:
        self.rows = rows
        widest = max(width_of(row.line) for row in rows)
        self.width = min(max(widest + _AROUND_THE_TEXT, _NARROWEST), most)
        parts = [list(wrap(row.line, self.width - _AROUND_THE_TEXT, _HANGING_INDENT)) for row in rows]
        self.lines = [line for part in parts for line in part]
        self.starts = [0, *accumulate(map(len, parts))]
        """The first line of each row, and then the number of lines."""

    def row_at(self, line: int) -> int:
        return bisect_right(self.starts, line) - 1


class _AnswerPane(Pane):
    """Its cursor rests on the first line of a row, and passes over blank rows."""

    def __init__(self, title: str, wrapped: WrappedRows, moved: Callable[[], None], chosen: Callable[[], None]) -> None:
        super().__init__(title, "answer")
        self.wrapped, self._moved, self._chosen = wrapped, moved, chosen
        self.selected = next((index for index, row in enumerate(wrapped.rows) if row.op is not None), 0)

    def count(self) -> int:
        return len(self.wrapped.lines)

    def line(self, index: int, width: int) -> Line:
        return [("> " if index == self.cursor() else "  ", "accent bold"), *self.wrapped.lines[index]]

    def cursor(self) -> int:
        return self.wrapped.starts[self.selected]

    def show_cursor(self) -> None:
        super().show_cursor()
        end = self.wrapped.starts[self.selected + 1]
        self.top = min(max(self.top, end - self.size.height), self.cursor())

    def move(self, rows: int) -> None:
        last = len(self.wrapped.rows) - 1
        row = max(0, min(self.selected + rows, last))
        while 0 < row < last and not plain(self.wrapped.rows[row].line):
            row += 1 if rows > 0 else -1
        self.go_to(self.wrapped.starts[row])

    def go_to(self, index: int) -> None:
        self.selected = self.wrapped.row_at(index)
        self.refresh()
        self._moved()

    def clicked(self, index: int) -> None:
        if self.wrapped.row_at(index) == self.selected:
            self._chosen()
        else:
            self.go_to(index)

    def on_resize(self) -> None:
        if self.outer_size.width != self.wrapped.width:  # The terminal has become narrower or wider.
            self.wrapped = WrappedRows(self.wrapped.rows, self.outer_size.width)
            self.refresh()


class AnswerList(Dialog[WhyRow]):
    """Closes with the chosen row. Only a row that is about a step can be chosen."""

    BINDINGS: ClassVar[list[BindingType]] = bindings([CHOOSE])

    def __init__(self, title: str, wrapped: WrappedRows) -> None:
        self._list = _AnswerPane(title, wrapped, self._offer_keys, self.action_choose)
        super().__init__(self._list, [])
        self._footer = self.footer()
        self.pop_up(wrapped.width, len(wrapped.lines) + _BORDERS_AND_FOOTER)

    def compose(self) -> ComposeResult:
        yield from self.boxed(self._list, self._footer)

    def on_mount(self) -> None:
        self._offer_keys()

    @property
    def _row(self) -> WhyRow:
        return self._list.wrapped.rows[self._list.selected]

    def _offer_keys(self) -> None:
        self.hints = [("↑ ↓", "select"), ("Esc", "back")]
        if self._row.op is not None:
            self.hints.insert(1, ("Enter", f"go to op {self._row.op}" if self._row.op else "go to the original"))
        self._footer.refresh()

    def action_choose(self) -> None:
        if self._row.op is not None:
            self.finish(self._row)
