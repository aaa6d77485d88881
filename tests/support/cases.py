import json
from pathlib import Path

import pytest

from jpdebug.analysis.run import Run
from jpdebug.forms.table import Request, choices_in
from jpdebug.text.source import Source

DATA = Path(__file__).parent.parent / "data"
ROOT = DATA.parent.parent


def recorded(name, keep=lambda case: True):
    cases = map(json.loads, (DATA / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return pytest.mark.parametrize("case", [pytest.param(case, id=case["name"]) for case in cases if keep(case)])


def case_of(doc, patch, type=None, via=None, **members):
    """Each of the two is a text, or a value to write as JSON."""
    doc, patch = (each if isinstance(each, str) else json.dumps(each) for each in (doc, patch))
    return (
        choices_in(Source.of_text("doc", doc), [Source.of_text("patch", patch)], Request((), type=type))[0]
        .open()
        .through(via)
        ._replace(**members)
    )


def run_of(doc, patch, **members):
    return Run(case_of(doc, patch, **members))


def ops(text):
    """Ops written briefly: `remove /a/1; move /a/0 /b; add /c "x"`."""
    result = []
    for words in (part.strip().split(" ", 2) for part in text.split(";") if part.strip()):
        kind, path, *rest = words
        if kind in ("move", "copy"):
            result.append({"op": kind, "from": path, "path": rest[0]})
        else:
            result.append({"op": kind, "path": path, **({"value": json.loads(rest[0])} if rest else {})})
    return result
