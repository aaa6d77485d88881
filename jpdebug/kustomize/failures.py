"""Why kustomize refuses a build, in words that name the file, the line and the objects."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from jpdebug.kustomize.layer import Layer
from jpdebug.kustomize.origins import ResourceFile, WrittenObject
from jpdebug.kustomize.probes import BuildFailure
from jpdebug.kustomize.secrets import withheld
from jpdebug.kustomize.selection import actual
from jpdebug.kustomize.steps import BuildStep, Problem, file_subject
from jpdebug.kustomize.targets import Candidate, ambiguous_merge, unmatched_merge, unreadable_target
from jpdebug.model.errors import InputError
from jpdebug.model.objects import object_name
from jpdebug.model.operation import Location, place_of
from jpdebug.model.schema import shape_of
from jpdebug.model.values import at, walk
from jpdebug.model.words import a, listing
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import is_op

_FOLDER_OR_LINE = r"""[^\s'"]*/|\bline \d+"""
_TWICE = r"already registered id: (\w+)\.[^/]*/([\w.:-]+?)\.(?:\[noNs\]|[\w-]+)(?![\w.-])"
"""kustomize spells an id as KIND.VERSION.GROUP/NAME.NAMESPACE. The groups are the kind and the name."""

ObjectsBefore = Callable[[BuildStep], Sequence[Candidate]]


def problems_of(failure: BuildFailure, objects_before: ObjectsBefore) -> list[Problem]:
    """Explain a failure in jpdebug's words where it can, and otherwise in kustomize's."""
    layer, step, stderr = failure
    if step and (problem := step.problem or _of_step(step, stderr, objects_before)):
        return [problem]
    if step and step.patch:
        where = Location(step.patch.name, step.patch.source.line(0))
    elif layer.problems:
        return layer.problems
    else:
        where = step.where if step else Location(layer.parsed.source.name, 1)
    if "invalid Kustomization" in stderr and (found := [each.problem for each in layer.plan.steps if each.problem]):
        return found
    if twice := re.search(_TWICE, stderr):
        return [_duplicate(layer, twice[1], twice[2], where)]
    if problem := next(_of_layer(layer, stderr), None):
        return [problem]
    for file in layer.resource_files:
        is_named = re.search(rf"resources from '[^']*\b{re.escape(file.source.name.rpartition('/')[2])}'", stderr)
        if is_named and (problem := next(_of_resource(file), None)):
            return [problem]
    # With no step to blame, only kustomize's own reason tells two faults apart.
    reason = withheld(stderr, layer.plan)
    subject = step.subject if step else re.sub(_FOLDER_OR_LINE, "", reason)
    return [Problem(reason, where, "refused", subject)]


def _of_step(step: BuildStep, stderr: str, objects_before: ObjectsBefore) -> Problem | None:
    if step.kind == "generator" and (message := _of_generator(step, stderr)):
        return Problem(message, step.where, "generator-behavior", step.subject)
    if not step.patch:
        return None
    in_patch = Location(step.patch.name, step.patch.parsed.line(0))
    if "multiple matches for" in stderr:
        if message := ambiguous_merge(step, objects_before(step)):
            return Problem(message, in_patch, "several-objects", step.subject)
    elif "no resource matches" in stderr and (message := unmatched_merge(step, objects_before(step))):
        return Problem(message, in_patch, "no-object", step.subject)
    if "Multiple Strategic-Merge Patches" in stderr:
        message = f"a merge patch with a target must be one document, and {step.patch.name} has {len(step.documents)}"
        return Problem(f"{message}; split it, or leave out the target", step.where, "several-documents", step.subject)
    if "wrong node kind" in stderr.lower():
        return next(_misshapen(step), None)
    if "error parsing regexp" in stderr or "requirement" in stderr:
        return unreadable_target(step)
    return None


def _misshapen(step: BuildStep) -> Iterator[Problem]:
    """Yield the places where a merge patch has a list for an object of a built-in kind, or the reverse."""
    assert step.patch
    for document, value in enumerate(step.documents):
        top = shape_of(value)
        for path, child in walk(value):
            shape = top.at(*path) if top and path and isinstance(child, dict | list) else None
            if shape is None or shape.type not in ("array", "object", "map"):
                continue
            is_list = isinstance(child, list)
            if is_list != (shape.type == "array"):
                advice = "an object; leave out the dash" if is_list else "a list; begin each item with a dash"
                message = f"{'.'.join(map(str, path))} is {a(child)} in this merge patch, but must be {advice}"
                where = Location(step.patch.name, step.patch.parsed.line(document, path))
                yield Problem(message, where, "wrong-type", step.subject)


def _of_layer(layer: Layer, stderr: str) -> Iterator[Problem]:
    """Yield the causes of errors in which kustomize names no line."""
    if "kind should be" in stderr:
        message = "the kind of a kustomization must be Kustomization or Component"
        yield Problem(message, Location(layer.parsed.source.name, layer.parsed.line(0, ("kind",))), "wrong-kind", "")
    if misplaced := re.search(r"expected kind (!= )?'Component'", stderr):
        is_component = bool(misplaced[1])
        kinds = {each.folder: each.content.get("kind") for each in layer.plan.layers}
        for entry, place in layer.entries("resources" if is_component else "components"):
            folder = layer.plan.tree.resolve(layer.path_of(str(entry)))
            if folder in kinds and (kinds[folder] == "Component") == is_component:
                what, field = ("a", "components") if is_component else ("not a", "resources")
                message = f"{entry} is {what} component, so list it under {field}: instead"
                yield Problem(message, place.location, "wrong-field", file_subject(entry))
    if twice := re.search(r'mapping key "(.*)" already defined', stderr):
        for source in (file.source for file in layer.plan.resource_files):
            with suppress(InputError):
                for key, offset in Parsed(source, as_kustomize=True).duplicates:
                    if key == twice[1]:
                        where = Location(source.name, source.line(offset))
                        yield Problem(f"{key} is given twice in one object", where, "duplicate-key", key)


def _of_generator(step: BuildStep, stderr: str) -> str | None:
    name = object_name(step.target)
    if "behavior must be merge or replace" in stderr:
        return f"this generator makes {name}, which already exists; give it behavior: merge or behavior: replace"
    if "does not exist; cannot merge or replace" in stderr:
        return (
            f"this generator has behavior: {at(step.entry, 'behavior')}, but there is no {name} in its namespace yet;"
            " give it the name and the namespace that the base has, or leave out its behavior"
        )
    return None


def _duplicate(layer: Layer, kind: str, name: str, where: Location) -> Problem:
    """Name an object that a kustomization has twice, and the places where one of that name is written."""
    message = f"two of its resources are both {kind}/{name}"
    found = []
    for owner in layer.plan.layers:
        if layer in owner.lineage:
            origins = [origin for file in owner.resource_files for origin in file.origins]
            found += [(owner, origin.location(())) for origin in origins if _is_named(origin, kind, name)]
    places = list(dict.fromkeys(place_of(place) for _, place in found))
    if len(places) > 1:
        message += f". It is written at {listing(places)}. If one is meant to change the other, list it under patches:"
        message += " instead"
    elif len(found) > 1:
        users = dict.fromkeys((owner.parent or owner).parsed.source.name for owner, _ in found)
        message += f". It is written once, at {places[0]}, but is included {len(found)} times, by {listing(users)}"
    return Problem(message, where, "duplicate-resource", f"{kind}/{name}")


def _is_named(origin: WrittenObject, kind: str, name: str) -> bool:
    try:
        return (actual(origin.value, "kind"), actual(origin.value, "name")) == (kind, name)
    except InputError:
        return False


def _of_resource(file: ResourceFile) -> Iterator[Problem]:
    """Yield the reasons why a file does not hold objects."""
    name = file.source.name
    subject = file_subject(name.rpartition("/")[2])
    try:
        parsed = Parsed(file.source, as_kustomize=True)
    except InputError as error:
        yield Problem(str(error), Location(name, 1), "bad-yaml", subject)
        return
    for document, value in enumerate(parsed.values):
        where = Location(name, parsed.line(document))
        if is_op(value) or is_op(at(value, 0)):
            message = f"{name} is a JSON patch, and not a resource; list it under patches:, with a target"
            yield Problem(message, where, "patch-as-resource", subject)
        elif isinstance(value, dict) and value and not str(value.get("kind")).endswith("List"):
            if not value.get("kind"):
                yield Problem(
                    f"this document of {name} has no kind, so it is not a resource", where, "no-kind", subject
                )
            elif not actual(value, "name"):
                message = f"this {value['kind']} of {name} has no metadata.name"
                if "name" in value:
                    message += "; indent name: under metadata: so that it counts"
                    where = Location(name, parsed.line(document, ("name",)))
                yield Problem(message, where, "no-name", subject)
