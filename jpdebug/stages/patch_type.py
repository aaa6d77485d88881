"""Telling a merge patch from a JSON Patch."""

from jpdebug.engine.stage import Stage, StageType
from jpdebug.engine.syntax import MEMBERS
from jpdebug.model.operation import KINDS
from jpdebug.model.values import ABSENT, Json, at
from jpdebug.model.words import closest
from jpdebug.stages.merge import Merge, merge_type
from jpdebug.text.patch import Patch, decline, is_op, other_format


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
    is_unstated = type is None and patch.site is None
    is_inferred = is_unstated and bool(values) and all(is_partial_document(value, document) for value in values)
    if type in (None, "json") and not is_inferred:
        return (like or Stage()).reading(patch)
    return Merge(type or merge_type(document), is_inferred=is_inferred).reading(patch)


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
