"""Whichever way a patch is saved, the other users of its file are spared."""

import os
import subprocess
from pathlib import Path

import pytest

from jpdebug.case.request import Request
from jpdebug.session import Inputs
from jpdebug.shared_patches import SharedPatchError, save_unless_shared

OP = "- {op: replace, path: /spec/containers/0/image, value: 'shop:2'}\n"
USES = "patches: [{target: {kind: Pod}, path: %s}]\n"
COMPONENT = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
OVERLAY = "resources: [pod.yaml]\ncomponents: [../part]\n"
FREE = "--load-restrictor LoadRestrictionsNone"


def pod(container):
    return (
        f"apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n  containers: [{{name: {container}, image: a}}]\n"
    )


@pytest.fixture
def patch(write):
    """A component's patch, which meets another container in each of two overlays."""
    write(
        {
            "part/kustomization.yaml": COMPONENT + USES % "p.yaml",
            "part/p.yaml": OP,
            "east/kustomization.yaml": OVERLAY,
            "east/pod.yaml": pod("shop"),
            "west/kustomization.yaml": OVERLAY,
            "west/pod.yaml": pod("kiosk"),
        }
    )
    return Path("part/p.yaml").resolve()


@pytest.mark.parametrize("has_git", [False, True])
@pytest.mark.parametrize(("where", "inputs"), [(".", "east"), ("east", "."), (".", "east/pod.yaml part/p.yaml")])
def test_a_guard_that_would_break_a_sibling_is_not_written(cli, patch, monkeypatch, has_git, where, inputs):
    if has_git:
        subprocess.run(["git", "init", "-q"], check=True)
    monkeypatch.chdir(where)
    done = cli(f"fix {inputs} --guard --write")
    assert done.status and "would break Pod/web in" in done.err and "west" in done.err
    assert patch.read_text() == OP


@pytest.mark.parametrize("inputs", ["east", ".", "east/pod.yaml part/p.yaml"])
def test_a_guard_that_holds_for_every_user_is_written(cli, write, patch, inputs):
    write({"west/pod.yaml": pod("shop")})
    assert cli(f"fix {inputs} --guard --write").status == 0 and "test" in patch.read_text()


@pytest.mark.parametrize("inputs", ["east", ".", "east/pod.yaml part/p.yaml"])
def test_a_fix_that_every_user_needs_is_written(cli, patch, inputs):
    patch.write_text(OP.replace("replace", "Replace"))
    assert cli(f"fix {inputs} --write").status == 0 and patch.read_text() == OP


@pytest.mark.parametrize("inputs", ["east", "."])
@pytest.mark.parametrize(
    ("west", "reason"),
    [
        (OVERLAY + "helmCharts: [{name: a}]\n", "Helm"),
        (OVERLAY.replace("pod.yaml", "'http://127.0.0.1:1/pod.yaml'"), "remote"),
        (OVERLAY.replace("pod.yaml", "gone.yaml"), "its build fails"),
        (OVERLAY + "images: [", "cannot be read"),
        ("resources: [pod.yaml]\n" + USES % "../part/p.yaml", FREE),
    ],
)
def test_a_user_that_cannot_be_examined_stops_the_edit(cli, write, patch, inputs, west, reason):
    write({"west/pod.yaml": pod("shop"), "west/kustomization.yaml": west})
    done = cli(f"fix {inputs} --guard --write --offline")
    assert done.status and "west uses the patch too, and is not examined" in done.err and reason in done.err
    assert patch.read_text() == OP


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_overlay_that_names_the_same_file_is_spared(cli, write, patch, link):
    write({"east/kustomization.yaml": "resources: [pod.yaml]\n" + USES % "p.yaml", "east/p.yaml": OP})
    write({"west/kustomization.yaml": "resources: [pod.yaml]\n" + USES % ("q.yaml" if link else "../east/p.yaml")})
    if link:
        link(os.path.abspath("east/p.yaml"), "west/q.yaml")
    assert "would break Pod/web in west" in cli(f"fix east --guard --write {FREE}").err
    assert cli(f"fix . --guard --write {FREE}").status == 1
    assert Path("east/p.yaml").read_text() == OP


def test_a_flux_file_that_adds_the_component_is_a_user(cli, write, patch):
    flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}\n"
    write({"west/kustomization.yaml": "resources: [pod.yaml]\n"})
    write({"flux.yaml": flux + "spec: {path: ./west, components: [../part]}\n"})
    assert "would break Pod/web in flux.yaml" in cli("fix east --guard --write").err and patch.read_text() == OP


