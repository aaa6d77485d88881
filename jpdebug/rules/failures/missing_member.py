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
from jpdebug.rules.support.levels import either, places_for
from jpdebug.rules.support.strings import is_string_map


def diagnose_missing_parent(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind == "not-container":
        value = "null" if failure.node is None else f"{a(failure.node)}, {show(failure.node, 40)}"
        cause = f"{failed.place(failure.path)} is {value}, so the path cannot go inside it."
    elif failure.kind != "no-member" or failure.at_last_token:
        return None
    elif not failed.creates:
        cause = f"there is no {failed.blocked_at}."
    elif failure.rest[1:] in (("-",), ("0",)):
        cause = f"there is no {failed.blocked_at} to add to. The list must exist before an op can add an item to it."
    else:
        cause = f"there is no {failed.blocked_at}. An op creates only the last part of its path, not the parents."
    cause += _elsewhere(failed)
    fix = fix_missing_parent(failed)
    if write := failed.last_write(failure.identity):
        step, effect = write
        return failed.finding(f"{cause} Op {step.number} wrote {where(effect)}.", fix, [step.number])
    return failed.finding(cause, fix)


def _elsewhere(failed: FailedOp) -> str:
    """Return a sentence on where the document does have what an op needs, if it has it at another level."""
    if failed.creates:
        return ""
    places = places_for(failed, None)
    places = [place for place in places if not any(isinstance(key, int) for key in place[len(failed.failure.path) :])]
    return f" The document does have {either(places)}." if places else ""


def fix_missing_parent(failed: FailedOp) -> Fix | None:
    """Drop a remove. For an op that writes, create what is missing along its path first."""
    if failed.kind == "remove":
        return failed.drop("If you only need it to be absent")
    failure = failed.failure
    is_null = failure.kind == "not-container"
    writes = failed.creates or failed.kind == "replace"
    if not writes or (is_null and failure.node is not None):
        return None
    tokens = [*failure.path, *failure.rest]
    also = ""
    for depth in range(len(failure.path), len(tokens) - 2):
        if is_string_map(tuple(tokens[: depth + 1])) and "." in str(tokens[depth + 1]):
            name = "/".join(map(str, tokens[depth + 1 :]))  # This is a key such as example.org/team.
            tokens[depth + 1 :] = [name]
            also = f", and write {escape(name)} as one name"
            break
    op = failed.repointed(tokens)
    if failed.kind == "replace":
        op = op | {"op": "add"}
    depth = len(failure.path) if is_null else len(failure.path) + 1
    parent, below = tokens[:depth], tokens[depth:]
    if not below:
        return failed.replace_with("To put it back, use add.", op)
    create = raw_op("replace" if is_null else "add", join(parent), _empty_parents(below))
    path = join([*parent, *(0 if token == "-" else token for token in below[:-1]), below[-1]])
    state = "null" if is_null else "absent"
    advice = f"If {short(parent)} is {state} in every document that you patch, create it first{also}."
    return failed.replace_with(advice, create, op | {"path": path})


def _empty_parents(tokens: list[str | int]) -> Json:
    """Return the least value in which an add at these tokens applies."""
    is_array = tokens[0] in ("-", "0")
    if len(tokens) == 1:
        return [] if is_array else {}
    inner = _empty_parents(tokens[1:])
    return [inner] if is_array else {tokens[0]: inner}


MISSING_PARENT = Rule(
    "missing-parent",
    "error",
    "The path goes through something that is missing, or that is not an object or a list.",
    """An op does not create the objects and lists on the way to its target. For example, /env/- appends to env only if
    env exists. Kubernetes leaves out empty maps and lists, so labels, annotations, env and volumes are often missing.

    Add the parent first, with an op of its own. But be careful: in a document that already has the parent, that op
    overwrites everything in it.""",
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
    members = f"has only {listing(failure.node, len(failure.node))}" if failure.node else "is empty"
    cause = f"there is no {failed.blocked_at} to {failed.kind}; {failed.place(failure.path)} {members}."
    elsewhere = _elsewhere(failed)
    done_already = failed.evidence.once(_has_run_before)
    if done_already:
        cause += " The values that the patch writes are already there, so it may have been applied before."
    elif elsewhere:
        cause += elsewhere
    elif failed.kind == "remove":
        cause += " Either it was never there, or the patch has been applied before."
    if failed.kind == "replace":
        fix = failed.replace_with(
            "If you meant to create it, use add instead of replace.", failed.op.changed("op", "add")
        )
        return failed.finding(cause, fix)
    is_needless = failed.kind == "remove" or (failed.kind == "move" and done_already)
    return failed.finding(cause, failed.drop("If you only need it to be absent") if is_needless else None)


def _has_run_before(evidence: Evidence) -> bool:
    writes = [op for op in evidence.timeline.ops[:1000] if op.text("op") in ("add", "replace", "move")]
    if not writes or evidence.case.source.has_messages:
        return False
    return all(_is_done(op, evidence.original) for op in writes)


def _is_done(op: Operation, original: Json) -> bool:
    tokens, value = pointer.split(op.text("path") or ""), op.member("value")
    if tokens[-1:] == ["-"] and isinstance(array := pointer.lookup(original, tokens[:-1]), list):
        return any(equal(element, value) for element in array)
    there = pointer.lookup(original, tokens)
    return there is not ABSENT and (value is ABSENT or equal(there, value))


MISSING_TARGET = Rule(
    "missing-target",
    "error",
    "An op needs a key that does not exist.",
    """replace, remove and test need their path to exist. move and copy need their "from" to exist.

    To set a key whether or not it exists, use add: it creates a missing key, and overwrites an existing one. The path
    of a move or a copy works in the same way.

    JSON Patch has no "remove if present". To get that effect, add the key and then remove it.""",
    Example(
        '{"name": "web"}',
        "- {op: replace, path: /replicas, value: 3}",
        quiet="- {op: add, path: /replicas, value: 3}",
        fixed='{"name": "web", "replicas": 3}',
    ),
    diagnose=diagnose_missing_target,
)
