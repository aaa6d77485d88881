"""The page of a run, or of every object of a build or a log."""

from collections.abc import Iterator, Sequence

from jpdebug.analysis.result import Checked, Survey
from jpdebug.analysis.run import Run
from jpdebug.model.finding import SEVERITIES, Finding
from jpdebug.model.words import count
from jpdebug.report.page.markup import cells, framed, link, prose, spans, tag, text
from jpdebug.report.page.panels import (
    finding_cards,
    left_out,
    narration,
    step_section,
    timelines,
    trees,
    viewer_of,
    whole_run,
)
from jpdebug.report.page.payload import cargo
from jpdebug.view.findings import outcome, place_of, setting
from jpdebug.view.lines import Line, paragraphs
from jpdebug.view.narration import stage_title, written
from jpdebug.view.op_list import op_line
from jpdebug.view.outline import Folds
from jpdebug.view.viewer import Viewer

_MOST_STEPS = 200
_MOST_CASES = 30
_MOST_LISTED = 20


def run_page(run: Run) -> bytes:
    return trace_page(Survey([Checked(run, run.findings)]))


def trace_page(survey: Survey) -> bytes:
    checked = sorted(survey.checked, key=lambda each: min(map(_rank, each.findings), default=len(SEVERITIES)))
    checked, others = checked[:_MOST_CASES], checked[_MOST_CASES:]
    missing = list(survey.not_examined[:_MOST_LISTED])
    if more := len(survey.not_examined) - len(missing):
        missing.append((f"{more:,} more", "not examined"))
    if others:
        findings = count(sum(finding.is_alarm for each in others for finding in each.findings), "error or warning")
        missing.append((count(len(others), "more object"), f"left out, with {findings}; --select picks one"))
    viewers = [viewer_of(*each) for each in checked]
    prefixes = [f"case-{index}-" * (len(checked) > 1) for index in range(1, len(checked) + 1)]
    parts = [finding_cards(None, survey.loose, _MOST_LISTED)]
    parts += [prose([[("Not on this page: ", "warning bold"), (f"{what}: {why}", "")] for what, why in missing])]
    if len(checked) > 1:
        parts += [tag("nav", "cases", *map(_case_link, viewers, prefixes), aria_label="Objects")]
    body = tag("div", "overview", *parts) * any(parts) + "".join(map(_case, viewers, _steps_to_show(checked), prefixes))
    carried = cargo(checked, survey.loose, missing)
    footer: list[Line] = [[("To go further, give this file to ", ""), ("jpdebug", "bold"), (".", "")]]
    footer *= bool(carried["cases"])
    footer += [
        [(f"This file cannot reopen {each['what']}: {each['why']}.", "")]
        for each in carried["left_out"][len(missing) :]
    ]
    return framed(checked[0].run.case.title if len(checked) == 1 else "jpdebug", body, footer, carried)


def _rank(finding: Finding) -> int:
    return SEVERITIES.index(finding.severity or "note")


def _steps_to_show(checked: Sequence[Checked]) -> list[list[int]]:
    """Errors, then warnings, then their causes, then notes, and then each run from its start."""
    ranked = []
    for index, (run, findings) in enumerate(checked):
        ranked += [((0, 1, 3)[_rank(f)], f.op, index) for f in findings if f.op]
        ranked += [(2, cause, index) for f in findings if f.is_alarm for cause in f.caused_by[-3:]]
        ranked += [(4, number, index) for number in range(1, min(len(run.timeline.ops), _MOST_STEPS) + 1)]
    kept = list(dict.fromkeys((index, number) for _, number, index in sorted(ranked)))[:_MOST_STEPS]
    return [sorted(number for case, number in kept if case == index) for index in range(len(checked))]


def _case_link(viewer: Viewer, prefix: str) -> str:
    told = [(viewer.run.case.title + " ", ""), *outcome(viewer.run, viewer.findings)]
    return tag("a", "", spans(told), href=f"#{prefix}op-0")


def _case(viewer: Viewer, shown: list[int], prefix: str) -> str:
    run, story = viewer.run, viewer.run.case.story
    facts: Line = [(f"{count(viewer.last_step, 'op')} · {setting(run)}", "dim")]
    header = [tag("h1", "", text(run.case.title))]
    header += [tag("p", "facts", tag("span", "verdict", spans(outcome(run, viewer.findings))), spans(facts))]
    header += [tag("div", "story", prose(paragraphs(story.text)[:_MOST_LISTED]), link(story.link))]
    if len(shown) < viewer.last_step:
        unseen = count(len(viewer.by_op.keys() - {0, *shown}), "op")
        told = f"This page has {len(shown)} of {viewer.last_step:,} ops. Of those it leaves out, {unseen} had findings."
        header += [prose([[(told, "warning")]])]
    viewer.go(0)
    ops = tag("nav", "ops", *_op_list(viewer, shown, prefix), aria_label="Ops")
    steps = [_step(viewer, number, prefix) for number in (0, *shown)]
    main = tag("div", "stage", *steps, _result(viewer, prefix), timelines(run, set(shown), prefix))
    return tag("article", "", tag("header", "", *header), ops, main, data_opening=f"{prefix}op-{viewer.opening_step}")


def _op_list(viewer: Viewer, shown: list[int], prefix: str) -> Iterator[str]:
    timeline, last, headed = viewer.run.timeline, -1, None
    is_grouped = sum(bool(each.numbers) for each in timeline.sections) > 1
    for number in (0, *shown, viewer.last_step + 1):
        if number > last + 1:
            yield left_out(count(number - last - 1, "op"))
        if (last := number) > viewer.last_step:
            break
        if number and is_grouped and (section := timeline.section_of(number)) is not headed:
            headed, stage = section, section.stage
            yield tag("h3", "", text(stage.message.title if stage.message else stage_title(stage)))
        yield tag("a", "", cells(op_line(viewer, number, 64)[1:], 2), href=f"#{prefix}op-{number}")
    yield tag("a", "end", "Result", href=f"#{prefix}result")


def _step(viewer: Viewer, number: int, prefix: str) -> str:
    viewer.go(number)
    viewer.folds = Folds()
    run, findings = viewer.run, viewer.findings_here
    title, heading, told = "Original", [("before any op", "dim")], ""
    if number:
        op = run.timeline.ops[number - 1]
        title, heading = f"Op {number}", written(op, full=True)
        heading += [(place_of(op), "where dim")]
        told = narration(viewer)
    alarm = next((f"alarm is-{finding.severity}" for finding in findings if finding.is_alarm), "")
    causes = " ".join(f"#{prefix}op-{cause}" for finding in findings[:8] for cause in finding.caused_by[-8:])
    content = told, finding_cards(run, findings), trees(viewer)
    return step_section(f"{prefix}op-{number}", title, heading, *content, classes=alarm, causes=causes)


def _result(viewer: Viewer, prefix: str) -> str:
    run = viewer.run
    content = finding_cards(run, run.alarms), whole_run(viewer)
    return step_section(f"{prefix}result", "Result", outcome(run, viewer.findings), *content, classes="result")
