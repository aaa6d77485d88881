import pytest

from jpdebug.elements.keys import label
from jpdebug.model import pointer
from jpdebug.model.values import HiddenString, Number, equal
from jpdebug.model.words import by_name, printable, short, show, typo_for


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        (1, 1.0, True),
        (1, True, False),
        ([0], [False], False),
        ({"a": [1], "b": 2}, {"b": 2, "a": [1.0]}, True),
        ({"a": {"b": True}}, {"a": {"b": 1}}, False),
        (Number("1.10"), 1.1, True),
        (Number("1e2"), 100, True),
        (Number("1.0"), True, False),
        (Number("0.10000000000000000001"), 0.1, False),
        ("1", 1, False),
    ],
)
def test_equality_is_jsons(a, b, same):
    assert equal(a, b) is equal(b, a) is same


@pytest.mark.parametrize("token", ["01", "+1", "-1", "1_0", "1e0", " 1", "", "-", "\u0661", "²"])
def test_only_plain_digits_are_an_index(token):
    assert pointer.parse_index(token) is None


def test_a_pointer_unescapes_once():
    assert pointer.split("/a~1b/~01/") == ["a/b", "~1", ""]
    assert pointer.join(["a/b", "~1", 0]) == "/a~1b/~01/0"


def test_values_that_differ_never_look_alike():
    shown = [show(value) for value in ("1", 1, "null", None, "true", True, [], {}, "")]
    assert len(set(shown)) == len(shown)


def test_show_is_bounded():
    assert show([list(range(10**5))] * 10**5, 20) == "[[0, 1, 2, 3, 4, 5,…"


def test_a_secret_is_masked_however_it_is_formatted():
    secret = HiddenString("hunter2")
    assert "hunter2" not in f"{secret} {secret!r} {show([secret])} {label({'name': secret})}"


def test_controls_are_spelled_out():
    assert printable("é\x1b[2J\x9b\u202e") == "é\\x1b[2J\\x9b\\u202e"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/a", "/a"),
        ("/a/env/3", "a/env/3"),
        ("/spec/securityContext", "spec/securityContext"),
        ("/spec/template/spec/securityContext", "template/spec/securityContext"),
        ("/spec/template/metadata/labels/app", "template/metadata/labels/app"),
        ("/spec/jobTemplate/spec/template/spec/containers/1/env/3", "containers/1/env/3"),
    ],
)
def test_short_paths(path, text):
    assert short(path.split("/")[1:]) == text


def test_paths_name_the_elements_on_the_way():
    path, names = ("spec", "template", "spec", "containers", 1, "ports", 0, "port"), [(5, "proxy"), (7, "http")]
    assert short(path, names) == "containers/1/ports/0/port (in proxy › http)"
    assert by_name(path, names) == "proxy › ports/0 (http) › port"


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("lables", "labels"),
        ("Labels", "labels"),
        ("replica", "replicas"),
        ("node_name", "nodeName"),
        ("node2", None),
        ("seatB", None),
    ],
)
def test_slips(word, meant):
    assert typo_for(word, ["labels", "replicas", "nodeName", "node1", "seatA"]) == meant
