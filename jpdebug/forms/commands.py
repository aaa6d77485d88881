"""What a pasted kubectl, oc, curl or wget command, or an HTTP request, would send."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from shlex import quote
from typing import NamedTuple

from jpdebug.forms.addresses import Address, address_in_command, address_in_url
from jpdebug.forms.shell import (
    HEREDOC,
    Shell,
    ShellCommand,
    UnclosedQuoteError,
    Word,
    as_windows_argument,
    has_variable,
    read_command,
    shell_of,
)
from jpdebug.forms.signs import PROGRAM, PROMPT, REQUEST
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, Severity
from jpdebug.text.source import Source

_HEAD = r"""(?x) \w+ [ ] (?P<url>\S+) .*\n
    (?P<headers> (?: [ \t]* (?:
          [\w-]+:                      # a header,
        | [\[(<]? (?: \.\.\. | … )     # or dots in the place of some,
        | [\[(<] [A-Za-z]+ [ ] [a-z]   # or a remark such as (more headers)
    ) .*\n )*+ )
    (?: [ \t]*\r?\n )*"""
_END_OF_BODY = r"(?m)^(?:###|HTTP/\d|(?:GET|PATCH|POST|PUT|DELETE) \S|[\w-]*(?i:authorization|cookie):)|\Z"
"""A separator, a response, the next request, or a header with a credential."""


class _Options(NamedTuple):
    body: Sequence[str]
    file: Sequence[str]
    type: Sequence[str]
    letters: str
    """The short options that take a value. Any other may have more options joined to it."""


_KUBECTL = _Options(("-p", "--patch"), ("--patch-file",), ("--type",), "fknopsv")
_CURL_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_OPTIONS = {
    "curl": _Options(_CURL_DATA, ("-T", "--upload-file"), ("-H", "--header"), "AbcCdDeEFHKmoPQrtTuUwxXyYz"),
    "wget": _Options(
        ("--body-data", "--post-data"), ("--body-file", "--post-file"), ("--header",), "aABDeiIloOPQRtTUwX"
    ),
}


class Sent(NamedTuple):
    """The body that a command or a request sends, and where it stands in the text."""

    body: str
    start: int
    end: int
    respell: Callable[[str], str]
    """Gives what stands between `start` and `end` for another body, or refuses."""
    stated: str = ""
    """kubectl's --type, or the media type."""
    is_kubectl: bool = False
    url: str = ""
    meant: str | None = None
    """The JSON that was typed, if the shell passes on something else."""
    quoting: Sequence[Finding] = ()
    address: Address | None = None


def quoting_finding(variant: str, severity: Severity, message: str) -> Finding:
    return Finding(None, message, rule="shell-quoting", severity=severity, variant=variant)


def everything_sent(source: Source) -> Iterator[tuple[int, Sent]]:
    """Yield what each command or request sends, with its start. Other lines, such as output, are passed over."""
    text, shell = source.text, shell_of(source.text) or "posix"
    lead = re.compile(rf"(?m)[ \t]*{PROMPT}(?:{PROGRAM}|{REQUEST})?")
    separator = re.compile(r"(?:&&?|\|\|?|;)(?:[ \t]*[\\^`]\r?\n)?")
    position = after_here_document = 0
    while position < len(text) and (match := lead.match(text, position)):
        if match["request"]:
            start = match.start("request")
            sent = request_at(source, start)
            end = sent.end if sent else match.end()
        elif match["command"]:
            start = match.start("command")
            command = _read(source, start, shell)
            if command.here_document is not None:
                if after_here_document > start:
                    problem = "this line has two here-documents; put each command on its own line"
                    raise InputError(f"{source.place(start)}: {problem}")
                if lines := _here_document_at(source, command.here_document):
                    after_here_document = lines.end()
            sent, end = command_at(source, start), command.end
        else:
            sent, end = None, _end_of_other(source, match.end(), shell)
        if sent:
            yield start, sent
        if joined := separator.match(text, end):
            position = joined.end()
        else:
            position = text.find("\n", max(end, after_here_document)) + 1 or len(text)


def _end_of_other(source: Source, start: int, shell: Shell) -> int:
    """Find the end of another command. It stays on its line, because an apostrophe in output opens no quote."""
    end = max(start, source.line_end(start))
    try:
        return start + read_command(source.text[start:end], 0, shell).end
    except UnclosedQuoteError:
        return end


def _read(source: Source, start: int, shell: Shell) -> ShellCommand:
    try:
        return read_command(source.text, start, shell)
    except UnclosedQuoteError as error:
        cause = "a quote of the command is never closed; inside single quotes, write an apostrophe as '\\''"
        raise InputError(f"{source.place(error.offset)}: {cause}") from None


def request_at(source: Source, start: int) -> Sent | None:
    """Return what the HTTP request at an offset sends, or None if it has no body."""
    text = source.text
    head = re.compile(_HEAD).match(text, start)
    if not head or not (end := re.compile(_END_OF_BODY).search(text, head.end())):
        return None
    body = text[head.end() : end.start()].rstrip()
    if not body:
        return None
    has_length = re.search(r"(?i)content-length:", head["headers"])
    respell = partial(_refuse, source, "its Content-Length would be wrong") if has_length else str.rstrip
    stated, url = _media_type(head["headers"].splitlines()), head["url"]
    return Sent(body, head.end(), head.end() + len(body), respell, stated, url=url, address=address_in_url(url))


def command_at(source: Source, start: int) -> Sent | None:
    """Return what the command at an offset sends, or None if it sends no body."""
    known_shell = shell_of(source.text)
    shell = known_shell or "posix"
    where = source.place(start)
    command = _read(source, start, shell)
    words = command.words
    program = words[0].text.removesuffix(".exe")
    options = _OPTIONS.get(program, _KUBECTL)
    is_kubectl = options is _KUBECTL
    if is_kubectl and all(word.text != "patch" for word in words):
        return None
    files = list(_values(source, words, options.file, options.letters))
    bodies = [*_values(source, words, options.body, options.letters), *files]
    if not bodies:
        return None
    if len(bodies) > 1 and program == "curl":
        raise InputError(f"{where}: curl would join its several data options with &, which gives no patch")
    types = [word.text for word in _values(source, words, options.type, options.letters)]
    stated = ["strategic", *types][-1].lower() if is_kubectl else _media_type(types)
    url = next((word.text for word in words if re.match(r"https?://|\$\{?\w+\}?/", word.text)), "")
    word = bodies[-1]
    is_from_file = bool(files) or word.text.startswith("@")
    is_from_stdin = is_from_file and word.text.removeprefix("@") in ("-", "/dev/stdin", "/dev/fd/0")
    if is_from_stdin and command.here_string:
        word, is_from_file = command.here_string, False
    if re.search("[\udc80-\udcff]", word.text):
        raise InputError(f"{where}: the escapes in $'...' give bytes that are not UTF-8; write the character itself")
    address = address_in_command([each.text for each in words]) if is_kubectl else address_in_url(url)
    sent = Sent(word.text, word.start, word.end, quote, stated, is_kubectl, url, address=address)
    if is_from_file or re.match(r'"?\$[\w{(]|`', word.text):
        heredoc = _here_document_for(source, command, word, is_from_stdin=is_from_stdin)
        if not heredoc:
            raise InputError(f"{where}: the patch is in a file or a variable, not in the command; give it instead")
        sent = _with_here_document(source, sent, heredoc)
        if heredoc["quote"]:
            return sent
        word = word._replace(expands=has_variable(heredoc["lines"], shell))
    elif typed := _typed_json(source.text, word):
        refuse = partial(_refuse, source, "the shell splits it into several words")
        sent = sent._replace(meant=typed[0], respell=quote if typed[1] <= word.end else refuse)
    sent = _with_windows_quoting(source, sent, known_shell)
    return _with_variables(source, sent) if word.expands else sent


def _here_document_for(
    source: Source, command: ShellCommand, word: Word, *, is_from_stdin: bool
) -> re.Match[str] | None:
    """Find the here-document that gives a word its text: the command's own, or one inside the word."""
    if command.here_document is not None and (is_from_stdin or re.fullmatch(r"\$\(cat ?-?\)", word.text)):
        operator = command.here_document
    else:
        operator = source.text.find("<<", word.start, word.end)
    return _here_document_at(source, operator) if operator >= 0 else None


def _here_document_at(source: Source, operator: int) -> re.Match[str] | None:
    return re.compile(HEREDOC, re.MULTILINE).match(source.text, operator)


def _with_here_document(source: Source, sent: Sent, heredoc: re.Match[str]) -> Sent:
    """Take the body from a here-document, as the shell passes it on."""
    start, lines = heredoc.start("lines"), heredoc["lines"].rstrip()
    body = re.sub(r"(?m)^\t+", "", lines) if heredoc["dash"] else lines
    sent = sent._replace(body=body, start=start, end=start + len(lines), respell=str.rstrip)
    if heredoc["quote"]:
        return sent
    refuse = partial(_refuse, source, "the shell rewrites a here-document whose tag is not quoted")
    return sent._replace(body=re.sub(r"\\(?:\n|([$`\\]))", r"\1", body), respell=refuse)


def _with_windows_quoting(source: Source, sent: Sent, shell: Shell | None) -> Sent:
    """Allow for the quoting of PowerShell and cmd. `shell` is None if the text does not show which it is for."""
    if re.match(r'[\s\[]*\{\s*\\"', sent.body):
        cause = (
            "the backslashes before the quotes suit Windows PowerShell; other shells pass them on, which is no JSON."
        )
        finding = quoting_finding("backslashes", "error" if shell == "posix" else "note", cause)
        refuse = partial(_refuse, source, "its quoting is for Windows PowerShell")
        sent = sent._replace(body=as_windows_argument(sent.body), quoting=[finding], respell=refuse)
    elif shell == "powershell" and '"' in sent.body:
        cause = 'PowerShell before 7.3 eats these double quotes. There, write each as \\", or use a file.'
        sent = sent._replace(quoting=[quoting_finding("old-powershell", "note", cause)])
    if shell in ("powershell", "cmd"):
        sent = sent._replace(respell=partial(_refuse, source, f"what {shell} passes on is not certain"))
    return sent


def _with_variables(source: Source, sent: Sent) -> Sent:
    """Note that the shell would expand part of a body, or refuse one whose structure depends on that."""
    outside_strings = re.sub(r'"(?:[^"\\]|\\.)*+"', '""', sent.body)
    variable = re.search(r"\$\{\w+\}?|\$\w+|%\w+%|(?P<command>\$\(|`)", outside_strings)
    if variable and re.match(r'\s*[\[{][\s\[{]*"', sent.body):
        what = "the output of a command" if variable["command"] else f"the shell variable {variable[0]}"
        where = source.place(sent.start)
        raise InputError(f"{where}: part of the patch is {what}, which jpdebug cannot know; write its value there")
    if re.search(r"\$(patch|retainKeys|setElementOrder|deleteFromPrimitiveList)\b", sent.body):
        message = "the shell would expand a directive such as $patch as a variable. Use single quotes."
        finding = quoting_finding("directive", "warning", message)
    else:
        message = "the shell would expand a variable or a command here; it is left as written."
        finding = quoting_finding("variable", "note", message)
    return sent._replace(quoting=[*sent.quoting, finding], respell=partial(_refuse, source, "it has a variable in it"))


def _typed_json(text: str, word: Word) -> tuple[str, int] | None:
    """Return the JSON that stands in a word, and its end, if the shell takes quotes out of it."""
    start = word.start + text.startswith(('"', "'"), word.start)
    try:
        value, end = json.JSONDecoder().raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    is_eaten = isinstance(value, list | dict) and word.text.count('"') < text.count('"', start, end)
    return (text[start:end], end) if is_eaten else None


def _values(source: Source, words: Sequence[Word], options: Sequence[str], letters: str) -> Iterator[Word]:
    """Yield the values of some options, as in `-p X`, `-p=X`, `-pX`, `-sd X` and `--patch=X`."""
    rest = iter(words)
    for word in rest:
        if short := re.match(rf"-[^-\s{letters}]*([{letters}])=?", word.text):
            option, prefix = "-" + short[1], short[0]
        else:
            option, equals, _ = word.text.partition("=")
            prefix = option + equals
            if option not in options:
                continue
        value: Word | None
        if prefix == word.text and not prefix.endswith("="):
            value = next(rest, None)
        else:
            # Where the option is inside the quotes too, the value has no place of its own.
            start = word.start + len(prefix) if source.text.startswith(prefix, word.start) else word.start
            value = word._replace(text=word.text.removeprefix(prefix), start=start)
        if value and option in options:
            yield value


def _media_type(headers: Sequence[str]) -> str:
    found = (re.match(r"(?i)\s*content-type\s*:\s*([\w/+.-]+)", header) for header in reversed(headers))
    return next((match[1].lower() for match in found if match), "")


def _refuse(source: Source, why: str, body: str) -> str:
    raise InputError(f"{source.name} cannot be rewritten safely, since {why}; make the change by hand")
