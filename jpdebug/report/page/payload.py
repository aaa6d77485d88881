"""A run as data that `inputs/page.py` reads back. Each is reopened here first, and left out if it goes otherwise."""

from collections.abc import Sequence
from itertools import starmap

from jpdebug.analysis.result import Checked
from jpdebug.analysis.run import Run
from jpdebug.case.case import Case
from jpdebug.engine.stage import Stage
from jpdebug.forms.page import cases_in
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Hidden, Json, encode, equal
from jpdebug.model.words import count, listing
from jpdebug.stages.merge import Merge
from jpdebug.stages.observed import Snapshot
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

MOST_BYTES = 1_000_000
TOO_LARGE = f"a page carries at most {MOST_BYTES // 1_000_000} MB of documents and patches"
_MOST_SCHEMA_BYTES = 200_000
_MOST_FINDINGS = 50


class _StandIns(dict[bytes, str]):
    """Equal secrets get the same stand-in and others do not, so that a test of one goes as it went."""

    def put_in(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self.put_in(key): self.put_in(child) for key, child in value.items()}
        if isinstance(value, list):
            return list(map(self.put_in, value))
        return self.setdefault(encode(value), f"<hidden {len(self) + 1}>") if isinstance(value, Hidden) else value


def cargo(checked: Sequence[Checked], loose: Sequence[Finding], left_out: Sequence[tuple[str, str]]) -> Json:
    cases, room, missing = [], MOST_BYTES, list(left_out)
    for run, findings in checked:
        try:
            cases.append(_proven(run, findings, room))
            room -= len(encode(cases[-1]))
        except InputError as error:
            missing.append((run.case.title, str(error)))
    told = [{"what": what, "why": why} for what, why in missing]
    return {"jpdebug": 2, "cases": cases, "left_out": told, "findings": _recorded(loose)}


def _proven(run: Run, findings: Sequence[Finding], room: int) -> Json:
    data, stand_ins = _case_data(run), _StandIns()
    if len(encode(data)) > room:
        raise InputError(TOO_LARGE)
    result = run.result
    if run.case.hides_secrets:
        data, result = stand_ins.put_in(data), stand_ins.put_in(result)
    text = Source("page", encode({"jpdebug": 2, "cases": [data]}))
    again = Run(cases_in(Parsed(text)).choices[0].open())
    if (again.outcome, again.failed_op) != (run.outcome, run.failed_op) or not equal(again.result, result):
        cause = "with no op skipped" if run.timeline.skipped else "with Secrets masked" if stand_ins else "on its own"
        raise InputError(f"{cause} it would not give the result that the page shows")
    then, now = ({(f.op, f.rule) for f in each if f.is_alarm} for each in (findings, again.findings))
    lost = [finding for finding in findings if finding.is_alarm and (finding.op, finding.rule) not in now]
    remarks: dict[str, str] = {}
    if new := [f"{rule} at op {op or 0}" for op, rule in sorted(now - then, key=str)]:
        remarks["note"] = f"the page does not show {listing(new)}, since its run had the files and options to go by."
    if stand_ins:
        remarks["warning"] = "the page has no Secret's values, so <hidden 1> and the like stand in for them."
    return {**data, "findings": [*_recorded(lost), *starmap(_remark, remarks.items())]}


def _remark(severity: str, message: str) -> Json:
    return {"rule": "not-replayed", "severity": severity, "message": message}


def _recorded(findings: Sequence[Finding]) -> list[Json]:
    """Those that rest on what is not carried, such as a comment, a build or an earlier revision."""
    recorded = [
        {
            "rule": finding.rule,
            "severity": finding.severity,
            "message": f"as the page has it{f', at op {finding.op}' * bool(finding.op)}: {finding.message[:2000]}",
        }
        for finding in sorted(findings, key=lambda finding: finding.severity != "error")[:_MOST_FINDINGS]
    ]
    if more := len(findings) - len(recorded):
        recorded.append(_remark("note", f"the page's run had {count(more, 'more finding')}."))
    return recorded


def _case_data(run: Run) -> Json:
    case, timeline = run.case, run.onward
    if run.controller:  # its timeline has the controller's stages
        staged = [(stage, list(map(case.mask, stage.written)) if case.mask else stage.written) for stage in case.stages]
    else:
        staged = [(stage, timeline.ops[ops.start - 1 : ops.stop - 1]) for stage, _, ops, _ in timeline.sections]
    optional = {
        "story": case.story.text,
        "link": case.story.link,
        "fixed_in": case.story.fixed_in,
        "engine": case.engine,
        "via": case.source.controller,
        "schemas": len(encode(list(case.schemas))) <= _MOST_SCHEMA_BYTES and list(case.schemas),
        "is_capture": bool(case.source.has_messages),
        "is_unfinished": case.is_unfinished,
    }
    data = {"title": case.title, "doc": case.document, "stages": [_stage_data(case, *each) for each in staged]}
    if case.expect is not ABSENT:
        data["expect"] = case.expect
    if case.source.drift:
        optional |= case.source.drift._asdict()
        data["desired"] = case.source.drift.desired
    return data | {key: value for key, value in optional.items() if value}


def _stage_data(case: Case, stage: Stage, ops: Sequence[Operation]) -> Json:
    """Secrets are marked only in ops, so where there are any, every stage goes as its ops."""
    data: dict[str, Json] = {
        "name": stage.name,
        "follows": stage.follows,
        "engine": stage.dialect and stage.dialect.name,
    }
    if ops and (stage.type != "json" or stage.message):
        data |= {"file": ops[0].file, "line": ops[0].line}
    if message := stage.message:
        given = {key: value for key, value in message._asdict().items() if value is not None}
        data["message"] = given | {"missing": {"start": message.missing.start, "stop": message.missing.stop}}
    data = {key: value for key, value in data.items() if value}
    if isinstance(stage, Snapshot) and not case.hides_secrets:
        return data | {"type": "snapshot", "patch": stage.state, "is_claim": stage.is_claim}
    if isinstance(stage, Merge) and not case.hides_secrets:
        return data | {"type": stage.type, "patch": stage.value}
    raws = ["(not an op)" if case.hides_secrets and op.text("path") is None else op.raw for op in ops]
    return data | {"type": "json" if stage.type == "json" else "observed", "patch": raws}
