"""jpdebug check and jpdebug why on folders: one build, or every build below them."""

import os
from argparse import Namespace
from collections.abc import Collection, Sequence
from contextlib import closing
from functools import partial

from jpdebug.analysis.result import Survey, combined
from jpdebug.case.request import Loaded
from jpdebug.cli import output
from jpdebug.cli.commands.check import check_status, print_check
from jpdebug.cli.commands.why import print_why
from jpdebug.cli.folders import folders_and_excluded, folders_below, is_one_build, means_whole_folders
from jpdebug.cli.options import loaded, request_of
from jpdebug.cli.surveys import disabled_rules, folded, print_faults, survey_of
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location
from jpdebug.report.json import check_data, describe
from jpdebug.repository.builder import Builder
from jpdebug.repository.folders import Folder
from jpdebug.repository.not_listed import not_listed
from jpdebug.repository.sweep import sweep


def run_folder_check(options: Namespace) -> int:
    return check_status(_check, options)


def run_folder_why(options: Namespace) -> int:
    return print_why(_everything(options), options)


def _check(options: Namespace) -> Collection[str | None]:
    """Print the report, and return the severities in it."""
    folders, excluded = folders_and_excluded(options, unless_alone=True)
    if not folders or (not excluded and is_one_build(folders, options)):
        found = loaded(options)
        read = {os.path.realpath(path) for build in found.builds for path in build.files}
        return print_check(found, options, _not_listed(read, options))
    unused = Survey(loose=_not_listed({path for folder in folders for path in folder.files}, options))
    survey = combined([_swept(folders, options), unused.folded(describe)])._replace(excluded=excluded)
    print_faults(survey, options)
    if not options.since and not survey.folders:
        raise InputError("no folder could be examined")
    return survey.severities


def _not_listed(read: set[str], options: Namespace) -> list[Finding]:
    if not means_whole_folders(options) or "not-listed" in disabled_rules(options):
        return []
    request = request_of(options)
    return [finding for name in options.inputs for finding in not_listed(name, read, request, options.exclusions)]


def _swept(folders: Sequence[Folder], options: Namespace) -> Survey:
    reached = [folder for folder in folders if folder.is_reached]
    with closing(sweep(reached, Builder(load), partial(_check_folder, options), in_parallel=True)) as surveys:
        survey = combined(list(output.with_progress(surveys, len(reached))))
    return survey._replace(unreached=len(folders) - len(reached))


def _check_folder(options: Namespace, folder: Folder, built: Loaded | InputError) -> Survey:
    try:
        if isinstance(built, InputError):
            raise built
        survey = survey_of(built, options, only_new=bool(options.since))
    except NotExamined as error:
        return Survey(not_examined=[(folder.name, error.reason)])
    except InputError as error:
        where = Location(folder.kustomization, 1)
        survey = Survey(loose=[Finding(None, str(error), where=where, rule="build-fails", severity="error")])
    survey = folded(survey._replace(folder=folder.name, folders=1), options, check_data)
    return survey._replace(checked=(), loose=())


def _everything(options: Namespace) -> list[Loaded]:
    """Load the inputs, or each build below them."""
    folders = folders_below(options, unless_alone=True)
    if not folders or is_one_build(folders, options):
        return [loaded(options)]
    reached = [folder for folder in folders if folder.is_reached]
    builds = list(output.with_progress(sweep(reached, Builder(load), _or_not_examined), len(reached)))
    if not any(each.builds or each.choices for each in builds):
        reasons = [f"{what}: {reason}" for each in builds for what, reason in each.not_examined]
        raise InputError("no folder could be examined", details=reasons[:10])
    return builds


def _or_not_examined(folder: Folder, built: Loaded | InputError) -> Loaded:
    if isinstance(built, InputError):
        return Loaded((), not_examined=[(folder.name, built.reason if isinstance(built, NotExamined) else str(built))])
    return built
