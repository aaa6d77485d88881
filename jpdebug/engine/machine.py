"""The one implementation of the six ops. A dialect is asked wherever real engines part from the RFC."""

import re
from itertools import accumulate, pairwise
from operator import getitem
from typing import Any

from jpdebug.engine.dialects import RFC6902, Dialect, QuirkLog, Stop
from jpdebug.engine.dialects import Quirk as Q
from jpdebug.engine.draft import Draft, SizeLimit
from jpdebug.engine.equality import NullHistory, null_history, passes
from jpdebug.engine.places import Place, key_in, locate, read_index, why_missing
from jpdebug.engine.step import Step
from jpdebug.engine.syntax import read_kind, read_pointer, read_value
from jpdebug.model.effect import CREATED, INSERTED, OVERWRITTEN, PADDED, READ, REMOVED, Effect, Failure, Identity
from jpdebug.model.operation import Operation
from jpdebug.model.pointer import parse_index
from jpdebug.model.values import ABSENT, CONTAINERS, Json, at, encode

_DECIMAL = re.compile(r" *[+-]?[0-9]{1,9}(\.[0-9]*)?(e[0-9])? *|")
_VARIABLE = re.compile(rb"(?<!\\)\{\{.*?\}\}")
_NOT_A_NUMBER = re.compile(r"(?!Infinity)[^0-9\s+.-].*")

_SCREENED = {Q.EMPTY_TOKEN, Q.BANS_PROTOTYPES, Q.VARIABLES, Q.VALUE_FROM, Q.SEARCHES_BY_MEMBER}
"""The quirks that make `_screen` look at more than the root."""


