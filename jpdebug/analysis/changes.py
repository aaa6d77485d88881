"""The net effect of a run: how its result differs from its original, and which op made each difference."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, count, filterfalse
from operator import is_not
from typing import Literal, NamedTuple

from jpdebug.analysis.run import Run
from jpdebug.elements.keys import is_kin, name_key
from jpdebug.elements.pairs import (
    ListPairing,
    known_by,
    may_be_same,
    out_of_order,
    pair_edited_scalars,
    paired_by_value,
    with_new_names,
)
from jpdebug.engine.draft import identify, ids_of
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Timeline
from jpdebug.model.effect import INSERTED, OVERWRITTEN, READ, REMOVED, Effect, Identity, maker
from jpdebug.model.operation import operations, raw_op
from jpdebug.model.values import (
    ABSENT,
    CONTAINERS,
    Json,
    Path,
    at,
    equal,
)

ChangeKind = Literal["lost", "new", "edited", "moved"]


def is_loss(kind: ChangeKind, old: Json) -> bool:
    """Tell whether a change takes a node away, or all that the node held."""
    if kind == "edited":
        return isinstance(old, CONTAINERS) and bool(old)
    return kind == "lost"


class Change(NamedTuple):
    """A node in the original and in the result. A side that does not have it has no key, and ABSENT as its value."""

    parent: "Change | None"
    identity: Identity
    old_key: str | int | None
    new_key: str | int | None
    old: Json
    new: Json
    is_move: bool = False

    @property
    def kind(self) -> ChangeKind:
        if self.new is ABSENT:
            return "lost"
        if self.old is ABSENT:
            return "new"
        return "moved" if self.is_move else "edited"

    @property
    def is_loss(self) -> bool:
        return is_loss(self.kind, self.old)

    @property
    def lineage(self) -> "list[Change]":
        """List the nodes from the root down to this one."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]

    @property
    def undone(self) -> "Change":
        """Return the change that leads back from the result to the original."""
        parent = self.parent.undone if self.parent else None
        return Change(parent, self.identity, self.new_key, self.old_key, self.new, self.old, self.is_move)

    @property
    def old_path(self) -> Path:
        return tuple(node.old_key for node in self.lineage if node.old_key is not None)

    @property
    def path(self) -> Path:
        """Return the path in the result, or in the original for a node that is lost."""
        if self.new is ABSENT:
            return self.old_path
        return tuple(node.new_key for node in self.lineage if node.new_key is not None)


def changes_in(run: Run) -> "Changes | None":
    """Return a run's changes, or None if it has no real result, or if a controller decides it and not the ops."""
    if run.controller or run.result is ABSENT or run.case.source.is_made_up:
        return None
    return Changes(run.timeline)


def changes_between(old: Json, new: Json, renames: Mapping[str, str]) -> Iterator[Change]:
    """Yield the changes between two documents that no run connects. Elements are matched by name, or by a new name."""
    return iter(Changes(Timeline(old, operations([raw_op("replace", "", new)])), renames))


def remover(timeline: Timeline, lost: Change) -> int:
    """Return the op that kept a node of another document out of a timeline's result, or 0 if none did."""
    assert lost.parent
    nodes = lost.lineage
    parent = identify(timeline.result, lost.parent.path)
    for step in reversed(timeline.steps):
        for effect in step.effects:
            depth = len(effect.identity)
            if effect.kind not in (REMOVED, OVERWRITTEN) or step.stays_in_array or depth >= len(nodes):
                continue
            if effect.identity[: len(parent)] != parent[:depth]:
                continue
            if depth > len(parent) and isinstance(lost.old_key, str) and effect.identity[-1] != lost.old_key:
                continue
            is_taken = _holds(effect.old, nodes[depth:], is_exact=True)
            if is_taken and not _holds(effect.new, nodes[depth:], is_exact=True):
                return step.number
    return 0


def has_version_of(document: Json, lost: Change) -> bool:
    """Tell whether a document has a node that another has lost, perhaps with another value."""
    return _holds(document, lost.lineage, is_exact=True)


