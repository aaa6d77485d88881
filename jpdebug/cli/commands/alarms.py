"""What jpdebug apply says when there is no result, or not the one that was meant."""

import sys
from argparse import Namespace

from jpdebug.analysis.run import Run
from jpdebug.cli import output
from jpdebug.cli.commands.apply import case_to_apply, print_result
from jpdebug.cli.options import loaded
from jpdebug.cli.surveys import run_of
from jpdebug.model.values import ABSENT
from jpdebug.report.text import findings_report

_ABOUT_THE_RESULT = (
    "duplicate-key",
    "unexpected-result",
    "not-delivered",
    "not-replayed",
    "shell-quoting",
    "snapshot-differs",
    "sequence-gap",
)


def run_apply_with_alarms(options: Namespace) -> int:
    found = loaded(options)
    if any(build.fails for build in found.builds):
        for choice in found.patched:
            print_alarms(run_of(choice.open(), options))
        errors = [finding for finding in found.findings if finding.severity == "error"]
        output.lines(findings_report(None, errors), sys.stderr)
        return 1
    case = case_to_apply(found)
    run = run_of(case, options)
    rules = print_alarms(run)
    if run.result is ABSENT:
        return 1
    print_result(case, options)  # The run above has its Secrets masked.
    return int("unexpected-result" in rules)


def print_alarms(run: Run) -> list[str]:
    """Say why there is no result, or not the one that was meant. Return the names of the rules that were reported."""
    wanted = (*_ABOUT_THE_RESULT, "compaction") if run.case.source.controller else _ABOUT_THE_RESULT
    found = run.findings_of(lambda name, _: name in wanted)
    alarms = [finding for finding in found if finding.is_alarm or finding.rule == "not-replayed"]
    output.lines(findings_report(run, alarms), sys.stderr)
    return [finding.rule for finding in alarms]
