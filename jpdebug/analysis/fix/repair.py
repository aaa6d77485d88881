"""Applying fixes until none is left, and pinning indexes with tests."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from jpdebug.analysis.run import Run, masked_run
from jpdebug.case.case import Case
from jpdebug.elements.guards import Guards
from jpdebug.elements.tracker import index_without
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

Scope = tuple[str, ...]
"""The tokens of the node that an edit can disturb."""


class Repair(NamedTuple):
    """A case after its fixes, with what was fixed and what is left."""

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
    """Make every safe fix, and each guess that `accepts` agrees to. The case's texts stay as they were."""
    if case.expect is not ABSENT and not equal(Run(case).result, case.expect):
        # Fixes that bring the result no nearer one at a time may still reach it together.
        unchecked = repair(case._replace(expect=ABSENT), disabled, within=within, only_new=only_new)
        if equal(Run(unchecked.case).result, case.expect):
            rest = repair(unchecked.case._replace(expect=case.expect), disabled, accepts, within, only_new=only_new)
            # Together these fixes give the expected document, so none of them is a guess.
            borne_out = [each._replace(fix=each.fix and each.fix._replace(is_safe=True)) for each in unchecked.made]
            return rest._replace(made=borne_out + rest.made)
    made: list[Finding] = []
    seen = set()
    consent = _Consent(accepts, within)
    for _ in range(1000 + 4 * len(case.ops)):
        run = Run(case)
        findings = run.findings_of(lambda name, severity: name not in disabled and severity != "note", for_fixing=True)
        alarms = [finding for finding in findings if finding.is_alarm]
        if only_new:
            alarms = run.new_among(alarms)
        offers = [(f, f.fix) for f in alarms if f.fix and f.fix.edits and f.rule not in disabled]
        chosen = list(_independent(run, offers, consent.is_wanted))
        state = fingerprint([op.raw for op in run.timeline.ops])
        if not chosen or state in seen:
            break
        seen.add(state)
        made += [finding for finding, _ in chosen]
        distinct = {id(fix.edits): fix.edits for _, fix in chosen}
        case = run.edited({number: raws for edits in distinct.values() for number, raws in edits.items()})
    # A fix with no edits is about the form of the file, and writing the patch out makes it.
    of_form = [finding for finding in alarms if finding.fix and finding.fix.is_safe and not finding.fix.edits]
    return Repair(case, made + of_form, [finding for finding in alarms if finding not in of_form])


class _Consent:
    """Decides which fixes may be made, and remembers the answer about each guess."""

    def __init__(self, accepts: Callable[[Run, Finding], bool], within: Collection[Patch] | None) -> None:
        self._accepts, self._within = accepts, within
        self._answers: dict[object, bool] = {}

    def is_wanted(self, run: Run, finding: Finding, fix: Fix) -> bool:
        stages = [run.timeline.section_of(number).stage for number in fix.edits]
        if self._within is not None and any(stage.patch not in self._within for stage in stages):
            return False
        if fix.is_safe:
            return True
        # Each question is asked once, though the ops have other numbers in each round.
        op = run.timeline.ops[(finding.op or 1) - 1]
        question: object = finding.rule, op.origin, op.position
        if stages[0].type != "json":
            question = finding.rule, stages[0].patch, op.line, finding.variant, fix.advice
        if question not in self._answers:
            self._answers[question] = self._accepts(run, finding)
        return self._answers[question]


def _independent(
    run: Run, offers: list[tuple[Finding, Fix]], is_wanted: Callable[[Run, Finding, Fix], bool]
) -> Iterator[tuple[Finding, Fix]]:
    """Yield the fixes that cannot disturb an earlier one, and so can share a round."""
    numbers: set[int] = set()
    scopes: set[Scope] = set()
    ancestors: set[Scope] = set()
    streaks = _Streaks(run)
    is_made: dict[int, bool] = {}
    for finding, fix in offers:
        if id(fix.edits) in is_made:  # The findings of one misreading share their edits.
            if is_made[id(fix.edits)] and fix.is_safe:
                yield finding, fix
            continue
        own = set(_scopes(run, fix.edits))
        above = {scope[:depth] for scope in own for depth in range(len(scope) + 1)}
        usable: Fix | None
        if not numbers.isdisjoint(fix.edits):
            usable = None
        elif scopes.isdisjoint(above) and ancestors.isdisjoint(own):
            usable = fix
        else:
            usable = streaks.continued(fix, above)
        if usable and not is_wanted(run, finding, fix):
            continue
        is_made[id(fix.edits)] = bool(usable)
        streaks.note(fix, own, is_made=bool(usable))
        if usable:
            yield finding._replace(fix=usable), usable
        numbers.update(fix.edits)
        scopes |= own
        ancestors |= above


