import json
import random
import re
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from jpdebug.analysis.shrink.shrinker import shrink, symptom_of, worst
from jpdebug.model.values import walk
from tests.support import generate
from tests.support.cases import ROOT, ops, run_of


def blame(cli, case):
    report = cli("check case --format json", case=case).json
    return [(f["rule"], f["op"], f["caused_by"]) for f in report["findings"] if f["severity"] != "note"][-1]


def test_a_late_failure_shrinks_to_its_two_ops(cli, walkthrough, folder):
    walkthrough("late-failure")
    case = cli("shrink doc.json patch.json --format json").json
    assert len(case["patch"]) == 2 and len(json.dumps(case["doc"])) < 200
    original = (folder / "doc.json").read_text() + (folder / "patch.json").read_text()
    values = [value for _, value in walk([case["doc"], case["patch"][1]["value"]]) if isinstance(value, str)]
    assert values and not any(f'"{value}"' in original for value in values)
    assert blame(cli, case) == ("index-shift", 2, [1])
    assert "is now at index 0" in cli("check case").out


def test_a_silent_fault_keeps_its_cause(cli, walkthrough):
    walkthrough("wrong-env-var")
    case = cli("shrink deploy.yaml patch.yaml --format json").json
    assert len(case["patch"]) == 2 and blame(cli, case) == ("index-shift", 2, [1])
    assert "DB_PASSWORD" in cli("shrink deploy.yaml patch.yaml --keep-values").out


def test_an_engines_fault_and_a_controllers_keep_theirs(cli):
    case = cli("shrink --format json", [str(ROOT / "samples/move-overwrites/case.yaml")]).json
    assert len(case["patch"]) == 2 and blame(cli, case) == ("engine-quirk", 2, [1])
    case = cli("shrink --format json", [str(ROOT / "samples/lost-pods/case.yaml")]).json
    assert len(case["patch"]) == 2 and blame(cli, case) == ("compaction", 1, [2])


def test_an_unexpected_result_shrinks_with_its_expectation(cli):
    doc, meant = ({"n": 1, "l": [{"name": name, "v": int(name == right)} for name in "pqrs"]} for right in ("", "r"))
    case = cli(
        "shrink doc patch --expect meant --format json", doc=doc, meant=meant, patch=ops("test /n 1; replace /l/1/v 1")
    ).json
    assert len(case["patch"]) == 1 and len(case["doc"]["l"]) == 2
    assert blame(cli, case)[:2] == ("unexpected-result", 1)


def test_values_that_the_fault_needs_are_named(cli):
    assert '"null"' in cli("shrink doc patch", doc={"a": "x"}, patch=ops('replace /a "null"')).err


def test_the_reports_command_reproduces_it_whatever_the_names(cli):
    key = "'; touch pwned; ```"
    report = cli("shrink doc patch", doc={key: {"k": 1}}, patch=[{"op": "add", "path": f"/{key}", "value": {}}]).out
    command = re.search(r"^`+sh\n(.*)\n", report, re.MULTILINE)[1].replace(
        "| jpdebug", f"| {sys.executable} -m jpdebug"
    )
    done = subprocess.run(["sh", "-c", command], capture_output=True, text=True)
    assert done.returncode == 1 and "add-overwrites" in done.stdout and not done.stderr


def test_a_sound_patch_has_nothing_to_shrink(cli):
    assert cli("shrink doc patch", doc={}, patch=ops("add /a 1")).status == 2


@settings(max_examples=300)
@given(st.integers(0, 2**32).map(random.Random), st.sampled_from(["rfc6902", "kubernetes-1.11"]))
def test_any_fault_survives_and_needs_every_op_that_is_left(rng, engine):
    run = run_of(*generate.case(rng, length=10, oddness=0.05), engine=engine)
    if run.alarms:
        shrunk = shrink(run)
        assert shrunk.finding.rule == worst(run).rule
        case, fault = shrunk.run.case, symptom_of(shrunk.run, shrunk.finding)
        assert fault.shown_by(case)
        for spared in case.ops:
            assert not fault.shown_by(case.with_ops([op for op in case.ops if op is not spared]))
