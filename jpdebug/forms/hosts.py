"""The tools that keep patches inside their own files: the rules that each runs them by, and those that are declined."""

from collections.abc import Sequence
from typing import NamedTuple

from jpdebug.engine.dialects import CLUSTER_API, ENVOY_GATEWAY, KUSTOMIZE, KYVERNO, SKAFFOLD, Dialect
from jpdebug.model.errors import InputError
from jpdebug.model.objects import group_of, is_kubernetes_object, version_of
from jpdebug.model.values import ABSENT, Json, at, walk
from jpdebug.text.patch import Patch


class Host(NamedTuple):
    """One tool. A list of ops in any tool's file can be run, and anything else needs a reader."""

    name: str
    groups: Sequence[str]
    """Its API groups. Each also stands for the groups that end in it."""
    dialect: Dialect | None = None


HOSTS = (
    Host("Kyverno", ["kyverno.io"], KYVERNO),
    Host("Envoy Gateway", ["gateway.envoyproxy.io"], ENVOY_GATEWAY),
    Host("Skaffold", ["skaffold"], SKAFFOLD),
    Host("Cluster API", ["cluster.x-k8s.io"], CLUSTER_API),
    Host("Flux", ["toolkit.fluxcd.io"], KUSTOMIZE),
    Host("Argo CD", ["argoproj.io"], KUSTOMIZE),
    Host("kustomize", ["kustomize.config.k8s.io", "builtin"], KUSTOMIZE),
    Host("Istio", ["istio.io"]),
    Host("Crossplane", ["crossplane.io"]),
    Host("Gatekeeper", ["gatekeeper.sh"]),
    Host("Open Cluster Management", ["open-cluster-management.io"]),
    Host("the API server", ["admissionregistration.k8s.io"]),
)

_DIALECT_BY_MEMBER = {"mutate": KYVERNO, "jsonPatches": KUSTOMIZE, "kustomize": KUSTOMIZE}
_PATCH_MEMBERS = {
    *("patches", "patchStrategicMerge", "patchesStrategicMerge", "strategicMergePatches", "templatePatch"),
    *("configPatches", "postRenderers", "overlays", "jsonPatches", "patchesJson6902"),
}


def host_of(document: Json) -> Host | None:
    group = "." + (group_of(document) or version_of(document))  # kustomize's plugins have the apiVersion builtin.
    return next((host for host in HOSTS if any(group.endswith("." + own) for own in host.groups)), None)


def dialect_of(document: Json, pointer: str) -> Dialect | None:
    """Choose the rules for a list of ops by the file's API group, or else by the members around the list."""
    host = host_of(document)
    by_member = (_DIALECT_BY_MEMBER[token] for token in pointer.split("/") if token in _DIALECT_BY_MEMBER)
    return (host and host.dialect) or next(by_member, None)


def refuse_other_tools(patch: Patch, document: Json, *, is_inferred: bool) -> None:
    """Refuse a text that is about to be merged into the document, if it is another tool's file or another object."""
    for value in patch.parsed.values:
        if what := _other_object(value, document) or _other_tool(patch, value, document, is_inferred):
            raise InputError(
                f"{patch.name} holds {what}",
                details=[
                    "jpdebug does not run this, and has checked nothing. Give it the patch itself, if there is one."
                ],
            )


def _other_object(value: Json, document: Json) -> str | None:
    kind, own_kind = at(value, "kind"), at(document, "kind")
    if not is_kubernetes_object(value) or kind == own_kind:
        return None
    if host := host_of(value):
        return f"the kind {kind}, which is for {host.name} to apply, and is no merge patch"
    if is_kubernetes_object(document):
        return f"an object of the kind {kind}, which is no merge patch for the kind {own_kind}"
    return None


def _other_tool(patch: Patch, value: Json, document: Json, is_inferred: bool) -> str | None:
    if patch.source.mentions("#@overlay/") or patch.source.mentions("@ytt:"):
        return "a ytt overlay, which is for ytt to apply, and is no merge patch"
    if not (is_inferred and isinstance(value, dict)):
        return None
    if at(document, "version") == "v1alpha1" and at(document, "machine") is not ABSENT:
        return "a patch for a Talos machine configuration, whose lists Talos merges by its own rules"
    if is_kubernetes_object(document):
        foreign = {key: child for key, child in value.items() if key not in (*document, "spec", "status", "data")}
        for path, child in walk(foreign):
            if not path or path[0] == "stringData":
                continue
            if path[-1] in _PATCH_MEMBERS and child:
                return f"another tool's settings, with patches under {path[-1]}, and is no merge patch"
    return None
