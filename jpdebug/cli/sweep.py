"""Checking many folders, as many at a time as there are cores."""

import gc
import os
import signal
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

from jpdebug.analysis.result import Survey
from jpdebug.cli import output
from jpdebug.cli.options import request_of, survey_of
from jpdebug.cli.signals import Stopped, stop_at_once_on_signals, stop_on_signals
from jpdebug.forms.table import load
from jpdebug.kustomize.build import NotExamined
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location
from jpdebug.report.digest import Digest
from jpdebug.repository.folders import Folder

Item = TypeVar("Item")


def sweep(folders: Sequence[Folder], options: Namespace) -> Digest:
    reached = [folder for folder in folders if folder.is_reached]
    whole = Digest(Survey([], not_examined=[(each.name, each.skipped) for each in reached if each.skipped], objects=0))
    whole.totals["unreached"] = len(folders) - len(reached)
    built = [folder for folder in reached if not folder.skipped]
    with closing(_digests(built, options)) as digests:
        for digest in with_progress(digests, len(built)):
            whole.add(digest)
    return whole


def with_progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    """The cursor stays at the start of the line, so that whatever is printed next covers the count."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            output.text([f"{text:<30}"], sys.stderr, end="\r")

    show(f"0/{total} folders")
    for number, item in enumerate(items, 1):
        yield item
        show(f"{number}/{total} folders")
    show("")


def _digests(folders: Sequence[Folder], options: Namespace) -> Generator[Digest, None, None]:
    if len(folders) < 2:
        yield from (_digest(options, folder) for folder in folders)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import active_children

    pool = ProcessPoolExecutor(min(len(folders), os.cpu_count() or 1), initializer=_begin)
    try:
        # Not pool.map, which cancels the waiting folders; a pool that then loses a worker prints a traceback.
        futures = deque(pool.submit(_in_worker, options, folder) for folder in folders)
        while futures:
            yield futures.popleft().result()
    except BaseException as error:
        workers = active_children()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()
        if isinstance(error, BrokenExecutor):
            raise InputError("a process that checks folders was killed, perhaps for lack of memory") from None
        raise
    pool.shutdown()


def _begin() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process hears it too, and ends the workers
    stop_at_once_on_signals()
    gc.freeze()


def _in_worker(options: Namespace, folder: Folder) -> Digest:
    gc.collect()  # the last build, which is full of cycles
    try:
        stop_on_signals()
        digest = _digest(options, folder)
        stop_at_once_on_signals()  # between folders there is nothing to clean up
    except Stopped as stop:
        os._exit(stop.status)  # the pool would catch the exception, and hand over the next folder
    return digest


def _digest(options: Namespace, folder: Folder) -> Digest:
    try:
        survey = survey_of(load(folder.request(request_of(options))), options, only_new=bool(options.since))
    except NotExamined as error:
        return Digest(Survey([], not_examined=[(folder.name, error.reason)], objects=0))
    except InputError as error:
        where = Location(folder.kustomization, 1)
        survey = Survey([], [Finding(None, str(error), where=where, rule="build-fails", severity="error")], objects=0)
    digest = Digest(survey, folder.name, with_cases=options.format == "json")
    digest.totals["folders"] = 1
    return digest
