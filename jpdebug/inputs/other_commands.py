"""Pasted commands that jpdebug cannot read. Many are valid YAML by chance, and any may hold a token."""

import re
from collections.abc import Iterator

from jpdebug.inputs.signs import command_in
from jpdebug.model.errors import InputError
from jpdebug.model.values import Json, children
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import is_op, parse_patch_text
from jpdebug.text.source import Source


def other_command(source: Source) -> int | None:
    """Find where a text holds a command in place of a patch."""
    # A patch that has no space or bracket in any key needs no second reading.
    if source.begins_as_json or not re.search(r"(?m)^[ \t-]*+[^\s#][^\s:(]*+(?::\S*[^\s:])?[ \t(]", source.text):
        return None
    try:
        return _misread_command(parse_patch_text(source))
    except InputError:
        if re.search(r"(?i)authorization|bearer|cookie", source.text):
            source.may_meet_secret = True
        return command_in(source.text)


def begins_as_other_command(document: Parsed) -> bool:
    """Say whether a document is a command. Its keys may be anything, so the line must also have a URL or a token."""
    line = (
        re.match(r"(?i)\s*.*(://|authorization|token).*", document.source.text) if document.format == "yaml" else None
    )
    return bool(line and command_in(line[0]) is not None and _misread_command(document) is not None)


def _misread_command(parsed: Parsed) -> int | None:
    """Find a command that YAML took for a key, or for one long string."""
    if parsed.format != "yaml":
        return None
    text = parsed.source.text
    for value in parsed.values:
        if isinstance(value, str) and re.match(r"\S+ ", value) and parsed.span(0).is_plain:
            return parsed.span(0).start
        for key in _keys(value):
            if " " in key or "(" in key:
                is_quoted = f'"{key}"' in text or f"'{key}'" in text
                if not is_quoted and key in text and command_in(key) is not None:
                    return text.index(key)
    return None


def _keys(value: Json) -> Iterator[str]:
    """Yield the keys at every depth, except inside ops."""
    if is_op(value):
        return
    for key, child in children(value):
        if isinstance(key, str):
            yield key
        yield from _keys(child)


def unknown_command(source: Source, offset: int) -> InputError:
    return InputError(
        f"{source.name}:{source.line(offset)}: not a patch, and not a command that jpdebug can read",
        details=[
            "Give the patch itself, an HTTP request, or a kubectl, oc, curl or wget command.",
            "If this line is a YAML key, put the key in quotes. The line is not shown, since it may hold a token.",
        ],
    )
