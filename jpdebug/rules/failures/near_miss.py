from jpdebug.model.finding import Finding
from jpdebug.model.schema import shape_of
from jpdebug.model.values import Json, Path, at, children
from jpdebug.model.words import show, typo_for
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp


def diagnose(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind != "no-member":
        return None
    meant = typo_for(failure.token, failure.node)
    if meant is None:
        return _skipped_level(failed)
    how = "; names are case-sensitive" if meant.lower() == failure.token.lower() else ""
    path = _corrected(failure.node, failure.rest, failure.path)
    cause = f"there is no {failed.blocked_at}, but there is {show(meant)}{how}."
    return failed.finding(cause, failed.repoint(path, "If you meant that key"))


def _corrected(node: Json, tokens: tuple[str, ...], path: Path) -> Path:
    """Correct each mistyped name along the rest of a path."""
    for token in tokens:
        key: str | int = int(token) if isinstance(node, list) and token.isdecimal() and len(token) < 19 else token
        if isinstance(node, dict) and token not in node:
            key = typo_for(token, node) or token
        node, path = at(node, key), (*path, key)
    return path


def _skipped_level(failed: FailedOp) -> Finding | None:
    """Diagnose a Pod's path that is used on a Deployment or a CronJob, whose pod spec lies deeper."""
    failure = failed.failure
    if not failed.evidence.is_kubernetes or failure.path != ("spec",) or len(failure.rest) < 2:
        return None
    root = shape_of(failed.evidence.original)
    for between in (("template", "spec"), ("jobTemplate", "spec"), ("jobTemplate", "spec", "template", "spec")):
        is_declared = root and root.at("spec", *between, failure.token) and not root.at("spec", failure.token)
        if is_declared or any(key == failure.token for key, _ in children(at(failure.node, *between))):
            cause = f"there is no {failed.blocked_at}. In this kind of object, it is under spec/{'/'.join(between)}."
            return failed.finding(cause, failed.repoint(("spec", *between, *failure.rest)))
    return None


RULE = Rule(
    "near-miss",
    "error",
    "A key in the path is almost a real key, but has a typo or the wrong letter case.",
    """Keys must match exactly. Code that builds paths from its own field names often uses other capital letters than
    the JSON does. This rule also finds a Pod's path that is used on a Deployment, where the same fields are under
    /spec/template.""",
    Example(
        '{"spec": {"replicas": 1}}',
        "- {op: replace, path: /spec/Replicas, value: 3}",
        quiet="- {op: replace, path: /spec/paused, value: true}",
        fixed='{"spec": {"replicas": 3}}',
    ),
    diagnose=diagnose,
)
