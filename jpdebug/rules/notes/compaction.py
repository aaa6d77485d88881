"""How some controllers shorten a patch, and a note for when that would change its result."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from jpdebug.elements.keys import label
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Operation, raw_op
from jpdebug.model.values import ABSENT, equal
from jpdebug.model.words import short
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence

GUARD = "guard-patch-for-successful-remove"


class Compacted(NamedTuple):
    """The ops that a compactor stores. Each is known by its place in the sequence that was given, from 0."""

    ops: list[Operation]
    sources: list[int | None]
    """For each stored op, the op that it is; None if it was invented."""
    evicted: dict[int, int | None]
    """For each dropped op, the op that took its place; None if its kind is never stored."""


def compact(ops: Sequence[Operation], *, guards: bool = False) -> Compacted:
    """Keep the last op for each path, and sort by path.

    With `guards`, only add and remove are kept, only remove clears descendants, and an add precedes each remove.
    """
    clearing = ("remove",) if guards else ("add", "remove")
    evicted: dict[int, int | None] = {}
    entries: dict[str, list[int]] = {}
    cleared: dict[str, int] = {}
    for index, op in enumerate(ops):
        kind, path = op.raw["op"], op.raw["path"]
        if guards and kind not in ("add", "remove"):
            evicted[index] = None
            continue
        entry = entries.get(path, ())
        kept = [i for i in entry if ops[i].raw["op"] == "add"] if guards and kind == "remove" else []
        for earlier in entry:
            if earlier not in kept:
                evicted[earlier] = index
        entries[path] = [*kept, index]
        if kind in clearing:
            cleared[path] = index

    @cache
    def last_cleared(path: str) -> int:
        """Return the last op that cleared this path or one above it."""
        return max(cleared.get(path, -1), last_cleared(pointer.parent(path)) if "/" in path else -1)

    stored: list[Operation] = []
    sources: list[int | None] = []
    for path in sorted(entries):
        cutoff = last_cleared(pointer.parent(path)) if path else -1
        for index in entries[path]:
            op = ops[index]
            if index < cutoff:
                evicted[index] = cutoff
                continue
            if guards and op.raw["op"] == "remove":
                follows_an_add = stored and stored[-1].raw["path"] == path
                if not follows_an_add:
                    stored.append(op.rewritten(raw_op("add", path, GUARD)))
                    sources.append(None)
            stored.append(op)
            sources.append(index)
    return Compacted(stored, sources, evicted)


def check(evidence: Evidence) -> Iterator[Finding]:
    timeline = evidence.timeline
    if evidence.result is ABSENT or len(timeline.ops) < 2 or not evidence.is_plain:
        return
    steps = [step for step in timeline.steps if step.kind not in ("", "test")]
    compacted = compact([step.op for step in steps])
    order = [index for index in compacted.sources if index is not None]
    if order == list(range(len(steps))):
        return
    if equal(Timeline(timeline.original, compacted.ops, timeline.dialect).result, timeline.result):
        return
    start = (
        "the result would change if a controller shortened your patch, as addon-operator does."
        " It keeps only the last op for each path, and sorts the ops by path. So it would"
    )
    end = "To see the result, use --via addon-operator. If no controller shortens your patch, ignore this note."
    for index, by in sorted(compacted.evicted.items()):
        step, evictor = steps[index], steps[by or 0]
        resizes_a_list = step.target and step.target.resizes
        if step.source or (resizes_a_list and evictor.op.raw["path"] == step.op.raw["path"]):
            effect = step.effects[-1]
            what = f"{step.kind} {label(effect.old if effect.new is ABSENT else effect.new)}"
            message = f"{start} drop op {step.number} ({what}) because of op {evictor.number}. {end}"
            yield Finding(step.number, message, caused_by=[evictor.number])
            return
    rank = {steps[index].number: position for position, index in enumerate(order)}
    for array, resizes in evidence.resizes.items():
        numbers = [step.number for step, _ in resizes if step.number in rank]
        for first, second in pairwise(numbers):
            if rank[second] < rank[first]:
                place = short(evidence.in_the_end(array)[0])
                message = f"{start} run op {second} before op {first} on {place}. {end}"
                yield Finding(second, message, caused_by=[first])
                return
    yield Finding(None, f"{start} drop or reorder ops. {end}")


RULE = Rule(
    "compaction",
    "note",
    "The result would change if a controller shortened the patch to the last op for each path.",
    """You can ignore this note unless a controller stores your patch and shortens it. kubectl and kustomize do not do
    that.

    Some controllers, such as addon-operator, keep only the last op for each path, and then sort the ops by path. That
    works for the keys of an object, but not for lists. Two ops that append to one list have the same path, so the first
    is lost. And when the ops run in another order, an index can point at a different item.

    To be safe, write the whole list in one op. With --via, jpdebug runs the patch as the controller would, and a
    changed result is a warning. To shorten a patch without changing its result, use jpdebug compact.""",
    Example(
        '{"pods": []}',
        "- {op: add, path: /pods/-, value: web}\n- {op: add, path: /pods/-, value: db}",
        quiet="- {op: add, path: /pods/0, value: web}\n- {op: add, path: /pods/1, value: db}",
    ),
    check,
)
