import re

from jpdebug.elements.keys import label
from jpdebug.model import pointer
from jpdebug.model.finding import Finding
from jpdebug.model.operation import raw_op
from jpdebug.model.values import ABSENT
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind != "bad-index" or not re.fullmatch("-[0-9]{0,9}", failure.token):
        return None
    array, further = failure.node, failure.rest[1:]
    from_end = int(failure.token[1:] or 1)
    element = (*failure.path, len(array) - from_end, *further)
    meant = f"If you meant {label(array[-from_end])}" if 0 < from_end <= len(array) else ""
    last = array[-1] if array else None
    cause = f"in {failed.blocked_at}, - is the free place after the last element, so nothing is there yet."
    if failed.kind == "add" and failure.token == "-" and further[:1] not in ((), ("-",)):
        is_taken = pointer.lookup(last, further) is not ABSENT
        if is_taken or not array:  # going into the last element would overwrite, so a new one is being built
            ops = (
                raw_op("add", pointer.join((*failure.path, "-")), {}),
                failed.repointed((*failure.path, len(array), *further)),
            )
            return failed.finding(cause, failed.replace_with("If it is a new element, append it first.", *ops))
    candidates = [element] if meant and (further != ("-",) or isinstance(last, list)) else []
    appended = (*failure.path, "-" if from_end == 1 else len(array) + 1 - from_end)
    if failed.creates and further in ((), ("-",)):
        candidates = [*candidates, appended] if further else [appended]
    tokens = failed.first_that_works(candidates)
    if failure.token != "-":
        cause = f"{failed.blocked_at} has a negative index, which RFC 6902 does not count from the end."
    elif further == ("-",):
        cause = "- is doubled, but it can only end a path."
    return failed.finding(cause, failed.repoint(tokens, meant if tokens is element else "If you meant to append"))


RULE = Rule(
    "dash-misuse",
    "error",
    "- or a negative index is used to mean the last element.",
    """- names the place after the last element. It works only as the last token of an add, or of a move's or copy's
    path. No pointer means "the last element": write its index.""",
    Example(
        '{"queue": ["x", "y", "z"]}',
        "- {op: remove, path: /queue/-}",
        quiet="- {op: add, path: /queue/-, value: w}",
        fixed='{"queue": ["x", "y"]}',
    ),
    diagnose=diagnose,
)
