"""Choosing one patch and one object, where the input holds several."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from textual.app import App
from textual.binding import BindingType
from textual.screen import Screen

from jpdebug.analysis.run import Run
from jpdebug.case.request import Choice
from jpdebug.model.errors import InputError, needs_network
from jpdebug.model.finding import SEVERITIES, Finding, rank
from jpdebug.session import Inputs
from jpdebug.tui.jobs import Job
from jpdebug.tui.screens.debugger import DebuggerScreen
from jpdebug.tui.widgets.dialogs import Menu, Page, bindings, cannot_open
from jpdebug.tui.widgets.workbench import Workbench
from jpdebug.view.findings import outcome, tally
from jpdebug.view.keys import BACK, FETCH
from jpdebug.view.lines import Line, fit, wrapped
from jpdebug.view.viewer import Viewer


def tallied(findings: Sequence[Finding]) -> Line:
    """Count some findings, in the colour of the worst."""
    worst = SEVERITIES[min(map(rank, findings))]
    return [(", ".join(tally(findings)), worst)]


def choice_for_folder(inputs: Inputs) -> Choice:
    """Return the object with which the findings about a whole build are shown: the first that has a patch."""
    return min(inputs.choices, key=lambda choice: not choice.holds)


class MainMenu(Menu):
    """A list that may be the app's first screen. There, Esc has nothing to go back to, and only q quits."""

    BINDINGS: ClassVar[list[BindingType]] = bindings([BACK])

    @property
    def _is_first(self) -> bool:
        return self in self.app.screen_stack[:2]  # Textual keeps an empty screen at the bottom

    def on_mount(self) -> None:
        if self._is_first:
            self.hints[-1] = ("q", "quit")

    def action_back(self) -> None:
        if not self._is_first:
            self.action_close()


class Picker(MainMenu):
    """Lists the objects. The findings about no one object get a row of their own, above them."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._outcomes: dict[int, Line] = {}
        self._job: Job[object] | None = None
        heading: Line = [("jpdebug  ", "accent bold"), ("The input holds several patches or objects.", "")]
        super().__init__("Pick one", heading, len(self._choices), self._row, "open")

    @property
    def _choices(self) -> Sequence[Choice | None]:
        """List what each row opens. None stands for the whole input."""
        loaded = self._inputs.loaded
        return [None, *loaded.choices] if loaded.findings else loaded.choices

    def _row(self, index: int, width: int) -> Line:
        choice = self._choices[index]
        if choice is None:
            name = choice_for_folder(self._inputs).overlay or "The whole input"
            return fit([(name, "")], width, [(" ", ""), *tallied(self._inputs.loaded.findings)])
        line: Line = [(choice.patch_at, ""), (f"  {choice.note}", "dim")]
        if choice.object:
            line = [(f"{choice.object}  ", "bold"), *line]
        return fit(line, width, [(" ", ""), *self._outcomes.get(index, [("…", "dim")])])

    def on_screen_resume(self) -> None:
        """Find the outcomes again, since a screen above may have saved a change."""
        self.list.resize_to(len(self._choices))
        self._outcomes = {}
        self._start(self._check_all, lambda _: self.list.refresh())

    def on_screen_suspend(self) -> None:
        if self._job:
            self._job.cancel()

    def _start(self, compute: Callable[[], Any], then: Callable[[Any], object]) -> None:
        self.on_screen_suspend()
        self._job = Job(self, "", compute, then, lambda error: cannot_open(self.app, error))
        self._job.start()

    def _check_all(self) -> None:
        for index, choice in enumerate(self._choices):
            if choice is None:
                continue
            try:
                run = Run(choice.open())
                self._outcomes[index] = outcome(run, run.findings)
            except InputError:
                self._outcomes[index] = [("does not read", "error")]
            self.call_later(self.list.refresh)

    def chosen(self, index: int) -> None:
        own = self._choices[index]
        choice = own or choice_for_folder(self._inputs)
        # The viewer begins the run.
        self._start(lambda: Viewer(self._inputs.open(choice, is_alone=own is not None)), self._show)

    def _show(self, viewer: Viewer) -> None:
        self.app.push_screen(DebuggerScreen(Workbench(viewer.session)))


def first_screen(inputs: Inputs) -> Screen[Any]:
    return Picker(inputs) if len(inputs.choices) > 1 else DebuggerScreen(Workbench(inputs.open(inputs.choices[0])))


def fetch_offer(error: InputError, fetch: Callable[[], object] = lambda: None) -> Page:
    lines: list[Line] = [
        [(f"{error}.", "")],
        [],
        [(f"Press {FETCH.keys} to go on as with --online, if you trust the files that name these addresses.", "bold")],
    ]
    return Page("It needs the network", lambda width: wrapped(lines, width), {FETCH.keys: ("fetch", fetch)})


def offer_or_explain(app: App[Any], error: InputError, fetch: Callable[[], object]) -> None:
    """Offer to fetch if that would let the input open, and otherwise say why it does not."""
    if needs_network(error):
        fetch_offer(error, fetch).show(app)
    else:
        cannot_open(app, error)
