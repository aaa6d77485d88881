"""java-operator-sdk's GenericKubernetesResourceMatcher: it diffs desired to actual and asks if each op is harmless."""

from functools import partial

from jpdebug.controllers.plain import update
from jpdebug.controllers.reconciling import Reconciler, Verdict
from jpdebug.controllers.zjsonpatch_diff import diff
from jpdebug.inputs.sources import DriftQuestion
from jpdebug.model.errors import InputError
from jpdebug.model.values import Json

_OPTIONS = ("ignore", "exact", "exact_metadata")


def _judge(op: Json, question: DriftQuestion, is_current: bool) -> tuple[bool, str]:
    """Whether an op is tolerated, and why. Prefixes are plain text, as they are upstream."""
    path, is_add = op["path"], op["op"] == "add"
    only_add = "only the cluster has it" if is_add else f"only add is tolerated, and this is a {op['op']}"
    if path.startswith(("/metadata/labels", "/metadata/annotations")):
        return (False, "labels and annotations must be equal") if question.exact_metadata else (is_add, only_add)
    for prefix in ("/metadata", "/apiVersion", "/kind", "/status"):
        if path.startswith(prefix):
            return True, f"paths that start with {prefix} are not compared"
    if not (is_current or path.startswith("/spec")):
        return False, "outside /spec, this version tolerates nothing"
    if question.exact:
        return False, "values must be equal"
    if entry := next((entry for entry in question.ignore if path.startswith(entry)), None):
        return True, f"it starts with {entry}, which is ignored"
    if question.ignore:
        return False, "with an ignore list, even what the server added must be on it" if is_add else "it is not ignored"
    return is_add, only_add


def _compare(is_current: bool, actual: Json, question: DriftQuestion) -> Verdict:
    if question.exact and question.ignore:
        raise InputError("java-operator-sdk refuses --exact together with --ignore")
    ops = diff(question.desired, actual, copies=is_current)
    judged = list(enumerate((_judge(op, question, is_current) for op in ops), 1))
    objections = {number: why for number, (tolerated, why) in judged if not tolerated}
    dropped = {number: why for number, (tolerated, why) in judged if tolerated}
    return Verdict(not objections, ops, dropped, update(question.desired, actual) if objections else [], objections)


VERSIONS = {
    "java-operator-sdk": Reconciler(
        "Since v5: tolerates what only the cluster has, unless its differ turns the addition into a copy or a move.",
        partial(_compare, True),
        _OPTIONS,
        diffs_from_desired=True,
    ),
    "java-operator-sdk-4.5": Reconciler(
        "v4.5.0: tolerates what only the cluster has, but only under /spec and /metadata.",
        partial(_compare, False),
        _OPTIONS,
        diffs_from_desired=True,
    ),
}
