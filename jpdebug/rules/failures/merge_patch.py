from jpdebug.model.finding import Finding
from jpdebug.model.schema import shape_of
from jpdebug.model.words import count
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp
from jpdebug.stages.merge import is_partial_document
from jpdebug.stages.merge_ops import RefusalError, merge_ops


def diagnose(failed: FailedOp) -> Finding | None:
    if not (isinstance(failed.document, dict) and is_partial_document(failed.op.raw, failed.document)):
        return None
    strategic = shape_of(failed.document) is not None
    try:
        ops = merge_ops(failed.document, failed.op.raw, strategic=strategic)
    except RefusalError:
        ops = []
    lists = "lists merge by their keys" if strategic else "a list replaces the whole list"
    advice = f"If it is a merge patch (null removes, {lists}), it is {count(len(ops), 'op')}."
    cause = "this is a partial document, as in a merge patch, but a JSON Patch is a list of ops."
    return failed.finding(cause, failed.replace_with(advice, *ops) if ops else None)


RULE = Rule(
    "merge-patch",
    "error",
    "A partial document was given where a list of ops belongs.",
    """A merge patch (RFC 7396, kubectl's --type merge) looks like the document. A JSON Patch (--type json) is a list of
    ops. The fix converts one to the other for this document. For a built-in Kubernetes kind it reads the patch as
    a strategic merge patch.""",
    Example(
        '{"replicas": 1, "paused": true}',
        '{"replicas": 3, "paused": null}',
        quiet="- {op: replace, path: /replicas, value: 3}",
        fixed='{"replicas": 3}',
        type="json",
    ),
    diagnose=diagnose,
)
