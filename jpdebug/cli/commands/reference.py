"""jpdebug explain and jpdebug completion, which describe jpdebug's own rules and options."""

from argparse import Namespace

from jpdebug.analysis.catalogue import rule_named
from jpdebug.cli import output
from jpdebug.cli.arguments import whole_parser
from jpdebug.report.reference import rule_index, rule_page


def run_explain(options: Namespace) -> int:
    output.lines(rule_page(rule_named(options.rule), min(output.width(), 100)) if options.rule else rule_index())
    return 0


def run_completion(options: Namespace) -> int:
    import shtab

    script = shtab.complete(whole_parser(shtab.FILE), options.shell)
    # A first word that is no command is a file, which bash then completes by itself.
    output.text([script.replace("complete -o bashdefault", "complete -o default -o bashdefault")])
    return 0
