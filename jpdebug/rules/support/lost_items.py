"""What a list loses when a patch of any type replaces it, and whether that does harm."""

import re
from collections.abc import Iterator

from jpdebug.elements.keys import identifier, is_kin, label, name_key
from jpdebug.model.effect import Identity
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, Json, Path, at, children, equal, fingerprint, walk
from jpdebug.model.words import listing, short
from jpdebug.rules.support.evidence import Evidence

_MOST_COMPARED = 200
_PLACEHOLDER = r"(?i)<?(tb[ad]|todo|placeholder|(change|replace|patch)[-_ ]?me|)>?"
_VARIABLE = re.compile(r"(?<!\$)\$(?:\(([^()$]+)\)|\{(\w+)\}|(\w+))")
"""$(NAME), which Kubernetes expands, or ${NAME} or $NAME, which only a shell does."""


def likeness(item: Json) -> object:
    """Return what an item shares with a new version of itself: its name, or else its whole value."""
    return identifier(item) or fingerprint(item)


def flag_of(item: Json) -> str | None:
    """Return an argument's flag without its value, or None if it has no flag."""
    return item.partition("=")[0] if isinstance(item, str) and item.startswith("-") else None


def lost_items(old: list[Json], new: list[Json]) -> list[Json]:
    """List the old items that the new list has neither as they were nor in a new version."""
    restated = set(map(fingerprint, new))
    missing = [item for item in old if fingerprint(item) not in restated]
    return [item for item in missing if not any(_restates(other, item) for other in new[:_MOST_COMPARED])]


def lost_members(old: list[Json], new: list[Json]) -> list[str]:
    """Name the members that are left out of the items which the new list gives again by name."""
    given = _by_name(new)
    pairs = [(item, given[name]) for name, item in _by_name(old).items() if name in given]
    return [f"{key} of {label(item)}" for item, again in pairs for key in item if key not in again]


def _restates(new: Json, old: Json) -> bool:
    """Tell whether one item is a version of the other. An object with no name must keep half of its members."""
    if isinstance(old, dict) and not name_key(old):
        return 2 * sum(equal(at(new, key), child) for key, child in old.items()) >= len(old)
    if flag := flag_of(old):
        return flag == flag_of(new)
    return is_kin(new, old)


def _is_placeholder(word: Json) -> bool:
    """Tell whether a base has this word only so that an overlay can replace it."""
    return isinstance(word, str) and re.fullmatch(_PLACEHOLDER, word) is not None


def harm(evidence: Evidence, identity: Identity, old: Json, new: Json) -> str | None:
    """Say in a sentence what breaks because a node's lists were replaced, unless a later op mends it."""
    path, final = evidence.in_the_end(identity)
    if final is ABSENT:
        return None
    # Only the replaced list itself counts here. Whoever restates all of a container has seen its args.
    is_command = path[-1:] in (("args",), ("command",)) and all(isinstance(each, list) for each in (old, new, final))
    replaces_real_words = is_command and new and not all(map(_is_placeholder, old))
    if replaces_real_words and len(lost_items(old, new + final)) == len(old):
        return f"No item of the old {path[-1]} list is kept."
    return next(_harms(evidence.final, path, old, new), None)


def _harms(document: Json, path: Path, old: Json, new: Json) -> Iterator[str]:
    """Judge each list at or below a path of the final document."""
    final = at(document, *path)
    if isinstance(old, dict) and isinstance(new, dict):
        for key, child in old.items():
            yield from _harms(document, (*path, key), child, new.get(key, [] if key == "env" else ABSENT))
    if not (path and isinstance(old, list) and isinstance(new, list)):
        return
    yield from _harms_of_list(document, path, old, new)
    before, given = _by_name(old), _by_name(new)
    for index, item in children(final):
        name = at(item, "name")
        if isinstance(name, str) and name in before and name in given:
            if "image" in before[name] and "image" not in given[name] and "image" not in item:
                yield f"The new list has {label(item)} without its image."
            yield from _harms(document, (*path, index), before[name], given[name])


def _harms_of_list(document: Json, path: Path, old: list[Json], new: list[Json]) -> Iterator[str]:
    holder, key = at(document, *path[:-1]), str(path[-1])
    final = [item for _, item in children(at(holder, key))]
    kept = _by_name(new + final)
    lost = {name: item for name, item in _by_name(old).items() if name not in kept}
    if not lost:
        return
    if _holds_containers(key) and new:  # to empty a list is plainly to lose its items
        groups = [group for name, group in children(holder) if _holds_containers(str(name)) and isinstance(group, list)]
        running = _by_name([item for group in groups for item in group])
        renamed = [at(item, "image") for name, item in kept.items() if name not in _by_name(old)]
        gone = [label(item) for name, item in lost.items() if name not in running and item.get("image") not in renamed]
        if gone:
            yield f"The container {gone[0]} is gone." if len(gone) == 1 else f"The containers {listing(gone)} are gone."
    if key == "volumes" and shape_of(document):
        return  # the check of a built-in kind reports a mount that has no volume
    claims = [at(claim, "metadata", "name") for _, claim in children(at(document, "spec", "volumeClaimTemplates"))]
    for name, place in _references(holder, key):
        if name in lost and not (key == "volumes" and name in claims):
            yield f"But {short(place)} still refers to {label(lost[name])}."


def _holds_containers(key: str) -> bool:
    return key.lower().endswith("containers")


def _by_name(items: list[Json]) -> dict[str, Json]:
    return {item["name"]: item for item in items if isinstance(at(item, "name"), str)}


def _references(holder: Json, key: str) -> Iterator[tuple[str, Path]]:
    """Yield each name that the holder needs its list `key` to have, and where it does so."""
    if key not in ("env", "volumes", "ports"):
        return
    prefixes = tuple(
        str(each.get("prefix", "")) for _, each in children(at(holder, "envFrom")) if isinstance(each, dict)
    )
    for path, value in walk(holder):
        if not (path and isinstance(value, str)):
            continue
        if key == "volumes" and path[-1] == "name" and path[-3:-2] in (("volumeMounts",), ("volumeDevices",)):
            yield value, path[:-1]
        elif key == "ports" and path[-2:] in (("httpGet", "port"), ("tcpSocket", "port")):
            yield value, path[:-2]
        elif key == "env":
            for expanded, braced, bare in _VARIABLE.findall(value):
                is_for_a_shell = path[0] in ("args", "command")
                name = expanded or braced or bare
                if (expanded or is_for_a_shell) and not name.startswith(prefixes):
                    yield name, path
