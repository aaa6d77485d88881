import random

import pytest

from jpdebug.analysis.fix.repair import with_guards
from jpdebug.model.pointer import join
from jpdebug.model.values import walk
from jpdebug.session import Session
from tests.support.cases import case_of, ops
from tests.support.pointing import point

POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "shop"},
    "spec": {
        "containers": [
            {"name": "app", "args": ["-x", "-y", "-y"], "ports": [{"name": "web", "containerPort": 80}]},
            {"name": "proxy", "volumeMounts": [{"name": "v", "mountPath": "/a"}, {"name": "v", "mountPath": "/b"}]},
        ],
        "hostAliases": [{"ip": "192.0.2.1", "hostnames": ["alder"]}, {"ip": "192.0.2.2", "hostnames": ["birch"]}],
        "readinessGates": [{"conditionType": "a"}, {"conditionType": "b"}],
    },
}
GENERATOR = {"secretGenerator": [{"name": "db", "literals": ["a=Wren7", "b=Lark8", "c=Kite9", "d=Tern0"]}]}


def guarded(document, raws):
    return [op.raw for op in with_guards(case_of(document, raws))[0].ops]


def test_an_element_is_known_by_the_merge_key_of_its_list():
    wanted = ops('test /spec/hostAliases/1/ip "192.0.2.2"; remove /spec/hostAliases/1')
    assert guarded(POD, wanted[1:]) == wanted


def test_guarding_twice_adds_nothing():
    once = guarded(POD, ops('remove /spec/containers/0/args/0; add /spec/containers/0/args/1 "-z"'))
    assert len(once) == 5 and guarded(POD, once) == once


@pytest.mark.parametrize("seed", range(40))
def test_pointing_and_fix_write_the_same_guards(seed):
    chance = random.Random(seed)
    path = chance.choice([path for path, _ in walk(POD) if any(isinstance(key, int) for key in path)])
    texts = {"remove": "", "replace": "z", "move": "/spec/elsewhere", "add": "z: z"}
    verb = chance.choice(list(texts))
    session = Session(case_of(POD, []))
    point(session, 0, join(path), verb, texts[verb])
    pointed = [op.raw for op in session.case.ops]
    assert pointed[0]["op"] == "test"
    assert guarded(POD, [raw for raw in pointed if raw["op"] != "test"]) == pointed


@pytest.mark.parametrize("options", ["--guard", "--guard --show-secrets", ""])
def test_no_guard_holds_a_secret(cli, options):
    patch = ops("remove /secretGenerator/0/literals/2; remove /secretGenerator/0/literals/0")
    if not options:
        patch = patch[::-1]  # Its fix would need a guard on the shifted literal.
    done = cli("fix doc patch", options, doc=GENERATOR, patch=patch)
    assert "remove" in done.out
    assert not any(word in done.out for word in ("Wren7", "Lark8", "Kite9", "Tern0"))
