"""An HTTP Archive: each URL is a document, a GET is its snapshot, and a request with a patch is a message.

URLs often hold credentials, so each document is shown under a masked name.
"""

import binascii
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from jpdebug.forms.channels import Recording
from jpdebug.forms.messages import Content, Labels, LineReader, contents, read_text, sequence_number, value_of
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, Json, at, children
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

_PATCH_KINDS = ("json", "merge", "strategic", "unreadable")
_NO_DATA = "the HAR lists a stream's events without their data, which Chrome exports only with sensitive data"
_CALL_OPTIONS = ("fieldManager", "fieldValidation", "timeout", "pretty", "_")
_CREDENTIAL = re.compile(
    r"(token|secret|password|passwd|credentials?|signature|jwt|api_?key)$|(^|_)(o?auth|authorization|pwd|sig|x_amz)(_|$)"
)
_CREDENTIAL_OR_NAME = re.compile(r"session|(^|_)(key|code|sid)$")
_RANDOM = re.compile(
    r"""(?x) (?=[A-Za-z]*\d) [A-Za-z\d]{12}        # 12 characters with a digit,
    | [A-Za-z\d]{24}                               # or 24 with no separator,
    | (?=[\w-]*[a-z]) (?=[\w-]*[A-Z]) [\w-]{20}    # or 20 in both cases"""
)


class _Arrival(NamedTuple):
    """A request, an answer, or one message of a stream."""

    found: list[Content]
    labels: Labels
    time: float = 0
    """In seconds since 1970, for a message that has a time of its own."""
    is_sent: bool = False


def read_har(recording: Recording) -> None:
    """Fill a recording with the messages of its archive, in order of time."""
    parsed = _parsed(recording.source)
    recording.tail = None  # An archive is one JSON text, so it cannot grow.
    entries = at(parsed.values, 0, "log", "entries")
    entries = entries if isinstance(entries, list) else []
    starts = _starts(entries)
    order = sorted(range(len(entries)), key=lambda index: starts[index] if starts else 0)
    urls = [_text(entries[index], "request", "url") for index in order]
    documents = _documents_of(urls)
    timed: list[tuple[float, int, str, _Arrival]] = []
    for index, document in zip(order, documents, strict=True):
        line = parsed.line(0, ("log", "entries", index))
        time = starts[index] if starts else 0
        for arrival in _arrivals(entries[index], recording, document, line):
            time = max(time, arrival.time) if starts else 0
            timed.append((time, line, document, arrival))
    unechoed: defaultdict[str, list[Content]] = defaultdict(list)
    for _, line, document, arrival in sorted(timed, key=lambda each: each[0]):
        found = _without_echoes(arrival, unechoed[document])
        found = [each._replace(channel=f"{document}#{each.channel}" if each.channel else document) for each in found]
        recording.receive(line, found, arrival.labels)
    _name_channels(recording, list(zip(urls, documents, strict=True)))
    if not any(channel.stages for channel in recording.channels.values()) and any(map(_lacks_data, entries)):
        raise InputError(f"{recording.source.name} has nothing to replay: {_NO_DATA}")


def _parsed(source: Source) -> Parsed:
    """Parse an archive. An error must not quote the text, which is full of tokens and cookies."""
    try:
        return Parsed(source)
    except InputError as error:
        raise InputError(str(error), details=["The line is not shown, since it may hold a credential."]) from None


def _starts(entries: list[Json]) -> list[float]:
    """Return when each entry began, since entries need not be sorted, or nothing if one does not say."""
    try:
        return [datetime.fromisoformat(_text(entry, "startedDateTime")).timestamp() for entry in entries]
    except ValueError:
        return []


