"""Where each object of a build begins: the files of resources, and the objects as they are written."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from jpdebug.kustomize.cleanup import tidied
from jpdebug.model.errors import InputError
from jpdebug.model.objects import is_secret, items_of
from jpdebug.model.operation import Location
from jpdebug.model.values import Json, Path, at, walk
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source
from jpdebug.text.writer import one_line

TAG = "jpdebugOrigin"
"""The member that gives each object of a copy its number."""
_SEPARATOR = re.compile(r"(?m)^(?=---(?:\s|\Z))")
_FIRST_KEY = re.compile(r"(?:---)?(?:[ \t]*(?:#.*)?\r?\n)*+(?=[A-Za-z][\w.-]*:\s)")
"""It ends where a document's first key begins, if that key is a plain word at the margin."""
_BLANK = re.compile(r"(?:---)?(?:\s|#.*)*+")
_TOP_KEY = re.compile(r"""(?m)^["']?([A-Za-z][\w.-]*)["']?:""")
_LIST = re.compile(r"(?m)^items:")


def documents_in(text: str) -> list[str]:
    return [piece for piece in _SEPARATOR.split(text) if not _BLANK.fullmatch(piece)]


class WrittenObject:
    """An object as it was written. It is parsed only if somebody looks at it."""

    def __init__(self, read: Callable[[], Parsed], path: Path = (0,), generated: Json = None) -> None:
        self._read, self._path, self.generated = read, path, generated

    @cached_property
    def parsed(self) -> Parsed:
        return self._read()

    @cached_property
    def value(self) -> Json:
        return self.generated or tidied(at(self.parsed.values, *self._path))

    def location(self, path: Path) -> Location:
        document, *inside = self._path if self.generated else (*self._path, *path)
        return Location(self.parsed.source.name, self.parsed.line(int(document), tuple(inside)))


class ResourceFile:
    """A file of objects. It is only split at its separators, since parsing takes longer than a whole build."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.origins: list[WrittenObject] = []
        self.keys: set[str] = set()
        """The top-level members of its objects."""
        self._pieces: list[tuple[str, str | None]] = []
        """The text before each tag and after it; None where there is no object."""
        self.is_as_written = True
        self._suspects: list[WrittenObject] = []
        """The objects that may be Secrets with a value in braces."""
        line = 0
        for text in _SEPARATOR.split(source.text):
            known = len(self.origins)
            self._add(text, line)
            if "{" in text and ("stringData" in text or "kind: Secret" in text):
                self._suspects += self.origins[known:]
            line += text.count("\n")

    def _add(self, text: str, line: int) -> None:
        def read() -> Parsed:
            above = "#" + "\n" * line if line else ""  # it keeps the line numbers, and shows at once that this is YAML
            return Parsed(Source(self.source.name, (above + text).encode(), self.source.path), as_kustomize=True)

        if _BLANK.fullmatch(text):
            self._pieces.append((text, None))
        elif (first := _FIRST_KEY.match(text)) and not _LIST.search(text):
            self.origins.append(WrittenObject(read))
            self.keys.update(_TOP_KEY.findall(text))
            self._pieces.append((f"{text[: first.end()]}{TAG}: ", "\n" + text[first.end() :]))
        else:
            self._add_parsed(text, read)

    def _add_parsed(self, text: str, read: Callable[[], Parsed]) -> None:
        try:
            parsed = read()
        except InputError:
            self._pieces.append((text, None))  # kustomize will report it
            return
        self.is_as_written = False
        for document, value in enumerate(parsed.values):
            items = items_of(value)
            for index, item in enumerate(items):
                if isinstance(item, dict) and item:
                    path = (document,) if item is value else (document, "items", index)
                    self.origins.append(WrittenObject(lambda: parsed, path))
                    self.keys.update(item)
                    self._pieces.append((f'---\n{{"{TAG}": ', f", {one_line(item)[1:]}\n"))

    def tagged(self, first: int) -> str:
        """Return its text, with each object's number in a member of its own."""
        numbers = iter(range(first, first + len(self.origins)))
        return "".join(head if tail is None else f"{head}{next(numbers)}{tail}" for head, tail in self._pieces)

    def run_on_secret(self) -> Location | None:
        """Find a value that YAML took for a key, as in `{password:abc}` or `password: {abc}`."""
        for origin in self._suspects:
            with suppress(InputError):  # kustomize reports it
                for path, value in walk(origin.value if is_secret(origin.value) else {}):
                    is_run_on = value is None and (len(path) > 2 or re.search(r"[^\w.-]", str(path[-1])))
                    if is_run_on and path[0] in ("data", "stringData"):
                        return origin.location(path)
        return None
