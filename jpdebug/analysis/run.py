"""A case, run: what every command and screen starts from."""

from collections.abc import Collection, Sequence
from functools import cached_property

from jpdebug.analysis.bare_run import BareRun
from jpdebug.analysis.fix.expectation import judged
from jpdebug.case.case import Case
from jpdebug.case.secrets import hide_secrets, mask_for_messages
from jpdebug.elements.matcher import match
from jpdebug.engine.timeline import window
from jpdebug.model.finding import Finding, Fix, Wanted, in_order, new_ones, wanted_among
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json
from jpdebug.rules.registry import findings, with_comparisons
from jpdebug.rules.support.evidence import Evidence
from jpdebug.text.edits import reword, rewrite

_MOST_MESSAGES_AT_ONCE = 250


def masked_run(
    case: Case,
    skipped: Collection[int] = frozenset(),
    *,
    seekable: bool = False,
    limit: int | None = None,
    like: "Run | None" = None,
) -> "Run":
    """Run a case in order to show it, with the values of its Secrets marked. Every view and report takes such a run."""
    if case.may_hold_secrets:
        case = hide_secrets(case)
    return Run(case, skipped, seekable=seekable, limit=limit, like=like)


def run_to_show(case: Case, show_secrets: bool) -> "Run":
    """Return a masked run, unless the user has asked to see Secrets."""
    return Run(case) if show_secrets else masked_run(case)


class Run(BareRun):
    """A case with its timeline and its findings. It masks only what the case has marked: see `masked_run`."""

    @cached_property
    def findings(self) -> list[Finding]:
        return self.findings_of(lambda name, severity: True)

    @cached_property
    def earlier(self) -> "Run | None":
        """Run the case as it was before the change. Its Secrets are always masked."""
        return masked_run(self.case.earlier.case) if self.case.earlier else None

    @property
    def alarms(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_alarm]

    def findings_of(self, wanted: Wanted, *, for_fixing: bool = False) -> list[Finding]:
        """Return the errors, and the findings of the wanted rules, in op order. Those about no op come first.

        `for_fixing` says that the safe fixes will all be made, so a finding may count on those before it.
        """
        evidence = Evidence(self.case, self.onward, (self.controller or self.onward).result, is_for_fixing=for_fixing)
        noticed = [finding for text in self.case.every_text for finding in text.findings()]
        found = wanted_among([*noticed, *self.case.findings], wanted)
        found += (self.controller.findings if self.controller else findings)(evidence, wanted)
        if self.case.earlier and self.earlier:
            then = Evidence(self.earlier.case, self.earlier.onward, ABSENT)
            found = with_comparisons(found, then, evidence, self.case.earlier.when, wanted)
        if self.case.expect is not ABSENT:
            found = judged(found, self, evidence)
        if any(each.rule == "wide-target" and each.severity == "error" for each in self.case.findings):
            # The target is at fault, so advice on how to make the op fit this object would mislead.
            found = [each._replace(fix=None) if each.op and each.severity == "error" else each for each in found]
        if silenced := self.case.silenced:
            found = [each for each in found if each.severity == "error" or (each.rule, each.path) not in silenced]
        return in_order(found)

    def new_among(self, found: list[Finding]) -> list[Finding]:
        """Leave out the findings that the case had before the change, if that version is known."""
        return new_ones(found, self.earlier.findings) if found and self.earlier else found

    def catch_up(self, show_secrets: bool) -> list[Finding] | None:
        """Run a capture's new messages, and return the findings that they add. Return None if none has come.

        The cost does not grow with the number of earlier messages.
        """
        timeline, source, stages = self.onward, self.case.source, self.case.stages
        if not source.can_grow or self.controller or timeline.stopped or not isinstance(stages, list):
            return None
        known = self.findings
        stages += source.stages_after(len(stages), _MOST_MESSAGES_AT_ONCE)
        section, failure = len(timeline.sections), len(timeline.failures)
        new = stages[section:]
        if not new:
            return None
        document = timeline.after(timeline.applied)
        mask = None if show_secrets else mask_for_messages(self.case.mask, document, new)
        if mask and not self.case.mask:
            self.case = self.case._replace(mask=mask)
        for stage in new:
            timeline.append(stage, mask)
        case = self.case._replace(document=document, stages=new, expect=ABSENT)
        evidence = Evidence(case, window(timeline, section, failure, document), ABSENT, whole=timeline)
        found = in_order(findings(evidence, lambda name, severity: True))
        known += found
        return found

    def revised_by(self, fix: Fix) -> Case:
        """Return the case with a fix made in its ops and in their text."""
        return with_texts_rewritten(self.edited(fix.edits))


def result_of(run: Run) -> Json:
    """Return a run's result, or ABSENT. A capture goes on past a rejected message, so its last state counts."""
    if run.case.source.has_messages and not (run.controller or run.timeline.stopped):
        return run.timeline.after(run.timeline.applied)
    return run.result


def followed(numbers: Collection[int], old: Sequence[Operation], new: Sequence[Operation]) -> set[int]:
    """Return the numbers that some ops have after an edit. Those that were deleted are left out."""
    if not numbers or old is new or not old:
        return set(numbers)
    kept, moved = match([[op.raw] for op in old], [[op.raw] for op in new])
    return {j + 1 for i, j in kept + moved if i + 1 in numbers}


def with_texts_rewritten(case: Case) -> Case:
    """Return the case with each patch's text brought into line with its ops, or with its merge patch."""
    ops = case.ops
    patches = dict.fromkeys(stage.patch for stage in case.stages if stage.patch and stage.type == "json")
    revised = {patch: rewrite(patch, ops, as_list=True) for patch in patches}
    merges = [stage for stage in case.stages if stage.value is not ABSENT]
    for patch in dict.fromkeys(stage.patch for stage in merges if stage.patch):
        new = reword(patch, {stage.site: stage.value for stage in merges if stage.patch is patch})
        if new is not patch:
            revised[patch] = new
    return case.with_revised(revised)
