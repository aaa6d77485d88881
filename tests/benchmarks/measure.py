"""Timing whole processes, piped or in a real pty."""

import os
import statistics
import subprocess
import time
from functools import partial
from typing import NamedTuple

from tests.support.terminal import Terminal

_QUIET = 0.03
"""A frame is over once the terminal has been silent for this long."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds * 1000:,.0f} ms"


def piped(*command, by_cpu=False):
    def once():
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode in (0, 1), command
        seconds = usage.ru_utime + usage.ru_stime if by_cpu else time.perf_counter() - start
        return Cost(seconds, usage.ru_maxrss / 1024)

    return once


def until(terminal, marker, since=0):
    deadline = time.monotonic() + 120
    while marker not in terminal.raw[since:]:
        assert terminal.read(1) and time.monotonic() < deadline, terminal.text


def _first_frame(marker, command):
    start = time.perf_counter()
    with Terminal(command) as terminal:
        until(terminal, marker)
        seconds = time.perf_counter() - start
    return Cost(seconds, terminal.usage.ru_maxrss / 1024)


def first_frame(marker, *command):
    return partial(_first_frame, marker, command)


def settle(terminal):
    """Read until the screen is still. Returns when the last byte came."""
    last, size = time.perf_counter(), -1
    while size != len(terminal.raw):
        size = len(terminal.raw)
        terminal.read(_QUIET)
        last = time.perf_counter() if size != len(terminal.raw) else last
    return last


def key_to_paint(terminal, key, marker):
    """From a key to the end of the frame that shows its effect."""
    settle(terminal)
    since, start = len(terminal.raw), time.perf_counter()
    terminal.send(key)
    until(terminal, marker.encode(), since)
    return Cost(settle(terminal) - start, 0)


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def side_by_side(rounds, *measures):
    """Interleaved, so that whatever else the machine is doing falls on all alike. The first round only warms up."""
    results = [[measure() for measure in measures] for _ in range(rounds + 1)][1:]
    return [median(costs) for costs in zip(*results, strict=True)]
