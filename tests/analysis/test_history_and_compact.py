import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jpdebug.analysis.compact import compacted
from jpdebug.analysis.history import Anchor, anchor_of, history, identities
from jpdebug.engine.draft import find
from jpdebug.engine.timeline import apply_raw
from jpdebug.model.values import ABSENT, equal, walk
from tests.support import generate
from tests.support.cases import ops, run_of

seeds = st.integers(0, 2**32).map(random.Random)
DOC = {"l": [{"v": 0}, {"v": 1}, {"v": 2}], "o": {}}
PATCH = "remove /l/0; replace /l/1/v 9; move /l/1 /o/x; test /o/x/v 9; add /l/- 7; remove /o"


@pytest.mark.parametrize(
    ("pointer", "events"),
    [
        ("/l/2", [(1, "shifted"), (2, "changed inside"), (3, "moved"), (6, "removed")]),
        ("/l/2/v", [(1, "shifted"), (2, "changed"), (3, "moved"), (4, "read"), (6, "removed")]),
        ("/o/x", [(1, "shifted"), (2, "changed inside"), (3, "moved"), (6, "removed")]),
        ("/l/0", [(1, "shifted")]),  # The result's first element, not the original's.
    ],
)
def test_history_follows_the_node(pointer, events):
    timeline = run_of(DOC, ops(PATCH)).timeline
    assert [(event.step.number, event.kind) for event in history(timeline, anchor_of(timeline, pointer))] == events


@settings(max_examples=300)
@given(seeds)
def test_a_history_ends_where_the_node_is(rng):
    doc, patch = generate.case(rng, length=10)
    timeline = run_of(doc, patch).timeline
    for path, value in walk(doc):
        events = list(history(timeline, Anchor(0, path)))
        now, final = find(timeline.result, identities(timeline, Anchor(0, path))[-1])
        assert events or equal(final, value)
        assert final is ABSENT or now == (events[-1].path_after if events else path)


@settings(max_examples=300)
@given(seeds)
def test_a_compacted_patch_gives_the_same_result_and_is_no_longer(rng):
    doc, patch = generate.case(rng, length=12)
    shorter = compacted(run_of(doc, patch))
    assert len(shorter) <= len(patch) and equal(apply_raw(doc, shorter), apply_raw(doc, patch))


def test_compact_keeps_both_appends_and_drops_the_rest(cli):
    patch = ops("add /n 1; add /l/- 1; replace /n 2; add /l/- 2; add /t 0; remove /t")
    assert cli("compact doc patch", doc={"l": []}, patch=patch).json == ops("add /l/- 1; add /l/- 2; add /n 2")
