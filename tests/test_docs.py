import re
import runpy
import shlex
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from tests.support.cases import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")
def test_the_guide_goes_as_written(cli, write, monkeypatch):
    for role, member in product(["AUTHOR", "COMMITTER"], ["NAME", "EMAIL"]):
        monkeypatch.setenv(f"GIT_{role}_{member}", "test")
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    steps = re.findall(r"(?:Save this as `(\S+)`:\s+)?```(\w+)\n(.*?)```", guide, re.DOTALL)
    assert len(steps) > 15
    for name, language, text in steps:
        if name:
            write({name: text})
        elif language == "console":
            command, _, shown = text.partition("\n")
            assert cli(shlex.split(command)[2:]).out == shown
        elif language == "sh":
            subprocess.run(text, shell=True, check=True)
        else:
            exec(text)


def test_the_readmes_table_of_commands_runs(cli, walkthrough, write):
    walkthrough("wrong-env-var")
    shutil.copytree(".", "overlays/prod")
    write({"desired.yaml": "a: 1", "actual.yaml": "a: 2"})
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in ("init -q", "add -A", "commit -qm before", "update-ref refs/remotes/origin/main HEAD"):
        subprocess.run([*git, *words.split()], check=True)
    commands = re.findall(r"\| `jpdebug (.*)` \|", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert len(commands) > 5
    for command in sorted(commands, key=lambda command: "--write" in command):
        assert cli(command).status in (0, 1), command


def test_the_documented_case_and_lesson_open(cli):
    case, lesson = blocks("docs/cases.md", "yaml")
    assert "unexpected-result" in cli("check case", case=case).out
    assert cli("learn ./lesson", lesson=lesson).status == 0


def test_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run python docs/generate.py"


def test_demos_and_lessons_run_from_a_wheel(folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    [wheel] = folder.glob("*.whl")
    shutil.unpack_archive(wheel, "site", "zip")
    program = "import jpdebug.cli.main as m, jpdebug.forms.bundled as b; print(b.ROOT, flush=True)"
    program += "; m.main(['demo']); m.main(['learn']); m.main(['demo', '--format', 'html'])"
    done = subprocess.run([sys.executable, "-c", program], cwd="site", capture_output=True, text=True, check=True)
    assert Path(done.stdout.splitlines()[0]) == Path("site/jpdebug/samples").resolve()
    assert "DB_PASSWORD" in done.stdout and "Why engines disagree" in done.stdout and "</html>" in done.stdout


def test_the_python_page_runs():
    [example] = blocks("docs/python.md", "python")
    exec(example)
