"""How values, elements and places are named in every message and on every screen."""

from collections.abc import Iterable, Sequence
from itertools import islice
from os.path import commonprefix

from jpdebug.model import pointer
from jpdebug.model.effect import Effect, Names
from jpdebug.model.strings import are_texts, shared_length, window_start
from jpdebug.model.values import ABSENT, CONTAINERS, MASK, Hidden, Json, at, encode, type_name

_POD_TEMPLATES = (("spec", "template"), ("spec", "jobTemplate", "spec", "template"))
_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
_LONGEST_PATH = 100


def printable(text: str) -> str:
    """The text with everything that a terminal might act on spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def show(value: Json, width: int = 60) -> str:
    """A value as JSON on one line. The cost depends on the width, not on the size of the value."""
    if value is ABSENT:
        return "nothing"
    if isinstance(value, Hidden):
        return MASK
    if not isinstance(value, CONTAINERS):
        return clip(encode(value[:width] if isinstance(value, str) else value).decode(), width)
    is_object = isinstance(value, dict)
    text = ""
    for item in value:
        if len(text) >= width:
            break
        text += (", " if text else "") + (show(item, width) + ": " if is_object else "")
        text += show(value[item] if is_object else item, max(width - len(text), 2)) if width > 2 else "…"
    return clip("{" + text + "}" if is_object else "[" + text + "]", width)


def show_both(a: Json, b: Json, width: int = 60) -> tuple[str, str]:
    """Two values. Long strings are shown from near where they differ, and texts by the first line that does."""
    if not (type(a) is type(b) is str) or a == b:
        return show(a, width), show(b, width)
    start, ends = window_start(a, b, width - 2), [len(a), len(b)]
    if are_texts(a, b) and max(ends) > width // 2:
        shared = shared_length(a, b)
        start = max(start, a.rfind("\n", 0, shared) + 1)
        ends = [end if (end := text.find("\n", shared + 1)) > 0 else len(text) for text in (a, b)]
    old, new = (
        show("…" * (start > 0) + text[start : min(end, start + width)] + "…" * (end < len(text)), width)
        for text, end in zip((a, b), ends, strict=True)
    )
    return old, new


def _in_template(path: Sequence[str | int]) -> int:
    """How many of a path's keys go without saying. An object has one pod template, so the way to it can be left out."""
    for way in _POD_TEMPLATES:
        if tuple(path[: len(way)]) == way and (inside := path[len(way) :]):
            is_in_list = len(inside) > 2 and inside[0] == "spec" and inside[1] in (*_CONTAINER_LISTS, "volumes")
            return len(way) + 1 if is_in_list else len(way) - 1
    return 0


def _joined(keys: Sequence[str | int]) -> str:
    text = pointer.join(map(str, keys))
    half = _LONGEST_PATH // 2
    return text if len(text) <= _LONGEST_PATH else f"{text[:half]}…{text[-half:]}"


def short(path: Sequence[str | int], names: Names = ()) -> str:
    """A path that is no other place: `spec/replicas`, `template/spec/volumes`, `containers/0/env/3 (in app)`."""
    if not path:
        return "the document"
    text = _joined(path[_in_template(path) :])
    text = text if len(path) == 1 or "" in path else text[1:]
    way = " › ".join([clip(name, 48) for depth, name in names if type(name) is str and name and depth < len(path)])
    return f"{text} (in {way})" if way else text


def where(effect: Effect) -> str:
    return short(effect.path, effect.names)


def by_name(path: Sequence[str | int], names: Names) -> str:
    """A path for a narrow row: `proxy › securityContext/runAsUser`. An index stays where names may repeat."""
    parts, start = [], _in_template(path)
    for depth, name in names:
        if type(name) is str and name and depth > start:
            array = path[depth - 2] if depth - start == 2 else None
            is_enough = start > 0 and (array in _CONTAINER_LISTS or array == "env")
            parts.append(clip(name, 48) if is_enough else f"{_joined(path[start:depth])[1:]} ({clip(name, 48)})")
            start = depth
    return " › ".join([*parts, _joined(path[start:])[1:]]) if parts else short(path)


def names_along(document: Json, path: Sequence[str | int]) -> Names:
    names = []
    for depth, key in enumerate(path[:-1], 1):
        document = at(document, key)
        if isinstance(key, int):
            names.append((depth, at(document, "name")))
    return tuple(names)


def a(value: Json) -> str:
    """The value's type with its article."""
    kind = type_name(value)
    return kind if kind in ("null", "nothing") else f"an {kind}" if kind[0] in "ao" else f"a {kind}"


def typed(value: Json) -> str:
    return "null" if value is None else f"the {type_name(value)} {show(value, 40)}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith(("s", "x", "ch")) else "s")


def listing(words: Iterable[object], total: int | None = None, most: int = 4) -> str:
    """`a, b and c`. Give `total` to have the words past `most` left unmade."""
    if total is None:
        total = len(words := list(words))
    first = [str(word) for word in islice(words, most)]
    if total > len(first):
        return f"{', '.join(first)} and {total - len(first):,} more"
    return " and ".join(filter(None, [", ".join(first[:-1]), *first[-1:]]))


def op_numbers(numbers: Sequence[int]) -> str:
    return f"op {numbers[0]}" if len(numbers) == 1 else f"ops {listing(numbers, len(numbers))}"


def capitalised(text: str) -> str:
    """A sentence may begin with a name from the input, whose case matters."""
    return text[0].upper() + text[1:] if text.startswith(("op ", "ops ", "the ", "error", "warning", "note")) else text


def closest(word: str, choices: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The choice that `word` is most likely a slip for."""
    from difflib import get_close_matches

    folded = {choice.lower(): choice for choice in choices if abs(len(choice) - len(word)) <= 3}
    if word.lower() in folded:
        return folded[word.lower()]
    matches = get_close_matches(word.lower(), folded, 1, cutoff) if len(word) < 100 else []
    return folded[matches[0]] if matches else None


def slip_for(word: str, choices: Iterable[str]) -> str | None:
    """The one choice that differs from `word` by case, separators or one slip of the finger.

    This is stricter than `closest`, since a wrong guess here becomes a fix. node1 and node2 are both real names.
    """
    folded = _folded(word)
    near = [choice for choice in choices if abs(len(choice) - len(word)) <= 2 and choice != word]
    matches = [c for c in near if _folded(c) == folded] or [c for c in near if _one_slip_apart(word, c)]
    return matches[0] if len(matches) == 1 else None


def _folded(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "").strip() or word


def _one_slip_apart(a: str, b: str) -> bool:
    if max(len(a), len(b)) < 4 or (a[:1] != b[:1] and a[-1:] != b[-1:]):
        return False
    start = len(commonprefix([a, b]))
    end = len(commonprefix([a[start:][::-1], b[start:][::-1]]))
    x, y = a[start : len(a) - end], b[start : len(b) - end]
    swapped = len(x) == 2 and x == y[::-1]
    mistyped = len(x) == len(y) == 1 and len(a) > 4 and end > 0
    return (x + y).isalpha() and (x + y).islower() and (len(x + y) == 1 or swapped or mistyped)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    match = closest(word, known)
    return f"did you mean {match}?" if match else f"choose from {', '.join(known)}"
