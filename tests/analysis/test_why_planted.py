"""Random builds get one planted value and one planted mishap each, and `why` must name their lines.

A comment marks each line that `why` may name: `kept` for the value, `lost` for the write that goes wrong, and `culprit`
for the step that is to blame.
"""

import random
import shutil
from pathlib import Path
from textwrap import indent

import pytest
import yaml

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

POD = "/spec/template/spec"
WEB = "{kind: Deployment, name: web}"
BASE = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s}
spec:
  selector: {matchLabels: {tier: shop}}
  template:
    metadata: {labels: {tier: shop}}
    spec:
      containers:
      - {name: proxy, image: "proxy:1", env: [{name: PORT, value: http}]}
      - {name: app, image: "app:1", env: [{name: HOME, value: /srv}, {name: LANG, value: C}]}
"""


class RandomBuild:
    """A base and the overlays and components above it. Patches are added in the order in which they run."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.files = {"base/all.yaml": BASE % "web" + "---\n" + BASE % "worker"}
        self.layers = {"base": "resources: [all.yaml]\n"}
        self.folder = self.top = "base"
        self.env = {"proxy": ["PORT"], "app": ["HOME", "LANG"]}
        """The containers of web and their variables, both in order."""
        self.count = 0

    def fresh(self, word):
        self.count += 1
        return f"{word}{self.count}"

    def add_layer(self):
        if self.folder != self.top:  # leave the component, whose overlay's own patches come next
            self.folder = self.top
            return
        overlay = self.fresh("overlay")
        self.layers[overlay] = f"resources: [../{self.top}]\n"
        self.layers[overlay] += self.rng.choice(["", "namespace: shop\n", "commonAnnotations: {team: red}\n"])
        self.folder = self.top = overlay
        if self.rng.random() < 0.4:
            self.folder = self.fresh("component")
            self.layers[overlay] += f"components: [../{self.folder}]\n"
            self.layers[self.folder] = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"

    def add_patch(self, text, target=WEB):
        """Put a patch in a file or inline. With no target, it goes in a file that nothing lists."""
        name = self.rng.choice(["", "patches/"]) + self.fresh("patch") + ".yaml"
        if target is None or self.rng.random() < 0.6:
            self.files[f"{self.folder}/{name}"] = text
            entry = f"  path: {name}\n"
        else:
            entry = "  patch: |\n" + indent(text, "    ")
        if target:
            if "patches:" not in self.layers[self.folder]:
                self.layers[self.folder] += "patches:\n"
            self.layers[self.folder] += f"- target: {target}\n{entry}"

    def item(self, value, mark):
        """Spell one item of a list, on one line or on several."""
        text = yaml.safe_dump(value, default_flow_style=self.rng.random() < 0.5, sort_keys=False, width=200)
        lines = indent(text, "  ").replace("  ", "- ", 1).splitlines()
        return "".join(f"{line}  # {mark}\n" for line in lines)

    def op(self, kind, path, mark, **members):
        return self.item({"op": kind, "path": path} | members, mark)

    def merge(self, container, variable, mark):
        header = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"
        pod = f"containers:\n- name: {container}\n  env:\n" + indent(self.item(variable, mark), "  ")
        return header + "spec:\n  template:\n    spec:\n" + indent(pod, " " * 6)

    def path(self, container, name=None):
        env = f"{POD}/containers/{list(self.env).index(container)}/env"
        return f"{env}/{self.env[container].index(name)}" if name else env

    def setting(self, name, value, mark, container="app"):
        """Return a patch that sets a variable, and the order of containers and variables after it."""
        names, variable = self.env[container], {"name": name, "value": value}
        if self.rng.random() < 0.4:  # kustomize puts what a merge patch names first
            first = {container: [name, *(other for other in names if other != name)]}
            return self.merge(container, variable, mark), first | self.env | first
        if name in names:
            return self.op("replace", f"{self.path(container, name)}/value", mark, value=value), self.env
        index = self.rng.randint(0, len(names))
        after = self.env | {container: [*names[:index], name, *names[index:]]}
        return self.op("add", f"{self.path(container)}/{index}", mark, value=variable), after

    def set(self, name, value, mark, container="app"):
        text, self.env = self.setting(name, value, mark, container)
        self.add_patch(text)

    def add_noise(self):
        """Add layers, and patches that shift the containers and the variables."""
        for _ in range(self.rng.randint(1, 3)):
            roll = self.rng.random()
            if roll < 0.45:
                self.add_layer()
            elif roll < 0.65:
                name = self.fresh("side")
                container = {"name": name, "image": "side:1", "env": [{"name": "PORT", "value": "grpc"}]}
                self.add_patch(self.op("add", f"{POD}/containers/0", "noise", value=container))
                self.env = {name: ["PORT"]} | self.env
            else:
                self.set(self.fresh("EXTRA"), "on-call", "noise", self.rng.choice(["app", "proxy"]))

    def all_files(self):
        for folder, text in self.layers.items():
            if text.endswith("Component\n"):
                self.layers[folder] += "commonAnnotations: {component: used}\n"
        return self.files | {f"{folder}/kustomization.yaml": text for folder, text in self.layers.items()}