class Machine:
    """Applies ops one at a time. One that fails leaves the draft as it was."""

    def __init__(self, document: Json, dialect: Dialect = RFC6902, first_number: int = 1) -> None:
        self.draft = Draft(document)
        self.steps: list[Step] = []
        self._number = first_number - 1
        self._conduct = QuirkLog(dialect)
        self._screens_all = not _SCREENED.isdisjoint(dialect.quirks)
        self._growth = SizeLimit(self.draft)
        self._effects: tuple[Effect, ...] = ()
        self._shared: dict[int, Json] = {}
        self._wrote_null = False

    def speak(self, dialect: Dialect) -> None:
        """Begin another patch, which finds the document as if it had been stored."""
        if dialect.quirks != self._conduct.quirks:
            self._screens_all = not _SCREENED.isdisjoint(dialect.quirks)
        self._conduct, self._shared, self._wrote_null = QuirkLog(dialect), {}, False

    def paused(self) -> "Machine":
        """A copy as it is now, from which another machine can resume."""
        twin = object.__new__(Machine)
        twin.resume(self)
        return twin

    def resume(self, other: "Machine") -> None:
        """Take on all but the steps."""
        self.draft = Draft(other.draft.snapshot())
        self._number, self._screens_all, self._wrote_null = other._number, other._screens_all, other._wrote_null
        self._conduct, self._shared = other._conduct.copy(), other._shared.copy()
        self._growth = other._growth.of(self.draft)

    def retry(self, op: Operation) -> Step:
        """Run another op under the number of the one that has just failed."""
        self.steps.pop()
        self._number -= 1
        return self.apply(op)

    def skip(self, op: Operation) -> Step:
        self._number += 1
        step = Step(self._number, op)
        self.steps.append(step)
        return step

    def apply(self, op: Operation) -> Step:
        step = self.skip(op)
        raw, conduct = op.raw, self._conduct
        self._effects = conduct.used = ()
        try:
            step.kind = kind = read_kind(raw, conduct)
            tokens = read_pointer(raw, "path", conduct)
            if self._screens_all or not tokens or not isinstance(self.draft.root, CONTAINERS):
                self._screen(raw, kind, tokens, "path")
            if kind == "replace":
                self._replace(tokens, self._value(raw, kind, tokens))
            elif kind == "add":
                self._put(tokens, self._value(raw, kind, tokens), kind)
            elif kind == "remove":
                self._remove(tokens, "path")
            elif kind == "test":
                self._test(tokens, read_value(raw, kind, conduct))
            else:
                source = read_pointer(raw, "from", conduct)
                if self._screens_all or not source:
                    self._screen(raw, kind, source, "from")
                (self._move if kind == "move" else self._copy)(source, tokens)
        except Stop as stop:
            if not (step.kind == "remove" and stop.failure.rest and conduct.uses(Q.REMOVE_NEVER_FAILS)):
                step.failure = stop.failure
            if step.kind == "move":
                self.draft.freeze(stop.failure.node)
                self.draft.undo(self._effects)
        else:
            step.effects = self._effects
        step.quirks = conduct.used
        return step

    def _meets_hidden_annotations(self, tokens: list[str], depth: int) -> bool:
        """Whether a pointer this deep leads into annotations that only kustomize's own bookkeeping has made."""
        if len(tokens) != depth or tokens[:2] != ["metadata", "annotations"]:
            return False
        metadata = at(self.draft.root, "metadata")
        lacks_them = isinstance(metadata, dict) and metadata.get("annotations") is None
        return lacks_them and self._conduct.uses(Q.HIDDEN_ANNOTATIONS)

    def _screen(self, raw: Json, kind: str, tokens: list[str], member: str) -> None:
        """Stop at the ops and documents that some engines cannot take at all."""
        conduct, root = self._conduct, self.draft.root
        if Q.CLUSTER_API_SUBSET in conduct.quirks:
            allowed = ("0", "-") if kind == "add" else ()
            has_index = any((token == "-" or token.isdigit()) and token not in allowed for token in tokens)
            if kind in ("move", "copy", "test") or tokens[:1] != ["spec"] or has_index:
                conduct.stop_on(Q.CLUSTER_API_SUBSET)
        if "valueFrom" in raw:
            conduct.stop_on(Q.VALUE_FROM)
        if Q.VARIABLES in conduct.quirks and _VARIABLE.search(encode(raw)):
            conduct.stop_on(Q.VARIABLES)
        if kind in ("add", "move", "copy") and tokens and "=" in tokens[-1]:
            conduct.stop_on(Q.SEARCHES_BY_MEMBER)
        if not isinstance(root, CONTAINERS):
            conduct.stop_on(Q.NO_SCALAR_DOCUMENT)
        if "" in (tokens[:-1] if kind == "add" else tokens):
            conduct.stop_on(Q.EMPTY_TOKEN)
        if "__proto__" in tokens or ("constructor", "prototype") in pairwise(tokens):
            conduct.stop_on(Q.BANS_PROTOTYPES)
        if tokens:
            return
        conduct.stop_on(Q.NO_ROOT)
        if kind not in ("replace", "test"):
            conduct.stop_on(Q.ROOT_ONLY_REPLACED)
        if kind in ("move", "copy"):
            conduct.stop_on(Q.EMPTY_TOKEN)
        if member == "from":
            conduct.stop_on(Q.ROOT_NOT_A_SOURCE)
            if kind == "move":
                conduct.stop_on(Q.ROOT_NOT_MOVED)
                conduct.stop_on(Q.JAVASCRIPT)

    def _value(self, raw: Json, kind: str, tokens: list[str]) -> Json:
        value = read_value(raw, kind, self._conduct)
        if isinstance(value, CONTAINERS):
            self._growth.admit(value, len(tokens), self._number)
        elif value is None:
            self._wrote_null = True
        return value

    def _emit(self, effect: Effect) -> None:
        if self._shared and effect.kind != READ:
            ancestors = accumulate(effect.path[:-1], getitem, initial=self.draft.root)
            if any(id(node) in self._shared for node in ancestors):
                self._conduct.stop_on(Q.SHARED_COPY)
        self.draft.write(effect)
        self._effects += (effect,)

    def _null_history(self, identity: Identity) -> NullHistory:
        return null_history(self.steps, identity, self._conduct) if self._wrote_null else "stored"

    def _read(self, tokens: list[str], member: str, lenient: Q | None = None) -> Json:
        """The value at a pointer; for a missing member, null if the dialect has the `lenient` quirk."""
        if not tokens:
            self._emit(Effect(READ, (), (), self.draft.snapshot()))
            return self.draft.root
        conduct = self._conduct
        place = locate(self.draft.root, tokens, member, conduct)
        key = key_in(place.parent, place.token, conduct)
        if key is not None:
            value = self.draft.freeze(place.parent[key])
            self._emit(place.effect(READ, key, value))
            return value
        if lenient and isinstance(place.parent, dict) and conduct.uses(lenient):
            return None
        if member == "from" and place.parent is not None and conduct.uses(Q.READS_UNDEFINED):
            return None
        raise place.stop(why_missing(place, conduct))

    def _test(self, tokens: list[str], expected: Json) -> None:
        if self._conduct.left_undefined and expected is None:
            self._conduct.stop_on(Q.JAVASCRIPT)
        found = self._read(tokens, "path", Q.TEST_MISSING_MEMBER if expected is None else None)
        if self._effects:
            path, identity = self._effects[0].path, self._effects[0].identity
            if not passes(found, expected, self._conduct, lambda below: self._null_history(identity + below)):
                raise Stop(Failure("unequal", "path", path, identity, found))

    def _remove(self, tokens: list[str], member: str) -> Json:
        conduct = self._conduct
        if not tokens:
            if not conduct.uses(Q.ROOT_REMOVED):
                raise Stop(Failure("root"))
            self._set_root(None)
            return ABSENT
        place = locate(self.draft.root, tokens, member, conduct)
        parent, token = place.parent, place.token
        coerces = conduct.quirks and Q.WORD_REMOVES in conduct.quirks and isinstance(parent, list)
        key = self._coerced_index(place) if coerces and parse_index(token) is None else key_in(parent, token, conduct)
        if key is not None and isinstance(parent, CONTAINERS):
            old = self.draft.freeze(parent[key])
            if old is None and member == "from" and conduct.left_undefined:
                conduct.stop_on(Q.JAVASCRIPT)
            self._emit(place.effect(REMOVED, key, old))
            return old
        if key is not None and member == "from":
            conduct.stop_on(Q.JAVASCRIPT)
        names_a_member = isinstance(parent, dict) or (isinstance(parent, list) and token == "-")
        if member == "path" and names_a_member and conduct.uses(Q.REMOVE_MISSING_MEMBER):
            return ABSENT
        if member == "path" and self._meets_hidden_annotations(tokens, 2):
            return ABSENT
        if parent is not None and conduct.uses(Q.READS_UNDEFINED):
            return ABSENT
        raise place.stop(why_missing(place, conduct))

    def _coerced_index(self, place: Place) -> int | None:
        token, length = place.token, len(place.parent)
        if token == "-":
            return None
        if not (_DECIMAL.fullmatch(token) or _NOT_A_NUMBER.fullmatch(token)):
            self._conduct.stop_on(Q.JAVASCRIPT)
        index = int(float(token or 0)) if _DECIMAL.fullmatch(token) else 0
        if index >= length or not length:
            return None
        self._conduct.uses(Q.WORD_REMOVES)
        return index if index >= 0 else max(length + index, 0)

    def _replace(self, tokens: list[str], value: Json) -> None:
        conduct = self._conduct
        if not tokens:
            if isinstance(value, CONTAINERS) or not conduct.uses(Q.ROOT_SCALAR_IGNORED):
                self._set_root(value)
            return
        if tokens[0] == "metadata" and self._meets_hidden_annotations(tokens, 3):
            self._put(tokens, value, "add")
            return
        place = locate(self.draft.root, tokens, "path", conduct)
        parent = place.parent
        key = key_in(parent, place.token, conduct)
        if key is not None and isinstance(parent, CONTAINERS):
            if key == "-":
                conduct.stop_on(Q.REPLACE_DASH_MEMBER)
            suspect = parent[key] is None and Q.REPLACE_STORED_NULL in conduct.quirks
            if suspect and self._null_history(place.effect(READ, key, None).identity) == "stored":
                conduct.stop_on(Q.REPLACE_STORED_NULL)
            self._store(place, key, value)
        elif isinstance(parent, dict) and conduct.uses(Q.REPLACE_CREATES):
            self._store(place, place.token, value)
        else:
            index = self._position(place) if isinstance(parent, list) else None
            if index is not None and index >= 0 and conduct.uses(Q.REPLACE_PAST_END):
                self._pad(place, index)
                self._insert(place, index, index, value)
            else:
                self._lose_or_fail(place)

    def _put(self, tokens: list[str], value: Json, kind: str, moved: Identity | None = None) -> None:
        """The second half of add, move and copy: insert into an array, or set a member."""
        conduct = self._conduct
        if not tokens:
            if not isinstance(self.draft.root, dict):
                conduct.stop_on(Q.ROOT_ADD_NEEDS_OBJECT)
            self._set_root(value)
            return
        if kind == "add" and Q.ADD_CREATES_PARENTS in conduct.quirks:
            tokens, value = self._with_parents(tokens, value)
        elif tokens[0] == "metadata" and self._meets_hidden_annotations(tokens, 3):
            tokens, value = tokens[:2], {tokens[2]: value}
        place = locate(self.draft.root, tokens, "path", conduct)
        if isinstance(place.parent, dict):
            self._store(place, place.token, value)
            return
        index = self._position(place) if isinstance(place.parent, list) else None
        length = 0 if index is None else len(place.parent)
        if index is None:
            self._lose_or_fail(place)
        elif kind != "add" and 0 <= index < length and conduct.uses(Q.MOVE_OVERWRITES):
            self._store(place, index, value)
        elif 0 <= index <= length:
            self._insert(place, index, length, value, moved)
        elif index > length and kind != "add" and conduct.uses(Q.MOVE_PADS):
            self._pad(place, index)
            self._insert(place, index, index, value, moved)
        elif length < index < 10**9 and conduct.uses(Q.ADD_PAST_END):
            self._insert(place, length, length, value, moved)
        elif -length - 1 <= index < 0 and (
            conduct.uses(Q.NEGATIVE_INDEX) or (kind == "add" and conduct.uses(Q.NEGATIVE_ADD))
        ):
            self._insert(place, index + length + 1, length, value, moved)
        else:
            self._lose_or_fail(place)

    def _with_parents(self, tokens: list[str], value: Json) -> tuple[list[str], Json]:
        """The same add, as one of the first parent that is missing or null."""
        parent = self.draft.root
        for depth, token in enumerate(tokens[:-1], 1):
            key = key_in(parent, token, self._conduct)
            if key is not None and parent[key] is not None:
                parent = parent[key]
                continue
            if not isinstance(parent, CONTAINERS):
                break
            inner = tokens[depth:]
            is_beyond = isinstance(parent, list) and token != str(len(parent))
            if is_beyond or "-" in inner[:-1] or any(each.lstrip("-").isdigit() and each != "0" for each in inner):
                self._conduct.stop_on(Q.PADS_PARENTS)
            for each in reversed(inner):
                value = [value] if each in ("-", "0") else {each: value}
            self._conduct.uses(Q.ADD_CREATES_PARENTS)
            self._growth.admit(value, depth, self._number)
            return tokens[:depth], value
        return tokens, value

    def _position(self, place: Place) -> int | None:
        return len(place.parent) if place.token == "-" else read_index(place.token, self._conduct)

    def _lose_or_fail(self, place: Place) -> None:
        conduct = self._conduct
        key_in(place.parent, place.token, conduct)  # stops at the names that JavaScript gives a meaning
        if isinstance(place.parent, list):
            if not place.token:
                conduct.stop_on(Q.JAVASCRIPT)
            if conduct.uses(Q.WORD_IS_LOST):
                conduct.lost_under.add(place.token)
                return
        elif not isinstance(place.parent, dict | None) and conduct.uses(Q.WRITES_INTO_SCALARS):
            return
        raise place.stop(why_missing(place, conduct))

    def _set_root(self, value: Json) -> None:
        if value is ABSENT:
            self._conduct.stop_on(Q.JAVASCRIPT)
        if value is not None and not isinstance(value, CONTAINERS):
            self._conduct.stop_on(Q.ROOT_SCALAR_REFUSED)
        self._emit(Effect(OVERWRITTEN, (), (), self.draft.snapshot(), value))

    def _store(self, place: Place, key: Any, value: Json) -> None:
        parent = place.parent
        is_member = isinstance(parent, dict)
        old = self.draft.freeze(parent.get(key, ABSENT) if is_member else parent[key])
        if value is ABSENT:
            self._conduct.left_undefined = True
            if is_member:
                if old is not ABSENT:
                    self._emit(place.effect(REMOVED, key, old))
                return
            value = None
        self._emit(place.effect(CREATED if old is ABSENT else OVERWRITTEN, key, old, value))

    def _insert(self, place: Place, index: int, length: int, value: Json, moved: Identity | None = None) -> None:
        if value is ABSENT:
            value, self._conduct.left_undefined = None, True
        stays_in_array = moved is not None and moved[:-1] == place.identity and isinstance(moved[-1], int)
        identity = moved if moved and stays_in_array else (*place.identity, -self._number)
        displaced = self.draft.freeze(place.parent[index]) if index < length else ABSENT
        self._emit(Effect(INSERTED, (*place.path, index), identity, displaced, value, length, place.names))

    def _pad(self, place: Place, up_to: int) -> None:
        length = len(place.parent)
        if up_to > length:
            self._growth.add((up_to - length) * len("    null,\n"), self._number)
            self._conduct.left_undefined = Q.JAVASCRIPT in self._conduct.quirks
            identity = (*place.identity, -self._number - (1 << 32))
            self._emit(Effect(PADDED, (*place.path, length), identity, ABSENT, up_to - length, length))

    def _move(self, source: list[str], target: list[str]) -> None:
        conduct = self._conduct
        if target[: len(source)] == source and Q.READS_UNDEFINED not in conduct.quirks:
            in_array = bool(source) and isinstance(locate(self.draft.root, source, "from", conduct).parent, list)
            if target != source and not (in_array and conduct.uses(Q.MOVE_INTO_SIBLING)):
                raise Stop(Failure("into-itself"))
            if not in_array:
                self._read(source, "from")  # a member moved onto itself keeps its place in the order
                return
        if conduct.quirks and target and Q.MOVE_CHECKS_TARGET_FIRST in conduct.quirks and not self._has_parent(target):
            conduct.stop_on(Q.MOVE_CHECKS_TARGET_FIRST)
        value = self._remove(source, "from")
        if len(target) > len(source) and isinstance(value, CONTAINERS):
            self._growth.admit(value, len(target), self._number)
        self._put(target, value, "move", self._effects[0].identity if self._effects else None)

    def _has_parent(self, tokens: list[str]) -> bool:
        try:
            return locate(self.draft.root, tokens, "path", self._conduct).parent is not None
        except Stop as stop:
            if stop.failure.kind == "unknown":
                raise
            return False

    def _copy(self, source: list[str], target: list[str]) -> None:
        value = self._read(source, "from", Q.COPY_MISSING_MEMBER)
        if not target and not self._effects:
            self._conduct.stop_on(Q.JAVASCRIPT)
        self._growth.add_copy(value, len(target), self._number)
        if isinstance(value, CONTAINERS):
            if len(target) > len(source):
                self._growth.admit(value, len(target), self._number)
            if Q.SHARED_COPY in self._conduct.quirks:
                self._shared[id(value)] = value
        self._put(target, value, "copy")
