"""jpdebug apply, which prints the patched document. If there is more to say, `alarms.py` takes over."""

from argparse import Namespace

from jpdebug.analysis.bare_run import BareRun
from jpdebug.case.case import Case
from jpdebug.case.request import Loaded, only
from jpdebug.cli import output
from jpdebug.cli.options import loaded
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT
from jpdebug.text.writer import dump


def run_apply(options: Namespace) -> int | None:
    found = loaded(options)
    for what, why in found.not_examined:
        output.remark(f"not examined {what}: {why}")
    if any(build.fails for build in found.builds):
        return None
    is_one_object = len(found.choices) == 1 and not found.choices[0].note
    asks_for_one = options.select or options.patch_at or options.expect
    if len(found.builds) == 1 and not (is_one_object or asks_for_one):
        output.data(found.builds[0].output(options.format))
        return 0
    case = case_to_apply(found)
    if _is_doubtful(case) or not print_result(case, options):
        return None
    return 0


def case_to_apply(found: Loaded) -> Case:
    choice = only(found.choices_with_findings())
    if found.builds and choice.note:
        raise InputError(f"{choice.object} is {choice.note}; trace shows what becomes of it")
    case = choice.open()
    case.source.need_document("apply")
    return case


def print_result(case: Case, options: Namespace) -> bool:
    """Print the patched document, and tell whether there is one."""
    result = BareRun(case).result
    if result is not ABSENT:
        output.data(dump(result, options.format or case.document_format))
    return result is not ABSENT


def _is_doubtful(case: Case) -> bool:
    """Tell whether a result may be other than the one that was meant, even if every op applies."""
    if case.source.controller or case.source.has_messages or case.expect is not ABSENT:
        return True
    return bool(case.findings) or any(text.duplicates for text in case.every_text)
