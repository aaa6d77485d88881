"""Running and judging a capture's new messages, at a cost that does not grow with the number before them."""

from collections.abc import Callable, Sequence

from jpdebug.analysis.run import Run
from jpdebug.case.case import Case
from jpdebug.case.secrets import hide_secrets
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import window
from jpdebug.model.finding import Finding, in_order
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json, encode
from jpdebug.rules.registry import findings
from jpdebug.rules.support.evidence import Evidence

_MOST_AT_ONCE = 250


def catch_up(run: Run, show_secrets: bool) -> list[Finding] | None:
    """The findings that new messages bring, which also join the run's. None if no message has come."""
    timeline, source, stages = run.onward, run.case.source, run.case.stages
    if not source.can_grow or run.controller or timeline.stopped or not isinstance(stages, list):
        return None
    known = run.findings
    stages += source.stages_after(len(stages), _MOST_AT_ONCE)
    section, failure = len(timeline.sections), len(timeline.failures)
    if not (new := stages[section:]):
        return None
    document = timeline.after(timeline.applied)
    mask = None if show_secrets else _mask(run, document, new)
    for stage in new:
        timeline.append(stage, mask)
    case = run.case._replace(document=document, stages=new, expect=ABSENT)
    evidence = Evidence(case, window(timeline, section, failure, document), ABSENT, whole=timeline)
    found = in_order(findings(evidence, lambda name, severity: True))
    known += found
    return found


def _mask(run: Run, document: Json, new: Sequence[Stage]) -> Callable[[Operation], Operation] | None:
    """A Secret may arrive, or move, at any time."""
    old = run.case.mask
    data = encode([op.raw for stage in new for op in stage.written])
    if not (old or b"ecret" in data or b"tringData" in data):
        return None
    fresh = hide_secrets(Case(document, new)).mask
    run.case = run.case._replace(mask=old or fresh)
    return (lambda op: fresh(old(op))) if old and fresh else old or fresh
