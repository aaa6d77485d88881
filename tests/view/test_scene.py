import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jpdebug.engine.dialects import DIALECTS
from jpdebug.engine.timeline import Playhead, Timeline
from jpdebug.model.operation import operations
from jpdebug.model.values import ABSENT, at, equal, walk
from jpdebug.view.lines import cells, fit, plain, wrap
from jpdebug.view.outline import Folds, row_line
from jpdebug.view.scene import Scene
from jpdebug.view.search import search_tree
from tests.support import generate
from tests.support.cases import ops


def scene_of(doc, patch, number=1, folds=None, **options):
    timeline = Timeline(doc, operations(ops(patch)))
    return Scene.of_step(Playhead(timeline), timeline, number, folds or Folds(), **options)


def rows(scene):
    nodes = (scene.outline.row(index) for index in range(1, len(scene.outline)))
    return [" | ".join(" ".join(plain(row_line(*row, side, 30, 0)).split()) for side in (0, 1)) for row in nodes]


@pytest.mark.parametrize(
    ("doc", "patch", "options", "expected"),
    [
        ([7, 7, 7], "remove /1", {}, ["0 7 | 0 7", "- 1 7 | ·", "2 7 | ↑ 1 7 2 → 1"]),
        ([7], "add /0 8", {}, ["· | + 0 8", "0 7 | ↓ 1 7 0 → 1"]),
        ([7, 8], "move /0 /1", {}, ["< 0 7 | ·", "1 8 | ↑ 0 8 1 → 0", "· | > 1 7"]),
        ([7, 8], "move /0 /1", {"half": 1}, ["< 0 7 | ·", "1 8 | ↑ 0 8 1 → 0"]),
        ([7, 8], "move /0 /1", {"half": 2}, ["0 8 | 0 8", "· | > 1 7"]),
        ({"a": 1, "b": 2}, 'replace /a "1"', {"only_changes": True}, ['~ a: 1 (a number) | ~ a: "1" (a string)']),
        ({"o": {"x": 1}}, 'add /o {"z": null}', {}, ["~ ▾ o {1} | ~ ▾ o {1}", "- x: 1 | ·", "· | + z: null"]),
    ],
)
def test_rows_are_aligned_and_marked(doc, patch, options, expected):
    assert rows(scene_of(doc, patch, **options)) == expected


def test_a_fold_follows_its_element():
    doc, folds = [{"a": 1}, {"b": 2}, {"c": 3}], Folds()
    scene = scene_of(doc, "test /0/a 1; remove /0", 1, folds)
    scene.reveal(scene.find_pointer("/2"))
    scene.fold(True)
    assert rows(scene_of(doc, "test /0/a 1; remove /0", 2, folds))[-1] == "c: 3 | c: 3"


def test_a_million_elements_make_only_the_rows_asked_for():
    scene = scene_of(list(range(10**6)), "remove /500000")
    assert (len(scene.outline), scene.cursor) == (10**6 + 1, 500_001)
    assert scene.outline.row(10**6)[0].keys == (999_999, 999_998)


def test_search_goes_round_in_both_directions_and_finds_what_was_removed():
    scene = scene_of({"hit": 0, "l": [{"x": "a HIT"}, "miss"], "z": ["hits"]}, "remove /l/0")
    for direction, expected in (
        (1, [("hit",), ("l", 0, "x"), ("z", 0), ("hit",)]),
        (-1, [("z", 0), ("l", 0, "x"), ("hit",)]),
    ):
        node = scene.root
        assert [(node := search_tree(node, "hit", direction)).identity for _ in expected] == expected
    assert search_tree(scene.root, "nowhere", 1) is None


@settings(max_examples=400)
@given(st.integers(0, 2**32).map(random.Random), st.sampled_from(list(DIALECTS.values())))
def test_each_side_of_a_fully_open_scene_is_its_document(rng, dialect):
    doc, patch = generate.case(rng, length=10, oddness=0.1, dialect=dialect)
    timeline = Timeline(doc, operations(patch), dialect)
    number = rng.randint(0, len(timeline.steps))
    for scene in (
        Scene.of_patch(timeline, Folds(), False),
        Scene.of_step(Playhead(timeline), timeline, number, Folds()),
    ):
        index = 0
        while index < len(scene.outline):
            scene.cursor = index
            if not scene.outline.row(index)[1]:
                scene.fold(True)
            assert scene.outline.index_of(scene.outline.row(index)[0]) == index
            index += 1
        nodes = [scene.outline.row(index)[0] for index in range(len(scene.outline))]
        for side, document in enumerate(scene.root.values):
            present = [node for node in nodes if node.values[side] is not ABSENT]
            assert sorted(map(repr, (node.path(side) for node in present))) == sorted(
                repr(path) for path, _ in walk(document)
            )
            assert all(at(document, *node.path(side)) is node.values[side] for node in present)
        assert all(node.mark not in ("", "shifted", "read") or equal(*node.values) for node in nodes)


@given(st.text(), st.integers(8, 40))
def test_lines_keep_to_their_width(text, width):
    assert cells(plain(fit([(text, ""), (text, "")], width, [("→", "")]))) <= width
    parts = [plain(part) for part in wrap([(text, "")], width)]
    assert all(cells(part) <= width for part in parts)
    assert "".join(parts).replace(" ", "") == plain([(text, "")]).replace(" ", "")


def test_a_value_that_is_cut_twice_has_one_ellipsis():
    assert plain(fit([('"N…"', "string")], 3)) == '"N…'
    assert plain(fit([('"N…rest"', "string")], 4)) == '"N… '
