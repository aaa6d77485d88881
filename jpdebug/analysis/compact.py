"""A shorter patch with the same result on this document."""

from jpdebug.analysis.run import Run
from jpdebug.elements.diff import diff
from jpdebug.engine.timeline import apply_raw
from jpdebug.model.effect import OVERWRITTEN, READ, REMOVED, Identity
from jpdebug.model.values import Json, equal


def compacted(run: Run) -> list[Json]:
    """The shortest of the patch, the patch less its idle ops, and a fresh diff. Each is replayed before it counts."""
    timeline = run.timeline
    written = [op.raw for op in timeline.ops]
    for candidate in sorted([_live_ops(run), diff(timeline.original, timeline.result)], key=len):
        is_shorter = len(candidate) < len(written)
        if is_shorter and equal(apply_raw(timeline.original, candidate, timeline.dialect), timeline.result):
            return candidate
    return written


def _live_ops(run: Run) -> list[Json]:
    """Going backwards, drop tests and whatever a later op writes over before anything reads it."""
    live, doomed = [], set[Identity]()
    for step in reversed(run.timeline.steps):
        effect = step.target
        if effect is None or effect.kind == READ:
            continue
        if step.source:
            doomed.clear()
        else:
            is_idle = effect.kind == OVERWRITTEN and (effect.identity in doomed or equal(effect.old, effect.new))
            if is_idle or any(effect.identity[:depth] in doomed for depth in range(len(effect.identity))):
                continue
            if effect.kind in (OVERWRITTEN, REMOVED):
                doomed.add(effect.identity)
        live.append(step.op.raw)
    return live[::-1]
