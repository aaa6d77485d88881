"""The history of one node: everything that the ops did to it."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from jpdebug.elements.tracker import carried, carried_back, is_within, shifted_path
from jpdebug.engine.draft import find, identify
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead, Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import READ, REMOVED, Effect, Identity
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, Json, Path, equal

EventKind = Literal["made", "changed", "changed inside", "moved", "shifted", "removed", "read"]


class Anchor(NamedTuple):
    """A node, as it is known once so many ops have run."""

    step: int
    identity: Identity


class Event(NamedTuple):
    """What one step did to a node."""

    step: Step
    kind: EventKind
    path_before: Path
    path_after: Path
    effect: Effect
    """What the op did, which may be to an ancestor or a descendant of the node."""
    old: Json = ABSENT
    new: Json = ABSENT


def anchor_of(timeline: Timeline, text: str) -> Anchor:
    """Find the node at a pointer in the result. If the result has none, look in the original, and then in between."""
    if not pointer.is_valid(text):
        raise InputError(f"{text} is not a JSON Pointer: it starts with / and writes ~ as ~0")
    tokens, playhead = pointer.split(text), Playhead(timeline)
    nearby = (s.number for s in timeline.steps if s.target and pointer.is_within(text, pointer.join(s.target.path)))
    for number in (timeline.applied, 0, *nearby):
        document = playhead.peek(number)
        path, _ = pointer.reach(document, tokens)
        if len(path) == len(tokens):
            return Anchor(number, identify(document, path))
    until = f" before op {timeline.stopped.number}, where the patch stops" if timeline.stopped else ""
    raise InputError(f"nothing is ever at {text}{until}")


def identities(timeline: Timeline, anchor: Anchor) -> list[Identity]:
    """Return the node's identity after each number of ops. Only a move changes it."""
    trail = [anchor.identity] * (timeline.applied + 1)
    start = min(anchor.step, timeline.applied)
    for number in range(start, 0, -1):
        trail[number - 1] = carried_back(trail[number], timeline.steps[number - 1])
    for number in range(start + 1, len(trail)):
        trail[number] = carried(trail[number - 1], timeline.steps[number - 1])
    return trail


def origins(timeline: Timeline, path: Path) -> Iterator[tuple[int, Path]]:
    """Yield the ops that wrote a node of the result, latest first, each with the node's path inside its value.

    A move only carries a value, so it is passed over. Last comes 0 with the path in the original, if the node is there.
    """
    identity = identify(timeline.result, path)
    for step in reversed(timeline.steps):
        target = step.target
        if step.kind == "move":
            identity = carried_back(identity, step)
        elif target and target.kind not in (READ, REMOVED) and is_within(identity, target.identity):
            inside, value = find(target.new, identity[len(target.identity) :])
            if value is not ABSENT:
                yield step.number, inside
    original, value = find(timeline.original, identity)
    if value is not ABSENT:
        yield 0, original


def extend_trail(trail: list[Identity], steps: Sequence[Step]) -> list[int]:
    """Carry `identities` on through more steps, and return those that change the node."""
    changing = []
    for step in steps:
        trail.append(carried(trail[-1], step))
        if any(_alters(effect, identity) for effect in step.effects for identity in trail[-2:]):
            changing.append(step.number)
    return changing


def history(timeline: Timeline, anchor: Anchor) -> Iterator[Event]:
    """Yield what each step did to a node, in order."""
    trail, playhead = identities(timeline, anchor), Playhead(timeline)
    path, value = find(timeline.original, trail[0])
    exists = value is not ABSENT
    for step in timeline.steps[: timeline.applied]:
        before, after = trail[step.number - 1], trail[step.number]
        effect = _last_effect_on(step, before, after)
        new_path = path
        if effect is None:
            if exists:
                new_path = shifted_path(path, before, step)
            if new_path != path:
                yield Event(step, "shifted", path, new_path, step.effects[-1])
        elif len(effect.identity) > len(after) and before == after:
            new_path = shifted_path(path, before, step)
            yield Event(step, "changed inside", path, new_path, effect)
        else:
            old = _node_after(playhead, step.number - 1, before)[1] if exists else ABSENT
            new_path, new = _node_after(playhead, step.number, after)
            is_moved = step.kind == "move" and is_within(before, step.effects[0].identity)
            if kind := _kind(effect, is_moved, old, new):
                yield Event(step, kind, path, new_path, effect, old, new)
            exists = new is not ABSENT
        path = new_path


def _last_effect_on(step: Step, before: Identity, after: Identity) -> Effect | None:
    """Return a step's last effect on a node, above it or inside it. Reading a part of the node does not count."""
    for effect in reversed(step.effects):
        if effect.kind == READ and len(effect.identity) > len(before):
            continue
        if _overlap(effect.identity, before) or _overlap(effect.identity, after):
            return effect
    return None


def _overlap(a: Identity, b: Identity) -> bool:
    """Tell whether one of two nodes is, or holds, the other."""
    return a[: len(b)] == b[: len(a)]


def _alters(effect: Effect, identity: Identity) -> bool:
    if effect.kind == READ or not _overlap(effect.identity, identity):
        return False
    if effect.resizes:
        return True
    below = identity[len(effect.identity) :]
    old, new = find(effect.old, below)[1], find(effect.new, below)[1]
    if old is ABSENT or new is ABSENT:
        return old is not new
    return not equal(old, new)


def _node_after(playhead: Playhead, number: int, identity: Identity) -> tuple[Path, Json]:
    path, value = find(playhead.peek(number), identity)
    return path, playhead.draft.freeze(value)


def _kind(effect: Effect, is_moved: bool, old: Json, new: Json) -> EventKind | None:
    if old is ABSENT:
        return None if new is ABSENT else "made"
    if new is ABSENT:
        return "removed"
    if effect.kind == READ:
        return "read"
    if is_moved:
        return "moved"
    return None if equal(old, new) else "changed"
