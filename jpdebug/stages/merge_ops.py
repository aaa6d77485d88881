"""JSON Merge Patch and kubectl's strategic merge, as ops that each have a place in the patch and a reason."""

from collections.abc import Hashable, Iterator
from typing import Final, NamedTuple

from jpdebug.elements.keys import label
from jpdebug.elements.matcher import longest_rising
from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import join
from jpdebug.model.schema import Shape, shape_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, equal, type_name
from jpdebug.model.words import a
from jpdebug.stages.strategic import (
    DELETE_FROM,
    ORDER,
    PATCH,
    RETAIN,
    RefusalError,
    check_order,
    directive_of,
    key_of,
    merges,
    sorted_out,
    unknown_field,
    unretained,
)
from jpdebug.text.patch import is_op_list


class MergeOp(NamedTuple):
    """A raw op, the place in the merge patch that brings it about, and why the merge does that."""

    raw: Json
    place: Path
    reason: str


class Cursor(NamedTuple):
    """A node of the document at `path`, and its counterpart at `place` in the patch."""

    shape: Shape | None
    path: Path = ()
    place: Path = ()
    reason: str = ""
    """Why the node changes. Inside an item of a merged list, this says how the item was picked."""

    @property
    def name(self) -> str | int:
        return self.path[-1]

    def member(self, name: str) -> "Cursor":
        shape = self.shape.member(name) if self.shape else None
        return Cursor(shape, (*self.path, name), (*self.place, name), self.reason)

    def item(self, index: int, item: Json, place: Path) -> "Cursor":
        reason = ""
        if self.shape and self.shape.merge_key:
            reason = f"the {self.name} list merges by {self.shape.merge_key}, which picks {label(item)}"
        return Cursor(self.shape.items if self.shape else None, (*self.path, index), place, reason)

    def because(self, reason: str) -> "Cursor":
        return self._replace(reason=reason)

    def under(self, directive: str) -> "Cursor":
        """Return the same member, as changed by a directive that stands beside it in the patch."""
        return self._replace(place=(*self.place[:-1], directive), reason=asked_by(directive))


NULL_DELETES: Final = "null deletes"


def asked_by(directive: str) -> str:
    return f"{directive} asks for this"


def why_moved(array: Cursor) -> str:
    return f"the items of {array.name} take the order in which the patch names them"


def why_added(array: Cursor, *, is_last: bool) -> str:
    merge_key = array.shape.merge_key if array.shape else None
    reason = f"the {array.name} list merges by {merge_key or 'value'}, and no item matches"
    return reason if is_last else f"{reason}; a new item lands ahead of those that the patch does not name"


def why_replaced(array: Cursor) -> str:
    return f"the {array.name} list has no merge key, so it is replaced whole"


def merge_ops(document: Json, patch: Json, *, strategic: bool) -> list[Json]:
    """Return the raw ops that do what a merge patch does."""
    return [op.raw for op in placed_ops(document, patch, strategic=strategic)]


def placed_ops(document: Json, patch: Json, *, strategic: bool) -> list[MergeOp]:
    """Return the ops of a merge patch with their places and reasons. Raise RefusalError if kubectl would refuse it."""
    is_kubernetes = is_kubernetes_object(document)
    shape = shape_of(document) if strategic else None
    if strategic and shape is None:
        kind = f"{document['kind']} is a custom resource or unknown" if is_kubernetes else "this document has no kind"
        cause = f"a strategic merge patch needs a built-in Kubernetes kind, and {kind}. Use --type merge."
        raise RefusalError("custom", (), cause)
    if is_kubernetes and not isinstance(patch, dict):
        hint = "This is a list of ops, so use --type json." if is_op_list(patch) else f"This is {a(patch)}."
        raise RefusalError("form", (), f"kubectl takes only an object as a merge patch. {hint}")
    merge = _Merger(strategic, is_kubernetes)
    result = merge.value(document, patch, Cursor(shape))
    if is_kubernetes and at(result, "kind") in (ABSENT, ""):
        place = (PATCH,) if PATCH in patch else ("kind",)
        raise RefusalError("kind", place, "the patch leaves the object without its kind, which kubectl refuses.")
    return merge.ops


