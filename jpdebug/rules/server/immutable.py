"""Fields that cannot change once the object exists."""

import re
from collections.abc import Iterator

from jpdebug.case.schemas import crd_schema, schema_inside
from jpdebug.model.finding import Finding, Severity
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, children, equal, walk
from jpdebug.model.words import names_along, short
from jpdebug.rules.rule import Rule
from jpdebug.rules.schema.general import decoded, item_key
from jpdebug.rules.server.updates import Update, differences, updates
from jpdebug.rules.support.evidence import Evidence

_OF_EVERY_KIND = "metadata/name metadata/namespace metadata/uid"
_FIXED = {
    "apps/v1 Deployment": "spec/selector",
    "apps/v1 DaemonSet": "spec/selector",
    "apps/v1 ReplicaSet": "spec/selector",
    "apps/v1 StatefulSet": "spec/selector spec/serviceName spec/volumeClaimTemplates spec/podManagementPolicy",
    "batch/v1 Job": "spec/selector spec/template spec/completionMode spec/podFailurePolicy",
    "v1 Pod": "spec",
    "v1 Service": "spec/clusterIP",
    "v1 PersistentVolumeClaim": "spec",
    "v1 PersistentVolume": "spec/volumeMode spec/hostPath spec/local spec/nfs spec/csi/driver spec/csi/volumeHandle",
    "v1 Secret": "type",
    "v1 Node": "spec/podCIDR spec/providerID",
    "rbac.authorization.k8s.io/v1 RoleBinding": "roleRef",
    "rbac.authorization.k8s.io/v1 ClusterRoleBinding": "roleRef",
    "storage.k8s.io/v1 StorageClass": "provisioner parameters reclaimPolicy volumeBindingMode",
    "storage.k8s.io/v1 VolumeAttachment": "spec",
    "scheduling.k8s.io/v1 PriorityClass": "value preemptionPolicy",
    "networking.k8s.io/v1 IngressClass": "spec/controller",
    "discovery.k8s.io/v1 EndpointSlice": "addressType",
    "node.k8s.io/v1 RuntimeClass": "handler",
    "apiextensions.k8s.io/v1 CustomResourceDefinition": "spec/group spec/scope spec/names/plural",
}
_FREE = {
    "Pod": r"spec/((initC|c)ontainers/\d+/image|activeDeadlineSeconds|tolerations|schedulingGates)(/.*)?",
    "StatefulSet": r"spec/volumeClaimTemplates/\d+/(apiVersion|kind)",
    "PersistentVolumeClaim": r"spec/(resources/requests/storage|volumeAttributesClassName)",
}
"""The places inside those fields that can change, at least in some ways."""
_FREE_WHILE_SUSPENDED = r"spec/template/(metadata|spec/(nodeSelector|affinity|tolerations|schedulingGates|.*resources))"
_BY_SUBRESOURCE = {
    "resize": r"spec/((initC|c)ontainers/\d+/)?resources/\w+/(cpu|memory)",
    "ephemeralcontainers": r"spec/ephemeralContainers(/.*)?",
}
"""The places in a Pod that change only through a subresource."""
_FILLED_IN = re.compile(
    r"""(?x) (.*/)? ( namespace | uid | type | apiGroup | apiVersion | kind | protocol | scheme | path | defaultMode
    | dnsPolicy | restartPolicy | schedulerName | enableServiceLinks | serviceAccount(Name)? | preemptionPolicy
    | imagePullPolicy | terminationMessage\w+ | terminationGracePeriodSeconds | (timeout|period|expiration)Seconds
    | \w+Threshold | podManagementPolicy | completionMode | volumeMode | reclaimPolicy | volumeBindingMode
    | clusterIP | hostPort | phase | divisor | requests/(cpu|memory) | dataSource(Ref)?/name
    | \S*controller-uid | \S*job-name )"""
)
"""The server gives these a value, so adding or removing one may change nothing."""
_SET_ONCE = ("volumeName", "storageClassName", "podCIDR", "providerID")
"""These can be set while they are empty, and then never again."""

Forbidden = tuple[Path, str]
"""A path that has changed, and the clause that says why it may not."""


def check(evidence: Evidence) -> Iterator[Finding]:
    crd = crd_schema(evidence.case.schemas, evidence.original)
    for update in evidence.once(updates):
        if update.delivery.subresource:
            continue
        reasons = dict(_builtin_places(update))
        if crd:
            old, new = (decoded(each, crd.value)[0] for each in (update.stored, update.after))
            reasons.update(_crd_places(crd.value, old, new, ()))
        for number, path in update.blamed(reasons).items():
            severity: Severity = "error"
            outcome = "The API server will reject the patch."
            if update.delivery.by == "unknown":
                severity, outcome = "warning", "The API server will reject this as a patch of the live object."
            place = short(path, names_along(update.after, path))
            message = f"op {number} changes {place}, but {reasons[path]}. {outcome}{_advice(update, path)}"
            yield Finding(number, message, severity=severity)


