"""jpdebug trace, which prints every step with its findings."""

from argparse import Namespace

from jpdebug.analysis.history import anchor_of, history
from jpdebug.analysis.result import Survey
from jpdebug.analysis.run import Run
from jpdebug.cli import output
from jpdebug.cli.options import loaded, one_case
from jpdebug.cli.surveys import folded, run_of, survey_of
from jpdebug.model.errors import InputError
from jpdebug.report.json import history_data, survey_data, trace_data
from jpdebug.report.text import last_line, survey_trace
from jpdebug.text.writer import dump
from jpdebug.view.history import event_line, origin_line
from jpdebug.view.lines import Line


def run_trace(options: Namespace) -> int:
    if getattr(options, "path", None) is None:
        return print_traces(survey_to_trace(options), options)
    run = run_of(one_case(options), options)
    if options.format == "json":
        events = history(run.timeline, anchor_of(run.timeline, options.path))
        output.data(dump(history_data(run, options.path, events), "json"))
    else:
        output.lines(history_lines(run, options.path))
    return int(run.outcome != "applied")


def survey_to_trace(options: Namespace, at_least: int = 0) -> Survey:
    if not (options.inputs or options.patch) and not hasattr(options, "path"):
        raise InputError("the start screen needs a terminal; see jpdebug --help")
    survey = survey_of(loaded(options), options, at_least=at_least)
    return survey if survey.is_single else folded(survey, options, trace_data)


def print_traces(survey: Survey, options: Namespace) -> int:
    if options.format == "json":
        output.data(dump(trace_data(*survey.checked[0]) if survey.is_single else survey_data(survey), "json"))
    else:
        output.lines(survey_trace(survey, output.width()))
    return int(survey.fails)


def history_lines(run: Run, path: str) -> list[Line]:
    """List what happens to the value at a pointer."""
    anchor = anchor_of(run.timeline, path)
    events = list(history(run.timeline, anchor))
    lines = [origin_line(run, anchor), *(event_line(event, run.timeline) for event in events)]
    if not events:
        lines.append([("no op touches it", "dim")])
    if run.case.source.is_made_up:
        lines.insert(0, [("No document was given, so this is the history in a made-up stand-in.", "warning")])
    if run.outcome != "applied":
        lines.append(last_line(run, []))
    return lines
