"""The stage of a merge patch, as kubectl or kustomize applies it, and telling one from a JSON Patch."""

from collections.abc import Sequence

from jpdebug.elements.diff import diff
from jpdebug.engine.dialects import RFC6902
from jpdebug.engine.stage import Stage, StageType
from jpdebug.model.operation import KINDS, Operation, raw_op
from jpdebug.model.pointer import join
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, Json, at
from jpdebug.model.words import closest
from jpdebug.stages.merge_ops import RefusalError, merge_ops
from jpdebug.stages.merge_origin import MergeOrigin, tied
from jpdebug.text.patch import Patch, Site, decline, is_op, other_format


class Merge(Stage):
    def __init__(self, type: StageType, value: Json = None, *, is_inferred: bool = False) -> None:
        super().__init__(dialect=RFC6902, follows=True)  # it finds items by key, wherever they have gone
        self.type, self.value, self.is_inferred = type, value, is_inferred

    def ops(self, document: Json) -> Sequence[Operation]:
        ops = self._ops(document)
        if ops and self.message and isinstance(origin := ops[0].origin, MergeOrigin):
            origin.file, origin.line = self.name, self.message.line
        return ops

    def _ops(self, document: Json) -> Sequence[Operation]:
        strategic = self.type == "strategic"
        try:
            raws = merge_ops(document, self.value, strategic=strategic)
        except RefusalError as refusal:  # there is no op called merge, so this one fails
            return [Operation(raw_op("merge", join(refusal.place)), MergeOrigin(self.patch, self.site, refusal))]
        return tied(raws, document, self.value, self.patch, self.site, strategic=strategic)

    def reading(self, patch: Patch) -> list[Stage]:
        values = patch.parsed.values or [{}]
        sites = [patch.site] if patch.site else [Site(document, ()) for document in range(len(values))]
        name = self.name or patch.name
        return [
            self.but(value=at(values, site.document, *site.path), site=site, patch=patch, name=name) for site in sites
        ]


class KustomizeMerge(Stage):
    type = "strategic"

    def __init__(self, patch: Patch, document: int, before: Json, after: Json, pointer: str) -> None:
        self.value, self.site = at(patch.parsed.values, document), Site(document, ())
        self._observed = self.value
        raws = [raw for raw in diff(before, after) if raw["op"] != "test"]
        ops = tied(raws, before, self.value, patch, self.site)
        super().__init__(ops, name=patch.name, patch=patch, pointer=pointer, dialect=RFC6902)

    def ops(self, document: Json) -> Sequence[Operation]:
        """Until the next build, a patch that a fix has changed is taken to merge as kubectl's would."""
        if self.value is self._observed:
            return self.written
        return (
            Merge("strategic" if shape_of(document) else "merge", self.value)
            .but(patch=self.patch, site=self.site)
            .ops(document)
        )

    def reading(self, patch: Patch) -> list[Stage]:
        return [self.but(patch=patch, value=at(patch.parsed.values, self.site.document))]


def stages_of(patch: Patch, document: Json, type: StageType | None, like: Stage | None = None) -> list[Stage]:
    """With no `type`, the patch's shape decides. A JSON Patch takes its dialect and so on from `like`."""
    values = patch.parsed.values
    bodies = values
    if patch.site:  # the body is the value itself, or the object around the ops
        number, path = patch.site
        bodies = [at(values, number, *path), at(values, number, *path[:-1])]
    for body in bodies:
        if format := other_format(body, document):
            decline(patch.name, format)
    is_merge = not (type or patch.site) and values and all(is_partial_document(value, document) for value in values)
    if type in (None, "json") and not is_merge:
        return (like or Stage()).reading(patch)
    from jpdebug.model.schema import shape_of

    return Merge(type or ("strategic" if shape_of(document) else "merge"), is_inferred=not type).reading(patch)


def is_partial_document(value: Json, document: Json) -> bool:
    """An object that is no attempt at an op, nor an envelope of such attempts."""
    if not isinstance(value, dict) or is_op(value):
        return False
    foreign = {key: child for key, child in value.items() if at(document, key) is ABSENT}
    wrapped = [at(child, 0) for child in foreign.values()] if len(value) == 1 else []
    if any(isinstance(item, dict) and _has_verb_and_pointer(item) for item in wrapped):
        return False
    lost_its_quotes = any(child is None and ":" in key for key, child in foreign.items())
    op_members = sum(closest(key, ("op", "path", "from", "value")) is not None for key in foreign)
    return not (op_members > 1 or lost_its_quotes or _has_verb_and_pointer(foreign))


def _has_verb_and_pointer(members: dict[str, Json]) -> bool:
    texts = [child for child in members.values() if isinstance(child, str)]
    return any(text.lower() in (*KINDS, "delete") for text in texts) and any(text.startswith("/") for text in texts)
