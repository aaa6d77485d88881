"""What a capture says about one of its messages."""

from typing import NamedTuple

UNREADABLE = "(unreadable)"
"""Stands for the ops of a message that is not valid JSON, so that it fails."""


class Message(NamedTuple):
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
        told = [
            self.line and f"line {self.line}",
            self.sequence is not None and f"seq {self.sequence}",
            self.time,
            self.sender and f"from {self.sender}",
        ]
        details = ", ".join(each for each in told if isinstance(each, str) and each)
        return f"message {self.number} ({details})" if details else f"message {self.number}"
