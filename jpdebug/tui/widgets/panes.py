"""The panes and bars. They draw only the lines in view, and never need laying out again when their content changes."""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain

from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from jpdebug.model.words import count, printable
from jpdebug.tui.palette import strip
from jpdebug.view.excerpts import Excerpt
from jpdebug.view.keys import GROUPS
from jpdebug.view.lines import Line, cells, fit, width_of
from jpdebug.view.nodes import AFTER
from jpdebug.view.op_list import StageList
from jpdebug.view.scene import Scene
from jpdebug.view.viewer import Indentation, Viewer

_WHEEL_ROWS = 3
_PAN_COLUMNS = 20
_AFTER_THE_FIRST_FRAME = 0.05


class Pane(Widget, can_focus=True):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Pane { height: 1fr; border: round $secondary; border-title-color: $foreground; }
    Pane { border-subtitle-color: $primary; }
    Pane:focus { border: heavy $primary; border-title-color: $primary; border-title-style: bold; }
    """

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.border_title = title
        self.top = 0
        self._base_style = Style()
        self._shown: tuple[int | None, int] | None = None

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def line(self, index: int, width: int) -> Line: ...

    def cursor(self) -> int | None:
        return None

    def go_to(self, index: int) -> None:
        """Move the cursor, or with no cursor, scroll."""
        self.top = index
        self.refresh()

    def move(self, rows: int) -> None:
        cursor = self.cursor()
        self.go_to(max(0, min((self.top if cursor is None else cursor) + rows, self.count() - 1)))

    def page(self, pages: float) -> None:
        self.move(int(pages * max(self.size.height - 1, 2)))

    def show_cursor(self) -> None:
        cursor, height = self.cursor(), self.size.height
        if cursor is not None and height:
            margin = min(2, (height - 1) // 2)
            if cursor < self.top - 1 or cursor > self.top + height:
                self.top = cursor - height // 2
            self.top = min(max(self.top, cursor + margin - height + 1), cursor - margin)

    def prepare(self) -> None:
        """Get ready to paint. This runs once a frame, however many keys came."""
        if self._shown != (now := (self.cursor(), self.size.height)):
            self._shown = now
            self.show_cursor()
        self.keep_in_range()

    def keep_in_range(self) -> None:
        self.top = max(0, min(self.top, self.count() - self.size.height))

    def render_lines(self, crop: Region) -> list[Strip]:
        self.prepare()
        self._base_style = self.rich_style  # which Textual works out anew each time
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width, height = self.size
        total, index = self.count(), self.top + y
        scrolls = total > height
        room = width - 1 if scrolls else width
        line = self.line(index, room) if index < total else []
        if index == self.cursor():
            line = self._with_cursor(fit(line, room))
        if scrolls:
            length = max(height * height // total, 1)
            thumb = height - length if self.top + height >= total else self.top * height // total
            line = [*fit(line, room), ("▐" if thumb <= y < thumb + length else " ", "dim")]
        return strip(line, width, self._base_style, self.app.current_theme.dark)

    def _with_cursor(self, line: Line) -> Line:
        if not self.has_focus:
            return [(text, roles if "on-" in roles else f"{roles} on-resting-cursor") for text, roles in line]
        return [(text, f"{roles} {'reverse' if self.app.no_color else 'on-cursor'}") for text, roles in line]

    def scroll_by(self, rows: int) -> None:
        self.top += rows
        self.refresh()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.scroll_by(_WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.scroll_by(-_WHEEL_ROWS)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and self.cursor() is not None and self.top + offset.y < self.count():
            self.clicked(self.top + offset.y)

    def clicked(self, index: int) -> None:
        self.go_to(index)


class TextPane(Pane):
    """Lines that depend only on the width."""

    def __init__(self, content: Callable[[int], Sequence[Line]], title: str = "", id: str | None = None) -> None:
        super().__init__(title, id)
        self._content = content
        self._lines: tuple[int, Sequence[Line]] | None = None

    def update(self) -> None:
        self._lines, self.top = None, 0
        self.refresh(self.size.region)

    @property
    def lines(self) -> Sequence[Line]:
        width = max(self.size.width - 1, 10)
        if self._lines is None or self._lines[0] != width:
            self._lines = width, self._content(width)
        return self._lines[1]

    def count(self) -> int:
        return len(self.lines)

    def line(self, index: int, width: int) -> Line:
        return self.lines[index]

    def prepare(self) -> None:
        super().prepare()
        below = self.count() - self.top - self.size.height
        subtitle = f"↓ {count(below, 'more line')}" if below > 0 else ""
        if subtitle != (self.border_subtitle or ""):
            self.border_subtitle = subtitle


class Bar(Widget):
    """A few lines with no border and no scrolling."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Bar { height: 1; }"

    def __init__(self, content: Callable[[int], Sequence[Line]], id: str | None = None) -> None:
        super().__init__(id=id)
        self._content = content
        self._lines: Sequence[Line] = []

    def render_lines(self, crop: Region) -> list[Strip]:
        self._lines = self._content(self.size.width)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else []
        return strip(line, self.size.width, self.rich_style, self.app.current_theme.dark)


