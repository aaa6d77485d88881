import pytest

from tests.support.cases import ops

POD = {"apiVersion": "v1", "kind": "Pod", "spec": {"none": None, "l": [{"name": "a", "v": 1}, {"name": "b", "v": 1}]}}
HOSTS = {
    "kyverno": lambda patch: {"apiVersion": "kyverno.io/v1", "rules": [{"mutate": {"patchesJson6902": patch}}]},
    "skaffold": lambda patch: {"apiVersion": "skaffold/v4beta1", "profiles": [{"patches": patch}]},
    "cluster-api": lambda patch: {"apiVersion": "cluster.x-k8s.io/v1beta1", "spec": {"jsonPatches": patch}},
    "flux": lambda patch: {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "spec": {"patches": [{"patch": patch}]}},
    "helmfile": lambda patch: {"releases": [{"jsonPatches": [{"patch": patch}]}]},
}


@pytest.mark.parametrize(
    ("host", "patch", "changes"),
    [
        ("kyverno", "add /spec/x/y/- 1; remove /spec/gone; remove /gone/deep", {"x": {"y": [1]}}),
        ("kyverno", "add /spec/none/k 1", {"none": {"k": 1}}),
        ("skaffold", "replace /spec/l/name=b/v 2", {"l": [{"name": "a", "v": 1}, {"name": "b", "v": 2}]}),
        ("flux", "replace /spec/new 1", {"new": 1}),
        ("helmfile", "replace /spec/new 1", {"new": 1}),
    ],
)
def test_a_patch_runs_under_its_tools_rules(cli, host, patch, changes):
    assert cli("apply pod host", pod=POD, host=HOSTS[host](ops(patch))).json["spec"] == POD["spec"] | changes
    assert cli("apply pod patch --engine rfc6902", patch=ops(patch)).status == 1


@pytest.mark.parametrize(
    ("host", "patch"),
    [
        ("kyverno", ops('add /spec/x "{{ request.name }}"')),
        ("kyverno", ops("add /spec/x/3/y 1")),
        ("skaffold", ops("replace /spec/name=b/v 2")),
        ("cluster-api", [{"op": "add", "path": "/spec/x", "valueFrom": {"variable": "x"}}]),
    ],
)
def test_what_only_the_tool_can_work_out_is_unknown_and_gets_no_fix(cli, host, patch):
    report = cli("check pod host --format json", pod=POD, host=HOSTS[host](patch)).json
    assert report["outcome"] == "unknown"
    assert [(finding["rule"], finding["fix"]) for finding in report["findings"]] == [("unknown-outcome", None)]


def test_a_kubernetes_object_implies_its_engine_but_not_in_a_case_file(cli):
    patch = ops("replace /spec/new 1")
    assert cli("check pod patch --format json", pod=POD, patch=patch).json["engine"] == "kubernetes"
    assert cli("check case --format json", case={"jpdebug": 1, "doc": POD, "patch": patch}).json["engine"] == "rfc6902"


def test_an_option_given_twice_is_refused(cli):
    assert "--patch-at is given twice" in cli("apply pod patch --patch-at /a --patch-at /b").err


def test_a_suggested_argument_is_one_quoted_word_on_one_line(cli):
    docs = 'kind: A\nmetadata: {name: "a\\n::error::b"}\n---\nkind: A\nmetadata: {name: "$(x) y"}'
    assert cli("check docs patch", docs=docs, patch="[]").err.splitlines()[1:] == [
        "  --select 1",
        "  --select 'A/$(x) y'",
    ]
    assert cli("check doc patch", doc={"kind": "::error::b"}).out.startswith("\\::error")
