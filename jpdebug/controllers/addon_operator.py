"""flant/addon-operator: it checks each hook's patch as written, then rebuilds the values from a compacted one."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from jpdebug.case.case import Case
from jpdebug.case.secrets import marked
from jpdebug.controllers.controller_run import ControllerRun
from jpdebug.elements.keys import label
from jpdebug.engine.dialects import KUBERNETES, Dialect, Quirk
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Timeline
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, Wanted
from jpdebug.model.operation import Operation, raw_op
from jpdebug.model.values import ABSENT, CONTAINERS, Json, equal
from jpdebug.rules.notes import compaction
from jpdebug.rules.notes.compaction import Compacted, compact
from jpdebug.rules.registry import findings, finished
from jpdebug.rules.support.evidence import Evidence

_MOST_REPLAYED = 1_000_000
_INDEX_IN_A_PATH = r"/(\d+|-)(/|$)"


class Fate(NamedTuple):
    """What compaction does to one op."""

    kind: Literal["dropped", "invented", "reordered"]
    op: int
    """The written op that it concerns."""
    reason: str
    because_of: int | None = None


class Refusal(NamedTuple):
    op: int
    reason: str


class Store(NamedTuple):
    """What the operator stores after all of the hook runs."""

    timeline: Timeline
    """The stored patch, run on the base values."""
    numbers: list[int]
    """For each stored op, the written op that it is or was invented for."""
    fates: list[Fate]
    refusal: Refusal | None
    """The hook run that failed. Nothing after it ran."""

    @property
    def failed_op(self) -> int | None:
        if self.refusal:
            return self.refusal.op
        return self.numbers[self.timeline.stopped.number - 1] if self.timeline.stopped else None

    @property
    def result(self) -> Json:
        return ABSENT if self.refusal else self.timeline.result


class Compactor(NamedTuple):
    summary: str
    guards: bool
    rebuild: Dialect
    dialect: Dialect = KUBERNETES

    def store(self, base: Json, batches: Sequence[Sequence[Operation]], skipped: Collection[int] = ()) -> Store:
        """Run each hook's batch of ops as the operator does, and compact those that it accepts."""
        _refuse_if_too_long(batches)
        accepted: dict[int, Operation] = {}
        fates: list[Fate] = []
        stored = Timeline(base, [], self.rebuild)
        values = base
        refusal = None
        first = 1
        pending: list[Operation] = []
        for batch in batches:
            hook = {number: _as_read(op) for number, op in enumerate(batch, first) if number not in skipped}
            first += len(batch)
            run = Timeline(values, list(hook.values()), self.dialect)
            if refusal := _refusal(hook, run):
                break
            if equal(run.result, values):
                fates += [Fate("dropped", number, "it stores no hook run that changes nothing") for number in hook]
                continue
            accepted |= hook
            pending += hook.values()
            if not all(map(_survives_compaction, run.steps)):
                stored = Timeline(base, compact([*stored.ops, *pending], guards=self.guards).ops, self.rebuild)
                run = stored
                pending = []
            values = run.result
            if values is ABSENT:
                break
        compacted = compact(list(accepted.values()), guards=self.guards)
        numbers, more = _fates(compacted, list(accepted), list(accepted.values()))
        if pending:
            stored = Timeline(base, compacted.ops, self.rebuild)
        return Store(stored, numbers, sorted(fates + more, key=lambda fate: fate.op), refusal)


def _refuse_if_too_long(batches: Sequence[Sequence[Operation]]) -> None:
    """Refuse input that would take too long, since the operator's work grows with the square of the runs."""
    stored: set[str] = set()
    replayed = 0
    for batch in batches:
        paths = [op.text("path") or "" for op in batch]
        stored.update(paths)
        if any(re.search(_INDEX_IN_A_PATH, path) for path in paths):
            replayed += len(stored)
    if replayed > _MOST_REPLAYED:
        size = f"these runs would replay {replayed:,} ops, over the limit of {_MOST_REPLAYED:,}"
        raise InputError(f"addon-operator replays its whole store after each hook run on a list: {size}")


def _survives_compaction(step: Step) -> bool:
    """Tell whether the op rebuilds to the same values. Outside arrays, a remove or a scalar's add does."""
    effect = step.target
    if effect is None or step.quirks or not effect.path:
        return False
    if step.kind != "remove" and (step.kind != "add" or isinstance(effect.old, CONTAINERS)):
        return False
    return all(isinstance(key, str) for key in effect.path)


def _as_read(op: Operation) -> Operation:
    """Return the op as the operator reads it: only op, path and value, in any letter case."""
    members = {key.lower(): value for key, value in op.raw.items()} if isinstance(op.raw, dict) else {}
    kind, path = members.get("op", ""), members.get("path", ABSENT)
    return op.rewritten(raw_op(kind, path, members.get("value", None if kind == "add" else ABSENT)))


def _refusal(hook: dict[int, Operation], run: Timeline) -> Refusal | None:
    for number, op in hook.items():
        if op.raw["op"] == "replace":
            return Refusal(number, "the operator does not accept replace. To set a field of an object, use add")
    if run.stopped is None:
        return None
    number = list(hook)[run.stopped.number - 1]
    if run.stopped.kind in ("move", "copy"):
        return Refusal(number, f'the operator throws "from" away, so {run.stopped.kind} always fails')
    return Refusal(number, "it does not apply to the values that the operator has by then")


