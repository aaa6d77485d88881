"""The result against its schema."""

import json
import shutil

import pytest

from jpdebug.analysis.fix.repair import repair
from jpdebug.analysis.run import Run
from jpdebug.model.pointer import lookup, split
from jpdebug.model.schema import is_cluster_scoped, shape_of
from tests.support.cases import case_of, ops, run_of

POD = "/spec/template/spec"
APP = f"{POD}/containers/0"
DEPLOYMENT = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "web"},
    "spec": {
        "selector": {"matchLabels": {"app": "web"}},
        "strategy": {"rollingUpdate": {"maxSurge": 1}},
        "template": {
            "metadata": {"labels": {"app": "web"}},
            "spec": {
                "containers": [
                    {
                        "name": "app",
                        "image": "app",
                        "env": [{"name": "A", "value": "a"}],
                        "envFrom": [{"configMapRef": {"name": "c"}}],
                        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
                    },
                    {"name": "partial", "colour": "red"},
                ],
                "volumes": [{"name": "tmp", "emptyDir": {}}],
            },
        },
    },
}
CACHE = {"apiVersion": "example.com/v1", "kind": "Cache", "metadata": {"name": "c"}, "spec": {"size": 1, "mode": "a"}}
FIELDS = {"size": {"type": "integer", "maximum": 9}, "mode": {"type": "string", "enum": ["a"], "default": "a"}}
ROOT = {"type": "object", "properties": {"spec": {"type": "object", "required": list(FIELDS), "properties": FIELDS}}}
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "caches.example.com"},
    "spec": {
        "group": "example.com",
        "names": {"kind": "Cache"},
        "versions": [{"name": "v1", "schema": {"openAPIV3Schema": ROOT}}],
    },
}


def alarms(doc, patch, **members):
    return "; ".join(f"{f.op} {f.severity} {f.rule}" for f in run_of(doc, ops(patch), **members).alarms)


def test_the_table_has_merge_keys_and_scopes():
    volumes = shape_of(DEPLOYMENT).at("spec", "template", "spec", "volumes")
    assert (volumes.merge_key, volumes.strategies, volumes.items.name) == ("name", {"merge", "retainKeys"}, "Volume")
    assert shape_of(CACHE) is None
    assert is_cluster_scoped("Namespace") and not is_cluster_scoped("Pod")


@pytest.mark.parametrize(
    ("patch", "found"),
    [
        ("add /spec/replica 3", "1 warning unknown-field"),
        ('add /spec/replicas "3"', "1 error wrong-type"),
        ("remove /spec/selector", "1 error missing-required"),
        ('add /metadata/labels {"a": "b/c"}', "1 error bad-value"),
        ('add /metadata/labels {"a b": "c"}', "1 error bad-value"),
        (f"remove {POD}/volumes/0; add /spec/paused true", "1 error bad-value"),
        ('replace /spec/template/metadata/labels/app "x"', "1 error bad-value"),
        ('add /spec/strategy/type "Recreate"', "1 error bad-value"),
        (f'add {POD}/volumes/0/secret {{"secretName": "s"}}', "1 error bad-value"),
        (f'add {APP}/env/0/valueFrom {{}}; replace {APP}/env/0/value "b"', "1 error bad-value"),
        (f'add {POD}/containers/- {{"name": "b"}}; add {POD}/containers/2/tty true', "1 error missing-required"),
        (f'add {APP}/tty 1; add {POD}/containers/0 {{"name": "b", "image": "b"}}', "1 error wrong-type"),
        ("add /spec/paused 1; replace /spec/paused true; replace /spec/paused 1", "3 error wrong-type"),
        (f"add {APP}/env/0/valueFrom {{}}" + f'; add {APP}/env/0/name "B"' * 20, "1 error bad-value"),
        # One slip, one finding.
        ('add /spec/Selector {"matchLabels": {}}', "1 warning key-case"),
        ('add /spec/template/metadata/labels/- {"a": "b"}', "1 warning dash-key"),
        (f'add {APP}/env/- {{"nmae": "B"}}', "1 error unknown-field"),
        # Already wrong, mended later, or fine by the server.
        (f"add {POD}/containers/1/tty true", ""),
        (f"move {POD}/containers/1 {APP}", ""),
        (f'replace {POD}/containers [{{"name": "partial", "colour": "red"}}]', "1 warning replace-wipes"),
        ("add /spec/replica 3; move /spec/replica /spec/replicas", ""),
        (f"add {APP}/env/0/valueFrom {{}}; remove {APP}/env/0/value", ""),
        ('add /spec/replicas "${COUNT}"; add /spec/paused null', ""),
        (f'add {APP}/resources {{"limits": {{"cpu": 0.5}}}}', ""),
    ],
)
def test_built_in_kinds(patch, found):
    assert alarms(DEPLOYMENT, patch) == found


