"""jpdebug demo, where it prints an example or lists them."""

from argparse import Namespace

from jpdebug.analysis.result import Checked, Survey, findings_to_show
from jpdebug.case.case import Case
from jpdebug.cli import output
from jpdebug.cli.commands.trace import print_traces
from jpdebug.cli.surveys import run_of
from jpdebug.forms import bundled
from jpdebug.report.page.trace import trace_page


def run_demo(options: Namespace) -> int:
    if options.list:
        output.lines([(f"{name:<16}", "bold"), (bundled.title(path), "")] for name, path in bundled.demos().items())
        return 0
    run = run_of(demo_case(options), options)
    survey = Survey([Checked(run, findings_to_show(run, (), notes=False))])
    if options.format == "html":
        output.data(trace_page(survey))
    else:
        print_traces(survey, options)
    return 0


def demo_case(options: Namespace) -> Case:
    case = bundled.demo(options.demo or bundled.FIRST_DEMO)
    return case._replace(engine=options.engine or case.engine).through(options.via)
