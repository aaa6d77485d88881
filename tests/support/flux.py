"""The real `flux build kustomization --dry-run`, for comparing with."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from jpdebug.case.tree import KUSTOMIZATION_FILES
from jpdebug.model.values import at, children, walk
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source
from jpdebug.text.writer import dump

TRACKING_LABELS = ("kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace")
LISTS_OF_PATHS = ("resources", "bases", "components", "generators", "transformers", "validators")


class FluxFails(Exception):
    pass


def folder_of(kustomization, top):
    return Path(top, kustomization["spec"].get("path", "").lstrip("/")).resolve()


def is_local(kustomization, top):
    """Tell whether a build names only what is on the disk. Flux would try to fetch anything else."""
    folder = folder_of(kustomization, top)
    waiting = [folder, *(folder / name for name in kustomization["spec"].get("components", []))]
    seen = set()
    while waiting:
        path = waiting.pop().resolve()
        if not path.exists() or not path.is_relative_to(top):
            return False
        if path in seen or not path.is_dir():
            continue
        seen.add(path)
        files = [path / name for name in KUSTOMIZATION_FILES if (path / name).is_file()]
        if not files:
            waiting += path.iterdir()
        for value in (value for file in files for value in Parsed(Source.read(str(file))).values):
            if any(isinstance(node, str) and re.match(r"(\S*=)?https?://", node) for _, node in walk(value)):
                return False
            waiting += [path / name for field in LISTS_OF_PATHS for _, name in children(at(value, field))]
    return True


def flux_builds(kustomization, top):
    """Return a Kustomization's objects without the tracking labels. Flux edits the folder, so `top` must be a copy."""
    assert is_local(kustomization, top)
    metadata = kustomization["metadata"]
    with tempfile.NamedTemporaryFile(suffix=".yaml") as file:
        Path(file.name).write_bytes(dump(kustomization, "yaml"))
        words = ["flux", "build", "kustomization", metadata["name"], "--dry-run", "--kustomization-file", file.name]
        words += ["--namespace", metadata.get("namespace", "flux-system"), "--path", folder_of(kustomization, top)]
        settings = os.environ | {"KUBECONFIG": os.devnull, "GIT_ALLOW_PROTOCOL": "none"}
        done = subprocess.run(words, cwd=top, env=settings, capture_output=True)
    if done.returncode:
        raise FluxFails(done.stderr.decode().strip())
    return [untracked(value) for value in Parsed(Source("built.yaml", done.stdout)).values]


def untracked(value):
    metadata = dict(value["metadata"])
    labels = {name: text for name, text in (metadata.pop("labels", None) or {}).items() if name not in TRACKING_LABELS}
    return value | {"metadata": metadata | {"labels": labels} if labels else metadata}


def by_name(objects):
    """Key objects by what names them, since their order means nothing to Flux."""
    return {
        f"{value['apiVersion']} {value['kind']} {value['metadata'].get('namespace')}/{value['metadata']['name']}": value
        for value in objects
    }
