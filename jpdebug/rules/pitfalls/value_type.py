"""An op writes a value of another type than its author meant."""

import re
from collections.abc import Iterator
from itertools import islice

from jpdebug.model.effect import INSERTED, OVERWRITTEN
from jpdebug.model.finding import Finding
from jpdebug.model.values import (
    ABSENT,
    CONTAINERS,
    Hidden,
    HiddenString,
    Json,
    Number,
    at,
    children,
    is_integer,
    number_text,
    type_name,
    walk,
)
from jpdebug.model.words import a, short, show, typed
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.schema.blame import becomes_text, is_refused
from jpdebug.rules.support.accidents import CUT_SHORT, Accident, accident, ends_like_echo, may_hold_accident
from jpdebug.rules.support.evidence import Evidence, Written, written_values
from jpdebug.rules.support.strings import (
    as_one_map,
    is_quantity,
    is_string_map,
    json_inside,
    spelled,
    wants_integer,
    wants_string,
    yaml_inside,
)


def check_yaml_scalar(evidence: Evidence) -> Iterator[Finding]:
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
        fix = written.fix(text, "If you meant the text, put it in quotes.")
        message += f", but {short(written.path)} wants a string."
        is_error = is_refused(evidence, step, written.path)
        yield Finding(step.number, message, fix=fix, severity="error" if is_error else None)


def surprising_text(evidence: Evidence, written: Written) -> str | None:
    """Return how a scalar was spelled, if it means something else and stands where text is wanted."""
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


YAML_SCALAR = Rule(
    "yaml-scalar",
    "warning",
    "A YAML value needs quotes, because without them it is not read as a string.",
    """Without quotes, kubectl reads on, off, yes, no, y and n as booleans. It reads 010 as 8, 1e3 as 1000, and 1.10 as
    1.1. This is reported where a string is needed: in labels, annotations, env vars and arguments, for a version or a
    tag, and wherever the old value was a string.""",
    Example(
        '{"labels": {"release": "1.9"}}',
        "- {op: replace, path: /labels/release, value: 1.10}",
        quiet='- {op: replace, path: /labels/release, value: "1.10"}',
        fixed='{"labels": {"release": "1.10"}}',
    ),
    check_yaml_scalar,
    guesses=True,
)


Mistyped = tuple[str, Json]
"""What is wrong, and the value that was meant."""


def check_type_change(evidence: Evidence) -> Iterator[Finding]:
    for written in written_values(evidence, nested=evidence.is_kubernetes):
        value = written.value
        if isinstance(value, CONTAINERS):
            slip = _wrong_container(written)
        elif isinstance(value, str):
            slip = _text_for_data(evidence, written)
        else:
            slip = None if value is None else _data_for_text(evidence, written)
        if slip and not is_refused(evidence, written.step, written.path):
            problem, meant = slip
            number = written.step.number
            message = f"op {number} writes {typed(written.value)} to {short(written.path)}, {problem}."
            yield Finding(number, message, fix=written.fix(meant), variant=type_name(meant))
    if not evidence.case.source.has_messages:  # A stream carries its users' text, which may say anything.
        yield from _accidents(evidence)


def _accidents(evidence: Evidence) -> Iterator[Finding]:
    """Look for text that a program wrote by accident. Merge patches are searched too."""
    is_secret = at(evidence.original, "kind") == "Secret"
    if not (is_secret or may_hold_accident([op.raw for op in evidence.timeline.ops])):
        return
    for step in evidence.timeline.steps:
        effect = step.target
        if not effect or step.kind not in ("add", "replace") or effect.new is ABSENT:
            continue
        if not (is_secret or may_hold_accident(effect.new)) or evidence.section_of(step).stage.type == "transformer":
            continue
        for below, value in walk(effect.new):
            if (isinstance(value, str) or value in CUT_SHORT) and evidence.lasts(step, effect.identity):
                old = at(effect.old, *below) if effect.kind == OVERWRITTEN else ABSENT
                finding = _accident(evidence, Written(step, effect, below, value, old), is_secret=is_secret)
                if finding and value != old and not is_refused(evidence, step, effect.path + below):
                    yield finding


def _accident(evidence: Evidence, written: Written, *, is_secret: bool) -> Finding | None:
    value, old, path, number = written.value, written.old, written.path, written.step.number
    is_base64 = is_secret and path[:-1] == ("data",)
    # A key with a dot is a file's name, and a file may well end in a line break.
    if is_base64 and "." not in str(path[-1]) and ends_like_echo(value):
        message = f"op {number} writes base64 to {short(path)}, and the text in it ends in a line break."
        return Finding(number, f"{message} If echo added that, encode it again with echo -n.", variant="line break")
    found = accident(value, old, path)
    if number in evidence.derived and isinstance(old, CONTAINERS) and type_name(json_inside(value)) == type_name(old):
        found = Accident(f"That is text that holds {a(old)}, as if it was encoded twice.", json_inside(value))
    if not found:
        return None
    fix = None if found.meant is ABSENT else written.fix(found.meant)
    message = f"op {number} writes {show(value)} to {short(path)}. {found.sentence}"
    return Finding(number, message, fix=fix, variant="accident")


