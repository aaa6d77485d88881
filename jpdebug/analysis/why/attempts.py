"""The places that write WHAT, or might remove it, and what became of each."""

from collections.abc import Iterator, Sequence

from jpdebug.analysis.run import Run, result_of
from jpdebug.analysis.why.explanation import Answer, Attempt
from jpdebug.analysis.why.places import location_in, op_location
from jpdebug.analysis.why.query import Match, Query, Trail, names_of, trail_to
from jpdebug.analysis.why.stories import NodeStory, Write, rejected_ops
from jpdebug.case.request import Unapplied
from jpdebug.case.secrets import WithheldOp, marked
from jpdebug.elements.keys import NAME_KEYS, name_key
from jpdebug.engine.draft import find
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead, Section
from jpdebug.model import pointer
from jpdebug.model.effect import READ, REMOVED
from jpdebug.model.operation import Location, Operation, raw_op
from jpdebug.model.values import ABSENT, CONTAINERS, MASK, HiddenString, Json, Path, at, children, equal, holds_hidden
from jpdebug.model.words import typo_for
from jpdebug.text.patch import is_op

_MOST_REMOVES = 100
_ADDRESS = {("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")}
"""The members by which a merge patch says which object it is for."""


def lost_writes(case: int, run: Run, story: NodeStory, *, is_answer: bool) -> Iterator[Attempt]:
    """Yield the writes of the expected value that a later step undid, or that are in a run with no result."""
    writes = [write for write in story.writes if write.kind == "set"]
    writers: list[Write | None] = [None] * len(writes)  # for each, the next that has another value
    for index in reversed(range(len(writes) - 1)):
        is_repeated = equal(writes[index].value, writes[index + 1].value) and not holds_hidden(writes[index].value)
        writers[index] = writers[index + 1] if is_repeated else writes[index + 1]
    for write, writer in zip(writes, writers, strict=True):
        if not write.is_expected and (is_answer or write is not writes[-1]):
            continue
        remover = next((number for number in story.removals if number > write.op), None)
        if not (writer or remover or result_of(run) is ABSENT):
            continue
        subject = story.seen, story.match.path
        attempt = Attempt("failed", write.location(run), case, write.op, write.value, subject=subject)
        attempt = attempt._replace(is_in_answer=is_answer)
        if writer and (remover is None or writer.op < remover):
            yield attempt._replace(reason="overwritten", by=writer.op, successor=writer.value)
        elif remover and story.successor is not ABSENT:
            yield attempt._replace(reason="overwritten", by=remover, successor=story.successor)
        elif remover:
            yield attempt._replace(reason="removed", by=remover)
        else:
            yield attempt._replace(by=run.failed_op)


def stray_writes(question: Query, case: int, run: Run, *, only_other_case: bool) -> Iterator[Attempt]:
    """Yield the ops that write something like WHAT: at another path, in another element, or in other letters."""
    timeline = run.timeline
    playhead = Playhead(timeline)
    lenient = question.in_any_case()
    rejected = rejected_ops(timeline)
    for step in timeline.steps[: timeline.applied]:
        target = step.target
        if target is None or target.kind in (READ, REMOVED) or step.number in rejected:
            continue
        if only_other_case and not question.may_be_in_other_case([target.path, target.names, target.new]):
            continue
        has_value = question.expected is not None and question.is_expected(target.new)
        if not (has_value or lenient.may_be_in([target.path, target.new])):
            continue
        taken = _taken_by(question, step, playhead.peek(step.number - 1)) if step.kind == "move" else []
        trail = trail_to(playhead.peek(step.number), target.path)
        matches = [match for match in lenient.candidates(trail, target.new) if lenient.is_met_by(match)]
        has_only_value = has_value and not matches
        if has_only_value and trail and _may_be_meant(question, trail):
            matches = [Match(trail[:-1] if trail[-1][0] == "value" else trail)]
        for match in matches:
            exact = question.candidate(match.trail)
            if exact and question.is_asked(exact):
                continue
            inside = match.path[len(target.path) :]
            is_carried = step.kind == "move" and (inside or step.stays_in_array)
            if is_carried and inside not in taken:
                continue  # Another step wrote it.
            where = op_location(run, step.number, (*match.path, *match.inner)[len(target.path) :])
            subject = step.number, match.path
            attempt = Attempt("elsewhere", where, case, step.number, match.value, subject=subject)
            if lenient.candidate(match.trail) and lenient.is_asked(match):
                yield attempt._replace(variant="other-case")
            elif not only_other_case:
                yield attempt._replace(variant="moved" if inside in taken else "")


def _taken_by(question: Query, move: Step, before: Json) -> list[Path]:
    """List where WHAT is inside the node that a move is about to take."""
    path = move.effects[0].path
    matches = question.candidates(trail_to(before, path), at(before, *path))
    return [match.path[len(path) :] for match in matches if question.is_asked(match)]


