from jpdebug.model import pointer
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json, equal
from jpdebug.model.words import listing
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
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


RULE = Rule(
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
    diagnose=diagnose,
)
