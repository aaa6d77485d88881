"""Keeping later ops on their elements when ops are put in before them."""

from collections.abc import Sequence

from jpdebug.elements.guards import Guards
from jpdebug.engine.dialects import Dialect
from jpdebug.engine.draft import Draft, find, identify, ids_of, index_of
from jpdebug.engine.machine import Machine
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import INSERTED, OVERWRITTEN, READ, REMOVED, Effect, Identity
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Edits
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json, Path


class _Lost(Exception):
    """An op's element is no longer there."""


def rebased(timeline: Timeline, after: int, raws: Sequence[Json], dialect: Dialect) -> Edits:
    """The later ops that must be respelled if `raws` run after so many ops. Refuses if one would lose its element."""
    document = timeline.after(after)
    inserted = Machine(document, dialect, len(timeline.ops) + 1)  # so that later ops give their elements the old ids
    for raw in raws:
        if inserted.apply(Operation(raw)).failure:
            raise InputError(f"the {dialect.name} engine would refuse this op")
    runs = _Runs(document, inserted, after + 1)
    edits = {}
    for number, op in enumerate(timeline.ops[after:], after + 1):
        stage, spoken, numbers, _ = timeline.section_of(number)
        if number in (numbers.start, after + 1):
            runs.speak(spoken)
        try:
            respelled = runs.follow(op)
        except _Lost:
            if stage.type != "json":
                continue  # its ops are worked out anew
            needed = op.text("from") or op.text("path")
            raise InputError(
                f"op {number} needs {needed} as it is, so nothing was written; step past that op, or change it first"
            ) from None
        if stage.type == "json" and respelled[-1] is not op.raw:
            edits[number] = respelled
    return edits


def _within(identity: Identity, ancestor: Identity) -> bool:
    return identity[: len(ancestor)] == ancestor


def _carried(identity: Identity, step: Step) -> Identity:
    source, target = step.source, step.target
    if source and target and _within(identity, source.identity):
        return target.identity + identity[len(source.identity) :]
    return identity


def _cuts(step: Step) -> list[Identity]:
    """The nodes whose values a step drops."""
    return [e.identity for e in step.effects if e.kind in (REMOVED, OVERWRITTEN) and e is not step.source]