def test_an_overlay_does_not_stop_a_fix_to_its_base(cli, write, patch):
    write({"west/kustomization.yaml": "resources: [../east]\nhelmCharts: [{name: a}]\n"})
    assert cli("fix east --guard --write").status == 0 and "test" in patch.read_text()


def test_an_inline_patch_is_still_known_after_a_save_has_moved_it(write, patch):
    entry = "- target: {kind: Pod}\n  patch: |-\n    " + OP
    write({"part/kustomization.yaml": COMPONENT + "patches:\n" + entry * 2})
    inputs = Inputs.of(Request(["east"]))
    session = inputs.open(inputs.choices[0])
    session.edit(0, "# why\n" + OP)
    assert save_unless_shared(session)
    session.edit(1, OP.replace("shop:2", "shop:3"))
    with pytest.raises(SharedPatchError, match="would change Pod/web in west"):
        save_unless_shared(session)


@pytest.mark.parametrize(
    "target",
    ["{group: a.example.org, name: '.*'}", "{group: a.example.org}", "{kind: Pod, namespace: a, name: 'w.*'}"],
)
def test_the_wildcard_target_of_a_component_is_a_note_and_stays(cli, write, patch, target):
    text = COMPONENT + f"patches:\n- target: {target}\n  path: p.yaml\n"
    write({"part/kustomization.yaml": text})
    findings = cli("check east --format json").json["findings"]
    assert [(each["rule"], each["severity"], each["fix"]) for each in findings] == [("empty-target", "note", None)]
    assert cli("fix . --write --unsafe-fixes").status == 0 and Path("part/kustomization.yaml").read_text() == text


def test_a_target_is_not_corrected_for_one_user_of_a_component(cli, write, patch):
    text = COMPONENT + "patches:\n- target: {kind: Pod, name: web, namespace: west}\n  path: p.yaml\n"
    write({"part/kustomization.yaml": text, "west/pod.yaml": pod("kiosk").replace("web", "web, namespace: west")})
    assert "also used by west" in cli("fix east --write --unsafe-fixes").err
    assert Path("part/kustomization.yaml").read_text() == text


def test_a_document_speaks_for_itself_in_a_build_and_for_no_other_object(cli, write, patch):
    doubtful = "- {op: remove, path: /spec/l/0}\n- {op: remove, path: /spec/l/1}\n"
    write({"east/pod.yaml": pod("shop") + "  l: [a, b, c]\n", "west/pod.yaml": pod("shop") + "  l: [d, e, f]\n"})
    patch.write_text(doubtful)
    command = "fix east/pod.yaml part/p.yaml --write --unsafe-fixes"
    assert "would change Pod/web in west" in cli(command).err and patch.read_text() == doubtful
    write({"west/kustomization.yaml": "resources: [pod.yaml]\n"})
    assert cli(command).status == 0 and patch.read_text() == doubtful.replace("l/1", "l/0")


def test_an_edit_on_a_document_is_saved_if_a_build_applies_the_patch_to_it_alone(write, patch):
    write({"west/kustomization.yaml": "resources: [pod.yaml]\n"})
    inputs = Inputs.of(Request(["east/pod.yaml", "part/p.yaml"]))
    session = inputs.open(inputs.choices[0])
    session.edit(0, OP.replace("shop:2", "shop:3"))
    assert save_unless_shared(session) and "shop:3" in patch.read_text()


def test_an_argo_application_with_several_sources_stops_an_edit_to_its_component(cli, write):
    thing = {"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "t"}}
    sources = [{"path": "b", "kustomize": {"components": ["../part"]}}]
    patch = "- {op: remove, path: /l/0}\n"
    write(
        {
            "a/kustomization.yaml": "resources: [t.yaml]\ncomponents: [../part]\n",
            "a/t.yaml": thing | {"l": ["x", "y"]},
            "b/kustomization.yaml": "resources: [t.yaml]\n",
            "b/t.yaml": thing | {"l": ["y", "x"]},
            "part/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml, target: {kind: Thing}}]\n",
            "part/p.yaml": patch,
            "app.yaml": {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "spec": {"sources": sources}},
        }
    )
    assert "would break Thing/t in app.yaml" in cli("fix a --guard --write").err
    assert Path("part/p.yaml").read_text() == patch