def _arrivals(entry: Json, recording: Recording, document: str, line: int) -> Iterator[_Arrival]:
    """Yield what one entry sent, and then what it received."""

    def remark(variant: str, text: str) -> None:
        recording.channel(document).findings.append(recording.remark(variant, line, text))

    status = at(entry, "response", "status")
    labels = Labels(_text(entry, "startedDateTime") or None)
    sent = _sent(entry)
    is_get = _text(entry, "request", "method") == "GET"
    is_failed = isinstance(status, int) and (status >= 300 or status == 0)
    recorded = list(_recorded_by_chrome(entry))
    is_not_modified = is_get and status == 304
    if is_failed and not recorded and not is_not_modified:
        if any(each.kind in _PATCH_KINDS for each in sent):
            answer = f"was answered with status {status}" if status else "got no answer"
            remark("failed-request", f"a patch {answer}, so it is left out.")
        return
    if sent:
        yield _Arrival(sent, labels, is_sent=True)
    if "event-stream" in _text(entry, "response", "content", "mimeType") and (text := _response_text(entry)):
        streamed: list[_Arrival] = []
        reader = LineReader(lambda _, found, own_labels: streamed.append(_Arrival(found, own_labels)))
        reader.read(text.encode(errors="replace"))
        if reader.half_written and any(each.found for each in streamed):
            remark("half-written", "the last event of a stream is half written, so it is left out.")
        yield from streamed
    elif recorded:
        yield from recorded
    elif _lacks_data(entry):
        remark("no-data", f"{_NO_DATA}.")
    elif is_get and isinstance(state := value_of(_response_text(entry)), dict | list):
        # The server confirms a cached body with 304. One that it was not asked about may be stale.
        is_unconfirmed = bool(_text(entry, "_fromCache")) and status != 304
        yield _Arrival([Content("offer" if is_unconfirmed else "snapshot", state)], labels)


def _sent(entry: Json) -> list[Content]:
    """Return the patches, or the whole state, in a request's body."""
    method = _text(entry, "request", "method")
    body = value_of(_text(entry, "request", "postData", "text"))
    headers = (header for _, header in children(at(entry, "request", "headers")))
    named = [each for each in headers if _text(each, "name").lower() == "content-type"]
    type = (_text(entry, "request", "postData", "mimeType") or _text(at(named, 0), "value")).lower()
    if body is ABSENT:
        return [Content("unreadable")] if method == "PATCH" else []
    if "merge-patch" in type:
        return [Content("strategic" if "strategic" in type else "merge", body)]
    if "json-patch" in type:
        return [Content("json", body if isinstance(body, list) else [body])]
    if method == "PUT":
        return [Content("put", body)]
    kinds = ("json", "start") if method == "POST" else ("json",)
    if found := [each._replace(channel="") for each in contents(body) if each.kind in kinds]:
        return found
    return [Content("merge", body)] if method == "PATCH" and isinstance(body, dict) else []


def _response_text(entry: Json) -> str:
    text = _text(entry, "response", "content", "text")
    return _decoded(text) if at(entry, "response", "content", "encoding") == "base64" else text


def _decoded(text: str) -> str:
    try:
        return binascii.a2b_base64(text).decode()
    except ValueError:  # an image, say
        return ""


def _recorded_by_chrome(entry: Json) -> Iterator[_Arrival]:
    """Yield the messages of an EventSource or a WebSocket, which Chrome keeps beside the response."""
    for key in ("_eventSourceMessages", "_webSocketMessages"):
        for _, message in children(at(entry, key)):
            data, time = _text(message, "data"), at(message, "time")
            if not data:
                continue
            is_binary = at(message, "opcode") == 2
            found, labels = read_text(_decoded(data) if is_binary else data, _text(message, "eventName"))
            if labels.sequence is None:
                labels = labels._replace(sequence=sequence_number(_text(message, "eventId")))
            found = [each for each in found if each.is_about_state]
            seconds = time if isinstance(time, int | float) else 0
            yield _Arrival(found, labels, seconds, is_sent=at(message, "type") == "send")


def _lacks_data(entry: Json) -> bool:
    return any(at(message, "data") is ABSENT for _, message in children(at(entry, "_eventSourceMessages")))


