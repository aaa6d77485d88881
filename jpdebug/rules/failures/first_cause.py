"""Finds the one cause of several failures. A suspect counts only if they apply in a replay in which it is mended."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from jpdebug.elements.keys import label
from jpdebug.elements.tracker import is_destination
from jpdebug.engine.stage import Message
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import OVERWRITTEN, REMOVED, Failure
from jpdebug.model.finding import Finding, edited
from jpdebug.model.operation import Operation, operations, raw_op
from jpdebug.model.values import ABSENT, Json, encode
from jpdebug.model.words import count, short, where
from jpdebug.rules.captures import sequence_gap
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.trials import Budget, Mend, Part, Trials
from jpdebug.stages.observed import Snapshot

_NEAREST = 3
"""How many suspects of one kind are tried."""
_WIPES = ("add-overwrites", "replace-wipes")
_LOOKS_AHEAD = 100
"""How far after a gap its message is looked for."""


class Suspect(NamedTuple):
    """What may be the cause of a failure, and the replay that would bear it out."""

    finding: Finding
    mend: Mend
    how: str
    """Completes `when replayed`."""
    stands_for: tuple[str, ...] = ()
    """The rules whose warning on the same op already says what happened."""
    opening: str = ""
    """Goes in front of the finding's message, to say where it happened."""


def with_causes_first(evidence: Evidence, found: list[Finding]) -> list[Finding]:
    """Put one error, on the cause, in the place of the errors that follow from it."""
    errors = {each.op: each for each in found if each.op and each.severity == "error" and _fails(evidence, each.op)}
    warnings = {(each.op, each.rule): each for each in found if each.severity == "warning"}
    budgets = Budget(len(evidence.timeline.ops)), Budget(len(evidence.timeline.ops))
    replaced: set[int] = set()
    causes = []
    for trials in _stretches(evidence):
        for suspect, numbers, is_alone in Search(evidence, trials, errors, budgets).causes():
            own = suspect.finding
            said = next((warnings[own.op, rule] for rule in suspect.stands_for if (own.op, rule) in warnings), own)
            replaced.update([id(said), *(id(errors[number]) for number in numbers if number in errors)])
            cause = said._replace(message=suspect.opening + said.message, fix=said.fix or own.fix)
            causes.append(_counted(evidence, cause, suspect.how, numbers, is_alone))
    return [each for each in found if id(each) not in replaced] + causes


def _fails(evidence: Evidence, number: int) -> bool:
    step = evidence.timeline.step(number)
    return bool(step and step.failure)


def _counted(evidence: Evidence, cause: Finding, how: str, numbers: list[int], is_alone: bool) -> Finding:
    later = [number for number in numbers if number != cause.op or cause.rule in (RULE.name, sequence_gap.RULE.name)]
    failures = count(len(later), "message" if evidence.case.source.has_messages else "op")
    verbs = "fails as a result, and applies" if len(later) == 1 else "fail as a result, and apply"
    rest = "" if is_alone else ", once the earlier causes are fixed too"
    cause = cause.with_sentence(f"{failures} {verbs} when replayed {how}{rest}.")
    return cause._replace(severity="error", consequences=[number for number in later if number != cause.op])


def _stretches(evidence: Evidence) -> Iterator[Trials]:
    """Yield the trials for each patch, or each run of messages between two snapshots, that has several failures."""
    timeline = evidence.timeline
    failures = sorted({step.number for step in timeline.failures if _fails(evidence, step.number)})
    if evidence.case.source.has_messages:
        groups = groupby(timeline.sections, lambda section: isinstance(section.stage, Snapshot))
        stretches = [
            [Part(each.numbers, each) for each in sections] for is_snapshot, sections in groups if not is_snapshot
        ]
    else:
        patches = [section for section in timeline.sections if section.stage.type == "json" and section.numbers]
        stretches = [[Part(range(n, n + 1), section) for n in section.numbers] for section in patches]
    for parts in stretches:
        inside = failures[bisect_left(failures, parts[0].numbers.start) : bisect_left(failures, parts[-1].numbers.stop)]
        if len(inside) > 1:
            yield Trials(timeline, [part for part in parts if part.numbers.stop <= len(timeline.steps) + 1], inside)


