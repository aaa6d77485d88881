"""What the actions work on."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from textual.message import Message

from jpdebug.analysis.run import Run
from jpdebug.model.errors import InputError
from jpdebug.session import Session
from jpdebug.tui.jobs import Job
from jpdebug.tui.widgets.layout import PaneLayout
from jpdebug.view.alignment import AFTER
from jpdebug.view.commentary import explanation_lines
from jpdebug.view.excerpts import op_excerpt
from jpdebug.view.keys import Action, Hints, hint_line, hints_of, offered
from jpdebug.view.lines import Line, error_lines, plain, wrapped
from jpdebug.view.viewer import Prepared, Viewer

Result = TypeVar("Result")


class Workbench(PaneLayout):
    """The panes of one session, with its notices, the keys that it offers, and the job that is running."""

    class Opened(Message):
        """Asks for another debugger over this one."""

        def __init__(self, bench: "Workbench") -> None:
            super().__init__()
            self.bench = bench

    def __init__(self, session: Session, *, is_practice: bool = False) -> None:
        super().__init__(Viewer(session), is_practice)
        self._notice: list[Line] = []
        self.problem: list[Line] = []
        """Shown until it is put right: text that does not read, or a file that changed."""
        self.editor_failure: list[Line] | None = None
        """A notice that outlasts the reload of what $EDITOR wrote."""
        self.draft: tuple[int, str] | None = None
        """While $EDITOR runs on a temporary file: which patch that holds, and its path."""
        self.job: Job[Any] | None = None
        self.frozen_at = 0
        """How many of a capture's ops the garbage collector has been told to leave alone."""
        self.seeks_ops = False
        self._hints: Hints = []

    def on_mount(self) -> None:
        self.lay_out()
        if not self.viewer.is_checked:
            self.call_after_refresh(self._check)

    def on_descendant_focus(self) -> None:
        self.footer.refresh()

    def on_unmount(self) -> None:
        if self.job:
            self.job.cancel()

    @property
    def session(self) -> Session:
        return self.viewer.session

    @property
    def is_busy(self) -> bool:
        return self.job is not None and not self.job.is_over

    @property
    def has_unsaved_edits(self) -> bool:
        return not self.is_practice and bool((self.editor and self.editor.is_ahead) or self.session.unsaved)

    def allows(self, action: str) -> bool:
        """Tell whether the action of this name may run now. Only a lesson forbids any."""
        return True

    def hints(self) -> Hints:
        if self.editor and self.editor.has_focus:
            return [("Tab", "the trees"), ("Ctrl-Z", "undo typing"), ("Ctrl-S", "save"), ("Esc", "close the editor")]
        return hints_of(self.offered())

    def offered(self) -> list[Action]:
        """Return the actions that are of use now, the most useful first."""
        in_stages = self.pane is self.ops and self.ops.stages.group_of(self.viewer.step) is not None
        actions = offered(
            self.viewer, in_tree=self.pane in self.trees, in_stages=in_stages, is_zoomed=bool(self.zoomed)
        )
        return [action for action in actions if self.allows(action.name.partition("(")[0].partition(".")[2])]

    def footer_line(self, width: int) -> Line:
        if self.is_busy and self.job:
            key, verb = ("   Esc", " cancels") if self.viewer.is_checked else ("   q", " quits")
            return [(f" {self.job.status}", "warning"), (key, "accent bold"), (verb, "dim")]
        self._hints = self.hints()
        return hint_line(self._hints, width)

    def explanation(self, width: int) -> Sequence[Line]:
        return [*wrapped([*self.problem, *self.notice], width), *explanation_lines(self.viewer, width)]

    def redraw(self, *, only_cursor: bool = False) -> None:
        super().redraw(only_cursor=only_cursor)
        if self.is_mounted and (hints := self.hints()) != self._hints:
            self._hints = hints
            self.footer.refresh()

    def say(self, text: str, role: str = "accent") -> None:
        self.notice = [[(text, role)]]

    def say_still_checking(self) -> None:
        self.say("The patch is still being checked.", "dim")

    def complain(self, error: InputError) -> None:
        self.notice = error_lines(error, "error")

    @property
    def notice(self) -> list[Line]:
        """Return the lines that are shown above the findings until the next step."""
        return self._notice

    @notice.setter
    def notice(self, lines: list[Line]) -> None:
        self._notice = lines
        if lines:
            if self.zoomed not in (None, self.findings):
                self.notify("\n".join(map(plain, lines)), markup=False)
            self.footer.refresh()
            self.redraw()

    def go(self, number: int) -> None:
        if not self.viewer.is_veiled:
            self.viewer.go(number)
            self.notice = []
            self.redraw()

    def remove_editor(self) -> None:
        if self.editor:
            self.editor.remove()
            self.editor, self.problem = None, []
            self.show_editor(False)
            self.screen.set_focus(self.ops)
            self.redraw()

    def work(
        self,
        label: str,
        compute: Callable[[], Result],
        then: Callable[[Result], object],
        failed: Callable[[InputError], object] | None = None,
    ) -> None:
        """Start a job, unless one is running, so that a held key never queues up."""
        if not self.is_busy:
            self.job = Job(self, label, compute, then, failed or self.complain)
            self.job.start()
            self._tick()
        elif not self.viewer.is_checked:
            self.say_still_checking()

    def _tick(self) -> None:
        self.footer.refresh()
        if self.is_busy:
            self.set_timer(0.1, self._tick)

    def change(
        self,
        change: Callable[[Session], object],
        then: Callable[[], object] = lambda: None,
        failed: Callable[[InputError], object] | None = None,
        label: str = "Replaying",
    ) -> None:
        """Change the session. Until its new run is ready, the old one stays on screen."""

        def arrive(prepared: Prepared) -> None:
            self.adopt(prepared)
            then()

        self.work(label, partial(self._prepare, change), arrive, failed)

    def change_at_once(
        self,
        change: Callable[[Session], object],
        then: Callable[[], object] = lambda: None,
        failed: Callable[[InputError], object] | None = None,
        label: str = "Replaying",
    ) -> None:
        """Make a change. In a long patch, show this step's new state first, and check the rest behind it."""

        def arrive(begun: tuple[Session, Run]) -> None:
            keep = self.view_keeper()
            self.viewer.adopt_begun(*begun)
            keep()
            self.notice = []
            self.redraw()
            then()
            self.call_after_refresh(self._check)

        if self.viewer.is_long:
            self.work(label, partial(self.viewer.begin, change), arrive, failed)
        else:
            self.change(change, then, failed, label)

    def _prepare(self, change: Callable[[Session], object]) -> Prepared:
        prepared = self.viewer.prepare(change)
        run = prepared.session.run
        op_excerpt(run, min(len(run.timeline.ops), 1), prepared.session.show_secrets)  # the first is the slow one
        return prepared

    def _check(self) -> None:
        def arrive(prepared: Prepared) -> None:
            keep, notice = self.view_keeper(), self.notice
            self.adopt(prepared)
            keep()
            self.notice = notice

        self.work("Checking", partial(self._prepare, lambda _: None), arrive)

    def adopt(self, prepared: Prepared) -> None:
        """Show a new run. The cursor stays on its op and on its node."""
        viewer = self.viewer
        identity = viewer.scene.node.identity if self.pane in self.trees and viewer.is_checked else None
        viewer.adopt(prepared)
        if identity is not None:
            viewer.scene.reveal(viewer.scene.root.descend(identity, AFTER))
        self.notice = []
        self.redraw()
