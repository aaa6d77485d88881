"""What a controller makes of a case: the ops to step through, the result, and its own findings."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence

from jpdebug.engine.dialects import Dialect
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import Timeline
from jpdebug.model.finding import Finding, Wanted
from jpdebug.model.values import Json
from jpdebug.rules.support.evidence import Evidence


class ControllerRun(ABC):
    document: Json
    stages: Sequence[Stage]
    dialect: Dialect
    skipped: Collection[int]
    struck: Mapping[int, str]
    """The ops that the controller drops or tolerates, with its reasons."""
    result: Json
    titles: tuple[str, str]
    """The titles of the original document and of the result."""
    failed_op: int | None = None
    whole: Timeline | None = None
    """The run that gives the result, if it is not the one that is stepped through."""
    is_in_sync = False
    """Whether the controller compared two objects and found nothing to change."""
    verdict = ""
    """The words to show in place of "applies". They are only for display."""

    @abstractmethod
    def findings(self, evidence: Evidence, wanted: Wanted) -> list[Finding]: ...

    @abstractmethod
    def members(self, timeline: Timeline) -> dict[str, Json]:
        """Return what the controller adds to a JSON report."""
