"""The one implementation of the six ops. A dialect is asked wherever real engines part from the RFC."""

import re
from itertools import accumulate, pairwise
from operator import getitem
from typing import Any, Literal

from jpdebug.engine.dialects import RFC6902, Dialect, QuirkLog, Stop
from jpdebug.engine.dialects import Quirk as Q
from jpdebug.engine.draft import Draft, SizeLimit, identify
from jpdebug.engine.places import Place, key_in, locate, read_index, why_missing
from jpdebug.engine.step import Step, writers
from jpdebug.engine.syntax import read_kind, read_pointer, read_value
from jpdebug.model.effect import CREATED, INSERTED, OVERWRITTEN, PADDED, READ, REMOVED, Effect, Failure, Identity
from jpdebug.model.operation import Operation
from jpdebug.model.pointer import parse_index
from jpdebug.model.values import ABSENT, CONTAINERS, Json, at, encode, equal, is_integer, is_number, number_text, walk

_DECIMAL = re.compile(r" *[+-]?[0-9]{1,9}(\.[0-9]*)?(e[0-9])? *|")
"""A token that JavaScript turns into a number. The empty token becomes 0."""
_VARIABLE = re.compile(rb"(?<!\\)\{\{.*?\}\}")
"""A {{ variable }} that is not escaped."""
_NOT_A_NUMBER = re.compile(r"(?!Infinity)[^0-9\s+.-].*")
"""A token that JavaScript is sure to turn into NaN."""

_PRECHECKED = {Q.EMPTY_TOKEN, Q.BANS_PROTOTYPES, Q.VARIABLES, Q.VALUE_FROM, Q.SEARCHES_BY_MEMBER}
"""The quirks that make `_precheck` look at more than the root."""

NullHistory = Literal["stored", "written", "copied"]


