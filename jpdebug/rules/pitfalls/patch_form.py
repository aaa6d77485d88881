from collections.abc import Iterator

from jpdebug.model.finding import Finding, Fix
from jpdebug.model.operation import Location
from jpdebug.model.words import show
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    case = evidence.case
    merges = {stage.patch for stage in case.stages if stage.type != "json"}
    for patch in case.patches:
        if patch.form == "list" or not patch.ops or patch in merges:
            continue
        where, bare = Location(patch.name, patch.line_of(0)), "engines want a bare list of ops"
        if patch.form == "lone-op":
            fix = Fix("Put it in a list.", {}, is_safe=True)
            yield Finding(None, f"the patch is a lone op, but {bare}.", fix=fix, where=where)
        elif patch.site:
            message = f"the ops are inside {show(patch.site.path[0])}; {bare}, unless your API asks for this envelope."
            yield Finding(None, message, severity="note", where=where)
        else:
            yield Finding(None, f"the file holds several patches in a row, but {bare}.", severity="note", where=where)


RULE = Rule(
    "patch-form",
    "warning",
    "The patch is a lone op, is in an envelope, or is several patches in a row.",
    """A JSON Patch is a list, even of one op. jpdebug opens the other forms, but an engine refuses them or, in the case
    of fast-json-patch, silently does nothing. An envelope or a run of patches is only a note.""",
    Example(
        '{"ring": "a"}',
        '{"op": "replace", "path": "/ring", "value": "b"}',
        quiet='[{"op": "replace", "path": "/ring", "value": "b"}]',
        fixed='{"ring": "b"}',
    ),
    check,
)
