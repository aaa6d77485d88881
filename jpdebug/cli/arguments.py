"""The command line, as a table."""

import argparse
import os
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from jpdebug.case.tree import KUSTOMIZATION_FILES
from jpdebug.controllers.registry import COMPACTORS, RECONCILERS
from jpdebug.engine.dialects import DIALECTS
from jpdebug.model.errors import InputError
from jpdebug.version import __version__


class Command(NamedTuple):
    function: str
    """The module in `commands/` and the function in it that runs the command."""
    help: str
    example: str
    arguments: tuple[str, ...]
    formats: tuple[str, ...] = ()


_PATCHING: tuple[str, ...] = (
    "inputs",
    "--patch",
    "--type",
    "--engine",
    "--via",
    "--select",
    "--patch-at",
    "--show-secrets",
)
_BUILDING = ("--online", "--offline", "--load-restrictor")
_PATCHING += _BUILDING
_JUDGING = (*_PATCHING, "--expect", "--schema")
_COMPARING = (*_JUDGING, "--was", "--since")
_DRIFTING = ("--ignore", "--exact", "--exact-metadata", "--schema:drift", "--pruned", "--select", "--show-secrets")
_DATA, _REPORT = ("json", "yaml"), ("text", "json")

COMMANDS = {
    "apply": Command(
        "documents.run_apply", "print the patched document", "apply deploy.yaml patch.yaml", _JUDGING, _DATA
    ),
    "check": Command(
        "findings.run_check",
        "print the findings, and what the patches change",
        "check . --since origin/main --format github",
        (*_COMPARING, "--fail-on", "--notes", "--disable", "--exclude"),
        (*_REPORT, "github"),
    ),
    "why": Command(
        "why.run_why",
        "say why a value is there, is missing, or is not what you set",
        "why replicas=3 overlays/prod",
        ("what", *_JUDGING, "--exclude"),
        _REPORT,
    ),
    "trace": Command(
        "findings.run_trace",
        "print every step, with its shifts and findings",
        "trace deploy.yaml patch.yaml --path /spec/replicas",
        (*_COMPARING, "--path", "--notes", "--disable"),
        (*_REPORT, "markdown", "html"),
    ),
    "fix": Command(
        "fix.run_fix",
        "print the repaired patch",
        "fix deploy.yaml patch.yaml --write",
        (*_COMPARING, "--guard", "--write", "--unsafe-fixes", "--disable", "--exclude"),
        _DATA,
    ),
    "compare": Command(
        "systems.run_compare",
        "print the outcome under every engine, or as each type of merge patch",
        "compare doc.json patch.json",
        _PATCHING,
        _REPORT,
    ),
    "compact": Command(
        "smaller.run_compact",
        "print a shorter patch with the same result; with --via, what that controller stores",
        "compact values.json hooks.json --via addon-operator",
        _PATCHING,
        _DATA,
    ),
    "shrink": Command(
        "smaller.run_shrink",
        "print the smallest case with the same fault, as a bug report",
        "shrink doc.json patch.json --format json > case.json",
        (*_JUDGING, "--keep-values"),
        ("markdown", "json", "html"),
    ),
    "diff": Command(
        "documents.run_diff",
        "show how builds differ and which lines do it; for two files, print a patch",
        "diff . --since origin/main --format markdown",
        ("inputs:diff", "--since:diff", "--select", "--exclude", "--show-secrets", *_BUILDING),
        (*_REPORT, "markdown", "yaml"),
    ),
    "drift": Command(
        "systems.run_drift",
        "show what a controller sees and sends, and whether it ever settles",
        "drift chart.yaml live.yaml --via helm-operator",
        ("desired", "actual", "--via:drift", *_DRIFTING),
        _REPORT,
    ),
    "demo": Command(
        "debug.run_demo",
        "open a bundled sample",
        "demo lost-pods",
        ("demo", "--engine", "--via:any", "--list"),
        (*_REPORT, "html"),
    ),
    "learn": Command(
        "learn.run_learn",
        "take a lesson, print it as a worksheet, or grade answers to it",
        "learn 4 --answer answers/*.yaml",
        ("lesson", "--answer", "--key"),
        (*_REPORT, "markdown", "html"),
    ),
    "explain": Command(
        "reference.run_explain",
        "explain an error message or a rule, or list the rules",
        "explain index-shift",
        ("rule",),
    ),
    "completion": Command(
        "reference.run_completion", "print a shell's completion script", "completion bash", ("shell",)
    ),
}
DEBUG = Command("debug.run_debug", "", "", (*_COMPARING, "--notes", "--exclude"), (*_REPORT, "markdown", "html"))


