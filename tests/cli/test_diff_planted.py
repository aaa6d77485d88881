"""Random edits to random builds. kustomize says what they change, and `diff --since` must say the same.

Every value is a word that is written once in the whole repository, so a value gives away the line that set it.
"""

import json
import random
import re
import shutil
import subprocess
from copy import deepcopy
from itertools import count
from pathlib import Path

import pytest
import yaml

from tests.cli.test_repository import git

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

OVERLAYS = ("dev", "prod", "canary")
BOXES = "/spec/template/spec/containers"
WORD = re.compile(r"\bw\d+\b")


def thing(kind, **members):
    version = "apps/v1" if kind == "Deployment" else "v1"
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "web"}} | members


class Repository:
    """A base, a component and three overlays, one of which builds on another."""

    def __init__(self, seed):
        self.rng, self._numbers = random.Random(seed), count(1)
        self.boxes = [self.box(), self.box()]
        self.data = {key: self.word() for key in ("a", "b", "c", "spare")}
        self.merge = {"a": self.word()}
        self.ops = {folder: [self.op() for _ in range(2)] for folder in ("extra", *OVERLAYS)}
        self.base = {"resources": ["web.yaml", "config.yaml"]}
        self.overlays = {name: self.overlay(name) for name in OVERLAYS}

    def word(self):
        return f"w{next(self._numbers)}"

    def variable(self):
        return {"name": self.word(), "value": self.word()}

    def box(self):
        return {"name": self.word(), "image": self.word(), "env": [self.variable(), self.variable()]}

    def op(self):
        box = f"{BOXES}/{self.rng.randrange(2)}"
        path, value = self.rng.choice(
            [
                (f"{box}/image", self.word()),
                (f"{box}/env/0/value", self.word()),
                (f"{box}/env/{self.rng.choice('0-')}", self.variable()),
                ("/spec/template/spec/hostname", self.word()),
            ]
        )
        return {"op": "add", "path": path, "value": value}

    def overlay(self, name):
        content = {
            "resources": ["../prod" if name == "canary" else "../base"],
            "patches": [{"path": "ops.yaml", "target": {"kind": "Deployment"}}],
        }
        if name == "prod":
            content["patches"].append({"path": "merge.yaml"})
        if name != "canary" and self.rng.random() < 0.5:
            content["components"] = ["../extra"]
        if self.rng.random() < 0.5:
            content["namePrefix"] = f"{name}-"
        if self.rng.random() < 0.5:
            content["namespace"] = self.word()
        if self.rng.random() < 0.5:
            content["commonAnnotations"] = {"team": self.word()}
        return content

    def files(self):
        component = {
            "apiVersion": "kustomize.config.k8s.io/v1alpha1",
            "kind": "Component",
            "patches": [{"path": "ops.yaml", "target": {"kind": "Deployment"}}],
        }
        files = {
            "base/kustomization.yaml": self.base,
            "base/web.yaml": thing("Deployment", spec={"template": {"spec": {"containers": self.boxes}}}),
            "base/config.yaml": thing("ConfigMap", data=self.data),
            "base/account.yaml": thing("ServiceAccount"),
            "extra/kustomization.yaml": component,
            "prod/merge.yaml": thing("ConfigMap", data=self.merge),
        }
        files |= {f"{name}/kustomization.yaml": content for name, content in self.overlays.items()}
        files |= {f"{name}/ops.yaml": ops for name, ops in self.ops.items()}
        return {name: yaml.safe_dump(content, sort_keys=False) for name, content in files.items()}


def change_an_image(repo):
    repo.rng.choice(repo.boxes)["image"] = repo.word()


def change_a_variable(repo):
    repo.rng.choice(repo.rng.choice(repo.boxes)["env"])["value"] = repo.word()


def insert_a_container(repo):
    repo.boxes.insert(repo.rng.randint(0, 2), repo.box())


def delete_a_variable(repo):
    variables = repo.rng.choice(repo.boxes)["env"]
    variables.remove(repo.rng.choice(variables))


def swap_the_containers(repo):
    repo.boxes.reverse()


def set_a_key(repo):
    repo.rng.choice([repo.data, repo.merge])[repo.rng.choice("abd")] = repo.word()


def remove_a_key_by_a_merge(repo):
    repo.merge["spare"] = None


