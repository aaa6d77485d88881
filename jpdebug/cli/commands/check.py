"""jpdebug check: the findings."""

from argparse import Namespace
from collections.abc import Collection

from jpdebug.analysis.result import Survey
from jpdebug.cli import output
from jpdebug.cli.options import folders_below, is_one_build, surveyed
from jpdebug.model.errors import InputError
from jpdebug.model.finding import SEVERITIES
from jpdebug.report.text import check_report, not_checked
from jpdebug.text.writer import dump


def run(options: Namespace) -> int:
    try:
        found = _check(options)
    except InputError as error:
        if options.format == "github":
            from jpdebug.report.github import command

            output.text([command("error", str(error))])
        raise
    return int(any(severity in found for severity in SEVERITIES[: SEVERITIES.index(options.fail_on or "warning") + 1]))


def _check(options: Namespace) -> Collection[str | None]:
    """Prints the report, and returns the severities in it."""
    folders = folders_below(options, unless_alone=True)
    survey = None if folders and not is_one_build(folders, options) else surveyed(options, only_new=bool(options.since))
    if survey and survey.is_single:
        _print_case(survey, options)
        return {finding.severity for finding in survey.findings}
    from jpdebug.cli.sweep import sweep
    from jpdebug.report.digest import Digest

    digest = Digest(survey, with_cases=options.format == "json") if survey else sweep(folders, options)
    notes = options.notes or options.fail_on == "note"
    if options.format == "json":
        output.data(dump(digest.data(), "json"))
    elif options.format == "github":
        output.text(digest.annotations(notes=notes))
    else:
        output.lines(digest.lines(notes=notes))
    if not (survey or options.since or digest.totals["folders"]):
        raise InputError("no folder could be examined")
    return digest.severities


def _print_case(survey: Survey, options: Namespace) -> None:
    (run, findings), format = survey.checked[0], options.format
    if format == "json":
        from jpdebug.report.json import check_data

        output.data(dump(check_data(run, findings), "json"))
    elif format == "github":
        from jpdebug.report.github import annotation
        from jpdebug.report.json import finding_data

        about = run.case.title.partition(" ← ")[0]
        output.text(dict.fromkeys(annotation(finding_data(finding), about) for finding in findings))
    else:
        *report, verdict = check_report(run, findings, output.width())
        has_alarms = any(finding.is_alarm for finding in findings)
        output.lines([*report, *([] if has_alarms else not_checked(run)), verdict])
