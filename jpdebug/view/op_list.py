"""The op list: the original, then each stage's heading and, unless it is folded, its ops."""

import re
from bisect import bisect_right

from jpdebug.engine.timeline import Section, Timeline
from jpdebug.model.finding import SEVERITIES
from jpdebug.model.values import Json
from jpdebug.model.words import clip_middle, count, show_ends, tag_of
from jpdebug.view.findings import SIGNS
from jpdebug.view.lines import Line, Piece, cells, fit, width_of
from jpdebug.view.narration import status_of, summary, written
from jpdebug.view.viewer import Viewer

_LEAST_VALUE = 6

OP_LEGEND = (
    (">", "accent", "the current op"),
    ("✗ ! ·", "warning", "an error, a warning, a note"),
    ("✗", "dim", "an op that fails because of an earlier one"),
    ("^", "shifted", "a cause of the current op's finding"),
    ("↕5", "shifted", "the op shifts 5 items"),
    ("▾ ▸", "dim", "a stage, open or folded; built means that kustomize made the change itself"),
    ("●", "error", "a breakpoint"),
    ("x", "dim", "skipped, or dropped or tolerated by the controller"),
)


def op_line(viewer: Viewer, number: int, width: int) -> Line:
    """Draw one op's row. While a lesson asks what the op will do, the row has only what was written."""
    run, digits = viewer.run, len(str(viewer.last_step))
    lead = ">" if number == viewer.step else " ", "accent bold"
    if number in viewer.breakpoints:
        lead = "●", "error"
    is_struck = number in run.struck or number in run.timeline.skipped
    sign = (" ", "") if viewer.is_veiled else _sign(viewer, number, is_struck)
    line: Line = [lead, sign, (f" {number:>{digits}} ", "dim")]
    if number == 0:
        return fit([*line, ("original", "dim")], width)
    op, step = run.timeline.ops[number - 1], run.timeline.step(number)
    words = written(op, full=True) if viewer.is_veiled else summary(op, step)
    if width < 36 or viewer.is_veiled:
        words[0] = words[0][0].rstrip() + " ", words[0][1]
    if viewer.is_veiled:
        return fit(line + words, width)
    status, room = status_of(run, number), width - width_of(line)
    value = op.member("value")
    if is_struck:
        tail = " dropped" if number in run.struck else " skipped"
        if status == "applied" and not run.case.source.has_written_ops:
            tail = " tolerated"
        words = squeezed(words, room - len(tail), value)
        return fit(line + [(text, "dim strike") for text, _ in words], width, [(tail, "dim")])
    if status == "not run":
        tail = " …" if run.timeline.is_partial else " not run"
        if width < 30:  # the row is dim, which says as much
            tail = ""
        words = squeezed(words, room - len(tail), value)
        return fit(line + [(text, "dim") for text, _ in words], width, [(tail, "dim")])
    shifts = sum(len(shift.indexes) for shift in step.shifts) if step else 0
    tail = f" shifts {shifts:,}" if width >= 44 else f" ↕{shifts:,}"
    if shifts and width >= 30:
        room -= len(tail)
    words = squeezed(words, room, value)
    has_room = width_of(line + words) + len(tail) <= width  # the element's name matters more
    return fit(line + words, width, [(tail, "shifted")] if shifts and (has_room or width >= 30) else None)


def squeezed(line: Line, width: int, value: Json) -> Line:
    """Shorten an op's summary until it fits. The path's last name stays, and so does the tag of the op's `value`."""
    if len(line) < 2 or width_of(line) <= width:
        return line
    kind, (place, role), *rest = line
    room = width - width_of([kind])
    places = _shorter_places(place)
    endings = [rest]
    tag = tag_of(value) if rest and rest[-1][1] == "string" else ""
    if len(rest) > 1 and rest[0][0] == " → ":  # a move or a copy: where it goes matters more than what it takes
        endings += [[rest[0], (target, "")] for target in _shorter_places(rest[1][0])]
    elif len(rest) > 1:
        endings.append([(" →", "dim"), rest[-1]])
        endings.append(rest[-1:])
    elif rest and rest[0][1] == "name" and re.search(r"/(\d+|-)$", place):
        # An element's name says more than its index.
        owner, arrow, _ = place.partition(" › ")
        if kind[0].startswith("replace"):
            endings = [[(" →" + rest[0][0], "name")]]  # or it would read as the element that goes
        elif arrow:
            places = [place, f"{owner} ›"]
        places.append("")
    for shorter in places:
        for ending in endings:
            if cells(shorter) + width_of(ending) <= room:
                return [kind, (shorter, role), *ending] if shorter else [kind, (ending[0][0][1:], "name")]
        # A value that is cut is worth less than a name, but a tag is not.
        left = room - cells(shorter) - 1
        if tag and left >= len(tag) + 3:
            return [kind, (shorter, role), (" " + show_ends(value, left), "string")]
        keeps_place = places[-1] and left >= -1
        if not tag and keeps_place and _is_long(endings[-1]):
            return [kind, (shorter, role), *(endings[-1] if left >= _LEAST_VALUE else [])]
    if not places[-1]:
        return [kind, (clip_middle(endings[0][0][0][1:], room), "name")]
    if tag and cells(places[-1] + tag) <= room:
        return [kind, (places[-1], role), (" " + tag[1:], "string")]
    if tag:
        return [kind, (show_ends(value, room + 2)[1:-1], "string")]
    return [kind, (clip_middle(places[-1], room), role)]


