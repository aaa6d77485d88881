"""Jobs that take turns, so that the copies which they need can be built in batches.

Each job has a thread, but only one runs at a time. It runs until it needs a copy's objects. When all are waiting, the
copies are built, and the jobs go on.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from threading import Semaphore
from typing import TypeVar

from jpdebug.kustomize.batch import Copy, Footprint, build_in_batches
from jpdebug.kustomize.process import Printed
from jpdebug.model.errors import is_cancelled, stop_if_cancelled

Result = TypeVar("Result")
_WAKE_SECONDS = 0.1


class Turn:
    """One job's place among the others."""

    def __init__(self) -> None:
        self.copies: list[Copy] = []
        """Those that no batch has been offered yet."""
        self.is_over = False
        self._resumed, self._paused = Semaphore(0), Semaphore(0)

    def run(self, job: Callable[[], Result]) -> Result:
        """Run the job, in its own thread, from its first turn on."""
        is_unwanted = is_cancelled.get()
        is_cancelled.set(lambda: self.is_over or is_unwanted())
        current_turn.set(self)
        try:
            self._resumed.acquire()
            stop_if_cancelled()
            return job()
        finally:
            self.is_over = True
            self._paused.release()

    def pause(self) -> None:
        """Let the other jobs run, and return when the copies have been offered to a batch."""
        stop_if_cancelled()
        self._paused.release()
        self._resumed.acquire()
        stop_if_cancelled()

    def resume(self) -> None:
        """Let the job run, and return when it pauses or ends."""
        self._resumed.release()
        # A signal may go to the job's thread. Only this one can handle it, and it does so only when it wakes.
        while not self._paused.acquire(timeout=_WAKE_SECONDS):
            continue

    def cancel(self) -> None:
        self.is_over = True
        self._resumed.release()


current_turn: ContextVar[Turn | None] = ContextVar("current_turn", default=None)


class Queued:
    """Takes the place of a process, for a copy that may be built in a batch."""

    def __init__(self, folder: str, footprint: Footprint, turn: Turn) -> None:
        self._copy, self._turn = Copy(folder, footprint), turn
        turn.copies.append(self._copy)

    def objects(self) -> list[Printed]:
        copy = self._copy
        if copy in self._turn.copies:
            self._turn.pause()
        if copy.output is not None:
            return copy.output
        return copy.footprint.start(copy.folder).objects()

    def stop(self) -> None:
        if self._copy in self._turn.copies:
            self._turn.copies.remove(self._copy)


def in_turns(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Run the jobs so that their builds share processes, and return their results."""
    if len(jobs) < 2:
        return [job() for job in jobs]
    from concurrent.futures import ThreadPoolExecutor  # It brings logging, which is slow to import.

    turns = [Turn() for _ in jobs]
    with ThreadPoolExecutor(len(jobs)) as pool:  # Leaving it waits until every job has cleaned up.
        try:
            futures = [pool.submit(copy_context().run, turn.run, job) for turn, job in zip(turns, jobs, strict=True)]
            while waiting := [turn for turn in turns if not turn.is_over]:
                build_in_batches([copy for turn in waiting for copy in turn.copies])
                for turn in waiting:
                    turn.copies.clear()
                    turn.resume()
        finally:
            for turn in turns:
                turn.cancel()
    return [future.result() for future in futures]
