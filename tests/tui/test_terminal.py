import os
import re
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.terminal import Terminal

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="needs a pty"),
    pytest.mark.filterwarnings("ignore:.*forkpty"),
]
JPDEBUG = f"{sys.executable} -m jpdebug"


def test_keys_work_after_piped_input_and_the_terminal_is_restored(walkthrough):
    walkthrough("wrong-env-var")
    with Terminal(["sh", "-c", f"cat deploy.yaml | {JPDEBUG} - patch.yaml"]) as terminal:
        terminal.sees("op 9/12", "4 → 3")
        terminal.send("]")
        terminal.sees("op 10/12")
        terminal.send("\x03")
        assert terminal.wait() == 0
        assert terminal.raw.rfind(b"\x1b[?1049l") > terminal.raw.rfind(b"\x1b[?1049h")


def test_keys_that_arrive_together_keep_their_order(walkthrough):
    walkthrough("wrong-env-var")
    original = Path("patch.yaml").read_text()
    with Terminal(["sh", "-c", f"{JPDEBUG} deploy.yaml patch.yaml"]) as terminal:
        terminal.sees("op 9/12")
        terminal.send(":8\r]i")
        terminal.sees("30  - op: remove", "close the editor")
        terminal.send("\x1b[B\x1b[F\x7f2\x13")  # Down, End, Backspace, 2, Ctrl-S
        terminal.sees("Saved")
    assert Path("patch.yaml").read_text() == original.replace("env/3", "env/2")


def test_the_editor_opens_at_the_ops_line_and_its_change_is_read(walkthrough, write):
    walkthrough("wrong-env-var")
    write({"editor": 'echo "$1" > line; sed s,env/3,env/2, "$2" > new; mv new "$2"'})
    with Terminal(["sh", "-c", f"{JPDEBUG} deploy.yaml patch.yaml"], env={"VISUAL": "sh editor"}) as terminal:
        terminal.sees("1 warning")
        terminal.send("e")
        terminal.sees("Reloaded", "removes LEGACY_AUTH")
        assert Path("line").read_text() == "+30\n"


@pytest.fixture
def opened(walkthrough):
    """jpdebug itself is the terminal's program, so that signals reach it."""
    walkthrough("wrong-env-var")

    @contextmanager
    def opened(*inputs, editor="", **env):
        Path("editor").write_text(editor)
        with Terminal([sys.executable, "-m", "jpdebug", *inputs], env={"VISUAL": "sh editor", **env}) as terminal:
            terminal.sees("1 warning" if inputs else "Playground")
            yield terminal

    return opened


FILES = ("deploy.yaml", "patch.yaml")
APPEND = 'echo "# mine" >> "$2"; '
WAIT = "echo editing; exec sleep 60"


def accept_the_fix(terminal):
    terminal.send("f")
    terminal.sees("Result with the fix")
    terminal.send("\r")
    terminal.sees("unsaved")


def kept(name="patch-edited.yaml"):
    assert Path(name).stat().st_mode & 0o777 == 0o600
    return Path(name).read_text()


@pytest.mark.parametrize("key", ["\x03", "\x1c"])
def test_a_key_that_interrupts_the_editor_leaves_jpdebug_running(opened, key):
    with opened(*FILES, editor=f"ulimit -c 0; {WAIT}") as terminal:
        accept_the_fix(terminal)
        terminal.send("e")
        terminal.sees("editing")
        terminal.send(key)
        terminal.sees("was ended by signal", "unsaved")
        terminal.send("\x13")
        terminal.sees("Saved patch.yaml")


def test_a_failed_editors_draft_is_kept_and_not_applied(opened):
    with opened(*FILES, editor=APPEND + "exit 3") as terminal:
        accept_the_fix(terminal)
        terminal.send("e")
        terminal.sees("exited with status 3", "kept in")
        terminal.send("\x13")
        terminal.sees("Saved patch.yaml")
    assert kept() == Path("patch.yaml").read_text() + "# mine\n"


