"""Which element of one list is which element of another.

`match` pairs two whole lists. `counterpart` looks harder for one element, which may have been renamed. `follow` does
that for each index of a pointer, and so finds a node of one document in another.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import product
from typing import NamedTuple

from jpdebug.elements.keys import is_kin, list_key, name_key
from jpdebug.engine.draft import ids_of, index_of
from jpdebug.model import pointer
from jpdebug.model.schema import Shape, shape_of
from jpdebug.model.values import ABSENT, Json, Path, at, encode, equal, fingerprint

Pairs = list[tuple[int, int]]

_LEAST_LIKENESS = 0.6
_MOST_UNMATCHED = 30
_SHORT_LIST = 20


def match(old: list[Json], new: list[Json], shape: Shape | None = None) -> tuple[Pairs, Pairs]:
    """Return the index pairs of the elements that keep their order, and of those that moved. A pair may differ."""
    if key := list_key(old, new, shape):
        old_keys, new_keys = [element[key] for element in old], [element[key] for element in new]
    else:
        old_keys, new_keys = list(map(fingerprint, old)), list(map(fingerprint, new))
    if old_keys == new_keys:
        return [(index, index) for index in range(len(old))], []
    kept = _common(old_keys, new_keys)
    moved = _moved(old_keys, new_keys, kept)
    if not key:
        kept = _with_edits(kept, moved, len(old), len(new))
    return kept, moved


def counterpart(old: list[Json], new: list[Json], index: int, shape: Shape | None = None) -> tuple[int | None, bool]:
    """Return the index in `new` of an element of `old`, or None if it is gone, and whether that is beyond doubt."""
    element = old[index]
    if equal(element, at(new, index)):
        return index, True
    key = list_key(old, new, shape)
    kept, moved = match(old, new, shape)
    pairs = {i: j for i, j in kept + moved if key or equal(old[i], new[j])}
    if index in pairs:
        found = pairs[index]
        if not key:
            return found, sum(equal(element, other) for other in new) == 1
        if shape and key == shape.merge_key and not is_kin(new[found], element):
            # One element has its merge key. If another has its name, either may be meant.
            return found, not any(is_kin(other, element) for other in new)
        return found, True
    free = sorted(set(range(len(new))) - set(pairs.values()), key=lambda j: abs(j - index))
    lost = sorted(set(range(len(old))) - set(pairs), key=lambda i: abs(i - index))
    kin = [j for j in free if is_kin(new[j], element)]
    if len(kin) == 1 and sum(is_kin(new[kin[0]], old[i]) for i in lost) == 1:
        return kin[0], True
    candidates = product(lost[:_MOST_UNMATCHED], free[:_MOST_UNMATCHED])
    for likeness, _, i, j in sorted(((_likeness(old[i], new[j]), i == j, i, j) for i, j in candidates), reverse=True):
        if likeness >= _LEAST_LIKENESS and i not in pairs and j not in pairs.values():
            pairs[i] = j
    if index in pairs:
        return pairs[index], False
    # It was edited in place if an unknown element has its index, or follows the same neighbour.
    neighbour = max((i for i in pairs if i < index), default=-1)
    places = index, pairs.get(neighbour, -1) + index - neighbour
    return next((j for j in places if j in free and j not in pairs.values()), None), False


class Counterparts:
    """Finds counterparts in two documents that ops go on changing, and matches each pair of lists only once.

    A draft changes its own lists in place, and their elements keep their ids. So a match holds for as long as both
    lists are the same objects.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[object, str | None, dict[int, int]]] = {}

    def of(self, old: list[Json], new: list[Json], index: int, shape: Shape | None) -> tuple[int | None, bool]:
        """Return what `counterpart` does."""
        if len(old) > _SHORT_LIST and not equal(old[index], at(new, index)):
            key, ids = self._matched(old, new, shape)
            new_id = ids.get(ids_of(old)[index])
            found = None if new_id is None else index_of(new, new_id)
            if found is not None and _is_same(old[index], new[found], key):
                return found, True
            if new_id is not None and found is None and min(ids_of(new), default=0) >= 0:
                return None, False  # An op has removed it, and none has added anything.
        return counterpart(old, new, index, shape)

    def _matched(self, old: list[Json], new: list[Json], shape: Shape | None) -> tuple[str | None, dict[int, int]]:
        """Return the lists' key, and the new id of each old element that is beyond doubt."""
        if (id(old), id(new)) not in self._known:
            key = list_key(old, new, shape)
            kept, moved = match(old, new, shape)
            pairs = [(i, j) for i, j in kept + moved if _is_same(old[i], new[j], key)]
            if not key:
                copies = Counter(map(fingerprint, new))
                pairs = [(i, j) for i, j in pairs if copies[fingerprint(new[j])] == 1]
            old_ids, new_ids = ids_of(old), ids_of(new)
            # The lists are kept, so that no others can come to have their addresses.
            self._known[id(old), id(new)] = (old, new), key, {old_ids[i]: new_ids[j] for i, j in pairs}
        return self._known[id(old), id(new)][1:]


