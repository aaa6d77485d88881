"""The stage of a merge patch, as kubectl or kustomize applies it, and telling one from a JSON Patch."""

from collections.abc import Sequence
from functools import partial

from jpdebug.engine.dialects import RFC6902
from jpdebug.engine.stage import Stage, StageType
from jpdebug.engine.syntax import MEMBERS
from jpdebug.model.operation import KINDS, Operation, raw_op
from jpdebug.model.pointer import join
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, Json, at
from jpdebug.model.words import closest
from jpdebug.stages.merge_ops import MergeOp, RefusalError, placed_ops
from jpdebug.stages.merge_origin import MergeOrigin, find_places, replaces_list
from jpdebug.stages.observed import unguarded_diff
from jpdebug.text.patch import Patch, Site, decline, is_op, other_format


class Merge(Stage):
    """A JSON Merge Patch or a strategic merge patch, as kubectl applies it."""

    def __init__(self, type: StageType, value: Json = None, *, is_inferred: bool = False) -> None:
        super().__init__(dialect=RFC6902, follows=True)  # it finds items by key, wherever they have gone
        self.type = type
        self.value = value
        self.is_inferred = is_inferred

    def ops(self, document: Json) -> Sequence[Operation]:
        refusal = None
        try:
            ops = placed_ops(document, self.value, strategic=self.type == "strategic")
        except RefusalError as error:  # there is no op called merge, so this one fails
            ops, refusal = [MergeOp(raw_op("merge", join(error.place)), error.place, "")], error
        origin = MergeOrigin(ops, self.patch, self.site, refusal)
        if self.message:
            origin.file, origin.line = self.name, self.message.line
        return _operations(ops, origin)

    def reading(self, patch: Patch) -> list[Stage]:
        values = patch.parsed.values or [{}]
        sites = [patch.site] if patch.site else [Site(document, ()) for document in range(len(values))]
        name = self.name or patch.name
        return [
            self.but(value=at(values, site.document, *site.path), site=site, patch=patch, name=name) for site in sites
        ]


class KustomizeMerge(Stage):
    """A merge patch that kustomize has applied, whose ops come from the object before and after."""

    type = "strategic"

    def __init__(self, patch: Patch, document: int, before: Json, after: Json, pointer: str) -> None:
        self.value = self._observed = at(patch.parsed.values, document)
        self.site = Site(document, ())
        raws = unguarded_diff(before, after, partial(replaces_list, before, self.value))
        found = find_places(raws, before, self.value)
        ops = _operations(found, MergeOrigin(found, patch, self.site))
        super().__init__(ops, name=patch.name, patch=patch, pointer=pointer, dialect=RFC6902)

    def ops(self, document: Json) -> Sequence[Operation]:
        """Return the observed ops. Until the next build, a patch that a fix has changed merges as kubectl's would."""
        if self.value is self._observed:
            return self.written
        return Merge(_merge_type(document), self.value).but(patch=self.patch, site=self.site).ops(document)

    def reading(self, patch: Patch) -> list[Stage]:
        return [self.but(patch=patch, value=at(patch.parsed.values, self.site.document))]


def _operations(ops: Sequence[MergeOp], origin: MergeOrigin) -> list[Operation]:
    return [Operation(op.raw, origin, position) for position, op in enumerate(ops)]


def _merge_type(document: Json) -> StageType:
    return "strategic" if shape_of(document) else "merge"


def stages_of(patch: Patch, document: Json, type: StageType | None, like: Stage | None = None) -> list[Stage]:
    """Return a patch's stages. With no `type`, its shape decides. A JSON Patch takes its settings from `like`."""
    values = patch.parsed.values
    bodies = values
    if patch.site:  # the body is the value itself, or the object around the ops
        number, path = patch.site
        bodies = [at(values, number, *path), at(values, number, *path[:-1])]
    for body in bodies:
        if format := other_format(body, document):
            decline(patch.name, format)
    if type and type != "json":
        return Merge(type).reading(patch)
    is_unstated = type is None and patch.site is None
    if is_unstated and values and all(is_partial_document(value, document) for value in values):
        return Merge(_merge_type(document), is_inferred=True).reading(patch)
    return (like or Stage()).reading(patch)


def is_partial_document(value: Json, document: Json) -> bool:
    """Tell whether a value is an object that is no attempt at an op, nor an envelope of such attempts."""
    if not isinstance(value, dict) or is_op(value):
        return False
    foreign = {key: child for key, child in value.items() if at(document, key) is ABSENT}
    wrapped = [at(child, 0) for child in foreign.values()] if len(value) == 1 else []
    if any(isinstance(item, dict) and _has_verb_and_pointer(item) for item in wrapped):
        return False
    lost_its_quotes = any(child is None and ":" in key for key, child in foreign.items())
    op_members = sum(closest(key, MEMBERS) is not None for key in foreign)
    return not (op_members > 1 or lost_its_quotes or _has_verb_and_pointer(foreign))


def _has_verb_and_pointer(members: dict[str, Json]) -> bool:
    texts = [child for child in members.values() if isinstance(child, str)]
    return any(text.lower() in (*KINDS, "delete") for text in texts) and any(text.startswith("/") for text in texts)
