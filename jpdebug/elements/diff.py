"""A short patch from one document to another, in an order that leaves no index in doubt."""

from bisect import bisect_left, insort
from collections.abc import Callable, Sequence

from jpdebug.elements.keys import unique_key
from jpdebug.elements.matcher import Pairs, match
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import escape
from jpdebug.model.values import Json, equal

_MOST_MOVES = 5_000
"""Beyond this a reordered array is replaced whole, which is shorter to read and quicker to find."""

IsWhole = Callable[[str, list[Json]], bool]
"""Whether the array at a pointer of the old document was written whole, given its new value."""


def diff(old: Json, new: Json, is_whole: IsWhole | None = None) -> list[Json]:
    """Return the raw ops that turn one document into another."""
    ops: list[Json] = []
    if not equal(old, new):
        _diff(old, new, "", ops, is_whole)
    return ops


def _guard(pointer: str, element: Json, siblings: Sequence[Json]) -> Json:
    key = unique_key(element, siblings)
    return raw_op("test", f"{pointer}/{key}", element[key]) if key else raw_op("test", pointer, element)


def _diff(old: Json, new: Json, pointer: str, ops: list[Json], is_whole: IsWhole | None) -> None:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, child in old.items():
            if key not in new:
                ops.append(raw_op("remove", f"{pointer}/{escape(key)}"))
            elif not equal(child, new[key]):
                _diff(child, new[key], f"{pointer}/{escape(key)}", ops, is_whole)
        ops += [raw_op("add", f"{pointer}/{escape(key)}", child) for key, child in new.items() if key not in old]
    elif isinstance(old, list) and isinstance(new, list) and not (is_whole and is_whole(pointer, new)):
        _diff_arrays(old, new, pointer, ops, is_whole)
    else:
        ops.append(raw_op("replace", pointer, new))


def _diff_arrays(old: list[Json], new: list[Json], pointer: str, ops: list[Json], is_whole: IsWhole | None) -> None:
    """Edit in place, then remove and move, then insert: only a move to the front can meet a shifted index."""
    kept, moved = match(old, new)
    if len(moved) > _MOST_MOVES:
        ops.append(raw_op("replace", pointer, new))
        return
    for i, j in kept + moved:
        if not equal(old[i], new[j]):
            _diff(old[i], new[j], f"{pointer}/{i}", ops, is_whole)
    if len(kept) == len(old) == len(new):
        return
    destination = dict(kept + moved)
    _rearrange(len(old), new, kept, moved, pointer, ops)
    arrived, length = set(destination.values()), len(destination)
    for j, element in enumerate(new):
        if j not in arrived:
            ops.append(raw_op("add", f"{pointer}/{'-' if j == length else j}", element))
            length += 1


def _rearrange(length: int, new: list[Json], kept: Pairs, moved: Pairs, pointer: str, ops: list[Json]) -> None:
    # Every element has a sort key, so that its index at any moment is a binary search away. One that moved sorts just
    # before the kept element that follows it in the new array.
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
            ops.append(_guard(f"{pointer}/{index}", new[goals[i][1]], new))
        ops.append({"op": "move", "from": f"{pointer}/{index}", "path": f"{pointer}/{bisect_left(current, goals[i])}"})