def test_an_editors_failure_is_still_said_after_its_file_is_reloaded(opened):
    with opened(*FILES, editor=APPEND + "exit 3") as terminal:
        terminal.send("e")
        terminal.sees("Reloaded", "exited with status 3")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_restores_the_terminal_and_keeps_the_edits(opened, name):
    import termios

    with opened(*FILES) as terminal:
        accept_the_fix(terminal)
        os.kill(terminal.pid, signal.Signals[name])
        assert terminal.wait() == 128 + signal.Signals[name]
        assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO
        assert os.path.abspath("patch-edited.yaml").encode() in terminal.raw.rpartition(b"\x1b[?1049h")[2]
        assert terminal.raw.rfind(b"\x1b[?1049l") > terminal.raw.rfind(b"\x1b[?1049h")
    assert kept() == Path("patch.yaml").read_text().replace("env/3", "env/2") != Path("patch.yaml").read_text()


def test_a_signal_with_no_edits_writes_nothing(opened):
    with opened(*FILES) as terminal:
        before = set(os.listdir())
        os.kill(terminal.pid, signal.SIGTERM)
        assert terminal.wait() == 143
    assert set(os.listdir()) == before


def test_closing_the_terminal_keeps_text_that_does_not_parse(opened):
    with opened(*FILES) as terminal:
        terminal.send("i")
        terminal.sees("close the editor")
        terminal.send("\x1b[F: [mine")
        terminal.sees("[mine", "not valid YAML")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), terminal.fd)  # which closes the terminal
        assert terminal.wait() == 129
    assert ": [mine" in kept()


def test_a_signal_under_the_editor_ends_it_and_keeps_its_draft_once(opened):
    with opened(*FILES, editor=APPEND + WAIT) as terminal:
        accept_the_fix(terminal)
        terminal.send("e")
        terminal.sees("editing")
        os.kill(terminal.pid, signal.SIGTERM)
        assert terminal.wait(30) == 143
    assert kept().endswith("# mine\n") and len(list(Path().glob("*edited*"))) == 1


@pytest.mark.parametrize(("keys", "screen"), [("", "Result"), ("\x1b", "Open files"), ("\x12", "op ")])
def test_a_signal_keeps_the_playground_from_any_screen(opened, keys, screen):
    with opened() as terminal:
        terminal.send("j\r")
        terminal.sees("on each side")
        terminal.send("mine")
        terminal.sees("minepods")
        terminal.send(keys)
        terminal.sees(screen)
        os.kill(terminal.pid, signal.SIGTERM)
        assert terminal.wait() == 143
    assert kept("playground-document.yaml").startswith("minepods") and "remove" in kept("playground-patch.yaml")


@pytest.mark.parametrize("key", ["\x1b[6~", "\x1b[5~"])
def test_paging_in_a_palette_that_is_still_opening(opened, key):
    with opened(*FILES) as terminal:
        terminal.send("\x10" + key)
        terminal.sees("Search for commands")
        terminal.send(key * 3 + "compare the original")
        terminal.sees("with the final result")
        terminal.send("\x03")
        assert terminal.wait() == 0


def test_the_palette_does_not_open_while_the_app_is_closing(opened):
    with opened(*FILES) as terminal:
        terminal.send("\x03\x10")
        assert terminal.wait() == 0


@pytest.mark.parametrize(("value", "has_colour"), [("", True), ("1", False)])
def test_no_color_counts_only_when_it_is_not_empty(opened, value, has_colour):
    with opened(*FILES, NO_COLOR=value, COLORTERM="truecolor") as terminal:
        colours = re.findall(rb"38;2;(\d+);(\d+);(\d+)", terminal.raw)
    assert any(len(set(colour)) > 1 for colour in colours) is has_colour


def test_the_app_is_drawn_though_stderr_goes_to_a_file(walkthrough):
    walkthrough("wrong-env-var")
    with Terminal(["sh", "-c", f"{JPDEBUG} deploy.yaml patch.yaml 2>log"]) as terminal:
        terminal.sees("op 9/12")
        terminal.send("q")
        assert terminal.wait() == 0
    assert Path("log").read_text() == ""
