"""What kustomize changes in an object after each JSON patch: its annotations, and numbers such as 2.0."""

from collections.abc import Sequence

from jpdebug.elements.diff import unguarded_diff
from jpdebug.model.operation import Location, Operation, raw_op
from jpdebug.model.pointer import is_within, join
from jpdebug.model.values import ABSENT, Json, at, encode, is_integer, is_number, replaced, walk
from jpdebug.stages.observed import Observed

_ANNOTATIONS = ("metadata", "annotations")
_INTERNAL = ("internal.config.kubernetes.io/", "config.k8s.io/id", "kustomize.config.k8s.io/id")
_POSITIONAL = ("config.kubernetes.io/index", "config.kubernetes.io/path")
_MOST_EXACT = 2**53


class _WholeNumbers(Observed):
    """kustomize prints 2.0 as 2. The two are equal, so no diff would show that."""

    transformer = "finishing"

    def __init__(self, where: Location) -> None:
        super().__init__("whole numbers")
        self._where = where

    def ops(self, document: Json) -> Sequence[Operation]:
        found = [(path, value) for path, value in walk(document) if _is_whole_float(value)]
        return [Operation(raw_op("replace", join(path), int(float(value))), self._where) for path, value in found]


class AnnotationCleanup(Observed):
    """The stage in which kustomize tidies the annotations after a JSON patch."""

    transformer = "finishing"

    def __init__(self, where: Location, patch_ops: Sequence[Operation] = ()) -> None:
        super().__init__("annotations as text")
        self._where, self._patch_ops = where, patch_ops

    def ops(self, document: Json) -> Sequence[Operation]:
        return [Operation(raw, self._line_behind(raw["path"])) for raw in unguarded_diff(document, tidied(document))]

    def _line_behind(self, path: str) -> Location:
        """Find the op that wrote an annotation, since that is the line to edit. Without one, give the patch's entry."""
        for op in reversed(self._patch_ops):
            target = op.text("path")
            if op.text("op") in ("add", "replace") and target and is_within(path, target):
                return Location(op.file, op.line)
        return self._where


def whole_numbers(where: Location, ops: Sequence[Operation]) -> list[Observed]:
    """Return the stage that follows a JSON patch whose ops write a number such as 2.0."""
    has_one = any(_is_whole_float(value) for op in ops for _, value in walk(op.member("value")))
    return [_WholeNumbers(where)] if has_one else []


def _is_whole_float(value: Json) -> bool:
    if not is_number(value) or is_integer(value):
        return False
    return abs(float(value)) < _MOST_EXACT and float(value).is_integer()


def tidied(value: Json) -> Json:
    """Drop hidden annotations and an empty map of them, and turn the others into strings."""
    annotations = at(value, *_ANNOTATIONS)
    if not isinstance(annotations, dict | None):
        return value
    kept = {
        key: text if isinstance(text, str | dict | list) else encode(text).decode()
        for key, text in (annotations or {}).items()
        if not key.startswith(_INTERNAL) and key not in _POSITIONAL
    }
    return replaced(value, _ANNOTATIONS, kept or ABSENT)
