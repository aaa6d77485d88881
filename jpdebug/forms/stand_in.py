"""A JSON Patch with no document, and the stand-in that it runs on.

The ops are followed on a document of which nothing is known, and each notes what it needs to find there. An op that
contradicts an earlier one notes nothing more, so it fails when the patch runs.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

from jpdebug.case.case import Case
from jpdebug.case.request import Loaded
from jpdebug.case.sources import CaseSource
from jpdebug.elements.tracker import pointer_members
from jpdebug.engine.stage import Stage
from jpdebug.forms.plain import with_patch_files
from jpdebug.forms.table import Documents, Given
from jpdebug.model import pointer
from jpdebug.model.errors import InputError, stop_if_cancelled
from jpdebug.model.operation import KINDS, Operation
from jpdebug.model.values import ABSENT, Json, Path, equal

_HIGHEST_INDEX = 999
"""A higher number is taken for the name of a member, such as an id."""
_MOST_SIBLINGS = 8
_MOST_DEPTH = 200
_MOST_NODES = 500_000
_FLAT_MAPS = (("metadata", "annotations"), ("metadata", "labels"), ("selector", "matchLabels"))


class StandIn(CaseSource):
    """A patch that came alone."""

    is_made_up = True
    takes_new_ops = False
    takes_type = False

    def document_for(self, stages: Sequence[Stage], document: Json) -> Json:
        if any(stage.value is not ABSENT for stage in stages):
            self.need_document("a merge patch")
        return stand_in([op for stage in stages for op in stage.written])

    def through(self, controller: str | None) -> CaseSource:
        self.need_document("--via")
        return self


def read(given: Given) -> Loaded:
    """Return a choice for each patch in the input, on a stand-in of its own."""
    request, source = given.request, StandIn()
    for name in ("expect", "schema", "was", "since"):
        if getattr(request, name):
            source.need_document(f"--{name}")
    texts = [given.first, *given.patches]
    for text in texts:
        if text.mentions("data") or text.mentions("Data"):
            text.may_meet_secret = True
    return with_patch_files(given, Documents([Case({}, title="a stand-in document", source=source)]), texts)


def stand_in(ops: Sequence[Operation]) -> Json:
    """Make a document that has what the ops need."""
    knowledge = _Knowledge()
    while True:
        stop_if_cancelled()
        original = _Need((), knowledge)
        knowledge.nodes = 0
        with suppress(_StartAgain):
            holder = _Node(_Need(None, knowledge))
            holder.members[""] = _Node(original)
            for op in ops:
                with suppress(_Fails):
                    _follow(op, holder)
            return _made_up(original, "") if original.kind else {}


class _Fails(Exception):
    """The op cannot apply, whatever else the document holds."""


class _StartAgain(Exception):
    """An op has shown that a guess about the document was wrong."""


class _Knowledge:
    """What earlier attempts found out about the original document, by path."""

    def __init__(self) -> None:
        self.objects: set[Path] = set()
        self.lengths: dict[Path, int] = {}
        self.nodes = 0


class _Need:
    """What is known of a node as it first was. It has no path if an op wrote it."""

    def __init__(self, path: Path | None, knowledge: _Knowledge) -> None:
        self.path, self.knowledge = path, knowledge
        self.kind: Literal["object", "list", "scalar"] | None = "object" if path in knowledge.objects else None
        self.is_guessed_list = False
        self.value: Json = ABSENT
        self.children: dict[str | int, _Need] = {}
        self.allowed: set[str] | None = None
        """The only members that it may have, once it has been seen whole."""
        self.length = None if path is None else knowledge.lengths.get(path)
        self.indexes: set[int] = set()
        """Those that ops have named."""

    def child(self, key: str | int) -> "_Need":
        if key not in self.children:
            self.children[key] = _Need(None if self.path is None else (*self.path, key), self.knowledge)
        return self.children[key]

    def become(self, kind: Literal["object", "list", "scalar"]) -> None:
        if kind == "object" and self.is_guessed_list and self.path is not None:
            self.knowledge.objects.add(self.path)
            raise _StartAgain
        if self.kind not in (None, kind):
            raise _Fails
        self.kind = kind


class _Node:
    """A node as the ops so far have left it. A copy of it has the same need."""

    def __init__(self, need: _Need) -> None:
        need.knowledge.nodes += 1
        if need.knowledge.nodes > _MOST_NODES:
            raise _too_large()
        self.need = need
        self.members: dict[str, _Node | None] = {}
        """A member that was removed is None."""
        self.items: list[_Node] = []
        self.taken = 0
        """How many of the list's first elements have come into `items`."""
        self.appended: list[_Node] = []
        """These wait beyond every index, for as long as the list's length is unknown."""

    def copy(self, depth: int = 0) -> "_Node":
        if depth > _MOST_DEPTH:
            raise _too_large()
        copy = _Node(self.need)
        copy.members = {key: child and child.copy(depth + 1) for key, child in self.members.items()}
        copy.items = [item.copy(depth + 1) for item in self.items]
        copy.appended = [item.copy(depth + 1) for item in self.appended]
        copy.taken = self.taken
        return copy

    def is_list_for(self, token: str) -> bool:
        """Decide by a token of a pointer whether this is a list or an object."""
        need, index = self.need, pointer.parse_index(token)
        is_position = token == "-" or (index is not None and index <= _HIGHEST_INDEX)
        if need.kind is None and is_position:
            need.kind, need.is_guessed_list = "list", need.length is None
        if need.kind == "list" and (is_position or need.length is not None):
            return True
        need.become("object")
        return False

    def fill(self, count: int) -> None:
        """Bring elements into `items` until it has so many, or all of them if the length is known."""
        length = self.need.length
        wanted = self.taken + count - len(self.items) if length is None else length
        while self.taken < wanted:
            self.items.append(_Node(self.need.child(self.taken)))
            self.taken += 1
        if length is not None:
            self.items += self.appended
            self.appended = []

    def position(self, token: str, *, is_new: bool = False) -> int:
        index = pointer.parse_index(token)
        if index is None:
            raise _Fails
        count = index if is_new else index + 1
        self.fill(count)
        if count > len(self.items):
            raise _Fails
        self.need.indexes.add(index)
        return index

    def get(self, token: str) -> "_Node":
        if self.is_list_for(token):
            return self.items[self.position(token)]
        allowed = self.need.allowed
        if token not in self.members and (allowed is None or token in allowed):
            self.members[token] = _Node(self.need.child(token))
        if (member := self.members.get(token)) is None:
            raise _Fails
        return member

    def take(self, token: str) -> "_Node":
        child = self.get(token)
        if self.need.kind == "list":
            del self.items[int(token)]
        else:
            self.members[token] = None
        return child

    def put(self, token: str, child: "_Node") -> None:
        if not self.is_list_for(token):
            self.members[token] = child
        elif token == "-":
            self.appended.append(child)
        else:
            self.items.insert(self.position(token, is_new=True), child)

    def settle(self, value: Json) -> None:
        """Note that the node has this value by now."""
        if isinstance(value, dict):
            self._settle_object(value)
        elif isinstance(value, list):
            self._settle_list(value)
        else:
            self.need.become("scalar")
            if self.need.value is ABSENT:
                self.need.value = value
            elif not equal(self.need.value, value):
                raise _Fails

    def _settle_object(self, value: Json) -> None:
        need = self.need
        need.become("object")
        for key, child in value.items():
            self.get(key).settle(child)
        allowed = {*value, *self.members}
        need.allowed = allowed if need.allowed is None else need.allowed & allowed

    def _settle_list(self, value: Json) -> None:
        need = self.need
        need.become("list")
        need.is_guessed_list = False
        if need.length is None:
            need.length = max(len(value) - len(self.items) - len(self.appended) + self.taken, 0)
            if need.path is not None and len(need.children) > need.length:
                need.knowledge.lengths[need.path] = need.length  # So an index did reach what was appended.
                raise _StartAgain
        self.fill(0)
        for item, child in zip(self.items, value, strict=False):
            item.settle(child)


