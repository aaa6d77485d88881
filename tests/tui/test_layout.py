import pytest

from jpdebug.forms import bundled
from jpdebug.session import Session
from jpdebug.tui.screens.debugger import DebuggerScreen
from jpdebug.tui.widgets.panes import Pane
from jpdebug.tui.widgets.workbench import Workbench
from tests.support.app import on_values, piloted, using
from tests.support.cases import ops


def borders(user):
    return {pane.id: pane.region for pane in user.app.screen.query(Pane)}


async def click(user, text):
    *above, footer = user.text.splitlines()
    await user.pilot.click(offset=(footer.index(text), len(above)))
    await user.pilot.pause()


@pytest.mark.parametrize("name", bundled.demos())
@piloted
async def test_no_border_moves_while_stepping_through_a_demo(name):
    bench = Workbench(Session(bundled.demo(name)))
    async with using(DebuggerScreen(bench)) as user:
        for size in [(80, 24), (120, 35), (200, 50)]:
            await user.pilot.resize_terminal(*size)
            await user.until(lambda size=size: bench.findings.region.bottom == size[1] - 1)
            first = borders(user)
            for step in range(bench.viewer.last_step + 1):
                bench.go(step)
                await user.pilot.pause(0)
                assert borders(user) == first, (size, step)


@piloted
async def test_a_long_explanation_scrolls_and_a_skip_moves_nothing():
    async with on_values({"l": [1, 2, 3]}, ops("remove /l/0; remove /l/1"), (120, 35)) as user:
        first = borders(user)
        await user.press("x")
        user.app.screen.bench.notice = [[(f"line {number}.", "")] for number in range(30)]
        await user.sees("line 0.", "more lines")
        await user.press("shift+tab", "G")
        await user.sees("line 29.")
        assert "more line" not in user.text and borders(user) == first


@piloted
async def test_a_large_terminal_shows_the_whole_value_at_the_cursor():
    old, new = "a" * 60 + "-old-" + "b" * 60, "c" * 60 + "-new-" + "d" * 60
    async with on_values({"v": old}, [{"op": "replace", "path": "/v", "value": new}], (200, 50)) as user:
        assert "".join("".join(user.pane("value")).split()) == f'Before:"{old}"After:"{new}"'
        await user.press("x")
        assert "-new-" not in "".join(user.pane("value"))


@piloted
async def test_the_keys_of_a_footer_can_be_clicked():
    async with on_values({}, ops("add /a 1; add /b 2"), (120, 35)) as user:
        for text, result in [("]", "op 2/2"), ("[", "op 1/2"), ("step", "op 2/2"), ("help", "Esc back")]:
            await click(user, text)
            await user.sees(result)
        await click(user, "Esc")
        await user.sees("Operations")
        await click(user, "search")
        await user.sees("█")
        await user.pilot.click(offset=(1, 34))
        await user.type("b\n")
        await user.sees("n next match")


@piloted
async def test_a_small_terminal_shows_all_three_lines_of_a_story():
    async with using(DebuggerScreen(Workbench(Session(bundled.demo("sidecar")))), (80, 24)) as user:
        assert [line.partition(":")[0] for line in user.pane("story")] == ["Wanted", "Happened", "Why"]
        assert "has the rest" not in user.text
