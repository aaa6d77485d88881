"""The values that a program has printed amid other text: as JSON, as a JSON string, as Python, or as base64."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from jpdebug.model.values import ABSENT, Json
from jpdebug.text.inner_text import from_base64
from jpdebug.text.json_reader import STRING, has_python_spelling
from jpdebug.text.patch import is_op_list

_BASE64_OPS = r"W3si[\w+/]{20,}={0,2}"
"""A list of ops in base64, in which `[{"` is W3si."""
_PYTHON_OPS = r"""(?x: \[\s* (?: \{\s* | OrderedDict\([\[({]+ ) u?'(?:op|path|value|from)'  # [{'op'
    | \bb'\[\s*\{\s*"                                                                   # b'[{"
    )"""


_OPS = rf"""(?x)
    (?P<escaped> (?: (?<=") | \A ) \[ \s* \{{ \s* \\" (?: [^"\\\n] | \\. )*+ )  # the inside of a string
    | (?P<python> {_PYTHON_OPS} )
    | (?P<json> \[ \s* \{{ \s* "(?:op|path|value|from)" )
    | (?<![\w+/]) (?P<base64> {_BASE64_OPS} | (?<=[Pp]atch[=:]) bnVsbA== )      # The second is null.
"""
_VALUES = rf"""(?x)
    (?P<json> \{{ \s* " | \[ \s* \{{ | "(?= [\[{{] [\s{{]* \\" ) )  # an object, a list of them, or a string with either
    | (?<![\w+/]) (?P<base64> {_BASE64_OPS} )
"""


class LoggedValue(NamedTuple):
    """Something in a log that begins as a value."""

    start: int
    end: int
    spelling: str
    """One of json, escaped, python and base64."""
    text: str = ""
    """The value with no escapes or base64 around it, or "" if it is broken."""
    value: Json = ABSENT
    """What the text decodes to, if it is spelled as JSON."""
    error: Exception | None = None


def printed_ops(log: str) -> Iterator[LoggedValue]:
    """Yield whatever begins as a list of ops, at any depth of a line. What is inside an op is a value, and no patch."""
    return _scan(log, _OPS, json.JSONDecoder(), lambda found: found.spelling != "json" or is_op_list(found.value))


def printed_values(log: str, decoder: json.JSONDecoder) -> Iterator[LoggedValue]:
    """Yield the outermost values of a line."""
    return _scan(log, _VALUES, decoder, lambda found: True)


def _scan(
    log: str, starts: str, decoder: json.JSONDecoder, is_whole: Callable[[LoggedValue], bool]
) -> Iterator[LoggedValue]:
    """Read the value at each match of a pattern. The search goes on inside any value that is not whole."""
    position, pattern = 0, re.compile(starts)
    while match := pattern.search(log, position):
        found = _read(match, decoder)
        yield found
        position = found.end if is_whole(found) else match.end()


def _read(match: re.Match[str], decoder: json.JSONDecoder) -> LoggedValue:
    log, start = match.string, match.start()
    found = LoggedValue(start, match.end(), str(match.lastgroup))
    try:
        if found.spelling == "json":
            value, end = decoder.raw_decode(log, start)
            return LoggedValue(start, end, "json", log[start:end], value)
        if found.spelling == "python":
            end = _python_end(log, start)
            return found._replace(end=end, text=log[start:end])
        if found.spelling == "escaped":
            return found._replace(text=json.loads(f'"{match[0].rstrip()}"'))
    except (ValueError, RecursionError) as error:
        return found._replace(error=error)
    return found._replace(text=from_base64(match[0]) or "")


def prints_python(log: str) -> bool:
    """Tell whether a text has a list of ops that only Python would print so."""
    starts = [match.start() for match in re.finditer(_PYTHON_OPS, log)]
    return any(has_python_spelling(log[start : _python_end(log, start)]) for start in starts)


def _python_end(text: str, start: int) -> int:
    """Find the end of the list or the bytes that Python printed at an offset."""
    depth = 0
    for token in re.compile(rf"{STRING}|[\[\]]").finditer(text, start):
        depth += {"[": 1, "]": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    return len(text)
