"""From a node that is pointed at, and a line of text, to ops in a patch."""

import re
from collections.abc import Sequence
from typing import Literal

from jpdebug.analysis.fix.rebase import rebased
from jpdebug.analysis.history import Anchor, identities
from jpdebug.analysis.run import Run, followed, masked_run
from jpdebug.case.case import Case
from jpdebug.elements.guards import Guards
from jpdebug.elements.tracker import index_after_removal
from jpdebug.engine.dialects import Quirk
from jpdebug.engine.draft import find, identify
from jpdebug.engine.timeline import Section, Timeline
from jpdebug.model import pointer
from jpdebug.model.errors import InputError
from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.operation import raw_op
from jpdebug.model.schema import Shape, metadata_shape, shape_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, children, holds_hidden
from jpdebug.model.words import short
from jpdebug.text.edits import begun, rewrite
from jpdebug.text.json_reader import Span
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source
from jpdebug.text.writer import one_line

Verb = Literal["remove", "replace", "add", "move"]

_JSON_WORD = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_KEY = re.compile(r"""(?:"([^"]*)"|'([^']*)'|([^\s"'{\[][^\s]*?))\s*:(?:\s+|$)""")
"""A key in double quotes, in single quotes or bare, and the colon after it."""


class OpWriter:
    """Writes an op about one node, at one place in one patch.

    Its run is masked even while Secrets are revealed, since that is how a guard knows what it must not hold.
    """

    def __init__(self, run: Run, case: Case, section: Section, after: int, path: Path) -> None:
        self._timeline, self._case, self._section = run.onward, case, section
        assert section.stage.patch
        self.patch, self.after, self.path = section.stage.patch, after, path
        self._document = run.timeline.after(after)
        self._shape = shape_of(self._document)
        if self._shape is None and is_kubernetes_object(self._document):
            self._shape = metadata_shape()

    @property
    def spelling(self) -> str:
        """Return the node's value as it would be typed."""
        value = at(self._document, *self.path)
        if holds_hidden(value):
            return ""
        if not isinstance(value, str) or not value.isprintable():
            return one_line(value)
        needs_quotes = value[:1] in "\"'[{=" or value != value.strip()
        return one_line(value) if needs_quotes else value

    def question(self, verb: Verb) -> str:
        """Return the prompt that asks for the rest of an op."""
        name, holder = short(self.path), at(self._document, *self._holder)
        if verb == "add":
            if isinstance(holder, list):
                return "Append:" if self._holder == self.path else "Insert after it:"
            return "Add (key: value):"
        if verb == "move":
            is_element = bool(self.path) and isinstance(self.path[-1], int)
            return "Move to index, or /pointer:" if is_element else "Move to name, or /pointer:"
        return f"Replace {name.rpartition('/')[2]} with:"

    @property
    def _holder(self) -> Path:
        return self.path if isinstance(at(self._document, *self.path), CONTAINERS) else self.path[:-1]

    def ops(self, verb: Verb, text: str = "") -> list[Json]:
        """Return the op, after its guards and any parent that it needs."""
        if not self.path and verb in ("remove", "move"):
            raise InputError(f"an op cannot {verb} the whole document")
        here = pointer.join(self.path)
        if verb == "remove":
            raws = [raw_op("remove", here)]
        elif verb == "replace":
            raws = [raw_op("replace", here, self._value(text, self.path))]
        elif verb == "add":
            raws = [self._adding(text)]
        else:
            raws = self._moving(text.strip())
        guards = Guards(self._section.dialect)
        for step in self._timeline.steps[self._section.numbers.start - 1 : self.after]:
            guards.note(step)
        return guards.around(raws, self._document, self.after + 1)

    def _shape_at(self, path: Path) -> Shape | None:
        return self._shape and self._shape.at(*path)

    def _value(self, text: str, path: Path) -> Json:
        return typed_value(text, self._shape_at(path), at(self._document, *path))

    def _adding(self, text: str) -> Json:
        path, holder = self._holder, at(self._document, *self._holder)
        if isinstance(holder, list):
            index = len(holder) if path == self.path else int(self.path[-1]) + 1
            value = self._value(text, (*path, max(index - 1, 0)))
            return raw_op("add", pointer.join((*path, "-" if index == len(holder) else index)), value)
        if not isinstance(holder, dict):
            raise InputError("you can add only to an object or a list; press r to replace this value")
        while (keyed := _typed_key(text)) and self._takes_keys(path):
            path, text = (*path, keyed[0]), keyed[1]
        if path == self._holder:
            raise InputError("type a key, a colon, a space and a value; a: b: 1 adds b inside a")
        old, shape = at(self._document, *path), self._shape_at(path)
        is_list = isinstance(old, list) or bool(shape and shape.type == "array")
        is_item = is_list and not text.startswith("[")
        value = self._value(text, (*path, 0) if is_item else path)
        if is_item and isinstance(old, list):
            return raw_op("add", pointer.join((*path, "-")), value)
        if old is not ABSENT and old is not None:
            raise InputError(f"{short(path)} is there already; r replaces it")
        return self._creating(path, [value] if is_item else value)

    def _takes_keys(self, path: Path) -> bool:
        node = at(self._document, *path)
        return isinstance(node, dict) or (node in (ABSENT, None) and not _holds_string(self._shape_at(path), node))

    def _creating(self, path: Sequence[str | int], value: Json) -> Json:
        """Return an add at the first place that is missing, which brings the parents with it."""
        # kustomize keeps its own notes in the annotations, which a whole new map would wipe.
        has_annotations = Quirk.HIDDEN_ANNOTATIONS in self._section.dialect.quirks
        while len(path) > 1 and at(self._document, *path[:-1]) in (ABSENT, None):
            if has_annotations and tuple(path[:-1]) == ("metadata", "annotations"):
                break
            path, value = path[:-1], [value] if path[-1] == "-" else {path[-1]: value}
        return raw_op("add", pointer.join(path), value)

    def _moving(self, text: str) -> list[Json]:
        parent, siblings = self.path[:-1], at(self._document, *self.path[:-1])
        if not text or (text[0] == "/" and not pointer.is_valid(text)):
            raise InputError("type where it goes; in a pointer, ~ is written ~0")
        tokens = pointer.split(text) if text[0] == "/" else [*map(str, parent), text]
        reached, holder = pointer.reach(self._document, tokens[:-1])
        target, missing = (*reached, *tokens[len(reached) :]), tokens[len(reached) : -1]
        if target[: len(self.path)] == self.path or pointer.join(target) == pointer.join(self.path):
            raise InputError("it cannot move to itself, or into itself")
        if isinstance(holder, list):
            last = len(holder) - 1 if holder is siblings else len(holder)
            index = pointer.parse_index(tokens[len(reached)])
            is_in_range = tokens[-1] == "-" or (index is not None and index <= last)
            if missing or not is_in_range:
                raise InputError(f"{short(reached)} takes an index from 0 to {last}, or - for the end")
        elif not isinstance(holder, dict):
            raise InputError(f"{short(reached)} is not an object or a list")
        elif not missing and tokens[-1] in holder:
            raise InputError(f"{short(target)} is there already; d removes it")
        parents = []
        if missing:
            empty: Json = [] if tokens[-1] == "-" else {}
            parents.append(self._creating(target[:-1], empty))
        depth, counted = len(parent), list(target)
        if isinstance(siblings, list) and len(reached) > depth and reached[:depth] == parent:
            counted[depth] = index_after_removal(int(reached[depth]), int(self.path[-1]))
        move = {"op": "move", "from": pointer.join(self.path), "path": pointer.join(counted)}
        return [*parents, move]

    def written(self, raws: Sequence[Json]) -> tuple[Case, list[int]]:
        """Return the case with these ops in its text, and the numbers of the later ops that were repointed."""
        timeline, case, numbers = self._timeline, self._case, self._section.numbers
        edits = dict(rebased(timeline, self.after, raws, self._section.dialect))
        repointed = list(edits)
        if self.after in numbers:
            edits[self.after] = [timeline.ops[self.after - 1].raw, *raws]
        elif numbers:
            edits[numbers.start] = [*raws, *edits.get(numbers.start, [timeline.ops[numbers.start - 1].raw])]
        groups = {(timeline.ops[n - 1].origin, timeline.ops[n - 1].position): own for n, own in edits.items()}
        revised = {} if numbers else {self.patch: begun(self.patch, raws)}
        for patch in (patch for patch in case.patches if any(origin is patch for origin, _ in groups)):
            ops = [op.rewritten(raw) for op in patch.ops for raw in groups.get((patch, op.position), [op.raw])]
            revised[patch] = rewrite(patch, ops, as_list=True)
        return case.with_revised(revised), repointed


