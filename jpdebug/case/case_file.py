"""The stored form of a case, which case files, lesson files and pages share. docs/sharing.md describes it.

Each member is declared once, in a layout. `Members` reads an object by its layout, and `stored` writes one by it.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from jpdebug.case.case import Case, Story, without_drift
from jpdebug.case.sources import Controller, DriftQuestion
from jpdebug.engine.dialects import DIALECTS
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, Json, Path, at
from jpdebug.model.words import a, did_you_mean, show
from jpdebug.stages.patch_type import stages_of
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, Site

_WANTED: dict[type, str] = {
    str: "text",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class Member(NamedTuple):
    """What one member of a stored object may hold."""

    kind: type = object
    default: Json = None
    """What it reads as when it is left out."""
    field: str = ""
    """The attribute that holds it in memory, if that has another name."""
    item: type = object
    """The kind of a list's items."""
    choices: Collection[str] = ()
    """The only values that it, or each of its items, may have."""
    noun: str = ""
    """What an error calls one of the choices, if not by the member's name."""
    since: int = 1
    """The version of the format that added it."""
    is_prose: bool = False
    """The space around it, such as the line break that ends a YAML block, is dropped."""


Layout: TypeAlias = Mapping[str, Member]

VERSIONS = (1, 2)
PATCH_TYPES = ("json", "merge", "strategic")
VALUE = Member(default=ABSENT)
PROSE = Member(str, "", is_prose=True)
FLAG = Member(bool, False)

# Each of these three layouts mirrors a class: Case, Story and DriftQuestion. A new row is read and written at once.
SETTINGS: Layout = {
    "doc": Member(field="document"),
    "engine": Member(str, choices=DIALECTS),
    "expect": VALUE,
}
STORY: Layout = {
    "story": PROSE._replace(field="text"),
    "link": Member(str, ""),
    "fixed_in": Member(str),
}
DRIFT: Layout = {
    "desired": VALUE,
    "ignore": Member(list, (), item=str),
    "exact": FLAG,
    "exact_metadata": FLAG,
    "schema": Member(dict),
    "pruned": Member(list, (), item=str),
}

CASE: Layout = {
    **SETTINGS,
    **DRIFT,
    "patch": VALUE,
    "type": Member(str, choices=PATCH_TYPES, since=2),
    "via": Member(str),
}
"""A case wherever it is stored. A lesson's question or exercise gives only the members that differ from the file's."""

_FILE: Layout = {"jpdebug": Member(int), "title": Member(str), "lesson": VALUE, **STORY, **CASE}


class Members:
    """One object of a file, read by its layout. Every error names the line that is wrong."""

    def __init__(self, parsed: Parsed, path: Path, layout: Layout) -> None:
        self.parsed = parsed
        self.path = path
        self._layout = layout
        self._value = at(parsed.values[0], *path)
        if not isinstance(self._value, dict):
            raise self.error(f"expected an object, not {a(self._value)}")
        for key in self._value:
            if key not in layout:
                raise self.error(f"unknown member {key}; {did_you_mean(key, layout)}", key)

    def __contains__(self, key: str) -> bool:
        return key in self._value

    def __getitem__(self, key: str) -> Any:
        """Return a member's value once it is checked, or its default."""
        member = self._layout[key]
        if key not in self:
            return member.default
        if self.version < member.since:
            raise self.error(f'{key} needs "jpdebug": {member.since}', key)
        self.check_kind(key, member.kind)
        value = self._value[key]
        if member.kind is list:
            for index, item in enumerate(value):
                if not isinstance(item, member.item):
                    raise self.error(f"each item of {key} must be {_WANTED[member.item]}, not {a(item)}", key, index)
                self._check_choice(item, key, index)
        else:
            self._check_choice(value, key)
        return value.strip() if member.is_prose else value

    def check_kind(self, key: str, kind: type) -> None:
        """Refuse a member that is there and of another kind."""
        if key not in self or kind is object or type(value := self._value[key]) is kind:
            return
        hint = "; put it in quotes" if kind is str and not isinstance(value, dict | list) else ""
        raise self.error(f"{key} must be {_WANTED[kind]}, not {a(value)}{hint}", key)

    def _check_choice(self, value: Json, key: str, *below: int) -> None:
        member = self._layout[key]
        if member.choices and value not in member.choices:
            problem = f"there is no {member.noun or key} {value}; {did_you_mean(value, member.choices)}"
            raise self.error(problem, key, *below)

    @property
    def version(self) -> int:
        """Return the version of the file's format."""
        return int(self.parsed.values[0]["jpdebug"])

    def error(self, problem: str, *below: str | int) -> InputError:
        return InputError(f"{self.parsed.place(0, (*self.path, *below))}: {problem}")

    def need(self, key: str) -> Any:
        """Return a member that may not be left out."""
        if key not in self:
            raise self.error(f"{key} is missing")
        return self[key]

    def fields(self, layout: Layout) -> dict[str, Any]:
        """Return those members of a layout that are there, under the names of their attributes."""
        return {member.field or key: self[key] for key, member in layout.items() if key in self}

    def child(self, key: str, layout: Layout) -> "Members":
        self.need(key)
        return Members(self.parsed, (*self.path, key), layout)

    def each(self, key: str, layout: Layout) -> "Iterator[Members]":
        """Yield the objects of a list."""
        for index in range(len(self[key] or ())):
            yield Members(self.parsed, (*self.path, key, index), layout)


