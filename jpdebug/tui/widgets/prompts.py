"""Where the user types a line: a prompt over another screen, and the command palette."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.command import CommandList, CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from jpdebug.model.words import printable
from jpdebug.tui.widgets.dialogs import SAVE_SCREEN
from jpdebug.tui.widgets.panes import Bar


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
        """A list with no size has no pages, and Textual raises KeyError on looking for one."""
        if not action.startswith("page") or self.query_one(CommandList).scrollable_content_region:
            super()._action_command_list(action)

    def dismiss(self, result: None = None) -> AwaitComplete:
        return super().dismiss(result) if self.is_active else AwaitComplete()
