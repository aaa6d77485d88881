from collections.abc import Iterator
from functools import cached_property

from jpdebug.elements.diff import diff
from jpdebug.elements.keys import identifier, label
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import CREATED, INSERTED, OVERWRITTEN, READ, REMOVED, Effect
from jpdebug.model.finding import Finding
from jpdebug.model.operation import operations
from jpdebug.model.values import ABSENT
from jpdebug.model.words import capitalised, op_numbers, show_both, where
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, ops_inside
from jpdebug.rules.support.lost_items import likeness


def check(evidence: Evidence) -> Iterator[Finding]:
    if evidence.case.expect is ABSENT or evidence.result is ABSENT or evidence.is_as_expected:
        return
    # Running the correction on from the result gives each difference the identity that the patch's effects use.
    correction = operations(diff(evidence.result, evidence.case.expect))
    suspects = _Suspects(evidence)
    controller = evidence.case.source.controller
    for step in Timeline(evidence.result, correction, first_number=len(evidence.timeline.ops) + 1).steps:
        if step.kind == "test":
            continue
        effect = step.effects[0]
        ops = [] if controller else suspects.of(step, effect)
        if controller:
            blame = f"This is the result after {controller}."
        elif ops:
            blame = f"{capitalised(op_numbers(ops[::-1]))} touched this."
        else:
            blame = "No op writes or removes this."
        mark = effect.identity[:-1] if effect.kind in (CREATED, INSERTED) else effect.identity
        message = f"{_difference(step, effect)} {blame}"
        compared = (effect.old, effect.new) if effect.kind == OVERWRITTEN else None
        path = pointer.join(effect.path)
        yield Finding(ops[0] if ops else None, message, caused_by=ops[1:], path=path, mark=mark, compared=compared)


def _difference(step: Step, effect: Effect) -> str:
    place = where(effect)
    if step.kind == "move":
        return f"{label(effect.old)} is at {place}, but is expected elsewhere in that list."
    if effect.kind == REMOVED:
        return f"the result has {label(effect.old)} at {place}, which is not expected."
    if effect.kind == OVERWRITTEN:
        found, expected = show_both(effect.old, effect.new)
        return f"{place} is {found}, but {expected} is expected."
    if effect.kind == INSERTED:
        return f"the result lacks {label(effect.new)} at {place}."
    return f"the result lacks {place}."


class _Suspects:
    """Finds the ops that may be to blame for a difference."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @cached_property
    def _by_value(self) -> dict[object, list[int]]:
        """Map each value to the ops that wrote or removed it."""
        by_value: dict[object, list[int]] = {}
        for step in self._evidence.timeline.steps:
            for effect in (effect for effect in step.effects if effect.kind != READ):
                for value in (effect.old if effect.kind != INSERTED else ABSENT, effect.new):
                    if value is not ABSENT:
                        by_value.setdefault(likeness(value), []).append(step.number)
        return by_value

    def of(self, step: Step, effect: Effect) -> list[int]:
        """List the ops behind one difference, the likeliest first."""
        evidence, inside, by_value = self._evidence, self._evidence.once(ops_inside), self._by_value
        is_missing_item = effect.kind == INSERTED
        writers = set() if is_missing_item else set(inside.get(effect.identity, [])[-4:])
        if write := evidence.last_write(effect.identity[:-1] if is_missing_item else effect.identity):
            writers.add(write[0].number)
        ops = sorted(writers, reverse=True)
        is_distinctive = effect.new not in (ABSENT, None) and not isinstance(effect.new, bool)
        if is_distinctive and (is_missing_item or not ops):
            # The expected value was written somewhere else, or was there and got removed.
            ops = by_value.get(likeness(effect.new), [])[-2:][::-1] + ops
        if not ops and effect.kind == REMOVED and identifier(effect.old):
            ops = by_value.get(identifier(effect.old), [])[::-1]  # One of the same name was meant to take its place.
        if not ops and effect.index is not None and effect.kind != OVERWRITTEN:
            # Another element of this array was removed in its stead, or inserted where it should have been replaced.
            resizes = evidence.resizes.get(effect.identity[:-1], [])[-8:]
            ops = [
                earlier.number
                for earlier, change in reversed(resizes)
                if step.kind == "move"
                or change.kind == REMOVED
                or (effect.kind == REMOVED and change.old == effect.old)
            ]
        return list(dict.fromkeys(ops))[:4]


RULE = Rule(
    "unexpected-result",
    "warning",
    "The result differs from the document given with --expect.",
    """For each difference, jpdebug names the op that wrote or removed that value, or that put the expected value
    somewhere else. This finds mistakes that no other rule can, such as a valid index that points at the wrong
    container. If the result is as expected, jpdebug hides the warnings that only guess what you meant.

    jpdebug also tries other indexes, and tries add instead of replace or the reverse. If such a change gives the
    expected result, it is offered as the fix. If an earlier op shifted the index, the finding names that op.""",
    Example(
        '{"env": ["NEW", "OLD"]}',
        "- {op: remove, path: /env/0}",
        quiet="- {op: remove, path: /env/1}",
        fixed='{"env": ["NEW"]}',
        expect='{"env": ["NEW"]}',
    ),
    check,
)
