import os
import signal
import subprocess
import sys

import pytest

from jpdebug import __version__
from jpdebug.cli.arguments import COMMANDS
from tests.support.cases import ops

JPDEBUG = [sys.executable, "-m", "jpdebug"]
DOC = {"l": ["a", "b", "c", "d"]}
DOUBTFUL = ops("remove /l/0; remove /l/1")
HOSTILE = "[/spec/0][bold]\x1b]0;x\x07\x9b<img>`\n::error::"


def test_a_failed_apply_prints_only_the_cause(cli):
    done = cli("apply doc patch", doc=DOC, patch=ops("remove /l/0; remove /l/3"))
    assert (done.status, done.out) == (1, "") and "op 2 fails" in done.err


def test_output_keeps_the_inputs_format(cli):
    assert cli("apply doc -p", ['[{"op": "add", "path": "/b", "value": "on"}]'], doc="a: 1").out == 'a: 1\nb: "on"\n'


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("", 1),
        ("--fail-on error", 0),
        ("--disable index-shift", 0),
        ("--disable index-shift --fail-on note", 1),
        ("--disable nope", 2),
    ],
)
def test_what_makes_check_fail(cli, options, status):
    assert cli("check doc patch", options, doc=DOC, patch=DOUBTFUL).status == status


def test_github_annotations(cli, write):
    write({"a,b": DOUBTFUL})
    assert (
        "::warning file=a%2Cb,line=6,title=jpdebug index-shift::a,b:6: doc: op 2"
        in cli("check doc a,b --format github", doc=DOC).out
    )


def test_with_no_terminal_the_debugger_prints_the_trace(cli):
    assert cli("doc patch", doc=DOC, patch=DOUBTFUL).out == cli("trace doc patch").out
    assert 'shifts "b" from index 1 to 0, "c" from index 2 to 1' in cli("doc patch").out


def test_trace_marks_what_never_ran(cli):
    steps = cli("trace doc patch --format json", doc=DOC, patch=ops("remove /l/0; remove /x; remove /l")).json["steps"]
    assert [step["status"] for step in steps] == ["applied", "failed", "not run"]
    assert steps[0]["shifts"] == [{"array": "/l", "first": 1, "count": 3, "by": -1, "names": ['"b"', '"c"', '"d"']}]


@pytest.mark.parametrize(
    "command",
    [f"{name} --format {format}" for name, c in COMMANDS.items() if "inputs" in c.arguments for format in c.formats],
)
def test_input_never_reaches_the_terminal_as_a_control(cli, command):
    key = HOSTILE.replace("/", "~1")
    patch = [{"op": "add", "path": f"/{key}", "value": [HOSTILE + "2"]}]
    inputs = "0 doc patch" if command.startswith("why") else "doc patch"
    done = cli(command, inputs, doc={HOSTILE: [{"name": HOSTILE}]}, patch=patch)
    assert done.out and (done.out + done.err).replace("\n", "").isprintable()
    assert not any(line.startswith("::error") for line in done.out.splitlines())


def test_a_handout_has_each_step_and_no_live_markup(cli):
    handout = cli("trace doc patch --format markdown", doc={"l": ["<img>```", "b"]}, patch=ops("remove /l/0")).out
    assert "## Op 1" in handout and "Before" in handout and "\n````\n" in handout
    assert 'removes "\\<img\\>\\`\\`\\`"' in handout


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_knows_commands_and_engines(cli, shell):
    script = cli("completion", shell).out
    assert "shrink" in script and "kubernetes-1.11" in script


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)])
def test_help_has_examples_before_its_options(cli, capsysbinary, words):
    with pytest.raises(SystemExit):
        cli(words, "--help")
    text = capsysbinary.readouterr().out
    assert text.index(b"examples:") < text.index(b"\noptions:")
    assert b"--load-restrictor" not in text.partition(b"rarely needed:")[0]
    with pytest.raises(SystemExit):
        cli("help", words)
    assert capsysbinary.readouterr().out == text


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("chekc doc.json", "jpdebug check"),
        ("help chekc", "jpdebug check"),
        ("check dco.json patches/prod.json", "doc.json"),
        ("check doc.json pathces/prdo.json", "patches/prod.json"),
        ("check doc.json --engine kubernets", "kubernetes"),
        ("check doc.json --fromat json", "--format"),
    ],
)
def test_a_typo_gets_a_suggestion(cli, write, words, meant):
    write({"doc.json": DOC, "patches/prod.json": DOUBTFUL})
    done = cli(words)
    assert done.status == 2 and f"did you mean {meant}?" in done.err


@pytest.mark.parametrize("name", ["help", "chekc"])
def test_a_file_is_not_taken_for_a_command(cli, write, name):
    write({name: DOC, "patch": DOUBTFUL})
    assert cli(name, "patch").out == cli("trace", name, "patch").out != ""


def test_an_engine_may_go_by_the_name_of_its_tool(cli, write):
    write({"doc": DOC, "patch": DOUBTFUL})
    assert '"engine": "kubernetes"' in cli("check doc patch --engine kubectl --format json").out


def test_version():
    assert subprocess.run([*JPDEBUG, "--version"], capture_output=True, text=True).stdout == f"jpdebug {__version__}\n"


@pytest.mark.parametrize("command", ["apply", "check", "trace", "why a", "fix", "compare", "shrink"])
def test_headless_commands_load_neither_textual_nor_yaml_nor_anything_posix(write, command):
    write({"doc": DOC, "patch": DOUBTFUL})
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *JPDEBUG[1:], *command.split(), "doc", "patch"],
        capture_output=True,
        text=True,
    )
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "orjson" in modules and not modules & {"textual", "yaml", "termios", "pty"}
    assert command == "shrink" or "jpdebug.kustomize.plan" not in modules


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and signals")
def test_pipes_in_and_out_and_ctrl_c(write):
    write({"doc": {"l": list(range(200_000))}, "patch": "[]"})
    command = f"cat doc | {' '.join(JPDEBUG)} apply - <(cat patch) | head -n 1"
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "{\n", "")
    os.mkfifo("slow")
    process = subprocess.Popen([*JPDEBUG, "apply", "slow", "patch"], stderr=subprocess.PIPE)
    with open("slow", "w"):  # returns once jpdebug is reading
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--format json check doc patch", "the command comes before its options"),
        ("doc patch --path /a", "that option belongs to jpdebug trace"),
        ("why doc patch", "say what to explain before the inputs"),
        ("why a . --select Pod/web", "--select picks from one build"),
        ("diff page.html doc", "page.html is an HTML page"),
    ],
)
def test_a_slip_on_the_command_line_is_named(cli, write, line, words):
    write({"doc": DOC, "patch": DOUBTFUL})
    write({"page.html": cli("trace doc patch --format html").out})
    done = cli(line)
    assert done.status == 2 and words in done.err


def test_drift_reads_the_page_of_a_drift_case(cli, write):
    write({"page.html": cli("demo sidecar --format html").out})
    done = cli("drift page.html")
    assert done.status == 1 and "never-settles" in done.out
