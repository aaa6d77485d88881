from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

from jpdebug.elements.keys import identifier
from jpdebug.engine.draft import ids_of, index_of
from jpdebug.engine.step import Step
from jpdebug.model.effect import INSERTED, Effect, Identity, maker
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import join
from jpdebug.model.values import Json, at, equal
from jpdebug.model.words import short, show, where_parent
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, StepEffect
from jpdebug.rules.support.lost_items import flag_of, likeness


def check(evidence: Evidence) -> Iterator[Finding]:
    """Look for duplicates in the final document, since a later op may remove or rename either item."""
    for array, resizes in evidence.resizes.items():
        if array and str(array[-1]).endswith("Refs"):  # References may name one object in several ways.
            continue
        inserts = [(s, e) for s, e in resizes if e.kind == INSERTED and _name(e.new) and not s.stays_in_array]
        inserts = [(step, effect) for step, effect in inserts if step.number not in evidence.derived]
        if not inserts:
            continue
        _, elements = evidence.in_the_end(array)
        if isinstance(elements, list) and not _is_plainly_unique(elements, inserts[0][1].new):
            yield from _duplicates(evidence, array, elements, inserts)


def _is_plainly_unique(elements: list[Json], sample: Json) -> bool:
    """Answer quickly for the usual list, whose items are all named in the way that the inserted one is."""
    try:
        named = identifier(sample)
        return len(set(map(itemgetter(named[1]), elements) if named else elements)) == len(elements)
    except (KeyError, TypeError):
        return False


def _name(element: Json) -> object:
    """Return what an item is known by. An object with no name is known by all that it holds."""
    if isinstance(element, dict) and element:
        return likeness(element)
    return element if isinstance(element, str) else None


def _duplicates(
    evidence: Evidence, array: Identity, elements: list[Json], inserts: list[StepEffect]
) -> Iterator[Finding]:
    names = list(map(_name, elements))
    ids, counts = ids_of(elements), Counter(names)
    old_names = [name for name, element_id in zip(names, ids, strict=True) if element_id >= 0 and name]
    if len(set(old_names)) < len(old_names):
        return  # This list repeats names by nature.
    earliest: dict[object, int] = {}
    for name, element_id in zip(names, ids, strict=True):
        if counts[name] > 1:
            earliest[name] = max(earliest.get(name, element_id), element_id)
    indexes = {element_id: index for index, element_id in enumerate(ids) if element_id < 0}
    for step, effect in inserts:
        index = indexes.get(int(effect.identity[-1]))
        if index is None:
            continue
        name, element = names[index], elements[index]
        if not name or counts[name] == 1 or earliest[name] == ids[index]:
            continue
        if isinstance(element, str) and (step.kind != "add" or _may_repeat(elements, index, counts[name])):
            continue
        is_nameless = isinstance(name, int)
        is_from_same_patch = (maker(earliest[name]) or 0) in evidence.section_of(step).numbers
        if is_nameless and (step.kind != "add" or is_from_same_patch):
            continue  # A copy, or two equal items in one patch, is deliberate.
        if evidence.lasts(step, array):
            yield _finding(evidence, step, effect, earliest[name], element)


def _may_repeat(words: list[Json], index: int, times: int) -> bool:
    """Tell whether a word may well recur: as a flag with a value, as a flag's value, or three times over."""

    def takes_value(word: Json) -> bool:
        return isinstance(word, str) and flag_of(word) == word

    following = at(words, index + 1)
    if takes_value(words[index]):
        return isinstance(following, str) and not following.startswith("-")
    return times > 2 or (takes_value(at(words, index - 1)) and not words[index].startswith("-"))


def _finding(evidence: Evidence, step: Step, effect: Effect, other_id: int, element: Json) -> Finding:
    named = identifier(element)
    what = f"two items with {named[1]} {show(named[0])}" if named else f"{show(element)} twice"
    message = f"op {step.number} leaves {what} in {where_parent(effect)}"
    if named:
        message += ". An add op inserts a new item, and never replaces one."
    else:
        message += ": it was already there, and add always inserts."
    causes = [number] if (number := maker(other_id)) else []
    before = evidence.parent_before(step, effect) if step.kind == "add" else []
    index = index_of(before, other_id)
    if index is None:
        return Finding(step.number, message, caused_by=causes)
    other = (*effect.path[:-1], index)
    if equal(before[index], effect.new):
        fix = Fix("If it is there already because the patch ran before, delete this op.", {step.number: []})
    else:
        replacement = step.op.raw | raw_op("replace", join(other))
        fix = Fix(f"If you meant to update it, replace {short(other)}.", {step.number: [replacement]})
    return Finding(step.number, message, caused_by=causes, fix=fix)


RULE = Rule(
    "duplicate-name",
    "warning",
    "An op adds an item that is already in the list, or that has the same name as another.",
    """In a list, add always inserts a new item. It cannot update one, and a patch that runs twice inserts the item
    twice. Kubernetes refuses two containers, ports or volumes with the same name. If two env vars have the same name,
    it uses the last one.""",
    Example(
        '{"env": [{"name": "MODE", "value": "test"}]}',
        "- {op: add, path: /env/0, value: {name: MODE, value: live}}",
        quiet="- {op: add, path: /env/0, value: {name: MODE, value: live}}\n- {op: remove, path: /env/1}",
        fixed='{"env": [{"name": "MODE", "value": "live"}]}',
    ),
    check,
    guesses=True,
)
