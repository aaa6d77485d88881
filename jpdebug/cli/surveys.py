"""Running the cases that a command examines, as its options ask, and printing their findings."""

from argparse import Namespace
from collections.abc import Callable, Sequence

from jpdebug.analysis.catalogue import rule_named
from jpdebug.analysis.result import CaseName, Checked, Survey, findings_to_show
from jpdebug.analysis.run import Run, run_to_show
from jpdebug.case.case import Case
from jpdebug.case.request import Loaded, only
from jpdebug.cli import output
from jpdebug.model.finding import Finding, new_ones, wanted_among
from jpdebug.model.values import Json
from jpdebug.report.github import survey_annotations
from jpdebug.report.json import describe, survey_data, with_case_reports
from jpdebug.report.text import survey_report
from jpdebug.text.writer import dump


def disabled_rules(options: Namespace) -> list[str]:
    names = [name for given in getattr(options, "disable", ()) for name in given.split(",")]
    return [rule_named(name).name for name in names]


def wants_notes(options: Namespace) -> bool:
    return bool(getattr(options, "notes", False)) or getattr(options, "fail_on", None) == "note"


def run_of(case: Case, options: Namespace) -> Run:
    return run_to_show(case, getattr(options, "show_secrets", False))


def survey_of(found: Loaded, options: Namespace, *, only_new: bool = False, at_least: int = 0) -> Survey:
    """Run every patched object of an overlay or a log, or else the one case that was chosen.

    Objects with no patch are run too, until there are `at_least` so many runs.
    """
    disabled = disabled_rules(options)
    is_whole = found.is_whole or bool(found.builds)
    choices = list(found.patched) if is_whole else [only(found.choices)]
    if is_whole and len(choices) < min(at_least, len(found.choices)):
        choices += [choice for choice in found.choices if not choice.holds][: at_least - len(choices)]
    checked, names = [], []
    for choice in choices:
        run = run_of(choice.open(), options)
        checked.append(Checked(run, findings_to_show(run, disabled, notes=wants_notes(options))))
        names.append(CaseName(choice.object, choice.overlay) if choice.overlay else CaseName(run.case.title))
    whole = Survey(
        checked,
        wanted_among(list(found.findings), lambda name, _: name not in disabled),
        found.not_examined,
        names,
        objects=len(found.choices) if is_whole else 1,
    )
    return _only_new(whole, found) if only_new else whole


def _only_new(whole: Survey, found: Loaded) -> Survey:
    """Keep the findings that the earlier version lacks, and count the errors and warnings that are left out."""
    checked = [Checked(run, run.new_among(list(findings))) for run, findings in whole.checked]
    new = whole._replace(checked=checked, loose=new_ones(whole.loose, found.earlier_findings))
    return new._replace(old=sum(f.is_alarm for f in whole.findings) - sum(f.is_alarm for f in new.findings))


def folded(survey: Survey, options: Namespace, case_data: Callable[[Run, Sequence[Finding]], Json]) -> Survey:
    """Count each shared finding once. For JSON, also keep each case's own report."""
    if options.format == "json":
        survey = with_case_reports(survey, case_data)
    return survey.folded(describe)


def print_faults(survey: Survey, options: Namespace) -> None:
    notes = wants_notes(options)
    if options.format == "json":
        output.data(dump(survey_data(survey), "json"))
    elif options.format == "github":
        output.text(survey_annotations(survey, notes=notes))
    else:
        output.lines(survey_report(survey, notes=notes))
