"""Random edits to random builds. kustomize says what they change, and `diff --since` must say the same.

Every value is a word that is written once in the whole repository, so a value gives away the line that set it.
"""

import json
import random
import re
import shutil
import subprocess
from copy import deepcopy
from functools import reduce
from itertools import count, takewhile
from operator import getitem, itemgetter

import pytest
import yaml

from tests.cli.test_repository import git

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

SEEDS = 8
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
        if name == "dev" or (name == "prod" and self.rng.random() < 0.5):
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
    """Return kustomize's objects for each overlay, by kind."""
    outputs = {name: subprocess.check_output(["kustomize", "build", name]) for name in OVERLAYS}
    return {name: {each["kind"]: each for each in yaml.safe_load_all(text)} for name, text in outputs.items()}


def keys_of(change):
    """Return the path from the folder's objects, so that an object that comes or goes is like any other value."""
    tokens = [token.replace("~1", "/").replace("~0", "~") for token in change["path"].split("/")[1:]]
    kind = change["case"].split("/")[0]
    return [kind, *(int(token) if token.isdigit() else token for token in tokens)]


def nodes_of(value, keys=()):
    yield list(keys), value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from nodes_of(value[key], (*keys, key))


def applied(objects, changes):
    """Take out what is lost or moves, by its path in the old objects. Then put in the rest, by its path in the new."""
    outs = [(keys_of(change), change) for change in changes if change["kind"] == "lost"]
    for change in changes:
        if change["kind"] == "moved":
            outs.append((next(keys for keys, node in nodes_of(objects) if node == change["old"]), change))
    objects, moving = deepcopy(objects), {}
    for (*way, last), change in sorted(outs, key=itemgetter(0), reverse=True):
        node = reduce(getitem, way, objects).pop(last)
        if change["kind"] == "moved":
            moving[id(change)] = node
        else:
            assert node == change["old"], change
    for change in sorted((change for change in changes if change["kind"] != "lost"), key=keys_of):
        *way, last = keys_of(change)
        parent = reduce(getitem, way, objects)
        if change["kind"] == "edited":
            assert parent.pop(last) == change["old"] != change["new"], change
        node = moving.get(id(change), deepcopy(change["new"]))
        if isinstance(parent, list):
            parent.insert(last, node)
        else:
            assert last not in parent, change
            parent[last] = node
    return objects


def written_at(text, line):
    """Return the words on a line. An op or a mapping may be named by its first line."""
    first, *rest = text.splitlines()[line - 1 :]
    if first.startswith("- op:"):
        return WORD.findall(" ".join(takewhile(lambda each: not each.startswith("- "), rest)))
    if first.endswith(":"):
        return WORD.findall(rest[0])
    return WORD.findall(first)


def is_at_its_line(change, old_files, new_files):
    """Tell whether the line writes the new value or removes the old. If none removes it, its old line must be named."""
    words = set(WORD.findall(json.dumps(change.get("new", change.get("old")))))
    file, line = change["file"], change["line"]
    if change["path"] == "":
        return (file, line) == ("base/account.yaml", 1)
    if change["path"] == "/data/spare":
        return new_files[file].splitlines()[line - 1].strip() == "spare: null"
    if change["kind"] == "lost":
        old_file, old_line = re.search(r"(\S+\.yaml):(\d+)", change["note"]).groups()
        return not words.isdisjoint(written_at(old_files[old_file], int(old_line)))
    return bool(file and line) and not words.isdisjoint(written_at(new_files[file], line))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_each_edit_is_reported_at_its_line_for_the_overlays_that_it_reaches(cli, write, seed):
    repo = Repository(seed)
    old_files = repo.files()
    write(old_files)
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(*words)
    old = built()
    own = EDITS[seed % SEEDS :: SEEDS]  # so that every kind of edit is met
    for edit in dict.fromkeys([*own, *repo.rng.sample(EDITS, repo.rng.randint(0, 2))]):
        edit(repo)
    new_files = repo.files()
    write(new_files)
    new = built()

    done = cli("diff . --since HEAD --format json")
    changes = done.json["changes"]
    assert done.status == int(old != new)
    reached = {name for name in new if old[name] != new[name]}
    assert {name for change in changes for name in change["folders"]} == reached
    for name in reached:
        assert applied(old[name], [change for change in changes if name in change["folders"]]) == new[name]
    assert not [change for change in changes if not is_at_its_line(change, old_files, new_files)]
