"""The fields that a kustomization may have, and what is wrong with one that kustomize cannot decode.

A layout is a type, a list that holds the layout of its entries, or a dict of members. The type `object` stands for
anything, and the member `*` for any name.
"""

from collections.abc import Iterator
from typing import Any

from jpdebug.kustomize.steps import TARGET_FIELDS, Problem, SettingPlace
from jpdebug.model.values import Json, Path, children, is_integer
from jpdebug.model.words import a, closest, listing


def _texts(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, str)


_MAP = {"*": str}
_SWITCHES = {"allowNameChange": bool, "allowKindChange": bool, "*": bool}
_PATCH = {"path": str, "patch": str, "target": _texts(*TARGET_FIELDS), "options": _SWITCHES}
_IMAGE = _texts("name", "newName", "newTag", "tagSuffix", "digest")
_OPTIONS = {"labels": _MAP, "annotations": _MAP, "disableNameSuffixHash": bool, "immutable": bool}
_GENERATOR = {
    **_texts("name", "namespace", "behavior", "env"),
    "literals": [str],
    "files": [str],
    "envs": [str],
    "options": _OPTIONS,
}
_FIELD_SPEC = _texts("group", "version", "kind", "path") | {"create": bool}
_LABELS = {
    "pairs": _MAP,
    "fields": [_FIELD_SPEC],
    **dict.fromkeys(("includeSelectors", "includeTemplates", "includeVolumeClaimTemplates"), bool),
}
_COPYING = _texts("delimiter", "encoding") | {"index": int, "create": bool}
_SOURCE = _texts("group", "version", "kind", "name", "namespace", "fieldPath") | {"options": _COPYING}
_DESTINATION = {"select": _PATCH["target"], "reject": [_PATCH["target"]], "fieldPaths": [str], "options": _COPYING}
KUSTOMIZATION: dict[str, Any] = {
    **_texts("apiVersion", "kind", "namespace", "namePrefix", "nameSuffix"),
    **{name: [str] for name in ("resources", "bases", "components", "crds", "configurations", "buildMetadata")},
    **{name: [str] for name in ("generators", "transformers", "validators", "patchesStrategicMerge")},
    **dict.fromkeys(("vars", "sortOptions", "helmGlobals", "helmCharts", "helmChartInflationGenerator"), object),
    **dict.fromkeys(("commonLabels", "commonAnnotations", "openapi"), _MAP),
    "metadata": _texts("name", "namespace") | {"labels": _MAP, "annotations": _MAP},
    "patches": [_PATCH],
    "patchesJson6902": [_PATCH],
    "labels": [_LABELS],
    "images": [_IMAGE],
    "imageTags": [_IMAGE],
    "replicas": [{"name": str, "count": int}],
    "replacements": [{"path": str, "source": _SOURCE, "sourceValue": str, "targets": [_DESTINATION]}],
    "configMapGenerator": [_GENERATOR],
    "secretGenerator": [_GENERATOR | {"type": str}],
    "generatorOptions": _OPTIONS,
}
_TYPE_NAMES = {str: "a string", bool: "true or false", int: "a whole number", list: "a list", dict: "an object"}


def field_problems(field: str, value: Json, place: SettingPlace) -> Iterator[Problem]:
    """Yield what kustomize would refuse in one field of a kustomization."""
    if field not in KUSTOMIZATION:
        yield _unknown((field,), place, KUSTOMIZATION, {})
    else:
        yield from _problems(value, KUSTOMIZATION[field], (field,), place, KUSTOMIZATION)


def entry_problem(field: str, entry: Json, place: SettingPlace) -> Problem | None:
    """Return the first thing that kustomize would refuse in one entry of a field."""
    layout = KUSTOMIZATION[field]
    if isinstance(layout, list):
        return next(_problems(entry, layout[0], (field, 0), place, KUSTOMIZATION), None)
    return next(field_problems(field, entry, place), None)


