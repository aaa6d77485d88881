"""What ops do, in the words that the app and the reports share."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from jpdebug.analysis.run import Run
from jpdebug.case.secrets import WithheldOp
from jpdebug.elements.keys import label, natural_name
from jpdebug.engine.draft import find
from jpdebug.engine.stage import Stage
from jpdebug.engine.step import Step
from jpdebug.model import pointer
from jpdebug.model.effect import CREATED, INSERTED, OVERWRITTEN, PADDED, READ, REMOVED, Effect, Shift
from jpdebug.model.operation import KINDS, Operation
from jpdebug.model.strings import are_texts, shared_length
from jpdebug.model.values import ABSENT, CONTAINERS, Hidden, Json, Path, at
from jpdebug.model.words import (
    by_name,
    count,
    look_alike,
    short,
    show,
    show_both,
    show_both_ends,
    typed,
    where,
    where_parent,
)
from jpdebug.view.alignment import replaces_an_element
from jpdebug.view.lines import Line

_MOST_NAMED = 6


def status_of(run: Run, number: int) -> str:
    """Say what became of an op: applied, failed, unknown, skipped, dropped or not run."""
    step = run.timeline.step(number)
    if step is None:
        return "not run"
    if step.failure:
        return "unknown" if step.failure.kind == "unknown" else "failed"
    if number in run.timeline.skipped:
        return "dropped" if not run.case.source.has_written_ops and number in run.struck else "skipped"
    if run.case.source.has_messages and not step.kind:
        return "not run"
    return "applied"


def stage_title(stage: Stage) -> str:
    kind = {"merge": "merge patch", "strategic": "strategic merge patch"}.get(stage.type)
    name = f"{stage.name}: {stage.message.title}" if stage.message else stage.name
    return f"{name} ({kind})" if kind else name


def written(op: Operation, *, full: bool = False, effects: Sequence[Effect] = ()) -> Line:
    """Show an op as its author wrote it. Given its `effects`, name the elements that its paths go through."""
    kind, path, source = op.text("op"), op.text("path"), op.text("from")
    if kind is None or path is None:
        return [("(not an op)" if isinstance(op, WithheldOp) else show(op.raw, 200), "dim")]
    is_whole = full or len(path) + len(source or "") < 14

    def place(text: str, end: int) -> str:
        if is_whole or not text.startswith("/"):
            return text or '""'
        return by_name(pointer.split(text), effects[end].names if effects else ())

    line: Line = [(f"{kind:<7} ", f"op-{kind}" if kind in KINDS else "error")]
    if source is not None and kind in ("move", "copy"):
        parent, _, last = path.rpartition("/")
        is_sibling = not is_whole and last and parent == pointer.parent(source)
        line += [(place(source, 0), ""), (" → ", "dim"), (last if is_sibling else place(path, -1), "")]
    else:
        line.append((place(path, -1), ""))
    if (value := op.member("value")) is not ABSENT and kind not in ("remove", "move", "copy"):
        line.append((" " + (show(value, 80) if full else label(value)), value_role(value)))
    return line


def value_role(value: Json) -> str:
    """Return the style in which a value is shown."""
    if isinstance(value, CONTAINERS):
        return "name" if natural_name(value) else "dim"
    if isinstance(value, str):
        return "string"
    return "literal" if value is None or isinstance(value, bool) else "number"


def summary(op: Operation, step: Step | None) -> Line:
    """Show an op on one short line, with the element that it found."""
    if step is None or step.target is None or step.op is not op:
        return written(op)
    return list(_summary(step))


@lru_cache(128)  # a step redraws the same rows of the op list
def _summary(step: Step) -> Line:
    op, effect = step.op, step.effects[-1]
    line = written(op, effects=step.effects)
    if step.kind == "remove" or step.source:
        value = step.effects[0].old
        return [*line, (" " + label(value), value_role(value))]
    if effect.kind == OVERWRITTEN and op.member("value") is not ABSENT and not isinstance(effect.old, CONTAINERS):
        if isinstance(effect.new, CONTAINERS):
            return [*line[:-1], (f" {show(effect.old, 20)} →", "dim"), line[-1]]
        if _is_unchanged(effect.old, effect.new):
            return [*line[:-1], (f" stays {show(effect.new, 24)}", "dim")]
        old, new = show_both_ends(effect.old, effect.new, 24)
        return [*line[:-1], (f" {old} →", "dim"), (f" {new}", value_role(effect.new))]
    return line


def _is_unchanged(old: Json, new: Json) -> bool:
    return not isinstance(old, Hidden) and type(old) is type(new) and old == new


def sentence(step: Step) -> str:
    """Say what an op does. For a merge patch's op, also say why the merge does that."""
    reasons = getattr(step.op.origin, "reasons", None)
    reason = reasons[step.op.position] if reasons else ""
    return f"{_action(step)} ({reason})" if reason else _action(step)


