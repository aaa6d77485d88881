"""Kyverno's patchStrategicMerge, worked out to the ordinary merge patch that it comes to for one object."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NoReturn

from jpdebug.model.errors import NotExamined
from jpdebug.model.schema import Shape, shape_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, children, encode, walk
from jpdebug.stages.merge_ops import placed_ops
from jpdebug.stages.strategic import RefusalError, key_of, merges
from jpdebug.text.json_reader import Span
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, Site, worked_out

_ANCHOR = re.compile(r"\s*(?P<sign>[+<=X^]?)\((?P<name>.+)\)\s*")
"""A key such as (name), <(name) or +(name)."""
_CONDITION, _GLOBAL, _IF_MISSING = "", "<", "+"
_Part = tuple[Json, Span]


class _Unmet(Exception):
    """A condition does not hold. That skips a list's item, and outside a list or if it is global, the whole rule."""

    def __init__(self, sign: str) -> None:
        self.sign = sign


def merge_patch(parsed: Parsed, site: Site, document: Json) -> Patch:
    """Return the patch with its anchors resolved. Raise NotExamined for what only Kyverno can work out."""
    pattern, span = parsed.value(*site), parsed.span(*site)
    if not isinstance(pattern, dict):
        _decline("a patchStrategicMerge that is no object")
    for path, value in walk(pattern):
        if isinstance(value, str) and re.search(r"\\\{\{|\$\(", value):
            _decline("$( ) and \\{{ in a value")
        if value is None and path[-2:-1] in (("labels",), ("annotations",)):
            _decline("null for a label or an annotation, on which some versions fail")
        is_directive = bool(path) and str(path[-1]).startswith("$")
        if is_directive and not (_deletes_an_item(path, value) and shape_of(document)):
            _decline(f"the directive {path[-1]} here")
    try:
        value, span = _resolved(pattern, span, document, shape_of(document))
    except _Unmet:
        value = ABSENT
    value = {} if value is ABSENT else value
    try:
        placed_ops(document, value, strategic=bool(shape_of(document)))
    except RefusalError as error:
        _decline(f"a patch that kubectl would refuse: {str(error).partition('. ')[0].rstrip('.')}")
    return Patch(parsed, site) if encode(value) == encode(pattern) else worked_out(parsed, value, span)


def _deletes_an_item(path: Path, value: Json) -> bool:
    is_in_an_item = len(path) > 1 and isinstance(path[-2], int)
    return is_in_an_item and path[-1] == "$patch" and value == "delete"


def _decline(what: str) -> NoReturn:
    raise NotExamined(f"jpdebug does not know what Kyverno does with {what}")


def _signs(pattern: Json) -> set[str]:
    """Return the signs of the anchors at any depth of a pattern."""
    keys = (path[-1] for path, _ in walk(pattern) if path)
    return {anchor["sign"] for key in keys if (anchor := _ANCHOR.fullmatch(str(key)))}


def _resolved(pattern: Json, span: Span, old: Json, shape: Shape | None) -> _Part:
    """Return what is left of a part of the pattern, or ABSENT. Kyverno drops an object that is or becomes empty."""
    if not isinstance(pattern, CONTAINERS) or pattern == []:
        return pattern, span
    if isinstance(pattern, dict):
        members = dict(_members(pattern, span, old, shape))
        value: Json = {key: child for key, (child, _) in members.items()}
        return value or ABSENT, span.holding({key: own for key, (_, own) in members.items()})
    items = list(_items(pattern, span, old if isinstance(old, list) else ABSENT, shape))
    is_merged = merges(shape) and isinstance(old, list)
    if items and shape and is_merged:
        items += [(item, span) for item in _displaced([item for item, _ in items], old, shape.merge_key)]
    return [item for item, _ in items] or ABSENT, span.holding(dict(enumerate(own for _, own in items)))


def _members(pattern: Json, span: Span, old: Json, shape: Shape | None) -> Iterator[tuple[str, _Part]]:
    anchors = {key: anchor for key in pattern if (anchor := _ANCHOR.fullmatch(key))}
    for key in sorted(anchors, key=lambda key: anchors[key]["sign"] != _GLOBAL):
        sign, name = anchors[key].groups()
        if sign not in (_CONDITION, _GLOBAL, _IF_MISSING) or "{{" in key:
            _decline(f"the anchor {key}")
        if sign != _IF_MISSING and not _holds(key, pattern[key], at(old, name)):
            raise _Unmet(sign)
    for key, child in pattern.items():
        sign, name = anchors[key].groups() if key in anchors else (None, key)
        if sign is None or (sign == _IF_MISSING and at(old, name) is ABSENT):
            part = _resolved(child, span.descend((key,)), at(old, name), shape.member(name) if shape else None)
            deletes_nothing = child is None and at(old, name) is ABSENT
            if part[0] is not ABSENT and not deletes_nothing:
                yield name, part


