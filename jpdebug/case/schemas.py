"""JSON Schemas and CRDs, made into validators."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from jpdebug.case.go_patterns import matcher
from jpdebug.model.errors import InputError
from jpdebug.model.objects import group_of, is_kubernetes_object, version_of
from jpdebug.model.pointer import join
from jpdebug.model.values import ABSENT, Json, at, children, decode, encode
from jpdebug.model.words import a, show

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_SHARED_FORMATS = ("date", "date-time", "ipv4", "ipv6")
"""Those that mean the same to Kubernetes as to JSON Schema."""
_SHARED_KEYWORDS = (
    *("type", "multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties"),
)
_GO_PATTERN = "goPattern"

OWN_FIELDS = ("apiVersion", "kind", "metadata")
"""Every object has these, whatever its CRD says."""


class Schema(NamedTuple):
    value: Json
    """The JSON Schema, or the CRD's openAPIV3Schema."""
    validator: "Validator"
    is_crd: bool


def _is_crd(schema: Json) -> bool:
    return bool(at(schema, "kind") == "CustomResourceDefinition")


def general_schemas(schemas: Sequence[Json]) -> list[Schema]:
    """Compile the schemas that are not CRDs. Other objects in a bundle of CRDs are passed over."""
    general = [schema for schema in schemas if not is_kubernetes_object(schema)]
    if schemas and not general and not any(map(_is_crd, schemas)):
        raise InputError(f"--schema takes a JSON Schema or CRDs, but it was given a {schemas[0]['kind']}")
    return [Schema(schema, _validator(schema, "--schema"), False) for schema in general]


def crd_schema(schemas: Sequence[Json], document: Json) -> Schema | None:
    """Compile the first CRD of the document's kind and version. Return None if `crd_problem` finds a problem."""
    try:
        return _crd_schema(schemas, document)
    except InputError:
        return None


def crd_problem(schemas: Sequence[Json], document: Json) -> str | None:
    """Say why the document cannot be held against its CRD, if there is a CRD of its kind."""
    try:
        _crd_schema(schemas, document)
    except InputError as error:
        return str(error)
    return None


def schema_inside(node: Json, key: str | int) -> Json:
    """Return the part of a CRD's schema for one member or item, or ABSENT."""
    if isinstance(key, int):
        return at(node, "items")
    field = at(node, "properties", key)
    return at(node, "additionalProperties") if field is ABSENT else field


def crd_version(schemas: Sequence[Json], document: Json) -> Json:
    """Return the entry under spec.versions of the document's CRD, or ABSENT."""
    return at(_crd_versions(schemas, document), 0)


def _crd_versions(schemas: Sequence[Json], document: Json) -> list[Json] | None:
    """List the entries for the document's version, or return None if there is no CRD of its kind."""
    group, version = group_of(document), version_of(document)
    kind = at(document, "kind")
    specs = [at(crd, "spec") for crd in schemas if _is_crd(crd)]
    specs = [spec for spec in specs if at(spec, "group") == group and at(spec, "names", "kind") == kind]
    if not specs:
        return None
    return [each for spec in specs for _, each in children(at(spec, "versions")) if at(each, "name") == version]


def _crd_schema(schemas: Sequence[Json], document: Json) -> Schema | None:
    versions = _crd_versions(schemas, document)
    if versions is None:
        return None
    name, version = f"the CRD of {document['kind']}", version_of(document)
    for each in versions:
        if isinstance(root := at(each, "schema", "openAPIV3Schema"), dict):
            root = root | {"x-kubernetes-embedded-resource": True}
            try:
                schema = _translated(root, name) | {"$schema": "http://json-schema.org/draft-04/schema#"}
            except (TypeError, AttributeError):
                raise InputError(f"{name} has a malformed openAPIV3Schema") from None
            return Schema(root, _validator(schema, name, {_GO_PATTERN: _GoPattern}), True)
    raise InputError(f"{name} has no schema for {version} under spec.versions")


def _validator(schema: Json, name: str, keywords: Json = None) -> "Validator":
    import jsonschema_rs  # It takes 9 ms, and most runs have no schema.

    if not isinstance(schema, dict | bool):
        raise InputError(f"{name} holds {a(schema)}, but a JSON Schema is an object")
    try:
        return jsonschema_rs.validator_for(decode(encode(schema)), offline=True, mask="the value", keywords=keywords)
    except jsonschema_rs.ValidationError as error:
        if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Referencing):
            raise InputError(
                f"{name} has a reference that leads nowhere, and none is fetched: {error.message}"
            ) from None
        raise InputError(f"{name} is not a valid schema at {join(error.instance_path)}: {error.message}") from None
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise InputError(f"{name} is not a valid schema: {error}") from None


def _translated(node: Json, name: str) -> Json:
    """Translate a CRD's schema to draft 4, for an object that the server has pruned and given its defaults."""
    given = {key: value for key, value in node.items() if value is not None and value is not False and value != []}
    if "$ref" in given:
        raise InputError(f"{name} has a $ref, which Kubernetes does not allow there")
    schema = {key: value for key, value in given.items() if key in _SHARED_KEYWORDS}
    if given.get("format") in _SHARED_FORMATS:
        schema["format"] = given["format"]
    if "pattern" in given:
        schema[_GO_PATTERN] = _readable(given["pattern"], name)
    if "x-kubernetes-int-or-string" in given:
        schema["type"] = ["integer", "string"]
    if given.get("x-kubernetes-list-type") == "set":
        schema["uniqueItems"] = True
    for key in {"required", "enum"} & given.keys():  # draft 4 refuses one that repeats itself
        schema[key] = list({encode(each): each for each in given[key]}.values())
    for key in {"items", "not", "additionalProperties"} & given.keys():
        schema[key] = {} if given[key] is True else _translated(given[key], name)
    for key in {"allOf", "anyOf", "oneOf"} & given.keys():
        schema[key] = [_translated(each, name) for each in given[key]]
    schema["properties"] = {key: _translated(field, name) for key, field in given.get("properties", {}).items()}
    if "x-kubernetes-embedded-resource" in given:
        schema["properties"] |= {key: {} for key in OWN_FIELDS}
    return _or_null(schema) if "nullable" in given else schema


def _or_null(schema: Json) -> Json:
    """Make a schema allow null as well."""
    if "type" in schema:
        schema["type"] = [*(schema["type"] if isinstance(schema["type"], list) else [schema["type"]]), "null"]
    if "enum" in schema and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    for keyword in {"anyOf", "oneOf"} & schema.keys():
        schema[keyword] = [*({"allOf": [each], "not": {"type": "null"}} for each in schema[keyword]), {"type": "null"}]
    if "not" in schema:
        schema["not"] = {"allOf": [schema["not"]], "not": {"type": "null"}}
    if "allOf" in schema:
        schema["allOf"] = [_or_null(each) for each in schema["allOf"]]
    return schema


def _readable(pattern: str, name: str) -> str:
    """Return a CRD's pattern, or refuse one that cannot be read."""
    try:
        matcher(pattern)
    except ValueError:
        raise InputError(f"{name} has the pattern {show(pattern)}, which jpdebug cannot read") from None
    return pattern


class _GoPattern:
    """A CRD's `pattern`, as a keyword for jsonschema-rs."""

    def __init__(self, parent_schema: Json, value: str, schema_path: Json) -> None:
        self._pattern, self._matches = value, matcher(value)

    def validate(self, instance: Json) -> None:
        if isinstance(instance, str) and not self._matches(instance):
            raise ValueError(f'the value does not match "{self._pattern}"')
