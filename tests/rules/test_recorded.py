from jpdebug.analysis.fix.repair import repair
from jpdebug.analysis.run import Run
from jpdebug.model.values import equal
from tests.support.cases import case_of, recorded, run_of


def blames(findings, op):
    return any(op in (finding.op, *finding.caused_by) for finding in findings)


@recorded("faults", lambda case: case["detectable"] and case["outcome"] != "form")
def test_a_fault_is_traced_to_its_op(case):
    run = run_of(case["doc"], case["patch_text"], type="json", engine="rfc6902")
    assert run.outcome == ("failed" if case["outcome"] == "error" else "applied")
    assert blames(run.alarms, case["op"])


@recorded("faults", lambda case: case["outcome"] == "silent")
def test_an_expectation_finds_the_op(case):
    run = run_of(case["doc"], case["patch_text"], type="json", engine="rfc6902", expect=case["intended"])
    assert blames([finding for finding in run.alarms if finding.rule == "unexpected-result"], case["op"])


@recorded("faults", lambda case: case["fixable"])
def test_a_fault_is_repaired_to_a_patch_that_checks_clean(case):
    fixed = [op.raw for op in repair(case_of(case["doc"], case["patch_text"], type="json", engine="rfc6902")).case.ops]
    run = run_of(case["doc"], fixed)
    assert equal(run.result, case["intended"]) and not run.alarms


@recorded("clean")
def test_a_correct_patch_raises_no_warning(case):
    assert not Run(case_of(case["doc"], case["patch"])).alarms
