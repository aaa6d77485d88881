"""Pairing a list's elements before and after a run, where their ids do not say which is which."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, count, takewhile
from typing import NamedTuple

from jpdebug.elements.keys import is_kin, name_key
from jpdebug.elements.matcher import match
from jpdebug.model.values import (
    CONTAINERS,
    Json,
    at,
    equal,
    fingerprint,
)

_FLAG = re.compile(r"--?[A-Za-z][^= ]*|[\w.-]+(?==)")


class ListPairing(NamedTuple):
    """Which element of an old list each element of a new list is."""

    sources: list[int]
    """For each new element, its old index. It is negative if there is none."""
    suspects: Sequence[int]
    """The indexes of the new elements that may differ from the old."""
    placed: set[int]
    """The indexes of those that may have changed places."""


def paired_by_value(old: list[Json], new: list[Json]) -> ListPairing:
    """Pair the elements of a list that was written anew, by their names and values."""
    kept, moved = match(old, new)
    sources = [-1] * len(new)
    for i, j in kept + moved:
        if may_be_same(old[i], new[j]):
            sources[j] = i
    return ListPairing(sources, range(len(new)), {j for _, j in moved})


def pair_edited_scalars(
    old: list[Json], new: list[Json], sources: list[int], lost: set[int], arrivals: list[int]
) -> set[int]:
    """Pair lost scalars with the new ones that are edits of them, in `sources` and `lost`. Return the new indexes."""
    if not lost:
        return set()
    flags: dict[str | None, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for i in lost:
        flags[_flag(old[i])][0].append(i)
    for j in arrivals:
        flags[_flag(new[j])][1].append(j)
    for flag, (olds, news) in flags.items():
        if flag and len(olds) == len(news) == 1:
            sources[news[0]] = olds[0]
            lost.remove(olds[0])
    # Any other is edited in place if as many elements came as went between the same neighbours.
    left = {j for j in arrivals if sources[j] < 0}
    for start in sorted(j for j in left if j - 1 not in left):
        news = list(takewhile(left.__contains__, count(start)))
        olds = list(takewhile(lost.__contains__, count(sources[start - 1] + 1 if start else 0)))
        if len(olds) != len(news):
            continue
        for i, j in zip(olds, news, strict=True):
            are_scalars = not isinstance(old[i], CONTAINERS) and not isinstance(new[j], CONTAINERS)
            if are_scalars and _flag(old[i]) == _flag(new[j]):
                sources[j] = i
                lost.remove(i)
    return {j for j in arrivals if sources[j] >= 0}


def _flag(element: Json) -> str | None:
    """Return the name in a string such as `--port=80`, `--verbose` or `MODE=fast`."""
    found = _FLAG.match(element) if isinstance(element, str) else None
    return found[0] if found else None


def with_new_names(old: list[Json], new: list[Json], renames: Mapping[str, str]) -> list[Json]:
    """Return an old list in which each element that refers to a renamed object has the name that the new list uses."""
    names = [at(element, "name") for element in new]
    known = []
    for element in old:
        name = at(element, "name")
        is_renamed = isinstance(name, str) and name not in names and renames.get(name, name) in names
        known.append(element | {"name": renames[name]} if is_renamed else element)
    return known


def known_by(element: Json) -> object:
    """Return what an element is known by: its name, or else its whole value."""
    key = name_key(element)
    return (key, element[key]) if key else fingerprint(element)


def may_be_same(old: Json, new: Json) -> bool:
    """Tell whether two values in the same place may be one element, before and after an edit."""
    if isinstance(old, CONTAINERS) and not name_key(old):
        return isinstance(new, CONTAINERS)
    return equal(old, new) or is_kin(new, old)


def out_of_order(sources: Sequence[int]) -> set[int]:
    """Given the old index for each new one, return the new indexes of the elements that have passed another."""
    indexes = [j for j, i in enumerate(sources) if i >= 0]
    order = [sources[index] for index in indexes]
    highest_so_far = accumulate(order, max)
    lowest_to_come = reversed(list(accumulate(reversed(order), min)))
    return {j for j, high, low in zip(indexes, highest_so_far, lowest_to_come, strict=True) if high != low}
