"""Building the kustomizations that a request names, and remembering the builds during a run."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from jpdebug.case.request import Choice, Loaded, Request
from jpdebug.case.tree import Tree
from jpdebug.kustomize.build import Build
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.turns import in_turns
from jpdebug.kustomize.unapplied import unapplied
from jpdebug.model.errors import InputError, NotExamined

AT_ONCE = 30
"""How many requests are loaded together, so that their builds can share kustomize processes."""
_MOST_REMEMBERED = 8
"""A build holds all its objects, so remembering every one would let memory grow with the repository."""


class Builder:
    """Builds many requests, and remembers the latest. It misses changes to files, so make one for each run."""

    def __init__(self, load: Callable[[Request], Loaded]) -> None:
        self.load = load
        self._built: dict[object, Loaded] = {}

    def build_all(self, requests: Sequence[Request]) -> Iterator[Loaded | InputError]:
        """Yield, in order, what each request loads or why it cannot be loaded."""
        for start in range(0, len(requests), AT_ONCE):
            yield from in_turns([partial(self._build_or_error, each) for each in requests[start : start + AT_ONCE]])

    def _build_or_error(self, request: Request) -> Loaded | InputError:
        try:
            return self.build(request)
        except InputError as error:
            return error

    def build(self, request: Request) -> Loaded:
        key = tuple(tuple(value) if isinstance(value, list) else value for value in request._replace(known=None))
        if key not in self._built:
            self._built[key] = self.load(request)
        loaded = self._built[key]
        if len(self._built) > _MOST_REMEMBERED:
            del self._built[next(iter(self._built))]
        return loaded


def new_plan(tree: Tree, request: Request) -> Plan:
    return Plan(tree, is_restricted=request.load_restrictor != "LoadRestrictionsNone")


def plan_of(folder: str, tree: Tree, request: Request) -> Plan:
    """Plan a folder as far as it can be read. Any error is reported when the folder is built."""
    plan = new_plan(tree, request)
    with suppress(InputError):
        plan.read_folder(os.path.abspath(folder))
    return plan


def build_of(name: str, tree: Tree, request: Request) -> Build:
    """Build the kustomization that a folder or its file names."""
    folder = os.path.normpath(name if tree.is_folder(os.path.abspath(name)) else os.path.dirname(name) or ".")
    plan = new_plan(tree, request)
    plan.read_folder(os.path.abspath(folder))
    if plan.is_component:
        raise NotExamined("it is a component, which has no objects of its own; open an overlay that uses it")
    return Build(plan, folder, offline=request.offline)


def demo_build(folder: str, overlay: str) -> list[Choice]:
    """Build an overlay that comes with jpdebug, whose files are never saved."""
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
                raise NotExamined(reason.reason, name) from None
            skipped.append((name, str(reason)))
    return loaded_from(builds, request, skipped)


def loaded_from(builds: Sequence[Build], request: Request, skipped: Sequence[tuple[str, str]] = ()) -> Loaded:
    findings = [finding for build in builds for finding in build.findings(of_all_objects=not request.select)]
    remote = [(f"the patches inside {name}", "it is remote") for build in builds for name in build.plan.remote]
    skipped = [*skipped, *remote, *(each for build in builds for each in build.plan.left_out)]
    choices = [choice for build in builds for choice in build.choices()]
    return Loaded(choices, builds, findings, skipped, unapplied=unapplied)
