"""The AdmissionReviews, responses and audit events in a text, each with the object that it is about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from jpdebug.engine.stage import Delivery
from jpdebug.model.objects import group_of, version_of
from jpdebug.model.values import ABSENT, Json, at, children
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Site

AUDIT_KEY = "patch.webhook.admission.k8s.io"


class Record(NamedTuple):
    """A review, a response on its own, or an audit event."""

    parsed: Parsed
    site: Site
    value: Json
    is_event: bool
    subject: Json = ABSENT
    """The object before any patch, if the file has it."""

    @property
    def response(self) -> Json:
        if self.is_event:
            return ABSENT
        return self.value.get("response", self.value if _is_response(self.value) else None)

    @property
    def has_patches(self) -> bool:
        if self.is_event:
            return self.is_patch_request or bool(self.webhook_keys)
        return isinstance(self.response, dict)

    @property
    def is_patch_request(self) -> bool:
        return self.value.get("verb") == "patch" and isinstance(self.value.get("requestObject"), list | dict)

    @property
    def webhook_keys(self) -> list[str]:
        keys = [str(key) for key, _ in children(self.value.get("annotations")) if str(key).startswith(AUDIT_KEY)]
        return sorted(keys, key=numbers_in)

    @property
    def place(self) -> str:
        return self.parsed.place(*self.site)

    @property
    def name(self) -> str:
        """Return the name of the object that it is about, or "" if it does not say."""
        name = at(self.value, "objectRef", "name")
        return name if isinstance(name, str) else name_of(self.subject)

    @property
    def took_effect(self) -> bool:
        """Tell whether an event's request was carried out, and was no dry run."""
        event = self.value
        is_refused = str(at(event, "responseStatus", "code"))[0] in "45"
        return not (is_refused or event.get("stage") == "RequestReceived" or "dryRun=" in str(event.get("requestURI")))

    @property
    def is_server_side_apply(self) -> bool:
        is_whole = self.is_patch_request and at(self.value, "requestObject", "apiVersion") is not ABSENT
        return is_whole and bool(re.search("fieldManager=(?!kubectl-)", str(self.value.get("requestURI"))))

    def may_be_about(self, document: Json) -> bool:
        """Tell whether the API group, the namespace and the kind agree, as far as both are known."""
        namespaces = [at(self.value, key, "namespace") for key in ("objectRef", "request")]
        namespaces.append(at(document, "metadata", "namespace"))
        if len({each for each in namespaces if isinstance(each, str)}) > 1 or _is_of_another_group(
            self.value, document
        ):
            return False
        kind, resource = at(document, "kind"), at(self.value, "objectRef", "resource")
        if not isinstance(kind, str):
            return True
        plural = re.escape(kind.lower()[:-1]) + ".{1,3}"  # as in pods, policies and ingresses
        if isinstance(resource, str) and not re.fullmatch(plural, resource):
            return False
        return at(self.subject, "kind") in (ABSENT, kind)


class _Target(NamedTuple):
    """What tells one object of a cluster from another."""

    group: str
    resource: str
    namespace: str
    name: str
    subresource: str


def records_in(parsed: Parsed) -> list[Record]:
    """Return the reviews, responses and audit events of a text, each with the object that it is about."""
    records: dict[object, Record] = {}
    stored: dict[_Target, Json] = {}
    for site, value in _entries(parsed):
        record = Record(parsed, site, value, _is_event(value))
        if record.is_event:
            is_patch = value.get("verb") == "patch"
            record = record._replace(subject=_object_before(value, stored) if is_patch else at(value, "requestObject"))
            if record.took_effect:
                _store(value, stored)
            # One request is logged at each of its stages.
            key = (str(value["auditID"]), _target(value)) if "auditID" in value else site
            if key not in records or record.has_patches:
                records[key] = record
        elif value.get("kind") == "AdmissionReview" or _is_response(value) or _wraps_response(value):
            records[site] = record._replace(subject=at(value, "request", "object"))
    return list(records.values())


def _entries(parsed: Parsed) -> Iterator[tuple[Site, Json]]:
    for document, value in enumerate(parsed.values):
        path = ("items",) if at(value, "kind") in ("EventList", "List") else ()
        if isinstance(items := at(value, *path), list):
            yield from ((Site(document, (*path, i)), item) for i, item in enumerate(items) if isinstance(item, dict))
        elif isinstance(value, dict):
            yield Site(document, ()), value


def _is_event(value: Json) -> bool:
    if "auditID" in value:
        return True
    return value.get("kind") == "Event" and ("requestObject" in value or "annotations" in value)


def _is_response(value: Json) -> bool:
    """Tell whether a value is a response. An audit annotation has a patchType too, but its patch is a list."""
    has_base64 = isinstance(at(value, "patch"), str) and "patchType" in value
    return has_base64 or (isinstance(value, dict) and {"allowed", "patch"} <= value.keys())


def _wraps_response(value: Json) -> bool:
    response = value.get("response")
    return _is_response(response) or (isinstance(response, dict) and {"uid", "allowed"} <= response.keys())


def _target(event: Json) -> _Target:
    parts = [at(event, "objectRef", key) for key in ("apiGroup", "resource", "namespace", "name", "subresource")]
    target = _Target(*(part if isinstance(part, str) else "" for part in parts))
    return target._replace(subresource="") if target.subresource == "status" else target


def _store(event: Json, stored: dict[_Target, Json]) -> None:
    """Keep the object that an event was answered with, or forget one that it changed without showing how."""
    target, answer = _target(event), at(event, "responseObject")
    if not target.name and event.get("verb") == "create":  # the server chose the name
        target = target._replace(name=name_of(answer))
    # A Table or a PartialObjectMetadata is only a view of the object.
    is_view = group_of(answer) == "meta.k8s.io"
    if at(answer, "kind") not in (ABSENT, "Status") and not is_view:
        stored[target] = answer
    elif event.get("verb") in ("create", "patch", "update", "delete"):
        stored.pop(target, None)


def _object_before(event: Json, stored: dict[_Target, Json]) -> Json:
    """Return the object that a patch request met, if the log has shown it in the version that was used."""
    value = stored.get(_target(event), ABSENT)
    used, stored_as = version_of(at(event, "objectRef")), version_of(value)
    return ABSENT if used and stored_as and used != stored_as else value


def _is_of_another_group(event: Json, value: Json) -> bool:
    """Tell whether an event is about another API group. For the core group it names only a version."""
    reference, group = at(event, "objectRef"), _target(event).group
    if not version_of(value) or not (group or version_of(reference)):
        return False
    return (group or group_of(reference)) != group_of(value)


def name_of(value: Json) -> str:
    names = (at(value, "metadata", key) for key in ("name", "generateName"))
    return next((name for name in names if isinstance(name, str)), "")


def numbers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def delivery_in(record: Json) -> Delivery:
    """Return the request that an AdmissionReview or an audit event is about."""
    if at(record, "verb") == "patch":
        subresource = at(record, "objectRef", "subresource")
        return Delivery("request", subresource if isinstance(subresource, str) else "")
    stored, subresource = at(record, "request", "oldObject"), at(record, "request", "subResource")
    # Without the stored object, a webhook's op may just as well be putting the old value back.
    is_update = at(record, "request", "operation") == "UPDATE" and isinstance(stored, dict)
    return Delivery("webhook", subresource if isinstance(subresource, str) else "", is_update, stored)
