"""Running the user's own kustomize on a folder, and splitting what it prints."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import cached_property

from jpdebug.inputs.kustomize.network import CUT_OFF
from jpdebug.inputs.kustomize.origins import TAG
from jpdebug.model.cancelling import stop_if_cancelled
from jpdebug.model.errors import InputError
from jpdebug.model.values import Json
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

PROBE = "jpdebugProbe"
_SECONDS = 120
_A_MOMENT = 0.1
_TOP = re.compile(rf"(?m)^(apiVersion|kind|{TAG}|{PROBE}\w+):(?: (.*))?$")
_METADATA = re.compile(r"(?m)^metadata:\n(?:(?: .*)?\n)*")
_NAMES = re.compile(r"(?m)^  (name|namespace): (.*)$")


class Refusal(Exception):
    """kustomize failed. The text is what it said, which may quote a Secret."""


def command() -> list[str] | None:
    return (
        ["kustomize", "build"]
        if shutil.which("kustomize")
        else ["kubectl", "kustomize"]
        if shutil.which("kubectl")
        else None
    )


class Printed:
    """One object of the output. kustomize's layout is regular, so its name is found without parsing it."""

    def __init__(self, text: str) -> None:
        self.text = text
        top = dict(_TOP.findall(text))
        metadata = _METADATA.search(text)
        names = {key: name.strip("\"'") for key, name in _NAMES.findall(metadata[0] if metadata else "")}
        self.header = {"apiVersion": top.get("apiVersion", ""), "kind": top.get("kind", ""), "metadata": names}
        self.id = self.header["apiVersion"], self.header["kind"], names.get("namespace"), names.get("name")
        self.origin = int(top[TAG]) if top.get(TAG, "").isdigit() else None
        self.probes = [key for key in top if key.startswith(PROBE)]

    @cached_property
    def whole(self) -> Json:
        return Parsed(Source.of_text("kustomize's output", self.text)).values[0]

    @property
    def value(self) -> Json:
        return {key: child for key, child in self.whole.items() if not key.startswith((TAG, PROBE))}


class Process:
    """It starts at once, so that two builds can run side by side."""

    def __init__(self, folder: str, *, is_restricted: bool, offline: bool) -> None:
        words = [*(command() or ()), folder, *([] if is_restricted else ["--load-restrictor", "LoadRestrictionsNone"])]
        # A build is short, so Go need not collect as often as it would.
        settings = {"GOGC": "400", "GOMEMLIMIT": "1GiB", "GIT_TERMINAL_PROMPT": "0", "KUBECONFIG": os.devnull}
        self._cleanup = ExitStack()
        if offline:
            settings |= CUT_OFF
        else:  # a kustomize that is killed leaves its clones behind
            settings["TMPDIR"] = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="jpdebug-"))
        self._process = subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | settings,
            start_new_session=True,  # so that the git that it runs can be ended with it
        )

    def objects(self) -> list[Printed]:
        try:
            out, err = self._output()
        finally:
            self.stop()
        if self._process.returncode:
            lines = err.decode(errors="replace").splitlines()
            raise Refusal("\n".join(line for line in lines if not line.startswith("# Warning")))
        return [Printed(text) for text in re.split(r"(?m)^---\n", out.decode(errors="replace")) if text.strip()]

    def _output(self) -> tuple[bytes, bytes]:
        deadline = time.monotonic() + _SECONDS
        while time.monotonic() < deadline:
            stop_if_cancelled()
            with suppress(subprocess.TimeoutExpired):
                return self._process.communicate(timeout=_A_MOMENT)
        raise InputError(f"kustomize did not finish in {_SECONDS} s")

    def stop(self) -> None:
        if os.name == "posix" and self._process.poll() is None:
            with suppress(OSError):  # it has just ended
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._cleanup.close()
