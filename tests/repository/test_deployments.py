import pickle
import shutil
import subprocess
from pathlib import Path

import pytest

from jpdebug.case.request import Request
from jpdebug.case.tree import Tree
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError
from jpdebug.repository.gitops import deployments_built_by, deployments_in
from tests.kustomize.test_kustomize import needs_kustomize

pytestmark = needs_kustomize

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  template:
    spec:
      containers: [{name: web, image: "web:1"}]
"""
URL = "https://git.example/team/fleet.git"


def flux(spec, name="web", source="{kind: GitRepository, name: flux-system}"):
    header = f"apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}}}\n"
    return f"{header}spec:\n  sourceRef: {source}\n  {spec}\n"


def argo(**source):
    spec = {"source": {"repoURL": URL, "path": "app", **source}, "destination": {"namespace": "live"}}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "web"}, "spec": spec}


@pytest.fixture(autouse=True)
def repository(write):
    write({"app/kustomization.yaml": "resources: [web.yaml]\n", "app/web.yaml": WEB})
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "remote", "add", "origin", "git@git.example:Team/fleet"], check=True)


def places(cli, inputs):
    return [(step["file"], step["line"]) for step in cli(f"trace {inputs} --format json").json["steps"]]


def names(cli, file):
    result = cli(f"apply {file} --format json").json
    return sorted(item["metadata"]["name"] for item in result.get("items", [result]))


def test_flux_edits_the_folder_and_each_step_keeps_its_line(cli, write):
    own = "resources: [web.yaml]\nnamePrefix: dev-\nreplicas: [{name: web, count: 2}]\n"
    spec = """path: app
  namePrefix: live-
  patches:
  - target: {name: web}
    patch: |
      - {op: replace, path: /spec/replicas, value: 5}
      - {op: add, path: /spec/minReadySeconds, value: "${WAIT}"}
  postBuild:
    substitute: {WAIT: "7"}
  commonMetadata:
    labels: {team: a}"""
    write({"app/kustomization.yaml": own, "f.yaml": flux(spec)})
    result = cli("apply f.yaml --format json").json
    assert result["metadata"] == {"name": "live-web", "labels": {"team": "a"}}
    assert (result["spec"]["replicas"], result["spec"]["minReadySeconds"]) == (2, 7)
    in_flux = [("f.yaml", line) for line in (11, 12, 7, 14, 16)]
    assert places(cli, "f.yaml") == [*in_flux[:3], ("app/kustomization.yaml", 3), *in_flux[3:]]


def test_a_variable_that_the_cluster_may_have_stays_as_written(cli, write):
    spec = "path: app\n  postBuild: {substitute: {TAG: v2}, substituteFrom: [{kind: ConfigMap, name: c}]}"
    write({"app/web.yaml": WEB.replace("web:1", "${HOST:=x}/web:${TAG}"), "f.yaml": flux(spec)})
    done = cli("apply f.yaml --format json")
    assert '"${HOST:=x}/web:v2"' in done.out and "substituteFrom" in done.err


def test_flux_reads_the_whole_repository_and_nothing_else(cli, write, tmp_path_factory):
    write({"other/kustomization.yaml": "resources: [../app/web.yaml]", "f.yaml": flux("path: other")})
    assert names(cli, "f.yaml") == ["web"]
    outside = tmp_path_factory.mktemp("outside") / "private"
    outside.write_text("hunter2")
    Path("other/link").symlink_to(outside)
    for name in (outside, "link", "../" * 30 + str(outside)):
        write({"other/kustomization.yaml": f"configMapGenerator: [{{name: c, files: ['{name}']}}]"})
        done = cli("apply f.yaml")
        assert done.status == 2 and "outside the repository" in done.err and "hunter2" not in done.out


def test_each_tool_picks_the_files_of_a_plain_folder_in_its_own_way(cli, write):
    files = {"a": "a.yaml", "b": "deep/b.yml", "c": "old/c.yaml"}
    write({f"plain/{file}": WEB.replace("{name: web}", f"{{name: {name}}}") for name, file in files.items()})
    write({"plain/.sops.yaml": "rules: []", ".sourceignore": "/plain/old/\n", "f.yaml": flux("path: plain")})
    assert names(cli, "f.yaml") == ["a", "b"]
    write(
        {
            "a.json": argo(path="plain"),
            "b.json": argo(path="plain", directory={"recurse": True, "exclude": "{deep,x}/*"}),
        }
    )
    assert (names(cli, "a.json"), names(cli, "b.json")) == (["a"], ["a", "c"])


def test_argo_cd_merges_its_settings_with_the_folders(cli, write):
    own = "resources: [web.yaml]\ncommonAnnotations: {a: x}\nimages: [{name: web, newName: mirror/web}]\n"
    settings = {"images": ["web=*:3"], "commonAnnotations": {"b": "z"}, "replicas": [{"name": "web", "count": "4"}]}
    write({"app/kustomization.yaml": own, "a.json": argo(kustomize=settings)})
    write({"app/.argocd-source.yaml": "kustomize:\n  nameSuffix: -s\n"})
    done = cli("apply a.json --format json")
    assert done.json["metadata"] == {"name": "web-s", "namespace": "live", "annotations": {"a": "x", "b": "z"}}
    assert done.json["spec"]["replicas"] == 4 and '"mirror/web:3"' in done.out
    assert {("app/.argocd-source.yaml", 2), ("app/kustomization.yaml", 2)} <= set(places(cli, "a.json"))


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ({"path": "gone"}, 1, "there is no folder gone"),
        ({"path": "gone", "targetRevision": "v1.0"}, 2, "another revision"),
        ({"path": "gone", "repoURL": "https://git.example/upstream/fleet"}, 2, "not in this repository"),
        ({"repoURL": "https://git.example/upstream/fleet"}, 0, ""),
        ({"repoURL": "https://git.example/team/shop"}, 2, "another repository"),
        ({"helm": {}}, 2, "Helm chart"),
    ],
)
def test_only_a_source_that_is_this_repository_is_built(cli, write, source, status, words):
    write({"a.json": argo(**source)})
    done = cli("check a.json")
    assert done.status == status and words in done.out + done.err


def test_an_artifact_that_copies_a_folder_leads_to_it(cli, write):
    generator = """\
apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
spec:
  sources: [{alias: all, kind: GitRepository, name: flux-system}]
  artifacts: [{name: part, copy: [{from: "@all/app/**", to: "@artifact/"}]}]
"""
    write({"g.yaml": generator, "f.yaml": flux("path: ./", source="{kind: ExternalArtifact, name: part}")})
    assert names(cli, "f.yaml") == ["web"]


def test_structured_post_renderers_run_in_turn_at_their_lines(cli, write):
    release = """\
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
spec:
  postRenderers:
  - kustomize:
      patchesJson6902:
      - target: {kind: Deployment, name: web}
        patch:
        - {op: test, path: /spec/replicas, value: 1}
        - {op: replace, path: /spec/replicas, value: 2}
  - kustomize:
      patchesStrategicMerge:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 3
"""
    write({"r.yaml": release})
    assert cli("apply app/web.yaml r.yaml --format json").json["spec"]["replicas"] == 3
    assert places(cli, "app/web.yaml r.yaml") == [("r.yaml", 9), ("r.yaml", 10), ("r.yaml", 17)]


PARENT = """path: tenants
  postBuild: {substitute: {COUNT: "6"}}
  patches:
  - target: {kind: Kustomization}
    patch: |
      - op: add
        path: /spec/patches
        value:
        - target: {kind: Deployment}
          patch: |
            - {op: test, path: /kind, value: Deployment}
            - {op: replace, path: /spec/replicas, value: %s}"""


@pytest.mark.parametrize(("written", "count"), [("4", 4), ("${COUNT}", 6)])
def test_a_child_runs_as_its_parent_builds_it(write, written, count):
    def built(deployment):
        return load(Request([deployment.file], deployment=deployment))

    write({"tenants/web.yaml": flux("path: app"), "top.yaml": flux(PARENT % written, "top")})
    tree = Tree()
    [parent] = deployments_in(tree.parsed(str(Path("top.yaml").resolve())), tree)
    [child] = deployments_built_by(built(parent))
    assert {pickle.loads(pickle.dumps(child))} == {child} and child.file == "tenants/web.yaml"
    loaded = built(child)
    assert f"replicas: {count}".encode() in loaded.builds[0].output("yaml")
    [patch] = loaded.choices[0].open().patches
    assert (patch.name, patch.line_of(1)) == ("top.yaml", 17)
    if written != str(count):
        with pytest.raises(InputError, match="by hand"):
            patch.source.embedding.respell("[]")
    write({"top.yaml": flux(PARENT % 9, "top")})
    assert b"replicas: 9" in built(child).builds[0].output("yaml")


@pytest.mark.parametrize("first", [WEB, WEB.replace(" {name: web}\n", "\n  name: web\n  namespace: live\n")])
def test_argo_cd_deploys_the_last_of_a_repeated_object(cli, write, first):
    other = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"
    hook = "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: migrate-}\n"
    last = WEB.replace("replicas: 1", "replicas: 2")
    write({"plain/a.yaml": f"{first}---\n{hook}---\n{other}", "plain/b.yaml": last, "a.yaml": argo(path="plain")})
    assert names(cli, "a.yaml") == ["other", "web"]
    assert cli("apply a.yaml --select Deployment/web --format json").json["spec"]["replicas"] == 2
    result = cli("check .")
    assert result.status == 0 and "deploys only the last one, which is in plain/b.yaml" in result.out


@pytest.mark.parametrize(
    ("url", "pattern", "reason"),
    [
        (URL, "a*", ""),
        ("https://git.example/fork/fleet", "a*", ""),
        ("https://git.example/fork/fleet", "z*", "finds no folder here"),
        ("https://git.example/team/other", "a*", "lists the folders of another repository"),
    ],
)
def test_a_git_generator_lists_only_this_repository(write, url, pattern, reason):
    generators = [{"git": {"repoURL": url, "directories": [{"path": pattern}]}}]
    spec = {"generators": generators, "template": argo(path="{{path}}")}
    write({"set.yaml": argo() | {"kind": "ApplicationSet", "spec": spec}})
    tree = Tree()
    [found] = deployments_in(tree.parsed(str(Path("set.yaml").resolve())), tree)
    assert reason in found.skipped and bool(found.skipped) == bool(reason)


@pytest.mark.parametrize(("path", "is_built"), [("app", False), ("app/inner", True)])
def test_outside_git_one_name_above_the_working_folder_may_be_a_stranger(cli, write, monkeypatch, path, is_built):
    shutil.rmtree(".git")
    write({"app/inner/web.yaml": WEB, "downloads/argo.json": argo(path=path)})
    assert "not examined" not in cli("check downloads/argo.json").out
    monkeypatch.chdir("downloads")
    result = cli("check argo.json")
    assert ("nothing shows that its source is this repository" not in result.out + result.err) is is_built


def test_a_variable_that_names_an_item_edits_it(cli, write):
    write({"app/web.yaml": WEB.replace("name: web, image", "name: '${NAME}', image")})
    write({"ks.yaml": flux("path: ./app\n  postBuild: {substitute: {NAME: shop}}")})
    steps = cli("trace ks.yaml --format json").json["steps"]
    assert [step["operation"] for step in steps] == [
        {"op": "replace", "path": "/spec/template/spec/containers/0/name", "value": "shop"}
    ]
