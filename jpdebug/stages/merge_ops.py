"""JSON Merge Patch and kubectl's strategic merge, worked out as ops."""

from collections.abc import Hashable
from typing import Final

from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import join
from jpdebug.model.schema import Shape, shape_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, equal, is_kubernetes_object, type_name
from jpdebug.text.patch import is_op_list

PATCH: Final = "$patch"
RETAIN: Final = "$retainKeys"
ORDER: Final = "$setElementOrder/"
DELETE_FROM: Final = "$deleteFromPrimitiveList/"


class RefusalError(Exception):
    """kubectl would refuse the patch, for what stands at `place` in it."""

    def __init__(self, variant: str, place: Path, cause: str) -> None:
        super().__init__(cause)
        self.variant, self.place = variant, place


def merge_ops(document: Json, patch: Json, *, strategic: bool) -> list[Json]:
    is_kubernetes = is_kubernetes_object(document)
    shape = shape_of(document) if strategic else None
    if strategic and shape is None:
        kind = f"{document['kind']} is a custom resource or unknown" if is_kubernetes else "this document has no kind"
        cause = f"a strategic merge patch needs a built-in Kubernetes kind, and {kind}. Use --type merge."
        raise RefusalError("custom", (), cause)
    if is_kubernetes and not isinstance(patch, dict):
        hint = "This is a list of ops, so use --type json." if is_op_list(patch) else f"This is {type_name(patch)}."
        raise RefusalError("form", (), f"kubectl takes only an object as a merge patch. {hint}")
    merge = _Merge(strategic, is_kubernetes)
    result = merge.value(document, patch, shape, (), ())
    if is_kubernetes and at(result, "kind") in (ABSENT, ""):
        place = (PATCH,) if PATCH in patch else ("kind",)
        raise RefusalError("kind", place, "the patch leaves the object without its kind, which kubectl refuses.")
    return merge.ops


def merges(shape: Shape | None) -> bool:
    """Whether a strategic merge patch merges this list. It replaces any other."""
    return shape is not None and "merge" in shape.strategies


def key_of(item: Json, merge_key: str | None) -> Hashable:
    """What an item of a merged list is matched by: its merge key, or in a list of scalars, itself."""
    value = at(item, merge_key) if merge_key else item
    return type_name(value), repr(value) if isinstance(value, CONTAINERS) else value