class _Runs:
    """The later ops, run side by side without the new ops and with them."""

    def __init__(self, document: Json, inserted: Machine, first: int) -> None:
        self._old = Machine(document, first_number=first)
        self._new = Machine(inserted.draft.snapshot(), first_number=first)
        step = inserted.steps[-1]
        self._moved: dict[Identity, Identity] = {}
        """Where a node of the old run is in the new one."""
        self._replaced = set(_cuts(step))
        """Nodes of the old run whose elements are gone, though others may have the same ids."""
        if step.source and step.target:
            self._moved[step.source.identity] = step.target.identity

    def speak(self, dialect: Dialect) -> None:
        self._guards = Guards(dialect)
        self._old.speak(dialect)
        self._new.speak(dialect)

    def follow(self, op: Operation) -> list[Json]:
        """Run an op on both sides. Returns it as the new side needs it, after any guards."""
        try:
            raw, shifted = self._respelled(op)
        except _Lost:
            self._old.apply(op)
            self._new.skip(op)
            raise
        paths = shifted if op.text("op") != "test" else []
        document = self._new.draft.snapshot() if paths else ABSENT
        tests = [test for path in paths for test in self._guards.along(path, document)]
        old = self._old.apply(op)
        new = self._new.skip(op) if old.failure else self._new.apply(op.rewritten(raw))
        if new.failure or not all(map(self._agree, old.effects, new.effects)):
            raise _Lost
        self._guards.note(new)
        self._note(old, new)
        return [*tests, raw]

    def _agree(self, old: Effect, new: Effect) -> bool:
        """This catches the pointers that only some engines read, such as an index of -1."""
        return INSERTED in (old.kind, new.kind) or self._counterpart(old.identity) == new.identity

    def _note(self, old: Step, new: Step) -> None:
        if old.kind == "test" or not (self._moved or self._replaced):
            return
        is_copy = bool(old.source and old.source.kind == READ)
        old_cuts, new_cuts = _cuts(old), _cuts(new)

        def is_cut(identity: Identity, step: Step, cuts: list[Identity]) -> bool:
            is_taken = bool(step.source and not is_copy and _within(identity, step.source.identity))
            return not is_taken and any(_within(identity, cut) for cut in cuts)

        replaced = {each for each in self._replaced if not is_cut(each, old, old_cuts)}
        carried = {_carried(each, old) for each in self._replaced if _carried(each, old) != each}
        self._replaced = carried | {each for each in replaced if is_copy or _carried(each, old) == each}
        moved: dict[Identity, Identity] = {}
        for was, now in self._moved.items():
            if is_copy and _carried(was, old) != was:
                self._replaced.add(_carried(was, old))
            if is_cut(was, old, old_cuts):
                if not (old.target and old.target.kind == OVERWRITTEN and old.target.identity == was):
                    continue
            elif is_cut(now, new, new_cuts):
                self._replaced.add(was)
                continue
            moved |= {was: now} if is_copy else {_carried(was, old): _carried(now, new)}
        self._moved = moved

    def _counterpart(self, identity: Identity) -> Identity:
        moved = ((was, now) for was, now in self._moved.items() if _within(identity, was))
        return next((now + identity[len(was) :] for was, now in moved), identity)

    def _respelled(self, op: Operation) -> tuple[Json, list[Path]]:
        """With the nodes that it now reaches by another way."""
        old, new, kind = self._old.draft.root, self._new.draft.root, op.text("op")
        raw, shifted = op.raw, []
        for member in ("from", "path") if kind in ("move", "copy") else ("path",):
            if not pointer.is_valid(text := op.text(member) or ""):
                continue
            tokens = pointer.split(text)
            creates = member == "path" and kind in ("add", "move", "copy") and bool(tokens)
            was, node = pointer.reach(old, tokens[:-1] if creates else tokens)
            now, twin = self._found(identify(old, was), new)
            rest: Sequence[str | int] = tokens[len(was) :]
            if creates and len(rest) == 1 and isinstance(node, list):
                rest = [self._gap(identify(old, was), node, twin, tokens[-1])]
            elif creates and len(rest) == 1 and (home := self._moved.get((*identify(old, was), tokens[-1]))):
                if not isinstance(home[-1], str):
                    raise _Lost  # it would insert where it used to overwrite
                now, rest = self._found((*identify(old, was), tokens[-1]), new)[0], []
            if (respelled := pointer.join((*now, *rest))) != text:
                raw = {**raw, member: respelled}
                shifted += [now] if not (kind == "move" and member == "path") and now != was else []
            if kind == "move" and member == "from" and was and now and not rest:
                old, new = _without(self._old, was), _without(self._new, now)
        return raw, shifted

    def _found(self, identity: Identity, document: Json) -> tuple[Path, Json]:
        path, node = find(document, self._counterpart(identity))
        if node is ABSENT or any(_within(identity, each) and identity != each for each in self._replaced):
            raise _Lost
        return path, node

    def _gap(self, array: Identity, old: list[Json], new: Json, token: str) -> str | int:
        """An insert stays in front of the same element, or of the next one that is where it was."""
        index = pointer.parse_index(token)
        if not isinstance(new, list) or array in self._replaced:
            if token == "-" and isinstance(new, list):
                return token
            raise _Lost
        if index is None or index > len(old):
            return token
        staying = (each for each in ids_of(old)[index:] if (*array, each) not in self._moved)
        return next((place for each in staying if (place := index_of(new, each)) is not None), len(new))


def _without(machine: Machine, path: Path) -> Json:
    """A move's target is counted after its removal."""
    draft = Draft(machine.draft.snapshot())
    draft.write(Effect(REMOVED, path, path))
    return draft.root