class Changes:
    """The differences between a timeline's original and its result. What no op has touched is never looked at."""

    def __init__(self, timeline: Timeline, renames: Mapping[str, str] | None = None) -> None:
        self.timeline, self._renames = timeline, renames
        self._writes: dict[Identity, list[tuple[int, Effect]]] = defaultdict(list)
        self._moves: dict[Identity, dict[str | int, int]] = defaultdict(dict)
        """For each list, the last op that moved each element within it."""
        self._overwriters: dict[Identity, tuple[int, int]] = {}
        """For an item that a move wrote over, as some engines do, that op and the id of the item that it moved."""
        for step in timeline.steps:
            if step.kind == "move":
                self._note_overwrite(step)
            if step.kind == "move" and step.stays_in_array:
                identity = step.effects[0].identity
                self._moves[identity[:-1]][identity[-1]] = step.number
                continue
            for effect in step.effects:
                if effect.kind != READ:
                    self._writes[effect.identity].append((step.number, effect))

    def _note_overwrite(self, move: Step) -> None:
        """Record a move that wrote over another item of its own list."""
        source, target = move.source, move.target
        if not source or not target or target.kind != OVERWRITTEN:
            return
        *array, moved = source.identity
        if isinstance(moved, int) and target.identity[:-1] == tuple(array):
            self._overwriters[target.identity] = move.number, moved

    def __iter__(self) -> Iterator[Change]:
        """Yield the changes one by one, from the top of the document."""
        root = Change(None, (), None, None, self.timeline.original, self.timeline.result)
        return self._within(root, is_rewritten=False)

    @cached_property
    def may_lose(self) -> bool:
        """Tell whether any op removed something, or wrote over an object or a list."""
        return any(
            effect.kind == REMOVED or (effect.kind == OVERWRITTEN and isinstance(effect.old, CONTAINERS))
            for writes in self._writes.values()
            for _, effect in writes
        )

    def in_order(self, changes: Sequence[Change]) -> list[Change]:
        """Put losses first. Then come the changes that patches made, and last those that transformers made."""
        timeline = self.timeline
        has_transformer = any(each.numbers and each.stage.type == "transformer" for each in timeline.sections)

        def rank(change: Change) -> tuple[bool, bool, bool]:
            is_routine = has_transformer and timeline.section_of(self.op_of(change)).stage.type == "transformer"
            return not change.is_loss, is_routine, change.kind != "new"

        return sorted(changes, key=rank)

    def op_of(self, change: Change) -> int:
        """Return the number of the op that took a lost node away, or that last wrote or moved any other."""
        mover = self._moves.get(change.identity[:-1], {}).get(change.identity[-1], 0) if change.is_move else 0
        nodes = change.lineage
        writes = [(*write, depth) for depth, node in enumerate(nodes) for write in self._writes.get(node.identity, ())]
        writes.sort(key=lambda write: write[0], reverse=True)
        if change.kind != "lost":
            # A null that an engine pads a list with has no effect of its own, but its id names the op.
            padder = maker(int(change.identity[-1])) if isinstance(change.new_key, int) else None
            return max(writes[0][0] if writes else 0, padder or 0, mover)
        taker = writes[0][0]
        if len(writes) > 1:
            takers = (n for n, effect, depth in writes if effect.kind != INSERTED and _holds(effect.old, nodes[depth:]))
            taker = next(takers, taker)
        if isinstance(change.old_key, int) and any(depth < len(nodes) - 1 for _, _, depth in writes):
            # Its list was written anew, so the element may have gone later, under another id.
            return max(taker, self._takers.get((change.identity[:-1], known_by(change.old)), 0))
        return taker

    def last_op_inside(self, change: Change) -> int:
        """Return the last op that wrote inside a node, or 0 if none did."""
        return self._last_inside.get(change.identity, 0)

    @cached_property
    def _last_inside(self) -> dict[Identity, int]:
        ordered = sorted(self._writes.items(), key=lambda pair: pair[1][-1][0])
        return {node[:depth]: writes[-1][0] for node, writes in ordered for depth in range(len(node))}

    @cached_property
    def _takers(self) -> dict[tuple[Identity, object], int]:
        """Map a list and an element's name to the last op that took such an element out of that list."""
        return {
            (effect.identity[:-1], known_by(effect.old)): step.number
            for step in self.timeline.steps
            for effect in step.effects
            if effect.kind in (REMOVED, OVERWRITTEN) and effect.index is not None and not step.stays_in_array
        }

    def _within(self, node: Change, is_rewritten: bool) -> Iterator[Change]:
        """Yield the changes at or below a node. Below one that an op wrote whole, ids say nothing of the original."""
        old, new = node.old, node.new
        is_rewritten = is_rewritten or node.identity in self._writes
        if isinstance(old, dict) and isinstance(new, dict):
            children = _members(node)
        elif isinstance(old, list) and isinstance(new, list):
            children = self._elements(node, is_rewritten)
        else:
            if not equal(old, new):
                yield node
            return
        for child in children:
            if child.is_move:
                yield child
            else:
                yield from self._within(child, is_rewritten)

    def _elements(self, node: Change, is_rewritten: bool) -> Iterator[Change]:
        """Yield the elements of a list that may differ: first those that are lost, and then those of the result."""
        old, new = node.old, node.new
        if equal(old, new):
            return
        ids = ids_of(new)
        known = with_new_names(old, new, self._renames) if self._renames else old
        sources, suspects, placed = paired_by_value(known, new) if is_rewritten else self._paired_by_id(node)
        # An element that was taken out, and then put in again, is neither lost nor new.
        gone: dict[object, list[int]] = defaultdict(list)
        arrivals = [j for j in suspects if sources[j] < 0]
        if len(new) - len(arrivals) < len(old):
            for i in filterfalse(set(sources).__contains__, reversed(range(len(old)))):
                gone[known_by(old[i])].append(i)
            for j in arrivals:
                if alike := gone.get(known_by(new[j])):
                    sources[j] = alike.pop()
                    placed.add(j)
        lost = {i for alike in gone.values() for i in alike}
        placed |= pair_edited_scalars(old, new, sources, lost, [j for j in arrivals if sources[j] < 0])
        for i in sorted(lost):
            yield Change(node, (*node.identity, i), i, None, old[i], ABSENT)
        reordered = placed & out_of_order(sources) if placed else set()
        for j in sorted([*suspects, *reordered.difference(suspects)]):
            identity, i = (*node.identity, ids[j]), sources[j]
            if i < 0:
                yield Change(node, identity, None, j, ABSENT, new[j])
                continue
            if j in reordered:
                yield Change(node, identity, i, j, old[i], new[j], is_move=True)
            yield Change(node, identity, i, j, old[i], new[j])

    def _paired_by_id(self, node: Change) -> ListPairing:
        """Pair the elements of a list by their ids. One that gave way to an element with another name has no pair."""
        old, new, ids = node.old, node.new, ids_of(node.new)
        sources = list(ids)
        before = old
        if not isinstance(ids, range):
            before = [old[i] if i >= 0 else ABSENT for i in sources]
        suspects = list(compress(count(), map(is_not, before, new)))
        for j in suspects:
            is_replaced = sources[j] >= 0 and (*node.identity, sources[j]) in self._writes
            if is_replaced and name_key(before[j]) and not is_kin(new[j], before[j]):
                sources[j] = -1
            number, moved_id = self._overwriters.get((*node.identity, ids[j]), (0, 0))
            if number and number == self._writes[(*node.identity, ids[j])][-1][0]:
                sources[j] = moved_id
        moved = self._moves.get(node.identity)
        return ListPairing(sources, suspects, {j for j, i in enumerate(ids) if i in moved} if moved else set())


def _members(node: Change) -> Iterator[Change]:
    """Yield the members of an object that may differ."""
    old, new = node.old, node.new
    for key, value in old.items():
        if (now := new.get(key, ABSENT)) is not value:
            yield Change(node, (*node.identity, key), key, None if now is ABSENT else key, value, now)
    for key, value in new.items():
        if key not in old:
            yield Change(node, (*node.identity, key), None, key, ABSENT, value)


def _holds(value: Json, nodes: Sequence[Change], *, is_exact: bool = False) -> bool:
    """Tell whether a value is a version of the first of some nodes, and has the others below it.

    With `is_exact`, the last node must be equal if it is a list or an object that has no name to be known by.
    """
    first, *below = nodes
    is_element = isinstance(first.old_key, int)
    if value is ABSENT or (is_element and not may_be_same(first.old, value)):
        return False
    if not below:
        is_nameless = is_element and isinstance(value, CONTAINERS) and not name_key(first.old)
        return equal(first.old, value) if is_exact and is_nameless else True
    if isinstance(below[0].old_key, str):
        return _holds(at(value, below[0].old_key), below, is_exact=is_exact)
    return isinstance(value, list) and any(_holds(element, below, is_exact=is_exact) for element in value)
