from collections.abc import Iterator

from jpdebug.model.finding import Finding
from jpdebug.model.values import CONTAINERS, Hidden, HiddenString, Number, is_integer, number_text
from jpdebug.model.words import short, show
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.schema.blame import is_refused
from jpdebug.rules.support.evidence import Evidence, Written, written_values
from jpdebug.rules.support.strings import wants_string


def check(evidence: Evidence) -> Iterator[Finding]:
    if not any(patch.parsed.format == "yaml" for patch in evidence.case.patches):
        return
    for written in written_values(evidence, nested=True):
        text = surprising_text(evidence, written)
        if text is None:
            continue
        step, value = written.step, written.value
        if evidence.case.hides_secrets and (isinstance(value, Hidden) or written.path[0] != "metadata"):
            text, meaning = HiddenString(text), "another type"
        else:
            meaning = show(float(value) if isinstance(value, Number) else value)
        message = f"op {step.number} writes {text} without quotes, which YAML reads as {meaning}"
        fix = written.fix("If you meant the text, put it in quotes.", text)
        message += f", but {short(written.path)} wants a string."
        yield Finding(
            step.number, message, fix=fix, severity="error" if is_refused(evidence, step, written.path) else None
        )


def surprising_text(evidence: Evidence, written: Written) -> str | None:
    """How a scalar was spelled, if it means something else and stands where text is wanted."""
    value, op = written.value, written.step.op
    if value is None or isinstance(value, (str, *CONTAINERS)) or op.origin is None:
        return None
    is_version = bool(written.path) and str(written.path[-1]).lower().endswith(("version", "tag"))
    if not (isinstance(written.old, str) or is_version or wants_string(written.path, evidence.original)):
        return None
    text = op.origin.plain_scalar(op.position, ("value", *written.below), value)
    if text is None:
        return None
    if isinstance(value, bool):
        return None if text.lower() in ("true", "false") else text
    means = number_text(value if is_integer(value) else float(value)).removesuffix(".0")
    return None if text == means else text


RULE = Rule(
    "yaml-scalar",
    "warning",
    "An unquoted YAML scalar is not the text that it looks like, where text is wanted.",
    """kubectl reads on, off, yes, no, y and n as booleans, 010 as 8, 1e3 as 1000 and 1.10 as 1.1. Text is wanted where
    a string was, in labels, annotations, variables and arguments, and for a version or tag.""",
    Example(
        '{"labels": {"release": "1.9"}}',
        "- {op: replace, path: /labels/release, value: 1.10}",
        quiet='- {op: replace, path: /labels/release, value: "1.10"}',
        fixed='{"labels": {"release": "1.10"}}',
    ),
    check,
    guesses=True,
)
