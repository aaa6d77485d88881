import shutil
import subprocess

import pytest

from jpdebug.case.request import Request
from jpdebug.forms.table import load
from jpdebug.kustomize.unapplied import unapplied

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

WEB = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 1}\n"
SCALE = "- {op: replace, path: /spec/replicas, value: 3}\n"
FLUX = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: app}\nspec:\n  path: %s\n"


@pytest.fixture
def overlay(write):
    def overlay(text="", files=None):
        write({"base/kustomization.yaml": "resources: [web.yaml]", "base/web.yaml": WEB})
        write({"prod/kustomization.yaml": f"resources: [../base]\n{text}"} | (files or {}))

    return overlay


def found(*inputs):
    return unapplied(load(Request(inputs or ["prod"])).builds)


def reasons(*inputs):
    return {each.patch.name: each.reason for each in found(*inputs)}


def test_plain_files_have_nothing_unapplied(write):
    write({"web.yaml": WEB, "scale.yaml": SCALE, "spare.yaml": SCALE})
    assert found("web.yaml", "scale.yaml") == []


def test_an_empty_target_says_what_it_misses(overlay):
    overlay("patches:\n- {path: scale.yaml, target: {kind: Deployment, name: wbe}}", {"prod/scale.yaml": SCALE})
    (only,) = found()
    assert (only.reason, only.where) == ("no-target", ("prod/kustomization.yaml", 3))
    assert "its name is web, not wbe" in only.message


def test_an_empty_target_of_flux_is_found_at_its_entry(overlay):
    patches = f"  patches:\n  - target: {{kind: Job}}\n    patch: |\n      {SCALE}"
    overlay(files={"flux.yaml": FLUX % "./prod" + patches})
    (only,) = found("flux.yaml")
    assert (only.reason, only.where) == ("no-target", ("flux.yaml", 7))


def test_a_merge_patch_for_no_object_has_no_target(overlay):
    overlay("patches: [{path: merge.yaml}]", {"prod/merge.yaml": WEB.replace("web", "shop")})
    assert reasons() == {"prod/merge.yaml": "no-target"}


def test_a_patch_that_runs_in_one_of_the_builds_is_applied(overlay):
    component = "kind: Component\napiVersion: kustomize.config.k8s.io/v1alpha1\n"
    component += "patches: [{path: scale.yaml, target: {kind: Deployment}}]"
    files = {"big/kustomization.yaml": component, "big/scale.yaml": SCALE}
    files["jobs/kustomization.yaml"] = "resources: [job.yaml]\ncomponents: [../big]"
    overlay("components: [../big]", files | {"jobs/job.yaml": WEB.replace("Deployment", "Job")})
    assert reasons("jobs") == {"big/scale.yaml": "no-target"}
    assert reasons("jobs", "prod") == {}


def test_a_failure_stops_the_patches_after_it(overlay):
    entries = "".join(f"- {{path: {name}.yaml, target: {{name: web}}}}\n" for name in ("before", "bad", "after"))
    files = {"prod/before.yaml": SCALE, "prod/bad.yaml": "- {op: remove, path: /absent}", "prod/after.yaml": SCALE}
    overlay(f"patches:\n{entries}", files)
    (only,) = found()
    assert (only.patch.name, only.reason) == ("prod/after.yaml", "failed")
    assert only.message.endswith("prod/kustomization.yaml:4")


def test_unlisted_files_are_found_in_every_layer_and_in_plain_folders(overlay):
    overlay("# patches: [{path: old/scale.yaml}]", {"prod/old/scale.yaml": SCALE, "base/more.yml": WEB})
    assert reasons() == {"prod/old/scale.yaml": "not-listed", "base/more.yml": "not-listed"}


@pytest.mark.parametrize("has_git", [False, True])
@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("configMapGenerator: [{name: c, files: [key=web.yaml]}]", {"prod/web.yaml": WEB}),
        ("", {"prod/.sops.yaml": "creation_rules: [{path_regex: kind}]", "prod/values.yaml": "kind: small"}),
        ("", {"prod/broken.yaml": "kind: [", "prod/.github/web.yaml": WEB}),
        ("", {"prod/chart/Chart.yaml": "name: web", "prod/chart/templates/web.yaml": WEB}),
        ("", {"prod/canary/kustomization.yaml": "resources: []", "prod/canary/web.yaml": WEB}),
        ("", {"prod/scale.yaml": SCALE, "dev/kustomization.yaml": "patches: [{path: ../prod/scale.yaml}]"}),
        ("", {"prod/app/deep/web.yaml": WEB, "clusters/flux.yaml": FLUX % "./prod/app"}),
    ],
)
def test_files_that_are_used_or_are_no_manifests_are_left_out(overlay, text, files, has_git):
    overlay(text, files | {"prod/spare.yaml": SCALE})
    if has_git:
        subprocess.run(["git", "init", "-q"], check=True)
    assert reasons() == {"prod/spare.yaml": "not-listed"}


def test_what_git_ignores_is_left_out(overlay):
    overlay(files={".gitignore": "rendered.yaml", "prod/rendered.yaml": WEB})
    subprocess.run(["git", "init", "-q"], check=True)
    assert reasons() == {}


def test_only_what_may_be_for_a_secret_may_hold_secrets(overlay):
    data = "- {op: add, path: /data/key, value: %s}"
    entries = "- {path: a.yaml, target: {kind: ConfigMap}}\n- {path: b.yaml, target: {name: db}}"
    files = {f"prod/{name}.yaml": data % name for name in "abc"} | {"prod/d.yaml": SCALE}
    for kind in ("Secret", "ConfigMap"):
        files[f"prod/{kind}.yaml"] = f"apiVersion: v1\nkind: {kind}\nmetadata: {{name: db}}\ndata: {{key: eA==}}"
    overlay(f"patches:\n{entries}", files)
    private = {each.patch.name for each in found() if each.may_hold_secrets}
    assert private == {"prod/b.yaml", "prod/c.yaml", "prod/Secret.yaml"}
