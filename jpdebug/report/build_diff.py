"""The differences between builds, for a terminal and for a pull request's comment."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from jpdebug.analysis.diff.build_diff import BuildDiff
from jpdebug.analysis.diff.differences import Difference
from jpdebug.model.operation import Location, place_of
from jpdebug.model.values import MASK
from jpdebug.model.words import count, listing, show, show_both
from jpdebug.report.markdown import block
from jpdebug.report.text import reasons_not_examined
from jpdebug.view import texts
from jpdebug.view.changes import SIGNS, table
from jpdebug.view.lines import Line, plain, width_of, wrap

_MOST_FOLDERS = 6
_VALUE_WIDTH = 72
_COMMENT_WIDTH = 110
_COMMENT_SIZE = 65_536
_ROOM_FOR_TITLES = 3_000


class _Part(NamedTuple):
    """Lines that a comment folds under one title. The title has none of the user's text."""

    title: str
    lines: list[Line]
    is_open: bool = False


class _Row(NamedTuple):
    """A sign with a name, what became of it, the place that did it, and the lines that go below."""

    cells: list[Line]
    below: list[Line]


def diff_lines(diff: BuildDiff, width: int) -> Iterable[Line]:
    """Yield each difference once with its overlays, losses first, and then the totals."""
    for part in _parts(diff, width):
        yield from part.lines
    yield [(_totals(diff), "bold")]


