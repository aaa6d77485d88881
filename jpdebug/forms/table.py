"""The table of input forms, which leads from the INPUTS of a command line to the cases that they hold.

To add a form, write its file and give it a row below. Rows are tried from the top. A row's module is imported only if
its sign fits, and its reader returns None if the text turns out to be of another form after all.
"""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from jpdebug.case.case import Case
from jpdebug.case.request import Choice, Loaded, Request, narrow, object_choices, only
from jpdebug.case.schemas import general_schemas
from jpdebug.case.sources import Controller, DriftQuestion
from jpdebug.case.tree import names_a_build
from jpdebug.forms import signs
from jpdebug.forms.patch_file import Found
from jpdebug.model.errors import InputError
from jpdebug.model.objects import items_of
from jpdebug.model.values import ABSENT, Json
from jpdebug.text.inner_text import unwrapped
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

if TYPE_CHECKING:
    from jpdebug.forms.records import Record

Subject = TypeVar("Subject")


class Form(NamedTuple, Generic[Subject]):
    """One row of the table."""

    name: str
    sign: Callable[[Subject], bool]
    """A cheap test that passes for every input of this form, and for few others."""
    module: str
    """The module in `jpdebug.forms` that reads it."""
    builds: bool = False
    """Reading it runs kustomize on files from the disk."""


class Given:
    """The inputs of a request. Each is read, and the first is parsed, only when a form asks for it."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.left_out: list[tuple[str, str]] = []
        """The lines that were not read, and why."""

    @cached_property
    def first(self) -> Source:
        return self._sources[0]

    @cached_property
    def patches(self) -> list[Source]:
        return self._sources[1:]

    @cached_property
    def last(self) -> Source:
        return self._sources[-1]

    @cached_property
    def _sources(self) -> list[Source]:
        files = []
        for source in map(Source.read, self.request.inputs):
            files.append(whole := signs.whole_lines(source))
            if whole is not source:
                line = whole.data.count(b"\n") + 1
                self.left_out.append((f"{source.name}:{line}", "this last line of the log is only half written"))
        return files + [Source.of_text("<inline>", text) for text in self.request.patch]

    @cached_property
    def document(self) -> Parsed:
        """Parse the first input, unless the request already knows these very bytes."""
        known, first = self.request.known, self.first
        if known is None:
            return parse_document(first)
        if first.name not in known or known[first.name].source.data != first.data:
            known[first.name] = parse_document(first)
        return known[first.name]


class Documents(NamedTuple):
    """The objects in the place of DOC, each as a case with no patch."""

    cases: list[Case]
    records: "Sequence[Record]" = ()
    """For each object, the review or audit event that it is from. Plain documents have none."""

    @property
    def values(self) -> list[Json]:
        return [case.document for case in self.cases]


class Pairing(NamedTuple):
    """The patches in one file, sorted by the object that they are for."""

    patches: list[list[list[Found]]]
    """For each object, the runs of patches to choose among."""
    is_admission: bool = False
    is_certain: bool = False
    """The file says which object each patch is for."""
    not_examined: Sequence[tuple[str, str]] = ()

    @classmethod
    def of_alternatives(cls, patches: Sequence[Sequence[Found]]) -> "Pairing":
        """Make each of an object's patches a choice of its own."""
        return cls([[[found] for found in own] for own in patches])


def _are_folders(given: Given) -> bool:
    return not given.request.patch and all(map(names_a_build, given.request.inputs))


def _may_be_gitops(given: Given) -> bool:
    return len(given.patches) < 2 and not given.request.engine and signs.mentions_gitops(given.last)


def _may_be_capture(given: Given) -> bool:
    return len(given.patches) < 2 and given.request.type in (None, "json") and signs.may_be_capture(given.last)


def _is_patch_alone(given: Given) -> bool:
    if not given.request.inputs:
        return True
    return not given.patches and (signs.is_pasted(given.first) or signs.holds_ops(given.document))


def _always(subject: object) -> bool:
    return True


INPUT_FORMS: Sequence[Form[Given]] = (
    Form("one deployment", lambda given: given.request.deployment is not None, "gitops", builds=True),
    # A folder cannot be read as a text, so it comes before any sign that reads one.
    Form("folder", _are_folders, "folder", builds=True),
    # A page quotes inputs of every other form, so their signs would fit it too.
    Form("page", lambda given: given.first.is_html, "page"),
    # These files hold several patches, and could pass for a log of them.
    Form("Flux or Argo CD file", _may_be_gitops, "gitops", builds=True),
    # A capture is not one JSON or YAML text, so it comes before any sign that parses the first input.
    Form("capture", _may_be_capture, "capture"),
    # A command is no document, so this comes before any sign that takes the first input for one.
    Form("patch alone", _is_patch_alone, "stand_in"),
    Form("case file", lambda given: signs.is_case_file(given.document), "case_file"),
    # This one reads DOC and each PATCH by the two lists below.
    Form("plain files", _always, "plain"),
)
"""The forms of the inputs as a whole. Each module has `read(given) -> Loaded | None`."""

DOCUMENT_FORMS: Sequence[Form[Parsed]] = (
    Form("admission", signs.may_hold_requests, "admission"),
    Form("plain files", _always, "plain"),
)
"""The forms of DOC. Each module has `read_documents(parsed, select) -> Documents | None`."""

