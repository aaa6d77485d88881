"""An index that finds another element than its author saw there, because an earlier op shifted the array."""

from bisect import bisect_left
from collections.abc import Iterator

from jpdebug.elements.guards import guard_at, tested_part
from jpdebug.elements.keys import label
from jpdebug.elements.tracker import Whereabouts, index_after_removal, is_destination, pointer_members
from jpdebug.engine.draft import find, ids_of, index_of
from jpdebug.engine.machine import Machine
from jpdebug.engine.step import Step
from jpdebug.model import pointer
from jpdebug.model.effect import REMOVED, maker
from jpdebug.model.finding import Edits, Finding, Fix, Meant
from jpdebug.model.operation import Operation, raw_op
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, Json, at, holds_hidden
from jpdebug.model.words import capitalised, listing, op_numbers, short
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.failed_op import FailedOp
from jpdebug.rules.support.shifts import Frame, Frames, IndexUse, is_named_in, shifted_uses

_MOST_TRACED = 30
_MOST_PER_ARRAY = 10
_MOST_CAUSES = 8
_VERBS = {"remove": "removes", "replace": "replaces", "test": "tests", "move": "moves", "copy": "copies"}


def check(evidence: Evidence) -> Iterator[Finding]:
    for frame in evidence.once(Frames).shifted():
        shifted, doubts = shifted_uses(frame)
        if doubts:
            found = [_finding(frame, use, _renumbered(frame)) for use in doubts[:_MOST_PER_ARRAY]]
            if len(doubts) > len(found):
                more = len(doubts) - len(found)
                found[-1] = found[-1].with_sentence(f"The same goes for {more:,} later ops on this list.")
            yield from found
        elif shifted:
            yield _note(frame, shifted[0])


def _renumbered(frame: Frame) -> Edits:
    if frame.renumbered is None:
        frame.renumbered = _Renumbering(frame).edits()
    return frame.renumbered


def _action(frame: Frame, use: IndexUse) -> str:
    """Return the words that say what an op does, and to which element."""
    step = use.step
    verb = _VERBS.get(step.kind, "overwrites")
    if use.rest and is_destination(step.kind, use.member):
        arrived = step.effects[-1]
        name = arrived.path[-1] if arrived.index is None else label(arrived.new)
        verb = f"puts {name} into"
    elif use.rest:
        verb = f"{verb} {short(use.rest).lstrip('/')} of"
    return f"op {step.number} {verb} {label(frame.value(use.element or 0))}"


def _note(frame: Frame, use: IndexUse) -> Finding:
    """Point out a shifted index that seems to be meant."""
    step, element = use.step, use.element or 0
    if (made_by := maker(element)) is None:
        numbers = [cause.number for cause in frame.whereabouts(element, step).causes] or [step.number]
        clause = f"which {op_numbers(numbers)} shifted from index {element} to {use.position}."
    else:
        numbers, first = [made_by], at(frame.elements, use.position)
        before = "" if first is ABSENT else f" Before that, index {use.position} was {label(first)}."
        clause = f"which op {made_by} put there.{before}"
    return Finding(step.number, f"{_action(frame, use)}, {clause}", caused_by=numbers[-_MOST_CAUSES:], severity="note")


def _finding(frame: Frame, use: IndexUse, edits: Edits) -> Finding:
    """Warn of a shifted index in an op that applies."""
    step, meant = use.step, frame.elements[use.position]
    whereabouts = frame.whereabouts(use.position, step)
    story, numbers = _story(frame, use.position, whereabouts)
    message = f"{_action(frame, use)}, but index {use.position} was {label(meant)} {frame.moment}. {story}"
    otherwise = f" If {label(frame.value(use.element or 0))} is right, add a test op to say so."
    fix = _fix(label(meant), step, use.member, edits, otherwise)
    if not numbers:
        return Finding(step.number, message, fix=_copy_then_remove(step, meant))
    marked = None
    if step.effects and whereabouts.now is not None:
        effect = step.effects[0 if use.member == "from" else -1]
        marked = Meant((*effect.path[: use.depth], whereabouts.now), use.position)
    return Finding(step.number, message, caused_by=numbers, fix=fix, meant=marked)


