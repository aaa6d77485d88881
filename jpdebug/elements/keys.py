"""Which element is this? The one answer, for messages, guards, diffs and matching."""

from collections.abc import Iterator, Sequence
from typing import Final

from jpdebug.model.schema import Shape
from jpdebug.model.values import Json, at, equal
from jpdebug.model.words import clip, show

_UNIQUE: Final = ("mountPath", "id", "name", "containerPort")
"""Members that ought not to repeat in a list. One volume may be mounted twice, so a mount is known by its path."""
_KEYS: Final = (*_UNIQUE, "key", "port", "host", "path", "type", "title")
_QUALIFIERS: Final = ("kind", "namespace", "protocol")
_MOST_SIBLINGS: Final = 200


def name_keys(element: Json) -> Iterator[str]:
    """The members that could name an element, the best first."""
    for key in _KEYS if isinstance(element, dict) else ():
        if key in element and type(element[key]) in (str, int) and element[key] != "":
            yield key


def name_key(element: Json, array: Shape | None = None) -> str | None:
    """The merge key of the element's array, where its shape is known, and else the best guess."""
    if array and array.merge_key and type(at(element, array.merge_key)) in (str, int):
        return array.merge_key
    return next(name_keys(element), None)


def unique_key(element: Json, siblings: Sequence[Json], array: Shape | None = None) -> str | None:
    """Return the best member that names an element and none of its siblings. The list's merge key comes first."""
    nearby = siblings[:_MOST_SIBLINGS]
    for key in filter(None, (name_key(element, array), *name_keys(element))):
        if sum(at(other, key) == element[key] for other in nearby) < 2:
            return key
    return None


def list_key(*arrays: Sequence[Json]) -> str | None:
    """A member that every element has, and that tells the elements of each array apart."""
    for key in name_keys(next((array[0] for array in arrays if array), None)):
        try:
            if all(len({element[key] for element in array}) == len(array) for array in arrays):
                return key
        except (KeyError, TypeError):
            continue
    return None


def identifier(element: Json) -> tuple[Json, ...] | None:
    """A name that ought to be unique in its list, with the member that holds it."""
    if (key := name_key(element)) not in _UNIQUE:
        return None
    return element[key], key, *[str(element[other]) for other in _QUALIFIERS if other in element]


def is_kin(new: Json, old: Json) -> bool:
    """Whether a value looks like a new version of another: the same name, the same flag, or the same image."""
    if key := name_key(old):
        return equal(at(new, key), old[key])
    if not (isinstance(new, str) and isinstance(old, str)):
        return False
    return any(sign in old and new.partition(sign)[0] == old.partition(sign)[0] for sign in "=:" if "://" not in old)


def natural_name(element: Json) -> str | None:
    if key := name_key(element):
        key = "name" if key == "id" and type(element.get("name")) is str else key  # which says more to a person
        return clip(element[key], 48) if isinstance(element[key], str) else f"{key} {element[key]}"
    if isinstance(element, dict) and "kind" in element and isinstance(metadata := element.get("metadata"), dict):
        return f"{element['kind']}/{metadata['name']}" if "name" in metadata else None
    return None


def label(element: Json) -> str:
    return natural_name(element) or show(element, 40)