PATCH_FORMS: Sequence[Form[Source]] = (
    # A command may send a review as its body, and is then still a command.
    Form("pasted", signs.is_pasted, "pasted"),
    Form("admission", signs.may_be_admission, "admission"),
    Form("Kyverno policy", lambda source: source.mentions("kyverno.io/") and source.mentions("mutate"), "kyverno"),
    Form("EnvoyPatchPolicy", lambda source: source.mentions("EnvoyPatchPolicy"), "envoy"),
    Form("plain files", _always, "plain"),
)
"""The forms of a PATCH. Each module has `read_patches(source, given, documents) -> Pairing | None`."""


def _read(forms: Sequence[Form[Subject]], reader: str, subject: Subject, *arguments: object) -> Any:
    """Return what the first form that fits makes of the subject. The last form of each list takes anything."""
    for form in forms:
        if form.sign(subject):
            module = import_module(f"jpdebug.forms.{form.module}")
            if (result := getattr(module, reader)(subject, *arguments)) is not None:
                return result
    raise AssertionError(f"the form {forms[-1].name} declined its input")


def load(request: Request) -> Loaded:
    """Read a request's inputs, and return the cases that it selects, with its options applied."""
    if [*request.inputs, request.expect].count("-") > 1:
        raise InputError("only one input can come from stdin")
    if request.type not in (None, "json", "merge", "strategic"):
        raise InputError(f"there is no type {request.type}; choose from json, merge, strategic")
    given = Given(request)
    loaded: Loaded = _read(INPUT_FORMS, "read", given)
    loaded = loaded._replace(not_examined=[*loaded.not_examined, *given.left_out])
    if request.was or request.since:
        from jpdebug.repository.earlier import with_earlier  # It brings the builder, which takes 9 ms.

        loaded = with_earlier(loaded, request, load)
    expect = read_document(request.expect, request.select).document if request.expect else ABSENT
    schemas = _read_schemas(request.schema)
    choices = [
        choice._replace(open=partial(_with_options, choice, request, expect, schemas))
        for choice in narrow(loaded.choices, request.select, request.patch_at)
    ]
    return loaded._replace(choices=choices)


def _read_schemas(names: Sequence[str | Source]) -> list[Json]:
    values = [value for name in names for value in Parsed(Source.read(name)).values]
    schemas = [item for value in values for item in items_of(value)]
    if names and not schemas:
        raise InputError("--schema takes a JSON Schema or CRDs, but it was given nothing")
    general_schemas(schemas)  # A bad one is refused before anything runs.
    return schemas


def _with_options(choice: Choice, request: Request, expect: Json, schemas: Sequence[Json]) -> Case:
    case = choice.open()
    if request.notes:
        case = case._replace(may_run_twice=True)
    if request.engine:
        stages = [stage.but(dialect=None) if stage.type == "json" else stage for stage in case.stages]
        case = case._replace(engine=request.engine, stages=stages)
    case = case.through(request.via)._replace(schemas=[*schemas, *case.schemas], has_schema_option=bool(schemas))
    if case.source.controller and any(stage.value is not ABSENT for stage in case.stages):
        raise InputError(f"{case.source.controller} takes JSON Patches, and this is a merge patch")
    return case if expect is ABSENT else case._replace(expect=expect)


def choices_in(first: Source, patch_sources: Sequence[Source], request: Request | None = None) -> list[Choice]:
    """Return the cases in some texts, without building anything or applying the request's options."""
    request = (request or Request(()))._replace(inputs=[first, *patch_sources], patch=())
    forms = [form for form in INPUT_FORMS if not form.builds]
    return list(_read(forms, "read", Given(request)).choices)


def parse_document(source: Source) -> Parsed:
    """Parse the text that stands in the place of DOC, and refuse a command."""
    if source.is_html:
        raise InputError(f"{source.name} is an HTML page, and not a document; jpdebug apply prints a page's result")
    source = unwrapped(source, is_patch=False)
    pasted = InputError(f"{source.name} is a command or a request, so give the document before it: jpdebug DOC PATCH")
    if signs.is_pasted(source):
        raise pasted
    try:
        parsed = Parsed(source)
    except InputError:
        if not source.begins_as_json and signs.command_in(source.text) is not None:
            raise pasted from None
        raise
    if signs.begins_as_other_command(parsed):
        raise pasted
    return parsed


def documents_in(parsed: Parsed, select: str | None) -> Documents:
    """Return the objects that a text in the place of DOC holds."""
    documents: Documents = _read(DOCUMENT_FORMS, "read_documents", parsed, select)
    return documents


def patches_in(source: Source, given: Given, documents: Documents) -> Pairing:
    """Return the patches that a text in the place of PATCH has for each object."""
    pairing: Pairing = _read(PATCH_FORMS, "read_patches", unwrapped(source, is_patch=True), given, documents)
    return pairing


def read_document(name: str | Source, select: str | None = None) -> Case:
    """Read a file's one document as a case with no patch. `select` applies only where there is a choice."""
    cases = documents_in(parse_document(Source.read(name)), select).cases
    choices = object_choices(cases, lambda case: case)
    return only(narrow(choices, select if len(choices) > 1 else None, None)).open()


def load_drift(
    desired_name: str | Source, actual_name: str | Source, options: DriftQuestion, select: str | None
) -> Case:
    """Read a desired and an actual object as a case that asks whether they differ."""
    desired, actual = read_document(desired_name, select), read_document(actual_name, select)
    return actual._replace(
        title=f"{actual.title} against {os.path.basename(desired.texts[0].source.name)}",
        source=Controller(None, options._replace(desired=desired.document)),
        texts=[*actual.texts, *desired.texts],
    )