def _fate(frame: Frame, element: int, step: Step) -> tuple[int | None, str, list[int]]:
    """Return where one of the first elements is at a step, a sentence on that, and the ops behind it.

    Tracing an element takes a pass over the ops, so where very many fail, the later ones only say where it is.
    """
    if bisect_left(frame.failures, step.number, key=lambda failed: failed.number) >= _MOST_TRACED:
        identity = (*frame.array, ids_of(frame.elements)[element])
        path, node = find(frame.evidence.before(step), identity)
        if node is not ABSENT and (now := int(path[-1])) != element:
            return now, f"Earlier ops shifted {label(frame.elements[element])} to index {now}.", []
        if node is ABSENT and (removal := frame.evidence.last_write(identity, step.number)):
            return None, *_story(frame, element, Whereabouts(None, [removal[0]]))
    whereabouts = frame.whereabouts(element, step)
    return whereabouts.now, *_story(frame, element, whereabouts)


def _story(frame: Frame, element: int, whereabouts: Whereabouts) -> tuple[str, list[int]]:
    """Return a sentence on what became of one of the first elements, and the ops behind that."""
    name = label(frame.elements[element])
    index, causes = whereabouts
    numbers = [cause.number for cause in causes]
    if not causes:
        return f"A move first removes its value, and that shifts {name} to another index.", []
    last = causes[-1]
    if index is None:
        return f"Op {last.number} {'moved away' if last.kind == 'move' else 'removed'} {name}.", [last.number]
    if len(causes) > 1:
        return f"{capitalised(op_numbers(numbers))} shifted {name} to index {index}.", numbers[-_MOST_CAUSES:]
    effect = frame.resize_by(last)
    if frame.element(effect.identity[-1]) == element:
        return f"Op {last.number} moved {name} to index {index}.", numbers
    verb, other = ("removed", effect.old) if effect.kind == REMOVED else ("inserted", effect.new)
    if last.kind == "move":
        verb = "moved"
    return f"Op {last.number} {verb} {label(other)}, so {name} is now at index {index}.", numbers


def _fix(name: str, step: Step, member: str, edits: Edits, otherwise: str = "") -> Fix | None:
    if step.number not in edits:
        return None
    *guards, raw = edits[step.number]
    old, new = pointer.split(step.op.raw[member]), pointer.split(raw[member])
    changed = next((depth for depth, pair in enumerate(zip(old, new, strict=True)) if pair[0] != pair[1]), len(new) - 1)
    place = pointer.join(new[changed - 1 :])[1:] if changed > 0 else pointer.join(new)
    advice = f"If you meant {name}, use {place}"
    if member == "from":
        advice += ' in "from"'
    if guards:
        advice += ", and check that item with a test op first"
    if total := len(edits) - 1:
        others = listing((number for number in edits if number != step.number), total)
        advice += f". Then correct {'op' if total == 1 else 'ops'} {others} in the same way"
    return Fix(f"{advice}.{otherwise}", edits, replayed=True)


def _copy_then_remove(step: Step, meant: Json) -> Fix:
    """Return the fix for a move that shifts its own target. Renumbering could put the target inside the source."""
    ops = [step.op.changed("op", "copy"), raw_op("remove", step.op.raw["from"])]
    return Fix(f"If you meant {label(meant)}, use a copy op and then a remove op.", {step.number: ops})