def _action(step: Step) -> str:
    if not step.effects:
        return "changes nothing"
    effect, source = step.effects[-1], step.source
    if source:
        verb = "moves" if step.kind == "move" else "copies"
        lost = f", overwriting {label(effect.old)}" if effect.kind == OVERWRITTEN else ""
        start = short(source.path) if source.names == effect.names else where(source)
        return f"{verb} {label(source.old)} from {start} to {where(effect)}{lost}"
    if effect.kind == READ and step.kind == "move":
        return f"moves {where(effect)} onto itself"
    return ", then ".join(map(effect_sentence, step.effects))


def effect_sentence(effect: Effect) -> str:
    place = where(effect)
    if effect.kind == INSERTED:
        beside = "at the end" if effect.old is ABSENT else f"before {label(effect.old)}"
        return f"inserts {label(effect.new)} at {place}, {beside}"
    if effect.kind == CREATED:
        return f"creates {place} with the value {show(effect.new)}"
    if effect.kind == OVERWRITTEN:
        return _overwrite_sentence(effect, place)
    if effect.kind == REMOVED and effect.resizes:
        return f"removes {label(effect.old)} from {place}"
    if effect.kind == REMOVED:
        return f"removes {place}, which was {show(effect.old)}"
    if effect.kind == PADDED:
        return f"pads {where_parent(effect)} with {count(effect.new, 'null')}"
    return f"finds {show(effect.old)} at {place}, as expected"


def _overwrite_sentence(effect: Effect, place: str) -> str:
    old, new = effect.old, effect.new
    if replaces_an_element(effect):
        return f"replaces {label(old)} with {label(new)} at {place}"
    if look_alike(old, new):
        return f"changes {place} from {typed(old)} to {typed(new)}"
    before, after = show_both(old, new)
    if isinstance(old, CONTAINERS):
        return f"replaces all of {place}, which was {before}, with {after}"
    if isinstance(old, Hidden) or isinstance(new, Hidden):  # whether a Secret changed is not ours to tell
        return f"overwrites {place}, which was {before}, with {after}"
    if _is_unchanged(old, new):
        return f"sets {place} to {after}, which it already was"
    if are_texts(old, new):
        line = old.count("\n", 0, shared_length(old, new)) + 1
        return f"changes the text of {place}, starting in line {line:,}: {before} becomes {after}"
    return f"changes {place} from {before} to {after}"


def shifted(step: Step, shift: Shift, after: Json) -> Iterator[tuple[str, int]]:
    """Yield the label and the old index of a shift's first few elements. `after` is the document after the op."""
    array = find(after, shift.identity)[1] if step.source else at(after, *shift.array)
    return ((label(at(array, index + shift.by)), index) for index in islice(shift.indexes, _MOST_NAMED))


def shift_lines(step: Step, after: Json) -> list[Line]:
    lines = []
    for shift in step.shifts:
        named = ", ".join(
            [f"{name} from index {index} to {index + shift.by}" for name, index in shifted(step, shift, after)]
        )
        more = f", and {len(shift.indexes) - _MOST_NAMED:,} more" if len(shift.indexes) > _MOST_NAMED else ""
        lines.append([("shifts ", "shifted"), (named + more, "")])
    return lines


def step_lines(step: Step, after: Json) -> list[Line]:
    """Say what an op did, and what it shifted. `after` is the document after it."""
    shifts = shift_lines(step, after)
    first: Line = [(f"Op {step.number} ", "bold"), (f"{sentence(step)}.", "")]
    return [first, *([("It ", ""), *line, (".", "")] for line in shifts)]


def half_line(step: Step, half: int) -> Line:
    """Say what one half of a move did: 1 is its remove, and 2 is its add."""
    which, effect = ("first", step.effects[0]) if half == 1 else ("second", step.effects[-1])
    return [(f"The {which} half of op {step.number} ", "bold"), (f"{effect_sentence(effect)}.", "")]


def breadcrumb(document: Json, path: Path) -> Line:
    """Show a pointer with the name of each element along it."""
    line: Line = []
    for key in path:
        document = at(document, key)
        line.append(("/" + pointer.escape(str(key)), ""))
        if isinstance(key, int) and (name := natural_name(document)):
            line.append((f" ({name}) ", "name"))
    return line or [('"" (the whole document)', "dim")]
