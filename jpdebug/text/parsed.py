"""A source's values, whichever of JSON and YAML it is written in."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, TypeAlias

from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location
from jpdebug.model.values import Json, Path
from jpdebug.model.words import show
from jpdebug.text.json_reader import JsonReader, Span, json_children, read_plain, strict
from jpdebug.text.source import Source

Format: TypeAlias = Literal["json", "yaml"]

_LEAD = r"(?:\s|//.*|\#.*|/\*[\s\S]*?\*/)*+"
_FIRST_WORD = rf"""{_LEAD}(?:[\[{{]{_LEAD})++(?!true\b|false\b|null\b|NaN|Infinity)[A-Za-z_/&*!$.<]"""


class Parsed:
    """The values in a text, and where each is. `spans_wanted` saves YAML a second reading."""

    def __init__(self, source: Source, *, spans_wanted: bool = False, as_kustomize: bool = False) -> None:
        self.source = source
        self.as_kustomize = as_kustomize
        self.format: Format = "json"
        self.duplicates: list[tuple[str, int]] = []
        """Each key that repeats an earlier one of its object, with its offset."""
        self._is_strict_json = True
        plain = read_plain(source)
        self._is_one_json_value = plain is not None
        self.values: list[Json] = plain or self._read(spans_wanted, as_kustomize)

    def _read(self, spans_wanted: bool, as_kustomize: bool) -> list[Json]:
        if _is_meant_as_json(self.source):
            json_reader = JsonReader(self.source)
            values, self._is_strict_json = json_reader.read(), json_reader.is_strict
            if json_reader.has_duplicates:
                self.duplicates = [found for span in self._spans for found in _repeated_keys(span)]
            return values
        from jpdebug.text.yaml_reader import YamlReader

        self.format = "yaml"
        reader = YamlReader(self.source, spans_wanted, as_kustomize)
        values, self.duplicates = reader.read(), reader.duplicates
        if spans_wanted:
            self._spans = reader.spans
        return values

    @cached_property
    def _spans(self) -> list[Span]:
        if self.format == "yaml":
            return Parsed(self.source, spans_wanted=True)._spans
        text = self.source.text
        if self._is_one_json_value:  # Its ends are known without decoding it again.
            return [Span(len(text) - len(text.lstrip()), len(text.rstrip()), text)]
        return [span for _, span in json_children(text if self._is_strict_json else strict(text, same_length=True), 0)]

    def span(self, document: int, path: Path = ()) -> Span:
        return self._spans[document].descend(path)

    def findings(self) -> list[Finding]:
        """Return a warning for each key that is given twice."""
        return [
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

    def line(self, document: int, path: Path = ()) -> int:
        return self.source.line(self.span(document, path).key_start)


def _is_meant_as_json(source: Source) -> bool:
    """Tell by the first token whether a text is JSON. Broken JSON is often valid YAML that means something else."""
    text = source.text
    lead = re.match(_LEAD, text)
    rest = text[lead.end() : lead.end() + 5000] if lead else ""
    if rest[:1] in ("[", "{"):
        return not re.match(_FIRST_WORD, text)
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
