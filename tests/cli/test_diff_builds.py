"""jpdebug diff on builds."""

import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 5
  template:
    spec:
      containers:
      - name: shop
        image: shop:1
        args: [--verbose]
"""
SCALED = """\
resources: [../base]
patches:
- target: {kind: Deployment}
  patch: |
    - op: replace
      path: /spec/replicas
      value: 9
"""
FLUX = """\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./dev
  sourceRef: {kind: GitRepository, name: flux-system}
  images:
  - {name: shop, newTag: v7}
"""
ARGO = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: apps}
spec:
  destination: {server: https://kubernetes.default.svc}
  source:
    repoURL: https://example.com/shop.git
    path: dev
    kustomize:
      images: [shop:v7]
"""
PLAIN = "resources: [../base]\n"


def commit():
    for words in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm files"):
        subprocess.run(["git", *words.split()], check=True)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def rows(report, *members):
    return [tuple(change.get(member) for member in members) for change in report["changes"]]


@pytest.fixture
def since(write, cli):
    """Commit a base with three overlays, and return what runs diff --since."""
    overlays = {"dev/kustomization.yaml": PLAIN, "qa/kustomization.yaml": PLAIN, "prod/kustomization.yaml": SCALED}
    write({"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": WEB, **overlays})
    commit()
    return lambda *words: cli("diff . --since HEAD --format json", *words)


def test_a_shared_change_is_listed_once_with_the_overlays_that_it_reaches(since, cli):
    edit("base/web.yaml", "replicas: 5", "replicas: 0")
    done = since()
    assert done.status == 1
    assert rows(done.json, "folders", "case", "path", "old", "new", "file", "line") == [
        (["dev", "qa"], "Deployment/web", "/spec/replicas", 5, 0, "base/web.yaml", 6)
    ]
    assert (done.json["builds"], done.json["idle_edits"]) == (3, [])
    for format in ("text", "markdown"):
        assert "base/web.yaml:6" in cli("diff . --since HEAD --format", format).out
    assert rows(since("--exclude qa").json, "folders") == [(["dev"],)]
    assert since("--select Service").json["changes"] == []
    assert since("--select deployment/web").json["changes"] == done.json["changes"]


def test_an_item_that_moved_has_from(since):
    edit("base/web.yaml", "[--verbose]", "[a, b, c]")
    commit()
    edit("base/web.yaml", "[a, b, c]", "[c, a, b]")
    args = "/spec/template/spec/containers/0/args"
    assert rows(since().json, "kind", "from", "path") == [("moved", f"{args}/2", f"{args}/0")]


def test_a_comment_is_no_edit(since):
    edit("base/web.yaml", "spec:\n  replicas", "# The shop.\nspec:\n  replicas")
    done = since()
    assert (done.status, done.json["changes"], done.json["idle_edits"]) == (0, [], [])


@pytest.mark.parametrize("image", ["shop:1", "shop:2"])
def test_an_overridden_edit_is_named_whether_or_not_another_edit_works(since, cli, image):
    edit("base/web.yaml", "replicas: 5", "replicas: 3")
    edit("base/web.yaml", "shop:1", image)
    done = cli("diff prod --since HEAD --format json")
    [idle] = done.json["idle_edits"]
    assert (idle["file"], idle["line"]) == ("base/web.yaml", 6)
    assert "prod/kustomization.yaml:5 overwrites it with 9" in idle["message"]
    assert done.status == int(image == "shop:2")


def test_edits_to_patches_that_never_run_are_named(since, write):
    edit("prod/kustomization.yaml", "kind: Deployment", "kind: StatefulSet")
    write({"dev/more.yaml": WEB})
    commit()
    edit("prod/kustomization.yaml", "value: 9", "value: 8")
    edit("dev/more.yaml", "replicas: 5", "replicas: 4")
    aimless, unlisted = since().json["idle_edits"]
    assert (aimless["file"], aimless["line"]) == ("prod/kustomization.yaml", 7)
    assert "never runs" in aimless["message"]
    assert (unlisted["file"], unlisted["line"]) == ("dev/more.yaml", 6)


