import random

import pytest

from jpdebug.analysis.run import Run
from jpdebug.case.case import Case
from jpdebug.case.request import Request
from jpdebug.forms.table import load
from jpdebug.model.operation import Operation
from jpdebug.model.pointer import join
from jpdebug.model.values import ABSENT, encode, walk
from jpdebug.session import Session
from jpdebug.text.source import Source

SHIFT = [{"op": "remove", "path": "/pods/1"}, {"op": "replace", "path": "/pods/2/image", "value": "b"}]
KEYS = ["a", "b", "name", "x/y", ""]


def alone(ops):
    return load(Request([Source("patch", encode(ops))])).choices[0].open()


def random_value(rng, depth):
    shape = rng.randrange(3) if depth else 0
    if shape == 1:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if shape == 2:
        return {key: random_value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(4))}
    return rng.choice([0, 1, True, None, "s", "t"])


def random_op(rng, document):
    nodes = list(walk(document))
    (path, value), (other, _) = rng.choice(nodes), rng.choice(nodes)
    kind = rng.choice(["add", "remove", "replace", "test", "move", "copy"])
    if kind in ("add", "move", "copy") and isinstance(value, dict | list):
        path = (*path, rng.choice(KEYS if isinstance(value, dict) else ["-", rng.randint(0, len(value))]))
    op = {"op": kind, "path": join(path)}
    if kind in ("move", "copy"):
        op["from"] = join(other)
    elif kind != "remove":
        op["value"] = value if kind == "test" else random_value(rng, 2)
    return op


@pytest.mark.parametrize("seed", range(4))
def test_a_patch_that_applies_to_some_document_has_no_error(seed):
    rng = random.Random(seed)
    for _ in range(150):
        document, ops = {"a": random_value(rng, 3), "b": [random_value(rng, 2)]}, []
        while len(ops) < 10:
            op = random_op(rng, document)
            result = Run(Case(document).with_ops([Operation(op)])).result
            if result is not ABSENT:
                document = result
                ops.append(op)
        run = Run(alone(ops))
        assert run.outcome == "applied", ops
        assert not [finding for finding in run.findings if finding.severity == "error"], ops


@pytest.mark.parametrize(
    "command", ["check", "trace", "check --format json", "check --format github", "trace --format markdown"]
)
def test_every_report_shows_the_shift_and_says_that_it_is_a_stand_in(cli, command):
    out = cli(command, "patch", patch=SHIFT).out
    assert "runs on a stand-in" in out
    assert "item 2 is now at index 1" in out


def test_a_page_reopens_as_a_stand_in(cli):
    page = cli("trace --format html patch", patch=SHIFT).out
    assert "runs on a stand-in" in cli("check page", page=page).out
    assert "give the document" in cli("apply page").err


@pytest.mark.parametrize(
    "command",
    ["apply", "compact", "shrink", "compare", "fix --guard", "check --expect patch", "check --via addon-operator"],
)
def test_what_needs_real_data_asks_for_the_document(cli, command):
    done = cli(command, "patch", patch=SHIFT)
    assert (done.status, done.out) == (2, "")
    assert "give the document" in done.err


def test_no_summary_or_fix_holds_a_made_up_value(cli):
    assert "changes" not in cli("check --format json patch", patch=SHIFT).json
    assert cli("fix patch").json == SHIFT


def test_a_pasted_command_runs_alone_unless_it_is_a_merge_patch(cli):
    command = f"kubectl patch pod web --type json -p '{encode(SHIFT).decode()}'"
    assert "index-shift" in cli("check command", command=command).out
    assert "give the document" in cli("check command", command="""kubectl patch pod web -p '{"a": 1}'""").err


@pytest.mark.parametrize("path", ["/data/key", "/stringData/key", "data.key"])
@pytest.mark.parametrize("format", ["text", "json", "markdown", "html"])
def test_what_may_be_a_secret_is_masked(cli, path, format):
    ops = [{"op": "test", "path": path, "value": "hunter2"}, {"op": "replace", "path": path, "value": "hunter3"}]
    done = cli("trace patch --format", format, patch=ops)
    assert "stand-in" in done.out
    assert "hunter" not in done.out + done.err


def test_the_stand_in_follows_an_edit():
    session = Session(alone(SHIFT))
    session.edit(0, '[{"op": "remove", "path": "/other/3"}]')
    assert session.run.outcome == "applied"
