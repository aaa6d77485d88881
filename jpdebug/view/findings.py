"""Findings and outcomes as lines."""

from collections import Counter
from collections.abc import Sequence

from jpdebug.analysis.run import Run
from jpdebug.model.finding import SEVERITIES, UNREADABLE, Finding
from jpdebug.model.operation import place_of
from jpdebug.model.words import count, op_numbers
from jpdebug.view.lines import Line
from jpdebug.view.narration import summary
from jpdebug.view.texts import diff_lines

SIGNS = {"error": "✗", "warning": "!", "note": "·"}
_MOST_CAUSES = 3


def finding_lines(run: Run | None, finding: Finding, fix_hint: str = "", *, repeats_op: bool = True) -> list[Line]:
    """Show a finding's message, the ops that led to it, and its fix.

    Where the finding's own op is on the screen already, `repeats_op=False` gives only its file and line.
    """
    head = f"{finding.severity}[{finding.rule}]", f"{finding.severity} bold"
    lines: list[Line] = [[head, (f" {finding.message}", "")]]
    if finding.compared and (diff := diff_lines(*finding.compared)):
        lines += [[("  ", ""), *line] for line in ([("- result", "removed"), ("  + expected", "added")], *diff)]
    is_placed_here = not finding.op or (finding.is_alarm and not repeats_op)
    if is_placed_here and place_of(finding.where):
        lines[0].append((f" ({place_of(finding.where)})", "dim"))
    lists_ops = finding.is_alarm and (finding.caused_by or place_of(finding.where))
    if run and finding.op and lists_ops:
        causes = set(finding.caused_by[-_MOST_CAUSES:])
        for number in sorted(causes | {finding.op} if repeats_op else causes - {finding.op}):
            op = run.timeline.ops[number - 1]
            place = f"  {place_of(op)}  " if op.file else "  "
            lines.append([(place, "dim"), (f"op {number} ", "bold"), *summary(op, run.onward.step(number))])
    if finding.consequences:
        lines.append([("  consequences: ", "error"), (op_numbers(finding.consequences), "")])
    if finding.fix:
        kind = "safe fix" if finding.fix.is_safe else "fix"
        lines.append([(f"  {kind}{fix_hint}: ", "added"), (finding.fix.advice, "")])
    return lines


def fixed_lines(finding: Finding) -> list[Line]:
    """Show a finding whose fix has been made."""
    assert finding.fix
    head = f"{'fixed' if finding.fix.is_safe else 'guessed'}[{finding.rule}]", "added bold"
    return [[head, (f" {place_of(finding.where)} ", "dim"), (finding.message, "")], [(f"  {finding.fix.advice}", "")]]


def tally(findings: Sequence[Finding], severities: Sequence[str] = SEVERITIES) -> list[str]:
    """Count the findings of each of these severities, as in `2 warnings`."""
    counts = Counter([finding.severity for finding in findings])
    return [count(counts[severity], severity) for severity in SEVERITIES if counts[severity] and severity in severities]


def outcome(run: Run, findings: Sequence[Finding], severities: Sequence[str] = ("warning",)) -> Line:
    """Say how a run ends: `applies, 1 warning`, `fails at op 3`, or for drift, whether it settles."""
    counts = tally(findings, severities)
    if run.controller and run.controller.verdict:
        return [(run.controller.verdict, "added bold" if run.controller.is_in_sync else "warning bold")]
    if run.outcome == "applied":
        errors = tally(findings, ("error",))  # such as a result that breaks its schema
        words = ", ".join(["applies", *errors])
        role = "warning" if any(finding.is_alarm for finding in findings) else "added"
        if errors:
            role = "error"
    elif run.failed_op:
        words, role = f"fails at op {run.failed_op}", "error"
    elif run.outcome == "failed":
        is_unreadable = any(finding.variant == UNREADABLE for finding in run.case.findings)
        words, role = "a patch cannot be read" if is_unreadable else "the build fails", "error"
    else:
        words, role = f"unknown from op {run.timeline.applied + 1}", "warning"
    return [(", ".join([words, *counts]), f"{role} bold")]


def setting(run: Run, *, names_engine: bool = True) -> str:
    """Name what decides how the patch runs: its type, its controller or its engine."""
    source, types = run.case.source, {stage.type for stage in run.case.stages}
    if source.takes_type and types in ({"merge"}, {"strategic"}):
        return f"type: {types.pop()}"
    if source.controller:
        return f"via: {source.controller}"
    return f"engine: {run.engine}" if names_engine else ""
