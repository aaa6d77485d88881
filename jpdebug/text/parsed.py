"""A source's values, whichever of JSON and YAML it is written in."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Literal, TypeAlias

from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, Severity
from jpdebug.model.operation import Location
from jpdebug.model.pointer import join
from jpdebug.model.values import Json, Path, at
from jpdebug.model.words import show
from jpdebug.text.json_reader import (
    JsonReader,
    Span,
    has_python_spelling,
    json_children,
    read_plain,
    strict,
    with_quoted_keys,
)
from jpdebug.text.python_reader import PythonReader
from jpdebug.text.source import Source

Format: TypeAlias = Literal["json", "yaml"]

_LEAD = r"(?:\s|//.*|\#.*|/\*[\s\S]*?\*/)*+"
"""White space and comments."""
_STARTS_AS_FLOW_YAML = rf"""(?x) {_LEAD} (?: [\[{{] {_LEAD} )++  # opening brackets,
    (?! true\b | false\b | null\b | NaN | Infinity ) [A-Za-z_/&*!$.<]  # and then a word that JSON does not have"""
_STARTS_AS_PYTHON = r"""(?x) \s*+ (?:
      b['"] \s* [\[{]                                                    # b'[
    | [\[({\s]* (?:\w+\.)? (?:OrderedDict|JsonPatch|dict) \(             # [OrderedDict(
    | [\[({\s]* \( \s* \{                                                # ({
    | [\[({] [\[({\s]* (?: [ub]['"] | (?:None|True|False) \s* [,\]] )    # [{u' or [None,
    )"""
_SINGLE_QUOTED_OPS = r"\s*\[\s*\{\s*'(?:op|path|value|from)'"


class Parsed:
    """The values in a text, and where each is. `spans_wanted` saves YAML a second reading."""

    def __init__(self, source: Source, *, spans_wanted: bool = False, as_kustomize: bool = False) -> None:
        self.source = source
        self.as_kustomize = as_kustomize
        self.format: Format = "json"
        self.duplicates: list[tuple[str, int]] = []
        """Each key that repeats an earlier one of its object, with its offset."""
        self._is_strict_json = True
        self.is_python = False
        plain = read_plain(source)
        self._is_one_json_value = plain is not None
        self.values: list[Json] = plain or self._read(spans_wanted)

    def _read(self, spans_wanted: bool) -> list[Json]:
        if re.match(_STARTS_AS_PYTHON, self.source.text) and (values := self._read_python()):
            return values
        if _is_meant_as_json(self.source):
            json_reader = JsonReader(self.source)
            try:
                values, self._is_strict_json = json_reader.read(), json_reader.is_strict
            except InputError:
                if values := self._read_python():
                    return values
                raise
            if json_reader.has_duplicates:
                self.duplicates = [found for span in self._spans for found in _repeated_keys(span)]
            return values
        if values := self._read_javascript():
            return values
        from jpdebug.text.yaml_reader import YamlReader  # PyYAML takes 12 ms to import.

        self.format = "yaml"
        reader = YamlReader(self.source, spans_wanted, self.as_kustomize)
        values, self.duplicates = reader.read(), reader.duplicates
        if spans_wanted:
            self._spans = reader.spans
        return values

    def _read_javascript(self) -> list[Json]:
        """Return the values of a text such as {a:"b"}, which YAML would misread, or nothing if it is not one."""
        source = self.source
        if self.as_kustomize or not source.may_be_javascript or source.name.endswith((".yaml", ".yml")):
            return []
        # A text with no quotes at all may be what a shell has left of JSON.
        if not re.search("['\"]", source.text) or not (found := with_quoted_keys(source.text)):
            return []
        text, quotes = found
        try:
            quoted = Parsed(Source.of_text(source.name, text))
        except InputError:
            return []
        if quoted.format == "yaml" or quoted.is_python:
            return []

        def as_written(offset: int) -> int:
            return offset - bisect_left(quotes, offset)

        self._spans = [span.moved(as_written) for span in quoted._spans]
        self.duplicates = [(key, as_written(offset)) for key, offset in quoted.duplicates]
        return quoted.values

    @property
    def _may_be_python(self) -> bool:
        embedding = self.source.embedding
        return not (self.as_kustomize or (embedding and embedding.is_for_kubectl))

    def _read_python(self) -> list[Json]:
        """Return the value that Python would read, or nothing if the text is not Python's."""
        if not self._may_be_python or not has_python_spelling(self.source.text):
            return []
        reader = PythonReader(self.source)
        if (found := reader.read()) is None:
            return []
        self._spans, self.duplicates, self.is_python = [found[1]], reader.duplicates, True
        return [found[0]]

    def standing_for(self, value: Json, span: Span) -> "Parsed":
        """Return the same text with a value that was worked out from it. `span` says where each part came from."""
        other = copy(self)
        other.values, other._spans = [value], [span]
        return other

    @cached_property
    def _spans(self) -> list[Span]:
        if self.format == "yaml":
            return Parsed(self.source, spans_wanted=True)._spans
        text = self.source.text
        if self._is_one_json_value:  # Its ends are known without decoding it again.
            return [Span(len(text) - len(text.lstrip()), len(text.rstrip()), text)]
        return [span for _, span in json_children(text if self._is_strict_json else strict(text, same_length=True), 0)]

    def value(self, document: int, path: Path = ()) -> Json:
        """Return the value at a path in one of the text's documents, or ABSENT."""
        return at(self.values, document, *path)

    def pointer(self, document: int, path: Path = ()) -> str:
        """Return a path as --patch-at takes it. It begins with the document's number only if there are several."""
        return join((document, *path) if len(self.values) > 1 else path)

    def span(self, document: int, path: Path = ()) -> Span:
        return self._spans[document].descend(path)

    def line(self, document: int, path: Path = ()) -> int:
        return self.source.line(self.span(document, path).key_start)

    def place(self, document: int, path: Path = ()) -> str:
        return self.source.place(self.span(document, path).key_start)

    def findings(self) -> list[Finding]:
        """Return a warning for each key that is given twice, and say so if the text is Python's."""
        found = [
            Finding(
                None,
                f"{show(key)} is given twice in one object; the last wins.",
                where=Location(self.source.name, self.source.line(offset)),
                rule="duplicate-key",
                severity="warning",
                subject=key,
            )
            for key, offset in self.duplicates
        ]
        is_loose = self._may_be_python and not self._is_strict_json
        if self.is_python or (is_loose and re.match(_SINGLE_QUOTED_OPS, self.source.text)):
            found.append(self._python_finding())
        return found

    def _python_finding(self) -> Finding:
        message = "this text is written as Python writes values, and is not JSON, so a server would refuse it."
        message += " jpdebug reads it as Python does. To get JSON, use json.dumps, and not str or print."
        if self.source.text.lstrip().startswith("b"):
            message = "the b and the quotes around this text are how Python prints bytes, and are not JSON."
            message += " jpdebug reads what is inside them. A server would refuse the text if it were sent with them."
        # Python prints single quotes, so a text with none was typed, and is likely to be sent as it stands.
        severity: Severity = "note" if "'" in self.source.text else "warning"
        return Finding(
            None, message, where=self.source.location(self.span(0).start), rule="python-text", severity=severity
        )


def _is_meant_as_json(source: Source) -> bool:
    """Tell by the first token whether a text is JSON. Broken JSON is often valid YAML that means something else."""
    text = source.text
    lead = re.match(_LEAD, text)
    rest = text[lead.end() : lead.end() + 5000] if lead else ""
    if rest[:1] in ("[", "{"):
        return not re.match(_STARTS_AS_FLOW_YAML, text)
    if rest[:1] == '"':
        return source.name.endswith(".json") or not re.match(r'"(?:[^"\\]|\\.)*+"\s*:', rest)
    return bool(re.fullmatch(r"(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)\s*", rest))


def _repeated_keys(span: Span) -> Iterator[tuple[str, int]]:
    seen = set()
    for key, child in span.every_child():
        if key in seen:
            yield key, child.key_start
        seen.add(key)
        yield from _repeated_keys(child)
