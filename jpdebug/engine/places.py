"""Following a pointer through a document under a dialect."""

import re
from typing import Any

from jpdebug.engine.dialects import Quirk as Q
from jpdebug.engine.dialects import QuirkLog, Stop
from jpdebug.engine.draft import Items
from jpdebug.model.effect import Effect, EffectKind, Failure, FailureKind, Identity, Names
from jpdebug.model.pointer import parse_index
from jpdebug.model.values import ABSENT, Json, Path, at

_LOOSE_INDEX = re.compile(r"([+-]?)0*([0-9]+)")
_INHERITED = re.compile(r"constructor|prototype|__\w+__|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf")
"""The members that every JavaScript object seems to have."""
_BUILT_IN = re.compile(
    r"|length|at|keys|values|entries|map|filter|find|push|pop|sort|join|slice|search|link|[0-9]{10,}"
)
"""The tokens that mean something else on a JavaScript array or string."""


class Place:
    """Where a pointer ends: the parent that it resolves to, and the token that is left."""

    __slots__ = ("identity", "member", "names", "parent", "path", "token")

    def __init__(
        self, parent: Json, path: Path, identity: Identity, token: str, member: str, names: Names = ()
    ) -> None:
        self.parent = parent
        self.path = path
        self.identity = identity
        self.token = token
        self.member = member
        self.names = names

    def stop(self, kind: FailureKind, *further: str) -> Stop:
        """Return the failure of an op that got this far."""
        return Stop(Failure(kind, self.member, self.path, self.identity, self.parent, (self.token, *further)))

    def effect(self, kind: EffectKind, key: Any, old: Json, new: Json = ABSENT) -> Effect:
        """Return an effect on one of the parent's children."""
        parent, path = self.parent, (*self.path, key)
        element_id = key if type(parent) is not Items or parent.ids is None else parent.ids[key]
        identity = path if self.identity is self.path and element_id == key else (*self.identity, element_id)
        return Effect(kind, path, identity, old, new, len(parent), self.names)


def locate(root: Json, tokens: list[str], member: str, log: QuirkLog) -> Place:
    """Follow a pointer to its last token's parent, and raise Stop if there is none."""
    node = root
    path: list[Any] = []
    identity = path  # one list, until an element is found away from its first index
    names: Names = ()
    for token in tokens[:-1]:
        key: Any = token if type(node) is dict and token in node else key_in(node, token, log)
        if key is None:
            place = Place(node, tuple(path), tuple(identity), token, member)
            raise place.stop(why_missing(place, log), *tokens[len(path) + 1 :])
        element_id = key
        if type(node) is Items and node.ids is not None:
            element_id = node.ids[key]
            if identity is path and element_id != key:
                identity = path[:]
        if identity is not path:
            identity.append(element_id)
        path.append(key)
        node = node[key]
        if key is not token and type(node) is dict and "name" in node:
            names += ((len(path), node["name"]),)
    reached = tuple(path)
    return Place(node, reached, reached if identity is path else tuple(identity), tokens[-1], member, names)


def key_in(parent: Json, token: str, log: QuirkLog) -> Any:
    """Return the member name or index of an existing child, or None."""
    if isinstance(parent, dict):
        if token in parent:
            return token
    elif isinstance(parent, list) and (index := parse_index(token)) is not None and index < len(parent):
        return index
    elif isinstance(parent, list) and "=" in token and Q.SELECTS_BY_MEMBER in log.quirks:
        member, _, wanted = token.partition("=")
        matches = [index for index, element in enumerate(parent) if at(element, member) == wanted]
        if len(matches) == 1 and log.uses(Q.SELECTS_BY_MEMBER):
            return matches[0]
    elif isinstance(parent, list) or (isinstance(parent, str) and Q.INDEXES_STRINGS in log.quirks):
        index = read_index(token, log)
        if index is not None and -len(parent) <= index < 0 and log.uses(Q.NEGATIVE_INDEX):
            index += len(parent)
        if index is not None and 0 <= index < len(parent):
            if isinstance(parent, str):
                log.uses(Q.INDEXES_STRINGS)
                if token != str(index):
                    log.stop_on(Q.JAVASCRIPT)
            return index
    if "=" in token:
        log.stop_on(Q.SEARCHES_BY_MEMBER)
    if Q.JAVASCRIPT in log.quirks and parent is not None:
        built_in = not isinstance(parent, dict) and (token in log.lost_under or _BUILT_IN.fullmatch(token))
        if built_in or _INHERITED.fullmatch(token):
            log.stop_on(Q.JAVASCRIPT)
    return None


def read_index(token: str, log: QuirkLog) -> int | None:
    """Return the integer that the dialect sees in a token. What a negative one means is left to the caller."""
    index = parse_index(token)
    if index is None and log.quirks and (match := _LOOSE_INDEX.fullmatch(token)):
        sign, digits = match.groups()
        index = parse_index(digits)
        if sign == "-" and index:
            return -index
        quirk = Q.SIGNED_INDEX if sign else Q.LEADING_ZERO
        return index if log.uses(quirk) else None
    return index


def why_missing(place: Place, log: QuirkLog) -> FailureKind:
    """Return the way in which an op fails if a token leads nowhere."""
    if isinstance(place.parent, dict):
        return "no-member"
    if not isinstance(place.parent, list):
        return "not-container"
    index = read_index(place.token, log)
    return "bad-index" if index is None or index < 0 else "past-end"
