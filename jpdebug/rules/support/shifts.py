"""How ops use the indexes of arrays in which elements have shifted, and whether their authors knew."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import groupby, islice
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from jpdebug.elements.keys import is_kin, name_key
from jpdebug.elements.tracker import Whereabouts, whereabouts
from jpdebug.engine.draft import find, index_of
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead
from jpdebug.model.effect import CREATED, INSERTED, OVERWRITTEN, PADDED, REMOVED, Effect, Identity, maker
from jpdebug.model.finding import Edits
from jpdebug.model.values import ABSENT, Json, Path, at, equal
from jpdebug.rules.support.evidence import Evidence

Item = TypeVar("Item")
_Sign: TypeAlias = Literal["counts-shifts", "settled", "fills-in", "none", "stale", "stale-by-comment"]
"""What one use of an index shows about its author.

- `counts-shifts`: the author allows for shifts, so every index into this list is taken as meant.
- `settled`: this op is meant for the item that it finds, or it makes no difference.
- `fills-in`: the op builds up an item that the same patch added.
- `stale`: the op suits the item that was at this index before. `stale-by-comment`: its comment names that item.
- `none`: there is no sign either way.
"""


class IndexUse(NamedTuple):
    """One index in one of an op's pointers."""

    step: Step
    member: str
    depth: int
    position: int
    element: int | None
    """The id of the element that it finds; None if it is past the end, or is a place to insert at."""
    rest: Path
    """The path on from the element."""


class Frame:
    """An array from the last moment at which an op's author is sure to have seen it: its birth, or a stage's start.

    Here an element's id is its index at that moment, or minus the number of the later op that put it there.
    """

    def __init__(self, evidence: Evidence, array: Identity, since: int, elements: list[Json]) -> None:
        self.evidence = evidence
        self.array = array
        self.since = since
        self.elements = elements
        self.uses: list[IndexUse] = []
        self.failures: list[Step] = []
        """The ops that failed in or below the array."""
        self.renumbered: Edits | None = None
        """The ops as they would be if each index counted from that moment, once a rule has worked them out."""

    @property
    def moment(self) -> str:
        """Say when the array was as `elements` has it."""
        if not self.since:
            return "in the original"
        written = self.evidence.last_write(self.array, self.since + 1)
        if written and written[0].number == self.since:
            return f"as op {self.since} wrote it"
        return f"before op {self.since + 1}"

    def element(self, element_id: Any) -> int:
        """Return the id that an element of the timeline has in this frame."""
        is_older = self.since and (maker(element_id) or 0) <= self.since
        index = index_of(self.elements, element_id) if is_older else None
        return int(element_id) if index is None else index

    def value(self, element: int) -> Json:
        """Return an element as it first appeared."""
        if (number := maker(element)) is None:
            return self.elements[element]
        arrival = self.evidence.timeline.steps[number - 1].target
        return arrival.new if arrival and arrival.identity[-1] == element else None

    def resize_by(self, step: Step) -> Effect:
        return next(effect for effect in step.effects if effect.resizes and effect.identity[:-1] == self.array)

    def whereabouts(self, element: int, step: Step) -> Whereabouts:
        """Return where one of the first elements is when an op starts, and the ops that brought it there."""
        return whereabouts(element, self.evidence.resizes_between(self.array, self.since, step.number))


class Frames:
    """The frames of a run, each made when it is first needed."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._uses = _index_uses(evidence)
        self._playhead = Playhead(evidence.timeline)
        self._made: dict[tuple[int, Identity], Frame] = {}
        self._births: dict[Identity, list[int]] = {}
        self._has_one_start = not any(section.seen for section in evidence.timeline.sections)

    def shifted(self) -> list[Frame]:
        """Return the frames in which an index finds another element than it did at first."""
        keys = []
        for array, uses in self._uses.items():
            if len(uses) > 1 and (not self._has_one_start or any(map(_is_shifted, uses))):
                groups = groupby(self._starts(array, [use.step for use in uses]))
                keys += [(since, array) for since, group in groups if len(list(group)) > 1]
        frames = (self._frame(since, array) for since, array in sorted(keys, key=lambda key: key[0]))
        return [frame for frame in frames if any(map(_is_shifted, frame.uses))]

    def around(self, array: Identity, step: Step) -> Frame:
        """Return the frame from which a step counts an array's elements."""
        return self._frame(self._starts(array, [step])[0], array)

    def _starts(self, array: Identity, steps: list[Step]) -> list[int]:
        """Return, for each step, the moment from which it counts the array's elements."""
        evidence = self._evidence
        if array not in self._births:
            writes = (
                cut.number for depth in range(len(array) + 1) for cut, _ in evidence.writes.get(array[:depth], ())
            )
            self._births[array] = [0, *sorted(writes)]
        births = self._births[array]
        if len(births) == 1 and self._has_one_start:
            return [0] * len(steps)
        numbers = [step.number for step in steps]
        return [max(births[bisect_left(births, n) - 1], evidence.timeline.section_of(n).seen) for n in numbers]

    def _frame(self, since: int, array: Identity) -> Frame:
        if (since, array) not in self._made:
            _, elements = find(self._playhead.peek(since), array)
            elements = self._playhead.draft.freeze(elements) if isinstance(elements, list) else []
            frame = Frame(self._evidence, array, since, elements)
            self._made[since, array] = frame
            for use in self._from(since, array, self._uses.get(array, []), lambda use: use.step):
                is_same = use.element is None or not since
                frame.uses.append(use if is_same else use._replace(element=frame.element(use.element)))
            frame.failures = self._from(since, array, self._failures.get(array, []), lambda step: step)
        return self._made[since, array]

    def _from(self, since: int, array: Identity, items: list[Item], step_of: Callable[[Item], Step]) -> list[Item]:
        """Return the items that count from a moment. The items are in the order of their steps."""

        def start(item: Item) -> int:
            return self._starts(array, [step_of(item)])[0]

        return items[bisect_left(items, since, key=start) : bisect_left(items, since + 1, key=start)]

    @cached_property
    def _failures(self) -> dict[Identity, list[Step]]:
        below: dict[Identity, list[Step]] = {}
        for step in self._evidence.timeline.failures:
            if step.failure and step.failure.kind != "malformed":
                for depth in range(len(step.failure.identity) + 1):
                    below.setdefault(step.failure.identity[:depth], []).append(step)
        return below


