import re

from jpdebug.elements.keys import label
from jpdebug.model import pointer
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.operation import raw_op
from jpdebug.model.values import ABSENT
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind != "bad-index" or not re.fullmatch("-[0-9]{0,9}", failure.token):
        return None
    if failure.token != "-":
        cause = f"{failed.blocked_at} has a negative index. JSON Patch (RFC 6902) cannot count from the end."
    elif failure.rest[1:] == ("-",):
        cause = "the path has - twice, but - can only be its last part."
    else:
        cause = f"in {failed.blocked_at}, the - means the position after the last item, and nothing is there."
    return failed.finding(cause, _new_element(failed) or _counted_from_end(failed))


def _new_element(failed: FailedOp) -> Fix | None:
    """Append an element first, if there is no last element or going into it would overwrite something."""
    failure = failed.failure
    array, further = failure.node, failure.rest[1:]
    goes_inside = bool(further) and further[0] != "-"
    if failed.kind != "add" or failure.token != "-" or not goes_inside:
        return None
    if array and pointer.lookup(array[-1], further) is ABSENT:
        return None
    append = raw_op("add", pointer.join((*failure.path, "-")), {})
    inside = failed.repointed((*failure.path, len(array), *further))
    return failed.replace_with("If it is a new item, append it first.", append, inside)


def _counted_from_end(failed: FailedOp) -> Fix | None:
    failure = failed.failure
    array, further = failure.node, failure.rest[1:]
    from_end = int(failure.token[1:] or 1)
    is_doubled = further == ("-",)
    only_inserts = failed.creates and not further
    may_mean_element = 0 < from_end <= len(array) and not only_inserts
    if may_mean_element and (not is_doubled or isinstance(array[-1], list)):
        element = (*failure.path, len(array) - from_end, *further)
        if failed.first_that_works([element]):
            return failed.repoint(element, f"If you meant {label(array[-from_end])}")
    if only_inserts or (failed.creates and is_doubled):
        appended = (*failure.path, "-" if from_end == 1 else len(array) + 1 - from_end)
        return failed.repoint(failed.first_that_works([appended]), "If you meant to append")
    return None


RULE = Rule(
    "dash-misuse",
    "error",
    "A path uses - or a negative index to mean the last item.",
    """In a path, - means the position after the last item. It works only at the end of the path of an add, move or
    copy. There is no short way to say "the last item", so write its index.""",
    Example(
        '{"queue": ["x", "y", "z"]}',
        "- {op: remove, path: /queue/-}",
        quiet="- {op: add, path: /queue/-, value: w}",
        fixed='{"queue": ["x", "y"]}',
    ),
    diagnose=diagnose,
)
