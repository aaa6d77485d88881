from jpdebug.model.finding import Finding
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding:
    if failed.failure.kind == "root":
        return failed.finding("removing the root would leave no document. Replace it instead.")
    return failed.finding(
        "a value cannot move into its own child. First move it to a temporary key. "
        "Then add the new parent, and move the value there."
    )


RULE = Rule(
    "impossible-op",
    "error",
    "The op moves a value into itself, or removes the whole document.",
    "A move first removes the value, and then adds it. If the new place is inside that value, it no longer exists.",
    Example(
        '{"spec": {"replicas": 1}}',
        "- {op: move, from: /spec, path: /spec/template}",
        quiet="- {op: copy, from: /spec, path: /spec/template}",
    ),
    diagnose=diagnose,
)
