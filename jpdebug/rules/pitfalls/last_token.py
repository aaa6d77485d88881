"""A path ends in -, an index or a slash, which on an object creates a member of that name."""

from collections.abc import Iterator

from jpdebug.engine.draft import find
from jpdebug.engine.step import Step
from jpdebug.model.effect import CREATED, Effect
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import join, parse_index
from jpdebug.model.values import at
from jpdebug.model.words import short, show
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, with_path
from jpdebug.rules.support.strings import is_string_map


def check_dash_key(evidence: Evidence) -> Iterator[Finding]:
    for step, effect in evidence.changes(CREATED):
        if effect.path[-1] != "-":
            continue
        parent, fix = effect.path[:-1], None
        is_empty = not at(evidence.before(step), *parent) and not is_string_map(parent)
        if step.kind == "add" and is_empty:
            ops = [raw_op("replace", join(parent), []), step.op.raw]
            fix = Fix(f"If {short(parent)} should be a list, make it one first.", {step.number: ops})
        elif step.kind == "add" and isinstance(effect.new, dict):
            fix = _add_each_member(step, effect)
        cause = f"{short(parent)} is an object, and - appends only to arrays."
        yield Finding(step.number, f'op {step.number} creates a member named "-": {cause}', fix=fix)


def _add_each_member(step: Step, effect: Effect) -> Fix:
    ops = [raw_op("add", join((*effect.path[:-1], key)), value) for key, value in effect.new.items()]
    return Fix("If you meant to add the value's members, give each its own path.", {step.number: ops})


DASH_KEY = Rule(
    "dash-key",
    "warning",
    'A path ends in - on an object, and so creates a member named "-".',
    "On an object, - is a name like any other. Labels and annotations are objects: the key goes into the path.",
    Example(
        '{"labels": {"app": "web"}}',
        "- {op: add, path: /labels/-, value: {team: shop}}",
        quiet="- {op: add, path: /labels/team, value: shop}",
        fixed='{"labels": {"app": "web", "team": "shop"}}',
    ),
    check_dash_key,
    guesses=True,
)


def check_index_as_key(evidence: Evidence) -> Iterator[Finding]:
    for step, effect in evidence.changes(CREATED):
        if step.kind != "move" or not step.effects[0].resizes:
            continue
        index = parse_index(str(effect.path[-1]))
        if index is None:
            continue
        before, array = evidence.before(step), step.effects[0].path[:-1]
        _, holder = find(before, effect.identity[:-1])
        is_named_by_words = isinstance(holder, dict) and holder and not any(map(str.isdigit, holder))
        if index >= len(at(before, *array)) or not is_named_by_words:
            continue
        message = f"op {step.number} takes an element out of {short(array)}, and makes it a member named"
        message += f" {show(effect.path[-1])} of an object. A move's path starts at the root, as its from does."
        meant = join((*array, index))
        yield Finding(step.number, message, fix=with_path(step, meant, f"If it stays in its array, write {meant}."))


INDEX_AS_KEY = Rule(
    "index-as-key",
    "warning",
    "A move's path ends in what looks like an index, but on an object.",
    "On an object, digits are a name like any other. Usually the path has lost the array's own part.",
    Example(
        '{"steps": ["b", "a"]}',
        "- {op: move, from: /steps/1, path: /0}",
        quiet="- {op: move, from: /steps/1, path: /first}",
        fixed='{"steps": ["a", "b"]}',
    ),
    check_index_as_key,
    guesses=True,
)


def check_root_slash(evidence: Evidence) -> Iterator[Finding]:
    for step, effect in evidence.changes(CREATED):
        if effect.path[-1] != "":
            continue
        parent = effect.path[:-1]
        if parent:
            fix = with_path(step, join(parent), f"If you meant {short(parent)} itself, drop the slash.")
        elif evidence.is_kubernetes and isinstance(effect.new, dict) and "kind" not in effect.new:
            fix = _add_each_member(step, effect)
        else:
            whole = step.op.raw | raw_op("replace" if step.kind == "add" else step.kind, "")
            fix = Fix('If you meant the whole document, its pointer is "".', {step.number: [whole]})
        message = f"op {step.number} creates a member with the empty name in {short(parent)}"
        yield Finding(step.number, f'{message}, since its path ends in "/".', fix=fix)


ROOT_SLASH = Rule(
    "root-slash",
    "warning",
    '"/" is used for the root, or a path has a trailing slash.',
    'The whole document is the empty pointer "". A slash always starts a name, so "/" is the member whose name is "".',
    Example(
        '{"mode": "old"}',
        "- {op: add, path: /, value: {mode: new}}",
        quiet='- {op: replace, path: "", value: {mode: new}}',
        fixed='{"mode": "new"}',
    ),
    check_root_slash,
    guesses=True,
)
