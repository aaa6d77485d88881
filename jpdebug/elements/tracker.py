"""Where did an element go? An identity is carried through moves, and an index through inserts and removes."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from jpdebug.engine.draft import ids_of, index_of
from jpdebug.engine.step import Step
from jpdebug.model.effect import INSERTED, Effect, Identity
from jpdebug.model.operation import Operation
from jpdebug.model.pointer import split
from jpdebug.model.values import Json, Path


def is_within(identity: Identity, ancestor: Identity) -> bool:
    """Tell whether a node is another node, or lies inside it."""
    return identity[: len(ancestor)] == ancestor


def ancestors(identities: Iterable[Identity]) -> set[Identity]:
    """Return every node that holds one of these, at any depth."""
    return {identity[:depth] for identity in identities for depth in range(len(identity))}


def transplanted(identity: Identity, source: Identity, target: Identity) -> Identity:
    """Return a node's identity once `source` has become `target`. A node outside `source` keeps its own."""
    if is_within(identity, source):
        return target + identity[len(source) :]
    return identity


def carried(identity: Identity, step: Step) -> Identity:
    """Return a node's identity after a step. Only a move changes it."""
    if step.has_moved:
        return transplanted(identity, step.effects[0].identity, step.effects[-1].identity)
    return identity


def carried_back(identity: Identity, step: Step) -> Identity:
    """Return the identity that a node had before a step."""
    if step.has_moved:
        return transplanted(identity, step.effects[-1].identity, step.effects[0].identity)
    return identity


def copy_made(identity: Identity, step: Step) -> Identity | None:
    """Return the identity of the copy that a step makes of a node, if it makes one."""
    if step.kind == "copy" and step.source and is_within(identity, step.source.identity):
        return transplanted(identity, step.source.identity, step.effects[-1].identity)
    return None


def shifted_index(index: int, resize: Effect) -> int:
    """Return an element's index after another element of its list is inserted or removed."""
    if resize.index is None or resize.index > index:
        return index
    return index + 1 if resize.kind == INSERTED else index - 1


def shifted_path(path: Path, identity: Identity, step: Step) -> Path:
    """Return a node's path after a step that leaves the node itself alone."""
    for effect in step.effects:
        depth = len(effect.identity) - 1
        if depth < len(identity) and effect.identity[:-1] == identity[:depth] and effect.resizes:
            index = path[depth]
            if isinstance(index, int):
                path = (*path[:depth], shifted_index(index, effect), *path[depth + 1 :])
    return path


class Whereabouts(NamedTuple):
    """Where an element is, and why."""

    now: int | None
    """Its index, or None if it has left the list."""
    causes: list[Step]
    """The steps that shifted, moved or removed it, in order."""


def whereabouts(index: int, resizes: Iterable[tuple[Step, Effect]]) -> Whereabouts:
    """Follow the element at an index through the inserts and removes of its list."""
    now: int | None = index
    removed: Identity | None = None
    causes: list[Step] = []
    for step, effect in resizes:
        if now is None:
            if effect.identity != removed:
                continue
            now = effect.index  # A move within the list, or a rejected message, puts it back.
        elif effect.index == now and effect.kind != INSERTED:
            now, removed = None, effect.identity
        elif (shifted := shifted_index(now, effect)) != now:
            now = shifted
        else:
            continue
        if not causes or causes[-1] is not step:
            causes.append(step)
    return Whereabouts(now, causes)


def index_after_removal(index: int, removed: int | None) -> int:
    """Return what an index becomes once the element at `removed` is out. A move counts its target in this way."""
    if removed is not None and removed < index:
        return index - 1
    return index


def index_without(elements: list[Json], index: int, is_dropped: Callable[[int], bool]) -> int:
    """Return what an index would be if some elements had never been in the list. `is_dropped` takes an element's id."""
    return index - sum(map(is_dropped, ids_of(elements)[:index]))


def index_before(followers: Iterable[int], elements: list[Json]) -> int:
    """Return the index that inserts before the first of these element ids that is in the list, or else at its end."""
    for follower in followers:
        if (index := index_of(elements, follower)) is not None:
            return index
    return len(elements)


def pointer_members(kind: str | None) -> Sequence[str]:
    """Return the members that hold the pointers of an op of this kind, in the order in which it follows them."""
    return ("from", "path") if kind in ("move", "copy") else ("path",)


def is_destination(kind: str | None, member: str) -> bool:
    """Tell whether a pointer ends at a place to put a value. An index there names a gap, and not an element."""
    return member == "path" and kind in ("add", "move", "copy")


def split_at_node(op: Operation, member: str) -> tuple[list[str], list[str]]:
    """Split a pointer into the tokens that lead to a node, and the place in that node at which the op puts a value."""
    tokens = split(op.text(member) or "")
    if is_destination(op.text("op"), member):
        return tokens[:-1], tokens[-1:]
    return tokens, []
