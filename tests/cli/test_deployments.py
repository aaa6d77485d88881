"""Sweeps follow Flux and Argo CD."""

import json
import os
import shutil
from pathlib import Path

import pytest

from jpdebug.case.request import Request
from jpdebug.repository.folders import folders_of, is_alone
from jpdebug.tui.screens.repository import RepositoryPicker
from tests.cli.test_repository import COMPONENT, CONTAINERS, FAILING, IMAGE, TARGETED, deployment, git
from tests.support.app import piloted, using

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

APP = {"app/kustomization.yaml": "resources: [web.yaml]\n", "app/web.yaml": deployment("shop")}


def flux(name, path, **spec):
    spec |= {"path": path, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    metadata = {"name": name, "namespace": "flux-system"}
    return {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata, "spec": spec}


def patches(ops, kind="Deployment"):
    return [{"target": {"kind": kind}, "patch": ops}]


def parent_of(ops):
    child = f"- op: add\n  path: /spec/patches\n  value:\n  - target: {{kind: Deployment}}\n    patch: {ops!r}\n"
    return flux("all", "./tenants", patches=patches(child.replace("'", '"'), "Kustomization"))


@pytest.fixture
def commit(write):
    def commit(files):
        write(files)
        for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
            git(*words)

    return commit


def reached():
    return [folder.request.inputs[0] for folder in folders_of(Request(["."], since="HEAD")) if folder.is_reached]


def test_a_deployment_stands_for_its_folder(cli, commit):
    commit(APP | {"cluster/app.yaml": flux("app", "./app", patches=patches(FAILING))})
    [folder] = folders_of(Request(["."]))
    assert folder.request.deployment and os.path.realpath("app/web.yaml") in folder.files
    result = cli("check .")
    assert result.status == 1 and "cluster/app.yaml" in result.out and "nodeSelector" in result.out


def test_only_a_folder_that_flux_builds_may_read_outside_itself(cli, commit, write):
    outside = "resources: [../web.yaml]\n"
    commit({"web.yaml": deployment("shop"), "app/kustomization.yaml": outside, "cluster/a.yaml": flux("a", "./app")})
    assert cli("check .").status == 0
    write({"other/kustomization.yaml": outside})
    assert cli("check .").status == 1


def test_a_repository_may_have_only_plain_folders(cli, commit):
    commit({"app/web.yaml": deployment("shop"), "cluster/app.yaml": flux("app", "./app", patches=patches(IMAGE))})
    assert not is_alone(".") and cli("check .").status == 0
    assert "cluster/app.yaml" in cli("why shop:2 .").out


def test_a_child_runs_once_and_as_its_parent_builds_it(cli, commit):
    commit(APP | {"tenants/app.yaml": flux("app", "./app"), "cluster/all.yaml": parent_of(FAILING)})
    assert len(folders_of(Request(["."]))) == 2
    result = cli("check .")
    assert result.status == 1 and "nodeSelector" in result.out and "cluster/all.yaml" in result.out


def test_a_kustomization_that_builds_itself_is_listed_once(commit):
    commit(APP | {"cluster/sync.yaml": flux("flux-system", "./cluster"), "cluster/app.yaml": flux("app", "./app")})
    assert len(folders_of(Request(["."]))) == 2


def test_since_compares_a_child_with_the_child_as_it_was_built(cli, commit, write):
    commit(APP | {"tenants/app.yaml": flux("app", "./app"), "cluster/all.yaml": parent_of(IMAGE)})
    assert reached() == []
    write({"app/web.yaml": deployment("proxy", "shop")})
    assert reached() == ["tenants/app.yaml"]
    result = cli("check . --since HEAD")
    assert result.status == 1 and "proxy" in result.out


def test_a_change_to_a_parent_or_a_deleted_file_reaches_the_child(commit, write):
    plain = {"app/web.yaml": deployment("shop"), "app/old.yaml": deployment("shop", name="old")}
    commit(plain | {"tenants/app.yaml": flux("app", "./app"), "cluster/all.yaml": parent_of(IMAGE)})
    Path("app/old.yaml").unlink()
    assert reached() == ["tenants/app.yaml"]
    git("checkout", ".")
    write({"cluster/all.yaml": parent_of(FAILING)})
    assert reached() == ["cluster/all.yaml", "tenants/app.yaml"]


@pytest.mark.parametrize("changed", ["chart/tuning.yaml", "chart/charts/a/templates/new.yaml"])
def test_a_change_to_what_helm_reads_is_not_examined(commit, write, changed):
    chart = {"chart/kustomization.yaml": "helmCharts: [{name: a, valuesFile: tuning.yaml}]\n"}
    commit(APP | chart | {"chart/tuning.yaml": "a: 1\n"})
    write({"chart/README.md": "A chart.\n"})
    assert reached() == []
    write({changed: "a: 2\n"})
    assert reached() == ["chart/kustomization.yaml"]


def test_fix_adds_no_guard_that_would_break_a_deployment(cli, commit):
    commit(
        APP
        | {"app/kustomization.yaml": "resources: [web.yaml]\ncomponents: [../part]\n"}
        | {"part/kustomization.yaml": COMPONENT, "part/ops.yaml": IMAGE, "other/web.yaml": deployment("worker")}
        | {"cluster/other.yaml": flux("other", "./other", components=["../part"])}
    )
    for folder in (".", "app"):
        assert cli(f"fix {folder} --guard --write").err and Path("part/ops.yaml").read_text() == IMAGE


def test_a_deployment_does_not_stop_a_fix_that_its_own_folder_needs(cli, commit, write):
    commit(
        {"app/kustomization.yaml": f"resources: [web.yaml]\n{TARGETED}", "app/web.yaml": deployment("shop")}
        | {"app/ops.yaml": IMAGE, "cluster/app.yaml": flux("app", "./app")}
    )
    write({"app/web.yaml": deployment("proxy", "shop")})
    cli("fix app --since HEAD --write --unsafe-fixes")
    assert f"{CONTAINERS}/1/image" in Path("app/ops.yaml").read_text()


@piloted
async def test_the_picker_gives_a_finding_about_a_build_to_its_own_row(commit):
    both = [*patches(IMAGE), {"target": {"kind": "Deployment", "name": "webb"}, "patch": IMAGE}]
    commit(APP | {"cluster/app.yaml": flux("app", "./app", patches=both)})
    async with using(RepositoryPicker(folders_of(Request(["."])))) as user:
        await user.sees("> cluster/app.yaml (app)", "1 warning", "Deployment/web", "applies")
        assert user.text.count("warning") == 1
        await user.press("down", "enter")
        await user.sees("Deployment/web in cluster/app.yaml")
        assert "warning" not in user.text


@pytest.mark.parametrize("padding", [0, 3])
def test_an_overlay_that_a_patched_parent_builds_gives_its_children_once(commit, padding):
    def moved(file, path):
        ops = f"- {{op: replace, path: /spec/path, value: {path}}}"
        return {"resources": [file], "patches": patches(ops, "Kustomization")}

    top = moved("all.yaml", "./tenants")
    maps = {
        f"{n}.yaml": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"m{n}"}} for n in range(padding)
    }
    top["resources"] += maps
    files = {"top/kustomization.yaml": top, "top/all.yaml": flux("all", "./unset")}
    files |= {"tenants/kustomization.yaml": moved("../base", "./app"), "base/app.yaml": flux("app", "./unset")}
    files["base/kustomization.yaml"] = {"resources": ["app.yaml"]}
    commit(APP | files | {f"top/{name}": value for name, value in maps.items()})
    names = [each.name for each in folders_of(Request(["."])) if each.name.startswith("base/app.yaml")]
    assert names == ["base/app.yaml (flux-system/app, as built by tenants)"]


def test_a_deployment_that_only_shares_the_file_does_not_stop_a_fix(cli, commit, write):
    documents = [flux("app", "./app", patches=patches(IMAGE)), flux("broken", "./missing")]
    commit(APP | {"cluster/all.yaml": "\n---\n".join(map(json.dumps, documents))})
    write({"app/web.yaml": deployment("proxy", "shop")})
    cli("fix . --since HEAD --write")
    assert "containers/1/image" in Path("cluster/all.yaml").read_text()
