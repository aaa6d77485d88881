"""What an unquoted YAML scalar means to kubectl."""

import re
from functools import cache

from jpdebug.model.values import Json, read_decimal, read_integer

_WORDS: dict[str, Json] = {
    **dict.fromkeys(["y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"], True),
    **dict.fromkeys(["n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"], False),
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
}
_OTHER_BASE = r"([-+]?)0(?:[xX]([0-9a-fA-F]+)|[oO]?([0-7]+)|[bB]([01]+))|0b([-+][01]+)"
_DECIMAL = r"([-+]?)(?=\.?[0-9])([0-9]*)(\.[0-9]*)?([eE][-+]?[0-9]+)?"
NOT_FINITE = r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
_compiled = cache(re.compile)  # on first use, so that a run without YAML does not pay


def resolve(text: str) -> Json:
    """Return the value of an unquoted scalar, as kubectl reads it."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    if text.isdigit() and text.isascii() and text[0] != "0":
        return read_integer(text)
    digits = re.sub(r"(?<=[0-9])_(?=[0-9])", "", text) if text[0] == "." else text.replace("_", "")
    if (integer := _in_another_base(digits)) is not None:
        return read_integer(str(integer))
    match = _compiled(_DECIMAL).fullmatch(digits)
    if match is None:
        return text
    sign, whole, fraction, exponent = match.groups("")
    spelled = sign.lstrip("+") + (whole.lstrip("0") or "0") + fraction.rstrip(".") + exponent
    if not fraction.rstrip(".") and not exponent:
        return read_integer(spelled)
    number, rounded = read_decimal(spelled), float(spelled)
    if abs(rounded) == float("inf"):
        return text
    if exponent and abs(rounded) < 2**53 and number == int(rounded):
        return int(rounded)
    return number


def _in_another_base(digits: str) -> int | None:
    """Read an integer in base 2, 8 or 16 as Go does: it must fit 64 bits, and a sign may follow 0b."""
    match = _compiled(_OTHER_BASE).fullmatch(digits)
    if match is None:
        return None
    sign, hexadecimal, octal, binary, signed_binary = match.groups("")
    if hexadecimal:
        integer = int(sign + hexadecimal, 16)
    elif octal:
        integer = int(sign + octal, 8)
    else:
        integer = int(sign + binary + signed_binary, 2)
    limit = 2**63 if sign or signed_binary else 2**64
    return integer if -(2**63) <= integer < limit else None


def resolve_as_kustomize(text: str) -> Json:
    """Return the value of an unquoted scalar in one of kustomize's resources, which are YAML 1.2 with dates."""
    if text.lower() in ("y", "yes", "on", "n", "no", "off"):
        return text
    return f"{text}T00:00:00Z" if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else resolve(text)
