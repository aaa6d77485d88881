"""The commands and their arguments, as tables."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jpdebug.case.tree import names_a_build
from jpdebug.controllers.registry import COMPACTORS, RECONCILERS
from jpdebug.engine.dialects import DIALECTS, dialect_named


class Route(NamedTuple):
    """One way to run a command. Its module is imported only if its sign fits."""

    function: str
    """The module in `commands/` and the function in it. It returns the exit status, or None to try the next route."""
    sign: Callable[[argparse.Namespace], bool] = lambda options: True


class Command(NamedTuple):
    routes: tuple[Route, ...]
    """They are tried from the first."""
    help: str
    examples: tuple[str, ...]
    arguments: tuple[str, ...]
    formats: tuple[str, ...] = ()


def _wants_the_app(options: argparse.Namespace) -> bool:
    asks_for_text = any(getattr(options, name, None) for name in ("format", "list", "answer", "key"))
    return sys.stdout.isatty() and not asks_for_text


def are_folders(names: Sequence[str]) -> bool:
    """Tell whether there are inputs, and each is a folder or a kustomization's file."""
    return bool(names) and all(map(names_a_build, names))


def _names_folders(options: argparse.Namespace) -> bool:
    return are_folders(getattr(options, "inputs", ()))


def _opens_nothing(options: argparse.Namespace) -> bool:
    return _wants_the_app(options) and not (options.inputs or options.patch)


def _opens_a_page(options: argparse.Namespace) -> bool:
    is_page = len(options.inputs) == 1 and options.inputs[0].endswith(".html")
    return _wants_the_app(options) and is_page and not options.patch


def _opens_folders(options: argparse.Namespace) -> bool:
    return _wants_the_app(options) and _names_folders(options)


def _compares_builds(options: argparse.Namespace) -> bool:
    return bool(options.since) or any(map(os.path.isdir, options.inputs))


_BUILDING = ("--online", "--offline", "--load-restrictor")
_PICKING = ("--select", "--patch-at")
_PATCHING = ("inputs", "--patch", "--type", "--engine", "--via", *_PICKING, "--show-secrets", *_BUILDING)
_JUDGING = (*_PATCHING, "--expect", "--schema")
_COMPARING = (*_JUDGING, "--was", "--since")
_DRIFTING = ("--ignore", "--exact", "--exact-metadata", "--schema:drift", "--pruned", "--select", "--show-secrets")
DATA_FORMATS, _REPORT = ("json", "yaml"), ("text", "json")
_TRACING = (
    Route("handouts.run_handout", lambda options: options.format == "markdown"),
    Route("pages.run_page", lambda options: options.format == "html"),
    Route("trace.run_trace"),
)

SETTINGS = Route("settings.add_settings", _names_folders)
"""It comes before the routes of every command, and only changes the options."""

