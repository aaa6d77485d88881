import json
import random
import shutil

import pytest

from jpdebug.case.tree import Tree
from jpdebug.engine.timeline import Timeline
from jpdebug.kustomize import probes as watching
from jpdebug.kustomize.build import Build
from jpdebug.kustomize.plan import Plan
from tests.kustomize.test_kustomize import built

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

SEEDS = [*range(9), 116]
DEPLOYMENT = """---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s, labels: {tier: a}, annotations: {tier: a}}
spec:
  replicas: 1
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec: {containers: [{name: app, image: 'shop:a'}]}
"""
SOURCE = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: values}\ndata: {a: a, b: b, c: c}\n"
OBJECTS = DEPLOYMENT % "web" + DEPLOYMENT % "web-api" + SOURCE
IMAGE = "spec.template.spec.containers.[name=app].image"
SINGLE = ("namespace", "namePrefix", "commonLabels", "commonAnnotations")


def builtin(kind, path, **settings):
    header = {"apiVersion": "builtin", "kind": kind, "metadata": {"name": kind.lower()}}
    return "---\n" + json.dumps(header | settings | {"fieldSpecs": [{"path": path, "create": True}]})


def replacement(key, path, **select):
    target = {"select": {"kind": "Deployment", **select}, "fieldPaths": [path]}
    target |= {"options": {"delimiter": ":", "index": 1}} if path == IMAGE else {}
    return {"source": {"kind": "ConfigMap", "fieldPath": f"data.{key}"}, "targets": [target]}


def random_steps(rng):
    """Some steps of one kustomization, in the order in which they run. Many write the same few fields."""

    def word():
        return rng.choice("abc")

    def any_replacement():
        path = rng.choice([IMAGE, "metadata.labels.tier", "metadata.annotations.tier"])
        return replacement(word(), path, **rng.choice([{}, {"name": "web"}, {"name": "web-api"}]))

    maps = ["metadata/labels", "spec/template/metadata/labels", "metadata/annotations"]
    steps = [
        ("namespace", word()),
        ("namePrefix", f"{word()}-"),
        ("labels", {"pairs": {"tier": word()}, rng.choice(["includeSelectors", "includeTemplates"]): word() == "a"}),
        ("commonLabels", {"tier": word()}),
        ("commonAnnotations", {"tier": word()}),
        ("replicas", {"name": rng.choice(["web", "web-api"]), "count": rng.randint(1, 3)}),
        ("images", {"name": "shop", "newTag": word()}),
        ("replacements", any_replacement()),
        ("replacements", any_replacement()),
        ("transformers", builtin("LabelTransformer", rng.choice(maps), labels={"tier": word()})),
        ("transformers", builtin("SuffixTransformer", "metadata/annotations/tier", suffix=word())),
    ]
    return [steps[index] for index in sorted(rng.sample(range(len(steps)), 4))]


def kustomization(resource, steps):
    """Its text, and the line of each step."""
    lines, places = [f"resources: [{resource}]"], []
    for field, entry in steps:
        if field not in SINGLE and f"{field}:" not in lines:
            lines.append(f"{field}:")
        lines.append(f"{field}: {json.dumps(entry)}" if field in SINGLE else f"- {json.dumps(entry)}")
        places.append(len(lines))
    return "\n".join(lines) + "\n", places


def write_layers(write, base, top):
    (base_text, base_lines), (top_text, top_lines) = kustomization("all.yaml", base), kustomization("../base", top)
    write({"base/all.yaml": OBJECTS, "base/kustomization.yaml": base_text, "top/kustomization.yaml": top_text})
    return [("base/kustomization.yaml", n) for n in base_lines] + [("top/kustomization.yaml", n) for n in top_lines]


def stages_of(folder, name):
    plan = Plan(Tree())
    plan.read_folder(str(folder / "top"))
    build = Build(plan, "top")
    [each_object] = [
        each_object for each_object in build.objects if each_object.header["metadata"]["name"].endswith(name)
    ]
    case = build.case(each_object)
    return case.document, case.stages


def told(folder, name):
    """Each step of an object's history: its place, and the object after it."""
    state, stages = stages_of(folder, name)
    for stage in stages:
        ops = stage.ops(state)
        state = Timeline(state, ops).result
        yield (ops[0].file, ops[0].line), state