class Machine:
    """Applies ops one at a time. One that fails leaves the draft as it was."""

    def __init__(self, document: Json, dialect: Dialect = RFC6902, first_number: int = 1) -> None:
        self.draft = Draft(document)
        self.steps: list[Step] = []
        self._number = first_number - 1
        self._log = QuirkLog(dialect)
        self._prechecks_all = not _PRECHECKED.isdisjoint(dialect.quirks)
        self._size_limit = SizeLimit(self.draft)
        self._effects: tuple[Effect, ...] = ()
        self._shared: dict[int, Json] = {}
        self._wrote_null = False

    def speak(self, dialect: Dialect) -> None:
        """Begin another patch, which finds the document as if it had been stored."""
        if dialect.quirks != self._log.quirks:
            self._prechecks_all = not _PRECHECKED.isdisjoint(dialect.quirks)
        self._log = QuirkLog(dialect)
        self._shared = {}
        self._wrote_null = False

    def paused(self) -> "Machine":
        """Return a copy as it is now, from which another machine can resume."""
        copy = object.__new__(Machine)
        copy.resume(self)
        return copy

    def resume(self, other: "Machine") -> None:
        """Take on another machine's state, all but its steps."""
        self.draft = Draft(other.draft.snapshot())
        self._number = other._number
        self._prechecks_all = other._prechecks_all
        self._wrote_null = other._wrote_null
        self._log = other._log.copy()
        self._shared = other._shared.copy()
        self._size_limit = other._size_limit.of(self.draft)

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
        raw, log = op.raw, self._log
        self._effects = log.used = ()
        try:
            step.kind = kind = read_kind(raw, log)
            tokens = read_pointer(raw, "path", log)
            if self._prechecks_all or not tokens or not isinstance(self.draft.root, CONTAINERS):
                self._precheck(raw, kind, tokens, "path")
            if kind == "replace":
                self._replace(tokens, self._value(raw, kind, tokens))
            elif kind == "add":
                self._put(tokens, self._value(raw, kind, tokens), kind)
            elif kind == "remove":
                self._remove(tokens, "path")
            elif kind == "test":
                self._test(tokens, read_value(raw, kind, log))
            else:
                source = read_pointer(raw, "from", log)
                if self._prechecks_all or not source:
                    self._precheck(raw, kind, source, "from")
                if kind == "move":
                    self._move(source, tokens)
                else:
                    self._copy(source, tokens)
        except Stop as stop:
            if not (step.kind == "remove" and stop.failure.rest and log.uses(Q.REMOVE_NEVER_FAILS)):
                step.failure = stop.failure
            if step.kind == "move":
                self.draft.freeze(stop.failure.node)
                self.draft.undo(self._effects)
        else:
            step.effects = self._effects
        step.quirks = log.used
        return step

    def _meets_hidden_annotations(self, tokens: list[str], depth: int) -> bool:
        """Tell whether a pointer this deep leads into annotations that only kustomize's bookkeeping has made."""
        if len(tokens) != depth or tokens[:2] != ["metadata", "annotations"]:
            return False
        metadata = at(self.draft.root, "metadata")
        lacks_them = isinstance(metadata, dict) and metadata.get("annotations") is None
        return lacks_them and self._log.uses(Q.HIDDEN_ANNOTATIONS)

    def _precheck(self, raw: Json, kind: str, tokens: list[str], member: str) -> None:
        """Stop at the ops and documents that some engines cannot take at all."""
        log, root = self._log, self.draft.root
        if Q.CLUSTER_API_SUBSET in log.quirks:
            allowed = ("0", "-") if kind == "add" else ()
            has_index = any((token == "-" or token.isdigit()) and token not in allowed for token in tokens)
            if kind in ("move", "copy", "test") or tokens[:1] != ["spec"] or has_index:
                log.stop_on(Q.CLUSTER_API_SUBSET)
        if "valueFrom" in raw:
            log.stop_on(Q.VALUE_FROM)
        if Q.VARIABLES in log.quirks and _VARIABLE.search(encode(raw)):
            log.stop_on(Q.VARIABLES)
        if kind in ("add", "move", "copy") and tokens and "=" in tokens[-1]:
            log.stop_on(Q.SEARCHES_BY_MEMBER)
        if not isinstance(root, CONTAINERS):
            log.stop_on(Q.NO_SCALAR_DOCUMENT)
        if "" in (tokens[:-1] if kind == "add" else tokens):
            log.stop_on(Q.EMPTY_TOKEN)
        if "__proto__" in tokens or ("constructor", "prototype") in pairwise(tokens):
            log.stop_on(Q.BANS_PROTOTYPES)
        if tokens:
            return
        log.stop_on(Q.NO_ROOT)
        if kind not in ("replace", "test"):
            log.stop_on(Q.ROOT_ONLY_REPLACED)
        if kind in ("move", "copy"):
            log.stop_on(Q.EMPTY_TOKEN)
        if member == "from":
            log.stop_on(Q.ROOT_NOT_A_SOURCE)
            if kind == "move":
                log.stop_on(Q.ROOT_NOT_MOVED)
                log.stop_on(Q.JAVASCRIPT)

    def _value(self, raw: Json, kind: str, tokens: list[str]) -> Json:
        value = read_value(raw, kind, self._log)
        if isinstance(value, CONTAINERS):
            self._size_limit.admit(value, len(tokens), self._number)
        elif value is None:
            self._wrote_null = True
        return value

    def _emit(self, effect: Effect) -> None:
        if self._shared and effect.kind != READ:
            ancestors = accumulate(effect.path[:-1], getitem, initial=self.draft.root)
            if any(id(node) in self._shared for node in ancestors):
                self._log.stop_on(Q.SHARED_COPY)
        self.draft.write(effect)
        self._effects += (effect,)

    def _null_history(self, identity: Identity) -> NullHistory:
        """Tell how a null came to be. Go engines hold each kind differently, and tell them apart by accident."""
        if not self._wrote_null:
            return "stored"
        history: NullHistory = "written"
        for step, directly in writers(self.steps, identity):
            if step.kind == "copy" and Q.SHARED_COPY not in self._log.quirks:
                if not directly:
                    break
                history = "copied"
            elif step.kind in ("add", "replace"):
                return history if directly and "value" in step.op.raw else "stored"
        return "stored"

    def _read(self, tokens: list[str], member: str, lenient: Q | None = None) -> Json:
        """Return the value at a pointer. A missing member is null if the dialect has the `lenient` quirk."""
        if not tokens:
            self._emit(Effect(READ, (), (), self.draft.snapshot()))
            return self.draft.root
        log = self._log
        place = locate(self.draft.root, tokens, member, log)
        key = key_in(place.parent, place.token, log)
        if key is not None:
            value = self.draft.freeze(place.parent[key])
            self._emit(place.effect(READ, key, value))
            return value
        if lenient and isinstance(place.parent, dict) and log.uses(lenient):
            return None
        if member == "from" and place.parent is not None and log.uses(Q.READS_UNDEFINED):
            return None
        raise place.stop(why_missing(place, log))

    def _test(self, tokens: list[str], expected: Json) -> None:
        if self._log.left_undefined and expected is None:
            self._log.stop_on(Q.JAVASCRIPT)
        found = self._read(tokens, "path", Q.TEST_MISSING_MEMBER if expected is None else None)
        if self._effects:
            path, identity = self._effects[0].path, self._effects[0].identity
            if not self._passes(found, expected, identity):
                raise Stop(Failure("unequal", "path", path, identity, found))

    def _passes(self, found: Json, expected: Json, identity: Identity) -> bool:
        """Compare as the dialect's test op does."""
        log = self._log
        if not log.quirks or type(found) is str:
            return equal(found, expected)
        if log.left_undefined and isinstance(found, CONTAINERS) and equal(found, expected):
            log.stop_on(Q.JAVASCRIPT)
        if not equal(found, expected):
            if found == expected and log.uses(Q.TEST_TRUE_IS_ONE):
                return True
            if not (_is_part_of(found, expected) and log.uses(Q.TEST_EXTRA_MEMBERS)):
                return False
        for path, node in walk(found):
            if node is None and Q.TEST_AROUND_WRITTEN_NULL in log.quirks:
                if path and isinstance(path[-1], int):
                    log.stop_on(Q.TEST_NULL_IN_ARRAY)
                if (how := self._null_history(identity + identify(found, path))) != "stored":
                    log.stop_on(Q.TEST_AROUND_WRITTEN_NULL if path or how == "copied" else Q.TEST_OF_WRITTEN_NULL)
            elif is_number(node) and number_text(node) != number_text(other := at(expected, *path)):
                log.stop_on(Q.TEST_BY_SPELLING)
                if is_integer(node) != is_integer(other):
                    log.stop_on(Q.TEST_BY_NUMBER_TYPE)
        if Q.BANS_PROTOTYPES in log.quirks and b'"hasOwnProperty":' in encode(expected):
            log.stop_on(Q.BANS_PROTOTYPES)
        return True

    def _remove(self, tokens: list[str], member: str) -> Json:
        log = self._log
        if not tokens:
            if not log.uses(Q.ROOT_REMOVED):
                raise Stop(Failure("root"))
            self._set_root(None)
            return ABSENT
        place = locate(self.draft.root, tokens, member, log)
        parent, token = place.parent, place.token
        coerces = log.quirks and Q.WORD_REMOVES in log.quirks and isinstance(parent, list)
        key = self._coerced_index(place) if coerces and parse_index(token) is None else key_in(parent, token, log)
        if key is not None and isinstance(parent, CONTAINERS):
            old = self.draft.freeze(parent[key])
            if old is None and member == "from" and log.left_undefined:
                log.stop_on(Q.JAVASCRIPT)
            self._emit(place.effect(REMOVED, key, old))
            return old
        if key is not None and member == "from":
            log.stop_on(Q.JAVASCRIPT)
        names_a_member = isinstance(parent, dict) or (isinstance(parent, list) and token == "-")
        if member == "path" and names_a_member and log.uses(Q.REMOVE_MISSING_MEMBER):
            return ABSENT
        if member == "path" and self._meets_hidden_annotations(tokens, 2):
            return ABSENT
        if parent is not None and log.uses(Q.READS_UNDEFINED):
            return ABSENT
        raise place.stop(why_missing(place, log))

    def _coerced_index(self, place: Place) -> int | None:
        """Return the index that JavaScript makes of a token that is not one."""
        token, length = place.token, len(place.parent)
        if token == "-":
            return None
        if not (_DECIMAL.fullmatch(token) or _NOT_A_NUMBER.fullmatch(token)):
            self._log.stop_on(Q.JAVASCRIPT)
        index = int(float(token or 0)) if _DECIMAL.fullmatch(token) else 0
        if index >= length or not length:
            return None
        self._log.uses(Q.WORD_REMOVES)
        return index if index >= 0 else max(length + index, 0)

    def _replace(self, tokens: list[str], value: Json) -> None:
        log = self._log
        if not tokens:
            if isinstance(value, CONTAINERS) or not log.uses(Q.ROOT_SCALAR_IGNORED):
                self._set_root(value)
            return
        if tokens[0] == "metadata" and self._meets_hidden_annotations(tokens, 3):
            self._put(tokens, value, "add")
            return
        place = locate(self.draft.root, tokens, "path", log)
        parent = place.parent
        key = key_in(parent, place.token, log)
        if key is not None and isinstance(parent, CONTAINERS):
            if key == "-":
                log.stop_on(Q.REPLACE_DASH_MEMBER)
            suspect = parent[key] is None and Q.REPLACE_STORED_NULL in log.quirks
            if suspect and self._null_history(place.effect(READ, key, None).identity) == "stored":
                log.stop_on(Q.REPLACE_STORED_NULL)
            self._store(place, key, value)
        elif isinstance(parent, dict) and log.uses(Q.REPLACE_CREATES):
            self._store(place, place.token, value)
        else:
            index = self._position(place) if isinstance(parent, list) else None
            if index is not None and index >= 0 and log.uses(Q.REPLACE_PAST_END):
                self._pad(place, index)
                self._insert(place, index, index, value)
            else:
                self._lose_or_fail(place)

    def _put(self, tokens: list[str], value: Json, kind: str, moved: Identity | None = None) -> None:
        """Insert into an array, or set a member. This is the second half of add, move and copy."""
        log = self._log
        if not tokens:
            if not isinstance(self.draft.root, dict):
                log.stop_on(Q.ROOT_ADD_NEEDS_OBJECT)
            self._set_root(value)
            return
        if kind == "add" and Q.ADD_CREATES_PARENTS in log.quirks:
            tokens, value = self._with_parents(tokens, value)
        elif tokens[0] == "metadata" and self._meets_hidden_annotations(tokens, 3):
            tokens, value = tokens[:2], {tokens[2]: value}
        place = locate(self.draft.root, tokens, "path", log)
        if isinstance(place.parent, dict):
            self._store(place, place.token, value)
            return
        index = self._position(place) if isinstance(place.parent, list) else None
        length = 0 if index is None else len(place.parent)
        if index is None:
            self._lose_or_fail(place)
        elif kind != "add" and 0 <= index < length and log.uses(Q.MOVE_OVERWRITES):
            self._store(place, index, value)
        elif 0 <= index <= length:
            self._insert(place, index, length, value, moved)
        elif index > length and kind != "add" and log.uses(Q.MOVE_PADS):
            self._pad(place, index)
            self._insert(place, index, index, value, moved)
        elif length < index < 10**9 and log.uses(Q.ADD_PAST_END):
            self._insert(place, length, length, value, moved)
        elif -length - 1 <= index < 0 and (log.uses(Q.NEGATIVE_INDEX) or (kind == "add" and log.uses(Q.NEGATIVE_ADD))):
            self._insert(place, index + length + 1, length, value, moved)
        else:
            self._lose_or_fail(place)

    def _with_parents(self, tokens: list[str], value: Json) -> tuple[list[str], Json]:
        """Turn an add into one that writes the first parent that is missing or null."""
        parent = self.draft.root
        for depth, token in enumerate(tokens[:-1], 1):
            key = key_in(parent, token, self._log)
            if key is not None and parent[key] is not None:
                parent = parent[key]
                continue
            if not isinstance(parent, CONTAINERS):
                break
            inner = tokens[depth:]
            is_beyond = isinstance(parent, list) and token != str(len(parent))
            if is_beyond or "-" in inner[:-1] or any(each.lstrip("-").isdigit() and each != "0" for each in inner):
                self._log.stop_on(Q.PADS_PARENTS)
            for each in reversed(inner):
                value = [value] if each in ("-", "0") else {each: value}
            self._log.uses(Q.ADD_CREATES_PARENTS)
            self._size_limit.admit(value, depth, self._number)
            return tokens[:depth], value
        return tokens, value

    def _position(self, place: Place) -> int | None:
        return len(place.parent) if place.token == "-" else read_index(place.token, self._log)

    def _lose_or_fail(self, place: Place) -> None:
        log = self._log
        key_in(place.parent, place.token, log)  # stops at the names that JavaScript gives a meaning
        if isinstance(place.parent, list):
            if not place.token:
                log.stop_on(Q.JAVASCRIPT)
            if log.uses(Q.WORD_IS_LOST):
                log.lost_under.add(place.token)
                return
        elif not isinstance(place.parent, dict | None) and log.uses(Q.WRITES_INTO_SCALARS):
            return
        raise place.stop(why_missing(place, log))

    def _set_root(self, value: Json) -> None:
        if value is ABSENT:
            self._log.stop_on(Q.JAVASCRIPT)
        if value is not None and not isinstance(value, CONTAINERS):
            self._log.stop_on(Q.ROOT_SCALAR_REFUSED)
        self._emit(Effect(OVERWRITTEN, (), (), self.draft.snapshot(), value))

    def _store(self, place: Place, key: Any, value: Json) -> None:
        parent = place.parent
        is_member = isinstance(parent, dict)
        old = self.draft.freeze(parent.get(key, ABSENT) if is_member else parent[key])
        if value is ABSENT:
            self._log.left_undefined = True
            if is_member:
                if old is not ABSENT:
                    self._emit(place.effect(REMOVED, key, old))
                return
            value = None
        self._emit(place.effect(CREATED if old is ABSENT else OVERWRITTEN, key, old, value))

    def _insert(self, place: Place, index: int, length: int, value: Json, moved: Identity | None = None) -> None:
        if value is ABSENT:
            value = None
            self._log.left_undefined = True
        stays_in_array = moved is not None and moved[:-1] == place.identity and isinstance(moved[-1], int)
        identity = moved if moved and stays_in_array else (*place.identity, -self._number)
        displaced = self.draft.freeze(place.parent[index]) if index < length else ABSENT
        self._emit(Effect(INSERTED, (*place.path, index), identity, displaced, value, length, place.names))

    def _pad(self, place: Place, up_to: int) -> None:
        length = len(place.parent)
        if up_to > length:
            self._size_limit.add((up_to - length) * len("    null,\n"), self._number)
            self._log.left_undefined = Q.JAVASCRIPT in self._log.quirks
            identity = (*place.identity, -self._number - (1 << 32))
            self._emit(Effect(PADDED, (*place.path, length), identity, ABSENT, up_to - length, length))

    def _move(self, source: list[str], target: list[str]) -> None:
        log = self._log
        if target[: len(source)] == source and Q.READS_UNDEFINED not in log.quirks:
            in_array = bool(source) and isinstance(locate(self.draft.root, source, "from", log).parent, list)
            if target != source and not (in_array and log.uses(Q.MOVE_INTO_SIBLING)):
                raise Stop(Failure("into-itself"))
            if not in_array:
                self._read(source, "from")  # a member moved onto itself keeps its place in the order
                return
        checks_target_first = log.quirks and Q.MOVE_CHECKS_TARGET_FIRST in log.quirks
        if checks_target_first and target and not self._has_parent(target):
            log.stop_on(Q.MOVE_CHECKS_TARGET_FIRST)
        value = self._remove(source, "from")
        if len(target) > len(source) and isinstance(value, CONTAINERS):
            self._size_limit.admit(value, len(target), self._number)
        self._put(target, value, "move", self._effects[0].identity if self._effects else None)

    def _has_parent(self, tokens: list[str]) -> bool:
        try:
            return locate(self.draft.root, tokens, "path", self._log).parent is not None
        except Stop as stop:
            if stop.failure.kind == "unknown":
                raise
            return False

    def _copy(self, source: list[str], target: list[str]) -> None:
        value = self._read(source, "from", Q.COPY_MISSING_MEMBER)
        if not target and not self._effects:
            self._log.stop_on(Q.JAVASCRIPT)
        self._size_limit.add_copy(value, len(target), self._number)
        if isinstance(value, CONTAINERS):
            if len(target) > len(source):
                self._size_limit.admit(value, len(target), self._number)
            if Q.SHARED_COPY in self._log.quirks:
                self._shared[id(value)] = value
        self._put(target, value, "copy")


def _is_part_of(found: Json, expected: Json) -> bool:
    if isinstance(found, dict) and isinstance(expected, dict):
        return all(key in expected and _is_part_of(child, expected[key]) for key, child in found.items())
    if isinstance(found, list) and isinstance(expected, list):
        return len(found) == len(expected) and all(map(_is_part_of, found, expected))
    return equal(found, expected)
