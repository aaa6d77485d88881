"""What opens over a screen: a page to read, a list to pick from, a prompt, or the command palette."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from textual import events
from textual.app import App, ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.command import CommandList, CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from jpdebug.model.errors import InputError
from jpdebug.model.words import printable
from jpdebug.tui.jobs import Job
from jpdebug.tui.widgets.bars import Bar, KeyBar
from jpdebug.tui.widgets.panes import ListPane, Pane, SourcePane, TextPane
from jpdebug.view.excerpts import Excerpt
from jpdebug.view.keys import CHOOSE, CLOSE, MOVES, PANS, SOURCE_ACTIONS, Action, Hints, hint_line, hints_of, keys_of
from jpdebug.view.lines import Line, error_lines, fit, width_of, wrapped
from jpdebug.view.list_timeline import ListTimeline
from jpdebug.view.narration import sentence
from jpdebug.view.viewer import Viewer

Result = TypeVar("Result")
Way = tuple[str, Callable[[], object]]
"""What a key's hint says, and what the key does."""
SAVE_SCREEN = Binding(keys_of("export.save_screenshot"), "app.save_screen")
_POPUP_MARGIN, _WIDEST_POPUP = 4, 124


def popup_width(app: App[Any]) -> int:
    return min(app.size.width - _POPUP_MARGIN, _WIDEST_POPUP)


def bindings(actions: Iterable[Action]) -> list[BindingType]:
    """Bind keys to a screen's own `action_` methods. A dialog moves with the same keys as the debugger."""
    return [Binding(action.keys, action.name) for action in actions]