def test_a_fragment_is_not_blamed_for_what_it_lacked():
    assert alarms({"apiVersion": "apps/v1", "kind": "Deployment"}, 'add /spec {"replicas": 1}') == ""


def test_a_yaml_scalar_that_is_refused_is_one_error():
    found = run_of(DEPLOYMENT, f"- {{op: replace, path: {APP}/env/0/value, value: on}}").alarms
    assert [(finding.rule, finding.severity) for finding in found] == [("yaml-scalar", "error")]


@pytest.mark.parametrize(
    ("patch", "path", "value"),
    [
        (f"add {POD}/replicas 3", "/spec/replicas", 3),
        (f"add {POD}/fsGroup 3", f"{POD}/securityContext", {"fsGroup": 3}),
        (f'add {APP}/env/- {{"name": "B", "vaule": "b"}}', f"{APP}/env/1", {"name": "B", "value": "b"}),
        ('add /spec/template/labels {"b": "c"}', "/spec/template/metadata/labels", {"app": "web", "b": "c"}),
        (f'add {APP}/resources {{"limits": {{"memory": "2GB"}}}}', f"{APP}/resources/limits/memory", "2Gi"),
        (f'add {APP}/args "--tls"', f"{APP}/args", ["--tls"]),
    ],
)
def test_near_misses_are_fixed(patch, path, value):
    run = Run(repair(case_of(DEPLOYMENT, ops(patch))).case)
    assert lookup(run.result, split(path)) == value and not run.alarms


@pytest.mark.parametrize(
    ("patch", "found"),
    [
        ("add /spec/colour 1", "1 warning unknown-field"),
        ('add /metadata/label {"a": "b"}', "1 warning unknown-field"),
        ("replace /spec/size 2; replace /spec/size 10", "2 error bad-value"),
        ("remove /spec/size", "1 error missing-required"),
        ("remove /spec/mode", ""),
        ("replace /spec/mode null", ""),
    ],
)
def test_crds(patch, found):
    assert alarms(CACHE, patch, schemas=[CRD]) == found


def crd_with(field):
    root = {"type": "object", "properties": {"spec": {"type": "object", "properties": FIELDS | {"x": field}}}}
    return CRD | {"spec": CRD["spec"] | {"versions": [{"name": "v1", "schema": {"openAPIV3Schema": root}}]}}


def alarms_under(field, value):
    return alarms(CACHE, f"add /spec/x {json.dumps(value)}", schemas=[crd_with(field)])


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^(?i)(abort|warn)?$", "WARN", "retry"),
        (r"^[\w-.]+$", "a-b.c", "é"),
        (r"^\d+\z", "12", "٣"),
        (r"\A\pL[[:digit:]]\p{^Lu}", "é1a", "é1A"),
        (r"^\Qa.b\E$", "a.b", "axb"),
        (r"^(?P<n>a){,2}$", "a{,2}", "aa"),
        (r"^[]a[&&]+$", "][&", "b"),
        (r"^\<\_\101\x{42}$", "<_AB", "_AB"),
        (r"^(a+)+$", "aa", "a" * 99 + "b"),
    ],
)
def test_a_crds_pattern_is_read_as_go_reads_it(pattern, good, bad):
    for field in ({"pattern": pattern}, {"anyOf": [{"pattern": pattern}]}):
        assert alarms_under({"type": "string"} | field, good) == ""
        assert alarms_under({"type": "string"} | field, bad) == "1 error bad-value"


