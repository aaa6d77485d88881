"""Two things side by side: results, engines, a patch and its fix, what was written and what was stored."""

from collections.abc import Sequence

from jpdebug.analysis.compare import EngineResult
from jpdebug.analysis.run import Run
from jpdebug.controllers.addon_operator import Store, Stored
from jpdebug.controllers.drift import Drift
from jpdebug.controllers.drift_run import Drifted
from jpdebug.engine.dialects import RFC6902
from jpdebug.engine.draft import as_original
from jpdebug.model.finding import Fix
from jpdebug.model.values import ABSENT, Json, equal
from jpdebug.model.words import count, short, show
from jpdebug.rules.pitfalls.stale_index import unchanged
from jpdebug.stages.merge_edit import merge_edit
from jpdebug.view.alignment import AFTER, BEFORE
from jpdebug.view.findings import outcome
from jpdebug.view.lines import Line, Piece, fit, side_by_side, wrapped
from jpdebug.view.narration import written
from jpdebug.view.outline import Folds, row_line
from jpdebug.view.scene import Scene

_MOST_ROWS = 200
_SMALL_TREE = 14
_TWO_COLUMNS = 50
"""In less room than this, two things stand one above the other."""
_OUTCOME_ROLES = {"applied": "added", "failed": "error", "unknown": "warning"}


def scene_lines(scene: Scene, titles: tuple[str, str], width: int, rows: Sequence[int] | None = None) -> list[Line]:
    """Draw the two trees of a scene side by side."""
    rows = range(min(len(scene.outline), _MOST_ROWS)) if rows is None else rows
    nodes = [scene.outline.row(index) for index in rows]
    least, is_narrow = min(node.depth for node, _ in nodes), width < _TWO_COLUMNS
    half = width if is_narrow else (width - 3) // 2
    sides = [
        [[(title, "bold")], *(row_line(node, is_open, side, half, node.depth - least) for node, is_open in nodes)]
        for side, title in zip((BEFORE, AFTER), titles, strict=True)
    ]
    columns = [*sides[0], [], *sides[1]] if is_narrow else side_by_side(sides[0], sides[1], width)
    return columns + _and_more(len(scene.outline) - rows[-1] - 1, "row")


def _and_more(number: int, noun: str) -> list[Line]:
    return [[(f"and {count(number, f'more {noun}')}", "dim")]] if number > 0 else []


def results(left: Json, right: Json, titles: tuple[str, str], width: int) -> list[Line]:
    """Show where two documents differ, or which of them does not exist."""
    if left is ABSENT or right is ABSENT:
        states = ("no result, since the patch fails" if side is ABSENT else "a result" for side in (left, right))
        return [[(f"{title}: ", "bold"), (words, "")] for title, words in zip(titles, states, strict=True)]
    if equal(left, right):
        return [[(f"{titles[0]} and {titles[1].lower()}: ", "bold"), ("the same result", "")]]
    scene = Scene.of_difference(left, right, Folds())
    if len(scene.outline) > _SMALL_TREE:
        scene = Scene.of_difference(left, right, Folds(), only_changes=True)
    return scene_lines(scene, titles, width)


def then_and_now(run: Run, number: int, width: int) -> list[Line]:
    """Show the document as an op met it in the earlier run and in this one. For a new op, show the results."""
    assert run.case.earlier and run.earlier
    then, now, titles = run.earlier.onward, run.onward, (f"Then, {run.case.earlier.when}", "Now")
    old = next((old for old, new, _ in unchanged(then, now) if new.number == number), None)
    if old is None:
        ends = as_original(then.after(then.applied)), now.after(now.applied)
        return [[("The results", "bold")], [], *results(*ends, titles, width)]
    lines: list[Line] = [[(f"What op {number} meets  ", "bold"), *written(now.ops[number - 1])]]
    for finding in run.findings:
        if finding.op == number and finding.rule in ("stale-index", "stale-merge"):
            lines.append([(finding.message, "warning")])
    sides = as_original(then.after(old.number - 1)), as_original(now.after(number - 1))
    return [*wrapped(lines, width, 0), [], *results(*sides, titles, width)]


def fix_diff(run: Run, fix: Fix) -> list[Line]:
    """Show the ops that a fix takes out and puts in."""
    lines: list[Line] = []
    for number in sorted(fix.edits)[:_MOST_ROWS]:
        op = run.timeline.ops[number - 1]
        if change := merge_edit(run.timeline.section_of(number).stage, op, fix.edits[number]):
            for sign, role, word in (("-", "removed bold", change.old), ("+", "added bold", change.new)):
                text = f"{word}:" if change.is_key else f"{short(change.place)}: {show(word)}"
                lines.append([(f"{sign} {number:>3} ", role), (text, "")])
            continue
        lines.append([(f"- {number:>3} ", "removed bold"), *written(op, full=True)])
        lines += [[("+     ", "added bold"), *written(op.rewritten(raw), full=True)] for raw in fix.edits[number]]
    return lines


