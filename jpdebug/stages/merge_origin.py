"""The lines of a merge patch that its ops come from, and changes to those lines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jpdebug.elements.keys import label, name_key
from jpdebug.engine.stage import Stage
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead, Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import INSERTED, OVERWRITTEN, REMOVED
from jpdebug.model.operation import Operation, operations
from jpdebug.model.schema import Shape, shape_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, children, encode, replaced, type_name
from jpdebug.stages.merge_ops import DELETE_FROM, ORDER, PATCH, RETAIN, RefusalError, key_of, merges
from jpdebug.text.json_reader import Span
from jpdebug.text.patch import Patch, Site


class MergeOrigin:
    """For each op, its place in a merge patch, and why the merge does that."""

    def __init__(self, patch: Patch | None, site: Site, refusal: RefusalError | None = None) -> None:
        self.patch, self._site, self.refusal = patch, site, refusal
        self.file = patch.file if patch else None
        self.line: int | None = None
        """For a merge patch that is a capture's message, and so has no text of its own."""
        self.places: list[Path] = [refusal.place] if refusal else []
        self.reasons: list[str] = [""] if refusal else []

    def span(self, position: int) -> Span:
        assert self.patch
        if not self.patch.parsed.values:
            return Span(0, 0)
        return self.patch.parsed.span(self._site.document, (*self._site.path, *self.places[position]))

    def line_of(self, position: int) -> int | None:
        return self.patch.source.line(self.span(position).key_start) if self.patch and self.file else self.line

    def comments(self, position: int) -> str:
        if not (self.patch and self.patch.has_comments):
            return ""
        span = self.span(position)
        return self.patch.comments_around(span.key_start, span.end)

    def plain_scalar(self, position: int, path: Path, value: Json) -> str | None:
        span = self.span(position).descend(path[1:]) if self.patch else None
        return self.patch.source.text[span.start : span.end] if self.patch and span and span.is_plain else None


def tied(
    raws: Sequence[Json], document: Json, value: Json, patch: Patch | None, site: Site, *, strategic: bool = True
) -> list[Operation]:
    """Ops that apply to `document`, each at its line in the merge patch `value`, which is at `site` in `patch`."""
    origin, timeline = MergeOrigin(patch, site), Timeline(document, operations(raws))
    playhead, root = Playhead(timeline), shape_of(document) if strategic else None
    for step in timeline.steps:
        path = step.target.path if step.target else ()
        holder = playhead.peek(step.number - (step.kind == "remove"))
        place = _place(value, holder, path, root, step.kind == "remove")
        origin.places.append(place)
        origin.reasons.append(_reason(step, holder, root, place, at(value, *place), strategic))
    return [Operation(raw, origin, position) for position, raw in enumerate(raws[: len(timeline.steps)])]


def _place(patch: Json, document: Json, path: Path, shape: Shape | None, removes: bool) -> Path:
    """As far along a path of the document as the patch speaks of it."""
    place: list[str | int] = []
    for depth, key in enumerate(path):
        document, rest = at(document, key), path[depth + 1 :]
        if isinstance(key, int):
            found: str | int | None = _item(patch, document, shape, rest)
            shape = shape.items if shape else None
        else:
            deletes = [DELETE_FROM + key] if removes else []
            options = (*deletes, key, ORDER + key, RETAIN, PATCH)
            found = next((option for option in options if at(patch, option) is not ABSENT), None)
            shape = shape.member(key) if shape else None
        if found is None:
            break
        place.append(found)
        patch = patch[found]
    return tuple(place)


def _item(items: Json, element: Json, shape: Shape | None, rest: Path) -> int | None:
    """Of the items with an element's key, the last that speaks of what the op changes in it."""
    merge_key = (shape.merge_key if shape else None) or name_key(element)
    wanted = key_of(element, merge_key)
    same = [i for i, item in enumerate(items if isinstance(items, list) else ()) if key_of(item, merge_key) == wanted]
    return max(same, key=lambda i: (at(items[i], *rest[:1]) is not ABSENT, i), default=None)


