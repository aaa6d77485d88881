"""What a configMapGenerator or a secretGenerator makes, and the line that gives it each key."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from typing import NamedTuple

from jpdebug.kustomize.steps import GENERATORS, BuildStep
from jpdebug.model.operation import Location, place_of
from jpdebug.model.values import Json, at, children

_KEY = re.compile(r"(?:export\s+)?[\w.-]*\s*")
"""What was plainly meant as a key, though Kubernetes allows neither the spaces nor the word export."""
_WRAPPED_BASE64 = re.compile(r"[A-Za-z0-9+/]{40}\n(?![A-Z0-9]+=)[A-Za-z0-9]+=\Z")
"""A long run of base64, and then a line that ends it with padding. In capitals, that line is an empty variable."""


class _Pair(NamedTuple):
    """One key of a generator's data."""

    key: str
    value: str
    where: Location | None


def generated(step: BuildStep) -> Json:
    """Return roughly what a generator makes. Whatever this misses shows as a later, observed step."""
    kind, entry = GENERATORS[step.field], step.entry
    data = {pair.key: pair.value for pair in _pairs(step)}
    metadata = {key: entry[key] for key in ("name", "namespace") if key in entry}
    for key in ("labels", "annotations"):
        if isinstance(pairs := at(entry, "options", key), dict):
            metadata[key] = pairs
    result: Json = {"apiVersion": "v1", "kind": kind, "metadata": metadata}
    if data:
        result["data"] = data
    if kind == "Secret":
        for key, value in data.items():
            data[key] = b64encode(value.encode()).decode()
        result["type"] = entry.get("type", "Opaque")
    return result


def key_location(step: BuildStep, key: str) -> Location | None:
    """Find the line that gives a generator a key. kustomize refuses a key that is given twice."""
    return next((pair.where for pair in _pairs(step) if pair.key == key), None)


def spilled_value(step: BuildStep) -> str | None:
    """Say which line of an env file may be the rest of a value, and would show as the name of a key."""
    lines = list(_env_lines(step))
    for line, where in lines:
        if not _KEY.fullmatch(line.partition("=")[0]):
            fault = "has no valid key before its =" if "=" in line else "is not KEY=VALUE"
            return f"{place_of(where)} {fault}"
    open_quote = previous = ""
    for line, where in lines:
        _, sign, value = line.rstrip().partition("=")
        closes_quote = open_quote and value.count(open_quote) % 2 == 1 and value.endswith(open_quote)
        ends_base64 = value == "=" or _WRAPPED_BASE64.search(f"{previous}\n{line}")
        seems_continued = not sign or closes_quote or ends_base64
        if previous and seems_continued:
            return f"{place_of(where)} seems to continue the value above it"
        if value.startswith(("'", '"')) and value.count(value[0]) == 1:
            open_quote = value[0]
        previous = line
    return None


def run_on_literal(step: BuildStep) -> Location | None:
    """Find a literal such as `password: abc==`, whose value kustomize would take for part of the key."""
    for index, literal in children(at(step.entry, "literals")):
        key, sign, value = str(literal).partition("=")
        is_padding = value == "="  # The whole literal is a value in base64.
        if is_padding or (sign and not _KEY.fullmatch(key)):
            return step.written_at.below("literals", index).location
    return None


def _pairs(step: BuildStep) -> Iterator[_Pair]:
    for line, where in _env_lines(step):
        key, _, value = line.partition("=")
        yield _Pair(key, value, where)
    for index, literal in children(at(step.entry, "literals")):
        key, _, value = str(literal).partition("=")
        unquoted = re.sub(r"""(?s)\A(["'])(.*)\1\Z""", r"\2", value)
        yield _Pair(key, unquoted, step.written_at.below("literals", index).location)
    for _, given in children(at(step.entry, "files")):
        key, _, name = str(given).rpartition("=")
        key = key or os.path.basename(name)
        if file := step.layer.files.get(name):
            yield _Pair(key, file.data.decode(errors="replace"), Location(file.name, 1))
        else:
            yield _Pair(key, "", None)


def _env_lines(step: BuildStep) -> Iterator[tuple[str, Location]]:
    """Yield the lines of a generator's env files as kustomize reads them, without blank lines and comments."""
    names = [*(name for _, name in children(at(step.entry, "envs"))), at(step.entry, "env")]
    for file in filter(None, (step.layer.files.get(str(name)) for name in names)):
        for number, written in enumerate(file.data.decode("utf-8-sig", errors="replace").split("\n"), 1):
            line = written.lstrip().removesuffix("\r")
            if line and not line.startswith("#"):
                yield line, Location(file.name, number)