@pytest.mark.parametrize("seed", SEEDS)
def test_each_step_does_what_kustomize_does_when_the_build_ends_there(write, folder, seed):
    rng = random.Random(seed)
    base, top = random_steps(rng), random_steps(rng)
    outputs = []
    for count in range(len(base) + len(top) + 1):
        places = write_layers(write, base[:count], top[: max(count - len(base), 0)])
        outputs.append(built("top"))
    for name in ("web", "web-api"):
        states = [next(each for each in output if each["metadata"]["name"].endswith(name)) for output in outputs]
        expected = [(place, new) for place, old, new in zip(places, states, states[1:], strict=False) if old != new]
        assert list(told(folder, name)) == expected


def test_steps_that_leave_no_doubt_need_no_further_build(write, folder, monkeypatch):
    monkeypatch.setattr(watching.Watch, "stopped_at", lambda *_: pytest.fail("kustomize was asked"))

    def steps(word, count):
        return [
            ("namespace", word),
            ("namePrefix", f"{word}-"),
            ("commonLabels", {"tier": word}),
            ("replicas", {"name": "web", "count": count}),
            ("images", {"name": "shop", "newTag": word}),
        ]

    last = ("replacements", replacement("b", "metadata.annotations.tier"))
    places = write_layers(write, steps("b", 2), [*steps("c", 3), last])
    assert [place for place, _ in told(folder, "web")] == places


def test_steps_that_kustomize_cannot_tell_apart_are_all_named_and_get_no_line(write, folder, monkeypatch):
    monkeypatch.setattr(watching.Watch, "stopped_at", lambda *_: [])
    write_layers(write, *([("replacements", replacement(key, IMAGE))] for key in "bc"))
    [stage] = stages_of(folder, "web")[1]
    assert stage.name == "one of replacements in base/kustomization.yaml:3, replacements in top/kustomization.yaml:3"
    assert [op.line for op in stage.written] == [None]


def test_a_generated_object_is_found_in_the_middle_of_its_build(write, folder):
    def step(path):
        return "replacements", {"source": {"kind": "Deployment", "name": "web", "fieldPath": path}, "targets": [target]}

    target = {"select": {"name": "made"}, "fieldPaths": ["data.key"]}
    write_layers(write, [], [])
    text, lines = kustomization("../base", [("namePrefix", "p-"), step("kind"), step("apiVersion")])
    write({"top/kustomization.yaml": text + "configMapGenerator: [{name: made, literals: [key=first]}]"})
    name = next(each for each in built("top") if "made" in each["metadata"]["name"])["metadata"]["name"]
    history = [(line, state["data"]["key"]) for (_, line), state in told(folder, name)]
    assert history == list(zip([*lines, None], ["first", "Deployment", "apps/v1", "apps/v1"], strict=True))


def test_a_replacement_that_renames_an_item_does_not_remove_it(write, folder):
    write_layers(write, [], [("replacements", replacement("b", "spec.template.spec.containers.0.name"))])
    [stage] = stages_of(folder, "web")[1]
    assert [op.raw for op in stage.written] == [
        {"op": "replace", "path": "/spec/template/spec/containers/0/name", "value": "b"}
    ]


def test_an_annotation_that_becomes_text_is_still_the_work_of_its_op(cli, write):
    patch = "- {op: test, path: /kind, value: Deployment}\n- {op: add, path: /metadata/annotations/scrape, value: true}"
    listed = "resources: [objects.yaml]\npatches: [{path: ops.yaml, target: {name: web}}]"
    write({"top/objects.yaml": OBJECTS, "top/ops.yaml": patch, "top/kustomization.yaml": listed})
    report = cli("check top --format json").json
    assert [(each["new"], each["file"], each["line"]) for each in report["changes"]] == [("true", "top/ops.yaml", 2)]
    assert "no-effect" not in [each["rule"] for each in report["findings"]]
    answer = cli("why scrape top").out
    assert "turned into text" in answer and "overwritten" not in answer


def test_an_entry_that_cannot_be_decoded_is_named_beside_a_merge_patch(cli, write):
    merge = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 2}"
    listed = "resources: [objects.yaml]\npatches: [{path: merge.yaml}]\nimages:\n- {name: shop, newTag: 1.20}"
    write({"top/objects.yaml": OBJECTS, "top/merge.yaml": merge, "top/kustomization.yaml": listed})
    [error] = cli("check top --format json").json["findings"]
    assert error["line"] == 4 and "put it in quotes" in error["message"]