TEXT, DEFAULTED = {"type": "string"}, {"type": "string", "default": "d"}
PAIR = {"type": "object", "properties": {"a": TEXT, "b": TEXT}}
EITHER = [{"required": ["a"]}, {"required": ["b"]}]
LOOSE = {"type": "array", "x-kubernetes-preserve-unknown-fields": True}


@pytest.mark.parametrize(
    ("field", "value", "found"),
    [
        (PAIR | {"oneOf": EITHER}, {"a": "x", "b": None}, ""),
        (PAIR | {"oneOf": EITHER}, {"a": "x", "b": "y"}, "1 error bad-value"),
        (PAIR | {"maxProperties": 1}, {"a": "x", "b": None}, ""),
        (PAIR | {"maxProperties": 1}, {"a": "x", "other": 1}, "1 warning unknown-field"),
        (PAIR | {"required": ["a"]}, {"a": None}, "1 error missing-required"),
        (PAIR | {"required": ["a"], "properties": {"a": TEXT | {"nullable": True}}}, {"a": None}, ""),
        (PAIR | {"nullable": True, "not": EITHER[0], "anyOf": EITHER}, None, ""),
        (PAIR | {"properties": {"a": DEFAULTED}, "anyOf": EITHER, "minProperties": 1}, {}, ""),
        (PAIR | {"properties": {"a": DEFAULTED, "b": TEXT}, "oneOf": EITHER}, {"b": "y"}, "1 error bad-value"),
        (PAIR | {"properties": {"a": DEFAULTED | {"minLength": 2}}}, {}, "1 error bad-value"),
        ({"type": "object", "additionalProperties": TEXT, "minProperties": 1}, {"a": None}, "1 error bad-value"),
        ({"type": "array", "items": DEFAULTED}, [None], ""),
        ({"type": "array", "items": TEXT}, [None], "1 error wrong-type"),
        ({"type": "array", "items": PAIR}, [{"other": 1}], "1 warning unknown-field"),
        (LOOSE | {"items": PAIR}, [{"other": 1}], ""),
        (LOOSE | {"items": {"type": "array", "items": PAIR}}, [[{"other": 1}]], ""),
        (LOOSE | {"items": PAIR | {"properties": {"a": PAIR}}}, [{"a": {"other": 1}}], "1 warning unknown-field"),
        (PAIR | {"required": [], "description": None}, {"a": 1}, "1 error wrong-type"),
    ],
)
def test_a_custom_resource_is_pruned_and_defaulted_before_it_is_validated(field, value, found):
    assert alarms_under(field, value) == found


UNUSABLE = [
    crd_with({"type": "string", "pattern": "(?=a)"}),
    crd_with({"type": "string", "pattern": 1}),
    crd_with({"type": "thing"}),
    crd_with({"$ref": "#/a"}),
    crd_with({"properties": ["a"]}),
    crd_with(None),
    CRD | {"spec": CRD["spec"] | {"versions": [{"name": "v2"}]}},
]


@pytest.mark.parametrize("crd", UNUSABLE)
def test_an_unusable_crd_is_told_and_fails_only_a_check_that_asked_for_it(cli, crd):
    [note] = run_of(CACHE, ops("replace /spec/size 2"), schemas=[crd]).findings
    assert note.severity == "note" and "the CRD of Cache" in note.message and "not checked" in note.message
    done = cli("check doc patch --schema crd", doc=CACHE, patch=ops("replace /spec/size 2"), crd=crd)
    assert done.status == 1 and "the CRD of Cache" in done.out


@pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")
def test_an_unusable_crd_does_not_fail_a_build(cli):
    patch = {"target": {"kind": "Cache"}, "patch": json.dumps(ops("replace /spec/size 2"))}
    kustomization = {"resources": ["crd.yaml", "cache.yaml"], "patches": [patch]}
    done = cli("check .", **{"kustomization.yaml": kustomization, "crd.yaml": UNUSABLE[0], "cache.yaml": CACHE})
    assert done.status == 0 and "the CRD of Cache" in done.out


