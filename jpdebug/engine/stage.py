"""One thing that happens to a document. Whatever its kind, it yields ordinary ops."""

import re
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from jpdebug.engine.dialects import Dialect
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json
from jpdebug.text.patch import Patch, Site

UNREADABLE = "(unreadable)"
"""Stands for the ops of a message that is not valid JSON, so that it fails."""


class Delivery(NamedTuple):
    """The request in which a patch reaches a Kubernetes API server."""

    by: Literal["kubectl", "request", "webhook", "unknown"]
    subresource: str = ""
    is_update: bool = True
    """It changes an object that the server has stored. If not, it creates one, or it never leaves the client."""
    stored: Json = ABSENT
    """The stored object, where that is not the document that is patched. Its Secrets are not marked."""


class Message(NamedTuple):
    """Where one message stands in a capture."""

    number: int
    line: int | None = None
    time: str | None = None
    sequence: int | None = None
    sender: str | None = None
    missing: range = range(0)
    """The sequence numbers that were left out just before it."""
    repeats: int | None = None
    """The line of an earlier message with its sequence number."""
    comes_after: int | None = None
    """A higher sequence number that arrived before it."""

    @property
    def title(self) -> str:
        details = []
        if self.line and self.line != self.number:
            details.append(f"line {self.line}")
        if self.sequence is not None:
            details.append(f"seq {self.sequence}")
        if self.time:
            details.append(_clock(self.time))
        if self.sender:
            details.append(f"from {self.sender}")
        return f"message {self.number} ({', '.join(details)})" if details else f"message {self.number}"


def _clock(stamp: str) -> str:
    """Turn a Unix time, in seconds or a finer unit, into the time of day in UTC. Any other stays as it is written."""
    if match := re.fullmatch(r"(1[0-9]{9})([0-9]{3}){0,3}(\.[0-9]+)?", stamp):
        return time.strftime("%H:%M:%S", time.gmtime(int(match[1])))
    return stamp


StageType: TypeAlias = Literal["json", "merge", "strategic", "transformer"]


class Stage:
    """A JSON Patch. Other kinds of stage work their ops out from the document that they meet."""

    type: StageType = "json"
    value: Json = ABSENT
    """A merge patch, of either type, as a plain value."""
    site = Site(0, ())
    """Where that value is in the text."""
    delivery: Delivery | None = None
    """The request that sends it to an API server, if the input shows one."""
    has_applied = False
    """A log shows that it applied. If it fails here, the real document had more in it than this one."""

    def __init__(
        self,
        written: Sequence[Operation] = (),
        *,
        name: str = "",
        patch: Patch | None = None,
        pointer: str = "",
        dialect: Dialect | None = None,
        follows: bool = False,
        message: Message | None = None,
    ) -> None:
        self.written = written
        self.name = name
        self.patch = patch
        """The text that an edit would change."""
        self.pointer = pointer
        """What --patch-at takes to pick it from a kustomization."""
        self.dialect = dialect
        """None leaves it to the case."""
        self.follows = follows
        """Its author saw all that came before. If not, they may have seen only what the last stage's author saw."""
        self.message = message
        """Set in a capture, where a stage that fails is rejected whole and the next one runs."""

    @property
    def is_snapshot(self) -> bool:
        """Tell whether it is a whole state in a capture. Nobody sent its ops: they only lead to that state."""
        return self.message is not None and self.type == "transformer"

    def ops(self, document: Json) -> Sequence[Operation]:
        """Return the ops that this stage runs on the document."""
        return self.written

    def but(self, **members: Any) -> Self:
        """Return a copy that differs in these members."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **members)
        return copy

    def reading(self, patch: Patch) -> "list[Stage]":
        """Return the stages that a text gives in this one's place. Each message of a stream follows the last."""
        name = self.name or patch.name
        stages = []
        for index, ops in enumerate(patch.batches):
            message = None
            if self.message:
                message = Message(index + 1, ops[0].line if ops else None)
            follows = self.follows or index > 0
            stages.append(self.but(written=ops, patch=patch, name=name, follows=follows, message=message))
        return stages
