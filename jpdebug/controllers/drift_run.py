"""A desired and an actual object, as a controller that compares them sees them."""

from collections.abc import Collection

from jpdebug.case.case import Case
from jpdebug.case.sources import DriftQuestion
from jpdebug.controllers.controller_run import ControllerRun
from jpdebug.controllers.drift import Reconciler, reconcile
from jpdebug.controllers.findings import difference, filtered_diff, never_settles
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import Timeline
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.operation import operations
from jpdebug.model.values import Json
from jpdebug.model.words import count
from jpdebug.rules.registry import Wanted, diagnoses, finished
from jpdebug.rules.support.evidence import Evidence

MODULES = never_settles, filtered_diff, difference


class Drifted(ControllerRun):
    def __init__(self, controller: Reconciler, case: Case, question: DriftQuestion, skipped: Collection[int]) -> None:
        for option in ("ignore", "exact", "exact_metadata", "schema"):
            if getattr(question, option) and option not in controller.options:
                raise InputError(
                    f"--{option.replace('_', '-')} means nothing to {case.source.controller or 'plain drift'}"
                )
        self.drift = drift = reconcile(controller, case.document, question)
        self.stages, self.dialect = [Stage(operations(drift.verdict.diff))], controller.dialect
        self.struck, self.result = drift.verdict.dropped, drift.result
        if controller.diffs_from_desired:
            self.document, self.skipped, self.titles = question.desired, skipped, ("Desired", "Actual")
        else:
            self.document, self.skipped, self.titles = case.document, {*skipped, *self.struck}, ("Actual", "Reconciled")
        settles = f"settles after {count(drift.rounds, 'reconcile')}" if drift.rounds else "never settles"
        self.verdict = "in sync" if drift.verdict.in_sync else f"drift, {settles}"

    def findings(self, evidence: Evidence, wanted: Wanted) -> list[Finding]:
        modules = [module for module in MODULES if wanted(module.RULE.name, module.RULE.severity)]
        found = [
            (module.RULE, each)
            for module in modules
            for each in module.check(self.drift, evidence.case.source.controller)
        ]
        return finished(evidence, found) + ([] if self.drift.reconciler.diffs_from_desired else diagnoses(evidence))

    def members(self, timeline: Timeline) -> dict[str, Json]:
        verdict = self.drift.verdict
        return {
            "in_sync": verdict.in_sync,
            "diff": verdict.diff,
            "patch": verdict.patch,
            "dropped": [verdict.diff[number - 1] for number in verdict.dropped],
            "result": self.result,
            "settles": self.drift.rounds is not None,
        }
