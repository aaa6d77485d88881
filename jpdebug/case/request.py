"""What a command asks to have read, and the choices of case that it gets."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from shlex import quote
from typing import Literal, NamedTuple, Protocol, TypeVar

from jpdebug.case.case import Case
from jpdebug.case.tree import Tree
from jpdebug.engine.stage import StageType
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.objects import object_name
from jpdebug.model.operation import Location
from jpdebug.model.pointer import is_within
from jpdebug.model.values import Json, at
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch
from jpdebug.text.source import Source

_MOST_LISTED = 40


class Choice(NamedTuple):
    """One object, and what happens to it."""

    open: Callable[[], Case]
    object: str = ""
    """What --select takes to choose it, where there is a choice."""
    patch_at: str = ""
    """Likewise for --patch-at."""
    note: str = ""
    aliases: Sequence[str] = ()
    overlay: str = ""
    """The kustomization that it is from."""
    holds: Sequence[str] = ()
    """The patches that reach this object of a kustomization, as --patch-at takes them."""
    former_names: Callable[[], Sequence[str]] = tuple
    output: Callable[[], str] | None = None
    """Gives the object as its build prints it, usually without parsing. None if no build prints it."""

    @property
    def place(self) -> tuple[str, str, str]:
        """Return what finds the choice again when the input is read anew."""
        return self.overlay, self.object, self.patch_at

    @property
    def arguments(self) -> str:
        """Return the options that choose it on a command line."""
        given = {"--select": self.object, "--patch-at": self.patch_at}
        return " ".join(f"{option} {quote(value)}" for option, value in given.items() if value)


def selectors(objects: Sequence[Json]) -> list[list[str]]:
    """List for each object the names that select it. The first is the shortest that selects no other."""
    names = []
    for number, value in enumerate(objects, 1):
        own = []
        if name := object_name(value):
            own.append(name)
            if isinstance(namespace := at(value, "metadata", "namespace"), str):
                own.append(f"{namespace}/{name}")
        names.append([*own, str(number)])
    counts = Counter(name for own in names for name in own)
    return [sorted(own, key=lambda name: counts[name] > 1 or not name.isprintable()) for own in names]


def object_choices(cases: Sequence[Case], opened: Callable[[Case], Case]) -> list[Choice]:
    """Return a choice for each case, under the names of its document. `opened` completes the one that is chosen."""
    every_name = selectors([case.document for case in cases])
    return [
        Choice(partial(opened, case), names[0] if len(cases) > 1 else "", aliases=names)
        for case, names in zip(cases, every_name, strict=True)
    ]


def is_selected(names: Sequence[str], wanted: str) -> bool:
    """Tell whether --select picks one of the names. As in kubectl, a bare kind does, in upper or lower case."""
    return any(wanted.lower() in (name.lower(), name.lower().rpartition("/")[0]) for name in names)


def narrow(choices: Sequence[Choice], select: str | None, patch_at: str | None) -> list[Choice]:
    """Keep the choices that --select and --patch-at pick, and list them all in an error if there is none."""
    chosen = list(choices)
    if select is not None:
        chosen = [choice for choice in chosen if is_selected(choice.aliases, select)]
        chosen = chosen or [choice for choice in choices if is_selected(choice.former_names(), select)]
        if not chosen:
            raise _listing(f"--select {select} matches nothing", "the choices are", choices)
    if patch_at is not None:
        exact = [choice for choice in chosen if patch_at in (choice.patch_at, *choice.holds)]
        within = [c for c in chosen if any(is_within(each, patch_at.rstrip("/")) for each in (c.patch_at, *c.holds))]
        if not (exact or within):
            raise _listing(f"--patch-at {patch_at} matches nothing", "the choices are", chosen)
        chosen = exact or within
    return chosen


def only(choices: Sequence[Choice]) -> Choice:
    """Return the one choice, or list them in an error if there are several."""
    if len(choices) > 1:
        raise _listing(f"the input holds {len(choices)} choices", "add one of these", choices)
    return choices[0]


def _listing(problem: str, heading: str, choices: Sequence[Choice]) -> InputError:
    lines = [f"{choice.arguments}  {choice.note}".rstrip() for choice in choices[:_MOST_LISTED] if choice.arguments]
    if not lines:
        return InputError(problem)
    if len(choices) > _MOST_LISTED:
        lines.append(f"and {len(choices) - _MOST_LISTED:,} more")
    return InputError(f"{problem}; {heading}:", details=lines)


class Selection(NamedTuple):
    """The objects that a patch's target selects."""

    key: object
    """The same in another revision, if the patch and its target are."""
    where: Location
    places: list[tuple[str, str, str]]


