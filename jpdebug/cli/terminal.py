"""Opening the app from a command."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from textual.screen import Screen

from jpdebug.case.case import Case
from jpdebug.case.request import Choice
from jpdebug.model.errors import InputError
from jpdebug.model.signals import Stopped, stop_on_signals
from jpdebug.session import Inputs
from jpdebug.tui.app import DebuggerApp
from jpdebug.tui.screens.picker import fetch_offer, first_screen


def open_case(read: Callable[[], Case], options: Namespace) -> int:
    return show(first_screen(Inputs(lambda: [Choice(read)], getattr(options, "show_secrets", False))))


def show(screen: Screen[Any]) -> int:
    return _run(screen).return_code or 0


def agrees_to_fetch(error: InputError) -> bool:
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
    app.run()
    app.say_what_is_kept()
    return app
