"""The table of known error messages, read from the TOML files beside this one.

A file under `tools/` says who prints its messages, and lists them under their meanings. `meanings.toml` gives each
meaning its words and its rules. `wrappers.toml` lists the tools that pass on the errors of others.
`phrases.toml` gives a likely meaning to a message that no file lists.

A message is written as the tool prints it, on one line. `<path>` and the other names in `_BLANKS` stand for the parts
that vary. `<...>` stands for text that is skipped and never shown, and every value must be written so.

This module reads the table, finds a message in a text, and works out facts from the parts that vary.
"""

import re
import tomllib
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from jpdebug.model import pointer

_FOLDER = Path(__file__).parent
_BLANKS = {
    "op": r"(?i:add|remove|replace|move|copy|test)",
    "path": r"""[^'"]{0,400}?""",
    "pointer": r"""(?:/[^\s'"]{0,400}(?<![:,.])|root)""",
    # A traceback also quotes the line that formats the message, where the name is still %s or {0}.
    "name": r"""(?![%{])[^'"]{1,200}?""",
    "word": r"[\w$-]{1,60}",
    # Other programs say "Unexpected kind" of a Kubernetes kind, such as Pod.
    "verb": r"(?:[a-z_]{1,20}|[A-Z]{1,20}|Add|Remove|Replace|Move|Copy|Test|Delete|Update)\b",
    "index": r"-?\d{1,20}",
    "field": r"(?<![\w.\]/-])(?<![\w\]]\[)[\w./-][\w.\[\]/-]{0,200}",
    "object": r"[\w.\[\]/:-]{1,300}(?<![:.])",
    "...": r"(?:(?!: (?:Invalid value|Forbidden|Required value)).){0,2000}?",
}
BLANK = re.compile(f"<({'|'.join(map(re.escape, _BLANKS))})>")
_REACH = 3000
"""How many characters around a likely place are searched for a message."""
_MOST_TRIES = 20
_LISTS = ("containers", "initContainers", "env", "volumes", "volumeMounts", "ports", "tolerations", "args")
_MAPS = ("annotations", "labels", "matchLabels", "nodeSelector")
HIDDEN = "…"
# A value gets into a name when a quote or a comma is lost, as in `password=x`. A long word with digits may be a token,
# unless it is kustomize's group_version_Kind.
_RUN_ON = r"(?<=[=:\s]).+"
_TOKEN = r"eyJ[\w.-]+|(?<![\w+-])(?!\w*_v\d\w*_[A-Z])(?=[\w+-]*\d)[\w+-]{20,}"


class Meaning(NamedTuple):
    """What some messages mean. A sentence is left out if the message does not give a `{fact}` that it needs."""

    means: list[str]
    """Ways to say it, of which the first that can be filled in is used."""
    causes: list[str]
    rules: list[str]
    is_vague: bool = False
    """Whether any other message in the same text tells more."""


class KnownMessage(NamedTuple):
    wording: str
    who: str
    inputs: str
    meaning: Meaning


class Wrapper(NamedTuple):
    signs: list[str]
    says: str
    inputs: str = ""


def messages() -> list[KnownMessage]:
    """List every known message of every tool."""
    meanings = _meanings()
    tools = [tool for file in sorted(_FOLDER.glob("tools/*.toml")) for tool in _read(file)["tool"]]
    known = []
    for tool in tools:
        for name, wordings in tool["messages"].items():
            known += [KnownMessage(wording, tool["who"], tool["inputs"], meanings[name]) for wording in wordings]
    return known


def wrappers() -> list[Wrapper]:
    """List the tools that pass on the errors of others."""
    return [Wrapper(**entry) for entry in _read(_FOLDER / "wrappers.toml")["wrapper"]]


