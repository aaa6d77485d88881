"""Which builds cover every kustomization and deployment below some folders, and which of them a change can reach."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jpdebug.case.git import checkout_of
from jpdebug.case.request import Request
from jpdebug.case.tree import Tree, is_in_folder, is_kustomization
from jpdebug.kustomize.plan import Plan
from jpdebug.model.errors import InputError
from jpdebug.model.values import walk
from jpdebug.repository.builder import plan_of
from jpdebug.repository.deployed import Deployed, deployed_from, planned, with_deployments
from jpdebug.repository.files import StillTree, files_below, paths_from, words_in
from jpdebug.repository.revision import Revision, revision_asked
from jpdebug.repository.settings import folder_of


class Folder(NamedTuple):
    """One build of a repository: a kustomization, or what Flux or Argo CD makes of a folder."""

    name: str
    kustomization: str
    """The file of its kustomization. A deployment that has none gives its own file."""
    request: Request
    """What loads this folder alone."""
    files: frozenset[str]
    """All the files that its build reads."""
    is_reached: bool
    """The change that --since asks about can reach it. With no --since, every folder is reached."""
    skipped: str
    """Why it is not examined, if it is not."""
    deployed_folder: str = ""
    """The folder that a deployment builds, which need not have a kustomization."""
    is_overlay: bool = False
    """It builds on another kustomization, and is not a component."""


def folders_of(request: Request) -> list[Folder]:
    """Find the builds below the inputs. A folder is left out if an overlay or a deployment covers it."""
    names = [str(name) for name in request.inputs]
    tree = StillTree(names_relative=not any(map(os.path.isabs, names)))
    folders: dict[str, Folder] = {}
    deployments: dict[str, Folder] = {}
    repositories: dict[str, list[Deployed]] = {}
    used: set[str] = set()
    deployed: set[str] = set()
    for name in names:
        files = list(files_below(name)) if os.path.isdir(name) else []
        kustomizations = _kustomizations(name, files, tree)
        with revision_asked(request, name) as then:
            found = []
            if not _is_alone(name, files, kustomizations):
                top = checkout_of(name) or os.path.realpath(name)
                if top not in repositories:
                    repositories[top] = deployed_from(list(files_below(top)), tree, request)
                found = [each for each in repositories[top] if each.belongs_to(os.path.realpath(name))]
                for each in found:
                    deployments[each.name] = _as_folder(each, top, tree, then, request)
                    deployed.update(_covered_by(each))
            if not (found or kustomizations):
                raise InputError(f"{name} is a folder with no kustomization.yaml in it or below it")
            for file in kustomizations:
                if (real := os.path.realpath(os.path.dirname(file))) not in deployed:
                    folder, uses = _read(file, tree, then, request)
                    folders.setdefault(real, folder)
                    used |= uses
                    tree.trim()
    named = set(map(folder_of, names))
    if request.keeps_inner_overlays:
        used -= {real for real, each in folders.items() if each.is_overlay}
    plain = [each for real, each in folders.items() if real not in used or (real in named and not each.skipped)]
    return [*plain, *deployments.values()]


def is_alone(name: str) -> bool:
    """Tell whether a folder has a kustomization, and neither another one nor a deployment below it."""
    files = list(files_below(name)) if os.path.isdir(name) else []
    return _is_alone(name, files, _kustomizations(name, files, Tree()))


def _is_alone(name: str, files: list[str], kustomizations: list[str]) -> bool:
    if len(kustomizations) != 1 or any(with_deployments(files)):
        return False
    return os.path.normpath(name) in (os.path.normpath(kustomizations[0]), os.path.dirname(kustomizations[0]) or ".")


def _kustomizations(name: str, files: list[str], tree: Tree) -> list[str]:
    if not os.path.isdir(name):
        return [name]
    folders = {name, *map(os.path.dirname, filter(is_kustomization, files))}
    found = filter(None, map(tree.kustomization_in, sorted(folders)))
    return list(dict.fromkeys(map(os.path.normpath, found)))


def _covered_by(deployed: Deployed) -> Iterator[str]:
    """Yield the folders that need no build of their own, since a deployment stands for them."""
    if deployed.plan and deployed.folder:
        yield deployed.folder
        if not deployed.skipped:
            yield from _examined_through(deployed.plan)


def _as_folder(deployed: Deployed, top: str, tree: Tree, then: Revision | None, request: Request) -> Folder:
    files = frozenset({deployed.file, *map(tree.resolve, deployed.plan.files if deployed.plan else ())})
    kustomization = tree.kustomization_in(deployed.folder) if deployed.folder else None
    is_reached = then is None or _is_reached(deployed, top, then, request)
    own = deployed.request_from(request)
    file = tree.name(kustomization or deployed.file)
    folder = tree.name(deployed.folder) if deployed.folder else ""
    return Folder(deployed.name, file, own, files, is_reached, deployed.skipped, folder)


def _is_reached(deployed: Deployed, top: str, then: Revision, request: Request) -> bool:
    if not then.changes.isdisjoint({deployed.file, *deployed.shaped_by}):
        return True
    if deployed.plan and _has_changed(deployed.plan, then):
        return True
    if not deployed.deployment or not then.changes:
        return False
    if not deployed.plan:
        # What it reads is unknown, so any path that it spells may be among that. `$values/` names another source.
        words = words_in(Tree().read(deployed.file))
        words |= {word.partition("/")[2] for word in words if word.startswith("$") and "/" in word}
        paths = paths_from(top, words)
        paths |= {path for folder in filter(os.path.isdir, paths) for path in paths_from(folder, words)}
        return _has_change_below({path for path in paths if is_in_folder(path, top)}, then)
    if all(map(os.path.lexists, then.changes)):
        return False
    old = planned(deployed.deployment, then, request).plan  # It may have read a file that is deleted.
    return old is None or old.files.keys() != deployed.plan.files.keys()


def _has_change_below(paths: Iterable[str], then: Revision) -> bool:
    starts = tuple(os.path.join(path, "") for path in paths)
    return any(os.path.join(path, "").startswith(starts) for path in then.changes)


def _read(file: str, tree: Tree, then: Revision | None, request: Request) -> tuple[Folder, set[str]]:
    """Return a folder, and the folders that are examined through it."""
    name = os.path.dirname(file) or "."
    plan = plan_of(name, tree, request)
    skipped = plan.obstacle(offline=request.offline)
    if plan.is_component:
        skipped = "it is a component, and no overlay that is examined uses it"
    is_reached = then is None or _has_changed(plan, then)
    if then and not is_reached:
        is_broken = not _is_sound(plan) or any(step.problem for step in plan.steps)
        if is_broken:  # a file may have been deleted
            is_reached = plan_of(name, then, request).files.keys() != plan.files.keys()
    files = frozenset(map(tree.resolve, plan.files))
    uses = set() if skipped else _examined_through(plan) - {os.path.realpath(name)}
    is_overlay = not skipped and any(layer.owner is layer for layer in plan.layers[1:])
    return Folder(name, file, request._replace(inputs=[file]), files, is_reached, skipped, is_overlay=is_overlay), uses


def _is_sound(plan: Plan) -> bool:
    return bool(plan.layers) and not any(layer.problems for layer in plan.layers)


def _examined_through(plan: Plan) -> set[str]:
    """Return the folders whose kustomizations are examined when a plan is built."""
    folders = {os.path.dirname(path) for path in plan.files if is_kustomization(path)}
    if _is_sound(plan):
        return folders
    # Its build may stop short of its bases, so they are built alone too.
    return folders & {layer.folder for layer in plan.layers if layer.owner is not layer}


def _has_changed(plan: Plan, then: Revision) -> bool:
    return (
        not plan.files
        or any(then.differs(path, source.data) for path, source in plan.files.items())
        or any(then.resolve(link) != target for link, target in plan.links.items())
        or (bool(plan.unsupported) and _has_change_below(_read_by_helm(plan), then))
    )


def _read_by_helm(plan: Plan) -> Iterator[str]:
    """Yield the values files and the folders of charts, which a plan does not read."""
    for layer in plan.layers:
        fields = ("helmCharts", "helmChartInflationGenerator", "generators")
        if not any(map(layer.content.get, fields)):
            continue
        settings = [layer.content.get(field) for field in (*fields, "helmGlobals")]
        words = {value for _, value in walk(settings) if isinstance(value, str) and value}
        for name, _ in layer.entries("generators"):  # A generator may be a chart, written inline or in a file.
            source = layer.files.get(str(name))
            words |= words_in(source.data if source else str(name).encode())
        yield from paths_from(layer.folder, {"charts", *words} - {"/"})
