"""Which builds cover every kustomization below some folders, and which of them a change can reach."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple

from jpdebug.case.request import Request
from jpdebug.case.tree import KUSTOMIZATION_FILES, Tree, git
from jpdebug.kustomize.plan import Plan
from jpdebug.model.errors import InputError
from jpdebug.repository.builder import new_plan
from jpdebug.repository.earlier import Revision


class Folder(NamedTuple):
    """One kustomization of a repository."""

    name: str
    kustomization: str
    request: Request
    """What loads this folder alone."""
    files: frozenset[str]
    """All the files that its build reads."""
    is_reached: bool
    """The change that --since asks about can reach it. With no --since, every folder is reached."""
    skipped: str
    """Why it is not examined, if it is not."""


def folders_of(request: Request) -> list[Folder]:
    """Find the kustomizations below the inputs. A base or a component is left out if an overlay covers it."""
    names = [str(name) for name in request.inputs]
    tree = Tree(names_relative=not any(map(os.path.isabs, names)))
    folders: dict[str, Folder] = {}
    used: set[str] = set()
    for name in names:
        with ExitStack() as cleanup:
            then = None
            if request.since:
                then = cleanup.enter_context(Revision(request.since, name, offline=request.offline))
            for file in _kustomizations(name, tree):
                folder, uses = _read(file, tree, then, request)
                folders.setdefault(os.path.realpath(folder.name), folder)
                used |= uses
                tree.trim()
    named = {os.path.realpath(name if os.path.isdir(name) else os.path.dirname(name)) for name in names}
    return [each for real, each in folders.items() if real not in used or (real in named and not each.skipped)]


def is_alone(name: str) -> bool:
    """Tell whether a folder has a kustomization, and none below it."""
    files = _kustomizations(name, Tree())
    return len(files) == 1 and os.path.normpath(name) in (files[0], os.path.dirname(files[0]) or ".")


def _kustomizations(name: str, tree: Tree) -> list[str]:
    if not os.path.isdir(name):
        return [name]
    found = (tree.kustomization_in(folder) for folder in sorted({name, *_folders_below(name)}))
    if files := list(dict.fromkeys(map(os.path.normpath, filter(None, found)))):
        return files
    raise InputError(f"{name} is a folder with no kustomization.yaml in it or below it")


def _folders_below(top: str) -> Iterator[str]:
    """Yield the folders that have a kustomization. What git ignores is left out, unless it was asked for."""
    listed = git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed is None or (not listed and git(top, "check-ignore", os.path.abspath(top))):
        yield from (folder for folder, _, files in os.walk(top) if set(files) & set(KUSTOMIZATION_FILES))
        return
    for name in listed.split("\0")[:-1]:
        path = os.path.join(top, name)
        if os.path.basename(name) in KUSTOMIZATION_FILES:
            yield os.path.dirname(path)
        elif name != "./" and os.path.exists(os.path.join(path, ".git")) and not os.path.islink(path):
            yield from _folders_below(path)  # a submodule


def _read(file: str, tree: Tree, then: Revision | None, request: Request) -> tuple[Folder, set[str]]:
    """Return a folder, and the folders that are examined through it."""
    name = os.path.dirname(file) or "."
    plan = _planned(name, tree, request)
    is_sound = bool(plan.layers) and not any(layer.problems for layer in plan.layers)
    skipped = plan.obstacle(offline=request.offline)
    if plan.layers and plan.layers[0].content.get("kind") == "Component":
        skipped = "it is a component, and no overlay that is examined uses it"
    is_reached = then is None or _has_changed(plan, then)
    if then and not is_reached and (not is_sound or any(step.problem for step in plan.steps)):
        is_reached = _planned(name, then, request).files.keys() != plan.files.keys()  # a file may have been deleted
    files = frozenset(map(os.path.realpath, plan.files))
    uses = set() if skipped else {os.path.dirname(path) for path in plan.files if _is_kustomization(path)}
    if not is_sound:  # its build may stop short of its bases, so they are built alone too
        uses &= {layer.folder for layer in plan.layers if layer.owner is not layer}
    return Folder(name, file, request._replace(inputs=[file]), files, is_reached, skipped), uses - {
        os.path.realpath(name)
    }


def _is_kustomization(path: str) -> bool:
    return os.path.basename(path) in KUSTOMIZATION_FILES


def _planned(name: str, tree: Tree, request: Request) -> Plan:
    plan = new_plan(tree, request)
    with suppress(InputError):  # The error is reported when the folder is built.
        plan.read_folder(os.path.abspath(name))
    return plan


def _has_changed(plan: Plan, then: Revision) -> bool:
    return (
        not plan.files
        or any(then.differs(path, source.data) for path, source in plan.files.items())
        or any(then.resolve(link) != target for link, target in plan.links.items())
    )