def writer_at(run: Run, case: Case, anchor: Anchor) -> OpWriter:
    """Return a writer for an op that follows the anchor's step, or else the overlay's patches.

    `run` is the masked run of `case`.
    """
    if not case.source.takes_new_ops:
        raise InputError("ops cannot be added to a capture, or under a controller")
    after, path = anchor.step, _path(run.timeline, anchor)
    sections = [each for each in run.timeline.sections if _has_room(each, after, case)]
    if sections:
        return OpWriter(run, case, sections[0], after, path)
    old = run.timeline
    case, patch = case.source.with_entry(case)
    run = masked_run(case, seekable=True)
    section = next(each for each in run.timeline.sections if each.stage.patch is patch)
    if (end := section.numbers.stop - 1) > run.timeline.applied:
        raise InputError(f"the build stops at op {run.timeline.applied + 1}, before the overlay's last patch")
    after = min(followed([after], old.ops, run.timeline.ops), default=min(after, run.timeline.applied))
    document = run.timeline.after(after)
    if at(document, *path) is ABSENT:
        raise InputError(f"{short(path)} is not there when the overlay's patches run")
    trail = identities(run.timeline, Anchor(after, identify(document, path)))
    found, node = find(run.timeline.after(end), trail[end])
    if node is ABSENT:
        raise InputError(f"{short(path)} is not there when the overlay's patches run; w tells its history")
    return OpWriter(run, case, section, end, found)


