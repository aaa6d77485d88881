"""The ways in which a document departs from its schema, by the built-in table or by a validator."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, is_integer, type_name
from jpdebug.model.words import closest, show, typo_for
from jpdebug.rules.support.strings import as_one_map, json_inside, spelled, yaml_inside

UNKNOWN, WRONG_TYPE, MISSING, BAD_VALUE = "unknown-field", "wrong-type", "missing-required", "bad-value"


class SchemaFault(NamedTuple):
    rule: str
    path: Path
    """For a missing member, where it would be."""
    why: str
    """The clause that says what is wrong."""
    value: Json = ABSENT
    """ABSENT where the fault lies between several values."""
    meant: Json = ABSENT
    """A guess at the right value."""
    belongs: Path = ()
    """A guess at the right place."""
    related: tuple[Path, ...] = ()
    """Other places where a change can bring it about."""
    is_kubernetes: bool = True


def has_type(value: Json, types: Collection[str]) -> bool:
    name = type_name(value)
    if name in types:
        return True
    return name == "number" and "integer" in types and is_integer(value)


def retyped(value: Json, types: Collection[str]) -> Json:
    """Convert a value to one of these JSON Schema types, or return ABSENT."""
    if "integer" in types and not isinstance(value, (str, *CONTAINERS)):
        return ABSENT  # as text, 0.5 is no better a port or percentage
    return next((guess for guess in _readings(value) if guess is not None and has_type(guess, types)), ABSENT)


def _readings(value: Json) -> Iterator[Json]:
    """Yield what a value may have been meant as, the likeliest first."""
    if isinstance(value, str):
        yield json_inside(value)
        yield yaml_inside(value)
    elif not isinstance(value, CONTAINERS):
        yield spelled(value)
    if not isinstance(value, list):
        yield [value]
    elif len(value) == 1:
        yield value[0]
    else:
        yield as_one_map(value)


def nearest(word: Json, choices: Collection[Json]) -> Json:
    """Return the choice that a word is a typo for, or ABSENT."""
    if type(word) is not str:  # A guess at a Secret's value would give it away.
        return ABSENT
    names = [choice for choice in choices if isinstance(choice, str)]
    return typo_for(word, names) or closest(word, names, 0.8) or ABSENT


def one_of(choices: Collection[Json]) -> str:
    shown = [show(choice) for choice in choices if choice is not None]
    return f"it must be one of {', '.join(shown[:12])}{', …' if len(shown) > 12 else ''}"
