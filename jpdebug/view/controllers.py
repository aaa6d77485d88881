"""What a controller makes of a patch, op by op, and then of the document."""

from jpdebug.analysis.run import Run
from jpdebug.controllers.addon_operator import Delivery
from jpdebug.controllers.drifting import Drifted
from jpdebug.controllers.reconciling import Drift
from jpdebug.controllers.storing import Stored
from jpdebug.model.words import count
from jpdebug.view.contrast import results
from jpdebug.view.lines import Line, fit, side_by_side
from jpdebug.view.narration import written

_MOST_ROWS = 200


def controller_lines(run: Run, width: int) -> list[Line]:
    if isinstance(run.account, Drifted):
        return _diff_lines(run, run.account.drift, width)
    return _stored_lines(run, run.account.delivery, width) if isinstance(run.account, Stored) else []


def _diff_lines(run: Run, drift: Drift, width: int) -> list[Line]:
    ops, via, tolerates = run.timeline.ops, run.case.source.controller, drift.reconciler.diffs_from_desired
    direction = "desired to actual" if tolerates else "actual to desired"
    struck, kept = ("tolerated", "mismatch") if tolerates else ("dropped", "sent")
    lines: list[Line] = [[(f"The diff{f' of {via}' if via else ''}, from {direction}" + ": none" * (not ops), "bold")]]
    for number, op in enumerate(ops[:_MOST_ROWS], 1):
        fate, role = (struck, "dim") if number in run.struck else (kept, "warning")
        lines.append([(f"{number:>3} {fate:<10}", role), *written(op, full=True)])
    lines += [[(f"and {count(len(ops) - _MOST_ROWS, 'more op')}", "dim")]] * (len(ops) > _MOST_ROWS)
    if drift.verdict.in_sync:
        return lines
    return [*lines, [], *results(drift.actual, run.result, ("Actual", "After one reconcile"), width)]


def _stored_lines(run: Run, delivery: Delivery, width: int) -> list[Line]:
    fates = {fate.op: fate.kind for fate in delivery.fates if fate.kind != "invented"}
    half = (width - 3) // 2
    left: list[Line] = [[("Written", "bold")]]
    for number, op in enumerate(run.timeline.ops[:_MOST_ROWS], 1):
        tail: Line = [(f" {fates[number]}", "warning")] if number in fates else []
        left.append(fit([(f"{number:>3} ", "dim"), *written(op, hide=run.case.hides_secrets)], half, tail))
    right: list[Line] = [[(f"Stored by {run.case.source.controller}", "bold")]]
    numbers = delivery.numbers
    for position, op in enumerate(delivery.stored.ops[:_MOST_ROWS]):
        is_invented = numbers[position + 1 : position + 2] == [numbers[position]]
        lead = ("  + ", "warning") if is_invented else (f"{numbers[position]:>3} ", "dim")
        right.append(fit([lead, *written(op)], half, [(" invented", "warning")] if is_invented else []))
    return [
        *side_by_side(left, right, width),
        [],
        *results(run.timeline.result, run.result, ("As written", "As stored"), width),
    ]
