from collections.abc import Iterator
from itertools import pairwise

from jpdebug.model.effect import OVERWRITTEN, READ, REMOVED
from jpdebug.model.finding import Finding
from jpdebug.model.values import equal
from jpdebug.model.words import show, where
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    idle = set()
    for step, effect in evidence.changes(OVERWRITTEN):
        if step.kind != "move" and equal(effect.old, effect.new):
            idle.add(step.number)
            message = f"op {step.number} changes nothing: {where(effect)} is already {show(effect.new, 40)}."
            yield Finding(step.number, message)
    for step, effect in evidence.changes(READ, REMOVED):
        if step.kind != "move" or effect.path != step.effects[-1].path:
            continue
        if effect.kind == READ or step.stays_in_array:
            yield Finding(step.number, f"op {step.number} changes nothing: it moves {where(effect)} onto itself.")
    for changes in evidence.writes.values():
        for (step, effect), (later, undoing) in pairwise(changes):
            if step.kind not in ("add", "replace") or step.number in evidence.derived or later.number in idle:
                continue
            overwrites = undoing.kind == OVERWRITTEN and not evidence.timeline.only_quotes(later)
            if overwrites or later.kind == "remove":
                verb = "removes" if undoing.kind == REMOVED else "overwrites"
                message = f"op {later.number} {verb} what op {step.number} writes to {where(effect)}."
                yield Finding(step.number, message, caused_by=[later.number])


RULE = Rule(
    "no-effect",
    "note",
    "An op changes nothing, or a later op overwrites what it wrote.",
    """Such an op does no harm. But it may be left over from an older version, or have the wrong path. jpdebug compact
    removes it.""",
    Example(
        '{"replicas": 3}',
        "- {op: replace, path: /replicas, value: 3}",
        quiet="- {op: replace, path: /replicas, value: 4}",
    ),
    check,
)
