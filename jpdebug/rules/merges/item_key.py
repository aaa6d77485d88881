"""An item of a strategic merge patch has the wrong merge key, or none."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property

from jpdebug.elements.keys import label
from jpdebug.model.effect import INSERTED
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.values import ABSENT, Json, at, children
from jpdebug.model.words import closest, listing, show, typo_for
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.merged_lists import MergedList, merged_lists
from jpdebug.stages.strategic import PATCH, key_of

_SHORT_LIST = 30


def check_added_item(evidence: Evidence) -> Iterator[Finding]:
    for each in evidence.once(merged_lists):
        if not (key := each.merge_key):
            continue
        named = {key_of(item, key) for item in each.given}
        others = [item for item in each.old if key_of(item, key) not in named and at(item, key) is not ABSENT]
        if not others:
            continue
        candidates = _Candidates(others, key)
        for step in each.steps:
            effect = step.effects[-1]
            new = effect.new
            is_new_item = step.kind == "add" and effect.kind == INSERTED and len(effect.path) == len(each.path) + 1
            if not is_new_item or at(new, key) is ABSENT:
                continue
            if not (found := _meant(each, key, new, candidates.near(new))):
                continue
            old, variant, reason = found
            message = (
                f"op {step.number} adds an item with {key} {show(new[key])} to {each.path[-1]}, and the one with"
                f" {key} {show(old[key])} stays as it is, since the list merges by {key}. {reason}"
            )
            fix = None
            if variant == "stale":
                message += f" To change the {key}, also give {{{key}: {show(old[key])}, $patch: delete}}."
            else:
                edits = {step.number: [step.op.changed("value", {**new, key: old[key]})]}
                fix = Fix(f"If you meant to edit that one, write {key}: {show(old[key])}.", edits)
            yield Finding(step.number, message, fix=fix, variant=variant)


class _Candidates:
    """The items that a new one may have been meant to edit. In a long list, only those that sort next to it count."""

    def __init__(self, items: list[Json], key: str) -> None:
        self._items = items
        # A slip leaves the start of a key as it was, or else its end.
        self._orders: list[Callable[[Json], str]] = [
            lambda item: _letters(item[key]),
            lambda item: _letters(item[key])[::-1],
            lambda item: str(item.get("name")),
            _repository,
        ]

    @cached_property
    def _sorted(self) -> list[list[tuple[str, int]]]:
        return [sorted((order(item), index) for index, item in enumerate(self._items)) for order in self._orders]

    def near(self, new: Json) -> list[Json]:
        if len(self._items) <= _SHORT_LIST:
            return self._items
        indexes = set()
        for order, texts in zip(self._orders, self._sorted, strict=True):
            place = bisect_left(texts, (order(new), 0))
            indexes |= {index for _, index in texts[max(place - 1, 0) : place + 1]}
        return [self._items[index] for index in sorted(indexes)]


def _letters(name: Json) -> str:
    return re.sub("[-_/]", "", str(name).lower())


def _meant(each: MergedList, key: str, new: Json, others: list[Json]) -> tuple[Json, str, str] | None:
    """Return the item that the new one was probably meant to edit, the finding's variant, and the reason."""
    has_name_besides_key = key != "name" and "name" in new
    for old in others:
        if _is_slip(new[key], old[key]):
            return old, "slip", "The two are spelled almost the same."
        if has_name_besides_key and new["name"] == old.get("name") and not _may_repeat(each, new, old):
            return old, "stale", f"Both are named {show(new['name'])}."
    if each.path[-1] not in ("containers", "initContainers"):
        return None
    if "image" not in new:
        near = closest(str(new[key]), [str(old[key]) for old in others], 0)
        old = next((old for old in others if str(old[key]) == near), others[0])
        return old, "partial", "The new one has no image, so it cannot run."
    if each.path[-1] == "containers" and not new.keys() & {"command", "args", "env"}:
        for old in others:
            if _repository(old) == _repository(new):
                return old, "image", "Both run the same image."
    return None


