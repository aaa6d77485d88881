from jpdebug.engine.stage import UNREADABLE
from jpdebug.model.finding import Finding
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
    if failed.op.raw != UNREADABLE:
        return None
    return failed.finding("its text is not valid JSON; it may have been cut short, or mixed with another line.")


RULE = Rule(
    "not-replayed",
    "note",
    "Part of a capture is left out of the replay.",
    """That is a half-written last line, a message before the first snapshot, a request that the server refused, or
    the messages for another document. Give the document before the capture to replay from its first message. A
    message that is not valid JSON, and is not the last, is an error.""",
    None,
    diagnose=diagnose,
)