def test_a_removed_version_is_held_against_its_own_fields():
    ingress = {"apiVersion": "extensions/v1beta1", "kind": "Ingress", "spec": {}}
    assert alarms(ingress, 'add /spec/backend {"serviceName": "a", "servicePort": 80}') == ""
    assert alarms(ingress, "add /spec/defaultBackend {}") == "1 warning unknown-field"


def test_a_json_schema_blames_an_op_that_breaks_it_from_afar():
    schema = {"if": {"required": ["tls"]}, "then": {"required": ["key"]}}
    assert alarms({}, "add /a 1; add /tls true; add /b 1", schemas=[schema]) == "2 error missing-required"


@pytest.mark.parametrize(
    ("schema", "status", "says"),
    [
        ({"type": "thing"}, 2, "not a valid schema at /type"),
        ({"$ref": "other.json"}, 2, "none is fetched"),
        ({"$id": "file:///schemas/a.json", "$ref": "b.json"}, 2, "none is fetched"),
        (DEPLOYMENT, 2, "given a Deployment"),
        (CRD, 1, "no CRD for example.com/v1 Other"),
    ],
)
def test_a_schema_that_cannot_serve_is_told(cli, schema, status, says):
    files = {"doc": CACHE | {"kind": "Other"}, "patch": ops("add /a 1"), "schema": schema}
    done = cli("check doc patch --schema schema", **{name: json.dumps(value) for name, value in files.items()})
    assert done.status == status and says in done.out + done.err


@pytest.mark.parametrize("value", ["hunter2!", 271828, ["hunter2"]])
def test_secrets_stay_masked(cli, value):
    doc = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {}}
    schema = {"properties": {"data": {"additionalProperties": {"enum": ["a"], "maxLength": 1}}}}
    files = {"doc": doc, "patch": [{"op": "add", "path": "/data/a", "value": value}], "schema": schema}
    for form in ("text", "json"):
        done = cli(f"check doc patch --schema schema --format {form}", **{k: json.dumps(v) for k, v in files.items()})
        assert done.status == 1 and "hunter2" not in done.out and "271828" not in done.out


@pytest.mark.parametrize(
    ("doc", "patch", "found"),
    [
        ({"a": "x"}, '[{"op": "remove", "path": "/a", "value": "y"}]', "remove-by-value"),
        ({"a": "x"}, '[{"op": "remove", "path": "/a", "value": ""}]', None),
        ({"a": [{"x": 1}]}, ops('add /a/- {"x": 1}'), "duplicate-name"),
        ({"a": []}, ops('add /a/- {"x": 1}; add /a/- {"x": 1}'), None),
    ],
)
def test_json_patch_slips(doc, patch, found):
    assert [finding.rule for finding in run_of(doc, patch).alarms] == ([found] if found else [])


def test_replace_names_the_sibling_that_has_the_member():
    [finding] = run_of(DEPLOYMENT, ops(f"replace {POD}/containers/1/env []"), engine="kubernetes").alarms
    assert "on partial, while app had it" in finding.message


@pytest.mark.parametrize(("items", "status"), [('["a", "c"]', 1), ('["b", "c"]', 0)])
def test_replace_that_wipes_an_earlier_patch(cli, items, status):
    first, second = (json.dumps(ops(text)) for text in ('add /l/- "b"', f"replace /l {items}"))
    done = cli("check doc first second", doc='{"l": ["a"]}', first=first, second=second)
    assert (done.status, "replace-wipes" in done.out) == (status, bool(status))


def test_a_pages_stand_in_for_a_secret_is_not_judged(cli):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "data": {"key": "YQ=="}}
    page = cli(
        "trace doc patch --format html", doc=secret, patch=[{"op": "add", "path": "/data/b", "value": "Yg=="}]
    ).out
    assert [f["rule"] for f in cli("check page.html --format json", **{"page.html": page}).json["findings"]] == [
        "not-replayed"
    ]
