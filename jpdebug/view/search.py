"""Searching the trees and the ops for a text."""

from collections.abc import Iterator
from itertools import chain

from jpdebug.analysis.run import Run
from jpdebug.case.secrets import as_data, is_withheld
from jpdebug.model.errors import stop_if_cancelled
from jpdebug.model.values import ABSENT, CONTAINERS, Hidden, Json, encode
from jpdebug.view.excerpts import text_span
from jpdebug.view.nodes import Node


def search_tree(start: Node, text: str, direction: int) -> Node | None:
    """Find the next node that holds a text, on either side and in any letter case, going round the end."""
    finder = _TextSearch(text, direction)
    root = next(start.lineage(), start).parent or start
    return next(chain(finder.onward(start), finder.within(root)), None)


def search_ops(run: Run, start: int, text: str, direction: int, show_secrets: bool) -> int | None:
    """Find the next op that has a text in itself or its comment, or that opens a stage of that name."""
    finder = _TextSearch(text, direction)
    timeline = run.timeline
    text = text.lower()
    total = len(timeline.ops)
    if start == 0 and direction < 0:
        start = 1
    named = {each.numbers.start for each in timeline.sections[1:] if each.numbers and text in each.stage.name.lower()}
    for distance in range(1, total + 1):
        if distance & 1023 == 0:
            stop_if_cancelled()
        number = (start - 1 + distance * direction) % total + 1
        op = timeline.ops[number - 1]
        if number in named or finder.may_hold(as_data(run.case, op.raw)):
            return number
        place = text_span(op) if text in op.comments.lower() else None
        if place and not is_withheld(run.case, place[0], show_secrets):
            return number
    return None


class _TextSearch:
    """Walks a tree in one direction, and passes over each value whose JSON does not hold the text."""

    def __init__(self, text: str, direction: int) -> None:
        self._text = text.lower()
        self._encoded = encode(self._text)[1:-1].decode()
        self._direction = direction

    def may_hold(self, value: Json) -> bool:
        """Tell whether the text is in a value's JSON, which is far quicker than walking the value."""
        return value is not ABSENT and self._encoded in encode(value).decode().lower()

    def _matches(self, node: Node) -> bool:
        if any(isinstance(key, str) and self._text in key.lower() for key in node.keys):
            return True
        return any(self.may_hold(value) for value in node.values if not isinstance(value, (Hidden, *CONTAINERS)))

    def within(self, node: Node) -> Iterator[Node]:
        own = [node] if self._matches(node) else []
        below = self._among(node, range(len(node.alignment))) if node.has_children else iter(())
        return chain(own, below) if self._direction > 0 else chain(below, own)

    def _among(self, parent: Node, rows: range) -> Iterator[Node]:
        old, new = parent.values
        for row in rows[:: self._direction]:
            if row & 1023 == 0:
                stop_if_cancelled()
            i, j = parent.alignment.pair(row)
            before = ABSENT if i is None else old[i]
            after = ABSENT if j is None else new[j]
            key = i if j is None else j
            in_key = isinstance(key, str) and self._text in key.lower()
            if in_key or self.may_hold(after) or (before is not after and self.may_hold(before)):
                yield from self.within(parent.child(row))

    def onward(self, node: Node) -> Iterator[Node]:
        if self._direction > 0 and node.has_children:
            yield from self._among(node, range(len(node.alignment)))
        while node.parent:
            rows = range(node.row + 1, len(node.parent.alignment)) if self._direction > 0 else range(node.row)
            yield from self._among(node.parent, rows)
            node = node.parent
            if self._direction < 0 and self._matches(node):
                yield node
