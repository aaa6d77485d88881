"""jpdebug check, which reports the findings and what the patches change."""

from argparse import Namespace
from collections.abc import Callable, Collection, Sequence

from jpdebug.analysis.result import Checked, Survey
from jpdebug.case.request import Loaded
from jpdebug.cli import output
from jpdebug.cli.options import loaded
from jpdebug.cli.surveys import folded, print_faults, survey_of
from jpdebug.model.errors import InputError
from jpdebug.model.finding import SEVERITIES, Finding
from jpdebug.report.github import case_annotations, command
from jpdebug.report.json import check_data
from jpdebug.report.text import check_report
from jpdebug.text.writer import dump


def run_check(options: Namespace) -> int:
    return check_status(lambda options: print_check(loaded(options), options), options)


def check_status(check: Callable[[Namespace], Collection[str | None]], options: Namespace) -> int:
    """Run a check, which prints its report and returns the severities in it, and return the exit status."""
    try:
        severities = check(options)
    except InputError as error:
        if options.format == "github":
            output.text([command("error", str(error))])
        raise
    failing = SEVERITIES[: SEVERITIES.index(options.fail_on or "warning") + 1]
    return int(any(severity in severities for severity in failing))


def print_check(found: Loaded, options: Namespace, unlisted: Sequence[Finding] = ()) -> Collection[str | None]:
    """Print the report on one input, and return the severities in it."""
    survey = survey_of(found, options, only_new=bool(options.since))
    if survey.is_single:
        [(run, findings)] = survey.checked
        survey = survey._replace(checked=[Checked(run, [*findings, *unlisted])])
        _print_case(survey, options)
        return {finding.severity for finding in survey.findings}
    survey = folded(survey._replace(loose=[*survey.loose, *unlisted]), options, check_data)
    print_faults(survey, options)
    return survey.severities


def _print_case(survey: Survey, options: Namespace) -> None:
    [(run, findings)] = survey.checked
    if options.format == "json":
        output.data(dump(check_data(run, findings), "json"))
    elif options.format == "github":
        output.text(case_annotations(survey))
    else:
        output.lines(check_report(run, findings, output.width()))
