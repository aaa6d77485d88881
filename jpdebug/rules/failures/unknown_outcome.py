from jpdebug.model.finding import Finding
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
    if failed.failure.kind != "unknown":
        return None
    engine, quirk = failed.evidence.timeline.section_of(failed.step.number).dialect.name, failed.step.quirks[-1]
    message = f"what op {failed.step.number} does under {engine} is unknown: {quirk.value}."
    return Finding(failed.step.number, message, severity="warning")


RULE = Rule(
    "unknown-outcome",
    "warning",
    "The engine does something here that jpdebug does not predict.",
    """A few behaviours of real engines are too odd to model, such as JavaScript's coercions, and some values
    only their own tool can work out, such as Kyverno's variables. jpdebug stops at such an op rather than guess.
    Rewrite the op to be plain RFC 6902, or run the engine.""",
    Example(
        '{"pods": ["a", "b"]}',
        "- {op: replace, path: /pods/length, value: 1}",
        quiet="- {op: remove, path: /pods/1}",
        engine="fast-json-patch",
    ),
    diagnose=diagnose,
)
