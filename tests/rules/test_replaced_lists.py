import pytest

from tests.support.cases import run_of

DOC = {"from": [{"extract": {"key": "staging"}}]}


@pytest.mark.parametrize(("item", "severity"), [({"extract": {"key": "live"}}, "note"), ({"find": "x"}, "warning")])
def test_a_nameless_item_with_other_values_is_an_edit(item, severity):
    assert [f.severity for f in run_of(DOC, {"from": [item]}).findings if f.rule == "list-replaced"] == [severity]


APP = {
    "name": "app",
    "image": "app:1",
    "args": ["--db=$(DB)", "$$(SPARE)"],
    "env": [{"name": "DB", "value": "db"}, {"name": "SPARE", "value": "1"}, {"name": "ZONE", "value": "a"}],
    "ports": [{"name": "web", "containerPort": 80}],
    "livenessProbe": {"httpGet": {"port": "web"}},
    "volumeMounts": [{"name": "data", "mountPath": "/data"}],
}
LOGS = {"name": "logs", "image": "logs:1"}
FARM = {"containers": [APP, LOGS], "volumes": [{"name": "data"}, {"name": "spare"}]}


def warnings(patch):
    return [f.message for f in run_of(FARM, patch).findings if f.severity == "warning"]


@pytest.mark.parametrize("op", ["merge", "replace"])
@pytest.mark.parametrize(
    ("key", "items", "said"),
    [
        ("containers", [APP], "The container logs is gone."),
        ("containers", [APP, {**LOGS, "name": "shipper"}], None),
        ("containers", [APP, {"name": "logs"}], "logs without its image"),
        ("containers", [{**APP, "args": ["-v"]}, LOGS], None),
        ("containers", [{**APP, "args": ["--db=x"]}, LOGS], None),
        ("containers", [{**APP, "env": APP["env"][1:]}, LOGS], "still refers to DB"),
        ("containers", [{**APP, "env": APP["env"][:1]}, LOGS], None),
        ("containers", [{**APP, "env": [], "envFrom": [{"secretRef": {"name": "s"}}]}, LOGS], None),
        ("containers", [{**APP, "env": [], "envFrom": [{"prefix": "X_"}]}, LOGS], "still refers to DB"),
        ("containers", [{**APP, "ports": [{"containerPort": 81}]}, LOGS], "still refers to web"),
        ("volumes", [{"name": "spare"}], "still refers to data"),
        ("volumes", [{"name": "data"}], None),
    ],
)
def test_every_type_of_patch_is_judged_alike(op, key, items, said):
    found = warnings({key: items} if op == "merge" else [{"op": op, "path": f"/{key}", "value": items}])
    assert [said in message for message in found] == ([True] if said else [])


@pytest.mark.parametrize(("args", "count"), [(["-v"], 1), (["--db=x"], 0), ([], 0)])
def test_args_that_keep_nothing(args, count):
    assert len(warnings([{"op": "replace", "path": "/containers/0/args", "value": args}])) == count


def test_a_test_or_a_later_op_settles_it():
    replace = {"op": "replace", "path": "/containers", "value": [APP]}
    assert not warnings([{"op": "test", "path": "/containers/1/name", "value": "logs"}, replace])
    assert not warnings([replace, {"op": "add", "path": "/initContainers", "value": [LOGS]}])


@pytest.mark.parametrize(("word", "count"), [("tba", 0), ("<CHANGE_ME>", 0), ("serve", 1)])
def test_args_that_were_only_a_placeholder_lose_nothing(word, count):
    patch = [{"op": "replace", "path": "/args", "value": ["--tls"]}]
    assert len(run_of({"args": [word]}, patch).alarms) == count
