"""Why a text is not valid YAML, in terms of its keys and its indentation. No value is ever quoted."""

import re
from contextlib import suppress
from typing import NamedTuple

import yaml

from jpdebug.model.words import count, listing
from jpdebug.text.source import Source

_LINE = re.compile(
    r"""(?x) (?P<indent> [ \t]* )
    (?P<dashes> (?: - (?:[ \t]+|$) )* )
    (?: (?P<quote> ["']? ) (?P<key> [\w./$+<(-] [\w./()-]{0,80} ) (?P=quote) :
        (?P<gap> [ \t]+ | $ )?  # Without this, YAML does not take it for a key.
    )?
    (?P<rest> .* )"""
)
_RESERVED_START = r"\{\{|[*@`%,]"


class _Line(NamedTuple):
    start: int
    number: int
    indent: int
    column: int
    """Where its key or its text begins, after any dashes."""
    key: str
    """Empty if it has none, or if it may be a part of a Secret's value."""
    has_key: bool
    lacks_space: bool
    rest: str

    @property
    def has_dash(self) -> bool:
        return self.column > self.indent

    @property
    def name(self) -> str:
        if self.has_dash:
            return f'the dash before "{self.key}"' if self.key else "the dash"
        return f'"{self.key}"' if self.key else "this line"


class _Block(NamedTuple):
    """A list or a mapping that is laid out by indentation."""

    column: int
    is_list: bool
    first: _Line

    @property
    def name(self) -> str:
        what = "the key"
        if self.is_list:
            what = "the dash"
        elif self.first.key:
            what = f'"{self.first.key}"'
        return f"{what} on line {self.first.number}"


def syntax_fault(source: Source, problem: str, offset: int) -> tuple[int, str]:
    """Return where the fault behind a parser's complaint is, and what it is."""
    line = _line_at(source, offset)
    above = _line_above(source, line)
    is_at_start = offset <= line.start + line.indent
    if "\t" in source.text[line.start : line.start + line.column] and offset <= line.start + line.column:
        return offset, f"{line.name} is indented with a tab, but YAML indents with spaces"
    if fault := reserved_start(source, offset):
        return offset, fault
    if re.match(r"[|>][+-]? +[^\s#]", line.rest):
        return offset, f"{_value_name(line)} has more after its {line.rest[0]}; write |- with no space"
    if "expected ':'" in problem:
        return offset, _without_colon(line)
    if problem.startswith("mapping values"):
        if line.has_key and offset >= source.line_end(offset) - len(line.rest):
            return offset, f"{_value_name(line)} has a colon that YAML takes for the end of a key; put it in quotes"
        if above and not above.has_key:
            return above.start + above.column, _without_colon(above)
        if above and line.indent > above.column:
            return line.start + line.indent, _under_a_value(line, above)
    if problem.startswith("block sequence entries") and line.has_key:
        return offset, f"{_value_name(line)} starts with a dash; begin a list on the next line, or put a text in quotes"
    if problem.startswith(("did not find expected key", "did not find expected '-'", "did not find expected <doc")):
        if is_at_start and (fault := _misaligned(line, above, _open_blocks(source))):
            return offset, fault
        if not is_at_start and line.lacks_space:
            return offset, _without_colon(line)
        if not is_at_start and line.rest.startswith(("'", '"')):
            return offset, f"{_value_name(line)} goes on after its closing quote"
    return offset, f'{problem}, in the value of "{line.key}"' if line.key and not is_at_start else problem


def reserved_start(source: Source, offset: int) -> str | None:
    """Say so if an offset is in a value that needs quotes because of how it starts."""
    line = _line_at(source, offset)
    sign = re.match(_RESERVED_START, line.rest)
    value_start = source.line_end(offset) - len(line.rest)
    is_in_value = (line.has_key or line.has_dash) and offset >= value_start
    if not sign or not is_in_value:
        return None
    if sign[0] == "{{":
        return f"{_value_name(line)} starts with {{{{, which YAML takes for an object unless it is in quotes"
    if sign[0] == "*":
        return f"{_value_name(line)} starts with *, but no anchor above it has that name; put it in quotes"
    return f"{_value_name(line)} starts with a character that YAML reserves; put it in quotes"


