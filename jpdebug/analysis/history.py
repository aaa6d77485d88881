"""Why: everything that happened to one node."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from jpdebug.engine.draft import find, identify
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead, Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import READ, Effect, Identity
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, Json, Path, equal

EventKind = Literal["made", "changed", "changed inside", "moved", "shifted", "removed", "read"]


class Anchor(NamedTuple):
    """A node, as it is known once so many ops have run."""

    step: int
    identity: Identity


class Event(NamedTuple):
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
        path, _ = pointer.reach(document := playhead.peek(number), tokens)
        if len(path) == len(tokens):
            return Anchor(number, identify(document, path))
    until = f" before op {timeline.stopped.number}, where the patch stops" if timeline.stopped else ""
    raise InputError(f"nothing is ever at {text}{until}")


def identities(timeline: Timeline, anchor: Anchor) -> list[Identity]:
    """The node's identity after each number of ops. It changes only where a move takes the node elsewhere."""
    trail = [anchor.identity] * (timeline.applied + 1)
    start = min(anchor.step, timeline.applied)
    for number in range(start, 0, -1):
        trail[number - 1] = _carried(timeline.steps[number - 1], trail[number], -1)
    for number in range(start + 1, len(trail)):
        trail[number] = _carried(timeline.steps[number - 1], trail[number - 1], 1)
    return trail


def extend_trail(trail: list[Identity], steps: Sequence[Step]) -> list[int]:
    """Carry `identities` on through more steps, and return those that change the node."""
    changing = []
    for step in steps:
        trail.append(_carried(step, trail[-1], 1))
        if any(_alters(effect, identity) for effect in step.effects for identity in trail[-2:]):
            changing.append(step.number)
    return changing


def _alters(effect: Effect, identity: Identity) -> bool:
    if effect.kind == READ or not _related(effect.identity, identity):
        return False
    below = identity[len(effect.identity) :]
    old, new = (value if value is ABSENT else find(value, below)[1] for value in (effect.old, effect.new))
    return effect.resizes or (old is not new if old is ABSENT or new is ABSENT else not equal(old, new))


def _carried(step: Step, identity: Identity, direction: int) -> Identity:
    if step.kind != "move" or not step.source:
        return identity
    start, end = [step.effects[0].identity, step.effects[-1].identity][::direction]
    return end + identity[len(start) :] if identity[: len(start)] == start else identity


def history(timeline: Timeline, anchor: Anchor) -> Iterator[Event]:
    trail, playhead = identities(timeline, anchor), Playhead(timeline)
    path, value = find(timeline.original, trail[0])
    exists = value is not ABSENT
    for step in timeline.steps[: timeline.applied]:
        before, after = trail[step.number - 1], trail[step.number]
        effects = (e for e in step.effects if e.kind != READ or len(e.identity) <= len(before))
        related = [e for e in effects if _related(e.identity, before) or _related(e.identity, after)]
        if related:
            effect = related[-1]
            if len(effect.identity) > len(after) and before == after:
                yield Event(step, "changed inside", path, path := _shifted(step, before, path), effect)
                continue
            old = _frozen(playhead, step.number - 1, before)[1] if exists else ABSENT
            new_path, new = _frozen(playhead, step.number, after)
            taken = step.effects[0].identity
            is_moved = step.kind == "move" and before[: len(taken)] == taken
            if kind := _kind(effect, is_moved, old, new):
                yield Event(step, kind, path, new_path, effect, old, new)
            path, exists = new_path, new is not ABSENT
        elif exists and (shifted := _shifted(step, before, path)) != path:
            yield Event(step, "shifted", path, shifted, step.effects[-1])
            path = shifted


def _frozen(playhead: Playhead, number: int, identity: Identity) -> tuple[Path, Json]:
    path, value = find(playhead.peek(number), identity)
    return path, playhead.draft.freeze(value)


def _related(a: Identity, b: Identity) -> bool:
    return a[: len(b)] == b[: len(a)]


def _kind(effect: Effect, is_moved: bool, old: Json, new: Json) -> EventKind | None:
    if old is ABSENT or new is ABSENT:
        return None if old is new else "made" if old is ABSENT else "removed"
    if effect.kind == READ:
        return "read"
    if is_moved:
        return "moved"
    return None if equal(old, new) else "changed"


def _shifted(step: Step, identity: Identity, path: Path) -> Path:
    for effect in step.effects:
        depth = len(effect.identity) - 1
        if depth < len(identity) and effect.identity[:-1] == identity[:depth] and effect.resizes:
            index, by = path[depth], 1 if effect.new is not ABSENT else -1
            if isinstance(index, int) and (effect.index or 0) <= index:
                path = (*path[:depth], index + by, *path[depth + 1 :])
    return path
