from collections.abc import Iterator

from jpdebug.elements.keys import identifier, label
from jpdebug.engine.step import Step
from jpdebug.model.effect import OVERWRITTEN, READ, REMOVED, Effect, Identity
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import escape, join
from jpdebug.model.values import CONTAINERS, Json, equal, fingerprint
from jpdebug.model.words import listing, op_numbers, where
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.strings import is_string_map


def check(evidence: Evidence) -> Iterator[Finding]:
    seen: set[Identity] | None = None
    for step, effect in evidence.changes(OVERWRITTEN):
        if step.kind != "add" or not effect.path or not isinstance(effect.old, CONTAINERS):
            continue
        seen = {read.identity for _, read in evidence.changes(READ)} if seen is None else seen
        lost = list(_lost(effect.old, effect.new, ""))
        if not lost or effect.identity in seen:  # a test or a copy shows that the author knows what is there
            continue
        if evidence.cuts[effect.identity][-1][1].kind == REMOVED:  # "add, then remove" is how to remove if present
            continue
        place, writers = where(effect), _writers(evidence, step, effect)
        if isinstance(effect.old, list) and not isinstance(effect.new, list):
            message = f"op {step.number} puts one item where the list {place} was, wiping {listing(lost)}"
        else:
            message = f"op {step.number} overwrites all of {place}, wiping {listing(lost)}"
        message += f", after {op_numbers(writers)} wrote there." if writers else "."
        if _overrides_a_base(evidence, step, effect, writers):
            yield Finding(step.number, f"{message} add does not merge.", caused_by=writers, severity="note")
        else:
            yield Finding(step.number, f"{message} add does not merge.", caused_by=writers, fix=_fix(step, effect))


def _overrides_a_base(evidence: Evidence, step: Step, effect: Effect, writers: list[int]) -> bool:
    """An overlay that restates part of its base's object shows that its author knew what was there."""
    section = evidence.timeline.section_of(step.number)
    if not section.stage.pointer or any(number > section.seen for number in writers) or is_string_map(effect.path):
        return False
    return (
        isinstance(effect.old, dict) and isinstance(effect.new, dict) and not effect.old.keys().isdisjoint(effect.new)
    )


def _key(element: Json) -> object:
    """A list item is restated by one of the same name, or by the same flag with another value."""
    if isinstance(element, str) and element.startswith("-"):
        return element.partition("=")[0]
    return identifier(element) or fingerprint(element)


def _lost(old: Json, new: Json, prefix: str) -> Iterator[str]:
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
    """The earlier ops that wrote the node or added to it."""
    identity, cuts = effect.identity, evidence.cuts
    nodes = [identity, *((*identity, key) for key in effect.old if isinstance(effect.old, dict))]
    changes = [change for node in nodes for change in cuts.get(node, ())[-20:]] + evidence.resizes.get(identity, [])[
        -20:
    ]
    return sorted({earlier.number for earlier, _ in changes if earlier.number < step.number})[-4:]


def _fix(step: Step, effect: Effect) -> Fix | None:
    if effect.new is None or (isinstance(effect.old, dict) and not isinstance(effect.new, dict)):
        return None
    ops = list(merging(effect.old, effect.new, join(effect.path)))
    how = "append with /-" if isinstance(effect.old, list) else "add each member by its own path"
    advice = f"If you meant to keep what is there, {how if ops else 'drop this op'}. If not, use replace."
    return Fix(advice, {step.number: ops})


def merging(old: Json, new: Json, path: str) -> Iterator[Json]:
    """Ops that put `new` into `old` and lose nothing."""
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
            yield from merging(old[key], child, here) if key in old else [raw_op("add", here, child)]
    elif not equal(old, new):
        yield raw_op("replace", path, new)


RULE = Rule(
    "add-overwrites",
    "warning",
    "add on an existing object or list wipes what its value does not restate.",
    """add on a member that exists replaces it whole; it never merges. That includes adding {} or [] to make sure that a
    parent exists, and leaving /- off the end of a list's path. If the wipe is meant, replace says so.""",
    Example(
        '{"labels": {"app": "web"}}',
        "- {op: add, path: /labels, value: {team: shop}}",
        quiet="- {op: add, path: /labels, value: {app: web, team: shop}}",
        fixed='{"labels": {"app": "web", "team": "shop"}}',
    ),
    check,
    guesses=True,
)
