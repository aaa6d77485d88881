"""Keeping later ops on their elements when ops are put in before them."""

from collections.abc import Sequence

from jpdebug.elements.guards import Guards
from jpdebug.elements.tracker import (
    carried,
    copy_made,
    index_before,
    is_destination,
    is_within,
    pointer_members,
    transplanted,
)
from jpdebug.engine.dialects import Dialect
from jpdebug.engine.draft import Draft, find, identify, ids_of
from jpdebug.engine.machine import Machine
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import INSERTED, OVERWRITTEN, REMOVED, Effect, Identity
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Edits
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json, Path


class _ElementGone(Exception):
    """An op's element is no longer there."""


def rebased(timeline: Timeline, after: int, raws: Sequence[Json], dialect: Dialect) -> Edits:
    """Return the later ops that must change if `raws` run after so many ops. Refuse if one would lose its element."""
    document = timeline.after(after)
    inserted = Machine(document, dialect, len(timeline.ops) + 1)  # so that later ops give their elements the old ids
    for raw in raws:
        if inserted.apply(Operation(raw)).failure:
            raise InputError(f"the {dialect.name} engine would refuse this op")
    runs = _ParallelRuns(document, inserted, after + 1)
    edits = {}
    for number, op in enumerate(timeline.ops[after:], after + 1):
        stage, stage_dialect, numbers, _ = timeline.section_of(number)
        if number in (numbers.start, after + 1):
            runs.start_stage(stage_dialect)
        try:
            respelled = runs.follow(op)
        except _ElementGone:
            if stage.type != "json":
                continue  # its ops are worked out anew
            needed = op.text("from") or op.text("path")
            raise InputError(
                f"op {number} needs {needed} as it is, so nothing was written; step past that op, or change it first"
            ) from None
        if stage.type == "json" and respelled[-1] is not op.raw:
            edits[number] = respelled
    return edits


def _is_dropped(identity: Identity, step: Step) -> bool:
    """Tell whether a step removes or overwrites a node. One that it moves is not dropped."""
    if step.kind == "move" and step.source and is_within(identity, step.source.identity):
        return False
    drops = (effect for effect in step.effects if effect.kind in (REMOVED, OVERWRITTEN))
    return any(is_within(identity, effect.identity) for effect in drops)


class _ParallelRuns:
    """The later ops, run side by side without the new ops and with them."""

    def __init__(self, document: Json, inserted: Machine, first: int) -> None:
        self._old = Machine(document, first_number=first)
        self._new = Machine(inserted.draft.snapshot(), first_number=first)
        step = inserted.steps[-1]
        self._moved: dict[Identity, Identity] = {}
        """Where a node of the old run is in the new one."""
        self._replaced = {
            effect.identity
            for effect in step.effects
            if effect.kind in (REMOVED, OVERWRITTEN) and effect is not step.source
        }
        """Nodes of the old run whose elements are gone, though others may have the same ids."""
        if step.source and step.target:
            self._moved[step.source.identity] = step.target.identity

    def start_stage(self, dialect: Dialect) -> None:
        self._guards = Guards(dialect)
        self._old.speak(dialect)
        self._new.speak(dialect)

    def follow(self, op: Operation) -> list[Json]:
        """Run an op on both sides. Return it as the new side needs it, after any guards."""
        try:
            raw, shifted = self._respelled(op)
        except _ElementGone:
            self._old.apply(op)
            self._new.skip(op)
            raise
        paths = shifted if op.text("op") != "test" else []
        document = self._new.draft.snapshot() if paths else ABSENT
        tests = [test for path in paths for test in self._guards.along(path, document)]
        old = self._old.apply(op)
        new = self._new.skip(op) if old.failure else self._new.apply(op.rewritten(raw))
        if new.failure or not all(map(self._agree, old.effects, new.effects)):
            raise _ElementGone
        self._guards.note(new)
        if old.kind != "test":
            self._note(old, new)
        return [*tests, raw]

    def _agree(self, old: Effect, new: Effect) -> bool:
        """Tell whether an op reached the same node on both sides. A pointer such as /-1 may not have."""
        return INSERTED in (old.kind, new.kind) or self._in_new_run(old.identity) == new.identity

    def _note(self, old: Step, new: Step) -> None:
        """Bring the moved and the replaced nodes up to date, after an op has run on both sides."""
        replaced = {carried(node, old) for node in self._replaced if not _is_dropped(node, old)}
        replaced.update(copy for node in (*self._replaced, *self._moved) if (copy := copy_made(node, old)) is not None)
        moved = {}
        for was, now in self._moved.items():
            if _is_dropped(was, old):
                is_overwritten = old.target and old.target.kind == OVERWRITTEN and old.target.identity == was
                if not is_overwritten:
                    continue
            elif _is_dropped(now, new):
                replaced.add(was)
                continue
            moved[carried(was, old)] = carried(now, new)
        self._replaced, self._moved = replaced, moved

    def _in_new_run(self, identity: Identity) -> Identity:
        for was, now in self._moved.items():
            if is_within(identity, was):
                return transplanted(identity, was, now)
        return identity

    def _respelled(self, op: Operation) -> tuple[Json, list[Path]]:
        """Return an op as the new side needs it, with the nodes that it now reaches by another path."""
        old, new, kind = self._old.draft.root, self._new.draft.root, op.text("op")
        raw, shifted = op.raw, []
        for member in pointer_members(kind):
            text = op.text(member) or ""
            if not pointer.is_valid(text):
                continue
            tokens = pointer.split(text)
            creates = is_destination(kind, member)
            was, old_node = pointer.reach(old, tokens[:-1] if creates else tokens)
            identity = identify(old, was)
            now, new_node = self._found(identity, new)
            rest: Sequence[str | int] = tokens[len(was) :]
            if creates and len(rest) == 1:
                if isinstance(old_node, list):
                    rest = [self._gap(identity, old_node, new_node, tokens[-1])]
                elif destination := self._moved.get((*identity, tokens[-1])):
                    if not isinstance(destination[-1], str):
                        raise _ElementGone  # It would insert where it used to overwrite.
                    now, _ = self._found((*identity, tokens[-1]), new)
                    rest = []
            if (respelled := pointer.join((*now, *rest))) != text:
                raw = {**raw, member: respelled}
                if now != was and (kind, member) != ("move", "path"):
                    shifted.append(now)
            takes_node_away = (kind, member) == ("move", "from") and not rest
            if takes_node_away and was and now:
                old, new = _without(self._old, was), _without(self._new, now)
        return raw, shifted

    def _found(self, identity: Identity, document: Json) -> tuple[Path, Json]:
        """Find a node of the old run in the new run's document."""
        path, node = find(document, self._in_new_run(identity))
        if node is ABSENT or any(is_within(identity, each) and identity != each for each in self._replaced):
            raise _ElementGone
        return path, node

    def _gap(self, array: Identity, old: list[Json], new: Json, token: str) -> str | int:
        """Return the index that keeps an insert in front of the same element, or of the next one that has stayed."""
        if not isinstance(new, list) or (array in self._replaced and token != "-"):
            raise _ElementGone
        index = pointer.parse_index(token)
        if index is None or index > len(old):
            return token
        return index_before((each for each in ids_of(old)[index:] if (*array, each) not in self._moved), new)


def _without(machine: Machine, path: Path) -> Json:
    """Return a machine's document without one node, since a move's target is counted after its removal."""
    draft = Draft(machine.draft.snapshot())
    draft.write(Effect(REMOVED, path, path))
    return draft.root
