"""The messages in a stream or a log: the patches and snapshots that each holds, and where each one ends."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from jpdebug.forms.logs import printed_values
from jpdebug.model.values import ABSENT, Json, at, children, read_decimal, read_integer
from jpdebug.model.words import clip, printable
from jpdebug.text.inner_text import from_base64
from jpdebug.text.patch import is_op_list

Kind = Literal["json", "merge", "strategic", "snapshot", "put", "start", "offer", "unreadable"]
"""A put or the start of a run sets the state whatever it was, and an offer only if there is none yet."""

TIME = re.compile(r"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?")
_SEQUENCE_KEYS = ("seq", "sequence", "seqNo", "seq_no", "sequenceNumber", "sequence_number")
_TIME_KEYS = ("timestamp", "ts", "time", "@timestamp")
_SENDER_KEYS = ("sender", "client", "clientId", "client_id", "user", "author", "actor", "from")
_DOCUMENT_KEYS = ("docId", "doc_id", "documentId", "document_id")
_STATE_KEYS = ("snapshot", "state", "content", "document", "doc", "data", "payload", "value")
_PATCH_KEYS = ("delta", "patch", "ops")
_PAIR = re.compile(r'(\w+)[=:] ?"?([\w.@/-]+)')
_IS_ABOUT_STATE = re.compile(r"""(?i)\bop\\?"\s*:|\{\s*'?op'?:|delta\\?"\s*:\s*\[|patch\\?"\s*:|snapshot""")
_UNDOES = re.compile(r"(?i)inverse|undo|revers|revert|rollback|rawEvent")
_AG_UI = re.compile(
    r"RAW|CUSTOM|RUN_(STARTED|FINISHED|ERROR)|STEP_(STARTED|FINISHED)|(REASONING|THINKING|SUBAGENT)_\w+"
)
"""Types of AG-UI event that carry no change of the state. Other protocols use some of these words, in lower case."""
_CHAT_TYPES = ("messages", "text_message", "tool_call")
"""What an agent says, which may well quote a patch."""


class Content(NamedTuple):
    kind: Kind
    value: Json = None
    channel: str = ""
    """Which document it is for, where a capture has several."""
    is_truncated: bool = False
    """It is unreadable only because it stops early, so the rest may still come."""

    @property
    def is_about_state(self) -> bool:
        """Tell whether it counts as a message. For an unreadable one, `value` says whether it names a patch."""
        return self.kind != "unreadable" or bool(self.value)


class Labels(NamedTuple):
    time: str | None = None
    sequence: int | None = None
    sender: str | None = None


def _refuse(word: str) -> None:
    raise ValueError(word)


_DECODER = json.JSONDecoder(parse_float=read_decimal, parse_int=read_integer, parse_constant=_refuse)


def value_of(text: str) -> Json:
    """Decode a text, or return ABSENT if it is not one JSON value."""
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return ABSENT


def _is_at_end(error: Exception) -> bool:
    """Tell whether the decoder ran out of text, perhaps within a string, a number or a word such as `true`."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    rest = error.doc[error.pos :].strip()
    return error.msg.startswith("Unterminated string") or bool(re.fullmatch(r"[\w.+\\-]*", rest))


def read_text(text: str, event: str = "") -> tuple[list[Content], Labels]:
    """Return the patches and snapshots in one line or one event's data, and the labels that stand beside them."""
    if (value := value_of(text)) is not ABSENT:
        if value == []:
            return [Content("json", [])], Labels()
        return list(contents(value, event)), _labels(value)
    found: list[Content] = []
    members: dict[str, Json] = {}
    words, position = "", 0
    for printed in printed_values(text, _DECODER):
        if printed.error:
            names_patch = bool(_IS_ABOUT_STATE.search(text))
            return [Content("unreadable", names_patch, is_truncated=_is_at_end(printed.error))], Labels()
        before, position = text[position : printed.start], printed.end
        words += before
        value = printed.value if printed.spelling == "json" else printed.text
        if not _UNDOES.search(before[-20:]):
            is_snapshot = re.search(r"(?i)snapshot\W*(\w+=\S+\W*)*$", before[-80:])
            found += contents(value, "snapshot" if is_snapshot else event)
            if isinstance(value, dict):
                members |= value
    words += text[position:]
    members.update(_PAIR.findall(words))
    if time := TIME.search(words):
        members["timestamp"] = time[0]
    channel = _first(members, _DOCUMENT_KEYS)
    return [each._replace(channel=each.channel or channel or "") for each in found], _labels(members)


