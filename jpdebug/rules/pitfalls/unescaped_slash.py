from collections.abc import Iterator, Sequence

from jpdebug.model import pointer
from jpdebug.model.effect import CREATED, OVERWRITTEN, REMOVED
from jpdebug.model.finding import Finding
from jpdebug.model.values import Json, Path, at
from jpdebug.model.words import short, show
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, with_path
from jpdebug.rules.support.failed_op import FailedOp
from jpdebug.rules.support.strings import is_string_map


def diagnose(failed: FailedOp) -> Finding | None:
    failure, text = failed.failure, failed.pointer
    if failure.kind not in ("no-member", "not-container") or len(failed.tokens) < 2:
        return None
    if "\\/" in text:
        meant = pointer.split(text.replace("\\/", "~1"))
        return failed.finding(
            "a backslash escapes nothing in a pointer; a / in a name is written ~1.", failed.respell(meant)
        )
    for path in _regrouped(failed.document, failed.tokens, ()):
        key = next((key for key in path if "/" in str(key) and key not in failed.tokens), None)
        if key and failed.first_that_works([path]):
            cause = f"the name {show(key)} has a / in it, which splits it in two unless it is written ~1."
            return failed.finding(cause, failed.respell(path))
    if failure.kind == "no-member" and not failure.at_last_token and _is_one_key(failed):
        key = "/".join(failure.rest).replace('"', "").replace("'", "")
        cause = (
            f"there is no {failed.blocked_at}. {show(key)} looks like one name. A / inside a name must be written ~1."
        )
        path = (*failure.path, key)
        is_plain = is_string_map(failure.path) and failed.evidence.is_kubernetes  # where nothing can be nested
        return failed.finding(cause, failed.respell(path) if is_plain else failed.repoint(path, "If it is one name"))
    return None


def _regrouped(node: Json, tokens: Sequence[str], path: Path) -> Iterator[Path]:
    """Yield every way to read the tokens in which each name but the last exists, longest names first."""
    if not tokens:
        yield path
        return
    longest = min(len(tokens), 8) if isinstance(node, dict) else 1
    for length in range(longest, 0, -1):
        name = "/".join(tokens[:length])
        reached, child = pointer.reach(node, [name.strip("\"'[]") if length > 1 else name])
        if reached:
            yield from _regrouped(child, tokens[length:], path + reached)
    if len(tokens) == 1:
        yield (*path, tokens[0])


def _is_one_key(failed: FailedOp) -> bool:
    """Tell whether the rest of the path looks like one name with a slash in it."""
    failure = failed.failure
    if failure.rest[-1] in ("-", "0") or failure.token in ("matchLabels", "matchExpressions"):
        return False
    has_such_keys = any("/" in key for key in failure.node)
    is_domain = "." in failure.token.strip(".") and not failure.token.endswith((".yaml", ".yml", ".json"))
    in_string_map = is_string_map(failure.path) and (failed.evidence.is_kubernetes or failure.path != ("data",))
    return in_string_map or (len(failure.rest) == 2 and (is_domain or has_such_keys))


def check(evidence: Evidence) -> Iterator[Finding]:
    has_slashes: dict[Path, bool] = {}
    for step, effect in evidence.changes(CREATED, OVERWRITTEN, REMOVED):
        path = effect.path
        for start in (len(path) - 2, len(path) - 3):
            if start < 0 or not isinstance(path[start], str) or step.kind == "move":
                break
            holder = effect.identity[:start]
            if holder not in has_slashes:
                node = at(evidence.original, *holder)
                has_slashes[holder] = isinstance(node, dict) and "/" in "".join(node)
            if has_slashes[holder] and (key := "/".join(map(str, path[start:]))) in at(evidence.original, *holder):
                flat = pointer.join((*path[:start], key))
                fix = with_path(step, flat, f"If you meant that key, write {flat}.")
                message = f"op {step.number} goes to the nested {short(path)}"
                message += f", but there is also a single key named {show(key)}."
                yield Finding(step.number, message, fix=fix, severity="warning")


RULE = Rule(
    "unescaped-slash",
    "error",
    "A key contains a /, which must be written as ~1 in a path.",
    """In a path, a slash always separates two keys. So write app.kubernetes.io/name as app.kubernetes.io~1name. Quotes
    and backslashes do not help. This is a warning if the op applies to nested keys, but a single key with the slash
    also exists.""",
    Example(
        '{"labels": {"app": "web"}}',
        "- {op: add, path: /labels/example.org/team, value: shop}",
        quiet="- {op: add, path: /labels/example.org~1team, value: shop}",
        fixed='{"labels": {"app": "web", "example.org/team": "shop"}}',
    ),
    check,
    diagnose,
    guesses=True,
)
