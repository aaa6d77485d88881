import random

import pytest

from jpdebug.analysis.fix.repair import repair
from jpdebug.analysis.run import Run
from jpdebug.analysis.shrink.shrinker import shrink
from tests.support.cases import ops, run_of


def planted(seed):
    """Return a document, a correct patch, and that patch with one op switched or one index stale."""
    rng = random.Random(seed)
    names = list("abcde")
    doc = {"l": [{"name": name, "tags": []} for name in names]}
    right, slips = [], []
    for number in range(6):
        kind, index = rng.choice(["add", "replace", "remove", "tag"]), rng.randrange(len(names))
        name, op = names[index], {"op": kind, "path": f"/l/{index}"}
        if kind == "tag":
            op = {"op": "add", "path": f"/l/{index}/tags/-", "value": f"t{number}"}
        elif kind == "remove" and len(names) > 2:
            del names[index]
        else:
            op |= {"op": "replace" if kind == "replace" else "add", "value": {"name": f"n{number}", "tags": []}}
            names[index : index + (kind == "replace")] = [f"n{number}"]
            slips.append((number, op | {"op": "add" if kind == "replace" else "replace"}))
        if name in list("abcde") and "abcde".index(name) != index:
            slips.append((number, op | {"path": op["path"].replace(str(index), str("abcde".index(name)))}))
        right.append(op)
    wrong = list(right)
    if slips:
        number, wrong[number] = rng.choice(slips)
    return doc, right, wrong


@pytest.mark.parametrize("seed", range(80))
def test_a_planted_slip_is_repaired_before_and_after_shrinking(seed):
    doc, right, wrong = planted(seed)
    expected = run_of(doc, right).result
    run = Run(run_of(doc, wrong).case._replace(expect=expected))
    assert Run(repair(run.case, accepts=lambda run, finding: False).case).result == expected
    if any(finding.rule == "unexpected-result" for finding in run.findings):
        small = shrink(run)
        assert small.finding.variant and small.finding.variant in {finding.variant for finding in run.findings}
        assert Run(repair(small.run.case).case).result == small.run.case.expect


def test_several_ops_behind_one_insert_are_repaired_together_and_name_it(cli):
    patch = ops('add /l/0 {"name":"new"}; add /l/0/x 1; add /l/0/y 2')
    files = {"doc": {"l": [{"name": "old"}]}, "meant": {"l": [{"name": "new"}, {"name": "old", "x": 1, "y": 2}]}}
    findings = cli("check doc patch --expect meant --format json", patch=patch, **files).json["findings"]
    assert {f["op"] for f in findings if "op 1 shifted" in f["message"] and 1 in f["caused_by"]} == {2, 3}
    assert cli("fix doc patch --expect meant --write").status == 0
    assert cli("apply doc patch").json == files["meant"]
