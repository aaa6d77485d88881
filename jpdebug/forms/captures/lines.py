"""Reading Server-Sent Events, NDJSON and log lines, as far as they have been written."""

from collections.abc import Callable

from jpdebug.forms.captures.shapes import Content, Labels, read_text, sequence_number, value_of
from jpdebug.model.values import ABSENT

Receiver = Callable[[int, list[Content], Labels], None]
"""Takes a line's number and what it holds, which may be nothing."""


class LineReader:
    def __init__(self, receive: Receiver) -> None:
        self._receive = receive
        self._number = 0
        self._unended = b""
        self._data: list[str] = []
        self._data_line = 0
        self._fields: dict[str, str] = {}
        self._indented: list[str] = []
        """The lines so far of a value that was printed over several."""
        self._broken: tuple[int, list[Content]] | None = None
        """A line that stops early. It is damaged if another follows, and half written if none does."""

    @property
    def half_written(self) -> int | None:
        """The line at which the text breaks off."""
        if self._indented:
            return self._number + 1 - len(self._indented)
        if self._broken:
            return self._broken[0]
        last = self._unended.decode(errors="replace").removeprefix("data:")
        if not _stops_early("\n".join([*self._data, last])):
            return None
        return self._data_line if self._data else self._number + 1

    def read(self, data: bytes) -> None:
        lines = (self._unended + data).splitlines(keepends=True)
        self._unended = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        for line in lines:
            self._number += 1
            self._take(line.decode(errors="surrogateescape").rstrip("\r\n"))
        self._take_what_is_whole()

    def _take_what_is_whole(self) -> None:
        """The last message need not wait for its line break, or its blank line."""
        last = self._unended.decode(errors="surrogateescape")
        is_data = last.startswith("data:")
        text = "\n".join([*self._data, last[5:]]) if is_data else last
        text = "\n".join([*self._indented, text])
        if last and self._is_message(text):
            self._number += 1
            self._take(last.rstrip("\r"))
            self._number -= 1
            self._unended = b":"  # the rest of this line is then a comment
        data = "\n".join(self._data)
        if self._data and (value_of(data) is not ABSENT or self._is_message(data)):
            self._dispatch()

    def _is_message(self, text: str) -> bool:
        """Whether it is a whole message, or one so damaged that no more text could mend it."""
        found = read_text(text, self._fields.get("event", ""))[0]
        return any(each.kind != "unreadable" or (each.value and not each.is_cut) for each in found)

    def _take(self, line: str) -> None:
        if self._indented and self._goes_on_with(line):
            return
        field, _, value = line.partition(":")
        if not line:
            self._dispatch()
            self._fields = {}
        elif field == "data":
            if len(self._data) == 1 and value_of(self._data[0]) is not ABSENT:  # grep drops the blank lines
                self._dispatch()
                self._fields = {}
            self._data_line = self._data_line if self._data else self._number
            self._data.append(value.removeprefix(" "))
        elif field in ("event", "id", "retry"):
            self._fields[field] = value.removeprefix(" ")
        elif line.rstrip().endswith(("[", "{")):
            self._indented = [line]
        elif field:
            self._pass_on(self._number, line)

    def _goes_on_with(self, line: str) -> bool:
        first, belongs = self._number - len(self._indented), line[:1] in (" ", "\t", "]", "}")
        if belongs:
            self._indented.append(line)
        if not belongs or (line[0] in "]}" and not line.rstrip().endswith(("[", "{", ","))):
            text, self._indented = "\n".join(self._indented), []
            self._pass_on(first, text)
        return belongs

    def _dispatch(self) -> None:
        sequence = sequence_number(self._fields.get("id"))
        if self._data:
            text, self._data = "\n".join(self._data), []
            self._pass_on(self._data_line, text, self._fields.get("event", ""), sequence)
        elif sequence is not None:
            self._receive(self._number, [], Labels(sequence=sequence))

    def _pass_on(self, line: int, text: str, event: str = "", sequence: int | None = None) -> None:
        found, labels = read_text(text, event)
        if labels.sequence is None:
            labels = labels._replace(sequence=sequence)
        if self._broken:
            self._receive(*self._broken, Labels())
            self._broken = None
        wanted = [each for each in found if each.kind != "unreadable" or each.value]
        # grep ends a half-written line too. But one that ends in a bracket more likely lacks a character.
        if len(found) == 1 and found[0].is_cut and not text.rstrip().endswith(("]", "}")):
            self._broken = line, wanted
        else:
            self._receive(line, wanted, labels)


def _stops_early(text: str) -> bool:
    return text.rstrip().endswith(("[", "{")) or any(each.is_cut for each in read_text(text)[0])
