"""A file of Flux or Argo CD, alone or after the objects that its targets select from.

An ApplicationSet's templatePatch is read as a merge patch on each Application that the template gives.
"""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from jpdebug.case.case import Case
from jpdebug.case.request import Choice, Loaded, Request
from jpdebug.case.tree import Tree
from jpdebug.forms.holders import is_same_object
from jpdebug.forms.signs import is_pasted, mentions_gitops, other_command
from jpdebug.forms.table import Given
from jpdebug.kustomize.build import Build
from jpdebug.model.errors import NotExamined
from jpdebug.model.finding import Finding
from jpdebug.model.objects import items_of, object_name
from jpdebug.model.values import ABSENT, Json, Path, at, children, replaced
from jpdebug.repository.applicationsets import Generated, TemplatePatch, generated_by
from jpdebug.repository.builder import load_folders, loaded_from
from jpdebug.repository.checkout import Checkout
from jpdebug.repository.deployment import Deployment
from jpdebug.repository.gitops import (
    deployments_built_by,
    deployments_in,
    has_template_patch,
    plan_for,
    plan_in,
    same_among,
)
from jpdebug.stages.patch_type import stages_of
from jpdebug.text.inner_text import embedded, unwrapped
from jpdebug.text.json_reader import Span
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Site, worked_out
from jpdebug.text.source import Source

_ORIGIN_MEMBERS = ("sourceRef", "chart", "chartRef", "destination")
_CONTENT_MEMBERS = ("path", "chart", "ref")


def read(given: Given) -> Loaded | None:
    """Build what the file deploys. Return None if it is a command, or a patch like any other."""
    request = given.request
    if isinstance(request.deployment, Deployment):
        tree = request.tree or Tree(names_relative=not os.path.isabs(request.deployment.file))
        return _load_one(request.deployment, request._replace(tree=tree), tree)
    source = unwrapped(given.last, is_patch=True)
    if is_pasted(source) or other_command(source) is not None:
        return None
    parsed, tree = Parsed(source, spans_wanted=True), request.tree or Tree()
    deployments = deployments_in(parsed, tree)
    if not deployments or (given.patches and _is_merge_patch(parsed, given)):
        return None
    return _load_all(parsed, deployments, tree, request, given.first if given.patches else None)


def _is_merge_patch(parsed: Parsed, given: Given) -> bool:
    """Tell whether the file is to be merged into the first input, such as another of Flux's or Argo CD's objects."""
    request = given.request
    if request.type in ("merge", "strategic"):
        return True
    if not mentions_gitops(given.first):
        return False
    if not parsed.source.mentions("target"):
        return True
    if request.patch_at or request.type:
        return False
    objects = [item for value in given.document.values for item in items_of(value)]
    for value, other in product(parsed.values, objects):
        # A whole one may be among the objects that it deploys, and only a whole one says where they come from.
        is_whole = any(at(value, "spec", key) is not ABSENT for key in _ORIGIN_MEMBERS)
        if is_same_object(value, other) and (len(objects) == 1 or not is_whole):
            return True
    return False


def _load_all(
    parsed: Parsed, deployments: Sequence[Deployment], tree: Tree, request: Request, objects: Source | None
) -> Loaded:
    """Build each deployment of a file. `objects` is the input that its targets select from, if one was given."""
    builds, skipped = [], []
    sets = [] if objects else list(_load_sets(parsed, deployments, tree))
    for deployment in deployments:
        name = deployment.name if len(deployments) > 1 else deployment.file
        if _is_template_patch(deployment):
            continue
        try:
            builds.append(Build(plan_in(parsed, deployment, tree, request, objects), name, offline=request.offline))
        except NotExamined as error:
            skipped.append((name, error.reason))
    choices = [choice for each in sets for choice in each.choices]
    if not (builds or choices):
        raise NotExamined(skipped[0][1], skipped[0][0])
    loaded = loaded_from(builds, request, skipped)
    return loaded._replace(choices=[*choices, *loaded.choices], is_whole=bool(choices))


def _load_one(deployment: Deployment, request: Request, tree: Tree) -> Loaded:
    """Build one deployment. Where the files have changed since its parent built it, that is built again first."""
    name = deployment.name
    if deployment.parent and not deployment.is_current(tree):
        if isinstance(deployment.parent, str):
            parent = load_folders([deployment.parent], request)
        else:
            parent = _load_one(deployment.parent, request, tree)
        deployment = same_among(deployments_built_by(parent), deployment)
    if _is_template_patch(deployment):
        parsed = tree.parsed(os.path.abspath(deployment.file))
        if deployment.parent is None:
            deployment = same_among(deployments_in(parsed, tree), deployment)
        checkout = Checkout.around(deployment.file, tree)
        return _load_set(parsed, _site_of(deployment), deployment.value, checkout)
    return loaded_from([Build(plan_for(deployment, tree, request), name, offline=request.offline)], request)


