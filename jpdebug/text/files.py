"""Putting a text back into its file, so that neither a crash nor someone else's change loses anything."""

import os
import re
import shutil
import stat
import tempfile
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO

from jpdebug.model.errors import InputError
from jpdebug.model.values import Path, at, equal, replaced
from jpdebug.model.words import listing
from jpdebug.text.inner_text import from_base64
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Embedding, Source
from jpdebug.text.writer import one_line

_LINE_START = r"(?<=[\n\u2028\u2029])(?=[^\n])"
"""YAML also breaks lines at these two separators, and keeps them."""


def whole_file(source: Source) -> Source:
    """Return the file that holds a possibly embedded source, with the source's text in its place."""
    if source.embedding is None:
        return source
    embedding, outer = source.embedding, source.embedding.outer
    if source.text == embedding.as_read:
        return whole_file(outer)
    spellings = [embedding.respell(source.text)] if embedding.respell else _spellings(source.text, embedding)
    for text in spellings:
        revised = outer.spliced(embedding.start, embedding.end, text)
        if not embedding.path or _reads_back(revised, outer, embedding.path, source):
            return whole_file(revised)
    raise InputError(f"{source.name} would not read back as the patch that is shown; make the change by hand")


def _spellings(text: str, embedding: Embedding) -> Iterator[str]:
    """Yield ways to write a text as the string that it was read from, the least changed first."""
    outer, start, end, style, base64, *_ = embedding
    if base64:
        text = b64encode(text.encode()).decode()
    first = outer.text[start]
    is_single_quoted_yaml = style == "quoted" and first == "'" and not outer.name.endswith(".json")
    if style == "block" or (style == "quoted" and first == ">"):
        header_end = outer.line_end(start)
        header = "|" + outer.text[start + 1 : header_end]
        indent = re.search(r"^ *(?=\S)", outer.text[header_end:end], re.MULTILINE)
        body = re.sub(_LINE_START, indent[0] if indent else "", "\n" + text.rstrip("\n")).replace("\n", outer.newline)
        yield header + body
        yield re.sub(r"\|(\d?)[-+]?", r"|\1" if text.endswith("\n") else r"|\1-", header, count=1) + body
    elif style == "escaped":
        yield one_line(text)[1:-1]
    elif is_single_quoted_yaml and text.isprintable():
        yield "'" + text.replace("'", "''") + "'"
    elif style == "quoted" and (not base64 or first in "\"'"):
        yield one_line(text)
    else:
        yield text


def _reads_back(revised: Source, outer: Source, path: Path, inner: Source) -> bool:
    """Tell whether the string holds the values that it should, and no other value of the file has changed."""
    try:
        values = Parsed(revised).values
        string = at(values, *path)
        if not isinstance(string, str):
            return False
        if not equal(replaced(values, path, ""), replaced(Parsed(outer).values, path, "")):
            return False
        text = from_base64(string) or string
        return text == inner.text or equal(Parsed(inner.revised(text)).values, Parsed(inner).values)
    except InputError:
        return False


def whole_files(sources: Sequence[Source]) -> dict[str, Source]:
    """Return the whole files by name. Texts that share a file go in from the last, so that no offset moves."""
    files: dict[str, Source] = {}
    holders = {source.file for source in sources if source.embedding}
    for source in sorted(sources, key=_offset, reverse=True):
        name = source.file.path or source.name
        if source in holders:  # It is unchanged, apart from the texts inside it.
            continue
        if name in files and not source.embedding and files[name].data != source.data:
            raise InputError(f"{name} is used twice, and would be changed in two ways; nothing was written")
        files[name] = whole_file(_moved_to(files[name], source) if name in files else source)
    return files


def _offset(source: Source) -> list[int]:
    return [*_offset(source.embedding.outer), source.embedding.start] if source.embedding else []


