"""operator-sdk's helm-operator: it diffs the live object to the chart's, drops some ops, and sends the rest as is."""

from collections.abc import Callable, Iterator
from functools import partial

from jpdebug.case.sources import DriftQuestion
from jpdebug.controllers.drift import Reconciler, Verdict, refuse_if_too_long
from jpdebug.engine.dialects import KUBERNETES
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import escape
from jpdebug.model.values import CONTAINERS, Json, equal, fingerprint, is_number, map_scalars

Differ = Callable[[Json, Json, str], Iterator[Json]]


def _members(differ: Differ, actual: Json, desired: Json, path: str) -> Iterator[Json]:
    for key in sorted(desired):
        if key not in actual:
            yield raw_op("add", f"{path}/{escape(key)}", desired[key])
        elif not equal(actual[key], desired[key]):
            yield from differ(actual[key], desired[key], f"{path}/{escape(key)}")
    yield from (raw_op("remove", f"{path}/{escape(key)}") for key in sorted(actual) if key not in desired)


def _both(kind: type, a: Json, b: Json) -> bool:
    return isinstance(a, kind) and isinstance(b, kind)


def _keys(elements: list[Json]) -> list[int]:
    """Return a fingerprint of each element. Go compares every number as a 64-bit float."""
    return [fingerprint(map_scalars(item, lambda s: float(s) if is_number(s) else s)) for item in elements]


def _mattbaird(actual: Json, desired: Json, path: str) -> Iterator[Json]:
    """Yield the diff that mattbaird/jsonpatch gives."""
    if _both(dict, actual, desired):
        yield from _members(_mattbaird, actual, desired, path)
    elif not _both(list, actual, desired):
        if not equal(actual, desired):
            yield raw_op("replace", path, desired)
    elif len(actual) == len(desired):
        for index, (live, wanted) in enumerate(zip(actual, desired, strict=True)):
            if live is None and wanted is not None:
                yield raw_op("add", f"{path}/{index}", wanted)
            elif not equal(live, wanted):
                yield from _mattbaird(live, wanted, f"{path}/{index}")
    else:
        live, wanted = _keys(actual), _keys(desired)
        shared = set(live) & set(wanted)
        yield from (raw_op("remove", f"{path}/{index}") for index, key in enumerate(live) if key not in shared)
        yield from (raw_op("add", f"{path}/{i}", desired[i]) for i, key in enumerate(wanted) if key not in shared)


def _gomodules(actual: Json, desired: Json, path: str) -> Iterator[Json]:
    """Yield the diff that gomodules.xyz/jsonpatch gives."""
    if equal(actual, desired):
        return
    if _both(dict, actual, desired):
        yield from _members(_gomodules, actual, desired, path)
    elif not _both(list, actual, desired):
        yield raw_op("add" if actual is None else "replace", path, desired)
    elif any(item is None or isinstance(item, CONTAINERS) for item in (*actual, *desired)):
        shared = min(len(actual), len(desired))
        yield from (raw_op("remove", f"{path}/{index}") for index in reversed(range(shared, len(actual))))
        yield from (raw_op("add", f"{path}/{index}", desired[index]) for index in range(shared, len(desired)))
        for index in range(shared):
            yield from _gomodules(actual[index], desired[index], f"{path}/{index}")
    else:
        yield from _edit_script(actual, desired, path)


def _edit_script(actual: list[Json], desired: list[Json], path: str) -> Iterator[Json]:
    """Yield a shortest edit script. Which one comes out decides the result, so the walk is the library's own."""
    refuse_if_too_long(actual, desired)
    cell = _levenshtein_table(_keys(actual), _keys(desired))
    i, j = len(actual), len(desired)
    while here := cell(i, j):
        if i and cell(i - 1, j) + 1 == here:
            i -= 1
            yield raw_op("remove", f"{path}/{i}")
        elif j and cell(i, j - 1) + 1 == here:
            j -= 1
            yield raw_op("add", f"{path}/{i}", desired[j])
        else:
            i, j = i - 1, j - 1
            if cell(i, j) + 1 == here:
                yield raw_op("replace", f"{path}/{i}", desired[j])


def _levenshtein_table(a: list[int], b: list[int]) -> Callable[[int, int], int]:
    """Return a lookup of edit distances. A row is two bit masks, where it rises and falls (Myers, 1999)."""
    places: dict[int, int] = {}
    for j, key in enumerate(b):
        places[key] = places.get(key, 0) | 1 << j
    ones = (1 << len(b)) - 1
    rows = [(ones, 0)]
    for key in a:
        rises, falls = rows[-1]
        matches = places.get(key, 0) | falls
        same = (((matches & rises) + rises) ^ rises) | matches
        grew, shrank = (falls | ~(same | rises)) << 1 | 1, (rises & same) << 1
        rows.append(((shrank | ~(same | grew)) & ones, grew & same & ones))
    return lambda i, j: i + (rows[i][0] & (1 << j) - 1).bit_count() - (rows[i][1] & (1 << j) - 1).bit_count()


def _compare(differ: Differ, drops_nulls: bool, actual: Json, question: DriftQuestion) -> Verdict:
    ops = list(differ(actual, question.desired, ""))
    dropped = {}
    for number, op in enumerate(ops, 1):
        if op["op"] == "remove":
            dropped[number] = "it never sends a remove, and does not correct the indexes of the other ops"
        elif drops_nulls and op["op"] == "add" and op["value"] is None:
            dropped[number] = "it never sends a null, because the server would drop it"
    patch = [op for number, op in enumerate(ops, 1) if number not in dropped]
    return Verdict(not patch, ops, dropped, patch, {})


VERSIONS = {
    "helm-operator": Reconciler(
        "Since v0.17.0 (now only for custom resources): diffs with gomodules.xyz/jsonpatch v3.0.1, then drops every "
        "remove and every add of null.",
        partial(_compare, _gomodules, True),
        dialect=KUBERNETES,
    ),
    "helm-operator-0.16": Reconciler(
        "Up to v0.16: diffs with mattbaird/jsonpatch, then drops every remove.",
        partial(_compare, _mattbaird, False),
        dialect=KUBERNETES,
    ),
}
