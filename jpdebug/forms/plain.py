"""Plain files: a document, and then the patches to run on it."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import product

from jpdebug.case.case import Case, without_drift
from jpdebug.case.request import Choice, Loaded, object_choices, selectors
from jpdebug.engine.dialects import KUBERNETES, KUSTOMIZE, KYVERNO
from jpdebug.engine.stage import Stage, StageType
from jpdebug.engine.timeline import Timeline
from jpdebug.forms.holders import patches_for
from jpdebug.forms.hosts import host_of, refuse_other_tools
from jpdebug.forms.patch_file import Found, find_patches, logged, open_whole, search_for_patches
from jpdebug.forms.signs import holds_ops, other_command
from jpdebug.forms.table import Documents, Given, Pairing, documents_in, patches_in
from jpdebug.kustomize.cleanup import AnnotationCleanup
from jpdebug.model.errors import InputError
from jpdebug.model.finding import UNREADABLE
from jpdebug.model.objects import items_of, object_name
from jpdebug.model.operation import Location
from jpdebug.model.values import Json, at
from jpdebug.stages.patch_type import stages_of
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import UNNAMED, is_op
from jpdebug.text.source import Source


def read(given: Given) -> Loaded:
    """Return a choice for each object of the first input, and each patch that the others have for it."""
    request = given.request
    documents = documents_in(given.document, request.select)
    if given.patches or documents.records:
        return with_patch_files(given, documents)
    if not request.may_begin or request.type not in (None, "json"):
        if any(map(host_of, documents.values)) and any(map(given.first.mentions, ("patch", "Patch"))):
            raise InputError(f"{given.first.name} needs the object that it patches; give that first: jpdebug DOC PATCH")
        raise InputError(f"{given.first.name} is a document; give a patch too: jpdebug DOC PATCH")
    blank = Source(UNNAMED, b"", has_lines=False)
    blank.patches = given.first
    found = [Found("", partial(open_whole, blank))]
    return Loaded(object_choices(documents.cases, lambda base: _patched(base, found, "json", is_admission=False)))


def read_documents(parsed: Parsed, select: str | None) -> Documents:
    """Return each value of a text. The items of a List are taken apart only for --select."""
    values = parsed.values
    if not values:
        raise InputError(f"{parsed.source.name} is empty, so there is no document")
    is_one_string = len(values) == 1 and isinstance(values[0], str)
    if parsed.format == "yaml" and is_one_string and parsed.span(0).is_plain:
        raise parsed.source.error(parsed.span(0).start, "not a JSON or YAML document, only text")
    if select:
        values = [item for value in values for item in items_of(value)]
    return Documents(cases_of(parsed, values))


def cases_of(parsed: Parsed, objects: Sequence[Json]) -> list[Case]:
    """Make each object a case with no patch. The CRDs among them are the schemas of all."""
    crds = [item for value in objects for item in items_of(value) if at(item, "kind") == "CustomResourceDefinition"]
    name = parsed.source.name
    return [Case(value, title=object_name(value) or name, texts=[parsed], schemas=crds) for value in objects]


def read_patches(source: Source, given: Given, documents: Documents) -> Pairing:
    """Return the patches in a file that is no known command and no admission review."""
    request = given.request
    is_merge = request.type in ("merge", "strategic")
    if (offset := other_command(source)) is not None:
        if is_merge or not (found := logged(source)):
            raise _unknown_command(source, offset)
    elif is_merge:
        found = [Found("", partial(open_whole, source))]
    else:
        found = _checked_patches(source, given.document)
        if found[0].pointer and not (request.patch_at or request.type):
            return Pairing.of_alternatives(patches_for(documents.values, source, found))
    return Pairing.of_alternatives([found] * len(documents.cases))


def _unknown_command(source: Source, offset: int) -> InputError:
    return InputError(
        f"{source.place(offset)}: not a patch, and not a command that jpdebug can read",
        details=[
            "Give the patch itself, an HTTP request, or a kubectl, oc, curl or wget command.",
            "If this line is a YAML key, put the key in quotes. The line is not shown, since it may hold a token.",
        ],
    )


def _checked_patches(source: Source, document: Parsed) -> list[Found]:
    """Find the patches in a file, and refuse a file that is plainly a document."""
    found = find_patches(source)
    if found[0].pointer:
        return found
    patch = found[0].open()
    if patch.ops and not any(is_op(op.raw) for op in patch.ops[:20]):
        kind, document_kind = at(patch.parsed.values, 0, "kind"), at(document.values, 0, "kind")
        is_other_object = isinstance(kind, str) and kind != document_kind
        if holds_ops(document) or (is_other_object and any(each.pointer for each in search_for_patches(document))):
            raise InputError(
                f"DOC and PATCH are swapped: {document.source.name} is the patch, so put {source.name} first"
            )
        if is_other_object and isinstance(document_kind, str):
            refuse_other_tools(patch, document.values[0], is_inferred=True)
            raise InputError(f"{source.name} is a {kind} with no JSON patch in it")
    return [Found("", lambda: patch)]


def with_patch_files(given: Given, documents: Documents, alone: Sequence[Source] = ()) -> Loaded:
    """Return a choice for each object and each way to pick one run of patches from every file."""
    request = given.request
    pairings = []
    for source in alone or given.patches or [given.document.source]:  # A review holds its own patch.
        source.patches = given.first if given.patches and not alone else None
        pairings.append(patches_in(source, given, documents))
    type = request.type or ("json" if request.via else None)
    is_admission = bool(documents.records) or any(pairing.is_admission for pairing in pairings)
    has_alternatives = any(len(runs) > 1 for pairing in pairings for runs in pairing.patches)
    is_whole = not has_alternatives and any(pairing.is_certain for pairing in pairings)
    choices = []
    for index, names in enumerate(selectors(documents.values)):
        name = names[0] if len(documents.cases) > 1 else ""
        for runs in product(*(pairing.patches[index] for pairing in pairings)):
            found = [each for run in runs for each in run]
            open_case = partial(_patched, documents.cases[index], found, type, is_admission=is_admission)
            if is_whole:
                choices.append(Choice(open_case, name, aliases=names, holds=[each.pointer for each in found]))
            else:
                choices.append(Choice(open_case, name, "".join(run[0].pointer for run in runs), aliases=names))
    skipped = [] if request.select else [what for pairing in pairings for what in pairing.not_examined]
    return Loaded(choices, not_examined=skipped, is_whole=is_whole)


def _patched(base: Case, found: Sequence[Found], type: StageType | None, *, is_admission: bool) -> Case:
    """Return an object's case with some patches as its stages."""
    stages: list[Stage] = []
    for each in found:
        opened = each.open_for(_after(base.document, stages)) if each.open_for else each
        patch = opened.open()
        # A webhook is shown the object as the last one left it, and so is a policy's next rule.
        like = Stage(dialect=each.host, follows=is_admission or each.host is KYVERNO)
        own = stages_of(patch, base.document, opened.type or type, like)
        if each.open_for:
            own = [stage.but(dialect=each.host) for stage in own]
        elif own[0].type != "json" and not patch.site:
            refuse_other_tools(patch, base.document, is_inferred=not (opened.type or type))
        if each.name:
            own = [stage.but(name=each.name, pointer=each.pointer, has_applied=each.has_applied) for stage in own]
        stages += [stage.but(delivery=each.delivery) for stage in own] if each.delivery else own
        if each.host is KUSTOMIZE:
            stages.append(AnnotationCleanup(Location(stages[-1].name, None)))
    findings = [*base.findings, *(finding for each in found for finding in each.findings)]
    case = without_drift(base).with_stages(stages)
    files = dict.fromkeys(os.path.basename(patch.name) for patch in case.patches)
    return case._replace(
        title=f"{base.title} ← {', '.join(files)}",
        engine=_engine(case, found, is_admission=is_admission),
        findings=findings,
        may_run_twice=is_admission,
        is_unfinished=any(finding.variant == UNREADABLE for finding in findings),
    )


def _after(document: Json, stages: Sequence[Stage]) -> Json:
    """Return the document as some stages leave it, as far as they run."""
    timeline = Timeline(document, dialect=KUBERNETES)
    for stage in stages:
        timeline.append(stage)
    return timeline.after(timeline.applied)


def _engine(case: Case, found: Sequence[Found], *, is_admission: bool) -> str | None:
    """Choose the engine by the tool whose file holds a patch, then by the case, and last by the document."""
    for each in found:
        if each.host:
            return each.host.name
    if case.engine:
        return case.engine
    has_header = all(isinstance(at(case.document, key), str) for key in ("apiVersion", "kind"))
    return "kubernetes" if is_admission or has_header else None
