from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT, CONTAINERS, type_name
from jpdebug.model.words import show
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
    failure, value = failed.failure, failed.op.member("value")
    if failed.kind != "test" or not (value in (None, "", "*", {}, [], ABSENT) and value is not False):
        return None
    if failure.kind in ("no-member", "past-end") and value is None:
        cause = f"{failed.blocked_at} is absent, and absent is not null. No op can test that something is absent."
        return failed.finding(cause)
    found = failure.node
    if failure.kind == "unequal" and (isinstance(found, CONTAINERS) or type_name(found) != type_name(value)):
        cause = f"{failed.place(failure.path)} is {show(found)}, not {show(value)}. test compares whole values"
        return failed.finding(f"{cause}; it cannot ask only whether something exists.")
    return None


RULE = Rule(
    "test-for-existence",
    "error",
    "test is used to ask whether something exists.",
    """test compares a value and nothing else, and a failed test fails the whole patch rather than skipping an op. To
    require that a member exists, move it onto itself. Kubernetes does pass a test for null on a missing member; the RFC
    does not.""",
    Example(
        '{"seatA": "taken"}',
        "- {op: test, path: /seatB, value: null}\n- {op: add, path: /seatB, value: held}",
        quiet="- {op: test, path: /seatA, value: free}",
    ),
    diagnose=diagnose,
)
