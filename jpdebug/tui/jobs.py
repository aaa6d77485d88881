"""Work that may take a while: off the UI thread, with progress, and cancellable."""

import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from textual.message_pump import MessagePump

from jpdebug.model.errors import Cancelled, InputError, is_cancelled

Result = TypeVar("Result")

_A_MOMENT = 0.05
"""Work that ends within this is finished before the key's handler returns, so that nothing flickers."""
_TIME_TO_CLEAN_UP = 2.0
_running: "dict[Job[Any], threading.Thread]" = {}


def stop_jobs() -> None:
    """Cancel every job, and give each the time to end its kustomize and remove its temporary copies."""
    running = _running.copy()
    for job in running:
        job.cancel()
    deadline = time.monotonic() + _TIME_TO_CLEAN_UP
    for thread in running.values():
        if thread.is_alive():
            thread.join(max(0, deadline - time.monotonic()))


class Job(Generic[Result]):
    """Runs `compute` in a thread, and then calls `then` or `failed` on the UI thread.

    Textual's workers are not used, because quitting would wait for their threads, and quick work would flicker.
    """

    def __init__(
        self,
        owner: MessagePump,
        label: str,
        compute: Callable[[], Result],
        then: Callable[[Result], object],
        failed: Callable[[InputError], object],
    ) -> None:
        self.label = label
        self.progress = ""
        self.is_over = False
        self._owner, self._compute, self._then, self._failed = owner, compute, then, failed
        self._started = time.monotonic()
        self._outcome: list[Result] | BaseException | None = None

    def start(self, wait: float = _A_MOMENT) -> None:
        thread = threading.Thread(target=self._work, daemon=True)  # so that quitting never waits long for it
        _running[self] = thread
        thread.start()
        thread.join(wait)
        self._settle()

    @property
    def status(self) -> str:
        return f"{self.label}… {time.monotonic() - self._started:.0f} s {self.progress}".strip()

    def cancel(self) -> None:
        self.is_over = True

    def _work(self) -> None:
        is_cancelled.set(lambda: self.is_over)
        try:
            self._outcome = [self._compute()]
        except Cancelled:
            return
        except Exception as error:
            self._outcome = error
        finally:
            del _running[self]
        self._owner.call_later(self._settle)

    def _settle(self) -> None:
        if self.is_over or self._outcome is None:
            return
        self.is_over = True
        if isinstance(self._outcome, InputError):
            self._failed(self._outcome)
        elif isinstance(self._outcome, BaseException):
            raise self._outcome
        else:
            self._then(self._outcome[0])
