"""The net effect of a run, in the words that the app and the reports share."""

from jpdebug.analysis.changes import Change, Changes, changes_in
from jpdebug.analysis.run import Run
from jpdebug.elements.keys import named_path, natural_name
from jpdebug.engine.timeline import Timeline
from jpdebug.model.objects import object_name
from jpdebug.model.operation import place_of
from jpdebug.model.values import ABSENT, CONTAINERS
from jpdebug.model.words import count, show, show_both
from jpdebug.view.lines import Line, width_of

_MOST_ROWS = 9
_MOST_COUNTED = 200
_WIDEST_COLUMN = 48
_VALUE_WIDTH = 40
SIGNS = {"lost": ("-", "removed"), "new": ("+", "added"), "edited": ("~", "changed"), "moved": ("~", "moved")}


def change_text(change: Change) -> str:
    """Say what became of a node: `lost`, `2 → 6`, or the value that is new."""
    if change.kind == "moved":
        return f"moved from index {change.old_key} to {change.new_key}"
    if change.kind == "edited":
        return " → ".join(show_both(change.old, change.new, _VALUE_WIDTH))
    value = change.old if change.kind == "lost" else change.new
    if isinstance(change.path[-1], int) and natural_name(value):
        value = value.get("value", ABSENT)  # The path already has its name.
    shown = "" if value is ABSENT else show(value, _VALUE_WIDTH)
    return f"lost {shown}".rstrip() if change.kind == "lost" else shown


def summary_lines(run: Run) -> list[Line]:
    """Show what a run changes, with losses first, in at most ten lines."""
    changes = changes_in(run)
    if changes is None or not run.case.stages:
        return []
    subject = object_name(run.timeline.original) or "The document"
    if run.result is None and run.case.source.is_observed:
        return [[(f"{subject} is deleted from the build by {place_of(run.timeline.ops[-1])}.", "bold")]]
    found, is_all = _enough_of(changes)
    if not found:
        return [[(f"{subject} does not change.", "bold")]]
    places = count(len(found), "place") if is_all else f"more than {_MOST_COUNTED} places"
    ordered = changes.in_order(found)
    shown = ordered if len(ordered) <= _MOST_ROWS else ordered[: _MOST_ROWS - 1]
    lines = [[(f"{subject} changes in {places}:", "bold")], *table([_row(changes, change) for change in shown])]
    if rest := ordered[len(shown) :]:
        more = "more"
        if is_all:
            losses = sum(change.is_loss for change in rest)
            more = f"{len(rest):,} more, with {count(losses, 'loss')}" if losses else f"{len(rest):,} more"
        lines.append([(f"  and {more}; check --format json lists them all", "dim")])
    return lines


def _enough_of(changes: Changes) -> tuple[list[Change], bool]:
    """Return the changes, and whether those are all. Among very many, stop once no loss can be missing from a row."""
    found: list[Change] = []
    losses = 0
    for change in changes:
        if len(found) >= _MOST_COUNTED and (losses >= _MOST_ROWS or not changes.may_lose):
            return found, False
        found.append(change)
        losses += change.is_loss
    return found, True


def _row(changes: Changes, change: Change) -> list[Line]:
    timeline, number = changes.timeline, changes.op_of(change)
    sign, role = SIGNS[change.kind]
    path = named_path(timeline.original if change.kind == "lost" else timeline.result, change.path)
    place, text = _place(timeline, number), change_text(change)
    # The value that the row shows may not be the one that this op wrote.
    if text and change.kind != "lost" and isinstance(change.new, CONTAINERS):
        later = changes.last_op_inside(change)
        if later > number and _place(timeline, later) != place:
            place += f", then {_place(timeline, later)}"
    return [[(f"  {sign} ", role), (path, "")], [(text, role)], [(place, "dim")]]


def _place(timeline: Timeline, number: int) -> str:
    op = timeline.ops[number - 1]
    return (place_of(op) if op.line else op.file) or f"op {number}"


def table(rows: list[list[Line]]) -> list[Line]:
    """Line up the cells of some rows. A very wide cell pushes only its own row out."""
    lines: list[Line] = [[] for _ in rows]
    *columns, last = zip(*rows, strict=True)
    for column in columns:
        width = min(max(map(width_of, column)), _WIDEST_COLUMN)
        for line, cell in zip(lines, column, strict=True):
            line += [*cell, (" " * (max(width - width_of(cell), 0) + 2), "")]
    return [[*line, *cell] for line, cell in zip(lines, last, strict=True)]
