"""Marking the values of Kubernetes Secrets, so that whatever shows them shows the mask."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from jpdebug.case.case import NAMES_DATA, Case, is_secret, items_of
from jpdebug.case.sources import Controller
from jpdebug.engine.syntax import MEMBERS
from jpdebug.model import pointer
from jpdebug.model.errors import InputError
from jpdebug.model.operation import Location, Operation, raw_op
from jpdebug.model.values import (
    ABSENT,
    MASK,
    Hidden,
    HiddenNumber,
    HiddenString,
    Json,
    Path,
    at,
    children,
    encode,
    is_number,
    map_scalars,
    number_text,
    walk,
)
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch

_PUBLIC = ("apiVersion", "kind", "type", "immutable", "metadata")


def hide_secrets(case: Case) -> Case:
    case = _hide_own(case)
    return _hide_copies(case) if case.source.copied_secrets else case


def _hide_copies(case: Case) -> Case:
    """Hide each value that holds a piece of a Secret, unless the object's own file or patch spells it out."""
    own_mask = case.mask or (lambda op: op)
    merged = {value for stage in case.stages for _, value in walk(stage.value) if isinstance(value, str)}

    def hide(scalar: Json) -> Json:
        if isinstance(scalar, Hidden) or not (isinstance(scalar, str) or is_number(scalar)):
            return scalar
        text = scalar if isinstance(scalar, str) else number_text(scalar)
        return _hide(scalar) if _holds_any(text, case.source.copied_secrets) else scalar

    def hide_unless_merged(scalar: Json) -> Json:
        return scalar if isinstance(scalar, str) and scalar in merged else hide(scalar)

    def mask(op: Operation) -> Operation:
        if op.origin and not isinstance(op.origin, Patch) and op.member("value") is not ABSENT:
            hiding = hide if isinstance(op.origin, Location) else hide_unless_merged
            op = op.rewritten(op.changed("value", map_scalars(op.raw["value"], hiding)))
        return own_mask(op)

    if case.source.location(()) or not isinstance(case.document, dict):
        return case._replace(mask=mask)
    # No file holds this object, so it was first seen part of the way through the build.
    hidden = {
        key: map_scalars(child, hide) for key, child in case.document.items() if key not in ("apiVersion", "kind")
    }
    return case._replace(mask=mask, document=case.document | hidden)