class _Merge:
    """Each method returns the merged value, and notes the ops that make it.

    `path` is where a value is in the document, and `place` where its counterpart is in the patch.
    """

    def __init__(self, strategic: bool, as_kubectl: bool) -> None:
        self.ops: list[Json] = []
        self._strategic, self._as_kubectl = strategic, as_kubectl

    def value(self, old: Json, new: Json, shape: Shape | None, path: Path, place: Path) -> Json:
        if not (isinstance(new, CONTAINERS) and type_name(old) == type_name(new)):
            keeps_nulls = isinstance(old, dict) and not self._strategic
            return self._set(old, new if keeps_nulls else self._created(new), path)
        if not self._strategic:
            is_object = isinstance(new, dict)
            return self._object(old, new, None, path, place) if is_object else self._set(old, self._created(new), path)
        if shape is None:
            raise _unknown_field(place)
        if isinstance(new, list):
            return self._list(old, new, shape, path, place) if merges(shape) else self._set(old, new, path)
        if "replace" in shape.strategies:
            return self._set(old, new, path)
        return self._object(old, new, shape, path, place)

    def _set(self, old: Json, new: Json, path: Path) -> Json:
        if not equal(old, new):
            self.ops.append(
                raw_op("remove" if new is ABSENT else "add" if old is ABSENT else "replace", join(path), new)
            )
        return new

    def _created(self, value: Json, *, keeps_nulls: bool = False) -> Json:
        """What is left of a value that has nothing to merge with."""
        if isinstance(value, list) and self._as_kubectl:
            items = (self._created(item, keeps_nulls=keeps_nulls) for item in value)
            return [item for item in items if item is not ABSENT]
        if not isinstance(value, dict):
            return value
        if self._strategic and PATCH in value:
            return ABSENT
        members = ((key, self._created(child, keeps_nulls=keeps_nulls)) for key, child in value.items())
        return {key: child for key, child in members if child is not ABSENT and (keeps_nulls or child is not None)}

    def _object(self, old: Json, patch: Json, shape: Shape | None, path: Path, place: Path) -> Json:
        if self._strategic and PATCH in patch:
            rest = {key: child for key, child in patch.items() if key != PATCH}
            return self._set(old, rest if _directive(patch, place) == "replace" else {}, path)
        result = dict(old)
        for key in _unretained(old, patch, place) if self._strategic and RETAIN in patch else ():
            result[key] = self._set(old[key], ABSENT, (*path, key))
        for key, new in patch.items():
            name = key.partition("/")[2] if self._strategic and key.startswith((ORDER, DELETE_FROM)) else key
            was, inner = result.get(name, ABSENT), shape.member(name) if shape else None
            if self._strategic and (key == RETAIN or ORDER + key in patch):
                continue
            if name != key and key.startswith(ORDER):
                result[name] = self._in_set_order(was, patch, name, inner, (*path, name), place)
            elif new is None:
                result[name] = self._set(was, ABSENT, (*path, name))
            elif name == key:
                result[name] = self.value(was, new, inner, (*path, name), (*place, key))
            elif isinstance(was, list) and isinstance(new, list):
                doomed = {key_of(item, None) for item in new}
                kept = {index: item for index, item in enumerate(was) if key_of(item, None) not in doomed}
                result[name] = self._arranged(was, kept, list(kept), (*path, name))
        return {key: child for key, child in result.items() if child is not ABSENT}

    def _in_set_order(self, old: Json, holder: Json, name: str, shape: Shape | None, path: Path, place: Path) -> Json:
        order, new, here = holder[ORDER + name], holder.get(name, ABSENT), (*place, ORDER + name)
        if not all(each is ABSENT or isinstance(each, list) for each in (order, old, new)):
            raise RefusalError("order", here, f"{ORDER}{name} and {name} must both be lists.")
        if shape is None:
            raise _unknown_field((*place, name))
        if not shape.merge_key and any(isinstance(item, dict) for item in order):
            raise RefusalError("order", here, f"{name} has no merge key, so {ORDER}{name} cannot name its items.")
        for index, item in enumerate(order):
            _require_key(item, shape.merge_key, (*here, index))
        named = [key_of(item, shape.merge_key) for item in order]
        stated = [item for item in (new if new is not ABSENT else ()) if at(item, PATCH) is ABSENT]
        remaining = iter(named)
        if named and not all(key_of(item, shape.merge_key) in remaining for item in stated):
            cause = f"{ORDER}{name} must name every item that the patch gives in {name}, and in the same order."
            raise RefusalError("order", here, cause)
        if named and stated and key_of(stated[-1], shape.merge_key) == named[-1] and _ends_in_directive(new):
            raise RefusalError("order", here, f"with {ORDER}{name}, an item with $patch can come last only to delete.")
        if [] in (old, new) and all(each in ([], ABSENT) for each in (old, new)):
            raise RefusalError("order", here, f"{name} is empty, so {ORDER}{name} has nothing to put in order.")
        if old is not ABSENT and (new is ABSENT or merges(shape)):
            return self._list(old, [] if new is ABSENT else new, shape, path, (*place, name), named)
        if new is ABSENT:
            return ABSENT
        items = self._created(new, keeps_nulls=True) if old is ABSENT else new
        keys = {index: key_of(item, shape.merge_key) for index, item in enumerate(items)}
        before = [] if old is ABSENT else [key_of(item, shape.merge_key) for item in old]
        return self._set(old, [items[index] for index in _ordered(keys, named, before)], path)

    def _list(
        self, old: Json, patch: Json, shape: Shape, path: Path, place: Path, order: list[Hashable] | None = None
    ) -> Json:
        merge_key = shape.merge_key
        stated, deleted, is_replaced = _sorted_out(old, patch, merge_key, place)
        items = dict(enumerate(item for _, item in stated) if is_replaced else enumerate(old))
        keys = {index: key for index, item in items.items() if (key := key_of(item, merge_key)) not in deleted}
        first = {key: index for index, key in reversed(keys.items())}
        if patch and not merge_key:
            keys = {index: key for index, key in keys.items() if first[key] == index}
        before, named = list(keys.values()), []
        for position, item in () if is_replaced else stated:
            named.append(key := key_of(item, merge_key))
            if (index := first.setdefault(key, len(items))) == len(items):
                items[index], keys[index] = item, key
            elif merge_key:
                merge = self if index < len(old) else _Merge(True, True)  # a new item is added as it ends up
                items[index] = merge._object(items[index], item, shape.items, (*path, index), (*place, position))
        wanted = _ordered(keys, named, before)
        if order is not None:
            # kubectl reuses the list's memory, so new items seem to have stood in the room that deleted ones left.
            seen = [key_of(item, merge_key) for item in old] if is_replaced else list(keys.values())[: len(old)]
            wanted = _ordered({index: keys[index] for index in wanted}, order, seen)
        if is_replaced:
            return self._set(old, [items[index] for index in wanted], path)
        return self._arranged(old, items, wanted, path)

    def _arranged(self, old: Json, items: dict[int, Json], wanted: list[int], path: Path) -> Json:
        """Removals, and then as few moves and inserts as give the order. An index past `old` is a new item's."""
        kept = [index for index in wanted if index < len(old)]
        for index in sorted(set(range(len(old))).difference(kept), reverse=True):
            self.ops.append(raw_op("remove", join((*path, index))))
        current, staying = sorted(kept), set(kept)
        if current != kept:
            from difflib import SequenceMatcher

            blocks = SequenceMatcher(None, current, kept, autojunk=False).get_matching_blocks()
            staying = {index for start, _, size in blocks for index in current[start : start + size]}
        for position, index in enumerate(wanted):
            if index in staying:
                continue
            source = current.index(index) if index < len(old) else None
            if source is not None:
                del current[source]
            target = current.index(wanted[position - 1]) + 1 if position else 0
            to = join((*path, "-" if target == len(current) else target))
            current.insert(target, index)
            if source is None:
                self.ops.append(raw_op("add", to, items[index]))
            elif source != target:
                self.ops.append({"op": "move", "from": join((*path, source)), "path": to})
        return [items[index] for index in wanted]


