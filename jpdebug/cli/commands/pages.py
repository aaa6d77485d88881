"""jpdebug trace --format html, which writes a page."""

from argparse import Namespace

from jpdebug.analysis.result import PAGE_OBJECTS
from jpdebug.cli import output
from jpdebug.cli.commands.trace import survey_to_trace
from jpdebug.model.errors import InputError
from jpdebug.report.page.trace import trace_page


def run_page(options: Namespace) -> int:
    if getattr(options, "path", None) is not None:
        raise InputError("a page has every step, so --format html takes no --path")
    survey = survey_to_trace(options, at_least=PAGE_OBJECTS)
    output.data(trace_page(survey))
    return int(survey.fails)
