"""Cheap signs of the forms whose readers load only when they are needed."""

import re
from collections.abc import Sequence
from typing import Literal

from jpdebug.model.values import Json
from jpdebug.text.source import Source

PROMPT = r"(?:[$%>][ ]+|PS\b[^>\n]*>[ ]*|[A-Z]:\\[^>\n]*>[ ]*|\[?[\w.-]+@[^$#\n]*[$#][ ]+)?"
PROGRAM = r"""(?x: (?:(?:sudo|microk8s|k3s|env|time|if|then|else|do|\w+=\S*)[ ]+)*+ (?:/[\w/]+/)?
    (?P<command> (?:kubectl|oc|curl|wget)(?:\.exe)?[ ] ) )"""
REQUEST = r"(?P<request>(?:PATCH|POST|PUT)[ ](?:/|https?:|\{\{)\S*(?:[ ]HTTP/[\d.]+)?[ ]*\r?$)"
_EARLIER_COMMANDS = r"(?:[a-z][^\n:#'\"&;]*+(?:&&|;)[ ]*)*?"
_START = rf"(?m)(?:\A\s*|^)(?:{PROMPT}{_EARLIER_COMMANDS}{PROGRAM}|{REQUEST})"
# A name, and then an option, a URL, a quote or a continuation, before any colon that would end a YAML key.
_ANY_COMMAND = rf"""(?mx) (?:\A\s*|^) {PROMPT} (?P<name> [./~$]*+[A-Za-z][\w./\\=$-]*+ ) [ (]
    (?:(?!:\s|\s\#).){{0,500}}? (?: (?<=[ ])--?[A-Za-z] | :// | (?<=[ =(])['"] | [ ][\\^`]\r?$ | (?i:authorization) )"""
_CREDENTIALS = r"(?i)authorization|bearer|token|cookie|passw|api.?key|-key:|secret|://[^/\s]*@|\s(?:-u|--user|-b)\b"


def is_pasted(source: Source) -> bool:
    """Say whether a text holds a known command or an HTTP request, and mark it if no error may quote it."""
    signs = ("kubectl ", "kubectl.exe", "oc ", "oc.exe", "curl", "wget", "PATCH ", "POST ", "PUT ")
    if source.begins_as_json or not any(map(source.mentions, signs)):
        return False
    found = bool(re.search(_START, source.text))
    if (found or source.mentions("curl") or source.mentions("wget")) and re.search(_CREDENTIALS, source.text):
        source.may_meet_secret = True
    return found


def begins_as_command(source: Source) -> bool:
    """Say whether a known command comes first, apart from the lines that set a script up."""
    setting_up = r"(?m)\A(?:(?:set|export|cd) [^&;\n]*\n|\w+=\S*\r?\n|\s*\n)+"
    match = re.match(_START, re.sub(setting_up, "", source.text[:10_000]))
    return bool(match and match["command"])


def command_in(text: str) -> int | None:
    """Find the first line that has the shape of a command, whatever its program."""
    match = re.search(_ANY_COMMAND, text)
    return match.start("name") if match else None


def may_be_admission(source: Source) -> bool:
    if any(map(source.mentions, ("admission.k8s.io/", "audit.k8s.io/", "AdmissionReview", "requestObject"))):
        return True
    return source.mentions("patchType") or (source.mentions("allowed") and any(map(source.mentions, ("uid", "patch"))))


def is_plain_object(values: Sequence[Json]) -> bool:
    """One object that is no review, event or list of them. Telling so spares searching its text."""
    signs = ("auditID", "annotations", "items", "patch", "request", "requestObject", "response")
    if len(values) != 1 or not isinstance(value := values[0], dict):
        return False
    return value.get("kind") != "AdmissionReview" and not any(sign in value for sign in signs)


Form = Literal["har", "events", "json lines", "log", "log or yaml"]


def form_of(source: Source) -> Form | None:
    is_wide = b"\0" in source.data[:4]
    head = (source.text[:4000] if is_wide else source.data[:4000].decode(errors="replace")).lstrip("\ufeff \r\n")
    if head.startswith(("{", "[")) and not re.match(r"\[[\w ]", head.replace("[ {", "[{", 1)):
        if re.match(r'\{\s*"log"\s*:\s*\{', head) and source.mentions('"entries"'):
            return "har"
        # The first line must close what it opens, and unless the text is still coming, another must follow.
        data = source.text.encode() if is_wide else source.data
        end = data.find(b"\n", len(data[:100]) - len(data[:100].lstrip()))
        has_more = source.pipe or data[end : end + 100].strip()
        closes = end > 0 and data[max(end - 9, 0) : end].rstrip().endswith((b"}", b"]"))
        return "json lines" if closes and has_more else None
    if re.match(
        r"(?:(?:event|id|retry|):.*[\r\n]+|HTTP/(?:.+\n)+\r?\n)*data:.*[\r\n]*(?:(?:data|event|id|retry|):|\Z)", head
    ):
        return "events"
    if re.match(r"""-|#|//|/\*|%|["']|```|(\$ )?(kubectl|oc|curl)\b|PATCH \S+ HTTP|\Z""", head):
        return None
    return "log or yaml" if re.match(r"[\w./-]+:(\s|\Z)", head) else "log"
