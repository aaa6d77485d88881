"""The debugger's panes around one viewer: which of them are shown, how large they are, and which has the focus."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.widget import Widget

from jpdebug.model.values import ABSENT
from jpdebug.model.words import show
from jpdebug.tui.widgets.bars import Bar, Footer
from jpdebug.tui.widgets.panes import OpsPane, Pane, SourcePane, TextPane
from jpdebug.tui.widgets.tree_pane import TreePane, TreeScroll
from jpdebug.view.alignment import AFTER, BEFORE
from jpdebug.view.commentary import status_lines, story_lines
from jpdebug.view.excerpts import Excerpt, op_excerpt
from jpdebug.view.lines import Line, cells, fit, wrapped
from jpdebug.view.tree_rows import instead_of_tree
from jpdebug.view.viewer import Viewer

if TYPE_CHECKING:  # Textual's text area is slow to import
    from jpdebug.tui.widgets.editor import PatchEditor

_BORDER = 2
_WIDE, _VERY_WIDE = 140, 170
_VERY_WIDE_OPS_SHARE = 0.44
_TALL, _VERY_TALL = 30, 40
_SAMPLED_OPS = 40
_MOST_LOWER_ROWS = 17
_MOST_OF_A_VALUE = 2000


class PaneLayout(Widget):
    """The half of a workbench that arranges its panes and keeps them up to date."""

    DEFAULT_CSS = """
    PaneLayout #status { height: 2; background: $panel; }
    PaneLayout #story { height: 3; padding: 0 1; }
    PaneLayout #footer { background: $panel; }
    PaneLayout #panes { height: 1fr; }
    PaneLayout #ops, PaneLayout #after { width: 35fr; }
    PaneLayout #editor { width: 80fr; }
    PaneLayout #before { width: 30fr; }
    PaneLayout #lower { height: 4; }
    PaneLayout #findings, PaneLayout #value { padding: 0 0 0 1; }
    PaneLayout .beside { layout: horizontal; }
    PaneLayout .beside #details { width: 2fr; }
    PaneLayout .beside #findings { width: 3fr; }
    """
    OPS_SHARE, FINDINGS_SHARE = 0.36, 0.38
    """The most that the op list takes of the width, and that the findings take of the height."""

    def __init__(self, viewer: Viewer, is_practice: bool) -> None:
        super().__init__()
        self.viewer, self.is_practice = viewer, is_practice
        self.editor: PatchEditor | None = None
        self.shows_story = bool(viewer.session.case.story.text)
        self.zoomed: Pane | None = None
        self.panes: list[Pane] = []
        """The panes that there is room for, even while one is zoomed."""
        self._arranged_for: object = None
        self._scroll = scroll = TreeScroll(lambda: self.redraw(only_cursor=True))
        self.ops = OpsPane(viewer, self.go)
        self.trees = TreePane(viewer, BEFORE, scroll, "before"), TreePane(viewer, AFTER, scroll, "after")
        self.findings = TextPane(self.explanation, "What happens", "findings")
        self.status = Bar(partial(status_lines, viewer), "status")
        self.story = Bar(self._story_lines, "story")
        self.source = SourcePane(lambda: self.excerpt(viewer.step), "source")
        self.upper = Horizontal(self.ops, *self.trees, id="panes")
        self.value = TextPane(self._value_lines, "Value at the cursor", "value")
        self.details = Container(self.source, self.value, id="details")
        self.lower = Container(self.details, self.findings, id="lower")
        self.footer = Footer(self.footer_line)
        self._retitle()

    @abstractmethod
    def go(self, number: int) -> None: ...

    @abstractmethod
    def explanation(self, width: int) -> Sequence[Line]: ...

    @abstractmethod
    def footer_line(self, width: int) -> Line: ...

    def compose(self) -> ComposeResult:
        yield from (self.status, self.story, self.upper, self.lower, self.footer)

    def on_resize(self) -> None:
        self.lay_out()

    def lay_out(self) -> None:
        """Share the terminal among the panes. A step never does this, so the borders hold still."""
        width, height = self.app.size  # which is known before the first layout
        story_rows = 0
        if self.shows_story:
            story_rows = min(len(story_lines(self.viewer, width - 2)), height // (5 if height >= _TALL else 8))
        is_editing = bool(self.editor and self.editor.display)
        is_beside = width >= _VERY_WIDE
        has_room = is_beside or height >= (_VERY_TALL if story_rows else _TALL)
        has_room_for_value = is_beside and height >= _VERY_TALL
        wanted = {
            self.ops: not is_editing,
            self.trees[BEFORE]: not is_editing or self.is_practice or width >= _WIDE,
            self.trees[AFTER]: True,
            self.source: has_room and not is_editing and self.has_source,
            self.value: has_room_for_value and not is_editing and not self.is_practice,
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

    @property
    def has_source(self) -> bool:
        return self.viewer.last_step > 0 and bool(self.viewer.run.case.patches)

    def excerpt(self, number: int) -> Excerpt:
        """Return an op's text. Finding its place in a long patch is slow, so that waits for the check."""
        return op_excerpt(self.viewer.run, number if self.viewer.is_checked else 0, self.viewer.session.show_secrets)

    def _story_lines(self, width: int) -> list[Line]:
        lines, rows = story_lines(self.viewer, width), self.story.size.height
        if len(lines) > rows > 0:
            lines[rows - 1] = fit(lines[rows - 1], width, [(" ?", "accent bold"), (" has the rest", "dim")])
        return lines

    def _value_lines(self, width: int) -> list[Line]:
        """Return each side's value at the cursor, which a row of a tree may have to cut short."""
        viewer, node = self.viewer, self.viewer.scene.node
        lines: list[Line] = []
        for side, title in enumerate(viewer.titles):
            if node.values[side] is not ABSENT and instead_of_tree(viewer, side, width) is None:
                lines.append([(f"{title}: ", "dim"), (show(node.values[side], _MOST_OF_A_VALUE), "")])
        return wrapped(lines, width)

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
        if self.is_mounted:  # This cannot wait until idle, or a step would take two frames.
            if self._arranged_for != self._subject:
                self.lay_out()
            if self.source.display:
                self.source.update()

    def zoom(self, pane: Pane | None) -> None:
        self.zoomed = pane
        self.lay_out()
        self.footer.refresh()

    @property
    def pane(self) -> Pane:
        return self.screen.focused if isinstance(self.screen.focused, Pane) else self.ops

    def focus_pane(self, pane: Pane) -> None:
        if self.zoomed and pane is not self.zoomed:
            self.zoom(pane)
        self.screen.set_focus(pane)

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

    def view_keeper(self) -> Callable[[], None]:
        """Return a function that puts the trees back on this node and at this height after a change."""
        viewer, scroll = self.viewer, self._scroll
        old, step = viewer.scene, viewer.step
        identity, row = old.node.identity, old.cursor - scroll.top

        def keep() -> None:
            if viewer.step == step:
                scene = viewer.scene
                scene.open_as(old)
                scene.reveal(scene.root.descend(identity, AFTER))
                scroll.top, scroll.shown = scene.cursor - row, (scene, scene.cursor, self.trees[AFTER].size.height)

        return keep
