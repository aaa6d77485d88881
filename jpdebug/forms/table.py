"""From the INPUTS of a command line to the cases that they hold."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from jpdebug.case.case import Case, items_of, object_name, without_drift
from jpdebug.case.request import Choice, Loaded, Request, narrow, only, selectors
from jpdebug.case.schemas import general_schemas
from jpdebug.case.sources import Controller, DriftQuestion
from jpdebug.case.tree import KUSTOMIZATION_FILES
from jpdebug.engine.dialects import KUSTOMIZE
from jpdebug.engine.stage import Stage, StageType
from jpdebug.forms.pasted import begins_as_other_command, other_command, unknown_command
from jpdebug.forms.patch_file import Found, find_patches, logged, open_whole, search_for_patches
from jpdebug.forms.signs import begins_as_command, command_in, form_of, is_pasted, is_plain_object, may_be_admission
from jpdebug.model.errors import InputError
from jpdebug.model.finding import UNREADABLE
from jpdebug.model.operation import Location
from jpdebug.model.values import ABSENT, Json, at
from jpdebug.stages.merge import stages_of
from jpdebug.text.embedding import unfenced
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import (
    SCIM,
    SCIM_SCHEMA,
    UNNAMED,
    Patch,
    decline,
    is_op,
    is_op_list,
    lacks_pointer,
    other_format,
    parse_patch_text,
)
from jpdebug.text.source import Source

if TYPE_CHECKING:
    from jpdebug.forms.admission import Pairing, Record


def load(request: Request) -> Loaded:
    names = request.inputs
    if [*names, request.expect].count("-") > 1:
        raise InputError("only one input can come from stdin")
    if request.type not in (None, "json", "merge", "strategic"):
        raise InputError(f"there is no type {request.type}; choose from json, merge, strategic")
    folders = [name for name in names if isinstance(name, str) and _is_kustomization(name)]
    if not request.patch and len(folders) == len(names):
        if request.type in ("merge", "strategic"):
            raise InputError("--type is for DOC PATCH; in a kustomization, kustomize decides each patch's type")
        from jpdebug.repository.builder import load_folders

        loaded = load_folders(folders, request)
    else:
        first, *patches = [*map(Source.read, names), *(Source.of_text("<inline>", text) for text in request.patch)]
        loaded = _gitops(first, patches, request) or _load_texts(first, patches, request)
    if request.was or request.since:
        from jpdebug.repository.earlier import with_earlier

        loaded = with_earlier(loaded, request, load)
    expect = read_document(request.expect, request.select).document if request.expect else ABSENT
    schemas = [
        item for name in request.schema for value in Parsed(Source.read(name)).values for item in items_of(value)
    ]
    if request.schema and not schemas:
        raise InputError("--schema takes a JSON Schema or CRDs, but it was given nothing")
    general_schemas(schemas)  # a bad one is refused before anything runs
    chosen = narrow(loaded.choices, request.select, request.patch_at)
    return loaded._replace(
        choices=[c._replace(open=partial(_with_options, c, request, expect, schemas)) for c in chosen]
    )


def _gitops(first: Source, patches: Sequence[Source], request: Request) -> Loaded | None:
    """Flux's or Argo CD's file, alone or after the objects that its targets select from."""
    host = patches[-1] if patches else first
    if first.is_html:
        return None
    if len(patches) > 1 or request.engine or not (host.mentions("toolkit.fluxcd.io/") or host.mentions("argoproj.io/")):
        return None
    if is_pasted(host := unfenced(host, is_patch=True)) or other_command(host) is not None:
        return None
    from jpdebug.repository.builder import load_gitops
    from jpdebug.repository.gitops import settings_in

    parsed = Parsed(host, spans_wanted=True)
    documents = [number for number, value in enumerate(parsed.values) if settings_in(value)]
    if not documents:
        return None
    if patches and not host.mentions("target") and any(map(first.mentions, ("toolkit.fluxcd.io/", "argoproj.io/"))):
        return None  # It is a merge patch for one of Flux's or Argo CD's own objects.
    if patches and (request.type in ("merge", "strategic") or _patches_itself(first, parsed, request)):
        return None
    return load_gitops(parsed, documents, request, first if patches else None)


def _patches_itself(objects: Source, host: Parsed, request: Request) -> bool:
    """Say whether Flux's or Argo CD's file is a merge patch for an object of its own kind and name."""
    from jpdebug.forms.nested_ops import is_same_object

    if request.patch_at or request.type or not any(map(objects.mentions, ("toolkit.fluxcd.io/", "argoproj.io/"))):
        return False
    documents = [item for value in _document_text(objects).values for item in items_of(value)]
    for value, document in product(host.values, documents):
        # A whole one may be among the objects that it deploys, and only a whole one says where they come from.
        is_whole = any(
            at(value, "spec", key) is not ABSENT for key in ("sourceRef", "chart", "chartRef", "destination")
        )
        if is_same_object(value, document) and (len(documents) == 1 or not is_whole):
            return True
    return False


def _is_kustomization(name: str) -> bool:
    return os.path.isdir(name) or os.path.basename(name) in KUSTOMIZATION_FILES


def _with_options(choice: Choice, request: Request, expect: Json, schemas: Sequence[Json]) -> Case:
    case = choice.open()
    if request.engine:
        stages = [stage.but(dialect=None) if stage.type == "json" else stage for stage in case.stages]
        case = case._replace(engine=request.engine, stages=stages)
    case = case.through(request.via)._replace(schemas=[*schemas, *case.schemas], has_schema_option=bool(schemas))
    if case.source.controller and any(stage.value is not ABSENT for stage in case.stages):
        raise InputError(f"{case.source.controller} takes JSON Patches, and this is a merge patch")
    return case if expect is ABSENT else case._replace(expect=expect)


def choices_in(first: Source, patch_sources: Sequence[Source], request: Request | None = None) -> list[Choice]:
    return list(_load_texts(first, patch_sources, request or Request(())).choices)


def _load_texts(first: Source, patch_sources: Sequence[Source], request: Request) -> Loaded:
    if first.is_html:
        from jpdebug.forms.page import carried_by, cases_in

        if patch_sources or request.type:
            raise InputError(f"{first.name} is HTML; a page that jpdebug wrote opens alone, with no patch or --type")
        return cases_in(carried_by(first))
    if replays := _capture(first, patch_sources, request):
        return Loaded(replays)
    known = {} if request.known is None else request.known
    if (parsed := known.get(first.name)) is None or parsed.source.data != first.data:
        parsed = known[first.name] = _document_text(first)
    if at(parsed.values, 0, "jpdebug") is not ABSENT:
        from jpdebug.case.case_file import read_case

        case = read_case(parsed)
        if not patch_sources:
            if request.type and case.patches:
                case = case.with_stages(stages_of(case.patches[0], case.document, request.type))
            return Loaded([Choice(lambda: case, aliases=selectors([case.document])[0])])
        bases, asked = [case], list["Record"]()
    else:
        bases, asked = _documents(parsed, request.select)
    if not patch_sources and not asked:
        if request.may_begin and not _holds_ops(parsed) and request.type in (None, "json"):
            blank = Source(UNNAMED, b"", has_lines=False)
            blank.patches = first
            found = [Found("", lambda: Patch(parse_patch_text(blank)))]
            return Loaded(
                [
                    Choice(partial(_assemble, base, found, False, "json"), names[0] * (len(bases) > 1), aliases=names)
                    for base, names in zip(bases, selectors([base.document for base in bases]), strict=True)
                ]
            )
        what = "a patch, so give the document before it" if _holds_ops(parsed) else "a document; give a patch too"
        raise InputError(f"{first.name} is {what}: jpdebug DOC PATCH")
    # For each source and each object, the runs of patches to choose among.
    runs: list[list[list[list[Found]]]] = []
    pairings: list[Pairing] = []
    for source in patch_sources or [parsed.source]:
        source.patches = first if patch_sources else None
        source = unfenced(source, is_patch=True)
        if is_pasted(source):
            from jpdebug.forms.pasted import pasted_patches

            patches = [pasted_patches(source, base.document, request.type, request.patch_at) for base in bases]
        elif pairing := _pairing(source, parsed, bases, asked, request, is_first=not runs):
            pairings.append(pairing)
            singly = [[[each] for run in own for each in run] for own in pairing.patches]
            runs.append(singly if request.patch_at else pairing.patches)
            continue
        else:
            patches = _patches_by_object(source, parsed, bases, request)
        runs.append([[[each] for each in own] for own in patches])
    type, is_admission = request.type or ("json" if request.via else None), bool(asked or pairings)
    is_whole = any(each.is_certain for each in pairings) and all(len(own) < 2 for each in runs for own in each)
    choices = [
        Choice(
            partial(_assemble, base, [each for run in chosen for each in run], is_admission, type),
            names[0] * (len(bases) > 1),
            "" if is_whole else "".join(run[0].pointer for run in chosen),
            aliases=names,
            holds=[each.pointer for run in chosen for each in run] if is_whole else (),
        )
        for base, names, *own in zip(bases, selectors([base.document for base in bases]), *runs, strict=True)
        for chosen in product(*own)
    ]
    skipped = [] if request.select else [what for each in pairings for what in each.not_examined]
    return Loaded(choices, not_examined=skipped, is_whole=is_whole)


def _document_text(source: Source) -> Parsed:
    source = unfenced(source, is_patch=False)
    pasted = InputError(f"{source.name} is a command or a request, so give the document before it: jpdebug DOC PATCH")
    if is_pasted(source):
        raise pasted
    try:
        parsed = Parsed(source)
    except InputError:
        if not source.begins_as_json and command_in(source.text) is not None:
            raise pasted from None
        raise
    if begins_as_other_command(parsed):
        raise pasted
    return parsed


def _patches_by_object(source: Source, first: Parsed, bases: Sequence[Case], request: Request) -> list[list[Found]]:
    """Give for each object the patches in a file that is no known command and no admission review."""
    is_merge = request.type in ("merge", "strategic")
    if (offset := other_command(source)) is not None:
        if is_merge or not (found := logged(source)):
            raise unknown_command(source, offset)
        return [found] * len(bases)
    found = [Found("", partial(open_whole, source))] if is_merge else _patches_in(source, first)
    if request.patch_at or request.type or not found[0].pointer:
        return [found] * len(bases)
    from jpdebug.forms.nested_ops import patches_for

    return patches_for([base.document for base in bases], source, found)


def _pairing(
    source: Source, first: Parsed, bases: Sequence[Case], asked: "Sequence[Record]", request: Request, *, is_first: bool
) -> "Pairing | None":
    if not may_be_admission(source):
        return None
    from jpdebug.forms.admission import paired

    try:
        parsed = first if source is first.source else parse_patch_text(source)
    except InputError:
        return None  # a text log, or else the next reader tells the error
    return paired(parsed, [base.document for base in bases], asked, request.type, is_first=is_first)


def _capture(first: Source, patches: Sequence[Source], request: Request) -> list[Choice]:
    source = patches[0] if patches else first
    form = form_of(source) if len(patches) < 2 and request.type in (None, "json") else None
    if not form or may_be_admission(source) or (form == "log" and begins_as_command(source)):
        return []
    from jpdebug.forms.captures.capture import capture_choices

    source.patches = first if patches else None
    choices = capture_choices(
        source, form, lambda: _bases(_document_text(first), request.select) if patches else [], request
    )
    return [choice._replace(open=partial(_unless_other_format, choice, source)) for choice in choices]


def _unless_other_format(choice: Choice, capture: Source) -> Case:
    case = choice.open()
    for stage in case.stages:
        if format := other_format(stage.value):
            decline(capture.name, format)
        if capture.mentions(SCIM_SCHEMA) and any(lacks_pointer(op.raw) for op in stage.written):
            decline(capture.name, SCIM)
    return case


def _bases(parsed: Parsed, select: str | None) -> list[Case]:
    from jpdebug.case.case_file import read_case

    return _documents(parsed, select)[0] if at(parsed.values, 0, "jpdebug") is ABSENT else [read_case(parsed)]


def _holds_ops(parsed: Parsed) -> bool:
    return bool(parsed.values) and all(is_op_list(value) or is_op_list([value]) for value in parsed.values)


def _patches_in(source: Source, document: Parsed) -> list[Found]:
    found = find_patches(source)
    if found[0].pointer:
        return found
    patch = found[0].open()
    if patch.ops and not any(is_op(op.raw) for op in patch.ops[:20]):
        kinds = [at(values, 0, "kind") for values in (patch.parsed.values, document.values)]
        is_other_object = isinstance(kinds[0], str) and kinds[0] != kinds[1]
        if _holds_ops(document) or (is_other_object and any(f.pointer for f in search_for_patches(document))):
            raise _swapped(document.source, source)
        if is_other_object and isinstance(kinds[1], str):
            raise InputError(f"{source.name} is a {kinds[0]} with no JSON patch in it")
    return [Found("", lambda: patch)]


def _swapped(patch: Source, document: Source) -> InputError:
    return InputError(f"DOC and PATCH are swapped: {patch.name} is the patch, so put {document.name} first")


def _documents(parsed: Parsed, select: str | None) -> "tuple[list[Case], list[Record]]":
    """The objects, and the reviews or audit events that they are from, if they are."""
    name, values = parsed.source.name, parsed.values
    if not values:
        raise InputError(f"{name} is empty, so there is no document")
    if parsed.format == "yaml" and len(values) == 1 and isinstance(values[0], str) and parsed.span(0).is_plain:
        raise parsed.source.error(parsed.span(0).start, "not a JSON or YAML document, only text")
    objects, asked = values, []
    if not is_plain_object(values) and may_be_admission(parsed.source):
        from jpdebug.forms.admission import askers, records_in

        asked = askers(records := records_in(parsed))
        objects = [record.subject for record in asked] or values
        if not asked and any(record.is_event and record.has_patches for record in records):
            raise InputError(f"{name} has patches but not the objects that they met; give the object before it")
        if not asked and any(record.value.get("kind") == "AdmissionReview" for record in records):
            raise InputError(f"{name} has no request.object to patch; if DOC and PATCH are swapped, put it last")
    crds = [item for value in objects for item in items_of(value) if at(item, "kind") == "CustomResourceDefinition"]
    if select and not asked:
        objects = [item for value in objects for item in items_of(value)]
    return [Case(value, title=object_name(value) or name, texts=[parsed], schemas=crds) for value in objects], asked


def _assemble(base: Case, found: Sequence[Found], admission: bool, type: StageType | None) -> Case:
    stages: list[Stage] = []
    for each in found:
        # A webhook is shown the object as the last one left it.
        read = stages_of(each.open(), base.document, each.type or type, Stage(dialect=each.host, follows=admission))
        stages += [stage.but(name=each.name, pointer=each.pointer) for stage in read] if each.name else read
        if each.host is KUSTOMIZE:
            from jpdebug.kustomize.origins import tidying

            stages.append(tidying(Location(stages[-1].name, None)))
    findings = [*base.findings, *(finding for each in found for finding in each.findings)]
    is_unfinished = any(finding.variant == UNREADABLE for finding in findings)
    case = without_drift(base).with_stages(stages)._replace(findings=findings, is_unfinished=is_unfinished)
    title = f"{base.title} ← {', '.join(dict.fromkeys(os.path.basename(patch.name) for patch in case.patches))}"
    is_kubernetes = admission or all(isinstance(at(case.document, key), str) for key in ("apiVersion", "kind"))
    engines = [*(each.host.name for each in found if each.host), case.engine, "kubernetes" * is_kubernetes]
    return case._replace(title=title, engine=next(filter(None, engines), None))


def read_document(name: str | Source, select: str | None = None) -> Case:
    """A file that holds one document, as a case with no patch. `select` applies only where there is a choice."""
    bases, _ = _documents(_document_text(Source.read(name)), select)
    every = zip(bases, selectors([base.document for base in bases]), strict=True)
    choices = [Choice(partial(Case._replace, base), names[0], aliases=names) for base, names in every]
    return only(narrow(choices, select if len(choices) > 1 else None, None)).open()


def load_drift(
    desired_name: str | Source, actual_name: str | Source, options: DriftQuestion, select: str | None
) -> Case:
    desired, actual = read_document(desired_name, select), read_document(actual_name, select)
    return actual._replace(
        title=f"{actual.title} against {os.path.basename(desired.texts[0].source.name)}",
        source=Controller(None, options._replace(desired=desired.document)),
        texts=[*actual.texts, *desired.texts],
    )