class KeyBar(Bar):
    """A line of keys, each followed by what it does. A click on either presses the key."""

    def on_click(self, event: events.Click) -> None:
        labels: list[str] = []
        column = event.x
        for text, role in self._lines[0] if self._lines else ():
            if role == "accent bold":
                labels = [word[0] for word in re.finditer(r"\S+", text) if word.start() <= column]
            column -= cells(text)
            if column < 0:
                if labels and (key := _key_named(labels[-1])):  # Of a pair such as [ ], the word stands for the second.
                    self.press(key)
                return

    def press(self, key: str) -> None:
        self.app.simulate_key(key)


def _key_named(label: str) -> str | None:
    """Return Textual's name for the key that a hint shows, or None if the hint is not one key."""
    for action in chain(*GROUPS.values()):
        if action.label.split()[0] == label:
            return action.keys.split(",")[0]
    if label.startswith("Ctrl-"):
        return label.lower().replace("-", "+")
    return label if len(label) == 1 else None


class Footer(KeyBar):
    """The last line of the debugger. It shows the keys, or a question and the answer being typed."""

    def __init__(self, otherwise: Callable[[int], Line]) -> None:
        super().__init__(lambda width: [self._question(width) if self.is_asking else otherwise(width)], "footer")
        self.is_asking = False

    def press(self, key: str) -> None:
        if not self.is_asking:
            super().press(key)

    def _question(self, width: int) -> Line:
        room = max(width - len(self._label) - 4, 1)
        after = self._after[: room // 3].replace("\n", "⏎")
        before = self._before[len(after) - room :].replace("\n", "⏎")
        return [(f" {self._label} ", "accent bold"), (before, "dim" if self._is_offer else ""), ("█", ""), (after, "")]

    def ask(
        self,
        label: str,
        then: Callable[[str], object],
        answer: str = "",
        suggestion: str = "",
        typing: Callable[[str | None], object] = lambda _: None,
        *,
        is_offer: bool = False,
    ) -> None:
        """Ask for a line of text, and call `then` with it.

        Tab takes the suggestion, and typing replaces an offer. `typing` gets each change, and None at the end.
        """
        self.is_asking = True
        self._label, self._suggestion, self._is_offer = label, suggestion, is_offer
        self._then, self._typing = then, typing
        self._before, self._after = answer, ""
        self.refresh()

    def take(self, key: str, typed: str | None) -> None:
        """Take a key, or pasted text, into the answer."""
        if not self.is_asking:
            return
        before, after = self._before, self._after
        if typed and self._is_offer:
            before = ""
        self._before, self._after = _edited(before, after, key) or (before + (typed or ""), after)
        if key == "tab" and not before + after:
            self._before = self._suggestion
        self.is_asking = key not in ("enter", "escape")
        self._is_offer = False
        answer = self._before + self._after
        self._typing(answer if self.is_asking else None)
        self.refresh()
        if key == "enter" and answer:
            self._then(answer)


def _edited(before: str, after: str, key: str) -> tuple[str, str] | None:
    """Return the text on each side of the cursor after one of a shell's editing keys, or None for another key."""
    return {
        "backspace": (before[:-1], after),
        "delete": (before, after[1:]),
        "left": (before[:-1], before[-1:] + after),
        "right": (before + after[:1], after[1:]),
        "home": ("", before + after),
        "end": (before + after, ""),
        "ctrl+u": ("", after),
        "ctrl+k": (before, ""),
        "ctrl+w": (re.sub(r"\A\s*\S*", "", before[::-1])[::-1], after),
    }.get({"ctrl+a": "home", "ctrl+e": "end"}.get(key, key))


class SourcePane(Pane):
    def __init__(self, content: Callable[[], Excerpt], id: str | None = None) -> None:
        super().__init__("Source", id)
        self._content, self._excerpt = content, Excerpt("Source")
        self._left = 0
        self._is_coloured = self._is_new = False

    def on_show(self) -> None:
        self.set_timer(_AFTER_THE_FIRST_FRAME, self._colour)  # which then does not wait for Pygments

    def _colour(self) -> None:
        self._is_coloured = True
        self.refresh()

    def update(self) -> None:
        if (excerpt := self._content()) != self._excerpt:
            if excerpt.title != self._excerpt.title:
                self.border_title = Text(printable(excerpt.title))
            self._excerpt, self._left, self._is_new = excerpt, 0, True
            self.refresh(self.size.region)

    def prepare(self) -> None:
        if self._is_new:
            self._is_new = False
            self.top = self._excerpt.marked.start - self.size.height // 3
        super().prepare()

    def pan(self, direction: int) -> None:
        rows = range(self.top, min(self.top + self.size.height, self.count()))
        widest = max((width_of(self._excerpt.line(row, is_coloured=False)) for row in rows), default=0)
        self._left = max(min(self._left + direction * _PAN_COLUMNS, widest - self.size.width + 2), 0)
        self.refresh()

    def count(self) -> int:
        return len(self._excerpt.texts)

    def line(self, index: int, width: int) -> Line:
        gutter, *pieces = self._excerpt.line(index, is_coloured=self._is_coloured)
        line, left = [gutter], self._left
        for text, role in pieces:
            line.append((text[left : left + width], role))
            left = max(left - len(text), 0)
        return fit(line, width)


class OpsPane(Pane):
    def __init__(self, viewer: Viewer, go: Callable[[int], None]) -> None:
        super().__init__("Operations", "ops")
        self._viewer, self._go = viewer, go
        self.stages = StageList(viewer)

    def count(self) -> int:
        return len(self.stages)

    def cursor(self) -> int:
        return self.stages.row_of(self._viewer.step)

    def go_to(self, index: int) -> None:
        self._go(self.stages.landing(index))

    def clicked(self, index: int) -> None:
        if (group := self.stages.at(index)[1]) is None:
            self.go_to(index)
        else:
            self.stages.toggle(group)
            self.refresh()

    def fold(self, is_open: bool | None) -> bool:
        """Open, close or toggle the current op's stage. False if that changes nothing."""
        group = self.stages.group_of(self._viewer.step)
        if group is None or is_open is (not self.stages.is_folded(group)):
            return False
        self.stages.toggle(group)
        self.refresh()
        return True

    def line(self, index: int, width: int) -> Line:
        return self.stages.line(index, width)


class TreeScroll:
    """The one scroll position that both trees share."""

    def __init__(self, moved: Callable[[], None]) -> None:
        self.moved = moved
        self.width = 0
        self.top = 0
        self.last_top = 0
        """A tree that would fit is still scrolled this far, where its outer levels have no room to indent."""
        self.shown: tuple[Scene, int, int] | None = None
        self.indentation = Indentation()


class TreePane(Pane):
    def __init__(self, viewer: Viewer, side: int, scroll: TreeScroll, id: str) -> None:
        super().__init__(id=id)
        self._viewer, self._side, self._scroll = viewer, side, scroll
        self._message: list[Line] | None = None

    def count(self) -> int:
        return len(self._viewer.scene.outline) if self._message is None else len(self._message)

    def cursor(self) -> int | None:
        return self._viewer.scene.cursor if self._message is None else None

    def go_to(self, index: int) -> None:
        if self._message is None:
            self._viewer.scene.cursor = min(index, len(self._viewer.scene.outline) - 1)
            self._scroll.moved()
        else:
            super().go_to(index)

    def clicked(self, index: int) -> None:
        if index == self.cursor():
            self._viewer.scene.fold()
        self.go_to(index)

    def scroll_by(self, rows: int) -> None:
        self._scroll.top += rows
        self.top += rows
        self._scroll.moved()

    def on_resize(self) -> None:
        if self._side == AFTER or self.has_focus:  # it may be zoomed
            if not self._scroll.width:  # The first frame was made for a pane with no room.
                self._scroll.shown = None
            self._scroll.width = self.size.width
            self._scroll.moved()

    def prepare(self) -> None:
        viewer, scroll, height = self._viewer, self._scroll, self.size.height
        self._message = viewer.instead_of_tree(self._side, self.size.width - 1)
        if self._message is None:
            scene, self.top = viewer.scene, scroll.top
            if scroll.shown is None or scroll.shown[0] is not scene:
                outermost = viewer.outermost_row(scroll.width - 4)
                self.top = _framed(scene, height, outermost)
                scroll.last_top = min(self.top, outermost - 1)
            elif scroll.shown != (scene, scene.cursor, height):
                self.show_cursor()
            scroll.shown = scene, scene.cursor, height
        self.keep_in_range()
        if self._message is None:
            scroll.top = self.top
            scroll.indentation = viewer.indentation(range(self.top, self.top + height), scroll.width - 4)

    def keep_in_range(self) -> None:
        last_top = min(self._scroll.last_top, self.count() - 2) if self._message is None else 0
        self.top = max(0, min(self.top, max(self.count() - self.size.height, last_top)))

    def line(self, index: int, width: int) -> Line:
        if self._message is not None:
            return self._message[index]
        return self._viewer.tree_line(index, self._side, width, self._scroll.indentation)


def _framed(scene: Scene, height: int, outermost: int) -> int:
    """Return the row to show at the top of a tree.

    That is the highest ancestor that leaves room below the change, with one more row above it for pinned rows.
    """
    room = max(height // (4 if scene.node.is_text else 2), 1)
    ancestors = (scene.outline.index_of(node) for node in (scene.root, *scene.node.lineage()))
    top = next(index for index in ancestors if index >= outermost and scene.cursor - index <= room)
    if top == scene.cursor and not scene.node.is_text:
        top -= min(room, 2) - 1
    return max(top - 1, 0)
