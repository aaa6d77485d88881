"""jpdebug beside flux on real repositories: python -m tests.benchmarks.deployments CLONE...

On a copy of each clone, this builds every Flux Kustomization with both, as it is written and as its parent builds it.
It prints where objects differ, and exits with 1 if any do. Flux gets only paths that are wholly on the disk.
"""

import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from jpdebug.analysis.run import Run
from jpdebug.case.request import Request
from jpdebug.case.tree import Tree
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.values import ABSENT, at, children, equal
from jpdebug.repository.gitops import deployments_built_by, deployments_in
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source
from tests.support.flux import FluxFails, by_name, flux_builds, is_local, untracked


def written(top):
    tree = Tree()
    for path in sorted(top.rglob("*.y*ml")):
        if path.is_file() and b"kustomize.toolkit.fluxcd.io/" in path.read_bytes():
            try:
                yield from deployments_in(tree.parsed(str(path)), tree)
            except InputError as error:
                print("UNREADABLE", error)


def source_of(deployment, top):
    """Return the top of a Kustomization's source. An artifact is copied together as the generator beside it says."""
    reference = at(deployment.value, "spec", "sourceRef")
    if at(reference, "kind") != "ExternalArtifact":
        return top
    made = Path(tempfile.mkdtemp(dir=top.parent))
    for file in Path(deployment.file).parent.glob("*.y*ml"):
        for value in Parsed(Source.read(str(file))).values:
            for _, artifact in children(at(value, "spec", "artifacts")):
                if artifact["name"] == reference["name"]:
                    copy_folders(artifact["copy"], top, made)
    return made


def copy_folders(copies, top, made):
    for copy in copies:
        origin = re.fullmatch(r"@[\w-]+/((?:[\w-]+/)*)\*\*", copy["from"])
        target = re.fullmatch(r"@artifact/((?:[\w-]+/)*)", copy["to"])
        if origin and target and (top / origin[1]).is_dir():
            shutil.copytree(top / origin[1], made / target[1], symlinks=True, dirs_exist_ok=True)


def differences(ours, theirs, path=""):
    """Yield the places that differ, without their values, which may be a Secret's."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            yield from differences(at(ours, key), at(theirs, key), f"{path}/{key}")
    elif ours is ABSENT or theirs is ABSENT:
        yield f"{path}: only {'flux' if ours is ABSENT else 'jpdebug'} has it"
    elif not equal(ours, theirs):
        yield f"{path}: other values"


def compare(deployment, loaded, top, counts):
    """Count and print how one Kustomization's objects, and the ends of their timelines, compare with flux's."""
    fails = any(build.fails for build in loaded.builds)
    try:
        theirs = by_name(flux_builds(deployment.value, top))
    except FluxFails as error:
        counts["both fail" if fails else "WRONG: only flux fails"] += 1
        print("FLUX FAILS", deployment.name, error)
        return
    if fails or not loaded.builds:
        counts["WRONG: only jpdebug fails"] += 1
        print("JPDEBUG FAILS", deployment.name, *(finding.message for finding in loaded.findings))
        return
    [build] = loaded.builds
    printed = by_name(map(untracked, Parsed(Source("built.yaml", build.output("yaml"))).values))
    ends = by_name(untracked(Run(build.case(each_object)).result) for each_object in build.objects if each_object.final)
    counts["builds compared"] += 1
    for name in printed | ends | theirs:
        if at(theirs, name, "kind") == "Secret" and at(printed, name, "sops") is not ABSENT:
            counts["SOPS Secrets, which flux masks"] += 1
            continue
        places = {place for ours in (printed, ends) for place in differences(at(ours, name), at(theirs, name))}
        counts["WRONG: other objects" if places else "equal objects"] += 1
        for place in sorted(places):
            print("DIFFERS", deployment.name, name, place)


def examine(top):
    counts, seen, waiting = Counter(), set(), list(written(top))
    while waiting:
        deployment = waiting.pop()
        value = deployment.value
        if value["kind"] != "Kustomization" or (deployment.file, deployment.encoded) in seen:
            continue
        seen.add((deployment.file, deployment.encoded))
        counts["Kustomizations as a parent builds them" if deployment.parent else "Kustomizations as written"] += 1
        source = source_of(deployment, top)
        if at(value, "spec", "sourceRef") is ABSENT or not is_local(value, source):
            counts["not whole on the disk"] += 1
            print("NOT ON THE DISK", deployment.name)
            continue
        try:
            loaded = load(Request([deployment.file], deployment=deployment))
        except InputError as error:
            counts["not examined" if isinstance(error, NotExamined) else "WRONG: jpdebug refuses"] += 1
            print("NOT BUILT", deployment.name, error)
            continue
        waiting += deployments_built_by(loaded)
        compare(deployment, loaded, source, counts)
    return counts


def main(clones):
    os.environ |= {"KUBECONFIG": os.devnull, "GIT_ALLOW_PROTOCOL": "none"}
    is_wrong = False
    for clone in clones:
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(shutil.copytree(clone, Path(scratch, "copy"), symlinks=True)).resolve()
            os.chdir(top)
            counts = examine(top)
            os.chdir(clone)
        print(os.path.basename(clone), dict(counts), flush=True)
        is_wrong |= any(name.startswith("WRONG") for name in counts)
    return int(is_wrong)


if __name__ == "__main__":
    sys.exit(main([os.path.abspath(clone) for clone in sys.argv[1:]]))
