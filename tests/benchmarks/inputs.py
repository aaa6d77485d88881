"""Seeded inputs, written once into a folder as NAME/doc and NAME/patch."""

import json
import random
import subprocess

from jpdebug.engine.machine import Machine
from jpdebug.model.operation import Operation
from jpdebug.text.writer import dump

HEADER = {"apiVersion": "example.com/v1", "kind": "Inventory", "metadata": {"name": "benchmark"}}


def record(rng, number):
    return {
        "name": f"record-{number}",
        "active": rng.random() < 0.5,
        "score": round(rng.random() * 100, 2),
        "tags": [f"tag-{n}" for n in rng.sample(range(500), 4)],
        "owner": {"team": f"team-{rng.randrange(40)}", "contact": {"email": f"u{number}@example.org", "room": 7}},
        "ports": [{"name": f"p{n}", "port": rng.randrange(1024, 9999), "protocol": "TCP"} for n in range(3)],
    }


def mixed_op(rng, items, number):
    index = rng.randrange(len(items))
    item, at = items[index], f"/records/{index}"
    ports, roll = item["ports"], rng.random()
    if roll < 0.30:
        return {"op": "replace", "path": f"{at}/score", "value": number}
    if roll < 0.45:
        return {"op": "add", "path": f"{at}/owner/note{number}", "value": {"text": f"note {number}"}}
    if roll < 0.60 or len(ports) < 2:
        return {"op": "add", "path": f"{at}/tags/{rng.choice(['-', 0, 2])}", "value": f"new-{number}"}
    if roll < 0.72:
        return {"op": "remove", "path": f"{at}/ports/{rng.randrange(len(ports))}"}
    if roll < 0.80:
        return {"op": "move", "from": f"{at}/ports/0", "path": f"{at}/ports/1"}
    if roll < 0.88:
        return {"op": "copy", "from": f"{at}/owner/contact", "path": f"{at}/contact{number}"}
    if roll < 0.98:
        return {"op": "test", "path": f"{at}/name", "value": item["name"]}
    return {"op": "remove", "path": at} if roll < 0.99 else {"op": "add", "path": at, "value": record(rng, -number)}


def records(rng, count, ops):
    doc = HEADER | {"records": [record(rng, number) for number in range(count)]}
    machine, patch = Machine(doc), []
    for number in range(ops):
        patch.append(mixed_op(rng, machine.draft.root["records"], number))
        assert machine.apply(Operation(patch[-1])).failure is None
    return doc, patch


def array(rng):
    patch = []
    for number in range(5_000):
        patch.append({"op": "remove", "path": f"/records/{rng.randrange(100_000)}"})
        patch.append({"op": "add", "path": f"/records/{rng.randrange(99_999)}", "value": -number})
    return HEADER | {"records": list(range(100_000))}, patch


def keys(rng):
    patch = []
    for number, key in enumerate(rng.sample(range(100_000), 10_000)):
        kind = ("replace", "remove", "add")[number % 3]
        patch.append({"op": kind, "path": f"/records/{'new' if kind == 'add' else 'key'}{key}", "value": number})
    return HEADER | {"records": {f"key{number}": number for number in range(100_000)}}, patch


def findings(rng):
    """Thousands of warnings of several kinds, each with a fix."""
    doc, _ = records(rng, 3_000, 0)
    patch = []
    for index in range(3_000):
        at = f"/records/{index}"
        patch += [
            [{"op": "remove", "path": f"{at}/ports/0"}, {"op": "remove", "path": f"{at}/ports/1"}],
            [{"op": "add", "path": f"{at}/owner", "value": {"site": "east"}}],
            [{"op": "replace", "path": f"{at}/score", "value": "4"}],
        ][index % 3]
    return doc, patch


MAKERS = {
    "small": lambda rng: records(rng, 15, 10),
    "tenth": lambda rng: records(rng, 3_000, 1_000),
    "large": lambda rng: records(rng, 30_000, 10_000),
    "huge": lambda rng: records(rng, 150_000, 1),
    "array": array,
    "keys": keys,
    "appends": lambda rng: (
        HEADER | {"records": []},
        [{"op": "add", "path": "/records/-", "value": n} for n in range(100_000)],
    ),
    "yaml": lambda rng: records(rng, 14_000, 100),
    "findings": findings,
}


