import re
from collections.abc import Iterator
from urllib.parse import unquote

from jpdebug.model import pointer
from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT
from jpdebug.model.words import show
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.failed_op import FailedOp, Tokens
from jpdebug.rules.support.strings import read_dotted


def diagnose(failed: FailedOp) -> Finding | None:
    if failed.failure.kind not in ("bad-pointer", "no-member", "bad-index", "not-container"):
        return None
    spelling = list(_misspelled(failed))
    for cause, tokens in [*_dotted(failed), *spelling]:
        if failed.first_that_works([tokens]) is not None:
            fix = failed.repoint(tokens) if _is_guess(failed, tokens) else failed.respell(tokens)
            return failed.finding(cause, fix)
    if failed.failure.kind != "bad-pointer":
        return None
    cause, _ = spelling[0]
    return failed.finding(cause)


def _is_guess(failed: FailedOp, tokens: Tokens) -> bool:
    if failed.pointer.endswith("/"):  # Without that slash it names the parent, but a name may only have been left out.
        return True
    split_at_dots = [part for token in tokens for part in str(token).split(".")]
    return len(split_at_dots) > len(tokens) and failed.first_that_works([split_at_dots]) is not None


def _dotted(failed: FailedOp) -> Iterator[tuple[str, Tokens]]:
    """Yield the cause and the pointer that was meant, if the path gets further when it is read as `a.b[0]`."""
    text = failed.pointer
    dotted = read_dotted(failed.document, text)
    if not dotted or dotted == failed.tokens:
        return
    if len(dotted) > 1 or text[0] in ".$":
        known, _ = pointer.reach(failed.document, dotted)
        if len(known) > len(failed.failure.path):
            yield f"a path separates names with /, but {show(text, 80)} has dots or brackets.", dotted


def _misspelled(failed: FailedOp) -> Iterator[tuple[str, Tokens]]:
    """Yield the first fault in the pointer's spelling, and the pointer that was then meant."""
    text, tokens = failed.pointer, failed.tokens
    shown = show(text, 80)
    if text.startswith("#"):
        yield f"{shown} is a URI fragment; a patch takes the pointer without the #.", pointer.split(unquote(text))
    elif text[:1] != "/":
        yield f"{shown} does not start with a slash.", pointer.split("/" + text.strip().lstrip("/"))
    elif pointer.BAD_ESCAPE.search(text):
        yield f"{shown} has a ~, which must be written ~0 in a path.", tokens
    elif text == "/":
        yield '"/" means a key with an empty name, not the whole document.', []
    elif "" in tokens:
        yield f"{shown} has an extra slash, which means a key with an empty name.", [t for t in tokens if t]
    elif "~" in text and pointer.lookup(failed.document, text.split("/")[1:]) is not ABSENT:
        yield f"the ~ in {shown} is part of a name, so it is written ~0.", text.split("/")[1:]
    elif "%" in text:
        yield f"{shown} is percent-encoded, but a pointer escapes only ~ and /.", [unquote(t) for t in tokens]
    elif failed.failure.kind == "bad-index" and re.fullmatch(r"\s*\+?[0-9]{1,9}\s*", token := failed.failure.token):
        meant = (*failed.failure.path, int(token), *failed.failure.rest[1:])
        yield f"{show(token)} is not an index: an index has no sign, space or leading zero.", meant
    elif text != text.strip():
        yield f"{shown} ends in white space.", pointer.split(text.strip())


RULE = Rule(
    "pointer-syntax",
    "error",
    "A path is not written in the form that JSON Patch needs.",
    """A path is a JSON Pointer. It has a slash before every key and index, as in /spec/containers/0. The empty path ""
    means the whole document. Dots, brackets, # and % have no special meaning. Inside a key, write ~ as ~0 and / as
    ~1.""",
    Example(
        '{"spec": {"replicas": 1}}',
        "- {op: replace, path: spec.replicas, value: 3}",
        quiet="- {op: replace, path: /spec/replicas, value: 3}",
        fixed='{"spec": {"replicas": 3}}',
    ),
    diagnose=diagnose,
)
