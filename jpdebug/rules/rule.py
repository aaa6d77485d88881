"""The shape of a rule."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from jpdebug.engine.stage import StageType
from jpdebug.model.finding import Finding, Severity
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.failed_op import FailedOp


class Example(NamedTuple):
    """A document and a patch that show the rule, as a user would write them. The tests run every example."""

    doc: str
    patch: str
    """For a drift rule, the desired object."""
    quiet: str
    """A patch much like it, on which the rule must say nothing."""
    fixed: str | None = None
    """The document that the fixed patch gives."""
    engine: str | None = None
    via: str | None = None
    expect: str | None = None
    type: StageType | None = None


class Rule(NamedTuple):
    """One kind of mistake: how to find it, and its page in the manual."""

    name: str
    severity: Severity
    summary: str
    explanation: str
    example: Example | None
    check: Callable[[Evidence], Iterable[Finding]] | None = None
    """Looks at the ops that ran."""
    diagnose: Callable[[FailedOp], Finding | None] | None = None
    """Looks at the op that failed. Only the first rule with an answer is reported."""
    compare: Callable[[Evidence, Evidence, str], Iterable[Finding]] | None = None
    """Looks at an earlier run and the present one. The text says when the earlier one was, as in `at main`."""
    regroup: Callable[[Evidence, list[Finding]], list[Finding]] | None = None
    """Looks at the other findings when several ops fail, and returns those to report in their place."""
    guesses: bool = False
    """Its warnings are about what the author meant, so a result that is as expected ends them."""
