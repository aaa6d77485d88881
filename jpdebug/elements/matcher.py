"""Which element of one array is which element of another."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence

from jpdebug.elements.keys import list_key
from jpdebug.model.values import Json, fingerprint

Pairs = list[tuple[int, int]]


def match(old: list[Json], new: list[Json]) -> tuple[Pairs, Pairs]:
    """Index pairs of the elements that keep their order, and of those that moved. A pair may still differ inside."""
    if key := list_key(old, new):
        old_keys, new_keys = [element[key] for element in old], [element[key] for element in new]
    else:
        old_keys, new_keys = list(map(fingerprint, old)), list(map(fingerprint, new))
    if old_keys == new_keys:
        return [(index, index) for index in range(len(old))], []
    kept = _common(old_keys, new_keys)
    moved = _moved(old_keys, new_keys, kept)
    return (kept if key else _with_edits(kept, moved, len(old), len(new))), moved


def _common(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """Anchor on the keys that occur once on each side, and align the gaps between them."""
    old_counts, new_counts = Counter(old), Counter(new)
    position = {key: index for index, key in enumerate(new) if new_counts[key] == 1 and old_counts[key] == 1}
    anchors = _longest_rising([(index, position[key]) for index, key in enumerate(old) if key in position])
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


def _longest_rising(pairs: Pairs) -> Pairs:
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
    """Leftovers count as moved only where their key leaves no doubt which is which."""
    old_counts, new_counts = Counter(old), Counter(new)
    old_kept = {i for i, _ in kept}
    left = {key: i for i, key in enumerate(old) if i not in old_kept and old_counts[key] == new_counts[key] == 1}
    return [(left[key], j) for j, key in enumerate(new) if key in left]


def _with_edits(kept: Pairs, moved: Pairs, old_length: int, new_length: int) -> Pairs:
    """Unnamed leftovers that face each other across a gap are one element, edited."""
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
