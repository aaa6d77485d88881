"""Data to stdout, and everything else to stderr."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TextIO, TypeVar

from jpdebug.model.errors import InputError
from jpdebug.view.lines import Line, error_lines, render

_PIPED_WIDTH = 100
Item = TypeVar("Item")


def data(content: bytes, stream: TextIO | None = None) -> None:
    """Write bytes. A reader that has gone, as after `| head`, is no error."""
    stream = stream or sys.stdout
    try:
        stream.buffer.write(content)
        stream.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    except OSError as problem:
        raise InputError(f"cannot write the output: {problem.strerror}") from None


def text(lines: Iterable[str], stream: TextIO | None = None, end: str = "\n") -> None:
    remaining = iter(lines)
    while chunk := list(islice(remaining, 2000)):
        data((end.join(chunk) + end).encode(errors="backslashreplace"), stream)


def lines(styled: Iterable[Line], stream: TextIO | None = None) -> None:
    colour = (stream or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    text((render(line, colour) for line in styled), stream)


def remark(message: str) -> None:
    lines([[(message, "dim")]], sys.stderr)


def error(problem: InputError) -> None:
    first, *rest = error_lines(problem)
    with suppress(InputError):
        lines([[("jpdebug: ", "error bold"), *first], *rest], sys.stderr)


def with_progress(results: Iterable[Item], total: int) -> Iterator[Item]:
    """Pass on the results of a sweep, and count them on the terminal. Whatever is printed next covers the count."""

    def show(state: str) -> None:
        if sys.stderr.isatty():
            text([f"{state:<30}"], sys.stderr, end="\r")

    show(f"0/{total} folders")
    for number, result in enumerate(results, 1):
        yield result
        show(f"{number}/{total} folders")
    show("")


def width() -> int:
    return max(os.get_terminal_size(sys.stdout.fileno()).columns, 60) if sys.stdout.isatty() else _PIPED_WIDTH


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
