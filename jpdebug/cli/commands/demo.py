"""jpdebug demo: a bundled sample."""

import sys
from argparse import Namespace

from jpdebug.analysis.result import Checked, Survey
from jpdebug.cli import output
from jpdebug.cli.commands.trace import print_traces
from jpdebug.cli.options import run_of
from jpdebug.forms import bundled


def run(options: Namespace) -> int:
    if options.list:
        output.lines([(f"{name:<16}", "bold"), (bundled.title(path), "")] for name, path in bundled.demos().items())
        return 0
    case = bundled.demo(options.demo or bundled.FIRST_DEMO)
    case = case._replace(engine=options.engine or case.engine).through(options.via)
    if sys.stdout.isatty() and not options.format:
        from jpdebug.cli.terminal import open_case

        return open_case(lambda: case, options)
    whole = run_of(case, options)
    print_traces(Survey([Checked(whole, whole.findings)]), options.format)
    return 0
