"""Why a `target` selects no object, and why a merge patch finds none or several."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from jpdebug.kustomize.origins import WrittenObject
from jpdebug.kustomize.selection import REQUIREMENT, actual, is_literal, misses, satisfies
from jpdebug.kustomize.steps import SELECTORS, BuildStep, Problem
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, Fix, Splice
from jpdebug.model.objects import object_name
from jpdebug.model.operation import place_of
from jpdebug.model.schema import is_cluster_scoped
from jpdebug.model.values import ABSENT, Json, at, children
from jpdebug.model.words import listing, show
from jpdebug.text.writer import one_line

_LATER = {
    "namePrefix": "name",
    "nameSuffix": "name",
    "namespace": "namespace",
    "labels": "labelSelector",
    "commonLabels": "labelSelector",
    "commonAnnotations": "annotationSelector",
}
"""For each kind of step, the field of a target that it may make true."""


class Candidate(NamedTuple):
    """An object as a patch meets it."""

    value: Json
    origin: WrittenObject | None

    @property
    def first(self) -> Json:
        """Return it as it was written, where that is known."""
        return self.origin.value if self.origin else self.value


def unreadable_target(step: BuildStep) -> Problem | None:
    """Find the member of a target that does not read as a regular expression or as a selector."""
    for field, text in children(step.target):
        try:
            misses({field: text}, {})
        except InputError:
            if field in SELECTORS:
                reason = "is not a selector; write it as KEY=VALUE, with commas between several"
            else:
                reason = "is not a regular expression; to match any text, write .* instead"
            message = f"the target's {field}, {show(text)}, {reason}"
            return Problem(message, step.written_at.below("target", field).location, "bad-target", step.target_subject)
    return None


def _likeness(target: Json, value: Json, field: str = "name") -> float:
    return SequenceMatcher(None, str(at(target, field)).lower(), actual(value, field).lower()).ratio()


def _missed(target: Json, candidate: Candidate) -> list[str]:
    """List the fields that rule an object out. It also answers to the name and the namespace that it had at first."""
    now = misses(target, candidate.value)
    if {"name", "namespace"}.isdisjoint(now):
        return now
    at_first = misses(target, candidate.first)
    return [field for field in now if field not in ("name", "namespace") or field in at_first] or now


def _nearest(target: Json, objects: Sequence[Candidate]) -> tuple[Candidate, list[str]]:
    """Return the object that is closest to meeting a target, and the fields that it misses."""

    def distance(candidate: Candidate) -> tuple[bool, int, float, float]:
        value = candidate.value
        misses_kind = "kind" in target and bool(misses({"kind": target["kind"]}, value))
        is_other_kind = misses_kind and not _misspells_kind(target, value)
        # Reading an object as it was written is slow, and only worth it for one of the right kind.
        missed = misses(target, value) if is_other_kind else _missed(target, candidate)
        likeness = -_likeness(target, value), -_likeness(target, value, "kind")
        return is_other_kind and "name" in missed, len(missed) + is_other_kind, *likeness

    nearest = min(objects, key=distance)
    return nearest, _missed(target, nearest)


def _misspells_kind(target: Json, value: Json) -> bool:
    """Tell whether a target has an object's kind in a form that no kind has: in lower case, or in a list."""
    wanted, kind = str(at(target, "kind")), actual(value, "kind")
    words = re.split(r"[, ]+", wanted)
    if len(words) > 1:
        return kind in words
    return wanted != kind and wanted.lower() in (kind.lower(), f"{kind.lower()}s")


def _later_setter(step: BuildStep, value: Json, field: str, wanted: str) -> BuildStep | None:
    """Find the step that gives an object what a target asks for, but only after the patch."""
    for later in step.layer.plan.steps[step.number :]:
        if later.layer.owner not in step.layer.lineage:
            continue
        if field in SELECTORS and _LATER.get(later.kind) == field:
            own = dict(children(at(value, "metadata", SELECTORS[field])))
            if satisfies(wanted, own | later.labels):
                return later
        elif isinstance(later.settings, str) and _LATER.get(later.kind) == field and later.settings in wanted:
            return later
    return None


