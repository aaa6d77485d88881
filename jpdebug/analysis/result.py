"""The result of examining one case or many, with each fault counted once however many objects share it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from jpdebug.analysis.run import Run
from jpdebug.elements.keys import label
from jpdebug.engine.timeline import Playhead
from jpdebug.model import pointer
from jpdebug.model.finding import SEVERITIES, Finding, Severity
from jpdebug.model.values import ABSENT, Json, at, encode

PAGE_OBJECTS = 30
"""How many objects an HTML page has room for."""


class Checked(NamedTuple):
    run: Run
    findings: Sequence[Finding]


def findings_to_show(run: Run, disabled: Collection[str], *, notes: bool) -> list[Finding]:
    """Run the rules that are not disabled. Those that are shown only on request run if `notes` is set."""
    return run.findings_of(lambda name, _: name not in disabled and run.case.shows_rule(name, notes=notes))


class CaseName(NamedTuple):
    """Which object a case is, and which folder builds it."""

    object: str = ""
    folder: str = "."


class Description(NamedTuple):
    """A finding as the reports show it. It is plain data, so it outlives its run and can leave a worker process."""

    data: Json
    lines: Sequence[Sequence[tuple[str, str]]]


class Fault(NamedTuple):
    """One finding, and all the cases that have it."""

    severity: Severity
    key: object
    """The finding's key, its place, its causes' places, and the elements that it is about."""
    ops: tuple[int | None, ...]
    """The numbers of its op and its causes, which depend on the overlay."""
    context: object
    """What its op met in the document."""
    description: Description
    cases: list[CaseName]

    @property
    def folders(self) -> list[str]:
        return list(dict.fromkeys(case.folder for case in self.cases))

    @property
    def cause(self) -> object:
        """Return what builds that fail for one reason have in common. No other fault shares its cause."""
        data = self.description.data
        if data["rule"] != "build-fails":
            return id(self)
        return data["message"]

    def speaks_for(self, other: "Fault") -> bool:
        """Tell whether this fault's description is also true of another fault that has the same key."""
        if self.ops != other.ops:
            return self.context == other.context
        return all(self.description.data[name] == other.description.data[name] for name in ("message", "fix"))


class Survey(NamedTuple):
    """Everything that one call examined."""

    checked: Sequence[Checked] = ()
    """The runs. A sweep drops them, so that memory does not grow with the number of folders."""
    loose: Sequence[Finding] = ()
    """The findings that are about no one object. A sweep drops these too."""
    not_examined: Sequence[tuple[str, str]] = ()
    names: Sequence[CaseName] = ()
    """One for each case that was run."""
    folder: str = "."
    """The folder that the loose findings are from."""
    objects: int = 0
    """How many objects there are, with or without patches."""
    old: int = 0
    """How many errors and warnings are left out, because they were there before the change."""
    folders: int = 0
    """How many folders a sweep examined."""
    unreached: int = 0
    """How many folders a sweep left out, because the change cannot reach them."""
    excluded: int = 0
    """How many folders a sweep left out, because --exclude or jpdebug.toml says so."""
    faults: Sequence[Fault] = ()
    """The findings, once they are `folded`."""
    case_reports: Sequence[Json] = ()
    """Each case's own JSON report, if that was asked for."""

    @property
    def findings(self) -> list[Finding]:
        return [*(finding for _, findings in self.checked for finding in findings), *self.loose]

    @property
    def is_single(self) -> bool:
        """Tell whether there is one case, and nothing to say beside its own report."""
        has_more_to_say = self.loose or self.not_examined or self.old
        return len(self.checked) == 1 and not has_more_to_say

    @property
    def fails(self) -> bool:
        has_failed_run = any(run.outcome != "applied" for run, _ in self.checked)
        return has_failed_run or any(finding.severity == "error" for finding in self.loose)

    @property
    def severities(self) -> Counter[str]:
        """Count the faults of each severity."""
        return Counter(fault.severity for fault in self.faults)

    def faults_to_show(self, *, notes: bool, gravest_last: bool = False) -> list[Fault]:
        shown = [fault for fault in self.faults if notes or fault.severity != "note"]
        return sorted(shown, key=lambda fault: SEVERITIES.index(fault.severity), reverse=gravest_last)

    def folded(self, describe: Callable[[Finding, Run | None], Description]) -> "Survey":
        """Return the survey with its `faults` filled in."""
        faults: list[Fault] = []
        for (run, findings), name in zip(self.checked, self.names, strict=True):
            playhead = Playhead(run.onward)
            for finding in findings:
                context = _context(finding, run, playhead)
                faults.append(_fault(finding, run, context, describe(finding, run), name))
        for finding in self.loose:
            faults.append(_fault(finding, None, None, describe(finding, None), CaseName("", self.folder)))
        return self._replace(faults=_joined(faults))


def combined(surveys: Sequence[Survey]) -> Survey:
    """Join the folded surveys of several folders."""
    return Survey(
        not_examined=[each for survey in surveys for each in survey.not_examined],
        names=[name for survey in surveys for name in survey.names],
        objects=sum(survey.objects for survey in surveys),
        old=sum(survey.old for survey in surveys),
        folders=sum(survey.folders for survey in surveys),
        unreached=sum(survey.unreached for survey in surveys),
        faults=_joined(fault for survey in surveys for fault in survey.faults),
        case_reports=[report for survey in surveys for report in survey.case_reports],
    )


def _joined(faults: Iterable[Fault]) -> list[Fault]:
    joined: list[Fault] = []
    by_key: dict[object, list[Fault]] = {}
    for fault in faults:
        alike = by_key.setdefault(fault.key, [])
        same = next((known for known in alike if known.speaks_for(fault)), None)
        if same:
            same.cases.extend([case for case in fault.cases if case not in same.cases])
        else:
            alike.append(fault._replace(cases=list(fault.cases)))
            joined.append(alike[-1])
    return joined


def _fault(finding: Finding, run: Run | None, context: object, description: Description, name: CaseName) -> Fault:
    ops = (finding.op, *finding.caused_by)
    places = [(finding.where.file, finding.where.line) if finding.where else None]
    elements: list[bytes] = []
    if run:
        causes = [run.timeline.ops[number - 1] for number in finding.caused_by]
        places += [(op.file, op.line) for op in causes]
        steps = [run.onward.step(number) for number in ops if number]
        effects = [effect for step in steps if step for effect in step.effects]
        elements = [encode(element) for effect in effects for _, element in effect.names]
    key = finding.key, tuple(places), tuple(elements)
    return Fault(finding.severity or "note", key, ops, context, description, [name])


def _context(finding: Finding, run: Run, playhead: Playhead) -> object:
    if not finding.op:
        return None
    op = run.timeline.ops[finding.op - 1]
    document = playhead.peek(min(finding.op - 1, len(run.onward.steps)))
    paths = [path for member in ("path", "from") if (path := op.text(member)) and path.startswith("/")]
    return [list(_along(document, pointer.split(path))) for path in paths]


def _along(node: Json, tokens: Sequence[str]) -> Iterator[object]:
    """Yield what a message may quote from a path: the elements of each list on it, and what is at its end."""
    for token in tokens:
        if isinstance(node, list):
            yield [label(element) for element in node]
            index = pointer.parse_index(token)
            child = ABSENT if index is None else at(node, index)
        else:
            child = at(node, token)
        if child is ABSENT:
            yield list(node) if isinstance(node, dict) else label(node)
            return
        node = child
    yield encode(node)