class Search:
    """Takes a stretch's failures in order, and tries the suspects of each that has no cause yet."""

    def __init__(
        self, evidence: Evidence, trials: Trials, errors: dict[int, Finding], budgets: tuple[Budget, Budget]
    ) -> None:
        self._evidence, self._trials, self._errors = evidence, trials, errors
        self._for_earlier, self._for_itself = budgets  # Many failures of their own must not use up both.
        self._messages = [part.section.stage.message or Message(0) for part in trials.parts]
        self._flagged = [index for index, message in enumerate(self._messages) if sequence_gap.disorder(message)]

    def causes(self) -> Iterator[tuple[Suspect, list[int], bool]]:
        """Yield each cause with the ops that fail for it, and whether it was the only thing mended."""
        trials = self._trials
        for index, number in list(trials.failed.items()):
            if index not in trials.failed or number not in self._errors:
                continue
            trials.go_to(index)
            for suspect, budget in self._suspects(index, self._errors[number]):
                if budget.left <= 0 or not trials.mended.keys().isdisjoint(suspect.mend):
                    continue
                cured = trials.cured_by(suspect.mend, index, budget)
                if len(cured) > 1:
                    is_alone = not trials.mended
                    yield suspect, trials.accept(suspect.mend, cured), is_alone
                    break

    def _suspects(self, index: int, error: Finding) -> Iterator[tuple[Suspect, Budget]]:
        assert error.op
        failure = self._trials.timeline.steps[error.op - 1].failure
        assert failure
        is_misspelt = error.fix and error.fix.is_safe
        if self._for_earlier.left > 0 and not is_misspelt:
            for suspects in (
                self._misdelivered(index, error),
                self._doubled(error, failure),
                self._took(error, failure),
            ):
                yield from ((suspect, self._for_earlier) for suspect in suspects)
        if self._for_itself.left > 0:
            yield from ((suspect, self._for_itself) for suspect in self._itself(index, error))

    def _blame(self, number: int, text: str, rule: str = "") -> Finding:
        op = self._trials.timeline.ops[number - 1]
        return Finding(number, text, where=op, path=op.text("path"), rule=rule or RULE.name)

    def _misdelivered(self, failed: int, error: Finding) -> Iterator[Suspect]:
        """Suspect the nearest messages whose sequence numbers show that something arrived twice, late or never."""
        trials, messages = self._trials, self._messages
        end = bisect_right(self._flagged, failed)
        for index in reversed(self._flagged[max(0, end - _NEAREST) : end]):
            message, numbers = messages[index], trials.parts[index].numbers
            if not numbers:
                continue
            finding = self._blame(numbers.start, sequence_gap.disorder(message), sequence_gap.RULE.name)
            ahead = range(index, min(len(messages), index + _LOOKS_AHEAD))
            late = [i for i in ahead if messages[i].comes_after and messages[i].sequence in message.missing]
            mend: Mend
            if message.repeats:
                mend, how = {index: []}, "without it"
            elif late:
                late.sort(key=lambda i: messages[i].sequence or 0)
                mend = {i: [] for i in late} | {index: [trials.ops(i) for i in (*late, index)]}
                how = "in the order of their numbers"
            elif message.missing and (lacking := self._lacking(failed, error, len(message.missing))):
                mend, how = {index: [lacking[0], trials.ops(index)]}, f"with {lacking[1]} in the gap"
            else:
                continue
            yield Suspect(finding, mend, how, (sequence_gap.RULE.name,))

    def _doubled(self, error: Finding, failure: Failure) -> Iterator[Suspect]:
        """Suspect a message that shortened the array, if it is a copy of the one before it."""
        trials = self._trials
        for step, effect in reversed(self._evidence.resizes_between(failure.identity, 0, error.op or 0)[-_NEAREST:]):
            index = trials.index_of(step.number)
            if index < 1 or effect.kind != REMOVED or not trials.parts[index].section.stage.message:
                continue
            first, again = self._messages[index - 1 : index + 1]
            texts = {encode([op.raw for op in trials.ops(each)]) for each in (index - 1, index)}
            if len(texts) == 1 and again.sequence is None:
                text = f"{again.title} is the same as {first.title}, so it may have arrived twice."
                yield Suspect(self._blame(step.number, text)._replace(variant="doubled"), {index: []}, "without it")

    def _took(self, error: Finding, failure: Failure) -> Iterator[Suspect]:
        """Suspect the op that last removed, moved or overwrote the place at which this one fails."""
        trials = self._trials
        write = self._evidence.last_write((*failure.identity, *failure.rest[:1]), error.op)
        if write is None or write[1].kind not in (REMOVED, OVERWRITTEN) or failure.kind == "unequal":
            return
        step, effect = write
        if (index := trials.index_of(step.number)) < 0 or step.failure:
            return
        if effect.kind == OVERWRITTEN:
            action = f"overwrites {where(effect)} with {label(effect.new)}"
        elif step.kind == "move" and step.target:
            action = f"moves {where(effect)} to {where(step.target)}"
        else:
            action = f"removes {where(effect)}"
        message = trials.parts[index].section.stage.message
        opening = f"in {message.title}, " if message else ""
        finding = self._blame(step.number, f"op {step.number} {action}.")
        if error.fix and (not message or error.rule == "gone-earlier"):
            advice = f"Start with op {error.op}. {error.fix.advice}"
            finding = finding._replace(fix=error.fix._replace(advice=advice))
        others = [op for op in trials.ops(index) if op is not step.op]
        yield Suspect(finding, {index: [others]}, f"without op {step.number}", _WIPES, opening)

    def _itself(self, index: int, error: Finding) -> Iterator[Suspect]:
        """Suspect the failure itself, since later ops may need what it left undone."""
        trials = self._trials
        ops, numbers = trials.ops(index), trials.parts[index].numbers
        if len(ops) != len(numbers):
            return
        if error.fix and error.fix.edits and all(number in numbers for number in error.fix.edits):
            yield Suspect(error, {index: [edited(ops, error.fix.edits, numbers.start)]}, f"with op {error.op} fixed")
        may_be_lost = self._evidence.case.source.has_messages
        if may_be_lost and (lacking := self._lacking(index, error, _NEAREST)):
            yield Suspect(error, {index: [lacking[0], ops]}, f"with {lacking[1]}")
        if len(ops) > 1:
            yield Suspect(error, {index: [edited(ops, {error.op or 0: []}, numbers.start)]}, f"without op {error.op}")

    def _lacking(self, index: int, error: Finding, most: int) -> tuple[list[Operation], str] | None:
        """Return ops that put a stand-in where a part finds nothing, and the same in words."""
        if error.rule == "near-miss":
            return None
        trials = self._trials
        document = trials.document_before(index, self._for_earlier)
        step = Timeline(document, trials.ops(index), trials.parts[index].section.dialect).stopped
        if step is None or (failure := step.failure) is None:
            return None
        if failure.kind == "past-end" and (wanted := pointer.parse_index(failure.token)) is not None:
            is_insert = failure.at_last_token and is_destination(step.kind, failure.member)
            needed = wanted - len(failure.node) + (0 if is_insert else 1)
            if not 0 < needed <= most:
                return None
            like = failure.node[-1] if failure.node else _holding(failure.rest[1:])
            raws = [raw_op("add", pointer.join((*failure.path, "-")), like)] * needed
            return list(operations(raws)), f"{count(needed, 'stand-in')} added to {short(failure.path)}"
        if failure.kind == "no-member" and pointer.lookup(document, list(map(str, failure.path))) is not ABSENT:
            path = (*failure.path, failure.token)
            raws = [raw_op("add", pointer.join(path), _holding(failure.rest[1:]))]
            return list(operations(raws)), f"a stand-in added for {short(path)}"
        return None


def _holding(tokens: tuple[str, ...]) -> Json:
    """Return the smallest value in which these tokens lead somewhere."""
    value: Json = None
    for token in reversed(tokens):
        if token == "-":
            value = []
        elif token == "0":
            value = [value]
        else:
            value = {token: value}
    return value


RULE = Rule(
    "breaks-later-ops",
    "error",
    "An op or a message applies, and several later ones fail because of it.",
    """jpdebug runs the patch again without this op, and counts the failures that go away. Those failures are not
    reported separately. Either this op is the mistake, or the later ops were written for a document in which it had not
    run.""",
    Example(
        '{"old": {"port": 80, "host": "a"}}',
        "- {op: move, from: /old, path: /new}\n- {op: remove, path: /old/port}\n- {op: remove, path: /old/host}",
        quiet="- {op: move, from: /old, path: /new}\n- {op: remove, path: /new/port}",
        fixed='{"new": {}}',
    ),
    regroup=with_causes_first,
)
