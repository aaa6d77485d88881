from functools import partial

from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.schema.faults import MISSING
from jpdebug.rules.schema.findings import findings_of

RULE = Rule(
    MISSING,
    "error",
    "An op leaves an object without a member that it must have.",
    """The op removed the member, or wrote an object that lacks it. What was missing before the patch, or is added by a
    later op, is not reported.""",
    Example(
        '{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": []}}',
        "- {op: add, path: /spec/containers/-, value: {name: app}}",
        quiet="- {op: add, path: /spec/containers/-, value: {name: app, image: app}}",
    ),
    partial(findings_of, MISSING),
)
