"""The debugger's panes, laid out around one viewer. Actions work on this."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.message import Message
from textual.widget import Widget

from jpdebug.analysis.run import Run
from jpdebug.model.errors import InputError
from jpdebug.session import Session
from jpdebug.tui.jobs import Job
from jpdebug.tui.widgets import layout
from jpdebug.tui.widgets.panes import Bar, OpsPane, Pane, SourcePane, TextPane, TreePane, TreeScroll
from jpdebug.tui.widgets.prompts import Footer
from jpdebug.view.excerpts import Excerpt, op_excerpt
from jpdebug.view.keys import Action, Hints, hint_line, hints_of, offered
from jpdebug.view.lines import Line, error_lines, fit, plain, wrapped
from jpdebug.view.nodes import AFTER, BEFORE
from jpdebug.view.viewer import Prepared, Viewer

if TYPE_CHECKING:  # Textual's text area is slow to import
    from jpdebug.tui.widgets.editor import PatchEditor

Result = TypeVar("Result")


class Workbench(Widget):
    DEFAULT_CSS = """
    Workbench #status { height: 2; background: $panel; }
    Workbench #story { height: 3; padding: 0 1; }
    Workbench #footer { background: $panel; }
    Workbench #panes { height: 1fr; }
    Workbench #ops, Workbench #after { width: 35fr; }
    Workbench #editor { width: 80fr; }
    Workbench #before { width: 30fr; }
    Workbench #lower { height: 4; }
    Workbench #findings { padding: 0 0 0 1; }
    Workbench .beside { layout: horizontal; }
    Workbench .beside #source { width: 2fr; }
    Workbench .beside #findings { width: 3fr; }
    """
    OPS_SHARE, FINDINGS_SHARE = 0.36, 0.34
    """The most that they take of the width and of the height."""

    class Opened(Message):
        """Asks for another debugger over this one."""

        def __init__(self, session: Session) -> None:
            super().__init__()
            self.session = session

    def __init__(self, session: Session, *, is_practice: bool = False) -> None:
        super().__init__()
        self.viewer = viewer = Viewer(session)
        self.is_practice = is_practice
        self._notice: list[Line] = []
        self.problem: list[Line] = []
        """Said until it is put right: text that does not read, or a file that changed."""
        self.editor_failure: list[Line] | None = None
        """A notice that outlasts the reload of what $EDITOR wrote."""
        self.editor: PatchEditor | None = None
        self.draft: tuple[int, str] | None = None
        """While $EDITOR runs on a temporary file: which patch that holds, and its path."""
        self.job: Job[Any] | None = None
        self.frozen_at = 0
        """How many of a capture's ops the garbage collector has been told to leave alone."""
        self.seeks_ops = False
        self.tells_story = bool(session.case.story.text)
        self.zoomed: Pane | None = None
        self.panes: list[Pane] = []
        """Those that there is room for, even while one is zoomed."""
        self.story_rows = self.source_rows = self.findings_rows = 0
        self._arranged_for: object = None
        self._hints: Hints = []
        self._scroll = scroll = TreeScroll(lambda: self.redraw(only_cursor=True))
        self.ops = OpsPane(viewer, self.go)
        self.trees = TreePane(viewer, BEFORE, scroll, "before"), TreePane(viewer, AFTER, scroll, "after")
        self.findings = TextPane(self.explanation, "What happens", "findings")
        self.status = Bar(viewer.status, "status")
        self.story = Bar(self._story_lines, "story")
        self.source = SourcePane(lambda: self.excerpt(viewer.step), "source")
        self.upper = Horizontal(self.ops, *self.trees, id="panes")
        self.lower = Container(self.source, self.findings, id="lower")
        self.footer = Footer(self._footer_line)
        self._retitle()

    def compose(self) -> ComposeResult:
        yield from (self.status, self.story, self.upper, self.lower, self.footer)

    def on_mount(self) -> None:
        self.lay_out()
        if not self.viewer.is_checked:
            self.call_after_refresh(self._check)

    def on_resize(self) -> None:
        self.lay_out()

    def lay_out(self) -> None:
        layout.arrange(self)
        self._arranged_for = self.viewer.findings
        if self.source.display:
            self.source.update()

    def _follow_the_op(self) -> None:
        """Now and not when idle, or a step would take two frames."""
        if self._arranged_for is not self.viewer.findings:
            self.lay_out()
        layout.fit_findings(self)
        if self.source.display:
            self.source.update()
        if (hints := self.hints()) != self._hints:
            self._hints = hints
            self.footer.refresh()

    def zoom(self, pane: Pane | None) -> None:
        self.zoomed = pane
        self.lay_out()
        self.footer.refresh()

    def focus_pane(self, pane: Pane) -> None:
        if self.zoomed and pane is not self.zoomed:
            self.zoom(pane)
        self.screen.set_focus(pane)

    @property
    def has_source(self) -> bool:
        return self.viewer.last_step > 0 and bool(self.viewer.run.case.patches)

    def excerpt(self, number: int) -> Excerpt:
        """Finding the places in a long patch is slow, so that waits for the check."""
        return op_excerpt(self.viewer.run, number * self.viewer.is_checked, self.session.show_secrets)

    def _story_lines(self, width: int) -> list[Line]:
        lines, rows = self.viewer.story(width), self.story.size.height
        if len(lines) > rows > 0:
            lines[rows - 1] = fit(lines[rows - 1], width, [(" ?", "accent bold"), (" has the rest", "dim")])
        return lines

    def on_descendant_focus(self) -> None:
        self.footer.refresh()

    def on_unmount(self) -> None:
        if self.job:
            self.job.cancel()

    @property
    def session(self) -> Session:
        return self.viewer.session

    @property
    def pane(self) -> Pane:
        return self.screen.focused if isinstance(self.screen.focused, Pane) else self.ops

    @property
    def is_busy(self) -> bool:
        return self.job is not None and not self.job.is_over

    @property
    def has_unsaved_edits(self) -> bool:
        return not self.is_practice and bool((self.editor and self.editor.is_ahead) or self.session.unsaved)

    def allows(self, action: str) -> bool:
        return True

    def hints(self) -> Hints:
        if self.editor and self.editor.has_focus:
            return [("Tab", "the trees"), ("Ctrl-Z", "undo typing"), ("Ctrl-S", "save"), ("Esc", "close the editor")]
        return hints_of(self.offered())

    def offered(self) -> list[Action]:
        in_stages = self.pane is self.ops and self.ops.stages.group_of(self.viewer.step) is not None
        actions = offered(
            self.viewer, in_tree=self.pane in self.trees, in_stages=in_stages, is_zoomed=bool(self.zoomed)
        )
        return [action for action in actions if self.allows(action.name.partition("(")[0].partition(".")[2])]

    def _footer_line(self, width: int) -> Line:
        if self.is_busy and self.job:
            way_out = ("   Esc", " cancels") if self.viewer.is_checked else ("   q", " quits")
            return [(f" {self.job.status}", "warning"), (way_out[0], "accent bold"), (way_out[1], "dim")]
        self._hints = self.hints()
        return hint_line(self._hints, width)

    def explanation(self, width: int) -> Sequence[Line]:
        return [*wrapped([*self.problem, *self.notice], width), *self.viewer.explanation(width)]

    def _retitle(self) -> None:
        for pane, title in zip(self.trees, self.viewer.titles, strict=True):
            if pane.border_title != title:
                pane.border_title = title

    def redraw(self, *, only_cursor: bool = False) -> None:
        """Marks widgets as stale. Their rows are made when they are painted, so a held key never queues up."""
        for widget in (self.status, *self.trees) if only_cursor else (self.status, *self.trees, self.ops):
            widget.refresh(widget.size.region)  # not its border
        if not only_cursor:
            self._retitle()
            self.findings.update()
        if self.is_mounted:
            self._follow_the_op()

    def say(self, text: str, role: str = "accent") -> None:
        self.notice = [[(text, role)]]

    def complain(self, error: InputError) -> None:
        self.notice = error_lines(error, "error")

    @property
    def notice(self) -> list[Line]:
        """Said once, above the findings, until the next step."""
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

    def focus_tree(self) -> None:
        if self.pane not in self.trees:
            self.focus_pane(self.trees[BEFORE if self.trees[BEFORE] in self.panes else AFTER])

    def show_editor(self, is_shown: bool) -> None:
        """In the place of the op list."""
        if self.editor:
            self.editor.display = is_shown
        self.zoom(None)
        (self.editor if self.editor and is_shown else self.ops).focus()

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
        """One job at a time. Asking for another meanwhile does nothing, so a held key never queues up."""
        if not self.is_busy:
            self.job = Job(self, label, compute, then, failed or self.complain)
            self.job.start()
            self._tick()
        elif not self.viewer.is_checked:
            self.say("The patch is still being checked.", "dim")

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
        """In a long patch, show this step's new state first, and check the rest behind it."""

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

    def view_keeper(self) -> Callable[[], None]:
        """What puts the trees back as they are now, on this node and at this height, after a change."""
        viewer, scroll = self.viewer, self._scroll
        old, step = viewer.scene, viewer.step
        identity, row = old.node.identity, old.cursor - scroll.top

        def keep() -> None:
            if viewer.step == step:
                scene = viewer.scene
                scene.open_as(old)
                scene.reveal(scene.find_identity(identity))
                scroll.top, scroll.shown = scene.cursor - row, (scene, scene.cursor, self.trees[AFTER].size.height)

        return keep

    def adopt(self, prepared: Prepared) -> None:
        """The cursor stays on its op and on its node."""
        viewer = self.viewer
        identity = viewer.scene.node.identity if self.pane in self.trees and viewer.is_checked else None
        viewer.adopt(prepared)
        if identity is not None:
            viewer.scene.reveal(viewer.scene.find_identity(identity))
        self.notice = []
        self.redraw()
