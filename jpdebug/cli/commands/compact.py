"""jpdebug compact, which prints a shorter patch with the same result."""

import sys
from argparse import Namespace

from jpdebug.analysis.compact import compacted
from jpdebug.cli import output
from jpdebug.cli.commands.alarms import print_alarms
from jpdebug.cli.options import one_case, patch_format
from jpdebug.cli.surveys import run_of
from jpdebug.model.values import ABSENT
from jpdebug.model.words import count
from jpdebug.report.text import check_report
from jpdebug.text.writer import dump


def run_compact(options: Namespace) -> int:
    run = run_of(case := one_case(options), options)
    case.source.need_document("compact")
    if run.controller and run.controller.whole:
        findings = run.findings_of(lambda name, _: name == "compaction")
        output.lines(check_report(run, findings, output.width()), sys.stderr)
        if run.result is not ABSENT or run.controller.whole.stopped:  # else a hook run was refused
            output.data(dump([op.raw for op in run.controller.whole.ops], patch_format(case, options)))
        return int(any(finding.is_alarm for finding in findings))
    if run.result is ABSENT:
        print_alarms(run)
        return 1
    ops = compacted(run)
    output.data(dump(ops, patch_format(case, options)))
    output.remark(f"{count(len(run.timeline.ops), 'op')} → {len(ops):,}, with the same result on this document")
    return 0
