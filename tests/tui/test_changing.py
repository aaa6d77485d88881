import json
from pathlib import Path

import pytest

from jpdebug.tui.screens.playground import Playground
from jpdebug.tui.screens.start import StartScreen
from jpdebug.tui.terminal import keep
from tests.support.app import on_files, on_values, piloted, using
from tests.support.cases import ops


@pytest.fixture
def patch(walkthrough):
    walkthrough("wrong-env-var")
    return Path("patch.yaml")


def opened():
    return on_files("deploy.yaml", "patch.yaml")


@piloted
async def test_fix_undo_redo_and_save_change_one_line(patch):
    original = patch.read_text()
    async with opened() as user:
        await user.press("f")
        await user.sees("env/2", "Result with the fix", "LEGACY_AUTH")
        await user.press("enter")
        await user.sees("op 9/12", "applies, unsaved")
        await user.press("u")
        await user.sees("1 warning")
        await user.press("ctrl+r")
        assert patch.read_text() == original
        await user.press("ctrl+s")
        await user.sees("Saved patch.yaml")
    assert patch.read_text() == original.replace("env/3", "env/2")


@piloted
async def test_skipping_the_cause_ends_the_warning(patch):
    async with opened() as user:
        await user.type(":5\nx")
        await user.sees("op 5/12", "skipped")
        assert "warning" not in user.text
        await user.press("x")
        await user.sees("1 warning")


@piloted
async def test_typing_updates_the_findings_and_bad_text_keeps_the_last_state(patch):
    async with opened() as user:
        await user.press("i", "down", "end", "backspace", "2")
        await user.sees("applies, unsaved")
        await user.pilot.pause(0.6)
        assert "changed on disk" not in user.text
        await user.type(": [")
        await user.sees("patch.yaml:31", "not valid YAML", "op 9/12")
        await user.press("escape")
        await user.sees("cannot be kept")
        await user.press("d", "u")
        await user.sees("1 warning")


@piloted
async def test_a_file_saved_from_outside_reloads_and_a_half_saved_one_does_not(patch):
    original = patch.read_text()
    async with opened() as user:
        patch.write_text(original + "- op: [")
        await user.sees("not valid YAML", "op 9/12")
        patch.write_text(original + "- {op: remove, path: /spec/replicas}\n")
        await user.sees("op 9/13")
        assert "not valid" not in user.text


@piloted
async def test_saving_never_overwrites_a_change_on_disk(patch):
    async with opened() as user:
        await user.press("f", "enter")
        patch.write_text("[]")
        await user.press("ctrl+s")
        await user.sees("has changed on disk since")
        await user.press("s")
    assert patch.read_text() == "[]" and "env/2" in Path("patch-edited.yaml").read_text()


@piloted
async def test_edits_that_cannot_be_saved_can_be_discarded(patch):
    async with opened() as user:
        await user.press("f", "enter")
        patch.write_text(changed := patch.read_text() + "# theirs\n")
        await user.press("ctrl+s")
        await user.sees("has changed on disk since")
        await user.press("d")
        await user.sees("1 warning")
    assert patch.read_text() == changed and not Path("patch-edited.yaml").exists()


@pytest.mark.parametrize(("answer", "is_saved"), [("s", True), ("d", False)])
@piloted
async def test_quitting_with_unsaved_edits_asks(patch, answer, is_saved):
    async with opened() as user:
        await user.press("f", "enter", "q")
        await user.sees("There are unsaved edits")
        await user.press("escape", "ctrl+c")
        await user.pilot.press(answer)
        await user.pilot.pause(0.2)
    assert user.app.return_code == 0 and ("env/2" in patch.read_text()) is is_saved


@piloted
async def test_shrink_saves_a_report_and_a_case(patch):
    async with opened() as user:
        await user.press("S")
        await user.sees("Bug report", "index-shift")
        await user.press("s")
        await user.sees("Saved jpdebug-report.md and jpdebug-report.json")
    assert len(json.loads(Path("jpdebug-report.json").read_text())["patch"]) == 2


@piloted
async def test_an_unexpected_value_is_marked_in_the_after_pane():
    async with on_values({"a": 1}, ops("replace /a 2"), expect={"a": 3}) as user:
        assert any(line.startswith("≠") and "a: 2" in line for line in user.pane("after"))


@piloted
async def test_the_picker(write):
    write({"all": "kind: A\nx: 1\n---\nkind: B\n", "patch": ops("remove /x")})
    async with on_files("all", "patch") as user:
        await user.sees("applies", "fails at op 1")
        await user.press("down", "enter")
        await user.sees("B ← patch", "op 1/1")
        await user.press("p", "up", "enter")
        await user.sees("A ← patch")


@piloted
async def test_a_crash_keeps_the_edits(patch):
    async with opened() as user:
        await user.press("f", "enter")
        user.app.panic()
    assert "env/2" in Path("patch-edited.yaml").read_text()


