from pathlib import Path

import pytest

from jpdebug.tui.screens.start import StartScreen
from tests.support.app import on_files, on_values, piloted, using
from tests.support.captures import delta, events, replace, snapshot
from tests.support.cases import ops

DOC = "pods: [web, db, cache]\nsize: 0\n"
PATCH = """\
- {op: replace, path: /size, value: 1}
# retire the front end
- op: remove
  path: /pods/0  # for good
- op: remove
  path: /pods/1
"""


@pytest.fixture
def pods(write):
    write({"doc.yaml": DOC, "patch.yaml": PATCH})
    return lambda size=(120, 35): on_files("doc.yaml", "patch.yaml", size=size)


def footer(user):
    return user.text.splitlines()[-1]


@piloted
async def test_stages_have_headings_that_the_cursor_passes_and_that_fold(write):
    write({"d": {"a": 0}, "one": ops("add /b 1; add /c 1"), "two": ops("add /e 1; add /f 1")})
    async with on_files("d", "one", "two") as user:
        assert [line for line in user.pane("ops") if "▾" in line] == ["▾ one", "▾ two"]
        for key, number in [("j", 2), ("j", 3), ("k", 2), ("G", 4), ("h", 4), ("k", 2), ("j", 3)]:
            await user.press(key)
            await user.sees(f"op {number}/4")
        assert user.pane("ops")[4].split() == [">▸", "two", "2", "ops"] and not user.pane("ops")[5]
        await user.press("l", "Z")
        assert "add" not in "".join(user.pane("ops"))
        await user.pilot.click("#ops", (5, 2))
        await user.sees("▾ one", "▸ two")


@piloted
async def test_new_messages_join_a_folded_list(write):
    write({"log": events(snapshot({"n": 0}), delta([replace("/n", 1)]), delta([replace("/n", 2)]))})
    async with on_files("log") as user:
        await user.press("Z")
        with Path("log").open("a") as file:
            file.write(events(delta([replace("/n", 3)])))
        await user.sees("op 3/3")
        assert [line.lstrip()[:1] for line in user.pane("ops")[1:5]] == ["▸", "▸", "▾", ">"]


@piloted
async def test_the_source_is_the_op_as_written_and_s_has_the_rest(pods):
    async with pods() as user:
        await user.press("[")
        assert user.pane("source") == [
            "2   # retire the front end",
            "3   - op: remove",
            "4     path: /pods/0  # for good",
        ]
        await user.until(lambda: len({each.style.color for each in user.app.screen.bench.source.render_line(1)}) > 3)
        await user.press("s")
        await user.sees("1   - {op: replace", "3 > - op: remove")
        await user.press("s")
        await user.sees("After op 2, as YAML", "- db")
        assert "web" not in user.text
        await user.press("s", "y")
        await user.sees('"pods": [')
        assert user.app.clipboard.startswith('{\n  "pods"')


SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: hunter2}\n"
CURL = """curl -X PATCH https://example.org/x -H 'Authorization: Bearer hunter2' \
-H 'Content-Type: application/json-patch+json' -d '[{"op": "add", "path": "/a", "value": 1}]'"""


@pytest.mark.parametrize(
    ("doc", "patch"),
    [
        (SECRET, "# was hunter2\n- {op: replace, path: /stringData/password, value: hunter2b}\n"),
        (SECRET, "stringData: {password: hunter2b}\n"),
        (DOC, CURL),
        (DOC, '{"token": "hunter2", "patch": [{"op": "add", "path": "/a", "value": 1}], "more": "hunter2"}'),
    ],
)
@piloted
async def test_the_source_shows_no_secret_and_nothing_around_the_patch(write, doc, patch):
    write({"doc": doc, "patch": patch})
    async with on_files("doc", "patch", size=(200, 50)) as user:
        assert "path" in "".join(user.pane("source"))
        for key in "sssy":
            assert "hunter2" not in user.text
            await user.press(key)
            await user.until(lambda: "Formatting" not in user.text)
        await user.press("escape")
        await user.type("/hunter2\n")
        assert "Not found" in user.text and "hunter2" not in user.app.clipboard


