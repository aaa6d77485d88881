"""jpdebug trace --format markdown, which writes a handout."""

from argparse import Namespace

from jpdebug.cli import output
from jpdebug.cli.commands.trace import history_lines, survey_to_trace
from jpdebug.cli.options import one_case
from jpdebug.cli.surveys import run_of
from jpdebug.report.markdown import block, handouts


def run_handout(options: Namespace) -> int:
    if getattr(options, "path", None) is None:
        survey = survey_to_trace(options)
        output.text(handouts(survey), end="\n\n")
        return int(survey.fails)
    run = run_of(one_case(options), options)
    output.text([block(history_lines(run, options.path))])
    return int(run.outcome != "applied")