def _index_uses(evidence: Evidence) -> dict[Identity, list[IndexUse]]:
    """Return every use of an index, for each array that grew or shrank."""
    found: dict[Identity, list[IndexUse]] = {array: [] for array in evidence.resizes}
    depths = sorted({len(array) for array in found})
    for step in evidence.timeline.steps:
        if step.failure:
            continue
        for effect in step.effects:
            path: Any = effect.path
            identity: Any = effect.identity
            for depth in depths:
                if depth >= len(path):
                    break
                if (uses := found.get(identity[:depth])) is not None and effect.kind != PADDED:
                    is_place = effect.kind == INSERTED and depth == len(path) - 1
                    member = "from" if effect is step.source else "path"
                    element = None if is_place else identity[depth]
                    if isinstance(path[depth], int):
                        uses.append(IndexUse(step, member, depth, path[depth], element, path[depth + 1 :]))
    return found


def _is_shifted(use: IndexUse) -> bool:
    return use.element is not None and use.element != use.position


def is_written_out(use: IndexUse) -> bool:
    """Tell whether an index is a plain number. It is not if it is -, or if the engine read the op in its own way."""
    tokens = (use.step.op.text(use.member) or "").split("/")
    return not use.step.quirks and len(tokens) > use.depth + 1 and tokens[use.depth + 1].isdigit()


def is_named_in(comment: str, element: Json) -> bool:
    """Tell whether a comment names an element as the one that its op is meant for."""
    name = element[key] if (key := name_key(element)) else element
    if not comment or type(name) is not str or len(name) < 2:
        return False
    clauses = re.split(r"[,;\n]|\bbut\b", re.sub(r"jpdebug:.*", "", comment))
    affirmed = (clause for clause in clauses if not re.search(r"(?i)\b(keeps?|stays?|leave|not|never|don't)\b", clause))
    return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", clause) for clause in affirmed)


def shifted_uses(frame: Frame) -> tuple[list[IndexUse], list[IndexUse]]:
    """Return the uses of an index that find another element than it held at first, and those of them in doubt."""
    evidence, reader = frame.evidence, _SignReader(frame)
    signs: list[tuple[IndexUse, _Sign]] = []
    counts_shifts = False
    for use in frame.uses:
        if use.step.number in evidence.derived:
            continue
        # Once the author is known to count, only an op's own comment can say otherwise.
        is_known_to_count = counts_shifts and len(signs) > 1
        if is_known_to_count and not (evidence.has_comments and use.step.op.comments):
            continue
        if sign := reader.sign(use):
            signs.append((use, sign))
            counts_shifts = counts_shifts or sign == "counts-shifts"
    doubted = ["stale-by-comment"]
    if not counts_shifts:
        doubted += ["stale"] if evidence.once(looks_generated) else ["stale", "none"]
    signs = [(use, sign) for use, sign in signs if use.element is not None and use.step.kind != "test"]
    return [use for use, sign in signs if sign != "settled"], [use for use, sign in signs if sign in doubted]