def _items(pattern: Json, span: Span, old: Json, shape: Shape | None) -> Iterator[_Part]:
    """Yield the plain items, and then a copy of the item with anchors for each element that it fits."""
    anchored = [index for index, item in enumerate(pattern) if _signs(item)]
    if len(anchored) > 1 or {} in pattern:
        _decline("a list that has several items with anchors, or an empty item")
    inner = shape.items if shape else None
    for index, item in enumerate(pattern):
        if index not in anchored:
            key = shape.merge_key if shape else None
            same = [each for _, each in children(old) if key and key_of(each, key) == key_of(item, key)]
            if same and at(same[0], "protocol") != at(item, "protocol"):
                _decline("a port that the patch gives with another protocol, or with none")
            part = _resolved(item, span.descend((index,)), at(same, 0), inner)
            if part[0] is ABSENT:
                _decline("an item that holds only empty objects")
            yield part
    for index in anchored:
        yield from _copies(pattern[index], span.descend((index,)), old, inner)


def _copies(item: Json, span: Span, old: Json, shape: Shape | None) -> Iterator[_Part]:
    """Yield a copy of an item with anchors for each element of the old list that meets its conditions."""
    signs = _signs(item)
    elements = [ABSENT] if old is ABSENT else old
    if any(isinstance(each, list) and _signs(each) for _, each in walk(item)):
        _decline("anchors in a list that is inside an item with anchors")
    if len({tuple(_present(item, element)) for element in elements}) > 1:
        raise NotExamined(
            "only some items of a list have the member in +( ). Kyverno 1.17 then decides by one item for all of them,"
            " and so may overwrite a value or skip an item. Use foreach, which takes each item on its own"
        )
    fitting, unmet = [], set()
    for element in elements:
        try:
            fitting.append((element, _resolved(item, span, element, shape)))
        except _Unmet as error:
            unmet.add(error.sign)
    if _GLOBAL in unmet and not fitting:
        raise _Unmet(_GLOBAL)
    for element, (value, own) in fitting:
        if _GLOBAL not in signs and value is not ABSENT and at(element, "name") is not ABSENT:
            yield value | {"name": element["name"]}, own


def _present(pattern: Json, old: Json) -> Iterator[bool]:
    """Tell for each +( ) in a pattern whether an element has that member."""
    for key, child in children(pattern):
        anchor = _ANCHOR.fullmatch(str(key))
        if anchor and anchor["sign"] == _IF_MISSING:
            yield at(old, anchor["name"]) is not ABSENT
        yield from _present(child, at(old, anchor["name"] if anchor else key))


def _displaced(items: list[Json], old: list[Json], merge_key: str | None) -> list[Json]:
    """Name the other elements where that is needed to put the patch's items first, as Kyverno does."""
    named = {key_of(item, merge_key) for item in items}
    is_named = [key_of(each, merge_key) in named for each in old]
    if is_named == sorted(is_named, reverse=True):
        return []
    others = [each for each in old if key_of(each, merge_key) not in named]
    if not merge_key:
        return others
    return [{merge_key: at(each, merge_key)} for each in others if at(each, merge_key) is not ABSENT]


def _holds(key: str, wanted: Json, actual: Json) -> bool:
    """Tell whether a value meets a condition, which is a text with wildcards, ! and |."""
    if actual is ABSENT:
        return False
    are_objects = isinstance(wanted, dict) and isinstance(actual, dict)
    if are_objects and key.startswith(_GLOBAL) and not _signs(wanted):
        return all(_holds(key, child, at(actual, name)) for name, child in wanted.items())
    if any(each is None or isinstance(each, CONTAINERS) for each in (wanted, actual)):
        _decline(f"the condition {key}, which does not compare two plain values")
    pattern, text = (each if isinstance(each, str) else encode(each).decode() for each in (wanted, actual))
    if pattern == text:
        return True
    if re.search(r"[<>&\[]|\{\{|(?:^|[|!])\s*[-+.]?\d", pattern):
        _decline(f"the condition {key}, which has a variable, a number or a comparison")
    choices = [choice.strip() for choice in pattern.split("|")]
    return any(fnmatchcase(text, choice.removeprefix("!").strip()) != choice.startswith("!") for choice in choices)
