"""The part of a page that is about one object: its ops, steps, timelines, and result with each value's origin."""

from collections.abc import Callable, Collection, Iterator

from jpdebug.analysis.changes import changes_in
from jpdebug.analysis.history import Anchor, origins
from jpdebug.analysis.run import Run, result_of
from jpdebug.analysis.why.places import op_location, original_location
from jpdebug.model.objects import object_name
from jpdebug.model.operation import place_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, children
from jpdebug.model.words import count
from jpdebug.report.page.branches import Branches
from jpdebug.report.page.markup import block, cells, left_out, link, parts_of, prose, spans, tag, text
from jpdebug.report.page.panels import finding_cards, step_section
from jpdebug.report.page.trees import narration, overview, trees, whole_run
from jpdebug.view.findings import outcome, setting
from jpdebug.view.lines import Line, paragraphs
from jpdebug.view.list_timeline import ListTimeline
from jpdebug.view.narration import breadcrumb, stage_title, written
from jpdebug.view.op_list import op_line
from jpdebug.view.outline import Folds
from jpdebug.view.viewer import Viewer

MOST_STEPS = 200
_MOST_PARAGRAPHS = 20
_MOST_TIMELINES = 4
_TIMELINE_WIDTH = 120
_MOST_ORIGIN_ROWS = 3_000
_MOST_ORIGIN_ROWS_OPEN = 200
_MOST_STEPS_SEARCHED = 1_000_000