def test_builds_that_come_and_go(since, write):
    shutil.rmtree("prod")
    write({"canary/kustomization.yaml": PLAIN})
    assert rows(since().json, "folders", "kind", "path", "build") == [
        (["prod"], "lost", "", "gone"),
        (["canary"], "new", "", "new"),
    ]


def test_a_moved_overlay_is_compared_with_what_it_was(since, cli):
    Path("prod").rename("live")
    done = since()
    assert (done.status, done.json["changes"], done.json["idle_edits"]) == (0, [], [])
    assert "prod has moved to live." in cli("diff . --since HEAD").out
    shutil.copytree("live", "second")
    edit("live/kustomization.yaml", "value: 9", "value: 8")
    edit("second/kustomization.yaml", "Deployment}", "Deployment, name: web}")
    edit("second/kustomization.yaml", "value: 9", "value: 7")
    assert rows(since().json, "folders", "kind", "build") == [(["live"], "edited", "kept"), (["second"], "new", "new")]


def test_an_unrelated_folder_of_the_same_name_is_no_move(since, write):
    shutil.rmtree("prod")
    write({"db/prod/kustomization.yaml": "resources: [web.yaml]\n", "db/prod/web.yaml": WEB.replace("web", "db")})
    assert rows(since().json, "folders", "build") == [(["prod"], "gone"), (["db/prod"], "new")]


def test_an_op_that_sets_what_is_already_there(since, write):
    write({"qa/kustomization.yaml": SCALED.replace("9", "5")})
    assert "It sets the value that the object already has." in str(since().json["idle_edits"])
    commit()
    write(
        {
            "qa/kustomization.yaml": SCALED.replace("9", "5")
            + "    - op: add\n      path: /kind\n      value: Deployment\n"
        }
    )
    [idle] = since().json["idle_edits"]
    assert idle["line"] == 8 and idle["message"].endswith("It sets the value that the object already has.")


def test_a_moved_base_changes_nothing(since):
    Path("base").rename("common")
    for name in ("dev", "qa", "prod"):
        edit(f"{name}/kustomization.yaml", "../base", "../common")
    done = since()
    assert (done.status, done.json["changes"]) == (0, [])


def test_a_build_that_fails_now_or_failed_then_is_never_passed(since):
    edit("prod/kustomization.yaml", "/spec/replicas", "/spec/no/replicas")
    done = since()
    assert (done.status, done.json["changes"], done.json["idle_edits"]) == (1, [], [])
    assert [each["what"] for each in done.json["failures"]] == ["prod"]
    commit()
    edit("prod/kustomization.yaml", "/spec/no/replicas", "/spec/replicas")
    assert [each["what"] for each in since().json["failures"]] == ["prod at HEAD"]


def test_a_build_that_is_not_examined_is_never_passed(since, write):
    write({"qa/kustomization.yaml": PLAIN + "helmCharts: [{name: shop}]\n"})
    done = since()
    assert (done.status, done.json["idle_edits"]) == (1, [])
    assert [each["what"] for each in done.json["not_examined"]] == ["qa"]


@pytest.mark.parametrize("text", [FLUX, ARGO])
def test_a_deployment_comes_changes_and_goes(since, write, text):
    name = ["clusters/apps.yaml (apps)"]
    write({"clusters/apps.yaml": text})
    assert rows(since().json, "folders", "kind") == [(name, "new")]
    commit()
    edit("clusters/apps.yaml", "v7", "v8")
    assert rows(since().json, "folders", "old", "new", "file") == [(name, "shop:v7", "shop:v8", "clusters/apps.yaml")]
    shutil.rmtree("clusters")
    assert rows(since().json, "folders", "kind") == [(name, "lost")]


def test_an_edit_to_a_deployment_that_nothing_builds_is_not_called_useless(since, write):
    write({"clusters/apps.yaml": FLUX})
    commit()
    write({"clusters/apps.yaml": FLUX + "  prune: true\n"})
    [idle] = since().json["idle_edits"]
    assert idle["line"] == 9 and "The file itself is in no build" in idle["message"]


