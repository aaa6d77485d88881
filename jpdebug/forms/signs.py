"""Cheap tests of which form a text has, for the table to ask before it imports a reader."""

import re
from collections.abc import Iterator
from typing import Literal

from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, Json, children
from jpdebug.text.json_reader import is_strict_json, strict
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import is_op, is_op_list, parse_patch_text
from jpdebug.text.source import Source

PROMPT = r"""(?x: (?: \([\w.-]+\)[ ] )?  # (venv)
    (?: [$%>][ ]+
      | PS\b[^>\n]*>[ ]*                 # PS C:\>
      | [A-Z]:\\[^>\n]*>[ ]*             # C:\>
      | \[?[\w.-]+@[^$#\n]*[$#][ ]+      # user@host:~$
      | [^\x00-\x7f\w] [^\n'"]{0,80}? [ ](?=(?:kubectl|k|oc|curl|wget)[ ])  # a symbol, such as an arrow
    )? )"""
PROGRAM = r"""(?x: (?: (?:sudo|microk8s|minikube|k3s|env|time|if|then|else|do|\w+=\S*
        | xargs (?: [ ]+ (?: -\S+ | \{\} | % | \d+ ) )* ) [ ]+ )*+
    (?: /[\w/]+/ )?  # its folder
    (?P<command> (?:kubectl|oc|curl|wget) (?:\.exe)? [ ]
      | (?: k | kc | kube[\w.-]+ | \$\{?KUBECTL\}? ) [ ]  # An alias of kubectl counts,
        (?= (?:[^\s:]+[ ]){0,6} patch[ ] )                # but only if the word patch follows.
    ) )"""
REQUEST = r"(?x: (?P<request> (?:PATCH|POST|PUT) [ ] (?:/|https?:|\{\{) \S* (?:[ ]HTTP/[\d.]+)? [ ]*\r?$ ) )"
_EARLIER_COMMANDS = r"(?:[a-z][^\n:#'\"&;]*+(?:&&|;)[ ]*)*?"
_KNOWN_COMMAND = rf"(?m)(?:\A\s*|^)(?:{PROMPT}{_EARLIER_COMMANDS}{PROGRAM}|{REQUEST})"
_ANY_COMMAND = rf"""(?mx) (?:\A\s*|^) {PROMPT} (?P<name> [./~$]*+ [A-Za-z] [\w./\\=$-]*+ ) [ (]
    (?: (?! :\s | \s\# ) . ){{0,500}}?  # Before a colon ends a YAML key, or a comment begins, there is
    (?: (?<=[ ]) --?[A-Za-z]            # an option,
      | ://                             # a URL,
      | (?<=[ =(]) ['"]                 # a quote,
      | [ ][\\^`]\r?$                   # the mark of a line that goes on,
      | (?i:authorization) )            # or a credential.
    """
_BARE_COMMAND = rf"""(?x: {PROMPT} [./~]* [a-z] [\w./-]* (?:[ ]\S+)*? [ ]  # A program's name is followed by
    (?: (?:patch|PATCH|PUT|POST) [ ]    # a verb that sends,
      | [\[{{]+ (?: ["'] | \w+$ )       # a JSON body,
      | [\w.:-]* / [\w.-]+ [ /]         # a path,
      | [\w.-]+ :?=                     # or a setting.
    ) )"""
_SPACED_KEY = r"(?m)^[ \t-]*+[^\s#][^\s:(]*+(?::\S*[^\s:])?[ \t(]"
"""A line with a space or a bracket before any colon that ends a key."""
_EVENT_STREAM = r"""(?x) (?: (?:event|id|retry|): .*[\r\n]+ | HTTP/ (?:.+\n)+ \r?\n )*  # other fields, or headers
    data: .*[\r\n]* (?: (?:data|event|id|retry|): | \Z )"""
_NO_LOG = r"""-|#|//|/\*|%|["']|```|(\$ )?(kubectl|oc|curl)\b|PATCH \S+ HTTP|\Z"""
"""How YAML, a comment, a string, a Markdown fence, a command or a request begins."""
_CREDENTIALS = r"(?i)authorization|bearer|token|cookie|passw|api.?key|-key:|secret|://[^/\s]*@|\s(?:-u|--user|-b)\b"


def is_pasted(source: Source) -> bool:
    """Tell whether a text holds a known command or an HTTP request, and mark it if no error may quote it."""
    signs = ("kubectl ", "kubectl.exe", "oc ", "oc.exe", "curl", "wget", " patch ", "PATCH ", "POST ", "PUT ")
    if source.begins_as_json or not any(map(source.mentions, signs)):
        return False
    found = bool(re.search(_KNOWN_COMMAND, source.text))
    may_send = found or source.mentions("curl") or source.mentions("wget")
    if may_send and re.search(_CREDENTIALS, source.text):
        source.may_meet_secret = True
    return found


def _begins_as_command(source: Source) -> bool:
    """Tell whether a known command comes first, apart from the lines that set a script up."""
    setting_up = r"(?m)\A(?:(?:set|export|cd) [^&;\n]*\n|\w+=\S*\r?\n|\s*\n)+"
    match = re.match(_KNOWN_COMMAND, re.sub(setting_up, "", source.text[:10_000]))
    return bool(match and match["command"])