def _moved_to(file: Source, source: Source) -> Source:
    if source.embedding is None:
        return file
    embedding = source.embedding._replace(outer=_moved_to(file, source.embedding.outer))
    return Source(source.name, source.data, source.path, embedding)


def save(texts: Sequence[Source], as_read: Sequence[Source]) -> list[str]:
    """Write the files that differ, and name them. All are checked and drafted before any is replaced."""
    old = whole_files(as_read)
    changes = [(file, old[name]) for name, file in whole_files(texts).items() if file.data != old[name].data]
    if len({file_id(file.path or file.name) for file, _ in changes}) < len(changes):
        raise InputError("one file would be changed under two names; nothing was written")
    with ExitStack() as cleanup:
        drafts = [_drafted(revised, before, cleanup) for revised, before in changes]
        for number, (draft, target) in enumerate(drafts):
            revised, before = changes[number]
            try:
                if draft:
                    os.replace(draft, target)
                else:
                    _overwrite(target, revised.data, before.data)
            except OSError as error:
                written = [file.name for file, _ in changes[:number]]
                outcome = f"only {listing(written)} could be written" if written else "nothing was written"
                raise InputError(f"cannot write {before.name}: {error.strerror}; {outcome}") from None
    return [file.name for file, _ in changes]


def file_id(path: str) -> object:
    """Return what is the same for every name of a file, links of both kinds included."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return path
    return status.st_dev, status.st_ino


def _drafted(revised: Source, as_read: Source, cleanup: ExitStack) -> tuple[str | None, str]:
    """Return a draft and the file that it replaces. There is no draft where no new file can stand in for the old."""
    if as_read.path is None:
        raise InputError(f"{as_read.name} is not a file, so there is nowhere to save it; nothing was written")
    target = os.path.realpath(as_read.path)
    if Source.read(target).data != as_read.data:
        raise InputError(f"{as_read.name} has changed on disk since it was read; nothing was written")
    status = os.stat(target)
    # Root has access to every file, so the mode is asked too.
    if not os.access(target, os.W_OK) or not status.st_mode & stat.S_IWUSR:
        raise InputError(f"{as_read.name} is read-only; nothing was written")
    try:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(dir=os.path.dirname(target), prefix=".jpdebug-"))
        with open(draft := os.path.join(folder, "draft"), "wb") as file:
            _fill(file, revised.data)
        if status.st_nlink > 1 or not _give_owner(draft, status):
            return None, target
        shutil.copystat(target, draft)  # after the owner, whose change clears some bits of the mode
        os.utime(draft)
    except OSError as error:
        raise InputError(f"cannot write {as_read.name}: {error.strerror}; nothing was written") from None
    return draft, target


def _give_owner(draft: str, status: os.stat_result) -> bool:
    """Give a draft the owner and group of its file, and say whether that could be done."""
    own = os.stat(draft)
    if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
        try:
            os.chown(draft, status.st_uid, status.st_gid)
        except OSError:
            return False
    return True


def _overwrite(target: str, data: bytes, old: bytes) -> None:
    """Write into the file itself, which keeps its owner and its hard links. If that fails, put the old text back."""
    try:
        with open(target, "r+b") as file:
            _fill(file, data)
    except BaseException:
        with suppress(OSError), open(target, "r+b") as file:
            _fill(file, old)
        raise


def _fill(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.truncate()
    file.flush()
    os.fsync(file.fileno())


def create(name: str, data: bytes) -> None:
    """Write a file that does not exist yet."""
    try:
        with open(name, "xb") as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from None


def save_new(stem: str, suffix: str, data: bytes) -> str:
    """Write to the first name that is free, and return it."""
    for attempt in range(1, 1000):
        name = f"{stem}{suffix}" if attempt == 1 else f"{stem}-{attempt}{suffix}"
        if not os.path.lexists(name):
            create(name, data)
            return name
    raise InputError(f"cannot write {stem}{suffix}: every name like it is taken")
