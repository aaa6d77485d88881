"""What the debugger has to say about a patch."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias

from jpdebug.model.effect import Identity
from jpdebug.model.operation import Location, Operation
from jpdebug.model.values import Json, Path

Severity: TypeAlias = Literal["error", "warning", "note"]
SEVERITIES: Final[tuple[Severity, ...]] = ("error", "warning", "note")
UNREADABLE: Final = "unreadable"
"""The variant of a finding that leaves no patch to run."""

Wanted: TypeAlias = Callable[[str, Severity], bool]
"""Whether to run a rule, by its name and its usual severity."""
Edits: TypeAlias = dict[int, list[Json]]
"""For an op's number, the raw ops that take its place."""


class Splice(NamedTuple):
    """A change to the text of a file that is no patch."""

    path: str
    start: int
    end: int
    text: str


class Fix(NamedTuple):
    """A change that would mend a finding."""

    advice: str
    """One sentence that states the assumption and the change."""
    edits: Edits
    is_safe: bool = False
    """It only respells what the op plainly says, or gives the expected result. Any other fix is a guess."""
    replayed: bool = False
    """Set by a rule that ran the ops through the engine in order to write them."""
    splice: Splice | None = None


class Meant(NamedTuple):
    """The element that an op's index once found."""

    path: Path
    """Where it is as the op runs."""
    written: int


class Finding(NamedTuple):
    """One thing that is wrong with a patch, or worth knowing about it.

    A rule gives the message and what it knows, and the registry adds the rule's name, its severity and the place.
    A reader of files gives those itself.
    """

    op: int | None
    message: str
    caused_by: Sequence[int] = ()
    fix: Fix | None = None
    severity: Severity | None = None
    path: str | None = None
    where: Operation | Location | None = None
    mark: Identity | None = None
    """The node to flag in the After pane."""
    meant: Meant | None = None
    compared: tuple[Json, Json] | None = None
    """What was found and what was expected, for a diff."""
    variant: str = ""
    """Which of a rule's several reasons this is."""
    rule: str = ""
    subject: str = ""
    """What a finding with no op is about, such as a key or a target. It is taken from the input, and never shown."""
    consequences: Sequence[int] = ()
    """The later ops that go wrong only because of this, and that have no finding of their own."""

    @property
    def is_alarm(self) -> bool:
        return self.severity != "note"

    def with_sentence(self, sentence: str) -> "Finding":
        return self._replace(message=f"{self.message} {sentence}")

    @property
    def key(self) -> tuple[object, ...]:
        """Identify the finding in a way that survives new wording, renumbered lines and ops, and moved folders."""
        file = os.path.basename(self.where.file or "") if self.where else ""
        return self.rule, self.severity, self.variant, file, self.path, self.subject


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings by op, and then by severity."""
    return sorted(findings, key=lambda finding: (finding.op or 0, rank(finding)))


def grouped_by_op(findings: Iterable[Finding]) -> dict[int, list[Finding]]:
    """Group findings by their op's number. Those about no op are under 0."""
    groups: dict[int, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.op or 0, []).append(finding)
    return groups


def edited(ops: Iterable[Operation], edits: Edits, first: int = 1) -> list[Operation]:
    """Return the ops with the edits made. `first` is the number of the first op."""
    result = []
    for number, op in enumerate(ops, first):
        if number in edits:
            result += [op.rewritten(raw) for raw in edits[number]]
        else:
            result.append(op)
    return result


def new_ones(now: Iterable[Finding], then: Iterable[Finding]) -> list[Finding]:
    """Return the findings that the earlier run does not have."""
    unmatched = Counter(finding.key for finding in then)
    new = []
    for finding in now:
        if unmatched[finding.key]:
            unmatched[finding.key] -= 1
        else:
            new.append(finding)
    return new


def wanted_among(findings: Iterable[Finding], wanted: Wanted) -> list[Finding]:
    """Return the errors, and the findings of the wanted rules."""
    return [each for each in findings if each.severity == "error" or wanted(each.rule, each.severity or "note")]


def rank(finding: Finding) -> int:
    """Return 0 for an error, 1 for a warning and 2 for a note."""
    return SEVERITIES.index(finding.severity or "note")