def command_in(text: str) -> int | None:
    """Find the first line that has the shape of a command, whatever its program."""
    match = re.search(_ANY_COMMAND, text)
    return match.start("name") if match else None


def other_command(source: Source) -> int | None:
    """Find where a text holds a command in place of a patch."""
    # A patch that has no space or bracket in any key needs no second reading.
    if source.begins_as_json or not re.search(_SPACED_KEY, source.text):
        return None
    try:
        return _misread_command(parse_patch_text(source))
    except InputError:
        if re.search(r"(?i)authorization|bearer|cookie", source.text):
            source.may_meet_secret = True
        bare = re.match(rf"\s*(?P<name>{_BARE_COMMAND})", source.text)
        return bare.start("name") if bare else command_in(source.text)


def begins_as_other_command(document: Parsed) -> bool:
    """Tell whether a document is a command. Its keys may be anything, so the line must also have a URL or a token."""
    if document.format != "yaml":
        return False
    line = re.match(r"(?i)\s*.*(://|authorization|token).*", document.source.text)
    if not line or command_in(line[0]) is None:
        return False
    return _misread_command(document) is not None


def _misread_command(parsed: Parsed) -> int | None:
    """Find a command that YAML took for a key, or for one long string."""
    if parsed.format != "yaml":
        return None
    text = parsed.source.text
    for value in parsed.values:
        if isinstance(value, str) and re.match(r"\S+ ", value) and parsed.span(0).is_plain:
            return parsed.span(0).start
        for key in _keys(value):
            if " " not in key and "(" not in key:
                continue
            is_quoted = f'"{key}"' in text or f"'{key}'" in text
            if is_quoted or key not in text:
                continue
            is_new = not (parsed.source.patches and parsed.source.patches.mentions(key))
            is_bare_command = is_new and key in value and re.match(_BARE_COMMAND, key)
            if is_bare_command or command_in(key) is not None:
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


def mentions_gitops(source: Source) -> bool:
    """Tell whether a text names an API group of Flux or Argo CD."""
    return source.mentions("toolkit.fluxcd.io/") or source.mentions("argoproj.io/")


def holds_ops(parsed: Parsed) -> bool:
    return bool(parsed.values) and all(is_op_list(value) or is_op_list([value]) for value in parsed.values)


def is_case_file(parsed: Parsed) -> bool:
    return parsed.value(0, ("jpdebug",)) is not ABSENT


def may_be_admission(source: Source) -> bool:
    if any(map(source.mentions, ("admission.k8s.io/", "audit.k8s.io/", "AdmissionReview", "requestObject"))):
        return True
    return source.mentions("patchType") or (source.mentions("allowed") and any(map(source.mentions, ("uid", "patch"))))


def whole_lines(source: Source) -> Source:
    """Return an audit log without a last line that is still being written. Any other text stays as it is."""
    if b'"auditID"' not in source.utf8[:1000]:
        return source
    lines, _, last = source.utf8.rstrip().rpartition(b"\n")
    before = lines.rstrip().rpartition(b"\n")[2].decode(errors="replace")
    if last.startswith(b"{") and is_strict_json(before) and not is_strict_json(strict(last.decode(errors="replace"))):
        return Source(source.name, lines + b"\n", source.path)
    return source


def may_hold_requests(parsed: Parsed) -> bool:
    """Tell whether a document may be reviews or audit events. The text of one ordinary object is not searched."""
    members = ("auditID", "annotations", "items", "patch", "request", "requestObject", "response")
    if len(parsed.values) == 1 and isinstance(value := parsed.values[0], dict):
        is_ordinary = value.get("kind") != "AdmissionReview" and value.keys().isdisjoint(members)
        if is_ordinary:
            return False
    return may_be_admission(parsed.source)


def may_be_capture(source: Source) -> bool:
    """Tell whether a text looks like a stream of messages, and is no audit log and no script."""
    kind = capture_kind(source)
    if kind is None or may_be_admission(source):
        return False
    return kind != "log" or not _begins_as_command(source)


CaptureKind = Literal["har", "events", "json lines", "log", "log or yaml"]


def capture_kind(source: Source) -> CaptureKind | None:
    """Tell by its first lines which kind of capture a text may be."""
    data = source.utf8
    head = data[:4000].decode(errors="replace").lstrip("\ufeff \r\n")
    is_tagged = re.match(r"\[(?! \{)[\w ]", head)  # A log's line may begin with [INFO] or [12:00].
    if head.startswith(("{", "[")) and not is_tagged:
        if re.match(r'\{\s*"log"\s*:\s*\{', head) and source.mentions('"entries"'):
            return "har"
        # The first line must close what it opens, and unless the text is still coming, another must follow.
        end = data.find(b"\n", len(data[:100]) - len(data[:100].lstrip()))
        has_more = source.pipe or data[end : end + 100].strip()
        closes = end > 0 and data[max(end - 9, 0) : end].rstrip().endswith((b"}", b"]"))
        return "json lines" if closes and has_more else None
    if re.match(_EVENT_STREAM, head):
        return "events"
    if re.match(_NO_LOG, head):
        return None
    return "log or yaml" if re.match(r"[\w./-]+:(\s|\Z)", head) else "log"
