"""The trees of a page: the document before and after one step, or after all of them."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import takewhile

from jpdebug.elements.keys import natural_name
from jpdebug.engine.draft import identify
from jpdebug.model.effect import REMOVED
from jpdebug.model.values import ABSENT
from jpdebug.model.words import count
from jpdebug.report.page.branches import LONGEST_ROW, Branches, can_unfold
from jpdebug.report.page.markup import block, cells, left_out, parts_of, prose, spans, tag, text
from jpdebug.view.alignment import AFTER, BEFORE
from jpdebug.view.commentary import blame_for_failure
from jpdebug.view.contrast import controller_lines
from jpdebug.view.lines import Line
from jpdebug.view.narration import breadcrumb, half_line, status_of, step_lines
from jpdebug.view.nodes import Node, TextLine
from jpdebug.view.outline import Folds
from jpdebug.view.scene import Scene
from jpdebug.view.tree_rows import Indentation, index_once, instead_of_tree, tree_line
from jpdebug.view.viewer import Viewer

_PREVIEW_WIDTH = 96
_VALUE_WIDTH = 2 * LONGEST_ROW
_UNWRAPPED = 5000
_ALL_ROWS = 14
_MOST_LEVELS = 20
_MOST_ROWS = 48
_ROWS_ABOVE, _ROWS_BELOW = 3, 8


def overview(viewer: Viewer, branches: Branches) -> str:
    """Draw many ops at once. A large document shows only the rows that change."""
    viewer.folds, viewer.only_changes = Folds(), False
    viewer.only_changes = len(viewer.scene.outline) > _ALL_ROWS
    drawn = trees(viewer, branches)
    viewer.only_changes = False
    return drawn


def whole_run(viewer: Viewer, branches: Branches) -> str:
    """Draw the original beside the result, and what a controller does with the patch."""
    viewer.is_whole = True
    drawn = overview(viewer, branches)
    if not viewer.run.controller:
        return drawn
    wide, narrow = (block(map(_without_arrows, controller_lines(viewer.run, width))) for width in (100, 40))
    return drawn + tag("div", "wide", wide) + tag("div", "narrow", narrow)


def _without_arrows(line: Line) -> Line:
    """Take the arrows out of a tree that is only text, since its rows do not unfold."""
    return [(re.sub("^( *)[▸▾] $", r"\1  ", words) if role.startswith("dim") else words, role) for words, role in line]


def narration(viewer: Viewer) -> str:
    """Say what the current op does."""
    step, status = viewer.run.timeline.step(viewer.step), status_of(viewer.run, viewer.step)
    if status in ("failed", "unknown"):
        return prose(blame_for_failure(viewer), "narration")
    if step is None or status != "applied":
        return prose([[(f"Op {viewer.step} is {status}.", "dim")]], "narration")
    if viewer.half:
        return prose([half_line(step, viewer.half)], "narration")
    return prose(step_lines(step, viewer.scene.root.values[AFTER]), "narration")


def trees(viewer: Viewer, branches: Branches) -> str:
    """Draw the document before and after the step. Where nothing has happened yet, there is one tree."""
    is_alone = not (viewer.step or viewer.is_whole)
    instead = [None if viewer.is_veiled else instead_of_tree(viewer, side, _UNWRAPPED) for side in (BEFORE, AFTER)]
    if instead[BEFORE]:
        return ""
    scene = viewer.scene
    sides = (BEFORE,) if is_alone or instead[AFTER] else (BEFORE, AFTER)
    indexes = _rows_to_show(viewer, is_alone)
    top = scene.outline.row(indexes[0])[0]
    titles = ["Document"] if is_alone else [viewer.titles[side] for side in sides]
    rows = [tag("div", "row titles", *(tag("div", "", text(title)) for title in titles))]
    if top.depth > 1:
        way = breadcrumb(scene.root.values[top.side], top.path(top.side)[:-1])
        rows.append(tag("p", "gap code", "in ", spans(way[-_MOST_ROWS:])))
    end = bisect_left(range(len(scene.outline)), True, indexes[-1] + 1, key=lambda row: _is_past(scene, row, top))
    for last, index in zip([indexes[0], *indexes], [*indexes, end], strict=True):
        if index > last + 1:
            rows.append(left_out(count(index - last - 1, "row")))
        if index <= indexes[-1]:
            rows.append(_row(viewer, branches, index, sides, top.depth))
    if viewer.only_changes or len(indexes) < len(scene.outline):
        rows.append(_whole_document(scene, branches, sides))
    no_result = prose((instead[AFTER] or [])[-1:], "narration")
    return tag("div", "trees two" if len(sides) > 1 else "trees", *rows) + no_result


def _whole_document(scene: Scene, branches: Branches, sides: Sequence[int]) -> str:
    """Return a row from which the reader reaches the rows that a step leaves out."""
    words = "the whole document"
    documents = [scene.root.values[side] for side in sides]
    drawn = [branches.if_small(words, document) if can_unfold(document) else None for document in documents]
    if not any(drawn):
        return ""
    return tag("div", "row rest by-after", *(tag("div", "", cells([], each or "", [])) for each in drawn))


def _row(viewer: Viewer, branches: Branches, index: int, sides: Sequence[int], from_depth: int) -> str:
    node, is_open = viewer.scene.outline.row(index)
    indentation = Indentation(max(from_depth, node.depth - _MOST_LEVELS))
    is_preview = not is_open and node.opens
    width = _PREVIEW_WIDTH if is_preview else _VALUE_WIDTH
    lines = [tree_line(viewer, index, side, width, indentation) for side in sides]
    tint = next((role for line in lines for role in line[0][1].split() if role.startswith("on-")), "")
    drawn = []
    for side, line in zip(sides, lines, strict=True):
        if node.values[side] is ABSENT:
            drawn.append(tag("div", "absent"))
        else:
            drawn.append(tag("div", tint, _cell(node, side, line, None if is_open else branches)))
    # Where there is room for one side only, this says which tells more.
    if tint and lines[0] != lines[-1]:
        needed = "both"
    elif not viewer.is_veiled and index_once(viewer, node) is not None:
        needed = "before"
    else:
        needed = "after"
    return tag("div", f"row by-{needed}", *drawn)


def _cell(node: Node, side: int, line: Line, branches: Branches | None) -> str:
    """Draw one side of a row. It has an arrow only if the reader can open it."""
    if isinstance(node, TextLine):
        lead, body, tail = parts_of(line, 2)
        return cells(lead, spans(body), tail)
    (*signs, (indent_and_arrow, _)), body, tail = parts_of(line, 3)
    indent, value = indent_and_arrow[:-2], node.values[side]
    if branches and can_unfold(value) and (branch := branches.if_small(spans(body), value)):
        return cells([*signs, (indent, "")], branch, tail)
    return cells([*signs, (indent, "")], tag("p", "", spans(body)), tail)


def _is_past(scene: Scene, row: int, top: Node) -> bool:
    """Tell whether a row below a node's own is outside that node."""
    if row >= len(scene.outline):
        return True
    way = [each.row for each in scene.outline.row(row)[0].lineage()]
    return way[: top.depth] != [each.row for each in top.lineage()]


