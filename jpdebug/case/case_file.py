"""The file that holds a whole case. docs/cases.md describes the format."""

from collections.abc import Collection, Iterator
from typing import Any

from jpdebug.case.case import Case, Story, without_drift
from jpdebug.case.sources import Controller, DriftQuestion
from jpdebug.engine.dialects import DIALECTS
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, Json, Path, at
from jpdebug.model.words import a, did_you_mean, show
from jpdebug.stages.merge import stages_of
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, Site

_WANTED: dict[type, str] = {
    str: "text",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class Members:
    """One object of a file."""

    def __init__(self, parsed: Parsed, path: Path, known: Collection[str]) -> None:
        self.parsed = parsed
        self.path = path
        self._value = at(parsed.values[0], *path)
        if not isinstance(self._value, dict):
            raise self.error(f"expected an object, not {a(self._value)}")
        for key in self._value:
            if key not in known:
                raise self.error(f"unknown member {key}; {did_you_mean(key, known)}", key)

    def __contains__(self, key: str) -> bool:
        return key in self._value

    def error(self, problem: str, *below: str | int) -> InputError:
        return InputError(f"{self.parsed.source.name}:{self.parsed.line(0, (*self.path, *below))}: {problem}")

    @property
    def version(self) -> int:
        """Of the file's format."""
        return int(self.parsed.values[0]["jpdebug"])

    def need_version(self, version: int, *keys: str) -> None:
        for key in keys:
            if key in self and self.version < version:
                raise self.error(f'{key} needs "jpdebug": {version}', key)

    def need(self, key: str, kind: type = object) -> Any:
        if key not in self._value:
            raise self.error(f"{key} is missing")
        return self.get(key, kind)

    def get(self, key: str, kind: type = object, default: Json = ABSENT) -> Any:
        value = self._value.get(key, default)
        if key in self._value and kind is not object and type(value) is not kind:
            hint = "; put it in quotes" if kind is str and not isinstance(value, dict | list) else ""
            raise self.error(f"{key} must be {_WANTED[kind]}, not {a(value)}{hint}", key)
        return value

    def strings(self, key: str) -> list[str]:
        values: list[str] = self.get(key, list, [])
        for index, value in enumerate(values):
            if not isinstance(value, str):
                raise self.error(f"each item of {key} must be text, not {a(value)}", key, index)
        return values

    def child(self, key: str, known: Collection[str]) -> "Members":
        self.need(key)
        return Members(self.parsed, (*self.path, key), known)

    def each(self, key: str, known: Collection[str]) -> "Iterator[Members]":
        for index in range(len(self.get(key, list, []))):
            yield Members(self.parsed, (*self.path, key, index), known)


VERSIONS = (1, 2)
_TYPES = ("json", "merge", "strategic")
CASE_MEMBERS = (
    *("doc", "patch", "type", "engine", "via", "expect"),
    *("desired", "ignore", "exact", "exact_metadata", "schema", "pruned"),
)


def top_level(parsed: Parsed) -> Members:
    version = at(parsed.values, 0, "jpdebug")
    if type(version) is not int or version not in VERSIONS:
        problem = f'this jpdebug reads case files that have "jpdebug": 1 or 2, and here it is {show(version)}'
        raise parsed.source.error(parsed.span(0, ("jpdebug",)).start if parsed.values else 0, problem)
    return Members(parsed, (), ("jpdebug", "title", "story", "link", "fixed_in", "lesson", *CASE_MEMBERS))


def read_case(parsed: Parsed) -> Case:
    members = top_level(parsed)
    members.need("patch" if "desired" not in members else "desired")
    story = Story(
        members.get("story", str, "").strip(), members.get("link", str, ""), members.get("fixed_in", str, None)
    )
    base = Case(members.need("doc"), title=members.get("title", str, parsed.source.name), texts=[parsed], story=story)
    return overridden(base, members)


def overridden(base: Case, members: Members) -> Case:
    """A case with whichever of its members an object gives."""
    engine = members.get("engine", str, base.engine)
    if engine is not None and engine not in DIALECTS:
        raise members.error(f"there is no engine {engine}; {did_you_mean(engine, DIALECTS)}", "engine")
    case = base._replace(
        document=members.get("doc", default=base.document),
        engine=engine,
        expect=members.get("expect", default=base.expect),
    ).through(members.get("via", str, None))
    if "desired" in members:
        question = DriftQuestion(
            members.need("desired"),
            members.strings("ignore"),
            members.get("exact", bool, False),
            members.get("exact_metadata", bool, False),
            members.get("schema", dict, None),
            members.strings("pruned"),
        )
        return case.with_patches([])._replace(source=Controller(case.source.controller, question))
    kind = members.get("type", str, base.stages[0].type if base.stages else "json")
    members.need_version(2, "type")
    if kind not in _TYPES:
        raise members.error(f"there is no type {kind}; {did_you_mean(kind, _TYPES)}", "type")
    if members.get("patch", list if kind == "json" else object) is not ABSENT:
        patch = Patch(members.parsed, Site(0, (*members.path, "patch")))
    elif "type" in members and base.patches:
        patch = base.patches[0]
    else:
        return case
    return without_drift(case).with_stages(stages_of(patch, case.document, kind))


def case_data(case: Case) -> Json:
    """A patch case as the file's content, in the oldest version that can say it."""
    patch = [
        {**op.raw, "batch": number}
        if case.source.controller and len(case.stages) > 1 and isinstance(op.raw, dict)
        else op.raw
        for number, stage in enumerate(case.stages, 1)
        for op in stage.written
    ]
    optional = {"engine": case.engine or ABSENT, "via": case.source.controller or ABSENT, "expect": case.expect}
    given = {key: value for key, value in optional.items() if value is not ABSENT}
    if case.stages and (merge := case.stages[0]).value is not ABSENT:
        return {"jpdebug": 2, "doc": case.document, "type": merge.type, "patch": merge.value, **given}
    return {"jpdebug": 1, "doc": case.document, "patch": patch, **given}
