from functools import partial

from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.schema.faults import BAD_VALUE
from jpdebug.rules.schema.findings import findings_of

RULE = Rule(
    BAD_VALUE,
    "error",
    "An op writes a value that is refused, by itself or beside another.",
    """This covers enums, ranges, patterns, quantities and base64. For built-in kinds it also covers label keys and
    values, a mount with no volume, a selector that no longer matches, and alternatives that pile up, such as value and
    valueFrom.""",
    Example(
        '{"apiVersion": "v1", "kind": "Service", "spec": {}}',
        "- {op: add, path: /spec/type, value: Nodeport}",
        quiet="- {op: add, path: /spec/type, value: NodePort}",
        fixed='{"apiVersion": "v1", "kind": "Service", "spec": {"type": "NodePort"}}',
    ),
    partial(findings_of, BAD_VALUE),
)