def _problems(value: Json, layout: Any, path: Path, place: SettingPlace, outer: dict[str, Any]) -> Iterator[Problem]:
    if value is None or layout is object:
        return
    wanted = layout if isinstance(layout, type) else type(layout)
    if not (is_integer(value) if wanted is int else isinstance(value, wanted)):
        message = f"{_title(path)} must be {_TYPE_NAMES[wanted]}, but is {a(value)}{_retyping(value, layout, path)}"
        yield Problem(message, place.location, "wrong-type", _subject(path))
        return
    for key, child in children(value):
        if wanted is list:
            yield from _problems(child, layout[0], (*path, key), place.below(key), outer)
        elif inner := _member(layout, str(key)) or layout.get("*"):
            yield from _problems(child, inner, (*path, key), place.below(key), layout)
        else:
            yield _unknown((*path, key), place.below(key), layout, outer)


def _member(layout: dict[str, Any], key: str) -> Any:
    """Find a member in any letter case, as kustomize does."""
    return layout.get(key) or next((inner for name, inner in layout.items() if name.lower() == key.lower()), None)


def _subject(path: Path) -> str:
    return ".".join(key for key in path if isinstance(key, str))


def _title(path: Path) -> str:
    if not path:
        return "a kustomization"
    if isinstance(path[-1], int):
        return f"an entry of {path[-2]}:"
    return "a target" if path[-1] == "target" else f"{path[-1]}:"


def _retyping(value: Json, layout: Any, path: Path) -> str:
    """Advise on a value of the wrong type. Only a file's name is quoted, since any other value may be a Secret."""
    if layout is _PATCH and isinstance(value, str) and "\n" not in value:
        return f"; write - path: {value}"
    if isinstance(layout, list):
        if path[-1] == "labels" and isinstance(value, dict) and "pairs" not in value:
            return "; put the labels under - pairs: instead"
        return "; begin each entry with a dash"
    if isinstance(layout, dict):
        return "; leave out the dash" if isinstance(value, list) and layout is not _PATCH else ""
    if not isinstance(value, dict | list):
        return "; put it in quotes" if layout is str else ""
    if path[-1] == "patch":
        return "; write patch: |"
    if path[0] == "patchesStrategicMerge":
        return "; an entry with path:, patch: or target: belongs under patches:, and an inline patch begins with - |"
    if str(path[-1]).endswith("Selector") or "literals" in path:
        return "; write it as KEY=VALUE"
    return ""


def _unknown(path: Path, place: SettingPlace, layout: dict[str, Any], outer: dict[str, Any]) -> Problem:
    key = str(path[-1])
    message = f"{_title(path[:-1])} has no field {key}"
    if advice := _moving(key, path[:-1], layout, outer):
        message += f"; {advice}"
    return Problem(message, place.location, "unknown-field", _subject(path))


def _moving(key: str, parent: Path, layout: dict[str, Any], outer: dict[str, Any]) -> str:
    """Advise on an unknown field, which is most often a known one at the wrong depth."""
    if key == "apiVersion" and "version" in layout:
        return "write its two parts as group: and version: instead"
    if key in ("op", "value") and layout is _PATCH:
        return "ops belong in the text under patch: |"
    if key == "targets" and layout is _PATCH:
        return "an entry has one target:, so repeat the entry for each"
    for name, inner in layout.items():
        members = inner[0] if isinstance(inner, list) else inner
        has_key = isinstance(members, dict) and key in members
        if has_key and (parent or members is _PATCH):
            owner = _title((name, 0) if isinstance(inner, list) else (name,))
            return f"it belongs to {owner} and is not indented far enough"
    if key in outer:
        return f"it is indented too far, so line it up with {_subject(parent).rpartition('.')[2]}: instead"
    if meant := closest(key, layout):
        return f"did you mean {meant}?"
    return f"its fields are {listing(layout, most=len(layout))}" if parent else ""