def write_all(folder, seed):
    for name, make in MAKERS.items():
        if (folder / name).exists():
            continue
        doc, patch = make(random.Random(seed))
        (folder / name).mkdir(parents=True)
        texts = {"doc": doc, "patch": patch}
        if name in ("small", "tenth", "large"):
            machine = Machine(doc)
            for op in patch:
                machine.apply(Operation(op))
            texts |= {"result": machine.draft.root, "failing": [*patch, {"op": "remove", "path": "/records/0/none"}]}
        for file, value in texts.items():
            data = dump(value, "yaml") if name == "yaml" else json.dumps(value, separators=(",", ":")).encode()
            (folder / name / file).write_bytes(data)
    _write_overlay(folder / "overlay", 100)
    _write_overlay(folder / "wide", 500)
    for count in (10, 100):
        _write_merges(folder / f"merges{count}", count)
    for bases in (3, 30):
        _write_repository(folder / f"json{bases}", bases, merges=False)
        _write_repository(folder / f"mixed{bases}", bases, merges=True)


def _write_merges(folder, count):
    """One build, in which each Deployment has a strategic merge patch of its own."""
    folder.mkdir(exist_ok=True)
    headers = [f"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web{number}\n" for number in range(count)]
    (folder / "all.yaml").write_text("---\n".join(f"{header}spec:\n  replicas: 1\n" for header in headers))
    patches = [{"patch": f"{header}spec:\n  replicas: 3\n"} for header in headers]
    (folder / "kustomization.yaml").write_bytes(dump({"resources": ["all.yaml"], "patches": patches}, "yaml"))


def _write_repository(folder, bases, *, merges):
    """Four overlays to a base, committed; then the first base gains a container."""
    if folder.exists():
        return

    def write_base(name, *containers):
        pod = {"containers": [{"name": each, "image": f"{each}:1", "args": ["--port=80"]} for each in containers]}
        deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"template": {"spec": pod}}}
        service = {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"port": 80}]}}
        texts = [dump(each | {"metadata": {"name": "web"}}, "yaml") for each in (deployment, service)]
        (folder / name / "base").mkdir(parents=True, exist_ok=True)
        (folder / name / "base/web.yaml").write_bytes(b"---\n".join(texts))
        (folder / name / "base/kustomization.yaml").write_text("resources: [web.yaml]\n")

    for name in (f"app{number}" for number in range(bases)):
        write_base(name, "web", "logs")
        for stage in ("dev", "test", "staging", "prod"):
            (overlay := folder / name / "overlays" / stage).mkdir(parents=True)
            patches = "patches:\n- {path: ops.yaml, target: {kind: Deployment}}\n"
            if merges:  # for which kustomize loads its schemas, and takes ten times as long
                patches += "- path: replicas.yaml\n"
                header = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n"
                (overlay / "replicas.yaml").write_text(f"{header}spec:\n  replicas: 3\n")
            (overlay / "kustomization.yaml").write_text(f"resources: [../../base]\nnamespace: {stage}\n{patches}")
            path = "/spec/template/spec/containers/0/image"
            (overlay / "ops.yaml").write_text(f"- op: replace\n  path: {path}\n  value: web:{stage}\n")
    for words in ("init", "add .", "-c user.name=t -c user.email=t@example.com commit -m first"):
        subprocess.run(["git", *words.split()], cwd=folder, check=True, capture_output=True)
    write_base("app0", "mesh", "web", "logs")


def _write_overlay(folder, count):
    """Only the first 100 objects get a patch, so `check` skips the rest and `why` may not."""
    folder.mkdir(exist_ok=True)
    rng = random.Random(0)
    objects = [HEADER | {"metadata": {"name": f"o{n}"}, "spec": record(rng, n)} for n in range(count)]
    (folder / "base").mkdir(exist_ok=True)
    (folder / "base/all.yaml").write_bytes(b"---\n".join(dump(each, "yaml") for each in objects))
    (folder / "base/kustomization.yaml").write_text("resources: [all.yaml]\n")
    patch = "- op: replace\n  path: /spec/score\n  value: 1\n- op: remove\n  path: /spec/ports/1\n"
    patches = [{"target": {"name": f"o{n}"}, "patch": patch} for n in range(100)]
    (folder / "kustomization.yaml").write_bytes(dump({"resources": ["base"], "patches": patches}, "yaml"))
