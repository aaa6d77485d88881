"""Which objects a `target` selects."""

import re

from jpdebug.kustomize.steps import SELECTORS, TARGET_FIELDS
from jpdebug.model.errors import InputError
from jpdebug.model.objects import group_of, version_of
from jpdebug.model.schema import is_cluster_scoped
from jpdebug.model.values import ABSENT, Json, at, children

_POSIX_CLASSES = {"digit": "0-9", "lower": "a-z", "upper": "A-Z", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9"}
REQUIREMENT = re.compile(
    r"""(?x) \s* (!?) \s* ([\w./-]+) \s*       # KEY or !KEY, then perhaps
    (?: (==?|!=) \s* ([\w.-]*)                 # = VALUE or != VALUE
      | \s (in|notin) \s* \( ([^)]*) \) )?     # or in (A, B) or notin (A, B)
    \s* (?:,|\Z)"""
)


def misses(target: Json, value: Json) -> list[str]:
    """List the fields of a target that an object does not meet."""
    given = {str(key).lower(): str(text) for key, text in children(target) if text}
    return [
        field for field in TARGET_FIELDS if field.lower() in given and not _meets(value, field, given[field.lower()])
    ]


def actual(value: Json, field: str) -> str:
    """Return what an object has for one field of a target."""
    header = {"group": group_of(value), "version": version_of(value), "kind": at(value, "kind")}
    found = header.get(field, at(value, "metadata", field))
    return "" if found in (None, ABSENT) else str(found)


def _meets(value: Json, field: str, wanted: str) -> bool:
    """Tell whether an object meets one field. Each name is a regular expression for the whole text."""
    if field in SELECTORS:
        return satisfies(wanted, at(value, "metadata", SELECTORS[field]))
    text = actual(value, field)
    if field == "namespace":
        text = "" if is_cluster_scoped(actual(value, "kind")) else text or "default"
    try:
        return bool(re.fullmatch(_in_python(wanted), text))
    except re.error as error:
        raise InputError(f"the target has a bad regular expression, {error.pattern!r}: {error.msg}") from None


def _in_python(pattern: str) -> str:
    return re.sub(r"\[:(\w+):\]", lambda match: _POSIX_CLASSES.get(match[1], match[0]), pattern)


def satisfies(selector: str, labels: Json) -> bool:
    """Tell whether labels or annotations meet every requirement of a selector."""
    if not isinstance(labels, dict):
        labels = {}
    position = 0
    while position < len(selector):
        match = REQUIREMENT.match(selector, position)
        if match is None:
            raise InputError(f"the target has a selector that cannot be read: {selector}")
        negated, key, sign, single, word, several = match.groups()
        wanted = [single] if sign else [item.strip() for item in (several or "").split(",")]
        label = labels.get(key)
        text = str(label).lower() if isinstance(label, bool) else str(label)
        takes_any_value = not (sign or word)
        is_found = key in labels and (takes_any_value or text in wanted)
        must_be_missing = bool(negated) or sign == "!=" or word == "notin"
        if is_found == must_be_missing:
            return False
        position = match.end()
    return True


def is_literal(target: Json, field: str) -> bool:
    """Tell whether a field of a target gives one name, and not a pattern. A dot is taken for a dot."""
    text = at(target, field)
    return isinstance(text, str) and bool(re.fullmatch(r"([\w.:-]|\\\.)+", text.strip("^$")))
