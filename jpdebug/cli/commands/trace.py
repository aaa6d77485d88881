"""jpdebug trace: every step, or the history of one node."""

from argparse import Namespace

from jpdebug.analysis.result import Survey
from jpdebug.cli import output
from jpdebug.cli.options import one_case, run_of, surveyed
from jpdebug.model.errors import InputError
from jpdebug.report.text import last_line, survey_report, trace_report
from jpdebug.text.writer import dump


def run(options: Namespace) -> int:
    if getattr(options, "path", None) is not None:
        return _history(options)
    return print_traces(surveyed(options), options.format)


def print_traces(survey: Survey, format: str | None) -> int:
    if format == "json":
        from jpdebug.report.json import survey_data, trace_data

        output.data(dump(survey_data(survey, trace_data), "json"))
    elif format == "markdown":
        from jpdebug.report.markdown import handouts

        output.text(handouts(survey), end="\n\n")
    elif format == "html":
        from jpdebug.report.page.trace import trace_page

        output.data(trace_page(survey))
    else:
        output.lines(survey_report(survey, trace_report, output.width()))
    return int(survey.fails)


def _history(options: Namespace) -> int:
    from jpdebug.analysis.history import anchor_of, history
    from jpdebug.report.json import history_data
    from jpdebug.view.history import event_line, origin_line

    if options.format == "html":
        raise InputError("a page has every step, so --format html takes no --path")
    whole = run_of(one_case(options), options)
    anchor = anchor_of(whole.timeline, options.path)
    events = list(history(whole.timeline, anchor))
    if options.format == "json":
        output.data(dump(history_data(whole, options.path, events), "json"))
    else:
        lines = [origin_line(whole, anchor), *(event_line(event, whole.timeline) for event in events)]
        lines += [] if events else [[("no op touches it", "dim")]]
        lines += [last_line(whole, [])] if whole.outcome != "applied" else []
        if options.format == "markdown":
            from jpdebug.report.markdown import block

            output.text([block(lines)])
        else:
            output.lines(lines)
    return int(whole.outcome != "applied")
