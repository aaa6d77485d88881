"""Keeping a fix from being doubted in its turn."""

import re

from jpdebug.elements.guards import Guards
from jpdebug.engine.draft import identify
from jpdebug.model import pointer
from jpdebug.model.finding import Fix
from jpdebug.rules.support.evidence import Evidence


def pinned(evidence: Evidence, fix: Fix) -> Fix:
    """With a test before any index that the fix itself chose in a shifted array, where it would look stale."""
    [(number, raws), *others] = fix.edits.items()
    step = evidence.timeline.step(number)
    if others or step is None or not evidence.resizes:
        return fix
    written = re.findall(r"\d+", f"{step.op.text('path')} {step.op.text('from')}")
    guards, tests = Guards(evidence.timeline.section_of(number).dialect), []
    for op in map(step.op.rewritten, raws):
        for member in ("path", "from"):
            tokens = pointer.split(op.text(member) or "")
            tokens = tokens[:-1] if member == "path" and op.text("op") in ("add", "move", "copy") else tokens
            if any(token.isdigit() and token not in written for token in tokens):
                path, _ = pointer.reach(document := evidence.before(step), tokens)
                for depth, (key, element) in enumerate(zip(path, identify(document, path), strict=True), 1):
                    if key != element and str(key) not in written:
                        tests.append(guards.of_element(path[:depth], document, path[depth:]))
    new = [test for test in tests if test and test not in raws]
    return fix._replace(edits={number: [*new, *raws]}) if new else fix
