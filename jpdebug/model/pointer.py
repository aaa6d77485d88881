"""JSON Pointer (RFC 6901)."""

import re
import sys
from collections.abc import Iterable, Sequence

from jpdebug.model.values import ABSENT, Json, Path, at

BAD_ESCAPE = re.compile("~(?![01])")


def split(pointer: str) -> list[str]:
    """Return the unescaped tokens after the first slash, even if the pointer is not valid."""
    tokens = pointer.split("/")
    del tokens[0]
    return [unescape(token) for token in tokens] if "~" in pointer else tokens


def is_valid(pointer: str) -> bool:
    return pointer[:1] in "/" and ("~" not in pointer or not BAD_ESCAPE.search(pointer))


def unescape(token: str) -> str:
    return token.replace("~1", "/").replace("~0", "~")


def escape(token: str | int) -> str:
    return token.replace("~", "~0").replace("/", "~1") if isinstance(token, str) else str(token)


def join(path: Iterable[str | int]) -> str:
    return "".join(["/" + escape(token) for token in path])


def parse_index(token: str) -> int | None:
    """Return the index that a token spells. `int` would also take 01, +1, 1_0 and other scripts' digits."""
    if token.isdigit() and token.isascii() and (token[0] != "0" or token == "0"):
        return int(token) if len(token) < 19 else sys.maxsize
    return None


def reach(document: Json, tokens: Sequence[str]) -> tuple[Path, Json]:
    """Follow the tokens as far as they lead, and return the path and the node there."""
    path: list[str | int] = []
    for token in tokens:
        key = parse_index(token) if isinstance(document, list) else token
        if key is None or (child := at(document, key)) is ABSENT:
            break
        path.append(key)
        document = child
    return tuple(path), document


def lookup(document: Json, tokens: Sequence[str]) -> Json:
    """Return the node that the tokens lead to, or ABSENT."""
    path, node = reach(document, tokens)
    return node if len(path) == len(tokens) else ABSENT


def is_within(pointer: str, ancestor: str) -> bool:
    return pointer == ancestor or pointer.startswith(ancestor + "/")


def parent(pointer: str) -> str:
    """Return a pointer without its last token."""
    return pointer.rpartition("/")[0]
