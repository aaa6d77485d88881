"""A `patches:` entry that a kustomization does not have yet."""

import re
from textwrap import indent
from typing import NamedTuple

from jpdebug.model.errors import InputError
from jpdebug.model.values import Json, equal
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Embedding, Source
from jpdebug.text.writing import dump, one_line

_DOCUMENT_END = re.compile(r"^(\.\.\.|---)(?!\S)", re.MULTILINE)


class _Gap(NamedTuple):
    """The text that the entry takes the place of, and what goes around it."""

    start: int
    end: int
    before: str
    after: str = ""
    margin: str | None = None
    """None in flow style."""


def new_entry(kustomization: Parsed, key: str, target: Json) -> Source:
    """An empty patch. Once it has text, saving it puts a whole entry at the end of the list under `key`."""
    source, gap = kustomization.source, _gap(kustomization, key)

    def respell(text: str) -> str:
        entry = {"patch": text.rstrip("\n"), "target": target}
        spelled = one_line(entry) if gap.margin is None else indent(_block(entry), gap.margin)
        written = (gap.before + spelled + gap.after).replace("\n", source.newline)
        new, *_ = Parsed(source.revised(source.text[: gap.start] + written + source.text[gap.end :])).values
        old, *_ = Parsed(source.revised(source.text + "\n" * (not source.text.endswith("\n")))).values
        if not equal(new, {**old, key: [*(old.get(key) or ()), entry]}):
            raise InputError(f"{source.name}: its layout keeps an entry from being added to {key}:; add it by hand")
        return written

    embedding = Embedding(source, gap.start, gap.end, "added", False, "", (), respell, gap.before.count("\n"))
    return Source.of_text(source.name, "", embedding)


def _gap(kustomization: Parsed, key: str) -> _Gap:
    source, root = kustomization.source, kustomization.span(0)
    text, listed = source.text, root.children.get(key)

    def after_line(offset: int, before: str, margin: str) -> _Gap:
        end = source.line_end(len(text[:offset].rstrip()))
        return _Gap(end, end, before, margin=margin)

    if listed and listed.children:
        end = max(child.end for child in listed.children.values())
        if not listed.is_block:
            return _Gap(end, end, ", ")
        line = text[source.line_start(listed.start) : listed.end]
        return after_line(end, "\n", line[: len(line) - len(line.lstrip(" "))])
    if not root.is_block:
        end = max(child.end for child in root.children.values())
        return _Gap(listed.start, listed.end, "[", "]") if listed else _Gap(end, end, f', "{key}": [', "]")
    margin = dash[1] if (dash := re.search(r"(?m)^( *)- ", text)) else ""
    if listed:  # `patches: []`, or nothing after the colon but perhaps a comment
        start = text.index(":", listed.key_start) + 1
        end = source.line_end(max(start, listed.end))
        return _Gap(start, end, text[max(start, listed.end) : end] + "\n", margin=margin)
    is_airy = bool(re.search(r"\n\r?\n\w", text))
    marker = _DOCUMENT_END.search(text, root.start)
    return after_line(marker.start() if marker else len(text), "\n" * is_airy + f"\n{key}:\n", margin)


def _block(entry: Json) -> str:
    target = dump({"target": entry["target"]}, "yaml").decode().rstrip()
    return f"- patch: |-\n{indent(entry['patch'], '    ')}\n{indent(target, '  ')}"
