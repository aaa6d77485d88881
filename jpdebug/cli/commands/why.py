"""jpdebug why, which goes from a symptom to the lines that caused it."""

import os
from argparse import Namespace
from collections.abc import Sequence

from jpdebug.analysis.why.ask import ask_inputs
from jpdebug.case.request import Loaded
from jpdebug.cli import output
from jpdebug.cli.options import loaded
from jpdebug.model.errors import InputError
from jpdebug.report.why import why_data
from jpdebug.text.writer import dump
from jpdebug.view.why import why_rows


def run_why(options: Namespace) -> int:
    if not options.inputs:
        raise InputError("give what to explain, and then the inputs: jpdebug why replicas=3 overlays/prod")
    found = loaded(options)
    if os.path.isfile(options.what) and any(choice.open().source.is_made_up for choice in found.choices[:1]):
        raise InputError(f"say what to explain before the inputs, as in: jpdebug why replicas {options.what} PATCH")
    return print_why([found], options)


def print_why(found: Sequence[Loaded], options: Namespace) -> int:
    explanation = ask_inputs(options.what, found, show_secrets=options.show_secrets)
    if options.format == "json":
        output.data(dump(why_data(explanation), "json"))
    else:
        output.lines(row.line for row in why_rows(explanation))
    return int(not explanation.holds)