def _holds_any(text: str, pieces: Collection[str]) -> bool:
    """A very short piece occurs anywhere by chance, so it counts only as a word of its own."""
    for piece in pieces:
        if piece in text and (len(piece) > 3 or re.search(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", text)):
            return True
        if len(text) > 3 and text in piece:  # a field of a file that the Secret holds
            return True
    return False


def _hide_own(case: Case) -> Case:
    if not case.may_hold_secrets:
        return case
    ops = [op for stage in case.stages for op in stage.written]
    merges = [stage.value for stage in case.stages if stage.value is not ABSENT]
    ops += [Operation(raw_op("add", "", value)) for value in merges]
    whole = any(at(op.raw, "path") == "/kind" and at(op.raw, "value") == "Secret" for op in ops)
    desired = case.source.drift.desired if case.source.drift else ABSENT
    whole = whole or any(is_secret(value) for value in (case.document, desired, *merges))
    whole = whole or any(patch.source.is_for_secret for patch in case.patches)
    whole = whole or any(map(_reviews_a_secret, case.every_text))
    places: set[Path] = {()} if whole else set(_secrets_in(case.document, ()))
    brought = [op for op in ops if b'"Secret"' in encode(op.raw) and any(True for _ in _secrets_in(op.raw, ()))]
    # Once an op adds a Secret or shifts the list around one, a path no longer says whether it leads into one.
    depth = max(map(len, places), default=0)
    unsure = bool(brought) or any(_reshapes(op, depth) for op in ops if places)
    unsure = unsure or case.source.shares_patch_with_secret or any(_is_for_a_secret(op, case) for op in ops)
    if not (places or unsure or any(True for _ in _secrets_in([desired, case.expect], ()))):
        return case
    source = case.source
    if source.drift:
        source = Controller(source.controller, source.drift._replace(desired=_hide_within(desired, whole)))
    return case._replace(
        document=_hide_within(case.document, whole),
        expect=_hide_within(case.expect, whole),
        source=source,
        mask=lambda op: op.rewritten(_hide_run_on_keys(_hide_in_op(op, case.document, places, unsure), nested=False)),
    )


def _is_for_a_secret(op: Operation, case: Case) -> bool:
    """Whether an op was written for a Secret, though it runs on another object."""
    member = (op.text("path") or "").split("/")[1:2]
    if member == ["data"] and at(case.document, "data") is ABSENT:
        return any(map(_holds_a_secret, case.texts))
    return member == ["stringData"]


@lru_cache(4)
def _holds_a_secret(parsed: Parsed) -> bool:
    return any(is_secret(item) for value in parsed.values for item in items_of(value))


@lru_cache(4)  # all the objects of a log ask this of one text
def _reviews_a_secret(parsed: Parsed) -> bool:
    return any(at(value, "request", "kind", "kind") == "Secret" for value in parsed.values)


def masked(value: Json) -> Json:
    """A copy that is safe to print as data."""
    if isinstance(value, dict):
        return {masked(key): masked(child) for key, child in value.items()}
    return list(map(masked, value)) if isinstance(value, list) else MASK if isinstance(value, Hidden) else value


def _hide_run_on_keys(value: Json, *, nested: bool = True) -> Json:
    """With a quote, a space or an = missing, text such as `value:hunter2` becomes a key that has no value."""
    if isinstance(value, dict):
        return {
            HiddenString(key) if child in (None, "") and key not in MEMBERS else key: (
                _hide_run_on_keys(child) if nested else child
            )
            for key, child in value.items()
        }
    return list(map(_hide_run_on_keys, value)) if isinstance(value, list) else value


def _secrets_in(value: Json, path: Path) -> Iterator[Path]:
    has_content = at(value, "kind") == "Secret" and any(key in value for key in ("data", "stringData", "metadata"))
    if has_content or path[-2:-1] == ("secretGenerator",):
        yield path
    elif at(value, "kind") == "SecretList":
        yield from ((*path, "items", index) for index, _ in children(at(value, "items")))
    else:
        for key, child in children(value):
            if isinstance(child, dict | list):
                yield from _secrets_in(child, (*path, key))


def _reshapes(op: Operation, depth: int) -> bool:
    ends = (op.text(member) or "" for member in ("path", "from") if op.member(member) is not ABSENT)
    return op.text("op") != "test" and any(end.count("/") <= depth for end in ends)


def _hide(value: Json) -> Json:
    def mark(scalar: Json) -> Json:
        if isinstance(scalar, Hidden):
            return scalar
        if isinstance(scalar, str):
            return HiddenString(scalar)
        return HiddenNumber(number_text(scalar)) if is_number(scalar) else scalar

    return _hide_run_on_keys(map_scalars(value, mark))


def _hide_below(value: Json, path: tuple[str, ...]) -> Json:
    """Hide all of a node at a path inside a Secret, unless the path is known to be public."""
    if (path and path[0] not in _PUBLIC) or any("last-applied" in token for token in path):
        return _hide(value)
    if isinstance(value, dict):
        return {key: _hide_below(child, (*path, key)) for key, child in value.items()}
    return value if path else _hide(value)


def _hide_within(value: Json, whole: bool = False) -> Json:
    if value is ABSENT or (whole and not isinstance(value, dict)):
        return value if value is ABSENT else _hide(value)
    return _hide_at(value, [()] if whole else list(_secrets_in(value, ())))


def _hide_at(value: Json, paths: list[Path]) -> Json:
    """The paths are in document order. Each container on the way is copied once."""
    if not paths or not paths[0]:
        return _hide_below(value, ()) if paths else value
    copy = value.copy()
    for key, below in groupby(paths, itemgetter(0)):
        copy[key] = _hide_at(value[key], [path[1:] for path in below])
    return copy


def _hide_in_op(op: Operation, document: Json, places: set[Path], unsure: bool) -> Json:
    raw, text = op.raw, op.text("path")
    if text is None:  # a merge patch, or an op too broken to say where it goes
        if isinstance(raw, dict):
            return {key: _hide_member(key, child) for key, child in raw.items()}
        return _hide(raw)
    tokens = pointer.split(text)
    reached, _ = pointer.reach(document, tokens)
    inside = next((length for length in range(len(reached) + 1) if reached[:length] in places), None)

    if inside is not None and "value" not in raw and re.search(r"\s\S", text):
        # A pointer cannot be masked, since ops are run and rewritten by it.
        raise InputError(f"{op.file}:{op.line}: the value has run into the path; check its indent and its colon")

    def hide(value: Json) -> Json:
        if inside is not None and pointer.is_valid(text):
            return _hide_below(value, tuple(tokens[inside:]))
        names_data = re.search(NAMES_DATA, text)
        if inside is not None or (names_data and (unsure or len(reached) < len(tokens) - 1)):
            return _hide(value)
        return _hide_within(value)

    pointers = ("op", "path", "from") if op.text("op") in ("move", "copy") else ("op", "path")
    return {key: child if key in pointers and _is_one_word(child) else hide(child) for key, child in raw.items()}


def _hide_member(key: str, value: Json) -> Json:
    is_spelling = key.lower() in ("op", "path", "from") and _is_one_word(value)
    return value if is_spelling else _hide_below(value, (key,))


def _is_one_word(member: Json) -> bool:
    """An op's name or pointer, into which no value has run."""
    return isinstance(member, str) and (member.startswith("/") or " " not in member)
