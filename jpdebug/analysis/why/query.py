"""What WHAT matches: a key, an element's name, a value or a path, perhaps with the value that was expected."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from jpdebug.elements.keys import name_key
from jpdebug.model import pointer
from jpdebug.model.values import ABSENT, CONTAINERS, Hidden, Json, Path, at, children, encode, holds_hidden

Trail: TypeAlias = tuple[tuple[str | int, Json], ...]
"""The way from the root to a node: each key, and the node that it leads to."""

_FLAG = re.compile(r"(-{1,2}[A-Za-z][\w.-]*)(?:=|$)|([A-Za-z_][\w.-]*)=")
"""The name in --port=80, in --verbose, or in MODE=fast."""
_BATCH = 128


class Match(NamedTuple):
    """A node that a question is about."""

    trail: Trail
    is_by_value: bool = False

    @property
    def node(self) -> Json:
        return self.trail[-1][1]

    @property
    def is_element(self) -> bool:
        return isinstance(self.trail[-1][0], int)

    @property
    def inner(self) -> Path:
        """Return the way from the node to its value, which for a name-and-value item is its `value`."""
        is_item = self.is_element and name_key(self.node) and "value" in self.node
        return ("value",) if is_item else ()

    @property
    def value(self) -> Json:
        return at(self.node, *self.inner)

    @property
    def path(self) -> Path:
        return tuple(key for key, _ in self.trail)

    @property
    def names(self) -> tuple[str | None, ...]:
        """Return the path with names in place of indexes, and None for an element that has no name."""
        return tuple(key if isinstance(key, str) else next(names_of(node), None) for key, node in self.trail)


def trail_to(document: Json, path: Path) -> Trail:
    trail = []
    for key in path:
        document = at(document, key)
        trail.append((key, document))
    return tuple(trail)


def text_of(value: Json) -> str | None:
    """Return a scalar as a person would type it. A Secret's value has no text, so nothing matches it."""
    if value is ABSENT or isinstance(value, (Hidden, *CONTAINERS)):
        return None
    return value if isinstance(value, str) else encode(value).decode()


def names_of(element: Json) -> Iterator[str]:
    """Yield what an element of a list may be called. A flag goes by its name, with or without the dashes."""
    if key := name_key(element):
        yield str(element[key])
        if key != "name" and (name := text_of(element.get("name", ABSENT))):
            yield name
    elif (text := text_of(element)) is not None:
        if flag := _FLAG.match(text):
            yield (flag[1] or flag[2]).lstrip("-")
            yield flag[1] or flag[2]
        yield text


def _labels(key: str | int, node: Json) -> list[str]:
    if isinstance(key, int):
        return list(names_of(node))
    return [] if isinstance(key, Hidden) else [key]


