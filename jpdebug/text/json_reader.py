"""The JSON reader. It loses nothing, takes JSON as people really type it, and finds where each value is."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import orjson

from jpdebug.model.errors import WRAPPING, encode_within_depth, too_deep
from jpdebug.model.values import Json, Path, decode, read_decimal, read_integer
from jpdebug.text.source import Source

_BETWEEN_VALUES = re.compile(r"[\s,:]*+([\]}]|\Z)?")
_decode = json.JSONDecoder(parse_int=len, parse_float=len, strict=False).raw_decode  # only extents and keys matter
_WHITESPACE = b" \t\r\n"
_CHUNK = 1 << 20
TYPOGRAPHIC_QUOTES = ("“", "”", "‘", "’")  # noqa: RUF001
STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_COMMENT = r"//[^\n]*+|\#[^\n]*+|/\*[\s\S]*?\*/"


class Span:
    """A value's extent. For a member, `key_start` is where its key begins."""

    __slots__ = ("_children", "_json", "end", "is_block", "is_plain", "key_start", "start")

    def __init__(self, start: int, end: int, json_text: str | None = None) -> None:
        self.start = self.key_start = start
        self.end = end
        self.is_block = False
        """Laid out by indentation: a YAML block collection or block scalar."""
        self.is_plain = False
        """An unquoted YAML scalar."""
        self._json = json_text
        self._children: dict[Any, Span] | None = None

    @property
    def children(self) -> "dict[Any, Span]":
        """Return the children's spans. Those of JSON are found only now, so that loading stays in C."""
        if self._children is None:
            self._children = dict(self.every_child())
        return self._children

    def every_child(self) -> "Iterator[tuple[Any, Span]]":
        """Yield the children of a JSON value. A key that is given twice comes twice."""
        if self._json and (bracket := self._json[self.start]) in "[{":
            yield from json_children(self._json, self.start + 1, bracket == "{")

    def holding(self, children: "dict[Any, Span]") -> "Span":
        """Return the same extent with other children."""
        span = Span(self.start, self.end)
        span.key_start, span.is_block, span._children = self.key_start, self.is_block, children
        return span

    def moved(self, move: Callable[[int], int]) -> "Span":
        """Return the span with each offset changed, at every depth."""
        span = Span(move(self.start), move(self.end))
        span.key_start = move(self.key_start)
        span._children = {key: child.moved(move) for key, child in self.children.items()}
        return span

    def descend(self, path: Path) -> "Span":
        """Return the span at a path, or of the nearest ancestor that is written out rather than aliased."""
        span = self
        for key in path:
            if key not in span.children:
                break
            span = span.children[key]
        return span


def json_children(text: str, position: int, is_object: bool = False) -> Iterator[tuple[Any, Span]]:
    """Yield the values from `position` to the closing bracket, in strict JSON that is known to parse."""
    index, key = 0, None
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap[1] is None:
        start = gap.end()
        value, position = _decode(text, start)
        if is_object and key is None:
            key = value, start
            continue
        span = Span(start, position, text)
        name, span.key_start = key or (index, start)
        yield name, span
        index, key = index + 1, None


def read_plain(source: Source) -> list[Json] | None:
    """Return one strict JSON value, if orjson reads it without respelling a number or dropping a repeated key."""
    try:
        value = decode(source.data)
    except (orjson.JSONDecodeError, MemoryError):  # JsonReader needs less room
        return None
    encoded = memoryview(encode_within_depth(value, source.name))[WRAPPING:-WRAPPING]
    return [value] if _same_but_for_whitespace(source.data, encoded) else None


def has_python_spelling(text: str) -> bool:
    """Tell whether a text has a word, a bracket or an escape that Python prints and JSON does not have."""
    tokens = re.finditer(rf"(\b(?:None|True|False)\b|\b[ub]['\"]|\()|{STRING}|{_COMMENT}", text)
    return any(token[1] or (token[0][0] == "'" and re.search(r"\\[xU]", token[0])) for token in tokens)


