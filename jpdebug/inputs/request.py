"""What a command asks to have read, and what it gets."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

from jpdebug.engine.stage import StageType
from jpdebug.inputs.case import Case
from jpdebug.inputs.choices import Choice
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding
from jpdebug.model.operation import Location
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

if TYPE_CHECKING:
    from jpdebug.inputs.kustomize.tree import Tree


class Selection(NamedTuple):
    """The objects that a patch's target selects."""

    key: object
    """The same in another revision, if the patch and its target are."""
    where: Location
    places: list[tuple[str, str, str]]


class Built(Protocol):
    @property
    def fails(self) -> bool: ...

    def output(self, format: str | None) -> bytes: ...

    def selections(self) -> list[Selection]: ...


class Request(NamedTuple):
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
    tree: "Tree | None" = None
    """Where builds read their files, if not from the disk."""
    may_begin: bool = False
    """A document that comes alone gets an empty patch."""
    known: dict[str, Parsed] | None = None
    """Keeps the document from one loading to the next, which reads it anew only if its bytes differ."""


class Loaded(NamedTuple):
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

    @property
    def patched(self) -> Sequence[Choice]:
        """Nothing can be wrong with a patch on an object that has none. One that was asked for stays."""
        return [choice for choice in self.choices if choice.holds] if len(self.choices) > 1 else self.choices

    def choices_with_findings(self) -> list[Choice]:
        """For a front end that shows one case at a time, and so has nowhere else to say them."""
        if not self.choices:
            why = self.findings[0].message if self.findings else "it has no objects"
            raise InputError(f"there is nothing to open: {why}")

        def opened(choice: Choice) -> Case:
            case = choice.open()
            return case._replace(findings=[*case.findings, *self.findings])

        return [choice._replace(open=partial(opened, choice)) for choice in self.choices]