def _too_large() -> InputError:
    return InputError("this patch is too large for a stand-in, so give the document before it: jpdebug DOC PATCH")


def _follow(op: Operation, holder: _Node) -> None:
    """Do what an op does. The document is the holder's one member, so that the root is no special case."""
    kind, value = op.text("op"), op.member("value")
    is_malformed = kind not in KINDS
    if kind in ("add", "replace", "test") and value is ABSENT:
        is_malformed = True
    members = pointer_members(kind)
    texts = [op.text(member) for member in members]
    if is_malformed or any(text is None or _meant(text) != pointer.split(text) for text in texts):
        # Make room for what it means, so that its fix can be tried.
        for member, text in zip(members, texts, strict=True):
            parent, last = _parent(holder, _meant(text or ""))
            if member == "path" and kind in ("add", "move", "copy"):
                parent.is_list_for(last)
            else:
                parent.get(last)
        return
    source, target = pointer.split(texts[0] or ""), pointer.split(texts[-1] or "")
    parent, last = _parent(holder, source)
    if kind == "test":
        parent.get(last).settle(value)
    elif kind == "remove":
        parent.take(last)
    elif kind in ("add", "replace"):
        new = _Node(_Need(None, holder.need.knowledge))
        new.settle(value)
        if kind == "replace":
            parent.take(last)
        parent.put(last, new)
    elif kind == "move" and target[: len(source)] == source:
        parent.get(last)
    else:
        moved = parent.take(last) if kind == "move" else parent.get(last).copy()
        try:
            destination, token = _parent(holder, target)
            destination.put(token, moved)
        except _Fails:
            if kind == "move":
                parent.put(last, moved)
            raise


