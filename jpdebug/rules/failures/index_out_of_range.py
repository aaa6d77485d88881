from jpdebug.elements.keys import is_kin, label
from jpdebug.model.effect import INSERTED
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.pointer import join
from jpdebug.model.words import capitalised, count, op_numbers, show
from jpdebug.rules.failures.missing_member import fix_missing_parent
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind == "bad-index":
        cause = f"{failed.place(failure.path)} is an array, so {show(failure.token)} must be an index."
        only = (*failure.path, 0, *failure.rest) if len(failure.node) == 1 else None
        return failed.finding(cause, failed.repoint(only, "If you meant its only element"))
    if failure.kind != "past-end":
        return None
    length = len(failure.node)
    size = f"has {count(length, 'element')}, so its last index is {length - 1}" if length else "is empty"
    history, causes = _history(failed)
    return failed.finding(f"{failed.blocked_at} is past the end: the array {size}.{history}", _fix(failed), causes)


def _history(failed: FailedOp) -> tuple[str, list[int]]:
    """Return a sentence on how the array got its length, and the ops that it names."""
    failure = failed.failure
    write = failed.last_write(failure.identity)
    since = write[0].number if write else 0
    resizes = failed.evidence.resizes_between(failure.identity, since, failed.step.number)
    growth = sum(1 if effect.kind == INSERTED else -1 for _, effect in resizes)
    if growth < 0:
        removers = [step.number for step, effect in resizes if effect.kind != INSERTED and not step.stays_in_array]
        return f" It had {len(failure.node) - growth}, until {op_numbers(removers)} took from it.", removers[-8:]
    if failed.kind == "move" and failure.member == "path" and join(failure.path) == _source_array(failed):
        return " A move takes its element out before it counts.", []
    if since:
        return f" {capitalised(op_numbers([since]))} wrote this array.", [since]
    return "", []


def _source_array(failed: FailedOp) -> str:
    return (failed.op.text("from") or "").rpartition("/")[0]


def _fix(failed: FailedOp) -> Fix | None:
    failure = failed.failure
    if failed.kind == "remove":
        return failed.drop("If the element is already gone")
    if not failure.at_last_token:
        return None if failure.node else fix_missing_parent(failed)
    appended = failed.repointed((*failure.path, "-"))
    if failed.creates:
        return failed.replace_with("If it belongs at the end, append with -.", appended)
    if failed.kind == "replace" and failure.node and is_kin(failed.op.member("value"), failure.node[-1]):
        return failed.repoint((*failure.path, len(failure.node) - 1), f"If you meant {label(failure.node[-1])}")
    if failed.kind == "replace":
        return failed.replace_with("If it is a new element, add it with -.", appended | {"op": "add"})
    return None


RULE = Rule(
    "index-out-of-range",
    "error",
    "An index is past the end of its array, or is not a number.",
    """Indexes start at 0. The path of an add, move or copy may end in the array's length, which appends; anywhere else
    an element has to be there. To append whatever the length, end the path with -.""",
    Example(
        '{"args": ["-v"]}',
        "- {op: add, path: /args/3, value: --tls}",
        quiet="- {op: add, path: /args/1, value: --tls}",
        fixed='{"args": ["-v", "--tls"]}',
    ),
    diagnose=diagnose,
)
