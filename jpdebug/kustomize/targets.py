"""Which objects a `target` selects, and why one selects none."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from jpdebug.case.case import object_name
from jpdebug.kustomize.plan import BuildStep
from jpdebug.kustomize.steps import SELECTORS, TARGET_FIELDS
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, Fix, Splice
from jpdebug.model.schema import is_cluster_scoped
from jpdebug.model.values import ABSENT, Json, at, children
from jpdebug.model.words import show
from jpdebug.text.writer import one_line

_LATER = {"namePrefix": "name", "nameSuffix": "name", "namespace": "namespace"}
_POSIX_CLASSES = {"digit": "0-9", "lower": "a-z", "upper": "A-Z", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9"}
_REQUIREMENT = re.compile(r"\s*(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([^)]*)\))?\s*(?:,|\Z)")


def misses(target: Json, value: Json) -> list[str]:
    """List the fields of a target that an object does not meet."""
    given = {str(key).lower(): str(text) for key, text in children(target) if text}
    return [
        field for field in TARGET_FIELDS if field.lower() in given and not _meets(value, field, given[field.lower()])
    ]


def actual(value: Json, field: str) -> str:
    """Return what an object has for one field of a target."""
    group, _, version = str(at(value, "apiVersion")).rpartition("/")
    found = {"group": group, "version": version, "kind": at(value, "kind")}.get(field, at(value, "metadata", field))
    return "" if found in (None, ABSENT) else str(found)


def _meets(value: Json, field: str, wanted: str) -> bool:
    """Tell whether an object meets one field. Each name is a regular expression for the whole text."""
    if field in SELECTORS:
        return _satisfies(wanted, at(value, "metadata", SELECTORS[field]))
    text = actual(value, field)
    if field == "namespace":
        text = "" if is_cluster_scoped(actual(value, "kind")) else text or "default"
    try:
        return bool(re.fullmatch(_in_python(wanted), text))
    except re.error as error:
        raise InputError(f"the target has a bad regular expression, {error.pattern!r}: {error.msg}") from None


def _in_python(pattern: str) -> str:
    return re.sub(r"\[:(\w+):\]", lambda match: _POSIX_CLASSES.get(match[1], match[0]), pattern)


def _satisfies(selector: str, labels: Json) -> bool:
    if not isinstance(labels, dict):
        labels = {}
    position = 0
    while position < len(selector):
        match = _REQUIREMENT.match(selector, position)
        if match is None:
            raise InputError(f"the target has a selector that cannot be read: {selector}")
        negated, key, sign, single, word, several = match.groups()
        wanted = [single] if sign else [item.strip() for item in (several or "").split(",")]
        label = labels.get(key)
        text = str(label).lower() if isinstance(label, bool) else str(label)
        holds = key in labels and (text in wanted or not (sign or word))
        if holds == (bool(negated) or sign == "!=" or word == "notin"):
            return False
        position = match.end()
    return True


def _likeness(target: Json, value: Json) -> float:
    return SequenceMatcher(None, str(at(target, "name")), actual(value, "name")).ratio()


def _nearest(target: Json, objects: Sequence[Json]) -> tuple[Json, list[str]]:
    def distance(value: Json) -> tuple[bool, int, float]:
        missed = misses(target, value)
        return "kind" in missed and "name" in missed, len(missed) + ("kind" in missed), -_likeness(target, value)

    nearest = min(objects, key=distance)
    return nearest, misses(target, nearest)


def _why(step: BuildStep, target: Json, value: Json, field: str) -> str:
    has, wanted = actual(value, field), str(at(target, field))
    if field in SELECTORS:
        return f"its {SELECTORS[field]} do not meet {wanted}"
    if field == "namespace" and is_cluster_scoped(actual(value, "kind")):
        return "it is cluster-scoped, and so has no namespace"
    reason = f"its {field} is {has}" if has else f"it has no {field}"
    for later in step.layer.plan.steps[step.number :]:
        sets_it = isinstance(later.settings, str) and _LATER.get(later.kind) == field and later.settings in wanted
        if sets_it and later.layer.owner in step.layer.lineage:
            return (
                f"{reason} at this point, since {later.kind} ({later.where.file}:{later.where.line}) comes only later"
            )
    return f"{reason}, not {wanted}"


def _describe_nearest(step: BuildStep, target: Json, value: Json, fields: list[str]) -> str:
    reasons = ", and ".join(_why(step, target, value, field) for field in fields)
    return f"The nearest is {object_name(value)}, but {reasons}."


def _has_name(target: Json) -> bool:
    return at(target, "name") not in (ABSENT, None, "", ".*", ".+")


def _is_near(target: Json, fields: list[str]) -> bool:
    """Tell whether an object that misses these fields may be the one that was meant."""
    if not _has_name(target) and not _is_literal(target, "kind"):
        return False  # A wildcard with no kind fits any object, so that none is near it.
    return "kind" not in fields or (_has_name(target) and "name" not in fields)


def _hint(step: BuildStep, objects: Sequence[Json]) -> str:
    """Return a sentence on what an empty target misses, or an empty text."""
    nearest, fields = _nearest(step.target, objects)
    if fields and _is_near(step.target, fields):
        return _describe_nearest(step, step.target, nearest, fields)
    if "kind" in fields and not any(actual(each, "kind") == at(step.target, "kind") for each in objects):
        return f"There is no {at(step.target, 'kind')} here."
    return ""


def why_empty(step: BuildStep, objects: Sequence[Json]) -> str:
    """Say that a target selects none of these objects, and what it misses, with no full stop at the end."""
    hint = _hint(step, objects) if objects else ""
    return f"its target selects no object. {hint}".rstrip().removesuffix(".")


def empty_target(step: BuildStep, objects: Sequence[Json]) -> Finding | None:
    """Report a target that selects none of these objects, with the nearest one and the field that misses."""
    if not objects:
        return None  # there is nothing to select yet, as in the empty files of Flux's bootstrap
    nearest, fields = _nearest(step.target, objects)
    message = f"the target {show(step.target, 140)} selects no object, so its patch is never applied."
    message = f"{message} {_hint(step, objects)}".rstrip()
    is_wildcard = not _is_literal(step.target, "name")
    is_in_component = step.layer is not step.layer.owner
    is_near = _is_near(step.target, fields)
    has_empty_file = any(not file.origins for file in step.layer.resource_files)
    # A component, or a target with no name, may be written for whichever objects happen to be there.
    is_optional = is_in_component or not _has_name(step.target)
    is_slip = is_near and bool(fields) and not {"name", *SELECTORS} & set(fields)
    has_fix = is_near and len(fields) == 1 and fields[0] not in SELECTORS
    if is_in_component and is_wildcard:
        is_slip, has_fix = False, False
    if has_empty_file and not is_near:
        return None
    return Finding(
        None,
        message,
        where=step.where,
        rule="empty-target",
        variant="no-object",
        subject=step.target_subject,
        severity="note" if is_optional and not is_slip else "warning",
        fix=_fix(step, nearest, fields[0]) if has_fix else None,
    )


def _is_literal(target: Json, field: str) -> bool:
    """Tell whether a field of a target gives one name, and not a pattern. A dot is taken for a dot."""
    text = at(target, field)
    return isinstance(text, str) and bool(re.fullmatch(r"([\w.:-]|\\\.)+", text.strip("^$")))


def _fix(step: BuildStep, value: Json, field: str) -> Fix | None:
    parsed, place = step.written_at
    target = parsed.span(int(place[0]), (*place[1:], "target"))
    has, wanted = actual(value, "name"), str(at(step.target, "name"))
    if field not in target.children or (field == "name" and has not in wanted and _likeness(step.target, value) < 0.85):
        return None
    span, source = target.children[field], parsed.source
    meant = "" if field == "namespace" and is_cluster_scoped(actual(value, "kind")) else actual(value, field)
    text = meant if re.fullmatch(r"[A-Za-z][\w.-]{3,}|v\d\w*", meant) and span.is_plain else one_line(meant)
    start, end = span.start, span.end
    if not meant and target.is_block and not source.text[source.line_start(span.key_start) : span.key_start].strip():
        start, end, text = source.line_start(span.key_start), source.line_end(end) + len(source.newline), ""
    advice = f"If you meant {object_name(value)}, " + (f"write {field}: {meant}." if meant else f"leave {field} out.")
    return Fix(advice, {}, splice=Splice(source.path, start, end, text) if source.path else None)


def unmatched_merge(step: BuildStep, objects: Sequence[Json]) -> str | None:
    """Say why a merge patch with no target finds no object by its own header."""
    if not objects:
        return None
    for document in step.documents:
        header = {field: actual(document, field) for field in ("group", "version", "kind", "name", "namespace")}
        target = {field: re.escape(text) for field, text in children(header)}
        if not target["namespace"] and not is_cluster_scoped(header["kind"]):
            target["namespace"] = "default"
        nearest, fields = _nearest(target, objects)
        if fields:
            shown = header | {"namespace": header["namespace"] or "the default"}
            reason = _describe_nearest(step, shown, nearest, fields)
            return f"there is no {object_name(document)} for this merge patch. {reason}"
    return None
