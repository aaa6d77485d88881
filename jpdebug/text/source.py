"""A piece of input text, where it came from, and how it goes back."""

import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from jpdebug.model.errors import MAX_BYTES, InputError, too_large
from jpdebug.model.objects import SECRET_KIND
from jpdebug.model.operation import Location
from jpdebug.model.values import Path
from jpdebug.model.words import closest
from jpdebug.text.tail import Pipe

SECRET_SIGNS = rf"(?i)kind\W{{1,8}}{SECRET_KIND}\b|secretGenerator|stringData|SecretList"
_SETS_A_VARIABLE = r"[ \t]*(export )?[A-Za-z_]\w*=\S"
_EXCERPT_WIDTH = 100
_BLOCK = 1024
_USUAL_CAUSES = {
    r"\{\{.*\}\}": "{{ }} is an unexpanded template, so render the file first",
    r"(?<![^\r\n])(<{7}|>{7}) ": "there is a marker of a merge conflict here, so resolve that first",
    "```": "``` is a Markdown fence, so take those lines out",
    "\u00a0": "there is a no-break space here, as text copied from a web page often has",
}


class Embedding(NamedTuple):
    """Where a text sits, as one string, inside another."""

    outer: "Source"
    start: int
    end: int
    style: Literal["block", "quoted", "escaped", "bare", "lines", "fenced", "added"]
    base64: bool
    as_read: str
    path: Path = ()
    """Of the string among the outer text's values; empty in text that is not JSON or YAML."""
    respell: Callable[[str], str] | None = None
    """Writes another text for this place, where that is no string of JSON or YAML. It may refuse."""
    lead: int = 0
    """In an entry that is added, how many lines come before the entry's own."""
    is_for_kubectl: bool = False
    """The text is the body of a kubectl command. kubectl reads single quotes as YAML does, and None as a text."""
    is_for_secret: bool = False
    """The text is the body of a command or a request that names a Secret."""

    def source(self) -> "Source":
        """Return the text, as it was read, as a source of its own."""
        return Source.of_text(self.outer.name, self.as_read, self)


def _read_file(name: str) -> bytes:
    if os.path.getsize(name) > MAX_BYTES:
        raise too_large(name)
    with open(name, "rb") as file:
        return file.read()


def _read_pipe(name: str) -> bytes:
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as pipe:
        return pipe.read(MAX_BYTES + 1)


def _similar_path(path: str) -> str | None:
    """Return the existing path that a missing one is most likely a typo for. Any of its parts may be mistyped."""
    from pathlib import PurePath  # This import is slow, and most runs name files that exist.

    found = ""
    for part in PurePath(path).parts:
        if not os.path.exists(os.path.join(found, part)):
            try:
                match = closest(part, sorted(os.listdir(found or ".")))
            except OSError:
                return None
            if match is None:
                return None
            part = match
        found = os.path.join(found, part)
    return found if os.path.exists(found) else None


