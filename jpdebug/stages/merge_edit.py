"""A fix to an op of a merge patch, as one changed key or scalar in that patch."""

from collections.abc import Iterator
from typing import NamedTuple

from jpdebug.engine.stage import Stage
from jpdebug.model import pointer
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, children, encode, replaced, type_name
from jpdebug.stages.merge_origin import MergeOrigin


class MergeEdit(NamedTuple):
    """One key renamed, or one scalar changed."""

    place: Path
    is_key: bool
    old: Json
    new: Json

    def made_in(self, stage: Stage) -> Stage:
        """Return the stage with this change in its merge patch."""
        if not self.is_key:
            return stage.but(value=replaced(stage.value, self.place, self.new))
        holder = at(stage.value, *self.place[:-1])
        renamed = {self.new if key == self.old else key: child for key, child in holder.items()}
        return stage.but(value=replaced(stage.value, self.place[:-1], renamed))


def merge_edit(stage: Stage, op: Operation, raws: list[Json]) -> MergeEdit | None:
    """Return the one change to a merge patch that puts `raws` in the place of `op`, if one is enough."""
    if not isinstance(op.origin, MergeOrigin) or len(raws) != 1:
        return None
    fixed, place = op.rewritten(raws[0]), op.origin.places[op.position]
    old, new = (pointer.split(each.text("path") or "") for each in (op, fixed))
    if not {op.text("op"), fixed.text("op")} <= {"add", "replace"}:
        return None
    if not len(old) == len(new) == len(place):
        return None
    changes: list[MergeEdit | None] = [
        MergeEdit(place[:depth], True, was, now) if place[depth - 1] == was else None
        for depth, (was, now) in enumerate(zip(old, new, strict=True), 1)
        if was != now
    ]
    changes += _differences(op.member("value"), fixed.member("value"), place)
    change = changes[0] if len(changes) == 1 else None
    if change is None:
        return None
    written = at(stage.value, *change.place)
    if written is ABSENT:
        return None
    if change.is_key:
        return change if at(stage.value, *change.place[:-1], change.new) is ABSENT else None
    return change if encode(written) == encode(change.old) else None


def _differences(old: Json, new: Json, place: Path) -> Iterator[MergeEdit | None]:
    """Yield the changes from one value to another, and None for each that is more than one key or scalar."""
    if not isinstance(old, CONTAINERS) and not isinstance(new, CONTAINERS):
        if encode(old) != encode(new):
            yield None if new is None else MergeEdit(place, False, old, new)  # null would delete
    elif type_name(old) != type_name(new) or len(old) != len(new):
        yield None
    else:
        arrivals = (key for key, _ in children(new) if at(old, key) is ABSENT)
        for key, child in children(old):
            new_key = key if at(new, key) is not ABSENT else next(arrivals)
            if new_key != key:
                yield MergeEdit((*place, key), True, key, new_key)
            yield from _differences(child, new[new_key], (*place, key))
