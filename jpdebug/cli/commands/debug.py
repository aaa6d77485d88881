"""jpdebug with no command, and jpdebug demo. They open the app, or print the trace if there is no terminal."""

import sys
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from jpdebug.analysis.result import Checked, Survey, findings_to_show
from jpdebug.case.request import Request, is_pipe, with_pipes_read
from jpdebug.cli import output
from jpdebug.cli.arguments import parse
from jpdebug.cli.commands.findings import print_traces, run_trace
from jpdebug.cli.options import folders_below, is_one_build, request_of, run_of
from jpdebug.forms import bundled
from jpdebug.forms.page import carried_by, is_lesson
from jpdebug.forms.signs import capture_kind
from jpdebug.forms.table import load
from jpdebug.model.errors import MAX_BYTES, InputError, needs_network, too_large
from jpdebug.session import Inputs
from jpdebug.text.source import Source
from jpdebug.text.tail import Pipe

if TYPE_CHECKING:
    from jpdebug.repository.folders import Folder


def run_debug(options: Namespace) -> int:
    if options.inputs or options.patch:
        if options.format or not sys.stdout.isatty():
            return run_trace(options)
        if len(options.inputs) == 1 and not options.patch and _is_lesson_page(options.inputs[0]):
            from jpdebug.cli.commands import learn

            return learn.run_learn(parse(["learn", "--", *options.inputs])[1])
        if (folders := folders_below(options)) and (options.since or not is_one_build(folders, options)):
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
        if not needs_network(error):
            raise
        from jpdebug.cli.terminal import agrees_to_fetch

        if not agrees_to_fetch(error):
            raise
    return Inputs.of(request._replace(offline=False), show_secrets)


def _is_lesson_page(name: str) -> bool:
    if not name.endswith(".html"):
        return False
    return is_lesson(carried_by(Source.read(name)))


def _pick_folder(folders: "list[Folder]", options: Namespace) -> int:
    if not any(folder.is_reached for folder in folders):
        raise InputError(f"nothing that these folders read has changed since {options.since}")
    from jpdebug.cli.terminal import show
    from jpdebug.tui.screens.repository import RepositoryPicker

    return show(RepositoryPicker(folders, options.show_secrets))


_PATIENCE = 0.3


def once_it_opens(request: Request) -> Request:
    """Wait until the last input has ended, or has given enough of a capture to begin with."""
    name = request.inputs[-1] if request.inputs else None
    if (
        request.patch
        or not (isinstance(name, str) and is_pipe(name))
        or [*request.inputs, request.expect].count(name) > 1
    ):
        return request
    try:
        pipe, shown = Pipe(name), "<stdin>" if name == "-" else name
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    rest, tried = with_pipes_read(request._replace(inputs=request.inputs[:-1])), -1
    while not pipe.ends_within(_PATIENCE):
        if tried < (size := len(pipe.data)):
            source = Source(shown, bytes(pipe.data))
            source.pipe, live = pipe, rest._replace(inputs=[*rest.inputs, source])
            with suppress(InputError):
                if capture_kind(source) and load(live).choices[0].open().source.can_grow:
                    return live
            if tried < 0:
                output.remark(f"waiting for {'a message' if rest.inputs else 'a snapshot'}, or the end of {shown}")
            tried = size
    if len(pipe.data) > MAX_BYTES:
        raise too_large(name)
    return rest._replace(inputs=[*rest.inputs, Source(shown, bytes(pipe.data))])


def run_demo(options: Namespace) -> int:
    if options.list:
        output.lines([(f"{name:<16}", "bold"), (bundled.title(path), "")] for name, path in bundled.demos().items())
        return 0
    case = bundled.demo(options.demo or bundled.FIRST_DEMO)
    case = case._replace(engine=options.engine or case.engine).through(options.via)
    if sys.stdout.isatty() and not options.format:
        from jpdebug.cli.terminal import open_case

        return open_case(lambda: case, options)
    whole = run_of(case, options)
    print_traces(Survey([Checked(whole, findings_to_show(whole, (), notes=False))]), options)
    return 0
