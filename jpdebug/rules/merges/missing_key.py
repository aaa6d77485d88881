from collections.abc import Iterator

from jpdebug.elements.keys import label
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location
from jpdebug.model.values import ABSENT, at
from jpdebug.model.words import listing
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.merged_lists import merged_lists
from jpdebug.stages.merge_ops import PATCH


def check(evidence: Evidence) -> Iterator[Finding]:
    for each in evidence.once(merged_lists):
        if not (each.is_merged and each.shape and (key := each.shape.merge_key)):
            continue
        keyless = [i for i, item in enumerate(each.given) if at(item, key) is ABSENT and at(item, PATCH) is ABSENT]
        if not keyless:
            continue
        message = f"{each.path[-1]} merges by {key}, but the patch's item at index {keyless[0]} has no {key}."
        effects = [effect for step in each.steps for effect in step.effects]
        gone = [item for item in each.old if any(e.old in (item, each.old) and e.kind != "inserted" for e in effects)]
        message += f" The list loses {listing(map(label, gone))}." if gone else " No item can be matched with it."
        patch, site = each.stage.patch, each.stage.site
        place = (*site.path, *each.place, keyless[0])
        where = Location(patch.file, patch.parsed.line(site.document, place)) if patch else None
        yield Finding(each.steps[0].number if each.steps else None, message, where=where)


RULE = Rule(
    "merge-key-missing",
    "warning",
    "An item of a strategic merge patch lacks the key that its list merges by.",
    """Where the document has the list, kubectl refuses such a patch, and kustomize drops the item along with the
    document's items. Where it does not, the item goes in as it is, and the next patch to that list is refused.""",
    Example(
        '{"apiVersion": "v1", "kind": "Service", "spec": {}}',
        "spec: {ports: [{targetPort: 8080}]}",
        quiet="spec: {ports: [{port: 80, targetPort: 8080}]}",
    ),
    check,
)
