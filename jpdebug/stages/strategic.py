"""The language of a strategic merge patch: its directives, how it matches items, and what kubectl refuses."""

from collections.abc import Hashable
from typing import Final

from jpdebug.model.schema import Shape
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, type_name

PATCH: Final = "$patch"
RETAIN: Final = "$retainKeys"
ORDER: Final = "$setElementOrder/"
DELETE_FROM: Final = "$deleteFromPrimitiveList/"


class RefusalError(Exception):
    """kubectl would refuse the patch, for what stands at `place` in it."""

    def __init__(self, variant: str, place: Path, cause: str) -> None:
        super().__init__(cause)
        self.variant, self.place = variant, place


def merges(shape: Shape | None) -> bool:
    """Tell whether a strategic merge patch merges this list. It replaces any other."""
    return shape is not None and "merge" in shape.strategies


def key_of(item: Json, merge_key: str | None) -> Hashable:
    """Return what an item of a merged list is matched by: its merge key, or in a list of scalars, itself."""
    value = at(item, merge_key) if merge_key else item
    return type_name(value), repr(value) if isinstance(value, CONTAINERS) else value


def sorted_out(
    old: Json, patch: Json, merge_key: str | None, place: Path
) -> tuple[dict[Path, Json], dict[Hashable, Path], bool]:
    """Return a list's plain items by place, the place of each key that it deletes, and whether it says to replace."""
    kinds = {type_name(item) for item in (*old, *patch)}
    cannot_be_matched = kinds & {"array", "null"} or (kinds == {"object"} and not merge_key)
    if len(kinds) > 1 or cannot_be_matched:
        raise RefusalError("mixed", place, f"the items of {place[-1]} are not all of the type that this list merges.")
    stated, deleted, is_replaced = {}, {}, False
    for position, item in enumerate(patch):
        item_place = (*place, position)
        directive = directive_of(item, item_place) if at(item, PATCH) is not ABSENT else None
        if directive == "replace":
            is_replaced = True
            continue
        _require_key(item, merge_key, item_place)
        if directive:
            deleted[key_of(item, merge_key)] = item_place
        else:
            stated[item_place] = item
    if is_replaced:
        return stated, {}, True
    if merge_key and any(at(item, merge_key) is ABSENT for item in old):
        raise RefusalError("no-key", place, f"{place[-1]} merges by {merge_key}, which an item in the document lacks.")
    return stated, deleted, False


def check_order(old: Json, new: Json, order: Json, shape: Shape | None, place: Path) -> None:
    """Raise RefusalError for a $setElementOrder that kubectl would refuse."""
    name = str(place[-1]).removeprefix(ORDER)
    if not all(each is ABSENT or isinstance(each, list) for each in (order, old, new)):
        raise RefusalError("order", place, f"{ORDER}{name} and {name} must both be lists.")
    if shape is None:
        raise unknown_field((*place[:-1], name))
    merge_key = shape.merge_key
    if not merge_key and any(isinstance(item, dict) for item in order):
        raise RefusalError("order", place, f"{name} has no merge key, so {ORDER}{name} cannot name its items.")
    for index, item in enumerate(order):
        _require_key(item, merge_key, (*place, index))
    if order and new is not ABSENT:
        named = [key_of(item, merge_key) for item in order]
        stated = [key_of(item, merge_key) for item in new if at(item, PATCH) is ABSENT]
        remaining = iter(named)
        if not all(key in remaining for key in stated):
            cause = f"{ORDER}{name} must name every item that the patch gives in {name}, and in the same order."
            raise RefusalError("order", place, cause)
        undeleted = [item for item in new if at(item, PATCH) != "delete"]
        if stated[-1:] == named[-1:] and at(undeleted[-1], PATCH) is not ABSENT:
            raise RefusalError("order", place, f"with {ORDER}{name}, an item with $patch can come last only to delete.")
    if [] in (old, new) and all(each in ([], ABSENT) for each in (old, new)):
        raise RefusalError("order", place, f"{name} is empty, so {ORDER}{name} has nothing to put in order.")


def _require_key(item: Json, merge_key: str | None, place: Path) -> None:
    if merge_key and at(item, merge_key) is ABSENT:
        cause = (
            f"the {place[-2]} list merges by {merge_key}, and this item has no {merge_key} to say which one it means."
        )
        raise RefusalError("no-key", place, cause)


def directive_of(patch: Json, place: Path) -> Json:
    """Return what an object's $patch asks for, which is "delete" or "replace"."""
    if patch[PATCH] not in ("delete", "replace"):
        cause = "kubectl takes only delete or replace for $patch. To merge, leave it out."
        raise RefusalError("directive", (*place, PATCH), cause)
    return patch[PATCH]


def unretained(old: Json, patch: Json, place: Path) -> list[str]:
    """List the members that a $retainKeys drops."""
    if not isinstance(retained := patch[RETAIN], list):
        raise RefusalError("retain", (*place, RETAIN), f"{RETAIN} must be a list.")
    for key, value in patch.items():
        if value is not None and key not in retained and not key.startswith((RETAIN, ORDER, DELETE_FROM)):
            raise RefusalError("retain", (*place, key), f"the patch sets {key}, which its {RETAIN} does not list.")
    return [key for key in old if key not in retained]


def unknown_field(place: Path) -> RefusalError:
    cause = f"this kind has no field {place[-1]} here, so kubectl cannot tell how to merge it. Use --type merge."
    return RefusalError("unknown", place, cause)
