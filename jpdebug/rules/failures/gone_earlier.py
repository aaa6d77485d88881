from jpdebug.engine.draft import find
from jpdebug.model import pointer
from jpdebug.model.effect import OVERWRITTEN, REMOVED
from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT
from jpdebug.model.words import where
from jpdebug.rules.failures.missing_member import fix_missing_parent
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind not in ("no-member", "not-container"):
        return None
    identity = (*failure.identity, failure.token)
    write = failed.last_write(identity)
    if write is None:
        return None
    step, effect = write
    if effect.kind == REMOVED and step.kind == "move" and step.target:
        path, value = find(failed.document, step.target.identity)
        fix = failed.repoint((*path, *failure.rest[1:]), "If you meant the new place") if value is not ABSENT else None
        cause = f"op {step.number} moved {failed.blocked_at} to {where(step.target)}."
        return failed.finding(cause, fix, [step.number])
    if effect.kind == REMOVED:
        return failed.finding(
            f"op {step.number} removed {failed.blocked_at}.", fix_missing_parent(failed), [step.number]
        )
    below = [str(token) for token in (*failure.path, failure.token)[len(effect.path) :]]
    if effect.kind == OVERWRITTEN and pointer.lookup(effect.old, below) is not ABSENT:
        cause = f"op {step.number} overwrote {where(effect)}, and {failed.blocked_at} was lost with the old value."
        return failed.finding(cause, fix_missing_parent(failed), [step.number])
    return None


RULE = Rule(
    "gone-earlier",
    "error",
    "An earlier op removed, moved or overwrote what this op needs.",
    "Ops run in order. Each op works on the result of the ops before it, not on the original document.",
    Example(
        '{"old": {"port": 80}}',
        "- {op: move, from: /old, path: /new}\n- {op: replace, path: /old/port, value: 443}",
        quiet="- {op: replace, path: /old/port, value: 443}\n- {op: move, from: /old, path: /new}",
        fixed='{"new": {"port": 443}}',
    ),
    diagnose=diagnose,
)