class Built(Protocol):
    """What a command may ask of a finished build."""

    @property
    def fails(self) -> bool: ...

    @property
    def files(self) -> Iterable[str]: ...

    def choices(self) -> list[Choice]: ...

    def output(self, format: str | None) -> bytes: ...

    def selections(self) -> list[Selection]: ...

    def key_location(self, generator: Location, key: str) -> Location | None: ...


class Unapplied(NamedTuple):
    """A patch or a manifest that changes nothing."""

    patch: Patch
    """For a merge patch or a manifest, `patch.parsed.values` are its documents."""
    reason: Literal["no-target", "not-listed", "failed", "ignored"]
    message: str
    """A clause that can follow the file's name, such as "never runs, because no kustomization lists this file"."""
    where: Location | None
    """The entry that lists it."""
    may_hold_secrets: bool


class Request(NamedTuple):
    """The inputs and options that decide which cases are read."""

    inputs: Sequence[str | Source]
    patch: Sequence[str] = ()
    """Texts given in place of files."""
    engine: str | None = None
    via: str | None = None
    expect: str | Source | None = None
    select: str | None = None
    patch_at: str | None = None
    schema: Sequence[str | Source] = ()
    type: StageType | None = None
    load_restrictor: str | None = None
    offline: bool = True
    was: str | None = None
    since: str | None = None
    tree: Tree | None = None
    """Where builds read their files, if not from the disk."""
    keeps_inner_overlays: bool = False
    """An overlay that another builds on is a build of its own too, since it may be deployed as it is."""
    notes: bool = False
    """Also show the notes that matter only if a patch may run twice."""
    may_begin: bool = False
    """A document that comes alone gets an empty patch."""
    known: dict[str, Parsed] | None = None
    """Keeps the document from one loading to the next, which reads it anew only if its bytes differ."""
    deployment: Hashable = None
    """A `Deployment` of Flux or Argo CD, to build in place of all that the input holds."""


class Loaded(NamedTuple):
    """The choices of case that a request gives, and what was noticed while reading them."""

    choices: Sequence[Choice]
    builds: Sequence[Built] = ()
    """If there are any, the choices are all their objects, rather than alternatives."""
    findings: Sequence[Finding] = ()
    """Those about no one object."""
    not_examined: Sequence[tuple[str, str]] = ()
    """Each thing that was skipped, and why."""
    is_whole: bool = False
    """The choices are objects that each have their own patches, as a build's are, so all are checked."""
    earlier_findings: Sequence[Finding] = ()
    """Those about no one object, as --was or --since finds them."""
    unapplied: Callable[[Sequence[Built]], list[Unapplied]] | None = None
    """Lists what some builds leave unused. It is given those of every input, since they may share a patch."""

    @property
    def patched(self) -> Sequence[Choice]:
        """List the objects that have a patch, or the only one if it was asked for."""
        return [choice for choice in self.choices if choice.holds] if len(self.choices) > 1 else self.choices

    def choices_with_findings(self) -> list[Choice]:
        """Add the findings about no one object to each case, for a front end that shows one at a time."""
        if not self.choices:
            why = self.findings[0].message if self.findings else "it has no objects"
            raise InputError(f"there is nothing to open: {why}")

        def opened(choice: Choice) -> Case:
            case = choice.open()
            return case._replace(findings=[*case.findings, *self.findings])

        return [choice._replace(open=partial(opened, choice)) for choice in self.choices]


Name = TypeVar("Name")


def is_pipe(name: object) -> bool:
    if not isinstance(name, str):
        return False
    if name == "-":
        return True
    return os.path.exists(name) and not os.path.isfile(name) and not os.path.isdir(name)


def kept(name: Name) -> Name | Source:
    """Read a pipe now, since it can be read only once. Any other name stays as it is."""
    return Source.read(name) if isinstance(name, str) and is_pipe(name) else name


def with_pipes_read(request: Request) -> Request:
    """Return a request that can be loaded again and again."""
    if [*request.inputs, request.expect].count("-") > 1:
        return request  # which `load` refuses
    inputs, schema = ([kept(name) for name in names] for names in (request.inputs, request.schema))
    return request._replace(inputs=inputs, schema=schema, expect=kept(request.expect))
