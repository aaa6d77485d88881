"""The errors that end a call, the limits that raise them, and cancelling."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Final

import orjson

from jpdebug.model.values import Json, encode

MAX_BYTES: Final = 256 * 1024 * 1024
MAX_DEPTH: Final = 200
MAX_OPS: Final = 1_000_000
_ORJSON_DEPTH: Final = 254
WRAPPING: Final = _ORJSON_DEPTH - MAX_DEPTH
"""How many brackets `encode_within_depth` puts on each side of a whole document."""


class InputError(Exception):
    """The input or the call is unusable.

    The message is one line, whatever it quotes, and `details` are the lines below it. `excerpt` is the offending line
    and the offset of the caret in it.
    """

    def __init__(self, message: str, excerpt: tuple[str, int] | None = None, details: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.excerpt = excerpt
        self.details = details
        self.own_line: int | None = None
        """For text that does not read, the line at fault, counted in that text and not in the file around it."""


class RemoteReason(str):
    """A reason for not examining a build, which fetching would remove."""


class NotExamined(InputError):
    """A build that jpdebug will not or cannot watch."""

    def __init__(self, reason: str, name: str = "") -> None:
        super().__init__(f"{name} is not examined: {reason}" if name else reason)
        self.reason = reason


def needs_network(error: InputError) -> bool:
    return isinstance(error, NotExamined) and isinstance(error.reason, RemoteReason)


def too_large(what: str) -> InputError:
    return InputError(f"{what} is past the limit of {MAX_BYTES >> 20} MB")


def too_deep(what: str) -> InputError:
    return InputError(f"{what} is past the limit of {MAX_DEPTH} levels of nesting")


def encode_within_depth(value: Json, what: str, level: int = 0) -> bytes:
    """Encode a value that sits `level` deep, refusing it if it nests too far. The result has extra outer brackets.

    orjson stops at a fixed depth, so wrapping the value up to that depth makes it check ours at C speed.
    """
    for _ in range(WRAPPING + level):
        value = [value]
    try:
        return encode(value)
    except orjson.JSONEncodeError as error:
        if "surrogate" in str(error):
            raise InputError(f"{what} holds half of a \\uD800 surrogate pair, which is not text") from None
        raise too_deep(what) from None


is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


class Cancelled(Exception):
    """The caller no longer wants the result of the work that is running."""


def stop_if_cancelled() -> None:
    if is_cancelled.get()():
        raise Cancelled
