"""Where the user is in a session, and the scene that belongs to that place."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from jpdebug.analysis.history import Anchor, extend_trail, history, identities
from jpdebug.analysis.run import Run, followed
from jpdebug.engine.timeline import Playhead, Timeline
from jpdebug.model.effect import Identity
from jpdebug.model.finding import Finding, Fix, grouped_by_op
from jpdebug.model.values import ABSENT, Json, equal
from jpdebug.session import Session
from jpdebug.view.alignment import AFTER, BEFORE
from jpdebug.view.changes import summary_lines
from jpdebug.view.excerpts import text_span
from jpdebug.view.lines import Line
from jpdebug.view.nodes import Node
from jpdebug.view.outline import Folds
from jpdebug.view.scene import Scene

_FIRST_LOOK = 300


class Prepared(NamedTuple):
    """A session whose run and findings are ready."""

    session: Session
    findings: list[Finding]
    watches: dict[Anchor, set[int]]


def changes_of(run: Run, anchor: Anchor) -> set[int]:
    """Return the ops that change a node, other than by shifting it."""
    return {e.step.number for e in history(run.timeline, anchor) if e.kind not in ("shifted", "read")}


class Viewer:
    """The user's place in a session: the step, the folds, the breakpoints and the watches."""

    def __init__(self, session: Session) -> None:
        self.open(session)

    def open(self, session: Session) -> None:
        """Show a session.

        A long patch is only begun, so that it is on screen at once; `prepare` and `adopt` do the rest.
        """
        session.is_seekable = True
        self.session = session
        self.run = session.run_up_to(_FIRST_LOOK)
        self._first_engine = self.run.engine
        self.findings: list[Finding] = []
        self.by_op: dict[int, list[Finding]] = {}
        self.is_checked = False
        self._has_quirks = False
        self._has_moved = False
        self.step = min(1, self.last_step)
        self.breakpoints: set[int] = set()
        self.watches: dict[Anchor, set[int]] = {}
        """The ops at which each watched node changes."""
        self.is_following = False
        """The newest message of a capture is shown as it arrives."""
        self.sought = ""
        self.folds = Folds()
        self.is_whole = False
        self.shows_stage = False
        """All the ops of the current op's stage are shown at once."""
        self._is_on_difference = False
        self.only_changes = False
        self.half = 0
        self.is_veiled = False
        """A lesson is asking what the op will do, so nothing may tell."""
        self._scene: tuple[object, Scene] | None = None
        self._playhead: tuple[Timeline, Playhead] | None = None
        self._summary: tuple[object, list[Line]] = None, []
        self._trails: dict[tuple[Timeline, Anchor], list[Identity]] = {}
        self._marks: tuple[object, set[Identity | None]] = None, set()
        if self.last_step <= _FIRST_LOOK:
            self.adopt(self.prepare())

    def prepare(self, change: Callable[[Session], object] = lambda _: None) -> Prepared:
        """Do all that is slow about a change. It works on a fork, and so may run on another thread."""
        session = self.session.fork()
        change(session)
        run = session.run
        findings = run.findings
        if not run.case.source.can_grow:  # A growing capture adds to the run's own list.
            findings = [finding for finding in findings if run.case.shows_rule(finding.rule)]
        return Prepared(session, findings, {a: changes_of(run, a) for a in list(self.watches)})

    @property
    def is_long(self) -> bool:
        return self.last_step > _FIRST_LOOK and not (self.run.case.source.can_grow or self.run.controller)

    def begin(self, change: Callable[[Session], object]) -> tuple[Session, Run]:
        """Do only as much of a change as it takes to show this step. Like `prepare`, it works on a fork."""
        session = self.session.fork()
        change(session)
        return session, session.run_up_to(self.step + _FIRST_LOOK)

    def adopt_begun(self, session: Session, run: Run) -> None:
        """Show what `begin` returned."""
        self.breakpoints = followed(self.breakpoints, self.run.timeline.ops, run.timeline.ops)
        self.session, self.run = session, run
        self.findings, self.by_op = [], {}
        self.step, self.half = min(self.step, self.last_step), 0
        self.is_checked, self._has_moved = False, True

    def adopt(self, prepared: Prepared) -> None:
        """Show what `prepare` returned."""
        self.breakpoints = followed(self.breakpoints, self.run.timeline.ops, prepared.session.run.timeline.ops)
        self.session, self.findings, self.watches = prepared
        self.run, self.by_op, self.half = self.session.run, grouped_by_op(self.findings), 0
        self._has_quirks = any(step.quirks for step in self.run.timeline.steps)
        self.step = min(self.step, self.last_step) if self.is_checked or self._has_moved else self.opening_step
        if self.run.case.source.can_grow and not self._has_moved:
            self.is_following = not any(finding.is_alarm for finding in self.findings)
            if self.is_following and not self.run.case.story.text:
                self.step = self.last_step
        if not self.is_checked and not self._has_moved and self.run.case.story.text:
            self._is_on_difference = self._hidden_difference() is not None
            self.is_whole = self.run.controller is not None
            self._reveal_first_fault()
        self.is_checked = True

    def _reveal_first_fault(self) -> None:
        """Put the cursor of the whole patch on what the current op changes."""
        if not self.is_whole or self._is_on_difference:
            return
        step = self.run.timeline.step(self.step) if self.step else None
        if step and step.target and self.run.result is not ABSENT:
            side = BEFORE if step.target.new is ABSENT else AFTER
            self.scene.reveal(self.scene.root.descend(step.target.identity, side))

    def _hidden_difference(self) -> tuple[Json, Json, tuple[str, str]] | None:
        """Return two documents and their titles, where a controller does something that no op shows."""
        run, drift = self.run, self.run.case.source.drift
        if drift and equal(run.timeline.original, run.timeline.result):
            return drift.desired, run.case.document, ("Desired", "Actual")
        if run.controller and run.controller.whole and ABSENT not in (run.timeline.result, run.result):
            return run.timeline.result, run.result, ("As written", "As stored")
        return None

    @property
    def opening_difference(self) -> tuple[Json, Json, tuple[str, str]] | None:
        """Return what a demo shows in place of the whole patch, until the first step."""
        return self._hidden_difference() if self.is_whole and self._is_on_difference else None

    def catch_up(self) -> bool:
        """Take in a capture's new messages, if there are any."""
        timeline, done = self.run.timeline, self.last_step
        trails = {anchor: self._trail(anchor) for anchor in self.watches}
        if (found := self.run.catch_up(self.session.show_secrets)) is None:
            return False
        for number, findings in grouped_by_op(found).items():
            self.by_op.setdefault(number, []).extend(findings)
        stops = [finding.op or 0 for finding in found if finding.is_alarm]
        self._trails = {(timeline, anchor): trail for anchor, trail in trails.items()}
        for anchor, trail in trails.items():
            changing = extend_trail(trail, timeline.steps[done : timeline.applied])
            stops += changing
            self.watches[anchor].update(changing)
        if self.is_following:
            self.step, self.half = min(stops, default=self.last_step), 0
            self.is_following, self._has_moved = not stops, True
        if self.is_whole:
            self._scene = None
        return True

    @property
    def last_step(self) -> int:
        return len(self.run.timeline.ops)

    def go(self, number: int) -> None:
        self.step, self.half = max(0, min(number, self.last_step)), 0
        self.is_whole, self._is_on_difference = False, False
        self._has_moved = True
        self.is_following = bool(self.run.case.source.can_grow) and self.step == self.last_step

    @property
    def opening_step(self) -> int:
        """Return where to begin: at the cause of the failure, or else at the failure, or else at the first warning."""
        alarms = [finding for finding in self.findings if finding.is_alarm]
        on_ops = (finding.op for finding in alarms if finding.op)
        if self.run.case.story.text and (first := next(on_ops, None)):  # a story begins at the first fault
            return first
        causes = (finding.op for finding in alarms if finding.op and self.run.failed_op in finding.consequences)
        if number := next(causes, self.run.failed_op) or next(on_ops, None):
            return number
        return 0 if alarms else min(1, self.last_step)

    def next_finding(self, direction: int) -> int | None:
        """Return the nearest op with an error or a warning, or with a note if the patch has neither."""
        return self._nearest({f.op or 0 for f in self.findings if f.is_alarm} or self.by_op.keys(), direction)

    def next_stop(self, direction: int) -> int | None:
        """Return the nearest op with an error, a warning, a breakpoint or a watched change."""
        alarms = {finding.op for finding in self.findings if finding.is_alarm and finding.op}
        return self._nearest(alarms.union(self.breakpoints, *self.watches.values()), direction)

    def _nearest(self, steps: Collection[int], direction: int) -> int | None:
        ahead = (number for number in steps if (number - self.step) * direction > 0)
        return min(ahead, key=lambda number: abs(number - self.step), default=None)

    @property
    def place_in_text(self) -> tuple[int, int]:
        """Return which of the case's patches holds the current op, and at what offset."""
        patches, ops = self.session.case.patches, self.run.timeline.ops
        place = text_span(ops[max(self.step, 1) - 1]) if ops else None
        if place and place[0] in patches:
            return patches.index(place[0]), place[1]
        return 0, 0

    @property
    def timeline(self) -> Timeline:
        """Return the timeline in view. For the whole patch under a compacting controller, it is what was stored."""
        run = self.run
        return run.controller.whole if self.is_whole and run.controller and run.controller.whole else run.timeline

    @property
    def scene(self) -> Scene:
        timeline, step = self.timeline, self.step
        modes = self.only_changes, self.half, self.is_veiled, self.shows_stage
        key = timeline, None if self.is_whole else step, modes
        if self._scene is None or self._scene[0] != key:
            self._scene = key, self._new_scene(timeline, step)
        return self._scene[1]

    def _new_scene(self, timeline: Timeline, step: int) -> Scene:
        if self._playhead is None or self._playhead[0] is not timeline:
            self._playhead, self._trails = (timeline, Playhead(timeline)), {}
        playhead = self._playhead[1]
        if self.is_veiled:
            document = playhead.keep(max(step - 1, 0))
            return Scene(document, document, [], self.folds)
        if sides := self.opening_difference:
            return Scene.of_difference(sides[0], sides[1], self.folds, self.only_changes)
        if self.is_whole:
            return Scene.of_patch(timeline, self.folds, self.only_changes)
        if self.shows_stage:
            return Scene.of_stage(playhead, timeline, step, self.folds, self.only_changes)
        return Scene.of_step(playhead, timeline, step, self.folds, half=self.half, only_changes=self.only_changes)

    @property
    def titles(self) -> tuple[str, str]:
        run = self.run
        suffix = ", changes only" if self.only_changes else ""
        if sides := self.opening_difference:
            return sides[2]
        if self.is_whole:
            return run.controller.titles if run.controller else ("Original", "Final" + suffix)
        return "Before", ("After", "After the remove", "After the add")[self.half] + suffix

    def anchor(self, node: Node) -> Anchor:
        """Return a node's identity, with a step at which the document has that node."""
        timeline = self.run.timeline
        step = timeline.applied if self.is_whole else min(self.step, timeline.applied + 1)
        if node.side == AFTER and self.half != 1:
            return Anchor(min(step, timeline.applied), node.identity)
        return Anchor(0 if self.is_whole else max(step - 1, 0), node.identity)

    @property
    def marks(self) -> set[Identity | None]:
        """Return the nodes that the findings point at."""
        if self._marks[0] is not self.findings:
            self._marks = self.findings, {finding.mark for finding in self.findings}
        return self._marks[1]

    def watched_at(self, node: Node) -> Anchor | None:
        here = self.anchor(node)
        return next((anchor for anchor in self.watches if self._trail(anchor)[here.step] == node.identity), None)

    def _trail(self, anchor: Anchor) -> list[Identity]:
        timeline = self.run.timeline
        if (timeline, anchor) not in self._trails:
            self._trails[timeline, anchor] = identities(timeline, anchor)
        return self._trails[timeline, anchor]

    @property
    def engine_matters(self) -> bool:
        """Tell whether the user has switched engines, or the engine may be the reason for what is on the screen."""
        if self.run.engine != self._first_engine or self.is_veiled:
            return True
        return self._has_quirks or self.run.timeline.stopped is not None

    @property
    def findings_here(self) -> list[Finding]:
        """Return the current op's findings, or for the whole patch, every error and warning."""
        return [f for f in self.findings if f.is_alarm] if self.is_whole else self.by_op.get(self.step, [])

    @property
    def offered_fix(self) -> Fix | None:
        """Return the first fix that the app can make for the current op, or else for the whole input."""
        findings = *self.findings_here, *self.by_op.get(0, ())
        return next((finding.fix for finding in findings if self.can_fix(finding)), None)

    def can_edit(self, number: int | None) -> bool:
        """Tell whether the text that holds an op can be edited. With no op, it is the first patch's."""
        patches = self.session.case.patches
        own = self.run.timeline.section_of(number).stage.patch if number else None
        return bool(patches) and (own or patches[0]).is_editable

    def can_fix(self, finding: Finding) -> bool:
        """Tell whether the app can make a finding's fix. It changes only the text of patches."""
        return finding.fix is not None and not finding.fix.splice and self.can_edit(finding.op)

    @property
    def summary(self) -> list[Line]:
        """Return the net effect of the whole patch, unless a lesson is asking about it."""
        if self.is_veiled:
            return []
        key = self.run, self.last_step
        if self._summary[0] != key:
            self._summary = key, summary_lines(self.run)
        return self._summary[1]