def _fates(compacted: Compacted, written: list[int], ops: list[Operation]) -> tuple[list[int], list[Fate]]:
    """Return the written op behind each stored op, and what compaction did to the written ones."""
    fates = []
    for index, by in compacted.evicted.items():
        if by is None:
            fates.append(Fate("dropped", written[index], "only add and remove are stored"))
            continue
        if ops[by].raw["path"] == ops[index].raw["path"]:
            reason = f"op {written[by]} has the same path, and only the later op is stored"
        else:
            reason = f"op {written[by]} replaces or removes a parent of its path"
        fates.append(Fate("dropped", written[index], reason, written[by]))
    numbers: list[int] = []
    latest = 0
    for position, source in enumerate(compacted.sources):
        if source is None:  # It was invented for the op that follows it.
            number = written[compacted.sources[position + 1] or 0]
            numbers.append(number)
            fates.append(Fate("invented", number, "it adds a dummy value there first, and the remove deletes that"))
            continue
        number = written[source]
        numbers.append(number)
        if latest > number:
            reason = f"it sorts the ops by path, so this one runs after op {latest}"
            fates.append(Fate("reordered", number, reason, latest))
        latest = max(latest, number)
    return numbers, fates


VERSIONS = {
    "addon-operator": Compactor(
        "Since v1.0.0: keeps the last op for each path, drops what is below an add or remove, sorts by path, and "
        "skips a stored remove that fails.",
        guards=False,
        rebuild=KUBERNETES._replace(quirks=KUBERNETES.quirks | {Quirk.REMOVE_NEVER_FAILS}),
    ),
    "addon-operator-2020": Compactor(
        "November 2020: keeps the last add for each path, puts an add before every remove, and sorts by path.",
        guards=True,
        rebuild=KUBERNETES,
    ),
}


class Stored(ControllerRun):
    """A run through the operator. The written ops are stepped through, and the stored ones give the result."""

    titles = "Original", "Final, as stored"

    def __init__(self, operator: Compactor, case: Case, skipped: Collection[int]) -> None:
        self.document, self.stages = case.document, case.stages
        self.dialect = operator.dialect
        self.skipped = skipped
        self.store = operator.store(case.document, hook_runs(case), skipped)
        self.struck = {fate.op: fate.reason for fate in self.store.fates if fate.kind == "dropped"}
        self.result = self.store.result
        self.failed_op = self.store.failed_op
        self.whole = self.store.timeline

    def findings(self, evidence: Evidence, wanted: Wanted) -> list[Finding]:
        rule = compaction.RULE
        own = [
            f for f in _store_findings(evidence, self.store) if wanted(rule.name, "warning") or f.severity == "error"
        ]
        found = findings(evidence, lambda name, severity: name != rule.name and wanted(name, severity))
        for index, finding in enumerate(found):
            # Only the controller's own run decides whether the patch fails.
            if finding.severity == "error" and finding.op != self.failed_op:
                found[index] = finding._replace(severity="warning", message=f"As written, {finding.message}")
        return finished(evidence, [(rule, finding) for finding in own]) + found

    def members(self, timeline: Timeline) -> dict[str, Json]:
        return {
            "stored": [op.raw for op in self.store.timeline.ops],
            "fates": [{"op": fate.op, "fate": fate.kind, "reason": fate.reason} for fate in self.store.fates],
            "result": self.result,
            "result_as_written": timeline.result,
        }


def hook_runs(case: Case) -> list[list[Operation]]:
    """Split the ops into hook runs. Each stage begins one, and so does a change in the ops' `batch` member."""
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
            runs[-1].append(marked(case, op))
    return runs


def _store_findings(evidence: Evidence, store: Store) -> Iterator[Finding]:
    via, stored = evidence.case.source.controller, store.timeline
    if store.refusal:
        number = store.refusal.op
        message = f"op {number} fails its hook run under {via}: {store.refusal.reason}."
        yield Finding(number, message, severity="error")
    elif stored.stopped:
        number = store.numbers[stored.stopped.number - 1]
        message = f"op {number} works in its hook run, but fails in the patch that {via} stores."
        message += " From then on, the operator cannot rebuild its values."
        yield Finding(number, message, severity="error")
    blamed: set[Fate] = set()
    if store.result is not ABSENT and not equal(store.result, evidence.timeline.result):
        blamed = {fate for fate in store.fates if _may_matter(evidence, fate)} or set(store.fates)
    for fate in store.fates:
        message = f"{via} {_treatment(evidence, fate)}: {fate.reason}."
        causes = [fate.because_of] if fate.because_of else []
        if fate in blamed:
            message += " The stored patch gives a different result."
            yield Finding(fate.op, message, caused_by=causes, severity="warning")
        else:
            yield Finding(fate.op, message, caused_by=causes)


def _may_matter(evidence: Evidence, fate: Fate) -> bool:
    """Tell whether this fate can change the result. Compaction breaks only positions in arrays."""
    step = evidence.timeline.step(fate.op)
    if step is None or step.target is None or not evidence.lasts(step, step.target.identity[:-1]):
        return False
    return step.target.resizes if fate.kind == "invented" else any(isinstance(key, int) for key in step.target.path)


def _treatment(evidence: Evidence, fate: Fate) -> str:
    step = evidence.timeline.step(fate.op)
    effect = step.target if step else None
    what = f"op {fate.op}"
    if step and effect and effect.resizes:
        what += f" ({step.kind} {label(effect.old if effect.new is ABSENT else effect.new)})"
    if fate.kind == "invented":
        return f"cancels {what}" if effect and effect.resizes else f"puts an add before {what}"
    return f"{'drops' if fate.kind == 'dropped' else 'reorders'} {what}"