def _is_template_patch(deployment: Deployment) -> bool:
    return not deployment.skipped and at(deployment.value, "kind") == "ApplicationSet"


def _site_of(deployment: Deployment) -> Site:
    document, *path = deployment.written_at
    return Site(int(document), tuple(path))


def _load_sets(parsed: Parsed, deployments: Sequence[Deployment], tree: Tree) -> Iterator[Loaded]:
    """Yield the cases of each templatePatch among the objects that the deployments come from."""
    for site in dict.fromkeys(map(_site_of, deployments)):
        value = at(parsed.values, site.document, *site.path)
        if has_template_patch(value):
            yield _load_set(parsed, site, value, Checkout.around(parsed.source.name, tree))


def _load_set(parsed: Parsed, site: Site, value: Json, checkout: Checkout) -> Loaded:
    """Return a choice for each Application of the set at a site. `value` is the set as Argo CD gets it."""
    generated = []
    for _, generator in children(at(value, "spec", "generators")):
        is_here = at(generator, "git") is not ABSENT and checkout.is_at(at(generator, "git", "repoURL")) is not False
        alone = replaced(value, ("spec", "generators"), [generator])
        applications, _ = generated_by(alone, checkout.folders if is_here else ())  # Its deployments say what fails.
        generated += applications
    site = site.below("spec", "templatePatch")
    choices = []
    for each in generated:
        name = object_name(each.application) or "Application"
        opened = partial(_application_case, parsed, site, each, at(value, "spec", "templatePatch"))
        choices.append(Choice(opened, name, aliases=[name], overlay=parsed.source.name, holds=["/spec/templatePatch"]))
    return Loaded(choices, is_whole=True)


def _application_case(parsed: Parsed, site: Site, generated: Generated, template: str) -> Case:
    """Make the case that merges the filled-in templatePatch into one Application."""
    application, patch = generated
    assert patch
    is_as_written = parsed.value(*site) == template
    span = parsed.span(*site)
    if is_as_written and patch.span:
        span = _span_in_file(patch.span, patch, embedded(parsed, site), parsed.source.text.split("\n"), parsed.source)
    else:
        span = span.holding({})
    findings = []
    for variant, path, message in _template_faults(application, patch):
        where = parsed.source.location(span.descend(path).key_start)
        finding = Finding(None, message, where=where, rule="template-patch", variant=variant, subject=str(path))
        findings.append(finding._replace(severity="error" if variant == "incomplete" else "warning"))
    stages = stages_of(worked_out(parsed, patch.value, span), application, "merge")
    title = f"{object_name(application)} ← templatePatch"
    return Case(application, stages, title, [parsed], findings=findings, engine="kubernetes")


def _span_in_file(span: Span, patch: TemplatePatch, template: Source, lines: list[str], file: Source) -> Span:
    """Turn a span of the filled-in text into one of the lines that it came from."""
    first = template.line(patch.origin(span.key_start)) - file.line(0)
    last = max(first, template.line(patch.origin(max(span.end - 1, span.key_start))) - file.line(0))
    start = sum(map(len, lines[:first])) + first
    moved = Span(start, start + len("\n".join(lines[first : last + 1]).rstrip()))
    return moved.holding({key: _span_in_file(own, patch, template, lines, file) for key, own in span.children.items()})


def _template_faults(application: Json, patch: TemplatePatch) -> Iterator[tuple[str, Path, str]]:
    """Yield a variant, a place in the patch and a message for each thing that Argo CD makes worse than it looks."""
    if patch.sets_project:
        yield "project", ("spec", "project"), "Argo CD ignores spec.project in a templatePatch. Set it in the template."
    for path in (("spec",), ("spec", "source"), ("spec", "destination")):
        is_swapped = path[-1] == "source" and at(patch.value, "spec", "sources") is not ABSENT
        if path in patch.left_empty and at(application, *path) is not ABSENT and not is_swapped:
            message = (
                f"once it is filled in, the templatePatch has nothing under {path[-1]}:, and so deletes all of it."
            )
            yield "emptied", path, f"{message} If an if leaves it empty, put that line inside the if too."
    for index, source in children(at(patch.value, "spec", "sources")):
        given = dict(children(source))
        if not given.get("repoURL") or not any(map(given.get, _CONTENT_MEMBERS)):
            lack = "path, chart or ref" if given.get("repoURL") else "repoURL"
            message = f"the templatePatch replaces the whole list spec.sources, and its item {index} has no {lack},"
            message += " so Argo CD calls the Application invalid. Give every source in full in the templatePatch."
            yield "incomplete", ("spec", "sources", index), message
