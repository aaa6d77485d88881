"""Drift with no controller named: in sync when everything desired is present and equal."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from jpdebug.case.sources import DriftQuestion
from jpdebug.controllers.drift import Reconciler, Verdict
from jpdebug.elements.diff import diff
from jpdebug.elements.matcher import match
from jpdebug.model.values import ABSENT, Json, Path, equal


class Difference(NamedTuple):
    kind: Literal["changed", "missing", "extra", "moved"]
    path: Path
    """In the actual object, except for the last token of something missing."""
    desired: Json
    actual: Json


def differences(desired: Json, actual: Json, path: Path = ()) -> Iterator[Difference]:
    if equal(desired, actual):
        return
    if isinstance(desired, dict) and isinstance(actual, dict):
        desired = {key: child for key, child in desired.items() if not _is_unset(key, child)}
        pairs = [(key, key) for key in desired if key in actual]
    elif _pairs_up(desired, actual, path[-1:]):
        kept, moved = match(desired, actual)
        pairs = sorted(kept + moved)
        yield from (Difference("moved", (*path, j), desired[i], actual[j]) for i, j in moved)
    else:
        yield Difference("changed", path, desired, actual)
        return
    for own, other in pairs:
        if not equal(desired[own], actual[other]):
            yield from differences(desired[own], actual[other], (*path, other))
    for key in _unpaired(desired, {own for own, _ in pairs}):
        yield Difference("missing", (*path, key), desired[key], ABSENT)
    for key in _unpaired(actual, {other for _, other in pairs}):
        yield Difference("extra", (*path, key), ABSENT, actual[key])


def _pairs_up(desired: Json, actual: Json, key: Path) -> bool:
    """A server adds sidecars, tolerations and finalizers to lists. Any other list of scalars is one value."""
    if not (isinstance(desired, list) and isinstance(actual, list)):
        return False
    return key == ("finalizers",) or any(isinstance(item, dict) for item in (*desired[:1], *actual[:1]))


def _is_unset(key: str | int, value: Json) -> bool:
    """Go writes this null into every manifest that it generates. It asks for nothing."""
    return key == "creationTimestamp" and value is None


def _unpaired(container: Json, paired: set[Json]) -> list[Json]:
    return [key for key in (container if isinstance(container, dict) else range(len(container))) if key not in paired]


def overlaid(desired: Json, actual: Json, key: Path = ()) -> Json:
    """The actual object with everything desired written into it. What only it has stays where it is."""
    if equal(desired, actual):
        return actual
    if isinstance(desired, dict) and isinstance(actual, dict):
        return actual | {
            name: overlaid(child, actual.get(name, ABSENT), (name,))
            for name, child in desired.items()
            if not _is_unset(name, child)
        }
    if not _pairs_up(desired, actual, key):
        return desired
    kept, moved = match(desired, actual)
    partner, anchors = dict(kept + moved), dict(kept)
    extras = _unpaired(actual, set(partner.values()))[::-1]
    merged = []
    for i, element in enumerate(desired):
        while extras and extras[-1] < anchors.get(i, -1):
            merged.append(actual[extras.pop()])
        merged.append(overlaid(element, actual[partner[i]]) if i in partner else element)
    return merged + [actual[j] for j in reversed(extras)]


def update(desired: Json, actual: Json) -> list[Json]:
    return diff(actual, overlaid(desired, actual))


def _compare(actual: Json, question: DriftQuestion) -> Verdict:
    patch = update(question.desired, actual)
    return Verdict(not patch, patch, {}, patch, {})


VERSIONS = {None: Reconciler("In sync when everything desired is present and equal.", _compare)}