class Article:
    """One object on a page. `shown` has the first op of each of its steps, and `prefix` begins each of its ids."""

    def __init__(self, viewer: Viewer, shown: list[int], prefix: str, branches: Branches) -> None:
        self._viewer, self._run, self._branches = viewer, viewer.run, branches
        self._shown, self._prefix = shown, prefix

    def link(self) -> str:
        case = self._run.case
        words = [(f"{object_name(case.document) or case.title} ", ""), *self._outcome()]
        return tag("a", "", spans(words), href=self._opening(), title=case.title)

    def html(self) -> str:
        self._viewer.go(0)
        ops = tag("nav", "ops", *self._op_list(), aria_label="Ops")
        steps = [self._step(number) for number in (0, *self._shown)]
        sent = {number for number in self._shown if not self._is_snapshot(number)}
        main = tag("div", "stage", *steps, self._result(), _timelines(self._run, sent, self._prefix))
        return tag("article", "", self._header(), ops, main, data_opening=self._opening()[1:])

    def _outcome(self) -> Line:
        if _is_unpatched(self._run):
            return [("no patch", "dim bold")]
        return outcome(self._run, self._viewer.findings)

    def _opening(self) -> str:
        if _is_unpatched(self._run):
            return f"#{self._prefix}result"
        return self._address(self._viewer.opening_step) or self._address(0)

    def _address(self, number: int) -> str:
        """Return the link to an op's step, or an empty string if the page leaves that step out."""
        first = ops_of_step(self._run, number).start
        return f"#{self._prefix}op-{first}" if not first or first in self._shown else ""

    def _is_snapshot(self, number: int) -> bool:
        return number > 0 and self._run.timeline.section_of(number).stage.is_snapshot

    def _header(self) -> str:
        run, story, total = self._run, self._run.case.story, self._viewer.last_step
        size = count(len(run.timeline.sections), "message") if run.case.source.has_messages else count(total, "op")
        facts = tag("span", "verdict", spans(self._outcome())), spans([(f"{size} · {setting(run)}", "dim")])
        parts = [tag("h1", "", text(run.case.title)), tag("p", "facts", *facts)]
        parts += [tag("div", "story", prose(paragraphs(story.text)[:_MOST_PARAGRAPHS]), link(story.link))]
        covered = sum(len(ops_of_step(run, number)) for number in self._shown)
        if covered < total:
            troubled = {*self._viewer.by_op, *(step.number for step in run.timeline.failures)}
            unseen = sum(not self._address(number) for number in troubled)
            words = f"This page has {covered:,} of {total:,} ops. Of the rest, {unseen:,} fail or have a finding."
            parts += [prose([[(words, "warning")]])]
        return tag("header", "", *parts)

    def _op_list(self) -> Iterator[str]:
        timeline = self._run.timeline
        following = 0  # the op after the last one that is listed
        headed = None  # the last section that got a heading
        is_grouped = sum(bool(each.numbers) for each in timeline.sections) > 1
        for number in (0, *self._shown):
            if number > following:
                yield left_out(count(number - following, "op"))
            following = ops_of_step(self._run, number).stop
            if number and is_grouped and (section := timeline.section_of(number)) is not headed:
                headed, stage = section, section.stage
                yield tag("h3", "", text(stage.message.title if stage.message else stage_title(stage)))
            lead, body, tail = parts_of(op_line(self._viewer, number, 64)[1:], 2)
            if self._is_snapshot(number):
                lead, body = [lead[0], (" ", "")], [("snapshot", "name")]
                tail = [(_op_range(ops_of_step(self._run, number)), "dim")]
            yield tag("a", "", cells(lead, spans(body), tail), href=self._address(number))
        if following <= len(timeline.ops):
            yield left_out(count(len(timeline.ops) + 1 - following, "op"))
        yield tag("a", "end", "Result", href=f"#{self._prefix}result")

    def _step(self, number: int) -> str:
        viewer, run = self._viewer, self._run
        viewer.go(number)
        viewer.folds, viewer.shows_stage = Folds(), self._is_snapshot(number)
        findings = [finding for each in ops_of_step(run, number) for finding in viewer.by_op.get(each, ())]
        cards = finding_cards(run, findings, repeats_op=not viewer.shows_stage)
        if not number:
            title, where = "Original", place_of(original_location(run, ()))
            heading = [("before any op", "dim")]
            content = cards + trees(viewer, self._branches)
        elif viewer.shows_stage:
            message = run.timeline.section_of(number).stage.message
            title, where = "Snapshot", place_of(run.timeline.ops[number - 1])
            heading = [(message.title if message else "", "")]
            content = self._snapshot(ops_of_step(run, number), cards)
        else:
            op = run.timeline.ops[number - 1]
            title, where = f"Op {number}", place_of(op)
            heading = written(op, full=True)
            content = narration(viewer) + cards + trees(viewer, self._branches)
        viewer.shows_stage = False
        alarm = next((f"alarm is-{finding.severity}" for finding in findings if finding.is_alarm), "")
        causes = " ".join(self._address(cause) for finding in findings[:8] for cause in finding.caused_by[-8:])
        heading.append((where, "where dim"))
        return step_section(f"{self._prefix}op-{number}", title, heading, content, classes=alarm, causes=causes)

    def _snapshot(self, numbers: range, cards: str) -> str:
        """Return the content of a snapshot's step, with an anchor for each further op that it stands for."""
        words = "This message holds a whole state, which takes the place of the state before it."
        words += f" Nobody sent ops for that, but findings call its changes {_op_range(numbers)}."
        anchors = "".join(tag("span", "alias", id=f"{self._prefix}op-{each}") for each in numbers[1:MOST_STEPS])
        return prose([[(words, "")]], "narration") + cards + overview(self._viewer, self._branches) + anchors

    def _result(self) -> str:
        viewer, run = self._viewer, self._run
        content = [finding_cards(run, run.alarms), block(viewer.summary) if viewer.summary else ""]
        if run.result is ABSENT and result_of(run) is not ABSENT:
            words = "A message that fails is rejected whole, and the next one still runs. This is the final state."
            content.append(prose([[(words, "")]], "narration"))
        if viewer.last_step or not changes_in(run):
            content.append(whole_run(viewer, self._branches))
        if changes_in(run):
            content.append(_OriginTree(run, self._branches, self._address).html())
        return step_section(f"{self._prefix}result", "Result", self._outcome(), *content, classes="result")


def ops_of_step(run: Run, number: int) -> range:
    """Return the ops that share a step with this one. A snapshot is one step, since nobody sent its ops."""
    if number and (section := run.timeline.section_of(number)).stage.is_snapshot:
        return section.numbers
    return range(number, number + 1)


def _op_range(numbers: range) -> str:
    return f"op {numbers[0]}" if len(numbers) == 1 else f"ops {numbers[0]} to {numbers[-1]}"


def _is_unpatched(run: Run) -> bool:
    """Tell whether this is an object of a build that no patch reaches, and about which there is nothing to say."""
    if not run.case.source.is_observed or run.case.patches:
        return False
    return not run.findings and run.outcome == "applied"


