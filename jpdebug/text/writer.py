"""Values back to JSON or YAML text."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from jpdebug.model.values import Json, encode
from jpdebug.text.parsed import Format
from jpdebug.text.yaml_scalars import NOT_FINITE, resolve

_OTHER_READERS_DIFFER = "|".join(
    [
        r"(?:[-+]_*)?(?:\._*)?[0-9][0-9_:.eE+-]*",
        r"(?:[-+]_*)?0_*[xXoObB][0-9a-fA-F_+-]+",
        r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}[Tt\s].*",
        "=|<<",
    ]
)
"""What some reader takes for a number, a time or a special key. Too wide a net only adds quotes."""


def dump(value: Json, format: Format, *, literal_blocks: bool = True) -> bytes:
    """Write a value as a whole file."""
    if format == "yaml":
        return _dump_yaml(value, "|" if literal_blocks else '"')
    data = encode(value, orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    if data.isascii() and b"\x7f" not in data:
        return data
    # JSON allows the C1 controls in strings, but terminals act on them.
    return re.sub(rb"\xc2[\x80-\x9f]|\x7f", lambda match: b"\\u%04x" % ord(match[0].decode()), data)


def one_line(value: Json) -> str:
    """Write a value on one line, as JSON that is also YAML's flow style."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{one_line(key)}: {one_line(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(one_line, value)) + "]"
    return dump(value, "json").decode().rstrip("\n")


def _dump_yaml(value: Json, multiline_style: str) -> bytes:
    import yaml

    needs_quotes = re.compile(f"{_OTHER_READERS_DIFFER}|{NOT_FINITE}").fullmatch
    scalars: dict[str, Any] = {}
    opening, closing = yaml.MappingStartEvent(None, None, True), yaml.MappingEndEvent()

    def string(text: str) -> Any:
        if text not in scalars:
            style = None
            if "\n" in text:
                style = multiline_style
            elif resolve(text) is not text or needs_quotes(text):
                style = '"'
            scalars[text] = yaml.ScalarEvent(None, None, (True, True), text + "", style=style)  # a plain str, unmasked
        return scalars[text]

    def events(node: Json) -> Iterator[Any]:
        if isinstance(node, str):
            yield string(node)
        elif isinstance(node, dict):
            yield opening
            for key, child in node.items():
                yield string(key)
                yield from events(child)
            yield closing
        elif isinstance(node, list):
            yield yaml.SequenceStartEvent(None, None, True)
            for child in node:
                yield from events(child)
            yield yaml.SequenceEndEvent()
        else:
            yield yaml.ScalarEvent(None, None, (True, False), encode(node).decode())

    def stream() -> Iterator[Any]:
        yield from (yaml.StreamStartEvent(), yaml.DocumentStartEvent())
        yield from events(value)
        yield from (yaml.DocumentEndEvent(), yaml.StreamEndEvent())

    text: str = yaml.emit(stream(), Dumper=yaml.CDumper, allow_unicode=True, width=-1)
    return text.encode()
