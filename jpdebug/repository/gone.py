"""The builds that a revision had, and that are gone or are now deployed in another way."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from jpdebug.case.request import Loaded, Request
from jpdebug.case.tree import MANIFEST_ENDINGS, Tree, is_in_folder
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.repository.builder import plan_of
from jpdebug.repository.deployed import Deployed, planned, seems_to_deploy
from jpdebug.repository.deployment import Deployment
from jpdebug.repository.earlier import Load, build_at
from jpdebug.repository.folders import Folder
from jpdebug.repository.gitops import deployments_built_by, deployments_in, same_among
from jpdebug.repository.moves import moves
from jpdebug.repository.revision import Revision


def gone_folders(name: str, then: Revision, folders: Sequence[Folder], request: Request) -> list[Folder]:
    """List the deployments and overlays below a folder that are gone. `folders` are the builds that it has now."""
    top, now = os.path.realpath(name), Tree()
    deployments = [each for each in _gone_deployments(then, now, folders, request) if each.belongs_to(top)]
    gone = [Folder(each.name, each.file, each.request_from(request), frozenset(), True, "") for each in deployments]
    files = [path for path in then.gone_kustomizations() if is_in_folder(path, top)]
    if not files:
        return gone
    plans = {file: plan_of(os.path.dirname(file), then, request) for file in files}
    # A base that is gone is no build of its own. The builds that used it show the loss.
    users = [each.plan for each in deployments]
    for folder in folders:
        if folder.is_reached and isinstance(deployment := folder.request.deployment, Deployment):
            users.append(planned(deployment, then, request).plan)
        elif folder.is_reached:
            users.append(plan_of(folder.name, then, request))
    used = {path for plan in users if plan for path in plan.files}
    used |= {path for file, plan in plans.items() for path in plan.files if path != file}
    for file, plan in plans.items():
        if file not in used and plan.layers and not plan.is_component:
            own = request._replace(inputs=[then.name(file)])
            gone.append(Folder(then.name(os.path.dirname(file)), file, own, frozenset(), True, ""))
    return gone


def moved_folders(then: Revision, reached: Sequence[Folder], request: Request) -> dict[str, str]:
    """Map each overlay that has moved to the name that it had."""
    overlays = [each.name for each in reached if not each.request.deployment]
    return {name: then.name(old) for name, old in moves(overlays, then, request).items()}


def formerly_patched(then: Revision, reached: Sequence[Folder], load: Load) -> dict[Deployment, Deployment]:
    """Map each deployment that its parent no longer changes to what that parent made of it."""
    children = [each.request.deployment for each in reached if isinstance(each.request.deployment, Deployment)]
    as_written = {child: os.path.realpath(child.file) for child in children if child.parent is None}
    found = {}
    for parent in reached:
        own = [
            child for child, file in as_written.items() if file in parent.files and child != parent.request.deployment
        ]
        if not own or then.changes.isdisjoint(parent.files - {as_written[child] for child in own}):
            continue
        with suppress(InputError):  # The parent is reported as a build of its own.
            old = deployments_built_by(build_at(parent.request.since or "", parent.request, load) or Loaded([]))
            for child in own:
                with suppress(NotExamined):
                    found[child] = same_among([each for each in old if each.parent], child)
    return found


def _gone_deployments(then: Revision, now: Tree, folders: Sequence[Folder], request: Request) -> Iterator[Deployed]:
    paths = set(then.changes)
    if not all(map(os.path.lexists, paths)):  # An ApplicationSet loses an Application with each of its folders.
        deployments = [folder.request.deployment for folder in folders]
        files = {os.path.realpath(each.file) for each in deployments if isinstance(each, Deployment)}
        paths |= {file for file in files if now.source(file).mentions("directories")}
    for path in sorted(paths):
        with suppress(InputError):  # A file that cannot be read is reported with the builds that are there now.
            if path.endswith(MANIFEST_ENDINGS) and then.is_file(path) and seems_to_deploy(then.read(path)):
                kept = {each.name for each in deployments_in(now.parsed(path), now)} if now.is_file(path) else set()
                old = then.deployments_in(path)
                yield from (planned(each, then, request) for each in old if each.name not in kept)
