"""What a viewer shows of one step: the words, the two trees, and an array's timeline."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from copy import copy
from itertools import takewhile

from jpdebug.analysis.history import Anchor
from jpdebug.analysis.run import Run
from jpdebug.elements.keys import natural_name
from jpdebug.engine.draft import identify
from jpdebug.model.effect import REMOVED
from jpdebug.model.finding import Finding, in_order
from jpdebug.model.values import ABSENT, Path
from jpdebug.model.words import count
from jpdebug.report.page.markup import block, cells, prose, spans, tag, text
from jpdebug.session import Session
from jpdebug.view.contrast import controller_lines
from jpdebug.view.findings import finding_lines
from jpdebug.view.history import ArrayTimeline
from jpdebug.view.lines import Line
from jpdebug.view.narration import breadcrumb, status_of, told_of
from jpdebug.view.nodes import AFTER, BEFORE, Node, TextLine
from jpdebug.view.outline import Folds
from jpdebug.view.scene import Scene
from jpdebug.view.viewer import Indentation, Prepared, Viewer

_WIDTH = 96
_UNWRAPPED = 5000
_ALL_ROWS = 14
_MOST_LEVELS = 20
_MOST_ROWS = 48
_ROWS_ABOVE, _ROWS_BELOW = 3, 8
_MOST_FINDINGS = 8
_MOST_TIMELINES = 4
_TIMELINE_WIDTH = 120


def viewer_of(run: Run, findings: Sequence[Finding]) -> Viewer:
    run = copy(run)
    run.findings = list(findings)
    viewer = Viewer(session := Session.of_run(run))
    viewer.adopt(Prepared(session, run.findings, {}))
    return viewer


def finding_cards(run: Run | None, findings: Sequence[Finding], most: int = _MOST_FINDINGS) -> str:
    cards = []
    for finding in sorted(in_order(findings), key=lambda finding: not finding.is_alarm)[:most]:
        first, *rest = finding_lines(run, finding)
        details = (prose([line], "fix" if finding.fix and line is rest[-1] else "code") for line in rest)
        cards.append(tag("div", f"finding is-{finding.severity}", prose([first]), *details))
    more = len(findings) - len(cards)
    return "".join(cards) + (left_out(count(more, "more finding")) if more else "")


def left_out(what: str) -> str:
    return tag("p", "gap", text(f"⋯ {what} left out"))


def step_section(name: str, title: str, heading: Line, *content: str, classes: str = "", causes: str = "") -> str:
    own_link = tag("a", "number", text(title), href=f"#{name}", title="The link to this step")
    top = tag("h2", "", own_link, tag("span", "code", spans(heading)))
    return tag("section", f"step {classes}", top, *content, id=name, data_title=title, data_causes=causes) + "\n"


def whole_run(viewer: Viewer) -> str:
    viewer.is_whole, viewer.folds = True, Folds()
    viewer.only_changes = len(viewer.scene.outline) > _ALL_ROWS
    controller = controller_lines(viewer.run, 100)
    return trees(viewer) + (block(controller) if controller else "")


def narration(viewer: Viewer) -> str:
    step, status = viewer.run.timeline.step(viewer.step), status_of(viewer.run, viewer.step)
    if step and status == "applied":
        return prose(told_of(step, None if viewer.half else viewer.scene.root.values[AFTER]), "told")
    return prose([[(f"Op {viewer.step} is {status}.", "dim")]] * (status not in ("failed", "unknown")), "told")


def trees(viewer: Viewer) -> str:
    """Where nothing has happened yet, there is one tree."""
    is_alone = viewer.is_veiled or not (viewer.step or viewer.is_whole)
    instead = [None if viewer.is_veiled else viewer.instead_of_tree(side, _UNWRAPPED) for side in (BEFORE, AFTER)]
    if instead[BEFORE]:
        return ""
    scene, sides = viewer.scene, (BEFORE,) if is_alone or instead[AFTER] else (BEFORE, AFTER)
    indexes = _rows_to_show(viewer, is_alone)
    top = scene.outline.row(indexes[0])[0]
    titles = ["Document"] if is_alone else [viewer.titles[side] for side in sides]
    rows = [tag("div", "row titles", *(tag("div", "", text(title)) for title in titles))]
    if top.depth > 1:
        way = breadcrumb(scene.root.values[top.side], top.path(top.side)[:-1])
        rows.append(tag("p", "gap code", "in ", spans(way[-_MOST_ROWS:])))
    end = bisect_left(range(len(scene.outline)), True, indexes[-1] + 1, key=lambda row: _is_past(scene, row, top))
    for last, index in zip([indexes[0], *indexes], [*indexes, end], strict=True):
        rows += [left_out(count(index - last - 1, "row"))] if index > last + 1 else []
        rows += [_row(viewer, index, sides, top.depth)] if index <= indexes[-1] else []
    return tag("div", "trees" + " two" * (len(sides) > 1), *rows) + prose((instead[AFTER] or [])[-1:], "told")


def _is_past(scene: Scene, row: int, top: Node) -> bool:
    """Whether a row below a node's own is outside that node."""
    if row >= len(scene.outline):
        return True
    return [each.row for each in scene.outline.row(row)[0].lineage()][: top.depth] != [
        each.row for each in top.lineage()
    ]


