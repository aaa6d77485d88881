"""A pasted command or HTTP request as a patch. Only its body is ever shown."""

import json
import re
from collections.abc import Iterator
from functools import partial

from jpdebug.engine.stage import StageType
from jpdebug.forms.commands import Sent, command_at, everything_sent, quoting_finding, request_at
from jpdebug.forms.holders import patches_for
from jpdebug.forms.patch_file import Found, find_patches, open_whole
from jpdebug.forms.table import Documents, Given, Pairing
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.finding import Finding, Severity
from jpdebug.model.values import Json, at, children, equal
from jpdebug.text.json_reader import TYPOGRAPHIC_QUOTES, is_strict_json
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import SCIM, decline, is_op_list, other_format
from jpdebug.text.source import Embedding, Source

_TYPES: dict[str, StageType] = {
    "json": "json",
    "merge": "merge",
    "strategic": "strategic",
    "application/json-patch+json": "json",
    "application/merge-patch+json": "merge",
    "application/strategic-merge-patch+json": "strategic",
}
_SAME_IN_A_SCALE = {"op", "add", "replace", "test", "path", "value", "spec", "replicas"}
"""A patch with only these words does to an object what it does to the object's Scale."""
_WRAPPED_BASE64 = r'(?s)\A[\s\[]*\{.*?":\s*"(?:[A-Za-z0-9+/]{60,76}\r?\n)+[A-Za-z0-9+/=]*"'
"""JSON with a string that has several lines of base64."""


def read_patches(source: Source, given: Given, documents: Documents) -> Pairing:
    """Return a patch for each command or request that sends a body. --type overrides the type that it states."""
    sending = list(everything_sent(source))
    if not sending:
        raise InputError(f"{source.name} is a command or a request, but jpdebug finds no -p, data or body in it")
    request = given.request
    picks_ops = request.patch_at is not None and not re.fullmatch(r"/\d+/?", request.patch_at)
    named = [[each for each in documents.values if sent.address and sent.address.names(each)] for _, sent in sending]
    patches = []
    for document in documents.values:
        own = []
        for number, (start, sent) in enumerate(sending):
            if named[number] and not request.select and not any(each is document for each in named[number]):
                continue
            prefix = f"/{number}" if len(sending) > 1 else ""
            for found in _opened(source, start, sent, request.type, None if picks_ops else document):
                own.append(_addressed(source, sent, found._replace(pointer=prefix + found.pointer), document))
        patches.append(own)
    return Pairing.of_alternatives(patches)


def _addressed(source: Source, sent: Sent, found: Found, document: Json) -> Found:
    """Add to a patch where it is sent, and a warning if that is not the document."""
    if not sent.address:
        return found
    if mismatch := sent.address.mismatch(document):
        finding = _undelivered("other-object", "warning", f"{mismatch}. So it would not change this document.")
        return found._replace(findings=[*found.findings, finding._replace(where=source.location(sent.start))])
    is_for_scale = sent.address.delivery.subresource == "scale" and at(document, "kind") != "Scale"
    if is_for_scale and not set(re.findall(r"[A-Za-z]+", sent.body)) <= _SAME_IN_A_SCALE:
        reason = "it is sent to the scale subresource, so it patches a Scale and not this object"
        raise NotExamined(f"{reason}; give the output of kubectl get --subresource=scale as the document", source.name)
    return found._replace(delivery=sent.address.delivery)


def _sent_at(source: Source, start: int) -> Sent | None:
    return (request_at if source.text[start].isupper() else command_at)(source, start)


def _opened(source: Source, start: int, sent: Sent, override: StageType | None, document: Json) -> list[Found]:
    """Open one body. With a document, ops inside the body may turn out to be a value in a merge patch for it."""
    place = source.place(sent.start)
    if "apply-patch" in sent.stated or (sent.is_kubectl and sent.stated not in _TYPES):
        raise InputError(f"{place}: the type that it states is none of json, merge and strategic")
    if sent.body.startswith(TYPOGRAPHIC_QUOTES):
        problem = f"the patch begins with the typographic quote {sent.body[0]}, which a shell takes for a letter"
        raise InputError(f"{place}: {problem}; put the patch between plain single quotes")
    if re.search(_WRAPPED_BASE64, sent.body):
        problem = "a string has line breaks in it, which JSON does not allow. It looks like wrapped base64"
        raise InputError(f"{place}: {problem}, so encode it again with base64 -w0")
    body = _body(source, start, sent, sent.body)
    findings = list(sent.quoting)
    if sent.meant:
        body, finding = _with_quotes_eaten(sent, body, _body(source, start, sent, sent.meant))
        findings.append(finding)
    type = override or _TYPES.get(sent.stated)
    is_scim = sent.stated == "application/scim+json"
    value = Parsed(body).value(0) if type or is_scim else None
    format = SCIM if is_scim and not is_op_list(value) else other_format(value)
    if format:
        return [Found("", partial(decline, source.name, format))]
    is_sent_as_merge = type in ("merge", "strategic") and not override
    if is_sent_as_merge and (is_op_list(value) or is_op_list([value])):
        stated = "strategic, kubectl's default" if sent.is_kubectl and type == "strategic" else type
        wanted = "--type json" if sent.is_kubectl else "Content-Type: application/json-patch+json"
        message = f"the body is a JSON Patch, but the type is {stated}. Send it with {wanted}."
        findings.append(_undelivered("wrong-type", "error", message))
        type = "json"
    found = [Found("", partial(open_whole, body))] if type in ("merge", "strategic") else find_patches(body)
    if type is None:
        [found] = patches_for([document], body, found)
    if type == "json" and found[0].pointer:
        message = "the type is JSON Patch, which is a bare list of ops, but the body wraps them. Send only the list."
        findings.append(_undelivered("wrapped-ops", "error", message))
    findings = [finding._replace(where=source.location(sent.start)) for finding in [*findings, *_refusals(sent)]]
    return [each._replace(type=type, findings=findings) for each in found]