def stored(layout: Layout, holder: object = None, **values: Json) -> dict[str, Json]:
    """Write a layout's members from `values`, or else from the holder's attributes. Empty ones are left out."""
    data = {}
    for key, member in layout.items():
        if key in values:
            value = values[key]
        elif holder is not None:
            value = getattr(holder, member.field or key)
        else:
            continue
        # Where any value is allowed, null and the empty ones mean something. So does the number 0.
        is_empty = member.kind is not object and not value and type(value) is not int
        if value is not ABSENT and not is_empty:
            data[key] = list(value) if member.kind is list else value
    return data


def top_level(parsed: Parsed) -> Members:
    """Return the members of a case file or a lesson file."""
    version = at(parsed.values, 0, "jpdebug")
    if type(version) is not int or version not in VERSIONS:
        problem = f'this jpdebug reads case files that have "jpdebug": 1 or 2, and here it is {show(version)}'
        raise parsed.source.error(parsed.span(0, ("jpdebug",)).start if parsed.values else 0, problem)
    return Members(parsed, (), _FILE)


def read_case(parsed: Parsed) -> Case:
    members = top_level(parsed)
    if "desired" not in members:
        members.need("patch")
    base = Case(members.need("doc"), title=parsed.source.name, texts=[parsed], story=Story(**members.fields(STORY)))
    if "title" in members:
        base = base._replace(title=members["title"])
    return overridden(base, members)


def overridden(base: Case, members: Members) -> Case:
    """Return a case with whichever members of `CASE` an object gives."""
    case = base._replace(**members.fields(SETTINGS)).through(members["via"])
    if "desired" in members:
        question = DriftQuestion(**members.fields(DRIFT))
        return case.with_patches([])._replace(source=Controller(case.source.controller, question))
    kind = members["type"] or (base.stages[0].type if base.stages else "json")
    if "patch" in members:
        members.check_kind("patch", list if kind == "json" else object)
        patch = Patch(members.parsed, Site(0, (*members.path, "patch")))
    elif "type" in members and base.patches:
        patch = base.patches[0]
    else:
        return case
    return without_drift(case).with_stages(stages_of(patch, case.document, kind))


def stored_case(case: Case) -> dict[str, Json]:
    """Write the members of `CASE`, apart from the patch."""
    data = stored(SETTINGS, case) | stored(CASE, via=case.source.controller)
    return data | stored(DRIFT, case.source.drift)


def case_data(case: Case) -> Json:
    """Return the content of a case file, in the oldest version that can hold the case."""
    if case.stages and (merge := case.stages[0]).value is not ABSENT:
        patch = {"type": merge.type, "patch": merge.value}
    else:
        patch = {"patch": _batched_ops(case)}
    data = {"doc": case.document, **patch, **stored_case(case)}
    return {"jpdebug": max(CASE[key].since for key in data), **data}


def _batched_ops(case: Case) -> list[Json]:
    """List the ops of all stages. For a controller, each op says which of several stages it is from."""
    has_batches = bool(case.source.controller) and len(case.stages) > 1
    return [
        {**op.raw, "batch": number} if has_batches and isinstance(op.raw, dict) else op.raw
        for number, stage in enumerate(case.stages, 1)
        for op in stage.written
    ]
