"""jpdebug beside kustomize on real repositories: python -m tests.benchmarks.repositories CLONE...

For every folder that builds offline, this compares each object's timeline with what kustomize prints, counts the JSON
ops that were examined, and prints each distinct error and warning, for a person to read.
"""

import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from jpdebug.analysis.run import Run
from jpdebug.case.request import Request
from jpdebug.case.secrets import hide_secrets
from jpdebug.case.tree import KUSTOMIZATION_FILES, Tree
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.values import equal
from jpdebug.repository.builder import build_of
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source


def examine(folder):
    counts, said = Counter(), []
    try:
        build = build_of(folder, Tree(), Request((), offline=True))
    except NotExamined as reason:
        why = next((word for word in ("remote", "Helm", "component", "plugin") if word in str(reason)), None)
        return Counter({f"not examined: {why or reason}": 1}), [] if why else [f"BLIND {folder}"]
    except InputError as error:
        return Counter(unreadable=1), [f"UNREADABLE {error}"]
    real = subprocess.run(["kustomize", "build", folder], capture_output=True)
    counts["fails" if real.returncode else "builds"] += 1
    runs = {each_object: Run(hide_secrets(build.case(each_object))) for each_object in build.objects}
    findings = [
        *build.findings(),
        *(f for each_object, run in runs.items() if each_object.observations for f in run.findings),
    ]
    said += [
        f"{f.severity}[{f.rule}] {f.where and f.where.file}:{f.where and f.where.line} {f.message}"
        for f in findings
        if f.is_alarm
    ]
    if build.fails != bool(real.returncode):
        said.append(f"WRONG VERDICT {folder}")
    if not real.returncode:
        ours = [run.result for each_object, run in runs.items() if each_object.final]
        theirs = Parsed(Source("built", real.stdout)).values
        counts["objects"] += len(theirs)
        said += [] if equal(ours, theirs) else [f"OTHER OBJECTS {folder}"]
        for each_object, run in runs.items():
            counts["JSON ops that run"] += sum(
                len(step.patch.ops) for step in each_object.observations if step.kind == "json"
            )
            counts["JSON ops examined"] += len(run.case.ops)
            counts["observed ops"] += sum(len(s.written) for s in run.case.stages if s.type == "transformer")
            counts["of no named step"] += sum(len(s.written) for s in run.case.stages if s.name == "kustomize")
    return counts, said


if __name__ == "__main__":
    os.environ |= {"KUBECONFIG": os.devnull, "GIT_ALLOW_PROTOCOL": "none", "GOGC": "off", "GOMEMLIMIT": "1GiB"}
    for clone in map(os.path.abspath, sys.argv[1:]):
        os.chdir(clone)
        folders = sorted(
            {str(path.parent) for name in KUSTOMIZATION_FILES for path in Path().rglob(name) if path.is_file()}
        )
        with ProcessPoolExecutor() as pool:
            results = list(pool.map(examine, folders))
        print(*sorted({line for _, said in results for line in said}), sep="\n")
        print(os.path.basename(clone), dict(sum((counts for counts, _ in results), Counter())), flush=True)
