"""The cases that an HTML page carries. `report/page/payload.py` writes them, by the layouts declared here."""

import re
from functools import partial
from itertools import chain, repeat

from jpdebug.case.case import Case, Story
from jpdebug.case.case_file import CASE, FLAG, PATCH_TYPES, STORY, VALUE, Layout, Member, Members, overridden, read_case
from jpdebug.case.request import Choice, Loaded, selectors
from jpdebug.case.sources import FILES, Capture
from jpdebug.engine.dialects import dialect_named
from jpdebug.engine.stage import Message, Stage
from jpdebug.forms.stand_in import StandIn
from jpdebug.forms.table import Given
from jpdebug.model.errors import InputError
from jpdebug.model.finding import SEVERITIES, Finding
from jpdebug.model.operation import Location, Operation
from jpdebug.stages.observed import Observed, Snapshot
from jpdebug.stages.patch_type import stages_of
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, parse_patch_text
from jpdebug.text.source import Source
from jpdebug.text.writer import dump

PAGE_VERSION = 3
BLOCK = '<script type="application/json" id="jpdebug-case">'

_TEXT = Member(str)
_NUMBER = Member(int)
_LIST = Member(list)
PAGE: Layout = {"jpdebug": _NUMBER, "cases": _LIST, "left_out": _LIST, "findings": _LIST}
LEFT_OUT: Layout = {"what": _TEXT, "why": _TEXT}
FINDING: Layout = {"rule": _TEXT, "severity": Member(str, choices=SEVERITIES), "message": _TEXT}
SILENCED: Layout = {"rule": _TEXT, "path": _TEXT}
PAGE_SETTINGS: Layout = {"schemas": _LIST, "is_unfinished": FLAG}
"""The attributes of a Case that only a page stores."""
PAGE_CASE: Layout = {
    **CASE,
    **STORY,
    **PAGE_SETTINGS,
    "title": _TEXT,
    "stages": _LIST,
    "is_capture": FLAG,
    "is_stand_in": FLAG,
    "is_unpatched": FLAG,
    "findings": _LIST,
    "silenced": _LIST,
}
PLACE: Layout = {"file": _TEXT, "line": _NUMBER}
STAGE: Layout = {
    "name": Member(str, ""),
    "follows": FLAG,
    "engine": _TEXT,
    **PLACE,
    "places": _LIST,
    "message": VALUE,
    "type": Member(str, choices=(*PATCH_TYPES, "observed", "snapshot")),
    "patch": VALUE,
    "is_claim": FLAG,
    "transformer": Member(str, ""),
}
MESSAGE: Layout = {
    "number": _NUMBER,
    "line": _NUMBER,
    "time": _TEXT,
    "sequence": _NUMBER,
    "sender": _TEXT,
    "missing": VALUE,
    "repeats": _NUMBER,
    "comes_after": _NUMBER,
}
RANGE: Layout = {"start": _NUMBER, "stop": _NUMBER}


def read(given: Given) -> Loaded:
    """Return the cases that a page carries."""
    if given.patches or given.request.type:
        raise InputError(f"{given.first.name} is HTML; a page that jpdebug wrote opens alone, with no patch or --type")
    return cases_in(carried_by(given.first))


def carried_by(page: Source) -> Parsed:
    """Parse the data in a page. It gets no path, so that no edit is ever saved into the page."""
    found = re.search(re.escape(BLOCK.encode()) + rb"([^<]+)</script>", page.data)
    if not found:
        raise InputError(f"{page.name} is HTML, but not a whole page that jpdebug wrote")
    return Parsed(Source(page.name, b"\n" * page.data.count(b"\n", 0, found.start()) + found[1]))


def is_lesson(parsed: Parsed) -> bool:
    return isinstance(parsed.value(0, ("lesson",)), dict)


