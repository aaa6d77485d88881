"""What an op did, or why it could not."""

from typing import Final, Literal, NamedTuple, TypeAlias

from jpdebug.model.values import ABSENT, Json, Path

Identity: TypeAlias = tuple[str | int, ...]
"""Which node, however it shifts: a path with element ids in place of indexes.

An element's id is its index in the array as first seen, or minus the number of the op that put it there. It survives
`replace` and a `move` within the array. A move elsewhere has two effects, which link the old identity to the new.
"""

Names: TypeAlias = tuple[tuple[int, Json], ...]
"""The elements that a path goes through: how many keys lead to each, and its `name` member."""

EffectKind: TypeAlias = Literal["inserted", "created", "overwritten", "removed", "padded", "read"]
INSERTED: Final = "inserted"
CREATED: Final = "created"
OVERWRITTEN: Final = "overwritten"
REMOVED: Final = "removed"
PADDED: Final = "padded"
READ: Final = "read"


class Effect:
    """One change to one node. An element is INSERTED; a member is CREATED. The values never change afterwards."""

    __slots__ = ("identity", "kind", "length", "names", "new", "old", "path")

    def __init__(
        self,
        kind: EffectKind,
        path: Path,
        identity: Identity,
        old: Json = ABSENT,
        new: Json = ABSENT,
        length: int = 0,
        names: Names = (),
    ) -> None:
        self.kind = kind
        self.path = path
        self.identity = identity
        self.old = old
        """What was there; for an insert, the element that it displaced."""
        self.new = new
        """What is there now; for padding, the number of nulls."""
        self.length = length
        """The length of the parent array just before."""
        self.names = names

    @property
    def index(self) -> int | None:
        return self.path[-1] if self.path and isinstance(self.path[-1], int) else None

    @property
    def resizes(self) -> bool:
        """Tell whether an array grew or shrank by one."""
        return self.kind == INSERTED or (self.kind == REMOVED and isinstance(self.path[-1], int))


class Shift(NamedTuple):
    """The elements that were at `indexes` of an array moved `by` one place."""

    array: Path
    identity: Identity
    indexes: range
    by: int


def maker(element_id: int) -> int | None:
    """Return the op that put an element into its array. The high bits tell one op's padding nulls apart."""
    return -element_id & 0xFFFFFFFF if element_id < 0 else None


FailureKind: TypeAlias = Literal[
    "malformed",
    "bad-pointer",
    "no-member",
    "bad-index",
    "past-end",
    "not-container",
    "unequal",
    "into-itself",
    "root",
    "rejected",
    "unknown",
]


class Failure(NamedTuple):
    """Why an op stopped. `path` is the deepest node that resolved, and `rest` the tokens from the offending one on."""

    kind: FailureKind
    member: str = "path"
    path: Path = ()
    identity: Identity = ()
    node: Json = ABSENT
    rest: tuple[str, ...] = ()

    @property
    def token(self) -> str:
        return self.rest[0]

    @property
    def at_last_token(self) -> bool:
        return len(self.rest) == 1
