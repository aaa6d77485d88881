import re
from collections.abc import Iterator

from jpdebug.elements.guards import guard_at
from jpdebug.elements.keys import name_key
from jpdebug.model import pointer
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.values import Json, Path, at, children
from jpdebug.model.words import count, show
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp
from jpdebug.rules.support.strings import spelled

_BY_MEMBER = r"""\??\(?@?\.?([\w.-]+)\s*(?:==?|\seq\s)\s*["']?(.*?)["']?\)?"""
"""A key and a value, as in name=web, JSONPath's ?(@.name=='web') or SCIM's name eq 'web'."""


def diagnose(failed: FailedOp) -> Finding | None:
    failure = failed.failure
    if failure.kind not in ("no-member", "bad-index"):
        return None
    tokens = [part for token in failure.rest for part in re.split(r"\[(.*?)\]\.?", token) if part]
    paths = list(_expanded(failure.node, tokens, failure.path, failed.creates))
    has_brackets = tokens != list(failure.rest) and "[" in failure.token
    names_an_item = failure.kind == "bad-index" and (paths or "=" in failure.token)
    if not ("*" in tokens or has_brackets or names_an_item):
        return None
    if failure.kind == "bad-index" and failure.token == "-":
        return None
    cause = f"{show(failure.token)} is a selector, but a path can have only keys and indexes."
    if len(paths) == 1:
        return failed.finding(cause, _fix_one_match(failed, tokens, paths[0]))
    if failed.kind in ("remove", "move"):
        paths.reverse()  # The highest index goes first, so that no op shifts the next one's item.
    ops = [failed.repointed(path) for path in paths]
    advice = f"If you meant every match, write {count(len(ops), 'op')}, one for each."
    return failed.finding(cause, failed.replace_with(advice, *ops) if ops else None)


def _fix_one_match(failed: FailedOp, tokens: list[str], path: Path) -> Fix:
    is_exact = "*" not in tokens and any("=" in token for token in tokens)
    advice = "Write" if is_exact else "If you meant the one place that it matches, write"
    advice += f" {pointer.join(path)}"
    tests = list(_guards(failed, tokens, path))
    advice += ", with a test op before it that checks the item." if tests else "."
    is_safe = is_exact and bool(tests) and failed.is_as_written
    return failed.replace_with(advice, *tests, failed.repointed(path), is_safe=is_safe)


def _guards(failed: FailedOp, tokens: list[str], path: Path) -> Iterator[Json]:
    """Yield a test on the name of each element that was picked by its name."""
    for depth, token in enumerate(tokens, len(failed.failure.path) + 1):
        if isinstance(path[depth - 1], int) and token != "*" and pointer.parse_index(token) is None:
            match, element = re.fullmatch(_BY_MEMBER, token), at(failed.document, *path[:depth])
            member = match[1] if match else name_key(element)
            tested = (*path[:depth], member) if member else path[:depth]
            if test := guard_at(tested, at(failed.document, *tested), failed.section.dialect):
                yield test


def _expanded(node: Json, tokens: list[str], path: Path, creates: bool) -> Iterator[Path]:
    """Yield every path that the tokens select."""
    if not tokens:
        yield path
        return
    keys = [key for key, child in children(node) if _selects(tokens[0], key, child)]
    is_plain = not any(re.search(r"[*=]", token) for token in tokens)
    can_be_created = is_plain and (isinstance(node, dict) or tokens == ["-"])
    if not keys and creates and can_be_created:
        yield (*path, *tokens)  # even if a parent is missing: better no fix than one that skips a match
    for key in keys:
        yield from _expanded(node[key], tokens[1:], (*path, key), creates)


def _selects(token: str, key: str | int, child: Json) -> bool:
    if token == "*" or token.strip("\"'") == str(key):
        return True
    if isinstance(key, str) or pointer.parse_index(token) is not None:
        return False
    match = re.fullmatch(_BY_MEMBER, token)
    member, wanted = match.groups() if match else (name_key(child), token)
    value = at(child, member) if member else child
    return bool(wanted == spelled(value))


RULE = Rule(
    "selector-in-path",
    "error",
    "A path has a wildcard, brackets or an item's name where it needs an index.",
    """A path cannot say "every item" or "the item named web", even in kubectl and kustomize. Write one op for each
    index. Put a test op on the item's name before each one, so that the patch fails if the order of the list
    changes.""",
    Example(
        '{"containers": [{"name": "proxy", "image": "p:1"}, {"name": "web", "image": "w:1"}]}',
        '- {op: replace, path: /containers/name=web/image, value: "w:2"}',
        quiet='- {op: replace, path: /containers/1/image, value: "w:2"}',
        fixed='{"containers": [{"name": "proxy", "image": "p:1"}, {"name": "web", "image": "w:2"}]}',
    ),
    diagnose=diagnose,
)
