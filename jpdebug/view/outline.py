"""The visible rows of the trees. Their cost depends on how many nodes are open, never on how many there are."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from jpdebug.elements.keys import label, natural_name
from jpdebug.model.effect import Identity
from jpdebug.model.pointer import escape
from jpdebug.model.values import ABSENT, CONTAINERS, Json
from jpdebug.model.words import a, clip, clip_middle, look_alike, show, show_both_ends, show_ends, tag_of
from jpdebug.view.alignment import AFTER, BEFORE, Token
from jpdebug.view.lines import Line, fit, width_of
from jpdebug.view.narration import value_role
from jpdebug.view.nodes import Node, TextLine
from jpdebug.view.texts import line_of, marked_words


class Folds:
    """Which nodes are open, by identity, so that a fold follows its element through shifts."""

    def __init__(self) -> None:
        self.below: dict[Token, Folds] = {}
        self.is_open: bool | None = None

    def set(self, identity: Identity, is_open: bool | None) -> None:
        folds = self
        for token in identity:
            folds = folds.below.get(token) or folds.below.setdefault(token, Folds())
        folds.is_open = is_open

    def open_through(self, identity: Identity) -> None:
        for depth in range(len(identity) + 1):
            self.set(identity[:depth], True)


class _Branch:
    """An open node. The first layer of folds that has a setting for a child decides whether it is open."""

    def __init__(self, node: Node, layers: list[Folds], only_changes: bool) -> None:
        self.node = node
        filtered = only_changes and node.mark in ("", "inside", "changed", "shifted")
        self.rows: Sequence[int]
        if node.is_text:
            self.rows = range(len(node.lines))
        else:
            self.rows = node.changed_rows() if filtered else range(len(node.alignment))
        branches = {}
        for token in dict.fromkeys(token for layer in layers for token in layer.below):
            below = [layer.below[token] for layer in layers if token in layer.below]
            if next((layer.is_open for layer in below if layer.is_open is not None), False):
                for child in node.children_called(token):
                    if child.opens and (place := self.position_of(child.row)) is not None:
                        branches[place] = _Branch(child, below, only_changes)
        self.places = sorted(branches)
        self.branches = [branches[place] for place in self.places]
        self.offsets = []
        """The row of each open child, counting from this node's first child."""
        extra = 0
        for place, branch in zip(self.places, self.branches, strict=True):
            self.offsets.append(place + extra)
            extra += branch.size
        self.size: int = len(self.rows) + extra

    def position_of(self, row: int) -> int | None:
        place = bisect_left(self.rows, row)
        return place if place < len(self.rows) and self.rows[place] == row else None

    def at(self, offset: int) -> tuple[Node, bool]:
        nearest = bisect_right(self.offsets, offset) - 1
        if nearest >= 0:
            branch, inside = self.branches[nearest], offset - self.offsets[nearest]
            if inside <= branch.size:
                return branch.at(inside - 1) if inside else (branch.node, True)
            offset = self.places[nearest] + inside - branch.size
        return self.node.child(self.rows[offset]), False


class Outline:
    """The visible rows of a tree. Row 0 is the root, which is always open."""

    def __init__(self, root: Node, layers: list[Folds], only_changes: bool = False) -> None:
        self.root = root
        self._top = _Branch(root, layers, only_changes)
        self._rows: dict[int, tuple[Node, bool]] = {0: (root, True)}

    def __len__(self) -> int:
        return self._top.size + 1

    def row(self, index: int) -> tuple[Node, bool]:
        """Return a row's node, and whether it is open."""
        if index not in self._rows:
            self._rows[index] = self._top.at(index - 1)
        return self._rows[index]

    def index_of(self, node: Node) -> int:
        """Return a node's row, or that of its nearest visible ancestor."""
        branch, index = self._top, 0
        for step in node.lineage():
            place = branch.position_of(step.row)
            if place is None:
                break
            nearest = bisect_right(branch.places, place) - 1
            if nearest >= 0 and branch.places[nearest] == place:
                index, branch = index + 1 + branch.offsets[nearest], branch.branches[nearest]
                continue
            if nearest >= 0:
                index += branch.offsets[nearest] - branch.places[nearest] + branch.branches[nearest].size
            return index + 1 + place
        return index


LEGEND = (
    ("+", "added", "added"),
    ("-", "removed", "removed"),
    ("~", "changed", "overwritten"),
    ("< >", "moved", "moved from, moved to"),
    ("↑ ↓", "shifted", "shifted to a lower, higher index"),
    ("=", "read", "read by a test or a copy"),
    ("•", "changed", "something inside changed"),
    ("✗", "error", "as far as the failing op got"),
    ("≠", "warning", "differs from --expect, or breaks the schema"),
    ("?", "warning", "the item that the op's index used to find"),
    ("◉", "accent", "watched"),
    ("◂", "dim", "further out than its indentation shows"),
)
_LEAST_PREVIEW = 6
_SIGNS = {"added": "+", "removed": "-", "changed": "~", "read": "="}


