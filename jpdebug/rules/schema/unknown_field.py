from collections.abc import Iterator

from jpdebug.case.schemas import crd_problem, crd_schema, general_schemas
from jpdebug.model.finding import Finding
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, at
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.schema.faults import UNKNOWN
from jpdebug.rules.schema.findings import findings_of
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    case, final = evidence.case, evidence.final
    if problem := crd_problem(case.schemas, final):
        # A CRD that merely lies beside the object is no fault of the patch.
        was_asked_for = case.has_schema_option and evidence.is_plain
        message = f"{problem}, so the result was not checked against it."
        yield Finding(None, message, severity="warning" if was_asked_for else "note", variant="unusable CRD")
    elif case.has_schema_option and not general_schemas(case.schemas) and not crd_schema(case.schemas, final):
        kind = f"{at(final, 'apiVersion')} {final['kind']}" if at(final, "kind") is not ABSENT else "this document"
        # Among the many objects of a kustomization, it is usual for the CRDs to cover only some.
        is_harmless = shape_of(final) or not evidence.is_plain
        message = f"--schema has no CRD for {kind}, so the result was not checked against it."
        yield Finding(None, message, severity="note" if is_harmless else "warning", variant="no schema")
    yield from findings_of(UNKNOWN, evidence)


RULE = Rule(
    UNKNOWN,
    "warning",
    "An op writes a field that the schema does not have.",
    """Kubernetes rejects an unknown field or drops it, depending on the client. This is a warning, since the field may
    be newer than the schema, and an error where a JSON Schema forbids it. The rule also tells when --schema holds
    nothing for the document's kind.""",
    Example(
        '{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {}}',
        "- {op: add, path: /spec/replica, value: 3}",
        quiet="- {op: add, path: /spec/replicas, value: 3}",
        fixed='{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 3}}',
    ),
    check,
)