def _text_for_data(evidence: Evidence, written: Written) -> Mistyped | None:
    """Judge a string that may have been meant as a number, a boolean, null, a list or an object."""
    value, old, path = written.value, written.old, written.path
    inner = json_inside(value)
    may_be_yaml = inner is ABSENT and ": " in value
    if may_be_yaml and evidence.is_kubernetes and written.effect.kind == INSERTED:
        siblings = _siblings(evidence, written)
        if siblings and all(isinstance(each, dict) for each in siblings):
            inner = yaml_inside(value)
    if inner is ABSENT or isinstance(inner, str) or wants_string(path, evidence.original):
        return None
    if inner is None:
        return "which is text and not null", None
    if type_name(inner) == type_name(old):
        return None if is_quantity(path, evidence.original) else (f"which held {typed(old)}", inner)
    if isinstance(inner, CONTAINERS) and not isinstance(old, str) and _wants_data(evidence, written):
        return f"as text that holds {a(inner)}", inner
    if evidence.is_kubernetes and type(inner) is int and wants_integer(path, evidence.original):
        return "where Kubernetes wants a number", inner
    return None


def _siblings(evidence: Evidence, written: Written) -> list[Json]:
    parent = ABSENT if written.below else at(evidence.before(written.step), *written.path[:-1])
    return [child for _, child in islice(children(parent), 100)]


def _wants_data(evidence: Evidence, written: Written) -> bool:
    """Tell whether text that holds JSON is out of place. It is not under a file's name, or among other texts."""
    if written.below or not written.path or re.search(r"(?i)\.|json", str(written.path[-1])):
        return False
    siblings = _siblings(evidence, written)
    if any(isinstance(json_inside(sibling), CONTAINERS) for sibling in siblings):
        return False
    return evidence.is_kubernetes or not siblings or not all(isinstance(sibling, str) for sibling in siblings)


def _wrong_container(written: Written) -> Mistyped | None:
    """Judge an object that may have been meant as a list, or the reverse."""
    value, old = written.value, written.old
    if written.step.kind == "add" and old and not written.below:
        return None  # add-overwrites has more to say
    if isinstance(value, dict) and isinstance(at(old, 0), dict) and value.keys() & old[0].keys():
        return "which held a list of such objects", [value]
    is_list_for_map = isinstance(value, list) and value and is_string_map(written.path)
    if not is_list_for_map or isinstance(old, list):
        return None
    meant = as_one_map(value)
    return None if meant is ABSENT else ("which is a map", meant)


def _data_for_text(evidence: Evidence, written: Written) -> Mistyped | None:
    """Judge a number or a boolean that may have been meant as a string."""
    value, old, path = written.value, written.old, written.path
    if evidence.is_kubernetes and wants_string(path, evidence.original):
        if becomes_text(evidence, written.step, path):
            return None
        problem = "where Kubernetes wants a string"
    elif isinstance(old, str) and type_name(json_inside(old)) == type_name(value):
        problem = f"which held {typed(old)}"
    else:
        return None
    if is_quantity(path, evidence.original) or surprising_text(evidence, written):
        return None
    return problem, spelled(value)


TYPE_CHANGE = Rule(
    "type-change",
    "warning",
    'A value has the wrong type, such as "4" for 4, or is text that a program wrote by accident.',
    """A patch stores exactly the value that it is given, and never converts it. So "4" stays a string, even where the
    old value was the number 4. Templates and shell variables often turn a number into a string. Code that encodes JSON
    twice turns an object into a string. And YAML reads 8080 without quotes as a number, even where Kubernetes needs a
    string.

    This rule also finds text that a program wrote by accident. JavaScript writes [object Object] or undefined, Go
    writes <no value> or map[a:b], and PowerShell writes System.Object[]. Fix the program that makes the patch.

    It also finds a quote that has become part of a value, and a Secret's value that ends in a line break. echo adds
    that line break, so use echo -n when you encode the value.""",
    Example(
        '{"replicas": 3}',
        '- {op: replace, path: /replicas, value: "4"}',
        quiet="- {op: replace, path: /replicas, value: auto}",
        fixed='{"replicas": 4}',
    ),
    check_type_change,
    guesses=True,
)
