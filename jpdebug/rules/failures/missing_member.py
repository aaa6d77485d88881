"""A member that the path names is not there."""

from jpdebug.model import pointer
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.operation import Operation, raw_op
from jpdebug.model.pointer import escape, join
from jpdebug.model.values import ABSENT, Json, equal
from jpdebug.model.words import a, listing, short, show, where
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.failed_op import FailedOp
from jpdebug.rules.support.strings import is_string_map


def diagnose_missing_parent(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind == "not-container":
        value = "null" if failure.node is None else f"{a(failure.node)}, {show(failure.node, 40)}"
        cause = f"{failed.place(failure.path)} is {value}, so nothing is inside it."
        cut = failed.last_cut(failure.identity)
    elif failure.kind == "no-member" and not failure.at_last_token:
        cause = f"there is no {failed.blocked_at}"
        if failed.creates and failure.rest[1:] in (("-",), ("0",)):
            cause += " to add to: an op can extend an array, but does not start one."
        else:
            cause += ", and an op creates only the last part of its path." if failed.creates else "."
        cut = failed.last_cut(failure.identity)
    else:
        return None
    fix = failed.drop("If it only has to be gone") if failed.kind == "remove" else make_parents(failed)
    if cut:
        return failed.finding(f"{cause} Op {cut[0].number} wrote {where(cut[1])}.", fix, [cut[0].number])
    return failed.finding(cause, fix)


def make_parents(failed: FailedOp) -> Fix | None:
    """Create what is missing along the path, empty, and let the op add its value there."""
    failure = failed.failure
    is_null = failure.kind == "not-container"
    if not (failed.creates or failed.kind == "replace") or (is_null and failure.node is not None):
        return None
    tokens = [*failure.path, *failure.rest]
    for depth in range(len(failure.path), len(tokens) - 2):
        if is_string_map(tuple(tokens[: depth + 1])) and "." in str(tokens[depth + 1]):
            tokens[depth + 1 :] = ["/".join(map(str, tokens[depth + 1 :]))]  # a key such as example.org/team
            break
    first = len(failure.path) + (not is_null)
    op = failed.repointed(tokens) | ({"op": "add"} if failed.kind == "replace" else {})
    if first == len(tokens):
        return failed.replace_with("If it is to be there again, use add.", op)
    empty: Json = None
    for depth in reversed(range(first, len(tokens))):
        in_array, is_last = tokens[depth] in ("-", "0"), depth == len(tokens) - 1
        empty = ([] if is_last else [empty]) if in_array else {} if is_last else {tokens[depth]: empty}
        if in_array and not is_last:
            tokens[depth] = 0
    parent = raw_op("replace" if is_null else "add", join(tokens[:first]), empty)
    advice = f"If {short(tokens[:first])} is {'null' if is_null else 'absent'} in every document that this patch meets,"
    joined = f", and write {escape(tokens[-1])} as one name" * (len(tokens) < len(failure.path) + len(failure.rest))
    return failed.replace_with(f"{advice} create it first{joined}.", parent, op | {"path": join(tokens)})


MISSING_PARENT = Rule(
    "missing-parent",
    "error",
    "Something along the path is missing, null, or a scalar.",
    """No op creates intermediate objects or arrays, and - appends only to an array that exists. Kubernetes omits empty
    maps and lists, so labels, annotations, env and volumes are often absent. Beware that adding the parent wipes it in
    a document that does have it.""",
    Example(
        '{"name": "web"}',
        "- {op: add, path: /env/-, value: {name: MODE}}",
        quiet="- {op: add, path: /env, value: [{name: MODE}]}",
        fixed='{"name": "web", "env": [{"name": "MODE"}]}',
    ),
    diagnose=diagnose_missing_parent,
)


def diagnose_missing_target(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind != "no-member":
        return None
    members = f"has {listing(failure.node, len(failure.node))}" if failure.node else "is empty"
    cause = f"there is no {failed.blocked_at} to {failed.kind}; {failed.place(failure.path)} {members}."
    done_already = failed.evidence.once(_has_run_before)
    if done_already:
        cause += " What the patch writes is there already, so it looks as if it has been applied before."
    elif failed.kind == "remove":
        cause += " It was never there, or the patch has been applied before."
    if failed.kind == "replace":
        return failed.finding(cause, failed.replace_with("If it is new, use add.", failed.op.changed("op", "add")))
    is_spent = failed.kind == "remove" or (failed.kind == "move" and done_already)
    return failed.finding(cause, failed.drop("If it only has to be gone") if is_spent else None)


def _has_run_before(evidence: Evidence) -> bool:
    writes = [op for op in evidence.timeline.ops[:1000] if op.text("op") in ("add", "replace", "move")]
    return (
        bool(writes) and not evidence.case.source.has_messages and all(_is_done(op, evidence.original) for op in writes)
    )


def _is_done(op: Operation, original: Json) -> bool:
    tokens, value = pointer.split(op.text("path") or ""), op.member("value")
    if tokens[-1:] == ["-"] and isinstance(array := pointer.lookup(original, tokens[:-1]), list):
        return any(equal(element, value) for element in array)
    there = pointer.lookup(original, tokens)
    return there is not ABSENT and (value is ABSENT or equal(there, value))


MISSING_TARGET = Rule(
    "missing-target",
    "error",
    "replace, remove, move, copy or test names a member that is not there.",
    """Only the path of an add, move or copy may name a member that does not exist. On one that does they overwrite, so
    add is "set". JSON Patch has no "remove if present"; add the member and then remove it to get that effect.""",
    Example(
        '{"name": "web"}',
        "- {op: replace, path: /replicas, value: 3}",
        quiet="- {op: add, path: /replicas, value: 3}",
        fixed='{"name": "web", "replicas": 3}',
    ),
    diagnose=diagnose_missing_target,
)
