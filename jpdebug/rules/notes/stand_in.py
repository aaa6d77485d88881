"""The note that every report carries when a patch came with no document."""

from collections.abc import Iterator

from jpdebug.model.finding import Finding
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    yield Finding(
        None,
        "no document was given, so the patch runs on a stand-in: a made-up document with what the ops need. "
        "To use your own document, run jpdebug DOC PATCH.",
    )


RULE = Rule(
    "stand-in",
    "note",
    "The patch came with no document, so it runs on a made-up one.",
    """The stand-in is a document that jpdebug makes up from the paths in the patch. Its list items have names such as
    "item 0". It can show shifted indexes, misspelled ops, and ops that contradict each other. It cannot show whether
    your real document has these paths and values.""",
    None,
    check,
)
