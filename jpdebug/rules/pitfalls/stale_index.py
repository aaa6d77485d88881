"""An op that has not changed, and whose index now leads to another element."""

from collections.abc import Iterator, Sequence

from jpdebug.elements.keys import label
from jpdebug.elements.matcher import Counterparts, StaleIndex, follow, match
from jpdebug.elements.tracker import is_within, pointer_members, split_at_node
from jpdebug.engine.machine import Machine
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import READ
from jpdebug.model.finding import Edits, Finding, Fix, Meant
from jpdebug.model.values import ABSENT, Json, Path, at, equal, fingerprint
from jpdebug.model.words import listing, short
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence


def compare(then: Evidence, now: Evidence, when: str) -> Iterator[Finding]:
    """Yield a finding for each unchanged op that reaches another element than it did in the earlier run.

    For `fix`, each op is judged as if the safe fixes before it in its patch had been made, and those fixes
    share their edits. Otherwise `fix` would have to run the whole patch again for each of them.
    """
    is_sure = True  # Once false it stays so, since each fix counts on the ops before it being right.
    counterparts, mended = Counterparts(), _MendedRun(now)
    causes: dict[tuple[Path, Path], str] = {}
    for old, new, old_file in unchanged(then.timeline, now.timeline):
        if old.failure or not any(isinstance(key, int) for effect in old.effects for key in effect.path):
            continue
        document = mended.before(new) if now.is_for_fixing else now.before(new)
        raw, stale = repointed(new, then.before(old), document, counterparts)
        if not stale:
            continue
        if raw is None or any(effect.resizes for effect in old.effects):
            if any(_takes_over(then, other, document, new, counterparts) for other in old_file):
                continue
        elif old_file and any(equal(op.raw, raw) for op in now.timeline.ops if op.file == new.op.file):
            continue  # The patch has been extended, and another op now does this one's work.
        first = stale[0]
        arrays = first.old_array, first.new_array
        causes[arrays] = causes.get(arrays) or cause_of_shift(then, old, now, new, first)
        reaches = "nothing" if first.new is ABSENT else label(first.new)
        reached = label(first.old)
        fate = "is gone" if first.meant is None else f"is now at index {first.meant}"
        message = f"op {new.number} now reaches {reaches} at {short((*first.new_array, first.written))}."
        message += f" {when[0].upper()}{when[1:]} it reached {reached}, which {fate}{causes[arrays]}."
        is_sure = is_sure and all(index.is_sure for index in stale)
        fix = None
        if raw is not None:
            changed = listing(raw[member] for member in ("from", "path") if raw.get(member) != new.op.raw.get(member))
            edits = mended.make(new, raw) if now.is_for_fixing and is_sure else {new.number: [raw]}
            fix = Fix(f"To reach {reached} again, write {changed}.", edits, is_safe=is_sure, replayed=True)
        marked = None if first.meant is None else Meant((*first.new_array, first.meant), first.written)
        yield Finding(new.number, message, fix=fix, meant=marked)


class _MendedRun:
    """One patch after another, each run again with the fixes that have been made in it so far."""

    def __init__(self, run: Evidence) -> None:
        self._run = run
        self._machine: Machine | None = None
        self._numbers = range(0)
        """The ops of the patch that have not run yet."""
        self._edits: Edits = {}

    def before(self, step: Step) -> Json:
        """Return the document as an op finds it."""
        if self._machine is None or step.number not in self._numbers:
            self._machine, self._edits = None, {}
            return self._run.before(step)
        for number in range(self._numbers.start, step.number):
            op = self._run.timeline.ops[number - 1]
            if self._machine.apply(op.rewritten(self._edits[number][0]) if number in self._edits else op).failure:
                self._machine = None  # Another rule may mend that op, so the rest must wait for it.
                return self.before(step)
        self._numbers = range(step.number, self._numbers.stop)
        return self._machine.draft.root

    def make(self, step: Step, raw: Json) -> Edits:
        """Change the op that was last asked about, and return all the edits that belong together with that one."""
        if self._machine is None:
            section = self._run.timeline.section_of(step.number)
            self._machine = Machine(self._run.kept(self._run.before(step)), section.dialect, step.number)
            self._numbers = range(step.number, section.numbers.stop)
        self._edits[step.number] = [raw]
        return self._edits


