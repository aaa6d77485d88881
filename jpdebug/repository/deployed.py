"""What Flux and Argo CD deploy from a repository. A child is taken as its parent builds it."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from jpdebug.case.request import Loaded, Request
from jpdebug.case.tree import MANIFEST_ENDINGS, Tree, is_in_folder, is_kustomization
from jpdebug.kustomize.build import Build
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.turns import in_turns
from jpdebug.model.errors import InputError, NotExamined, stop_if_cancelled
from jpdebug.repository.builder import AT_ONCE, plan_of
from jpdebug.repository.deployment import Deployment
from jpdebug.repository.files import paths_from, words_in
from jpdebug.repository.gitops import deployments_built_by, deployments_in, plan_for

_FLUX = re.compile(rb"""apiVersion["']?\s*:\s*["']?kustomize\.toolkit\.fluxcd\.io/""")
_ARGO = re.compile(rb"""kind["']?\s*:\s*["']?Application(Set)?\b""")
_ARGO_VERSION = re.compile(rb"""apiVersion["']?\s*:\s*["']?argoproj\.io/""")  # Argo CD's own CRDs name the kinds too


class Deployed(NamedTuple):
    """One build that Flux or Argo CD makes, or a kustomization that has such builds among its objects."""

    name: str
    file: str
    """The real path of the file in which it is written."""
    deployment: Deployment | None
    plan: Plan | None
    """There is none if what it reads is unknown."""
    skipped: str = ""
    """Why it is not examined, if it is not."""
    shaped_by: frozenset[str] = frozenset()
    """The files through which its ancestors may change it."""
    ancestors: tuple[str, ...] = ()
    """The files in which they are written, and the folders that they build."""

    @property
    def folder(self) -> str | None:
        """Return the folder that it builds, if that is here."""
        if not self.plan or not self.plan.layers:
            return None
        top = self.plan.layers[0]
        return None if any(problem.variant == "missing-path" for problem in top.problems) else top.folder

    def belongs_to(self, folder: str) -> bool:
        """Tell whether a folder holds it, one of its ancestors, or what it builds."""
        return any(is_in_folder(path, folder) for path in (self.file, *self.ancestors, self.folder) if path)

    def request_from(self, request: Request) -> Request:
        file = self.deployment.file if self.deployment else self.name
        return request._replace(inputs=[file], deployment=self.deployment)


def with_deployments(files: Iterable[str]) -> Iterator[str]:
    """Yield the files that seem to hold a Flux Kustomization, an Application, an ApplicationSet or post-renderers."""
    for path in files:
        if path.endswith(MANIFEST_ENDINGS) and os.path.isfile(path) and not os.path.islink(path):
            with suppress(OSError), open(path, "rb") as file:
                if seems_to_deploy(file.read()):
                    yield path


def seems_to_deploy(data: bytes) -> bool:
    if b"argoproj.io/" in data and _ARGO_VERSION.search(data) and _ARGO.search(data):
        return True
    if b"helm.toolkit.fluxcd.io/" in data and b"postRenderers" in data:
        return True
    return b"kustomize.toolkit.fluxcd.io/" in data and bool(_FLUX.search(data))


def deployed_from(files: Collection[str], tree: Tree, request: Request) -> list[Deployed]:
    """Find the deployments in a repository's files, which are given by their real paths. Each has a name of its own."""
    holders = set(with_deployments(files))
    if not holders:
        return []
    found: dict[object, Deployed] = {}
    names: Counter[str] = Counter()
    for each in _Family(holders, tree, request).members(files):
        key = each.name, each.deployment and each.deployment.encoded
        if same := found.get(key):  # Several parents build it alike.
            ancestors = (*same.ancestors, *each.ancestors)
            found[key] = same._replace(shaped_by=same.shaped_by | each.shaped_by, ancestors=ancestors)
            continue
        names[each.name] += 1
        if each.deployment and names[each.name] > 1:
            name = f"{each.name}, number {names[each.name]}"
            each = each._replace(name=name, deployment=each.deployment._replace(name=name))
        found[key] = each
    return list(found.values())


def planned(deployment: Deployment, tree: Tree, request: Request) -> Deployed:
    """Return a deployment with its plan, or with the reason why it is not examined."""
    found = Deployed(deployment.name, os.path.realpath(deployment.file), deployment, None)
    try:
        plan = plan_for(deployment, tree, request)
    except NotExamined as error:
        return found._replace(skipped=error.reason)
    except InputError:
        return found  # The error is reported when it is built.
    return found._replace(plan=plan, skipped=plan.obstacle(offline=request.offline))


def _origin(deployed: Deployed) -> object:
    """Say where an object is written, which is the same however it was built."""
    return deployed.file, deployed.deployment and deployed.deployment.written_at


class _Family:
    """Follows the deployments from those that nothing builds down to their children."""

    def __init__(self, holders: set[str], tree: Tree, request: Request) -> None:
        self._holders, self._tree, self._request = holders, tree, request
        self._written = {file: list(self._written_in(file)) for file in sorted(holders)}
        self._met: set[str] = set()
        """The files that some parent has read, whether it made children of them or not."""
        self._built: set[str | None] = set()
        """The folders that a deployment has built, and whose children are therefore known."""

    def _written_in(self, file: str) -> Iterator[Deployed]:
        try:
            deployments = deployments_in(self._tree.parsed(file), self._tree)
        except InputError as error:
            reason = "it is a template, which only Helm can read" if b"{{" in self._tree.read(file) else str(error)
            yield Deployed(self._tree.name(file), file, None, None, reason)
            return
        yield from (planned(each, self._tree, self._request) for each in deployments)

    def _held_by(self, parent: Deployed) -> set[str]:
        """Return the files with deployments that a build takes as resources or as patches."""
        if not parent.plan:
            return set()
        sources = [file.source for file in parent.plan.resource_files]
        sources += [step.patch.source for step in parent.plan.steps if step.patch and not step.patch.source.embedding]
        return self._holders & {self._tree.resolve(source.path) for source in sources if source.path}

    def members(self, files: Collection[str]) -> list[Deployed]:
        """List every deployment, each as its parent builds it."""
        written = [each for own in self._written.values() for each in own]
        overlays = list(self._overlays(files, written))
        # The one that Flux's bootstrap writes builds itself, and is no child for that.
        held = [(parent, self._held_by(parent)) for parent in (*written, *overlays)]
        below = {file for parent, own in held for file in own - {parent.file}}
        roots = [each for each, own in held if each.file in own or each.file not in below]
        builds_itself = {each.file: each for each, own in held if each.file in own}
        roots = [each for each in roots if builds_itself.get(each.file, each) is each]
        found = list(self._descendants(each for each in roots if each.deployment or not each.plan))
        found += self._below_overlays([each for each in roots if each.plan and not each.deployment])
        for file, own in self._written.items():
            if file not in self._met and not any(each.file == file for each in found):
                found += self._descendants(own)
        return [each for each in found if each.deployment or not each.plan]

    def _overlays(self, files: Collection[str], written: list[Deployed]) -> Iterator[Deployed]:
        """Yield the topmost kustomizations that lead to deployments, and that no deployment builds."""
        built = {path for each in written if each.plan for path in each.plan.files}
        names = {}
        for file in sorted(files):
            if is_kustomization(file) and file not in built and self._tree.is_file(file):
                with suppress(InputError):
                    names[file] = paths_from(os.path.dirname(file), words_in(self._tree.read(file)))
        parents = [each.plan for each in written if each.plan and self._held_by(each)]
        wanted = self._holders | {layer.folder for plan in parents for layer in plan.layers}
        plans: dict[str, Plan] = {}
        while more := [file for file, named in names.items() if file not in plans and named & wanted]:
            plans |= {file: plan_of(os.path.dirname(file), self._tree, self._request) for file in more}
            wanted = set(map(os.path.dirname, more))
        used = {path for file, plan in plans.items() for path in plan.files if path != file}
        for file, plan in plans.items():
            if file not in used and plan.layers and not plan.is_component:
                name = self._tree.name(os.path.dirname(file))
                yield Deployed(name, file, None, plan, plan.obstacle(offline=self._request.offline))

    def _below_overlays(self, overlays: list[Deployed]) -> list[Deployed]:
        """Follow the overlays, except one that turns out to be built by a deployment below another."""
        families: dict[str | None, list[Deployed]] = {}
        # The smallest go first, since it is usually a small one that points to a large one.
        for overlay in sorted(overlays, key=lambda each: len(each.plan.origins) if each.plan else 0):
            if overlay.folder not in self._built:
                known = set(self._built)
                family = list(self._descendants([overlay]))
                for folder in self._built - known:
                    families.pop(folder, None)
                families[overlay.folder] = family
        return [each for overlay in overlays for each in families.get(overlay.folder, ())]

    def _descendants(self, roots: Iterable[Deployed]) -> Iterator[Deployed]:
        """Yield the roots and all below them. Those that wait together share kustomize processes."""
        waiting: list[tuple[Deployed, set[object]]] = [(root, {_origin(root)}) for root in roots]
        while waiting:
            stop_if_cancelled()
            yield from (each for each, _ in waiting)
            parents = [(each, line) for each, line in waiting if self._held_by(each)]
            waiting = []
            for start in range(0, len(parents), AT_ONCE):
                batch = parents[start : start + AT_ONCE]
                families = in_turns([partial(self._children, parent) for parent, _ in batch])
                for (_, line), children in zip(batch, families, strict=True):
                    waiting += [(child, line | {_origin(child)}) for child in children if _origin(child) not in line]

    def _children(self, parent: Deployed) -> list[Deployed]:
        if not parent.plan or not (held := self._held_by(parent)):
            return []
        self._met |= held
        children = None if parent.skipped else self._as_built(parent.name, parent.plan)
        if children is None:  # The parent is reported, and its children are taken as they are written.
            resources = {file.source.path for file in parent.plan.resource_files}
            children = [each for file in sorted(held & resources) for each in self._written[file]]
        elif parent.deployment:
            self._built.add(parent.folder)
        read = set(map(self._tree.resolve, parent.plan.files)) - {child.file for child in children}
        shaped_by = parent.shaped_by | read | {parent.file}
        ancestors = (*parent.ancestors, parent.file, parent.folder or parent.file)
        return [each._replace(shaped_by=shaped_by, ancestors=ancestors) for each in children]

    def _as_built(self, name: str, plan: Plan) -> list[Deployed] | None:
        with suppress(InputError):
            build = Build(plan, name, offline=self._request.offline, only_marks=True)
            if not build.fails:
                return [planned(each, self._tree, self._request) for each in deployments_built_by(Loaded((), [build]))]
        return None