def diff_markdown(diff: BuildDiff) -> str:
    """Write a pull request's comment. The user's text is only ever in code blocks."""
    parts = _parts(diff, _COMMENT_WIDTH)
    room = _COMMENT_SIZE - _ROOM_FOR_TITLES
    bodies = {}
    # Short parts go first and leave their spare room to the long ones, so that no part crowds out another.
    for done, part in enumerate(sorted(parts, key=lambda part: _size(block(part.lines)))):
        bodies[part.title] = _block_within(part.lines, room // (len(parts) - done))
        room -= _size(bodies[part.title])
    paragraphs = [f"**jpdebug diff:** {_totals(diff)}"]
    for part in parts:
        tag = "<details open>" if part.is_open else "<details>"
        paragraphs += [f"{tag}<summary>{part.title}</summary>", bodies[part.title], "</details>"]
    return "\n\n".join(paragraphs) + "\n"


def _size(text: str) -> int:
    """Count bytes, since GitHub cannot count more characters than that."""
    return len(text.encode())


def _block_within(lines: list[Line], room: int) -> str:
    """Put as many lines as fit in a code block, and say how many do not."""
    kept = len(lines)
    while (size := _size(text := block(lines[:kept]))) > room and kept:
        kept = kept * room // size
    if kept < len(lines):
        text += f"\n\nThere is no room for {count(len(lines) - kept, 'more line')}. `--format json` has everything."
    return text


def _parts(diff: BuildDiff, width: int) -> list[_Part]:
    folds: dict[object, list[Difference]] = {}
    for index, difference in enumerate(_merged(diff.differences)):
        folds.setdefault(_cause(difference) or index, []).append(difference)
    sections: dict[str, list[list[Difference]]] = {}
    for fold in sorted(folds.values(), key=lambda fold: not fold[0].is_loss):
        sections.setdefault(_heading(fold), []).append(fold)
    with_losses: list[Line] = []
    others: list[Line] = []
    for heading, own in sections.items():
        lines = with_losses if own[0][0].is_loss else others
        lines += [*wrap([(heading, "bold")], width, 4), *_laid_out(_rows(own), width), []]
    idle = [
        [(f"{place_of(Location(edit.file, edit.line))} ", "warning"), (edit.message, "")] for edit in diff.idle_edits
    ]
    moves = [[(f"{old} has moved to {new}.", "")] for old, new in diff.moves]
    parts = [
        _Part("Changes that lose something", with_losses, is_open=len(with_losses) <= 20),
        _Part("Other changes" if with_losses else "Changes", others),
        _Part("Builds that have moved", _paragraph(moves)),
        _Part("Edits that change no build", _paragraph(idle), is_open=True),
        _Part("Builds that fail", _reasons("cannot build", "error", diff.failures), is_open=True),
        _Part("Not examined", _reasons("not examined", "warning", diff.not_examined)),
    ]
    return [part for part in parts if part.lines]


def _merged(differences: Sequence[Difference]) -> list[Difference]:
    """List once an object that comes or goes in several builds. Its row does not show what it holds in each."""
    merged: dict[object, Difference] = {}
    for index, each in enumerate(differences):
        key = index if each.path else (each.case, each.kind, each.file, each.line, each.note, each.build)
        if same := merged.get(key):
            each = same._replace(folders=(*same.folders, *each.folders))
        merged[key] = each
    return list(merged.values())


def _cause(difference: Difference) -> object:
    """Return what a mechanical difference shares with the others in its row, or None if it has a row of its own."""
    if not difference.is_mechanical:
        return None
    if difference.line or difference.note:  # A deleted line has no number, but the note says where it was.
        return difference.file, difference.line, difference.note, difference.is_loss
    if isinstance(difference.old, str) and isinstance(difference.new, str):  # No line writes a name's hash.
        return difference.old, difference.new
    return None


def _heading(fold: Sequence[Difference]) -> str:
    folders = list(dict.fromkeys(folder for difference in fold for folder in difference.folders))
    where = listing(folders, most=_MOST_FOLDERS)
    if fold[0].build != "kept":
        subject = f"The build {where} is" if len(folders) == 1 else f"The builds {where} are"
        return f"{subject} {fold[0].build}"
    if not fold[0].path:
        return f"Objects in {where}"
    if len({difference.case for difference in fold}) > 1:
        return f"Several objects in {where}"
    return f"{fold[0].case} in {where}"


def _rows(folds: Sequence[Sequence[Difference]]) -> list[_Row]:
    """Make a row of each fold. Neighbours that share a note have it once, below the last of them."""
    rows = []
    for note, neighbours in groupby(folds, key=lambda fold: fold[0].note):
        own = [_row(fold) for fold in neighbours]
        if note:
            lead = f"For the {len(own):,} rows above: " if len(own) > 1 else ""
            own[-1].below.append([(lead, "dim"), (note, "")])
        rows += own
    return rows


def _row(fold: Sequence[Difference]) -> _Row:
    first = fold[0]
    sign, role = SIGNS[first.kind]
    name = first.name if first.path else first.case
    below = texts.diff_lines(first.old, first.new) if first.kind == "edited" else []
    text = "these lines of its text:" if below else _change_text(first)
    if len(fold) > 1:
        objects = count(len({difference.case for difference in fold}), "object")
        below.append([(f"This is one of {len(fold):,} changes with the same cause, in {objects}.", "dim")])
    place = place_of(Location(first.file, first.line))
    if not first.line and place in first.note:
        place = ""  # The note says it better.
    return _Row([[(f"  {sign} ", role), (name, "")], [(text, role)], [(place, "dim")]], below)


def _change_text(difference: Difference) -> str:
    if difference.kind == "moved":
        return "moved"
    if difference.old == difference.new == MASK:
        return "changed, but the value is secret"
    if difference.kind == "edited":
        return " → ".join(show_both(difference.old, difference.new, _VALUE_WIDTH))
    if not difference.path:
        return difference.kind
    value = difference.old if difference.kind == "lost" else difference.new
    if isinstance(value, dict) and difference.name.endswith(f" › {value.get('name')}"):
        rest = {key: member for key, member in value.items() if key != "name"}  # The path already has its name.
        if rest:
            value = rest["value"] if rest.keys() == {"value"} else rest
    shown = show(value, _VALUE_WIDTH)
    return f"lost {shown}" if difference.kind == "lost" else shown


def _laid_out(rows: Sequence[_Row], width: int) -> Iterator[Line]:
    """Line up the rows. One that is too wide has its place on a line of its own."""
    for row, line in zip(rows, table([row.cells for row in rows]), strict=True):
        below = row.below
        if width_of(line) > width and plain(place := row.cells[-1]):
            line, below = line[: -len(place)], [place, *below]
        yield line
        yield from ([("      ", ""), *each] for each in below)


def _paragraph(lines: list[Line]) -> list[Line]:
    return [*lines, []] if lines else []


def _reasons(label: str, role: str, pairs: Sequence[tuple[str, str]]) -> list[Line]:
    """Give each reason once, with the things that it applies to."""
    return _paragraph([[(f"{label} ", role), (text, "")] for text in reasons_not_examined(pairs)])


def _totals(diff: BuildDiff) -> str:
    differences = _merged(diff.differences)
    counts = []
    if diff.builds or differences:
        counts.append(count(len(differences), "change") if differences else "no changes")
    if losses := sum(difference.is_loss for difference in differences):
        counts[0] += f" ({count(losses, 'loss')})"
    if diff.moves:
        counts.append(f"{len(diff.moves):,} moved")
    if diff.idle_edits:
        counts.append(f"{count(len(diff.idle_edits), 'edit')} with no effect")
    if diff.failures:
        counts.append(f"{len(diff.failures):,} not built")
    if diff.not_examined:
        counts.append(f"{len(diff.not_examined):,} not examined")
    if not counts:
        return "No build to compare: the change reaches none."
    return f"{count(diff.builds, 'build')} compared: {', '.join(counts)}"
