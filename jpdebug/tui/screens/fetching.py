"""Offering to fetch what a build needs from the network."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from jpdebug.model.errors import InputError
from jpdebug.tui.widgets.dialogs import Page, cannot_open
from jpdebug.view.actions import FETCH
from jpdebug.view.lines import Line, wrapped


def fetch_offer(error: InputError, fetch: Callable[[], object] = lambda: None) -> Page:
    lines: list[Line] = [
        [(f"{error}.", "")],
        [],
        [(f"Press {FETCH.keys} to go on as with --online, if you trust the files that name these addresses.", "bold")],
    ]
    return Page("It needs the network", lambda width: wrapped(lines, width), {FETCH.keys: ("fetch", fetch)})


def offer_or_explain(app: App[Any], error: InputError, fetch: Callable[[], object]) -> None:
    """Offer to fetch if that would let the input open, and otherwise say why it does not."""
    from jpdebug.inputs.kustomize.network import needs_network

    if needs_network(str(error)):
        fetch_offer(error, fetch).show(app)
    else:
        cannot_open(app, error)
