"""The page of a run, or of every object of a build or a log. A lesson's page shows a step with the same panels."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from itertools import takewhile

from jpdebug.analysis.history import Anchor
from jpdebug.analysis.result import Checked, Survey
from jpdebug.analysis.run import Run
from jpdebug.elements.keys import natural_name
from jpdebug.engine.draft import identify
from jpdebug.model.effect import REMOVED
from jpdebug.model.finding import SEVERITIES, Finding, in_order
from jpdebug.model.values import ABSENT, Path
from jpdebug.model.words import count
from jpdebug.report.page.markup import block, cells, framed, link, prose, spans, tag, text
from jpdebug.report.page.payload import page_data
from jpdebug.session import Session
from jpdebug.view.contrast import controller_lines
from jpdebug.view.findings import finding_lines, outcome, place_of, setting
from jpdebug.view.history import ArrayTimeline
from jpdebug.view.lines import Line, paragraphs
from jpdebug.view.narration import breadcrumb, stage_title, status_of, step_lines, written
from jpdebug.view.nodes import AFTER, BEFORE, Node, TextLine
from jpdebug.view.op_list import op_line
from jpdebug.view.outline import Folds
from jpdebug.view.scene import Scene
from jpdebug.view.viewer import Indentation, Prepared, Viewer

_MOST_STEPS = 200
_MOST_CASES = 30
_MOST_LISTED = 20
_WIDTH = 96
_UNWRAPPED = 5000
_ALL_ROWS = 14
_MOST_LEVELS = 20
_MOST_ROWS = 48
_ROWS_ABOVE, _ROWS_BELOW = 3, 8
_MOST_FINDINGS = 8
_MOST_TIMELINES = 4
_TIMELINE_WIDTH = 120


def run_page(run: Run) -> bytes:
    return trace_page(Survey([Checked(run, run.findings)]))


def trace_page(survey: Survey) -> bytes:
    checked = sorted(survey.checked, key=lambda each: min(map(_rank, each.findings), default=len(SEVERITIES)))
    checked, others = checked[:_MOST_CASES], checked[_MOST_CASES:]
    missing = list(survey.not_examined[:_MOST_LISTED])
    if more := len(survey.not_examined) - len(missing):
        missing.append((f"{more:,} more", "not examined"))
    if others:
        findings = count(sum(finding.is_alarm for each in others for finding in each.findings), "error or warning")
        missing.append((count(len(others), "more object"), f"left out, with {findings}; --select picks one"))
    viewers = [viewer_of(*each) for each in checked]
    prefixes = [f"case-{index}-" if len(checked) > 1 else "" for index in range(1, len(checked) + 1)]
    parts = [finding_cards(None, survey.loose, _MOST_LISTED)]
    parts += [prose([[("Not on this page: ", "warning bold"), (f"{what}: {why}", "")] for what, why in missing])]
    if len(checked) > 1:
        parts += [tag("nav", "cases", *map(_case_link, viewers, prefixes), aria_label="Objects")]
    body = tag("div", "overview", *parts) if any(parts) else ""
    body += "".join(map(_case, viewers, _steps_to_show(checked), prefixes))
    payload = page_data(checked, survey.loose, missing)
    footer: list[Line] = []
    if payload["cases"]:
        footer.append([("To go further, give this file to ", ""), ("jpdebug", "bold"), (".", "")])
    for each in payload["left_out"][len(missing) :]:
        footer.append([(f"This file cannot reopen {each['what']}: {each['why']}.", "")])
    return framed(checked[0].run.case.title if len(checked) == 1 else "jpdebug", body, footer, payload)


def _rank(finding: Finding) -> int:
    return SEVERITIES.index(finding.severity or "note")


def _steps_to_show(checked: Sequence[Checked]) -> list[list[int]]:
    """Choose each case's steps: errors, then warnings, then their causes, then notes, then each run from its start."""
    ranked = []
    for index, (run, findings) in enumerate(checked):
        ranked += [((0, 1, 3)[_rank(f)], f.op, index) for f in findings if f.op]
        ranked += [(2, cause, index) for f in findings if f.is_alarm for cause in f.caused_by[-3:]]
        ranked += [(4, number, index) for number in range(1, min(len(run.timeline.ops), _MOST_STEPS) + 1)]
    kept = list(dict.fromkeys((index, number) for _, number, index in sorted(ranked)))[:_MOST_STEPS]
    return [sorted(number for case, number in kept if case == index) for index in range(len(checked))]


def _case_link(viewer: Viewer, prefix: str) -> str:
    words = [(viewer.run.case.title + " ", ""), *outcome(viewer.run, viewer.findings)]
    return tag("a", "", spans(words), href=f"#{prefix}op-0")


