"""Rewriting the ops on one array as if each index meant the element that its author saw there."""

from jpdebug.elements.guards import guard_at, tested_part
from jpdebug.engine.draft import index_of
from jpdebug.engine.machine import Machine
from jpdebug.engine.step import Step
from jpdebug.model import pointer
from jpdebug.model.finding import Edits
from jpdebug.model.operation import Operation, raw_op
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, Json, at, holds_hidden
from jpdebug.rules.support.shifts import Frame, is_named_in


class Rereading:
    """Runs the ops on the array alone as it rewrites them, so what it gives has been replayed."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._timeline = frame.evidence.timeline
        self._depth = len(frame.array)
        self._original = list(frame.elements)
        self._dialect = self._timeline.section_of(frame.since + 1).dialect
        self._machine = Machine(self._original, self._dialect)
        self._removed_as_written: set[tuple[object, int]] = set()
        self._tested: set[int] = set()
        self._guards: dict[int, Json] = {}
        self._is_plainly_sequential = False
        self._needs_a_secret = False
        self._edits: Edits = {}

    def edits(self) -> Edits:
        """None at all if the ops before the first failure make no sense when read so."""
        members: dict[Step, list[str]] = {}
        for use in self._frame.uses:
            members.setdefault(use.step, []).append(use.member)
        members |= {step: self._ends_here(step) for step in self._frame.failures}
        has_failed = False
        for step in sorted(members, key=lambda step: step.number):
            has_failed = has_failed or bool(step.failure)
            if not self._reread(step, members[step]):
                if not has_failed:
                    return {}
                self._edits.pop(step.number, None)
                self._guards.pop(step.number, None)
                break
        if self._needs_a_secret and not self._is_plainly_sequential:
            return {}  # With no guard, the new index would be doubted and "fixed" again.
        for number, test in self._guards.items() if not self._is_plainly_sequential else ():
            self._edits[number] = [test, *self._edits.get(number, [self._timeline.steps[number - 1].op.raw])]
        return self._edits

    def _ends_here(self, step: Step) -> list[str]:
        """With no effects to go by, a failed op is matched to the array by its text."""
        start = pointer.join(step.failure.path[: self._depth] if step.failure else ()) + "/"
        ends = ("from", "path") if step.kind in ("move", "copy") else ("path",)
        return [member for member in ends if (step.op.text(member) or "").startswith(start)]

    def _reread(self, step: Step, members: list[str]) -> bool:
        op, number = step.op, step.number
        if not members:
            return True
        raw, local, array = dict(op.raw), dict(op.raw), self._machine.draft.root
        is_derived = number in self._frame.evidence.derived  # so its indexes are right as they stand
        taken: int | None = None
        guarded = None
        for member in sorted(members):  # "from" before "path", as in a move
            tokens = pointer.split(raw[member])
            written = pointer.parse_index(tokens[self._depth])
            ends_here = len(tokens) == self._depth + 1
            is_place = ends_here and member == "path" and raw.get("op") in ("add", "move", "copy")
            if written is not None and not is_place and not is_derived:
                index = index_of(array, written) if written < len(self._original) else None
                if index is None:
                    return False
                if index != written:
                    guarded = guarded or self._guard(op, tokens, index, written)
                if raw.get("op") == "test":
                    self._tested.add(written)
                tokens[self._depth] = str(index - (taken is not None and taken < index))
                if ends_here and (raw.get("op") == "remove" or (raw.get("op"), member) == ("move", "from")):
                    taken = index
            elif written is not None and is_place and written > len(array) - (taken is not None):
                tokens[self._depth] = "-"
            raw[member], local[member] = pointer.join(tokens), pointer.join(tokens[self._depth :])
        if any(raw[member] != op.raw[member] for member in members):
            self._edits[number] = [raw]
        if guarded:
            self._guards[number] = guarded
        if taken is not None and (raw["op"] == "remove" or "path" not in members):
            self._removed_as_written.add((op.origin, taken))
        return self._run_locally(step, local, members)

    def _guard(self, op: Operation, tokens: list[str], index: int, element: int) -> Json:
        """Without a test, the rewritten index would be as doubtful as the old one."""
        array = self._machine.draft.root
        if (op.origin, index) in self._removed_as_written:
            self._is_plainly_sequential = True
        value = self._machine.draft.freeze(array[index])
        if op.text("op") == "test" or element in self._tested or is_named_in(op.comments, value):
            return None
        self._tested.add(element)
        root = shape_of(self._timeline.original)
        part = tested_part(array, index, root and root.at(*self._frame.array))
        self._needs_a_secret |= holds_hidden(at(value, *part))
        return guard_at((*tokens[: self._depth], index, *part), at(value, *part), self._dialect)

    def _run_locally(self, step: Step, local: Json, members: list[str]) -> bool:
        """A move or copy with one end outside the array is only a remove or an add to it."""
        if local.get("op") in ("move", "copy") and len(members) == 1:
            if members == ["path"]:
                local = raw_op("add", local["path"], step.target.new if step.target else None)
            elif local["op"] == "move":
                local = raw_op("remove", local["from"])
            else:
                return pointer.lookup(self._machine.draft.root, pointer.split(local["from"])) is not ABSENT
        return self._machine.apply(Operation(local)).failure is None