def _is_same(old: Json, new: Json, key: str | None) -> bool:
    if key is None:
        return equal(old, new)
    return equal(at(old, key), at(new, key)) and (name_key(old) is None or is_kin(new, old))


class StaleIndex(NamedTuple):
    """An index that leads to one element in the old document, and to another in the new."""

    old_array: Path
    new_array: Path
    written: int
    old: Json
    new: Json
    meant: int | None
    """Where the old element is now, or None if it is gone."""
    is_sure: bool


def follow(
    old: Json, new: Json, tokens: Sequence[str], counterparts: Counterparts | None = None
) -> tuple[list[str] | None, list[StaleIndex]]:
    """Find a node of one document in another. Return its tokens there, or None, and the stale indexes on the way."""
    root = shape_of(old)
    find = counterparts.of if counterparts else counterpart
    old_path: Path = ()
    new_path: Path = ()
    stale = []
    for token in tokens:
        old_key: str | int = token
        new_key: str | int = token
        index = pointer.parse_index(token)
        are_lists = isinstance(old, list) and isinstance(new, list)
        if are_lists and index is not None and index < len(old):
            meant, is_sure = find(old, new, index, root and root.at(*old_path))
            if meant != index:
                stale.append(StaleIndex(old_path, new_path, index, old[index], at(new, index), meant, is_sure))
            if meant is None:
                return None, stale
            old_key, new_key = index, meant
        old, old_path = at(old, old_key), (*old_path, old_key)
        new, new_path = at(new, new_key), (*new_path, new_key)
    return [str(key) for key in new_path], stale


def _likeness(old: Json, new: Json) -> float:
    """Score how alike two values are. Objects are compared by their values, since siblings share their keys."""
    from difflib import SequenceMatcher

    if isinstance(old, dict) and isinstance(new, dict):
        same = sum(equal(value, new.get(key, ABSENT)) for key, value in old.items() if key != name_key(old))
        if is_kin(new, old):
            return 1 + same
        return same / max(len(old) - 1, len(new) - 1, 1)
    old_text, new_text = (encode(value)[:200].strip(b'"-') for value in (old, new))
    return SequenceMatcher(None, old_text, new_text).ratio()


def _common(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """Anchor on the keys that occur once on each side, and align the gaps between them."""
    old_counts, new_counts = Counter(old), Counter(new)
    position = {key: index for index, key in enumerate(new) if new_counts[key] == 1 and old_counts[key] == 1}
    anchors = longest_rising([(index, position[key]) for index, key in enumerate(old) if key in position])
    if len(anchors) * 2 < min(len(old), len(new)) and len(old_counts) < len(old):
        anchors = []  # a few unique elements among repeated ones would mislead
    pairs: Pairs = []
    i = j = 0
    for next_i, next_j in [*anchors, (len(old), len(new))]:
        if next_i > i and next_j > j:
            pairs += [(i + a, j + b) for a, b in _align(old[i:next_i], new[j:next_j])]
        pairs.append((next_i, next_j))
        i, j = next_i + 1, next_j + 1
    return pairs[:-1]


def _align(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    if set(old).isdisjoint(new):
        return []
    from rapidfuzz.distance import Levenshtein

    codes: dict[Hashable, int] = {}
    a, b = ([codes.setdefault(key, len(codes)) for key in keys] for keys in (old, new))
    blocks = Levenshtein.editops(a, b, score_hint=64).as_matching_blocks()
    return [(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]


def longest_rising(pairs: Pairs) -> Pairs:
    """Return the most pairs whose second indexes keep rising."""
    tails: list[int] = []
    lengths = []
    for _, value in pairs:
        length = bisect_left(tails, value) if tails and value < tails[-1] else len(tails)
        tails[length : length + 1] = [value]
        lengths.append(length)
    chosen, wanted = [], len(tails) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            chosen.append(pair)
            wanted -= 1
    return chosen[::-1]


def _moved(old: Sequence[Hashable], new: Sequence[Hashable], kept: Pairs) -> Pairs:
    """Pair the leftovers whose key leaves no doubt which is which."""
    old_counts, new_counts = Counter(old), Counter(new)
    old_kept = {i for i, _ in kept}
    left = {key: i for i, key in enumerate(old) if i not in old_kept and old_counts[key] == new_counts[key] == 1}
    return [(left[key], j) for j, key in enumerate(new) if key in left]


def _with_edits(kept: Pairs, moved: Pairs, old_length: int, new_length: int) -> Pairs:
    """Also pair the unnamed leftovers that face each other across a gap, as one element that was edited."""
    old_moved, new_moved = {i for i, _ in moved}, {j for _, j in moved}
    pairs: Pairs = []
    i = j = 0
    for next_i, next_j in [*kept, (old_length, new_length)]:
        if next_i > i and next_j > j:
            old_free = (index for index in range(i, next_i) if index not in old_moved)
            new_free = (index for index in range(j, next_j) if index not in new_moved)
            pairs += zip(old_free, new_free, strict=False)
        pairs.append((next_i, next_j))
        i, j = next_i + 1, next_j + 1
    return pairs[:-1]
