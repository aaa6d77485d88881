from collections.abc import Iterator

from jpdebug.elements.keys import label
from jpdebug.engine.step import Step
from jpdebug.model import pointer
from jpdebug.model.effect import REMOVED, maker
from jpdebug.model.finding import Edits, Finding, Fix, Meant
from jpdebug.model.operation import raw_op
from jpdebug.model.values import ABSENT, Json, at
from jpdebug.model.words import capitalised, op_numbers, short
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.failed_op import FailedOp
from jpdebug.rules.support.intent import weigh
from jpdebug.rules.support.reindex import Rereading
from jpdebug.rules.support.shifts import Address, Frame, Frames

_MOST_PER_ARRAY = 10
_MOST_CAUSES = 8
_VERBS = {"remove": "removes", "replace": "replaces", "test": "tests", "move": "moves", "copy": "copies"}


def check(evidence: Evidence) -> Iterator[Finding]:
    for frame in evidence.once(Frames).shifted():
        weighed = weigh(frame)
        doubts = [use for use, reading in weighed if reading == "doubtful"]
        if doubts:
            found = [_finding(frame, use, _reread(frame)) for use in doubts[:_MOST_PER_ARRAY]]
            if len(doubts) > len(found):
                more = len(doubts) - len(found)
                found[-1] = found[-1].with_sentence(f"The same goes for {more:,} later ops on this array.")
            yield from found
        elif noted := next((use for use, _ in weighed), None):
            yield _note(frame, noted)


def _reread(frame: Frame) -> Edits:
    if frame.reread is None:
        frame.reread = Rereading(frame).edits()
    return frame.reread


def _deed(frame: Frame, use: Address) -> str:
    step = use.step
    verb = _VERBS.get(step.kind, "overwrites")
    if use.rest and use.member == "path" and step.kind in ("add", "move", "copy"):
        arrived = step.effects[-1]
        verb = f"puts {label(arrived.new) if arrived.index is not None else arrived.path[-1]} into"
    elif use.rest:
        verb = f"{verb} {short(use.rest).lstrip('/')} of"
    return f"op {step.number} {verb} {label(frame.value(use.element or 0))}"


def _note(frame: Frame, use: Address) -> Finding:
    step, element = use.step, use.element or 0
    if (made_by := maker(element)) is None:
        numbers = [cause.number for cause in frame.whereabouts(element, step)[1]] or [step.number]
        told = f"which {op_numbers(numbers)} shifted from index {element} to {use.position}."
    else:
        numbers, first = [made_by], at(frame.elements, use.position)
        before = "" if first is ABSENT else f"; index {use.position} was {label(first)} before"
        told = f"which op {made_by} put there{before}."
    return Finding(step.number, f"{_deed(frame, use)}, {told}", caused_by=numbers[-_MOST_CAUSES:], severity="note")


def _finding(frame: Frame, use: Address, edits: Edits) -> Finding:
    step, meant = use.step, frame.elements[use.position]
    story, numbers = _story(frame, use.position, step)
    message = f"{_deed(frame, use)}, but index {use.position} was {label(meant)} {frame.moment}. {story}"
    fix = _fix(label(meant), step, use.member, edits, " If not, confirm it with a test op.")
    if not numbers:
        return Finding(step.number, message, fix=_copy_then_remove(step, meant))
    now = frame.whereabouts(use.position, step)[0]
    array = step.effects[0 if use.member == "from" else -1].path[: use.depth] if step.effects else None
    marked = None if now is None or array is None else Meant((*array, now), use.position)
    return Finding(step.number, message, caused_by=numbers, fix=fix, meant=marked)


def _story(frame: Frame, element: int, step: Step) -> tuple[str, list[int]]:
    """What became of one of the first elements, and the ops behind that."""
    name = label(frame.elements[element])
    index, causes = frame.whereabouts(element, step)
    numbers = [cause.number for cause in causes]
    if not causes:
        return f"A move takes its value out first, and {name} has shifted by the time that it arrives.", []
    last = causes[-1]
    if index is None:
        return f"Op {last.number} {'moved away' if last.kind == 'move' else 'removed'} {name}.", [last.number]
    if len(causes) > 1:
        return f"{capitalised(op_numbers(numbers))} shifted {name} to index {index}.", numbers[-_MOST_CAUSES:]
    effect = frame.resize_by(last)
    did = "moved" if last.kind == "move" else "removed" if effect.kind == REMOVED else "inserted"
    what = label(effect.old if effect.kind == REMOVED else effect.new)
    if frame.element(effect.identity[-1]) == element:
        return f"Op {last.number} moved {name} to index {index}.", numbers
    return f"Op {last.number} {did} {what}, so {name} is now at index {index}.", numbers


