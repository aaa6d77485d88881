"""`check .` beside a loop of `kustomize build` on real repositories: python -m tests.benchmarks.sweeps CLONE..."""

import json
import os
import subprocess
import sys

from jpdebug.case.tree import Tree
from tests.benchmarks.measure import piped, side_by_side
from tests.benchmarks.speed import JPDEBUG, row

LOOP = 'for folder; do kustomize build "$folder" || true; done'


def examined_folders():
    """Only these are given to kustomize, since the others may have remote bases."""
    report = subprocess.run([JPDEBUG, "check", ".", "--offline", "--format", "json"], capture_output=True).stdout
    names = {case["case"].rpartition(" in ")[2] for case in json.loads(report)["cases"]}
    return sorted(name for name in names if os.path.isdir(name) and Tree().kustomization_in(os.path.abspath(name)))


if __name__ == "__main__":
    os.environ |= {"KUBECONFIG": os.devnull, "GIT_ALLOW_PROTOCOL": "none"}
    for clone in [os.path.abspath(name) for name in sys.argv[1:]]:
        os.chdir(clone)
        folders = examined_folders()
        costs = side_by_side(1, piped(JPDEBUG, "check", ".", "--offline"), piped("sh", "-c", LOOP, "sh", *folders))
        row(f"{os.path.basename(clone)}, {len(folders)} folders", *costs, faster=2)