def unchanged(then: Timeline, now: Timeline) -> Iterator[tuple[Step, Step, Sequence[Step]]]:
    """Yield each unchanged op's step then and now, with the old steps of its file if the file has been edited."""
    old_files, new_files = _steps_by_file(then), _steps_by_file(now)
    renamed = {tuple(_fingerprints(steps)): steps for file, steps in old_files.items() if file not in new_files}
    for file, new_steps in new_files.items():
        new = _fingerprints(new_steps)
        old_steps = old_files.get(file) or renamed.get(tuple(new), [])
        old = _fingerprints(old_steps)
        is_reordered = old != new and sorted(old) == sorted(new)
        if len(old) == len(new) and not is_reordered:
            pairs = [(i, i) for i in range(len(old))]
        else:
            kept, moved = match(list(old), list(new))
            pairs = kept + moved
        edited = old_steps if old != new else ()
        yield from ((old_steps[i], new_steps[j], edited) for i, j in pairs if old[i] == new[j])


def _steps_by_file(timeline: Timeline) -> dict[object, list[Step]]:
    files: dict[object, list[Step]] = {}
    for section in timeline.sections:
        if section.stage.type == "json":
            for step in filter(None, map(timeline.step, section.numbers)):
                files.setdefault(step.op.file, []).append(step)
    return files


def _fingerprints(steps: Sequence[Step]) -> list[int]:
    return [fingerprint(step.op.raw) for step in steps]


def repointed(
    step: Step, old_document: Json, new_document: Json, counterparts: Counterparts | None = None
) -> tuple[Json, list[StaleIndex]]:
    """Return an op as it would reach its old elements, or None if one is gone, and the indexes that are stale."""
    raw, stale = step.op.raw, []
    for member in reversed(pointer_members(step.op.text("op"))):
        tokens, rest = split_at_node(step.op, member)
        meant, found = follow(old_document, new_document, tokens, counterparts)
        stale += found
        if meant is None:
            raw = None
        elif found and raw is not None:
            raw = {**raw, member: pointer.join([*meant, *rest])}
    return raw, stale


def _takes_over(then: Evidence, old: Step, document: Json, new: Step, counterparts: Counterparts) -> bool:
    """Tell whether an op does another old op's work. Renumbering like ops gives some the text of their neighbours."""
    if old.failure or not equal(old.op.changed("path", ""), new.op.changed("path", "")):
        return False
    tokens, rest = split_at_node(old.op, "path")
    meant, _ = follow(then.before(old), document, tokens, counterparts)
    return (meant, rest) == split_at_node(new.op, "path")


def cause_of_shift(then: Evidence, old: Step, now: Evidence, new: Step, stale: StaleIndex) -> str:
    """Return a clause that names the first file which orders the list differently, if there is one."""
    before, after = _changes_to_order(then, old, stale.old_array), _changes_to_order(now, new, stale.new_array)
    old_origin, new_origin = next(iter(before)), next(iter(after))
    before.setdefault(new_origin, before.pop(old_origin))  # The document's file may have another name.
    files = [file for file in after | before if before.get(file) != after.get(file)]
    # A later file may differ only because of what the first now gives it.
    return f", after a change in {files[0]}" if files else ""


def _changes_to_order(run: Evidence, step: Step, array: Path) -> dict[str, list[object]]:
    """Return all that decided the order of a list before a step, by file. The list's own file comes first."""
    case = run.case
    location = case.source.location(array)
    origin = location.file if location else next((text.source.name for text in case.texts), None)
    changes: dict[str, list[object]] = {origin or "the document": [_labels(at(case.document, *array))]}
    for earlier in run.timeline.steps[: step.number - 1]:
        for effect in earlier.effects:
            resizes_it = effect.resizes and effect.path[:-1] == array
            writes_it = effect.kind != READ and is_within(array, effect.path)
            if resizes_it or writes_it:
                change = effect.kind, effect.path, _labels(at(effect.new, *array[len(effect.path) :]))
                changes.setdefault(earlier.op.file or "the patch", []).append(change)
    return changes


def _labels(value: Json) -> list[str]:
    return [label(element) for element in value] if isinstance(value, list) else []


RULE = Rule(
    "stale-index",
    "warning",
    "An op has not changed, but its list has, so its index now points at a different item.",
    """An index points at a position, not at an item. If someone adds, removes or reorders items in the document, the
    same op changes another item, and often nothing fails. jpdebug finds this when you give it the older version with
    --since or --was.

    An item that was only renamed or edited still counts as the same item. An op that was edited too is not reported.

    The fix writes the item's new index. It is a safe fix if jpdebug finds the item by its name or by its whole value.
    Otherwise it is a guess.""",
    None,
    compare=compare,
)
