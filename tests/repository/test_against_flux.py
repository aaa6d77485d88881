import json
import random
import shutil

import pytest

from jpdebug.model.errors import InputError
from jpdebug.model.values import equal
from jpdebug.repository.variables import substituted
from tests.repository.test_variables import FILLED, VARIABLES, thing
from tests.support.flux import FluxFails, by_name, flux_builds

pytestmark = pytest.mark.skipif(not (shutil.which("flux") and shutil.which("kustomize")), reason="needs both tools")

CONTAINER = "/spec/template/spec/containers/0"


def kustomization(**spec):
    source = {"kind": "GitRepository", "name": "flux-system"}
    return {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "shop", "namespace": "flux-system"},
        "spec": {"interval": "1h", "prune": True, "path": "./app", "sourceRef": source, **spec},
    }


def deployment(name):
    pod = {"containers": [{"name": "main", "image": "shop:1", "args": ["--zone=${ZONE:=north}", "${COUNT}x"]}]}
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def patches(author):
    """Return patches whose results show when they ran, and whether a later step overwrote them."""
    ops = [
        {"op": "add", "path": f"{CONTAINER}/args/0", "value": author},
        {"op": "replace", "path": f"{CONTAINER}/image", "value": f"shop:{author}"},
        {"op": "copy", "from": "/metadata/name", "path": f"{CONTAINER}/args/-"},
    ]
    merge = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "any"}, "spec": {"replicas": 2}}
    return [
        {"patch": json.dumps(ops), "target": {"kind": "Deployment"}},
        {"patch": json.dumps(merge), "target": {"name": "till"}},
    ]


def some(chance, members):
    return {name: member for name, member in members.items() if chance.random() < 0.6}


def seeded_files(seed):
    chance = random.Random(seed)
    own = {
        "namespace": "own",
        "namePrefix": "own-",
        "nameSuffix": "-own",
        "labels": [{"pairs": {"team": "own"}, "includeSelectors": True}],
        "replicas": [{"name": "till", "count": 5}],
        "images": [{"name": "shop", "newName": "mirror/shop", "newTag": "own"}],
        "patches": patches("own"),
    }
    spec = {
        "targetNamespace": "flux",
        "namePrefix": "flux-",
        "nameSuffix": "-flux",
        "images": [{"name": "shop", "newName": "proxy/shop", "newTag": "flux"}],
        "patches": patches("flux"),
        "components": ["../part"],
        "commonMetadata": {"labels": {"team": "flux"}, "annotations": {"note": "common"}},
        "postBuild": {"substitute": {"COUNT": "3"}},
    }
    part = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": patches("part")}
    files = {
        "cluster/shop.yaml": kustomization(**some(chance, spec)),
        "app/till.yaml": deployment("till"),
        "app/deep/cart.yml": deployment("cart"),
        "part/kustomization.yaml": part,
    }
    if seed % 4:
        files["app/kustomization.yaml"] = {"resources": ["till.yaml", "deep/cart.yml"], **some(chance, own)}
    return files


@pytest.mark.parametrize("seed", range(8))
def test_a_kustomization_builds_what_flux_builds(seed, cli, write, folder):
    files = seeded_files(seed)
    write(files)
    done = cli("apply cluster/shop.yaml --format json")
    assert done.out, done.err
    assert by_name(done.json["items"]) == by_name(flux_builds(files["cluster/shop.yaml"], folder))


def test_variables_are_filled_in_as_flux_does(write, folder):
    chance = random.Random(0)
    words = ["${N}", "${EMPTY}", "${V%.*}", "${U:=a b}", "$$", "$", "word" * 5, " ", " ", "\n", "é", "😀", "'", '"']
    texts = [*FILLED, *("a" + "".join(chance.choices(words, k=chance.randrange(25))) for _ in range(300))]
    write({"app/thing.yaml": json.dumps(thing(texts), ensure_ascii=False)})
    [real] = flux_builds(kustomization(postBuild={"substitute": VARIABLES}), folder)
    ours = substituted(thing(texts), VARIABLES)
    assert [row for row in zip(texts, ours["spec"], real["spec"], strict=True) if not equal(*row[1:])] == []


@pytest.mark.parametrize("text", ["${PAIR}", "${V-a}", "${V/a}", "${a.b}", "${V#}"])
def test_what_flux_cannot_fill_in_is_an_error(text, write, folder):
    write({"app/thing.yaml": thing(text)})
    with pytest.raises(FluxFails, match=r"substitution|YAMLToJSON"):
        flux_builds(kustomization(postBuild={"substitute": VARIABLES}), folder)
    with pytest.raises(InputError):
        substituted(thing(text), VARIABLES)
