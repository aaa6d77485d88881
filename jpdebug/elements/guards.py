"""Guards: the `test` ops that make a patch fail when an index no longer leads to the element that it was written for.

Every guard that jpdebug puts into a user's patch comes from here.
"""

from collections.abc import Iterator, Sequence

from jpdebug.elements.keys import unique_key
from jpdebug.engine.dialects import Dialect, Quirk
from jpdebug.engine.draft import as_original, find, identify
from jpdebug.engine.machine import Machine
from jpdebug.engine.step import Step
from jpdebug.model.effect import CREATED, INSERTED, PADDED, Identity
from jpdebug.model.operation import Operation, raw_op
from jpdebug.model.pointer import join
from jpdebug.model.schema import Shape, shape_of
from jpdebug.model.values import ABSENT, Json, Path, at, holds_hidden


def is_testable(value: Json, dialect: Dialect) -> bool:
    """Tell whether a guard may hold this value. It never holds a Secret, nor a value that the engine cannot test."""
    if Quirk.CLUSTER_API_SUBSET in dialect.quirks or holds_hidden(value):
        return False
    if value is None:  # Some engines pass a test for null on a missing member, and others refuse it.
        return False
    return not Machine([value], dialect).apply(Operation(raw_op("test", "/0", value))).failure


def guard_at(path: Sequence[str | int], value: Json, dialect: Dialect) -> Json:
    """Return a test that this value is at this path, or None if no guard may hold the value."""
    if not is_testable(value, dialect):
        return None
    return raw_op("test", join(path), as_original(value))


def tested_part(siblings: Sequence[Json], index: int, shape: Shape | None, used: Path = ()) -> Path:
    """Choose what to test inside an element: its name, or if it has none, the part of it that the op uses."""
    key = unique_key(siblings[index], siblings, shape)
    return (key,) if key else used


class Guards:
    """Writes the guards for the ops of one patch, in order. A node that has been tested in its place is left out."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._tested: set[tuple[Identity, Path]] = set()

    def note(self, step: Step) -> None:
        """Take note of an op that the patch already has, in case it is a test."""
        if step.kind == "test":
            self._tested.update((effect.identity, effect.path) for effect in step.effects)

    def before(self, step: Step, document: Json) -> list[Json]:
        """Return the guards for an op, given the document as the op found it."""
        self.note(step)
        return [test for path in _nodes_used(step, document) for test in self.along(path, document)]

    def along(self, path: Path, document: Json) -> list[Json]:
        """Return a guard for each element on the way to a node."""
        tests = (self.of_element(path[: depth + 1], document, path[depth + 1 :]) for depth in _index_depths(path))
        return [test for test in tests if test]

    def of_element(self, path: Path, document: Json, used: Path = ()) -> Json:
        """Return the guard for one element, or None if it needs none or can have none."""
        array, index = path[:-1], int(path[-1])
        root = shape_of(document)
        tested = path + tested_part(at(document, *array), index, root and root.at(*array), used)
        node = identify(document, tested), tested
        if node in self._tested:
            return None
        self._tested.add(node)
        return guard_at(tested, at(document, *tested), self._dialect)

    def around(self, raws: Sequence[Json], document: Json, first_number: int) -> list[Json]:
        """Return new ops, each after its guards."""
        machine = Machine(document, self._dialect, first_number)
        guarded = []
        for raw in raws:
            before = machine.draft.snapshot()
            guarded += [*self.before(machine.apply(Operation(raw)), before), raw]
        return guarded


def _index_depths(path: Path) -> list[int]:
    return [depth for depth, key in enumerate(path) if isinstance(key, int)]


def _nodes_used(step: Step, document: Json) -> Iterator[Path]:
    """Yield the nodes that an op counts on. Something new counts on its parent, or on the element before it."""
    for effect in step.effects:
        if effect.kind == PADDED:
            continue
        is_new = effect.kind in (INSERTED, CREATED)
        path, node = find(document, effect.identity[:-1] if is_new else effect.identity)
        if node is ABSENT:
            continue
        adds_to_list = step.kind == "add" and effect.kind == INSERTED
        if adds_to_list and effect.index and effect.index < effect.length:
            path = (*path, effect.index - 1)
        yield path
