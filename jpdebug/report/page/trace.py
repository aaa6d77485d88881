"""The page of a run, or of every object of a build or a log."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from jpdebug.analysis.result import PAGE_OBJECTS, Checked, Survey
from jpdebug.analysis.run import Run
from jpdebug.model.finding import SEVERITIES, rank
from jpdebug.model.words import count
from jpdebug.report.page.article import MOST_STEPS, Article, ops_of_step
from jpdebug.report.page.branches import Branches
from jpdebug.report.page.markup import framed, prose, tag
from jpdebug.report.page.panels import RUN_KEYS, carried_data, finding_cards, footer, viewer_of
from jpdebug.report.page.payload import page_data

_MOST_LISTED = 20
_MOST_ALIKE = 20


def run_page(run: Run) -> bytes:
    return trace_page(Survey([Checked(run, run.findings)]))


def trace_page(survey: Survey) -> bytes:
    checked = sorted(survey.checked, key=lambda each: min(map(rank, each.findings), default=len(SEVERITIES)))
    checked, others = checked[:PAGE_OBJECTS], checked[PAGE_OBJECTS:]
    missing = _not_on_the_page(survey, others)
    payload, branches = page_data(checked, survey.loose, missing), Branches()
    carried = carried_data("Everything that this file carries", payload, branches)
    prefixes = [f"case-{index}-" if len(checked) > 1 else "" for index in range(1, len(checked) + 1)]
    articles = [
        Article(viewer_of(*each), shown, prefix, branches)
        for each, shown, prefix in zip(checked, _steps_to_show(checked), prefixes, strict=True)
    ]
    parts = [finding_cards(None, survey.loose, _MOST_LISTED)]
    parts += [prose([[("Not on this page: ", "warning bold"), (f"{what}: {why}", "")] for what, why in missing])]
    if len(checked) > 1:
        parts += [tag("nav", "cases", *(article.link() for article in articles), aria_label="Objects")]
    if not checked and not any(parts):
        parts += [prose([[("There are no objects in this build.", "")]])]
    body = tag("div", "overview", *parts) if any(parts) else ""
    body += "".join(article.html() for article in articles)
    remarks = ["To go further, give this file to jpdebug."] if payload["cases"] else []
    for each in payload["left_out"][len(missing) :]:
        remarks.append(f"This file cannot reopen {each['what']}: {each['why']}.")
    title = checked[0].run.case.title if len(checked) == 1 else "jpdebug"
    return framed(title, body, footer(remarks, RUN_KEYS, carried, branches), payload)


def _not_on_the_page(survey: Survey, others: Sequence[Checked]) -> list[tuple[str, str]]:
    """List what was not examined, and the objects that there is no room for."""
    missing = list(survey.not_examined[:_MOST_LISTED])
    if more := len(survey.not_examined) - len(missing):
        missing.append((f"{more:,} more", "not examined"))
    if others:
        alarms = sum(finding.is_alarm for each in others for finding in each.findings)
        why = f"a page has room for {PAGE_OBJECTS}, and --select picks one. They have {alarms:,} errors and warnings"
        missing.append((count(len(others), "more object"), why))
    if (more := survey.objects - len(survey.checked)) > 0:
        missing.append((count(more, "object"), f"no patch reaches them, and a page has room for {PAGE_OBJECTS}"))
    return missing


def _steps_to_show(checked: Sequence[Checked]) -> list[list[int]]:
    """Choose each case's steps, by their first ops.

    Errors and warnings come first, each with its causes. Then come notes, snapshots, and each run from its start. Once
    a rule has had its share, its further findings wait, so that copies of one error leave room for what led to them.
    """
    ranked = []
    for index, (run, findings) in enumerate(checked):
        seen = Counter[str]()
        for finding in findings:
            seen[finding.rule] += 1
            is_copy = seen[finding.rule] > _MOST_ALIKE
            numbers = [finding.op, *finding.caused_by[-3:]] if finding.is_alarm else [finding.op]
            ranked += [(is_copy, rank(finding), number, index) for number in numbers if number]
        snapshots = [numbers.start for stage, _, numbers, _ in run.timeline.sections if stage.is_snapshot and numbers]
        ranked += [(False, len(SEVERITIES), number, index) for number in snapshots[-_MOST_ALIKE:]]
        copies = {number for finding in findings for number in finding.consequences[_MOST_ALIKE:]}
        others = (number for number in range(1, len(run.timeline.ops) + 1) if number not in copies)
        for position, number in enumerate(islice(others, MOST_STEPS)):
            ranked.append((position >= MOST_STEPS // 2, len(SEVERITIES) + 1, number, index))
    steps = ((index, ops_of_step(checked[index].run, number).start) for *_, number, index in sorted(ranked))
    kept = list(dict.fromkeys(steps))[:MOST_STEPS]
    return [sorted(number for case, number in kept if case == index) for index in range(len(checked))]
