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
        where = Location(patch.name, patch.line_of(0))
        if patch.form == "lone-op":
            fix = Fix("Put the op inside [ ]. In YAML, put a dash before it.", {}, is_safe=True)
            yield Finding(
                None, "the patch is a single op, but a JSON Patch must be a list of ops.", fix=fix, where=where
            )
        elif patch.site:
            message = f"the ops are wrapped in {show(patch.site.path[0])}, but a JSON Patch is only the list of ops."
            message += " Send the list alone, unless your API asks for this wrapper."
            yield Finding(None, message, severity="note", where=where)
        else:
            message = "the file holds several patches in a row, but a JSON Patch is one list of ops."
            yield Finding(None, message, severity="note", where=where)


RULE = Rule(
    "patch-form",
    "warning",
    "The patch is not a plain list of ops: it is a single op, a wrapped list, or several lists.",
    """A JSON Patch is a list, even if it has only one op. jpdebug can open the other forms, but patch libraries refuse
    them. One library, fast-json-patch, does nothing and reports no error. A single op is a warning. A list that is
    wrapped in an object, or several patches in one file, is only a note.""",
    Example(
        '{"ring": "a"}',
        '{"op": "replace", "path": "/ring", "value": "b"}',
        quiet='[{"op": "replace", "path": "/ring", "value": "b"}]',
        fixed='{"ring": "b"}',
    ),
    check,
)
