"""jpdebug fix: the repaired patch."""

import sys
from argparse import Namespace
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from jpdebug.analysis.fix.repair import Repair, repair, with_guards
from jpdebug.analysis.run import Run, with_texts_rewritten
from jpdebug.case.case import Case
from jpdebug.case.request import only
from jpdebug.cli import output
from jpdebug.cli.options import patch_format, request_of
from jpdebug.cli.surveys import disabled_rules
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.words import count
from jpdebug.report.text import findings_report
from jpdebug.session import Inputs, Session
from jpdebug.text.patch import Patch
from jpdebug.text.writer import dump
from jpdebug.view.contrast import fix_diff
from jpdebug.view.findings import finding_lines, fixed_lines


class FixedCase(NamedTuple):
    """A case after its repair, with any guards added."""

    session: Session
    case: Case
    patches: list[Patch]
    """Those that the command is about."""
    repair: Repair
    guards: int


def run_fix(options: Namespace) -> int:
    fixed = fix_case(options)
    output.data(_printed(fixed.case, fixed.patches, options))
    return int(bool(fixed.repair.left))


def fix_case(options: Namespace) -> FixedCase:
    """Repair the one case that was chosen, and say on stderr what was done."""
    inputs = Inputs.of(request_of(options), options.show_secrets)
    session = inputs.open(only([choice for choice in inputs.choices if choice.holds] or inputs.choices))
    case = session.run.case
    if options.guard:
        case.source.need_document("--guard")
    if not case.source.has_written_ops:
        raise InputError("fix works on a patch; this is a drift case")
    if case.source.has_messages and not case.patches:
        raise InputError("fix works on a patch, and this is a capture; pick one message with --patch-at")
    chosen = [stage.patch for stage in case.stages if stage.patch and stage.pointer == options.patch_at] or case.patches
    repaired = repair(case, disabled_rules(options), partial(accepts, options), chosen, only_new=bool(options.since))
    fixed, guards = with_guards(repaired.case, repaired.left, chosen) if options.guard else (repaired.case, 0)
    _print_repair(repaired, guards, _takes_guesses(options))
    return FixedCase(session, fixed, chosen, repaired, guards)


def _takes_guesses(options: Namespace) -> bool:
    return bool(options.unsafe_fixes or not options.write)


def accepts(options: Namespace, now: Run | None, finding: Finding) -> bool:
    """Decide whether a fix that is only a guess is made."""
    return _takes_guesses(options) or _agrees(now, finding)


def _agrees(now: Run | None, finding: Finding) -> bool:
    """Show a guess and ask. With nobody to ask, the answer is no."""
    can_ask = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
    if not finding.fix or not can_ask:
        return False
    output.lines([[], *finding_lines(now, finding), [], *(fix_diff(now, finding.fix) if now else ())], sys.stderr)
    output.text(["This is a guess. Write it? [y/N] "], sys.stderr, end="")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _print_repair(repaired: Repair, guards: int, took_guesses: bool) -> None:
    for finding in repaired.made:
        output.lines(fixed_lines(finding), sys.stderr)
    if guards:
        output.remark(f"added {count(guards, 'test')}")
    if repaired.left:
        output.remark("left as it is:")
        output.lines(findings_report(Run(repaired.case), repaired.left), sys.stderr)
        guesses = sum(1 for finding in repaired.left if finding.fix and not finding.fix.is_safe)
        if guesses and not took_guesses:
            output.remark(f"{count(guesses, 'guess')} not written; answer in a terminal, or give --unsafe-fixes")
    elif not repaired.made and not guards:
        output.remark("nothing to fix")


def _printed(fixed: Case, chosen: list[Patch], options: Namespace) -> bytes:
    """Return the fixed patch. With no --format, that is the patch's own text, comments and all."""
    if not options.format and len(chosen) == 1 and not chosen[0].site:
        with suppress(InputError):
            text = with_texts_rewritten(fixed).patches[fixed.patches.index(chosen[0])].source.text
            if text.strip() and "".join(text.split()).isprintable():
                return text.removesuffix("\n").encode() + b"\n"
    if merges := [stage.value for stage in fixed.stages if stage.patch in chosen and stage.type != "json"]:
        if len(merges) > 1 or any(op.origin in chosen for op in fixed.ops):
            raise InputError("several patches cannot be printed as one merge patch; give --write, or fix one at a time")
        return dump(merges[0], patch_format(fixed, options))
    return dump([op.raw for op in fixed.ops if op.origin in chosen], patch_format(fixed, options))
