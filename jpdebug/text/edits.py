"""Changing ops in a patch's text while every other character stays."""

import re
from collections.abc import Sequence

from jpdebug.model.errors import InputError
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, CONTAINERS, Json, children, encode, replaced
from jpdebug.text.json_reader import Span
from jpdebug.text.patch import Patch, Site, parse_patch_text
from jpdebug.text.source import Source
from jpdebug.text.writer import dump, one_line

_Change = tuple[int, int, str]
"""A start, an end, and the text to put between them."""


def rewrite(patch: Patch, ops: Sequence[Operation], *, as_list: bool = False) -> Patch:
    """Replace a patch's ops with those of `ops` that come from it. `as_list` puts a lone op into a list."""
    groups: list[list[Json]] = [[] for _ in patch.ops]
    for op in ops:
        if op.origin is patch:
            groups[op.position].append(op.raw)
    wanted = [raw for group in groups for raw in group]
    try:
        listed = patch.revised(_in_a_list(patch)) if as_list and patch.form == "lone-op" else patch
        splices = [
            splice
            for position, group in enumerate(groups)
            if encode(group) != encode([patch.ops[position].raw])
            for splice in _splices(listed, position, groups, wanted)
        ]
        if patch.parsed.is_python and any(_has_json_word(text) for _, _, text in splices):
            raise _not_in_place(patch)
        revised = listed.revised(_spliced(listed.source.text, splices)) if splices else listed
        if revised is patch or encode([op.raw for op in revised.ops]) == encode(wanted):
            return revised
    except InputError:
        pass
    raise _not_in_place(patch)


def _has_json_word(text: str) -> bool:
    """Tell whether a text has true, false or null outside its strings. Python spells those in another way."""
    return bool(re.search(r"\b(true|false|null)\b", re.sub(r"""(["'])(?:(?!\1)[^\\]|\\.)*\1""", "", text)))


def begun(patch: Patch, raws: Sequence[Json]) -> Patch:
    """Write the first ops into a patch that has none."""
    source, text = patch.source, patch.source.text
    block = dump(list(raws), "yaml", literal_blocks=False).decode()
    if patch.parsed.values:
        span = patch.parsed.span(*(patch.site or Site(0, ())))
        if patch.site:
            listed = one_line(list(raws))
            if span.start == span.end:  # the key has no value yet
                listed = " " + listed
        else:
            listed = (block if patch.name.endswith((".yaml", ".yml")) else _json_lines(raws)).rstrip()
        text = text[: span.start] + listed.replace("\n", source.newline) + text[span.end :]
    else:
        if text and not text.endswith("\n"):
            text += source.newline
        text += block.replace("\n", source.newline)
    revised = patch.revised(text)
    if encode([op.raw for op in revised.ops]) != encode(list(raws)):
        raise _not_in_place(patch)
    return revised


def as_file(patch: Patch, name: str) -> Patch:
    """Return the patch as a file of this name would hold it."""
    if not name.endswith((".json", ".yaml", ".yml")):
        raise InputError("end the name in .yaml or .json")
    text = _json_lines([op.raw for op in patch.ops]) if name.endswith(".json") else patch.source.text
    return Patch(parse_patch_text(Source(name, (text or "[]\n").encode(), name)))


def _json_lines(raws: Sequence[Json]) -> str:
    return "[" + ",".join(f"\n  {one_line(raw)}" for raw in raws) + "\n]\n"


def reword(patch: Patch, values: dict[Site, Json]) -> Patch:
    """Return the patch with other values at some sites, which differ only in keys and scalars."""
    wanted, splices = patch.parsed.values, []
    for (document, path), new in values.items():
        old = patch.parsed.value(document, path)
        if old is not ABSENT and encode(old) != encode(new):
            splices += _member_splices(patch, patch.parsed.span(document, path), old, new, any_key=True) or []
            wanted = replaced(wanted, (document, *path), new)
    revised = patch.revised(_spliced(patch.source.text, splices)) if splices else patch
    if encode(revised.parsed.values) != encode(wanted):
        raise _not_in_place(patch)
    return revised


def _not_in_place(patch: Patch) -> InputError:
    return InputError(
        f"{patch.name}: an anchor or the layout keeps this change from being made in place; make it by hand"
    )


def _in_a_list(patch: Patch) -> str:
    text, span = patch.source.text, patch.span(0)
    op = text[span.start : span.end]
    listed = "- " + re.sub(r"\n(?=[^\r\n])", "\n  ", op) if span.is_block else f"[{op}]"
    return text[: span.start] + listed + text[span.end :]


def _spliced(text: str, splices: list[_Change]) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(splices):
        pieces += [text[position:start], new]
        position = max(end, position)
    return "".join([*pieces, text[position:]])


def _splices(patch: Patch, position: int, groups: list[list[Json]], wanted: list[Json]) -> list[_Change]:
    """Return the changes that turn the op at a position into its group of ops, which may be empty."""
    source, span, group = patch.source, patch.span(position), groups[position]
    holder = patch.list_span(position)
    if holder is None:
        text = _block(group, source, span.start) if span.is_block and group else one_line(group)
        return [(span.start, span.end, _inner_comments(source, span, span.start) + text)]
    if span is holder:  # The list is an alias, or is inside Python's bytes.
        raise _not_in_place(patch)
    start = _dash_before(source, span) if holder.is_block else span.start
    if not group:
        index = patch.index_in_list(position)
        if holder.is_block and not wanted and index == 0:
            return [(start, span.end, _inner_comments(source, span, start) + ("  []" if patch.site else "[]"))]
        later = range(position + 1, position + len(holder.children) - index)
        if holder.is_block or any(groups[other] for other in later):
            return [_deletion(source, span, start)]
        # Nothing follows, so the comma to go is the one before.
        previous = holder.children.get(index - 1)
        comma = source.text.find(",", previous.end, start) if previous else start
        if source.text[comma + 1 : start].strip() or _inner_comments(source, span, start):
            return [(comma, comma + 1, ""), _deletion(source, span, start)]
        return [(comma, span.end, "")]
    return _replacement(patch, position, group, holder, start)


