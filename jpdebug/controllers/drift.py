"""The loop that every comparing controller runs: compare, send, and compare again."""

from collections.abc import Callable
from typing import NamedTuple

from jpdebug.case.sources import DriftQuestion
from jpdebug.engine.dialects import RFC6902, Dialect
from jpdebug.engine.timeline import apply_raw
from jpdebug.model import pointer
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, Json, fingerprint, replaced

_MOST_ROUNDS = 10

_LONGEST_LISTS = 20_000


class Verdict(NamedTuple):
    in_sync: bool
    diff: list[Json]
    """The ops that the controller computes."""
    dropped: dict[int, str]
    """Why it drops or tolerates an op of the diff, by the op's number."""
    patch: list[Json]
    """What it sends."""
    objections: dict[int, str]
    """Why it acts on an op of the diff, where that is not obvious."""


def without_nulls(value: Json, _: DriftQuestion | None = None) -> Json:
    if isinstance(value, dict):
        return {key: without_nulls(child) for key, child in value.items() if child is not None}
    return [without_nulls(child) for child in value] if isinstance(value, list) else value


class Reconciler(NamedTuple):
    summary: str
    compare: Callable[[Json, DriftQuestion], Verdict]
    options: tuple[str, ...] = ()
    """The members of DriftQuestion that it reads."""
    dialect: Dialect = RFC6902
    diffs_from_desired: bool = False
    """Its diff leads from desired to actual, and is only judged, never sent."""
    store: Callable[[Json, DriftQuestion], Json] = without_nulls
    """What the server keeps of an object written to it."""


class Drift(NamedTuple):
    reconciler: Reconciler
    actual: Json
    question: DriftQuestion
    verdict: Verdict
    result: Json
    """The actual object with the patch applied, or ABSENT if the patch fails."""
    rounds: int | None
    """How many reconciles it takes to settle; None if it never does."""
    last: Verdict
    """The comparison at which the loop ended."""


def reconcile(reconciler: Reconciler, actual: Json, question: DriftQuestion) -> Drift:
    first = verdict = reconciler.compare(actual, question)
    result = written = apply_raw(actual, verdict.patch, reconciler.dialect)
    seen: set[int] = set()
    rounds = 0
    while not verdict.in_sync and written is not ABSENT and rounds < _MOST_ROUNDS:
        stored = _pruned(reconciler.store(written, question), question)
        if (mark := fingerprint(stored)) in seen:
            break
        seen.add(mark)
        rounds += 1
        verdict = reconciler.compare(stored, question)
        written = apply_raw(stored, verdict.patch, reconciler.dialect)
    return Drift(reconciler, actual, question, first, result, rounds if verdict.in_sync else None, verdict)


def _pruned(value: Json, question: DriftQuestion) -> Json:
    for text in question.pruned:
        path, _ = pointer.reach(value, tokens := pointer.split(text))
        if path and len(path) == len(tokens):
            value = replaced(value, path, ABSENT)
    return value


def refuse_if_too_long(a: list[Json], b: list[Json]) -> None:
    """These controllers' differs fill a table with a cell for each pair of elements."""
    if len(a) * len(b) > _LONGEST_LISTS**2:
        told = f"lists of {len(a):,} and {len(b):,} elements differ"
        raise InputError(f"{told}, and this controller's differ is followed up to {_LONGEST_LISTS:,} on each side")