def _scopes(run: Run, edits: Edits) -> Iterator[Scope]:
    for number, raws in edits.items():
        op = run.timeline.ops[number - 1]
        if not raws and run.onward.steps[number - 1].failure:
            continue  # Dropping an op that failed disturbs nothing.
        for each in (op, *map(op.rewritten, raws)):
            for text in (each.text("path"), each.text("from") or each.text("path")):
                tokens = tuple(pointer.split(text or ""))
                in_array = bool(tokens) and (tokens[-1] == "-" or tokens[-1].isdigit())
                yield tokens[:-1] if in_array and each.text("op") != "replace" else tokens


def with_guards(
    case: Case, doubts: Sequence[Finding] = (), within: Collection[Patch] | None = None
) -> tuple[Case, int]:
    """Return the case with a test before each op that reaches an element by index, and the number of tests added.

    An op in doubt gets none, since a test would settle the doubt in favour of what may be the mistake.
    """
    run = masked_run(case)  # Only a masked run tells which values a guard must not hold.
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


class _Streak(NamedTuple):
    last: Step
    cancelled: set[object]
    """The elements that are no longer inserted."""


def _without_tests(fix: Fix, number: int) -> list[Json]:
    """Return a fix's ops without their guards, which pin an index that the inserts no longer shift."""
    return [raw for raw in fix.edits[number] if at(raw, "op") != "test"]


class _Streaks:
    """Lets a run of like fixes on one list share a round, where each would otherwise need its own.

    Either each fix turns an add that failed into an append, or each drops an insert or makes it a replace.
    """

    def __init__(self, run: Run) -> None:
        self._evidence = Evidence(run.case, run.onward, ABSENT)
        self._streaks: dict[Scope, _Streak] = {}
        self._disturbed: set[Scope] = set()

    def _fixed_add(self, fix: Fix) -> tuple[Step, Scope] | None:
        """Return the add that a fix changes, and its list, if the fix can be part of a streak."""
        number, *others = fix.edits
        step, raws = self._evidence.timeline.step(number), _without_tests(fix, number)
        if others or len(raws) > 1:
            return None
        if not step or step.op.text("op") != "add" or number in self._evidence.derived:
            return None
        array = pointer.parent(step.op.text("path") or "")
        kind, path = at(raws, 0, "op"), str(at(raws, 0, "path"))
        if step.failure:
            fits = kind == "add" and path == f"{array}/-"
        elif step.target and step.target.kind == INSERTED:
            fits = not raws or (kind == "replace" and pointer.parent(path) == array)
        else:
            fits = False
        return (step, tuple(pointer.split(array))) if fits else None

    def continued(self, fix: Fix, above: set[Scope]) -> Fix | None:
        """Return a fix as it must be once those before it are made, if it continues a streak."""
        add = self._fixed_add(fix)
        if not add or not self._disturbed.isdisjoint(above):
            return None
        step, scope = add
        if scope not in self._streaks:
            return None
        last, cancelled = self._streaks[scope]
        if step.failure or last.failure:
            return fix if step.failure and last.failure else None
        assert step.target and last.target
        array, path = step.target.identity[:-1], step.target.path[:-1]
        if array != last.target.identity[:-1] or self._evidence.resizes_between(array, last.number, step.number):
            return None
        raws = _without_tests(fix, step.number)
        if not raws:
            return fix
        elements = at(self._evidence.before(step), *path)
        index = int(raws[0]["path"].rpartition("/")[2])
        if ids_of(elements)[index] in cancelled:
            return None
        target = (*path, index_without(elements, index, cancelled.__contains__))
        edits = {step.number: [raws[0] | {"path": pointer.join(target)}]}
        return fix._replace(advice=f"If you meant to update it, replace {short(target)}.", edits=edits)

    def note(self, fix: Fix, scopes: set[Scope], *, is_made: bool) -> None:
        """Take note of a fix that was made in this round, or that has to wait for the next."""
        add = self._fixed_add(fix) if is_made else None
        if not add:
            self._disturbed |= scopes
            return
        step, array = add
        cancelled = self._streaks[array].cancelled if array in self._streaks else set()
        cancelled.update(effect.identity[-1] for effect in step.effects)
        self._streaks[array] = _Streak(step, cancelled)
