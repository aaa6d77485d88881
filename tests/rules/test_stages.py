import json

import pytest

from jpdebug.analysis.fix.repair import repair, with_guards
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import Timeline
from jpdebug.model.operation import operations
from tests.support.cases import case_of, ops, run_of

LETTERS = {"l": list("abcdef")}


def doubted(report):
    return [
        (f["op"], f["causes"]) for f in report["findings"] if f["rule"] == "index-shift" and f["severity"] != "note"
    ]


def test_separate_files_may_share_a_start_but_messages_follow_each_other(cli):
    first, second = (json.dumps(ops(each)) for each in ("remove /l/1", "remove /l/2"))
    report = cli("check doc first second --format json", doc=LETTERS, first=first, second=second).json
    assert doubted(report) == [(2, [{"op": 1, "file": "first", "line": 1}])]
    assert not doubted(cli("check doc stream --format json", stream=f"{first}\n{second}\n").json)


def test_a_message_is_judged_against_the_state_that_it_follows():
    stream = "\n".join(json.dumps(ops(each)) for each in ('add /l/0 "x"; remove /l/6', "remove /l/0; remove /l/1"))
    [finding] = run_of(LETTERS, stream).alarms
    assert finding.message.startswith('op 4 removes "b", but index 1 was "a" before op 3')


def test_an_array_that_the_patch_made_counts():
    run = run_of({}, ops('add /l ["a","b","c","d"]; remove /l/1; remove /l/2'))
    assert 'index 2 was "c" as op 1 wrote it' in run.alarms[0].message
    assert run_of({}, [op.raw for op in repair(run.case).case.ops]).result == {"l": ["a", "d"]}


def test_a_stage_can_be_appended_to_a_running_timeline():
    timeline = Timeline(LETTERS, operations(ops("remove /l/0")))
    before = timeline.result
    timeline.append(Stage(operations(ops("remove /l/0")), follows=True))
    assert (before["l"], timeline.result["l"]) == (list("bcdef"), list("cdef"))
    assert timeline.steps[1].target.identity == ("l", 1) and timeline.section_of(2).seen == 1


@pytest.mark.parametrize(
    ("patch", "failing"),
    [
        ('remove /gone; replace /l/0 "x"; add /no/parent 1', [1, 3]),
        ("add /no/map {}; add /no/map/key 1", [1]),
        ("add /l/9 {}; add /l/6/key 1", [1]),
        ("add /l/9 1; remove /l/0/x; remove /l/40", [1, 2, 3]),
        ("remove /l/8; remove /l/7", [1, 2]),
        ('move /l/0 /no/where; test /l/0 "a"', [1]),
    ],
)
def test_every_op_that_fails_for_its_own_cause_is_reported(patch, failing):
    run = run_of(LETTERS, ops(patch))
    assert [finding.op for finding in run.alarms] == failing and run.failed_op == 1


def test_a_fault_is_found_behind_a_foreign_spelling():
    patch = [{"op": 1, "path": ["l", 1]}, {"op": 1, "path": ["l", 2]}, {"op": "delete", "path": "/gone"}]
    found = [(finding.rule, finding.op) for finding in run_of(LETTERS, patch).alarms]
    assert found == [("malformed-op", 1), ("index-shift", 2), ("malformed-op", 3), ("missing-target", 3)]


def test_many_failures_are_fixed_in_one_round(monkeypatch):
    case, runs = case_of({}, [{"op": "replace", "path": f"/k{n}", "value": n} for n in range(500)]), []
    monkeypatch.setattr(
        Timeline, "until_failure", lambda self, inner=Timeline.until_failure: runs.append(1) or inner(self)
    )
    assert len(repair(case).made) == 500 and len(runs) == 2


def test_a_guard_uses_a_name_that_no_sibling_shares():
    doc = {"l": [{"name": "same", "port": 1}, {"name": "same", "port": 2}]}
    assert with_guards(case_of(doc, ops("remove /l/1")))[0].ops[0].raw == ops("test /l/1/port 2")[0]
