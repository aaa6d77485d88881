"""A pasted command or HTTP request as a patch. Only its body is ever shown."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from jpdebug.engine.stage import StageType
from jpdebug.forms.commands import Sent, command_at, everything_sent, request_at
from jpdebug.forms.nested_ops import patches_for
from jpdebug.forms.patch_file import Found, find_patches, open_whole
from jpdebug.forms.signs import command_in
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, Severity
from jpdebug.model.values import Json, at, children, equal
from jpdebug.text.json_reader import is_strict_json
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import SCIM, decline, is_op, is_op_list, other_format, parse_patch_text
from jpdebug.text.source import Embedding, Source

_TYPES: dict[str, StageType] = {
    "json": "json",
    "merge": "merge",
    "strategic": "strategic",
    "application/json-patch+json": "json",
    "application/merge-patch+json": "merge",
    "application/strategic-merge-patch+json": "strategic",
}


def pasted_patches(source: Source, document: Json, type: StageType | None, patch_at: str | None) -> list[Found]:
    """Give a patch for each command or request that sends a body. `type` overrides the one that it states."""
    sending = list(everything_sent(source))
    picks_ops = patch_at is not None and not re.fullmatch(r"/\d+/?", patch_at)
    if not sending:
        raise InputError(f"{source.name} is a command or a request that sends no patch: it has no -p, data or body")
    return [
        found._replace(pointer=f"/{number}" * (len(sending) > 1) + found.pointer)
        for number, (start, sent) in enumerate(sending)
        for found in _opened(source, start, sent, type, None if picks_ops else document)
    ]


def _sent_at(source: Source, start: int) -> Sent | None:
    return (request_at if source.text[start].isupper() else command_at)(source, start)


def _opened(source: Source, start: int, sent: Sent, override: StageType | None, document: Json) -> list[Found]:
    """Open one body. With a document, ops inside the body may turn out to be a value in a merge patch for it."""
    where = source.location(sent.start)
    if "apply-patch" in sent.stated or (sent.is_kubectl and sent.stated not in _TYPES):
        raise InputError(f"{source.name}:{where.line}: the type that it states is none of json, merge and strategic")
    body = _body(source, start, sent, sent.body)
    faults = [("shell-quoting", *each) for each in sent.quoting]
    if sent.meant:
        passed = None
        with suppress(InputError):
            passed = Parsed(body).values
        meant = _body(source, start, sent, sent.meant)
        is_same = passed is not None and equal(passed, Parsed(meant).values)
        is_harmless = is_same and sent.is_kubectl and not sent.body.startswith("{")
        harm = "kubectl reads the rest as YAML, to the same effect" if is_harmless else "what is sent is not this JSON"
        message = f"the shell would eat the patch's double quotes; {harm}. Put the whole patch in single quotes."
        faults.append(("shell-quoting", "note" if is_harmless else "error", message))
        # What ran together is no patch, and the typed text says more than a guess from it would.
        body = meant if passed is None or re.search(r"\{\w+:\S", sent.body) else body
    type = override or _TYPES.get(sent.stated)
    is_scim = sent.stated == "application/scim+json"
    value = at(Parsed(body).values, 0) if type or is_scim else None
    if format := SCIM if is_scim and not is_op_list(value) else other_format(value):
        return [Found("", partial(decline, source.name, format))]
    if type in ("merge", "strategic") and not override and (is_op_list(value) or is_op_list([value])):
        stated = f"the type is {type}" + ", kubectl's default" * (sent.is_kubectl and type == "strategic")
        wanted = "--type json" if sent.is_kubectl else "Content-Type: application/json-patch+json"
        faults.append(("not-delivered", "error", f"the body is a JSON Patch, but {stated}. Send it with {wanted}."))
        type = "json"
    found = [Found("", partial(open_whole, body))] if type in ("merge", "strategic") else find_patches(body)
    if type is None:
        [found] = patches_for([document], body, found)
    if type == "json" and found[0].pointer:
        message = "the type is JSON Patch, which is a bare list of ops, but the body wraps them. Send only the list."
        faults.append(("not-delivered", "error", message))
    faults += [("not-delivered", *each) for each in _refusals(sent)]
    findings = [Finding(None, text, where=where, rule=rule, severity=severity) for rule, severity, text in faults]
    return [each._replace(type=type, findings=findings) for each in found]


def _refusals(sent: Sent) -> Iterator[tuple[Severity, str]]:
    if not (sent.meant or sent.quoting or is_strict_json(sent.body)):
        if not sent.is_kubectl:
            yield "warning", "the body is not strict JSON, which most servers refuse."
        elif sent.body.lstrip().startswith("{"):
            yield "error", "kubectl takes a patch that starts with { as strict JSON, and this is not."
    if sent.stated not in _TYPES and re.search(r"/(api/v1|apis/[\w.-]+/v\w+)/namespaces/", sent.url):
        types = ", ".join(name for name in _TYPES if "/" in name)
        yield "warning", f"a Kubernetes API server refuses a patch unless its Content-Type is one of {types}."


def _body(source: Source, start: int, sent: Sent, text: str) -> Source:
    keeps_lines = text.count("\n") == source.text.count("\n", sent.start, sent.end)
    respell = partial(_respelled, source, start, sent)
    embedding = Embedding(source, sent.start, sent.end, "lines" if keeps_lines else "bare", False, text, (), respell)
    body = Source.of_text(source.name, text, embedding)
    command = f"{source.text[start : sent.start]} {source.text[sent.end : source.line_end(sent.end)]} {sent.url}"
    body.is_for_secret = bool(re.search(r"(?i)(?:\s|/)secrets?[\s/]", command))
    return body


def _respelled(source: Source, start: int, sent: Sent, body: str) -> str:
    spelling = sent.respell(body)
    again = _sent_at(source.revised(source.text[: sent.start] + spelling + source.text[sent.end :]), start)
    reads_back = again and (again.body.rstrip(), again.stated, again.url) == (body.rstrip(), sent.stated, sent.url)
    if not reads_back or not (is_strict_json(body) or (sent.is_kubectl and not body.startswith("{"))):
        raise InputError(f"{source.name} would not send the patch that is shown; make the change by hand")
    return spelling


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
