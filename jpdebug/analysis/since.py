"""What a comparison with an earlier run adds to the findings, and which findings were there already."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from jpdebug.case.case import Case
from jpdebug.elements.keys import is_kin, label, list_key, name_key
from jpdebug.elements.matcher import match
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead, Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import CREATED, INSERTED, READ
from jpdebug.model.finding import Finding, Fix, Meant
from jpdebug.model.values import ABSENT, Json, Path, at, encode, equal, fingerprint
from jpdebug.model.words import listing, short, show, where
from jpdebug.rules.pitfalls import stale_index, stale_merge
from jpdebug.rules.registry import Wanted, finished
from jpdebug.rules.support.evidence import Evidence

if TYPE_CHECKING:
    from jpdebug.analysis.run import Run


_ALIKE = 0.6
_MOST_UNMATCHED = 30


class Side(NamedTuple):
    case: Case
    timeline: Timeline


class Parting(NamedTuple):
    """An index that leads to another element than it did."""

    then: Path
    now: Path
    """The array, on each side."""
    written: int
    old: Json
    new: Json
    meant: int | None
    """Where the old element is now."""
    is_sure: bool


def counterpart(old: list[Json], new: list[Json], index: int) -> tuple[int | None, bool]:
    """Where an element of one array is in another, and whether that is beyond doubt."""
    element = old[index]
    if equal(element, at(new, index)):
        return index, True
    is_keyed = list_key(old, new) is not None
    pairs = {i: j for each in match(old, new) for i, j in each if is_keyed or equal(old[i], new[j])}
    if index in pairs:
        return pairs[index], is_keyed or sum(equal(element, other) for other in new) == 1
    free = sorted(set(range(len(new))) - set(pairs.values()), key=lambda j: abs(j - index))
    lost = sorted(set(range(len(old))) - set(pairs), key=lambda i: abs(i - index))
    kin = [j for j in free if is_kin(new[j], element)]
    if len(kin) == 1 == sum(is_kin(new[kin[0]], old[i]) for i in lost):
        return kin[0], True
    candidates = product(lost[:_MOST_UNMATCHED], free[:_MOST_UNMATCHED])
    for likeness, _, i, j in sorted(((_likeness(old[i], new[j]), i == j, i, j) for i, j in candidates), reverse=True):
        if likeness >= _ALIKE and i not in pairs and j not in pairs.values():
            pairs[i] = j
    if index in pairs:
        return pairs[index], False
    # What is left was edited where it stands, if an unknown element follows the same neighbour.
    before = max((i for i in pairs if i < index), default=-1)
    places = index, pairs.get(before, -1) + index - before
    return next((j for j in places if j in free and j not in pairs.values()), None), False


def _likeness(old: Json, new: Json) -> float:
    """Objects are compared by their values, since siblings have the names of their members in common."""
    if isinstance(old, dict) and isinstance(new, dict):
        same = sum(equal(value, new.get(key, ABSENT)) for key, value in old.items() if key != name_key(old))
        return same / max(len(old) - 1, len(new) - 1, 1) if not is_kin(new, old) else 1 + same
    a, b = (encode(value)[:200].strip(b'"-') for value in (old, new))
    return SequenceMatcher(None, a, b).ratio()


def _follow(then: Json, now: Json, tokens: Sequence[str]) -> tuple[list[str] | None, list[Parting]]:
    """The tokens that lead to the same node now, if it is still there, and each index on the way that has changed."""
    old_path: Path = ()
    new_path: Path = ()
    partings = []
    for token in tokens:
        index = pointer.parse_index(token) if isinstance(then, list) and isinstance(now, list) else None
        if index is None or index >= len(then):
            then, now, old_path, new_path = at(then, token), at(now, token), (*old_path, token), (*new_path, token)
            continue
        meant, is_sure = counterpart(then, now, index)
        if meant != index:
            partings.append(Parting(old_path, new_path, index, then[index], at(now, index), meant, is_sure))
        if meant is None:
            return None, partings
        then, now, old_path, new_path = then[index], now[meant], (*old_path, index), (*new_path, meant)
    return [str(token) for token in new_path], partings


def _written(timeline: Timeline) -> dict[object, list[Step]]:
    """The steps of the JSON patches, by file."""
    files: dict[object, list[Step]] = {}
    for stage, _, numbers, _ in timeline.sections:
        for step in filter(None, map(timeline.step, numbers)) if stage.type == "json" else ():
            files.setdefault(step.op.file, []).append(step)
    return files


def _prints(steps: Sequence[Step]) -> list[int]:
    return [fingerprint(step.op.raw) for step in steps]


def unchanged(then: Timeline, now: Timeline) -> Iterator[tuple[Step, Step, Sequence[Step]]]:
    """Each op that is as it was: its step then and now, and the old steps of its file if that has been edited."""
    old_files, new_files = _written(then), _written(now)
    gone = {tuple(_prints(steps)): steps for file, steps in old_files.items() if file not in new_files}
    for file, new in new_files.items():
        old = old_files.get(file) or gone.get(tuple(_prints(new)), [])
        a, b = _prints(old), _prints(new)
        if len(a) == len(b) and (a == b or sorted(a) != sorted(b)):
            pairs = [(i, i) for i in range(len(a)) if a[i] == b[i]]
        else:
            pairs = [(i, j) for each in match(list(a), list(b)) for i, j in each if a[i] == b[j]]
        yield from ((old[i], new[j], old if a != b else ()) for i, j in pairs)


def _addressed(step: Step, member: str) -> tuple[list[str], list[str]]:
    """The tokens that lead through elements, and the rest. Where an op inserts is a place, not an element."""
    tokens = pointer.split(step.op.text(member) or "")
    end = len(tokens) - (member == "path" and step.op.text("op") in ("add", "move", "copy"))
    return tokens[:end], tokens[end:]


def stale_indexes(then: Side, now: Side, when: str) -> Iterator[Finding]:
    past, present = Playhead(then.timeline), Playhead(now.timeline)
    is_sure = True  # and stays false, since each fix counts on the ops before it being right
    for old, new, edited in unchanged(then.timeline, now.timeline):
        if old.failure or not any(isinstance(key, int) for effect in old.effects for key in effect.path):
            continue
        document, raw, partings = present.peek(new.number - 1), new.op.raw, []
        for member in ("path", "from") if new.op.text("op") in ("move", "copy") else ("path",):
            tokens, rest = _addressed(new, member)
            meant, found = _follow(past.peek(old.number - 1), document, tokens)
            partings += found
            raw = raw and meant and {**raw, member: pointer.join([*meant, *rest])} if found else raw
        if not partings:
            continue
        if not raw or any(effect.resizes for effect in old.effects):
            is_meant = any(_takes_over(other, past, new, document) for other in edited)
        else:  # the patch has been extended, and another op now does this one's work
            is_meant = bool(edited) and any(equal(op.raw, raw) for op in now.timeline.ops if op.file == new.op.file)
        if is_meant:
            continue
        first = partings[0]
        reaches = "nothing" if first.new is ABSENT else label(first.new)
        fate = "is gone" if first.meant is None else f"is now at index {first.meant}"
        message = f"op {new.number} now reaches {reaches} at {short((*first.now, first.written))}."
        message += f" {when[0].upper()}{when[1:]} it reached {label(first.old)}, which {fate}"
        message += f"{_cause(then, old, now, new, first)}."
        fix, is_sure = None, is_sure and all(parting.is_sure for parting in partings)
        if raw:
            changed = listing(raw[member] for member in ("from", "path") if raw.get(member) != new.op.raw.get(member))
            advice = f"To reach {label(first.old)} again, write {changed}."
            fix = Fix(advice, {new.number: [raw]}, is_safe=is_sure, replayed=True)
        marked = None if first.meant is None else Meant((*first.now, first.meant), first.written)
        yield Finding(new.number, message, fix=fix, meant=marked)


def _takes_over(old: Step, past: Playhead, new: Step, document: Json) -> bool:
    """Renumbering a run of like ops leaves some with the text of their neighbours."""
    if old.failure or not equal(old.op.changed("path", ""), new.op.changed("path", "")):
        return False
    tokens, rest = _addressed(old, "path")
    return (_follow(past.peek(old.number - 1), document, tokens)[0], rest) == _addressed(new, "path")


def _shapers(side: Side, step: Step, array: Path) -> dict[str, list[object]]:
    """By file, all that decided the order of an array before a step."""

    def names(value: Json) -> list[str]:
        return [label(element) for element in value] if isinstance(value, list) else []

    case = side.case
    written = case.source.location(array)
    origin = written.file if written else next((text.source.name for text in case.texts), None)
    shapers: dict[str, list[object]] = {origin or "the document": [names(at(case.document, *array))]}
    for earlier in side.timeline.steps[: step.number - 1]:
        for effect in (effect for effect in earlier.effects if effect.kind != READ):
            if (effect.resizes and effect.path[:-1] == array) or effect.path == array[: len(effect.path)]:
                told = effect.kind, effect.path, names(at(effect.new, *array[len(effect.path) :]))
                shapers.setdefault(earlier.op.file or "the patch", []).append(told)
    return shapers


def _cause(then: Side, old: Step, now: Side, new: Step, parting: Parting) -> str:
    before, after = _shapers(then, old, parting.then), _shapers(now, new, parting.now)
    first, origin = next(iter(before)), next(iter(after))
    before.setdefault(origin, before.pop(first))  # the document's file may have another name
    files = [file for file in after | before if before.get(file) != after.get(file)]
    # A later file may go otherwise only because of what the first now gives it.
    return f", after a change in {files[0]}" if files else ""


def stale_merges(then: Side, now: Side, when: str) -> Iterator[Finding]:
    merges = [part for part in then.timeline.sections if part.stage.value is not ABSENT]
    for stage, _, numbers, _ in now.timeline.sections:
        twins = [part for part in merges if equal(part.stage.value, stage.value)]
        twin = next((part for part in twins if part.stage.name == stage.name), twins[0] if twins else None)
        if twin is None:
            continue
        past, present = then.timeline.after(twin.numbers.start - 1), now.timeline.after(numbers.start - 1)
        for step in filter(None, map(now.timeline.step, numbers)):
            if step.kind != "add" or not (effect := step.target) or effect.kind not in (INSERTED, CREATED):
                continue
            document = now.timeline.after(step.number - 1)
            way, _ = _follow(document, past, [str(key) for key in effect.path[:-1]])
            old = ABSENT if way is None else pointer.lookup(past, way)
            way, _ = _follow(document, present, [str(key) for key in effect.path[:-1]])
            new = ABSENT if way is None else pointer.lookup(present, way)
            if isinstance(old, list) and isinstance(new, list):
                yield from _added_item(step, effect.new, old, new, when)
            elif isinstance(old, dict) and isinstance(new, dict) and isinstance(old.get(name := effect.path[-1]), dict):
                for other in (key for key in new if key not in old and equal(new[key], old[name])):
                    told = f"op {step.number} now adds {where(effect)}, which the patch edited {when}."
                    yield Finding(step.number, f"{told} It has been renamed {show(other)}.")


def _added_item(step: Step, item: Json, old: list[Json], new: list[Json], when: str) -> Iterator[Finding]:
    key = name_key(item)
    index = next((index for index, other in enumerate(old) if is_kin(other, item)), None)
    if key is None or index is None or any(is_kin(other, item) for other in new):
        return
    told = f"op {step.number} now adds {label(item)} to {step.effects[-1].path[-2]}, where the patch edited it {when}."
    meant = counterpart(old, new, index)[0]
    if meant is None or (name := at(new, meant, key)) is ABSENT:
        yield Finding(step.number, f"{told} That item is gone.")
        return
    edits = {step.number: [step.op.changed("value", {**item, key: name})]}
    fix = Fix(f"If you meant to edit that one, write {key}: {show(name)}.", edits)
    yield Finding(step.number, f"{told} In its place is {label(new[meant])}.", fix=fix)


def with_stale_ops(found: list[Finding], evidence: Evidence, then: "Run", when: str, wanted: Wanted) -> list[Finding]:
    """Knowing what an op used to reach beats any guess, so other fixes for that op give way."""
    sides = Side(then.case, then.onward), Side(evidence.case, evidence.timeline)
    checks = (stale_index.RULE, stale_indexes), (stale_merge.RULE, stale_merges)
    pairs = [(rule, each) for rule, check in checks if wanted(rule.name, "warning") for each in check(*sides, when)]
    stale = {finding.op: finding for finding in finished(evidence, pairs)}
    fixed = {op for op, finding in stale.items() if finding.fix}
    others = [finding._replace(fix=None) if finding.op in fixed else finding for finding in found]
    return [*others, *stale.values()]


def new_ones(now: Sequence[Finding], then: Sequence[Finding]) -> list[Finding]:
    """Return the findings that the earlier run does not have."""
    unmatched = Counter(finding.key for finding in then)
    new = []
    for finding in now:
        if unmatched[finding.key]:
            unmatched[finding.key] -= 1
        else:
            new.append(finding)
    return new