def _replacement(patch: Patch, position: int, group: list[Json], holder: Span, start: int) -> list[_Change]:
    """Return the changes that put some ops in the place of one in a list, laid out as that one is."""
    source, span = patch.source, patch.span(position)
    is_far_in = start - source.line_start(start) >= 200  # One long line is not copied for each of its ops.
    indent = "" if is_far_in else source.text[source.line_start(start) : start]
    begins_line = not (is_far_in or indent.strip())
    new_line = source.newline
    if holder.is_block or begins_line:
        new_line += re.sub(r"\S", " ", indent)
        separator = new_line if holder.is_block else "," + new_line
    else:
        separator = ", "

    def rendered(raw: Json) -> str:
        if holder.is_block:
            return _block([raw], source, start) if span.is_block else "- " + one_line(raw)
        if source.line_end(span.start) < span.end:
            return dump(raw, "json").decode().rstrip().replace("\n", new_line)
        return one_line(raw)

    unchanged = [index for index, raw in enumerate(group) if encode(raw) == encode(patch.ops[position].raw)]
    for index in unchanged or reversed(range(len(group))):
        changes = _member_splices(patch, span, patch.ops[position].raw, group[index])
        if changes is not None:
            end = source.line_end(span.end) if holder.is_block else span.end
            before = "".join(rendered(raw) + separator for raw in group[:index])
            after = "".join(separator + rendered(raw) for raw in group[index + 1 :])
            above = source.line_start(max(source.line_start(start) - 1, 0))
            if "jpdebug:" in source.text[above:start] and begins_line:  # an ignore comment stays with its op
                start = above
                if before:
                    before = indent + before.removesuffix(indent)
            return [(start, start, before), *changes, (end, end, after)]
    return [(start, span.end, _inner_comments(source, span, start) + separator.join(map(rendered, group)))]


def _member_splices(patch: Patch, span: Span, old: Json, new: Json, *, any_key: bool = False) -> list[_Change] | None:
    """Return the changes that turn one value into another, if each is of one key or one scalar."""
    if encode(old) == encode(new):
        return []
    if isinstance(new, CONTAINERS):
        if type(old) is not type(new) or len(old) != len(new):
            return None
        if any(key not in span.children for key, _ in children(old)):
            return None
        splices: list[_Change] = []
        for (key, child), (new_key, new_child) in zip(children(old), children(new), strict=True):
            inner = _member_splices(patch, span.children[key], child, new_child, any_key=any_key)
            if inner is None:
                return None
            splices += inner
            if key != new_key:
                if not any_key and key.lower() != new_key:
                    return None
                start = patch.source.text.find(key, span.children[key].key_start)
                splices.append((start, start + len(key), new_key))
        return splices
    if span.is_block or span.start == span.end:
        return None
    text = one_line(new)
    if span.is_plain:  # it had no quotes, so add none where that is safe
        if re.fullmatch(r'"(/[\w/~.-]*|add|remove|replace|move|copy|test)"', text):
            text = text[1:-1]
        elif any_key and isinstance(new, str) and re.fullmatch(r"\w[\w./-]*", new):
            text = dump(new, "yaml").decode().splitlines()[0]
    return [(span.start, span.end, text)]


def _dash_before(source: Source, span: Span) -> int:
    start = source.line_start(span.start)
    while start and not source.text[start : span.start].lstrip().startswith("-"):
        start = source.line_start(start - 1)
    return source.text.find("-", start)


def _deletion(source: Source, span: Span, start: int) -> _Change:
    """Take an op with its comma, and its lines too if nothing else is on them."""
    comma = re.compile(r"[ \t]*,?[ \t]*").match(source.text, span.end)
    end = comma.end() if comma else span.end
    if comments := _inner_comments(source, span, start):
        return start, end, comments.rstrip() if source.line_end(end) == end else comments
    if source.line_end(end) == end and not source.text[source.line_start(start) : start].strip():
        return source.line_start(start), end + len(source.newline), ""
    return start, end, ""


def _block(raws: list[Json], source: Source, start: int) -> str:
    indent = " " * (start - source.line_start(start))
    text = dump(raws, "yaml", literal_blocks=False).decode().rstrip("\n")  # a block would take in what follows it
    return text.replace("\n", source.newline + indent)


def _inner_comments(source: Source, span: Span, start: int) -> str:
    """Return the comments inside an op that is written anew, to stand above it."""
    gaps, position = [], start

    def visit(node: Span) -> None:
        nonlocal position
        if node.children:
            for child in node.children.values():
                visit(child)
        else:
            gaps.append(source.text[position : node.start])
            position = node.end

    visit(span)
    indent = " " * min(start - source.line_start(start), 200)
    comments = re.findall(r"(?<=\s)(?:(?:#|//)[^\r\n]*|/\*.*?\*/)", " ".join(gaps))
    return "".join(comment + source.newline + indent for comment in comments)
