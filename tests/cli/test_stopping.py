"""A jpdebug that is stopped leaves no copy and no process behind."""

import os
import select
import signal
import subprocess
import sys

import pytest

from tests.support.terminal import Terminal

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")

JPDEBUG = [sys.executable, "-m", "jpdebug"]
HANGING = '#!/bin/sh\nexec 3>"{pipe}"\nmkdir -p "$TMPDIR/{clone}"\nsleep 100 &\necho >&3\nwait\n'


class Hanging:
    """A kustomize that never ends. It and its child hold a named pipe open, which tells when both are gone."""

    def __init__(self, folder):
        self.pipe, self.scratch, self.program = folder / "pipe", folder / "scratch", folder / "bin/kustomize"
        self.scratch.mkdir()
        os.mkfifo(self.pipe)
        self.fd = os.open(self.pipe, os.O_RDONLY | os.O_NONBLOCK)
        self.env = {"PATH": f"{self.program.parent}:{os.environ['PATH']}", "TMPDIR": str(self.scratch)}
        self.program.parent.mkdir()
        self.install()

    def install(self, clone="."):
        self.program.write_text(HANGING.format(pipe=self.pipe, clone=clone))
        self.program.chmod(0o755)

    def has_started(self, seconds=60):
        return bool(select.select([self.fd], [], [], seconds)[0] and os.read(self.fd, 100))

    def has_ended(self):
        while select.select([self.fd], [], [], 30)[0]:
            if not os.read(self.fd, 100):
                return True
        return False


@pytest.fixture
def hanging(folder, write):
    for name in "abcde":
        write({f"repo/{name}/kustomization.yaml": "secretGenerator: [{name: s, envs: [s.env]}]\n"})
        write({f"repo/{name}/s.env": "KEY=value\n"})
    hanging = Hanging(folder)
    yield hanging
    os.close(hanging.fd)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
@pytest.mark.parametrize(
    ("words", "send"), [("check repo", os.kill), ("check repo", os.killpg), ("apply repo/a --online", os.kill)]
)
def test_a_command(hanging, name, words, send):
    hanging.install(clone="clone" if "--online" in words else ".")
    env, pipe = os.environ | hanging.env, subprocess.PIPE
    with subprocess.Popen([*JPDEBUG, *words.split()], env=env, stdout=pipe, stderr=pipe, start_new_session=True) as run:
        try:
            assert hanging.has_started() and any(hanging.scratch.iterdir())
            send(run.pid, signal.Signals[name])
            assert run.communicate(timeout=30) == (b"", b"")  # a worker that lived on would hold these pipes open
        finally:
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGKILL)
    assert run.returncode == 128 + signal.Signals[name]
    assert hanging.has_ended() and not any(hanging.scratch.iterdir())


def hang_up(terminal):
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), terminal.fd)


WAYS = {
    "SIGTERM": lambda terminal: os.kill(terminal.pid, signal.SIGTERM),
    "hang-up": hang_up,
    "Ctrl-C": lambda terminal: terminal.send("\x03"),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_app(hanging, way):
    with Terminal([*JPDEBUG, "repo"], env=hanging.env) as terminal:
        terminal.sees("repo/a")
        assert hanging.has_started() and any(hanging.scratch.iterdir())
        WAYS[way](terminal)
        terminal.wait()
    assert hanging.has_ended() and not any(hanging.scratch.iterdir())


@pytest.mark.parametrize("way", ["SIGTERM", "hang-up"])
def test_the_app_under_the_editor(hanging, write, way):
    write({"doc.json": {"a": 1}, "editor": f'exec 3>"{hanging.pipe}"; echo >&3; echo editing; exec sleep 100'})
    words = [*JPDEBUG, "doc.json", "-p", '[{"op": "remove", "path": "/a"}]']
    with Terminal(words, env=hanging.env | {"VISUAL": "sh editor"}) as terminal:
        terminal.sees("remove")
        terminal.send("e")
        terminal.sees("editing")
        assert hanging.has_started() and any(hanging.scratch.iterdir())
        WAYS[way](terminal)
        terminal.wait()
    assert hanging.has_ended() and not any(hanging.scratch.iterdir())


def test_a_signal_waits_until_a_temporary_folder_is_removed(hanging):
    script = """
import os, shutil, signal, tempfile, time
from jpdebug.model.signals import Stopped, stop_on_signals

def interrupted(*words, remove=shutil.rmtree, **options):
    signal.raise_signal(signal.SIGTERM)
    remove(*words, **options)

shutil.rmtree = interrupted
stop_on_signals()
try:
    with tempfile.TemporaryDirectory():
        pass
    time.sleep(30)
except Stopped as stop:
    os._exit(stop.status)
"""
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | hanging.env, check=False).returncode == 143
    assert not any(hanging.scratch.iterdir())
