"""Slips at a list index: add and replace mixed up, or an index that leads to the wrong element."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from jpdebug.elements.keys import label
from jpdebug.elements.tracker import whereabouts
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import PADDED, Identity
from jpdebug.model.finding import Edits, Finding, Fix
from jpdebug.model.values import ABSENT, Json, Path, at
from jpdebug.model.words import op_numbers, short
from jpdebug.rules.support.evidence import Evidence

Distance = tuple[int, int]
"""How many nodes of the document are not as expected, and how many ops fail."""
AS_EXPECTED = (0, 0)

_MOST_CAUSES = 8
_FARTHEST_NEIGHBOUR = 4


class Slip(NamedTuple):
    """A mistake that an op may hold, with the op as it would be without it."""

    number: int
    variant: str
    """One of "switched", "shifted", "too-low" and "too-high"."""
    raw: Json
    written: Path
    meant: Path
    causes: Sequence[int] = ()
    """The ops that shifted the index."""

    @property
    def change(self) -> str:
        if self.variant != "switched":
            return f"use {short(self.meant)} in op {self.number}"
        if self.raw["op"] == "add":
            return f"make op {self.number} an add, which inserts at {short(self.meant)} and overwrites nothing"
        return f"make op {self.number} a replace, which overwrites {short(self.meant)} and inserts nothing"


def ends_of(step: Step) -> Iterator[tuple[str, Path, Identity]]:
    """Yield where each of an op's pointers led, as far as it got."""
    for effect in step.effects:
        if effect.kind != PADDED:
            yield "from" if effect is step.source else "path", effect.path, effect.identity
    if (failure := step.failure) and failure.node is not ABSENT:
        last = [pointer.parse_index(failure.token) or 0] if failure.kind == "past-end" else []
        yield failure.member, (*failure.path, *last), failure.identity


def _indexes(timeline: Timeline, number: int) -> Iterator[tuple[Step, str, Path, Identity]]:
    """Yield each index that is written in an op: the op's step, the member, the element's path and the list."""
    step = timeline.step(number)
    if step is None or timeline.section_of(number).stage.type != "json":
        return
    for member, path, identity in ends_of(step):
        text = step.op.text(member) or ""
        tokens = pointer.split(text) if text.startswith("/") else []
        for depth, (key, token) in enumerate(zip(path, tokens, strict=False)):
            if isinstance(key, int) and token == str(key):
                yield step, member, path[: depth + 1], identity[:depth]


def switch(timeline: Timeline, number: int) -> Slip | None:
    """Return the switch between add and replace, if the op is one of those and ends at a list index."""
    for step, _, path, _ in _indexes(timeline, number):
        other = {"add": "replace", "replace": "add"}.get(step.op.text("op") or "")
        if other and pointer.join(path) == step.op.text("path"):
            return Slip(number, "switched", step.op.changed("op", other), path, path)
    return None


def switch_fix(timeline: Timeline, number: int) -> Fix | None:
    """Return an op's switch as a fix, for a user who asks for it."""
    slip = switch(timeline, number)
    return Fix(f"You can {slip.change}.", edits_of([slip])) if slip else None


def _with_index(step: Step, member: str, path: Path, index: int, variant: str, causes: Sequence[int] = ()) -> Slip:
    meant = (*path[:-1], index)
    rest = pointer.split(step.op.raw[member])[len(path) :]
    return Slip(step.number, variant, step.op.changed(member, pointer.join([*meant, *rest])), path, meant, causes)


def likely_slips(evidence: Evidence, number: int) -> Iterator[Slip]:
    """Yield an op's switch, and each place to which earlier ops have shifted what was at one of its indexes."""
    for step, member, path, array in _indexes(evidence.timeline, number):
        resizes, index = evidence.resizes_between(array, 0, number), int(path[-1])
        seen = {index, None}
        # The author may have overlooked all the earlier changes to the list, or only the latest.
        for start in (0, *range(len(resizes))[-_MOST_CAUSES:]):
            now, causes = whereabouts(index, resizes[start:])
            if now is not None and now not in seen:
                seen.add(now)
                yield _with_index(step, member, path, now, "shifted", [cause.number for cause in causes])
    if switched := switch(evidence.timeline, number):
        yield switched


def miscounts(timeline: Timeline, number: int) -> Iterator[Slip]:
    """Yield an op with each index near to one of its own."""
    for distance in range(1, _FARTHEST_NEIGHBOUR + 1):
        for step, member, path, _ in _indexes(timeline, number):
            index = int(path[-1])
            yield _with_index(step, member, path, index + distance, "too-low")
            if index >= distance:
                yield _with_index(step, member, path, index - distance, "too-high")


def edits_of(slips: Sequence[Slip]) -> Edits:
    return {slip.number: [slip.raw] for slip in slips}


def _is_nearer(new: Distance, old: Distance) -> bool:
    """Tell whether a repair improves the result without making more ops fail."""
    return new < old and new[1] <= old[1]


def search(
    evidence: Evidence, suspects: Sequence[int], distance_with: Callable[[Edits], Distance], most: int
) -> tuple[list[Slip], Distance]:
    """Find the slips whose repair brings the result nearest to the expected one. Try at most `most` of them."""
    timeline, best = evidence.timeline, distance_with({})
    numbers = dict.fromkeys([*suspects, *range(1, len(timeline.ops) + 1)])
    likely = (slip for number in numbers for slip in likely_slips(evidence, number))
    unlikely = (slip for number in dict.fromkeys(suspects) for slip in miscounts(timeline, number))
    nearing = []
    for slip in islice(chain(likely, unlikely), most):
        distance = distance_with(edits_of([slip]))
        if distance == AS_EXPECTED:
            return [slip], distance
        # Some other index will often come a little nearer by chance, so a miscount must explain everything.
        if _is_nearer(distance, best) and slip.variant in ("switched", "shifted"):
            nearing.append((distance, slip))
    chosen: list[Slip] = []
    for _, slip in sorted(nearing, key=lambda pair: pair[0]):
        if slip.number in edits_of(chosen):
            continue
        distance = distance_with(edits_of([*chosen, slip]))
        if _is_nearer(distance, best):
            chosen.append(slip)
            best = distance
    return sorted(chosen, key=lambda slip: slip.number), best


def fix_of(slips: Sequence[Slip], distance: Distance) -> Fix:
    """Return the fix that repairs some slips, and leaves the result at this distance from the expected one."""
    is_safe = distance == AS_EXPECTED
    advice = f"To {'get' if is_safe else 'come nearer to'} the expected result, {slips[0].change}"
    if slips[1:]:
        advice += f", and change {op_numbers([slip.number for slip in slips[1:]])} too"
    return Fix(f"{advice}.", edits_of(slips), is_safe)


def blamed_on(slip: Slip, finding: Finding, timeline: Timeline) -> Finding:
    """Lay an unexpected result on the op that has the slip, and name the ops that shifted its index."""
    if slip.causes:
        element = at(timeline.after(slip.number - 1), *slip.meant)
        name = "the end of the list" if element is ABSENT else label(element)
        finding = finding.with_sentence(
            f"Op {slip.number} uses index {slip.written[-1]}, "
            f"but {op_numbers(slip.causes)} shifted {name} from there to index {slip.meant[-1]}."
        )
    others = [n for n in (finding.op, *finding.caused_by) if n and n != slip.number and n not in slip.causes]
    causes = [*others, *slip.causes[-_MOST_CAUSES:]]
    return finding._replace(op=slip.number, where=timeline.ops[slip.number - 1], caused_by=causes, variant=slip.variant)