def contents(value: Json, event: str = "", channel: str = "", depth: int = 0) -> Iterator[Content]:
    """Yield the patches and snapshots in a value, however they are wrapped."""
    if is_op_list(value):
        yield Content("json", value, channel)
    elif isinstance(value, str):
        text = from_base64(value) or value
        if '"op' in text or '"snapshot' in text:
            inner = (each for each in read_text(text, event)[0] if each.kind != "unreadable" or text[:1] in "[{")
            yield from (each._replace(channel=each.channel or channel, is_truncated=False) for each in inner)
    elif isinstance(value, dict):
        yield from _in_envelope(value, event, _first(value, _DOCUMENT_KEYS) or channel, depth)
    elif isinstance(value, list) and event.lower().endswith("snapshot"):
        yield Content("snapshot", value, channel)
    elif depth < 6:
        for _, child in children(value):
            yield from contents(child, "", channel, depth + 1)


def _in_envelope(envelope: dict[str, Json], event: str, channel: str, depth: int) -> Iterator[Content]:
    type = _first(envelope, ("type", "event")) or ""
    own = type.lower()
    name = own if "snapshot" in own or own.startswith(("activity", *_CHAT_TYPES)) else event.lower() or own
    if name.startswith("activity"):  # AG-UI patches each activity apart from the state
        channel = _first(envelope, ("messageId", "message_id")) or channel
    run_input = envelope.get("input") if type == "RUN_STARTED" else envelope
    if type == "RUN_STARTED" or (not type and _is_run_input(envelope)):
        if (state := at(run_input, "state")) not in (ABSENT, None):
            yield Content("start", state, channel)
        return
    if name.startswith(_CHAT_TYPES) or _AG_UI.fullmatch(type or event):
        return
    if type in ("STATE_DELTA", "ACTIVITY_DELTA"):  # its other members are notes about the change
        envelope = {key: envelope[key] for key in _PATCH_KEYS if key in envelope} or envelope
    if name.endswith("snapshot") or (not name and isinstance(envelope.get("snapshot"), dict | list)):
        keys = _STATE_KEYS if name == own else ("snapshot",)
        state = next((envelope[key] for key in keys if key in envelope), ABSENT if name == own else envelope)
        if state is not ABSENT:
            yield from (each for key in _PATCH_KEYS for each in contents(envelope.get(key), "", channel))
            yield Content("offer" if envelope.get("replace") is False else "snapshot", state, channel)
    elif depth == 0 and "op" in envelope and "path" in envelope:
        yield Content("json", [envelope], channel)
    elif depth < 6:
        for key, child in envelope.items():
            if key in _PATCH_KEYS and _may_be_op_list(child):
                yield Content("json", child, channel)
            elif key in _PATCH_KEYS and isinstance(child, dict) and {"op", "path"} <= child.keys():
                yield Content("json", [child], channel)
            elif isinstance(child, dict | list | str) and not _UNDOES.search(key):
                yield from contents(child, "", channel, depth + 1)


def _may_be_op_list(value: Json) -> bool:
    return isinstance(value, list) and (not value or _is_attempt(value[0]))


def _is_run_input(envelope: dict[str, Json]) -> bool:
    """Tell whether this is what a client sends to begin an AG-UI run."""
    has_ids = any({thread, run} <= envelope.keys() for thread, run in (("threadId", "runId"), ("thread_id", "run_id")))
    return has_ids and "state" in envelope and envelope.keys().isdisjoint(_PATCH_KEYS)


def _is_attempt(op: Json) -> bool:
    """Tell whether a value is meant as an op. A malformed op must fail, and not pass for something else."""
    return at(op, "op") is not ABSENT or at(op, "path") is not ABSENT


def _first(members: dict[str, Json], keys: tuple[str, ...]) -> str | None:
    """Return the first of some members that holds text or a number, made fit to show."""
    for key in keys:
        if key in members and isinstance(members[key], str | int | float):
            return clip(printable(str(members[key])), 80)
    return None


def sequence_number(text: str | None) -> int | None:
    """Read a sequence number. A long one is a clock's reading, in which gaps mean nothing."""
    return int(text) if text and text.isdecimal() and len(text) < 10 else None


def _labels(value: Json) -> Labels:
    if not isinstance(value, dict):
        return Labels()
    sequence = sequence_number(_first(value, _SEQUENCE_KEYS))
    return Labels(_first(value, _TIME_KEYS), sequence, _first(value, _SENDER_KEYS))