class Dialog(ModalScreen[Result | None]):
    """A screen around one pane. Esc and q close it with None."""

    DEFAULT_CSS = """
    Dialog { background: $background; }
    Dialog #footer { background: $panel; }
    Dialog Pane { padding: 0 0 0 1; }
    Dialog.popup { background: transparent; }
    Dialog #backdrop { background: $background; margin-top: 1; align: center middle; }
    Dialog #box { background: $background; max-height: 100%; max-width: 100%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings((*MOVES, CLOSE)),
        SAVE_SCREEN,
        Binding(keys_of("navigation.theme"), "app.toggle_theme"),
        Binding(keys_of("navigation.suspend"), "app.suspend_process"),
    ]

    def __init__(self, pane: Pane, hints: Hints) -> None:
        super().__init__()
        self.pane = pane
        self.hints = hints
        self._box: tuple[int, int] | None = None

    def pop_up(self, width: int, height: int) -> None:
        """Open in a box of this size, and hide all of the screen behind it but the first line."""
        self._box = width, height
        self.add_class("popup")

    def boxed(self, *widgets: Widget) -> Sequence[Widget]:
        if self._box is None:
            return widgets
        box = Vertical(*widgets, id="box")
        box.styles.width, box.styles.height = self._box
        return [Vertical(box, id="backdrop")]

    def footer(self) -> Bar:
        return KeyBar(lambda width: [hint_line(self.hints, width)], "footer")

    def action_move(self, rows: int) -> None:
        self.pane.move(rows)

    def action_page(self, pages: float) -> None:
        self.pane.page(pages)

    def action_end(self, direction: int) -> None:
        self.pane.move(direction * self.pane.count())

    def action_close(self) -> None:
        self.finish(None)

    def finish(self, result: Result | None) -> None:
        if self.is_active:  # a second key may come before the screen has gone
            self.dismiss(result)


class Page(Dialog[str]):
    """Text to read. A key in `ways` closes the page, and then does what that way says."""

    def __init__(
        self, title: str, content: Callable[[int], Sequence[Line]], ways: Mapping[str, Way] | None = None
    ) -> None:
        self._ways = ways or {}
        hints = [(key.capitalize() if len(key) > 1 else key, what) for key, (what, _) in self._ways.items()]
        super().__init__(TextPane(content, title), [*hints, ("↑ ↓", "scroll"), ("Esc", "back")])

    def compose(self) -> ComposeResult:
        yield from self.boxed(self.pane, self.footer())

    def show(self, app: App[Any]) -> None:
        app.push_screen(self, self._take)

    def _take(self, key: str | None) -> None:
        if key:
            self._ways[key][1]()

    def on_key(self, event: events.Key) -> None:
        if event.key in self._ways:
            event.stop()
            self.finish(event.key)


def ask(app: App[Any], text: str, ways: Mapping[str, Way]) -> None:
    """Ask a question at the foot of the screen. Each of `ways` is an answer."""
    page = Page("", lambda width: wrapped([[(text, "bold")]], width, 0), ways)
    page.hints.remove(("↑ ↓", "scroll"))
    page.styles.background = "black 30%"
    page.styles.align_vertical = "bottom"
    page.pane.styles.height = 5
    page.show(app)


def cannot_open(app: App[Any], error: InputError) -> None:
    Page("Cannot open it", lambda width: wrapped(error_lines(error, "error"), width)).show(app)


class Menu(Dialog[int]):
    """A list to pick from, which closes with the index of the chosen row. A clipped row shows whole below."""

    DEFAULT_CSS = "Menu #heading { background: $panel; } Menu #detail { height: 2; padding: 0 1; }"
    BINDINGS: ClassVar[list[BindingType]] = bindings([CHOOSE])

    def __init__(
        self, title: str, heading: Line, count: int, row: Callable[[int, int], Line], verb: str, selected: int = 0
    ) -> None:
        self.list = ListPane(title, count, row, self.chosen)
        self.list.selected = selected
        self.heading = heading
        self._heading = Bar(lambda width: [fit([(" ", ""), *heading], width)], "heading")
        self._detail = Bar(self.detail, "detail")
        self.list.moved = self.moved
        super().__init__(self.list, [("↑ ↓", "select"), ("Enter", verb), ("Esc", "back")])

    def compose(self) -> ComposeResult:
        yield from self.boxed(self._heading, self.body(), self._detail, self.footer())

    def body(self) -> Widget:
        return self.list

    def moved(self) -> None:
        self._heading.refresh()
        self._detail.refresh()

    def detail(self, width: int) -> list[Line]:
        line = self.list.row(self.list.selected, self.list.size.width - 3)
        return wrapped([line], width) if width_of(line) > self.list.size.width - 3 else []

    def chosen(self, index: int) -> None:
        self.finish(index)

    def action_choose(self) -> None:
        self.chosen(self.list.selected)


class TimelineMenu(Menu):
    BINDINGS: ClassVar[list[BindingType]] = bindings(PANS)

    def __init__(self, array: ListTimeline, viewer: Viewer, heading: Line) -> None:
        self._array, self._timeline = array, viewer.run.timeline
        selected = 1 + max(row for row, step in enumerate(array.steps) if step <= viewer.step)
        super().__init__("Timeline", heading, len(array.steps) + 1, self._row, "go to the op", selected)
        self.hints.insert(1, ("← →", "pan"))

    def _columns(self, width: int) -> range:
        return self._array.columns(width, max(self.list.selected - 1, 0))

    def _row(self, index: int, width: int) -> Line:
        return self._array.line(index - 1, self._columns(width)) if index else self._array.header(self._columns(width))

    def detail(self, width: int) -> list[Line]:
        step = self._timeline.step(self._array.steps[max(self.list.selected - 1, 0)])
        summary: Line = [(f"Op {step.number} {sentence(step)}.", "")] if step else []
        return [summary, [("Each item keeps its colour.  * this op wrote to it  - the next removes it", "dim")]]

    def action_pan(self, direction: int) -> None:
        self._array.first_column = max(self._columns(self.list.size.width - 3).start + direction, 0)
        self.list.refresh()


class SourcePage(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = bindings(SOURCE_ACTIONS)

    def __init__(self, first: Excerpt, forms: Mapping[str, Callable[[], Excerpt]]) -> None:
        self._excerpt, self._forms, self._names = first, forms, list(forms)
        self._text = SourcePane(lambda: self._excerpt, "text")
        self._job: Job[Excerpt] | None = None
        super().__init__(self._text, [])
        self._footer = self.footer()

    def compose(self) -> ComposeResult:
        yield from (self._text, self._footer)

    def on_mount(self) -> None:
        self._show(self._excerpt)

    def on_unmount(self) -> None:
        if self._job:
            self._job.cancel()

    def _show(self, excerpt: Excerpt) -> None:
        self._excerpt, self._names = excerpt, [*self._names[1:], self._names[0]]
        (key, _), *others = hints_of(SOURCE_ACTIONS)
        self.hints = [(key, self._names[0]), *others, ("Esc", "back")]
        self._text.update()
        self._footer.refresh()

    def action_next_form(self) -> None:
        if self._job is None or self._job.is_over:
            self.hints = [("Formatting…", ""), ("Esc", "back")]
            self._footer.refresh()
            self._job = Job(self, "", self._forms[self._names[0]], self._show, lambda e: cannot_open(self.app, e))
            self._job.start()

    def action_pan(self, direction: int) -> None:
        self._text.pan(direction)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard("\n".join(self._excerpt.texts) + "\n")
        self.notify("Copied, if the terminal allows.")


class Prompt(ModalScreen[str | None]):
    DEFAULT_CSS = """
    Prompt { background: transparent; align-vertical: bottom; }
    Prompt Bar { background: $panel; }
    Prompt Input, Prompt Input:focus { height: 1; border: none; padding: 0 1; background: $panel; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, label: str, text: str = "") -> None:
        super().__init__()
        self._label = label
        self._input = Input(text, select_on_focus=False)

    def compose(self) -> ComposeResult:
        yield Bar(lambda width: [[(f" {self._label}", "accent bold"), ("  Esc cancels", "dim")]])
        yield self._input

    def on_input_changed(self, event: Input.Changed) -> None:
        if not event.value.isprintable():
            self._input.value = printable(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.is_active:
            self.dismiss(event.value)


class Commands(CommandPalette):
    DEFAULT_CSS = "Commands > Vertical { width: 100; max-width: 100%; margin-top: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [SAVE_SCREEN]

    def __init__(self, commands: Iterable[tuple[str, str, Callable[[], object]]]) -> None:
        rows = [(title, Content.styled(f"{keys:<10}", "bold $primary"), run) for title, keys, run in commands]

        class InOrder(Provider):
            async def discover(self) -> Hits:
                for title, keys, run in rows:
                    yield DiscoveryHit(keys + Content(title), run, title)

            async def search(self, query: str) -> Hits:
                matcher = self.matcher(query)
                for title, keys, run in rows:
                    if score := matcher.match(title):
                        yield Hit(score, keys + matcher.highlight(title), run, title)

        super().__init__([InOrder])

    def _action_command_list(self, action: str) -> None:
        """Ignore a page key while the list has no size, because Textual would raise KeyError."""
        if not action.startswith("page") or self.query_one(CommandList).scrollable_content_region:
            super()._action_command_list(action)

    def dismiss(self, result: None = None) -> AwaitComplete:
        return super().dismiss(result) if self.is_active else AwaitComplete()