def _flag(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


class _Once(argparse.Action):
    """Refuses an option that is given twice. argparse would keep the last of two values, and say nothing."""

    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if flag and getattr(options, self.dest) not in (None, value):
            parser.error(f"{flag} is given twice, and takes one value")
        setattr(options, self.dest, value)


def _option(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, "action": _Once, **more}


def _named(metavar: str, names: Sequence[str]) -> dict[str, Any]:
    return _option(metavar, ", ".join(names), choices=names)


def _repeated(metavar: str, help: str) -> dict[str, Any]:
    return _option(metavar, f"{help}; may be repeated", action="append", default=[])


_ARGUMENTS = {
    "inputs": _option(
        "INPUT", "DOC PATCH..., a kustomization, an AdmissionReview or a case file; - is stdin", nargs="*"
    ),
    "what": _option("WHAT", "a key, a name, a value or a path; add =VALUE for the value that you expected"),
    "inputs:diff": _option("INPUT", "FROM TO, as two folders or two files; or folders, with --since", nargs="+"),
    "desired": _option("DESIRED", "the object that the controller wants, or a drift case file"),
    "actual": _option("ACTUAL", "the object that the cluster has", nargs="?"),
    "demo": _option("NAME", "see --list", nargs="?"),
    "lesson": _option("LESSON", "a lesson's number or name, or a lesson file", nargs="?"),
    "rule": _option("RULE|MESSAGE", "a rule's name, or an error that another tool printed; - is stdin", nargs="?"),
    "shell": _named("SHELL", ("bash", "zsh", "fish")),
    "--patch": _repeated("TEXT", "an inline patch, as in kubectl"),
    "--type": _option(
        "TYPE", "json, merge or strategic; default: by the patch's shape", choices=("json", "merge", "strategic")
    ),
    "--engine": _named("NAME", tuple(DIALECTS)),
    "--via": _named("CONTROLLER", COMPACTORS),
    "--via:drift": _named("CONTROLLER", tuple(RECONCILERS)),
    "--via:any": _named("CONTROLLER", (*COMPACTORS, *RECONCILERS)),
    "--expect": _option("FILE", "the document that you meant to get"),
    "--was": _option("FILE", "the document that the patch was right for"),
    "--since": _option("REV", "the git revision that the patches were right for; only new findings count"),
    "--since:diff": _option("REV", "compare every build with what it was at this git revision"),
    "--notes": _flag("show every note, also for several cases, and say if a patch is not safe to run twice"),
    "--select": _option("KIND/NAME", "which object, where the input has several"),
    "--patch-at": _option("POINTER", "which patch, where the input has several"),
    "--online": _flag("let kustomize fetch remote bases and files, and git what a partial clone lacks"),
    "--offline": _flag("skip a kustomization that needs the network; this is the default"),
    "--load-restrictor": _named("SETTING", ("LoadRestrictionsRootOnly", "LoadRestrictionsNone")),
    "--show-secrets": _flag("do not mask the values of Secrets"),
    "--fail-on": _option(
        "SEVERITY", "exit 1 at error, warning (the default) or note", choices=("error", "warning", "note")
    ),
    "--disable": _repeated("RULE", "leave out a rule's warnings and notes"),
    "--exclude": _repeated("GLOB", "leave out the folders that match, and those below them"),
    "--path": _option("POINTER", "only the history of the node at this pointer"),
    "--guard": _flag("also add a test on the name of each element that is addressed by index"),
    "--write": _flag("edit the patch's file instead of printing; a guess is asked about, or left"),
    "--unsafe-fixes": _flag("let --write write guesses without asking"),
    "--keep-values": _flag("do not exchange values for neutral ones; a Secret's still go"),
    "--ignore": _repeated("POINTER", "java-operator-sdk: a path to ignore"),
    "--exact": _flag("java-operator-sdk: values must be equal"),
    "--exact-metadata": _flag("java-operator-sdk: labels and annotations must be equal"),
    "--schema": _repeated("FILE", "a JSON Schema or CRDs, for the result"),
    "--schema:drift": _option("FILE", "redpanda-operator: the type of each property"),
    "--pruned": _repeated("POINTER", "a field that the server drops on every write"),
    "--answer": _option("PATCH", "grade these files as answers to the exercise", action="extend", nargs="+"),
    "--key": _flag("print the key to the worksheet"),
    "--list": _flag("list the samples"),
}
_FILES = ("inputs", "desired", "actual", "lesson", "--answer", "--expect", "--schema", "--was")
_MARK = "\0"
"""No word of a command line can hold this."""

_OVERVIEW = """\
A debugger for JSON Patch: which op went wrong, on which element, because of which earlier op.
With INPUTs it opens the debugger, or prints the trace if stdout is not a terminal. Bare, it opens the start screen."""
_EXAMPLES = """\
examples:
  jpdebug demo
  jpdebug deploy.yaml patch.yaml
  jpdebug overlays/prod
  kubectl get deploy web -o json | jpdebug check - -p '[{"op": "remove", "path": "/spec/paused"}]'

exit status: 0 fine; 1 the patch fails, or the command found what it looks for; 2 the input is unusable"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message, details=[f"See {self.prog} --help."])


class _Layout(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28, width=100)  # with no width, argparse imports shutil to find one


def _fill(parser: argparse.ArgumentParser, command: Command, file_completion: object = None) -> None:
    for name in command.arguments:
        flags = ("-p", name) if name == "--patch" else (name.partition(":")[0],)
        action = parser.add_argument(*flags, **_ARGUMENTS[name])
        if not action.option_strings:
            action.type = lambda word: word.removeprefix(_MARK)
        if file_completion and flags[-1] in _FILES:
            action.complete = file_completion  # type: ignore[attr-defined]
    if command.formats:
        default = "the input's" if command.formats == _DATA else command.formats[0]
        if command is COMMANDS["diff"]:
            default += ", and for two files the input's"
        parser.add_argument("--format", choices=command.formats, help=f"default: {default}")


def _marked(words: Sequence[str], command: Command) -> Sequence[str]:
    """Mark the arguments after `--`, which argparse may take for options. Options may still follow a WHAT."""
    if "--" not in words:
        return words
    start = words.index("--")
    rest = words[start + 1 :]
    end = 1 if "what" in command.arguments else len(rest)
    return [*words[:start], *(_MARK + word for word in rest[:end]), *rest[end:]]


def parse(argv: Sequence[str]) -> tuple[Command, argparse.Namespace]:
    """Return the command and its options. Only the parser of the command in hand is built."""
    name = argv[0] if argv and argv[0] in COMMANDS else "debug"
    command = COMMANDS.get(name, DEBUG)
    if command is DEBUG:
        listed = "\n".join(f"  {each:<12}{COMMANDS[each].help}" for each in COMMANDS)
        usage = "jpdebug [INPUT ...] [options]\n       jpdebug COMMAND ... [--help]"
        parser = _Parser("jpdebug", usage, f"{_OVERVIEW}\n\ncommands:\n{listed}", _EXAMPLES, formatter_class=_Layout)
        parser.add_argument("--version", action="version", version=f"jpdebug {__version__}")
    else:
        epilog = f"example:\n  jpdebug {command.example}"
        parser = _Parser(f"jpdebug {name}", None, command.help, epilog, formatter_class=_Layout)
    _fill(parser, command)
    options = parser.parse_intermixed_args(_marked(argv if command is DEBUG else argv[1:], command))
    if "--online" in command.arguments:
        if options.online and options.offline:
            parser.error("give either --online or --offline")
        options.offline = not options.online
        if are_folders(getattr(options, "inputs", ())):
            from jpdebug.cli.settings import add_settings

            add_settings(options)
    return command, options


def are_folders(names: Sequence[str]) -> bool:
    """Tell whether there are inputs, and each is a folder or a kustomization's file."""
    return bool(names) and all(os.path.isdir(name) or os.path.basename(name) in KUSTOMIZATION_FILES for name in names)


def whole_parser(file_completion: object) -> argparse.ArgumentParser:
    """Build a parser for every command at once, for generating completions."""
    parser = argparse.ArgumentParser("jpdebug")
    commands = parser.add_subparsers()
    _fill(parser, DEBUG._replace(arguments=DEBUG.arguments[1:]), file_completion)
    for name, command in COMMANDS.items():
        _fill(commands.add_parser(name, help=command.help), command, file_completion)
    return parser
