import pytest

from jpdebug.elements.matcher import counterpart, follow

APP, LOGS, MESH = ({"name": name, "image": f"{name}:1"} for name in ("app", "logs", "mesh"))
RENAMED = APP | {"name": "shop"}


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ([APP, LOGS], [MESH, APP, LOGS], (1, True)),
        ([APP, LOGS], [LOGS, APP | {"image": "app:2"}], (1, True)),
        ([APP, LOGS], [RENAMED, LOGS], (0, False)),
        ([APP, LOGS], [MESH, RENAMED, LOGS], (1, False)),
        ([APP, LOGS], [LOGS], (None, False)),
        (["--port=1", "-v"], ["--port=2", "-v"], (0, True)),
        (["--port=1", "-v"], ["--host=1", "--port=2", "-v"], (1, True)),
        (["a", "b"], ["z", "b"], (0, False)),
        (["a", "b"], ["z", "a", "b", "a"], (1, False)),
    ],
)
def test_where_the_first_element_has_gone(old, new, found):
    assert counterpart(old, new, 0) == found


def followed_port(old, new, kind="Service"):
    old, new = ({"apiVersion": "v1", "kind": kind, "spec": {"ports": ports}} for ports in (old, new))
    tokens, stale = follow(old, new, ["spec", "ports", "0"])
    return tokens[-1], [index.is_sure for index in stale]


def test_the_merge_key_finds_a_renamed_element_for_sure():
    old, new = [{"name": "http", "port": 80}], [{"name": "admin", "port": 81}, {"name": "web", "port": 80}]
    assert followed_port(old, new) == ("1", [True])
    assert followed_port(old, new, kind="Custom") == ("1", [False])


def test_it_is_a_guess_where_the_merge_key_and_the_name_disagree():
    old, new = [{"name": "http", "port": 80}], [{"name": "http", "port": 8080}, {"name": "redirect", "port": 80}]
    assert followed_port(old, new) == ("1", [False])