def _with_quotes_eaten(sent: Sent, passed: Source, meant: Source) -> tuple[Source, Finding]:
    """Choose between the body that the shell passes on and the one that was typed, and say what the shell does."""
    try:
        values = Parsed(passed).values
    except InputError:
        values = None
    is_same = values is not None and equal(values, Parsed(meant).values)
    is_harmless = is_same and sent.is_kubectl and not sent.body.startswith("{")
    harm = "kubectl reads the rest as YAML, to the same effect" if is_harmless else "what is sent is not this JSON"
    message = f"the shell would eat the patch's double quotes; {harm}. Put the whole patch in single quotes."
    finding = quoting_finding("eaten-quotes", "note" if is_harmless else "error", message)
    # What ran together is no patch, and the typed text says more than a guess from it would.
    if values is None or re.search(r"\{\w+:\S", sent.body):
        return meant, finding
    return passed, finding


def _undelivered(variant: str, severity: Severity, message: str) -> Finding:
    return Finding(None, message, rule="not-delivered", severity=severity, variant=variant)


def _refusals(sent: Sent) -> Iterator[Finding]:
    """Yield the reasons for which kubectl or a server would refuse the body."""
    if not (sent.meant or sent.quoting or is_strict_json(sent.body)):
        if not sent.is_kubectl:
            yield _undelivered("loose-json", "warning", "the body is not strict JSON, which most servers refuse.")
        elif sent.body.lstrip().startswith("{"):
            message = "kubectl takes a patch that starts with { as strict JSON, and this is not."
            yield _undelivered("loose-json", "error", message)
    is_for_kubernetes = re.search(r"/(api/v1|apis/[\w.-]+/v\w+)/namespaces/", sent.url)
    if is_for_kubernetes and _tests_for_markup(sent.body):
        message = "an API server compares a test's value letter by letter, and keeps &, < and > as escapes,"
        message += r" so this test fails there. Write \u0026, \u003c and \u003e, or send the patch with kubectl."
        yield _undelivered("unescaped-test", "warning", message)
    if is_for_kubernetes and sent.stated not in _TYPES:
        types = ", ".join(name for name in _TYPES if "/" in name)
        message = f"a Kubernetes API server refuses a patch unless its Content-Type is one of {types}."
        yield _undelivered("content-type", "warning", message)


def _tests_for_markup(body: str) -> bool:
    """Tell whether a test op's value has &, < or >, and the text does not escape them."""
    if not is_strict_json(body) or re.search(r"(?i)\\u00(26|3c|3e)", body):
        return False
    tests = [op for _, op in children(json.loads(body)) if at(op, "op") == "test"]
    return any(re.search("[&<>]", json.dumps(op.get("value"))) for op in tests)


def _body(source: Source, start: int, sent: Sent, text: str) -> Source:
    """Return a body as a text of its own, whose edits are written back into the command."""
    keeps_lines = text.count("\n") == source.text.count("\n", sent.start, sent.end)
    respell = partial(_respelled, source, start, sent)
    embedding = Embedding(source, sent.start, sent.end, "lines" if keeps_lines else "bare", False, text, (), respell)
    command = f"{source.text[start : sent.start]} {source.text[sent.end : source.line_end(sent.end)]} {sent.url}"
    is_for_secret = bool(re.search(r"(?i)(?:\s|/)secrets?[\s/]", command))
    return embedding._replace(is_for_kubectl=sent.is_kubectl, is_for_secret=is_for_secret).source()


def _respelled(source: Source, start: int, sent: Sent, body: str) -> str:
    """Spell a new body for the command, and refuse if the command would then send anything else."""
    spelling = sent.respell(body)
    again = _sent_at(source.spliced(sent.start, sent.end, spelling), start)
    reads_back = again and (again.body.rstrip(), again.stated, again.url) == (body.rstrip(), sent.stated, sent.url)
    may_be_yaml = sent.is_kubectl and not body.startswith("{")
    if not reads_back or not (is_strict_json(body) or may_be_yaml):
        raise InputError(f"{source.name} would not send the patch that is shown; make the change by hand")
    return spelling