@piloted
async def test_the_editor_marks_the_op_with_the_warning_and_then_text_that_does_not_read(pods):
    async with pods() as user:
        await user.press("i")
        await user.sees("✗ line 5")
        await user.press("down", "end", ":", "space", ":")
        await user.sees("✗ line 6")
        await user.press("backspace", "backspace", "backspace", "backspace", "0")
        await user.until(lambda: "✗ line 6" not in user.text)


@piloted
async def test_z_gives_a_pane_all_the_rows():
    async with on_values({"l": list(range(100))}, ops("add /n 1;" * 5 + "remove /l/0; remove /l/1"), (120, 35)) as user:
        await user.press("g")
        await user.press("z")
        assert len(user.pane("ops")) == 30 and "Before" not in user.text and "op 0/7" in user.text
        await user.press("tab")
        assert "Before" in user.text and "Operations" not in user.text and "z unzoom" in footer(user)
        await user.press("escape")
        await user.sees("Operations", "Before", "After", "What happens")


@piloted
async def test_half_pages():
    async with on_values({}, ops("add /n 1;" * 100), (80, 24)) as user:
        half = (len(user.pane("ops")) - 1) // 2
        await user.press("g", "ctrl+d", "ctrl+d", "ctrl+u")
        await user.sees(f"op {half}/100")


@piloted
async def test_the_footer_and_the_palette_offer_what_works_here(pods):
    async with pods() as user:
        assert "f fix" in footer(user) and "t timeline" in footer(user)
        await user.press("ctrl+p")
        await user.sees("preview the fix")
        assert user.text.index("preview the fix") < user.text.index("why: ")
        await user.press("escape", "[", "[")
        assert "t timeline" not in footer(user) and "x skip" in footer(user)
        await user.press("[")
        assert "x skip" not in footer(user) and "d remove" not in footer(user)
        await user.press("tab")
        assert "d remove" in footer(user)


@piloted
async def test_search_goes_on_to_the_ops(pods):
    async with pods() as user:
        await user.type("/front end\n")
        await user.sees("op 2/3")
        await user.type("/op:pods\n")
        await user.sees("op 3/3")
        await user.press("n")
        await user.sees("op 2/3")


@piloted
async def test_a_skip_keeps_the_view():
    async with on_values({"a": {"b": {"l": list(range(100))}}}, ops("replace /a/b/l/60 0")) as user:
        shown = [line[2:] for line in user.pane("before")[:8]]
        await user.press("x")
        await user.sees("1 skipped", "/a/b/l/60")
        assert [line[2:] for line in user.pane("before")[:8]] == shown


@pytest.mark.parametrize("key", ["w", "E"])
@piloted
async def test_a_pop_up_leaves_the_status_in_sight_and_can_be_saved(pods, folder, key):
    async with pods() as user:
        await user.press(key, "P")
        await user.sees("op 3/3", "Esc back")
        assert not set("╭╮╰╯") & set(user.text) and "Operations" not in user.text
        assert {"w": "Why", "E": "Engines"}[key] in (folder / "jpdebug.svg").read_text()


@piloted
async def test_the_start_screen_previews_and_browses(write, folder):
    write({"work/doc.yaml": DOC, "work/patch.yaml": PATCH})
    (folder / "zone").mkdir()
    async with using(StartScreen(), (80, 24)) as user:
        assert "lessons" in user.text.splitlines()[1]
        await user.press("escape", "down", "down", "down")
        await user.sees("removes DEBUG and DB_PASSWORD")
        await user.press("up", "enter", "enter", "enter")
        await user.sees("Now pick the patch for doc.yaml")
        await user.press("down", "enter")
        await user.sees("op 3/3")
        await user.press("escape", "left")
        await user.sees("> work/", "zone/")
        await user.type("/zo\n")
        await user.until(lambda: "work/" not in user.text and "> zone/" in user.text)
