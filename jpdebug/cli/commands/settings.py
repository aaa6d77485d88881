"""How jpdebug.toml and --exclude change a command's options."""

import os
from argparse import Namespace

from jpdebug.analysis.catalogue import rule_named
from jpdebug.case.request import Request
from jpdebug.case.tree import is_in_folder
from jpdebug.cli.folders import included_folders
from jpdebug.model.errors import InputError
from jpdebug.repository.settings import Exclusion, Settings, folder_of, settings_for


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
    try:
        for name in settings.disable:
            rule_named(name)
    except InputError as error:
        raise InputError(f"{settings.file}: {error}") from None


def _need_files_inside(settings: Settings, options: Namespace) -> None:
    """Refuse a build that reads outside the repository, since a pull request can change jpdebug.toml too."""
    request = Request(options.inputs, load_restrictor=options.load_restrictor, offline=options.offline)
    for folder in included_folders(request, options.exclusions)[0]:
        if not all(is_in_folder(path, settings.top) for path in folder.files):
            raise InputError(
                f"{folder.name} reads a file outside the repository, which {settings.file} cannot allow",
                details=["If you trust it, give --load-restrictor LoadRestrictionsNone. Otherwise exclude the folder."],
            )
