"""jpdebug check and jpdebug trace, which report the findings alone or with every step."""

import os
from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from jpdebug.analysis.history import anchor_of, history
from jpdebug.analysis.result import Checked, Survey, combined
from jpdebug.analysis.run import Run
from jpdebug.case.request import Loaded
from jpdebug.cli import output
from jpdebug.cli.options import (
    disabled_rules,
    folders_and_excluded,
    is_one_build,
    loaded,
    means_whole_folders,
    one_case,
    request_of,
    run_of,
    survey_of,
    wants_notes,
)
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.finding import SEVERITIES, Finding
from jpdebug.model.operation import Location
from jpdebug.model.values import Json
from jpdebug.report.github import case_annotations, command, survey_annotations
from jpdebug.report.json import check_data, describe, history_data, survey_data, trace_data, with_case_reports
from jpdebug.report.text import check_report, last_line, survey_report, survey_trace
from jpdebug.text.writer import dump
from jpdebug.view.history import event_line, origin_line

if TYPE_CHECKING:
    from jpdebug.repository.folders import Folder


def run_check(options: Namespace) -> int:
    try:
        severities = _check(options)
    except InputError as error:
        if options.format == "github":
            output.text([command("error", str(error))])
        raise
    failing = SEVERITIES[: SEVERITIES.index(options.fail_on or "warning") + 1]
    return int(any(severity in severities for severity in failing))


def _check(options: Namespace) -> Collection[str | None]:
    """Print the report, and return the severities in it."""
    folders, excluded = folders_and_excluded(options, unless_alone=True)
    if folders and (excluded or not is_one_build(folders, options)):
        unused = Survey(loose=_not_listed({path for folder in folders for path in folder.files}, options))
        survey = combined([_swept(folders, options), unused.folded(describe)])._replace(excluded=excluded)
        _print_faults(survey, options)
        if not options.since and not survey.folders:
            raise InputError("no folder could be examined")
        return survey.severities
    found = loaded(options)
    survey = survey_of(found, options, only_new=bool(options.since))
    unlisted = _not_listed(_files_read(found), options)
    if survey.is_single:
        [(run, findings)] = survey.checked
        survey = survey._replace(checked=[Checked(run, [*findings, *unlisted])])
        _print_case(survey, options)
        return {finding.severity for finding in survey.findings}
    survey = _folded(survey._replace(loose=[*survey.loose, *unlisted]), options, check_data)
    _print_faults(survey, options)
    return survey.severities


def _not_listed(read: Iterable[str], options: Namespace) -> list[Finding]:
    if not means_whole_folders(options) or "not-listed" in disabled_rules(options):
        return []
    from jpdebug.repository.unlisted import not_listed

    files, request = set(read), request_of(options)
    return [finding for name in options.inputs for finding in not_listed(name, files, request, options.exclusions)]


def _files_read(found: Loaded) -> Iterable[str]:
    if not found.builds:
        return []
    from jpdebug.kustomize.build import Build

    return [os.path.realpath(path) for build in found.builds if isinstance(build, Build) for path in build.plan.files]


def _folded(survey: Survey, options: Namespace, case_data: Callable[[Run, Sequence[Finding]], Json]) -> Survey:
    if options.format == "json":
        survey = with_case_reports(survey, case_data)
    return survey.folded(describe)


def _swept(folders: "Sequence[Folder]", options: Namespace) -> Survey:
    from jpdebug.repository.builder import Builder
    from jpdebug.repository.sweep import sweep

    reached = [folder for folder in folders if folder.is_reached]
    with closing(sweep(reached, Builder(load), partial(_check_folder, options), in_parallel=True)) as surveys:
        survey = combined(list(output.with_progress(surveys, len(reached))))
    return survey._replace(unreached=len(folders) - len(reached))


def _check_folder(options: Namespace, folder: "Folder", built: Loaded | InputError) -> Survey:
    try:
        if isinstance(built, InputError):
            raise built
        survey = survey_of(built, options, only_new=bool(options.since))
    except NotExamined as error:
        return Survey(not_examined=[(folder.name, error.reason)])
    except InputError as error:
        where = Location(folder.kustomization, 1)
        survey = Survey(loose=[Finding(None, str(error), where=where, rule="build-fails", severity="error")])
    survey = _folded(survey._replace(folder=folder.name, folders=1), options, check_data)
    return survey._replace(checked=(), loose=())


def _print_faults(survey: Survey, options: Namespace) -> None:
    notes = wants_notes(options)
    if options.format == "json":
        output.data(dump(survey_data(survey), "json"))
    elif options.format == "github":
        output.text(survey_annotations(survey, notes=notes))
    else:
        output.lines(survey_report(survey, notes=notes))


def _print_case(survey: Survey, options: Namespace) -> None:
    [(run, findings)] = survey.checked
    if options.format == "json":
        output.data(dump(check_data(run, findings), "json"))
    elif options.format == "github":
        output.text(case_annotations(survey))
    else:
        output.lines(check_report(run, findings, output.width()))


def run_trace(options: Namespace) -> int:
    if getattr(options, "path", None) is not None:
        return _history(options)
    return print_traces(survey_of(loaded(options), options), options)


def print_traces(survey: Survey, options: Namespace) -> int:
    if not survey.is_single:
        survey = _folded(survey, options, trace_data)
    if options.format == "json":
        output.data(dump(trace_data(*survey.checked[0]) if survey.is_single else survey_data(survey), "json"))
    elif options.format == "markdown":
        from jpdebug.report.markdown import handouts

        output.text(handouts(survey), end="\n\n")
    elif options.format == "html":
        from jpdebug.report.page.trace import trace_page

        output.data(trace_page(survey))
    else:
        output.lines(survey_trace(survey, output.width()))
    return int(survey.fails)


def _history(options: Namespace) -> int:
    if options.format == "html":
        raise InputError("a page has every step, so --format html takes no --path")
    whole = run_of(one_case(options), options)
    anchor = anchor_of(whole.timeline, options.path)
    events = list(history(whole.timeline, anchor))
    if options.format == "json":
        output.data(dump(history_data(whole, options.path, events), "json"))
    else:
        lines = [origin_line(whole, anchor), *(event_line(event, whole.timeline) for event in events)]
        if not events:
            lines.append([("no op touches it", "dim")])
        if whole.case.source.is_made_up:
            lines.insert(0, [("No document was given, so this is the history in a made-up stand-in.", "warning")])
        if whole.outcome != "applied":
            lines.append(last_line(whole, []))
        if options.format == "markdown":
            from jpdebug.report.markdown import block

            output.text([block(lines)])
        else:
            output.lines(lines)
    return int(whole.outcome != "applied")
