"""Which parts of a JSON value belong to a Secret, and marking them. `secrets.py` does this for a whole case."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from jpdebug.case.case import NAMES_DATA, has_secret_word
from jpdebug.engine.syntax import MEMBERS
from jpdebug.model.objects import is_secret_kind
from jpdebug.model.schema import shape_of
from jpdebug.model.values import (
    ABSENT,
    Hidden,
    HiddenNumber,
    HiddenString,
    Json,
    Path,
    at,
    children,
    is_number,
    map_scalars,
    number_text,
)
from jpdebug.text.source import SECRET_SIGNS

_PUBLIC = ("apiVersion", "kind", "type", "immutable", "metadata")
_PATCH_TEXTS = ("patch", "templatePatch", "patchesJson6902")


def may_spell_secret(text: str, *, is_for_secret: bool) -> bool:
    """Tell whether the text of a patch may hold a Secret's value. `is_for_secret` says that it may be aimed at one."""
    return bool(re.search(SECRET_SIGNS, text) or (is_for_secret and re.search(NAMES_DATA, text)))


def has_secret(value: Json) -> bool:
    return next(secrets_in(value, ()), None) is not None


def secrets_in(value: Json, path: Path) -> Iterator[Path]:
    """Yield the path of each Secret, entry of a secretGenerator and patch for a Secret, in document order."""
    has_content = is_secret_kind(at(value, "kind")) and any(key in value for key in ("data", "stringData", "metadata"))
    if has_content or path[-2:-1] == ("secretGenerator",):
        yield path
    elif at(value, "kind") == "SecretList":
        yield from ((*path, "items", index) for index, _ in children(at(value, "items")))
    else:
        lists_patches = path[-1:] == ("patchesStrategicMerge",)
        for key, child in children(value):
            if (lists_patches or key in _PATCH_TEXTS) and _is_patch_for_secret(child, at(value, "target")):
                yield (*path, key)
            elif isinstance(child, dict | list):
                yield from secrets_in(child, (*path, key))


def _is_patch_for_secret(patch: Json, target: Json) -> bool:
    """Tell whether an inline patch, as Flux and Argo CD have them, may spell out a Secret's value."""
    if is_secret_kind(at(target, "kind")):
        return True  # whatever its paths and its shape
    is_for_secret = isinstance(target, dict) and has_secret_word(target)
    return isinstance(patch, str) and may_spell_secret(patch, is_for_secret=is_for_secret)


def hide_within(value: Json, whole: bool = False) -> Json:
    """Hide the Secrets that a value holds. With `whole`, the value itself is taken for one."""
    if value is ABSENT:
        return value
    if whole and not isinstance(value, dict):
        return hide_all(value)
    return _hide_at(value, [()] if whole else list(secrets_in(value, ())))


def _hide_at(value: Json, paths: list[Path]) -> Json:
    """Hide the Secrets at these paths, which are in document order. Each container on the way is copied once."""
    if not paths:
        return value
    if not paths[0]:
        return hide_below(value, ())
    copy = value.copy()
    for key, below in groupby(paths, itemgetter(0)):
        copy[key] = _hide_at(value[key], [path[1:] for path in below])
    return copy


def hide_below(value: Json, path: tuple[str, ...]) -> Json:
    """Hide all of a node at a path inside a Secret, unless the path is known to be public."""
    if not _is_public(path):
        return hide_all(value)
    if isinstance(value, dict):
        return {key: hide_below(child, (*path, key)) for key, child in value.items()}
    if not path:
        return hide_all(value)
    if isinstance(value, list):
        return [hide_below(child, (*path, "-")) for child in value]
    return value


@lru_cache(1024)  # Secrets share most of their paths
def _is_public(path: tuple[str, ...]) -> bool:
    """Tell whether a path leads to a field of a Secret's header. Any other may hold data that is wrongly indented."""
    if path and (path[0] not in _PUBLIC or any("last-applied" in token for token in path)):
        return False
    shape = shape_of({"apiVersion": "v1", "kind": "Secret"})
    for token in path:
        if shape:
            shape = shape.items or shape.member(token)
    return shape is not None


def hide_all(value: Json) -> Json:
    """Mark every string and number in a value."""

    def mark(scalar: Json) -> Json:
        if isinstance(scalar, Hidden):
            return scalar
        if isinstance(scalar, str):
            return HiddenString(scalar)
        return HiddenNumber(number_text(scalar)) if is_number(scalar) else scalar

    return hide_run_on_keys(map_scalars(value, mark))


def hide_run_on_keys(value: Json, *, nested: bool = True) -> Json:
    """Hide each key that has no value. With a quote or a space missing, `value:hunter2` becomes such a key."""
    if isinstance(value, list):
        return list(map(hide_run_on_keys, value))
    if not isinstance(value, dict):
        return value
    result = {}
    for key, child in value.items():
        is_run_on = child in (None, "") and key not in MEMBERS
        result[HiddenString(key) if is_run_on else key] = hide_run_on_keys(child) if nested else child
    return result
