"""From a request to the builds that it names."""

import os
from collections.abc import Iterator, Sequence

from jpdebug.case.request import Choice, Loaded, Request
from jpdebug.case.tree import Tree
from jpdebug.kustomize.build import Build, NotExamined
from jpdebug.kustomize.plan import Plan
from jpdebug.repository.gitops import plan_of
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source


def new_plan(tree: Tree, request: Request) -> Plan:
    return Plan(tree, is_restricted=request.load_restrictor != "LoadRestrictionsNone")


def build_of(name: str, tree: Tree, request: Request) -> Build:
    folder = os.path.normpath(name if tree.is_folder(os.path.abspath(name)) else os.path.dirname(name) or ".")
    plan = new_plan(tree, request)
    if plan.read_folder(os.path.abspath(folder)).content.get("kind") == "Component":
        raise NotExamined("it is a component, which has no objects of its own; open an overlay that uses it")
    return Build(plan, folder, offline=request.offline)


def demo_build(folder: str, overlay: str) -> list[Choice]:
    folder = os.path.realpath(folder)  # a link to the installation may lead out of a checkout
    plan = Plan(Tree(bundled_in=folder))
    plan.read_folder(os.path.join(folder, overlay))
    return Build(plan, overlay, offline=True).choices()


def load_folders(names: Sequence[str], request: Request) -> Loaded:
    tree = request.tree or Tree(names_relative=not any(map(os.path.isabs, names)))
    builds, skipped = [], []
    for name in names:
        try:
            builds.append(build_of(name, tree, request))
        except NotExamined as reason:
            if len(names) == 1:
                raise NotExamined(str(reason), name) from None
            skipped.append((name, str(reason)))
    return _loaded(builds, request, skipped)


def load_gitops(parsed: Parsed, documents: Sequence[int], request: Request, objects: Source | None) -> Loaded:
    def builds() -> Iterator[Build]:
        for document in documents:
            plan = plan_of(new_plan(request.tree or Tree(), request), parsed, document, objects)
            name = parsed.source.name + f" (document {document + 1})" * (len(documents) > 1)
            plan.files |= {os.path.abspath(s.path): s for s in (parsed.source, objects) if s and s.path}
            yield Build(plan, name, offline=request.offline)

    return _loaded(list(builds()), request)


def _loaded(builds: Sequence[Build], request: Request, skipped: Sequence[tuple[str, str]] = ()) -> Loaded:
    findings = [finding for build in builds for finding in build.findings(of_all_objects=not request.select)]
    remote = [(f"the patches inside {name}", "it is remote") for build in builds for name in build.plan.remote]
    skipped = [*skipped, *remote, *(each for build in builds for each in build.plan.left_out)]
    return Loaded([choice for build in builds for choice in build.choices()], builds, findings, skipped)
