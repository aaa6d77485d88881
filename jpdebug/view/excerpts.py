"""The text of an op, a patch or a document. What lies around a patch is never shown, since it may be a token."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, overload

from jpdebug.analysis.run import Run
from jpdebug.case.secrets import as_text, is_withheld
from jpdebug.model.finding import rank
from jpdebug.model.operation import Operation, place_of
from jpdebug.model.values import Json, Path
from jpdebug.model.words import printable
from jpdebug.stages.merge_origin import MergeOrigin
from jpdebug.text.parsed import Format, Parsed
from jpdebug.text.patch import Patch
from jpdebug.text.source import Source
from jpdebug.view.lines import Line, coloured, wrapped

_REACH = 300
"""How far from an op its line's ends are looked for. A minified patch is one long line."""
_MOST_OF_AN_OP = 20_000
_COMMA_AND_COMMENT = r",?[ \t]*(?:(?:#|//).*)?(?=\r?\n)"
_COMMENT_OR_LONE_DASH = r"\s*(#|//|-\s*$)"


class Excerpt(NamedTuple):
    """Lines of JSON or YAML under a title, some of them marked."""

    title: str
    texts: Sequence[str] = ()
    format: Format = "yaml"
    first: int | None = None
    """The number of its first line, where the lines are those of a file."""
    marked: range = range(0)

    def line(self, index: int, *, is_coloured: bool = True) -> Line:
        text = self.texts[index].removesuffix("\r").replace("\t", "  ")
        number = "" if self.first is None else f"{self.first + index:>{len(str(self.first + len(self.texts)))}} "
        gutter = (f"{number}> ", "accent bold") if index in self.marked else (f"{number}  ", "dim")
        return [gutter, *(coloured(text, self.format) if is_coloured else [(text, "")])]


def text_span(op: Operation) -> tuple[Patch, int, int] | None:
    """Return the patch that spells an op out, and the offsets at which the op begins and ends in its text."""
    origin = op.origin
    if isinstance(origin, Patch):
        patch, span = origin, origin.span(op.position)
    elif isinstance(origin, MergeOrigin) and origin.patch:
        patch, span = origin.patch, origin.span(op.position)
    else:
        return None
    return patch, span.key_start, span.end


def op_excerpt(run: Run, number: int, show_secrets: bool) -> Excerpt:
    """Return an op as it was written, or as masked YAML if its text is withheld or does not exist."""
    if number == 0:
        return Excerpt("Source")
    op = run.timeline.ops[number - 1]
    place = text_span(op)
    where = place_of(op) or "Source"
    if place and not is_withheld(run.case, place[0], show_secrets):
        patch, start, end = place
        return _excerpt(where, patch, start, min(end, start + _MOST_OF_AN_OP))
    why = "not as written, since it may hold a Secret" if place else "what it does, as an op"
    return Excerpt(f"{where} ({why})", as_text(run.case, op.raw, "yaml").split("\n"))


def patch_excerpt(run: Run, number: int, show_secrets: bool) -> Excerpt:
    """Return the text of an op's whole stage, with the op marked."""
    if not run.timeline.ops:
        return op_excerpt(run, 0, show_secrets)
    number = min(max(number, 1), len(run.timeline.ops))
    op = run.timeline.ops[number - 1]
    place = text_span(op)
    if not place or is_withheld(run.case, place[0], show_secrets):
        return op_excerpt(run, number, show_secrets)
    patch, start, end = place
    stage, source = run.timeline.section_of(number).stage, patch.source
    whole = patch.list_span(op.position) if op.origin is patch else patch.parsed.span(*stage.site)
    first, last = (whole.start, whole.end) if whole else (start, end)
    excerpt = _excerpt(patch.name, patch, first, last)
    top = source.own_line(_extent(source.text, first, last)[0])
    start, end = _extent(source.text, start, end)
    return excerpt._replace(marked=range(source.own_line(start) - top, source.own_line(end) - top + 1))


def line_at_fault(run: Run, index: int) -> int | None:
    """Return the line of the first error, or else the first warning, in the case's patch at `index`."""
    patches = run.case.patches[index : index + 1]
    for finding in sorted(run.alarms, key=rank):
        place = text_span(run.timeline.ops[finding.op - 1]) if finding.op else None
        if place and place[0] in patches:
            return place[0].source.own_line(place[1])
    return None


def document_excerpt(run: Run, title: str, document: Json, path: Path, format: Format) -> Excerpt:
    """Return a document as text, with the line of the node at `path` marked."""
    text = as_text(run.case, document, format)
    row = Parsed(Source.of_text("", text), spans_wanted=True).line(0, path) - 1
    return Excerpt(f"{title}, as {format.upper()}", text.split("\n"), format, 1, range(row, row + 1))


def _excerpt(title: str, patch: Patch, start: int, end: int) -> Excerpt:
    source = patch.source
    start, end = _extent(source.text, start, end)
    # A patch inside a quoted string has lines of its own, which are not those of its file.
    has_same_lines = source.line(end) - source.line(start) == source.own_line(end) - source.own_line(start)
    first = source.line(start) if patch.file and has_same_lines else None
    return Excerpt(title, source.text[start:end].split("\n"), patch.parsed.format, first)


def _extent(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a span to take in its indent, its dash and its comments, but nothing else that shares its lines."""
    end = start + len(text[start:end].rstrip())
    if after := re.match(_COMMA_AND_COMMENT, text[end : end + _REACH] + "\n"):
        end += after.end()
    *above, before = text[max(start - 5 * _REACH, 0) : start].split("\n")
    if len(before) < _REACH and not before.strip(" \t-["):
        start -= len(before)
        if start > 4 * _REACH:
            del above[:1]  # it may be only the end of a line
        while above and re.match(_COMMENT_OR_LONE_DASH, above[-1]):
            start -= len(above.pop()) + 1
    return start, end


class ValueLines(Sequence[Line]):
    """A heading and a long text, which is cut into rows only as they are asked for."""

    def __init__(self, heading: Line, text: str, width: int) -> None:
        self._heading = [*wrapped([heading], width), []]
        self._lines = text.split("\n")
        if not text.replace("\n", "").isprintable():
            self._lines = list(map(printable, self._lines))
        self._width = max(width if text.isascii() else width // 2, 1)  # a character may be two cells wide
        rows = ((len(line) - 1) // self._width + 1 or 1 for line in self._lines)
        self._starts = list(accumulate(rows, initial=len(self._heading)))

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Line: ...
    @overload
    def __getitem__(self, index: slice) -> list[Line]: ...
    def __getitem__(self, index: int | slice) -> Line | list[Line]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        if index < len(self._heading):
            return self._heading[index]
        line = bisect_right(self._starts, index) - 1
        start = (index - self._starts[line]) * self._width
        return [(self._lines[line][start : start + self._width], "")]
