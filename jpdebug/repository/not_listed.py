"""The findings about files that no kustomization lists."""

import os
import re
from collections.abc import Collection, Sequence

from jpdebug.case.request import Request
from jpdebug.case.tree import Tree, is_in_folder, is_kustomization
from jpdebug.kustomize.unlisted import bytes_of, unused_files
from jpdebug.model.finding import Finding, Severity
from jpdebug.model.operation import Location
from jpdebug.repository.moves import follow_moves
from jpdebug.repository.revision import Revision, revision_asked
from jpdebug.repository.settings import Exclusion, folder_of


def not_listed(name: str, read: Collection[str], request: Request, exclusions: Sequence[Exclusion]) -> list[Finding]:
    """Report the unused files in and below a folder. `read` has the real paths of the files that its builds read.

    With --since, only the files that the change adds are reported.
    """
    top, tree = folder_of(name), Tree(names_relative=not os.path.isabs(name))
    kustomizations = [path for path in read if is_kustomization(path) and tree.is_file(path)]
    folders = sorted({os.path.dirname(path) for path in kustomizations if is_in_folder(path, top)})
    with revision_asked(request, name) as then:

        def is_wanted(path: str) -> bool:
            if path in read or any(each.covers(path) for each in exclusions):
                return False
            return then is None or _is_new(path, _home_of(path, folders), then, request)

        paths = unused_files(folders, is_wanted, tree)
    return [_finding(path, _home_of(path, folders), tree, is_new=bool(request.since)) for path in paths]


def _home_of(path: str, folders: Sequence[str]) -> str:
    return max((folder for folder in folders if is_in_folder(path, folder)), key=len)


def _is_new(path: str, home: str, then: Revision, request: Request) -> bool:
    if then.is_file(path):
        return False
    follow_moves([home], then, request)
    return not then.is_file(path)


def _finding(path: str, home: str, tree: Tree, *, is_new: bool) -> Finding:
    kustomization = tree.kustomization_in(home) or home
    name = re.escape(os.fsencode(os.path.relpath(path, home)))
    severity: Severity = "note"
    if re.search(rb"#.*(?<![\w.-])" + name, bytes_of(kustomization, tree)):
        advice = f"{tree.name(kustomization)} names it only in a comment."
    else:
        advice = f"Add it to {tree.name(kustomization)}, or delete it."
        if is_new:
            severity = "warning"
    message = f"No kustomization lists {tree.name(path)}, so kustomize never reads it. {advice}"
    return Finding(None, message, where=Location(tree.name(path), 1), rule="not-listed", severity=severity)