def diagnose(failed: FailedOp) -> Finding | None:
    """Look along the failed path, from its end, for an index whose item has shifted or is gone."""
    evidence, failure, step = failed.evidence, failed.failure, failed.step
    path = (*failure.path, pointer.parse_index(failure.token)) if failure.kind == "past-end" else failure.path
    for depth, index in reversed(list(enumerate(path))):
        array = failure.identity[:depth]
        if not isinstance(index, int) or (array not in evidence.resizes and step.kind != "move"):
            continue
        frame, past_end = evidence.once(Frames).around(array, step), depth == len(failure.path)
        meant = at(frame.elements, index)
        if meant is ABSENT or (not past_end and frame.element(failure.identity[depth]) == index):
            continue
        if past_end and failed.creates and failure.at_last_token:
            continue  # a place to insert at is not an element
        edits = _renumbered(frame)
        now, story, numbers = _fate(frame, index, step)
        if now == index and not numbers:
            if failure.member != "path" or step.kind != "move":
                continue
            own = _copy_then_remove(step, meant)
            if not evidence.replays(own.edits):
                continue
            return failed.finding(f"{short(failed.tokens[: depth + 1])} is no longer {label(meant)}. {story}", own)
        if step.number not in edits and now is not None:
            moved = failed.first_that_works([[*failed.tokens[:depth], now, *failed.tokens[depth + 1 :]]])
            edits = {step.number: [failed.repointed(moved)]} if moved else {}
        if step.number not in edits and not past_end:
            continue
        place = failed.place((*failure.path[:depth], index))
        if past_end:
            cause = f"{place} is past the end of the list. {story}"
        else:
            found = label(frame.value(frame.element(failure.identity[depth])))
            cause = f"{place} is now {found}, but it was {label(meant)} {frame.moment}. {story}"
        fix = _fix(label(meant), step, failure.member, edits)
        if fix is None and now is None and failed.kind == "remove":
            fix = failed.drop(f"If you meant {label(meant)}")
        finding = failed.finding(cause, fix, numbers, "gone" if now is None else "shifted")
        return finding if now is None else finding._replace(meant=Meant((*failure.path[:depth], now), index))
    return None