def fix_preview(run: Run, fix: Fix, fixed: Run, width: int) -> list[Line]:
    """Show a fix's advice, its edits, and how it changes the result."""
    kind = ("Safe. ", "added bold") if fix.is_safe else ("A guess. ", "warning bold")
    lines = [*wrapped([[kind, (fix.advice, "")]], width, 0), [], [("Patch", "bold")]]
    lines += wrapped(fix_diff(run, fix), width, 14)
    lines += [[], [*outcome(run, run.findings), ("  →  ", "dim"), *outcome(fixed, fixed.findings)], []]
    if run.result is ABSENT and fixed.result is not ABSENT:
        return lines + results(run.timeline.original, fixed.result, ("Original", "Result with the fix"), width)
    return lines + results(run.result, fixed.result, ("Result now", "Result with the fix"), width)


def _outcome_cell(verdict: EngineResult, width: int) -> Piece:
    words = {"applied": "applies", "failed": f"fails at op {verdict.failed_op}", "unknown": "unknown"}
    return words[verdict.outcome].ljust(width), _OUTCOME_ROLES[verdict.outcome]


def type_report(verdicts: dict[str, EngineResult], width: int) -> list[Line]:
    """Show how a merge patch goes as each type."""
    lines: list[Line] = []
    for name, verdict in verdicts.items():
        lines.append([(f"--type {name:<11}", "bold"), _outcome_cell(verdict, 15), (verdict.reason, "")])
    lines = wrapped(lines, width, 33 if width > 70 else 2)
    if all(name in verdicts and verdicts[name].result is not ABSENT for name in ("merge", "strategic")):
        lines += [[], *results(verdicts["merge"].result, verdicts["strategic"].result, ("merge", "strategic"), width)]
    return lines


def engine_report(verdicts: dict[str, EngineResult], width: int) -> list[Line]:
    """Show how a patch goes under each engine, and each result that differs from the RFC's."""
    lines: list[Line] = []
    for name, verdict in verdicts.items():
        line: Line = [(f"{name:<23}", "bold"), _outcome_cell(verdict, 17)]
        if verdict.diverges_at:
            line += [(f"differs at op {verdict.diverges_at}: ", "warning"), (verdict.reason, "")]
        elif verdict.reason or lines:
            line.append((verdict.reason or "the same as the RFC", "dim"))
        lines.append(line)
    lines = wrapped(lines, width, 40 if width > 70 else 2)
    standard = verdicts[RFC6902.name].result
    if standard is ABSENT:
        return lines
    shown = [standard]
    for name, verdict in verdicts.items():
        if not verdict.diverges_at or verdict.result is ABSENT:
            continue
        if not any(equal(verdict.result, result) for result in shown):
            shown.append(verdict.result)
            lines += [[], *results(standard, verdict.result, (RFC6902.name, name), width)]
    return lines


def controller_lines(run: Run, width: int) -> list[Line]:
    """Show what a controller sends or stores. Without a controller, there are no lines."""
    if isinstance(run.controller, Drifted):
        return _diff_lines(run, run.controller.drift, width)
    if isinstance(run.controller, Stored):
        return _stored_lines(run, run.controller.store, width)
    return []


def _diff_lines(run: Run, drift: Drift, width: int) -> list[Line]:
    ops, via, tolerates = run.timeline.ops, run.case.source.controller, drift.reconciler.diffs_from_desired
    direction = "desired to actual" if tolerates else "actual to desired"
    struck, kept = ("tolerated", "mismatch") if tolerates else ("dropped", "sent")
    title = f"The diff of {via}, from {direction}" if via else f"The diff, from {direction}"
    lines: list[Line] = [[(title if ops else f"{title}: none", "bold")]]
    for number, op in enumerate(ops[:_MOST_ROWS], 1):
        fate, role = (struck, "dim") if number in run.struck else (kept, "warning")
        lines.append([(f"{number:>3} {fate:<10}", role), *written(op, full=True)])
    lines += _and_more(len(ops) - _MOST_ROWS, "op")
    if drift.verdict.in_sync:
        return lines
    question = run.case.source.drift
    after = "As sent to the server" if question and question.pruned else "After one reconcile"
    return [*lines, [], *results(drift.actual, run.result, ("Actual", after), width)]


def _stored_lines(run: Run, store: Store, width: int) -> list[Line]:
    fates = {fate.op: fate.kind for fate in store.fates if fate.kind != "invented"}
    is_narrow = width < _TWO_COLUMNS
    half = width if is_narrow else (width - 3) // 2
    left: list[Line] = [[("Written", "bold")]]
    for number, op in enumerate(run.timeline.ops[:_MOST_ROWS], 1):
        tail: Line = [(f" {fates[number]}", "warning")] if number in fates else []
        left.append(fit([(f"{number:>3} ", "dim"), *written(op)], half, tail))
    right: list[Line] = [[(f"Stored by {run.case.source.controller}", "bold")]]
    numbers = store.numbers
    for position, op in enumerate(store.timeline.ops[:_MOST_ROWS]):
        is_invented = numbers[position + 1 : position + 2] == [numbers[position]]
        lead = ("  + ", "warning") if is_invented else (f"{numbers[position]:>3} ", "dim")
        right.append(fit([lead, *written(op)], half, [(" invented", "warning")] if is_invented else []))
    difference = results(run.timeline.result, run.result, ("As written", "As stored"), width)
    columns = [*left, [], *right] if is_narrow else side_by_side(left, right, width)
    return [*columns, [], *difference]