class Source:
    """A text with its name, and the file or the other text that holds it."""

    def __init__(
        self,
        name: str,
        data: bytes,
        path: str | None = None,
        embedding: Embedding | None = None,
        *,
        has_lines: bool = True,
    ) -> None:
        self.name = name
        self.data = data
        self.path = path
        """The regular file that holds it, if one does."""
        self.embedding = embedding
        self.has_lines = has_lines
        """False for the text of a value that was never in a file."""
        self.patches: Source | None = None
        """For a patch, the text that says what it is applied to."""
        self.may_meet_secret = False
        """For a patch, whether it may be aimed at a Secret that no text at hand shows."""
        self.pipe: Pipe | None = None
        """Where more of it is still coming."""
        self._mentions: dict[str, bool] = {}

    @classmethod
    def of_text(cls, name: str, text: str, embedding: Embedding | None = None) -> "Source":
        return cls(name, text.encode(errors="replace"), None, embedding)

    @classmethod
    def read(cls, name: "str | Source") -> "Source":
        """Read a file, a pipe, or stdin for `-`."""
        if isinstance(name, Source):
            return name
        is_file = name != "-" and os.path.isfile(name)
        try:
            data = _read_file(name) if is_file else _read_pipe(name)
        except IsADirectoryError:
            raise InputError(f"{name} is a folder; only a folder with a kustomization opens, and on its own") from None
        except OSError as error:
            if name.lstrip()[:1] in ("[", "{"):
                raise InputError("an input looks like text, not a file's name; an inline patch goes after -p") from None
            problem = f"cannot read {name}: {error.strerror}"
            if isinstance(error, FileNotFoundError) and (similar := _similar_path(name)):
                problem += f"; did you mean {similar}?"
            raise InputError(problem) from None
        if len(data) > MAX_BYTES:
            raise too_large(name)
        return cls("<stdin>" if name == "-" else name, data, name if is_file else None)

    @cached_property
    def text(self) -> str:
        try:
            text = self.data.decode(json.detect_encoding(self.data))
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
            raise InputError(f"{self.name}:{line}: not UTF-8 or UTF-16 text; binary, or another encoding") from None
        if "\0" in text:
            raise InputError(f"{self.name} is binary data, not JSON or YAML")
        return text

    @property
    def is_wide(self) -> bool:
        """Tell whether the bytes are UTF-16 or UTF-32."""
        return b"\0" in self.data[:4]

    @cached_property
    def utf8(self) -> bytes:
        """Return the text in UTF-8, with no byte order mark. A large file is searched so, to spare decoding it."""
        return self.text.encode() if self.is_wide else self.data.removeprefix(BOM_UTF8)

    @property
    def begins_as_json(self) -> bool:
        """Tell whether this begins as JSON, and so need not be searched for a pasted command or fence."""
        return bool(re.match(rb"\s*(\{|\[\s*[{\[\]])", self.utf8))

    @property
    def may_be_javascript(self) -> bool:
        """Tell whether this begins with a bracket, and is not a string or a body that another tool will read."""
        is_in_a_string = self.embedding and self.embedding.style != "fenced"
        return not is_in_a_string and bool(re.match(r"\s*[\[{]", self.text))

    @property
    def is_html(self) -> bool:
        return self.data[:20].removeprefix(BOM_UTF8).lower().startswith(b"<!doctype html")

    def mentions(self, word: str) -> bool:
        if word not in self._mentions:  # each object of a log asks
            self._mentions[word] = word.encode() in self.utf8
        return self._mentions[word]

    @cached_property
    def newline(self) -> str:
        """Return the line break that the text uses. A lone carriage return counts only if there is no other kind."""
        if "\r\n" in self.text:
            return "\r\n"
        return "\r" if "\n" not in self.text and "\r" in self.text else "\n"

    @cached_property
    def _block_lines(self) -> list[int]:
        """List the line on which each block of the text begins, which is quicker than finding every line."""
        breaks = (
            self.text.count(self.newline[-1], start, start + _BLOCK) for start in range(0, len(self.text), _BLOCK)
        )
        return list(accumulate(breaks, initial=1))

    def own_line(self, offset: int) -> int:
        """Return the line of an offset, counted in this text alone."""
        block = min(offset, len(self.text)) // _BLOCK
        return self._block_lines[block] + self.text.count(self.newline[-1], block * _BLOCK, offset)

    def line(self, offset: int) -> int:
        """Return the line, in the real file, of an offset in this text."""
        if self.embedding is None:
            return self.own_line(offset)
        outer, start, _, style, base64, *_ = self.embedding
        if style in ("lines", "fenced"):
            return outer.line(start) + self.own_line(offset) - 1
        is_block = style in ("block", "added") and not base64
        return outer.line(start) + (self.embedding.lead + self.own_line(offset) if is_block else 0)

    def location(self, offset: int) -> Location:
        return Location(self.name, self.line(offset) if self.file.has_lines else None)

    def place(self, offset: int) -> str:
        """Return the file and the line of an offset, as an error begins with them."""
        return f"{self.name}:{self.line(offset)}"

    def line_start(self, offset: int) -> int:
        return self.text.rfind(self.newline[-1], 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Return where the line's break begins."""
        end = self.text.find(self.newline[-1], offset)
        if end < 0:
            return len(self.text)
        return end - 1 if self.text.endswith("\r", offset, end) else end

    @property
    def is_addition(self) -> bool:
        """Tell whether this stands in an entry that its file, as read, does not have."""
        return self.embedding is not None and self.embedding.style == "added"

    @property
    def is_for_secret(self) -> bool:
        """Tell whether this stands in the body of a command or a request that names a Secret."""
        return self.embedding is not None and (self.embedding.is_for_secret or self.embedding.outer.is_for_secret)

    @property
    def file(self) -> "Source":
        return self.embedding.outer.file if self.embedding else self

    def error(self, offset: int, problem: str) -> InputError:
        """Return an error that points at an offset, and shows the line unless it may hold a Secret."""
        start = self.line_start(offset)
        left = max(start, offset - _EXCERPT_WIDTH // 2)
        excerpt = self.text[left : min(self.line_end(offset), left + _EXCERPT_WIDTH)]
        nearby = self.text[self.line_start(max(start - 1, 0)) : start][-_EXCERPT_WIDTH:] + excerpt
        for sign, cause in _USUAL_CAUSES.items():
            if re.search(sign, nearby):
                problem += f"; {cause}"
                break
        column = offset - start + 1
        if self.embedding and self.embedding.style == "block":
            outer = self.embedding.outer
            first = outer.text[outer.line_end(self.embedding.start) : self.embedding.end].lstrip("\r\n")
            column += len(first) - len(first.lstrip(" "))
        where = f"{self.place(offset)}:{column}"
        error = InputError(f"{where}: {problem}", (excerpt, offset - left))
        if self.may_hold_secrets or re.match(_SETS_A_VARIABLE, self.text[start : self.line_end(offset)]):
            error = InputError(f"{where}: {problem}", details=["The line is not shown, since it may hold a Secret."])
        error.own_line = self.own_line(offset)
        return error

    @property
    def may_hold_secrets(self) -> bool:
        if self.patches and self.patches.may_hold_secrets:
            return True
        if self.embedding and self.embedding.outer.may_hold_secrets:
            return True
        return self.may_meet_secret or bool(re.search(SECRET_SIGNS, self.text))

    def spliced(self, start: int, end: int, text: str) -> "Source":
        """Return the same source with other text between two offsets."""
        return self.revised(self.text[:start] + text + self.text[end:])

    def revised(self, text: str) -> "Source":
        """Return the same source with other text, in the same encoding and byte order."""
        encoding: str = json.detect_encoding(self.data)
        if encoding in ("utf-16", "utf-32"):
            text, encoding = "\ufeff" + text, encoding + ("-le" if self.data[0] == 0xFF else "-be")
        revised = Source(self.name, text.encode(encoding), self.path, self.embedding)
        revised.patches, revised.may_meet_secret = self.patches, self.may_meet_secret
        return revised
