"""How jpdebug.toml and --exclude change a command's options and its folders."""

import os
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jpdebug.case.request import Request
from jpdebug.case.tree import KUSTOMIZATION_FILES, is_within
from jpdebug.model.errors import InputError
from jpdebug.repository.settings import Exclusion, Settings, folder_of, settings_for

if TYPE_CHECKING:
    from jpdebug.repository.folders import Folder


def add_settings(options: Namespace) -> None:
    """Add the file's settings to a command's options. Lists are joined, and otherwise an option wins."""
    names = options.inputs
    starts = {os.path.realpath("."), *map(folder_of, names)}
    exclusions = [Exclusion(pattern, start) for pattern in getattr(options, "exclude", ()) for start in starts]
    settings = settings_for(names)
    if settings:
        exclusions += settings.exclude
    # A folder that is asked for by name is examined.
    options.exclusions = [each for each in exclusions if not any(each.covers(folder_of(name)) for name in names)]
    if not settings:
        return
    _need_known_rules(settings)
    if "disable" in options:
        options.disable = [*settings.disable, *options.disable]
    if "schema" in options:
        options.schema = [*settings.schema, *options.schema]
    if "fail_on" in options:
        options.fail_on = options.fail_on or settings.fail_on
    if not options.load_restrictor:
        options.load_restrictor = settings.load_restrictor
        if settings.load_restrictor == "LoadRestrictionsNone":
            _need_files_inside(settings, options)


def _need_known_rules(settings: Settings) -> None:
    if not settings.disable:
        return
    from jpdebug.analysis.catalogue import rule_named

    try:
        for name in settings.disable:
            rule_named(name)
    except InputError as error:
        raise InputError(f"{settings.file}: {error}") from None


def _need_files_inside(settings: Settings, options: Namespace) -> None:
    """Refuse a build that reads outside the repository, since a pull request can change jpdebug.toml too."""
    request = Request(options.inputs, load_restrictor=options.load_restrictor, offline=options.offline)
    for folder in included_folders(request, options.exclusions)[0]:
        if not all(is_within(path, settings.top) for path in folder.files):
            raise InputError(
                f"{folder.name} reads a file outside the repository, which {settings.file} cannot allow",
                details=["If you trust it, give --load-restrictor LoadRestrictionsNone. Otherwise exclude the folder."],
            )


def included_folders(request: Request, exclusions: Sequence[Exclusion]) -> "tuple[list[Folder], int]":
    """Return the folders that are not excluded, and how many are."""
    from jpdebug.repository.folders import folders_of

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
        and any(is_within(path, top) for top in tops)
        and os.path.isfile(path)
        and not is_excluded(path)
    ]
    if bases:
        kept += folders_of(request._replace(inputs=bases))
    return kept, len(excluded)
