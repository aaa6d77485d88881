"""Which element is this? The members that name an element, for messages, guards, diffs and matching."""

from collections.abc import Iterator, Sequence
from typing import Final

from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.schema import Shape
from jpdebug.model.values import ABSENT, MASK, Hidden, Json, Path, at, equal
from jpdebug.model.words import POD_LISTS, POD_TEMPLATES, clip, show

_UNIQUE: Final = ("mountPath", "id", "name", "containerPort")
"""Members that ought not to repeat in a list. One volume may be mounted twice, so a mount is known by its path."""
NAME_KEYS: Final = (*_UNIQUE, "key", "port", "host", "path", "type", "title")
_QUALIFIERS: Final = ("kind", "namespace", "protocol")
_MOST_SIBLINGS: Final = 200
_MOST_PARTS: Final = 8
_ALSO_ELSEWHERE: Final = ("name", "namespace", "labels", "annotations", "kind", "metadata", "status")
"""Members of `spec` that would be taken for those of the object itself."""


def _name_keys(element: Json) -> Iterator[str]:
    """Yield the members that could name an element, the best first."""
    if not isinstance(element, dict):
        return
    for key in NAME_KEYS:
        if key in element and type(element[key]) in (str, int) and element[key] != "":
            yield key


def _candidate_keys(element: Json, array: Shape | None) -> Iterator[str]:
    if array and array.merge_key and type(at(element, array.merge_key)) in (str, int):
        yield array.merge_key
    yield from _name_keys(element)


def name_key(element: Json, array: Shape | None = None) -> str | None:
    """Return the member that names an element: its list's merge key if the shape is known, or else the best guess."""
    return next(_candidate_keys(element, array), None)


def unique_key(element: Json, siblings: Sequence[Json], array: Shape | None = None) -> str | None:
    """Return the best member that names an element and none of its siblings. The list's merge key comes first."""
    nearby = siblings[:_MOST_SIBLINGS]
    for key in _candidate_keys(element, array):
        if sum(at(other, key) == element[key] for other in nearby) < 2:
            return key
    return None


def list_key(old: Sequence[Json], new: Sequence[Json], array: Shape | None = None) -> str | None:
    """Return a member that every element has, and that tells the elements of each of two lists apart."""
    first = next(iter(old or new), None)
    for key in _candidate_keys(first, array):
        try:
            if all(len({element[key] for element in side}) == len(side) for side in (old, new)):
                return key
        except (KeyError, TypeError):
            continue
    return None


def identifier(element: Json) -> tuple[Json, ...] | None:
    """Return a name that ought to be unique in its list, with the member that holds it."""
    if (key := name_key(element)) not in _UNIQUE:
        return None
    return element[key], key, *[str(element[other]) for other in _QUALIFIERS if other in element]


def is_kin(new: Json, old: Json) -> bool:
    """Tell whether a value looks like a new version of another: the same name, flag or image."""
    if key := name_key(old):
        return equal(at(new, key), old[key])
    if not isinstance(new, str) or not isinstance(old, str) or "://" in old:
        return False
    return any(sign in old and new.partition(sign)[0] == old.partition(sign)[0] for sign in "=:")


def natural_name(element: Json) -> str | None:
    """Return what a person would call an element, if it has a name."""
    if key := name_key(element):
        if key == "id" and type(element.get("name")) is str:
            key = "name"  # A name says more to a person than an id.
        return clip(element[key], 48) if isinstance(element[key], str) else f"{key} {element[key]}"
    if isinstance(element, dict) and "kind" in element and (name := at(element, "metadata", "name")) is not ABSENT:
        return f"{element['kind']}/{name}"
    return None


def label(element: Json) -> str:
    """Return an element's name for a message, or the start of its value if it has none."""
    return natural_name(element) or show(element, 40)


def named_path(document: Json, path: Path) -> str:
    """Show a path with the names of its elements in place of their indexes: `containers › app › image`."""
    parts, node = [], document
    for key in path:
        node = at(node, key)
        name = _element_name(node) if isinstance(key, int) else None
        parts.append(name or clip(str(key), 64) or '""')
    if is_kubernetes_object(document):
        parts = parts[_obvious_keys(path) :]
    if len(parts) > _MOST_PARTS:
        parts[2 : 3 - _MOST_PARTS] = ["…"]
    return " › ".join(parts) or "the whole document"


def _element_name(element: Json) -> str | None:
    if any(isinstance(at(element, key), Hidden) for key in ("name", name_key(element) or "name")):
        return MASK
    return natural_name(element)


def _obvious_keys(path: Path) -> int:
    """Return how many keys at the start of a path in a Kubernetes object go without saying."""
    for template in POD_TEMPLATES:
        way = (*template, "spec")
        if path[: len(way)] == way and len(path) > len(way) and path[len(way)] in POD_LISTS:
            return len(way)
    return 1 if len(path) > 1 and path[0] == "spec" and path[1] not in _ALSO_ELSEWHERE else 0
