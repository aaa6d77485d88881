"""From parsed options to cases and runs."""

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from jpdebug.analysis.result import CaseName, Checked, Survey, findings_to_show
from jpdebug.analysis.run import Run, kept
from jpdebug.case.case import Case
from jpdebug.case.request import Loaded, Request, only
from jpdebug.cli import output
from jpdebug.cli.arguments import are_folders
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError
from jpdebug.model.words import count
from jpdebug.session import Session
from jpdebug.text.parsed import Format

if TYPE_CHECKING:
    from jpdebug.repository.folders import Folder


def request_of(options: Namespace) -> Request:
    if not options.inputs and not options.patch:
        raise InputError("give a document and a patch, a kustomization, an AdmissionReview or a case file")
    return Request(**{name: value for name, value in vars(options).items() if name in Request._fields})


def loaded(options: Namespace) -> Loaded:
    # The options outlive the command, so the documents are never freed one node at a time on the way out.
    found = load(request_of(options))
    options.loaded = found
    return found


def one_case(options: Namespace) -> Case:
    found = loaded(options)
    return only(found._replace(choices=found.patched or found.choices).choices_with_findings()).open()


def run_of(case: Case, options: Namespace) -> Run:
    return Session(case, show_secrets=getattr(options, "show_secrets", False)).run


def disabled_rules(options: Namespace) -> list[str]:
    names = [name for names in getattr(options, "disable", ()) for name in names.split(",")]
    if not names:
        return []
    from jpdebug.analysis.catalogue import rule_named

    return [rule_named(name).name for name in names]


def wants_notes(options: Namespace) -> bool:
    return bool(getattr(options, "notes", False)) or getattr(options, "fail_on", None) == "note"


def means_whole_folders(options: Namespace) -> bool:
    """Tell whether the inputs are folders, and no option picks from one build."""
    if not are_folders(options.inputs):
        return False
    return not any(getattr(options, name, None) for name in ("patch", "select", "patch_at", "expect", "was"))


def folders_below(options: Namespace, *, unless_alone: bool = False) -> "list[Folder]":
    """List the folders to sweep, and say on stderr how many are excluded."""
    folders, excluded = folders_and_excluded(options, unless_alone=unless_alone)
    if excluded:
        output.remark(f"{count(excluded, 'folder')} excluded")
    return folders


def folders_and_excluded(options: Namespace, *, unless_alone: bool) -> "tuple[list[Folder], int]":
    """Return the folders to sweep, if whole folders are meant, and the number that are excluded."""
    if not means_whole_folders(options):
        return [], 0
    from jpdebug.cli.settings import included_folders
    from jpdebug.repository.folders import is_alone

    names = options.inputs
    if unless_alone and len(names) == 1 and not getattr(options, "since", None) and is_alone(names[0]):
        return [], 0  # which spares reading its files twice
    # A mistake in an option is reported once, and not as a fault of each folder.
    disabled_rules(options)
    load(request_of(options)._replace(inputs=[], since=None))
    folders, excluded = included_folders(request_of(options), getattr(options, "exclusions", ()))
    if excluded and not folders:
        raise InputError("every folder is excluded, by --exclude or by jpdebug.toml")
    return folders, excluded


def is_one_build(folders: "list[Folder]", options: Namespace) -> bool:
    """Tell whether the only folder to examine is the one that was named."""
    first, *others = folders
    is_named = os.path.normpath(options.inputs[0]) in (first.name, os.path.normpath(first.kustomization))
    return is_named and first.is_reached and not others


def survey_of(found: Loaded, options: Namespace, *, only_new: bool = False) -> Survey:
    """Run every patched object of an overlay or a log, or else the one case that was chosen."""
    disabled = disabled_rules(options)

    is_whole = found.is_whole or bool(found.builds)
    choices = found.patched if is_whole else [only(found.choices)]
    checked, names = [], []
    for choice in choices:
        run = run_of(choice.open(), options)
        checked.append(Checked(run, findings_to_show(run, disabled, notes=wants_notes(options))))
        names.append(CaseName(choice.object, choice.overlay) if choice.overlay else CaseName(run.case.title))
    whole = Survey(
        checked,
        kept(list(found.findings), lambda name, _: name not in disabled),
        found.not_examined,
        names,
        objects=len(found.choices) if is_whole else 1,
    )
    if not only_new:
        return whole
    from jpdebug.analysis.since import new_ones

    checked = [Checked(run, run.new_among(list(findings))) for run, findings in whole.checked]
    new = whole._replace(checked=checked, loose=new_ones(whole.loose, found.earlier_findings))
    return new._replace(old=sum(f.is_alarm for f in whole.findings) - sum(f.is_alarm for f in new.findings))


def patch_format(case: Case, options: Namespace) -> Format:
    chosen: Format = options.format or (case.patches[0].parsed.format if case.patches else case.document_format)
    return chosen
