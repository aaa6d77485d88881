from collections.abc import Iterator

from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location
from jpdebug.model.values import CONTAINERS, Json, Path, at, equal, walk
from jpdebug.model.words import listing, short
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.merged_lists import is_directive
from jpdebug.stages.merge import Merge
from jpdebug.text.patch import is_op_list

_NAMES = {"merge": "a JSON Merge Patch", "strategic": "a strategic merge patch"}


def check(evidence: Evidence) -> Iterator[Finding]:
    for stage, _, numbers, _ in evidence.timeline.sections:
        if not isinstance(stage, Merge):
            continue
        patch = stage.patch
        where = Location(patch.file, patch.line_of(0) if patch.ops else 1) if patch and patch.file else None
        if stage.is_inferred and not stage.site.document:
            message = (
                f"the patch is an object, so it is read as {_NAMES[stage.type]} (--type {stage.type})."
                " A JSON Patch endpoint would refuse it, since it takes a list of ops; fix --type json converts it."
            )
            if _is_whole(stage.value, evidence.original):
                message += " It looks like a whole document: to see how two documents differ, use jpdebug diff."
                if omitted := [short(path) for path in _omitted(stage.value, evidence.original, ())]:
                    message += f" Leaving out {listing(omitted)} removes nothing; to remove a member, set it to null."
            yield Finding(None, message, where=where)
        if stage.type != "merge" or not numbers or evidence.timeline.ops[numbers.start - 1].text("op") == "merge":
            continue
        if is_op_list(stage.value):
            message = "as a merge patch, this list of ops replaces the whole document. Use --type json."
            yield Finding(numbers.start, message, severity="warning", variant="ops")
        elif evidence.is_kubernetes and any(path and is_directive(path[-1]) for path, _ in walk(stage.value)):
            message = "only a strategic merge patch obeys directives such as $patch. This one writes them as data."
            yield Finding(numbers.start, message, severity="warning", variant="directive")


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
    "The patch's type was inferred, or does not suit what it says.",
    """Without --type, an object that is not an op is a strategic merge patch on a built-in Kubernetes kind, and a JSON
    Merge Patch on anything else. Whoever receives the patch goes by its content type instead, so the two must agree.
    It is a warning if a JSON Merge Patch is a list of ops, or holds a strategic merge patch's directives.""",
    Example('{"replicas": 1}', '{"replicas": 3}', quiet="- {op: replace, path: /replicas, value: 3}"),
    check,
)
