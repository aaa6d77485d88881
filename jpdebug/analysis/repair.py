"""Applying fixes until none is left, and pinning indexes with tests."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from jpdebug.analysis.run import Run
from jpdebug.analysis.streaks import Streaks
from jpdebug.elements.guards import Guards
from jpdebug.engine.timeline import Playhead
from jpdebug.inputs.case import Case
from jpdebug.inputs.secrets import hide_secrets
from jpdebug.model import pointer
from jpdebug.model.finding import Edits, Finding, Fix
from jpdebug.model.values import ABSENT, equal, fingerprint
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