def with_quoted_keys(text: str) -> tuple[str, list[int]] | None:
    """Put quotes around JavaScript's bare keys, and list where each new quote is.

    Return None if each key has a space after its colon, since YAML then reads the text as it is.
    """
    tokens = re.finditer(rf"{STRING}|{_COMMENT}|(?<![\w$])(?P<key>[A-Za-z_$][\w$]*+)(?=\s*:(?P<next>\S)?)", text)
    keys = [token for token in tokens if token["key"]]
    if not any(key["next"] for key in keys):
        return None
    edges = [edge for key in keys for edge in key.span()]
    quoted = '"'.join(text[start:end] for start, end in pairwise([0, *edges, len(text)]))
    return quoted, [edge + earlier for earlier, edge in enumerate(edges)]


def is_strict_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str, parse_constant=int)  # int refuses NaN and Infinity
    except (ValueError, RecursionError):
        return False
    return True


def _same_but_for_whitespace(data: bytes, encoded: memoryview) -> bool:
    """Compare two JSON texts in chunks, so that a large file is not held twice more."""
    if len(data) - len(encoded) <= 2 and data.startswith(encoded):
        return True
    pending, position = b"", 0
    for start in range(0, len(data), _CHUNK):
        chunk = data[start : start + _CHUNK].translate(None, _WHITESPACE)
        while len(pending) < len(chunk) and position < len(encoded):
            pending += bytes(encoded[position : position + _CHUNK]).translate(None, _WHITESPACE)
            position += _CHUNK
        if not pending.startswith(chunk):
            return False
        pending = pending[len(chunk) :]
    return not pending and position >= len(encoded)


class JsonReader:
    """Reads a run of JSON values, which may have comments, trailing commas and single quotes.

    It keeps how each number is spelled, and notices a key that is given twice.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self.has_duplicates = False
        self.is_strict = True

    def read(self) -> list[Json]:
        text = self._source.text
        try:
            try:
                values = self._values(text)
            except json.JSONDecodeError:
                self.is_strict = False
                values = self._values(strict(text))
        except json.JSONDecodeError as error:
            raise self._source.error(min(error.pos, len(text.rstrip())), _problem(error)) from None
        except RecursionError:
            raise too_deep(self._source.name) from None
        encode_within_depth(values, self._source.name, level=-1)
        return values

    def _values(self, text: str) -> list[Json]:
        def refuse(word: str) -> None:
            raise self._source.error(text.find(word), f"{word} is not a JSON number")

        decoder = json.JSONDecoder(
            object_pairs_hook=self._object, parse_float=read_decimal, parse_int=read_integer, parse_constant=refuse
        )
        values: list[Json] = []
        position, next_value = 0, re.compile(r"\S")
        while match := next_value.search(text, position):
            if values and match[0] in ",]}":
                what = "list" if isinstance(values[-1], list) else "value"
                raise json.JSONDecodeError(
                    f"the {what} has already ended, but more text follows it", text, match.start()
                )
            value, position = decoder.raw_decode(text, match.start())
            values.append(value)
        return values

    def _object(self, pairs: list[tuple[str, Json]]) -> Json:
        members = dict(pairs)
        if len(members) < len(pairs):
            self.has_duplicates = True
        return members


def strict(text: str, *, same_length: bool = False) -> str:
    """Blank out what strict JSON forbids. With `same_length`, every offset holds but a string's quotes may be lost."""
    inner_quotes = {"\\'": "__", '"': "_"} if same_length else {"\\'": "'", '"': '\\"'}

    def mend(match: re.Match[str]) -> str:
        found = match[0]
        if found[0] == "'":
            return '"' + re.sub(r'\\.|"', lambda quote: inner_quotes.get(quote[0], quote[0]), found[1:-1]) + '"'
        return found if found[0] == '"' else re.sub(r"[^\n]", " ", found)

    return re.sub(rf"{STRING}|{_COMMENT}|,(?=(?:\s++|{_COMMENT})*+[\]}}])|(?m:^---(?=\s))", mend, text)


def _problem(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 200].lstrip()
    if not rest:
        return "not valid JSON: the text ends too soon"
    problem = error.msg.removesuffix(" at").removesuffix(" starting").replace("Expecting", "expected").lower()
    if rest.startswith(TYPOGRAPHIC_QUOTES):
        problem += f"; {rest[0]} is a typographic quote"
    elif re.match("True|False|None", rest):
        problem += "; JSON spells these true, false and null"
    return f"not valid JSON: {problem}"