class _Merger:
    """One merge. Each method returns the merged value, and records the ops that make it."""

    def __init__(self, strategic: bool, as_kubectl: bool) -> None:
        self.ops: list[MergeOp] = []
        self._strategic = strategic
        self._as_kubectl = as_kubectl

    def value(self, old: Json, new: Json, here: Cursor) -> Json:
        if not (isinstance(new, CONTAINERS) and type_name(old) == type_name(new)):
            if self._strategic and at(new, PATCH) is not ABSENT:
                here = here.because(asked_by(PATCH))
            keeps_nulls = isinstance(old, dict) and not self._strategic
            return self._set(old, new if keeps_nulls else self._created(new), here)
        if not self._strategic:
            if isinstance(new, dict):
                return self._object(old, new, here)
            return self._set(old, self._created(new), here.because("a merge patch replaces a list whole"))
        if here.shape is None:
            raise unknown_field(here.place)
        if isinstance(new, list):
            if merges(here.shape):
                return self._list(old, new, here, here.shape.merge_key)
            return self._set(old, new, here.because(why_replaced(here)))
        if "replace" in here.shape.strategies:
            return self._set(old, new, here)
        return self._object(old, new, here)

    def _set(self, old: Json, new: Json, here: Cursor) -> Json:
        if equal(old, new):
            return new
        kind = "replace"
        if new is ABSENT:
            kind = "remove"
        elif old is ABSENT:
            kind = "add"
        self.ops.append(MergeOp(raw_op(kind, join(here.path), new), here.place, here.reason))
        return new

    def _created(self, value: Json, *, keeps_nulls: bool = False) -> Json:
        """Return what is left of a value that has nothing to merge with."""
        if isinstance(value, list) and self._as_kubectl:
            items = (self._created(item, keeps_nulls=keeps_nulls) for item in value)
            return [item for item in items if item is not ABSENT]
        if not isinstance(value, dict):
            return value
        if self._strategic and PATCH in value:
            return ABSENT
        members = ((key, self._created(child, keeps_nulls=keeps_nulls)) for key, child in value.items())
        return {key: child for key, child in members if child is not ABSENT and (keeps_nulls or child is not None)}

    def _object(self, old: Json, patch: Json, here: Cursor) -> Json:
        if self._strategic and PATCH in patch:
            rest = {key: child for key, child in patch.items() if key != PATCH}
            is_replaced = directive_of(patch, here.place) == "replace"
            return self._set(old, rest if is_replaced else {}, here.because(asked_by(PATCH)))
        result = dict(old)
        if self._strategic and RETAIN in patch:
            for key in unretained(old, patch, here.place):
                member = here.member(key)
                member = member.because(NULL_DELETES) if key in patch else member.under(RETAIN)
                result[key] = self._set(old[key], ABSENT, member)
        for key, new in patch.items():
            if self._strategic and (key == RETAIN or ORDER + key in patch):
                continue
            is_directive = self._strategic and key.startswith((ORDER, DELETE_FROM))
            name = key.partition("/")[2] if is_directive else key
            was, member = result.get(name, ABSENT), here.member(name)
            if is_directive and key.startswith(ORDER):
                result[name] = self._in_set_order(was, patch.get(name, ABSENT), new, member)
            elif new is None:
                member = member.under(key) if is_directive else member.because(NULL_DELETES)
                result[name] = self._set(was, ABSENT, member)
            elif not is_directive:
                result[name] = self.value(was, new, member)
            elif isinstance(was, list) and isinstance(new, list):
                result[name] = self._without(was, new, member.under(key))
        return {key: child for key, child in result.items() if child is not ABSENT}

    def _without(self, old: Json, unwanted: Json, here: Cursor) -> Json:
        """Apply $deleteFromPrimitiveList."""
        places = _places_by_key(unwanted, None, here.place)
        for index in reversed(range(len(old))):
            if place := places.get(key_of(old[index], None)):
                self._set(old[index], ABSENT, Cursor(None, (*here.path, index), place, here.reason))
        return [item for item in old if key_of(item, None) not in places]

    def _in_set_order(self, old: Json, new: Json, order: Json, here: Cursor) -> Json:
        """Merge a list that has a $setElementOrder."""
        directive = here.under(f"{ORDER}{here.name}")
        check_order(old, new, order, here.shape, directive.place)
        merge_key = here.shape.merge_key if here.shape else None
        named = [key_of(item, merge_key) for item in order]
        if new is ABSENT:
            if old is ABSENT:
                return ABSENT
            places = _places_by_key(order, merge_key, directive.place)
            return self._list(old, [], directive, merge_key, named, places)
        if old is not ABSENT and merges(here.shape):
            return self._list(old, new, here, merge_key, named)
        if old is ABSENT:
            new, before = self._created(new, keeps_nulls=True), []
        else:
            here, before = here.because(why_replaced(here)), [key_of(item, merge_key) for item in old]
        keys = {index: key_of(item, merge_key) for index, item in enumerate(new)}
        return self._set(old, [new[index] for index in _ordered(keys, named, before)], here)

    def _list(
        self,
        old: Json,
        patch: Json,
        here: Cursor,
        merge_key: str | None,
        order: list[Hashable] | None = None,
        order_places: dict[Hashable, Path] | None = None,
    ) -> Json:
        """Merge a list by its key. `order_places` is given where the patch has only its $setElementOrder."""
        stated, deleted, is_replaced = sorted_out(old, patch, merge_key, (*here.place[:-1], here.name))
        items = dict(enumerate(stated.values() if is_replaced else old))
        keys = {index: key for index, item in items.items() if (key := key_of(item, merge_key)) not in deleted}
        first = {key: index for index, key in reversed(keys.items())}
        if patch and not merge_key:
            keys = {index: key for index, key in keys.items() if first[key] == index}
        before = list(keys.values())
        named = []
        places = dict(order_places or {})
        if not is_replaced:
            for place, item in stated.items():
                key = key_of(item, merge_key)
                named.append(key)
                places[key] = place
                index = first.setdefault(key, len(items))
                if index == len(items):
                    items[index], keys[index] = item, key
                elif merge_key:
                    merge = self if index < len(old) else _Merger(True, True)  # a new item is added as it ends up
                    items[index] = merge._object(items[index], item, here.item(index, items[index], place))
        wanted = _ordered(keys, named, before)
        if order is not None:
            # kubectl reuses the list's memory, so new items seem to have stood in the room that deleted ones left.
            seen = [key_of(item, merge_key) for item in old] if is_replaced else list(keys.values())[: len(old)]
            wanted = _ordered({index: keys[index] for index in wanted}, order, seen)
        result = [items[index] for index in wanted]
        if is_replaced:
            return self._set(old, result, here.because(asked_by(PATCH)))

        for index in sorted(set(range(len(old))).difference(wanted), reverse=True):
            key = key_of(old[index], merge_key)
            if key in deleted:
                gone = Cursor(None, (*here.path, index), deleted[key], asked_by(PATCH))
            else:  # a repeated scalar
                gone = Cursor(None, (*here.path, index), places.get(key, here.place))
            self._set(old[index], ABSENT, gone)
        for index, source, target in _arrivals(wanted, len(old)):
            to = join((*here.path, target))
            if source is None:
                raw, reason = raw_op("add", to, items[index]), why_added(here, is_last=target == "-")
            else:
                raw = {"op": "move", "from": join((*here.path, source)), "path": to}
                reason = why_moved(here) if order_places is None else here.reason
            self.ops.append(MergeOp(raw, places.get(keys[index], here.place), reason))
        return result


