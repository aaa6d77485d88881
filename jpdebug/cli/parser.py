"""Reading the command line, and writing its help, from the tables in `arguments.py`."""

import argparse
import os
from collections.abc import Sequence
from typing import NoReturn

from jpdebug.cli.arguments import ARGUMENTS, COMMANDS, DATA_FORMATS, DEBUG, RARE, TAKE_FILES, Command
from jpdebug.model.errors import InputError
from jpdebug.model.words import closest, listing
from jpdebug.version import __version__

_MARK = "\0"
"""No word of a command line can hold this."""
_OVERVIEW = """\
jpdebug shows which op of a JSON Patch went wrong, on which item, and because of which change.
Give it files or a folder to open the debugger. With no arguments, it opens the start screen.
If the output is not a terminal, it prints each step instead."""
_EXIT_STATUS = """\
exit status:
  0  nothing was found
  1  the patch fails, or the command found a problem or a difference
  2  the input or the command line cannot be used"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message, details=[f"See {self.prog} --help."])


class _Layout(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28, width=100)  # with no width, argparse imports shutil to find one


def _fill(parser: argparse.ArgumentParser, command: Command, file_completion: object = None) -> None:
    rare = parser.add_argument_group("rarely needed")
    for name in command.arguments:
        flags = ("-p", name) if name == "--patch" else (name.partition(":")[0],)
        group = rare if name in RARE else parser
        action = group.add_argument(*flags, **ARGUMENTS[name])
        if not action.option_strings:
            action.type = lambda word: word.removeprefix(_MARK)
        if file_completion and flags[-1] in TAKE_FILES:
            action.complete = file_completion  # type: ignore[attr-defined]
    if command.formats:
        default = "that of the input" if command.formats == DATA_FORMATS else command.formats[0]
        if command is COMMANDS["diff"]:
            default += ", or for two files that of the input"
        parser.add_argument("--format", choices=command.formats, help=f"the output's format; the default is {default}")


def _marked(words: Sequence[str], command: Command) -> Sequence[str]:
    """Mark the arguments after `--`, which argparse may take for options. Options may still follow a WHAT."""
    if "--" not in words:
        return words
    start = words.index("--")
    rest = words[start + 1 :]
    end = 1 if "what" in command.arguments else len(rest)
    return [*words[:start], *(_MARK + word for word in rest[:end]), *rest[end:]]


def _usage(name: str, command: Command) -> str:
    """Return a usage line that names the arguments, and leaves the options to the list below it."""
    shapes = {None: "{}", "?": "[{}]", "*": "[{} ...]", "+": "{} ..."}
    arguments = [ARGUMENTS[each] for each in command.arguments if not each.startswith("-")]
    words = [shapes[each.get("nargs")].format(each["metavar"]) for each in arguments]
    return " ".join(["jpdebug", name, *words, "[options]"])


def _parser_for(name: str, command: Command) -> _Parser:
    examples = "examples:" + "".join(f"\n  jpdebug {example}" for example in command.examples)
    if command is DEBUG:
        listed = "\n".join(f"  {each:<12}{COMMANDS[each].help}" for each in COMMANDS)
        usage = "jpdebug [INPUT ...] [options]\n       jpdebug COMMAND ... [--help]"
        description = f"{_OVERVIEW}\n\n{examples}\n\ncommands:\n{listed}"
        parser = _Parser("jpdebug", usage, description, _EXIT_STATUS, formatter_class=_Layout)
        parser.add_argument("--version", action="version", version=f"jpdebug {__version__}")
    else:
        description = f"{command.help[0].upper()}{command.help[1:]}.\n\n{examples}"
        parser = _Parser(f"jpdebug {name}", _usage(name, command), description, formatter_class=_Layout)
    _fill(parser, command)
    return parser


def _as_meant(argv: Sequence[str]) -> Sequence[str]:
    """Read `help COMMAND` as `COMMAND --help`, and refuse a mistyped command. A file of that name comes first."""
    if not argv or argv[0] in COMMANDS or argv[0].startswith("-") or os.path.exists(argv[0]):
        return argv
    word = argv[0]
    if word == "help":
        return [*_as_meant(argv[1:2]), "--help"]
    if word.isalpha() and (meant := closest(word, [*COMMANDS, "help"])):
        raise InputError(f"there is no command or file named {word}; did you mean jpdebug {meant}?")
    return argv


def parse(argv: Sequence[str]) -> tuple[Command, argparse.Namespace]:
    """Return the command and its options. Only the parser of the command in hand is built."""
    argv = _as_meant(argv)
    name = argv[0] if argv and argv[0] in COMMANDS else "debug"
    command = COMMANDS.get(name, DEBUG)
    parser = _parser_for(name, command)
    options, unknown = parser.parse_known_intermixed_args(_marked(argv if command is DEBUG else argv[1:], command))
    if unknown:
        parser.error(_unknown_arguments(unknown, command))
    if command is DEBUG:
        for word in options.inputs[:1]:
            if word in COMMANDS and not os.path.exists(word):
                parser.error(f"the command comes before its options, as in jpdebug {word} INPUT --format json")
    if "--online" in command.arguments:
        if options.online and options.offline:
            parser.error("give either --online or --offline")
        options.offline = not options.online
    return command, options


def _unknown_arguments(unknown: Sequence[str], command: Command) -> str:
    """Name the arguments that a command does not take, and say what the first may have been meant as."""
    problem = f"unrecognized arguments: {' '.join(word.removeprefix(_MARK) for word in unknown)}"
    option = unknown[0].partition("=")[0]
    if owners := [name for name in COMMANDS if option.startswith("-") and option in COMMANDS[name].arguments]:
        return f"{problem}; that option belongs to {listing(f'jpdebug {name}' for name in owners)}"
    flags = [each.partition(":")[0] for each in (*command.arguments, "--help") if each.startswith("-")]
    if command.formats:
        flags.append("--format")
    if option.startswith("--") and (meant := closest(option, flags, cutoff=0.8)):
        return f"{problem}; did you mean {meant}?"
    return problem


def whole_parser(file_completion: object) -> argparse.ArgumentParser:
    """Build a parser for every command at once, for generating completions."""
    parser = argparse.ArgumentParser("jpdebug")
    commands = parser.add_subparsers()
    _fill(parser, DEBUG._replace(arguments=DEBUG.arguments[1:]), file_completion)
    for name, command in COMMANDS.items():
        _fill(commands.add_parser(name, help=command.help), command, file_completion)
    return parser