def looks_generated(evidence: Evidence) -> bool:
    """Tell whether a differ wrote the patch, since a differ always counts shifts.

    No person turns one named element into its neighbour by renaming it, or keeps passing items from one container's
    list to another's.
    """
    for _, effect in evidence.changes(OVERWRITTEN):
        in_element = len(effect.path) > 1 and isinstance(effect.path[-2], int)
        if in_element and effect.path[-1] == "name" and effect.new != effect.old:
            siblings = at(evidence.original, *effect.identity[:-2])
            if isinstance(siblings, list) and any(at(sibling, "name") == effect.new for sibling in siblings[:200]):
                return True
    crossings = (
        step
        for step, taken in evidence.changes(REMOVED)
        if step.kind == "move"
        and taken.identity[:-1] != step.effects[-1].identity[:-1]
        and _without_indexes(taken.path) == _without_indexes(step.effects[-1].path)
    )
    return len(list(islice(crossings, 2))) == 2


def _without_indexes(path: Path) -> list[str | None]:
    return [key if isinstance(key, str) else None for key in path]


class _SignReader:
    """Reads from each use of an index whether its author meant the element that is there now, or the first one."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._original = frame.elements
        self._removed_as_written: dict[int, object] = {}
        """For each index, the text whose op removed it. Another text's author may not know of that."""
        self._moved_as_written: set[int] = set()
        self._placed: dict[int, int] = {}
        """The index at which a move put an element."""
        self._tested: set[int] = set()
        self._filled_in: set[int] = set()
        """The new elements that the patch is plainly building up, one op after another."""

    def sign(self, use: IndexUse) -> _Sign | None:
        """Return what one use shows. Call this for the uses in order."""
        step, element = use.step, use.element
        if element is None:
            if step.kind == "move":
                self._placed[self._frame.element(step.effects[-1].identity[-1])] = use.position
            return "counts-shifts" if use.position > len(self._original) and is_written_out(use) else None
        sign = self._shifted(use, element) if element != use.position and is_written_out(use) else None
        if step.kind == "test":
            self._tested.add(element)
        elif not use.rest and (step.kind == "remove" or (step.kind, use.member) == ("move", "from")):
            if step.stays_in_array:
                self._moved_as_written.add(use.position)
            else:
                self._removed_as_written[use.position] = step.op.origin
        return sign

    def _shifted(self, use: IndexUse, element: int) -> _Sign:
        """Judge an index that finds another element than it held at first. The strongest signs come first."""
        step = use.step
        if use.position >= len(self._original) or self._removed_as_written.get(use.position, self) is step.op.origin:
            return "counts-shifts"
        was_moved_from = step.kind == "move" and use.position in self._moved_as_written
        if was_moved_from or self._placed.get(element) == use.position:
            return "counts-shifts"
        found, meant = self._frame.value(element), self._original[use.position]
        effect = step.effects[0] if use.member == "from" else step.effects[-1]
        instead = at(meant, *use.rest)
        if step.kind == "test":
            return "settled" if equal(instead, effect.old) else "counts-shifts"
        if element in self._tested or equal(found, meant):
            return "settled"
        if comments := step.op.comments:
            if is_named_in(comments, meant):
                return "stale-by-comment"
            if is_named_in(comments, found):
                return "settled"
        stated = ABSENT if step.kind == "move" else effect.new
        if step.kind == "remove":
            stated = step.op.member("value")
            if stated is not ABSENT and equal(stated, effect.old) != equal(stated, instead):
                return "counts-shifts" if equal(stated, effect.old) else "stale"
        if effect.kind == OVERWRITTEN and is_kin(stated, effect.old) != is_kin(stated, instead):
            return "counts-shifts" if is_kin(stated, effect.old) else "stale"
        needed = use.rest[:-1] if effect.kind in (CREATED, INSERTED) or step.kind == "add" else use.rest
        if at(meant, *needed) is ABSENT:
            return "counts-shifts"  # read the other way, the op would fail
        if use.position in self._tested:
            return "stale"
        if (made_by := maker(element)) is not None:
            # It is empty, or it gets a member that the other element already has.
            is_unfinished = not found or (effect.kind == CREATED and instead is not ABSENT)
            return self._on_new_element(use, element, made_by, effect, is_unfinished)
        if effect.kind == OVERWRITTEN and equal(instead, effect.new) and not equal(effect.old, effect.new):
            return "counts-shifts"  # read the other way, the op would change nothing
        return "none"

    def _on_new_element(self, use: IndexUse, element: int, made_by: int, effect: Effect, is_unfinished: bool) -> _Sign:
        """Judge an index that finds an element which an earlier op made."""
        timeline = self._frame.evidence.timeline
        if made_by not in timeline.section_of(use.step.number).numbers:
            return "none"
        if timeline.steps[made_by - 1].kind != "add":
            return "fills-in"  # A copy is made in order to be changed.
        if effect.kind in (OVERWRITTEN, REMOVED):
            return "none"
        if is_unfinished:
            self._filled_in.add(element)
        now = self._frame.whereabouts(use.position, use.step).now
        was_pushed_aside = now is not None and now > use.position
        return "none" if was_pushed_aside and element not in self._filled_in else "fills-in"
