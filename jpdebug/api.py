"""The Python API. Whatever goes in is left as it was, and whatever comes out is plain."""

import json
import os
import re
import sys
from collections.abc import Collection
from functools import cache, cached_property
from typing import Any, NamedTuple

from jpdebug.analysis.catalogue import rule_named
from jpdebug.analysis.result import findings_to_show
from jpdebug.analysis.run import Run, masked_run, run_to_show
from jpdebug.analysis.why import explanation
from jpdebug.analysis.why.ask import ask_inputs
from jpdebug.case.case import Case
from jpdebug.case.request import Request, only
from jpdebug.case.tree import Tree
from jpdebug.elements.diff import diff as patch_between
from jpdebug.engine.stage import StageType
from jpdebug.engine.timeline import Outcome
from jpdebug.forms.table import load, read_document
from jpdebug.model import finding
from jpdebug.model.errors import InputError as InputError
from jpdebug.model.finding import Severity
from jpdebug.model.values import ABSENT, Json, encode
from jpdebug.report.json import changes_data, finding_data
from jpdebug.report.text import check_report
from jpdebug.report.why import why_data
from jpdebug.rules.registry import NOTES, rules_in
from jpdebug.session import Inputs
from jpdebug.text.source import Source
from jpdebug.view.lines import render
from jpdebug.view.why import why_rows

__tracebackhide__ = True  # pytest would print the arguments of these functions, and one may be a Secret

_WIDTH = 100
_LIKE_A_FILE = r"(?![\s\[{]|- )(?:[^:\n]|:\S)*\.(?:json|ya?ml)"
"""One line that ends in .json, .yaml or .yml, and has no sign of being JSON or YAML itself."""


class Finding(NamedTuple):
    """The members of a finding in a JSON report."""

    rule: str
    severity: Severity
    op: int | None
    caused_by: list[int]
    causes: list[dict[str, Any]]
    path: str | None
    file: str | None
    line: int | None
    message: str
    fix: str | None
    fix_is_safe: bool
    consequences: list[int]


@cache
def _advice_rules() -> frozenset[str]:
    return frozenset(rule.name for rule in rules_in(NOTES))


class Report:
    """What `check` found. Its text is what `jpdebug check` prints."""

    def __init__(self, run: Run, disable: Collection[str] = (), *, notes: bool = False) -> None:
        self._run, self._notes = run, notes
        # A server that only asks whether a patch is in order does not pay for the notes on how to write one.
        self._disabled = [rule_named(name).name for name in disable]
        self._put_off = _advice_rules() if run.outcome == "applied" and not run.controller else frozenset()
        self._first = findings_to_show(run, self._put_off.union(self._disabled), notes=notes)
        self.outcome: Outcome = run.outcome
        self.failed_op: int | None = run.failed_op
        self.ok: bool = not any(each.is_alarm for each in self._first)
        """There is no error and no warning."""

    @cached_property
    def _found(self) -> list[finding.Finding]:
        wanted = self._put_off.difference(self._disabled)
        if not wanted:
            return self._first
        case = self._run.case
        later = self._run.findings_of(lambda name, _: name in wanted and case.shows_rule(name, notes=self._notes))
        return finding.in_order([*self._first, *(each for each in later if each.rule in wanted)])

    @cached_property
    def result(self) -> Any:
        """Return the patched document, with its Secrets whole; None unless it is "applied" to a real document."""
        if self._run.result is ABSENT or self._run.case.source.is_made_up:
            return None
        return _plain(self._run.result)

    @cached_property
    def findings(self) -> list[Finding]:
        return [Finding(**finding_data(each, self._run)) for each in self._found]

    @cached_property
    def changes(self) -> list[dict[str, Any]]:
        """List the net changes as a JSON report does, with losses first. There are none if there is no result."""
        changes: list[dict[str, Any]] = _plain(changes_data(self._run) or [])
        return changes

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "".join(render(line, False) + "\n" for line in check_report(self._run, self._found, _WIDTH)).rstrip("\n")

    def __repr__(self) -> str:
        return f"<Report: {str(self).splitlines()[-1]}>"


class Explanation:
    """What `why` found. Its text is what `jpdebug why` prints."""

    def __init__(self, found: explanation.Explanation) -> None:
        self._found = found
        self.ok: bool = found.holds
        """The result has what was asked for, with the expected value if one was given."""

    @cached_property
    def _data(self) -> dict[str, list[dict[str, Any]]]:
        data: dict[str, list[dict[str, Any]]] = _plain(why_data(self._found))
        return data

    @property
    def answers(self) -> list[dict[str, Any]]:
        """List the matches in the result, as a JSON report does."""
        return self._data["answers"]

    @property
    def attempts(self) -> list[dict[str, Any]]:
        """List the places whose value is not in the result, as a JSON report does."""
        return self._data["attempts"]

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(render(row.line, False) for row in why_rows(self._found))

    def __repr__(self) -> str:
        return f"<Explanation: {str(self).splitlines()[0]}>"


