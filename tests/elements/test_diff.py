import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jpdebug.elements.diff import diff
from jpdebug.engine.timeline import apply_raw
from jpdebug.model.values import equal
from tests.support import generate
from tests.support.cases import ops, run_of


def named(letters):
    return [{"name": letter} for letter in letters]


def assert_leads_there_without_doubt(old, new):
    run = run_of(old, diff(old, new))
    assert equal(run.result, new)
    assert "index-shift" not in [finding.rule for finding in run.alarms]


@pytest.mark.parametrize(
    ("old", "new", "patch"),
    [
        (named("abc"), named("cab"), "move /2 /0"),
        (named("abc"), named("bca"), "move /0 /2"),
        (named("abcd"), named("ac"), "remove /3; remove /1"),
        ([{"name": "a", "v": 1}], [{"name": "z"}, {"name": "a", "v": 2}], 'replace /0/v 2; add /0 {"name": "z"}'),
        ({"a": 1, "b": [1]}, {"a": True, "b": [1.0, 2]}, "replace /a true; add /b/- 2"),
    ],
)
def test_short_patches(old, new, patch):
    assert diff(old, new) == ops(patch)


@settings(max_examples=400)
@given(st.integers(0, 2**32).map(random.Random))
def test_any_two_documents(rng):
    old, patch = generate.case(rng, length=8)
    assert_leads_there_without_doubt(old, apply_raw(old, patch))
    assert_leads_there_without_doubt(old, generate.document(rng))


@settings(max_examples=400)
@given(*[st.lists(st.sampled_from("abcdefgh"), unique=True)] * 2, st.booleans())
def test_any_two_orders(old, new, have_names):
    assert_leads_there_without_doubt(*map(named if have_names else list, (old, new)))


def test_few_edits_among_repeated_values_give_few_ops():
    rng = random.Random(0)
    old = [rng.randrange(5) for _ in range(5000)]
    new = list(old)
    for _ in range(20):
        new.insert(rng.randrange(len(new)), rng.randrange(5))
        del new[rng.randrange(len(new))]
    assert len(diff(old, new)) <= 40
    assert apply_raw(old, diff(old, new)) == new
