"""Passing on what kustomize says without passing on a Secret."""

import re
from collections.abc import Iterator

from jpdebug.inputs.case import NAMES_DATA, is_secret
from jpdebug.inputs.kustomize.layers import Plan
from jpdebug.model.values import at, children, walk
from jpdebug.text.source import SECRET_SIGNS

_DUMPS = r"""(?sx)
    (?<=config:\ )`.*`(?=:) | `[^`\n]*\n.* | \{.*\} | (?<=contents:).*
    | \[patch:.* | (?<=literal\ source).*"""
_KEY_OR_COMMENT = r"(?m)^[\s-]*(?:(?:apiVersion|kind|name|namespace|op):.*|[\w.-]+:(?=\s)|#.*)"
_PREAMBLE = r"(?s)\A(?:Error|error): |.*(?:recursed accumulation of|make target for) path '[^']*': "
_WORD = r"\w+"


def withheld(message: str, plan: Plan) -> str:
    """kustomize quotes its input freely. Whole dumps are left out, and so is any word that a Secret may hold."""
    if twice := re.search(r"already registered id: (\w+)\.[^/]*/([\w.:-]+?)\.(?:\[noNs\]|[\w-]+)(?![\w.-])", message):
        return f"two of its resources are both {twice[1]}/{twice[2]}"
    if "invalid literal source" in message:
        return "each of a generator's literals must be KEY=VALUE"
    private = {word for text in _private_texts(plan) for word in re.findall(_WORD, text)}
    reason = re.sub(_DUMPS, "…", re.sub(_PREAMBLE, "", re.sub(_PREAMBLE, "", message)))
    return " ".join(re.sub(_WORD, lambda word: "…" if word[0] in private else word[0], reason).split())


def _private_texts(plan: Plan) -> Iterator[str]:
    kustomizations = [layer.parsed.source for layer in plan.layers]
    patches = [step.patch.source for step in plan.steps if step.patch]
    for source in (*plan.files.values(), *patches):
        for text in re.split(r"(?m)^---", source.data.decode(errors="replace")) if source not in kustomizations else ():
            if re.search(SECRET_SIGNS, text) or (source.may_meet_secret and re.search(NAMES_DATA, text)):
                yield re.sub(_KEY_OR_COMMENT, "", text)
    for step in plan.steps:
        if step.kind == "generator" and is_secret(step.target):  # by now its values are in base64
            yield from (str(value) for _, value in children(at(step.target, "data")))
    for layer in plan.layers:
        for path, value in walk(at(layer.content, "secretGenerator")):
            if isinstance(value, str) and path[-1:] != ("name",):
                file = layer.files.get(value.rpartition("=")[2])
                yield file.data.decode(errors="replace") if file else value
