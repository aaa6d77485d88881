"""What --since raises on a repository's history: python -m tests.benchmarks.replay CLONE [COMMITS].

It checks out each commit in turn, so give it a clone of its own. It takes the latest commits that change a YAML file
under components/NAME/**/base/, and examines that component's folders, offline.
"""

import gc
import os
import re
import subprocess
import sys
from collections import Counter

from jpdebug.cli.options import request_of
from jpdebug.cli.parser import parse
from jpdebug.cli.surveys import survey_of
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError
from jpdebug.repository.folders import folders_of


def git(*words):
    return subprocess.run(["git", *words], capture_output=True, text=True, check=True).stdout


def commits(most):
    bases = ":(glob)components/**/base/**/*.yaml"
    log = git(
        "log", "origin/HEAD", "--no-merges", "--diff-filter=M", f"-{most}", "--name-only", "--format=@%h", "--", bases
    )
    for commit, *files in (entry.split() for entry in log.split("@")[1:]):
        yield commit, sorted({re.match("components/[^/]+", file)[0] for file in files})


def replay(commit, components):
    git("checkout", "--quiet", "--detach", commit)
    _, options = parse(["check", *components, "--offline", "--since", f"{commit}~1"])
    request, counts = request_of(options), Counter(commits=1)
    for folder in (folder for folder in folders_of(request) if folder.is_reached):
        try:
            survey = survey_of(load(folder.request), options, only_new=True)
        except InputError:
            counts["folders not examined"] += 1
            continue
        counts["folders examined"] += 1
        counts["commits with a folder examined"] = 1
        for finding in (finding for finding in survey.findings if finding.is_alarm):
            counts["commits with an alarm"] = 1
            print(commit, folder.name, finding.rule, finding.where and finding.where.file, finding.message)
        gc.collect()
    return counts


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    totals = Counter()
    for each in commits(int(sys.argv[2]) if sys.argv[2:] else 200):
        try:
            totals += replay(*each)
        except InputError as error:
            print(each[0], error)
        print("#", each[0], dict(totals), flush=True)