def _parent(holder: _Node, tokens: Sequence[str]) -> tuple[_Node, str]:
    if len(tokens) > _MOST_DEPTH:
        raise _too_large()
    *way, last = "", *tokens
    for token in way:
        holder = holder.get(token)
    return holder, last


def _meant(text: str) -> list[str]:
    """Return the tokens that a pointer's author meant, which are its own unless it is plainly misspelt."""
    if text and "/" not in text:
        return re.findall(r"[^.\[\]$]+", text) or [text]
    tokens = pointer.split(text if text[:1] in "/" else "/" + text.lstrip("#/ "))
    for start in range(2, len(tokens) - 1):
        # Kubernetes keeps only strings here, so a domain and what follows it are one name.
        if tuple(tokens[start - 2 : start]) in _FLAT_MAPS and "." in tokens[start]:
            return [*tokens[:start], "/".join(tokens[start:])]
    return tokens


def _made_up(need: _Need, name: str, siblings: Sequence[_Need] = ()) -> Json:
    """Return a value that meets a need. It also gets the members of its siblings, as a real element would have them."""
    if need.kind == "scalar":
        return need.value
    if need.kind == "list":
        return list(_elements(need))
    if need.kind is None and not any(each.kind == "object" for each in siblings):
        lengths = [len(each.children) for each in siblings if each.kind == "list"]
        return [f"item {index}" for index in range(max(lengths))] if lengths else name
    keys = list(need.children)
    value = {}
    if need.allowed is None:
        keys += [key for each in siblings if each.kind == "object" for key in each.children]
        if need.path and isinstance(need.path[-1], int):
            value["name"] = name
    for key in dict.fromkeys(keys):
        alike = [each.children[key] for each in siblings if key in each.children]
        own = name if key == "name" and name else f"{key} of {name or 'the stand-in'}"
        value[str(key)] = _made_up(need.child(key), own, alike)
    return value


def _elements(need: _Need) -> Iterator[Json]:
    length = need.length
    if length is None:
        length = max(len(need.children), max(need.indexes, default=0) + 1)
    used = [child for child in need.children.values() if child.kind][:_MOST_SIBLINGS]
    for index in range(length):
        yield _made_up(need.child(index), f"item {index}", used if index in need.indexes else ())
