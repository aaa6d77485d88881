"""An EnvoyPatchPolicy as the patch: its ops for one xDS resource, with each jsonPath turned into pointers."""

import re
from collections.abc import Iterator
from functools import partial

from jpdebug.engine.dialects import ENVOY_GATEWAY
from jpdebug.engine.machine import Machine
from jpdebug.forms.patch_file import Found, no_patch
from jpdebug.forms.table import Documents, Given, Pairing
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.operation import Operation
from jpdebug.model.pointer import join
from jpdebug.model.values import ABSENT, Json, Path, at, children, walk
from jpdebug.model.words import listing
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Site, parse_if_valid, worked_out
from jpdebug.text.source import Source

_STEP = re.compile(
    r"""(?x) (?P<deep>\.\.)? \.? (?:
      (?P<name>\w+) | \['(?P<quoted>[^'\\]*)'\] | \[(?P<index>\d{1,9})\]  # name, ['name'] or [0]
    | \[\*\] | \*
    | \[\?\(? \s* @(?P<field>(?:\.\w+)+) \s*==\s*                         # [?(@.field ==
      (?P<quote>['"]) (?P<text>[^'"\\]*) (?P=quote) \s* \)?\]             # 'text')]
    )"""
)
_CAMEL_NAMES = {"filterChains", "defaultFilterChain", "typedConfig", "virtualHosts", "connectTimeout", "socketAddress"}


def read_patches(source: Source, given: Given, documents: Documents) -> Pairing | None:
    """Return each resource's ops. Return None if the text has none, or is a merge patch for a policy."""
    if given.request.type in ("merge", "strategic") or at(documents.values, 0, "kind") == "EnvoyPatchPolicy":
        return None
    if not (parsed := parse_if_valid(source)):
        return None  # The next form reports the error.
    entries = [
        Site(number, ("spec", "jsonPatches", index))
        for number, policy in enumerate(parsed.values)
        if at(policy, "kind") == "EnvoyPatchPolicy"
        for index, _ in children(at(policy, "spec", "jsonPatches"))
    ]
    if not entries:
        return None
    patches, used = [], set()
    for document in documents.values:
        own = [site for site in entries if _is_for(parsed.value(*site), document)]
        used.update(own)
        patches.append([Found("", no_patch, ENVOY_GATEWAY, open_for=partial(_opened, parsed, entries, own))])
    reason = "this op of the EnvoyPatchPolicy is for a resource that is not in the input"
    skipped = [(parsed.place(*site), reason) for site in entries if site not in used]
    return Pairing.of_alternatives(patches)._replace(not_examined=skipped)


def _is_for(entry: Json, document: Json) -> bool:
    """Tell whether an entry patches this resource. A Listener and its routes often have the same name."""
    name = at(document, "cluster_name") if at(document, "name") is ABSENT else document["name"]
    if name is ABSENT or at(entry, "name") != name or is_kubernetes_object(document):
        return False
    if "@type" in document:
        return bool(document["@type"] == at(entry, "type"))
    members = {
        "Listener": ("address", "filter_chains", "default_filter_chain"),
        "RouteConfiguration": ("virtual_hosts",),
        "ClusterLoadAssignment": ("cluster_name",),
    }
    types = [type for type, own in members.items() if not document.keys().isdisjoint(own)]
    return not types or str(at(entry, "type")).rpartition(".")[2] in types


def _opened(parsed: Parsed, entries: list[Site], own: list[Site], document: Json) -> Found:
    """Work out the patch that a resource's own entries come to."""
    name = parsed.source.name
    if not own:
        names = listing(dict.fromkeys(str(at(parsed.value(*site), "name")) for site in entries))
        reason = "an EnvoyPatchPolicy patches Envoy's xDS resources by type and name, and the document is none of them"
        raise NotExamined(f"{reason}; give one of {names} as the document", name)
    if any(path and path[-1] in _CAMEL_NAMES for path, _ in walk(document)):
        reason = "an EnvoyPatchPolicy meets names such as typed_config, and the document has them as typedConfig"
        raise NotExamined(f"{reason}; take the resource from Envoy's own config_dump", name)
    machine, raws, spans = Machine(document, ENVOY_GATEWAY, 1), [], []
    for entry in own:
        site = entry.below("operation")
        for raw in _ops(parsed.value(*site), machine.draft.snapshot(), parsed.place(*site)):
            machine.apply(Operation(raw))  # The next jsonPath is looked up in the result.
            raws.append(raw)
            spans.append(parsed.span(*site))
    patch = worked_out(parsed, raws, parsed.span(own[0].document).holding(dict(enumerate(spans))))
    return Found("", lambda: patch, type="json")


def _ops(operation: Json, document: Json, place: str) -> list[Json]:
    """Return an entry's op, once for each place that its jsonPath selects."""
    if not isinstance(operation, dict):
        raise InputError(f"{place}: this entry of the EnvoyPatchPolicy has no op under operation")
    raw = {key: child for key, child in operation.items() if key != "jsonPath"}
    if not operation.get("jsonPath"):
        if raw.get("op") == "add" and not raw.get("path"):
            raise NotExamined("in an EnvoyPatchPolicy, add with an empty path makes a new resource", place)
        return [raw]
    paths = _selected(str(operation["jsonPath"]), document, place)
    if not paths:
        raise InputError(f"{place}: the jsonPath of this op selects nothing in the document, so the op cannot apply")
    rest = str(raw.get("path") or "")
    if rest and not rest.startswith("/"):
        rest = "/" + rest
    return [raw | {"path": join(path) + rest} for path in paths]


def _selected(query: str, document: Json, place: str) -> list[Path]:
    """Evaluate a JSONPath that has only names, indexes, * and filters that compare with a text."""
    paths: list[Path] = [()]
    position = int(query.startswith("$"))
    while position < len(query):
        if not (step := _STEP.match(query, position)):
            raise NotExamined("jpdebug cannot evaluate this jsonPath of the EnvoyPatchPolicy", place)
        if step["deep"]:
            paths = [(*path, *inner) for path in paths for inner, _ in walk(at(document, *path))]
        paths = [(*path, key) for path in paths for key in _keys(step, at(document, *path))]
        position = step.end()
    return paths


def _keys(step: re.Match[str], value: Json) -> Iterator[str | int]:
    wanted = int(step["index"]) if step["index"] else step["name"] or step["quoted"]
    for key, child in children(value):
        if step["field"]:
            if at(child, *step["field"].split(".")[1:]) == step["text"]:
                yield key
        elif wanted in (None, key):
            yield key