class PatchError(Exception):
    """The patch does not apply. Its text is the diagnosis."""

    def __init__(self, report: Report) -> None:
        super().__init__(str(report))
        self.report = report


def apply(
    doc: Any,
    *patches: Any,
    type: StageType | None = None,
    engine: str | None = None,
    select: str | None = None,
    online: bool = False,
) -> Any:
    """Return the document after the patches. Raises PatchError if one fails, or if its outcome is unknown."""
    case = _case(_request(doc, patches, type=type, engine=engine, select=select, offline=not online))
    case.source.need_document("apply")
    if (result := Run(case).result) is ABSENT:
        raise PatchError(Report(masked_run(case)))
    return _plain(result)


def check(
    doc: Any,
    *patches: Any,
    expect: Any = ABSENT,
    type: StageType | None = None,
    engine: str | None = None,
    select: str | None = None,
    online: bool = False,
    schema: Any = None,
    disable: Collection[str] = (),
    notes: bool = False,
    show_secrets: bool = False,
) -> Report:
    """Run the patches on the document, and return a report of the outcome and the findings."""
    schemas = [] if schema is None else [_input(schema, "schema")]
    case = _case(
        _request(doc, patches, expect, type=type, engine=engine, select=select, offline=not online, schema=schemas)
    )
    return Report(run_to_show(case, show_secrets), [disable] if isinstance(disable, str) else disable, notes=notes)


def why(
    what: str,
    doc: Any,
    *patches: Any,
    type: StageType | None = None,
    engine: str | None = None,
    select: str | None = None,
    online: bool = False,
    show_secrets: bool = False,
) -> Explanation:
    """Say why a key, a name, a value or a path is in the result, or is not. `what` may end in =VALUE."""
    loaded = load(_request(doc, patches, type=type, engine=engine, select=select, offline=not online))
    return Explanation(ask_inputs(what, [loaded], show_secrets=show_secrets))


def diff(before: Any, after: Any) -> list[dict[str, Any]]:
    """Return a patch that turns one document into the other."""
    old, new = (read_document(_input(*each)).document for each in ((before, "before"), (after, "after")))
    ops: list[dict[str, Any]] = _plain(patch_between(old, new))
    return ops


def debug(
    doc: Any,
    *patches: Any,
    expect: Any = ABSENT,
    type: StageType | None = None,
    engine: str | None = None,
    select: str | None = None,
    online: bool = False,
) -> None:
    """Open the app, and return when it is closed."""
    if not (sys.__stdout__ and sys.__stdout__.isatty()):
        raise InputError("jpdebug.debug needs a terminal; under pytest, run with -s")
    from jpdebug.tui.app import DebuggerApp
    from jpdebug.tui.screens.picker import first_screen

    request = _request(doc, patches, expect, type=type, engine=engine, select=select, offline=not online)
    DebuggerApp(first_screen(Inputs.of(request))).run()


def _request(doc: Any, patches: tuple[Any, ...], expect: Any = ABSENT, **options: Any) -> Request:
    inputs = [_input(doc, "document"), *(_input(patch, "patch", is_text=isinstance(patch, str)) for patch in patches)]
    expected = None if expect is ABSENT else _input(expect, "expect")
    # Flux's and Argo CD's files name other files. Those are read only if the caller named the file itself.
    tree = None if isinstance(inputs[-1], str) else _NoFiles()
    return Request(inputs, expect=expected, tree=tree, **options)


class _NoFiles(Tree):
    def is_file(self, path: str) -> bool:
        return False

    def is_folder(self, path: str) -> bool:
        return False


def _case(request: Request) -> Case:
    return only(load(request).choices_with_findings()).open()


def _input(given: Any, name: str, *, is_text: bool = False) -> str | Source:
    """Return a path's name, or else the value as a text. A string is never a file, since it may be a stranger's."""
    if isinstance(given, os.PathLike):
        return os.path.join(os.curdir, "-") if os.fsdecode(given) == "-" else os.fsdecode(given)
    if isinstance(given, str) and re.fullmatch(_LIKE_A_FILE, given):
        raise InputError(f"the {name} is a string that looks like a file's name; to read a file, pass a pathlib.Path")
    if isinstance(given, bytes):
        return Source(name, given)
    if isinstance(given, str) and (is_text or given.lstrip().startswith(("{", "["))):
        return Source.of_text(name, given)
    try:
        data = json.dumps(getattr(given, "patch", given), allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the {name} is not JSON data: {error}") from None
    return Source(name, data.encode(errors="surrogatepass"), has_lines=False)


def _plain(value: Json) -> Any:
    return json.loads(encode(value))