def likely_meaning(text: str) -> Meaning | None:
    """Return the meaning that the words at the end of a text suggest, if the text is about patches at all."""
    table = _read(_FOLDER / "phrases.toml")
    end = text[-_REACH:]
    if not re.search(table["topic"], end, re.IGNORECASE):
        return None
    fitting = (name for name, phrase in table["phrases"].items() if re.search(phrase, end, re.IGNORECASE))
    return _meanings().get(next(fitting, ""))


def _meanings() -> dict[str, Meaning]:
    return {name: Meaning(**entry) for name, entry in _read(_FOLDER / "meanings.toml").items()}


def _read(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text(encoding="utf-8"))


def last_match(wording: str, text: str) -> re.Match[str] | None:
    """Find the last place where a text has this wording.

    The pattern runs only near the wording's longest fixed part, which keeps a huge log quick.
    """
    pieces = BLANK.split(wording)
    fixed = max(pieces[::2], key=len)
    end = len(text)
    for _ in range(_MOST_TRIES):
        end = text.rfind(fixed, 0, end)
        if end < 0:
            break
        if found := list(_pattern(pieces).finditer(text, max(end - _REACH, 0), end + _REACH)):
            return found[-1]
    return None


def _pattern(pieces: list[str]) -> re.Pattern[str]:
    parts = [re.escape(piece) for piece in pieces]
    for place in range(1, len(pieces), 2):
        blank = pieces[place]
        parts[place] = _BLANKS[blank] if blank == "..." else f"(?P<{blank}>{_BLANKS[blank]})"
    return re.compile("".join(parts))


def shown(blanks: dict[str, str]) -> dict[str, str]:
    """Return the varying parts of a message, without whatever in them may be a secret."""
    parts = {}
    for blank, text in blanks.items():
        text = re.sub(_TOKEN, HIDDEN, re.sub(_RUN_ON, HIDDEN, text))
        parts[blank] = re.sub(r"^(/(?:data|stringData)/[^/]*/)(?!(?:\d{1,2}|-)$).+", rf"\1{HIDDEN}", text)
    return parts


def facts_of(parts: dict[str, str]) -> dict[str, str]:
    """Work out what follows from the parts of a message. `what` is the name to ask `jpdebug why` about."""
    facts = dict(parts)
    path = parts.get("path") or parts.get("pointer", "")
    if path.startswith("/"):
        facts = _facts_of_path(path) | facts
    elif facts.pop("path", ""):
        facts["not_pointer"] = path
    if "op" in facts:
        facts["op"] = facts["op"].lower()
    if "field" in facts:
        facts["what"] = re.sub(r"\[.*?(\]|$)", "", facts["field"]).rpartition(".")[2]
    if _is_name(facts.get("name", "")):
        facts.setdefault("what", facts["name"])
    if found := re.fullmatch(r"(\w+)\.[^/]*/(.+)\.([^.]+)", facts.get("object", "")):
        facts["kind"], facts["object_name"], namespace = found.groups()
        facts["namespace"] = "no namespace" if namespace == "[noNs]" else f"the namespace {namespace}"
    return {name: text for name, text in facts.items() if text}


def _facts_of_path(path: str) -> dict[str, str]:
    tokens = [pointer.unescape(token) for token in path.split("/")[1:]]
    names = [token for token in tokens if _is_name(token)]
    facts = {"path": path, "parent": pointer.parent(path), "name": tokens[-1]}
    if names:
        facts["what"] = names[-1]
    if len(tokens) > 1 and not _is_name(tokens[-1]):
        facts["list"] = tokens[-2]
    if len(tokens) > 2 and tokens[-3] in _MAPS and _is_name(tokens[-1]):
        facts["slashed"] = facts["what"] = "/".join(tokens[-2:])
        facts["escaped"] = pointer.join([*tokens[:-2], facts["slashed"]])
    for before, token in pairwise(tokens):
        if before in _LISTS and _is_name(token):
            facts |= {"named_list": before, "item_name": token}
    if any(token.isdigit() for token in tokens[:-1]):
        facts["indexed"] = path
    return facts


def _is_name(token: str) -> bool:
    return re.fullmatch(r"-?\d*", token) is None