COMMANDS = {
    "apply": Command(
        (Route("apply.run_apply"), Route("alarms.run_apply_with_alarms")),
        "print the patched document",
        ("apply deploy.yaml patch.yaml",),
        _JUDGING,
        DATA_FORMATS,
    ),
    "check": Command(
        (Route("folders.run_folder_check", _names_folders), Route("check.run_check")),
        "print the errors and warnings, and what the patches change",
        ("check deploy.yaml patch.yaml", "check overlays/prod", "check . --since origin/main --format github"),
        (*_COMPARING, "--fail-on", "--notes", "--disable", "--exclude"),
        (*_REPORT, "github"),
    ),
    "why": Command(
        (Route("folders.run_folder_why", _names_folders), Route("why.run_why")),
        "say why a value is there, is missing, or is not what you set",
        ("why replicas=3 overlays/prod", "why LOG_LEVEL deploy.yaml patch.yaml"),
        ("what", *_JUDGING, "--exclude"),
        _REPORT,
    ),
    "trace": Command(
        _TRACING,
        "print what each op does, and what is wrong with it",
        ("trace deploy.yaml patch.yaml", "trace deploy.yaml patch.yaml --path /spec/replicas"),
        (*_COMPARING, "--path", "--notes", "--disable"),
        (*_REPORT, "markdown", "html"),
    ),
    "fix": Command(
        (
            Route("repairs.run_folder_fix", _names_folders),
            Route("repairs.run_write", lambda options: options.write),
            Route("fix.run_fix"),
        ),
        "print the repaired patch",
        ("fix deploy.yaml patch.yaml", "fix overlays/prod --guard --write"),
        (*_COMPARING, "--guard", "--write", "--unsafe-fixes", "--disable", "--exclude"),
        DATA_FORMATS,
    ),
    "compare": Command(
        (Route("systems.run_compare"),),
        "show what each patch library, or each type of merge patch, would do",
        ("compare doc.json patch.json",),
        _PATCHING,
        _REPORT,
    ),
    "compact": Command(
        (Route("compact.run_compact"),),
        "print a shorter patch with the same result, or what a controller would store",
        ("compact doc.json patch.json", "compact values.json hooks.json --via addon-operator"),
        _PATCHING,
        DATA_FORMATS,
    ),
    "shrink": Command(
        (Route("shrink.run_shrink"),),
        "print the smallest case with the same fault, as a bug report",
        ("shrink doc.json patch.json", "shrink doc.json patch.json --format json > case.json"),
        (*_JUDGING, "--keep-values"),
        ("markdown", "json", "html"),
    ),
    "diff": Command(
        (Route("builds.run_build_diff", _compares_builds), Route("diff.run_diff")),
        "show how two builds differ and why, or print a patch between two files",
        (
            "diff overlays/staging overlays/prod",
            "diff . --since origin/main --format markdown",
            "diff old.json new.json",
        ),
        ("inputs:diff", "--since:diff", "--select", "--exclude", "--show-secrets", *_BUILDING),
        (*_REPORT, "markdown", "yaml"),
    ),
    "drift": Command(
        (Route("screens.open_drift", _wants_the_app), Route("systems.run_drift")),
        "show what a controller would change, and whether it would ever stop",
        ("drift chart.yaml live.yaml --via helm-operator",),
        ("desired", "actual", "--via:drift", *_DRIFTING),
        _REPORT,
    ),
    "demo": Command(
        (Route("screens.open_demo", _wants_the_app), Route("demo.run_demo")),
        "open an example of a patch that went wrong",
        ("demo --list", "demo lost-pods"),
        ("demo", "--engine", "--via:any", "--list"),
        (*_REPORT, "html"),
    ),
    "learn": Command(
        (Route("screens.take_lesson", _wants_the_app), Route("learn.run_learn")),
        "take a lesson, print it as a worksheet, or grade answers to it",
        ("learn", "learn 4", "learn 4 --answer answers/*.yaml"),
        ("lesson", "--answer", "--key"),
        (*_REPORT, "markdown", "html"),
    ),
    "explain": Command(
        (Route("reference.run_explain"),),
        "explain an error message or a rule, or list the rules",
        ("explain index-shift", "explain 'add operation does not apply: doc is missing path'"),
        ("rule",),
    ),
    "completion": Command(
        (Route("reference.run_completion"),), "print a shell's completion script", ("completion bash",), ("shell",)
    ),
}
DEBUG = Command(
    (
        Route("screens.open_start", _opens_nothing),
        Route("screens.open_lesson_page", _opens_a_page),
        Route("screens.open_folders", _opens_folders),
        Route("app.open_inputs", _wants_the_app),
        *_TRACING,
    ),
    "",
    (
        "demo",
        "deploy.yaml patch.yaml",
        "check overlays/prod",
        "why replicas=3 overlays/prod",
        """check deploy.yaml -p '[{"op": "remove", "path": "/spec/paused"}]'""",
    ),
    (*_COMPARING, "--notes", "--exclude"),
    (*_REPORT, "markdown", "html"),
)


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


def _named(metavar: str, help: str, names: Sequence[str], **more: Any) -> dict[str, Any]:
    return _option(metavar, f"{help}: {', '.join(names)}", choices=names, **more)


def _engine_name(word: str) -> str:
    return dialect_named(word).name


def _repeated(metavar: str, help: str) -> dict[str, Any]:
    return _option(metavar, f"{help}; may be repeated", action="append", default=[])


