from collections.abc import Iterator

from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    for stage, _, numbers, _ in evidence.timeline.sections:
        if (message := stage.message) is None:
            continue
        if gap := message.missing:
            lost = f"number {gap[0]} is" if len(gap) == 1 else f"numbers {gap[0]} to {gap[-1]} are"
            text = f"there is a gap before {message.title}: sequence {lost} missing, so lost or late."
        elif message.repeats:
            text = f"{message.title} has the sequence number of line {message.repeats}, so it arrived twice."
        elif message.comes_after is not None:
            text = f"{message.title} is out of order: number {message.comes_after} came before it."
        else:
            continue
        file = stage.written[0].file if stage.written else stage.name
        yield Finding(numbers.start if numbers else None, text, where=Location(file, message.line))


RULE = Rule(
    "sequence-gap",
    "warning",
    "A capture's sequence numbers skip, repeat or go back.",
    """Each patch is written for the state that the one before it left. After a lost, doubled or late message, the next
    ones may still apply, but to other elements. A client that sees a gap should ask for a snapshot.""",
    None,
    check,
)