def row_line(
    node: Node,
    is_open: bool,
    side: int,
    width: int,
    indent: int,
    flag: tuple[str, str] | None = None,
    remark: Line | None = None,
) -> Line:
    """Draw one side of a node's row.

    `flag` replaces the sign of its change, `remark` goes at its end, and `indent` may be negative.
    """
    value, key, mark = node.values[side], node.keys[side], node.mark
    edge = "◂" if indent < 0 else " "
    indent = max(indent, 0)
    if value is ABSENT:
        return fit([("  " + " " * indent + "  ·", "dim")], width)
    is_same_element = node.changes and all(type(each) is int for each in node.keys)
    moved_by = node.keys[AFTER] - node.keys[BEFORE] if is_same_element else 0
    tail: Line = [(f" {node.keys[BEFORE]} → {key}", "shifted")] if moved_by and side == AFTER else []
    sign = (_SIGNS.get(mark, " "), mark)
    if mark == "moved":
        sign = "<>"[side], mark
    elif mark == "inside" and not is_open:
        sign = "•", "changed"
    elif tail and mark != "changed":
        sign = "↑" if moved_by < 0 else "↓", "shifted"
    symbol, role = flag or sign
    line: Line = [(symbol, f"{role} bold"), (edge, "dim")]
    if isinstance(node, TextLine):
        line += _text_line(node, side, width - 2)
    else:
        opens = bool(value) if isinstance(value, CONTAINERS) else isinstance(value, str) and node.is_text
        arrow = "▾ " if is_open else "▸ "
        line.append((" " * indent + (arrow if opens else "  "), "dim"))
        line += row_content(node, side, is_open, max(width - 4 - indent, 6))
    line = fit(line, width, remark or tail)
    is_tinted = mark in ("added", "removed", "changed", "moved", "read")
    return [(text, f"{role} on-{mark}") for text, role in line] if is_tinted else line


def pinned_line(node: Node, side: int, width: int) -> Line:
    """Draw the ancestors of a row on one line, leaving out the outermost if they do not fit."""
    line: Line = []
    for each in list(node.lineage())[:-1]:
        shown = each.side if each.values[side] is ABSENT else side
        key = each.keys[shown]
        name = natural_name(each.values[shown]) if isinstance(key, int) else None
        line.append((f"/{escape(str(key))}" + (f" {name}" if name else ""), "name" if name else "dim"))
    lead: Line = [("▴ ", "dim")]
    while len(line) > 1 and width_of(lead + line) > width:
        lead, line = [("▴ …", "dim")], line[1:]
    if len(line) == 1:
        line = [(clip_middle(line[0][0], width - width_of(lead)), line[0][1])]
    return [(text, f"{role} on-pinned") for text, role in fit(lead + line, width)]


def _text_line(node: TextLine, side: int, width: int) -> Line:
    """Draw a line of a text. It needs the width, so it is not indented as the tree is."""
    if node.line.left_out:
        return [(f"  ⋯ {node.line.left_out}", "dim")]
    number = f"{node.line.numbers[side]:>3}│"
    return [(number, "index"), *line_of(node.line, side, max(width - len(number), 6), "")]


def row_content(node: Node, side: int, is_open: bool, width: int) -> Line:
    """Draw a node's key, and its value or a preview of it."""
    key, value = node.keys[side], node.values[side]
    is_container = isinstance(value, CONTAINERS) and bool(value)
    if key is None:
        line: Line = [("document ", "dim")] if is_container else []
    elif isinstance(key, int):
        line = [(f"{key} ", "index")]
    else:
        room = width if is_container or is_open else _room_for_key(node, value, width)
        shown = show(key, room) if _needs_quotes(key) else clip_middle(key, room)
        line = [(shown, "key"), (" " if is_container else ": ", "dim")]
    room = max(width - sum([len(text) for text, _ in line]), 6)
    if not is_container:
        return line + _scalar(node, side, is_open, room)
    if isinstance(key, int) and (name := natural_name(value)):
        others = "" if is_open else _preview(value, room - len(name) - 1, name)
        return [*line, (clip_middle(name, room), "name"), (f" {others}" if others else "", "dim")]
    if isinstance(key, int) and not is_open:
        return [*line, (show(value, room), "dim")]
    size = f"[{len(value):,}] " if isinstance(value, list) else f"{{{len(value):,}}} "
    preview = "" if is_open else _preview(value, room - len(size))
    return [*line, ((size + preview).rstrip(), "dim")]


def _room_for_key(node: Node, value: Json, width: int) -> int:
    """Return the width that a key may take beside its value."""
    # On a row that changes, the value comes first. Any other row is there to be recognised, by its key.
    for_value = max(len(show(value, 12)), len(tag_of(value)) + 3) if node.mark else 1
    return max(width - 2 - for_value, 6)


def _needs_quotes(key: str) -> bool:
    if type(key) is not str:  # a masked key
        return True
    return not key or key != key.strip() or '"' in key


def _scalar(node: Node, side: int, is_open: bool, width: int) -> Line:
    value = node.values[side]
    if is_open and node.parent and node.is_text:
        return [("|", "dim")]
    if node.mark == "changed" and all(type(each) is str for each in node.values):
        return list(marked_words(*show_both_ends(*node.values, width), "string")[side])
    if look_alike(*node.values):
        text, kind = show(value, width), " (not a string)" if value is None else f" ({a(value)})"
        return [(text, f"{value_role(value)} differs"), (kind if len(text + kind) <= width else "", "dim")]
    return [(show_ends(value, width), value_role(value))]


def _preview(container: Json, width: int, name: str = "") -> str:
    """Show as much of a closed container as fits, without the name that its row already has."""
    if width < _LEAST_PREVIEW:
        return ""
    text = ""
    is_pair = name and len(container) == 2
    for item in container:
        if isinstance(container, list):
            text += f", {label(item)}"
        elif (value := container[item]) != name:
            text += ", " if is_pair and isinstance(value, str) else f", {str(item)[:width]}: "
            text += show(value, max(width - len(text) + 3, 2))
        if len(text) > width + 2:
            break
    return clip(text[2:], width)
