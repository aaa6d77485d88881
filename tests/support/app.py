import asyncio
import functools
from contextlib import asynccontextmanager

from jpdebug.case.request import Request
from jpdebug.forms.table import load
from jpdebug.session import Inputs, Session
from jpdebug.tui.app import DebuggerApp
from jpdebug.tui.screens.debugger import DebuggerScreen
from jpdebug.tui.screens.picker import first_screen
from jpdebug.tui.widgets.workbench import Workbench
from tests.support.cases import case_of


def piloted(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


class User:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def pane(self, id):
        region = self.app.screen.query_one(f"#{id}").content_region
        return [line[region.x : region.right].rstrip(" ▐") for line in self.text.split("\n")[region.y : region.bottom]]

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.until(
                lambda: not (isinstance(self.app.screen, DebuggerScreen) and self.app.screen.bench.is_busy)
            )

    async def type(self, text):
        await self.press(*("enter" if char == "\n" else char for char in text))

    async def until(self, holds):
        for _ in range(1000):
            await self.pilot.pause()
            if holds():
                return
            await asyncio.sleep(0.02)
        raise AssertionError(f"it never came:\n{self.text}")

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))


@asynccontextmanager
async def using(screen, size=(100, 30)):
    async with DebuggerApp(screen).run_test(size=size) as pilot:
        await pilot.pause()
        yield User(pilot)


def on_files(*names, size=(100, 30), **options):
    return using(first_screen(Inputs(lambda: load(Request(names, **options)).choices)), size)


def on_values(doc, patch, size=(100, 30), **members):
    return using(DebuggerScreen(Workbench(Session(case_of(doc, patch, **members)))), size)
