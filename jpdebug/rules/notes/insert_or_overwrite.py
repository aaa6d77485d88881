from collections.abc import Iterator

from jpdebug.elements.keys import label
from jpdebug.model.effect import INSERTED, OVERWRITTEN
from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT, CONTAINERS, equal
from jpdebug.model.words import where
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    for step, effect in evidence.changes(INSERTED):
        if effect.old is not ABSENT:
            message = f"op {step.number} inserts {label(effect.new)} at {where(effect)} and replaces nothing"
            yield Finding(
                step.number, f"{message}: {label(effect.old)} follows it, at index {(effect.index or 0) + 1}."
            )
    for step, effect in evidence.changes(OVERWRITTEN):
        is_element = effect.index is not None
        if (step.kind == "replace") != is_element or not effect.path or equal(effect.old, effect.new):
            continue
        if step.kind == "add" and isinstance(effect.old, CONTAINERS):
            continue  # either add-overwrites has more to say, or nothing is lost
        how = "replace inserts nothing" if is_element else f"on an object member, {step.kind} does not insert"
        yield Finding(
            step.number, f"op {step.number} overwrites {where(effect)}, so {label(effect.old)} is lost: {how}."
        )


RULE = Rule(
    "insert-or-overwrite",
    "note",
    "Says whether an op inserted or overwrote, and what it displaced or lost.",
    """add, move and copy insert at an array index, and push what was there to the right. On an object member the same
    ops overwrite. replace always overwrites.""",
    Example(
        '{"args": ["-v", "--port=80"]}',
        "- {op: add, path: /args/1, value: --port=443}",
        quiet="- {op: add, path: /args/-, value: --tls}",
    ),
    check,
)
