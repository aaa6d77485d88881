"""A replace that destroys a named element."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

from jpdebug.elements.keys import is_kin, label, name_key
from jpdebug.engine.draft import find
from jpdebug.model.effect import OVERWRITTEN, Effect, Identity, maker
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.values import Json, at, equal
from jpdebug.model.words import where
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, written_values
from jpdebug.rules.support.shifts import is_named_in, looks_generated

_SETTINGS = ("containerPort", "port", "host", "path", "type")
"""These members tell elements apart, but a new value for one is an ordinary change of a setting."""


def check(evidence: Evidence) -> Iterator[Finding]:
    names_after = cache(partial(_names_after, evidence))
    for step, effect in evidence.changes(OVERWRITTEN):
        old, new = effect.old, effect.new
        if step.kind != "replace" or effect.index is None:
            continue
        key = name_key(old)
        if key is None or key in _SETTINGS:
            continue
        if name_key(new) != key or new[key] == old[key]:
            continue
        if _is_alike(old, new, key) or evidence.is_tested(effect.identity) or is_named_in(step.op.comments, old):
            continue
        patch = evidence.section_of(step).numbers
        if (maker(int(effect.identity[-1])) or 0) in patch:
            continue  # The author knows an element that the same patch put there.
        array = effect.identity[:-1]
        names = names_after(evidence.timeline.applied, array, key)
        if old[key] in names or new[key] not in names:
            continue
        if names[new[key]] == 1 and new[key] in names_after(patch.start - 1, array, key):
            continue  # The patch moves the elements along, which is a way to remove one.
        if _is_written_elsewhere(evidence, effect, key) or evidence.once(looks_generated):
            continue
        message = (
            f"op {step.number} replaces {label(old)} with {label(new)} at {where(effect)}, so {label(old)} is lost."
        )
        advice = f"To insert {label(new)} in front of it, use add. To replace it, add a test op to say so."
        yield Finding(step.number, message, fix=Fix(advice, {step.number: [step.op.changed("op", "add")]}))


def _names_after(evidence: Evidence, number: int, array: Identity, key: str) -> Counter[Json]:
    """Count the names in a list as it is after an op."""
    _, elements = find(evidence.timeline.after(number), array)
    if not isinstance(elements, list):
        return Counter()
    return Counter(element[key] for element in elements if isinstance(at(element, key), str | int))


def _is_alike(old: Json, new: Json, key: str) -> bool:
    """Tell whether one element is the other under a new name: it runs the same image, or keeps half of the rest."""
    if isinstance(old.get("image"), str) and isinstance(new.get("image"), str):
        return _program(old["image"]) == _program(new["image"])
    others = [member for member in old if member != key]
    kept = [member for member in others if equal(at(new, member), old[member]) or is_kin(at(new, member), old[member])]
    return 2 * len(kept) >= len(others)


def _program(image: str) -> str:
    """Return an image's name without its registry, tag and digest."""
    return image.rpartition("/")[2].partition("@")[0].partition(":")[0]


def _is_written_elsewhere(evidence: Evidence, effect: Effect, key: str) -> bool:
    """Tell whether the patch writes the element again in another place, such as among the init containers."""
    namesakes = evidence.once(_written_elements).get(effect.old[key], [])
    return any(_is_alike(effect.old, namesake, key) for namesake in namesakes)


def _written_elements(evidence: Evidence) -> dict[Json, list[Json]]:
    """Group by name the elements that ops wrote and that no later op overwrote."""
    elements: dict[Json, list[Json]] = {}
    for written in written_values(evidence, nested=True):
        if (key := name_key(written.value)) and evidence.lasts(written.step, written.effect.identity):
            elements.setdefault(written.value[key], []).append(written.value)
    return elements


RULE = Rule(
    "lost-element",
    "warning",
    "A replace op overwrites a named item with an unrelated one, so the old item is lost.",
    """In a list, replace overwrites the item at that index. To insert a new item in front of it, use add.

    There is no warning if the old name is still in the list, or if the new item is much like the old one. If you do
    want to overwrite it, put a test op on the old item's name before the op.""",
    Example(
        '{"steps": [{"name": "build", "run": "make"}]}',
        "- {op: replace, path: /steps/0, value: {name: lint, run: ruff}}",
        quiet="- {op: test, path: /steps/0/name, value: build}\n"
        "- {op: replace, path: /steps/0, value: {name: lint, run: ruff}}",
        fixed='{"steps": [{"name": "lint", "run": "ruff"}, {"name": "build", "run": "make"}]}',
    ),
    check,
    guesses=True,
)
