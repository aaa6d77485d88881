"""A Kyverno policy as the patch: the rules that match each object, in their order."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple, NoReturn

from jpdebug.engine.dialects import KYVERNO
from jpdebug.engine.stage import StageType
from jpdebug.forms.kyverno_patterns import merge_patch
from jpdebug.forms.patch_file import Found, no_patch, search_for_patches
from jpdebug.forms.table import Documents, Given, Pairing
from jpdebug.model.errors import NotExamined
from jpdebug.model.finding import Finding
from jpdebug.model.objects import group_of
from jpdebug.model.pointer import is_within
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, Json, at, children
from jpdebug.model.words import listing
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Site, parse_if_valid
from jpdebug.text.source import Source

_POD_OWNERS = ("DaemonSet", "Deployment", "Job", "StatefulSet", "ReplicaSet", "ReplicationController", "CronJob")


class _Rule(NamedTuple):
    """A rule that mutates, with its patches."""

    value: Json
    name: str
    place: str
    found: list[Found]
    is_alone: bool
    """Its policy applies only the first rule that fits."""
    namespace: Json
    """The only namespace in which a Policy acts. A ClusterPolicy has none."""


def read_patches(source: Source, given: Given, documents: Documents) -> Pairing | None:
    """Return the rules for each object. Return None if the text has none, or is a merge patch for a policy."""
    request = given.request
    if request.type in ("merge", "strategic") or any(group_of(each) == "kyverno.io" for each in documents.values):
        return None
    if not (parsed := parse_if_valid(source)):
        return None  # The next form reports the error.
    rules = list(_rules(parsed))
    if not rules:
        return None
    if request.patch_at:
        return Pairing.of_alternatives([[each for rule in rules for each in rule.found]] * len(documents.cases))
    patches, assumed = [], []
    for document in documents.values:
        matches = [(rule, _selects(rule, document)) for rule in rules]
        fitting = [rule for rule, match in matches if match is not False]
        doubtful = [rule for rule, match in matches if match is None or (match and rule.is_alone)]
        run = [each for rule in fitting for each in rule.found]
        if generated := [rule for rule, match in matches if match is False and _is_for_its_pods(rule.value, document)]:
            reason = "it is for Pods, and jpdebug does not model the rule that Kyverno makes from it for their owner"
            patches.append([[_declined(generated[0].name, "", f"{reason}; give a Pod as the document")]])
        elif not fitting:
            patches.append([[_unmatched(parsed, rules, is_expected=len(documents.cases) > 1)]])
        elif doubtful and len(fitting) > 1:  # They may exclude each other, so the user must pick one.
            patches.append([[each] for each in run])
        else:
            patches.append([run])
            assumed += [rule for rule, match in matches if match is None]
    reason = "jpdebug cannot tell whether this rule's conditions hold, and runs it as if they do"
    return Pairing(patches, not_examined=list(dict.fromkeys((rule.place, reason) for rule in assumed)))


def _rules(parsed: Parsed) -> Iterator[_Rule]:
    op_lists = list(search_for_patches(parsed))
    for number, policy in enumerate(parsed.values):
        if group_of(policy) != "kyverno.io":
            continue
        for index, rule in children(at(policy, "spec", "rules")):
            mutate, path = at(rule, "mutate"), ("spec", "rules", index, "mutate")
            if not isinstance(mutate, dict):
                continue
            name = f"{parsed.source.name} (rule {rule.get('name', index)})"
            pointer = parsed.pointer(number, path)
            found = [each._replace(name=name) for each in op_lists if is_within(each.pointer, pointer)]
            if "patchStrategicMerge" in mutate:
                open_for = partial(_opened, parsed, Site(number, (*path, "patchStrategicMerge")), name)
                found = [Found(f"{pointer}/patchStrategicMerge", no_patch, KYVERNO, name=name, open_for=open_for)]
            elif not found or ("foreach" in mutate and not _stops_as_unknown(mutate["foreach"])):
                what = "foreach" if "foreach" in mutate else f"a mutate with {listing(mutate) or 'nothing'} in it"
                found = [_declined(name, pointer, f"jpdebug does not run Kyverno's {what}")]
            place = parsed.place(number, path[:-1])
            namespace = at(policy, "metadata", "namespace") if policy.get("kind") == "Policy" else ABSENT
            yield _Rule(rule, name, place, found, at(policy, "spec", "applyRules") == "One", namespace)


def _stops_as_unknown(loops: Json) -> bool:
    """Tell whether each loop of a foreach has ops with a variable, at which the run will stop."""
    return all("{{" in str(at(loop, "patchesJson6902")) for _, loop in children(loops))


def _opened(parsed: Parsed, site: Site, name: str, document: Json) -> Found:
    try:
        patch = merge_patch(parsed, site, document)
    except NotExamined as error:
        raise NotExamined(error.reason, name) from None
    type: StageType = "strategic" if shape_of(document) else "merge"
    return Found("", lambda: patch, type=type)


def _declined(name: str, pointer: str, reason: str) -> Found:
    def decline() -> NoReturn:
        raise NotExamined(reason, name)

    return Found(pointer, decline)


def _unmatched(parsed: Parsed, rules: Sequence[_Rule], *, is_expected: bool) -> Found:
    message = "no rule that mutates selects this object, so Kyverno leaves it as it is."
    if namespaces := dict.fromkeys(str(rule.namespace) for rule in rules if rule.namespace is not ABSENT):
        message += f" A Policy acts only in its own namespace, which here is {listing(namespaces)}."
    if kinds := dict.fromkeys(kind for rule in rules for kind in _kinds(rule.value)):
        message += f" The rules name the kinds {listing(kinds)}."
    where = parsed.source.location(parsed.span(0).start)
    finding = Finding(None, message, where=where, rule="not-delivered", variant="no-match")
    finding = finding._replace(severity="note" if is_expected else "warning")
    return Found("", partial(no_patch, parsed.source.name), KYVERNO, "json", [finding])


def _filters(block: Json) -> list[Json]:
    return [each for key in ("any", "all") for _, each in children(at(block, key))] or [block]


def _kinds(rule: Json) -> list[str]:
    filters = _filters(at(rule, "match"))
    return [str(kind) for each in filters for _, kind in children(at(each, "resources", "kinds"))]


def _is_for_its_pods(rule: Json, document: Json) -> bool:
    is_for_pods = any(kind.rpartition("/")[2] == "Pod" for kind in _kinds(rule))
    return is_for_pods and at(document, "kind") in _POD_OWNERS and "patchesJson6902" not in rule["mutate"]


def _selects(mutation: _Rule, document: Json) -> bool | None:
    """Tell whether a rule runs on an object. Here and below, None means that only the cluster knows."""
    rule, namespace = mutation.value, at(document, "metadata", "namespace")
    if "targets" in rule["mutate"] or "match" not in rule or at(document, "kind") is ABSENT:
        return None
    verdicts = [_matches(rule["match"], document)]
    if rule.get("exclude"):
        is_excluded = _matches(rule["exclude"], document)
        verdicts.append(None if is_excluded is None else not is_excluded)
    if mutation.namespace is not ABSENT:
        verdicts.append(None if namespace is ABSENT else namespace == mutation.namespace)
    if rule.get("preconditions"):
        verdicts.append(None)
    return _all(verdicts)


def _all(verdicts: list[bool | None]) -> bool | None:
    if False in verdicts:
        return False
    return None if None in verdicts else True


def _matches(block: Json, document: Json) -> bool | None:
    verdicts = [_passes(each, document) for each in _filters(block)]
    if not isinstance(at(block, "any"), list):
        return _all(verdicts)
    if True in verdicts:
        return True
    return None if None in verdicts else False


def _passes(entry: Json, document: Json) -> bool | None:
    """Tell whether an object passes one filter of a match or an exclude."""
    verdicts: list[bool | None] = [None for key, _ in children(entry) if key != "resources"]
    namespace = at(document, "metadata", "name" if document["kind"] == "Namespace" else "namespace")
    actual = {"kinds": document["kind"], "names": at(document, "metadata", "name"), "namespaces": namespace}
    for key, wanted in children(at(entry, "resources")):
        text = actual.get(str(key))
        if key == "operations" and {"CREATE", "UPDATE"} <= {str(each) for _, each in children(wanted)}:
            verdicts.append(True)
        elif not (isinstance(text, str) and isinstance(wanted, list) and wanted):
            verdicts.append(None)
        elif key == "kinds" and any(re.search(r"[/.]", str(kind)) for kind in wanted):
            verdicts.append(_is_among_long_kinds(document, wanted))
        else:
            verdicts.append(any(fnmatchcase(text, str(pattern)) for pattern in wanted))
    return _all(verdicts or [None])


def _is_among_long_kinds(document: Json, kinds: list[Json]) -> bool | None:
    """Tell whether an object has one of some kinds, which may be written with a group, a version or a subresource."""
    own = document["kind"]
    if own in kinds or f"{document.get('apiVersion')}/{own}" in kinds:
        return True
    parts = {part for kind in kinds for part in re.split(r"[/.]", str(kind))}
    return None if own in parts or "*" in parts else False
