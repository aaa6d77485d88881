"""A patch as a controller stores it, beside the patch as it was written."""

from collections.abc import Collection, Iterator

from jpdebug.controllers.account import Account
from jpdebug.controllers.addon_operator import Compactor, Delivery, Fate
from jpdebug.engine.timeline import Timeline
from jpdebug.inputs.case import Case
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json, equal
from jpdebug.model.words import label
from jpdebug.rules.notes import compaction
from jpdebug.rules.registry import Wanted, findings, finished
from jpdebug.rules.support.evidence import Evidence


class Stored(Account):
    titles = "Original", "Final, as stored"

    def __init__(self, operator: Compactor, case: Case, skipped: Collection[int]) -> None:
        self.document, self.stages, self.dialect, self.skipped = case.document, case.stages, operator.dialect, skipped
        self.delivery = delivery = operator.deliver(case.document, hook_runs(case), skipped)
        self.struck = {fate.op: fate.reason for fate in delivery.fates if fate.kind == "dropped"}
        self.result, self.failed_op, self.whole = delivery.result, delivery.failed_op, delivery.stored

    def findings(self, evidence: Evidence, wanted: Wanted) -> list[Finding]:
        rule = compaction.RULE
        own = [f for f in _delivered(evidence, self.delivery) if wanted(rule.name, "warning") or f.severity == "error"]
        found = findings(evidence, lambda name, severity: name != rule.name and wanted(name, severity))
        for index, finding in enumerate(found):
            # Only the controller's own run decides whether the patch fails.
            if finding.severity == "error" and finding.op != self.failed_op:
                found[index] = finding._replace(severity="warning", message=f"As written, {finding.message}")
        return finished(evidence, [(rule, finding) for finding in own]) + found

    def members(self, timeline: Timeline) -> dict[str, Json]:
        return {
            "stored": [op.raw for op in self.delivery.stored.ops],
            "fates": [{"op": fate.op, "fate": fate.kind, "reason": fate.reason} for fate in self.delivery.fates],
            "result": self.result,
            "result_as_written": timeline.result,
        }


def hook_runs(case: Case) -> list[list[Operation]]:
    """Each stage begins one, and so does a change in the ops' `batch` member."""
    runs: list[list[Operation]] = []
    for stage in case.stages:
        if stage.type != "json":
            raise InputError(f"{case.source.controller} stores JSON patches, and {stage.name} is not one")
        batch = ABSENT
        for index, op in enumerate(stage.written):
            stated = op.member("batch")
            if index == 0 or stated not in (ABSENT, batch):
                runs.append([])
                batch = stated
            runs[-1].append(case.mask(op) if case.mask else op)
    return runs


def _delivered(evidence: Evidence, delivery: Delivery) -> Iterator[Finding]:
    via, stored = evidence.case.source.controller, delivery.stored
    if delivery.refusal:
        number = delivery.refusal.op
        yield Finding(
            number, f"op {number} fails its hook run under {via}: {delivery.refusal.reason}.", severity="error"
        )
    elif stored.stopped and (number := delivery.numbers[stored.stopped.number - 1]):
        message = f"op {number} passes its hook run, but fails in the patch that {via} stores, as will every rebuild."
        yield Finding(number, message, severity="error")
    changed = delivery.result is not ABSENT and not equal(delivery.result, evidence.timeline.result)
    culprits = [fate for fate in delivery.fates if _may_matter(evidence, fate)] or delivery.fates if changed else []
    blamed = set(culprits)
    for fate in delivery.fates:
        message = f"{via} {_told(evidence, fate)}: {fate.reason}."
        causes = [fate.because_of] if fate.because_of else []
        if fate in blamed:
            yield Finding(
                fate.op, f"{message} The result is not what the patch gives.", caused_by=causes, severity="warning"
            )
        else:
            yield Finding(fate.op, message, caused_by=causes)


def _may_matter(evidence: Evidence, fate: Fate) -> bool:
    """Members can be set in any order and only the last value counts. Positions are what compaction breaks."""
    step = evidence.timeline.step(fate.op)
    if step is None or step.target is None or not evidence.lasts(step, step.target.identity[:-1]):
        return False
    return step.target.resizes if fate.kind == "invented" else any(isinstance(key, int) for key in step.target.path)


def _told(evidence: Evidence, fate: Fate) -> str:
    step = evidence.timeline.step(fate.op)
    effect = step.target if step else None
    what = f"op {fate.op}"
    if step and effect and effect.resizes:
        what += f" ({step.kind} {label(effect.old if effect.new is ABSENT else effect.new)})"
    if fate.kind == "invented":
        return f"cancels {what}" if effect and effect.resizes else f"guards {what}"
    return f"{'drops' if fate.kind == 'dropped' else 'reorders'} {what}"
