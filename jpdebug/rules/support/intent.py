"""Weighing the two readings of a shifted index: the array as it stands by then, or as its author saw it."""

from itertools import islice
from typing import Literal, TypeAlias

from jpdebug.elements.keys import is_kin
from jpdebug.model.effect import CREATED, INSERTED, OVERWRITTEN, REMOVED, maker
from jpdebug.model.values import ABSENT, Path, at, equal
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.shifts import Address, Frame, is_named_in, is_written_out

Reading: TypeAlias = Literal["doubtful", "deliberate"]
_Sign: TypeAlias = Literal["counts-shifts", "settled", "fills-in", "none", "stale", "said-stale"]
"""`counts-shifts` says that the author knows about shifting, and so speaks for the whole array."""


def weigh(frame: Frame) -> list[tuple[Address, Reading]]:
    """The uses of an index that find another element than it held at first."""
    evidence, scales = frame.evidence, _Scales(frame)
    signs: list[tuple[Address, _Sign]] = []
    counts_shifts = False
    for use in (use for use in frame.uses if use.step.number not in evidence.derived):
        # Once the author is known to count, only an op's own comment can say otherwise.
        if not (counts_shifts and len(signs) > 1) or (evidence.has_comments and use.step.op.comments):
            signs += [(use, sign)] if (sign := scales.sign(use)) else []
            counts_shifts = counts_shifts or sign == "counts-shifts"
    doubted = ["said-stale"]
    if not counts_shifts:
        doubted += ["stale"] if evidence.once(looks_generated) else ["stale", "none"]
    return [
        (use, "doubtful" if sign in doubted else "deliberate")
        for use, sign in signs
        if use.element is not None and sign != "settled" and use.step.kind != "test"
    ]


def looks_generated(evidence: Evidence) -> bool:
    """Whether the patch has a mark of a differ, which always counts shifts. No person turns one named element into its
    neighbour by renaming it, or keeps passing items from one container's list to another's."""
    for _, effect in evidence.changes(OVERWRITTEN):
        if effect.path[-1:] == ("name",) and len(effect.path) > 1 and isinstance(effect.path[-2], int):
            siblings = at(evidence.original, *effect.identity[:-2])
            if isinstance(siblings, list) and any(
                at(sibling, "name") == effect.new != effect.old for sibling in siblings[:200]
            ):
                return True
    crossings = (
        step
        for step, taken in evidence.changes(REMOVED)
        if step.kind == "move"
        and taken.identity[:-1] != step.effects[-1].identity[:-1]
        and _shape(taken.path) == _shape(step.effects[-1].path)
    )
    return len(list(islice(crossings, 2))) == 2


def _shape(path: Path) -> list[str | None]:
    return [key if isinstance(key, str) else None for key in path]


class _Scales:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._original = frame.elements
        self._removed_as_written: dict[int, object] = {}
        """For each index, the text whose op removed it. Another text's author may not know of that."""
        self._moved_as_written: set[int] = set()
        self._placed: dict[int, int] = {}
        """The index at which a move put an element."""
        self._tested: set[int] = set()

    def sign(self, use: Address) -> _Sign | None:
        """What one use shows. Call in order."""
        step, element = use.step, use.element
        if element is None:
            if step.kind == "move":
                self._placed[self._frame.element(step.effects[-1].identity[-1])] = use.position
            return "counts-shifts" if use.position > len(self._original) and is_written_out(use) else None
        sign = self._shifted(use, element) if element != use.position and is_written_out(use) else None
        if step.kind == "test":
            self._tested.add(element)
        elif not use.rest and (step.kind == "remove" or (step.kind, use.member) == ("move", "from")):
            if step.stays_in_array:
                self._moved_as_written.add(use.position)
            else:
                self._removed_as_written[use.position] = step.op.origin
        return sign

    def _shifted(self, use: Address, element: int) -> _Sign:
        step = use.step
        if use.position >= len(self._original) or self._removed_as_written.get(use.position, self) is step.op.origin:
            return "counts-shifts"
        if self._placed.get(element) == use.position or (
            step.kind == "move" and use.position in self._moved_as_written
        ):
            return "counts-shifts"
        found, meant = self._frame.value(element), self._original[use.position]
        effect = step.effects[0] if use.member == "from" else step.effects[-1]
        instead = at(meant, *use.rest)
        if step.kind == "test":
            return "settled" if equal(instead, effect.old) else "counts-shifts"
        if element in self._tested or equal(found, meant):
            return "settled"
        if comments := step.op.comments:
            if is_named_in(comments, meant):
                return "said-stale"
            if is_named_in(comments, found):
                return "settled"
        stated = step.op.member("value") if step.kind == "remove" else effect.new if step.kind != "move" else ABSENT
        if step.kind == "remove" and stated is not ABSENT and equal(stated, effect.old) != equal(stated, instead):
            return "counts-shifts" if equal(stated, effect.old) else "stale"
        if effect.kind == OVERWRITTEN and is_kin(stated, effect.old) != is_kin(stated, instead):
            return "counts-shifts" if is_kin(stated, effect.old) else "stale"
        needed = use.rest[:-1] if effect.kind in (CREATED, INSERTED) or step.kind == "add" else use.rest
        if at(meant, *needed) is ABSENT:
            return "counts-shifts"  # read the other way, the op would fail
        if use.position in self._tested:
            return "stale"
        if (made_by := maker(element)) is not None:
            # Filling in a new element is common. Undoing what the patch has just written is not.
            timeline = self._frame.evidence.timeline
            if made_by not in timeline.section_of(step.number).numbers:
                return "none"
            copied = timeline.steps[made_by - 1].kind != "add"
            return "none" if effect.kind in (OVERWRITTEN, REMOVED) and not copied else "fills-in"
        if effect.kind == OVERWRITTEN and equal(instead, effect.new) and not equal(effect.old, effect.new):
            return "counts-shifts"  # read the other way, the op would change nothing
        return "none"
