import re

from jpdebug.engine.timeline import apply_raw
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import join
from jpdebug.model.values import ABSENT, CONTAINERS, Json, encode
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp
from jpdebug.rules.support.strings import json_inside


def diagnose(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind != "not-container" or not isinstance(failure.node, str):
        return None
    inner = json_inside(failure.node)
    is_json = isinstance(inner, CONTAINERS)
    if not is_json and not re.search(r"""^\s*(- |["']?[\w./-]+["']?:\s)""", failure.node, re.MULTILINE):
        return None
    cause = (
        f"{failed.place(failure.path)} is one string that holds {'JSON' if is_json else 'YAML'}, and a path cannot go "
        "inside a string. Replace the whole string."
    )
    return failed.finding(cause, _fix(failed, inner) if is_json else None)


def _fix(failed: FailedOp, inner: Json) -> Fix | None:
    if "from" in failed.op.raw or failed.kind == "test" or failed.evidence.case.hides_secrets:
        return None
    patched = apply_raw(inner, [failed.repointed(failed.failure.rest)])
    if patched is ABSENT:
        return None
    whole = raw_op("replace", join(failed.failure.path), encode(patched).decode())
    return failed.replace_with("If the string is the same in every document, replace it with the edited text.", whole)


RULE = Rule(
    "path-into-string",
    "error",
    "The path goes into a string that holds JSON or YAML.",
    """ConfigMap entries, Helm values and annotations often hold a whole file as one string. It looks nested, but a
    patch can only replace all of it.""",
    Example(
        '{"config": "{\\"level\\":\\"info\\"}"}',
        "- {op: replace, path: /config/level, value: debug}",
        quiet="- {op: replace, path: /config, value: none}",
        fixed='{"config": "{\\"level\\":\\"debug\\"}"}',
    ),
    diagnose=diagnose,
)
