"""Everything that one call examines: one case, or all the objects of some kustomizations."""

from collections.abc import Sequence
from typing import NamedTuple

from jpdebug.analysis.run import Run
from jpdebug.model.finding import Finding


class Checked(NamedTuple):
    run: Run
    findings: Sequence[Finding]


class Survey(NamedTuple):
    checked: Sequence[Checked]
    loose: Sequence[Finding] = ()
    """The findings that are about no one object."""
    not_examined: Sequence[tuple[str, str]] = ()
    objects: int = 1
    """Counting those that no patch touches."""
    old: int = 0
    """How many errors and warnings are left out, because they were there before the change."""

    @property
    def findings(self) -> list[Finding]:
        return [*(finding for _, findings in self.checked for finding in findings), *self.loose]

    @property
    def is_single(self) -> bool:
        return len(self.checked) == 1 and not self.loose and not self.not_examined and not self.old

    @property
    def fails(self) -> bool:
        return any(run.outcome != "applied" for run, _ in self.checked) or any(
            f.severity == "error" for f in self.loose
        )
