"""jpdebug fix where it may change files: with --write, or on every patch below some folders."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from functools import partial

from jpdebug.analysis.fix.folders import FolderFixes
from jpdebug.analysis.run import with_texts_rewritten
from jpdebug.cli import output
from jpdebug.cli.commands import fix
from jpdebug.cli.folders import folders_below, is_one_build
from jpdebug.cli.options import request_of
from jpdebug.cli.surveys import disabled_rules
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError
from jpdebug.model.operation import place_of
from jpdebug.model.words import count, listing, printable
from jpdebug.repository.builder import Builder
from jpdebug.repository.folders import Folder
from jpdebug.repository.sweep import sweep
from jpdebug.shared_patches import save_unless_shared
from jpdebug.text.files import save, whole_files
from jpdebug.text.source import Source
from jpdebug.view.findings import fixed_lines


def run_write(options: Namespace) -> int:
    fixed = fix.fix_case(options)
    made, left = fixed.repair.made, fixed.repair.left
    if made and any(finding.rule == "unexpected-result" for finding in left):
        raise InputError("the fixes do not give the expected document; nothing was written")
    if made or fixed.guards:
        fixed.session.change(with_texts_rewritten(fixed.case))
        output.remark(f"wrote {listing(save_unless_shared(fixed.session), most=20)}")
    return int(bool(left))


def run_folder_fix(options: Namespace) -> int | None:
    """Fix every patch below the folders. One build with one patched object is left to the next route."""
    folders = folders_below(options)
    builder = Builder(load)
    if not folders or (is_one_build(folders, options) and _is_one_case(folders[0], builder)):
        return None
    if options.format:
        raise InputError("--format is for one patch; pick it with --select and --patch-at")
    return _fix_folders(folders, builder, options)


def _is_one_case(folder: Folder, builder: Builder) -> bool:
    if folder.skipped:
        return True  # Opening it alone gives the error that says why.
    found = builder.build(folder.request)
    return len(found.patched) == 1 and not any(finding.fix for finding in found.findings)


def _fix_folders(folders: Sequence[Folder], builder: Builder, options: Namespace) -> int:
    disabled = disabled_rules(options)
    fixes = FolderFixes(
        request_of(options),
        partial(fix.accepts, options),
        disabled=disabled,
        guard=options.guard,
        show_secrets=options.show_secrets,
    )
    reached = [folder for folder in folders if folder.is_reached]
    list(output.with_progress(sweep(reached, builder, fixes.examine), len(reached)))
    old, new = fixes.settle(folders, builder)
    for finding in fixes.made:
        output.lines(fixed_lines(finding), sys.stderr)
    left = dict.fromkeys(_left_as_it_is(fixes))
    output.lines([[(text, "")] for text in left], sys.stderr)
    if not new:
        output.remark("nothing was changed" if left else "nothing to fix")
    elif options.write:
        output.remark(f"wrote {listing(save(new, old), most=20)}")
    else:
        output.text(_diff(old, new))
        remark = f"--write would change {count(len(whole_files(new)), 'file')}"
        if any(finding.fix and not finding.fix.is_safe for finding in fixes.made):
            remark += ", if you agree to each guess or add --unsafe-fixes"
        output.remark(remark)
    return int(bool(fixes.left or fixes.refused))


def _left_as_it_is(fixes: FolderFixes) -> Iterator[str]:
    for what, why in fixes.not_examined:
        yield f"not examined {what}: {why}"
    for finding in fixes.left:
        text = f"left as it is: {finding.severity}[{finding.rule}] {place_of(finding.where)} {finding.message}"
        if finding.fix:
            text += " Its fix is a guess; answer in a terminal, or give --unsafe-fixes."
        yield text
    for where, reason in fixes.refused:
        place = where if isinstance(where, str) else place_of(where)
        yield f"left as it is: {place}: {reason}" if place else f"left as it is: {reason}"


def _diff(old: Sequence[Source], new: Sequence[Source]) -> Iterator[str]:
    """Yield a diff of the files. It has no context, since the lines around an op may hold a Secret."""
    before = whole_files(old)
    for path, file in whole_files(new).items():
        lines = unified_diff(
            before[path].text.splitlines(), file.text.splitlines(), file.name, file.name, n=0, lineterm=""
        )
        yield from map(printable, lines)
