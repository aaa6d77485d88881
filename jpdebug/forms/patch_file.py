"""The patches in a file, whichever tool's file it is and however they are wrapped."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple, NoReturn

from jpdebug.engine.dialects import Dialect
from jpdebug.engine.stage import Delivery, StageType
from jpdebug.forms.hosts import dialect_of
from jpdebug.forms.logs import printed_ops, prints_python
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT, Json, at, children
from jpdebug.text.inner_text import embedded, from_base64
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import (
    SCIM,
    SCIM_SCHEMA,
    Patch,
    Site,
    decline,
    is_op,
    is_op_list,
    is_skaffolds,
    other_format,
    parse_if_valid,
    parse_patch_text,
)
from jpdebug.text.source import Embedding, Source

_MENTIONS_AN_OP = r"""(?i)\bop[\\"']*\s*:\s*[\\"']*\w"""


class Found(NamedTuple):
    """A patch that was found in a file, and is parsed only when it is opened."""

    pointer: str
    """Its place in the file, continuing through strings; the argument of --patch-at."""
    open: Callable[[], Patch]
    host: Dialect | None = None
    """The rules of the tool whose file it is in."""
    type: StageType | None = None
    """The one that its wrapping states."""
    findings: Sequence[Finding] = ()
    """What is wrong with its wrapping."""
    has_applied: bool = False
    """The log that it is from shows that it applied."""
    name: str = ""
    """For its stage, where that is not the file's."""
    open_for: "Callable[[Json], Found] | None" = None
    """Works out the patch and its type, where they depend on the document as the earlier patches leave it."""
    delivery: Delivery | None = None


def find_patches(source: Source, parsed: Parsed | None = None) -> list[Found]:
    """Find the patches in a text. If nothing in it has the shape of one, the whole text is the patch."""
    try:
        parsed = parsed or parse_patch_text(source)
    except InputError:
        is_structured = re.match(r"""\s*(\{|\[\s*[{\[]\s*["'{]|- |#|//)""", source.text)  # Then its error matters.
        if not is_structured and (found := logged(source)):
            return found
        raise
    values = parsed.values
    if not all(is_op_list(value) or is_op(value) or value in (None, []) for value in values):
        # A line of a log is often valid YAML, in which Python's None would be a text.
        is_python_log = parsed.format == "yaml" and not source.mentions("apiVersion") and prints_python(source.text)
        if is_python_log and (found := logged(source)):
            return found
        if found := list(search_for_patches(parsed)) or logged(source):
            return found
        if len(values) == 1 and isinstance(values[0], str):
            raise source.error(0, "not a patch: expected a list of ops, in JSON or YAML")
    return [Found("", partial(Patch, parsed))]


def logged(source: Source, pointer: str = "") -> list[Found]:
    """Find the lists of ops amid other text, such as a log."""
    found: list[Found] = []
    for start, end, spelling, text, _, _ in printed_ops(source.text):
        place = f"{pointer}/{len(found)}"
        if source.mentions(SCIM_SCHEMA) and SCIM_SCHEMA in source.text[source.line_start(start) : source.line_end(end)]:
            found.append(Found(place, partial(decline, source.name, SCIM)))
        elif text == "null" or spelling == "python" or re.search(_MENTIONS_AN_OP, text):
            style: Literal["escaped", "bare"] = "escaped" if spelling == "escaped" else "bare"
            inner = Embedding(source, start, end, style, spelling == "base64", text).source()
            found.append(Found(place, partial(open_whole, inner)))
    return found


def open_whole(source: Source) -> Patch:
    """Parse a whole text as one patch."""
    return Patch(parse_patch_text(source))


def no_patch(name: str = "") -> Patch:
    return open_whole(Source.of_text(name, ""))


def search_for_patches(parsed: Parsed, pointer: str = "") -> Iterator[Found]:
    """Yield the lists of ops at any depth of a parsed text, and inside its strings."""
    for document, value in enumerate(parsed.values):
        for found in _search(parsed, Site(document, ()), value, pointer):
            yield found._replace(host=found.host or dialect_of(value, found.pointer))


def _search(parsed: Parsed, site: Site, value: Json, prefix: str) -> Iterator[Found]:
    is_profile_patch = site.path[-1:] == ("patches",) and is_skaffolds(parsed.values[site.document])
    if format := other_format(value):
        yield Found(prefix + parsed.pointer(*site), partial(decline, parsed.source.name, format))
    elif is_profile_patch and (field := _set_by_profile(parsed.value(site.document, site.path[:-1]))):
        yield Found(prefix + parsed.pointer(*site), partial(_decline_profile, parsed.source.name, field))
    elif is_op_list(value) or (is_profile_patch and isinstance(value, list)):
        whole = len(parsed.values) == 1 and not site.path
        yield Found(prefix + parsed.pointer(*site), partial(Patch, parsed, None if whole else site))
    elif isinstance(value, str):
        text = from_base64(value) or value
        is_empty = text != value and text.strip() in ("null", "[]")
        is_named_patch = all("patch" in str(key).lower() for key in site.path[-1:])
        if (is_empty and is_named_patch) or re.search(_MENTIONS_AN_OP, text):
            yield from _search_string(embedded(parsed, site), prefix + parsed.pointer(*site))
    else:
        for key, child in children(value):
            yield from _search(parsed, site.below(key), child, prefix)


def _set_by_profile(profile: Json) -> str | None:
    """Return a field that a Skaffold profile sets, and that one of its patches then changes."""
    for _, op in children(at(profile, "patches")):
        path = at(op, "path")
        field = path.split("/")[1:3] if isinstance(path, str) else []
        if len(field) == 2 and at(profile, *field) is not ABSENT:
            return ".".join(field)
    return None


def _decline_profile(name: str, field: str) -> NoReturn:
    raise InputError(
        f"{name} is not examined: its profile sets {field} before its patches run, and jpdebug does not model that",
        details=["Give the configuration with the profile's fields filled in, and the patches in a file of their own."],
    )


def _search_string(inner: Source, pointer: str) -> Iterator[Found]:
    parsed = parse_if_valid(inner)
    if not parsed and re.match(r"\s*(\[\s*\{|-\s|#)", inner.text):  # It is a broken patch, and opening it says why.
        yield Found(pointer, partial(open_whole, inner))
    elif parsed and parsed.values in ([[]], [None]):
        yield Found(pointer, partial(Patch, parsed))
    elif parsed and (parsed.format == "json" or not any(isinstance(value, str) for value in parsed.values)):
        yield from search_for_patches(parsed, pointer)
    else:
        yield from logged(inner, pointer)
