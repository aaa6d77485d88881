"""The cases that an HTML page carries. `report/page/carrying.py` puts them there."""

import re
from functools import partial

from jpdebug.case.case import Case, Story
from jpdebug.case.case_file import CASE_MEMBERS, Members, overridden, read_case
from jpdebug.case.request import Choice, Loaded, selectors
from jpdebug.case.sources import FILES, Capture
from jpdebug.engine.dialects import dialect_named
from jpdebug.engine.stage import Message, Stage
from jpdebug.forms.table import Given
from jpdebug.model.errors import InputError
from jpdebug.model.finding import SEVERITIES, Finding
from jpdebug.model.operation import Location, Operation
from jpdebug.model.values import at
from jpdebug.stages.merge import stages_of
from jpdebug.stages.observed import Observed, Snapshot
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, parse_patch_text
from jpdebug.text.source import Source
from jpdebug.text.writer import dump

BLOCK = '<script type="application/json" id="jpdebug-case">'
_PAGE = ("jpdebug", "cases", "left_out", "findings")
_CASE = ("title", "story", "link", "fixed_in", "stages", "schemas", "is_capture", "is_unfinished", "findings")
_STAGE = ("type", "name", "patch", "engine", "follows", "message", "is_claim", "file", "line")
_FINDING = ("rule", "severity", "message")


def read(given: Given) -> Loaded:
    """Return the cases that a page carries."""
    if given.patches or given.request.type:
        raise InputError(f"{given.first.name} is HTML; a page that jpdebug wrote opens alone, with no patch or --type")
    return cases_in(carried_by(given.first))


def carried_by(page: Source) -> Parsed:
    """With no path, so that no edit is ever saved into the page."""
    found = re.search(re.escape(BLOCK.encode()) + rb"([^<]+)</script>", page.data)
    if not found:
        raise InputError(f"{page.name} is HTML, but not a whole page that jpdebug wrote")
    return Parsed(Source(page.name, b"\n" * page.data.count(b"\n", 0, found.start()) + found[1]))


def is_lesson(parsed: Parsed) -> bool:
    return isinstance(at(parsed.values, 0, "lesson"), dict)


def cases_in(parsed: Parsed) -> Loaded:
    if is_lesson(parsed):
        return Loaded([Choice(partial(read_case, parsed))])
    page = Members(parsed, (), _PAGE)
    if page.need("jpdebug", int) != 2:
        raise page.error("this page is from a later jpdebug", "jpdebug")
    left_out = [(each.need("what", str), each.need("why", str)) for each in page.each("left_out", ("what", "why"))]
    cases = list(page.each("cases", (*_CASE, *CASE_MEMBERS)))
    if not cases:
        details = [f"{what}: {why}" for what, why in left_out] + [each.message for each in _findings(page)]
        raise InputError(f"{parsed.source.name} carries no case to open", details=details)
    named = zip(cases, selectors([members.need("doc") for members in cases]), strict=True)
    choices = [
        Choice(partial(_case, members), names[0] * (len(cases) > 1), "", members.need("title", str), names, holds=[""])
        for members, names in named
    ]
    return Loaded(choices, findings=_findings(page), not_examined=left_out, is_whole=len(cases) > 1)


def _case(members: Members) -> Case:
    story = Story(members.get("story", str, ""), members.get("link", str, ""), members.get("fixed_in", str, None))
    base = Case(
        members.need("doc"),
        title=members.need("title", str),
        story=story,
        schemas=members.get("schemas", list, []),
        is_unfinished=members.get("is_unfinished", bool, False),
        findings=_findings(members),
        source=Capture() if members.get("is_capture", bool, False) else FILES,
    )
    stages = [stage for each in members.each("stages", _STAGE) for stage in _stages(each, base)]
    return overridden(base, members).with_stages(stages)


def _stages(members: Members, base: Case) -> list[Stage]:
    kind, name, value = members.need("type", str), members.get("name", str, ""), members.need("patch")
    where = Location(members.get("file", str, None), members.get("line", int, None))
    if kind == "snapshot":
        stages: list[Stage] = [Snapshot(value, where, is_claim=members.get("is_claim", bool, False))]
    elif kind == "observed" or (kind == "json" and base.source.has_messages):
        ops = [Operation(raw, where) for raw in members.need("patch", list)]
        stages = [Observed(name, ops) if kind == "observed" else Stage(ops)]
    elif kind in ("json", "merge", "strategic"):
        # Its lines are those of this text, so it must not pass for the file that it came from.
        text = Source(f"{members.parsed.source.name}#{name or 'patch'}", dump(value, "json"))
        text.patches = members.parsed.source
        stages = stages_of(Patch(parse_patch_text(text)), base.document, kind)
    else:
        raise members.error(f"there is no type {kind}", "type")
    engine, follows = members.get("engine", str, None), members.get("follows", bool, False)
    message = _message(members.child("message", Message._fields)) if "message" in members else None
    return [
        s.but(name=name, dialect=engine and dialect_named(engine), follows=follows, message=message) for s in stages
    ]


def _message(members: Members) -> Message:
    missing = members.child("missing", ("start", "stop"))
    return Message(
        members.need("number", int),
        members.get("line", int, None),
        members.get("time", str, None),
        members.get("sequence", int, None),
        members.get("sender", str, None),
        range(missing.need("start", int), missing.need("stop", int)),
        members.get("repeats", int, None),
        members.get("comes_after", int, None),
    )


def _findings(members: Members) -> list[Finding]:
    findings = []
    for each in members.each("findings", _FINDING):
        if (severity := each.need("severity", str)) not in SEVERITIES:
            raise each.error(f"there is no severity {severity}", "severity")
        findings.append(Finding(None, each.need("message", str), rule=each.need("rule", str), severity=severity))
    return findings
