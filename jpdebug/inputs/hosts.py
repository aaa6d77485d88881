"""The tools whose files hold patches, and whose rules those patches run under."""

from jpdebug.engine.dialects import CLUSTER_API, KUSTOMIZE, KYVERNO, SKAFFOLD, Dialect
from jpdebug.model.values import Json, at

_BY_GROUP = {
    "kyverno.io": KYVERNO,
    "skaffold": SKAFFOLD,
    "cluster.x-k8s.io": CLUSTER_API,
    **dict.fromkeys(["toolkit.fluxcd.io", "argoproj.io", "kustomize.config.k8s.io", "builtin"], KUSTOMIZE),
}
_BY_MEMBER = {"mutate": KYVERNO, "jsonPatches": KUSTOMIZE, "kustomize": KUSTOMIZE}


def group_of(document: Json) -> str:
    version = at(document, "apiVersion")
    return version.partition("/")[0] if isinstance(version, str) else ""


def host_of(document: Json, pointer: str) -> Dialect | None:
    """By the document's API group; for helmfile, or an excerpt with no header, by the members around the patch."""
    group = "." + group_of(document)
    by_group = (host for known, host in _BY_GROUP.items() if group.endswith("." + known))
    by_member = (_BY_MEMBER[token] for token in pointer.split("/") if token in _BY_MEMBER)
    return next(by_group, None) or next(by_member, None)
