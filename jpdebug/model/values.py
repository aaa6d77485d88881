"""JSON values: what Python's own types lack, and the one equality."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, Final, TypeAlias

import orjson

Json: TypeAlias = Any
Path: TypeAlias = tuple[str | int, ...]
"""Where a node is at one moment: member names and array indexes."""

CONTAINERS: Final = (dict, list)
MASK: Final = "<hidden>"

_DECODED_PER_BYTE = 60
"""orjson takes 12 bytes for each that it reads, and the densest values, nested lists, take 40 more."""
_ESCAPED = bytes(range(32)) + b'"\\'


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"

    def __reduce__(self) -> str:
        return "ABSENT"  # So it is still the one object after it has passed between processes.


ABSENT: Final[Any] = _Absent()
"""No value at all, which is not the same as null."""


class Number:
    """A number that neither int nor float would write back as it was spelled."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        from decimal import Decimal, InvalidOperation

        if not is_number(other):
            return False
        try:
            return Decimal(self.text) == Decimal(number_text(other))
        except InvalidOperation:  # an exponent beyond even Decimal
            return self.text == number_text(other)

    def __hash__(self) -> int:
        return hash(float(self))

    def __float__(self) -> float:
        return float(self.text)

    def __repr__(self) -> str:
        return self.text


class Hidden:
    """Marks a Secret's value. It compares as usual, travels with copies and moves, and formats as the mask."""

    __slots__ = ()

    def __repr__(self) -> str:
        return MASK

    def __str__(self) -> str:
        return MASK

    def __format__(self, spec: str) -> str:
        return MASK


class HiddenString(Hidden, str):
    __slots__ = ()


class HiddenNumber(Hidden, Number):
    __slots__ = ()


def is_number(value: Json) -> bool:
    return isinstance(value, (int, float, Number)) and not isinstance(value, bool)


def number_text(number: Json) -> str:
    return number.text if isinstance(number, Number) else encode(number).decode()


def is_integer(number: Json) -> bool:
    """Tell whether the number is written without a fraction or an exponent."""
    return number_text(number).lstrip("-").isdigit()


def read_integer(text: str) -> int | Number:
    if len(text) < 19 and text != "-0":
        return int(text)
    return Number(text)


def read_decimal(text: str) -> float | Number:
    value = float(text)
    return value if encode(value) == text.encode() else Number(text)


def type_name(value: Json) -> str:
    if isinstance(value, dict):
        return "object"
    if isinstance(value, list):
        return "array"
    if isinstance(value, str):
        return "string"
    if isinstance(value, bool):
        return "boolean"
    if value is None:
        return "null"
    return "nothing" if value is ABSENT else "number"


def _spelled(number: Number) -> orjson.Fragment:
    return orjson.Fragment(number.text)


def _is_memory_capped() -> bool:
    if sys.platform == "win32":
        return False
    from resource import RLIM_INFINITY, RLIMIT_AS, RLIMIT_DATA, getrlimit

    return any(getrlimit(limit)[0] != RLIM_INFINITY for limit in (RLIMIT_AS, RLIMIT_DATA))


_IS_CAPPED: Final = _is_memory_capped()


def require_room(size: int = 0) -> None:
    """Under a cap, raise MemoryError while a little is left: denied memory, orjson crashes the process, and Python
    may be unable to report the error. Pages that nobody touches cost no time."""
    if not _IS_CAPPED:
        return
    import mmap

    try:
        mmap.mmap(-1, size + (4 << 20), access=mmap.ACCESS_COPY).close()
    except OSError:
        raise MemoryError from None