class _Renumbering:
    """Rewrites the ops on one array as if each index meant the element that its author saw there.

    It runs the ops on the array alone as it goes, so what it gives has been replayed.
    """

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._timeline = frame.evidence.timeline
        self._depth = len(frame.array)
        self._original = list(frame.elements)
        self._dialect = self._timeline.section_of(frame.since + 1).dialect
        self._machine = Machine(self._original, self._dialect)
        self._removed_as_written: set[tuple[object, int]] = set()
        self._tested: set[int] = set()
        self._guards: dict[int, Json] = {}
        self._is_plainly_sequential = False
        self._needs_a_secret = False
        self._edits: Edits = {}

    def edits(self) -> Edits:
        """Return the new ops, or none if the ops before the first failure make no sense when they are read so."""
        members: dict[Step, list[str]] = {}
        for use in self._frame.uses:
            members.setdefault(use.step, []).append(use.member)
        members |= {step: self._members_in_array(step) for step in self._frame.failures}
        has_failed = False
        for step in sorted(members, key=lambda step: step.number):
            has_failed = has_failed or bool(step.failure)
            if not self._renumber(step, members[step]):
                if not has_failed:
                    return {}
                self._edits.pop(step.number, None)
                self._guards.pop(step.number, None)
                break
        if self._is_plainly_sequential:
            return self._edits
        if self._needs_a_secret:
            return {}  # With no guard, the new index would be doubted and "fixed" again.
        for number, test in self._guards.items():
            self._edits[number] = [test, *self._edits.get(number, [self._timeline.steps[number - 1].op.raw])]
        return self._edits

    def _members_in_array(self, step: Step) -> list[str]:
        """Return the members of a failed op that point into the array. It has no effects, so its text decides."""
        start = pointer.join(step.failure.path[: self._depth] if step.failure else ()) + "/"
        return [member for member in pointer_members(step.kind) if (step.op.text(member) or "").startswith(start)]

    def _renumber(self, step: Step, members: list[str]) -> bool:
        """Rewrite one op and run it. Tell whether it applies."""
        op, number = step.op, step.number
        if not members:
            return True
        raw, local = dict(op.raw), dict(op.raw)
        array = self._machine.draft.root
        is_derived = number in self._frame.evidence.derived  # so its indexes are right as they stand
        taken: int | None = None
        guarded = None
        for member in sorted(members):  # "from" before "path", as in a move
            tokens = pointer.split(raw[member])
            written = pointer.parse_index(tokens[self._depth])
            ends_here = len(tokens) == self._depth + 1
            is_place = ends_here and is_destination(raw.get("op"), member)
            if written is not None and not is_place and not is_derived:
                index = index_of(array, written) if written < len(self._original) else None
                if index is None:
                    return False
                if index != written:
                    guarded = guarded or self._guard(op, tokens, index, written)
                if raw.get("op") == "test":
                    self._tested.add(written)
                tokens[self._depth] = str(index_after_removal(index, taken))
                if ends_here and (raw.get("op") == "remove" or (raw.get("op"), member) == ("move", "from")):
                    taken = index
            elif written is not None and is_place:
                length = len(array) if taken is None else len(array) - 1
                if written > length:
                    tokens[self._depth] = "-"
            raw[member], local[member] = pointer.join(tokens), pointer.join(tokens[self._depth :])
        if any(raw[member] != op.raw[member] for member in members):
            self._edits[number] = [raw]
        if guarded:
            self._guards[number] = guarded
        if taken is not None and (raw["op"] == "remove" or "path" not in members):
            self._removed_as_written.add((op.origin, taken))
        return self._run_locally(step, local, members)

    def _guard(self, op: Operation, tokens: list[str], index: int, element: int) -> Json:
        """Return a test for a new index, which would otherwise be as doubtful as the old one."""
        array = self._machine.draft.root
        if (op.origin, index) in self._removed_as_written:
            self._is_plainly_sequential = True
        value = self._machine.draft.freeze(array[index])
        if op.text("op") == "test" or element in self._tested or is_named_in(op.comments, value):
            return None
        self._tested.add(element)
        root = shape_of(self._timeline.original)
        part = tested_part(array, index, root and root.at(*self._frame.array))
        self._needs_a_secret |= holds_hidden(at(value, *part))
        return guard_at((*tokens[: self._depth], index, *part), at(value, *part), self._dialect)

    def _run_locally(self, step: Step, local: Json, members: list[str]) -> bool:
        """Run an op on the array alone. A move or copy with one end outside it is only a remove or an add."""
        if local.get("op") in ("move", "copy") and len(members) == 1:
            if members == ["path"]:
                local = raw_op("add", local["path"], step.target.new if step.target else None)
            elif local["op"] == "move":
                local = raw_op("remove", local["from"])
            else:
                return pointer.lookup(self._machine.draft.root, pointer.split(local["from"])) is not ABSENT
        return self._machine.apply(Operation(local)).failure is None


RULE = Rule(
    "index-shift",
    "warning",
    "An earlier op shifted the items of a list, so an index now points at a different item.",
    """When an op removes, inserts or moves an item, the items after it get new indexes. The next op uses those new
    indexes. An insert can also put a new item at an index, so that a later op changes the new item instead of the old
    one.

    To avoid this, start with the highest index and work down. If the index is right, put a test op on the item before
    the op, or name the item in a comment on the op. Then nothing is reported.

    This is an error if the op fails. It is only a note if the patch shows that its author knew about the shift. For
    example, the patch removes the same index twice, or uses an index that the original list did not have. It is also a
    note if the op makes no sense for the original item, or if a diff tool clearly wrote the patch.

    The shift may come from another patch. jpdebug assumes that separate patch files, and the patches of one
    kustomization, may all have been written for the original list. In a stream, it assumes that each message was
    written for the list that the previous message left.""",
    Example(
        '{"pods": ["web", "db", "cache", "cron"]}',
        "- {op: remove, path: /pods/1}\n- {op: remove, path: /pods/2}",
        quiet="- {op: remove, path: /pods/2}\n- {op: remove, path: /pods/1}",
        fixed='{"pods": ["web", "cron"]}',
    ),
    check,
    diagnose,
    guesses=True,
)