def _is_long(ending: Line) -> bool:
    """Tell whether a row ends in a value that is not worth shortening its path for."""
    return len(ending) == 1 and ending[0][1] != "name" and width_of(ending) > 12


def _shorter_places(place: str) -> list[str]:
    """Return ever shorter ways to write a place, leaving out its middle first. The last is only its last name."""
    parts = re.split(r"( › |/)", place.removesuffix(" › value"))
    last = len(parts) - 1
    while last > 1 and re.fullmatch(r"\d+|-|", parts[last]):  # an index needs the name of its list
        last -= 2
    starts = range(4, last + 1, 2)
    places = ["".join(parts), *("".join([*parts[:2], "…", *parts[start - 1 :]]) for start in starts)]
    if last:
        places.append("".join(["…/", *parts[last:]]))
    return [place, *places, "".join(parts[last:])]


def _sign(viewer: Viewer, number: int, is_struck: bool) -> Piece:
    findings = viewer.by_op.get(number, [])
    if findings and findings[0].is_alarm:
        return SIGNS[findings[0].severity or "note"], f"{findings[0].severity} bold"
    if any(number in finding.caused_by for finding in viewer.by_op.get(viewer.step, ())):
        return "^", "shifted bold"
    if is_struck:
        return "x", "dim"
    if number and status_of(viewer.run, number) == "failed":
        return SIGNS["error"], "dim"
    return (SIGNS["note"], "note") if findings else (" ", "")


_KINDS = {"merge": "merge", "strategic": "merge", "transformer": "built"}


class StageList:
    """The rows of the op list. A group is a stage that has ops, and it gets a heading unless it is the only one."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._folded: set[int] = set()
        self._timeline: Timeline | None = None

    def _catch_up(self) -> None:
        """Take in the stages that are new, so that a growing capture is never laid out twice."""
        if (timeline := self._viewer.run.timeline) is not self._timeline:
            self._timeline, self._seen, self._end = timeline, 0, 1
            self._sections: list[Section] = []
            self._heading_rows: list[int] = []
        for section in timeline.sections[self._seen :]:
            if section.numbers:
                self._heading_rows.append(self._end)
                self._end += 1 if len(self._sections) in self._folded else 1 + len(section.numbers)
                self._sections.append(section)
        self._seen = len(timeline.sections)

    @property
    def is_grouped(self) -> bool:
        self._catch_up()
        return len(self._sections) > 1

    def __len__(self) -> int:
        return self._end if self.is_grouped else self._viewer.last_step + 1

    def group_of(self, number: int) -> int | None:
        if not (self.is_grouped and number):
            return None
        return bisect_right(self._sections, number, key=lambda section: section.numbers.start) - 1

    def row_of(self, number: int) -> int:
        """Return an op's row, or that of the heading that it is folded into."""
        if (group := self.group_of(number)) is None:
            return number
        below = 0 if group in self._folded else 1 + number - self._sections[group].numbers.start
        return self._heading_rows[group] + below

    def at(self, row: int) -> tuple[int, int | None]:
        """Return a row's op and None, or for a heading, its first op and its group."""
        if not (self.is_grouped and row):
            return row, None
        group = bisect_right(self._heading_rows, row) - 1
        below, first = row - self._heading_rows[group], self._sections[group].numbers.start
        return (first + below - 1, None) if below else (first, group)

    def landing(self, row: int) -> int:
        """Return the op at which a move to a row stops. The cursor passes over an open stage's heading."""
        number, group = self.at(row)
        is_going_up = row < self.row_of(self._viewer.step)
        return number - 1 if group is not None and group not in self._folded and is_going_up else number

    def is_folded(self, group: int) -> bool:
        return group in self._folded

    def toggle(self, group: int) -> None:
        self._folded ^= {group}
        self._timeline = None

    def toggle_all(self) -> None:
        self._catch_up()
        self._folded = set() if self._folded else set(range(len(self._sections)))
        self._timeline = None

    def line(self, row: int, width: int) -> Line:
        number, group = self.at(row)
        return op_line(self._viewer, number, width) if group is None else self._heading(group, width)

    def _heading(self, group: int, width: int) -> Line:
        viewer, (stage, _, numbers, _) = self._viewer, self._sections[group]
        is_folded = group in self._folded
        lead: Line = [(">" if is_folded and viewer.step in numbers else "", "accent bold")]
        lead += [("▸ " if is_folded else "▾ ", "dim")]
        kind = "snapshot" if stage.is_snapshot else _KINDS.get(stage.type)
        tail: Line = [(f" {kind}", "dim")] if kind and width > 30 else []
        if is_folded:
            tail = [(f" {count(len(numbers), 'op')}", "dim")]
            inside = numbers if len(numbers) < len(viewer.by_op) else (n for n in viewer.by_op if n in numbers)
            found = {f.severity for n in inside for f in viewer.by_op.get(n, ()) if f.is_alarm}
            tail += [(f" {SIGNS[each]}", f"{each} bold") for each in SEVERITIES if each in found]
        name = stage.message.title if stage.message else stage.name or "patch"
        room = max(width - sum(cells(text) for text, _ in (*lead, *tail)), 2)
        if len(name) > room and not stage.message:  # a message is known by its number, which comes first
            file = name.rpartition("/")[2] if stage.patch else name
            name = "…" + name[1 - room :] if len(file) < room else clip_middle(file, room)
        return fit([*lead, (name, "bold")], width, tail)
