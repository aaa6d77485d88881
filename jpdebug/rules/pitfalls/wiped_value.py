"""An op writes a whole object or list, and what it does not restate is lost."""

from bisect import bisect_right
from collections.abc import Iterator

from jpdebug.elements.keys import identifier, is_kin, label
from jpdebug.elements.tracker import is_within
from jpdebug.engine.draft import find
from jpdebug.engine.step import Step
from jpdebug.model.effect import CREATED, INSERTED, OVERWRITTEN, REMOVED, Effect
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import escape, join
from jpdebug.model.values import ABSENT, CONTAINERS, Json, at, children, equal, walk
from jpdebug.model.words import capitalised, listing, op_numbers, short, where
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, ops_inside
from jpdebug.rules.support.lost_items import flag_of, harm, likeness, lost_items
from jpdebug.rules.support.strings import is_string_map


def check_add_overwrites(evidence: Evidence) -> Iterator[Finding]:
    for step, effect in evidence.changes(OVERWRITTEN):
        if step.kind != "add" or not effect.path or not isinstance(effect.old, CONTAINERS):
            continue
        lost = list(_lost(effect.old, effect.new, ""))
        if not lost and (finding := _wipes_needed_items(evidence, step, effect)):
            yield finding
        if not lost or effect.identity in evidence.read_nodes:
            continue
        _, last_effect = evidence.writes[effect.identity][-1]
        if last_effect.kind == REMOVED:  # "Add, then remove" is how to remove something if it is present.
            continue
        place, writers = where(effect), _writers(evidence, step, effect)
        if isinstance(effect.old, list) and not isinstance(effect.new, list):
            message = f"op {step.number} overwrites the whole list {place} with one value, wiping {listing(lost)}"
        else:
            message = f"op {step.number} overwrites all of {place}, wiping {listing(lost)}"
        if writers:
            message += f". {capitalised(op_numbers(writers))} wrote there earlier"
        message += ". An add op replaces the old value, and does not merge with it."
        if damage := harm(evidence, effect.identity, effect.old, effect.new):
            message += f" {damage}"
        if not damage and _overrides_a_base(evidence, step, effect, writers):
            yield Finding(step.number, message, caused_by=writers, severity="note")
        else:
            yield Finding(step.number, message, caused_by=writers, fix=_fix(step, effect))


def _overrides_a_base(evidence: Evidence, step: Step, effect: Effect, writers: list[int]) -> bool:
    """Tell whether an overlay restates part of its base's object, which shows that its author knew what was there."""
    section = evidence.section_of(step)
    if not section.stage.pointer or any(number > section.seen for number in writers) or is_string_map(effect.path):
        return False
    old, new = effect.old, effect.new
    return isinstance(old, dict) and isinstance(new, dict) and not old.keys().isdisjoint(new)


def _key(element: Json) -> object:
    """Return what a list item shares with one that restates it: its name, its flag, or its whole value."""
    return flag_of(element) or likeness(element)


def _lost(old: Json, new: Json, prefix: str) -> Iterator[str]:
    """Name what the old value holds and the new one does not."""
    if isinstance(old, dict):
        for key, child in old.items():
            if isinstance(new, dict) and key in new:
                yield from _lost(child, new[key], f"{prefix}{key}/")
            else:
                yield prefix + key
    elif isinstance(old, list):
        restated = set(map(_key, new)) if isinstance(new, list) else set()
        yield from (prefix + label(element) for element in old if _key(element) not in restated)


def _writers(evidence: Evidence, step: Step, effect: Effect) -> list[int]:
    """Return the last few earlier ops that wrote the node or added to it."""
    nodes = [effect.identity]
    if isinstance(effect.old, dict):
        nodes += [(*effect.identity, key) for key in effect.old]
    changes = evidence.resizes.get(effect.identity, [])[-20:]
    for node in nodes:
        changes += evidence.writes.get(node, [])[-20:]
    return sorted({earlier.number for earlier, _ in changes if earlier.number < step.number})[-4:]


def _fix(step: Step, effect: Effect) -> Fix | None:
    if effect.new is None or (isinstance(effect.old, dict) and not isinstance(effect.new, dict)):
        return None
    ops = list(merging(effect.old, effect.new, join(effect.path)))
    if not ops:
        how = "delete this op"
    elif isinstance(effect.old, list):
        how = "append each item with /- at the end of the path"
    else:
        how = "use one op for each key"
    return Fix(f"To keep what is there, {how}. To overwrite it, use a test op and then replace.", {step.number: ops})


