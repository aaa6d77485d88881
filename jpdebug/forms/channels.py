"""A capture's messages as stages, sorted by the document that each is for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from jpdebug.case.sources import Capture
from jpdebug.engine.stage import UNREADABLE, Message, Stage
from jpdebug.forms.messages import Content, Labels, LineReader
from jpdebug.model.errors import encode_within_depth
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location, Operation, place_of
from jpdebug.stages.merge import Merge
from jpdebug.stages.observed import Snapshot
from jpdebug.text.source import Source
from jpdebug.text.tail import Tail


class Numbering:
    """Follows a channel's sequence numbers, to find the messages that are missing, repeated or late."""

    def __init__(self, others: set[int]) -> None:
        """Begin counting. `others` are the numbers that other messages had, and so are not missing."""
        self._highest: dict[str | None, int] = {}
        self._overall: int | None = None
        self._lines: dict[tuple[str | None, int], int | None] = {}
        self._others = others

    def restart_if_behind(self, number: int | None) -> None:
        """Count anew at a snapshot, which may begin a new connection or bear the number of the last patch."""
        if number is not None and self._overall is not None and number <= self._overall:
            self._overall = None
            self._highest.clear()
            self._lines.clear()
            self._others.clear()

    def placed(self, message: Message) -> Message:
        """Return a message with what its sequence number shows."""
        number, sender = message.sequence, message.sender
        if number is None:
            return message
        own, overall = self._highest.get(sender), self._overall
        if (sender, number) in self._lines:
            return message._replace(repeats=self._lines[sender, number])
        self._lines[sender, number] = message.line
        self._highest[sender] = max(own or 0, number)
        self._overall = max(overall or 0, number)
        if own is not None and number < own:
            return message._replace(comes_after=own)
        gaps = [self._gap(last, number) for last in (own, overall) if last is not None and last < number]
        gap = min(gaps, key=len, default=range(0))
        return message._replace(missing=gap) if gap else message

    def _gap(self, last: int, number: int) -> range:
        while last + 1 < number and last + 1 in self._others:
            last += 1
        while last + 1 < number and number - 1 in self._others:
            number -= 1
        return range(last + 1, number)


@dataclass
class Channel:
    """The messages for one document."""

    numbering: Numbering
    stages: list[Stage] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    has_snapshot: bool = False
    is_at_start: bool = False
    """A run has just begun, so its first snapshot need not follow from what came before."""
    aliases: Sequence[str] = ()
    """Other names that --select takes. They may hold credentials, so they are never shown."""

    @property
    def has_patches(self) -> bool:
        return bool(self.findings) or any(not isinstance(stage, Snapshot) for stage in self.stages)


class Recording:
    """Everything that has been read from a capture so far."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.channels: dict[str, Channel] = {}
        self.unreadable = 0
        self._numbers: set[int] = set()
        self.lines = LineReader(self.receive)
        origin = source.pipe or source.path
        self.tail = Tail(origin, source.data) if origin and not source.is_wide else None

    def channel(self, name: str) -> Channel:
        if name not in self.channels:
            self.channels[name] = Channel(Numbering(self._numbers))
        return self.channels[name]

    def remark(self, variant: str, line: int | None, message: str) -> Finding:
        """Return a note about something in the capture that is not replayed."""
        where = Location(self.source.name, line)
        return Finding(None, message, where=where, rule="not-replayed", severity="note", variant=variant)

    def receive(self, line: int, found: list[Content], labels: Labels) -> None:
        for content in found:
            channel = self.channel(content.channel)
            if content.kind == "offer" and channel.has_snapshot:
                continue
            stage = self._stage(content, Location(self.source.name, line), channel)
            stage.message = Message(len(channel.stages) + 1, line, *labels)
            stage.follows = True
            if isinstance(stage, Snapshot):
                channel.has_snapshot = True
                channel.numbering.restart_if_behind(labels.sequence)
            if content is found[0]:
                stage.message = channel.numbering.placed(stage.message)
            channel.stages.append(stage)
            channel.is_at_start = content.kind == "start"
        if labels.sequence is not None and (not found or len(self.channels) > 1):
            self._numbers.add(labels.sequence)

    def _stage(self, content: Content, where: Location, channel: Channel) -> Stage:
        kind, value = content.kind, content.value
        encode_within_depth(value, place_of(where), level=-2)
        if kind == "json":
            return Stage([Operation(raw, where) for raw in value], name=self.source.name)
        if kind == "unreadable":
            self.unreadable += 1
            return Stage([Operation(UNREADABLE, where)], name=self.source.name)
        if kind == "merge" or kind == "strategic":
            return Merge(kind, value).but(name=self.source.name)
        return Snapshot(value, where, is_claim=kind == "snapshot" and bool(channel.stages) and not channel.is_at_start)


class GrowingCapture(Capture):
    """One channel of a recording, from the stage at which its case begins."""

    can_grow = True

    def __init__(self, recording: Recording, channel: Channel, first: int) -> None:
        self._recording, self._channel, self._first = recording, channel, first
        self.followed_file = recording.source.path if recording.tail else None

    @property
    def was_rewritten(self) -> bool:
        return bool(self._recording.tail and self._recording.tail.was_rewritten)

    @property
    def files(self) -> Sequence[str]:
        path = self._recording.source.path
        return [path] if path else []

    def stages_after(self, count: int, most: int) -> Sequence[Stage]:
        start, recording = self._first + count, self._recording
        if recording.tail and len(self._channel.stages) < start + most and (new := recording.tail.take()):
            recording.lines.read(new)
        return self._channel.stages[start : start + most]
