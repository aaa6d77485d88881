"""Holding fixes up against the document that the user expects."""

from collections.abc import Callable, Sequence

from jpdebug.engine.diff import diff
from jpdebug.model.finding import Edits, Finding
from jpdebug.model.values import ABSENT, Json, walk

Distance = tuple[int, int]
"""How many nodes of the document are not as expected, and how many ops fail."""

_MOST_OPS_REPLAYED = 200_000
_FEWEST_TRIED = 20


def distance(document: Json, expect: Json, failures: int) -> Distance:
    ops = [op for op in diff(document, expect) + diff(expect, document) if op["op"] != "test"]
    return sum(1 for op in ops for _ in walk(op.get("value", ABSENT))), failures


def with_nearing_fixes(
    findings: Sequence[Finding], ops: int, distance_with: Callable[[Edits], Distance]
) -> list[Finding]:
    """Withdraw each fix that brings the result no nearer. One that reaches it is safe."""
    judged = list(findings)
    offers = [(index, fix) for index, finding in enumerate(findings) if (fix := finding.fix) and fix.edits]
    now = distance_with({}) if offers else (0, 0)
    most = max(_FEWEST_TRIED, _MOST_OPS_REPLAYED // (ops + 1))  # each trial runs the whole patch
    for tried, (index, fix) in enumerate(offers):
        then = distance_with(fix.edits) if tried < most else now
        kept = fix._replace(is_safe=fix.is_safe or then == (0, 0)) if then < now else None
        judged[index] = findings[index]._replace(fix=kept)
    return judged
