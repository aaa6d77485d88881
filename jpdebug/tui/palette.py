"""Colours: the two themes, and the style of each role in them."""

from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.strip import Strip
from textual.theme import Theme

from jpdebug.model.words import printable
from jpdebug.view.lines import Line

DARK = Theme(
    "jpdebug-dark",
    primary="#7aa2f7",
    secondary="#4a5273",
    foreground="#d5daf0",
    background="#171923",
    surface="#171923",
    panel="#232738",
    dark=True,
)
LIGHT = Theme(
    "jpdebug-light",
    primary="#1f5fd1",
    secondary="#a9b0c3",
    foreground="#22263a",
    background="#fbfbfd",
    surface="#fbfbfd",
    panel="#e9ebf3",
    dark=False,
)

# Each colour for the dark theme and for the light one, and the roles that use it.
_FOREGROUNDS = {
    ("#8790b0", "#666d85"): "dim index",
    ("#ff7b8b", "#c4213a"): "error removed op-remove colour-5",
    ("#9ad97a", "#1c7a33"): "added op-add string colour-1",
    ("#f0c060", "#8f6100"): "warning changed op-replace colour-2",
    ("#7aa2f7", "#1f5fd1"): "accent note read key op-test colour-0",
    ("#c9a0ff", "#7a3fc4"): "moved literal op-move op-copy colour-3",
    ("#5fd7e8", "#00758a"): "shifted colour-4",
    ("#ffa56b", "#b4500a"): "number colour-6",
    ("#f49ad0", "#b02a7c"): "colour-7",
}
_BACKGROUNDS = {
    "on-added": ("#1d3324", "#dcf5df"),
    "on-removed": ("#40202a", "#fde0e3"),
    "on-changed": ("#38301c", "#fcf0cd"),
    "on-moved": ("#2f2645", "#eee2fd"),
    "on-read": ("#1d2b47", "#dfeafd"),
    "on-pinned": ("#232738", "#e9ebf3"),
    "on-cursor": ("#2f3c66", "#cddcfa"),
    "on-resting-cursor": ("#242a40", "#e8ecf7"),
}
_ATTRIBUTES = {
    "bold": Style(bold=True),
    "name": Style(bold=True),
    "differs": Style(bold=True, underline=True),
    "strike": Style(strike=True),
    "underline": Style(underline=True),
    "reverse": Style(reverse=True),
}


def switch_theme(app: App[object]) -> None:
    app.theme = LIGHT.name if app.current_theme.dark else DARK.name


@cache
def style_of(base: Style, roles: str, is_dark: bool) -> Style:
    style = base
    theme = 0 if is_dark else 1
    for role in roles.split():
        if role in _BACKGROUNDS:
            style += Style(bgcolor=_BACKGROUNDS[role][theme])
        elif role in _ATTRIBUTES:
            style += _ATTRIBUTES[role]
        for colours, coloured_roles in _FOREGROUNDS.items():
            if role in coloured_roles.split():
                style += Style(color=colours[theme])
    return style


def strip(line: Line, width: int, base: Style, is_dark: bool) -> Strip:
    """Turn a line into a Textual strip. Segments hold text as it is, so nothing is ever read as markup."""
    segments = [Segment(printable(text), style_of(base, roles, is_dark)) for text, roles in line if text]
    return Strip(segments).adjust_cell_length(width, base)
