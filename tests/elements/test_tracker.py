import random

import pytest

from jpdebug.elements.tracker import carried, carried_back, copy_made, index_without, shifted_path, whereabouts
from jpdebug.engine.timeline import Timeline
from jpdebug.model.operation import operations

NAMES = [*"abcdef"]


def shuffled(seed):
    """Return a run that inserts, removes and moves the elements of one list at random."""
    rng, length, raws = random.Random(seed), len(NAMES), []
    for number in range(10):
        kind = rng.choice(["add", "remove", "move"]) if length else "add"
        if kind == "add":
            raws.append({"op": "add", "path": f"/l/{rng.randint(0, length)}", "value": number})
            length += 1
        elif kind == "remove":
            raws.append({"op": "remove", "path": f"/l/{rng.randrange(length)}"})
            length -= 1
        else:
            raws.append({"op": "move", "from": f"/l/{rng.randrange(length)}", "path": f"/l/{rng.randrange(length)}"})
    return Timeline({"l": NAMES}, operations(raws))


@pytest.mark.parametrize("seed", range(30))
def test_whereabouts_gives_the_index_and_every_step_that_changed_it(seed):
    run = shuffled(seed)
    resizes = [(step, effect) for step in run.steps for effect in step.effects if effect.resizes]
    lists = [run.after(number)["l"] for number in range(len(run.steps) + 1)]
    for index, name in enumerate(NAMES):
        places = [each.index(name) if name in each else None for each in lists]
        now, causes = whereabouts(index, resizes)
        assert now == places[-1]
        for step in run.steps:
            before, after = places[step.number - 1 : step.number + 1]
            if before != after:
                assert step in causes
            elif step.kind != "move":
                assert step not in causes
            if before is not None and all(effect.identity != ("l", index) for effect in step.effects):
                assert shifted_path(("l", before), ("l", index), step) == ("l", after)


@pytest.mark.parametrize("seed", range(10))
def test_an_index_without_the_inserted_elements(seed):
    elements = shuffled(seed).result["l"]
    originals = [each for each in elements if each in NAMES]
    found = [index_without(elements, elements.index(name), lambda element_id: element_id < 0) for name in originals]
    assert found == list(range(len(originals)))


def test_a_move_carries_an_identity_and_a_copy_makes_a_new_one():
    raws = [{"op": "move", "from": "/a", "path": "/b"}, {"op": "copy", "from": "/b", "path": "/c"}]
    move, copy = Timeline({"a": {"x": 1}, "z": 2}, operations(raws)).steps
    assert (carried(("a", "x"), move), carried(("z",), move)) == (("b", "x"), ("z",))
    assert carried_back(("b", "x"), move) == ("a", "x")
    assert (carried(("b", "x"), copy), copy_made(("b", "x"), copy)) == (("b", "x"), ("c", "x"))
    assert copy_made(("a", "x"), move) is None
