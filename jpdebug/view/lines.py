"""Lines of styled text: measuring, fitting, wrapping, colouring and printing them.

A line's text is never read as markup. A role names a style; the terminal report and the app each have a palette.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import zip_longest
from typing import Any, TypeAlias

from jpdebug.model.errors import InputError
from jpdebug.model.words import printable
from jpdebug.text.parsed import Format

Piece: TypeAlias = tuple[str, str]
"""Text, and its roles separated by spaces."""
Line: TypeAlias = list[Piece]

_LONGEST_COLOURED = 1000
_TOKEN_ROLES = {
    "Token.Comment": "dim",
    "Token.Name.Tag": "key",
    "Token.Name": "literal",
    "Token.Keyword": "literal",
    "Token.Literal.Number": "number",
    "Token.Literal": "string",
    "Token.Punctuation": "dim",
}
_ANSI_CODES = {
    "bold": "1",
    "dim": "2",
    "index": "2",
    "strike": "9",
    "differs": "1;4",
    "name": "1",
    **dict.fromkeys(["error", "removed", "op-remove"], "31"),
    **dict.fromkeys(["added", "op-add", "string"], "32"),
    **dict.fromkeys(["warning", "changed", "op-replace"], "33"),
    **dict.fromkeys(["note", "read", "key", "op-test"], "34"),
    **dict.fromkeys(["moved", "literal", "op-move", "op-copy"], "35"),
    **dict.fromkeys(["shifted", "number", "accent"], "36"),
}


def cells(text: str) -> int:
    """Return how many cells of a terminal a text takes."""
    if text.replace("›", "").replace("→", "").replace("…", "").isascii():  # jpdebug's own signs take one cell
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def plain(line: Line) -> str:
    """Return a line's text without its styles, and with control characters spelled out."""
    return printable("".join([text for text, _ in line]))


def width_of(line: Line) -> int:
    return cells(plain(line))


def fit(line: Line, width: int, tail: Line | None = None) -> Line:
    """Cut or pad a line to exactly this width. The tail is set flush right, and is the last part to be cut."""
    taken = width_of(tail) if tail else 0
    if not tail or taken >= width:
        tail, taken = [], 0
    room = width - taken
    fitted = []
    pieces = [(printable(text[: width + 1]), role) for text, role in line]
    if (used := cells("".join([text for text, _ in pieces]))) <= room:
        return [*pieces, (" " * (room - used), ""), *tail]
    for text, role in pieces:
        if cells(text) >= room:
            text = _head(text, room - 1).removesuffix("…") + "…" if room > 0 else ""
            fitted.append((text, role))
            room -= cells(text)
            break
        fitted.append((text, role))
        room -= cells(text)
    return [*fitted, (" " * room, ""), *tail]


def _head(text: str, width: int) -> str:
    text = text[: max(width, 0)]
    while cells(text) > width and text:
        text = text[:-1]
    return text


def wrap(line: Line, width: int, indent: int = 0) -> Iterator[Line]:
    """Break at spaces, or anywhere in a word that is too long for a line."""
    width = max(width, indent + 4)
    current: Line = []
    used = 0
    for text, role in line:
        for word in _words(printable(text), width - indent):
            if used + cells(word) > width:
                yield current
                current, used = [(" " * indent, "")], indent
                if word.isspace():
                    continue
            current.append((word, role))
            used += cells(word)
    yield current


def _words(text: str, longest: int) -> Iterator[str]:
    for word in re.findall(rf" +|[^ ]{{1,{longest}}}", text):
        head = _head(word, longest)
        yield from filter(None, (head, word[len(head) :]))


def wrapped(lines: Iterable[Line], width: int, indent: int = 2) -> list[Line]:
    return [part for line in lines for part in wrap(line, width, indent)]


def paragraphs(text: str, role: str = "") -> list[Line]:
    """Make one line of each paragraph of a text."""
    return [[(" ".join(paragraph.split()), role)] for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]


def side_by_side(left: list[Line], right: list[Line], width: int) -> list[Line]:
    half = (width - 3) // 2
    rows = zip_longest(left, right, fillvalue=Line())
    return [[*fit(first, half), (" │ ", "dim"), *fit(second, half)] for first, second in rows]


def error_lines(error: InputError, role: str = "") -> list[Line]:
    lines: list[Line] = [[(str(error), role)], *([(f"  {text}", role)] for text in error.details)]
    if error.excerpt:
        excerpt, column = error.excerpt
        lines += [[("  " + excerpt, "")], [(" " * (2 + cells(printable(excerpt[:column]))) + "^", "error bold")]]
    return lines


@lru_cache(2000)
def coloured(text: str, format: Format) -> Line:
    """Give a line of JSON or YAML its syntax colours."""
    line: Line = []
    for _, token, piece in _lexer(format).get_tokens_unprocessed(text[:_LONGEST_COLOURED] + "\n"):
        kind = str(token).replace("Name.Variable", "Literal")  # which is a plain scalar inside brackets
        role = next((role for prefix, role in _TOKEN_ROLES.items() if kind.startswith(prefix)), "")
        piece = piece.removesuffix("\n")
        if line and (line[-1][1] == role or not piece.strip()):
            line[-1] = line[-1][0] + piece, line[-1][1]
        else:
            line.append((piece, role))
    line.append((text[_LONGEST_COLOURED:], ""))
    return line if "".join(piece for piece, _ in line) == text else [(text, "")]  # a lexer may drop what puzzles it


@cache
def _lexer(format: Format) -> Any:
    from pygments.lexers.data import JsonLexer, YamlLexer  # type: ignore[import-untyped]

    return JsonLexer() if format == "json" else YamlLexer()


def render(line: Line, colour: bool) -> str:
    """Turn a line into text for a terminal or a pipe."""
    if not colour:
        text = plain(line).rstrip()
        return text.replace("::", "\\::", 1) if text.lstrip().startswith("::") else text  # else a command to GitHub
    pieces = []
    for text, roles in line:
        codes = ";".join([_ANSI_CODES[role] for role in roles.split() if role in _ANSI_CODES])
        pieces.append(f"\x1b[{codes}m{printable(text)}\x1b[0m" if codes else printable(text))
    return "".join(pieces)
