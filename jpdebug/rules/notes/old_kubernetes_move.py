from collections.abc import Iterator

from jpdebug.elements.keys import label
from jpdebug.model.effect import INSERTED
from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT
from jpdebug.model.words import count
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    risky = [(step, effect) for step, effect in evidence.changes(INSERTED) if step.source and effect.old is not ABSENT]
    if risky:
        step, effect = risky[0]
        message = f"Kubernetes 1.11 would overwrite {label(effect.old)} with op {step.number}'s {step.kind}, not insert"
        others = f", and get {count(len(risky) - 1, 'later op')} wrong too" if len(risky) > 1 else ""
        yield Finding(step.number, f"{message}{others}. See --engine kubernetes-1.11.")


RULE = Rule(
    "old-kubernetes-move",
    "note",
    "Kubernetes 1.11 would have got this move or copy wrong.",
    """This matters only on very old clusters. Before evanphx/json-patch v4.2.0, a move or copy to a list index
    overwrote the item there. Kubernetes fixed this in 1.11.8, 1.12.6 and 1.13.4. A remove followed by an add works in
    every version.""",
    Example(
        '{"env": ["A", "B", "C", "D"]}',
        "- {op: move, from: /env/1, path: /env/2}",
        quiet="- {op: move, from: /env/1, path: /env/-}",
    ),
    check,
)
