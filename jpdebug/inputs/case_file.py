"""The file that holds a whole case. docs/cases.md describes the format."""

from jpdebug.engine.dialects import DIALECTS
from jpdebug.inputs.case import Case, Story, without_drift
from jpdebug.inputs.members import Members
from jpdebug.inputs.patch_type import stages_of
from jpdebug.inputs.sources import Controller, DriftQuestion
from jpdebug.model.values import ABSENT, Json, at
from jpdebug.model.words import did_you_mean, show
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, Site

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
