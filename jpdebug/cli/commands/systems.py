"""jpdebug compare and jpdebug drift, which show what other engines and controllers do with a case."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

from jpdebug.analysis.compare import compare, compare_types
from jpdebug.case.case import Case
from jpdebug.case.request import kept, only
from jpdebug.case.sources import Controller, DriftQuestion
from jpdebug.cli import output
from jpdebug.cli.options import one_case
from jpdebug.cli.surveys import run_of
from jpdebug.forms.signs import is_case_file
from jpdebug.forms.table import choices_in, load_drift, read_document
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, equal
from jpdebug.report.json import check_data, compare_data
from jpdebug.report.text import check_report
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source
from jpdebug.text.writer import dump
from jpdebug.view.contrast import engine_report, type_report


def run_compare(options: Namespace) -> int:
    run = run_of(one_case(options), options)
    verdicts = compare(run)
    types = compare_types(run)
    if not types and any(patch.form in ("envelope", "stream") for patch in run.case.patches):
        output.remark("The engines are given the ops as one bare list, which is not how this patch is written.")
    if options.format == "json":
        output.data(dump(compare_data(run, verdicts, types), "json"))
    else:
        output.lines(type_report(types, output.width()) if types else engine_report(verdicts, output.width()))
    if types:
        return int(any(each.result is ABSENT or not equal(each.result, run.result) for each in types.values()))
    return int(any(bool(verdict.diverges_at) or verdict.outcome != "applied" for verdict in verdicts.values()))


def run_drift(options: Namespace) -> int:
    run = run_of(drift_reader(options)(), options)
    if options.format == "json":
        output.data(dump(check_data(run, run.findings), "json"))
    else:
        output.lines(check_report(run, run.findings, output.width()))
    return int(not (run.controller and run.controller.is_in_sync))


def drift_reader(options: Namespace) -> Callable[[], Case]:
    """Return what reads the case, as often as it is called. A pipe is read only once."""
    options.desired, options.actual, options.schema = map(kept, (options.desired, options.actual, options.schema))
    return partial(_drift_case, options)


def _drift_case(options: Namespace) -> Case:
    schema = read_document(options.schema).document if options.schema else None
    if bad := [each for each in (*options.ignore, *options.pruned) if not each.startswith("/")]:
        raise InputError(f"{bad[0]} is not a JSON Pointer: it starts with /")
    question = DriftQuestion(None, options.ignore, options.exact, options.exact_metadata, schema, options.pruned)
    if options.actual:
        return load_drift(options.desired, options.actual, question, options.select).through(options.via)
    case = _stored_case(Source.read(options.desired))
    if case is None or case.source.drift is None:
        raise InputError("drift takes DESIRED and ACTUAL, or a case file that has a desired object")
    given = {name: value for name, value in question._asdict().items() if value}
    return case._replace(source=Controller(options.via or case.source.controller, case.source.drift._replace(**given)))


def _stored_case(source: Source) -> Case | None:
    """Return the case of a page or a case file, or None for any other text."""
    if source.is_html or is_case_file(Parsed(source)):
        return only(choices_in(source, [])).open()
    return None