def _reason(step: Step, document: Json, shape: Shape | None, place: Path, written: Json, strategic: bool) -> str:
    if (effect := step.target) is None:
        return ""
    name, matched, holder = "the list", "", None
    for key in effect.path:
        document, holder = at(document, key), shape
        if isinstance(key, str):
            name, shape = key, shape.member(key) if shape else None
        elif shape:
            matched = (
                f"the {name} list merges by {shape.merge_key}, which picks {label(document)}" if shape.merge_key else ""
            )
            shape = shape.items
    directive = next((key for key in place if isinstance(key, str) and key.startswith("$")), None)
    if strategic and directive:
        return f"{directive} asks for this"
    if strategic and (at(written, PATCH) is not ABSENT or (merges(shape) and effect.kind == OVERWRITTEN)):
        return f"{PATCH} asks for this" if isinstance(written, dict | list) else ""
    if effect.kind == REMOVED and written is None:
        return "null deletes"
    if effect.index is not None and holder and merges(holder) and effect.kind == INSERTED:
        if step.kind == "move":
            return f"the items of {name} take the order in which the patch names them"
        lands = "; a new item lands ahead of those that the patch does not name" * (effect.old is not ABSENT)
        return f"the {name} list merges by {holder.merge_key or 'value'}, and no item matches{lands}"
    if isinstance(effect.old, list) and isinstance(effect.new, list):
        return (
            f"the {name} list has no merge key, so it is replaced whole"
            if strategic
            else "a merge patch replaces a list whole"
        )
    return matched


class Rewording(NamedTuple):
    """One key renamed, or one scalar changed."""

    place: Path
    is_key: bool
    old: Json
    new: Json

    def made_in(self, stage: Stage) -> Stage:
        if not self.is_key:
            return stage.but(value=replaced(stage.value, self.place, self.new))
        holder = at(stage.value, *self.place[:-1])
        renamed = {self.new if key == self.old else key: child for key, child in holder.items()}
        return stage.but(value=replaced(stage.value, self.place[:-1], renamed))


def rewording(stage: Stage, op: Operation, raws: list[Json]) -> Rewording | None:
    """None if it takes more than that to put `raws` in the place of `op`."""
    if not isinstance(op.origin, MergeOrigin) or len(raws) != 1:
        return None
    fixed, place = op.rewritten(raws[0]), op.origin.places[op.position]
    old, new = (pointer.split(each.text("path") or "") for each in (op, fixed))
    if not {op.text("op"), fixed.text("op")} <= {"add", "replace"} or not len(old) == len(new) == len(place):
        return None
    changes: list[Rewording | None] = [
        Rewording(place[:depth], True, was, now) if place[depth - 1] == was else None
        for depth, (was, now) in enumerate(zip(old, new, strict=True), 1)
        if was != now
    ]
    changes += _differences(op.member("value"), fixed.member("value"), place)
    if len(changes) != 1 or (change := changes[0]) is None or (written := at(stage.value, *change.place)) is ABSENT:
        return None
    if change.is_key:
        return change if at(stage.value, *change.place[:-1], change.new) is ABSENT else None
    return change if encode(written) == encode(change.old) else None


def _differences(old: Json, new: Json, place: Path) -> Iterator[Rewording | None]:
    """None stands for one that is more than a rewording."""
    if not isinstance(old, CONTAINERS) and not isinstance(new, CONTAINERS):
        if encode(old) != encode(new):
            yield None if new is None else Rewording(place, False, old, new)  # null would delete
    elif type_name(old) != type_name(new) or len(old) != len(new):
        yield None
    else:
        arrivals = (key for key, _ in children(new) if at(old, key) is ABSENT)
        for key, child in children(old):
            twin = key if at(new, key) is not ABSENT else next(arrivals)
            if twin != key:
                yield Rewording((*place, key), True, key, twin)
            yield from _differences(child, new[twin], (*place, key))