def _ordered(keys: dict[int, Hashable], named: list[Hashable], before: list[Hashable]) -> list[int]:
    """The named items keep the patch's order. Another goes ahead of the next of them only if it stood before it."""
    rank, stood = ({key: index for index, key in reversed(list(enumerate(each)))} for each in (named, before))
    ours = sorted((index for index in keys if keys[index] in rank), key=lambda index: rank[keys[index]])
    others = sorted((index for index in keys if keys[index] not in rank), key=lambda index: stood.get(keys[index], -1))
    others.reverse()
    result = []
    for index in ours:
        while others and stood.get(keys[others[-1]], len(before)) < stood.get(keys[index], -1):
            result.append(others.pop())
        result.append(index)
    return result + others[::-1]


def _sorted_out(
    old: Json, patch: Json, merge_key: str | None, place: Path
) -> tuple[list[tuple[int, Json]], set[Hashable], bool]:
    """A merged list's plain items with their positions, the keys that it deletes, and whether it says to replace."""
    kinds = {type_name(item) for item in (*old, *patch)}
    if len(kinds) > 1 or kinds & {"array", "null"} or (kinds == {"object"} and not merge_key):
        raise RefusalError("mixed", place, f"the items of {place[-1]} are not all of the type that this list merges.")
    stated, deleted, is_replaced = [], set(), False
    for position, item in enumerate(patch):
        directive = _directive(item, (*place, position)) if at(item, PATCH) is not ABSENT else None
        if directive == "replace":
            is_replaced = True
            continue
        _require_key(item, merge_key, (*place, position))
        if directive:
            deleted.add(key_of(item, merge_key))
        else:
            stated.append((position, item))
    if merge_key and not is_replaced and any(at(item, merge_key) is ABSENT for item in old):
        raise RefusalError("no-key", place, f"{place[-1]} merges by {merge_key}, which an item in the document lacks.")
    return stated, set() if is_replaced else deleted, is_replaced


def _ends_in_directive(items: list[Json]) -> bool:
    return [directive for item in items if (directive := at(item, PATCH)) != "delete"][-1:] != [ABSENT]


def _require_key(item: Json, merge_key: str | None, place: Path) -> None:
    if merge_key and at(item, merge_key) is ABSENT:
        cause = (
            f"the {place[-2]} list merges by {merge_key}, and this item has no {merge_key} to say which one it means."
        )
        raise RefusalError("no-key", place, cause)


def _directive(patch: Json, place: Path) -> Json:
    if patch[PATCH] not in ("delete", "replace"):
        cause = "kubectl takes only delete or replace for $patch. To merge, leave it out."
        raise RefusalError("directive", (*place, PATCH), cause)
    return patch[PATCH]


def _unretained(old: Json, patch: Json, place: Path) -> list[str]:
    if not isinstance(retained := patch[RETAIN], list):
        raise RefusalError("retain", (*place, RETAIN), f"{RETAIN} must be a list.")
    for key, value in patch.items():
        if value is not None and key not in retained and not key.startswith((RETAIN, ORDER, DELETE_FROM)):
            raise RefusalError("retain", (*place, key), f"the patch sets {key}, which its {RETAIN} does not list.")
    return [key for key in old if key not in retained]


def _unknown_field(place: Path) -> RefusalError:
    cause = f"this kind has no field {place[-1]} here, so kubectl cannot tell how to merge it. Use --type merge."
    return RefusalError("unknown", place, cause)
