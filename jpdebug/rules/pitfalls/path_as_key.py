import re
from collections.abc import Iterator

from jpdebug.model import pointer
from jpdebug.model.effect import CREATED
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.values import CONTAINERS, at
from jpdebug.model.words import show
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.strings import read_dotted


def check(evidence: Evidence) -> Iterator[Finding]:
    for step, effect in evidence.changes(CREATED):
        key, parent_path = str(effect.path[-1]), effect.path[:-1]
        if "." not in key and "[" not in key:
            continue
        parent = at(evidence.before(step), *parent_path)
        if not isinstance(parent.get(re.split(r"[.\[]", key.lstrip("."))[0]), CONTAINERS):
            continue
        tokens = read_dotted(parent, key)
        if tokens and len(tokens) > 1 and isinstance(pointer.lookup(parent, tokens[:-1]), CONTAINERS):
            meant = pointer.join((*parent_path, *tokens))
            message = f"op {step.number} creates one member named {show(key)}, beside {show(tokens[0])}."
            fix = Fix(f"If you meant to go inside it, write {meant}.", {step.number: [step.op.changed("path", meant)]})
            yield Finding(step.number, message, fix=fix)


RULE = Rule(
    "path-as-key",
    "warning",
    "A new member's name reads as a dotted or bracketed path into its sibling.",
    "Dots and brackets are ordinary characters in a pointer, so add /spec.replicas makes a member of that name.",
    Example(
        '{"spec": {"replicas": 1}}',
        "- {op: add, path: /spec.replicas, value: 3}",
        quiet="- {op: add, path: /app.properties, value: debug}",
        fixed='{"spec": {"replicas": 3}}',
    ),
    check,
    guesses=True,
)
