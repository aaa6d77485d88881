"""A case on a timeline, before any rule has looked at it."""

from collections.abc import Collection, Mapping

from jpdebug.case.case import Case
from jpdebug.controllers.registry import controller_run
from jpdebug.engine.dialects import RFC6902, dialect_named
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import Outcome, Timeline
from jpdebug.model.finding import Edits, edited
from jpdebug.model.values import ABSENT, Json
from jpdebug.stages.merge_edit import merge_edit


class BareRun:
    """A case with its timeline and its result. It is enough to apply a patch, or to try a fix."""

    def __init__(
        self,
        case: Case,
        skipped: Collection[int] = frozenset(),
        *,
        seekable: bool = False,
        limit: int | None = None,
        like: "BareRun | None" = None,
    ) -> None:
        """Run the case. `like` is a run from before an edit, whose steps are reused up to the change."""
        self.case = case
        self.skipped = skipped
        """By the user. A controller may have the timeline skip others."""
        source = case.source
        controller = controller_run(case, skipped) if source.controller or source.drift else None
        self.controller = controller
        """What the controller, if there is one, makes of the case."""
        self.struck: Mapping[int, str] = controller.struck if controller else {}
        """The ops that the controller drops or tolerates, with its reasons."""
        dialect = controller.dialect if controller else RFC6902
        self.onward = Timeline(
            (controller or case).document,
            dialect=dialect_named(case.engine) if case.engine else dialect,
            skipped=controller.skipped if controller else skipped,
            checkpoints=seekable or source.has_messages,  # rules replay from each snapshot
            goes_on=True,
            limit=limit,
        )
        """The timeline as it goes on past every failure."""
        reused = None
        if like and like._can_share_steps and self._can_share_steps:
            reused = like.onward
        for stage in (controller or case).stages:
            self.onward.append(stage, case.mask, reused)
        self.timeline = self.onward if source.has_messages and not controller else self.onward.until_failure()

    @property
    def _can_share_steps(self) -> bool:
        return not (self.controller or self.case.source.has_messages or self.case.hides_secrets)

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
        if self.controller and self.controller.failed_op:
            return self.controller.failed_op
        failures = self.timeline.failures
        return failures[0].number if failures and self.outcome == "failed" else None

    @property
    def result(self) -> Json:
        """Return the document that the user gets in the end, or ABSENT."""
        return ABSENT if self.case.is_unfinished else (self.controller or self.timeline).result

    def edited(self, edits: Edits) -> Case:
        """Return the case with its ops edited, and its texts as they were."""
        stages = [
            stage.but(written=edited(stage.written, edits, numbers.start))
            if stage.type == "json"
            else self._reworded(stage, numbers, edits)
            for stage, _, numbers, _ in self.timeline.sections
        ]
        return self.case._replace(stages=stages)

    def _reworded(self, stage: Stage, numbers: range, edits: Edits) -> Stage:
        for number in filter(numbers.__contains__, edits):
            if change := merge_edit(stage, self.timeline.ops[number - 1], edits[number]):
                stage = change.made_in(stage)
        return stage
