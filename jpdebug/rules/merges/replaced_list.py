from collections.abc import Iterator

from jpdebug.elements.keys import is_kin, label, name_key
from jpdebug.model.finding import Finding
from jpdebug.model.values import Json, at, equal, fingerprint, walk
from jpdebug.model.words import listing, short
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.merged_lists import merged_lists
from jpdebug.stages.merge_ops import merges

_MOST_COMPARED = 200


def check(evidence: Evidence) -> Iterator[Finding]:
    for each in evidence.once(merged_lists):
        if each.is_merged or not (each.given and each.steps):
            continue
        restated = set(map(fingerprint, each.given))
        candidates = each.given[:_MOST_COMPARED]
        missing = [old for old in each.old if fingerprint(old) not in restated]
        if not (lost := [old for old in missing if not any(_restates(new, old) for new in candidates)]):
            continue
        number = each.steps[0].number
        is_total = len(lost) == len(each.old) and not _is_edited(each.old, each.given)
        why = "it has no merge key" if each.stage.type == "strategic" else "a merge patch never merges lists"
        message = f"op {number} replaces {short(each.path)} whole, since {why}: it loses {listing(map(label, lost))}."
        if is_total and merges(each.shape):
            message += " To keep an item, restate it, or use --type strategic."
        elif is_total:
            message += " To keep an item, restate it."
        yield Finding(number, message, severity=None if is_total else "note")


def _is_edited(old: list[Json], new: list[Json]) -> bool:
    """Tell whether items with no name are each given again member for member, with other values."""
    are_nameless = all(isinstance(item, dict) and not name_key(item) for item in old)
    return are_nameless and {path for path, _ in walk(old)} == {path for path, _ in walk(new)}


def _restates(new: Json, old: Json) -> bool:
    if isinstance(old, dict) and not name_key(old):
        return 2 * sum(equal(at(new, key), child) for key, child in old.items()) >= len(old)
    return is_kin(new, old)


RULE = Rule(
    "list-replaced",
    "warning",
    "A merge patch replaces a list whole, and items are lost.",
    """A merge patch replaces every list. A strategic merge patch replaces those that have no merge key, such as args,
    tolerations and an Ingress's rules. A patch that restates none of the old items was probably meant to add to them.
    If it restates some, this is a note. An empty list, or one with $patch: replace, is taken as meant.""",
    Example('{"args": ["--tls", "--port=80"]}', "args: [--verbose]", quiet="args: [--tls, --port=80, --verbose]"),
    check,
    guesses=True,
)
