"""The note that every report carries when a patch came with no document."""

from collections.abc import Iterator

from jpdebug.model.finding import Finding
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    yield Finding(
        None,
        "no document was given, so the patch runs on a stand-in, made up of what its ops need. "
        "To see what it does to yours, run jpdebug DOC PATCH.",
    )


RULE = Rule(
    "stand-in",
    "note",
    "The patch came with no document, so it runs on a made-up one.",
    """The stand-in has whatever the ops need, with elements such as item 0. It shows shifted indexes, and ops that
    are misspelt or that contradict each other. It cannot show whether your document has these paths and values.""",
    None,
    check,
)
