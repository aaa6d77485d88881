"""Opening the app: waiting for a piped input, offering to fetch, and running a screen."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from typing import Any

from textual.screen import Screen

from jpdebug.case.request import Request, is_pipe, with_pipes_read
from jpdebug.cli import output
from jpdebug.cli.options import request_of
from jpdebug.forms.signs import capture_kind
from jpdebug.forms.table import load
from jpdebug.model.errors import MAX_BYTES, InputError, needs_network, too_large
from jpdebug.model.signals import Stopped, stop_on_signals
from jpdebug.session import Inputs
from jpdebug.text.source import Source
from jpdebug.text.tail import Pipe
from jpdebug.tui.app import DebuggerApp
from jpdebug.tui.screens.picker import fetch_offer, first_screen

_PIPE_WAIT = 0.3
"""Seconds to wait for a pipe to end, before trying what it has given so far."""


def open_inputs(options: Namespace) -> int:
    """Run the app on the inputs of a command line, and return its exit status."""
    # They are read before the app takes the screen, so that an error stays on the terminal.
    request = once_it_opens(request_of(options)._replace(may_begin=True))
    return show(first_screen(_read_inputs(request, options.show_secrets)))


def show(screen: Screen[Any]) -> int:
    """Run the app on a screen, and return its exit status."""
    return _run(screen).return_code or 0


def once_it_opens(request: Request) -> Request:
    """Wait until the last input has ended, or has given enough of a capture to begin with."""
    name = request.inputs[-1] if request.inputs else None
    if request.patch or not (isinstance(name, str) and is_pipe(name)):
        return request
    if [*request.inputs, request.expect].count(name) > 1:
        return request
    shown = "<stdin>" if name == "-" else name
    try:
        pipe = Pipe(name)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    rest = with_pipes_read(request._replace(inputs=request.inputs[:-1]))
    tried = -1  # how many bytes the last try had
    while not pipe.ends_within(_PIPE_WAIT):
        if tried < (size := len(pipe.data)):
            source = Source(shown, bytes(pipe.data))
            source.pipe = pipe
            live = rest._replace(inputs=[*rest.inputs, source])
            with suppress(InputError):
                if capture_kind(source) and load(live).choices[0].open().source.can_grow:
                    return live
            if tried < 0:
                output.remark(f"waiting for {'a message' if rest.inputs else 'a snapshot'}, or the end of {shown}")
            tried = size
    if len(pipe.data) > MAX_BYTES:
        raise too_large(name)
    return rest._replace(inputs=[*rest.inputs, Source(shown, bytes(pipe.data))])


def _read_inputs(request: Request, show_secrets: bool) -> Inputs:
    """Read the inputs, and offer to fetch if they need the network."""
    request = with_pipes_read(request)
    try:
        return Inputs.of(request, show_secrets)
    except InputError as error:
        if not needs_network(error) or not _agrees_to_fetch(error):
            raise
    return Inputs.of(request._replace(offline=False), show_secrets)


def _agrees_to_fetch(error: InputError) -> bool:
    app = _run(fetch_offer(error))
    if app.return_code and app.return_code > 128:
        raise Stopped(app.return_code - 128)
    stop_on_signals()  # which the app had taken over
    return app.return_value is not None


def _run(screen: Screen[Any]) -> DebuggerApp:
    if not sys.stdin.isatty():  # the input was piped in, and the keys must come from the terminal
        try:
            os.dup2(os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDWR), 0)
        except OSError:
            raise InputError("there is no terminal to read keys from; use jpdebug trace") from None
    app = DebuggerApp(screen)
    errors = os.dup(2)
    os.dup2(1, 2)  # Textual draws on stderr, which the user may have sent to a file.
    try:
        app.run()
    finally:
        os.dup2(errors, 2)
        os.close(errors)
    app.say_what_is_kept()
    return app
