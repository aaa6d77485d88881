"""What every Kubernetes object has: a kind, a name, and an API group and version."""

import re
from functools import lru_cache

from jpdebug.model.values import ABSENT, Json, at

SECRET_KIND = r"(?i:s[ecr]{2,5}t{1,2}s?|opaque)"
"""The kind Secret, and slips such as Secert, Secrets and its type Opaque. A slip must not uncover the values."""


def is_kubernetes_object(value: Json) -> bool:
    return isinstance(at(value, "kind"), str) and ("apiVersion" in value or "metadata" in value)


def is_secret(value: Json) -> bool:
    return is_secret_kind(at(value, "kind")) or at(value, "stringData") is not ABSENT


def is_secret_kind(kind: Json) -> bool:
    return isinstance(kind, str) and _spells_secret(kind)


@lru_cache(256)  # every object of a large List asks
def _spells_secret(kind: str) -> bool:
    return bool(re.fullmatch(SECRET_KIND, kind))


def object_name(value: Json) -> str | None:
    """Return KIND/NAME, as --select takes it."""
    kind, name = at(value, "kind"), at(value, "metadata", "name")
    if not isinstance(kind, str):
        return None
    return kind if name is ABSENT else f"{kind}/{name}"


def items_of(value: Json) -> list[Json]:
    """Return the objects of a `kind: List`, or else the value itself."""
    kind, items = at(value, "kind"), at(value, "items")
    return items if isinstance(kind, str) and kind.endswith("List") and isinstance(items, list) else [value]


def group_of(value: Json) -> str:
    """Return an object's API group, such as apps. The core group, whose apiVersion is just v1, has no name."""
    return _api_version(value).rpartition("/")[0]


def version_of(value: Json) -> str:
    """Return an object's apiVersion without its group, or "" if it has none."""
    return _api_version(value).rpartition("/")[2]


def _api_version(value: Json) -> str:
    text = at(value, "apiVersion")
    return text if isinstance(text, str) else ""
