"""The one place where the Secrets of a case are masked.

`hide_secrets` marks them in a case, and `analysis.run.masked_run` runs the marked case. A marked value compares as
usual and travels with copies and moves, but `show`, `label` and f-strings give the mask for it. To put a whole value
in a report, use `as_data` or `as_text`. The text of a patch carries no marks, so ask `is_withheld` before showing it.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

from jpdebug.case.case import NAMES_DATA, SECRET_WORDS, Case, has_secret_word
from jpdebug.case.secret_values import (
    has_secret,
    hide_all,
    hide_below,
    hide_run_on_keys,
    hide_within,
    secrets_in,
)
from jpdebug.case.sources import Controller
from jpdebug.engine.stage import Stage
from jpdebug.model import pointer
from jpdebug.model.errors import InputError
from jpdebug.model.objects import is_secret, is_secret_kind, items_of
from jpdebug.model.operation import Location, Operation, place_of, raw_op
from jpdebug.model.values import (
    ABSENT,
    MASK,
    Hidden,
    Json,
    Path,
    at,
    encode,
    is_number,
    map_scalars,
    number_text,
    walk,
)
from jpdebug.text.parsed import Format, Parsed
from jpdebug.text.patch import Patch
from jpdebug.text.source import SECRET_SIGNS, Source
from jpdebug.text.writer import dump

_names_a_secret: WeakKeyDictionary[Source, bool] = WeakKeyDictionary()

Mask = Callable[[Operation], Operation]


class WithheldOp(Operation):
    """An op that is too broken to tell which part of it is a Secret's value, so reports do not spell it out."""

    __slots__ = ()


def hide_secrets(case: Case) -> Case:
    """Return the case with the Secrets in its documents marked, and with a `mask` that marks those in its ops."""
    case = _hide_own(case)
    if case.source.secret_variables:
        case = _hide_variables(case)
    return _hide_copies(case) if case.source.copied_secrets else case


def marked(case: Case, op: Operation) -> Operation:
    """Return an op as a run of the case would hold it."""
    return case.mask(op) if case.mask else op


def mask_for_messages(old: Mask | None, document: Json, messages: Sequence[Stage]) -> Mask | None:
    """Return the mask for a capture's new messages, in which a Secret may arrive or move at any time."""
    if not (old or has_secret_word([op.raw for stage in messages for op in stage.written])):
        return None
    fresh = hide_secrets(Case(document, messages)).mask
    if old and fresh:
        return lambda op: fresh(old(op))
    return old or fresh


def as_data(case: Case, value: Json) -> Json:
    """Return a value from a run of the case as data that is safe to print."""
    return masked(value) if case.hides_secrets else value


def as_text(case: Case, value: Json, format: Format) -> str:
    """Return a value from a run of the case as JSON or YAML that is safe to print."""
    return dump(as_data(case, value), format).decode().removesuffix("\n")


