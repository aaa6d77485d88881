"""How checking a capture grows with its length, and how keys answer while one is followed.

Run: python -m tests.benchmarks.captures
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from textual import events

from jpdebug.case.request import Request
from jpdebug.session import Inputs
from jpdebug.tui.app import DebuggerApp
from jpdebug.tui.screens.picker import first_screen

RATE, SECONDS = 1000, 4


def event(number, faulty=False):
    """A queue that turns over. If faulty, one message in 100 fails, and one in 1,000 is a snapshot that differs."""
    if number == 0 or (faulty and number % 1000 == 0):
        body = {"type": "STATE_SNAPSHOT", "snapshot": {"count": 0, "queue": [{"id": -n} for n in range(20)]}}
    else:
        ops = [
            {"op": "add", "path": "/queue/-", "value": {"id": number}},
            {"op": "remove", "path": "/queue/99" if faulty and number % 100 == 50 else "/queue/0"},
        ]
        body = {"type": "STATE_DELTA", "delta": ops}
    return f"id: {number}\ndata: {json.dumps(body)}\n\n"


def check(path, size, faulty):
    path.write_text("".join(event(number, faulty) for number in range(size)))
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "jpdebug", "check", path], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (int(faulty), b"")
    print(f"check {size:>7,} messages{', faulty' * faulty}: {time.perf_counter() - start:.1f} s")


async def follow(path, before):
    path.write_text("".join(map(event, range(before))))
    app = DebuggerApp(first_screen(Inputs.of(Request([str(path)]))))
    async with app.run_test(size=(120, 40)):
        while not (hasattr(app.screen, "bench") and app.screen.bench.viewer.is_checked):
            await asyncio.sleep(0.1)
        viewer, waits, written, start = app.screen.bench.viewer, [], before, time.perf_counter()
        with path.open("a") as file:
            while (elapsed := time.perf_counter() - start) < SECONDS:
                due = before + int(elapsed * RATE)
                print("".join(map(event, range(written, due))), end="", file=file, flush=True)
                written, pressed = due, time.perf_counter() + 0.03
                await asyncio.sleep(0.03)  # a key that is due while the loop is busy has to wait for it
                focused = app.focused
                app.screen.post_message(events.Key("tab", None))
                while app.focused is focused:
                    await asyncio.sleep(0)
                painted = asyncio.Event()
                app.screen.call_after_refresh(painted.set)
                await painted.wait()
                waits.append((time.perf_counter() - pressed) * 1000)
        behind = written - 1 - len(viewer.run.timeline.sections)
    print(f"follow after {before:>7,}: key {median(waits):.0f} ms, worst {max(waits):.0f} ms, {behind} messages behind")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "run.sse")
        for is_faulty in (False, True):
            for messages in (10_000, 100_000):
                check(capture, messages, is_faulty)
        for messages in (100, 100_000):
            asyncio.run(follow(capture, messages))
