"""jpdebug diff: a patch from one document to another."""

from argparse import Namespace

from jpdebug.cli import output
from jpdebug.elements.diff import diff
from jpdebug.forms.table import read_document
from jpdebug.text.writer import dump


def run(options: Namespace) -> int:
    old, new = (read_document(name, options.select) for name in (options.old, options.new))
    ops = diff(old.document, new.document)
    output.data(dump(ops, options.format or old.document_format))
    return int(bool(ops))
