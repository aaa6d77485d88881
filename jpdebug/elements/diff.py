"""A short patch from one document to another, in an order that leaves no index in doubt."""

from bisect import bisect_left, insort
from collections.abc import Callable

from jpdebug.elements.guards import guard_at, tested_part
from jpdebug.elements.matcher import Pairs, match
from jpdebug.engine.dialects import RFC6902
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import join
from jpdebug.model.values import Json, Path, at, equal

_MOST_MOVES = 5_000
"""Beyond this a reordered list is replaced whole, which is shorter to read and quicker to find."""

IsWhole = Callable[[Path, list[Json]], bool]
"""Whether the list at a path of the old document was written whole, given its new value."""


def diff(old: Json, new: Json, is_whole: IsWhole | None = None, *, in_place: bool = False) -> list[Json]:
    """Return the raw ops that turn one document into another.

    `in_place` says that a list which kept its length had its elements edited, even if that changed their names.
    """
    ops: list[Json] = []
    if not equal(old, new):
        _diff(old, new, (), ops, is_whole, in_place)
    return ops


def unguarded_diff(old: Json, new: Json, is_whole: IsWhole | None = None, *, in_place: bool = False) -> list[Json]:
    """Return the same ops as `diff`, without the tests that guard its moves."""
    return [raw for raw in diff(old, new, is_whole, in_place=in_place) if raw["op"] != "test"]


def _diff(old: Json, new: Json, path: Path, ops: list[Json], is_whole: IsWhole | None, in_place: bool) -> None:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, child in old.items():
            if key not in new:
                ops.append(raw_op("remove", join((*path, key))))
            elif not equal(child, new[key]):
                _diff(child, new[key], (*path, key), ops, is_whole, in_place)
        ops += [raw_op("add", join((*path, key)), child) for key, child in new.items() if key not in old]
    elif isinstance(old, list) and isinstance(new, list) and not (is_whole and is_whole(path, new)):
        _diff_lists(old, new, path, ops, is_whole, in_place)
    else:
        ops.append(raw_op("replace", join(path), new))


def _diff_lists(
    old: list[Json], new: list[Json], path: Path, ops: list[Json], is_whole: IsWhole | None, in_place: bool
) -> None:
    """Edit in place, then remove and move, then insert: only a move to the front can meet a shifted index."""
    if in_place and len(old) == len(new):
        for index, element in enumerate(old):
            if not equal(element, new[index]):
                _diff(element, new[index], (*path, index), ops, is_whole, in_place)
        return
    kept, moved = match(old, new)
    if len(moved) > _MOST_MOVES:
        ops.append(raw_op("replace", join(path), new))
        return
    for i, j in kept + moved:
        if not equal(old[i], new[j]):
            _diff(old[i], new[j], (*path, i), ops, is_whole, in_place)
    if len(kept) == len(old) == len(new):
        return
    destination = dict(kept + moved)
    _rearrange(len(old), new, kept, moved, path, ops)
    pointer = join(path)
    arrived, length = set(destination.values()), len(destination)
    for j, element in enumerate(new):
        if j not in arrived:
            ops.append(raw_op("add", f"{pointer}/{'-' if j == length else j}", element))
            length += 1


def _rearrange(length: int, new: list[Json], kept: Pairs, moved: Pairs, path: Path, ops: list[Json]) -> None:
    # Every element has a sort key, so that its index at any moment is a binary search away. One that moved sorts just
    # before the kept element that follows it in the new list.
    pointer = join(path)
    current = [(i, len(new)) for i in range(length)]
    kept_targets = [j for _, j in kept]
    stays = {i for i, _ in kept}
    goals = {}
    for i, j in moved:
        follower = bisect_left(kept_targets, j)
        goals[i] = (kept[follower][0] if follower < len(kept) else length, j)
    leftward = sorted(i for i, goal in goals.items() if goal[0] <= i)
    from_the_end = [i for i in reversed(range(length)) if i not in stays and (i not in goals or goals[i][0] > i)]
    for i in from_the_end + leftward:
        index = bisect_left(current, (i, len(new)))
        del current[index]
        if i not in goals:
            ops.append(raw_op("remove", f"{pointer}/{index}"))
            continue
        insort(current, goals[i])
        if index != i:
            part = tested_part(new, goals[i][1], None)
            if guard := guard_at((*path, index, *part), at(new, goals[i][1], *part), RFC6902):
                ops.append(guard)
        ops.append({"op": "move", "from": f"{pointer}/{index}", "path": f"{pointer}/{bisect_left(current, goals[i])}"})