def _timelines(run: Run, shown: Collection[int], prefix: str) -> str:
    """Draw a timeline for the first lists that grow or shrink, beginning with those at a finding."""
    arrays: dict[object, tuple[Anchor, Path]] = {}
    alarmed = {finding.op for finding in run.alarms}
    for number in sorted(shown, key=lambda number: (number not in alarmed, number)):
        step = run.timeline.step(number)
        if step is None or step.failure:
            continue
        for effect in step.effects:
            if effect.resizes:
                arrays.setdefault(effect.identity[:-1], (Anchor(number, effect.identity[:-1]), effect.path[:-1]))
    return "".join(_timeline(run, *each, shown, prefix) for each in list(arrays.values())[:_MOST_TIMELINES])


def _timeline(run: Run, anchor: Anchor, path: Path, shown: Collection[int], prefix: str) -> str:
    array = ListTimeline(run.timeline, anchor)
    columns = array.columns(_TIMELINE_WIDTH, array.steps.index(anchor.step))
    rows = [(row, number) for row, number in enumerate(array.steps) if number in shown or not number]
    lines = [tag("a", "", spans(array.line(row, columns)), href=f"#{prefix}op-{number}") for row, number in rows]
    more = [left_out(count(len(array.steps) - len(rows), "op"))] if len(rows) < len(array.steps) else []
    heading: Line = [("Timeline of ", "bold"), *breadcrumb(run.timeline.after(anchor.step), path)]
    legend = prose([[("Each item keeps its colour. * marks what an op wrote, and - what the next removes.", "dim")]])
    table = tag("div", "lanes", tag("div", "", spans(array.header(columns))), *lines)
    return tag("section", "timeline", tag("h3", "", spans(heading)), table, *more, legend)


class _OriginTree:
    """Draws a result as a tree, with the op and the line that set each value.

    `address` gives the link to an op's step, or an empty string if the page lacks it.
    """

    def __init__(self, run: Run, branches: Branches, address: Callable[[int], str]) -> None:
        self._run, self._branches, self._address = run, branches, address
        self._room = min(_MOST_ORIGIN_ROWS, _MOST_STEPS_SEARCHED // (len(run.timeline.steps) + 1))
        self._is_open = branches.size_of(run.result, _MOST_ORIGIN_ROWS_OPEN) <= _MOST_ORIGIN_ROWS_OPEN

    def html(self) -> str:
        result = self._run.result
        if not isinstance(result, CONTAINERS) or not 0 < len(result) <= self._room:
            return ""
        title = tag("div", "row titles", tag("div", "", "The result, and where each value was set"))
        return tag("div", "trees origins", title, tag("div", "body", self._rows(result, ())))

    def _rows(self, container: Json, path: Path) -> str:
        self._room -= len(container)
        return "".join(self._row(child, (*path, key)) for key, child in children(container))

    def _row(self, value: Json, path: Path) -> str:
        if self._has_room_for(value, path):
            return self._branches.opened(path[-1], value, self._rows(value, path), is_open=self._is_open)
        if isinstance(value, CONTAINERS) and value:
            remark = tag("span", "where dim", "too large to trace here; ask jpdebug why")
            return self._branches.row_if_small(path[-1], value, remark)
        return self._branches.row_if_small(path[-1], value, self._origin(path))

    def _has_room_for(self, value: Json, path: Path) -> bool:
        """Tell whether to trace the rows inside a value. One that no op touched is traced whole, or not at all."""
        if not isinstance(value, CONTAINERS) or not value:
            return False
        if value is at(self._run.timeline.original, *path):
            return self._branches.size_of(value, self._room // 2) <= self._room // 2
        return len(value) <= self._room

    def _origin(self, path: Path) -> str:
        run = self._run
        origin = next(origins(run.timeline, path), None)
        if origin is None:  # An engine may pad a list with nulls, which no op wrote.
            return ""
        number, inside = origin
        where = op_location(run, number, inside) if number else original_location(run, inside)
        step = f"op {number}" if number else "original"
        if address := self._address(number):
            step = tag("a", "", step, href=address)
        place = place_of(where)
        return tag("span", "where dim", text(f"{place} · ") if place else "", step)
