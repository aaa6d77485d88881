"""A capture's messages as stages, sorted by the document that each is for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from jpdebug.case.sources import Capture
from jpdebug.engine.stage import UNREADABLE, Message, Stage
from jpdebug.forms.captures.lines import LineReader
from jpdebug.forms.captures.shapes import Content, Labels
from jpdebug.model.errors import encode_within_depth
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location, Operation
from jpdebug.stages.merge import Merge
from jpdebug.stages.observed import Snapshot
from jpdebug.text.source import Source
from jpdebug.text.tail import Tail


class Counting:
    def __init__(self, others: set[int]) -> None:
        """`others` are the numbers that something else had, and so are not missing."""
        self._highest: dict[str | None, int] = {}
        self._overall: int | None = None
        self._lines: dict[tuple[str | None, int], int | None] = {}
        self._others = others

    def restart_if_behind(self, number: int | None) -> None:
        """A snapshot may begin a new connection, or bear the number of the last patch."""
        if number is not None and self._overall is not None and number <= self._overall:
            self._highest, self._overall, self._lines = {}, None, {}
            self._others.clear()

    def placed(self, message: Message) -> Message:
        number, sender = message.sequence, message.sender
        if number is None:
            return message
        own, overall = self._highest.get(sender), self._overall
        if (sender, number) in self._lines:
            return message._replace(repeats=self._lines[sender, number])
        self._lines[sender, number] = message.line
        self._highest[sender], self._overall = max(own or 0, number), max(overall or 0, number)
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
    counting: Counting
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
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tracks: dict[str, Channel] = {}
        self.unreadable = 0
        self._numbers: set[int] = set()
        self.lines = LineReader(self.receive)
        origin = source.pipe or source.path
        self.growth = Tail(origin, source.data) if origin and b"\0" not in source.data[:4] else None

    def track(self, name: str) -> Channel:
        if name not in self.tracks:
            self.tracks[name] = Channel(Counting(self._numbers))
        return self.tracks[name]

    def remark(self, variant: str, line: int | None, message: str) -> Finding:
        """Return a note about something in the capture that is not replayed."""
        where = Location(self.source.name, line)
        return Finding(None, message, where=where, rule="not-replayed", severity="note", variant=variant)

    def receive(self, line: int, found: list[Content], labels: Labels) -> None:
        for content in found:
            track = self.track(content.track)
            if content.kind == "offer" and track.has_snapshot:
                continue
            stage = self._stage(content, Location(self.source.name, line), track)
            stage.message, stage.follows = Message(len(track.stages) + 1, line, *labels), True
            if isinstance(stage, Snapshot):
                track.has_snapshot = True
                track.counting.restart_if_behind(labels.sequence)
            if content is found[0]:
                stage.message = track.counting.placed(stage.message)
            track.stages.append(stage)
            track.is_at_start = content.kind == "start"
        if labels.sequence is not None and (not found or len(self.tracks) > 1):
            self._numbers.add(labels.sequence)

    def _stage(self, content: Content, where: Location, track: Channel) -> Stage:
        kind, value = content.kind, content.value
        encode_within_depth(value, f"{where.file}:{where.line}", level=-2)
        if kind == "json":
            return Stage([Operation(raw, where) for raw in value], name=self.source.name)
        if kind == "unreadable":
            self.unreadable += 1
            return Stage([Operation(UNREADABLE, where)], name=self.source.name)
        if kind == "merge" or kind == "strategic":
            return Merge(kind, value).but(name=self.source.name)
        return Snapshot(value, where, is_claim=kind == "snapshot" and bool(track.stages) and not track.is_at_start)


class Following(Capture):
    """One track of a recording, from the stage at which its case begins."""

    can_grow = True

    def __init__(self, recording: Recording, track: Channel, first: int) -> None:
        self._recording, self._track, self._first = recording, track, first
        self.followed_file = recording.source.path if recording.growth else None

    @property
    def was_rewritten(self) -> bool:
        return bool(self._recording.growth and self._recording.growth.was_rewritten)

    @property
    def files(self) -> Sequence[str]:
        path = self._recording.source.path
        return [path] if path else []

    def stages_after(self, count: int, most: int) -> Sequence[Stage]:
        start, recording = self._first + count, self._recording
        if recording.growth and len(self._track.stages) < start + most and (new := recording.growth.take()):
            recording.lines.read(new)
        return self._track.stages[start : start + most]
