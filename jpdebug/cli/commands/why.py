"""jpdebug why, which goes from a symptom to the lines that caused it."""

from argparse import Namespace
from functools import partial
from typing import TYPE_CHECKING

from jpdebug.analysis.why.ask import ask_inputs
from jpdebug.case.request import Loaded
from jpdebug.cli import output
from jpdebug.cli.options import folders_below, is_one_build, loaded, run_of
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.text.writer import dump
from jpdebug.view.why import why_rows

if TYPE_CHECKING:
    from jpdebug.repository.folders import Folder


def run_why(options: Namespace) -> int:
    if not options.inputs:
        raise InputError("give what to explain, and then the inputs: jpdebug why replicas=3 overlays/prod")
    run = partial(run_of, options=options)
    explanation = ask_inputs(options.what, _everything(options), run, show_secrets=options.show_secrets)
    if options.format == "json":
        from jpdebug.report.why import why_data

        output.data(dump(why_data(explanation), "json"))
    else:
        output.lines(row.line for row in why_rows(explanation))
    return int(not explanation.holds)


def _everything(options: Namespace) -> list[Loaded]:
    """Load the inputs, or each build below them."""
    folders = folders_below(options, unless_alone=True)
    if not folders or is_one_build(folders, options):
        return [loaded(options)]
    from jpdebug.repository.builder import Builder
    from jpdebug.repository.sweep import sweep

    reached = [folder for folder in folders if folder.is_reached]
    builds = list(output.with_progress(sweep(reached, Builder(load), _or_not_examined), len(reached)))
    if not any(each.builds or each.choices for each in builds):
        reasons = [f"{what}: {reason}" for each in builds for what, reason in each.not_examined]
        raise InputError("no folder could be examined", details=reasons[:10])
    return builds


def _or_not_examined(folder: "Folder", built: Loaded | InputError) -> Loaded:
    if isinstance(built, InputError):
        return Loaded((), not_examined=[(folder.name, built.reason if isinstance(built, NotExamined) else str(built))])
    return built