def _rows_to_show(viewer: Viewer, is_alone: bool) -> list[int]:
    """Open the nodes that matter, and return the rows that are worth showing."""
    scene, is_overview = viewer.scene, viewer.is_whole or viewer.shows_stage
    if is_alone:
        _unfold(scene, 0, _MOST_ROWS)
    elif not is_overview and scene.node.mark in ("added", "removed"):
        _unfold(scene, scene.cursor, _ROWS_BELOW // 2)
    size = len(scene.outline)
    if is_alone or is_overview or size <= _ALL_ROWS:
        return list(range(min(size, _MOST_ROWS)))
    step, root = viewer.run.timeline.step(viewer.step), scene.root
    effects = step.effects[:2] if step else ()
    nodes = [root.descend(effect.identity, BEFORE if effect.kind == REMOVED else AFTER) for effect in effects]
    meant = [finding.meant.path for finding in viewer.findings_here if finding.meant][:1]
    nodes += [scene.node, *(root.descend(identify(root.values[BEFORE], path), BEFORE) for path in meant)]
    ways = [[scene.outline.index_of(each) for each in (root, *node.lineage())] for node in nodes]
    shared = [rows[0] for rows in zip(*ways, strict=False) if len(set(rows)) == 1 and rows[0] < scene.cursor]
    first = shared[-1] if shared else 0
    top = scene.outline.row(first)[0]
    below = range(scene.cursor + 1, scene.cursor + (_MOST_ROWS if scene.node.is_text else _ROWS_BELOW) + 1)
    rows = {first, *range(scene.cursor - _ROWS_ABOVE, scene.cursor + 1)}
    rows.update(takewhile(lambda row: not _is_past(scene, row, top), below))
    rows.update(row for way in ways for row in way[-_MOST_LEVELS:])
    rows.update([row + 1 for row in rows if row + 2 in rows])  # a gap would take a row too
    return sorted(row for row in rows if row >= first)


def _unfold(scene: Scene, top: int, room: int) -> None:
    """Open what is at and below a row, in order, while there is room."""
    cursor, outermost = scene.cursor, scene.outline.row(top)[0]
    start = len(scene.outline) if top else 0
    for index in range(top, top + room):
        if _is_past(scene, index, outermost):
            break
        node, is_open = scene.outline.row(index)
        is_only_a_name = isinstance(node.keys[node.side], int) and natural_name(node.value) and len(node.value) == 1
        if not node.has_children or is_open or is_only_a_name:
            continue
        if len(scene.outline) - start + len(node.alignment) <= room:
            scene.cursor = index
            scene.fold(True)
    scene.cursor = cursor
