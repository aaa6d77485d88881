from collections.abc import Iterator

from jpdebug.elements.keys import label, name_key
from jpdebug.engine.draft import find, identify
from jpdebug.model.finding import Finding
from jpdebug.model.values import Json, walk
from jpdebug.model.words import listing, short
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.lost_items import harm, lost_items, lost_members
from jpdebug.rules.support.merged_lists import merged_lists
from jpdebug.stages.merge_ops import merges


def check(evidence: Evidence) -> Iterator[Finding]:
    for each in evidence.once(merged_lists):
        if each.is_merged or not (each.old and each.steps):
            continue
        identity, number = identify(each.document, each.path), each.steps[0].number
        _, new = find(evidence.timeline.after(each.steps[-1].number), identity)
        if not isinstance(new, list):
            continue
        lost, damage = lost_items(each.old, new), harm(evidence, identity, each.old, new)
        losses = [*map(label, lost), *lost_members(each.old, new)]
        if not (damage or (losses and new)):
            continue
        is_total = len(lost) == len(each.old) and not _is_edited(each.old, new)
        why = "it has no merge key" if each.stage.type == "strategic" else "a merge patch never merges lists"
        message = f"op {number} replaces {short(each.path)} whole, since {why}"
        message += f": it loses {listing(losses)}." if losses else "."
        if damage:
            message += f" {damage}"
        if not (damage or (is_total and not evidence.case.source.overrides_lists)):
            yield Finding(number, message, severity="note")
        elif merges(each.shape):
            yield Finding(number, f"{message} To keep an item, restate all of it, or use --type strategic.")
        else:
            yield Finding(number, f"{message} To keep an item, restate all of it.")


def _is_edited(old: list[Json], new: list[Json]) -> bool:
    """Tell whether items with no name are each given again member for member, with other values."""
    are_nameless = all(isinstance(item, dict) and not name_key(item) for item in old)
    return are_nameless and {path for path, _ in walk(old)} == {path for path, _ in walk(new)}


RULE = Rule(
    "list-replaced",
    "warning",
    "A merge patch replaces a list whole, and items are lost.",
    """A merge patch replaces every list. A strategic merge patch replaces those that have no merge key, such as args,
    tolerations and an Ingress's rules. This warns if a container is lost, a restated one loses its image, a lost name
    is still referred to, or args or command keeps nothing. Outside a kustomize overlay it also warns if no old item is
    restated. Any other loss is a note. A list with $patch: replace is taken as meant, and so is an empty one, unless a
    lost name is still referred to.""",
    Example('{"args": ["--tls", "--port=80"]}', "args: [--verbose]", quiet="args: [--tls, --port=80, --verbose]"),
    check,
    guesses=True,
)
