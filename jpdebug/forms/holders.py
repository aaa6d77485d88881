"""Whether a file with ops inside it only holds them, or is a merge patch that sets them in the document."""

import re
from collections.abc import Sequence
from functools import partial
from shlex import quote
from typing import Literal, NoReturn

from jpdebug.forms.hosts import dialect_of
from jpdebug.forms.patch_file import Found, open_whole
from jpdebug.model.errors import InputError
from jpdebug.model.objects import group_of, is_kubernetes_object, version_of
from jpdebug.model.pointer import split
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, Json, at, equal
from jpdebug.text.patch import is_op_list, parse_if_valid
from jpdebug.text.source import Source

Role = Literal["holder", "merge patch", "unclear"]

_TEXT_MEMBERS = {"metadata", "data", "stringData", "binaryData"}
_HOST_MEMBERS = {"patches", "patchesJson6902", "jsonPatches", "mutate", "kustomize"}
_ENVELOPE_MEMBER = r"(?i)patch|op(eration)?s?$|change|delta|diff|edit|update|body|payload|data|m(es)?sa?g"


def patches_for(documents: Sequence[Json], source: Source, found: list[Found]) -> list[list[Found]]:
    """Give for each document the op lists that were found, or the whole text if it is a merge patch for that one."""
    parsed = parse_if_valid(source) if found[0].pointer else None
    values = parsed.values if parsed else []
    places = [_place(each.pointer, len(values)) for each in found]
    patches = []
    for document in documents:
        roles = {_role(values[number], path, document) for number, path in places if number < len(values)}
        if roles <= {"holder"}:
            patches.append(found)
        elif roles == {"merge patch"}:
            patches.append([Found("", partial(open_whole, source))])
        else:
            patches.append([Found("", partial(_ask, source.name, found[0].pointer))])
    return patches


def is_same_object(value: Json, document: Json) -> bool:
    """Tell whether a patch has the document's kind, and gives no other API group or name."""
    kind, name = at(value, "kind"), at(value, "metadata", "name")
    if not isinstance(kind, str) or kind != at(document, "kind"):
        return False
    return not _names_other_group(value, document) and name in (ABSENT, at(document, "metadata", "name"))


def _names_other_group(value: Json, document: Json) -> bool:
    if not version_of(value):
        return False
    return not version_of(document) or group_of(value) != group_of(document)


def _place(pointer: str, values: int) -> tuple[int, list[str]]:
    """Split a pointer into the number of a top-level value and the path inside it."""
    path = split(pointer)
    return (int(path[0]), path[1:]) if values > 1 else (0, path)


def _role(value: Json, path: list[str], document: Json) -> Role:
    """Decide whether a value only holds the ops at a path, or is a merge patch that sets them in the document."""
    if not (path and isinstance(value, dict) and isinstance(document, dict)):
        return "holder"
    if is_kubernetes_object(document) and is_same_object(value, document):
        return "merge patch"
    if "kind" in value and value["kind"] != document.get("kind"):
        return "holder"
    if _names_other_group(value, document):
        return "holder"
    member = path[0]
    if member not in value:  # the ops are in a comment
        return "merge patch" if value.keys() & document.keys() else "holder"
    if _HOST_MEMBERS.intersection(path) and member not in _TEXT_MEMBERS:
        if dialect_of(document, "") and "kind" not in value:
            return "merge patch"
        if shape_of(document):  # no built-in kind has such a member, so this is an excerpt of a tool's file
            return "holder"
    if is_kubernetes_object(document) and member in _TEXT_MEMBERS and len(path) > 1:
        return "merge patch"
    if member in document:
        return "merge patch" if _has_place(document, path) else "unclear"
    changes_others = any(key in document and not equal(document[key], child) for key, child in value.items())
    return "unclear" if changes_others and not re.search(_ENVELOPE_MEMBER, member) else "holder"


def _has_place(document: Json, path: list[str]) -> bool:
    """Tell whether the document already has the member that holds the ops, or the list that they are in."""
    if len(path) == 1:  # an envelope's member may have the same name by chance
        return is_op_list(document[path[0]])
    for key in path:
        if isinstance(document, list):
            return True
        document = at(document, key)
    return document is not ABSENT


def _ask(name: str, pointer: str) -> NoReturn:
    raise InputError(
        f"{name} may be a merge patch, or a file that holds a JSON Patch; add one of these:",
        details=[
            "--type merge  to merge all of it into the document (or --type strategic)",
            f"--patch-at {quote(pointer)}  to run the ops inside it",
        ],
    )
