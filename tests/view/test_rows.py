import random

import pytest

from jpdebug.engine.stage import Message
from jpdebug.engine.timeline import Timeline
from jpdebug.model.operation import operations
from jpdebug.model.values import ABSENT
from jpdebug.model.words import clip_middle, show_both_ends, show_ends
from jpdebug.view.lines import plain
from jpdebug.view.narration import sentence, summary
from jpdebug.view.op_list import squeezed
from jpdebug.view.outline import Folds
from jpdebug.view.scene import Scene
from tests.support.cases import ops
from tests.view.test_scene import rows, scene_of

CHECKOUT = {
    "name": "checkout",
    "image": "registry.example.com/shop/checkout:1.25",
    "env": [{"name": "LOG_LEVEL", "value": "info"}, {"name": "REGION", "value": "eu"}],
    "resources": {"limits": {"memory": "1Gi"}},
    "command": ["run"],
}
DEPLOYMENT = {"spec": {"template": {"spec": {"containers": [CHECKOUT]}}}}


def step_of(doc, patch):
    return Timeline(doc, operations(ops(patch))).step(1)


@pytest.mark.parametrize(
    ("op", "kept"),
    [
        ("remove @/resources/limits", "limits"),
        ("remove @/env/1", "REGION"),
        ("remove @/command/0", "command/0"),
        ('replace @/env/0/value "debug"', "LOG_LEVEL"),
        ('replace @/resources/limits/memory "2Gi"', "memory"),
        ('replace @/image "registry.example.com/shop/checkout:1.26"', "1.26"),
        ("move @/resources/limits @/resources/requests", "limits"),
    ],
)
def test_an_op_keeps_its_last_name_at_every_width(op, kept):
    step = step_of(DEPLOYMENT, op.replace("@", "/spec/template/spec/containers/0"))
    for width in range(19, 90):
        assert kept in plain(squeezed(summary(step.op, step), width, step.op.member("value")))[:width]


def test_shortening_keeps_a_tag_and_a_line_number():
    assert clip_middle("overlays/production/ops.yaml:27", 18) == "overl…/ops.yaml:27"
    assert show_ends("example.com/shop:1.25.3@sha256:" + "a" * 64, 14) == '"ex…:1.25.3@…"'
    assert len(set(show_both_ends("example.com/one/shop:1", "example.com/two/shop:1", 14))) == 2


@pytest.mark.parametrize("patch", ['replace /l/0 {"name": "b"}', 'replace /l [{"name": "b"}]'])
def test_a_replaced_element_is_one_lost_and_one_new(patch):
    assert rows(scene_of({"l": [{"name": "a"}]}, patch))[1:] == ["- ▸ 0 a | ·", "· | + ▸ 0 b"]


def test_an_element_that_keeps_its_name_is_an_edit():
    assert rows(scene_of([{"name": "a", "n": 1}], 'replace /0 {"name": "a", "n": 2}'))[-1] == "~ n: 1 | ~ n: 2"


def test_a_string_is_told_from_the_value_that_it_spells():
    assert rows(scene_of({"a": "null"}, "replace /a null")) == ['~ a: "null" (a string) | ~ a: null (not a string)']
    assert sentence(step_of({"a": "null"}, "replace /a null")) == 'changes /a from the string "null" to null'


@pytest.mark.parametrize("time", ["1700000190", "1700000190123", "1700000190.5", "22:16:30"])
def test_a_title_has_the_time_of_day_and_no_number_twice(time):
    assert Message(191, 191, time, 190).title == "message 191 (seq 190, 22:16:30)"


def test_both_sides_stay_whole_when_elements_are_replaced_moved_and_removed():
    rng = random.Random(28)
    for _ in range(300):
        doc = [{"name": name} for name in "abcdef"]
        choices = ['replace /{0} {{"name": "{2}"}}', 'add /{0} {{"name": "{2}"}}', "remove /{0}", "move /{0} /{1}"]
        patch = [rng.choice(choices).format(*rng.sample(range(3), 2), rng.choice("axy")) for _ in range(4)]
        root = Scene.of_patch(Timeline(doc, operations(ops("; ".join(patch)))), Folds(), False).root
        pairs = [root.child(row).values for row in range(len(root.alignment))]
        for side in (0, 1):
            assert [pair[side] for pair in pairs if pair[side] is not ABSENT] == root.values[side]
        assert all(old == new for old, new in pairs if ABSENT not in (old, new))