def _why(step: BuildStep, target: Json, candidate: Candidate, field: str) -> str:
    value = candidate.value
    has, wanted = actual(value, field), str(at(target, field))
    if field == "namespace" and is_cluster_scoped(actual(value, "kind")):
        return "it is cluster-scoped, and so has no namespace"
    reason = f"its {field} is {has}" if has else f"it has no {field}"
    if field in SELECTORS:
        reason = f"its {SELECTORS[field]} do not meet {wanted}"
    if later := _later_setter(step, value, field, wanted):
        return f"{reason} at this point, since {later.kind} ({place_of(later.where)}) comes only later"
    if field in SELECTORS:
        return reason + _labels_asked_for(candidate, wanted) if field == "labelSelector" else reason
    if field in ("name", "namespace") and (first := actual(candidate.first, field)) not in (has, ""):
        return f"{reason}, and was {first} at first, neither of which is {wanted}"
    return f"{reason}, not {wanted}{_spelling_advice(field, wanted, has)}"


def _labels_asked_for(candidate: Candidate, selector: str) -> str:
    """Show the labels that a selector names. One that the build has changed is left out, as it may hold a Secret."""
    labels, written = (dict(children(at(each, "metadata", "labels"))) for each in (candidate.value, candidate.first))
    keys = [match[2] for match in REQUIREMENT.finditer(selector)]
    facts = [f"no label {key}" for key in keys if key not in labels]
    facts += [f"{key}={labels[key]}" for key in keys if key in labels and labels[key] == written.get(key)]
    return f" (it has {listing(facts)})" if facts else ""


def _spelling_advice(field: str, wanted: str, has: str) -> str:
    if field in ("group", "version") and "/" in wanted:
        return " (the two parts of an apiVersion go in group and version)"
    if re.search(r"(?<![.\])])\*", wanted) and re.fullmatch(re.escape(wanted).replace(r"\*", ".*"), has):
        return f" (it is a regular expression, so write {wanted.replace('*', '.*')})"
    if has in re.split(r"[, ]+", wanted):
        return " (put | between several)"
    if field == "name" and wanted in has:
        return " (a target must match the whole name)"
    return ""


def _describe_nearest(step: BuildStep, target: Json, nearest: Candidate, fields: list[str]) -> str:
    reasons = ", and ".join(_why(step, target, nearest, field) for field in fields)
    return f"The nearest is {object_name(nearest.value)}, but {reasons}."


def _has_name(target: Json) -> bool:
    return at(target, "name") not in (ABSENT, None, "", ".*", ".+")


def _is_near(target: Json, nearest: Candidate, fields: list[str]) -> bool:
    """Tell whether an object that misses these fields may be the one that was meant."""
    if _misspells_kind(target, nearest.value):
        return True
    if not _has_name(target) and not is_literal(target, "kind"):
        return False  # A wildcard with no kind fits any object, so that none is near it.
    return "kind" not in fields or (_has_name(target) and "name" not in fields)


def _hint(step: BuildStep, objects: Sequence[Candidate]) -> str:
    """Return a sentence on what an empty target misses, or an empty text."""
    nearest, fields = _nearest(step.target, objects)
    if fields and _is_near(step.target, nearest, fields):
        return _describe_nearest(step, step.target, nearest, fields)
    if "kind" in fields and not any(actual(each.value, "kind") == at(step.target, "kind") for each in objects):
        return f"There is no {at(step.target, 'kind')} here."
    return ""


def why_empty(step: BuildStep, objects: Sequence[Candidate]) -> str:
    """Say that a target selects none of these objects, and what it misses, with no full stop at the end."""
    hint = _hint(step, objects) if objects else ""
    return f"its target selects no object. {hint}".rstrip().removesuffix(".")


