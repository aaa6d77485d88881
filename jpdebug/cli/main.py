"""Running a command line: its routes, its errors and its exit status."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

from jpdebug.cli import output
from jpdebug.cli.arguments import SETTINGS, Command
from jpdebug.cli.parser import parse
from jpdebug.model.errors import InputError
from jpdebug.model.signals import Stopped, stop_on_signals

_RECURSION_LIMIT = 5_000
"""A few frames for each of the 200 levels that a document may have, on top of Textual's own."""


def main(argv: Sequence[str], keep: Callable[[object], None] = lambda options: None) -> int:
    sys.setrecursionlimit(max(_RECURSION_LIMIT, sys.getrecursionlimit()))
    try:
        command, options = parse(argv)
        keep(options)
        return _follow_routes(command, options)
    except InputError as error:
        output.error(error)
        return 2
    except MemoryError:
        output.error(InputError("the input needs more memory than there is"))
        return 2
    except Stopped:
        raise
    except KeyboardInterrupt:
        return 130


def _follow_routes(command: Command, options: Namespace) -> int:
    """Run each route whose sign fits, until one gives an exit status."""
    for route in (SETTINGS, *command.routes):
        if route.sign(options):
            module, function = route.function.split(".")
            status: int | None = getattr(import_module(f"jpdebug.cli.commands.{module}"), function)(options)
            if status is not None:
                return status
    raise AssertionError("the last route gave no exit status")


def run() -> NoReturn:
    """Run the command line, and exit without freeing the documents one object at a time."""
    kept: list[object] = []
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    try:
        stop_on_signals()
        status = main(sys.argv[1:], kept.append)
        output.flush()
        os._exit(status)
    except Stopped as stop:
        os._exit(stop.status)
