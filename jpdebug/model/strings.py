"""Where two strings differ. What they share is skipped in blocks, so that size costs next to nothing."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from jpdebug.model.values import Json

_BLOCK = 1 << 14
_LINE = re.compile(r".*\n|.+")
_LOOKAHEAD = 1_000
"""How many lines past a change are searched for one that both texts have."""


class Hunk(NamedTuple):
    """Lines that differ. Each keeps its line break."""

    offsets: tuple[int, int]
    """Where they begin in each text."""
    old: list[str]
    new: list[str]


def is_text(value: Json) -> bool:
    """Tell whether this is a string of several lines. A Secret's value is never taken for one."""
    return type(value) is str and value.find("\n", 0, -1) >= 0


def are_texts(a: Json, b: Json) -> bool:
    """Tell whether two values may be compared line by line."""
    return type(a) is type(b) is str and (is_text(a) or is_text(b))


def shared_length(a: str, b: str, i: int = 0, j: int = 0) -> int:
    """Return how far two strings agree, from an offset in each."""
    most = min(len(a) - i, len(b) - j)
    length, size = 0, _BLOCK
    while size := min(size, most - length):
        if a.startswith(b[j + length : j + length + size], i + length):
            length += size
        else:
            size //= 2
    return length


def window_start(a: str, b: str, width: int) -> int:
    """Return where to begin showing two strings, so that their first difference is in view."""
    shared = shared_length(a, b)
    if a == b or shared < width // 2:
        return 0
    return max(min(shared - min(width // 3, 20), max(len(a), len(b)) - width + 1), 0)


def lines_from(text: str, offset: int) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text, offset))


def hunks(a: str, b: str) -> Iterator[Hunk]:
    """Yield each run of lines in which two texts differ."""
    i = j = 0
    while True:
        shared = shared_length(a, b, i, j)
        if i + shared == len(a) and j + shared == len(b):
            return
        whole_lines = max(a.rfind("\n", i, i + shared) + 1 - i, 0)
        i, j = i + whole_lines, j + whole_lines
        old, new = _until_alike(lines_from(a, i), lines_from(b, j))
        yield Hunk((i, j), old, new)
        i, j = i + sum(map(len, old)), j + sum(map(len, new))


def _until_alike(*sides: Iterator[str]) -> tuple[list[str], list[str]]:
    """Return the lines of each side before the nearest one that both have."""
    taken: tuple[list[str], list[str]] = [], []
    seen: tuple[dict[str, int], dict[str, int]] = {}, {}
    for pair in islice(zip_longest(*sides), _LOOKAHEAD):
        lines = [(side, line) for side, line in enumerate(pair) if line is not None]
        for side, line in lines:
            seen[side].setdefault(line, len(taken[side]))
            taken[side].append(line)
        for _, line in lines:
            if line in seen[0] and line in seen[1]:
                return taken[0][: seen[0][line]], taken[1][: seen[1][line]]
    return taken
