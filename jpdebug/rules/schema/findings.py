"""Faults as findings: their words, and what was probably meant."""

from collections.abc import Iterator

from jpdebug.elements.keys import name_key
from jpdebug.model.effect import CREATED
from jpdebug.model.finding import Finding, Fix, Severity
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import join
from jpdebug.model.schema import shape_of
from jpdebug.model.values import (
    ABSENT,
    CONTAINERS,
    Json,
    Path,
    at,
    equal,
    replaced,
)
from jpdebug.model.words import short, show, typed
from jpdebug.rules.pitfalls import dash_key, engine_quirk, key_case, nested_list, path_as_key, root_slash, yaml_scalar
from jpdebug.rules.pitfalls.add_overwrites import merging
from jpdebug.rules.schema.blame import Blamed, blamed_faults, path_in_op
from jpdebug.rules.schema.faults import MISSING, UNKNOWN, WRONG_TYPE
from jpdebug.rules.support.evidence import Evidence, Written

_DROPPED = (
    "kubectl apply and server-side apply reject it; kubectl patch drops it with a warning, "
    "and from a webhook's patch it is silently dropped."
)


def findings_of(rule: str, evidence: Evidence) -> Iterator[Finding]:
    every = evidence.once(blamed_faults)
    missing = {each.fault.path for each in every if each.fault.rule == MISSING}
    misplaced = {each.fault.belongs for each in every}
    for blamed in every:
        step, fault, identity = blamed
        if fault.rule != rule or (rule == MISSING and fault.path in misplaced) or _is_told(evidence, blamed):
            continue
        severity: Severity = "error"
        outcome = "The API server will reject it." if fault.is_kubernetes else "The schema rejects it."
        if fault.belongs in missing:
            outcome = f"That leaves out {short(fault.belongs)}, which is required. {outcome}"
        elif rule == UNKNOWN and fault.is_kubernetes:
            severity, outcome = "warning", _DROPPED
        message = f"op {step.number} {_deed(evidence, blamed)}: {fault.why}. {_hint(blamed)}{outcome}"
        mark = identity[:-1] if rule == MISSING else identity
        yield Finding(step.number, message, severity=severity, fix=_fix(evidence, blamed), mark=mark, variant=fault.why)


def _slips(evidence: Evidence) -> set[int | None]:
    """The ops for which another rule has the better account of what went wrong at the op's own path."""
    rules = (dash_key, key_case, nested_list, path_as_key, root_slash, engine_quirk)
    return {finding.op for rule in rules for finding in rule.check(evidence) if finding.severity != "note"}


def _is_told(evidence: Evidence, blamed: Blamed) -> bool:
    step, fault, _ = blamed
    path, effect = path_in_op(blamed), step.target
    if path is None or effect is None or step.number in evidence.derived:
        return False
    is_about_place = fault.rule == UNKNOWN or not step.quirks
    if path == effect.path and is_about_place and step.number in evidence.once(_slips):
        return True
    written = Written(step, effect, path[len(effect.path) :], fault.value, ABSENT)
    return fault.rule == WRONG_TYPE and yaml_scalar.surprising_text(evidence, written) is not None


def _deed(evidence: Evidence, blamed: Blamed) -> str:
    fault = blamed.fault
    if fault.rule == MISSING:
        return f"leaves {_named(evidence, fault.path[:-1])} without {fault.path[-1]}"
    if fault.rule == UNKNOWN:
        return f"writes {show(fault.path[-1])} in {_named(evidence, fault.path[:-1])}"
    if fault.value is ABSENT or path_in_op(blamed) is None:
        return f"makes {_named(evidence, fault.path)} invalid"
    return f"writes {typed(fault.value) if fault.rule == WRONG_TYPE else show(fault.value)} to {short(fault.path)}"


def _named(evidence: Evidence, path: Path) -> str:
    node, root = at(evidence.final, *path), shape_of(evidence.final)
    key = name_key(node, root and root.at(*path[:-1])) if path and isinstance(path[-1], int) else None
    return f"{short(path)} ({show(node[key])})" if key else short(path)


def _hint(blamed: Blamed) -> str:
    path, home = blamed.fault.path, blamed.fault.belongs
    if not home:
        return ""
    return f"Did you mean {show(home[-1])}? " if home[:-1] == path[:-1] else f"It may belong at {join(home)}. "


def _fix(evidence: Evidence, blamed: Blamed) -> Fix | None:
    step, fault, _ = blamed
    path, effect = path_in_op(blamed), step.target
    if path is None or effect is None or step.kind not in ("add", "replace"):
        return None
    depth = len(effect.path)
    written = Written(step, effect, path[depth:], fault.value, ABSENT)
    if not equal(at(step.op.member("value"), *written.below), fault.value):
        return None
    if fault.meant is not ABSENT:
        meant = _as_spelled(written, fault.meant)
        return written.fix(f"If you meant {typed(meant)}, write that.", meant)
    if not fault.belongs:
        return None
    shared = next(index for index, key in enumerate(fault.belongs) if key != fault.path[index])
    home = path[:shared] + fault.belongs[shared:]
    advice = f"If you meant {short(home)}, write it there."
    if written.below:
        rest = replaced(effect.new, written.below, ABSENT)
        if (
            shared < depth
            or at(rest, *home[depth:]) is not ABSENT
            or not (room := _room(rest, home[depth:], fault.value))
        ):
            return None
        holder, (*way, key) = at(rest, *room[0][:-1]), room[0]
        return Fix(
            advice, {step.number: [step.op.changed("value", replaced(rest, tuple(way), holder | {key: room[1]}))]}
        )
    before = evidence.before(step)
    if (there := at(before, *home)) is not ABSENT:
        return Fix(advice, {step.number: list(merging(there, fault.value, join(home)))})
    room = _room(before, home, fault.value) if effect.kind == CREATED else None
    return Fix(advice, {step.number: [step.op.raw | raw_op("add", join(room[0]), room[1])]}) if room else None


def _as_spelled(written: Written, meant: Json) -> Json:
    """As text, an unquoted 0644 is "0644" and not "420"."""
    op = written.step.op
    if not isinstance(meant, str) or isinstance(written.value, (str, *CONTAINERS)) or op.origin is None:
        return meant
    return type(meant)(op.origin.plain_scalar(op.position, ("value", *written.below), written.value) or meant)


def _room(node: Json, path: Path, value: Json) -> tuple[Path, Json] | None:
    """The member to add, and its value, so that a path which is missing holds this value."""
    while len(path) > 1 and isinstance(path[-1], str) and at(node, *path[:-1]) is ABSENT:
        path, value = path[:-1], {path[-1]: value}
    return (path, value) if isinstance(path[-1], str) and isinstance(at(node, *path[:-1]), dict) else None
