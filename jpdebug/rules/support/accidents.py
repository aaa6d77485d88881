"""Text that a program wrote by accident, in place of the value that it was meant to write."""

import re
from binascii import a2b_base64
from typing import NamedTuple

from jpdebug.model.values import ABSENT, Hidden, Json, Path, encode

CUT_SHORT = (["Object"], ["Array"])
"""What YAML makes of the [Object] and [Array] in the output of Node's console.log."""
_SIGNS = (
    *("[object ", "undefined", "<", "%!", "map[", "System.", "@{", ";@", "0xc0", "'", ":null", ":None"),
    *('["Object"]', '["Array"]'),
)
"""Every accident has one of these in it, or a double quote."""
_PRINTED = {
    r"\[object [A-Z]\w+\]": "what JavaScript prints for an object that was not serialized",
    r"(?:^|(?<=[:/=]))undefined(?=$|[/:])": "what JavaScript prints for a variable that is not set",
    r"<nil>": "what Go prints for a value that is not set",
    r"<no value>": "what a Go template prints for a key that is missing",
    r"%!\w?\([^()]*\)": "what Go's fmt prints when an argument does not suit the format",
    r"^\[?map\[(?:[\w./-]+:.*)?\]$": "what Go prints for a map that was not serialized",
    r"^0xc0[0-9a-f]{8}$": "what Go prints for a pointer",
    r"\bSystem\.(?:Object\[\]|Collections\.Hashtable)$|^@\{\w+=.*\}$": (
        "what PowerShell prints for a value that is nested deeper than the -Depth of ConvertTo-Json"
    ),
    r"\[L?[\w.$]+;@[0-9a-f]+": "what Java prints for an array",
    r"<[\w. ]+ at 0x[0-9a-f]+>": "what Python prints for an object",
    r"^b'[^']*'$": "what Python prints for bytes that were not decoded",
}
_PYTHON_DATA = r"\[?\{u?'[^']*': .*\}\]?|\[u?'.*'\]"
_LONGEST = 500


class Accident(NamedTuple):
    """A text that was not meant, and the value that was, if that is known."""

    sentence: str
    """Says what the text is."""
    meant: Json = ABSENT


def may_hold_accident(value: Json) -> bool:
    """Look quickly at all the strings in a value, which spares most values the patterns."""
    spelled = encode(value).decode()
    return '\\"' in spelled or any(sign in spelled for sign in _SIGNS)


def printed_in(text: str) -> Accident | None:
    """Find what a language prints for a value that it cannot spell. A script or a template may mention one."""
    if len(text) > _LONGEST or "\n" in text or "{{" in text:
        return None
    for pattern, meaning in _PRINTED.items():
        match = re.search(pattern, text)
        if match and not re.search(r"""["'`]""", text[: match.start()]):
            return Accident(f"{match[0]} is {meaning}." if match[0] != text else f"That is {meaning}.")
    return None


def accident(value: Json, old: Json = ABSENT, path: Path = (), *, wants_data: bool = False) -> Accident | None:
    """Say what a value is, if it is plainly an accident. A Secret's value is not looked into."""
    if value in CUT_SHORT and not isinstance(value[0], Hidden) and path[-1:] != ("kinds",):
        return Accident("That is what Node's console.log prints for a deeply nested value. Use JSON.stringify.")
    if not isinstance(value, str) or isinstance(value, Hidden) or len(value) > _LONGEST:
        return None
    if found := printed_in(value):
        return None if isinstance(old, str) and printed_in(old) else found
    is_image, was_text = path[-1:] == ("image",), isinstance(old, str)
    if is_image and value.endswith((":null", ":None")):
        return Accident("Its tag seems to come from a variable that is not set.")
    was_data = isinstance(old, dict | list) or (was_text and re.match(r'[\[{\s]+"', old))
    if (wants_data or was_data) and re.fullmatch(_PYTHON_DATA, value):
        return Accident("That is how Python prints data, and it is not JSON.")
    # One word in quotes, or with a quote at only one end. 5" and the like are lengths, so they do not count.
    quoted = re.fullmatch(r"""["']([\w./:@-]+)["']?|([\w./:@-]+[a-zA-Z])"|([\w./-]+:[\w.-]+)["']""", value)
    if not quoted:
        return None
    was_one_word = was_text and re.fullmatch(r"[\w./:@-]+", old)
    if is_image or was_one_word:
        return Accident("A quote has become part of the value.", value.strip("\"'"))
    return None


def ends_like_echo(encoded: Json) -> bool:
    """Tell whether base64 holds one word and then a line break, as `echo word | base64` gives."""
    if not isinstance(encoded, str) or len(encoded) > _LONGEST:
        return False
    try:
        return re.fullmatch(rb"[!-~]+\r?\n", a2b_base64(encoded.strip().encode(), strict_mode=True)) is not None
    except ValueError:
        return False
