"""A case, run: what every command and screen starts from."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from jpdebug.case.case import Case
from jpdebug.controllers.registry import controller_run
from jpdebug.elements.diff import diff
from jpdebug.engine.dialects import RFC6902, dialect_named
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import Outcome, Timeline
from jpdebug.model.finding import Edits, Finding, Fix, edited, in_order
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json, walk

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
        self.controller = controller = (
            controller_run(case, skipped) if case.source.controller or case.source.drift else None
        )
        """What the controller, if there is one, makes of the case."""
        self.struck: Mapping[int, str] = controller.struck if controller else {}
        self.onward = Timeline(
            (controller or case).document,
            dialect=dialect_named(case.engine) if case.engine else controller.dialect if controller else RFC6902,
            skipped=controller.skipped if controller else skipped,
            checkpoints=seekable or bool(case.source.has_messages),  # rules replay from each snapshot
            goes_on=True,
            limit=limit,
        )
        """The timeline as it goes on past every failure."""
        is_plain = like and not (
            controller or case.source.has_messages or case.mask or like.controller or like.case.mask
        )
        for stage in (controller or case).stages:
            self.onward.append(stage, case.mask, like.onward if like and is_plain else None)
        self.timeline = self.onward if case.source.has_messages and not controller else self.onward.until_failure()

    @property
    def engine(self) -> str:
        return self.timeline.dialect.name

    @property
    def outcome(self) -> Outcome:
        if self.controller or self.case.is_unfinished:
            return "failed" if self.result is ABSENT else "applied"
        return self.timeline.outcome

    @property
    def failed_op(self) -> int | None:
        failures = self.timeline.failures
        own = failures[0].number if failures and self.outcome == "failed" else None
        return (self.controller and self.controller.failed_op) or own

    @property
    def result(self) -> Json:
        """What the user gets in the end, or ABSENT."""
        return ABSENT if self.case.is_unfinished else (self.controller or self.timeline).result

    @cached_property
    def findings(self) -> list[Finding]:
        return self.findings_of(lambda name, severity: True)

    @cached_property
    def earlier(self) -> "Run | None":
        """Its Secrets are always masked."""
        if self.case.earlier is None:
            return None
        from jpdebug.case.secrets import hide_secrets

        return Run(hide_secrets(self.case.earlier.case))

    @property
    def alarms(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_alarm]

    def findings_of(self, wanted: "Wanted") -> list[Finding]:
        """In the order of the ops; those about no op come first. Errors are reported whichever rules are wanted."""
        from jpdebug.rules.registry import findings
        from jpdebug.rules.support.evidence import Evidence

        evidence = Evidence(self.case, self.onward, (self.controller or self.onward).result)
        found = kept([*(f for text in self.case.every_text for f in text.findings()), *self.case.findings], wanted)
        found += (self.controller.findings if self.controller else findings)(evidence, wanted)
        if self.case.earlier and self.earlier:
            from jpdebug.analysis.since import with_stale_ops

            found = with_stale_ops(found, evidence, self.earlier, self.case.earlier.when, wanted)
        if self.case.expect is not ABSENT:
            found = with_nearing_fixes(found, len(self.timeline.ops), self._distance_with)
        return in_order(found)

    def new_among(self, findings: list[Finding]) -> list[Finding]:
        """Those that the earlier run does not have."""
        from jpdebug.analysis.since import new_ones

        return new_ones(findings, self.earlier.findings) if findings and self.earlier else findings

    def _distance_with(self, edits: Edits) -> tuple[int, int]:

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
        from jpdebug.stages.merge_origin import rewording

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
    from jpdebug.elements.matcher import match

    kept, moved = match([[op.raw] for op in old], [[op.raw] for op in new])
    return {j + 1 for i, j in kept + moved if i + 1 in numbers}


def kept(findings: list[Finding], wanted: "Wanted") -> list[Finding]:
    return [f for f in findings if f.severity == "error" or wanted(f.rule, f.severity or "note")]


def with_texts_rewritten(case: Case) -> Case:
    """With each patch's text brought into line with the ops, or the merge patch, that the case has for it."""
    from jpdebug.text.edits import reword, rewrite

    ops = case.ops
    patches = dict.fromkeys(stage.patch for stage in case.stages if stage.patch and stage.type == "json")
    revised = {patch: rewrite(patch, ops, as_list=True) for patch in patches}
    merges = [stage for stage in case.stages if stage.value is not ABSENT]
    for patch in dict.fromkeys(stage.patch for stage in merges if stage.patch):
        if (new := reword(patch, {stage.site: stage.value for stage in merges if stage.patch is patch})) is not patch:
            revised[patch] = new
    return case.with_revised(revised)


Distance = tuple[int, int]
"""How many nodes of the document are not as expected, and how many ops fail."""

_MOST_OPS_REPLAYED = 200_000
_FEWEST_TRIED = 20


def distance(document: Json, expect: Json, failures: int) -> Distance:
    ops = [op for op in diff(document, expect) + diff(expect, document) if op["op"] != "test"]
    return sum(1 for op in ops for _ in walk(op.get("value", ABSENT))), failures


def with_nearing_fixes(
    findings: Sequence[Finding], ops: int, distance_with: Callable[[Edits], Distance]
) -> list[Finding]:
    """Withdraw each fix that brings the result no nearer. One that reaches it is safe."""
    judged = list(findings)
    offers = [(index, fix) for index, finding in enumerate(findings) if (fix := finding.fix) and fix.edits]
    now = distance_with({}) if offers else (0, 0)
    most = max(_FEWEST_TRIED, _MOST_OPS_REPLAYED // (ops + 1))  # each trial runs the whole patch
    for tried, (index, fix) in enumerate(offers):
        then = distance_with(fix.edits) if tried < most else now
        kept = fix._replace(is_safe=fix.is_safe or then == (0, 0)) if then < now else None
        judged[index] = findings[index]._replace(fix=kept)
    return judged
