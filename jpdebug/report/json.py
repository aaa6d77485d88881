"""Reports for programs. docs/commands.md lists their members."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from jpdebug.analysis.result import Survey
from jpdebug.analysis.run import Run
from jpdebug.case.secrets import masked
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead
from jpdebug.model import pointer
from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT, Json
from jpdebug.view.narration import sentence, shifted, status_of

if TYPE_CHECKING:
    from jpdebug.analysis.compare import EngineResult
    from jpdebug.analysis.history import Event


def _safe(run: Run, **members: Json) -> Json:
    """The members that have a value, with Secrets masked."""
    present = {name: value for name, value in members.items() if value is not ABSENT}
    return masked(present) if run.case.hides_secrets else present


def finding_data(finding: Finding, run: Run | None = None) -> Json:
    where = finding.where
    causes = [(number, run.timeline.ops[number - 1]) for number in finding.caused_by] if run else []
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "op": finding.op,
        "caused_by": list(finding.caused_by),
        "causes": [{"op": number, "file": op.file, "line": op.line} for number, op in causes],
        "path": finding.path,
        "file": where.file if where else None,
        "line": where.line if where else None,
        "message": finding.message,
        "fix": finding.fix.advice if finding.fix else None,
        "fix_is_safe": bool(finding.fix and finding.fix.is_safe),
    }


def check_data(run: Run, findings: Sequence[Finding]) -> Json:
    report = {
        "engine": run.engine,
        "via": run.case.source.controller,
        "outcome": run.outcome,
        "failed_op": run.failed_op,
    }
    report |= _safe(run, **run.controller.members(run.timeline)) if run.controller else {}
    return report | {"findings": [finding_data(finding, run) for finding in findings]}


def survey_data(survey: Survey, case_data: Callable[[Run, Sequence[Finding]], Json]) -> Json:
    """For several cases: the worst outcome, every finding, and each case's own report."""
    if survey.is_single:
        return case_data(*survey.checked[0])
    cases = [{"case": run.case.title, **case_data(run, findings)} for run, findings in survey.checked]
    findings = [finding | {"case": case["case"]} for case in cases for finding in case["findings"]]
    findings += [finding_data(finding) | {"case": finding.where and finding.where.file} for finding in survey.loose]
    return cases_data(cases, findings, survey.not_examined)


def cases_data(cases: list[Json], findings: list[Json], not_examined: Sequence[tuple[str, str]]) -> Json:
    breaks = any(finding["rule"] == "build-fails" for finding in findings)
    rest: Json = {"engine": "kubernetes", "via": None, "outcome": "failed" if breaks else "applied", "failed_op": None}
    worst = max([*cases, rest], key=lambda report: ["applied", "unknown", "failed"].index(report["outcome"]))
    skipped = [{"what": what, "reason": reason} for what, reason in not_examined]
    return {**{member: worst[member] for member in rest}, "findings": findings, "cases": cases, "not_examined": skipped}


def trace_data(run: Run, findings: Sequence[Finding]) -> Json:
    playhead, steps = Playhead(run.timeline), []
    for number, op in enumerate(run.timeline.ops, 1):
        step, status = run.timeline.step(number), status_of(run, number)
        is_readable = op.text("op") is not None and op.text("path") is not None
        stage = run.timeline.section_of(number).stage
        entry: Json = {"op": number, "type": stage.type, "status": status, "file": op.file, "line": op.line}
        if message := stage.message:
            entry["message"] = {
                name: getattr(message, name) for name in ("number", "line", "time", "sequence", "sender")
            }
        entry |= _safe(run, operation=op.raw if is_readable or not run.case.hides_secrets else None)
        steps.append(entry | (_step_data(run, step, playhead) if step and status == "applied" else {}))
    return check_data(run, findings) | {"steps": steps}


def _step_data(run: Run, step: Step, playhead: Playhead) -> Json:
    return {
        "text": sentence(step),
        "effects": [
            _safe(run, kind=e.kind, path=pointer.join(e.path), old=ABSENT if e.kind == "inserted" else e.old, new=e.new)
            for e in step.effects
        ],
        "shifts": [
            {
                "array": pointer.join(shift.array),
                "first": shift.indexes[0],
                "count": len(shift.indexes),
                "by": shift.by,
                "names": [name for name, _ in shifted(step, shift, playhead.peek(step.number))],
            }
            for shift in step.shifts
        ],
    }


def history_data(run: Run, text: str, events: "Iterable[Event]") -> Json:
    from jpdebug.view.history import event_text

    entries = [
        {
            "op": event.step.number,
            "event": event.kind,
            "path": pointer.join(event.path_before if event.kind == "removed" else event.path_after),
            "file": event.step.op.file,
            "line": event.step.op.line,
            "text": event_text(event),
        }
        for event in events
    ]
    return {"engine": run.engine, "outcome": run.outcome, "failed_op": run.failed_op, "path": text, "history": entries}


def compare_data(run: Run, engines: "dict[str, EngineResult]", types: "dict[str, EngineResult]") -> Json:
    return {"engines": _verdicts(run, engines)} | ({"types": _verdicts(run, types)} if types else {})


def _verdicts(run: Run, verdicts: "dict[str, EngineResult]") -> Json:
    return {
        name: {"outcome": v.outcome, "failed_op": v.failed_op, "diverges_at": v.diverges_at, "reason": v.reason or None}
        | _safe(run, result=v.result)
        for name, v in verdicts.items()
    }
