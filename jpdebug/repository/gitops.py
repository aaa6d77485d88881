"""Finding what Flux and Argo CD build, in a file or among the objects of a build, and planning each."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from zlib import crc32

from jpdebug.case.request import Loaded, Request
from jpdebug.case.tree import Tree
from jpdebug.kustomize.build import Build
from jpdebug.kustomize.layer import Layer
from jpdebug.kustomize.objects import BuiltObject
from jpdebug.kustomize.plan import Plan
from jpdebug.model.errors import NotExamined
from jpdebug.model.objects import group_of
from jpdebug.model.values import ABSENT, Json, Path, at, children, encode, equal, replaced
from jpdebug.repository import argocd, flux
from jpdebug.repository.applicationsets import applications_of
from jpdebug.repository.builder import new_plan
from jpdebug.repository.checkout import Checkout
from jpdebug.repository.deployment import Deployment, DeploymentSpec, PatchAddress
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

_KINDS = (
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("argoproj.io", "Application"),
    ("argoproj.io", "ApplicationSet"),
)


def _deploys(value: Json) -> bool:
    return (group_of(value), at(value, "kind")) in _KINDS


def deployments_in(parsed: Parsed, tree: Tree) -> list[Deployment]:
    """List the deployments of a file, as they are written there."""
    source, found = parsed.source, []
    checksums = ((os.path.abspath(source.path), crc32(source.data)),) if source.path else ()
    names: Counter[str] = Counter()
    for path, value in _objects(parsed):
        for each in _expanded(value, Deployment("", source.name, path, b"", checksums=checksums), tree):
            names[each.name] += 1
            label = each.name if names[each.name] == 1 else f"{each.name}, number {names[each.name]}"
            found.append(each._replace(name=f"{source.name} ({label})"))
    return found


def _objects(parsed: Parsed) -> Iterator[tuple[Path, Json]]:
    for document, value in enumerate(parsed.values):
        if _deploys(value):
            yield (document,), value
        elif at(value, "kind") == "List":
            items = children(at(value, "items"))
            yield from (((document, "items", index), item) for index, item in items if _deploys(item))


def _expanded(value: Json, model: Deployment, tree: Tree) -> Iterator[Deployment]:
    """Yield the deployments that an object stands for, each under its bare name."""
    kind, name = value["kind"], dict(children(at(value, "metadata"))).get("name", value["kind"])
    deployment = model._replace(name=str(name), encoded=encode(value))
    if kind == "ApplicationSet":
        applications, reasons = _generated(value, Checkout.around(model.file, tree))
        for application in applications:
            yield from _expanded(application | {"kind": "Application"}, model, tree)
        if applications and has_template_patch(value):
            yield deployment._replace(name=f"{name}, templatePatch")  # It stands for the patch, and builds nothing.
        yield from (deployment._replace(skipped=reason) for reason in dict.fromkeys(reasons))
    elif kind == "Application" and len(sites := argocd.sources_of(value)) > 1:
        for part, site in enumerate(sites):
            if any(at(value, *site, key) is not ABSENT for key in ("path", "chart")):
                yield deployment._replace(name=f"{name}, source {part + 1}", part=part)
    elif kind != "HelmRelease" or (isinstance(renderers := at(value, "spec", "postRenderers"), list) and renderers):
        yield deployment


def _generated(value: Json, checkout: Checkout) -> tuple[list[Json], list[str]]:
    """Run each generator of an ApplicationSet, except one that lists the folders of another repository."""
    generators = at(value, "spec", "generators")
    if not isinstance(generators, list):
        return applications_of(value, ())
    applications, reasons = [], []
    for generator in generators:
        alone = replaced(value, ("spec", "generators"), [generator])
        if at(generator, "git", "directories") is ABSENT:
            made, why = applications_of(alone, ())
        elif (is_here := checkout.is_at(at(generator, "git", "repoURL"))) is False:
            made, why = [], ["the ApplicationSet's git generator lists the folders of another repository"]
        else:
            made, why = applications_of(alone, checkout.folders)
            if not (made or why or is_here):
                why = ["the ApplicationSet's git generator finds no folder here, and may mean another repository"]
        applications += made
        reasons += why
    return applications, reasons


def deployments_built_by(loaded: Loaded) -> list[Deployment]:
    """List the deployments among the objects of some builds. One that its build leaves alone is as in its file."""
    return [each for build in loaded.builds if isinstance(build, Build) for each in _children(build)]


def _children(build: Build) -> Iterator[Deployment]:
    plan = build.plan
    deploying = [built for built in build.objects if _deploys(built.header)]
    parent = plan.deployment if isinstance(plan.deployment, Deployment) else None
    checksums = {path: crc32(source.data) for path, source in plan.files.items()} if deploying else {}
    made_from = tuple((checksums | dict(parent.checksums if parent else ())).items())
    maker = build.name
    if parent:  # The variants of a parent that was itself patched share a file, and mostly differ in their folder.
        maker = plan.tree.name(plan.layers[0].folder) if parent.parent else parent.file
    for built in deploying:
        if built.final is None or not (found := _written(built, plan.tree)):
            continue
        parsed, path = found
        value = built.final()
        if equal(at(value, "spec"), at(parsed.values, *path, "spec")):
            yield from (each for each in deployments_in(parsed, plan.tree) if each.written_at == path)
            continue
        patches = tuple(PatchAddress.of(step.patch.source) for step in built.observations if step.patch)
        model = Deployment(
            "", parsed.source.name, path, b"", checksums=made_from, parent=parent or build.name, patched_by=patches
        )
        namespace = at(value, "metadata", "namespace")
        for each in _expanded(value, model, plan.tree):
            label = f"{namespace}/{each.name}" if isinstance(namespace, str) else each.name
            yield each._replace(name=f"{each.file} ({label}, as built by {maker})")


def _written(built: BuiltObject, tree: Tree) -> tuple[Parsed, Path] | None:
    """Find the file that an object of a build began in, and its place there. A remote one has none."""
    if built.origin is None or built.origin.parsed.source.path is None:
        return None
    parsed, line = tree.parsed(built.origin.parsed.source.path), built.origin.location(()).line or 0
    above = [path for path, _ in _objects(parsed) if parsed.line(int(path[0]), path[1:]) <= line]
    return (parsed, above[-1]) if above else None


def plan_for(deployment: Deployment, tree: Tree, request: Request) -> Plan:
    """Plan a deployment. If it has no parent, its settings are those that this tree has."""
    parsed = tree.parsed(os.path.abspath(deployment.file))
    if deployment.parent is None and not deployment.is_current(tree):
        deployment = same_among(deployments_in(parsed, tree), deployment)
    return plan_in(parsed, deployment, tree, request)


def same_among(deployments: Sequence[Deployment], deployment: Deployment) -> Deployment:
    """Find a deployment again, among those that other files give."""
    same = [each for each in deployments if each.name == deployment.name]
    written = deployment.file, at(deployment.value, "metadata", "name"), deployment.part
    same += [each for each in deployments if (each.file, at(each.value, "metadata", "name"), each.part) == written]
    if not same:
        raise NotExamined("these files do not deploy it")
    return same[0]


def plan_in(
    parsed: Parsed, deployment: Deployment, tree: Tree, request: Request, objects: Source | None = None
) -> Plan:
    """Plan a deployment of a text. With no objects given, they are what its path builds."""
    if deployment.skipped:
        raise NotExamined(deployment.skipped)
    plan = new_plan(tree, request)
    plan.has_own_folder, plan.deployment = False, deployment
    settings, checkout = DeploymentSpec(deployment, parsed, tree), Checkout.around(deployment.file, tree)
    given = None
    if objects:
        given = Layer(plan, os.getcwd(), parsed, {})
        given.resources = [given.add_file(objects)]
    site: Path = ("spec",)
    if settings.get("kind") == "ApplicationSet":
        plan.files[os.path.abspath(deployment.file)] = parsed.source
    elif settings.get("kind") == "Kustomization":
        flux.read_kustomization(plan, settings, checkout, given)
    elif settings.get("kind") == "HelmRelease":
        flux.read_release(plan, settings, given)
    else:
        source = argocd.sources_of(settings.value)[deployment.part]
        argocd.read_source(plan, settings, checkout, given, source)
        site = (*source, "kustomize")
    if given and settings.entries(*site, "components"):
        why = "they are not applied, since they lie under its path and the objects were given instead"
        plan.left_out.append((f"components in {parsed.source.name}", why))
    patches = [tree.source(address.file) for address in deployment.patched_by if tree.is_file(address.file)]
    for text in (parsed.source, objects, *patches):
        if text and text.path:
            plan.files[os.path.abspath(text.path)] = text
    return plan


def has_template_patch(value: Json) -> bool:
    return at(value, "spec", "templatePatch") not in (ABSENT, None, "")