ARGUMENTS = {
    "inputs": _option(
        "INPUT",
        "a document and its patches, a kustomize folder, an AdmissionReview or a case file; - is stdin",
        nargs="*",
    ),
    "what": _option("WHAT", "a key, a name, a value or a path; add =VALUE for the value that you expected"),
    "inputs:diff": _option("INPUT", "two folders or two files; with --since, any number of folders", nargs="+"),
    "desired": _option("DESIRED", "the object that the controller wants, or a drift case file"),
    "actual": _option("ACTUAL", "the object that the cluster has", nargs="?"),
    "demo": _option("NAME", "which example to open; --list names them", nargs="?"),
    "lesson": _option("LESSON", "a lesson's number or name, or a lesson file", nargs="?"),
    "rule": _option("RULE|MESSAGE", "a rule's name, or an error that another tool printed; - is stdin", nargs="?"),
    "shell": _named("SHELL", "your shell", ("bash", "zsh", "fish")),
    "--patch": _repeated("TEXT", "a patch given as text, as with kubectl patch -p"),
    "--type": _option(
        "TYPE",
        "json, merge or strategic; if left out, the patch's shape decides",
        choices=("json", "merge", "strategic"),
    ),
    "--engine": _named("NAME", "the library that runs the patch", tuple(DIALECTS), type=_engine_name),
    "--via": _named("CONTROLLER", "the controller that stores the patch", COMPACTORS),
    "--via:drift": _named("CONTROLLER", "the controller that compares the objects", tuple(RECONCILERS)),
    "--via:any": _named("CONTROLLER", "the controller to run it through", (*COMPACTORS, *RECONCILERS)),
    "--expect": _option("FILE", "the document that you meant to get"),
    "--was": _option("FILE", "an older document, on which the patch did the right thing"),
    "--since": _option("REV", "report only what has gone wrong since this git revision"),
    "--since:diff": _option("REV", "compare every build with what it was at this git revision"),
    "--notes": _flag("show all notes, and say if a patch is not safe to run twice"),
    "--select": _option("KIND/NAME", "the object to look at, if the input has several"),
    "--patch-at": _option("POINTER", "the patch to look at, if the input has several"),
    "--online": _flag("let kustomize fetch remote bases, and let git fetch missing files"),
    "--offline": _flag("skip a kustomization that needs the network; this is the default"),
    "--load-restrictor": _named(
        "SETTING", "passed on to kustomize", ("LoadRestrictionsRootOnly", "LoadRestrictionsNone")
    ),
    "--show-secrets": _flag("do not mask the values of Secrets"),
    "--fail-on": _option(
        "SEVERITY",
        "the lowest severity that gives exit status 1: error, warning (the default) or note",
        choices=("error", "warning", "note"),
    ),
    "--disable": _repeated("RULE", "leave out a rule's warnings and notes"),
    "--exclude": _repeated("GLOB", "leave out the folders that match, and those below them"),
    "--path": _option("POINTER", "show only what happens to the value at this pointer"),
    "--guard": _flag("before each op that uses a list index, add a test of the item's name"),
    "--write": _flag("change the patch's file; a fix that is a guess is written only if you agree"),
    "--unsafe-fixes": _flag("with --write, also write the guesses, without asking"),
    "--keep-values": _flag("keep your own values in the report, except those of Secrets"),
    "--ignore": _repeated("POINTER", "java-operator-sdk: a path to ignore"),
    "--exact": _flag("java-operator-sdk: values must be equal"),
    "--exact-metadata": _flag("java-operator-sdk: labels and annotations must be equal"),
    "--schema": _repeated("FILE", "check the result against this JSON Schema or these CRDs"),
    "--schema:drift": _option("FILE", "redpanda-operator: the type of each property"),
    "--pruned": _repeated("POINTER", "a field that the server drops on every write"),
    "--answer": _option("PATCH", "grade these files as answers to the exercise", action="extend", nargs="+"),
    "--key": _flag("print the worksheet's answers"),
    "--list": _flag("list the examples"),
}
TAKE_FILES = ("inputs", "desired", "actual", "lesson", "--answer", "--expect", "--schema", "--was")
RARE = (
    "--via",
    "--patch-at",
    "--offline",
    "--load-restrictor",
    "--was",
    "--show-secrets",
    "--unsafe-fixes",
    "--exact",
    "--exact-metadata",
    "--schema:drift",
    "--pruned",
)
