"""Finding a patch or a snapshot, and what is said about it, in an envelope or a line of a log."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from jpdebug.model.values import ABSENT, Json, at, children, read_decimal, read_integer
from jpdebug.model.words import clip, printable
from jpdebug.text.embedding import from_base64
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
_START = re.compile(r'\{\s*"|\[\s*\{|"(?=[\[{][\s{]*\\")|(?<![\w+/])W3si[\w+/]{20,}={0,2}')
_IS_ABOUT_STATE = re.compile(r"""(?i)\bop\\?"\s*:|\{\s*'?op'?:|delta\\?"\s*:\s*\[|patch\\?"\s*:|snapshot""")
_UNDOES = re.compile(r"(?i)inverse|undo|revers|revert|rollback|rawEvent")
_AG_UI = re.compile(
    r"RAW|CUSTOM|RUN_(STARTED|FINISHED|ERROR)|STEP_(STARTED|FINISHED)|(REASONING|THINKING|SUBAGENT)_\w+"
)
"""Types of AG-UI event that carry no change of the state. Other protocols use some of these words, in lower case."""
_TALK = ("messages", "text_message", "tool_call")
"""What an agent says, which may well quote a patch."""


class Content(NamedTuple):
    kind: Kind
    value: Json = None
    track: str = ""
    """Which document it is for, where a capture has several."""
    is_cut: bool = False
    """It is unreadable only because it stops early, so the rest may still come."""


class Labels(NamedTuple):
    time: str | None = None
    sequence: int | None = None
    sender: str | None = None


def _refuse(word: str) -> None:
    raise ValueError(word)


_DECODER = json.JSONDecoder(parse_float=read_decimal, parse_int=read_integer, parse_constant=_refuse)


def value_of(text: str) -> Json:
    """ABSENT if the text is not one JSON value."""
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return ABSENT


def _is_at_end(error: Exception) -> bool:
    """Whether the decoder ran out of text, perhaps within a string, a number or a word such as `true`."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    rest = error.doc[error.pos :].strip()
    return error.msg.startswith("Unterminated string") or bool(re.fullmatch(r"[\w.+\\-]*", rest))


def read_text(text: str, event: str = "") -> tuple[list[Content], Labels]:
    """One line, or one event's data."""
    if (value := value_of(text)) is not ABSENT:
        return [Content("json", [])] if value == [] else list(contents(value, event)), _labels(value)
    found: list[Content] = []
    members: dict[str, Json] = {}
    words, position = "", 0
    while match := _START.search(text, position):
        words += (before := text[position : match.start()])
        try:
            value, position = (
                (match[0], match.end()) if match[0][0] == "W" else _DECODER.raw_decode(text, match.start())
            )
        except (ValueError, RecursionError) as error:
            return [Content("unreadable", bool(_IS_ABOUT_STATE.search(text)), is_cut=_is_at_end(error))], Labels()
        if not _UNDOES.search(before[-20:]):
            found += contents(value, "snapshot" if re.search(r"(?i)snapshot\W*(\w+=\S+\W*)*$", before[-80:]) else event)
            members |= value if isinstance(value, dict) else {}
    words += text[position:]
    time = TIME.search(words)
    members |= {**dict(_PAIR.findall(words)), **({"timestamp": time[0]} if time else {})}
    track = _first(members, _DOCUMENT_KEYS)
    return [each._replace(track=each.track or track or "") for each in found], _labels(members)


def contents(value: Json, event: str = "", track: str = "", depth: int = 0) -> Iterator[Content]:
    if is_op_list(value):
        yield Content("json", value, track)
    elif isinstance(value, str):
        text = from_base64(value) or value
        if '"op' in text or '"snapshot' in text:
            inner = (each for each in read_text(text, event)[0] if each.kind != "unreadable" or text[:1] in "[{")
            yield from (each._replace(track=each.track or track, is_cut=False) for each in inner)
    elif isinstance(value, dict):
        yield from _in_envelope(value, event, _first(value, _DOCUMENT_KEYS) or track, depth)
    elif isinstance(value, list) and event.lower().endswith("snapshot"):
        yield Content("snapshot", value, track)
    elif depth < 6:
        for _, child in children(value):
            yield from contents(child, "", track, depth + 1)


def _in_envelope(envelope: dict[str, Json], event: str, track: str, depth: int) -> Iterator[Content]:
    type = _first(envelope, ("type", "event")) or ""
    own = type.lower()
    name = own if "snapshot" in own or own.startswith(("activity", *_TALK)) else event.lower() or own
    if name.startswith("activity"):  # AG-UI patches each activity apart from the state
        track = _first(envelope, ("messageId", "message_id")) or track
    run_input = envelope.get("input") if type == "RUN_STARTED" else envelope
    if type == "RUN_STARTED" or (not type and _is_run_input(envelope)):
        if (state := at(run_input, "state")) not in (ABSENT, None):
            yield Content("start", state, track)
        return
    if name.startswith(_TALK) or _AG_UI.fullmatch(type or event):
        return
    if type in ("STATE_DELTA", "ACTIVITY_DELTA"):  # its other members are notes about the change
        envelope = {key: envelope[key] for key in _PATCH_KEYS if key in envelope} or envelope
    if name.endswith("snapshot") or (not name and isinstance(envelope.get("snapshot"), dict | list)):
        keys = _STATE_KEYS if name == own else ("snapshot",)
        state = next((envelope[key] for key in keys if key in envelope), ABSENT if name == own else envelope)
        if state is not ABSENT:
            yield from (each for key in _PATCH_KEYS for each in contents(envelope.get(key), "", track))
            yield Content("offer" if envelope.get("replace") is False else "snapshot", state, track)
    elif depth == 0 and "op" in envelope and "path" in envelope:
        yield Content("json", [envelope], track)
    elif depth < 6:
        for key, child in envelope.items():
            if key in _PATCH_KEYS and isinstance(child, list) and (not child or _is_attempt(child[0])):
                yield Content("json", child, track)
            elif key in _PATCH_KEYS and isinstance(child, dict) and {"op", "path"} <= child.keys():
                yield Content("json", [child], track)
            elif isinstance(child, dict | list | str) and not _UNDOES.search(key):
                yield from contents(child, "", track, depth + 1)


def _is_run_input(envelope: dict[str, Json]) -> bool:
    """What a client sends to begin an AG-UI run."""
    has_ids = any({thread, run} <= envelope.keys() for thread, run in (("threadId", "runId"), ("thread_id", "run_id")))
    return has_ids and "state" in envelope and envelope.keys().isdisjoint(_PATCH_KEYS)


def _is_attempt(op: Json) -> bool:
    """A malformed op must fail, and not pass for something else."""
    return at(op, "op") is not ABSENT or at(op, "path") is not ABSENT


def _first(members: dict[str, Json], keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if key in members and isinstance(members[key], str | int | float):
            return clip(printable(str(members[key])), 80)
    return None


def sequence_number(text: str | None) -> int | None:
    """A longer number is a clock's reading, in which gaps mean nothing."""
    return int(text) if text and text.isdecimal() and len(text) < 10 else None


def _labels(value: Json) -> Labels:
    if not isinstance(value, dict):
        return Labels()
    sequence = sequence_number(_first(value, _SEQUENCE_KEYS))
    return Labels(_first(value, _TIME_KEYS), sequence, _first(value, _SENDER_KEYS))
