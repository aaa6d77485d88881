"""The explanation of another tool's error message."""

import re
import shlex
from contextlib import suppress
from typing import NamedTuple

from jpdebug.rules.messages.table import (
    BLANK,
    HIDDEN,
    Wrapper,
    facts_of,
    last_match,
    likely_meaning,
    messages,
    shown,
    wrappers,
)

_ESCAPES = {
    **dict.fromkeys(("\\n", "\\r", "\\t"), " "),
    **dict.fromkeys(('\\"', "\\u0022", "&quot;", "&#34;", "“", "”"), '"'),
    **dict.fromkeys(("\\'", "\\u0027", "&#39;", "\u2018", "\u2019"), "'"),
    "\\/": "/",
    "\\u003c": "<",
    "\\u003e": ">",
    "\\u0060": "`",
    "\\u002B": "+",
}


class MessageExplanation(NamedTuple):
    quote: str
    """The part of the text that was recognised, without its values. This and `who` are empty for a likely meaning."""
    who: str
    context: list[str]
    means: str
    causes: list[str]
    commands: list[str]
    rules: list[str]


def explain(text: str) -> MessageExplanation | None:
    """Explain the known message that comes last in a text, since a wrapper or a traceback ends with its cause."""
    text = _unwrapped(text)
    found = [(message, match) for message in messages() if (match := last_match(message.wording, text))]
    found = [pair for pair in found if not pair[0].meaning.is_vague] or found
    if not found:
        return _likely(text)
    # Several wordings can fit one message, and the one with the most detail is wanted.
    last_start = max(match.start() for _, match in found)
    message, match = max(
        (pair for pair in found if pair[1].end() > last_start),
        key=lambda pair: (len(pair[1].groupdict()), len(pair[1][0])),
    )
    # A wording without blanks, such as "Unexpected kind: unknown", is a special case of one that has them.
    if plain := [pair for pair in found if pair[0].wording == match[0]]:
        message, match = plain[0]
    parts = shown(match.groupdict())
    facts = facts_of(parts)
    around = _wrappers_in(text[max(match.start() - 3000, 0) : match.end() + 300])
    inputs = next((wrapper.inputs for wrapper in around if wrapper.inputs), message.inputs)
    commands = [f"jpdebug check {inputs}"]
    what = facts.get("what", HIDDEN)
    if HIDDEN not in what and not what.startswith("-"):
        commands.append(f"jpdebug why {shlex.quote(what)} {inputs}")
    return MessageExplanation(
        BLANK.sub(lambda blank: parts.get(blank[1], HIDDEN), message.wording).strip(" :)"),
        message.who,
        [wrapper.says for wrapper in around],
        _filled(message.meaning.means, facts)[0],
        _filled(message.meaning.causes, facts),
        commands,
        message.meaning.rules,
    )


def _likely(text: str) -> MessageExplanation | None:
    """Explain a message that no tool's table lists, by its words. None is quoted, since any may be a value."""
    meaning = likely_meaning(text)
    if meaning is None:
        return None
    around = _wrappers_in(text[-3000:])
    inputs = next((wrapper.inputs for wrapper in around if wrapper.inputs), None)
    if inputs is None:
        inputs = "FOLDER" if meaning.rules[0] == "build-fails" else "DOC PATCH"
    means, causes = _filled(meaning.means, {})[0], _filled(meaning.causes, {})
    context = [wrapper.says for wrapper in around]
    return MessageExplanation("", "", context, means, causes, [f"jpdebug check {inputs}"], meaning.rules)


def _wrappers_in(text: str) -> list[Wrapper]:
    return [wrapper for wrapper in wrappers() if any(last_match(sign, text) for sign in wrapper.signs)]


def _unwrapped(text: str) -> str:
    """Undo what logs and terminals do to a message: colours, escapes at any depth, and broken lines."""
    text = re.sub(r"\\\\+", r"\\", re.sub(r"\x1b\[[\d;]*m", "", text))
    for escape, character in _ESCAPES.items():
        text = text.replace(escape, character)
    # YAML doubles a single quote inside single quotes. An empty string, as in `key: ''`, is left as it is.
    if "''" in text:
        text = re.sub(r"''(?<![ :]'')|''(?=[\w/-])", "'", text)
    return " ".join(text.split())


def _filled(sentences: list[str], facts: dict[str, str]) -> list[str]:
    """Fill in the sentences for which there are enough facts."""
    filled = []
    for sentence in sentences:
        with suppress(KeyError):
            filled.append(sentence.format_map(facts))
    return filled
