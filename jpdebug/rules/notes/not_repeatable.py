from collections.abc import Iterator

from jpdebug.elements.keys import label
from jpdebug.engine.timeline import Timeline
from jpdebug.model.effect import INSERTED, READ, REMOVED
from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT
from jpdebug.model.words import where
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, growth


def check(evidence: Evidence) -> Iterator[Finding]:
    """Report the first op that a second run could not repeat harmlessly."""
    if evidence.timeline.failures or not evidence.is_plain:
        return
    resized = {array for array, resizes in evidence.resizes.items() if growth(resizes)}
    for step in evidence.timeline.steps:
        for effect in step.effects:
            parent = effect.identity[:-1]
            shifts_items = effect.resizes and (step.stays_in_array or parent in resized)
            if shifts_items and evidence.last_write(parent) is None:
                if step.stays_in_array and effect.path == step.effects[-1].path:
                    break
                again = f"{step.kind} another item"
                if effect.kind == INSERTED:
                    again = f"insert {label(effect.new)} again"
            elif effect.kind == REMOVED and not effect.resizes and evidence.first_write(effect.identity) == step.number:
                if evidence.in_the_end(effect.identity)[1] is not ABSENT:
                    continue
                again = f"fail, since {where(effect)} is gone"
            else:
                continue
            if not _is_guarded(evidence):
                yield Finding(step.number, f"the patch is not safe to run twice: op {step.number} would {again}.")
            return


def _is_guarded(evidence: Evidence) -> bool:
    """Tell whether a test would stop a second run before it did harm."""
    timeline = evidence.timeline
    if not any(step.kind == "test" for step, _ in evidence.changes(READ)):
        return False
    stopped = Timeline(timeline.result, timeline.ops, timeline.dialect, timeline.skipped).stopped
    return stopped is not None and stopped.kind == "test"


RULE = Rule(
    "not-repeatable",
    "note",
    "If the patch ran a second time, it would add an item again, affect a different item, or fail.",
    """This matters if a retry or a controller can apply the patch again to its own result. Setting a key of an object
    is safe to repeat. To protect other ops, start the patch with a test op that passes only before the first run.""",
    Example(
        '{"args": ["-v"]}',
        "- {op: add, path: /args/-, value: --tls}",
        quiet="- {op: test, path: /args, value: [-v]}\n- {op: add, path: /args/-, value: --tls}",
    ),
    check,
)
