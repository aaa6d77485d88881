"""Where a path or a field belongs, if it is right except for its level."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from jpdebug.case.schemas import OWN_FIELDS, crd_schema, schema_inside
from jpdebug.model.pointer import join, parse_index, reach
from jpdebug.model.schema import Shape, metadata_shape, shape_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, children
from jpdebug.model.words import listing
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.failed_op import FailedOp

_WRAPPERS = ("spec", "template", "metadata", "jobTemplate")
_MOST_LEVELS = 4
_MOST_MEMBERS = 30
_MOST_WAYS = 300
_MOST_FAILURES = 20
_LONGEST_PATH = 20

AnySchema = Shape | dict[str, Json] | None
"""What is known of a place: its built-in shape, its part of a CRD's schema, or nothing."""


def schema_of(evidence: Evidence) -> AnySchema:
    """Return what is known of the whole document."""
    if root := shape_of(evidence.original):
        return root
    crd = crd_schema(evidence.case.schemas, evidence.original)
    return crd.value if crd else None


def is_declared(schema: AnySchema, tokens: Sequence[str | int]) -> bool:
    """Tell whether a schema allows a path. It allows any path inside a part that it does not describe."""
    is_json_schema = schema is not None and not isinstance(schema, Shape)
    if is_json_schema and tokens and tokens[0] in OWN_FIELDS:
        return len(tokens) == 1 or is_declared(metadata_shape(), tokens)
    for token in tokens:
        is_index = token == "-" or parse_index(str(token)) is not None
        if isinstance(schema, Shape):
            if schema.type == "any":
                return True
            schema = schema.items if is_index and schema.type == "array" else schema.member(str(token))
        elif schema is not None:
            inner = schema_inside(schema, 0 if is_index and "items" in schema else str(token))
            if not isinstance(inner, dict) and (inner is True or schema.get("x-kubernetes-preserve-unknown-fields")):
                return True
            schema = inner if isinstance(inner, dict) else None
    return schema is not None


def places_meant(document: Json, schema: AnySchema, path: Sequence[str | int], *, may_be_new: bool) -> list[Path]:
    """List the best of the paths that differ from this one by a few adjoining levels.

    The document must have such a path, or else the schema must declare it. `may_be_new` lets the document lack its end.
    """
    tokens = tuple(map(str, path))
    ranked: dict[Path, tuple[int, int]] = {}
    for candidate, cost, kept in _variants(document, schema, tokens) if len(tokens) < _LONGEST_PATH else ():
        reached, node = reach(document, candidate)
        missing = len(candidate) - len(reached)
        if schema is not None:
            is_likely = is_declared(schema, candidate) and (not missing or _is_named(schema, candidate, kept))
        elif missing:
            lacks_only_its_end = missing == 1 and isinstance(node, CONTAINERS)
            is_likely = may_be_new and lacks_only_its_end and kept > 1
        else:
            is_likely = True
        if is_likely and candidate != tokens:
            ranked.setdefault((*reached, *candidate[len(reached) :]), (min(missing, 1), cost + missing))
    best = min(ranked.values(), default=None)
    return [place for place, rank in ranked.items() if rank == best]


def places_for(failed: FailedOp, schema: AnySchema) -> list[Path]:
    """List the places that a failed op may have meant. The search is slow, so only the first failures get it."""
    if failed.step.number > failed.evidence.timeline.failures[:_MOST_FAILURES][-1].number:
        return []
    return places_meant(failed.document, schema, failed.tokens, may_be_new=failed.creates)


def _is_named(schema: AnySchema, candidate: Sequence[str], kept: int) -> bool:
    """Tell whether the schema has the first name after the change as a field, and not as just any key of a map."""
    return not is_declared(schema, (*candidate[:-kept], "\0"))


def _variants(document: Json, schema: AnySchema, tokens: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """Yield other paths, each with the number of levels that differ, and the number of tokens after those."""
    for start in reversed(range(len(tokens))):
        head = tokens[:start]
        reached, node = reach(document, head)
        ways = list(islice(_ways_down(node if len(reached) == start else ABSENT, schema, head), _MOST_WAYS))
        for end in range(start, min(start + _MOST_LEVELS + 1, len(tokens))):
            dropped, tail = tokens[start:end], tokens[end:]
            are_wrappers = all(token in _WRAPPERS or token.isdecimal() for token in dropped)
            if tail[0] == "-" or tail[0].isdecimal():
                continue  # An index says nothing about which list is meant.
            is_one_stray_level = len(dropped) == 1 and (len(tail) > 1 or dropped == head[-1:])
            if dropped and (are_wrappers or is_one_stray_level):
                yield (*head, *tail), len(dropped), len(tail)
            for way in ways:
                if not dropped or all(token in _WRAPPERS for token in (*way, *dropped)):
                    yield (*head, *way, *tail), len(way) + len(dropped), len(tail)


def _ways_down(node: Json, schema: AnySchema, head: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield the short paths below a node, shortest first: those that it has, and wrappers that it could have."""
    level: list[tuple[tuple[str, ...], Json]] = [((), node)]
    for _ in range(_MOST_LEVELS):
        above, level = level, []
        for way, value in above:
            members = {str(key): child for key, child in islice(children(value), _MOST_MEMBERS)}
            members = {key: child for key, child in members.items() if isinstance(child, CONTAINERS)}
            for key in () if schema is None else _WRAPPERS:
                if is_declared(schema, (*head, *way, key)) and _is_named(schema, (*head, *way, key), 1):
                    members.setdefault(key, at(value, key))
            for key, child in members.items():
                if key not in ("status", "managedFields"):
                    level.append(((*way, key), child))
                    yield (*way, key)


def deepened(path: Path, value: Json) -> Path:
    """Follow a value's first members down, since they say more than its name about where it belongs."""
    while isinstance(value, dict) and value:
        key, value = next(iter(value.items()))
        path = (*path, key)
    return path


def either(places: Sequence[Path]) -> str:
    return " or ".join(map(join, places)) if len(places) < 3 else f"one of {listing(map(join, places), most=2)}"


def fields_named_alike(document: Json, root: Shape, path: Path) -> Iterator[Path]:
    """Yield the places at any depth where a built-in kind has a field with the path's last name, the nearest first."""
    name = str(path[-1])
    for depth in reversed(range(len(path))):
        level = [path[:depth]]
        while level:
            shapes = [(place, shape) for place in level if (shape := root.at(*place))]
            yield from ((*place, name) for place, shape in shapes if name in shape.fields)
            level = [
                (*place, key)
                for place, shape in shapes
                for key in _fields_to_enter(
                    at(document, *place), shape, shape.fields if place == path[:-1] else path[-2:-1]
                )
                if (*place, key) != path[: len(place) + 1] and key != "status"
            ]


def _fields_to_enter(node: Json, shape: Shape, creatable: Collection[str | int]) -> list[str | int]:
    """List the fields that a node has, and those that it may be given. A list is entered only if it has one item."""
    if isinstance(node, list):
        return [0] if len(node) == 1 else []
    present = [key for key in shape.fields if at(node, key) is not ABSENT]
    absent = [key for key in shape.fields if key in creatable and key not in present]
    return [*present, *absent]