def test_edits_go_to_the_temporary_folder_when_the_working_one_is_gone(folder, monkeypatch):
    (folder / "gone").mkdir()
    monkeypatch.chdir("gone")
    (folder / "gone").rmdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    assert keep([("a.yaml", b"mine")]) == [f"Unsaved edits are kept in {folder / 'a.yaml'}"]
    assert (folder / "a.yaml").read_text() == "mine"


@pytest.mark.parametrize("ends", [("\n", "\n", "\n"), ("\r\n", "\r\n", "\r\n"), ("\n", "\r\n", "\n")])
@piloted
async def test_the_editor_keeps_what_was_not_touched(write, ends):
    text = '[{"op": "add", "path": "/a", "value": 1%s},%s{"op": "add", "path": "/b", "value": "\u2028\u2029\x85"}]%s'
    text = (text % ends).encode()
    write({"doc": {}, "patch.json": text})
    async with on_files("doc", "patch.json") as user:
        await user.press("i", "end", "2", "ctrl+s")
        await user.sees("Saved patch.json")
    assert Path("patch.json").read_bytes() == text.replace(b": 1", b": 12")


@piloted
async def test_the_editor_keeps_form_feeds_and_lone_returns_through_new_lines_and_pastes():
    async with using(Playground()) as user:
        editor = user.app.screen.query_one("#document")
        editor.exact_text = "a\f\rb\nc\r\nd"
        await user.press("enter")
        editor.insert("x\u2028y\r")
        assert editor.exact_text == "\nx\u2028y\na\f\rb\nc\r\nd"


@piloted
async def test_broken_text_from_outside_shows_no_secret_until_revealed(monkeypatch):
    broken = "- {op: add, path: /data/b, value: swordfish"
    monkeypatch.setattr("jpdebug.tui.actions.editor.edit_file", lambda app, path, line: Path(path).write_text(broken))
    async with on_values({"kind": "Secret", "data": {}}, ops('add /data/a "hunter2"')) as user:
        await user.press("e")
        await user.sees("is not a valid patch")
        for key in ("i", "tab", "tab", "tab", "tab"):
            await user.press(key)
            assert "swordfish" not in user.text
        assert [data for _, data in user.app.screen.unsaved_texts] == [broken.encode()]
        await user.press("R")
        await user.sees("swordfish")


@piloted
async def test_a_typed_edit_that_reaches_another_object_is_asked_about(shared_patch):
    async with on_files(".") as user:
        await user.press("enter")
        await user.sees("op 1/1")
        await user.press("i", "end", "left", "backspace", "1", "ctrl+s")
        await user.sees("would change Thing/two", "save it all the same")
        assert "l/0" in shared_patch.read_text()
        await user.press("y")
        await user.sees("Saved")
    assert "l/1" in shared_patch.read_text()


@pytest.mark.parametrize("key", ["q", "ctrl+c"])
@piloted
async def test_quitting_the_start_screen_asks_about_the_playground(key):
    async with using(StartScreen()) as user:
        await user.press("down", "enter", "x", "escape", key)
        await user.sees("not saved anywhere")
        assert user.app.return_code is None
        await user.pilot.press("d")
    assert user.app.return_code == 0


@piloted
async def test_a_skip_in_a_long_patch_shows_first_and_is_checked_after():
    patch = ops("add /a 0; " + "add /b 1; " * 700 + "remove /a")
    async with on_values({}, patch) as user:
        await user.sees("applies")
        await user.press("x")
        await user.sees("skipped", "fails at op 702", "op 1/702")
        await user.press("u")
        await user.sees("applies")


@pytest.mark.parametrize("key", ["f", "F"])
@piloted
async def test_an_op_at_an_index_switches_between_add_and_replace(key):
    async with on_values({"l": ["a", "b"]}, ops('add /l/1 "c"')) as user:
        await user.type(":1\n")
        await user.press(key)
        await user.sees("make op 1 a replace", "Result with the fix")
        await user.press("enter")
        await user.sees("Fixed.")
        await user.press(key)
        await user.sees("make op 1 an add")


@piloted
async def test_a_patch_that_is_worked_out_offers_neither_the_editor_nor_a_fix(write):
    pattern = {"spec": {"containers": [{"(image)": "*:latest", "workingDirr": "/x"}]}}
    rule = {"name": "r", "match": {"resources": {"kinds": ["Pod"]}}, "mutate": {"patchStrategicMerge": pattern}}
    pod = {"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": "a:latest"}]}}
    write({"pod": pod, "policy": {"apiVersion": "kyverno.io/v1", "kind": "Policy", "spec": {"rules": [rule]}}})
    async with on_files("pod", "policy", size=(140, 30)) as user:
        await user.sees("unknown-field", "fix: If you meant")
        assert "f fix" not in user.text and "i edit" not in user.text
        await user.press("f")
        await user.sees("Make it by hand, in policy:")
        await user.press("i")
        await user.sees("cannot be edited here. Press e")
        assert user.app.screen.bench.editor is None
