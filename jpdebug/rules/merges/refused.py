from jpdebug.model.finding import Finding
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp
from jpdebug.stages.merge_origin import MergeOrigin


def diagnose(failed: FailedOp) -> Finding | None:
    origin = failed.op.origin
    if not (isinstance(origin, MergeOrigin) and origin.refusal):
        return None
    return failed.finding(str(origin.refusal), variant=origin.refusal.variant)


RULE = Rule(
    "merge-refused",
    "error",
    "kubectl would refuse this merge patch.",
    """kubectl refuses a strategic merge patch in these cases: the object is a custom resource, a list item lacks its
    merge key, or a directive such as $patch, $retainKeys or $setElementOrder is used wrongly. No part of the patch is
    applied. jpdebug shows the patch as one failed op, at the line that is refused.""",
    Example(
        '{"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"port": 80}]}}',
        "spec: {ports: [{targetPort: 8080}]}",
        quiet="spec: {ports: [{port: 80, targetPort: 8080}]}",
    ),
    diagnose=diagnose,
)
