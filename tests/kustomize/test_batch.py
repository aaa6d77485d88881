import json
import random
import signal
import tempfile
import threading
import time
from contextvars import copy_context
from functools import partial

import pytest

from jpdebug.case.request import Request
from jpdebug.case.tree import Tree
from jpdebug.kustomize import batch
from jpdebug.kustomize.turns import in_turns
from jpdebug.model.errors import Cancelled, is_cancelled, stop_if_cancelled
from jpdebug.model.signals import Stopped
from jpdebug.repository.builder import build_of
from tests.kustomize.test_copies import needs_kustomize

pytestmark = needs_kustomize


def thing(version, kind, name, **rest):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **rest}


def pod(settings, account="robot"):
    container = {"name": "app", "image": "app:1", "envFrom": [{"configMapRef": {"name": settings}}]}
    return {"serviceAccountName": account, "containers": [container]}


def deployment(name, *references):
    return thing("apps/v1", "Deployment", name, spec={"template": {"spec": pod(*references)}})


def overlay(name, objects, **fields):
    text = "\n---\n".join(map(json.dumps, objects))
    return {f"{name}/all.yaml": text, f"{name}/kustomization.yaml": {"resources": ["all.yaml"], **fields}}


def op(kind, path, value):
    return [{"target": {"kind": kind}, "patch": json.dumps([{"op": "replace", "path": path, "value": value}])}]


def random_overlay(rng, folder):
    def name():
        return rng.choice(["", "", "dev-"]) + f"n{rng.randrange(25)}x"

    account, settings = name(), name()
    subjects = [{"kind": "ServiceAccount", "name": rng.choice([account, name()])}]
    others = [
        thing("v1", "ServiceAccount", account),
        thing("v1", "ConfigMap", settings, data={"text": "two\nlines\n"}),
        thing("v1", "Namespace", "pond"),
        thing("v1", "Pod", name(), spec=pod(name())),
        thing("example.com/v1", "Zebra", "web"),
        thing("example.com/v1beta1", "Ant", "web"),
        thing("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", name(), subjects=subjects),
    ]
    web = name()
    merge = [{"patch": json.dumps(thing("apps/v1", "Deployment", web, spec={"replicas": 2}))}]
    fields = [
        ("namespace", rng.choice(["dev", "prod"])),
        ("namespace", "dev"),
        ("namePrefix", "dev-"),
        ("configMapGenerator", [{"name": name(), "literals": [f"from={folder}"]}]),
        ("images", [{"name": "app", "newTag": folder}]),
        ("patches", merge),
        ("patches", op("ConfigMap", "/metadata/name", name())),
        ("patches", op("Deployment", "/spec/template/spec/containers/0/image", folder)),
        ("patches", op("Deployment", rng.choice(["/spec/no/such", "/spec/template/spec/serviceAccountName"]), "a")),
        rng.choice([("sortOptions", {"order": "fifo"}), ("buildMetadata", ["managedByLabel"])]),
    ]
    objects = [deployment(web, rng.choice([settings, name()]), account), *rng.sample(others, rng.randrange(4))]
    return overlay(folder, objects, **dict(rng.sample(fields, rng.randrange(3))))


def answer(folder):
    build = build_of(folder, Tree(), Request(()))
    outputs = [*build._watch.outputs, build._watch.built or []]
    return [[each.text for each in output] for output in outputs], [each.message for each in build.findings()]


def together(folders):
    return in_turns([partial(answer, folder) for folder in folders])


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that kustomize built."""
    sizes, run = [], batch._run

    def counted(copies):
        printed = run(copies)
        sizes.append(len(copies))
        return printed

    monkeypatch.setattr(batch, "_run", counted)
    return sizes


@pytest.mark.parametrize("seed", range(3))
def test_a_batch_changes_no_answer(write, batches, seed):
    rng, folders = random.Random(seed), [f"o{number}" for number in range(20)]
    for folder in folders:
        write(random_overlay(rng, folder))
    assert together(folders) == [answer(folder) for folder in folders]
    assert sum(batches) >= 10


def test_objects_with_equal_ids_share_one_process(write, batches):
    for folder in "abc":
        write(overlay(folder, [deployment("web", folder)], namespace="dev"))
    assert together("abc") == [answer(folder) for folder in "abc"]
    assert batches == [6]  # the real build and the probed one of each


@pytest.mark.parametrize("mentioned", ["settings", "dev-settings"])
def test_a_reference_never_reaches_another_overlay(write, mentioned):
    write(overlay("a", [deployment("one", "none")], namePrefix="dev-", configMapGenerator=[{"name": "settings"}]))
    write(overlay("b", [deployment("two", mentioned)], configMapGenerator=[{"name": "other"}]))
    write(overlay("c", [deployment("three", mentioned)]))
    assert together("abc") == [answer(folder) for folder in "abc"]


def test_a_batch_hides_no_error_about_a_reference(write):
    write(overlay("a", [thing("v1", "Pod", "one", spec={"containers": [{"envFrom": "text"}]})]))
    write(overlay("b", [deployment("two", "none")]))
    alone = [answer(folder) for folder in "ab"]
    assert alone[0][1] and together("ab") == alone


@pytest.mark.parametrize("stop", [Stopped, Cancelled])
def test_stopping_leaves_no_folder_and_no_thread(write, folder, monkeypatch, stop):
    for name in "abc":
        write(overlay(name, [deployment("web", name)]))
    (folder / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "temporary"))
    threads, seen = threading.active_count(), []

    def interrupted(process):
        seen.extend((folder / "temporary").iterdir())
        raise stop(15)

    monkeypatch.setattr(batch.Process, "_output", interrupted)
    with pytest.raises(stop):
        together("abc")
    assert seen and not list((folder / "temporary").iterdir())
    assert threading.active_count() == threads


def test_cancelled_work_starts_no_job():
    started, context = [], copy_context()
    context.run(is_cancelled.set, lambda: True)
    with pytest.raises(Cancelled):
        context.run(in_turns, [partial(started.append, number) for number in range(3)])
    assert not started


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs signals")
def test_a_signal_that_goes_to_a_jobs_thread_stops_the_jobs():
    def stop(number, frame):
        raise Stopped(number)

    def job():
        time.sleep(0.05)  # By now the main thread is waiting for this one.
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
        for _ in range(1000):
            stop_if_cancelled()
            time.sleep(0.01)
        finished.append(True)

    finished, before = [], signal.signal(signal.SIGUSR1, stop)
    try:
        with pytest.raises(Stopped):
            in_turns([job, job])
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert not finished
