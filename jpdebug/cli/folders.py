"""The folders that a command's inputs stand for, less those that are excluded."""

import os
from argparse import Namespace
from collections.abc import Sequence

from jpdebug.case.request import Request
from jpdebug.case.tree import KUSTOMIZATION_FILES, is_in_folder
from jpdebug.cli import output
from jpdebug.cli.arguments import are_folders
from jpdebug.cli.options import request_of
from jpdebug.cli.surveys import disabled_rules
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError
from jpdebug.model.words import count
from jpdebug.repository.folders import Folder, folders_of, is_alone
from jpdebug.repository.settings import Exclusion, folder_of


def means_whole_folders(options: Namespace) -> bool:
    """Tell whether the inputs are folders, and no option picks from one build."""
    if not are_folders(options.inputs):
        return False
    return not any(getattr(options, name, None) for name in ("patch", "select", "patch_at", "expect", "was"))


def folders_below(options: Namespace, *, unless_alone: bool = False) -> list[Folder]:
    """List the folders to sweep, and say on stderr how many are excluded."""
    folders, excluded = folders_and_excluded(options, unless_alone=unless_alone)
    if excluded:
        output.remark(f"{count(excluded, 'folder')} excluded")
    return folders


def folders_and_excluded(options: Namespace, *, unless_alone: bool) -> tuple[list[Folder], int]:
    """Return the folders to sweep, if whole folders are meant, and the number that are excluded."""
    if not means_whole_folders(options):
        return [], 0
    names = options.inputs
    is_one_build = len(names) == 1 and not getattr(options, "since", None)
    if unless_alone and is_one_build and is_alone(names[0]):
        return [], 0  # which spares reading its files twice
    # A mistake in an option is reported once, and not as a fault of each folder.
    disabled_rules(options)
    load(request_of(options)._replace(inputs=[], since=None))
    folders, excluded = included_folders(request_of(options), getattr(options, "exclusions", ()))
    if excluded and not folders:
        raise InputError("every folder is excluded, by --exclude or by jpdebug.toml")
    return folders, excluded


def is_one_build(folders: list[Folder], options: Namespace) -> bool:
    """Tell whether the only folder to examine is the one that was named."""
    first, *others = folders
    is_named = os.path.normpath(options.inputs[0]) in (first.name, os.path.normpath(first.kustomization))
    return is_named and first.is_reached and not others


def included_folders(request: Request, exclusions: Sequence[Exclusion]) -> tuple[list[Folder], int]:
    """Return the folders that are not excluded, and how many are."""

    def is_excluded(path: str) -> bool:
        return any(each.covers(path) for each in exclusions)

    kept: list[Folder] = []
    excluded: list[Folder] = []
    for folder in folders_of(request):
        files = [folder.kustomization, str(folder.request.inputs[0])]  # A deployment has a file of its own.
        if folder.deployed_folder:
            files.append(os.path.join(folder.deployed_folder, KUSTOMIZATION_FILES[0]))
        (excluded if any(map(is_excluded, files)) else kept).append(folder)
    # A base is examined through its overlays. If they are all excluded, it is examined alone.
    tops = [folder_of(str(name)) for name in request.inputs]
    unread = {path for folder in excluded for path in folder.files}.difference(*(folder.files for folder in kept))
    bases = [
        os.path.relpath(path)
        for path in sorted(unread)
        if os.path.basename(path) in KUSTOMIZATION_FILES
        and any(is_in_folder(path, top) for top in tops)
        and os.path.isfile(path)
        and not is_excluded(path)
    ]
    if bases:
        kept += folders_of(request._replace(inputs=bases))
    return kept, len(excluded)