def _value_name(line: _Line) -> str:
    return f'the value of "{line.key}"' if line.key else "the value"


def _without_colon(line: _Line) -> str:
    if line.lacks_space:
        return f'the colon after "{line.key}" needs a space after it' if line.key else "a colon needs a space after it"
    if re.match(r"-\w", line.key or line.rest):
        return "the dash needs a space after it"
    return "this line has no key and colon; if it belongs to the text above, indent it as far as that text"


def _under_a_value(line: _Line, above: _Line) -> str:
    owner = f'"{above.key}"' if above.key else "the key"
    further = count(line.indent - above.column, "space")
    return (
        f"{line.name} is indented {further} further than {owner} on line {above.number}, which already has a value;"
        " line it up with the keys that it belongs beside"
    )


def _misaligned(line: _Line, above: _Line | None, blocks: list[_Block]) -> str | None:
    if not blocks:
        return None
    level = [block for block in blocks if block.column == line.indent]
    if level and line.has_dash and not level[-1].is_list:
        return f"{line.name} lines up with {level[-1].name}, but a list needs a key of its own above it"
    if level and not line.has_dash and level[-1].is_list:
        return f"{line.name} lines up with {level[-1].name}; indent it into that item, or give it a dash of its own"
    if level:
        return None
    if above and blocks[-1].column == above.column < line.indent:
        key_has_value = above.has_key and above.rest
        if key_has_value:
            return _under_a_value(line, above)
    alike = [block for block in blocks if block.is_list == line.has_dash] or blocks
    nearest = sorted(alike, key=lambda block: abs(block.column - line.indent))[:2]
    choices = [f"{count(abs(each.column - line.indent), 'space')} {_side(line, each)} {each.name}" for each in nearest]
    return f"the indentation of {line.name} lines up with nothing above it: it is {listing(choices)}"


def _side(line: _Line, block: _Block) -> str:
    return "left of" if line.indent < block.column else "right of"


def _open_blocks(source: Source) -> list[_Block]:
    """List the blocks that the parser was in at the last value before its error, from the outside in."""
    starts: list[yaml.CollectionStartEvent] = []
    last = []
    with suppress(yaml.YAMLError):
        for event in yaml.parse(source.text, yaml.CBaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                starts.append(event)
            elif isinstance(event, yaml.CollectionEndEvent):
                starts.pop()
            if isinstance(event, yaml.NodeEvent):
                last = list(starts)
    blocks = []
    for start in last:
        if start.end_mark and not start.flow_style:
            line = _line_at(source, start.end_mark.index)
            is_list = isinstance(start, yaml.SequenceStartEvent)
            blocks.append(_Block(line.indent if is_list else line.column, is_list, line))
    return blocks


def _line_at(source: Source, offset: int) -> _Line:
    start = source.line_start(offset)
    parts = _LINE.match(source.text[start : source.line_end(offset)])
    assert parts
    has_key = parts["gap"] is not None
    lacks_space = bool(parts["key"]) and not has_key and not parts["rest"].startswith("//")
    # In a Secret, what looks like a key may be a line of a value, or the name in name:password.
    key = parts["key"] if (has_key or lacks_space) and not source.may_hold_secrets else ""
    return _Line(
        start, source.line(start), parts.end("indent"), parts.end("dashes"), key, has_key, lacks_space, parts["rest"]
    )


def _line_above(source: Source, line: _Line) -> _Line | None:
    """Return the nearest line above that is neither blank nor a comment."""
    end = line.start - 1
    while end > 0:
        start = source.line_start(end)
        if source.text[start:end].strip()[:1] not in ("", "#"):
            return _line_at(source, start)
        end = start - 1
    return None
