"""An op as it was written, and where."""

from collections.abc import Iterable
from typing import Final, NamedTuple, Protocol

from jpdebug.model.values import ABSENT, Json, Path

KINDS: Final = ("add", "remove", "replace", "move", "copy", "test")


class Origin(Protocol):
    """The text that ops were read from. A position counts the ops in it, from 0."""

    @property
    def file(self) -> str | None: ...

    def line_of(self, position: int) -> int | None: ...

    def comments(self, position: int) -> str: ...

    def plain_scalar(self, position: int, path: Path, value: Json) -> str | None:
        """Return the spelling of a value at a path in the op, if it is an unquoted YAML scalar."""


class Location(NamedTuple):
    """A line of a file. As an origin, it is for an op that the line brings about without spelling it out."""

    file: str | None
    line: int | None

    def line_of(self, position: int) -> int | None:
        return self.line

    def comments(self, position: int) -> str:
        return ""

    def plain_scalar(self, position: int, path: Path, value: Json) -> None:
        return None


class Operation:
    """An op as written. `raw` may be anything, since a malformed op still opens, and fails when it runs."""

    __slots__ = ("origin", "position", "raw")

    def __init__(self, raw: Json, origin: Origin | None = None, position: int = 0) -> None:
        self.raw = raw
        self.origin = origin
        self.position = position

    def member(self, name: str) -> Json:
        return self.raw.get(name, ABSENT) if isinstance(self.raw, dict) else ABSENT

    def text(self, name: str) -> str | None:
        """Return a member if it is a string."""
        member = self.member(name)
        return member if isinstance(member, str) else None

    def changed(self, name: str, value: Json) -> Json:
        """Return the raw op with one member set."""
        return {**self.raw, name: value}

    def rewritten(self, raw: Json) -> "Operation":
        """Return another op that stands where this one was written."""
        return Operation(raw, self.origin, self.position)

    @property
    def file(self) -> str | None:
        return self.origin.file if self.origin else None

    @property
    def line(self) -> int | None:
        return self.origin.line_of(self.position) if self.origin else None

    @property
    def comments(self) -> str:
        return self.origin.comments(self.position) if self.origin else ""


def operations(raws: Iterable[Json]) -> list[Operation]:
    """Wrap raw ops that no file holds."""
    return [Operation(raw, None, position) for position, raw in enumerate(raws)]


def raw_op(kind: str, path: str, value: Json = ABSENT) -> Json:
    return {"op": kind, "path": path} if value is ABSENT else {"op": kind, "path": path, "value": value}


def place_of(where: Operation | Location | None) -> str:
    """Return FILE:LINE, or only as much of it as is known."""
    if where is None or not where.file:
        return ""
    return f"{where.file}:{line}" if (line := where.line) else where.file
