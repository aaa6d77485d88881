"""A case, run: what every command and screen starts from."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from jpdebug.controllers.registry import account_of
from jpdebug.engine.dialects import RFC6902, dialect_named
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import Outcome, Timeline
from jpdebug.inputs.case import Case
from jpdebug.model.finding import Edits, Finding, Fix, edited, in_order
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json

if TYPE_CHECKING:
    from jpdebug.rules.registry import Wanted


class Run:
    def __init__(
        self,
        case: Case,
        skipped: Collection[int] = frozenset(),
        *,
        seekable: bool = False,
        limit: int | None = None,
        like: "Run | None" = None,
    ) -> None:
        """`like` is a run from before an edit, which spares this one the ops ahead of the change."""
        self.case = case
        self.skipped = skipped
        """By the user. A controller may have the timeline skip others."""
        self.account = account = account_of(case, skipped) if case.source.controller or case.source.drift else None
        """What the controller, if there is one, makes of the case."""
        self.struck: Mapping[int, str] = account.struck if account else {}
        self.onward = Timeline(
            (account or case).document,
            dialect=dialect_named(case.engine) if case.engine else account.dialect if account else RFC6902,
            skipped=account.skipped if account else skipped,
            checkpoints=seekable or bool(case.source.has_messages),  # rules replay from each snapshot
            goes_on=True,
            limit=limit,
        )
        """The timeline as it goes on past every failure."""
        is_plain = like and not (account or case.source.has_messages or case.mask or like.account or like.case.mask)
        for stage in (account or case).stages:
            self.onward.append(stage, case.mask, like.onward if like and is_plain else None)
        self.timeline = self.onward if case.source.has_messages and not account else self.onward.until_failure()

    @property
    def engine(self) -> str:
        return self.timeline.dialect.name

    @property
    def outcome(self) -> Outcome:
        if self.account or self.case.is_unfinished:
            return "failed" if self.result is ABSENT else "applied"
        return self.timeline.outcome

    @property
    def failed_op(self) -> int | None:
        failures = self.timeline.failures
        own = failures[0].number if failures and self.outcome == "failed" else None
        return (self.account and self.account.failed_op) or own

    @property
    def result(self) -> Json:
        """What the user gets in the end, or ABSENT."""
        return ABSENT if self.case.is_unfinished else (self.account or self.timeline).result

    @cached_property
    def findings(self) -> list[Finding]:
        return self.findings_of(lambda name, severity: True)

    @cached_property
    def earlier(self) -> "Run | None":
        """Its Secrets are always masked."""
        if self.case.earlier is None:
            return None
        from jpdebug.inputs.secrets import hide_secrets

        return Run(hide_secrets(self.case.earlier.case))

    @property
    def alarms(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_alarm]

    def findings_of(self, wanted: "Wanted") -> list[Finding]:
        """In the order of the ops; those about no op come first. Errors are reported whichever rules are wanted."""
        from jpdebug.rules.registry import findings
        from jpdebug.rules.support.evidence import Evidence

        evidence = Evidence(self.case, self.onward, (self.account or self.onward).result)
        found = kept([*(f for text in self.case.every_text for f in text.findings()), *self.case.findings], wanted)
        found += (self.account.findings if self.account else findings)(evidence, wanted)
        if self.case.earlier and self.earlier:
            from jpdebug.analysis.since import with_stale_ops

            found = with_stale_ops(found, evidence, self.earlier, self.case.earlier.when, wanted)
        if self.case.expect is not ABSENT:
            from jpdebug.analysis.nearness import with_nearing_fixes

            found = with_nearing_fixes(found, len(self.timeline.ops), self._distance_with)
        return in_order(found)

    def new_among(self, findings: list[Finding]) -> list[Finding]:
        """Those that the earlier run does not have."""
        from jpdebug.analysis.since import new_ones

        return new_ones(findings, self.earlier.findings) if findings and self.earlier else findings

    def _distance_with(self, edits: Edits) -> tuple[int, int]:
        from jpdebug.analysis.nearness import distance

        run = Run(self.edited(edits))
        document = run.onward.after(run.onward.applied) if run.result is ABSENT else run.result
        return distance(document, self.case.expect, len(run.onward.failures))

    def edited(self, edits: Edits) -> Case:
        """The case with other ops, and its texts as they were."""
        stages = [
            stage.but(written=edited(stage.written, edits, numbers.start))
            if stage.type == "json"
            else self._reworded(stage, numbers, edits)
            for stage, _, numbers, _ in self.timeline.sections
        ]
        return self.case._replace(stages=stages)

    def _reworded(self, stage: Stage, numbers: range, edits: Edits) -> Stage:
        from jpdebug.stages.rewording import rewording

        for number in filter(numbers.__contains__, edits):
            if change := rewording(stage, self.timeline.ops[number - 1], edits[number]):
                stage = change.made_in(stage)
        return stage

    def revised_by(self, fix: Fix) -> Case:
        return with_texts_rewritten(self.edited(fix.edits))


def followed(numbers: Collection[int], old: Sequence[Operation], new: Sequence[Operation]) -> set[int]:
    """The numbers that some ops have after an edit. Those that were deleted are left out."""
    if not numbers or old is new or not old:
        return set(numbers)
    from jpdebug.engine.matching import match

    kept, moved = match([[op.raw] for op in old], [[op.raw] for op in new])
    return {j + 1 for i, j in kept + moved if i + 1 in numbers}


def kept(findings: list[Finding], wanted: "Wanted") -> list[Finding]:
    return [f for f in findings if f.severity == "error" or wanted(f.rule, f.severity or "note")]


def with_texts_rewritten(case: Case) -> Case:
    """With each patch's text brought into line with the ops, or the merge patch, that the case has for it."""
    from jpdebug.text.rewriting import reword, rewrite

    ops = case.ops
    patches = dict.fromkeys(stage.patch for stage in case.stages if stage.patch and stage.type == "json")
    revised = {patch: rewrite(patch, ops, as_list=True) for patch in patches}
    merges = [stage for stage in case.stages if stage.value is not ABSENT]
    for patch in dict.fromkeys(stage.patch for stage in merges if stage.patch):
        if (new := reword(patch, {stage.site: stage.value for stage in merges if stage.patch is patch})) is not patch:
            revised[patch] = new
    return case.with_revised(revised)