def _case(viewer: Viewer, shown: list[int], prefix: str) -> str:
    run, story = viewer.run, viewer.run.case.story
    facts: Line = [(f"{count(viewer.last_step, 'op')} · {setting(run)}", "dim")]
    header = [tag("h1", "", text(run.case.title))]
    header += [tag("p", "facts", tag("span", "verdict", spans(outcome(run, viewer.findings))), spans(facts))]
    header += [tag("div", "story", prose(paragraphs(story.text)[:_MOST_LISTED]), link(story.link))]
    if len(shown) < viewer.last_step:
        unseen = count(len(viewer.by_op.keys() - {0, *shown}), "op")
        words = (
            f"This page has {len(shown)} of {viewer.last_step:,} ops. Of those it leaves out, {unseen} had findings."
        )
        header += [prose([[(words, "warning")]])]
    viewer.go(0)
    ops = tag("nav", "ops", *_op_list(viewer, shown, prefix), aria_label="Ops")
    steps = [_step(viewer, number, prefix) for number in (0, *shown)]
    main = tag("div", "stage", *steps, _result(viewer, prefix), timelines(run, set(shown), prefix))
    return tag("article", "", tag("header", "", *header), ops, main, data_opening=f"{prefix}op-{viewer.opening_step}")


def _op_list(viewer: Viewer, shown: list[int], prefix: str) -> Iterator[str]:
    timeline, last, headed = viewer.run.timeline, -1, None
    is_grouped = sum(bool(each.numbers) for each in timeline.sections) > 1
    for number in (0, *shown, viewer.last_step + 1):
        if number > last + 1:
            yield left_out(count(number - last - 1, "op"))
        if number > viewer.last_step:
            break
        last = number
        if number and is_grouped and (section := timeline.section_of(number)) is not headed:
            headed, stage = section, section.stage
            yield tag("h3", "", text(stage.message.title if stage.message else stage_title(stage)))
        yield tag("a", "", cells(op_line(viewer, number, 64)[1:], 2), href=f"#{prefix}op-{number}")
    yield tag("a", "end", "Result", href=f"#{prefix}result")


def _step(viewer: Viewer, number: int, prefix: str) -> str:
    viewer.go(number)
    viewer.folds = Folds()
    run, findings = viewer.run, viewer.findings_here
    title, heading, words = "Original", [("before any op", "dim")], ""
    if number:
        op = run.timeline.ops[number - 1]
        title, heading = f"Op {number}", written(op, full=True)
        heading += [(place_of(op), "where dim")]
        words = narration(viewer)
    alarm = next((f"alarm is-{finding.severity}" for finding in findings if finding.is_alarm), "")
    causes = " ".join(f"#{prefix}op-{cause}" for finding in findings[:8] for cause in finding.caused_by[-8:])
    content = words, finding_cards(run, findings), trees(viewer)
    return step_section(f"{prefix}op-{number}", title, heading, *content, classes=alarm, causes=causes)


def _result(viewer: Viewer, prefix: str) -> str:
    run = viewer.run
    summary = block(viewer.summary) if viewer.summary else ""
    content = finding_cards(run, run.alarms), summary, whole_run(viewer)
    return step_section(f"{prefix}result", "Result", outcome(run, viewer.findings), *content, classes="result")


def viewer_of(run: Run, findings: Sequence[Finding]) -> Viewer:
    """Return a viewer on a run, which shows only these findings."""
    run = copy(run)
    run.findings = list(findings)
    session = Session.of_run(run)
    viewer = Viewer(session)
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
        return prose(step_lines(step, None if viewer.half else viewer.scene.root.values[AFTER]), "narration")
    if status in ("failed", "unknown"):
        return ""
    return prose([[(f"Op {viewer.step} is {status}.", "dim")]], "narration")


def trees(viewer: Viewer) -> str:
    """Draw the document before and after the step. Where nothing has happened yet, there is one tree."""
    is_alone = viewer.is_veiled or not (viewer.step or viewer.is_whole)
    instead = [None if viewer.is_veiled else viewer.instead_of_tree(side, _UNWRAPPED) for side in (BEFORE, AFTER)]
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
            rows.append(_row(viewer, index, sides, top.depth))
    no_result = prose((instead[AFTER] or [])[-1:], "narration")
    return tag("div", "trees two" if len(sides) > 1 else "trees", *rows) + no_result


def _is_past(scene: Scene, row: int, top: Node) -> bool:
    """Tell whether a row below a node's own is outside that node."""
    if row >= len(scene.outline):
        return True
    way = [each.row for each in scene.outline.row(row)[0].lineage()]
    return way[: top.depth] != [each.row for each in top.lineage()]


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
    if tint and lines[0] != lines[-1]:
        needed = "both"
    else:
        needed = "before" if not viewer.is_veiled and viewer.index_once(node) is not None else "after"
    return tag("div", f"row by-{needed}", *drawn)


def _rows_to_show(viewer: Viewer, is_alone: bool) -> list[int]:
    """Open the nodes that matter, since the reader cannot, and return the rows that are worth showing."""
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


def timelines(run: Run, shown: Collection[int], prefix: str) -> str:
    """Draw a timeline for the first arrays that grow or shrink, beginning with those at a finding."""
    arrays: dict[object, tuple[Anchor, Path]] = {}
    alarmed = {finding.op for finding in run.alarms}
    for number in sorted(shown, key=lambda number: (number not in alarmed, number)):
        step = run.timeline.step(number)
        if step is None or step.failure:
            continue
        for effect in step.effects:
            if effect.resizes:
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
