"""The `test` op's comparison under a dialect."""

from collections.abc import Callable, Sequence
from typing import Literal

from jpdebug.engine.dialects import Quirk as Q
from jpdebug.engine.dialects import QuirkLog
from jpdebug.engine.draft import identify
from jpdebug.engine.step import Step, writers
from jpdebug.model.effect import Identity
from jpdebug.model.values import CONTAINERS, Json, at, encode, equal, is_integer, is_number, number_text, walk

NullHistory = Literal["stored", "written", "copied"]


def null_history(steps: Sequence[Step], identity: Identity, conduct: QuirkLog) -> NullHistory:
    """How a null came to be. Go engines hold each kind differently, and tell them apart by accident."""
    history: NullHistory = "written"
    for step, directly in writers(steps, identity):
        if step.kind == "copy" and Q.SHARED_COPY not in conduct.quirks:
            if not directly:
                break
            history = "copied"
        elif step.kind in ("add", "replace"):
            return history if directly and "value" in step.op.raw else "stored"
    return "stored"


def passes(found: Json, expected: Json, conduct: QuirkLog, history: Callable[[Identity], NullHistory]) -> bool:
    """`history` takes an identity relative to `found`."""
    if not conduct.quirks or type(found) is str:
        return equal(found, expected)
    if conduct.left_undefined and isinstance(found, CONTAINERS) and equal(found, expected):
        conduct.stop_on(Q.JAVASCRIPT)
    if not equal(found, expected):
        if found == expected and conduct.uses(Q.TEST_TRUE_IS_ONE):
            return True
        if not (_is_part_of(found, expected) and conduct.uses(Q.TEST_EXTRA_MEMBERS)):
            return False
    for path, node in walk(found):
        if node is None and Q.TEST_AROUND_WRITTEN_NULL in conduct.quirks:
            if path and isinstance(path[-1], int):
                conduct.stop_on(Q.TEST_NULL_IN_ARRAY)
            if (how := history(identify(found, path))) != "stored":
                conduct.stop_on(Q.TEST_AROUND_WRITTEN_NULL if path or how == "copied" else Q.TEST_OF_WRITTEN_NULL)
        elif is_number(node) and number_text(node) != number_text(other := at(expected, *path)):
            conduct.stop_on(Q.TEST_BY_SPELLING)
            if is_integer(node) != is_integer(other):
                conduct.stop_on(Q.TEST_BY_NUMBER_TYPE)
    if Q.BANS_PROTOTYPES in conduct.quirks and b'"hasOwnProperty":' in encode(expected):
        conduct.stop_on(Q.BANS_PROTOTYPES)
    return True


def _is_part_of(found: Json, expected: Json) -> bool:
    if isinstance(found, dict) and isinstance(expected, dict):
        return all(key in expected and _is_part_of(child, expected[key]) for key, child in found.items())
    if isinstance(found, list) and isinstance(expected, list):
        return len(found) == len(expected) and all(map(_is_part_of, found, expected))
    return equal(found, expected)
