from jpdebug.elements.keys import is_kin, label
from jpdebug.model import pointer
from jpdebug.model.effect import INSERTED
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.pointer import join
from jpdebug.model.values import ABSENT, at
from jpdebug.model.words import count, listing, op_numbers, show
from jpdebug.rules.failures.missing_member import fix_missing_parent
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import growth
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind == "bad-index":
        cause = (
            f"{failed.place(failure.path)} is a list, so the path needs an index where it has {show(failure.token)}."
        )
        if len(failure.node) > 1 and any(at(item, failure.token) is not ABSENT for item in failure.node):
            items = [f"{index} for {label(item)}" for index, item in enumerate(failure.node[:4])]
            cause += f" Write the index before it: {listing(items, len(failure.node))}."
        only = (*failure.path, 0, *failure.rest) if len(failure.node) == 1 else None
        return failed.finding(cause, failed.repoint(only, "If you meant its only item"))
    if failure.kind != "past-end":
        return None
    length = len(failure.node)
    size = f"has {count(length, 'item')}, so its last index is {length - 1}" if length else "is empty"
    history, causes = _history(failed)
    return failed.finding(f"{failed.blocked_at} is past the end. The list {size}.{history}", _fix(failed), causes)


def _history(failed: FailedOp) -> tuple[str, list[int]]:
    """Return a sentence on how the array got its length, and the ops that it names."""
    failure = failed.failure
    write = failed.last_write(failure.identity)
    since = write[0].number if write else 0
    resizes = failed.evidence.resizes_between(failure.identity, since, failed.step.number)
    if (gained := growth(resizes)) < 0:
        removers = [step.number for step, effect in resizes if effect.kind != INSERTED and not step.stays_in_array]
        had = count(len(failure.node) - gained, "item")
        return f" It had {had} before {op_numbers(removers)} made it shorter.", removers[-8:]
    source_list = pointer.parent(failed.op.text("from") or "")
    if failed.kind == "move" and failure.member == "path" and join(failure.path) == source_list:
        return " A move removes its item first, so that item is not counted.", []
    if since:
        return f" Op {since} wrote this list.", [since]
    return "", []


def _fix(failed: FailedOp) -> Fix | None:
    failure = failed.failure
    if failed.kind == "remove":
        return failed.drop("If the item is already gone")
    if not failure.at_last_token:
        return None if failure.node else fix_missing_parent(failed)
    appended = failed.repointed((*failure.path, "-"))
    if failed.creates:
        return failed.replace_with("To add it at the end of the list, write - instead of the index.", appended)
    if failed.kind == "replace" and failure.node and is_kin(failed.op.member("value"), failure.node[-1]):
        return failed.repoint((*failure.path, len(failure.node) - 1), f"If you meant {label(failure.node[-1])}")
    if failed.kind == "replace":
        advice = "If it is a new item, use add, and write - instead of the index."
        return failed.replace_with(advice, appended | {"op": "add"})
    return None


RULE = Rule(
    "index-out-of-range",
    "error",
    "An index is past the end of its list, or is not a number.",
    """Indexes start at 0, so a list of two items has the indexes 0 and 1. The path of an add, move or copy may also end
    in the next index, here 2, which appends an item. Every other index must point at an item that exists. To append to
    a list of any length, end the path with /-.""",
    Example(
        '{"args": ["-v"]}',
        "- {op: add, path: /args/3, value: --tls}",
        quiet="- {op: add, path: /args/1, value: --tls}",
        fixed='{"args": ["-v", "--tls"]}',
    ),
    diagnose=diagnose,
)
