import random

import pytest

from jpdebug.analysis.run import Run
from jpdebug.case.request import Request
from jpdebug.engine.dialects import DIALECTS
from jpdebug.session import Inputs
from tests.support import generate
from tests.support.cases import case_of


def record(run):
    steps = [
        (
            step.op,
            step.kind,
            step.quirks,
            step.failure and step.failure.kind,
            [(e.kind, e.path, e.identity, e.new) for e in step.effects],
        )
        for step in run.onward.steps
    ]
    return steps, run.result, [run.onward.after(number) for number in range(0, len(steps), 37)]


@pytest.mark.parametrize("engine", ["rfc6902", "kubernetes", "fast-json-patch"])
def test_a_run_that_resumes_is_the_run_from_the_start(engine):
    resumed = 0
    for seed in range(12):
        rng = random.Random(seed)
        document, ops = generate.case(rng, 300, dialect=DIALECTS[engine])
        case = case_of(document, ops, engine=engine)
        old, number = Run(case, seekable=True), rng.randint(1, len(ops))
        patch = case_of(document, ops[: number - 1] + ops[number:]).patches[0]
        for changed, skipped in ((case, {number}), (case.with_revised({case.patches[0]: patch}), ())):
            new = Run(changed, skipped, seekable=True, like=old)
            assert record(new) == record(Run(changed, skipped, seekable=True))
            resumed += any(
                a.effects and a.effects is b.effects for a, b in zip(new.onward.steps, old.onward.steps, strict=False)
            )
    assert resumed > 4


def test_a_reload_keeps_the_early_steps_only_while_the_document_is_the_same(write):
    ops = "- {op: add, path: /l/-, value: 1}\n" * 100
    write({"doc.json": '{"l": []}', "p.yaml": ops})
    inputs = Inputs.of(Request(["doc.json", "p.yaml"]))
    session = inputs.open(inputs.choices[0])
    session.is_seekable = True
    first = session.run.timeline.steps[0].effects
    write({"p.yaml": ops + "- {op: add, path: /a, value: 1}"})
    session.reload()
    assert session.run.timeline.steps[0].effects is first
    write({"doc.json": '{"l": [0]}'})
    session.reload()
    assert session.run.result == {"l": [0, *[1] * 100], "a": 1}
