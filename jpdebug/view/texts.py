"""Strings as diffs: which lines of a text are shown, and which words of a line are marked."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, zip_longest
from operator import ne
from typing import NamedTuple

from jpdebug.model.strings import are_texts, hunks, lines_from, window_start
from jpdebug.model.values import Json
from jpdebug.model.words import clip, count
from jpdebug.view.lines import Line, Piece

_CONTEXT = 2
_MOST_ROWS = 400
_MOST_REPORTED = 40
_REPORT_WIDTH = 100
_WORD = re.compile(r"\w+|\s+|.")


class TextRow(NamedTuple):
    """A line as each side has it, or None. A row with neither stands for lines that are left out."""

    numbers: tuple[int, int]
    old: str | None = None
    new: str | None = None
    left_out: str = ""


def text_rows(old: str, new: str, most: int = _MOST_ROWS) -> list[TextRow]:
    """Return the changed lines with a few around them, or the first lines of a text that did not change."""
    rows = list(islice(_rows(old, new), most + 1))
    return rows if len(rows) <= most else [*rows[:most], TextRow((0, 0), left_out="the rest is not shown")]


def _rows(old: str, new: str) -> Iterator[TextRow]:
    if old == new:
        yield from (TextRow((number, number), line, line) for number, line in enumerate(lines_from(old, 0), 1))
        return
    offset, i, j = 0, 1, 1
    for position, ((start, _), gone, came) in enumerate(hunks(old, new)):
        shared = old.count("\n", offset, start)
        yield from _shared_rows(old, range(offset, start), shared, (i, j), _CONTEXT if position else 0, _CONTEXT)
        i, j = i + shared, j + shared
        yield from (TextRow((i + k, j + k), *pair) for k, pair in enumerate(zip_longest(gone, came)))
        offset = start + sum(map(len, gone))
        i, j = i + len(gone), j + len(came)
    shared = old.count("\n", offset, -1) + 1 if offset < len(old) else 0
    yield from _shared_rows(old, range(offset, len(old)), shared, (i, j), _CONTEXT, 0)


def _shared_rows(text: str, span: range, total: int, first: tuple[int, int], head: int, tail: int) -> Iterator[TextRow]:
    """Yield the first `head` and the last `tail` of `total` lines that both sides have."""

    def rows(offset: int, skipped: int, taken: int) -> Iterator[TextRow]:
        for k, line in enumerate(islice(lines_from(text, offset), taken), skipped):
            yield TextRow((first[0] + k, first[1] + k), line, line)

    if total <= head + tail + 1:
        yield from rows(span.start, 0, total)
        return
    yield from rows(span.start, 0, head)
    yield TextRow((0, 0), left_out=count(total - head - tail, "line"))
    offset = span.stop
    for _ in range(tail):
        offset = text.rfind("\n", 0, offset - 1) + 1
    yield from rows(offset, total - tail, tail)


@lru_cache(256)
def marked_words(old: str, new: str, role: str) -> tuple[tuple[Piece, ...], tuple[Piece, ...]]:
    """Split two short strings into pieces, with the role `differs` on the words that only one of them has."""
    a, b = _WORD.findall(old), _WORD.findall(new)
    if len(a) == len(b) and sum(map(ne, a, b)) <= 2:  # the usual case, at a tenth of the cost
        runs = [(x, y, x == y) for x, y in zip(a, b, strict=True)]
    else:
        from difflib import SequenceMatcher

        blocks = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
        runs = [("".join(a[i:j]), "".join(b[k:m]), tag == "equal") for tag, i, j, k, m in blocks]
    roles = {True: role, False: f"{role} differs"}
    return tuple((x, roles[same]) for x, _, same in runs), tuple((y, roles[same]) for _, y, same in runs)


def line_of(row: TextRow, side: int, width: int, role: str) -> Line:
    """Draw one side of a row, from near where it differs from the other."""
    if row.old is None or row.new is None or row.old == row.new:
        return [(_spelled((row.old or row.new or "")[: width + 2].removesuffix("\n"), width), role)]
    old, new = row.old, row.new
    if old.endswith("\n") and new.endswith("\n"):  # else the line break may be all that differs
        old, new = old[:-1], new[:-1]
    start = window_start(old, new, width)
    lead = "…" if start > 0 else ""
    old, new = (_spelled(lead + text[start : start + width + 1], width) for text in (old, new))
    return list(marked_words(old, new, role)[side])


def _spelled(text: str, width: int) -> str:
    return clip(text.replace("\n", "\\n"), width)


def diff_lines(old: Json, new: Json, name: str = "") -> list[Line]:
    """Draw a unified diff of two texts, or of the texts among two objects' members. Other values have none."""
    if isinstance(old, dict) and isinstance(new, dict):
        changed = (key for key in new if key in old and old[key] is not new[key])
        diffs = (diff_lines(old[key], new[key], f"{name}/{key}") for key in changed)
        return [line for lines in islice(filter(None, diffs), 5) for line in lines]
    if not are_texts(old, new) or old == new:
        return []
    rows = text_rows(old, new, _MOST_REPORTED)
    digits = len(str(max(max(row.numbers) for row in rows)))
    lines: list[Line] = [[(clip(name[1:], _REPORT_WIDTH) + ":", "key")]] if name else []
    added: list[Line] = []

    def drawn(row: TextRow, side: int, sign: str, role: str) -> Line:
        number = f"{row.numbers[side]:>{digits}} "
        return [(f"{sign} ", role), (number, "dim"), *line_of(row, side, _REPORT_WIDTH, role)]

    for row in rows:
        if row.old == row.new:
            lines += [*added, [(f"  ⋯ {row.left_out}", "dim")] if row.left_out else drawn(row, 1, " ", "dim")]
            added = []
            continue
        if row.old is not None:
            lines.append(drawn(row, 0, "-", "removed"))
        if row.new is not None:
            added.append(drawn(row, 1, "+", "added"))
    return lines + added
