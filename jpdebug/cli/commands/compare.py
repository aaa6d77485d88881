"""jpdebug compare: the outcome under every engine, or as each type of merge patch."""

from argparse import Namespace

from jpdebug.analysis.compare import compare, compare_types
from jpdebug.cli import output
from jpdebug.cli.options import one_case, run_of
from jpdebug.model.values import ABSENT, equal
from jpdebug.text.writer import dump


def run(options: Namespace) -> int:
    whole = run_of(one_case(options), options)
    verdicts = compare(whole)
    types = compare_types(whole)
    if not types and any(patch.form in ("envelope", "stream") for patch in whole.case.patches):
        output.remark("The engines are given the ops as one bare list, which is not how this patch is written.")
    if options.format == "json":
        from jpdebug.report.json import compare_data

        output.data(dump(compare_data(whole, verdicts, types), "json"))
    else:
        from jpdebug.view.contrast import engine_report, type_report

        output.lines(type_report(types, output.width()) if types else engine_report(verdicts, output.width()))
    if types:
        return int(any(each.result is ABSENT or not equal(each.result, whole.result) for each in types.values()))
    return int(any(bool(verdict.diverges_at) or verdict.outcome != "applied" for verdict in verdicts.values()))
