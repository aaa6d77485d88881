"""Changes of which jpdebug only saw the two sides: a transformer's, or a snapshot's."""

from collections.abc import Sequence

from jpdebug.elements.diff import unguarded_diff
from jpdebug.engine.dialects import RFC6902
from jpdebug.engine.stage import Stage
from jpdebug.model.operation import Location, Operation, raw_op
from jpdebug.model.values import Json


def changes(before: Json, after: Json, where: Location, *, in_place: bool = False) -> list[Operation]:
    """Return the ops from one document to another, all with the same origin."""
    return [Operation(raw, where) for raw in unguarded_diff(before, after, in_place=in_place)]


class Observed(Stage):
    """A change of which jpdebug saw only the two sides, such as a transformer's."""

    type = "transformer"
    transformer = ""
    """In a build, the field of the kustomization that made the change, or "finishing" for what kustomize does last."""

    def __init__(self, name: str, ops: Sequence[Operation] = ()) -> None:
        super().__init__(ops, name=name, dialect=RFC6902)


class Snapshot(Observed):
    """A whole state in a capture. Its ops reset the document, so it has none where the replay agrees with it."""

    def __init__(self, state: Json, where: Location, *, is_claim: bool) -> None:
        super().__init__("snapshot", [Operation(raw_op("replace", "", state), where)])
        self.state, self._where = state, where
        self.is_claim = is_claim
        """It says what the state should be by now. A first snapshot, or a PUT, only sets it."""

    def ops(self, document: Json) -> Sequence[Operation]:
        return changes(document, self.state, self._where)
