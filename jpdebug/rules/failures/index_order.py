from bisect import bisect_left, bisect_right

from jpdebug.model import pointer
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.pointer import parse_index
from jpdebug.model.words import count, listing
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.failed_op import FailedOp

_MOST_AHEAD = 1000


def _indexed_adds(evidence: Evidence) -> dict[str, tuple[list[int], list[int]]]:
    """List for each array's pointer the ops that add at an index, and those indexes."""
    adds: dict[str, tuple[list[int], list[int]]] = {}
    for number, op in enumerate(evidence.timeline.ops, 1):
        parent, _, token = (op.text("path") or "").rpartition("/")
        if op.text("op") == "add" and (index := parse_index(token)) is not None:
            numbers, indexes = adds.setdefault(parent, ([], []))
            numbers.append(number)
            indexes.append(index)
    return adds


def diagnose(failed: FailedOp) -> Finding | None:
    """Blame the order of the adds if a later one has a lower index, and the list is long enough for that one."""
    if failed.failure.kind != "past-end" or failed.kind != "add" or not failed.failure.at_last_token:
        return None
    ops, array = failed.evidence.timeline.ops, pointer.parent(failed.pointer)
    end = min(failed.section.numbers[-1], failed.step.number + _MOST_AHEAD)
    numbers, indexes = failed.evidence.once(_indexed_adds).get(array, ([], []))
    ahead = slice(bisect_left(numbers, failed.step.number), bisect_right(numbers, end))
    adds = dict(zip(numbers[ahead], indexes[ahead], strict=True))
    in_order = sorted(adds, key=adds.__getitem__)
    if in_order == list(adds) or adds[in_order[0]] > len(failed.failure.node):
        return None
    spelled = [str(index) for index in adds.values()]
    order = "are sorted as text" if spelled == sorted(spelled) else "are out of order"
    cause = (
        f"{failed.blocked_at} is past the end, because the list has only {count(len(failed.failure.node), 'item')} "
        f"so far. The adds {order}: {listing(spelled, most=6)}."
    )
    edits = {number: [ops[source - 1].raw] for number, source in zip(adds, in_order, strict=True)}
    return failed.finding(cause, Fix("If these are the final indexes, add the lowest index first.", edits))


RULE = Rule(
    "index-order",
    "error",
    "Ops add items to a list in the wrong order, such as index 10 before index 9.",
    """An add op can append one item to a list, but it cannot leave a gap. The usual cause is a tool that sorts ops by
    path. It sorts the paths as text, so 10 comes before 9.""",
    Example(
        '{"ports": [80]}',
        "- {op: add, path: /ports/2, value: 8443}\n- {op: add, path: /ports/1, value: 443}",
        quiet="- {op: add, path: /ports/1, value: 443}\n- {op: add, path: /ports/2, value: 8443}",
        fixed='{"ports": [80, 443, 8443]}',
    ),
    diagnose=diagnose,
)
