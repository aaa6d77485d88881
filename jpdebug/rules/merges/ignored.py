from collections.abc import Iterator

from jpdebug.elements.keys import name_key
from jpdebug.engine.draft import find, identify
from jpdebug.engine.step import Step
from jpdebug.model.effect import REMOVED
from jpdebug.model.finding import Finding
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, Json, at, children, walk
from jpdebug.model.words import short, show, typo_for, where_parent
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.merged_lists import MergedList, is_directive, merged_lists
from jpdebug.rules.support.strings import spelled
from jpdebug.stages.merge import KustomizeMerge
from jpdebug.stages.strategic import PATCH


def check(evidence: Evidence) -> Iterator[Finding]:
    for section in evidence.timeline.sections:
        if not isinstance(section.stage, KustomizeMerge):
            continue
        after = evidence.timeline.after(section.numbers.stop - 1)
        for step in evidence.steps_of(section):
            yield from _copied_directives(step)
            yield from _lost_duplicate(step, after)
        for each in evidence.once(merged_lists):
            if each.stage is section.stage:
                yield from _ignored_items(each, after)


def _copied_directives(step: Step) -> Iterator[Finding]:
    effect = step.target
    if not effect or effect.new is ABSENT:
        return
    for path, _ in walk(effect.new, effect.path):
        if path and is_directive(path[-1]):
            message = f"op {step.number} leaves {path[-1]} in {short(path[:-1])} as data"
            yield Finding(step.number, f"{message}: kustomize does not obey it here.")


def _lost_duplicate(step: Step, after: Json) -> Iterator[Finding]:
    effect, root = step.target, shape_of(after)
    if not (effect and effect.kind == REMOVED and effect.resizes):
        return
    _, siblings = find(after, effect.identity[:-1])
    key = name_key(effect.old, root and root.at(*effect.path[:-1]))
    name, protocol = at(effect.old, key or ""), at(effect.old, "protocol")
    if key and any(at(each, key) == name and at(each, "protocol") == protocol for _, each in children(siblings)):
        cause = f"{where_parent(effect)} has {key} {show(name)} twice"
        yield Finding(step.number, f"op {step.number} loses an item: {cause}, and kustomize's merge keeps only one.")


def _ignored_items(each: MergedList, after: Json) -> Iterator[Finding]:
    key = each.shape and each.shape.merge_key
    if not (key and each.old and each.stage.patch):
        return
    merged = [item for _, item in children(find(after, identify(each.document, each.path))[1])]
    if not merged:
        return
    for index, item in enumerate(each.given):
        name = at(item, key)
        if name is ABSENT:
            continue
        old, new = _named(each.old, key, name), _named(merged, key, name)
        meant = None
        if at(item, PATCH) == "delete":
            is_done = len(new) < max(len(old), 1)
            if not old:
                meant = typo_for(str(name), [str(at(other, key)) for other in each.old])
        else:
            is_done = any(_holds(other, item) for other in new)
        if meant or not is_done:
            why = f": there is none to delete, but there is {meant}" if meant else _why(item, old)
            message = f"kustomize ignores the item with {key} {show(name)} in {short(each.path)}{why}."
            yield Finding(None, message, where=each.location(index))


def _named(items: list[Json], key: str, name: Json) -> list[Json]:
    return [item for item in items if spelled(at(item, key)) == spelled(name)]


def _why(item: Json, old: list[Json]) -> str:
    if at(item, PATCH) == "replace":
        return f": {PATCH}: replace on an item leaves it as it was. Drop that line, and set what should go to null"
    if any(("protocol" in item) != ("protocol" in other) for other in old):
        return ": only one side states its protocol, so the two do not match. State it on both, or on neither"
    return ": the list or the patch has that key more than once" if len(old) > 1 else ""


def _holds(merged: Json, given: Json) -> bool:
    """Tell whether each scalar of a patch's item has arrived. Lists inside it are judged by themselves."""
    if isinstance(given, dict):
        members = [key for key in given if not key.startswith("$")] if given.get(PATCH) != "delete" else []
        return all(_holds(at(merged, key), given[key]) for key in members)
    return given is None or isinstance(given, list) or spelled(merged) == spelled(given)


RULE = Rule(
    "merge-ignored",
    "warning",
    "kustomize's strategic merge ignores part of the patch, or loses part of the object.",
    """kustomize does not merge exactly as kubectl does, and it does not tell you. It ignores an edit to a port if only
    one of the patch and the object gives the protocol. It ignores an item that has $patch: replace. It copies
    $retainKeys and the other directives into the object as data. If two items have the same merge key, it keeps only
    one, even in a list that the patch does not mention.""",
    None,
    check,
)