def _may_be_meant(question: Query, trail: Trail) -> bool:
    """Tell whether a place that gets the expected value is another item's value, or a misspelling of WHAT."""
    key = trail[-1][0]
    if key == "value":
        return len(trail) > 1 and isinstance(trail[-2][0], int)
    return type(key) is str and typo_for(key, [question.last_part]) is not None


def _written_by(question: Query, op: Operation, document: Json) -> Match | None:
    """Find WHAT in an op that did not run. The document, if there is one, names the elements on its path."""
    text, value = op.text("path"), op.member("value")
    if text is None or isinstance(op, WithheldOp) or op.text("op") == "test":
        return None
    tokens = pointer.split(text if text.startswith("/") or not text else "/" + text)
    indexes = [-1 if token == "-" else pointer.parse_index(token) for token in tokens]
    trail = trail_to(document, tuple(token if i is None else i for token, i in zip(tokens, indexes, strict=True)))
    if trail and value is not ABSENT:
        trail = (*trail[:-1], (trail[-1][0], value))
    if len(trail) > 1 and trail[-1][0] == "value" and isinstance(trail[-2][0], int):
        index, item = trail[-2]
        if item is ABSENT and question.expected is not None and question.is_expected(value):
            return Match(trail)
        if isinstance(item, dict) and value is not ABSENT:
            trail = (*trail[:-2], (index, item | {"value": value}))
    matches = list(question.candidates(trail, trail[-1][1] if trail else value))
    for depth in range(1, len(trail)):
        above = question.candidate(trail[:depth])
        if above and question.is_asked(above):
            matches.append(above)
    return next((match for match in matches if _may_be_asked(question, match)), None)


def _may_be_asked(question: Query, match: Match) -> bool:
    """Tell whether a match in a patch has the expected value, and lies where WHAT does as far as one can tell."""
    is_unnamed = any(isinstance(key, int) and node is ABSENT for key, node in match.trail)
    return question.is_met_by(match) and (is_unnamed or question.is_asked(match))


def idle_ops(question: Query, case: int, run: Run) -> Iterator[Attempt]:
    """Yield the ops that mention WHAT, and that failed, never ran or were dropped."""
    timeline, rejected = run.timeline, rejected_ops(run.timeline)
    playhead = Playhead(timeline)
    for number in sorted({*range(timeline.applied + 1, len(timeline.ops) + 1), *rejected, *run.struck, *run.skipped}):
        op = timeline.ops[number - 1]
        if not (match := _written_by(question, op, playhead.peek(number - 1))):
            continue
        value = ABSENT if op.member("value") is ABSENT else match.value
        attempt = Attempt("failed", op_location(run, number), case, number, value)
        if number in run.struck:
            yield attempt._replace(reason="ignored", clause=f"is ignored: {run.struck[number]}")
        elif number in run.skipped:
            yield attempt._replace(reason="ignored", clause="is skipped")
        else:
            failed = rejected.get(number, run.failed_op)
            yield attempt._replace(by=None if failed == number else failed)


def _merges(run: Run) -> Iterator[tuple[Section, Json]]:
    """Yield the section of each merge patch that has a file, and its value with Secrets marked."""
    for section in run.timeline.sections:
        if section.stage.value is not ABSENT and section.stage.patch and not section.stage.message:
            yield section, marked(run.case, Operation(raw_op("add", "", section.stage.value))).member("value")


def _location_in_merge(section: Section, path: Path) -> Location:
    stage = section.stage
    assert stage.patch
    return location_in(stage.patch.parsed, stage.site.document, (*stage.site.path, *path))


def silent_merges(question: Query, case: int, run: Run, stories: Sequence[NodeStory]) -> Iterator[Attempt]:
    """Yield the lines of merge patches that write WHAT but gave no op, if their value is not in the result."""
    timeline, merges = run.timeline, list(_merges(run))
    by_names = {story.names: story for story in reversed(stories)} if merges else {}
    for section, value in merges:
        last = section.numbers.stop - 1
        merged = None
        for match in question.matches_in(value):
            if match.value is None and question.expected is None and match.names not in by_names:
                yield Attempt("ignored", _location_in_merge(section, match.path), case, variant="null")
            if match.value is None or isinstance(match.value, CONTAINERS) or match.path in _ADDRESS:
                continue
            if not question.is_met_by(match) or any(str(key).startswith("$") for key in match.path):
                continue
            story = by_names.get(match.names)
            if story and any(write.op in section.numbers for write in story.writes):
                continue
            where = _location_in_merge(section, (*match.path, *match.inner))
            merged = merged or _NamedNodes(timeline.after(last))
            if last > timeline.applied:
                yield Attempt("failed", where, case, None, match.value, run.failed_op)
            elif not _is_merged(match, merged):
                yield Attempt("ignored", where, case, None, match.value, variant="not-merged")
            elif story:  # it repeated the value that was there, and shares that value's fate
                earlier = max((write.op for write in story.writes if write.op <= last), default=None)
                for lost in lost_writes(case, run, story, is_answer=False):
                    if lost.op == earlier and (lost.by or 0) > last and equal(lost.value, match.value):
                        yield lost._replace(where=where, op=None)


