from jpdebug.model.finding import Finding
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding:
    if failed.failure.kind == "root":
        return failed.finding("removing the root would leave no document. Replace it instead.")
    return failed.finding("a value cannot move into its own child. Move it aside, add the new parent, and move it in.")


RULE = Rule(
    "impossible-op",
    "error",
    "The op moves a value into itself, or removes the whole document.",
    "A move removes before it adds, so a target inside the source is gone by the time that it is needed.",
    Example(
        '{"spec": {"replicas": 1}}',
        "- {op: move, from: /spec, path: /spec/template}",
        quiet="- {op: copy, from: /spec, path: /spec/template}",
    ),
    diagnose=diagnose,
)