def test_a_child_changes_when_its_parent_stops_patching_it(since, write):
    patch = "- {op: replace, path: /spec/images/0/newTag, value: v9}"
    parent = "resources: [apps.yaml]\n"
    write({"clusters/apps.yaml": FLUX})
    write({"clusters/kustomization.yaml": f"{parent}patches:\n- target: {{name: apps}}\n  patch: '{patch}'\n"})
    commit()
    write({"clusters/kustomization.yaml": parent})
    assert ("Deployment/web", "shop:v9", "shop:v7") in rows(since().json, "case", "old", "new")


def test_the_folders_of_an_application_set_come_and_go(since, write):
    source = {"repoURL": "https://example.com/shop.git", "path": "{{path}}"}
    generator = {"git": {"repoURL": source["repoURL"], "directories": [{"path": "apps/*"}]}}
    template = {"metadata": {"name": "{{path.basename}}"}, "spec": {"source": source}}
    head = {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "all"}}
    write({"set.yaml": head | {"spec": {"generators": [generator], "template": template}}})
    write({"apps/one/web.yaml": WEB, "apps/two/web.yaml": WEB})
    commit()
    Path("apps/two").rename("apps/three")
    report = since().json
    assert rows(report, "folders", "kind") == [(["set.yaml (two)"], "lost"), (["set.yaml (three)"], "new")]
    assert report["failures"] == []


def test_secrets_show_only_that_they_changed(since, write, cli):
    write({"qa/kustomization.yaml": PLAIN + "secretGenerator:\n- {name: db, literals: [password=hunter2]}\n"})
    commit()
    edit("qa/kustomization.yaml", "hunter2", "hunter3")
    for format in ("json", "text", "markdown"):
        done = cli("diff . --since HEAD --format", format)
        assert done.status == 1
        assert "hunter" not in done.out and "aHVudGVy" not in done.out
    assert "aHVudGVyMw" in since("--show-secrets").out


def test_two_builds(since, cli):
    done = cli("diff dev prod --format json")
    assert done.status == 1
    assert rows(done.json, "path", "old", "new", "file") == [("/spec/replicas", 5, 9, "prod/kustomization.yaml")]
    assert cli("diff dev qa").status == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("dev", "--since"),
        ("dev base/web.yaml", "not a folder"),
        ("dev prod --format yaml", "two files"),
        ("dev prod --select Service", "matches nothing"),
        ("base/web.yaml base/web.yaml --format markdown", "for builds"),
        (". --since nowhere", "names no commit"),
    ],
)
def test_bad_input(since, cli, words, cause):
    done = cli("diff", words)
    assert done.status == 2 and cause in done.err


@pytest.mark.parametrize("words", ["-- --verbose dev --format json", "--format json -- --verbose dev"])
def test_why_takes_a_flag_after_two_dashes(since, cli, words):
    assert [answer["value"] for answer in cli("why", words).json["answers"]] == ["--verbose"]


def test_select_since_a_revision_needs_the_object_in_only_one_build(cli, write):
    def settings(name, value):
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"mode": value}}

    for name in ("one", "two"):
        write({f"{name}/kustomization.yaml": "resources: [map.json]", f"{name}/map.json": settings(name, "old")})
    commit()
    write({f"{name}/map.json": settings(name, "new") for name in ("one", "two")})
    report = cli("diff one two --since HEAD --select ConfigMap/two --format json").json
    assert [each["case"] for each in report["changes"]] == ["ConfigMap/two"] and not report["failures"]
    mistyped = cli("diff one two --since HEAD --select ConfigMap/too")
    assert mistyped.status == 0 and "matches nothing" in mistyped.err


def test_a_change_may_delete_a_folder_and_add_a_flux_file(cli, write):
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}
    for name in ("old", "app"):
        write({f"{name}/kustomization.yaml": "resources: [map.json]", f"{name}/map.json": settings})
    commit()
    shutil.rmtree("old")
    spec = {"path": "./app", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    header = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "app"}}
    write({"flux.yaml": header | {"spec": spec}})
    report = cli("diff . --since HEAD --format json").json
    assert ["old"] in [each["folders"] for each in report["changes"]] and not report["failures"]
