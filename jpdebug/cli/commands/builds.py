"""jpdebug diff on builds: one against another, or each against what it was at a revision."""

from argparse import Namespace

from jpdebug.analysis.diff.build_diff import BuildDiff, Comparison
from jpdebug.cli import output
from jpdebug.cli.arguments import are_folders
from jpdebug.cli.folders import included_folders
from jpdebug.cli.options import request_of
from jpdebug.model.errors import InputError
from jpdebug.model.words import count
from jpdebug.report.build_diff import diff_lines, diff_markdown
from jpdebug.report.json import diff_data
from jpdebug.text.writer import dump
from jpdebug.view.attempts import attempt_text


def run_build_diff(options: Namespace) -> int:
    diff = _compared(options)
    if options.format == "json":
        output.data(dump(diff_data(diff), "json"))
    elif options.format == "markdown":
        output.text([diff_markdown(diff)], end="")
    else:
        output.lines(diff_lines(diff, output.width()))
    return int(bool(diff.differences or diff.failures or diff.not_examined))


def _compared(options: Namespace) -> BuildDiff:
    if options.format == "yaml":
        raise InputError("--format yaml is for the patch between two files; builds take text, json or markdown")
    for name in options.inputs:
        if not are_folders([name]):
            raise InputError(f"{name} is not a folder; give two folders, two files, or a folder and --since REV")
    comparison = Comparison(request_of(options), attempt_text, show_secrets=options.show_secrets)
    if not options.since:
        if len(options.inputs) != 2:
            raise InputError("give two folders to compare, or add --since REV to compare each build with what it was")
        return comparison.between(*options.inputs)
    # --select picks among the differences, since not every build has the object.
    request = request_of(options)._replace(keeps_inner_overlays=True, select=None)
    folders, excluded = included_folders(request, options.exclusions)
    if excluded:
        output.remark(f"{count(excluded, 'folder')} excluded")
    diff = comparison.since(folders, options.exclusions, output.with_progress)
    # It is no error, since the object may be in a build that this change does not reach.
    if options.select and diff.builds and not diff.has_selected:
        output.remark(f"--select {options.select} matches nothing in the builds that were compared")
    return diff
