"""Applying fixes until none is left, and pinning indexes with tests."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from jpdebug.analysis.run import Run
from jpdebug.case.case import Case
from jpdebug.case.secrets import hide_secrets
from jpdebug.elements.guards import Guards
from jpdebug.engine.draft import ids_of
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead
from jpdebug.model import pointer
from jpdebug.model.effect import INSERTED
from jpdebug.model.finding import Edits, Finding, Fix
from jpdebug.model.values import ABSENT, Json, at, equal, fingerprint
from jpdebug.model.words import short
from jpdebug.rules.support.evidence import Evidence
from jpdebug.text.patch import Patch


class Repair(NamedTuple):
    case: Case
    made: list[Finding]
    """The findings whose fixes were applied, in order."""
    left: list[Finding]


def repair(
    case: Case,
    disabled: Collection[str] = (),
    accepts: Callable[[Run, Finding], bool] = lambda run, finding: True,
    within: Collection[Patch] | None = None,
    *,
    only_new: bool = False,
) -> Repair:
    """A safe fix is always made, and a guess if `accepts` agrees to it. The case's texts stay as they were."""
    if case.expect is not ABSENT and not equal(Run(case).result, case.expect):
        # Fixes that bring the result no nearer one at a time may still reach it together.
        bold = repair(case._replace(expect=ABSENT), disabled, within=within, only_new=only_new)
        if equal(Run(bold.case).result, case.expect):
            rest = repair(bold.case._replace(expect=case.expect), disabled, accepts, within, only_new=only_new)
            return rest._replace(made=bold.made + rest.made)
    made: list[Finding] = []
    seen = set()
    answers: dict[object, bool] = {}

    def is_wanted(run: Run, finding: Finding, fix: Fix) -> bool:
        op = run.timeline.ops[(finding.op or 1) - 1]
        stages = [run.timeline.section_of(number).stage for number in fix.edits]
        spot = (
            (op.origin, op.position)
            if stages[0].type == "json"
            else (stages[0].patch, op.line, finding.variant, fix.advice)
        )
        question = finding.rule, spot
        if within is not None and any(stage.patch not in within for stage in stages):
            return False
        if not fix.is_safe and question not in answers:
            answers[question] = accepts(run, finding)
        return fix.is_safe or answers[question]

    for _ in range(1000 + 4 * len(case.ops)):
        run = Run(case)
        alarms = [
            f for f in run.findings_of(lambda name, usually: name not in disabled and usually != "note") if f.is_alarm
        ]
        alarms = run.new_among(alarms) if only_new else alarms
        offers = [(f, f.fix) for f in alarms if f.fix and f.fix.edits and f.rule not in disabled]
        chosen = list(_independent(run, offers, is_wanted))
        state = fingerprint([op.raw for op in run.timeline.ops])
        if not chosen or state in seen:
            break
        seen.add(state)
        made += [finding for finding, _ in chosen]
        case = run.edited({number: raws for _, fix in chosen for number, raws in fix.edits.items()})
    of_form = [finding for finding in alarms if finding.fix and finding.fix.is_safe and not finding.fix.edits]
    return Repair(case, made + of_form, [finding for finding in alarms if finding not in of_form])


def _independent(
    run: Run, offers: list[tuple[Finding, Fix]], is_wanted: Callable[[Run, Finding, Fix], bool]
) -> Iterator[tuple[Finding, Fix]]:
    """The fixes that cannot disturb an earlier one, and so can share a round."""
    numbers: set[int] = set()
    scopes: set[tuple[str, ...]] = set()
    ancestors: set[tuple[str, ...]] = set()
    streaks = Streaks(run)
    seen: set[int] = set()
    for finding, fix in offers:
        if id(fix.edits) in seen:  # the findings of one misreading share their edits
            continue
        own = set(_scopes(run, fix.edits))
        above = {scope[:depth] for scope in own for depth in range(len(scope) + 1)}
        is_free = scopes.isdisjoint(above) and ancestors.isdisjoint(own)
        usable = numbers.isdisjoint(fix.edits) and (fix if is_free else streaks.continued(fix, above))
        if usable and not is_wanted(run, finding, fix):
            continue
        seen.add(id(fix.edits))
        streaks.note(fix, own, is_made=bool(usable))
        if usable:
            yield finding._replace(fix=usable), usable
        numbers.update(fix.edits)
        scopes |= own
        ancestors |= above


