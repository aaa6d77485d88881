"""The lines at which a value was written: in an op, in a merge patch, or in the original."""

from collections.abc import Iterator

from jpdebug.analysis.run import Run
from jpdebug.model.operation import Location
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, children
from jpdebug.stages.merge_origin import MergeOrigin
from jpdebug.text.parsed import Parsed

NOWHERE = Location(None, None)
_DEEPEST_DOCUMENT = 4


def location_in(parsed: Parsed, document: int, path: Path) -> Location:
    if not parsed.source.file.has_lines:
        return NOWHERE
    if not parsed.source.embedding and parsed.source.data.find(b"\n", 0, -1) < 0:
        return Location(parsed.source.name, 1)  # Finding the node would read a long line of JSON again.
    return parsed.source.location(parsed.span(document, path).key_start)


def original_location(run: Run, path: Path) -> Location:
    """Find a node of the original in its file. The document may lie inside another value, as in a review."""
    if known := run.case.source.location(path):
        return known
    original = run.timeline.original
    for parsed in run.case.texts[:1]:
        for level in _levels(parsed.values):
            places = [place for place, node in level if node is original]
            places = places or [place for place, node in level if node == original]
            if places:
                return location_in(parsed, int(places[0][0]), (*places[0][1:], *path))
    return NOWHERE


def _levels(values: list[Json]) -> Iterator[list[tuple[Path, Json]]]:
    level: list[tuple[Path, Json]] = [((), values)]
    for _ in range(_DEEPEST_DOCUMENT):
        level = [((*path, key), child) for path, node in level for key, child in children(node)]
        level = [(path, node) for path, node in level if isinstance(node, CONTAINERS)]
        yield level


def op_location(run: Run, number: int, inside: Path = ()) -> Location:
    """Find an op's line. In a merge patch, go on to the line of a node inside the op's value."""
    op = run.timeline.ops[number - 1]
    origin, stage = op.origin, run.timeline.section_of(number).stage
    if not inside or stage.message:
        return Location(op.file, op.line)
    if isinstance(origin, MergeOrigin) and origin.patch and origin.file:
        place = (*origin.places[op.position], *inside)
        written = at(stage.value, *place)
        if written is not ABSENT and written == at(op.member("value"), *inside):
            return location_in(origin.patch.parsed, stage.site.document, (*stage.site.path, *place))
    return Location(op.file, op.line)
