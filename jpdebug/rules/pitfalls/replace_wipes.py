from bisect import bisect_right
from collections.abc import Iterator

from jpdebug.elements.keys import is_kin, label
from jpdebug.engine.draft import find
from jpdebug.engine.step import Step
from jpdebug.model.effect import CREATED, INSERTED, OVERWRITTEN, READ, Effect, Identity
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.pointer import join
from jpdebug.model.values import ABSENT, CONTAINERS, Json, at, children, equal, walk
from jpdebug.model.words import listing, op_numbers, where
from jpdebug.rules.pitfalls.add_overwrites import merging
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, ops_inside


def check(evidence: Evidence) -> Iterator[Finding]:
    for step, effect in evidence.changes(OVERWRITTEN):
        if step.kind != "replace" or not effect.path or not isinstance(effect.old, CONTAINERS) or not effect.new:
            continue
        finding = _wipes_earlier_patch(evidence, step, effect) or _wipes_members(evidence, step, effect)
        if finding and effect.identity not in evidence.once(_tested):
            yield finding


def _tested(evidence: Evidence) -> set[Identity]:
    """A test or a copy shows that the author knows what is there."""
    return {read.identity for _, read in evidence.changes(READ)}


def _wipes_members(evidence: Evidence, step: Step, effect: Effect) -> Finding | None:
    """A value that brings no new member, changes some and leaves out most, reads as an update of those few."""
    old, new = effect.old, effect.new
    if not (isinstance(old, dict) and isinstance(new, dict) and new.keys() < old.keys()) or effect.index is not None:
        return None
    final = evidence.in_the_end(effect.identity)[1]
    lost = [key for key in old if key not in new and at(final, key) is ABSENT]
    if final is ABSENT or len(lost) <= len(new) or all(equal(old[key], new[key]) for key in new):
        return None
    message = f"op {step.number} replaces all of {where(effect)}, wiping {listing(lost)}: replace does not merge."
    ops = list(merging(old, new, join(effect.path)))
    fix = Fix(f"If you meant to change only {listing(new)}, give each its own path.", {step.number: ops})
    return Finding(step.number, message, fix=fix, variant="members")


def _wipes_earlier_patch(evidence: Evidence, step: Step, effect: Effect) -> Finding | None:
    timeline, depth = evidence.timeline, len(effect.identity)
    section = timeline.section_of(step.number)
    if section.seen == section.numbers.start - 1:
        return None
    inside = evidence.once(ops_inside)[effect.identity]
    lost: dict[int, str] = {}
    for number in inside[bisect_right(inside, section.seen) : bisect_right(inside, section.numbers.start - 1)]:
        added = timeline.steps[number - 1].target
        if not added or added.kind not in (CREATED, INSERTED) or added.identity[:depth] != effect.identity:
            continue
        below, value = find(effect.old, added.identity[depth:])
        if value is ABSENT or not below or timeline.section_of(number).stage.type == "transformer":
            continue
        if not _is_restated(effect.new, below[-1], value):
            lost[number] = label(value) if added.kind == INSERTED else str(below[-1])
    if not lost:
        return None
    causes = list(lost)[:4]
    message = f"op {step.number} replaces all of {where(effect)}, wiping {listing(lost.values())}"
    message += f", which an earlier patch added in {op_numbers(list(lost))}."
    return Finding(step.number, message, caused_by=causes, variant="earlier patch")


def _is_restated(new: Json, key: str | int, value: Json) -> bool:
    """Anywhere in the new value, since its lists may be in another order."""
    for _, node in walk(new):
        if isinstance(key, str) and at(node, key) is not ABSENT:
            return True
        if isinstance(key, int) and any(equal(item, value) or is_kin(item, value) for _, item in children(node)):
            return True
    return False


RULE = Rule(
    "replace-wipes",
    "warning",
    "replace wipes most of an object to change a little of it, or wipes what an earlier patch added.",
    """replace puts its value in the place of the whole node. To change one member, name it in the path. If the wipe is
    meant, a test of the old value says so.""",
    Example(
        '{"db": {"host": "a", "user": "b", "port": 1}}',
        "- {op: replace, path: /db, value: {port: 2}}",
        quiet="- {op: replace, path: /db, value: {url: c}}",
        fixed='{"db": {"host": "a", "user": "b", "port": 2}}',
    ),
    check,
    guesses=True,
)
