"""The builds that a revision had, and that are no longer there."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from jpdebug.case.request import Request
from jpdebug.case.tree import KUSTOMIZATION_FILES, Tree, is_within
from jpdebug.model.errors import InputError
from jpdebug.repository.deployed import Deployed, _seems_to_deploy, planned
from jpdebug.repository.earlier import Revision
from jpdebug.repository.folders import Folder, _belongs_to, _planned
from jpdebug.repository.gitops import Deployment, deployments_in


def gone_folders(name: str, then: Revision, folders: Sequence[Folder], request: Request) -> list[Folder]:
    """List the deployments and overlays below a folder that are gone. `folders` are the builds that it has now."""
    top, now = os.path.realpath(name), Tree()
    deployments = [each for each in _gone_deployments(then, now, request) if _belongs_to(top, each)]
    gone = [Folder(each.name, each.file, each.request_from(request), frozenset(), True, "") for each in deployments]
    files = [path for path in sorted(then.changes) if os.path.basename(path) in KUSTOMIZATION_FILES]
    files = [path for path in files if is_within(path, top) and not now.kustomization_in(os.path.dirname(path))]
    if not files:
        return gone
    plans = {file: _planned(os.path.dirname(file), then, request) for file in files}
    # A base that is gone is no build of its own. The builds that used it show the loss.
    users = [each.plan for each in deployments]
    for folder in folders:
        if folder.is_reached and isinstance(deployment := folder.request.deployment, Deployment):
            users.append(planned(deployment, then, request).plan)
        elif folder.is_reached:
            users.append(_planned(folder.name, then, request))
    used = {path for plan in users if plan for path in plan.files}
    used |= {path for file, plan in plans.items() for path in plan.files if path != file}
    for file, plan in plans.items():
        if file not in used and plan.layers and plan.layers[0].content.get("kind") != "Component":
            own = request._replace(inputs=[then.name(file)])
            gone.append(Folder(then.name(os.path.dirname(file)), file, own, frozenset(), True, ""))
    return gone


def _gone_deployments(then: Revision, now: Tree, request: Request) -> Iterator[Deployed]:
    for path in sorted(then.changes):
        with suppress(InputError):  # A file that cannot be read is reported with the builds that are there now.
            if path.endswith((".yaml", ".yml", ".json")) and then.is_file(path) and _seems_to_deploy(then.read(path)):
                kept = {each.name for each in deployments_in(now.parsed(path), now)} if now.is_file(path) else set()
                old = deployments_in(then.parsed(path), then)
                yield from (planned(each, then, request) for each in old if each.name not in kept)
