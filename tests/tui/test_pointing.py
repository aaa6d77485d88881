import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from textual.events import Paste

from jpdebug.case.request import Request
from jpdebug.session import Inputs
from jpdebug.shared_patches import save_unless_shared
from tests.support.app import on_files, piloted
from tests.support.pointing import point

pytestmark = pytest.mark.skipif(not (shutil.which("kubectl") and shutil.which("kustomize")), reason="needs both tools")
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  template:
    spec:
      containers:
      - {name: debug, image: "busybox:1"}
      - {name: proxy, image: "proxy:1"}
      - {name: app, image: "app:1", args: [-a]}
"""
CONTAINERS = "/spec/template/spec/containers"


def output_of(*command):
    return list(yaml.safe_load_all(subprocess.run(command, capture_output=True, check=True).stdout))


@pytest.mark.parametrize("name", ["ops.yaml", "ops.json"])
@piloted
async def test_five_ops_written_by_keys_alone_apply_in_kubectl(write, monkeypatch, name):
    monkeypatch.setenv("KUBECONFIG", "/dev/null")
    write({"web.yaml": DEPLOYMENT})
    async with on_files("web.yaml", may_begin=True) as user:
        await user.sees("Point at a node")
        await user.type(f"/{CONTAINERS}/2/image\nr")
        await user.press("tab", "backspace", "2")
        await user.sees(f'test {CONTAINERS}/2/name "app"', f'replace {CONTAINERS}/2/image "app:2"')
        await user.type(f"\n[[/{CONTAINERS}/0\nd")
        await user.sees("2 later ops repointed")
        await user.type(f"/{CONTAINERS}/1\nM0\n//spec/replicas\nr3\n//metadata\nAlabels: a.io/b: 1\n")
        await user.type("//spec\ndu")
        await user.press("ctrl+r", "ctrl+s", "ctrl+u")
        await user.type(f"{name}\n")
        await user.sees(f"Saved {name}")
    text = Path(name).read_text()
    assert text.startswith("[" if name.endswith("json") else "- op:")
    assert sum(op["op"] != "test" for op in yaml.safe_load(text)) == 5
    wanted = yaml.safe_load(DEPLOYMENT)
    wanted["metadata"]["labels"], wanted["spec"]["replicas"] = {"a.io/b": "1"}, 3
    _, proxy, app = wanted["spec"]["template"]["spec"]["containers"]
    wanted["spec"]["template"]["spec"]["containers"] = [app | {"image": "app:2"}, proxy]
    command = f"kubectl patch --local -f web.yaml --type json --patch-file {name} -o yaml"
    assert output_of(*command.split()) == [wanted]


@piloted
async def test_a_new_patch_never_takes_the_place_of_a_file_and_goes_on_after_saving(write):
    write({"doc.json": '{"a": 1, "b": 2}', "patch.json": "mine"})
    async with on_files("doc.json", may_begin=True) as user:
        await user.type("//a\nd")
        await user.press("ctrl+s", "enter")
        await user.sees("File exists")
        await user.press("ctrl+u", *"p.json", "enter", "u", *"//b", "enter", "d", "ctrl+s")
        assert json.loads(Path("p.json").read_text()) == [{"op": "remove", "path": "/b"}]
        write({"doc.json": '{"b": 2, "fresh": 3}'})
        await user.sees("fresh", "op 1/1")
    assert Path("patch.json").read_text() == "mine"


@piloted
async def test_several_objects_alone_get_the_picker(write):
    write({"all.yaml": DEPLOYMENT + "---\n" + DEPLOYMENT.replace("web", "api")})
    async with on_files("all.yaml", may_begin=True) as user:
        await user.sees("Deployment/web", "Deployment/api")


def overlay(write, text):
    write(
        {
            "base/kustomization.yaml": "resources: [all.yaml]\nnamePrefix: b-\n",
            "base/all.yaml": DEPLOYMENT + "---\n" + DEPLOYMENT.replace("web", "api"),
            "prod/kustomization.yaml": text,
        }
    )
    inputs = Inputs.of(Request(["prod"], select="Deployment/web", offline=True))
    return inputs.open(inputs.choices[0])


HEAD = "# prod\nresources: [../base]\nnamePrefix: p-\n"
SHARED = "- target: {kind: Deployment}\n  patch: |-\n    - {op: replace, path: /spec/replicas, value: 2}\n"


@pytest.mark.parametrize(
    "text",
    [
        HEAD,
        HEAD.rstrip(),
        HEAD.replace("\n", "\r\n"),
        HEAD + "patches: [] # none yet\nnamespace: n1\n",
        HEAD + "patches:\nnamespace: n1\n",
        HEAD + "patches:",
        HEAD + "patches:\n" + SHARED + "\n# last\nnamespace: n1\n",
        HEAD + "patches:\n  - patch: |\n      {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}",
        '{"resources": ["../base"]}',
    ],
)
def test_a_new_entry_builds_as_shown_and_keeps_the_rest_of_the_file(write, text):
    session, file = overlay(write, text), Path("prod/kustomization.yaml")
    original, before = file.read_bytes(), output_of("kustomize", "build", "prod")
    point(session, 0, f"{CONTAINERS}/0", "remove")
    point(session, len(session.run.timeline.ops), "/metadata", "add", "annotations: a.io/b: 1")
    save_unless_shared(session)
    api, web = output_of("kustomize", "build", "prod")
    assert (api, web) == (before[0], session.run.result)
    assert [each["name"] for each in web["spec"]["template"]["spec"]["containers"]] == ["proxy", "app"]
    assert web["metadata"]["annotations"] == {"a.io/b": "1"}
    assert file.read_text().count("b-web") == 1
    assert [line for line in text.splitlines() if "#" in line and line[line.index("#") :] not in file.read_text()] == []
    assert session.undo() and session.undo()
    save_unless_shared(session)
    assert file.read_bytes() == original


def test_an_overlays_own_patch_takes_the_op(write):
    own = "patches:\n- target: {name: web}\n  patch: |-\n    # no proxy\n"
    own += f"    - op: remove\n      path: {CONTAINERS}/1\n"
    session = overlay(write, HEAD + own)
    point(session, 1, f"{CONTAINERS}/0", "remove")
    save_unless_shared(session)
    text = Path("prod/kustomization.yaml").read_text()
    assert (text.count("target"), text.count("# no proxy")) == (1, 1)
    containers = output_of("kustomize", "build", "prod")[1]["spec"]["template"]["spec"]["containers"]
    assert [each["name"] for each in containers] == ["app"]


@piloted
async def test_an_op_that_a_transformer_undoes_is_told(write):
    overlay(write, HEAD + "images: [{name: app, newTag: '9'}]\n")
    async with on_files("prod", select="Deployment/web", offline=True) as user:
        await user.type(f"/{CONTAINERS}/2/image\nrapp:2\n")
        await user.sees("overwrites what op 3 writes")


def test_a_file_that_two_entries_use_is_left_alone(write):
    shared = "- {op: replace, path: /spec/replicas, value: 2}\n"
    write({"prod/p.yaml": shared})
    entries = "patches:\n- {path: p.yaml, target: {name: api}}\n- {path: p.yaml, target: {name: web}}\n"
    session = overlay(write, HEAD + entries)
    point(session, 2, "/spec/replicas", "replace", "3")
    save_unless_shared(session)
    assert Path("prod/p.yaml").read_text() == shared
    assert [each["spec"]["replicas"] for each in output_of("kustomize", "build", "prod")] == [2, 3]


def test_fix_compiles_a_name_into_a_guarded_index_in_an_overlay(write, cli):
    op = f"{{op: replace, path: {CONTAINERS}/name=app/image, value: 'app:2'}}"
    overlay(write, HEAD + f"patches:\n- target: {{name: web}}\n  patch: |-\n    - {op}\n")
    assert cli("fix prod --write --offline").status == 0
    assert f'"{CONTAINERS}/2/name", "value": "app"' in Path("prod/kustomization.yaml").read_text()
    assert output_of("kustomize", "build", "prod")[1]["spec"]["template"]["spec"]["containers"][2]["image"] == "app:2"


@piloted
async def test_the_prompt_edits_and_takes_pasted_lines(write):
    write({"doc.json": {"a": "one two", "b": "x"}})
    async with on_files("doc.json", may_begin=True) as user:
        await user.type("//a\nr")
        await user.press("tab", "ctrl+w", "3", "home", "delete", "right", "!", "enter")
        await user.type("//b\nr")
        user.app.screen.post_message(Paste("first\r  second\r"))
        await user.press("enter", "ctrl+s")
        await user.type("ops.json\n")
        await user.sees("Saved ops.json")
    assert [op["value"] for op in json.loads(Path("ops.json").read_text())] == ["n!e 3", "first\n  second\n"]