def merging(old: Json, new: Json, path: str) -> Iterator[Json]:
    """Yield ops that put `new` into `old` and lose nothing."""
    if isinstance(old, list) and new is not None:
        places = {_key(element): index for index, element in enumerate(old)}
        for element in new if isinstance(new, list) else [new]:
            if (index := places.get(_key(element))) is None:
                yield raw_op("add", f"{path}/-", element)
            elif not equal(old[index], element):
                yield raw_op("replace", f"{path}/{index}", element)
    elif isinstance(old, dict) and isinstance(new, dict):
        for key, child in new.items():
            here = f"{path}/{escape(key)}"
            if key in old:
                yield from merging(old[key], child, here)
            else:
                yield raw_op("add", here, child)
    elif not equal(old, new):
        yield raw_op("replace", path, new)


ADD_OVERWRITES = Rule(
    "add-overwrites",
    "warning",
    "An add op overwrites an object or a list that already exists, so its contents are lost.",
    """If the key already exists, add replaces its whole value. It never merges. This often happens when a patch adds {}
    or [] to make sure that a parent exists, or when /- is missing from the end of a list's path. If you do want to
    overwrite the value, use replace to say so.""",
    Example(
        '{"labels": {"app": "web"}}',
        "- {op: add, path: /labels, value: {team: shop}}",
        quiet="- {op: add, path: /labels, value: {app: web, team: shop}}",
        fixed='{"labels": {"app": "web", "team": "shop"}}',
    ),
    check_add_overwrites,
    guesses=True,
)


def check_replace_wipes(evidence: Evidence) -> Iterator[Finding]:
    for step, effect in evidence.changes(OVERWRITTEN):
        if step.kind != "replace" or not effect.path or not isinstance(effect.old, CONTAINERS):
            continue
        finding = None
        if effect.new:
            finding = _wipes_earlier_patch(evidence, step, effect) or _wipes_members(evidence, step, effect)
        finding = finding or _wipes_needed_items(evidence, step, effect)
        if finding and effect.identity not in evidence.read_nodes:
            yield finding


def _wipes_needed_items(evidence: Evidence, step: Step, effect: Effect) -> Finding | None:
    """Report a list, or an object that holds one, whose new value lacks something that is needed."""
    old, new = effect.old, effect.new
    if evidence.case.source.has_messages and not evidence.is_kubernetes:
        return None  # a stream is meant to overwrite
    if effect.index is not None and not is_kin(new, old):
        return None  # it is another element, so its lists are other lists
    damage = harm(evidence, effect.identity, old, new)
    if not damage or any(is_within(read, effect.identity) for read in evidence.read_nodes):
        return None
    message = f"op {step.number} replaces all of {where(effect)}"
    if isinstance(old, list) and (lost := lost_items(old, new)):
        message += f", wiping {listing(map(label, lost))}"
    message += f". {damage} If you want that, add a test op on the old value first."
    return Finding(step.number, message, variant="list")


def _wipes_members(evidence: Evidence, step: Step, effect: Effect) -> Finding | None:
    """Report a value that adds no member, changes some and leaves out most. It reads as an update of those few."""
    old, new = effect.old, effect.new
    has_fewer_keys = isinstance(old, dict) and isinstance(new, dict) and new.keys() < old.keys()
    if not has_fewer_keys or effect.index is not None:
        return None
    final = evidence.in_the_end(effect.identity)[1]
    lost = [key for key in old if key not in new and at(final, key) is ABSENT]
    if final is ABSENT or len(lost) <= len(new) or all(equal(old[key], new[key]) for key in new):
        return None
    message = f"op {step.number} replaces all of {where(effect)}, wiping {listing(lost)}. A replace op does not merge."
    ops = list(merging(old, new, join(effect.path)))
    fix = Fix(f"If you meant to change only {listing(new)}, use one op for each key.", {step.number: ops})
    return Finding(step.number, message, fix=fix, variant="members")


