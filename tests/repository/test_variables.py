import pytest

from jpdebug.model.errors import InputError
from jpdebug.model.values import equal
from jpdebug.repository.variables import substituted

VARIABLES = {"V": "ab.Cd.ab", "N": "3", "EMPTY": "", "LINES": "a\nb\n", "LIST": "[1, on]", "PAIR": "hunter2: x"}
FILLED = {
    "${N}": 3,
    "v${N}": "v3",
    "${LIST}": [1, True],
    "${UNSET}": None,
    "${LINES}": "ab",
    "*${N}": "*3",
    "a\n${N}\n": "a\n3\n",
    "$V $${V} $$ $$${N} $": "$V ${V} $ $3 $",
    "${UNSET:=a} ${EMPTY:-b} ${UNSET=c} ${N:=d} ${UNSET:=x${N}y}": "a b c 3 x3y",
    "${N:+a} ${UNSET:+b} ${UNSET:?c}": "3 b c",
    "${#V}": 8,
    "${V^} ${V^^} ${V,,} ${V,}": "Ab.Cd.ab AB.CD.AB ab.cd.ab ab.Cd.ab",
    "${V:3} ${V:3:2} ${V:${N}:99} ${V:x}": "Cd.ab Cd Cd.ab ab.Cd.ab",
    "${V#*.} ${V##*.} ${V%.*} ${V%%.*} ${V#x} ${V#[^b]}": "Cd.ab ab ab.Cd ab ab.Cd.ab b.Cd.ab",
    "${V/ab/x} ${V//ab/x} ${V/#ab/x} ${V/%ab/x} ${V//./}": "x.Cd.ab x.Cd.x x.Cd.ab ab.Cd.x abCdab",
    r"${V//./\/} ${V/#ab/}": "ab/Cd/ab ab.Cd.ab",
    "a" * 80 + " ${EMPTY} b": "a" * 80 + " b",
}


def thing(text, **metadata):
    return {"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "a", **metadata}, "spec": text}


@pytest.mark.parametrize("text", FILLED)
def test_an_object_is_filled_in_as_text(text):
    assert equal(substituted(thing(text), VARIABLES), thing(FILLED[text]))


def test_keys_are_filled_in_and_other_strings_stay_strings():
    others = ["on", "3", "", "null", "2024-01-01", "a: b", 1.5, None, {}]
    assert equal(substituted(thing({"k${N}": others}), VARIABLES), thing({"k3": others}))


@pytest.mark.parametrize("marks", ["labels", "annotations"])
def test_a_marked_object_is_left_alone(marks):
    marked = thing("${N}", **{marks: {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}})
    assert substituted(marked, VARIABLES)["spec"] == "${N}"


def test_defaults_need_some_variable():
    assert substituted(thing("${A:=b}"), {}) == thing("${A:=b}")
    assert substituted(thing("${A:=b}"), {}, always=True) == thing("b")


@pytest.mark.parametrize("text", ["${PAIR}", "${hunter2", "${}", "${V-hunter2}", "${V/hunter2}", "${U:=" * 500])
def test_an_error_quotes_no_value(text):
    with pytest.raises(InputError) as raised:
        substituted(thing(text), VARIABLES)
    assert "hunter2" not in f"{raised.value} {raised.value.excerpt} {raised.value.details}"


@pytest.mark.parametrize("variables", [{"a-b": "x"}, {"N": 3}])
def test_a_bad_variable_is_named(variables):
    with pytest.raises(InputError, match=next(iter(variables))):
        substituted(thing("a"), variables)
