"""Which op brought each fault of the result about."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from jpdebug.case.schemas import crd_schema, general_schemas
from jpdebug.elements.tracker import ancestors, is_within
from jpdebug.engine.dialects import KUBERNETES, KUSTOMIZE
from jpdebug.engine.draft import identify
from jpdebug.engine.step import Step
from jpdebug.model.effect import READ, REMOVED, Identity
from jpdebug.model.schema import metadata_shape, shape_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, encode
from jpdebug.rules.schema.builtin import Region, builtin_faults
from jpdebug.rules.schema.faults import BAD_VALUE, MISSING, UNKNOWN, WRONG_TYPE, SchemaFault
from jpdebug.rules.schema.general import general_faults
from jpdebug.rules.support.evidence import Evidence, ops_inside

_MOST_FAULTS = 100
_LATEST_SUSPECTS = 8
"""These are tried one by one, since a fault may come and go. Earlier ones are bisected."""

Validator = Callable[[Json, Region], Iterable[SchemaFault]]


class Blamed(NamedTuple):
    step: Step
    fault: SchemaFault
    identity: Identity


def blamed_faults(evidence: Evidence) -> list[Blamed]:
    """List the faults that the patch brought about, each with its op. Ask through `Evidence.once`.

    A run with a failure has none, since the op that failed might have mended them.
    """
    if evidence.timeline.failures or not (evidence.is_kubernetes or evidence.case.schemas):
        return []
    validators, final, steps = _validators(evidence), evidence.final, evidence.timeline.steps
    if not validators:
        return []

    def faults(document: Json, region: Region) -> dict[object, SchemaFault]:
        return {_key(document, fault): fault for validate in validators for fault in validate(document, region)}

    def was_there(key: object, near: Region, number: int) -> bool:
        return key in faults(evidence.before(steps[number - 1]), near)

    region = _region(effect.identity for step in steps for effect in step.effects if effect.kind != READ)
    if not (now := faults(final, region)):
        return []
    old = faults(evidence.original, region)
    carried = {_likeness(fault) for key, fault in old.items() if key not in now}
    found = []
    for key, fault in now.items():
        if key in old or _likeness(fault) in carried:
            continue
        identity = _identity(final, fault.path)
        places = [identity, *(_identity(final, path) for path in fault.related)]
        step = steps[_culprit(_suspects(evidence, places), partial(was_there, key, _region(places))) - 1]
        if not _is_excused(evidence, step, fault):
            found.append(Blamed(step, fault, identity))
        if len(found) == _MOST_FAULTS:
            break
    return found


def _validators(evidence: Evidence) -> list[Validator]:
    schemas = evidence.case.schemas
    validators: list[Validator] = []
    crd = crd_schema(schemas, evidence.final)
    if root := shape_of(evidence.final) or (metadata_shape() if crd else None):
        validators.append(lambda document, region: builtin_faults(document, root, region))
    validators += [partial(general_faults, schema) for schema in general_schemas(schemas)]
    if crd:
        validators.append(partial(general_faults, crd))
    return validators


def _region(identities: Iterable[Identity]) -> Region:
    """Build the region that holds these nodes and all that is in them."""
    top: dict[str | int, Region] = {"": {}}
    for identity in identities:
        node: Region = top
        *way, last = ("", *identity)
        for token in way:
            node = None if node is None else node.setdefault(token, {})
        if node is not None:
            node[last] = None
    return top[""]


def _identity(document: Json, path: Path) -> Identity:
    """Identify the node at a path, which may go on to members that are missing."""
    end = max((depth for depth, key in enumerate(path, 1) if isinstance(key, int)), default=0)
    return identify(document, path[:end]) + path[end:]


def _key(document: Json, fault: SchemaFault) -> object:
    return _identity(document, fault.path), _likeness(fault)


def _likeness(fault: SchemaFault) -> object:
    """Return what stays the same when a fault is moved or restated along with the element that has it."""
    is_about_value = fault.rule != UNKNOWN and fault.value is not ABSENT and not isinstance(fault.value, CONTAINERS)
    return tuple(key for key in fault.path if isinstance(key, str)), fault.why, is_about_value and encode(fault.value)


def _suspects(evidence: Evidence, places: list[Identity]) -> list[int]:
    inside = evidence.once(ops_inside)
    numbers = {number for place in places for number in inside.get(place, ())}
    above = ancestors(places)
    numbers |= {step.number for place in above for step, _ in evidence.writes.get(place, ())}
    return sorted(numbers) or [step.number for step in evidence.timeline.steps]


def _culprit(suspects: list[int], was_there: Callable[[int], bool]) -> int:
    """Return the last op that did not find the fault there already."""
    for number in reversed(suspects[1:][-_LATEST_SUSPECTS:]):
        if not was_there(number):
            return number
    return suspects[bisect_left(suspects, True, 1, max(len(suspects) - _LATEST_SUSPECTS, 1), key=was_there) - 1]


def _is_excused(evidence: Evidence, step: Step, fault: SchemaFault) -> bool:
    if evidence.section_of(step).stage.type == "transformer":
        return True
    if fault.rule == MISSING and fault.is_kubernetes and set(fault.path[:-1]) <= {"spec", "template", "jobTemplate"}:
        return at(evidence.original, *fault.path[:-1]) is ABSENT  # a fragment, which lacked all of this before
    is_scalar = fault.rule == WRONG_TYPE and not isinstance(fault.value, CONTAINERS)
    return is_scalar and becomes_text(evidence, step, fault.path)


def becomes_text(evidence: Evidence, step: Step, path: Path) -> bool:
    """Tell whether kustomize turns this value into a string, as it does with an object's own annotations."""
    dialect = evidence.section_of(step).stage.dialect
    return path[:-1] == ("metadata", "annotations") and dialect in (KUSTOMIZE, KUBERNETES)


def is_refused(evidence: Evidence, step: Step, path: Path) -> bool:
    """Tell whether the schema refuses the value that an op wrote at this path."""
    return any(
        each.step is step and each.fault.rule in (WRONG_TYPE, BAD_VALUE) and path_in_op(each) == path
        for each in evidence.once(blamed_faults)
    )


def path_in_op(blamed: Blamed) -> Path | None:
    """Return where the fault was when its op wrote it, or None if the op caused it from elsewhere."""
    effect = blamed.step.target
    if effect is None or effect.kind == REMOVED or not is_within(blamed.identity, effect.identity):
        return None
    return effect.path + blamed.fault.path[len(effect.path) :]
