"""The reader of a value as Python prints it, with None, u'text', tuples, bytes and OrderedDict. Nothing is run."""

import ast
import warnings
from itertools import accumulate

from jpdebug.model.errors import InputError, encode_within_depth
from jpdebug.model.values import Json, encode
from jpdebug.text.json_reader import JsonReader, Span
from jpdebug.text.source import Source

_JSON_WORDS = {"true": True, "false": False, "null": None}
"""A fix writes these into the text."""
_MAPPINGS = ("OrderedDict", "dict")


class PythonReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._text = source.text.lstrip()
        self._lines = self._text.encode().splitlines(keepends=True)
        lengths = (len(line.decode()) for line in self._lines)
        self._line_starts = list(accumulate(lengths, initial=len(source.text) - len(self._text)))
        self.duplicates: list[tuple[str, int]] = []

    def read(self) -> tuple[Json, Span] | None:
        """Return the value and its span, or None if the text is not one Python expression."""
        try:
            with warnings.catch_warnings(action="ignore"):
                node = ast.parse(self._text.rstrip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        value, span = self._node(node)
        if isinstance(node, ast.Constant) and isinstance(node.value, bytes):  # It is the body of a request.
            try:
                [value] = JsonReader(Source.of_text(self._source.name, value)).read()
            except (InputError, ValueError):
                raise self._error(node, "the bytes inside b'' are not one JSON value") from None
        encode_within_depth(value, self._source.name)
        return value, span

    def _node(self, node: ast.expr) -> tuple[Json, Span]:
        span = self._span(node)
        if isinstance(node, ast.List | ast.Tuple):
            items = [self._node(item) for item in node.elts]
            span.children.update((index, child) for index, (_, child) in enumerate(items))
            return [value for value, _ in items], span
        if isinstance(node, ast.Dict):
            return self._object(list(zip(node.keys, node.values, strict=True)), span), span
        if isinstance(node, ast.Call) and not node.keywords and len(node.args) < 2:
            name = ast.unparse(node.func).rpartition(".")[2]
            inner = node.args[0] if node.args else ast.List([])
            wraps_patch = name == "JsonPatch" and node.args
            wraps_dict = name in _MAPPINGS and isinstance(inner, ast.Dict)
            if wraps_patch or wraps_dict:
                return self._node(inner)
            if name in _MAPPINGS and isinstance(inner, ast.List):
                pairs = [each.elts for each in inner.elts if isinstance(each, ast.Tuple) and len(each.elts) == 2]
                if len(pairs) == len(inner.elts):
                    return self._object([(key, value) for key, value in pairs], span), span
        return self._scalar(node), span

    def _object(self, pairs: list[tuple[ast.expr | None, ast.expr]], span: Span) -> Json:
        members = {}
        for key_node, value_node in pairs:
            if key_node is None:
                raise self._error(value_node, "this is Python code, and only Python can work out its value")
            key, start = self._scalar(key_node), self._span(key_node).start
            if not isinstance(key, str):
                key = encode(key).decode()  # json.dumps does the same.
            if key in members:
                self.duplicates.append((key, start))
            members[key], span.children[key] = self._node(value_node)
            span.children[key].key_start = start
        return members

    def _scalar(self, node: ast.expr) -> Json:
        if isinstance(node, ast.Name) and node.id in _JSON_WORDS:
            return _JSON_WORDS[node.id]
        try:
            value = ast.literal_eval(node)
            if isinstance(value, bytes):
                return value.decode()
            if isinstance(value, int | float) and not isinstance(value, bool):
                return JsonReader(Source.of_text("", repr(value))).read()[0]
            if value is None or isinstance(value, str | bool):
                return value
        except (ValueError, TypeError, RecursionError, InputError):
            pass
        raise self._error(node, "this is written as Python, and has no JSON form; print the whole with json.dumps")

    def _span(self, node: ast.expr) -> Span:
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return Span(self._offset(node.lineno, node.col_offset), end)

    def _offset(self, line: int, column: int) -> int:
        """Turn a line and a column, which Python counts in bytes, into an offset in the text."""
        if not self._text.isascii():
            column = len(self._lines[line - 1][:column].decode())
        return self._line_starts[line - 1] + column

    def _error(self, node: ast.expr, problem: str) -> InputError:
        return self._source.error(self._span(node).start, problem)