def _wipes_earlier_patch(evidence: Evidence, step: Step, effect: Effect) -> Finding | None:
    """Report a value that lacks what an earlier patch added, if this op's author may not have seen that patch."""
    timeline, depth = evidence.timeline, len(effect.identity)
    section = evidence.section_of(step)
    if section.seen == section.numbers.start - 1:
        return None
    inside = evidence.once(ops_inside)[effect.identity]
    lost: dict[int, str] = {}
    for number in inside[bisect_right(inside, section.seen) : bisect_right(inside, section.numbers.start - 1)]:
        added = timeline.steps[number - 1].target
        if not added or added.kind not in (CREATED, INSERTED) or not is_within(added.identity, effect.identity):
            continue
        below, value = find(effect.old, added.identity[depth:])
        if value is ABSENT or not below or timeline.section_of(number).stage.type == "transformer":
            continue
        if not _is_restated(effect.new, below[-1], value):
            lost[number] = label(value) if added.kind == INSERTED else str(below[-1])
    if not lost:
        return None
    causes = list(lost)[:4]
    message = f"op {step.number} replaces all of {where(effect)}, wiping {listing(lost.values())}"
    message += f", which an earlier patch added in {op_numbers(list(lost))}."
    return Finding(step.number, message, caused_by=causes, variant="earlier patch")


def _is_restated(new: Json, key: str | int, value: Json) -> bool:
    """Tell whether a member or item is anywhere in the new value, whose lists may be in another order."""
    for _, node in walk(new):
        if isinstance(key, str) and at(node, key) is not ABSENT:
            return True
        if isinstance(key, int) and any(equal(item, value) or is_kin(item, value) for _, item in children(node)):
            return True
    return False


REPLACE_WIPES = Rule(
    "replace-wipes",
    "warning",
    "A replace op overwrites a whole object or list, and loses things that you probably need.",
    """replace overwrites the whole value at its path. To change one key, put that key at the end of the path. If you do
    want to lose the old value, add a test op on it first.

    This is reported if the op loses most of an object to change a small part of it, or if it loses what an earlier
    patch added.

    For a list, it is reported if a container is lost or loses its image, or if args or command keeps none of its items.
    It is also reported if a lost item is still in use, such as an env var that an argument refers to.""",
    Example(
        '{"db": {"host": "a", "user": "b", "port": 1}}',
        "- {op: replace, path: /db, value: {port: 2}}",
        quiet="- {op: replace, path: /db, value: {url: c}}",
        fixed='{"db": {"host": "a", "user": "b", "port": 2}}',
    ),
    check_replace_wipes,
    guesses=True,
)


def check_dropped_members(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.is_kubernetes:
        return
    for step, effect in evidence.changes(OVERWRITTEN):
        if step.kind != "add" or not (isinstance(effect.old, list) and isinstance(effect.new, list)):
            continue
        restated = {identifier(item): item for item in effect.new}
        pairs = ((item, restated.get(name)) for item in effect.old if (name := identifier(item)))
        lost = [f"the {key} field of item {label(old)}" for old, new in pairs for key in _dropped(old, new)]
        if harm(evidence, effect.identity, effect.old, effect.new):
            continue  # add-overwrites reports that
        if lost and effect.identity not in evidence.read_nodes:
            message = (
                f"op {step.number} overwrites the list {short(effect.path, effect.names)}, and loses {listing(lost)}."
                " This happens when the program that made the patch does not know a field."
            )
            yield Finding(step.number, message)


def _dropped(old: Json, new: Json) -> list[str]:
    """List the members that an item lost, if it is plainly a copy: two or more came back as they were."""
    if not isinstance(new, dict) or sum(key in new and equal(new[key], old[key]) for key in old) < 2:
        return []
    return [key for key in old if key not in new and old[key] not in (None, "", [], {})]


DROPPED_MEMBERS = Rule(
    "dropped-members",
    "warning",
    "An add op writes the items of a Kubernetes list back, but some of their fields are missing.",
    """Some webhooks read a list into their own types, and then send the whole list back. That loses every field that is
    newer than those types, such as an init container's restartPolicy. Patch only the fields that change.""",
    Example(
        '{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": "a", "tty": true}]}}',
        "- {op: add, path: /spec/containers, value: [{name: a, image: a, args: [-v]}]}",
        quiet="- {op: add, path: /spec/containers/0/args, value: [-v]}",
    ),
    check_dropped_members,
    guesses=True,
)