def _fix(name: str, step: Step, member: str, edits: Edits, otherwise: str = "") -> Fix | None:
    if step.number not in edits:
        return None
    *guards, raw = edits[step.number]
    old, new = pointer.split(step.op.raw[member]), pointer.split(raw[member])
    changed = next((depth for depth, pair in enumerate(zip(old, new, strict=True)) if pair[0] != pair[1]), len(new) - 1)
    place = pointer.join(new[max(changed - 1, 0) :])[changed > 0 :]
    advice = f"If you meant {name}, {raw['op']} {'from ' * (member == 'from')}{place}"
    advice += ", behind a test" * bool(guards)
    advice += f", and renumber {op_numbers(others)} too." if (others := _others(edits, step.number)) else "."
    return Fix(advice + otherwise, edits, replayed=True)


def _copy_then_remove(step: Step, meant: Json) -> Fix:
    """For a move that shifts its own target. Renumbering could make the source a prefix of the target."""
    ops = [step.op.changed("op", "copy"), raw_op("remove", step.op.raw["from"])]
    return Fix(f"If you meant {label(meant)}, copy first and then remove.", {step.number: ops})


def _others(edits: Edits, number: int) -> list[int]:
    return sorted(other for other in edits if other != number)


def diagnose(failed: FailedOp) -> Finding | None:
    evidence, failure, step = failed.evidence, failed.failure, failed.step
    path = (*failure.path, pointer.parse_index(failure.token)) if failure.kind == "past-end" else failure.path
    for depth, index in reversed(list(enumerate(path))):
        array = failure.identity[:depth]
        if not isinstance(index, int) or (array not in evidence.resizes and step.kind != "move"):
            continue
        frame, past_end = evidence.once(Frames).around(array, step), depth == len(failure.path)
        meant = at(frame.elements, index)
        if meant is ABSENT or (not past_end and frame.element(failure.identity[depth]) == index):
            continue
        if past_end and failed.creates and failure.at_last_token:
            continue  # a place to insert at is not an element
        edits = _reread(frame)
        now, causes = frame.whereabouts(index, step)
        if not causes:
            if failure.member != "path" or step.kind != "move":
                continue
            own = _copy_then_remove(step, meant)
            if not evidence.replays(own.edits):
                continue
            story, _ = _story(frame, index, step)
            return failed.finding(f"{short(failed.tokens[: depth + 1])} is no longer {label(meant)}. {story}", own)
        if step.number not in edits and now is not None:
            moved = failed.first_that_works([[*failed.tokens[:depth], now, *failed.tokens[depth + 1 :]]])
            edits = {step.number: [failed.repointed(moved)]} if moved else {}
        if step.number not in edits and not past_end:
            continue
        story, numbers = _story(frame, index, step)
        place = failed.place((*failure.path[:depth], index))
        if past_end:
            cause = f"{place} is past the end. {story}"
        else:
            found = label(frame.value(frame.element(failure.identity[depth])))
            cause = f"{place} is {found} by now, but was {label(meant)} {frame.moment}. {story}"
        fix = _fix(label(meant), step, failure.member, edits)
        if fix is None and now is None and failed.kind == "remove":
            fix = failed.drop(f"If you meant {label(meant)}")
        finding = failed.finding(cause, fix, numbers, "gone" if now is None else "shifted")
        return finding if now is None else finding._replace(meant=Meant((*failure.path[:depth], now), index))
    return None


RULE = Rule(
    "index-shift",
    "warning",
    "An index finds another element than it held in the original, because an earlier op shifted the array.",
    """An index is a position, not an element. A remove, insert or move renumbers everything after it, and each op sees
    the array as it is by then. Work from the highest index down, or put a test on the element before the op.

    This is only a note where the patch shows that its author counted the shifts: an index is removed twice or lies
    beyond the original, an element is addressed where a move put it, the op makes no sense on the original's element,
    or a differ plainly wrote the patch. A test on the element, or a comment on the op that names it, settles the
    question. It is an error where the op fails.

    Indexes are compared with the array as the op's author could see it. Separate files, and the patches of one
    kustomization, may all have been written for the same start. Each message of a stream follows the last.""",
    Example(
        '{"pods": ["web", "db", "cache", "cron"]}',
        "- {op: remove, path: /pods/1}\n- {op: remove, path: /pods/2}",
        quiet="- {op: remove, path: /pods/2}\n- {op: remove, path: /pods/1}",
        fixed='{"pods": ["web", "cron"]}',
    ),
    check,
    diagnose,
    guesses=True,
)
