"""jpdebug with no command: the app, or the trace where there is no terminal."""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from jpdebug.cli.arguments import parse
from jpdebug.cli.listening import once_it_opens
from jpdebug.cli.opening import folders_below, is_one_build, request_of
from jpdebug.inputs.piping import with_pipes_read
from jpdebug.inputs.request import Request
from jpdebug.model.errors import InputError
from jpdebug.session import Inputs
from jpdebug.text.source import Source

if TYPE_CHECKING:
    from jpdebug.inputs.kustomize.repository import Folder


def run(options: Namespace) -> int:
    if options.inputs or options.patch:
        if options.format or not sys.stdout.isatty():
            from jpdebug.cli.commands import trace

            return trace.run(options)
        if len(options.inputs) == 1 and not options.patch and _is_lesson_page(options.inputs[0]):
            from jpdebug.cli.commands import learn

            return learn.run(parse(["learn", "--", *options.inputs])[1])
        if (folders := folders_below(options)) and not is_one_build(folders, options):
            return _pick_folder(folders, options)
        # Before the app takes the screen, so that an error stays on the terminal.
        inputs = _inputs(once_it_opens(request_of(options)._replace(may_begin=True)), options.show_secrets)
        from jpdebug.cli.terminal import show
        from jpdebug.tui.screens.picker import first_screen

        return show(first_screen(inputs))
    if not sys.stdout.isatty():
        raise InputError("the start screen needs a terminal; see jpdebug --help")
    from jpdebug.cli.terminal import show
    from jpdebug.tui.screens.start import StartScreen

    return show(StartScreen())


def _inputs(request: Request, show_secrets: bool) -> Inputs:
    """Read the inputs, and offer to fetch if they need the network."""
    request = with_pipes_read(request)
    try:
        return Inputs.of(request, show_secrets)
    except InputError as error:
        from jpdebug.inputs.kustomize.network import needs_network

        if not needs_network(str(error)):
            raise
        from jpdebug.cli.terminal import agrees_to_fetch

        if not agrees_to_fetch(error):
            raise
    return Inputs.of(request._replace(offline=False), show_secrets)


def _is_lesson_page(name: str) -> bool:
    if not name.endswith(".html"):
        return False
    from jpdebug.inputs.page import carried_by, is_lesson

    return is_lesson(carried_by(Source.read(name)))


def _pick_folder(folders: "list[Folder]", options: Namespace) -> int:
    if not any(folder.is_reached for folder in folders):
        raise InputError(f"nothing that these folders read has changed since {options.since}")
    from jpdebug.cli.terminal import show
    from jpdebug.tui.screens.repository import RepositoryPicker

    return show(RepositoryPicker(folders, request_of(options), options.show_secrets))