def cases_in(parsed: Parsed) -> Loaded:
    """Return the cases in a page's data, with what the page left out."""
    if is_lesson(parsed):
        return Loaded([Choice(partial(read_case, parsed))])
    page = Members(parsed, (), PAGE)
    if page.need("jpdebug") not in (2, PAGE_VERSION):
        raise page.error("this page is from a later jpdebug", "jpdebug")
    left_out = [(each.need("what"), each.need("why")) for each in page.each("left_out", LEFT_OUT)]
    cases = list(page.each("cases", PAGE_CASE))
    if left_out and not cases and not any(finding.is_alarm for finding in _findings(page)):
        details = [f"{what}: {why}" for what, why in left_out] + [each.message for each in _findings(page)]
        raise InputError(f"{parsed.source.name} carries no case to open", details=details)
    choices = []
    for members, names in zip(cases, selectors([members.need("doc") for members in cases]), strict=True):
        name = names[0] if len(cases) > 1 else ""
        holds = [] if members["is_unpatched"] else [""]
        choices.append(Choice(partial(_case, members), name, note=members.need("title"), aliases=names, holds=holds))
    return Loaded(choices, findings=_findings(page), not_examined=left_out, is_whole=len(cases) != 1)


def _case(members: Members) -> Case:
    base = Case(
        members.need("doc"),
        title=members.need("title"),
        story=Story(**members.fields(STORY)),
        findings=_findings(members),
        silenced={(each.need("rule"), each["path"]) for each in members.each("silenced", SILENCED)},
        source=Capture() if members["is_capture"] else FILES,
        **members.fields(PAGE_SETTINGS),
    )
    stages = [stage for each in members.each("stages", STAGE) for stage in _stages(each, base)]
    case = overridden(base, members).with_stages(stages)
    return case._replace(source=StandIn()) if members["is_stand_in"] else case


def _stages(members: Members, base: Case) -> list[Stage]:
    kind = members.need("type")
    name = members["name"]
    value = members.need("patch")
    where = Location(members["file"], members["line"])
    if kind == "snapshot":
        stages: list[Stage] = [Snapshot(value, where, is_claim=members["is_claim"])]
    elif kind == "observed" or (kind == "json" and base.source.has_messages):
        members.check_kind("patch", list)
        places = [Location(**each.fields(PLACE)) for each in members.each("places", PLACE)]
        ops = [Operation(raw, place) for raw, place in zip(value, chain(places, repeat(where)), strict=False)]
        stages = [Observed(name, ops).but(transformer=_transformer(members)) if kind == "observed" else Stage(ops)]
    else:
        # The page has no text of the patch, so a line of this one would mislead.
        text = Source(f"{members.parsed.source.name}#{name or 'patch'}", dump(value, "json"), has_lines=False)
        text.patches = members.parsed.source
        stages = stages_of(Patch(parse_patch_text(text)), base.document, kind)
    dialect = dialect_named(members["engine"]) if members["engine"] else None
    message = _message(members.child("message", MESSAGE)) if "message" in members else None
    return [stage.but(name=name, dialect=dialect, follows=members["follows"], message=message) for stage in stages]


def _transformer(members: Members) -> str:
    """Return which transformer an observed stage is. A page of version 2 has that only in the stage's name."""
    if "transformer" in members:
        return str(members["transformer"])
    name = members["name"].lower()
    if name in ("kustomize", "vars", "name hash", "name references"):
        return "finishing"
    return "replacements" if name.startswith("replacement") else ""


def _message(members: Members) -> Message:
    members.need("number")
    missing = members.child("missing", RANGE)
    return Message(**members.fields(MESSAGE))._replace(missing=range(missing.need("start"), missing.need("stop")))


def _findings(members: Members) -> list[Finding]:
    """Read the findings that a page recorded. Their words are all that it keeps to tell them apart."""
    findings = []
    for each in members.each("findings", FINDING):
        message = each.need("message")
        findings.append(Finding(None, message, rule=each.need("rule"), severity=each.need("severity"), subject=message))
    return findings