def _is_slip(new: Json, old: Json) -> bool:
    """Tell whether two keys differ only in type, letter case, separators, or a typo in one word."""
    if not (isinstance(new, str) and isinstance(old, str)):
        return str(new) == str(old)  # "80" for 80
    if new.lower().endswith("_proxy"):  # these come in sets: HTTP and HTTPS, in either case
        return False
    ours, theirs = (re.findall(r"[^-_/]+", name.lower()) for name in (new, old))
    if len(ours) != len(theirs):
        return "".join(ours) == "".join(theirs) and "/" not in new
    differing = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    return len(differing) < 2 and all({a, b} != {"http", "https"} and typo_for(a, [b]) for a, b in differing)


def _may_repeat(each: MergedList, new: Json, old: Json) -> bool:
    """Tell whether a volume may well be mounted twice: a file at a time, or as scratch space."""
    if each.path[-1] != "volumeMounts":
        return False
    volumes = children(at(each.document, *each.path[:-3], "volumes"))
    scratch = [at(volume, "name") for _, volume in volumes if at(volume, "emptyDir") is not ABSENT]
    return new["name"] in scratch or any(new.get(part) != old.get(part) for part in ("subPath", "subPathExpr"))


def _repository(container: Json) -> str:
    """Return a container's image without its tag and digest."""
    return re.sub(r"(:[^/@]*)?(@.*)?$", "", str(container.get("image")), count=1)


MERGE_ADDS_ITEM = Rule(
    "merge-adds-item",
    "warning",
    "A merge patch adds a new item instead of editing one, because its key is misspelled or outdated.",
    """A strategic merge patch finds a list item by its merge key, such as a container's name. If no item has that key,
    the patch adds a new item.

    This is reported if the new item looks like an edit of one that is already there. Its key may be a typo for the
    other's key. A new port or mount may have the same name as another. Or a new container may have no image, or the
    same image as another and no command, args or env of its own.""",
    Example(
        '{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "server", "image": "web:1"}]}}',
        "spec: {containers: [{name: sever, image: 'web:2'}]}",
        quiet="spec: {containers: [{name: proxy, image: 'envoy:1'}]}",
        fixed='{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "server", "image": "web:2"}]}}',
    ),
    check_added_item,
    guesses=True,
)


def check_missing_key(evidence: Evidence) -> Iterator[Finding]:
    for each in evidence.once(merged_lists):
        if not (key := each.merge_key):
            continue
        keyless = [i for i, item in enumerate(each.given) if at(item, key) is ABSENT and at(item, PATCH) is ABSENT]
        if not keyless:
            continue
        message = (
            f"the patch's item at index {keyless[0]} of {each.path[-1]} has no {key} field."
            " A merge uses that field to match the items of this list."
        )
        effects = [effect for step in each.steps for effect in step.effects]
        gone = [item for item in each.old if any(e.old in (item, each.old) and e.kind != INSERTED for e in effects)]
        if gone:
            message += f" The list loses {listing(map(label, gone))}."
        else:
            message += " So this item cannot be matched with an existing one."
        yield Finding(each.steps[0].number if each.steps else None, message, where=each.location(keyless[0]))


MERGE_KEY_MISSING = Rule(
    "merge-key-missing",
    "warning",
    "An item of a strategic merge patch lacks the key that its list merges by.",
    """A merge key is the field that identifies a list item, such as a container's name. Every item in the patch needs
    it, even if you do not change it.

    If the document already has the list, kubectl refuses the patch. kustomize drops the item, and also the items that
    the document had. If the document does not have the list, the item is added as it is, and the next patch to that
    list is refused.""",
    Example(
        '{"apiVersion": "v1", "kind": "Service", "spec": {}}',
        "spec: {ports: [{targetPort: 8080}]}",
        quiet="spec: {ports: [{port: 80, targetPort: 8080}]}",
    ),
    check_missing_key,
)
