"""The rows of the debugger's two trees: their signs, their indentation, and what stands in for a missing tree."""

from typing import NamedTuple

from jpdebug.analysis.run import result_of
from jpdebug.model.values import ABSENT
from jpdebug.model.words import capitalised
from jpdebug.view.alignment import AFTER, BEFORE
from jpdebug.view.lines import Line, wrapped
from jpdebug.view.nodes import Node, TextLine
from jpdebug.view.outline import pinned_line, row_line
from jpdebug.view.viewer import Viewer


class Indentation(NamedTuple):
    from_depth: int = 0
    step: int = 2
    pinned: int | None = None
    """The row that the ancestors of the next are drawn over."""


def _levels_in(width: int) -> int:
    """Return how many levels a tree can indent, and still have room for what is at the cursor."""
    return max(width - 24, 2)


def instead_of_tree(viewer: Viewer, side: int, width: int) -> list[Line] | None:
    """Return what a side says where it has no document. A partial document is never shown as a result."""
    run = viewer.run
    if viewer.is_veiled:
        return [[], [(" ?", "accent bold")]] if side == AFTER else None
    if run.timeline.is_partial and (viewer.is_whole or viewer.step > run.timeline.applied):
        return [[], [(" Not reached yet…", "dim")]]
    stopped = viewer.timeline.stopped
    number = stopped.number if stopped else 0
    if viewer.is_whole:
        if result_of(run) is not ABSENT:
            return None
        number = run.failed_op or number
    elif stopped is None or viewer.step < number:
        return None
    elif viewer.step > number:
        return wrapped([[], [(f" Not run: the patch stops at op {number}.", "dim")]], width, 1)
    if side == BEFORE:
        return None
    if not number and run.case.is_unfinished:
        words = " No op here fails. But the build fails, or a patch cannot be read, so there is no result."
        return wrapped([[(words, "dim")]], width, 1)
    cause = next((finding for finding in viewer.by_op.get(number, ()) if finding.is_alarm), None)
    why: Line = [(f" ✗ {capitalised(cause.message) if cause else f'Op {number} fails.'}", "error")]
    return wrapped([why, [], [(" A patch is atomic, so there is no result.", "dim")]], width, 1)


def tree_line(viewer: Viewer, index: int, side: int, width: int, indentation: Indentation) -> Line:
    """Draw one side of a row, with the sign of any finding or watch on its node."""
    node, is_open = viewer.scene.outline.row(index)
    if index == indentation.pinned:
        return pinned_line(viewer.scene.outline.row(index + 1)[0], side, width)
    indent = (node.depth - indentation.from_depth) * indentation.step
    if viewer.is_veiled:
        return row_line(node, is_open, side, width, indent)
    if side == BEFORE and (written := index_once(viewer, node)) is not None:
        remark = f" was index {written}" if width >= 34 else f" was {written}"
        return row_line(node, is_open, side, width, indent, ("?", "warning"), [(remark, "warning bold")])
    return row_line(node, is_open, side, width, indent, _flag(viewer, node, side))


def index_once(viewer: Viewer, node: Node) -> int | None:
    """Return the index that the current op gives, if a finding says that it used to find this element."""
    is_element = type(node.keys[BEFORE]) is int and not isinstance(node, TextLine)
    if not is_element or viewer.is_whole or viewer.half == 2:
        return None
    for finding in viewer.by_op.get(viewer.step, ()):
        if finding.meant and finding.meant.path == node.path(BEFORE):
            return finding.meant.written
    return None


def outermost_row(viewer: Viewer, width: int) -> int:
    """Return the row of the cursor's outermost ancestor that a pane so wide has room to indent from."""
    scene = viewer.scene
    lineage = [scene.root, *scene.node.lineage()]
    return scene.outline.index_of(lineage[max(len(lineage) - 1 - _levels_in(width), 0)])


def indentation_of(viewer: Viewer, rows: range, width: int) -> Indentation:
    """Work out how to indent these rows.

    Ancestors that are out of view are pinned to the first row, and give up their indentation.
    """
    scene, outline = viewer.scene, viewer.scene.outline
    can_pin = len(rows) > 3 and 0 < rows.start < len(outline) - 1 and rows.start != scene.cursor
    pinned = rows.start if can_pin and outline.row(rows.start + 1)[0].depth > 1 else None
    depths = (outline.row(index)[0].depth for index in rows if index < len(outline) and index != pinned)
    from_depth = max(min(depths, default=0), scene.node.depth - _levels_in(width))
    return Indentation(from_depth, 2 if 2 * (scene.node.depth - from_depth) <= width - 24 else 1, pinned)


def _flag(viewer: Viewer, node: Node, side: int) -> tuple[str, str] | None:
    """Return the sign and the role that take the place of the sign of a node's change."""
    stopped = viewer.run.timeline.stopped
    failure = stopped.failure if stopped and stopped.number == viewer.step else None
    if failure and not viewer.is_whole:
        return ("✗", "error") if node.identity == failure.identity else None
    if side == AFTER and node.identity in viewer.marks:
        return "≠", "warning"
    if node.mark in ("", "inside") and viewer.watches and viewer.watched_at(node):
        return "◉", "accent"
    return None
