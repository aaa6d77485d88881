"""java-operator-sdk's matcher. It diffs desired to actual with zjsonpatch, and asks if each op is harmless."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from jpdebug.case.sources import DriftQuestion
from jpdebug.controllers.drift import Reconciler, Verdict, refuse_if_too_long, update
from jpdebug.model.errors import InputError
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import join
from jpdebug.model.values import ABSENT, Json, Path, at, children, fingerprint


class _Change(NamedTuple):
    kind: str
    path: Path
    value: Json
    source: Path | None = None


def diff(source: Json, target: Json, *, copies: bool) -> list[Json]:
    """Return the diff that zjsonpatch gives."""
    changes = _with_moves(list(_changes(source, target, ())))
    if copies and any(change.kind == "add" for change in changes):
        unchanged: dict[int, Path] = {}
        _note_unchanged(source, target, (), unchanged)
        changes = [_as_copy(change, unchanged) for change in changes]
    return [_as_op(change) for change in changes]


def _as_op(change: _Change) -> Json:
    if change.source is not None:
        return {"op": change.kind, "from": join(change.source), "path": join(change.path)}
    return raw_op(change.kind, join(change.path), ABSENT if change.kind == "remove" else change.value)


def _same(a: Json, b: Json) -> bool:
    """Tell whether two values are equal to Jackson, for which 1 and 1.0 differ."""
    return bool(a == b) and fingerprint(a) == fingerprint(b)


def _changes(source: Json, target: Json, path: Path) -> Iterator[_Change]:
    if _same(source, target):
        return
    if isinstance(source, dict) and isinstance(target, dict):
        for key, child in source.items():
            if key in target:
                yield from _changes(child, target[key], (*path, key))
            else:
                yield _Change("remove", (*path, key), child)
        yield from (_Change("add", (*path, key), child) for key, child in target.items() if key not in source)
    elif isinstance(source, list) and isinstance(target, list):
        yield from _array_changes(source, target, path)
    else:
        yield _Change("replace", path, target)


def _array_changes(source: list[Json], target: list[Json], path: Path) -> Iterator[_Change]:
    refuse_if_too_long(source, target)
    a, b = list(map(fingerprint, source)), list(map(fingerprint, target))
    common = _common_from_the_end(a, b)
    i = j = 0
    while i < len(a) or j < len(b):
        source_waits = i == len(a) or (bool(common) and a[i] == common[-1])
        target_waits = j == len(b) or (bool(common) and b[j] == common[-1])
        if source_waits and target_waits:
            common.pop()
        elif source_waits:
            yield _Change("add", (*path, j), target[j])
        elif target_waits:
            yield _Change("remove", (*path, j), source[i])
        else:
            yield from _changes(source[i], target[j], (*path, j))
        if target_waits or not source_waits:
            i += 1
        if source_waits or not target_waits:
            j += 1


def _common_from_the_end(a: list[int], b: list[int]) -> list[int]:
    """Return a longest common subsequence, last element first. Rows are bit masks (Allison and Dix, 1986)."""
    shared = set(a) & set(b)
    places: dict[int, int] = {}
    for j, key in enumerate(b):
        if key in shared:
            places[key] = places.get(key, 0) | 1 << j
    ones = (1 << len(b)) - 1
    rows = [ones]
    for key in a:
        matched = rows[-1] & places.get(key, 0)
        rows.append(((rows[-1] + matched) | (rows[-1] - matched)) & ones if matched else rows[-1])
    common = []
    i, j = len(a), len(b)
    while i and j:
        if a[i - 1] == b[j - 1]:
            common.append(a[i - 1])
            i, j = i - 1, j - 1
        elif (rows[i - 1] & (1 << j) - 1).bit_count() > (rows[i] & (1 << j) - 1).bit_count():
            j -= 1
        else:
            i -= 1
    return common


def _with_moves(changes: list[_Change]) -> list[_Change]:
    """Join each add and remove of the same value into one move."""
    waiting: defaultdict[tuple[str, int], deque[int]] = defaultdict(deque)
    for index, change in enumerate(changes):
        waiting[change.kind, fingerprint(change.value)].append(index)
    fused: set[int] = set()
    result = []
    for index, change in enumerate(changes):
        if index in fused:
            continue
        partners = waiting[{"add": "remove", "remove": "add"}.get(change.kind, ""), fingerprint(change.value)]
        while partners and partners[0] < index:
            partners.popleft()
        if partners:
            other = partners.popleft()
            start = index + 1 if change.kind == "remove" else index
            between = (changes[k] for k in range(start, other) if k not in fused)
            path = _corrected(changes[other].path, between)
            ends = (path, change.path) if change.kind == "remove" else (change.path, path)
            fused.add(other)
            change = _Change("move", ends[0], ABSENT, ends[1])
        result.append(change)
    return result


def _corrected(path: Path, between: Iterator[_Change]) -> Path:
    corrected = list(path)
    for kind, other, *_ in between:
        depth = len(other) - 1
        along = kind != "replace" and depth < len(path) and other[:depth] == path[:depth]
        if along and isinstance(other[-1], int) and isinstance(index := corrected[depth], int):
            corrected[depth] = index + (1 if kind == "remove" else -1)
    return tuple(corrected)


def _note_unchanged(source: Json, target: Json, path: Path, unchanged: dict[int, Path]) -> None:
    if _same(source, target):
        unchanged.setdefault(fingerprint(source), path)
        return
    for key, child in children(source):
        if (other := at(target, key)) is not ABSENT:
            _note_unchanged(child, other, (*path, key), unchanged)


def _as_copy(change: _Change, unchanged: dict[int, Path]) -> _Change:
    source = unchanged.get(fingerprint(change.value)) if change.kind == "add" else None
    if source is None or source == change.path:
        return change
    tokens = zip(map(str, source), map(str, change.path), strict=False)
    if any(a.isdigit() and b.isdigit() and a > b for a, b in tokens):
        return change
    return _Change("copy", change.path, ABSENT, source)


_OPTIONS = ("ignore", "exact", "exact_metadata")


def _judge(op: Json, question: DriftQuestion, is_current: bool) -> tuple[bool, str]:
    """Tell whether an op is tolerated, and why. Prefixes are plain text, as they are upstream."""
    path, is_add = op["path"], op["op"] == "add"
    only_add = "only the cluster has it" if is_add else f"it accepts only an add, and its diff has a {op['op']} here"
    if path.startswith(("/metadata/labels", "/metadata/annotations")):
        return (False, "the labels and annotations must match") if question.exact_metadata else (is_add, only_add)
    for prefix in ("/metadata", "/apiVersion", "/kind", "/status"):
        if path.startswith(prefix):
            return True, f"paths that start with {prefix} are not compared"
    if not (is_current or path.startswith("/spec")):
        return False, "this version accepts no difference outside /spec"
    if question.exact:
        return False, "you asked for the values to be exactly equal"
    if entry := next((entry for entry in question.ignore if path.startswith(entry)), None):
        return True, f"it starts with {entry}, which is ignored"
    if question.ignore:
        if is_add:
            return False, "once you ignore any field, the server's defaults count as drift"
        return False, "this field is not on the ignore list"
    return is_add, only_add


def _compare(is_current: bool, actual: Json, question: DriftQuestion) -> Verdict:
    if question.exact and question.ignore:
        raise InputError("java-operator-sdk refuses --exact together with --ignore")
    ops = diff(question.desired, actual, copies=is_current)
    judged = list(enumerate((_judge(op, question, is_current) for op in ops), 1))
    objections = {number: why for number, (tolerated, why) in judged if not tolerated}
    dropped = {number: why for number, (tolerated, why) in judged if tolerated}
    return Verdict(not objections, ops, dropped, update(question.desired, actual) if objections else [], objections)


VERSIONS = {
    "java-operator-sdk": Reconciler(
        "Since v5: tolerates what only the cluster has, unless its differ turns the addition into a copy or a move.",
        partial(_compare, True),
        _OPTIONS,
        diffs_from_desired=True,
    ),
    "java-operator-sdk-4.5": Reconciler(
        "v4.5.0: tolerates what only the cluster has, but only under /spec and /metadata.",
        partial(_compare, False),
        _OPTIONS,
        diffs_from_desired=True,
    ),
}
