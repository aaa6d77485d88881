from collections.abc import Iterator

from jpdebug.elements.keys import identifier, label
from jpdebug.model.effect import OVERWRITTEN, READ
from jpdebug.model.finding import Finding
from jpdebug.model.values import Json, equal
from jpdebug.model.words import listing, short
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.is_kubernetes:
        return
    for step, effect in evidence.changes(OVERWRITTEN):
        if step.kind != "add" or not (isinstance(effect.old, list) and isinstance(effect.new, list)):
            continue
        restated = {identifier(item): item for item in effect.new}
        pairs = ((item, restated.get(name)) for item in effect.old if (name := identifier(item)))
        lost = [f"{key} of {label(old)}" for old, new in pairs for key in _dropped(old, new)]
        if lost and all(read.identity != effect.identity for _, read in evidence.changes(READ)):
            message = f"op {step.number} writes {short(effect.path, effect.names)} back without {listing(lost)}."
            yield Finding(step.number, f"{message} A program that does not know a field drops it so.")


def _dropped(old: Json, new: Json) -> list[str]:
    """Only of an item that is plainly a copy: two or more members came back as they were."""
    if not isinstance(new, dict) or sum(key in new and equal(new[key], old[key]) for key in old) < 2:
        return []
    return [key for key in old if key not in new and old[key] not in (None, "", [], {})]


RULE = Rule(
    "dropped-members",
    "warning",
    "add writes a Kubernetes list back with its items, but without some of their members.",
    """A webhook that decodes a list into its own types, and sends all of it back, loses every field that is newer than
    those types, such as an init container's restartPolicy. Patch only the members that change.""",
    Example(
        '{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": "a", "tty": true}]}}',
        "- {op: add, path: /spec/containers, value: [{name: a, image: a, args: [-v]}]}",
        quiet="- {op: add, path: /spec/containers/0/args, value: [-v]}",
    ),
    check,
    guesses=True,
)
