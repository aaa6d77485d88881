"""Reports for a terminal."""

import os
from collections.abc import Iterator, Sequence

from jpdebug.analysis.result import CaseName, Fault, Survey
from jpdebug.analysis.run import Run
from jpdebug.case.schemas import crd_schema, general_schemas
from jpdebug.case.tree import KUSTOMIZATION_FILES
from jpdebug.engine.timeline import Playhead
from jpdebug.model.effect import OVERWRITTEN
from jpdebug.model.finding import SEVERITIES, Finding, grouped_by_op
from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.operation import place_of
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT
from jpdebug.model.words import count, listing
from jpdebug.view.changes import summary_lines
from jpdebug.view.findings import finding_lines, outcome, setting
from jpdebug.view.lines import Line
from jpdebug.view.narration import sentence, shift_lines, stage_title, status_of, written
from jpdebug.view.texts import diff_lines

_MOST_NOTES = 12
_MOST_REACHED = 5


def last_line(run: Run, findings: Sequence[Finding]) -> Line:
    ops = f"{count(len(run.timeline.ops), 'op')}, " if run.case.source.has_written_ops else ""
    return [
        (f"{run.case.title}: ", ""),
        *outcome(run, findings, ("warning", "note")),
        (f" ({ops}{setting(run)})", "dim"),
    ]


def findings_report(run: Run | None, findings: Sequence[Finding]) -> Iterator[Line]:
    """Yield the lines of some findings. Notes come first, so that what matters most is nearest the prompt."""
    notes = [finding for finding in findings if not finding.is_alarm]
    for note in notes[:_MOST_NOTES]:
        yield from finding_lines(run, note)
    if len(notes) > _MOST_NOTES:
        yield [(f"and {count(len(notes) - _MOST_NOTES, 'more note')}; trace and --format json have them all", "dim")]
    for index, finding in enumerate(finding for finding in findings if finding.is_alarm):
        if notes or index:
            yield []
        yield from finding_lines(run, finding)


def _controller_report(run: Run, width: int) -> list[Line]:
    if not run.controller:
        return []
    from jpdebug.view.contrast import controller_lines

    return [*controller_lines(run, width), []]


def check_report(run: Run, findings: Sequence[Finding], width: int) -> Iterator[Line]:
    yield from _controller_report(run, width)
    yield from findings_report(run, findings)
    if findings:
        yield []
    yield from summary_lines(run)
    if not any(finding.is_alarm for finding in findings):
        yield from _not_checked(run)
    yield last_line(run, findings)


def survey_trace(survey: Survey, width: int) -> Iterator[Line]:
    """Yield every step of every case, and the totals if there is more than one case."""
    for run, findings in survey.checked:
        yield from trace_report(run, findings, width)
    if not survey.is_single:
        yield from findings_report(None, survey.loose)
        yield from _not_examined(survey)
        yield []
        yield [(totals(survey, notes=True), "bold")]


def survey_report(survey: Survey, *, notes: bool) -> Iterator[Line]:
    """Yield each fault once, with the gravest nearest the prompt, and then the totals."""
    by_cause: dict[object, list[Fault]] = {}
    for fault in survey.faults_to_show(notes=notes, gravest_last=True):
        by_cause.setdefault(fault.cause, []).append(fault)
    for fault, *others in by_cause.values():
        yield from map(list, fault.description.lines)
        if reached := reach(fault.cases):
            yield [(f"  {reached}", "dim")]
        if others:
            places = [f"{other.description.data['file']}:{other.description.data['line']}" for other in others]
            yield [(f"  This is the first of {len(others) + 1:,} such errors. See also {listing(places)}.", "")]
        yield []
    yield from _not_examined(survey)
    yield [(totals(survey, notes=notes), "bold")]


def _not_examined(survey: Survey) -> list[Line]:
    return [[("not examined ", "warning"), (text, "")] for text in reasons_not_examined(survey.not_examined)]