def _room_to_encode(value: Json, indent: int) -> int:
    """Return the most bytes that encoding may take.

    Before it writes a string, an array or an object, orjson sets aside far more than it needs:
    8 bytes for each byte, under 200 for each element, under 400 for each member. Its buffer grows by doubling."""
    size = set_aside = depth = 0
    level = [value]
    while level:
        texts: list[str] = []
        below: list[Json] = []
        for node in level:
            if isinstance(node, str):
                texts.append(node)
            elif isinstance(node, dict):
                texts += node
                below += node.values()
                set_aside = max(set_aside, 400 * len(node))
            elif isinstance(node, list):
                below += node
                set_aside = max(set_aside, 200 * len(node))
            elif isinstance(node, Number):
                texts.append(node.text)
            else:
                size += 24  # the longest float
        data = "".join(texts).encode(errors="replace")
        escapes = len(data) - len(data.translate(None, _ESCAPED))
        set_aside = max(set_aside, 8 * min(len(data), 4 * max(map(len, texts), default=0)))
        size += len(data) + 5 * escapes + len(level) * (10 + 2 * indent * depth)
        level, depth = below, depth + 1
    return 3 * size + 2 * set_aside


def decode(data: bytes) -> Json:
    """Read strict JSON, with numbers as orjson rounds them."""
    require_room(_DECODED_PER_BYTE * len(data))
    return orjson.loads(data)


def encode(value: Json, option: int = 0) -> bytes:
    """Write a value as JSON, with each number as it was spelled."""
    if _IS_CAPPED:
        require_room(_room_to_encode(value, indent=2 if option & orjson.OPT_INDENT_2 else 0))
    try:
        return orjson.dumps(value, _spelled, option)
    except orjson.JSONEncodeError:  # perhaps a hidden key; the option that allows one slows every object down
        return orjson.dumps(value, _spelled, option | orjson.OPT_NON_STR_KEYS)


def fingerprint(value: Json) -> int:
    """Return a hash that ignores member order. Keeping the encoded bytes instead would pin about 4 KB each."""
    return hash(encode(value, orjson.OPT_SORT_KEYS))


def equal(a: Json, b: Json) -> bool:
    """Compare as JSON does: 1 is 1.0, true is not 1, and member order is free."""
    return a is b or (a == b and _booleans_agree(a, b))


def _booleans_agree(a: Json, b: Json) -> bool:
    if not isinstance(a, CONTAINERS):
        return isinstance(a, bool) == isinstance(b, bool)
    return a is b or encode(a) == encode(b) or all(_booleans_agree(child, b[key]) for key, child in children(a))


def children(value: Json) -> Iterator[tuple[Any, Json]]:
    """Return the members or elements of a value, each with its key. A scalar has none."""
    if isinstance(value, dict):
        return iter(value.items())
    return enumerate(value if isinstance(value, list) else ())


def walk(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """Yield every node in document order, each with its path."""
    yield path, value
    stack = [(path, children(value))]
    while stack:
        parent, remaining = stack[-1]
        for key, child in remaining:
            here = (*parent, key)
            yield here, child
            if isinstance(child, CONTAINERS):
                stack.append((here, children(child)))
                break
        else:
            stack.pop()


def holds_hidden(value: Json) -> bool:
    return any(isinstance(each, Hidden) for path, node in walk(value) for each in (node, *path[-1:]))


def map_scalars(value: Json, change: Callable[[Json], Json]) -> Json:
    if isinstance(value, dict):
        return {key: map_scalars(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [map_scalars(child, change) for child in value]
    return change(value)


def at(value: Json, *path: str | int) -> Json:
    """Return the node at a path, or ABSENT."""
    for key in path:
        if isinstance(value, dict):
            value = value.get(key, ABSENT)
        elif isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value):
            value = value[key]
        else:
            return ABSENT
    return value


def replaced(value: Json, path: Path, new: Json) -> Json:
    """Return a copy with one node changed, or dropped if `new` is ABSENT. Everything else is shared."""
    if not path:
        return new
    copy, child = value.copy(), replaced(at(value, path[0]), path[1:], new)
    if child is ABSENT:
        del copy[path[0]]
    else:
        copy[path[0]] = child
    return copy