def _places_by_key(items: Json, merge_key: str | None, place: Path) -> dict[Hashable, Path]:
    return {key_of(item, merge_key): (*place, position) for position, item in enumerate(items)}


def _arrivals(wanted: list[int], length: int) -> Iterator[tuple[int, int | None, int | str]]:
    """Yield the fewest moves and inserts that put items into the wanted order, once the others have been removed.

    Each is an item, the index that it leaves, and the index that it takes. An item from `length` on is new.
    """
    kept = [index for index in wanted if index < length]
    current = sorted(kept)
    staying = {index for _, index in longest_rising(list(enumerate(kept)))}
    target = 0
    for position, index in enumerate(wanted):
        if index in staying:
            continue
        source = current.index(index) if index < length else None
        if source is not None:
            del current[source]
        if position:
            # The item before it is usually the last one that was placed, so the search starts there.
            target = current.index(wanted[position - 1], max(target - 1, 0)) + 1
        if source != target:
            yield index, source, "-" if target == len(current) else target
        current.insert(target, index)


def _ordered(keys: dict[int, Hashable], named: list[Hashable], before: list[Hashable]) -> list[int]:
    """Order the named items as the patch does. Another goes ahead of the next of them only if it stood before it."""
    rank, stood = first_indexes(named), first_indexes(before)
    ours = sorted((index for index in keys if keys[index] in rank), key=lambda index: rank[keys[index]])
    others = sorted((index for index in keys if keys[index] not in rank), key=lambda index: stood.get(keys[index], -1))
    others.reverse()
    result = []
    for index in ours:
        while others and stood.get(keys[others[-1]], len(before)) < stood.get(keys[index], -1):
            result.append(others.pop())
        result.append(index)
    return result + others[::-1]


def first_indexes(keys: list[Hashable]) -> dict[Hashable, int]:
    return {key: index for index, key in reversed(list(enumerate(keys)))}
