"""Handing the terminal to the user's own editor."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from textual.app import App, SuspendNotSupported

from jpdebug.model.errors import InputError
from jpdebug.tui.rescue import STOP_SIGNALS

_FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT) if os.name == "posix" else (signal.SIGINT,)
_TAKE_FILE_COLON_LINE = {"code": ["--goto"], "codium": ["--goto"], "subl": [], "zed": [], "hx": []}
_drafts: set[str] = set()


def edit_file(app: App[object], path: str, line: int) -> None:
    setting = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    path = os.path.abspath(path)  # so that no editor takes its name for an option
    try:
        command = shlex.split(setting, posix=os.name != "nt")
        name = os.path.splitext(os.path.basename(command[0]))[0]
        place = [path] if name == "notepad" else [f"+{line}", path]
        place = [*_TAKE_FILE_COLON_LINE[name], f"{path}:{line}"] if name in _TAKE_FILE_COLON_LINE else place
        status = _run(app, [*command, *place])
    except (OSError, ValueError, IndexError, SuspendNotSupported) as error:
        raise InputError(f"cannot run the editor {setting}: {error}. Set $EDITOR, or press i to edit here") from None
    if status:
        how = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        raise InputError(f"the editor {setting} {how}")


def _run(app: App[object], command: list[str]) -> int:
    """Ctrl-C and Ctrl-\\ are meant for the editor alone. A signal that stops jpdebug stops the editor too."""
    editor = problem = None
    stops: list[int] = []

    def handle(number: int, frame: FrameType | None) -> None:
        if number not in _FROM_THE_KEYBOARD:
            stops.append(number)
            if editor:  # first, since the app's handler does not return if the terminal is gone
                editor.send_signal(number)
            if callable(stop := handlers[number]):
                stop(number, frame)

    handlers: dict[int, Any] = {
        number: signal.signal(number, handle) for number in {*_FROM_THE_KEYBOARD, *STOP_SIGNALS}
    }
    try:
        with app.suspend():
            try:
                editor = subprocess.Popen(command)
                for number in stops:  # one came while it was starting
                    editor.send_signal(number)
                status = editor.wait()
            except OSError as error:  # caught here, since Textual takes the terminal back only on a normal exit
                problem = error
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if problem:
        raise problem
    return 0 if stops else status  # no failure of the editor's, and its draft is kept already


@contextmanager
def draft_of(text: str, suffix: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="jpdebug-") as folder:
        path = Path(folder, f"patch.{suffix}")
        _drafts.add(folder)
        try:
            path.write_bytes(text.encode())
            yield path
        finally:
            _drafts.remove(folder)


def remove_drafts() -> None:
    """Remove the folders of open drafts, for an exit that cannot wait for the editor."""
    for folder in _drafts:
        shutil.rmtree(folder, ignore_errors=True)
