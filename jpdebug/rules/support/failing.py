"""Which failures are worth telling, of a run that went on past them."""

import sys
from collections import Counter
from collections.abc import Iterator

from jpdebug.engine.step import Step
from jpdebug.model.finding import Finding
from jpdebug.model.words import op_numbers
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.stuck import Stuck

Place = tuple[str, ...]


def own_failures(evidence: Evidence) -> Iterator[Stuck]:
    """Leaves out an op that may fail only because an earlier one did."""
    unwritten: set[Place] = set()
    unshifted: dict[Place, int] = {}
    """For each array that a failed op would have resized, the lowest index that it would have changed."""
    missing: Counter[Place] = Counter()
    for step in evidence.timeline.failures:
        assert step.failure
        stuck, place = Stuck(evidence, step, step.failure), _place(step, step.failure.member)
        if evidence.case.source.has_messages:  # each is a message that a client rejected
            yield stuck
            continue
        is_own = unwritten.isdisjoint(place[:depth] for depth in range(1, len(place) + 1))
        for depth, token in enumerate(place):
            array, is_beyond = place[:depth], step.failure.kind == "past-end" and depth == len(step.failure.path)
            if array in unshifted and token.isdigit():
                would_exist = is_beyond and int(token) < len(stuck.failure.node) + missing[array] + stuck.creates
                is_own = is_own and not (would_exist or (not is_beyond and int(token) >= unshifted[array]))
        if is_own or step.failure.kind in ("malformed", "unknown"):
            yield stuck
        target = _place(step, "path")
        if evidence.timeline.steps[step.number - 1] is not step or step.kind == "test" or not target:
            continue
        if step.kind != "replace" and (target[-1].isdigit() or target[-1] == "-"):
            index = int(target[-1]) if target[-1].isdigit() else sys.maxsize
            unshifted[target[:-1]] = min(index, unshifted.get(target[:-1], index))
            missing[target[:-1]] += step.kind != "remove"
        if step.kind != "remove" and target[-1] != "-":
            unwritten.add(target)


def _place(step: Step, member: str) -> Place:
    """Loosely, since the pointer may be what is wrong."""
    return tuple(filter(None, (step.op.text(member) or "").replace(".", "/").split("/")))


def gathered(findings: list[Finding]) -> list[Finding]:
    """A patch in a foreign spelling has the same fault in every op, and needs telling once."""
    alike: dict[object, list[Finding]] = {}
    for finding in findings:
        is_spelling = finding.rule == "malformed-op" and finding.fix
        key = finding.message.partition(":")[2], finding.fix and finding.fix.is_safe
        alike.setdefault(key if is_spelling else id(finding), []).append(finding)
    result = []
    for first, *others in alike.values():
        if others and first.fix:
            edits = {n: raws for each in (first, *others) if each.fix for n, raws in each.fix.edits.items()}
            first = first._replace(fix=first.fix._replace(edits=edits))
            first = first.with_sentence(f"The same goes for {op_numbers([other.op or 0 for other in others])}.")
        result.append(first)
    return result
