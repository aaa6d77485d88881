from jpdebug.engine.syntax import MEMBERS, member_meant, respelled, says_plainly
from jpdebug.model.finding import Finding
from jpdebug.model.operation import KINDS
from jpdebug.model.words import a, listing, show
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp
from jpdebug.rules.support.strings import json_inside
from jpdebug.text.patch import is_op, is_op_list


def diagnose(failed: FailedOp) -> Finding | None:
    raw, member = failed.op.raw, failed.failure.member
    if failed.failure.kind != "malformed":
        return None
    if not isinstance(raw, dict):
        inner = json_inside(raw) if isinstance(raw, str) else raw
        ops = [inner] if is_op(inner) else inner if is_op_list(inner) else None
        fix = failed.replace_with("If it was wrapped once too often, unwrap it.", *ops, is_safe=True) if ops else None
        return failed.finding(f"an op is an object, but this is {a(raw)}.", fix)
    mended = respelled(raw, failed.document)
    if member in raw:
        cause = f'"{member}" must be a string, not {a(raw[member])}.'
        if member == "op" and isinstance(raw["op"], str):
            cause = f"there is no op {show(raw['op'])}; the six are {listing(KINDS, most=6)}, in lower case."
    else:
        stray = [key for key in raw if key not in MEMBERS and member_meant(key) == member]
        cause = f'it has no "{member}"' + (f", only {show(stray[0])}." if stray else ".")
        if member == "value" and not stray and failed.kind == "test":
            return failed.finding(f"{cause} test compares a value; it cannot ask only whether something exists.")
        if len(raw) == 1 and len(failed.evidence.timeline.ops) > 1:
            return failed.finding(f"{cause} If the next items belong to it, only the first member takes a dash.")
        if member == "value" and not stray:
            advice = 'If a serializer left out a null, write "value": null.'
            return failed.finding(cause, failed.replace_with(advice, {**mended, "value": None}))
    advice = f"If you meant {show(mended, 100)}, write that."
    return failed.finding(cause, failed.replace_with(advice, mended, is_safe=says_plainly(raw, mended)))


RULE = Rule(
    "malformed-op",
    "error",
    "An op lacks a member that it needs, or has one of the wrong type.",
    """Every op has "op" and "path", both strings. add, replace and test also need "value", even when it is null; move
    and copy need "from". Names are case-sensitive. A serializer that omits nulls is the usual cause of a missing
    value.""",
    Example(
        '{"debug": true, "port": 80}',
        "- {op: delete, path: /debug}",
        quiet="- {op: remove, path: /debug, why: extra members are fine}",
        fixed='{"port": 80}',
    ),
    diagnose=diagnose,
)
