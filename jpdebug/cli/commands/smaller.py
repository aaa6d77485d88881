"""jpdebug compact and jpdebug shrink, which print a smaller patch or a smaller case."""

import sys
import time
from argparse import Namespace

from jpdebug.analysis.compact import compacted
from jpdebug.analysis.run import Run, masked_run
from jpdebug.case.case_file import case_data
from jpdebug.cli import output
from jpdebug.cli.commands.documents import print_alarms
from jpdebug.cli.options import one_case, patch_format, run_of
from jpdebug.model.values import ABSENT, encode
from jpdebug.model.words import count, listing, show
from jpdebug.report.text import check_report
from jpdebug.text.writer import dump


def run_compact(options: Namespace) -> int:
    whole = run_of(case := one_case(options), options)
    case.source.need_document("compact")
    if whole.controller and whole.controller.whole:
        findings = whole.findings_of(lambda name, _: name == "compaction")
        output.lines(check_report(whole, findings, output.width()), sys.stderr)
        if whole.result is not ABSENT or whole.controller.whole.stopped:  # else a hook run was refused
            output.data(dump([op.raw for op in whole.controller.whole.ops], patch_format(case, options)))
        return int(any(finding.is_alarm for finding in findings))
    if whole.result is ABSENT:
        print_alarms(case, options)
        return 1
    ops = compacted(whole)
    output.data(dump(ops, patch_format(case, options)))
    output.remark(f"{count(len(whole.timeline.ops), 'op')} → {len(ops):,}, with the same result on this document")
    return 0


def run_shrink(options: Namespace) -> int:
    from jpdebug.analysis.shrink.shrinker import shrink

    whole = masked_run(one_case(options))
    due = time.monotonic() + 1

    def progress(state: str) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 1
            output.remark(f"shrinking: {state}")

    shrunk = shrink(whole, keep_values=options.keep_values, progress=progress)
    case = shrunk.run.case
    if options.format == "json":
        output.data(dump(case_data(case), "json"))
    elif options.format == "html":
        from jpdebug.report.page.trace import run_page

        output.data(run_page(Run(case._replace(title=f"The smallest case of {shrunk.finding.rule}"))))
    else:
        from jpdebug.report.markdown import bug_report

        output.text(["\n\n".join(bug_report(shrunk))])
    sizes = f"{count(len(whole.timeline.ops), 'op')} → {len(shrunk.run.timeline.ops)}"
    sizes += f", and a document of {len(encode(case.document)):,} bytes"
    values = "values are as they were" if options.keep_values else "every value is neutral"
    if shrunk.kept_values:
        values = f"these values had to stay: {listing(map(show, shrunk.kept_values), most=20)}"
    output.remark(f"{sizes}; {values}; member names are kept")
    return 0
