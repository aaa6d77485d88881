"""Patch formats that look like a JSON Patch or a merge patch, and that jpdebug declines."""

from typing import NoReturn

from jpdebug.model.errors import InputError
from jpdebug.model.values import Json, at, children

SCIM = "SCIM PATCH request (RFC 7644)"
SCIM_SCHEMA = "urn:ietf:params:scim:api:messages:2.0:PatchOp"
_FHIRPATH = "FHIRPath Patch"


def other_format(body: Json, document: Json = None) -> str | None:
    """Name the format of a body, if it is SCIM's or FHIR's."""
    if not isinstance(body, dict):
        return None
    members = {key.lower(): child for key, child in body.items()}
    if "operations" in members:
        if SCIM_SCHEMA.lower() in str(members.get("schemas")).lower():
            return SCIM
        is_for_scim = any("urn:ietf:params:scim:" in str(at(each, "schemas")) for each in (body, document))
        if is_for_scim and any(lacks_pointer(op) for _, op in children(members["operations"])):
            return SCIM
    names = (at(parameter, "name") for _, parameter in children(body.get("parameter")))
    if body.get("resourceType") == "Parameters" and "operation" in names:
        return _FHIRPATH
    return None


def lacks_pointer(op: Json) -> bool:
    path = at(op, "path")
    return not (isinstance(path, str) and path[:1] in ("", "/"))


def decline(name: str, format: str) -> NoReturn:
    raise InputError(
        f"{name} holds a {format}, which is neither a JSON Patch nor a merge patch",
        details=["That format has its own paths and rules, so jpdebug does not run, check or change it."],
    )
