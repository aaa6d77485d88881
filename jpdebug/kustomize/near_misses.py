"""Why a patch found no object: the nearest one, and the field that misses."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from jpdebug.case.case import object_name
from jpdebug.kustomize.steps import BuildStep
from jpdebug.kustomize.targets import SELECTORS, actual, misses
from jpdebug.model.finding import Finding, Fix, Splice
from jpdebug.model.schema import is_cluster_scoped
from jpdebug.model.values import ABSENT, Json, at, children
from jpdebug.model.words import show
from jpdebug.text.writer import one_line

_LATER = {"namePrefix": "name", "nameSuffix": "name", "namespace": "namespace"}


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
    told = f"its {field} is {has}" if has else f"it has no {field}"
    for later in step.layer.plan.steps[step.number :]:
        sets_it = isinstance(later.settings, str) and _LATER.get(later.kind) == field and later.settings in wanted
        if sets_it and later.layer.owner in step.layer.lineage:
            return f"{told} at this point, since {later.kind} ({later.where.file}:{later.where.line}) comes only later"
    return f"{told}, not {wanted}"


def _told(step: BuildStep, target: Json, value: Json, fields: list[str]) -> str:
    reasons = ", and ".join(_why(step, target, value, field) for field in fields)
    return f"The nearest is {object_name(value)}, but {reasons}."


def empty_target(step: BuildStep, objects: Sequence[Json]) -> Finding | None:
    if not objects:
        return None  # there is nothing to select yet, as in the empty files of Flux's bootstrap
    nearest, fields = _nearest(step.target, objects)
    message = f"the target {show(step.target, 140)} selects no object, so its patch is never applied."
    has_name = at(step.target, "name") not in (ABSENT, None, "", ".*", ".+")
    is_wildcard = not _is_literal(step.target, "name")
    is_in_component = step.layer is not step.layer.owner
    # A wildcard with no kind fits any object, so that none is near it.
    is_near = "kind" not in fields or (has_name and "name" not in fields)
    if not has_name and not _is_literal(step.target, "kind"):
        is_near = False
    has_empty_file = any(isinstance(each, tuple) and not each[0].origins for each in step.layer.resources)
    # A component, or a target with no name, may be written for whichever objects happen to be there.
    is_optional = is_in_component or not has_name
    is_slip = is_near and bool(fields) and not {"name", *SELECTORS} & set(fields)
    has_fix = is_near and len(fields) == 1 and fields[0] not in SELECTORS
    if is_in_component and is_wildcard:
        is_slip = has_fix = False
    if has_empty_file and not is_near:
        return None
    if is_near and fields:
        message += " " + _told(step, step.target, nearest, fields)
    elif "kind" in fields and not any(actual(each, "kind") == at(step.target, "kind") for each in objects):
        message += f" There is no {at(step.target, 'kind')} here."
    return Finding(
        None,
        message,
        where=step.where,
        rule="empty-target",
        severity="note" if is_optional and not is_slip else "warning",
        fix=_fix(step, nearest, fields[0]) if has_fix else None,
    )


def _is_literal(target: Json, field: str) -> bool:
    """Whether a field of a target gives one name, and not a pattern. A dot is taken for a dot."""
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
    """For a strategic merge patch with no target, which names its object by its own header."""
    for document in step.documents if objects else ():
        header = {field: actual(document, field) for field in ("group", "version", "kind", "name", "namespace")}
        target = {field: re.escape(text) for field, text in children(header)}
        target["namespace"] = target["namespace"] or "default" * (not is_cluster_scoped(header["kind"]))
        nearest, fields = _nearest(target, objects)
        if fields:
            shown = header | {"namespace": header["namespace"] or "the default"}
            return f"there is no {object_name(document)} for this merge patch. {_told(step, shown, nearest, fields)}"
    return None
