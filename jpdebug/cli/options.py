"""From parsed options to the cases that they ask for."""

from argparse import Namespace

from jpdebug.case.case import Case
from jpdebug.case.request import Loaded, Request, only
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError
from jpdebug.text.parsed import Format


def request_of(options: Namespace) -> Request:
    if not options.inputs and not options.patch:
        raise InputError("give a document and a patch, a kustomization, an AdmissionReview or a case file")
    return Request(**{name: value for name, value in vars(options).items() if name in Request._fields})


def loaded(options: Namespace) -> Loaded:
    """Read the inputs, unless an earlier route has done so."""
    # The options outlive the command, so the documents are never freed one node at a time on the way out.
    if "loaded" not in options:
        options.loaded = load(request_of(options))
    found: Loaded = options.loaded
    return found


def one_case(options: Namespace) -> Case:
    found = loaded(options)
    return only(found._replace(choices=found.patched or found.choices).choices_with_findings()).open()


def patch_format(case: Case, options: Namespace) -> Format:
    chosen: Format = options.format or (case.patches[0].parsed.format if case.patches else case.document_format)
    return chosen
