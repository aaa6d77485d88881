"""Judging fixes by how near they bring the result to the document that --expect gives."""

from functools import partial

from jpdebug.analysis.bare_run import BareRun
from jpdebug.analysis.fix.slips import AS_EXPECTED, Distance, blamed_on, fix_of, search
from jpdebug.elements.diff import unguarded_diff
from jpdebug.model.finding import Edits, Finding
from jpdebug.model.values import ABSENT, walk
from jpdebug.rules.support.evidence import Evidence

_MOST_OPS_REPLAYED = 200_000
_FEWEST_TRIED = 20
_MOST_SLIPS_TRIED = 100


def judged(findings: list[Finding], run: BareRun, evidence: Evidence) -> list[Finding]:
    """Return the findings with the slips that explain a wrong result, and with only the fixes that help."""
    return _with_helpful_fixes(_with_slips(findings, run, evidence), run)


def _distance(run: BareRun, edits: Edits) -> Distance:
    """Measure how far the result is from the expected one, once some edits are made."""
    trial, expected = BareRun(run.edited(edits)), run.case.expect
    document = trial.onward.after(trial.onward.applied) if trial.result is ABSENT else trial.result
    ops = unguarded_diff(document, expected) + unguarded_diff(expected, document)
    return sum(1 for op in ops for _ in walk(op.get("value", ABSENT))), len(trial.onward.failures)


def _most_trials(run: BareRun) -> int:
    return max(_FEWEST_TRIED, _MOST_OPS_REPLAYED // (len(run.timeline.ops) + 1))  # each trial runs the whole patch


def _with_slips(findings: list[Finding], run: BareRun, evidence: Evidence) -> list[Finding]:
    """Look for slips at list indexes that explain a wrong result or a failure, and add them to the findings."""
    wrong = [i for i, f in enumerate(findings) if f.rule == "unexpected-result"]
    failed = [i for i, f in enumerate(findings) if f.severity == "error" and f.op and f.op == run.failed_op]
    if not wrong and not failed:
        return findings
    if run.controller or run.skipped or run.case.source.has_messages:
        return findings
    suspects = [n for i in wrong or failed for n in (findings[i].op, *findings[i].caused_by) if n]
    slips, distance = search(evidence, suspects, partial(_distance, run), min(_most_trials(run), _MOST_SLIPS_TRIED))
    if not slips:
        return findings
    result, fix = list(findings), fix_of(slips, distance)
    blamed = []
    for slip in slips:
        own = [i for i in wrong if findings[i].op == slip.number]
        own += [i for i in wrong if slip.number in findings[i].caused_by]
        if fix.is_safe:
            own += wrong
        if own := [i for i in own if i not in blamed]:
            blamed.append(own[0])
            result[own[0]] = blamed_on(slip, findings[own[0]], run.onward)
    # A rule's own fix comes first, because it knows more about the fault.
    offers = [f.fix.edits for f in findings if f.is_alarm and f.fix and f.fix.edits][: _most_trials(run)]
    holders = blamed + failed if fix.is_safe else blamed
    if holders and all(_distance(run, edits) > distance for edits in offers):
        result[holders[0]] = result[holders[0]]._replace(fix=fix)
    return result


def _with_helpful_fixes(findings: list[Finding], run: BareRun) -> list[Finding]:
    """Withdraw each fix that brings the result no nearer to the expected one.

    A fix that reaches it is safe, and then those that only come nearer are withdrawn too.
    """
    offers = [(index, fix) for index, finding in enumerate(findings) if (fix := finding.fix) and fix.edits]
    if not offers:
        return findings
    offers.sort(key=lambda offer: not offer[1].is_safe)
    result, now = list(findings), _distance(run, {})
    distances = {index: _distance(run, fix.edits) for index, fix in offers[: _most_trials(run)]}
    is_reached = any(then == AS_EXPECTED and findings[index].is_alarm for index, then in distances.items())
    for index, fix in offers:
        then = distances.get(index, now)
        reaches = then == AS_EXPECTED
        helps = then < now and (reaches or not is_reached)
        result[index] = findings[index]._replace(fix=fix._replace(is_safe=fix.is_safe or reaches) if helps else None)
    return result