def insert_an_op(repo):
    repo.ops[repo.rng.choice(list(repo.ops))].insert(repo.rng.randint(0, 1), repo.op())


def delete_an_op(repo):
    repo.ops[repo.rng.choice(list(repo.ops))].pop(repo.rng.randrange(2))


def set_a_namespace(repo):
    repo.overlays[repo.rng.choice(OVERLAYS)]["namespace"] = repo.word()


def set_an_annotation(repo):
    repo.overlays[repo.rng.choice(OVERLAYS)]["commonAnnotations"] = {"team": repo.word()}


def list_an_object(repo):
    repo.base["resources"].append("account.yaml")


EDITS = [
    change_an_image,
    change_a_variable,
    insert_a_container,
    delete_a_variable,
    swap_the_containers,
    set_a_key,
    remove_a_key_by_a_merge,
    insert_an_op,
    delete_an_op,
    set_a_namespace,
    set_an_annotation,
    list_an_object,
]


def built():
    """Return kustomize's objects for each folder that nothing builds on, by kind."""
    outputs = {name: subprocess.check_output(["kustomize", "build", name]) for name in ("dev", "canary")}
    return {name: {each["kind"]: each for each in yaml.safe_load_all(text)} for name, text in outputs.items()}


def keys_of(change):
    """Return the path from the folder's objects, so that an object that comes or goes is like any other value."""
    tokens = [token.replace("~1", "/").replace("~0", "~") for token in change["path"].split("/")[1:]]
    kind = change["case"].split("/")[0]
    return [kind, *(int(token) if token.isdigit() else token for token in tokens)]


def applied(objects, changes):
    """Apply the removals, whose paths are in the old objects, and then the rest, whose paths are in the new."""
    objects = deepcopy(objects)
    removals = sorted((change for change in changes if "new" not in change), key=keys_of, reverse=True)
    others = sorted((change for change in changes if "new" in change), key=keys_of)
    for change in removals + others:
        *way, last = keys_of(change)
        parent = objects
        for key in way:
            parent = parent[key]
        if "old" in change:
            assert parent.pop(last) == change["old"], change
        if "new" in change and isinstance(parent, list):
            parent.insert(last, deepcopy(change["new"]))
        elif "new" in change:
            assert last not in parent, change
            parent[last] = deepcopy(change["new"])
    return objects


def is_at_its_line(change, old_files):
    """Tell whether the line writes the new value, or removes the old one."""
    words = set(WORD.findall(json.dumps(change.get("new", change.get("old")))))
    if not change.get("file"):
        return False
    if "new" not in change and not change.get("line"):  # The line was deleted, so only its file is left to name.
        return not words.isdisjoint(WORD.findall(old_files[change["file"]]))
    lines = Path(change["file"]).read_text().splitlines()
    if change["path"] == "":
        return "account.yaml" in (Path(change["file"]).name, lines[change["line"] - 1].removeprefix("- "))
    if change["path"] == "/data/spare":
        return lines[change["line"] - 1].strip() == "spare: null"
    start = change["line"] - 1
    end = start + 1
    if lines[start].startswith("- op:"):  # An op may be named by its first line.
        end = next((number for number in range(end, len(lines)) if lines[number].startswith("- ")), len(lines))
    elif lines[start].endswith(":"):  # So may a mapping.
        end += 1
    return not words.isdisjoint(WORD.findall(" ".join(lines[start:end])))


@pytest.mark.parametrize("seed", range(len(EDITS)))
def test_each_edit_is_reported_at_its_line_for_the_overlays_that_it_reaches(cli, write, seed):
    repo = Repository(seed)
    old_files = repo.files()
    write(old_files)
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(*words)
    old = built()
    first = EDITS[seed % len(EDITS)]  # so that every kind of edit is met
    for edit in dict.fromkeys([first, *repo.rng.sample(EDITS, repo.rng.randint(0, 2))]):
        edit(repo)
    write(repo.files())
    new = built()

    done = cli("diff . --since HEAD --format json")
    changes = done.json["changes"]
    assert done.status == int(old != new)
    reached = {name for name in new if old[name] != new[name]}
    assert {name for change in changes for name in change["folders"]} == reached
    for name in reached:
        assert applied(old[name], [change for change in changes if name in change["folders"]]) == new[name]
    assert not [change for change in changes if change.get("old") == change.get("new")]
    assert not [change for change in changes if not is_at_its_line(change, old_files)]
