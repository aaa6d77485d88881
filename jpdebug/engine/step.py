"""The record of one op's run."""

from collections.abc import Iterator, Sequence

from jpdebug.engine.dialects import Quirk
from jpdebug.model.effect import INSERTED, OVERWRITTEN, PADDED, READ, REMOVED, Effect, Failure, Identity, Shift
from jpdebug.model.operation import Operation


class Step:
    """What one op did.

    A move has two effects, the removal and the arrival. A copy reads and then writes, and a test only reads.
    A failed op has none, except in a capture, where its effects take back those of its message.
    """

    __slots__ = ("effects", "failure", "kind", "number", "op", "quirks")

    def __init__(self, number: int, op: Operation) -> None:
        self.number = number
        self.op = op
        self.kind = ""
        """The op's name as the engine read it; empty if it was skipped or has none."""
        self.effects: tuple[Effect, ...] = ()
        self.quirks: tuple[Quirk, ...] = ()
        self.failure: Failure | None = None

    def of(self, op: Operation) -> "Step":
        """Return the same step, for an equal op that was read anew."""
        if op is self.op:
            return self
        copy = Step(self.number, op)
        copy.kind, copy.effects, copy.quirks = self.kind, self.effects, self.quirks
        return copy

    @property
    def target(self) -> Effect | None:
        """Return the effect at the op's path."""
        return self.effects[-1] if self.effects and not self.failure else None

    @property
    def source(self) -> Effect | None:
        """Return the effect at the place that a move or copy took from."""
        if self.kind in ("move", "copy") and len(self.effects) > 1 and self.effects[0].kind in (READ, REMOVED):
            return None if self.failure else self.effects[0]
        return None

    @property
    def has_moved(self) -> bool:
        """Tell whether this is a move that took a value from one place and put it in another."""
        return self.kind == "move" and self.source is not None

    @property
    def quirks_text(self) -> str:
        """Say how the engine departed from the RFC in this op."""
        return "; ".join(quirk.value for quirk in self.quirks)

    @property
    def stays_in_array(self) -> bool:
        """Tell whether this is a move that only changed an element's index."""
        effects = self.effects
        return len(effects) == 2 and effects[1].kind == INSERTED and effects[0].identity == effects[1].identity

    @property
    def shifts(self) -> list[Shift]:
        """Return the elements that changed index without being addressed."""
        resizes = [(effect, index) for effect in self.effects if effect.resizes and (index := effect.index) is not None]
        if self.stays_in_array:
            (effect, start), (_, end) = resizes
            ranges = [(effect, range(start + 1, end + 1), -1), (effect, range(end, start), 1)]
        else:
            ranges = [_pushed(effect, index) for effect, index in resizes]
        if not ranges:
            return []
        effect, moved, by = ranges[0]
        last = self.effects[-1]
        overwrites_sibling = last.kind == OVERWRITTEN and last.path[:-1] == effect.path[:-1]
        if overwrites_sibling and last.index is not None:  # some engines' move does this
            lost = last.index + 1
            ranges = [
                (effect, range(moved.start, lost), by),
                (effect, range(max(lost + 1, moved.start), moved.stop), by),
            ]
        return [Shift(effect.path[:-1], effect.identity[:-1], moved, by) for effect, moved, by in ranges if moved]


def _pushed(resize: Effect, index: int) -> tuple[Effect, range, int]:
    """Return an insert or a remove with the indexes that it shifts, and the direction."""
    if resize.kind == INSERTED:
        return resize, range(index, resize.length), 1
    return resize, range(index + 1, resize.length), -1


def writers(steps: Sequence[Step], identity: Identity) -> Iterator[tuple[Step, bool]]:
    """Yield the steps that brought a node's value here, latest first, and whether each wrote the node itself.

    The trail goes on through moves and copies, and ends at the op that held the value.
    """
    for step in reversed(steps):
        target = step.target
        if target is None or target.kind in (READ, REMOVED, PADDED):
            continue
        depth = len(target.identity)
        if identity[:depth] == target.identity:
            yield step, depth == len(identity)
            if step.source is None:
                return
            identity = step.source.identity + identity[depth:]