def _builtin_places(update: Update) -> Iterator[Forbidden]:
    old, new, root = update.stored, update.after, shape_of(update.before)
    kind = update.before["kind"]
    own_fields = _FIXED.get(f"{at(old, 'apiVersion')} {kind}", "")
    fields = [*_OF_EVERY_KIND.split(), *own_fields.split()]
    reasons = {field: f"{field} is immutable in this {kind}" for field in fields}
    if root and kind == "Pod":
        reasons["spec"] = "most of a Pod's spec is immutable"
    if root and kind == "PersistentVolumeClaim":
        reasons["spec"] = "a claim's spec is immutable, apart from the storage that it requests"
    if root and kind in ("ConfigMap", "Secret") and at(old, "immutable") is True:
        members = ("data", "binaryData", "immutable")
        reasons |= dict.fromkeys(filter(root.member, members), f"this {kind} has immutable: true")
    for field, reason in reasons.items():
        top = tuple(field.split("/"))
        for path in differences(at(old, *top), at(new, *top), root and root.at(*top), top):
            if not _may_change(update, kind, path):
                yield path, reason


def _may_change(update: Update, kind: str, path: Path) -> bool:
    """Tell whether the server makes, or may make, an exception for this change."""
    old, new = update.stored, update.after
    text = "/".join(map(str, path))
    was_unset, is_unset = (at(side, *path) in (ABSENT, None, "") for side in (old, new))
    is_filled_in = _FILLED_IN.fullmatch(text) and path[0] not in ("data", "binaryData", "parameters")
    if is_filled_in and (was_unset or is_unset):
        return True
    if was_unset and path[-1] in _SET_ONCE:
        return True
    if path[0] != "spec":
        return False
    if kind in _FREE and re.fullmatch(_FREE[kind], text):
        return True
    if kind == "Pod":
        is_gated = at(old, "spec", "schedulingGates", 0) is not ABSENT
        if is_gated and path[1:2] in (("nodeSelector",), ("affinity",)):
            return True
        return update.delivery.by == "unknown" and _subresource_for(path) is not None
    if kind == "Job":
        return at(old, "spec", "suspend") is True and re.match(_FREE_WHILE_SUSPENDED, text) is not None
    return kind == "Service" and "ExternalName" in (at(old, "spec", "type"), at(new, "spec", "type"))


def _subresource_for(path: Path) -> str | None:
    text = "/".join(map(str, path))
    return next((name for name, pattern in _BY_SUBRESOURCE.items() if re.fullmatch(pattern, text)), None)


def _advice(update: Update, path: Path) -> str:
    is_pod_spec = update.before["kind"] == "Pod" and path[0] == "spec"
    if update.delivery.by == "webhook":
        return " Make this change only when the operation is CREATE."
    if is_pod_spec and (subresource := _subresource_for(path)):
        return f" Send it to the {subresource} subresource."
    if is_pod_spec:
        return " Patch the workload that owns the Pod, or create the Pod again."
    return " To change it, create the object again."


def _crd_places(node: Json, old: Json, new: Json, path: Path) -> Iterator[Forbidden]:
    """Yield the changes that a rule of a CRD forbids. Such a rule runs only where there was a value and still is."""
    if old in (ABSENT, None) or new in (ABSENT, None) or equal(old, new) or path == ("status",):
        return
    rules = [str(at(each, "rule")) for _, each in children(at(node, "x-kubernetes-validations"))]
    if any("".join(rule.split()) in ("self==oldSelf", "oldSelf==self") for rule in rules):
        if _leaves(old) != _leaves(new):
            reason = f"the CRD makes {short(path)} immutable, with the rule self == oldSelf"
            yield next(differences(old, new, None, path), path), reason
    elif isinstance(new, dict):
        for key, child in new.items():
            yield from _crd_places(schema_inside(node, key), at(old, key), child, (*path, key))
    elif at(node, "x-kubernetes-list-type") == "map":
        earlier = {item_key(node, item): item for _, item in children(old)}
        for index, item in children(new):
            yield from _crd_places(at(node, "items"), earlier.get(item_key(node, item)), item, (*path, index))


def _leaves(value: Json) -> set[object]:
    """Return what a value holds, whatever the order of its lists, since CEL ignores that in sets and keyed lists."""
    leaves = ((path, node) for path, node in walk(value) if not isinstance(node, CONTAINERS))
    return {(tuple(key for key in path if isinstance(key, str)), node) for path, node in leaves}


RULE = Rule(
    "immutable-field",
    "error",
    "An op changes a field that cannot change once the object exists.",
    """The API server refuses a patch that changes such a field. To change the field, you usually have to delete the
    object and create it again.

    Common examples are an object's name, a Deployment's selector, a Job's template, a Service's clusterIP, and most of
    a Pod's spec. The data of a ConfigMap or a Secret cannot change if it has immutable: true. A field of a custom
    resource cannot change if its CRD gives it the rule self == oldSelf.

    This is an error if your input shows that the patch goes to a live object. A pasted kubectl command, an HTTP
    request, an audit log or an AdmissionReview for an UPDATE can show that. It is a warning if the document only looks
    like a live object, because it has a uid or a resourceVersion.

    jpdebug does not check this in a kustomize build, because it does not know what is in your cluster.""",
    None,
    check,
)