def empty_target(step: BuildStep, objects: Sequence[Candidate]) -> Finding | None:
    """Report a target that selects none of these objects, with the nearest one and the field that misses."""
    if not objects:
        return None  # there is nothing to select yet, as in the empty files of Flux's bootstrap
    nearest, fields = _nearest(step.target, objects)
    message = f"the target {show(step.target, 140)} selects no object, so its patch is never applied."
    message = f"{message} {_hint(step, objects)}".rstrip()
    is_wildcard = not is_literal(step.target, "name")
    is_in_component = step.layer is not step.layer.owner
    is_near = _is_near(step.target, nearest, fields)
    has_empty_file = any(not file.origins for file in step.layer.resource_files)
    # A component, or a target with no name, may be written for whichever objects happen to be there.
    is_optional = is_in_component or not _has_name(step.target)
    is_slip = is_near and bool(fields) and not {"name", *SELECTORS} & set(fields)
    if len(fields) == 1 and fields[0] in SELECTORS:
        later = _later_setter(step, nearest.value, fields[0], str(at(step.target, fields[0])))
        is_slip = later is not None and later.layer is step.layer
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
        fix=_fix(step, nearest.value, fields[0]) if has_fix else None,
    )


def _fix(step: BuildStep, value: Json, field: str) -> Fix | None:
    """Suggest the object's own value for the one field of the target that misses it."""
    parsed = step.written_at.parsed
    target = parsed.span(*step.written_at.below("target").site)
    has, wanted = actual(value, "name"), str(at(step.target, "name"))
    if field not in target.children:
        return None
    if field == "name" and has not in wanted and _likeness(step.target, value) < 0.85:
        return None  # the names are too different for a typing mistake
    if re.search("[, ]", str(step.target[field])):
        return None  # one object's name would drop the others in the list
    span, source = target.children[field], parsed.source
    meant = "" if field == "namespace" and is_cluster_scoped(actual(value, "kind")) else actual(value, field)
    text = meant if re.fullmatch(r"[A-Za-z][\w.-]{3,}|v\d\w*", meant) and span.is_plain else one_line(meant)
    start, end = span.start, span.end
    if not meant and target.is_block:
        line_start = source.line_start(span.key_start)
        has_own_line = not source.text[line_start : span.key_start].strip()
        if has_own_line:
            start, end = line_start, source.line_end(end) + len(source.newline)
            text = ""
    advice = f"If you meant {object_name(value)}, " + (f"write {field}: {meant}." if meant else f"leave {field} out.")
    return Fix(advice, {}, splice=Splice(source.path, start, end, text) if source.path else None)


def unmatched_merge(step: BuildStep, objects: Sequence[Candidate]) -> str | None:
    """Say why a merge patch with no target finds no object by its own header."""
    if not objects:
        return None
    for document in step.documents:
        header = {field: actual(document, field) for field in ("group", "version", "kind", "name", "namespace")}
        target = {field: re.escape(text) for field, text in header.items()}
        if not target["namespace"] and not is_cluster_scoped(header["kind"]):
            target["namespace"] = "default"
        nearest, fields = _nearest(target, objects)
        if fields and not any(_has_had(each, header) for each in objects if len(step.documents) > 1):
            shown = header | {"namespace": header["namespace"] or "the default"}
            reason = _describe_nearest(step, shown, nearest, fields)
            if "kind" in fields and "name" in fields:  # Nothing is near it.
                reason = "Its file may be missing from resources, or a base may have dropped it."
            return f"there is no {object_name(document)} for this merge patch. {reason}"
    return None


def _has_had(candidate: Candidate, header: dict[str, str]) -> bool:
    """Tell whether an object has the kind, name and namespace of a merge patch, or had them at first."""
    if actual(candidate.value, "kind") != header["kind"]:
        return False
    wanted = header["name"], header["namespace"] or "default"
    return any(
        (actual(state, "name"), actual(state, "namespace") or "default") == wanted
        for state in (candidate.value, candidate.first)
    )


def ambiguous_merge(step: BuildStep, objects: Sequence[Candidate]) -> str | None:
    """Say which objects answer to the header of a merge patch with no target, where several do."""
    for document in step.documents:
        header = {field: actual(document, field) for field in ("kind", "name", "namespace")}
        matches = [each for each in objects if _has_had(each, header)]
        if len(matches) > 1:
            return (
                f"this merge patch is for {object_name(document)}, and {len(matches)} objects answer to that, since"
                f" kustomize also matches the name and the namespace that an object had before it was renamed. They are"
                f" {listing(map(_with_namespace, matches))}. Give the patch a target that selects only one of them"
            )
    return None


def _with_namespace(candidate: Candidate) -> str:
    name, namespace = object_name(candidate.value), actual(candidate.value, "namespace")
    return f"{name} in {namespace}" if namespace else f"{name}"
