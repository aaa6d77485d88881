"""The patches in a file, whichever tool's file it is and however they are wrapped."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from jpdebug.engine.dialects import CLUSTER_API, KUSTOMIZE, KYVERNO, SKAFFOLD, Dialect
from jpdebug.engine.stage import StageType
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.pointer import join
from jpdebug.model.values import Json, at, children
from jpdebug.text.embedding import embedded, from_base64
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
    parse_patch_text,
)
from jpdebug.text.source import Embedding, Source

_BY_GROUP = {
    "kyverno.io": KYVERNO,
    "skaffold": SKAFFOLD,
    "cluster.x-k8s.io": CLUSTER_API,
    **dict.fromkeys(["toolkit.fluxcd.io", "argoproj.io", "kustomize.config.k8s.io", "builtin"], KUSTOMIZE),
}
_BY_MEMBER = {"mutate": KYVERNO, "jsonPatches": KUSTOMIZE, "kustomize": KUSTOMIZE}


def group_of(document: Json) -> str:
    version = at(document, "apiVersion")
    return version.partition("/")[0] if isinstance(version, str) else ""


def host_of(document: Json, pointer: str) -> Dialect | None:
    """By the document's API group; for helmfile, or an excerpt with no header, by the members around the patch."""
    group = "." + group_of(document)
    by_group = (host for known, host in _BY_GROUP.items() if group.endswith("." + known))
    by_member = (_BY_MEMBER[token] for token in pointer.split("/") if token in _BY_MEMBER)
    return next(by_group, None) or next(by_member, None)


_MENTIONS_AN_OP = r"""(?i)\bop[\\"']*\s*:\s*[\\"']*\w"""
_IN_A_LOG_LINE = r"""(?x)
    (?P<escaped> (?: (?<=") | \A ) \[ \s* \{ \s* \\" (?: [^"\\\n] | \\. )*+ )
    | (?P<bare> \[ \s* \{ \s* "(?:op|path|value|from)" )
    | (?<![\w+/]) (?P<base64> W3si [\w+/]{20,} ={0,2} | (?<=[Pp]atch[=:]) bnVsbA== )
"""


class Found(NamedTuple):
    pointer: str
    """Its place in the file, continuing through strings; the argument of --patch-at."""
    open: Callable[[], Patch]
    host: Dialect | None = None
    """The rules of the tool whose file it is in."""
    type: StageType | None = None
    """The one that its wrapping states."""
    findings: Sequence[Finding] = ()
    """What is wrong with its wrapping."""
    name: str = ""
    """For its stage, where that is not the file's."""


def find_patches(source: Source, parsed: Parsed | None = None) -> list[Found]:
    """The patches in a source. If nothing in it has the shape of one, the source itself is taken as the patch."""
    try:
        parsed = parsed or parse_patch_text(source)
    except InputError:
        is_structured = re.match(r"""\s*(\{|\[\s*[{\[]\s*["'{]|- |#|//)""", source.text)  # so its error is the news
        if not is_structured and (found := logged(source)):
            return found
        raise
    values = parsed.values
    if not all(is_op_list(value) or is_op(value) or value in (None, []) for value in values):
        if found := list(search_for_patches(parsed)) or logged(source):
            return found
        if len(values) == 1 and isinstance(values[0], str):
            raise source.error(0, "not a patch: expected a list of ops, in JSON or YAML")
    return [Found("", partial(Patch, parsed))]


def logged(source: Source, pointer: str = "") -> list[Found]:
    """Patches amid other text: as JSON, as a JSON string, or as base64."""
    found: list[Found] = []
    for match in re.finditer(_IN_A_LOG_LINE, source.text):
        (start, end), text = match.span(), None
        with suppress(ValueError, RecursionError):
            if match["bare"]:
                end = json.JSONDecoder().raw_decode(source.text, start)[1]
                text = source.text[start:end]
            else:
                text = json.loads(f'"{match[0].rstrip()}"') if match["escaped"] else from_base64(match[0])
        if source.mentions(SCIM_SCHEMA) and SCIM_SCHEMA in source.text[source.line_start(start) : source.line_end(end)]:
            found.append(Found(f"{pointer}/{len(found)}", partial(decline, source.name, SCIM)))
        elif text and (text == "null" or re.search(_MENTIONS_AN_OP, text)):
            embedding = Embedding(
                source, start, end, "escaped" if match["escaped"] else "bare", bool(match["base64"]), text
            )
            found.append(
                Found(f"{pointer}/{len(found)}", partial(open_whole, Source.of_text(source.name, text, embedding)))
            )
    return found


def open_whole(source: Source) -> Patch:
    return Patch(parse_patch_text(source))


def search_for_patches(parsed: Parsed, pointer: str = "") -> Iterator[Found]:
    for document, value in enumerate(parsed.values):
        prefix = f"{pointer}/{document}" if len(parsed.values) > 1 else pointer
        for found in _search(parsed, Site(document, ()), value, prefix):
            yield found._replace(host=found.host or host_of(value, found.pointer))


def _search(parsed: Parsed, site: Site, value: Json, prefix: str) -> Iterator[Found]:
    is_profile_patch = site.path[-1:] == ("patches",) and is_skaffolds(parsed.values[site.document])
    if format := other_format(value):
        yield Found(prefix + join(site.path), partial(decline, parsed.source.name, format))
    elif is_op_list(value) or (is_profile_patch and isinstance(value, list)):
        whole = len(parsed.values) == 1 and not site.path
        yield Found(prefix + join(site.path), partial(Patch, parsed, None if whole else site))
    elif isinstance(value, str):
        text = from_base64(value) or value
        is_empty = text != value and text.strip() in ("null", "[]")
        is_named_patch = all("patch" in str(key).lower() for key in site.path[-1:])
        if (is_empty and is_named_patch) or re.search(_MENTIONS_AN_OP, text):
            yield from _search_string(embedded(parsed, site), prefix + join(site.path))
    else:
        for key, child in children(value):
            yield from _search(parsed, Site(site.document, (*site.path, key)), child, prefix)


def _search_string(inner: Source, pointer: str) -> Iterator[Found]:
    try:
        parsed = parse_patch_text(inner)
    except InputError:
        is_broken_patch = re.match(r"\s*(\[\s*\{|-\s|#)", inner.text)  # its error is told if it is the one chosen
        yield from [Found(pointer, partial(open_whole, inner))] if is_broken_patch else logged(inner, pointer)
        return
    if parsed.values in ([[]], [None]):
        yield Found(pointer, partial(Patch, parsed))
    elif parsed.format == "json" or not any(isinstance(value, str) for value in parsed.values):
        yield from search_for_patches(parsed, pointer)
    else:
        yield from logged(inner, pointer)