def overwritten(build):
    build.set("MODE", "wanted", "lost")
    build.add_noise()
    build.set("MODE", "other", "culprit")


def removed_itself(build):
    build.set("MODE", "wanted", "lost")
    build.add_noise()
    build.add_patch(build.op("remove", build.path("app", "MODE"), "culprit"))
    build.env["app"].remove("MODE")


def removed_with_its_list(build):
    build.set("MODE", "wanted", "lost")
    build.add_noise()
    kind = build.rng.choice(["add", "replace"])
    build.add_patch(build.op(kind, build.path("app"), "culprit", value=[{"name": "ONLY", "value": "one"}]))
    build.env["app"] = ["ONLY"]


def in_another_container(build):
    build.set("MODE", "wanted", "lost", "proxy")


def with_a_wrong_target(build):
    targets = ["{name: wbe}", "{kind: StatefulSet}", "{name: web, namespace: other}", "{labelSelector: no=such}"]
    build.add_patch(build.setting("MODE", "wanted", "lost")[0], build.rng.choice(targets))


def in_an_unlisted_file(build):
    build.add_patch(build.setting("MODE", "wanted", "lost")[0], None)


def in_a_failing_op(build):
    build.add_patch(build.op("add", f"{build.path('app')}/99", "lost", value={"name": "MODE", "value": "wanted"}))


def after_a_failing_op(build):
    write = build.op("add", f"{build.path('app')}/-", "lost", value={"name": "MODE", "value": "wanted"})
    build.add_patch(build.op("remove", "/spec/absent", "noise") + write)


def after_a_failing_patch(build):
    build.add_patch(build.op("remove", "/spec/absent", "noise"))
    build.add_noise()
    build.set("MODE", "wanted", "lost")


def in_a_second_document(build):
    write = build.op("add", f"{build.path('app')}/-", "lost", value={"name": "MODE", "value": "wanted"})
    build.add_patch(build.op("add", "/spec/paused", "noise", value=False) + "---\n" + write)


MISHAPS = {
    overwritten: "overwritten",
    removed_itself: "removed",
    removed_with_its_list: "removed",
    in_another_container: "elsewhere",
    with_a_wrong_target: "no-target",
    in_an_unlisted_file: "not-listed",
    in_a_failing_op: "failed",
    after_a_failing_op: "failed",
    after_a_failing_patch: "failed",
    in_a_second_document: "ignored",
}


def mark_at(place):
    return Path(place["file"]).read_text().splitlines()[place["line"] - 1].partition("# ")[2]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("mishap", MISHAPS)
def test_why_names_the_planted_lines(cli, write, mishap, seed):
    build, reason = RandomBuild(f"{mishap.__name__} {seed}"), MISHAPS[mishap]
    build.add_layer()
    build.add_noise()
    build.set("OWNER", "planted", "kept", "proxy")
    build.add_noise()
    mishap(build)
    build.add_noise()
    write(build.all_files())

    lost = cli("why app.env.MODE=wanted --format json", build.top)
    assert lost.status == 1, lost.err
    assert [(each["reason"], mark_at(each)) for each in lost.json["attempts"]] == [(reason, "lost")]
    if reason in ("overwritten", "removed"):
        assert mark_at(lost.json["attempts"][0]["by"]) == "culprit"

    kept = cli("why OWNER=planted --format json", build.top)
    if reason == "failed":
        assert (kept.status, kept.json["answers"]) == (1, [])
    else:
        assert (kept.status, kept.json["attempts"]) == (0, [])
        assert [(each["value"], mark_at(each["set_by"])) for each in kept.json["answers"]] == [("planted", "kept")]