class Query:
    """One way to read WHAT."""

    def __init__(self, name: str, expected: str | None = None, *, is_partial: bool = False, any_case: bool = False):
        self.name, self.expected, self.is_partial, self._any_case = name, expected, is_partial, any_case
        self._text = self._folded(name)
        self._path = re.sub(r"\[([^\]]+)\]", r".\1", self._text).replace(" › ", ".")
        words = [word for word in re.split(r"[./]|~[01]", self._path) if word and not word.isdigit()]
        self._word = self._text if is_partial or self._text.isdigit() else "".join(words[-1:])
        """Whatever matches has this in its text, or is an element of a list that does."""
        self._needle = encode(self._word)[1:-1]
        self._spellings = [encode(word)[1:-1] for word in words]

    @property
    def last_part(self) -> str:
        """Return what follows the last dot or slash of the name, or else the whole name."""
        return self.name.replace("/", ".").rpartition(".")[2]

    def in_any_case(self) -> "Query":
        return Query(self.name, self.expected, is_partial=self.is_partial, any_case=True)

    def _folded(self, text: str) -> str:
        return text.lower() if self._any_case else text

    def may_be_in(self, value: Json, words: Sequence[bytes] = ()) -> bool:
        """Tell quickly whether a value is worth searching. It must have `words` too."""
        data = encode(value).lower() if self._any_case else encode(value)
        return self._needle in data and all(word in data for word in words)

    def may_be_at(self, trail: Trail, values: Json) -> bool:
        """Tell quickly whether some values, and the names on the way to them, have every word of WHAT."""
        return self.may_be_in([[_labels(*step) for step in trail], values], self._spellings)

    def is_about_another_item(self, path: Path, values: Json) -> bool:
        """Tell whether WHAT ends in a list and an index, and a write at this path is to another item of that list."""
        *_, name, index = ["", "", *re.split(r"[./]", self._path)]
        if self.is_partial or name != self._word or not re.fullmatch(r"[0-9]{1,9}", index):
            return False
        indexes = [after for key, after in pairwise(path) if key == name and isinstance(after, int)]
        if not indexes or int(index) in indexes or self.may_be_in(values):
            return False
        return index.encode() not in encode(values)  # The number may also be what an item is called, such as its port.

    def may_be_in_other_case(self, value: Json) -> bool:
        """Tell quickly whether a value has a word of WHAT in other upper and lower case."""
        data = encode(value)
        lower = data.lower()
        return any(not word.isascii() or lower.count(word.lower()) > data.count(word) for word in self._spellings)

    def matches_in(self, document: Json) -> list[Match]:
        """List the nodes of a document that are asked for."""
        if not self.name.startswith("/") or self.is_partial:
            return [match for match in self.candidates((), document, self._spellings) if self.is_asked(match)]
        trails: list[Trail] = [()]
        for token in pointer.split(self.name):
            trails = [
                (*trail, step) for trail in trails for step in _called(trail[-1][1] if trail else document, token)
            ]
        if trails:
            return [Match(trail) for trail in trails]
        whole = Query(self.name, is_partial=True).candidates((), document)
        return [match for match in whole if self.is_asked(match)]

    def candidates(self, trail: Trail, node: Json, words: Sequence[bytes] = ()) -> Iterator[Match]:
        """Yield the nodes at or below a trail's end that fit the end of WHAT, wherever they are.

        Branches are passed over that lack one of `words`, unless a name on the way to them has it.
        """
        if trail and (match := self.candidate(trail)):
            yield match
        if not isinstance(node, CONTAINERS):
            return
        if trail and words:
            names = self._folded(" ".join(_labels(*trail[-1])))
            words = [word for word in words if word not in encode(names)]
        every = list(children(node))
        if not (isinstance(node, list) and self._is_named(trail)):
            every = self._promising(every, words)
        for step in every:
            yield from self.candidates((*trail, step), step[1], words)

    def _is_named(self, trail: Trail) -> bool:
        """Tell whether WHAT may end in an index into the list at the end of a trail."""
        keys = [key for key, _ in trail if isinstance(key, str)]
        return self._path[-1:].isdigit() and self._word in self._folded("".join(keys[-1:]))

    def _promising(self, steps: list[tuple[str | int, Json]], words: Sequence[bytes]) -> list[tuple[str | int, Json]]:
        if len(steps) > _BATCH:
            batches = (steps[start : start + _BATCH] for start in range(0, len(steps), _BATCH))
            steps = [step for batch in batches if self.may_be_in(batch, words) for step in batch]
        # A long child is searched in batches anyway, so it is not encoded twice.
        return [s for s in steps if (isinstance(s[1], CONTAINERS) and len(s[1]) > _BATCH) or self.may_be_in(s, words)]

    def candidate(self, trail: Trail) -> Match | None:
        """Return a match if the node at a trail's end has the right value, or the right last name."""
        key, node = trail[-1]
        text = text_of(node)
        if self.expected is None and text is not None and self._fits(text):
            is_a_name = len(trail) > 1 and isinstance(trail[-2][0], int) and key in (name_key(trail[-2][1]), "name")
            if not (is_a_name and name_key(trail[-2][1])):  # then the element itself matches
                return Match(trail, is_by_value=True)
        return Match(trail) if self._ends_alike(self._path, trail) else None

    def _fits(self, text: str) -> bool:
        return self._text in self._folded(text) if self.is_partial else self._text == self._folded(text)

    def _ends_alike(self, path: str, trail: Trail) -> bool:
        key, node = trail[-1]
        labels = _labels(key, node)
        if any(map(self._fits, labels)):
            return True
        if self.is_partial:
            return False
        if any(self._before(path, label) is not None for label in labels):
            return True
        index = re.search(r"[./]\d+$", path) if isinstance(key, int) else None
        return index is not None and (len(trail) == 1 or self._ends_alike(path[: index.start()], trail[:-1]))

    def _before(self, path: str, label: str) -> str | None:
        """Return what comes before a label at the end of a path, with its separator, or None if it is not there."""
        for spelling in (self._folded(label), self._folded(pointer.escape(label))):
            rest = path.removesuffix(spelling)
            if rest != path and rest[-1:] in ("", ".", "/"):
                return rest
        return None

    def is_asked(self, match: Match) -> bool:
        """Tell whether a candidate fits all of WHAT, and not only its end."""
        if match.is_by_value:
            return self._fits(text_of(match.node) or "")
        return any(map(self._fits, _labels(*match.trail[-1]))) or self._leads(self._path, match.trail)

    def _leads(self, path: str, trail: Trail) -> bool:
        if not trail:
            return False
        key, node = trail[-1]
        for label in [*_labels(key, node), *([str(key)] if isinstance(key, int) else [])]:
            rest = self._before(path, label)
            if rest is None:
                continue
            if rest in ("", ".", "/"):
                return not rest or len(trail) == 1
            # The name of a list may be left out before an element, as in app.LOG_LEVEL.
            if self._leads(rest[:-1], trail[:-1]) or (label != str(key) and self._leads(rest[:-1], trail[:-2])):
                return True
        return False

    def is_expected(self, value: Json) -> bool:
        """Tell whether a value is the expected one. Any is if none was given, and otherwise a Secret's never is."""
        if self.expected is None:
            return True
        if value is ABSENT or holds_hidden(value):
            return False
        if isinstance(value, CONTAINERS):
            return encode(value).decode().replace(" ", "") == self.expected.replace(" ", "")
        return self.expected in (text_of(value), encode(value).decode())

    def is_met_by(self, match: Match) -> bool:
        """Tell whether a match has the expected value. A flag's follows its `=`, or is the next element.

        A list has the value if one of its items goes by it.
        """
        if self.is_expected(match.value):
            return True
        if self.expected and isinstance(match.value, list):
            return any(self.expected in names_of(item) for item in match.value)
        text = text_of(match.node)
        if not (match.is_element and text and _FLAG.match(text)):
            return False
        if "=" in text:
            return self.is_expected(text.partition("=")[2])
        siblings = match.trail[-2][1] if len(match.trail) > 1 else ABSENT
        return self.is_expected(at(siblings, int(match.trail[-1][0]) + 1))


def _called(node: Json, token: str) -> list[tuple[str | int, Json]]:
    """List the children that one token of a pointer names."""
    key = pointer.parse_index(token) if isinstance(node, list) else token
    if key is None:
        return [(index, child) for index, child in children(node) if token in names_of(child)]
    if isinstance(key, str):
        return [step for step in children(node) if step[0] == key and not isinstance(step[0], Hidden)]
    return [(key, node[key])] if key < len(node) else []


def readings(text: str) -> list[Query]:
    """List the ways to read WHAT, the most exact first."""
    name, sign, expected = text.partition("=")
    ways: list[tuple[str, str | None]] = [(text, None)]
    if name and sign:
        ways.append((name, expected))
    return [Query(*way, is_partial=is_partial) for is_partial in (False, True) for way in ways]
