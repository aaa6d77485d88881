"""Where the user types a line: the footer, a prompt over another screen, and the command palette."""

import re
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
from jpdebug.view.lines import Line


class Footer(Bar):
    def __init__(self, otherwise: Callable[[int], Line]) -> None:
        super().__init__(lambda width: [self._question(width) if self.is_asking else otherwise(width)], "footer")
        self.is_asking = False

    def _question(self, width: int) -> Line:
        room = max(width - len(self._label) - 4, 1)
        after = self._after[: room // 3].replace("\n", "⏎")
        before = self._before[len(after) - room :].replace("\n", "⏎")
        return [(f" {self._label} ", "accent bold"), (before, "dim" * self._is_offer), ("█", ""), (after, "")]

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
        """Tab takes the suggestion, and typing replaces an offer. `typing` hears each change, and None at the end."""
        self.is_asking, self._label, self._then, self._is_offer = True, label, then, is_offer
        self._before, self._after, self._suggestion, self._typing = answer, "", suggestion, typing
        self.refresh()

    def take(self, key: str, typed: str | None) -> None:
        if not self.is_asking:
            return
        before, after = "" if typed and self._is_offer else self._before, self._after
        self._before, self._after = _edited(before, after, key) or (before + (typed or ""), after)
        if key == "tab" and not before + after:
            self._before = self._suggestion
        self.is_asking, self._is_offer, answer = key not in ("enter", "escape"), False, self._before + self._after
        self._typing(answer if self.is_asking else None)
        self.refresh()
        if key == "enter" and answer:
            self._then(answer)


def _edited(before: str, after: str, key: str) -> tuple[str, str] | None:
    """The text on each side of the cursor, after one of a shell's editing keys."""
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
