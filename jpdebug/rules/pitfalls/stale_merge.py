"""A merge patch that has not changed, and that now adds what it used to edit."""

from collections.abc import Iterator

from jpdebug.elements.keys import label, name_key
from jpdebug.elements.matcher import counterpart, follow
from jpdebug.engine.step import Step
from jpdebug.model import pointer
from jpdebug.model.effect import CREATED, INSERTED, Effect
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.schema import Shape, shape_of
from jpdebug.model.values import ABSENT, Json, Path, at, equal
from jpdebug.model.words import show, where
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence


def compare(then: Evidence, now: Evidence, when: str) -> Iterator[Finding]:
    """Yield a finding for each thing that an unchanged merge patch adds, and that it edited in the earlier run."""
    merges = [section for section in then.timeline.sections if section.stage.value is not ABSENT]
    for stage, _, numbers, _ in now.timeline.sections:
        same = [section for section in merges if equal(section.stage.value, stage.value)]
        if not same:
            continue
        earlier = next((section for section in same if section.stage.name == stage.name), same[0])
        past, present = then.timeline.after(earlier.numbers.start - 1), now.timeline.after(numbers.start - 1)
        root = shape_of(present)
        for step in filter(None, map(now.timeline.step, numbers)):
            effect = step.target
            if step.kind != "add" or not effect or effect.kind not in (INSERTED, CREATED):
                continue
            document, parent = now.before(step), effect.path[:-1]
            old, new = _same_node(document, parent, past), _same_node(document, parent, present)
            if isinstance(old, list) and isinstance(new, list):
                yield from _added_item(step, old, new, root and root.at(*parent), when)
            elif isinstance(old, dict) and isinstance(new, dict):
                yield from _added_member(step, effect, old, new, when)


def _same_node(document: Json, path: Path, other: Json) -> Json:
    """Return the node of another document that matches the one at a path, or ABSENT."""
    tokens, _ = follow(document, other, [str(key) for key in path])
    return ABSENT if tokens is None else pointer.lookup(other, tokens)


def _added_member(step: Step, effect: Effect, old: Json, new: Json, when: str) -> Iterator[Finding]:
    edited = old.get(effect.path[-1])
    if not isinstance(edited, dict):
        return
    for key in new:
        if key not in old and equal(new[key], edited):
            message = f"op {step.number} now adds {where(effect)}, which the patch edited {when}."
            yield Finding(step.number, f"{message} It has been renamed {show(key)}.")


def _added_item(step: Step, old: list[Json], new: list[Json], shape: Shape | None, when: str) -> Iterator[Finding]:
    item, path = step.effects[-1].new, step.effects[-1].path
    key = name_key(item, shape)
    if key is None or any(equal(at(other, key), item[key]) for other in new):
        return
    index = next((index for index, other in enumerate(old) if equal(at(other, key), item[key])), None)
    if index is None:
        return
    message = f"op {step.number} now adds {label(item)} to {path[-2]}, where the patch edited it {when}."
    meant, _ = counterpart(old, new, index, shape)
    if meant is None or (name := at(new, meant, key)) is ABSENT:
        yield Finding(step.number, f"{message} That item is gone.")
        return
    edits = {step.number: [step.op.changed("value", {**item, key: name})]}
    fix = Fix(f"If you meant to edit that one, write {key}: {show(name)}.", edits)
    yield Finding(step.number, f"{message} In its place is {label(new[meant])}.", fix=fix)


RULE = Rule(
    "stale-merge",
    "warning",
    "A merge patch that used to edit an item now adds a new one.",
    """This is reported with --since or --was. The item that the patch names has been renamed or removed. The patch
    still applies, but it now adds an incomplete item with the old name.""",
    None,
    compare=compare,
)
