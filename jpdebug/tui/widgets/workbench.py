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
from jpdebug.model.values import ABSENT
from jpdebug.model.words import show
from jpdebug.session import Session
from jpdebug.tui.jobs import Job
from jpdebug.tui.widgets.panes import Bar, Footer, OpsPane, Pane, SourcePane, TextPane, TreePane, TreeScroll
from jpdebug.view.excerpts import Excerpt, op_excerpt
from jpdebug.view.keys import Action, Hints, hint_line, hints_of, offered
from jpdebug.view.lines import Line, cells, error_lines, fit, plain, wrapped
from jpdebug.view.nodes import AFTER, BEFORE, TextLine
from jpdebug.view.viewer import Prepared, Viewer

if TYPE_CHECKING:  # Textual's text area is slow to import
    from jpdebug.tui.widgets.editor import PatchEditor

Result = TypeVar("Result")

_BORDER = 2
_WIDE, _VERY_WIDE = 140, 170
_VERY_WIDE_OPS_SHARE = 0.44
_TALL, _VERY_TALL = 30, 40
_SAMPLED_OPS = 40
_MOST_LOWER_ROWS = 17
_MOST_OF_A_VALUE = 2000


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
    Workbench #findings, Workbench #value { padding: 0 0 0 1; }
    Workbench .beside { layout: horizontal; }
    Workbench .beside #details { width: 2fr; }
    Workbench .beside #findings { width: 3fr; }
    """
    OPS_SHARE, FINDINGS_SHARE = 0.36, 0.38
    """The most that the op list takes of the width, and that the findings take of the height."""

    class Opened(Message):
        """Asks for another debugger over this one."""

        def __init__(self, bench: "Workbench") -> None:
            super().__init__()
            self.bench = bench

    def __init__(self, session: Session, *, is_practice: bool = False) -> None:
        super().__init__()
        self.viewer = viewer = Viewer(session)
        self.is_practice = is_practice
        self._notice: list[Line] = []
        self.problem: list[Line] = []
        """Shown until it is put right: text that does not read, or a file that changed."""
        self.editor_failure: list[Line] | None = None
        """A notice that outlasts the reload of what $EDITOR wrote."""
        self.editor: PatchEditor | None = None
        self.draft: tuple[int, str] | None = None
        """While $EDITOR runs on a temporary file: which patch that holds, and its path."""
        self.job: Job[Any] | None = None
        self.frozen_at = 0
        """How many of a capture's ops the garbage collector has been told to leave alone."""
        self.seeks_ops = False
        self.shows_story = bool(session.case.story.text)
        self.zoomed: Pane | None = None
        self.panes: list[Pane] = []
        """The panes that there is room for, even while one is zoomed."""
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
        self.value = TextPane(self._value_lines, "Value at the cursor", "value")
        self.details = Container(self.source, self.value, id="details")
        self.lower = Container(self.details, self.findings, id="lower")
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
        """Share the terminal among the panes. A step never does this, so the borders hold still."""
        width, height = self.app.size  # which is known before the first layout
        story_rows = 0
        if self.shows_story:
            story_rows = min(len(self.viewer.story(width - 2)), height // (5 if height >= _TALL else 8))
        is_editing = bool(self.editor and self.editor.display)
        is_beside = width >= _VERY_WIDE
        has_room = is_beside or height >= (_VERY_TALL if story_rows else _TALL)
        wanted = {
            self.ops: not is_editing,
            self.trees[BEFORE]: not is_editing or self.is_practice or width >= _WIDE,
            self.trees[AFTER]: True,
            self.source: has_room and not is_editing and self.has_source,
            self.value: is_beside and height >= _VERY_TALL and not is_editing and not self.is_practice,
            self.findings: True,
        }
        self.panes = [pane for pane, is_wanted in wanted.items() if is_wanted]
        if self.zoomed not in self.panes:
            self.zoomed = None
        zoomed = self.zoomed
        for pane in wanted:
            pane.display = pane is zoomed if zoomed else pane in self.panes
        self.upper.display = zoomed not in (self.source, self.value, self.findings)
        self.details.display = self.source.display or self.value.display
        self.lower.display = self.details.display or self.findings.display
        self.lower.set_class(is_beside, "beside")
        self.story.display = bool(story_rows) and not zoomed
        self.story.styles.height = story_rows
        ops_share = _VERY_WIDE_OPS_SHARE if is_beside else self.OPS_SHARE
        self.ops.styles.width = "1fr" if zoomed else min(self._ops_width(), int(width * ops_share))
        source_rows = 0
        if wanted[self.source] and not is_beside:
            source_rows = self._source_rows(height // 7) + _BORDER
        findings_rows = min(int(height * self.FINDINGS_SHARE), _MOST_LOWER_ROWS) - source_rows // 2
        self.details.styles.height = "1fr" if zoomed or is_beside else source_rows
        self.lower.styles.height = "1fr" if zoomed else source_rows + max(findings_rows, _BORDER + 1)
        self._arranged_for = self._subject
        if self.source.display:
            self.source.update()

    @property
    def _subject(self) -> object:
        """Return what tells one case's layout from another's. Steps, skips and edits leave it as it is."""
        case = self.viewer.run.case
        return case.title, case.story, self.has_source

    def _ops_width(self) -> int:
        if self.ops.count() > _SAMPLED_OPS or self.viewer.run.case.source.can_grow:
            return self.app.size.width // 3
        lines = (self.ops.line(row, 200) for row in range(self.ops.count()))
        widest = max(sum(cells(text) for text, role in line if role or text.strip()) for line in lines)
        return max(widest + _BORDER + 3, 34, self.app.size.width // 4)

    def _source_rows(self, most: int) -> int:
        if self.viewer.last_step > _SAMPLED_OPS:
            return most
        longest = max(len(self.excerpt(number).texts) for number in range(1, self.viewer.last_step + 1))
        return min(max(longest, 1), most)

    def _follow_the_op(self) -> None:
        """Show the current op's source and keys. This cannot wait until idle, or a step would take two frames."""
        if self._arranged_for != self._subject:
            self.lay_out()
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
        """Return an op's text. Finding its place in a long patch is slow, so that waits for the check."""
        return op_excerpt(self.viewer.run, number if self.viewer.is_checked else 0, self.session.show_secrets)

    def _story_lines(self, width: int) -> list[Line]:
        lines, rows = self.viewer.story(width), self.story.size.height
        if len(lines) > rows > 0:
            lines[rows - 1] = fit(lines[rows - 1], width, [(" ?", "accent bold"), (" has the rest", "dim")])
        return lines

    def _value_lines(self, width: int) -> list[Line]:
        """Return each side's value at the cursor, which a row of a tree may have to cut short."""
        viewer, node = self.viewer, self.viewer.scene.node
        if isinstance(node, TextLine) and node.parent:
            node = node.parent
        lines: list[Line] = []
        for side, title in enumerate(viewer.titles):
            if node.values[side] is not ABSENT and viewer.instead_of_tree(side, width) is None:
                lines.append([(f"{title}: ", "dim"), (show(node.values[side], _MOST_OF_A_VALUE), "")])
        return wrapped(lines, width)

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

    def _footer_line(self, width: int) -> Line:
        if self.is_busy and self.job:
            key, verb = ("   Esc", " cancels") if self.viewer.is_checked else ("   q", " quits")
            return [(f" {self.job.status}", "warning"), (key, "accent bold"), (verb, "dim")]
        self._hints = self.hints()
        return hint_line(self._hints, width)

    def explanation(self, width: int) -> Sequence[Line]:
        return [*wrapped([*self.problem, *self.notice], width), *self.viewer.explanation(width)]

    def _retitle(self) -> None:
        for pane, title in zip(self.trees, self.viewer.titles, strict=True):
            if pane.border_title != title:
                pane.border_title = title

    def redraw(self, *, only_cursor: bool = False) -> None:
        """Mark widgets as stale. Their rows are made when they are painted, so a held key never queues up."""
        for widget in (self.status, *self.trees):
            widget.refresh(widget.size.region)  # not its border
        self.value.update()
        if not only_cursor:
            self.ops.refresh(self.ops.size.region)
            self._retitle()
            self.findings.update()
        if self.is_mounted:
            self._follow_the_op()

    def say(self, text: str, role: str = "accent") -> None:
        self.notice = [[(text, role)]]

    def say_still_checking(self) -> None:
        self.say("The patch is still being checked.", "dim")

    def complain(self, error: InputError) -> None:
        self.notice = error_lines(error, "error")

    @property
    def notice(self) -> list[Line]:
        """The lines that are shown above the findings until the next step."""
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
        """Show or hide the editor, which takes the place of the op list."""
        if self.editor:
            self.editor.display = is_shown
        self.zoom(None)
        if self.editor and is_shown:
            self.editor.focus()
        else:
            self.ops.focus()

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
        """Return a function that puts the trees back on this node and at this height after a change."""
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
        """Show a new run. The cursor stays on its op and on its node."""
        viewer = self.viewer
        identity = viewer.scene.node.identity if self.pane in self.trees and viewer.is_checked else None
        viewer.adopt(prepared)
        if identity is not None:
            viewer.scene.reveal(viewer.scene.find_identity(identity))
        self.notice = []
        self.redraw()