def _is_merged(match: Match, document: "_NamedNodes") -> bool:
    """Tell whether a document may have a node of a merge patch. Where names do not lead to one node, it may."""
    path = document.path(match.names)
    if None in match.names or len(path) == len(match.path):
        return True
    return isinstance(match.path[len(path)], int)


def names_an_item(match: Match) -> bool:
    """Tell whether a node is what its list's item goes by, such as the name or the port, and so stands for the item."""
    return len(match.trail) > 1 and isinstance(match.trail[-2][0], int) and match.trail[-1][0] in NAME_KEYS


def missed_removals(answer: Answer, run: Run) -> Iterator[Attempt]:
    """Yield what may have been meant to remove an answer: a remove in its list, or a merge patch without it."""
    match, identity, timeline = answer.match, answer.identity, run.timeline
    depth = len(identity)
    stands_for_item = match.is_by_value or names_an_item(match)
    if stands_for_item and depth > 1 and isinstance(identity[-2], int):
        depth -= 1
    since = answer.writes[-1].op if answer.writes else 0
    if isinstance(identity[depth - 1], int):
        playhead = Playhead(timeline)
        removes = [(step, step.target) for step in timeline.steps if step.kind == "remove" and step.target]
        in_list = [(step, target) for step, target in removes if target.identity[:-1] == identity[: depth - 1]]
        if len(in_list) > _MOST_REMOVES:
            in_list = []  # Among so many, no single one is a likely miss.
        for step, target in in_list:
            if step.number in answer.removals:
                continue
            before = playhead.peek(step.number - 1)
            if timeline.section_of(step.number).stage.type == "json" and find(before, identity)[1] is not ABSENT:
                attempt = Attempt("elsewhere", op_location(run, step.number), answer.case, step.number)
                yield attempt._replace(variant="other-removed", subject=(step.number - 1, target.path))
    elif depth < 2 or any(isinstance(child, CONTAINERS) for _, child in children(match.trail[depth - 2][1])):
        return  # Nearly every merge patch leaves out some member of `spec`, with no wish to remove it.
    for section, value in _merges(run):
        path = _NamedNodes(value).path(match.names[:depth])
        if len(path) == depth - 1 and section.numbers.start > since and isinstance(at(value, *path), CONTAINERS):
            yield Attempt("ignored", _location_in_merge(section, path), answer.case, variant="left-out")


class _NamedNodes:
    """Finds the nodes of a value by their names. It reads the names in each list only once."""

    def __init__(self, value: Json) -> None:
        self._value = value
        self._indexes: dict[Path, dict[str | None, int]] = {}

    def path(self, names: Sequence[str | None]) -> Path:
        """Follow names as far as the value has them. In a list, None stands for the first item."""
        value, path = self._value, Path()
        for name in names:
            key: str | int | None = name
            if isinstance(value, list):
                if path not in self._indexes:
                    items = reversed(list(enumerate(value)))
                    self._indexes[path] = {each: index for index, item in items for each in (None, *names_of(item))}
                key = self._indexes[path].get(name)
            if key is None or at(value, key) is ABSENT:
                break
            value, path = value[key], (*path, key)
        return path


def unapplied_writes(question: Query, unapplied: Unapplied) -> Iterator[Attempt]:
    """Yield the places that write WHAT in a patch that is on no timeline."""
    patch = unapplied.patch
    found: list[tuple[Location, Json]] = []
    if any(is_op(op.raw) for op in patch.ops):
        for op in patch.ops:
            if unapplied.may_hold_secrets and op.member("value") is not ABSENT:
                op = op.rewritten(op.changed("value", _without_values(op.member("value"))))
            if match := _written_by(question, op, ABSENT):
                found.append((Location(op.file, op.line), match.value))
    else:
        for number, document in enumerate(patch.parsed.values):
            value = _without_values(document) if unapplied.may_hold_secrets else document
            for match in filter(question.is_met_by, question.matches_in(value)):
                found.append((location_in(patch.parsed, number, (*match.path, *match.inner)), match.value))
    for where, value in found:
        yield Attempt(unapplied.reason, where, value=value, clause=unapplied.message, entry=unapplied.where)


def _without_values(value: Json) -> Json:
    """Keep only the keys and the names of elements. A key with no value goes too, as a value may have run into it."""
    if isinstance(value, dict):
        return {key: _without_values(child) for key, child in value.items() if child not in (None, "")}
    if not isinstance(value, list):
        return HiddenString(MASK)
    items = [_without_values(item) for item in value]
    for item, written in zip(items, value, strict=True):
        if name_key(written) == "name":
            item["name"] = written["name"]
    return items