def _row(viewer: Viewer, index: int, sides: Sequence[int], from_depth: int) -> str:
    node = viewer.scene.outline.row(index)[0]
    indentation = Indentation(max(from_depth, node.depth - _MOST_LEVELS))
    lines = [viewer.tree_line(index, side, _WIDTH, indentation) for side in sides]
    tint = next((role for line in lines for role in line[0][1].split() if role.startswith("on-")), "")
    drawn = [
        tag("div", "absent")
        if node.values[side] is ABSENT
        else tag("div", tint, cells(line, 2 if isinstance(node, TextLine) else 3))
        for side, line in zip(sides, lines, strict=True)
    ]
    # Where there is room for one side only, this says which tells more.
    told_by = "both" if tint and lines[0] != lines[-1] else "before" if lines[0][0][0] == "?" else "after"
    return tag("div", f"row by-{told_by}", *drawn)


def _rows_to_show(viewer: Viewer, is_alone: bool) -> list[int]:
    """A reader cannot open a node, so what matters is opened for them, and the rest is cut."""
    scene = viewer.scene
    if is_alone:
        _unfold(scene, 0, _MOST_ROWS)
    elif not viewer.is_whole and scene.node.mark in ("added", "removed"):
        _unfold(scene, scene.cursor, _ROWS_BELOW // 2)
    size = len(scene.outline)
    if is_alone or viewer.is_whole or size <= _ALL_ROWS:
        return list(range(min(size, _MOST_ROWS)))
    step, root = viewer.run.timeline.step(viewer.step), scene.root
    nodes = [root.descend(e.identity, BEFORE if e.kind == REMOVED else AFTER) for e in step.effects[:2]] if step else []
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
    cursor, outermost, start = scene.cursor, scene.outline.row(top)[0], len(scene.outline) if top else 0
    for index in range(top, top + room):
        if _is_past(scene, index, outermost):
            break
        node, is_open = scene.outline.row(index)
        is_only_a_name = isinstance(node.keys[node.side], int) and natural_name(node.value) and len(node.value) == 1
        if (
            node.has_children
            and not (is_open or is_only_a_name)
            and len(scene.outline) - start + len(node.alignment) <= room
        ):
            scene.cursor = index
            scene.fold(True)
    scene.cursor = cursor


def timelines(run: Run, shown: Collection[int], prefix: str) -> str:
    """For the first arrays that grow or shrink, beginning with those at a finding."""
    arrays: dict[object, tuple[Anchor, Path]] = {}
    alarmed = {finding.op for finding in run.alarms}
    for number in sorted(shown, key=lambda number: (number not in alarmed, number)):
        step = run.timeline.step(number)
        for effect in (effect for effect in step.effects if effect.resizes) if step and not step.failure else ():
            arrays.setdefault(effect.identity[:-1], (Anchor(number, effect.identity[:-1]), effect.path[:-1]))
    drawn = [_timeline(run, *each, shown, prefix) for each in list(arrays.values())[:_MOST_TIMELINES]]
    return "".join(drawn)


def _timeline(run: Run, anchor: Anchor, path: Path, shown: Collection[int], prefix: str) -> str:
    array = ArrayTimeline(run.timeline, anchor)
    columns = array.columns(_TIMELINE_WIDTH, array.steps.index(anchor.step))
    rows = [(row, number) for row, number in enumerate(array.steps) if number in shown or not number]
    lines = [tag("a", "", spans(array.line(row, columns)), href=f"#{prefix}op-{number}") for row, number in rows]
    more = [left_out(count(len(array.steps) - len(rows), "op"))] if len(rows) < len(array.steps) else []
    heading: Line = [("Timeline of ", "bold"), *breadcrumb(run.timeline.after(anchor.step), path)]
    legend = prose([[("Each element keeps its colour. * marks what an op wrote, and - what the next removes.", "dim")]])
    table = tag("div", "lanes", tag("div", "", spans(array.header(columns))), *lines)
    return tag("section", "timeline", tag("h3", "", spans(heading)), table, *more, legend)
