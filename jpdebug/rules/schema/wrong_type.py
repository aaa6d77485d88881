from functools import partial

from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.schema.faults import WRONG_TYPE
from jpdebug.rules.schema.findings import findings_of

RULE = Rule(
    WRONG_TYPE,
    "error",
    "An op writes a value of a type that the schema refuses.",
    """The API server converts nothing: "3" is not a number, and 8080 is not a string. A quantity may be either, and
    null counts as absent.""",
    Example(
        '{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {}}',
        "- {op: add, path: /spec/replicas, value: '3'}",
        quiet="- {op: add, path: /spec/replicas, value: 3}",
        fixed='{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 3}}',
    ),
    partial(findings_of, WRONG_TYPE),
)