def reasons_not_examined(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """Give each reason once, with the things that it kept from being examined."""
    by_reason: dict[str, list[str]] = {}
    for what, why in dict.fromkeys(pairs):
        reason = why
        for file in KUSTOMIZATION_FILES:
            if why.startswith(own := f"{os.path.join(what, file)} "):
                reason = f"the kustomization {why.removeprefix(own)}"
        by_reason.setdefault(reason, []).append(what)
    return [f"{listing(things)}: {why}" for why, things in by_reason.items()]


def reach(cases: Sequence[CaseName]) -> str:
    """Name some objects and their folders. Objects are named together only if they are in the same folders."""
    folders_of: dict[str, list[str]] = {}
    for case in cases:
        folders_of.setdefault(case.object, []).append(case.folder)
    objects_in: dict[tuple[str, ...], list[str]] = {}
    for name, own in folders_of.items():
        objects_in.setdefault(tuple(own), []).append(name)
    parts = []
    for folders, names in objects_in.items():
        place = folders[0]
        if len(folders) > 1:
            place = f"{count(len(folders), 'overlay')}: {listing(folders)}"
        words = [listing(names), "" if place == "." else place]
        parts.append(" in ".join(filter(None, words)))
    if len(parts) > _MOST_REACHED:
        parts[_MOST_REACHED:] = [f"and {len(parts) - _MOST_REACHED:,} more"]
    return "; ".join(parts)


def totals(survey: Survey, *, notes: bool) -> str:
    """Count what a folded survey examined and found. `notes` says whether the report shows the notes."""
    severities = survey.severities
    counts = [count(severities[severity], severity) for severity in SEVERITIES if severities[severity]]
    if not counts:
        counts.append("no new findings" if survey.old else "no findings")
    if severities["note"] and not notes:
        counts[-1] += " (--notes shows them)"
    if survey.old:
        counts.append(f"{survey.old:,} from before the change")
    if survey.not_examined:
        counts.append(f"{len(survey.not_examined):,} not examined")
    if survey.excluded:
        counts.append(f"{count(survey.excluded, 'folder')} excluded")
    if survey.unreached:
        counts.append(f"{count(survey.unreached, 'folder')} out of the change's reach")
    examined = f"{count(survey.objects, 'object')}, {len(survey.names):,} with patches"
    if survey.folders > 1:
        examined = f"{count(survey.folders, 'folder')}, {examined}"
    return f"{examined}: {', '.join(counts)}"


def _op_report(run: Run, number: int, findings: Sequence[Finding], playhead: Playhead) -> Iterator[Line]:
    op = run.timeline.ops[number - 1]
    step = run.timeline.step(number)
    status = status_of(run, number)
    digits = len(str(len(run.timeline.ops)))
    margin = (" " * (digits + 5), "")
    text = written(op, full=True)
    remark = "" if status == "applied" else f"  ({status})"
    yield [(f"op {number:<{digits}}  ", "bold"), *text, (f"  {place_of(op)}", "dim"), (remark, "warning")]
    if step and status == "applied":
        yield [margin, (sentence(step), "")]
        if (effect := step.target) and effect.kind == OVERWRITTEN:
            yield from ([margin, *line] for line in diff_lines(effect.old, effect.new))
        if step.shifts:
            yield from ([margin, *line] for line in shift_lines(step, playhead.peek(number)))
    for finding in findings:
        yield from ([margin, *line] for line in finding_lines(run, finding))


def trace_report(run: Run, findings: Sequence[Finding], width: int) -> Iterator[Line]:
    by_op = grouped_by_op(findings)
    if (story := run.case.story).text:
        yield from ([(" ".join(story.text.split()), "")], [(story.link, "dim")], [])
    for finding in by_op.get(0, ()):
        yield from finding_lines(run, finding)
    playhead, sections = Playhead(run.timeline), run.timeline.sections
    for stage, _, numbers, _ in sections:
        needs_title = len(numbers) < len(run.timeline.ops) or stage.pointer
        if needs_title and (numbers or stage.patch):
            remark = "" if numbers else ": changes nothing"
            yield [(f"── {stage_title(stage)}{remark}", "accent")]
        for number in numbers:
            yield from _op_report(run, number, by_op.get(number, ()), playhead)
    yield []
    yield from _controller_report(run, width)
    yield last_line(run, findings)


def _not_checked(run: Run) -> list[Line]:
    """Name what could still be wrong with a patch that applies."""
    case, result = run.case, run.result
    if result is ABSENT or run.controller or case.source.has_messages or not run.timeline.ops:
        return []
    if case.source.is_made_up:
        return [[("Not checked: whether your document has these paths and values, and what becomes of it.", "dim")]]
    gaps = []
    if case.expect is ABSENT:
        gaps.append("whether this is the result that you meant (--expect)")
    if is_kubernetes_object(result):
        if not (shape_of(result) or crd_schema(case.schemas, result) or general_schemas(case.schemas)):
            gaps.append("the schema of this kind (--schema)")
        gaps.append("admission webhooks")
        gaps.append("less common immutable fields" if case.changes_live_object else "immutable fields")
    else:
        gaps.append("the server or library that will apply the patch")
    return [[(f"Not checked: {listing(gaps)}.", "dim")]]
