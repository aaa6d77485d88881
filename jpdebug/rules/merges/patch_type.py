from collections.abc import Iterator

from jpdebug.elements.keys import label
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location
from jpdebug.model.values import CONTAINERS, Json, Path, at, equal, walk
from jpdebug.model.words import listing, short
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.merged_lists import is_directive, merged_lists
from jpdebug.stages.merge import Merge
from jpdebug.stages.strategic import key_of
from jpdebug.text.patch import is_op_list

_NAMES = {"merge": "a JSON Merge Patch", "strategic": "a strategic merge patch"}


def check(evidence: Evidence) -> Iterator[Finding]:
    for stage, _, numbers, _ in evidence.timeline.sections:
        if not isinstance(stage, Merge):
            continue
        where = _first_line(stage)
        if stage.is_inferred and not stage.site.document:
            message = (
                f"the patch is an object, so jpdebug reads it as {_NAMES[stage.type]} (--type {stage.type})."
                " An API that expects a JSON Patch would refuse it, because a JSON Patch is a list of ops."
                " To convert it, use jpdebug fix --type json."
            )
            if _is_whole(stage.value, evidence.original):
                message += " It looks like a whole document. To compare two documents, use jpdebug diff."
                if omitted := [short(path) for path in _omitted(stage.value, evidence.original, ())]:
                    message += f" Leaving out {listing(omitted)} removes nothing. To remove a key, set it to null."
            yield Finding(None, message + _kept_items(evidence, stage), where=where)
        if stage.type != "merge" or not numbers or evidence.timeline.ops[numbers.start - 1].text("op") == "merge":
            continue
        if is_op_list(stage.value):
            message = "this list of ops is used as a merge patch, so it replaces the whole document. Use --type json."
            yield Finding(numbers.start, message, severity="warning", variant="ops")
        elif evidence.is_kubernetes and any(path and is_directive(path[-1]) for path, _ in walk(stage.value)):
            message = "directives such as $patch are written as data. Only a strategic merge patch obeys them."
            yield Finding(numbers.start, message, severity="warning", variant="directive")


def _first_line(stage: Merge) -> Location | None:
    patch = stage.patch
    if not patch or not patch.file:
        return None
    return Location(patch.file, patch.line_of(0) if patch.ops else 1)


def _kept_items(evidence: Evidence, stage: Merge) -> str:
    """Say so where a patch adds to a list and names none of its items, since its author may mean to replace them."""
    for each in evidence.once(merged_lists):
        if each.stage is not stage:
            continue
        if not (each.merge_key and each.old and each.given):
            continue
        old, given = ({key_of(item, each.merge_key) for item in items} for items in (each.old, each.given))
        if old.isdisjoint(given):
            kept = listing(map(label, each.old), len(each.old))
            advice = "To replace a list, use --type merge."
            return f" The {each.path[-1]} list merges by {each.merge_key}, so it keeps {kept}. {advice}"
    return ""


def _omitted(patch: Json, document: Json, path: Path) -> Iterator[Path]:
    if isinstance(patch, dict) and isinstance(document, dict):
        for key, child in document.items():
            if key in patch:
                yield from _omitted(patch[key], child, (*path, key))
            else:
                yield (*path, key)


def _is_whole(patch: Json, document: Json) -> bool:
    """Tell whether a patch restates most of the document's values, which it has no need to."""
    if not (isinstance(document, dict) and isinstance(patch, dict)) or 2 * len(patch) <= len(document):
        return False
    same = [equal(at(patch, *path), node) for path, node in walk(document) if not isinstance(node, CONTAINERS)]
    header = 3 if "kind" in patch else 0  # Patches do restate apiVersion, kind and name.
    return sum(same) > header and 2 * (sum(same) - header) >= len(same) - header


RULE = Rule(
    "patch-type",
    "note",
    "jpdebug had to guess the type of the patch, or the given type does not fit the patch.",
    """A JSON Patch is a list of ops. A merge patch is an object that looks like a part of the document. Without --type,
    jpdebug reads such an object as a strategic merge patch if the document is a built-in Kubernetes kind. Otherwise it
    reads it as a JSON Merge Patch.

    A server does not guess. It uses the content type of the request, so make sure that you send the same type.

    This is a warning if a JSON Merge Patch is a list of ops, or has directives such as $patch, which work only in a
    strategic merge patch.""",
    Example('{"replicas": 1}', '{"replicas": 3}', quiet="- {op: replace, path: /replicas, value: 3}"),
    check,
)