Receiver = Callable[[int, list[Content], Labels], None]
"""Takes a line's number and what it holds, which may be nothing."""


class LineReader:
    """Splits Server-Sent Events, NDJSON or log lines into messages, as far as they have been written."""

    def __init__(self, receive: Receiver) -> None:
        self._receive = receive
        self._number = 0
        self._unended = b""
        self._data: list[str] = []
        self._data_line = 0
        self._fields: dict[str, str] = {}
        self._indented: list[str] = []
        """The lines so far of a value that was printed over several."""
        self._broken: tuple[int, list[Content]] | None = None
        """A line that stops early. It is damaged if another follows, and half written if none does."""

    @property
    def half_written(self) -> int | None:
        """Return the line at which the text breaks off, if it does."""
        if self._indented:
            return self._number + 1 - len(self._indented)
        if self._broken:
            return self._broken[0]
        last = self._unended.decode(errors="replace").removeprefix("data:")
        if not _stops_early("\n".join([*self._data, last])):
            return None
        return self._data_line if self._data else self._number + 1

    def read(self, data: bytes) -> None:
        lines = (self._unended + data).splitlines(keepends=True)
        self._unended = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        for line in lines:
            self._number += 1
            self._take(line.decode(errors="surrogateescape").rstrip("\r\n"))
        self._take_what_is_whole()

    def _take_what_is_whole(self) -> None:
        """Pass on the last message if it is whole, without waiting for its line break or blank line."""
        last = self._unended.decode(errors="surrogateescape")
        is_data = last.startswith("data:")
        text = "\n".join([*self._data, last[5:]]) if is_data else last
        text = "\n".join([*self._indented, text])
        if last and self._is_message(text):
            self._number += 1
            self._take(last.rstrip("\r"))
            self._number -= 1
            self._unended = b":"  # the rest of this line is then a comment
        data = "\n".join(self._data)
        if self._data and (value_of(data) is not ABSENT or self._is_message(data)):
            self._dispatch()

    def _is_message(self, text: str) -> bool:
        """Tell whether a text is a whole message, or one so damaged that no more text could mend it."""
        found = read_text(text, self._fields.get("event", ""))[0]
        return any(each.is_about_state and not each.is_truncated for each in found)

    def _take(self, line: str) -> None:
        if self._indented and self._goes_on_with(line):
            return
        field, _, value = line.partition(":")
        if not line:
            self._dispatch()
            self._fields = {}
        elif field == "data":
            if len(self._data) == 1 and value_of(self._data[0]) is not ABSENT:  # grep drops the blank lines
                self._dispatch()
                self._fields = {}
            self._data_line = self._data_line if self._data else self._number
            self._data.append(value.removeprefix(" "))
        elif field in ("event", "id", "retry"):
            self._fields[field] = value.removeprefix(" ")
        elif line.rstrip().endswith(("[", "{")):
            self._indented = [line]
        elif field:
            self._pass_on(self._number, line)

    def _goes_on_with(self, line: str) -> bool:
        """Add a line to a value that is printed over several, and tell whether it belongs to that value."""
        first = self._number - len(self._indented)
        belongs = line[:1] in (" ", "\t", "]", "}")
        if belongs:
            self._indented.append(line)
        if not belongs or (line[0] in "]}" and not line.rstrip().endswith(("[", "{", ","))):
            text, self._indented = "\n".join(self._indented), []
            self._pass_on(first, text)
        return belongs

    def _dispatch(self) -> None:
        """Pass on the event whose data lines have been collected."""
        sequence = sequence_number(self._fields.get("id"))
        if self._data:
            text, self._data = "\n".join(self._data), []
            self._pass_on(self._data_line, text, self._fields.get("event", ""), sequence)
        elif sequence is not None:
            self._receive(self._number, [], Labels(sequence=sequence))

    def _pass_on(self, line: int, text: str, event: str = "", sequence: int | None = None) -> None:
        found, labels = read_text(text, event)
        if labels.sequence is None:
            labels = labels._replace(sequence=sequence)
        if self._broken:
            self._receive(*self._broken, Labels())
            self._broken = None
        wanted = [each for each in found if each.is_about_state]
        # grep ends a half-written line too. But one that ends in a bracket more likely lacks a character.
        if len(found) == 1 and found[0].is_truncated and not text.rstrip().endswith(("]", "}")):
            self._broken = line, wanted
        else:
            self._receive(line, wanted, labels)


def _stops_early(text: str) -> bool:
    return text.rstrip().endswith(("[", "{")) or any(each.is_truncated for each in read_text(text)[0])
