"""How values, elements and places are named in every message and on every screen."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from os.path import commonprefix

from jpdebug.model import pointer
from jpdebug.model.effect import Effect, Names
from jpdebug.model.strings import are_texts, shared_length, window_start
from jpdebug.model.values import ABSENT, CONTAINERS, MASK, Hidden, Json, at, encode, type_name

POD_TEMPLATES = (("spec", "template"), ("spec", "jobTemplate", "spec", "template"))
_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
POD_LISTS = (*_CONTAINER_LISTS, "volumes")
_LONGEST_PATH = 100
_OPENING_WORDS = ("op", "ops", "the", "error", "warning", "note")


def printable(text: str) -> str:
    """Spell out every character that a terminal might act on."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def clip_middle(text: str, width: int) -> str:
    """Shorten a text from the middle. What follows its last slash, or else its last colon, stays whole if it fits."""
    if len(text) <= width:
        return text
    endings = [len(text) - text.rindex(sign) for sign in "/:" if sign in text]
    kept = max([width // 2, *(length for length in endings if length < width)])
    return text[: max(width - 1 - kept, 0)] + "…" + text[len(text) - kept :]


def tag_of(value: Json) -> str:
    """Return the end of a string such as an image, from the colon before its tag. Other values give ""."""
    if type(value) is not str or len(value) > 400:
        return ""
    match = re.fullmatch(r"[\w.:/-]+(:[\w.-]+)(@sha256:\w+)?", value)
    return match[1] if match else ""


def show_ends(value: Json, width: int) -> str:
    """Show a value on a narrow row. A string of one word, such as an image or a URL, is shortened from the middle."""
    if type(value) is not str or not re.fullmatch(r"[\w.:/@=-]{1,400}", value) or len(value) + 2 <= width:
        return show(value, width)
    if tag_of(value):
        value = re.sub("@.*", "@…", value)  # the tag says more than the digest
    return f'"{clip_middle(value, max(width - 2, 1))}"'


def show(value: Json, width: int = 60) -> str:
    """Return a value as JSON on one line. The cost depends on the width, not on the size of the value."""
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
        if text:
            text += ", "
        if is_object:
            text += show(item, width) + ": "
        child = value[item] if is_object else item
        text += show(child, max(width - len(text), 2)) if width > 2 else "…"
    return clip("{" + text + "}" if is_object else "[" + text + "]", width)


def show_both(a: Json, b: Json, width: int = 60) -> tuple[str, str]:
    """Show two values. Long strings begin near where they differ, and texts at the first line that does."""
    if not (type(a) is type(b) is str) or a == b:
        return show(a, width), show(b, width)
    start, ends = window_start(a, b, width - 2), [len(a), len(b)]
    if are_texts(a, b) and max(ends) > width // 2:
        shared = shared_length(a, b)
        start = max(start, a.rfind("\n", 0, shared) + 1)
        ends = [end if (end := text.find("\n", shared + 1)) > 0 else len(text) for text in (a, b)]
    return _show_part(a, start, ends[0], width), _show_part(b, start, ends[1], width)


def show_both_ends(a: Json, b: Json, width: int) -> tuple[str, str]:
    """Show two values on narrow rows. Images keep their tags, unless that would hide where they differ."""
    old, new = show_ends(a, width), show_ends(b, width)
    hides_difference = old == new and a != b
    if (tag_of(a) or tag_of(b)) and not hides_difference:
        return old, new
    return show_both(a, b, width)


def look_alike(a: Json, b: Json) -> bool:
    """Tell whether only quotes set two values apart, as with "null" and null, or "80" and 80."""
    text, other = (a, b) if type(a) is str else (b, a)
    is_bare = other is None or type(other) in (bool, int, float)
    return type(text) is str and is_bare and text == show(other)


def _show_part(text: str, start: int, end: int, width: int) -> str:
    part = text[start : min(end, start + width)]
    if start > 0:
        part = "…" + part
    if end < len(text):
        part += "…"
    return show(part, width)


def _in_template(path: Sequence[str | int]) -> int:
    """Return how many of a path's keys can be left out, since an object has only one pod template."""
    for way in POD_TEMPLATES:
        if tuple(path[: len(way)]) == way and (inside := path[len(way) :]):
            is_in_list = len(inside) > 2 and inside[0] == "spec" and inside[1] in POD_LISTS
            return len(way) + 1 if is_in_list else len(way) - 1
    return 0


def _joined(keys: Sequence[str | int]) -> str:
    text = pointer.join(map(str, keys))
    half = _LONGEST_PATH // 2
    return text if len(text) <= _LONGEST_PATH else f"{text[:half]}…{text[-half:]}"


def short(path: Sequence[str | int], names: Names = ()) -> str:
    """Shorten a path as far as it stays clear: `template/spec/volumes`, `containers/0/env/3 (in app)`."""
    if not path:
        return "the document"
    text = _joined(path[_in_template(path) :])
    if len(path) > 1 and "" not in path:
        text = text[1:]
    way = " › ".join([clip(name, 48) for depth, name in names if type(name) is str and name and depth < len(path)])
    return f"{text} (in {way})" if way else text


def where(effect: Effect) -> str:
    """Name the place that an effect changed."""
    return short(effect.path, effect.names)


def where_parent(effect: Effect) -> str:
    """Name the list or the object that an effect changed."""
    return short(effect.path[:-1], effect.names)


def by_name(path: Sequence[str | int], names: Names) -> str:
    """Shorten a path for a narrow row: `proxy › securityContext/runAsUser`. An index stays where names may repeat."""
    parts, start = [], _in_template(path)
    for depth, name in names:
        if type(name) is str and name and depth > start:
            array = path[depth - 2] if depth - start == 2 else None
            is_enough = start > 0 and (array in _CONTAINER_LISTS or array == "env")
            parts.append(clip(name, 48) if is_enough else f"{_joined(path[start:depth])[1:]} ({clip(name, 48)})")
            start = depth
    return " › ".join([*parts, _joined(path[start:])[1:]]) if parts else short(path)


def names_along(document: Json, path: Sequence[str | int]) -> Names:
    """Return the names of the elements that a path goes through."""
    names = []
    for depth, key in enumerate(path[:-1], 1):
        document = at(document, key)
        if isinstance(key, int):
            names.append((depth, at(document, "name")))
    return tuple(names)


def a(value: Json) -> str:
    """Return the value's type with its article."""
    kind = type_name(value)
    if kind in ("null", "nothing"):
        return kind
    return f"an {kind}" if kind[0] in "ao" else f"a {kind}"


def typed(value: Json) -> str:
    """Show a value with its type: `the number 3`."""
    return "null" if value is None else f"the {type_name(value)} {show(value, 40)}"


def count(number: int, noun: str) -> str:
    """Return a number with its noun, in the plural if need be."""
    if number != 1:
        noun += "es" if noun.endswith(("s", "x", "ch")) else "s"
    return f"{number:,} {noun}"


def listing(words: Iterable[object], total: int | None = None, most: int = 4) -> str:
    """Join words as `a, b and c`. With `total`, the words past `most` are never read."""
    if total is None:
        total = len(words := list(words))
    first = [str(word) for word in islice(words, most)]
    if total > len(first):
        return f"{', '.join(first)} and {total - len(first):,} more"
    return " and ".join(filter(None, [", ".join(first[:-1]), *first[-1:]]))


def op_numbers(numbers: Sequence[int]) -> str:
    return f"op {numbers[0]}" if len(numbers) == 1 else f"ops {listing(numbers, len(numbers))}"


def capitalised(text: str) -> str:
    """Capitalise the first word if it is one of jpdebug's own. Any other may be a name, whose case matters."""
    if text.partition(" ")[0] in _OPENING_WORDS:
        return text[0].upper() + text[1:]
    return text


def closest(word: str, choices: Iterable[str], cutoff: float = 0.75) -> str | None:
    """Return the choice that `word` is most likely a typo for."""
    from difflib import get_close_matches

    folded = {choice.lower(): choice for choice in choices if abs(len(choice) - len(word)) <= 3}
    if word.lower() in folded:
        return folded[word.lower()]
    matches = get_close_matches(word.lower(), folded, 1, cutoff) if len(word) < 100 else []
    return folded[matches[0]] if matches else None


def typo_for(word: str, choices: Iterable[str]) -> str | None:
    """Return the one choice that differs from `word` by case, separators or one typo.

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
    differing = x + y
    if not (differing.isalpha() and differing.islower()):
        return False
    added_or_dropped = len(differing) == 1
    swapped = len(x) == 2 and x == y[::-1]
    mistyped = len(x) == len(y) == 1 and len(a) > 4 and end > 0
    return added_or_dropped or swapped or mistyped


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    match = closest(word, known)
    return f"did you mean {match}?" if match else f"choose from {', '.join(known)}"