def _scopes(run: Run, edits: Edits) -> Iterator[tuple[str, ...]]:
    for number, raws in edits.items():
        op = run.timeline.ops[number - 1]
        # Dropping an op that failed disturbs nothing.
        for each in (op, *map(op.rewritten, raws)) if raws or not run.onward.steps[number - 1].failure else ():
            for text in (each.text("path"), each.text("from") or each.text("path")):
                tokens = tuple(pointer.split(text or ""))
                in_array = bool(tokens) and (tokens[-1] == "-" or tokens[-1].isdigit())
                yield tokens[:-1] if in_array and each.text("op") != "replace" else tokens


def with_guards(
    case: Case, doubts: Sequence[Finding] = (), within: Collection[Patch] | None = None
) -> tuple[Case, int]:
    """The case with a test before each op that reaches an element by index, and how many tests that took.

    An op in doubt gets none, since a test would settle the doubt in favour of what may be the mistake.
    """
    run = Run(hide_secrets(case))  # Only a masked run tells which values a guard must not hold.
    timeline, playhead = run.timeline, Playhead(run.timeline)
    doubted = {finding.op for finding in doubts}
    edits = {}
    for stage, dialect, numbers, _ in timeline.sections:
        if stage.type != "json" or (within is not None and stage.patch not in within):
            continue
        guards = Guards(dialect)
        for step in filter(None, map(timeline.step, numbers)):
            if step.number in doubted or step.failure:
                continue
            if tests := guards.before(step, playhead.peek(step.number - 1)):
                edits[step.number] = [*tests, step.op.raw]
    return case._replace(stages=run.edited(edits).stages), sum(len(raws) - 1 for raws in edits.values())


Scope = tuple[str, ...]


class _Streak(NamedTuple):
    last: Step
    cancelled: set[object]
    """The elements that are no longer inserted."""


def _without_tests(fix: Fix, number: int) -> list[Json]:
    """A test pins an index that the inserts have shifted, which they no longer do."""
    return [raw for raw in fix.edits[number] if at(raw, "op") != "test"]


class Streaks:
    """Either each fix turns an add that failed into an append, or each drops an insert or makes it a replace."""

    def __init__(self, run: Run) -> None:
        self._evidence = Evidence(run.case, run.onward, ABSENT)
        self._streaks: dict[Scope, _Streak] = {}
        self._disturbed: set[Scope] = set()

    def _member(self, fix: Fix) -> tuple[Step, Scope] | None:
        number, *others = fix.edits
        step, raws = self._evidence.timeline.step(number), _without_tests(fix, number)
        if others or len(raws) > 1 or not step or step.op.text("op") != "add" or number in self._evidence.derived:
            return None
        array, path = (step.op.text("path") or "").rpartition("/")[0], str(at(raws, 0, "path"))
        if step.failure:
            fits = at(raws, 0, "op") == "add" and path == f"{array}/-"
        else:
            replaces = at(raws, 0, "op") == "replace" and path.rpartition("/")[0] == array
            fits = bool(step.target and step.target.kind == INSERTED) and (replaces or not raws)
        return (step, tuple(pointer.split(array))) if fits else None

    def continued(self, fix: Fix, above: set[Scope]) -> Fix | None:
        """The fix as it reads once those before it are made, if it goes on with a streak."""
        member = self._member(fix)
        if not member or not (streak := self._streaks.get(member[1])) or not self._disturbed.isdisjoint(above):
            return None
        step, last = member[0], streak.last
        if step.failure or last.failure:
            return fix if step.failure and last.failure else None
        assert step.target and last.target
        array = step.target.identity[:-1]
        if array != last.target.identity[:-1] or self._evidence.resizes_between(array, last.number, step.number):
            return None
        if not (raws := _without_tests(fix, step.number)):
            return fix
        ids = ids_of(at(self._evidence.before(step), *step.target.path[:-1]))
        index = int(raws[0]["path"].rpartition("/")[2])
        if ids[index] in streak.cancelled:
            return None
        old, new = (
            (*step.target.path[:-1], i) for i in (index, index - len(streak.cancelled.intersection(ids[:index])))
        )
        edits = {step.number: [raws[0] | {"path": pointer.join(new)}]}
        return fix._replace(advice=fix.advice.replace(short(old), short(new)), edits=edits)

    def note(self, fix: Fix, scopes: set[Scope], *, is_made: bool) -> None:
        if not (is_made and (member := self._member(fix))):
            self._disturbed |= scopes
            return
        step, array = member
        cancelled = self._streaks[array].cancelled if array in self._streaks else set()
        cancelled.update(effect.identity[-1] for effect in step.effects)
        self._streaks[array] = _Streak(step, cancelled)