def masked(value: Json) -> Json:
    """Return a copy in which the mask stands for each marked key and value."""
    if isinstance(value, dict):
        return {masked(key): masked(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(masked, value))
    return MASK if isinstance(value, Hidden) else value


def is_withheld(case: Case, patch: Patch, show_secrets: bool) -> bool:
    """Tell whether a patch's text may hold a Secret, even another object's, and so must not be shown."""
    if show_secrets:
        return False
    source = patch.source
    if source not in _names_a_secret:
        may_name = any(map(source.mentions, (*SECRET_WORDS, "ECRET", "kind")))
        _names_a_secret[source] = may_name and bool(re.search(SECRET_SIGNS, source.text))
    return case.hides_secrets or _names_a_secret[source]


def _withheld_if_unreadable(op: Operation) -> Operation:
    if op.text("op") is None or op.text("path") is None:
        return WithheldOp(op.raw, op.origin, op.position)
    return op


def _hide_copies(case: Case) -> Case:
    """Hide each value that holds a piece of a Secret, unless the object's own file or patch spells it out."""
    own_mask = case.mask or _withheld_if_unreadable
    merged = {value for stage in case.stages for _, value in walk(stage.value) if isinstance(value, str)}

    def hide(scalar: Json) -> Json:
        if isinstance(scalar, Hidden) or not (isinstance(scalar, str) or is_number(scalar)):
            return scalar
        text = scalar if isinstance(scalar, str) else number_text(scalar)
        return hide_all(scalar) if _holds_any(text, case.source.copied_secrets) else scalar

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


def _hide_variables(case: Case) -> Case:
    """Hide the values that a Flux Kustomization gives to the variables which fill a Secret."""
    own_mask, names = case.mask or _withheld_if_unreadable, case.source.secret_variables

    def hide(value: Json, path: Path) -> Json:
        if path[-2:-1] == ("substitute",) and path[-1] in names:
            return hide_all(value)
        if isinstance(value, dict):
            return {key: hide(child, (*path, key)) for key, child in value.items()}
        return value

    def mask(op: Operation) -> Operation:
        if op.member("value") is not ABSENT:
            path = tuple(pointer.split(op.text("path") or ""))
            op = op.rewritten(op.changed("value", hide(op.raw["value"], path)))
        return own_mask(op)

    return case._replace(mask=mask, document=hide(case.document, ()))


def _holds_any(text: str, pieces: Collection[str]) -> bool:
    """Tell whether a text holds one of the pieces. A very short piece occurs by chance, so it must be a whole word."""
    for piece in pieces:
        if piece in text and (len(piece) > 3 or re.search(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", text)):
            return True
        if len(text) > 3 and text in piece:  # a field of a file that the Secret holds
            return True
    return False


def _hide_own(case: Case) -> Case:
    """Hide the Secrets that are in the case itself."""
    if not case.may_hold_secrets:
        return case
    source = case.source
    desired = source.drift.desired if source.drift else ABSENT
    merges = [stage.value for stage in case.stages if stage.value is not ABSENT]
    ops = [op for stage in case.stages for op in stage.written]
    ops += [Operation(raw_op("add", "", value)) for value in merges]
    is_whole = (
        any(at(op.raw, "path") == "/kind" and is_secret_kind(at(op.raw, "value")) for op in ops)
        or any(map(is_secret, (case.document, desired, *merges)))
        or any(patch.source.is_for_secret for patch in case.patches)
        or any(map(_reviews_a_secret, case.every_text))
        or (source.is_made_up and any(map(_may_reach_data, ops)))
    )
    places: set[Path] = {()} if is_whole else set(secrets_in(case.document, ()))
    is_unsure = _paths_may_mislead(case, ops, places)
    if not (places or is_unsure or has_secret([desired, case.expect])):
        return case

    def mask(op: Operation) -> Operation:
        raw = _hide_in_op(op, case.document, places, is_unsure)
        return _withheld_if_unreadable(op.rewritten(hide_run_on_keys(raw, nested=False)))

    if source.drift:
        source = Controller(source.controller, source.drift._replace(desired=hide_within(desired, is_whole)))
    document, expect = hide_within(case.document, is_whole), hide_within(case.expect, is_whole)
    return case._replace(document=document, expect=expect, source=source, mask=mask)


def _paths_may_mislead(case: Case, ops: Sequence[Operation], places: Collection[Path]) -> bool:
    """Tell whether an op may write a Secret's value though its path leads into none of the known places."""
    if any(has_secret_word(op.raw) and has_secret(op.raw) for op in ops):
        return True
    if places:
        depth = max(map(len, places))
        if any(_reshapes(op, depth) for op in ops):
            return True
    return case.source.shares_patch_with_secret or any(_is_for_a_secret(op, case) for op in ops)


def _may_reach_data(op: Operation) -> bool:
    """Tell whether an op would hold or move a Secret's values, if its unknown document were a Secret."""
    path, spelling = op.text("path"), encode(op.raw).decode()
    if "last-applied" in spelling or (path in (None, "", "/") and re.search(NAMES_DATA, spelling)):
        return True
    return any(re.match(r"(?i)\W*(string)?data\b", text or "") for text in (path, op.text("from")))


def _is_for_a_secret(op: Operation, case: Case) -> bool:
    """Tell whether an op was written for a Secret, though it runs on another object."""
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


def _reshapes(op: Operation, depth: int) -> bool:
    """Tell whether an op may move or replace a node at this depth or above it."""
    ends = (op.text(member) or "" for member in ("path", "from") if op.member(member) is not ABSENT)
    return op.text("op") != "test" and any(end.count("/") <= depth for end in ends)


def _hide_in_op(op: Operation, document: Json, places: set[Path], unsure: bool) -> Json:
    """Return the raw op with each value hidden that may go into a Secret. `places` are the document's Secrets."""
    raw, text = op.raw, op.text("path")
    if text is None:  # a merge patch, or an op too broken to say where it goes
        if isinstance(raw, dict):
            return {key: _hide_member(key, child) for key, child in raw.items()}
        return hide_all(raw)
    tokens = pointer.split(text)
    reached, _ = pointer.reach(document, tokens)
    inside = next((length for length in range(len(reached) + 1) if reached[:length] in places), None)

    if inside is not None and "value" not in raw and re.search(r"\s\S", text):
        # A pointer cannot be masked, since ops are run and rewritten by it.
        raise InputError(f"{place_of(op)}: the value has run into the path; check its indent and its colon")

    def hide(value: Json) -> Json:
        if inside is not None:
            return hide_below(value, tuple(tokens[inside:])) if pointer.is_valid(text) else hide_all(value)
        parent_is_missing = len(reached) < len(tokens) - 1
        if re.search(NAMES_DATA, text) and (unsure or parent_is_missing):
            return hide_all(value)
        return hide_within(value)

    pointers = ("op", "path", "from") if op.text("op") in ("move", "copy") else ("op", "path")
    return {key: child if key in pointers and _is_one_word(child) else hide(child) for key, child in raw.items()}


def _hide_member(key: str, value: Json) -> Json:
    is_spelling = key.lower() in ("op", "path", "from") and _is_one_word(value)
    return value if is_spelling else hide_below(value, (key,))


def _is_one_word(member: Json) -> bool:
    """Tell whether a member is an op's name or a pointer into which no value has run."""
    return isinstance(member, str) and (member.startswith("/") or " " not in member)
