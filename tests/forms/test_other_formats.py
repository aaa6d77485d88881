import json
from pathlib import Path

import pytest

GROUP = {"schemas": ["urn:ietf:params:scim:schemas:core:2.0:Group"], "displayName": "Editors"}
SCHEMAS = {"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"]}
OPS = [{"op": "replace", "path": "displayName", "value": "Writers"}]
BODIES = [
    ("SCIM", SCHEMAS | {"Operations": OPS}),
    ("SCIM", SCHEMAS | {"Operations": [{"op": "replace", "value": {"displayName": "Writers"}}]}),
    ("FHIRPath", {"resourceType": "Parameters", "parameter": [{"name": "operation", "part": []}]}),
]
WRAPPINGS = [
    "BODY",
    "curl -X PATCH -d 'BODY' https://id.example/1",
    "curl -H 'Content-Type: application/merge-patch+json' -d 'BODY' https://id.example/1",
    "PATCH /1 HTTP/1.1\nContent-Type: application/json-patch+json\n\nBODY\n",
    '{"request": BODY}',
]


@pytest.mark.parametrize(("name", "body"), BODIES)
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_another_format_is_named_and_left_alone(cli, name, body, wrapping):
    text = wrapping.replace("BODY", json.dumps(body))
    for command in ("check", "apply", "trace", "fix --write --unsafe-fixes"):
        done = cli(f"{command} doc patch", doc=GROUP, patch=text)
        assert done.status == 2 and name in done.err and Path("patch").read_text() == text


@pytest.mark.parametrize(("name", "body"), BODIES)
@pytest.mark.parametrize("type", ["json", "merge"])
def test_a_type_does_not_make_it_run(cli, name, body, type):
    assert name in cli(f"apply doc patch --type {type}", doc=GROUP, patch=body).err


@pytest.mark.parametrize(
    "patch",
    [
        {"Operations": OPS},
        f"10:00 INFO body={json.dumps(BODIES[0][1])} ok\n",
        f"{json.dumps(BODIES[0][1])}\n" * 2,
        """curl -H 'Content-Type: application/scim+json' -d '{"displayName": "x"}' https://id.example/1""",
    ],
)
def test_scim_is_known_by_other_signs_and_in_logs(cli, patch):
    done = cli("check doc patch", doc=GROUP, patch=patch)
    assert done.status == 2 and "SCIM" in done.err


def test_a_scim_resource_still_takes_a_json_patch(cli):
    patch = {"Operations": [{**OPS[0], "path": "/displayName"}]}
    assert cli("apply doc patch", doc=GROUP, patch=patch).json["displayName"] == "Writers"
