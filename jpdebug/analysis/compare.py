"""One patch under every engine, or as each type."""

import re
from typing import NamedTuple

from jpdebug.analysis.run import Run
from jpdebug.case.case import Case
from jpdebug.engine.dialects import LIBRARIES, RFC6902, Dialect, Quirk
from jpdebug.engine.timeline import Outcome, parting
from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.values import ABSENT, Json, Number, encode
from jpdebug.stages.merge import Merge
from jpdebug.stages.merge_origin import MergeOrigin

_DIGITS_AS_ZERO = bytes.maketrans(b"123456789.E", b"0000000000e")
_NUMBER_OUTSIDE_STRINGS = rb'"(?:[^"\\]++|\\.)*+"|(-?\d[\d.eE+-]*+)'


class EngineResult(NamedTuple):
    """How a patch goes under one engine, or as one type."""

    outcome: Outcome
    failed_op: int | None
    diverges_at: int | None
    reason: str
    """The quirk behind the first departure from the RFC, or why the outcome is unknown."""
    result: Json


def compare(run: Run) -> dict[str, EngineResult]:
    """Run the patch under every engine."""
    run.case.source.need_document("compare")
    stages = [
        part.stage.but(dialect=None) if part.stage.type == "json" else part.stage for part in run.timeline.sections
    ]
    case = (run.case.as_files() if run.controller else run.case)._replace(document=run.timeline.original, stages=stages)
    if quirk := _needed_for_its_form(run.case):
        ignored = EngineResult("applied", None, 1, quirk.value, case.document)
        refused = EngineResult("failed", 1, None, "the patch is not a list; jpdebug fix makes it one", ABSENT)
        return {dialect.name: ignored if quirk in dialect.quirks else refused for dialect in LIBRARIES}
    runs = {each.name: Run(case._replace(engine=each.name), run.timeline.skipped) for each in LIBRARIES}
    numbers = _long_numbers(case)
    return {name: _verdict(each, runs[RFC6902.name], numbers) for name, each in runs.items()}


def has_merge_patch(case: Case) -> bool:
    return any(isinstance(stage, Merge) for stage in case.stages)


def compare_types(run: Run) -> dict[str, EngineResult]:
    """Run the case's merge patches, if it has any, as each type.

    Only a Kubernetes object can be sent a strategic one.
    """
    case = run.case
    if not has_merge_patch(case):
        return {}
    verdicts = {}
    for kind in ("merge", "strategic") if is_kubernetes_object(case.document) else ("merge",):
        other = Run(case._replace(stages=[s.but(type=kind) if isinstance(s, Merge) else s for s in case.stages]))
        origin = other.timeline.ops[other.failed_op - 1].origin if other.failed_op else None
        reason = str(origin.refusal) if isinstance(origin, MergeOrigin) and origin.refusal else ""
        verdicts[kind] = EngineResult(other.outcome, other.failed_op, None, reason, other.result)
    return verdicts


def _needed_for_its_form(case: Case) -> Quirk | None:
    """Return the quirk that an engine needs to accept a patch that is not a list, which jpdebug opens anyway."""
    if case.source.controller or len(case.patches) != 1:
        return None
    patch = case.patches[0]
    if patch.site or len(patch.parsed.values) != 1:
        return None
    value = patch.parsed.values[0]
    if value is None:
        return Quirk.NULL_PATCH
    return Quirk.OBJECT_PATCH if isinstance(value, dict) else None


def _long_numbers(case: Case) -> list[str]:
    """Return the numbers that may be beyond a 64-bit float. Such a one has sixteen digits, or three in its exponent."""
    text = encode([case.document, [op.raw for op in case.ops]])
    shapes = text.translate(_DIGITS_AS_ZERO, b"+-")
    if b"0" * 16 not in shapes and b"0e000" not in shapes:
        return []
    return [number.decode() for number in re.findall(_NUMBER_OUTSIDE_STRINGS, text) if len(number) > 4]


def _verdict(run: Run, rfc: Run, numbers: list[str]) -> EngineResult:
    step, stopped = parting(run.timeline, rfc.timeline), run.timeline.stopped
    reason = step.quirks_text if step else ""
    diverges_at = step.number if step else None
    if stopped and run.outcome == "unknown":
        if run.timeline.section_of(stopped.number).stage.has_applied:
            reason = "the log shows that it applied, but it does not fit the object as it was sent"
        else:
            reason = stopped.quirks[-1].value
    elif rounded := next((text for text in numbers if _is_rounded(text, run.timeline.dialect)), None):
        which = "a number" if run.case.hides_secrets else rounded[:40]
        return EngineResult("unknown", None, diverges_at, f"it rounds {which}, which is not modelled", ABSENT)
    return EngineResult(run.outcome, run.failed_op, diverges_at, reason, run.result)


def _is_rounded(text: str, dialect: Dialect) -> bool:
    if text.lstrip("-").isdigit():
        return dialect.exact_integers < float("inf") and (len(text) > 30 or abs(int(text)) >= dialect.exact_integers)
    return not dialect.exact_decimals and (abs(float(text)) == float("inf") or Number(text) != float(text))