def _path(timeline: Timeline, anchor: Anchor) -> Path:
    path, node = find(timeline.after(anchor.step), anchor.identity)
    if node is ABSENT:
        raise InputError(f"that is gone after op {anchor.step}; step back to where it is still there")
    return path


def _has_room(section: Section, after: int, case: Case) -> bool:
    """Tell whether a section is a JSON patch of the user's own, into which an op can go after so many ops."""
    stage, numbers = section.stage, section.numbers
    if stage.type != "json" or not stage.patch or not numbers.start - 1 <= after < numbers.stop:
        return False
    return case.source.owns(case, stage.patch)


def _holds_string(shape: Shape | None, like: Json) -> bool:
    """Tell whether a place holds a string: by the schema, or else by what is there or beside it."""
    if shape and shape.type != "any":
        return shape.type in ("string", "byte", "time")
    return isinstance(like, str)


def typed_value(text: str, shape: Shape | None = None, like: Json = ABSENT) -> Json:
    """Read a value that the user typed.

    Where a string belongs, 1.10 and true stay text, unless = comes first. `no` and 010 are text everywhere.
    """
    if "\n" in text.strip() and (_holds_string(shape, like) or text.lstrip()[0] not in "[{"):
        return text  # pasted lines
    text = text.strip()
    if text.startswith("=") and _JSON_WORD.fullmatch(text[1:]):
        return typed_value(text[1:])
    if not text:
        raise InputError('type a value; "" is the empty string')
    is_container = text[0] in "[{" and not (shape and _holds_string(shape, like))
    if not is_container and text[0] not in "\"'":
        return _word(text, shape, like)
    parsed = Parsed(Source.of_text("the value", f"value: {text}"), spans_wanted=True)
    return _reread(parsed.values[0]["value"], parsed.span(0, ("value",)), parsed.source.text, shape, like)


def _word(text: str, shape: Shape | None, like: Json) -> Json:
    if _holds_string(shape, like) or not _JSON_WORD.fullmatch(text):
        return text
    return Parsed(Source.of_text("the value", text)).values[0]


def _reread(value: Json, span: Span, text: str, shape: Shape | None, like: Json) -> Json:
    """Return a parsed value with each unquoted scalar read as if it had been typed alone."""
    if not isinstance(value, CONTAINERS):
        return _word(text[span.start : span.end], shape, like) if span.is_plain and span.end > span.start else value
    read = {
        key: _reread(child, span.descend((key,)), text, shape and shape.at(key), at(like, key))
        for key, child in children(value)
    }
    return read if isinstance(value, dict) else list(read.values())


def _typed_key(text: str) -> tuple[str, str] | None:
    """Split `key: rest` into the key and the rest."""
    match = _KEY.match(text.lstrip())
    return (match[match.lastindex or 0], match.string[match.end() :]) if match else None
