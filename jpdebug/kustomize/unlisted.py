"""The patches and manifests that lie with a build's kustomizations, and that nothing uses."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from jpdebug.case.git import checkout_of, listed_files
from jpdebug.case.tree import KUSTOMIZATION_FILES, MANIFEST_ENDINGS, Tree, folders_from, is_in_folder, is_kustomization
from jpdebug.kustomize.plan import Plan
from jpdebug.model.errors import InputError
from jpdebug.model.objects import group_of, items_of
from jpdebug.model.values import Json, at, walk
from jpdebug.text.patch import Patch, Site, is_op, is_op_list, parse_patch_text

_TOOLS = ("kustomize.config.k8s.io", "skaffold")
"""Their own settings look like manifests."""


def unlisted(plans: Sequence[Plan]) -> list[Patch]:
    """Find the unused patches and manifests beside these builds' kustomizations, or in plain folders below them."""
    if not plans:
        return []
    read = {plan.tree.resolve(path) for plan in plans for path in plan.files}
    folders = list(dict.fromkeys(folder for plan in plans for folder in _folders(plan)))
    return list(unused_files(folders, lambda path: path not in read, plans[0].tree).values())


def unused_files(folders: Sequence[str], is_wanted: Callable[[str], bool], tree: Tree) -> dict[str, Patch]:
    """Read the wanted files that nothing uses. The rest of the repository is searched once, and only if needed."""
    paths = (path for folder in folders for path in _files_of(folder, tree) if is_wanted(path))
    spare = {path: patch for path in paths if (patch := _read(path, tree))}
    return {path: spare[path] for path in _unused(spare, folders, tree)} if spare else {}


def _folders(plan: Plan) -> list[str]:
    """List the folders of a build's kustomizations. A plain folder that Flux or Argo CD builds has none."""
    layers = [layer for layer in plan.layers if plan.has_own_folder or layer.places]
    return list(dict.fromkeys(layer.folder for layer in layers))


def _files_of(folder: str, tree: Tree) -> Iterator[str]:
    """Yield a folder's YAML and JSON files, and those below it that belong to no other kustomization or chart."""
    for parent, folders, names in os.walk(folder):
        if parent != folder and {*KUSTOMIZATION_FILES, "Chart.yaml"} & set(names):
            folders.clear()
            continue
        skipped = ("templates", "crds") if "Chart.yaml" in names else ()
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in skipped)
        for name in sorted(names):
            path = os.path.join(parent, name)
            is_settings = name.startswith(".") or name in KUSTOMIZATION_FILES
            if is_settings or not name.endswith(MANIFEST_ENDINGS):
                continue
            if not os.path.islink(path) and tree.is_file(path):
                yield path


def _read(path: str, tree: Tree) -> Patch | None:
    """Read a file as kustomize would, if it is a patch or a manifest."""
    with suppress(InputError):
        source = tree.source(path)
        if b"kind" not in source.data and b"path" not in source.data:
            return None
        parsed = parse_patch_text(source, as_kustomize=True)
        if any(is_op_list(value) or is_op(value) for value in parsed.values):
            return Patch(parse_patch_text(source), Site(0, ()) if len(parsed.values) > 1 else None)
        if any(_is_manifest(item) for value in parsed.values for item in items_of(value)):
            return Patch(parsed, None)
    return None


def _is_manifest(value: Json) -> bool:
    has_header = isinstance(at(value, "kind"), str) and isinstance(at(value, "metadata", "name"), str)
    return has_header and group_of(value) not in _TOOLS


def _unused(paths: Collection[str], folders: Sequence[str], tree: Tree) -> list[str]:
    """Leave out the files that git ignores, and those that another kustomization, Flux or Argo CD reads."""
    files = _repository_files(folders, tree)
    left = [path for path in paths if path in files]
    for file in files:
        if left and is_kustomization(file):
            named = _named_by(file, left, tree)
            left = [path for path in left if path not in named]
    # Flux and Argo CD read every file of a folder only if it has no kustomization.
    below = [path for path in left if os.path.dirname(path) not in folders]
    synced = set(_synced_folders(files, tree)) if below else set()
    return [path for path in left if not _is_synced(path, folders, synced)]


def _repository_files(folders: Sequence[str], tree: Tree) -> set[str]:
    """List the files of the checkout. Without one, take those around the build, and the kustomizations above it."""
    top = checkout_of(folders[0])
    if top and (listed := listed_files(top)):
        files = {os.path.normpath(os.path.join(top, name)) for name in listed}
        if tree.kustomization_in(folders[0]) in files:
            return files
    top = os.path.commonpath(folders)
    files = {os.path.join(parent, name) for parent, _, names in os.walk(top) for name in names}
    return files | set(filter(None, map(tree.kustomization_in, folders_from(top)[1:])))


def _named_by(kustomization: str, paths: Sequence[str], tree: Tree) -> set[str]:
    """Return the files that a kustomization names in any field, or through its plugins, if they may be among these."""
    folder = os.path.dirname(kustomization)
    named: set[str] = set()
    with suppress(InputError):
        data = bytes_of(kustomization, tree)
        mentioned = {path for path in paths if os.fsencode(os.path.basename(path)) in data}
        if mentioned:
            named = {
                path for path in mentioned if is_in_folder(path, folder)
            }  # this stands if the file cannot be parsed
            texts = (text for _, text in walk(tree.parsed(kustomization).values) if isinstance(text, str))
            named = {os.path.normpath(os.path.join(folder, text.rpartition("=")[2])) for text in texts}
        if b"transformers" in data and any(is_in_folder(path, folder) for path in paths):
            other = Plan(tree, is_restricted=True)
            other.read_folder(folder)
            named.update(other.files)
    return named


def bytes_of(path: str, tree: Tree) -> bytes:
    """Read a file of the repository. A link is not followed, since it may lead anywhere."""
    return tree.read(path) if tree.is_file(path) and not os.path.islink(path) else b""


def _synced_folders(files: Collection[str], tree: Tree) -> Iterator[str]:
    """Yield each `path` that a Flux or Argo CD object gives. It may have wildcards."""
    for file in (file for file in files if file.endswith(MANIFEST_ENDINGS)):
        with suppress(InputError):
            data = bytes_of(file, tree)
            if b"kustomize.toolkit.fluxcd.io/" in data or b"argoproj.io/v" in data:
                for place, text in walk(tree.parsed(file).values):
                    if place[-1:] == ("path",) and isinstance(text, str):
                        yield os.path.normpath(text.lstrip("/"))


def _is_synced(path: str, folders: Sequence[str], synced: Collection[str]) -> bool:
    """Tell whether Flux or Argo CD reads a plain folder between a file and its kustomization."""
    folder = os.path.dirname(path)
    while folder not in folders:
        if any(fnmatchcase(folder, os.path.join("*", pattern)) for pattern in synced):
            return True
        folder = os.path.dirname(folder)
    return False
