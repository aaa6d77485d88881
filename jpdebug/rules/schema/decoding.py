"""What the API server makes of a custom resource before it validates it."""

from typing import NamedTuple

from jpdebug.inputs.schemas import OWN_FIELDS
from jpdebug.model.values import Json, Path


class Pruned(NamedTuple):
    path: Path
    fields: Json
    """Those that the CRD does have at that place."""


def decoded(document: Json, root: Json) -> tuple[Json, list[Pruned]]:
    """The object with its defaults and without its nulls and unknown fields, and where the unknown ones were."""
    pruned: list[Pruned] = []

    def visit(value: Json, node: Json, path: Path, keeps_unknown: bool) -> Json:
        if value is None and not node.get("nullable"):
            value = node.get("default")
        keeps_unknown = keeps_unknown or bool(node.get("x-kubernetes-preserve-unknown-fields"))
        if isinstance(value, list) and isinstance(items := node.get("items"), dict):
            return [visit(item, items, (*path, index), keeps_unknown) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        fields, others = node.get("properties") or {}, node.get("additionalProperties")
        defaults = {key: field["default"] for key, field in fields.items() if field.get("default") is not None}
        result = {}
        for key, child in (defaults | value).items():
            field = fields.get(key, others)
            if key in OWN_FIELDS and node.get("x-kubernetes-embedded-resource"):
                result[key] = child
            elif isinstance(field, dict):
                child = visit(child, field, (*path, key), False)
                if child is not None or field.get("nullable"):
                    result[key] = child
            elif others is True or keeps_unknown or node.get("type") != "object":
                result[key] = child
            else:
                pruned.append(Pruned((*path, key), fields))
        return result

    return visit(document, root, (), False), pruned