def _without_echoes(arrival: _Arrival, unechoed: list[Content]) -> list[Content]:
    """Drop the patches that a server streams back to the client that sent them, which must not run twice."""
    if arrival.is_sent:
        unechoed += [each for each in arrival.found if each.kind == "json"]
        return arrival.found
    found = []
    for each in arrival.found:
        if each in unechoed:
            unechoed.remove(each)
        else:
            found.append(each)
    return found


def _documents_of(urls: Sequence[str]) -> list[str]:
    """Drop from each URL what may change between calls, such as a renewed token. The URLs are in order of time."""
    parts = [_split(url) for url in urls]
    values: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for address, query in parts:
        for name, value in query:
            values[address, name].append(value)
    ignored = {key for key, seen in values.items() if _is_about_the_call(key[1], seen)}
    first_spelling: dict[tuple[str, ...], str] = {}
    documents = []
    for address, query in parts:
        kept = [f"{name}={value}" for name, value in query if (address, name) not in ignored]
        spelling = f"{address}?{'&'.join(kept)}" if kept else address
        kept.sort(key=lambda pair: pair.partition("=")[0])
        documents.append(first_spelling.setdefault((address, *kept), spelling))
    return documents


def _split(url: str) -> tuple[str, list[tuple[str, str]]]:
    """Return the address of a URL, without a login or a session id, and its query parameters."""
    address, _, query = url.partition("#")[0].partition("?")
    address = re.sub(r"(?i);jsessionid=[^/;]*|(?<=//)[^/]*@", "", address)
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return address, [(name, value) for name, _, value in pairs]


def _is_about_the_call(name: str, values: list[str]) -> bool:
    """Tell whether a query parameter is an option or a credential, and so names no document."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).lower()
    if name in _CALL_OPTIONS or _CREDENTIAL.search(words) or all(re.match(r"eyJ[\w-]*\.", value) for value in values):
        return True
    if not _CREDENTIAL_OR_NAME.search(words):
        return False
    # `key=theme` names a document. A credential is long, and does not come back once it has been replaced.
    comes_back = len(list(groupby(values))) > len(set(values))
    return not comes_back and all(_RANDOM.search(value) for value in values)


def _name_channels(recording: Recording, requested: list[tuple[str, str]]) -> None:
    """Keep the documents that are patched, under names that are safe to show. --select takes the real URLs too."""
    patched = {document: channel for document, channel in recording.channels.items() if channel.has_patches}
    recording.channels = dict(zip(safe_names(list(patched)), patched.values(), strict=True))
    for name, (document, channel) in zip(recording.channels, patched.items(), strict=True):
        urls = {name, document, *(url for url, own in requested if own == document)}
        if (address := document.partition("?")[0]) not in patched:
            urls.add(address)
        channel.aliases = [*urls, *map(_path_of, urls)]


def safe_names(documents: Sequence[str]) -> list[str]:
    """Give each document a different name, which shows no parameter's value and nothing that looks random."""
    masked = [_masked(document) for document in documents]
    total, so_far = Counter(masked), Counter[str]()
    names = []
    for name in masked:
        so_far[name] += 1
        names.append(f"{name} ({so_far[name]})" if total[name] > 1 else name)
    return names


def _masked(document: str) -> str:
    address, query = _split(document)
    segments = address.split("/")
    for index in range(len(segments) - 1, 0, -1):
        if _CREDENTIAL.search(segments[index - 1].lower().replace("tokens", "token")):
            segments[index] = "*"
    shown = "/".join(_unless_random(re.sub(r"([;=]).*", r"\1*", segment)) for segment in segments)
    if query:
        shown += "?" + "&".join(f"{_unless_random(name)}=*" if value.strip("=") else "*" for name, value in query)
    _, mark, within = document.partition("#")
    return shown + mark + within


def _unless_random(word: str) -> str:
    return "*" if _RANDOM.search(word) else word


def _path_of(url: str) -> str:
    return "/" + url.partition("://")[2].partition("/")[2]


def _text(value: Json, *path: str) -> str:
    """Return the string at a path, or an empty one if there is none."""
    found = at(value, *path)
    return found if isinstance(found, str) else ""
