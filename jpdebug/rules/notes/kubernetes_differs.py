from collections.abc import Iterator

from jpdebug.engine.dialects import KUBERNETES, RFC6902
from jpdebug.engine.timeline import Timeline, parting
from jpdebug.model.effect import OVERWRITTEN, READ
from jpdebug.model.finding import Finding
from jpdebug.model.values import encode
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    timeline = evidence.timeline.until_failure()
    if not (evidence.is_kubernetes and evidence.is_plain) or timeline.dialect is not RFC6902:
        return
    # Of the ops that the RFC accepts, Kubernetes parts only at the root, and at tests that meet a null.
    has_root = not all(effect.path for _, effect in evidence.changes(OVERWRITTEN, READ))
    tests = (effect.old for step, effect in evidence.changes(READ) if step.kind == "test")
    if not (timeline.stopped or has_root or b"null" in encode(list(tests))):
        return
    other = Timeline(timeline.original, timeline.ops, KUBERNETES, timeline.skipped)
    if step := parting(other, timeline):
        if step.failure:
            does = "refuse"
        elif step.number > timeline.applied:
            does = "accept"
        else:
            does = "differ at"
        end = "the patch applies" if other.stopped is None else f"the patch fails at op {other.stopped.number}"
        quirks = step.quirks_text
        message = f"kubectl and kustomize {does} op {step.number}: {quirks}. There, {end}; see --engine kubernetes."
        yield Finding(step.number, message)


RULE = Rule(
    "kubernetes-differs",
    "note",
    "Kubernetes would run this patch differently from the standard, RFC 6902.",
    """You asked for the standard, RFC 6902. But kubectl, kustomize and the API server use a library that does not
    always follow it. To see what they do, use --engine kubernetes.""",
    Example(
        '{"apiVersion": "v1", "kind": "Pod", "spec": {}}',
        "- {op: replace, path: /spec/hostname, value: web}",
        quiet="- {op: add, path: /spec/hostname, value: web}",
        engine="rfc6902",
    ),
    check,
)
