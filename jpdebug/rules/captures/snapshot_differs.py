"""Finds the delivery fault that explains a state which differs from its snapshot, and replays it to be sure."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from jpdebug.elements.diff import diff
from jpdebug.elements.keys import label
from jpdebug.engine.draft import find
from jpdebug.engine.stage import Stage
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Section, Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import INSERTED, OVERWRITTEN, READ, REMOVED, Effect, Identity
from jpdebug.model.finding import Finding
from jpdebug.model.operation import operations, raw_op
from jpdebug.model.values import ABSENT, Json, encode, equal
from jpdebug.model.words import count, short, show_both, where
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.stages.observed import Snapshot

_FEWEST_TRIALS, _MOST_TRIALS = 4, 100
_MESSAGES_REPLAYED = 20_000
"""For each kind of fault, so that the search stays linear in a long stretch."""


class Redelivery(NamedTuple):
    """The messages as they would have been without one delivery fault: a doubled, swapped or lost message."""

    stages: list[Stage]
    blamed: Section
    description: str


def title(section: Section) -> str:
    return section.stage.message.title if section.stage.message else section.stage.name


class Stretch:
    """The messages between two snapshots. `corrections` are the later snapshot's steps."""

    def __init__(self, timeline: Timeline, sections: Sequence[Section], corrections: Sequence[Step]) -> None:
        self._timeline, self._sections, self._corrections = timeline, sections, corrections
        self._start = timeline.after(sections[0].numbers.start - 1)
        self._wanted = timeline.after(corrections[-1].number)
        self._stages = [
            stage.but(written=timeline.ops[numbers.start - 1 : numbers.stop - 1]) for stage, _, numbers, _ in sections
        ]
        self._trials = max(_FEWEST_TRIALS, min(_MOST_TRIALS, _MESSAGES_REPLAYED // len(sections)))

    def explanation(self, suspects: Sequence[int]) -> Redelivery | None:
        """Return the first trial that reaches the snapshot. `suspects` are the messages that came near what differs."""
        messages = {index: stage.message for index, stage in enumerate(self._stages) if stage.message}
        flagged = [index for index, each in messages.items() if each.missing or each.repeats or each.comes_after]
        likely = list(dict.fromkeys([*flagged, *suspects]))
        has_gap = any(message.missing for message in messages.values())
        has_late = any(message.comes_after is not None for message in messages.values())
        if has_gap and not has_late:
            kinds = (self._lost(likely), self._doubled(), self._swapped(likely))
        else:
            kinds = (self._doubled(), self._swapped(likely), self._lost(likely))
        for trials in kinds:
            for trial in islice(trials, self._trials):
                result = self._replayed(trial.stages)
                if result is not ABSENT and equal(result, self._wanted):
                    return trial
        return None

    def _replayed(self, stages: Sequence[Stage]) -> Json:
        timeline = Timeline(self._start, dialect=self._timeline.dialect)
        for stage in stages:
            timeline.append(stage)
            if timeline.stopped:
                break
        return timeline.result

    def _doubled(self) -> Iterator[Redelivery]:
        stages, sections = self._stages, self._sections
        last_seen: dict[bytes, int] = {}
        pairs = []
        for index, stage in enumerate(stages):
            if stage.written:
                key = encode([op.raw for op in stage.written])
                if key in last_seen:
                    pairs.append((last_seen[key], index))
                last_seen[key] = index
        for first, again in sorted(pairs, key=lambda pair: pair[1] - pair[0]):
            text = f"{title(sections[again])} doubles {title(sections[first])}; replayed without it"
            yield Redelivery(stages[:again] + stages[again + 1 :], sections[again], text)

    def _swapped(self, likely: list[int]) -> Iterator[Redelivery]:
        stages, sections = self._stages, self._sections
        for first in dict.fromkeys(i for index in likely for i in (index, index - 1) if 0 <= i < len(stages) - 1):
            text = f"{title(sections[first])} and {title(sections[first + 1])} may be swapped; replayed the other way"
            swapped = [*stages[:first], stages[first + 1], stages[first], *stages[first + 2 :]]
            yield Redelivery(swapped, sections[first], text)

    def _lost(self, likely: list[int]) -> Iterator[Redelivery]:
        for index in likely:
            section = self._sections[index]
            for raws, action in self._lost_ops(self._timeline.after(section.numbers.start - 1), index):
                text = f"a message that {action} may be lost before {title(section)}; replayed with it"
                stages = self._with(raws, index)
                yield Redelivery(stages, section, text)
                result = self._replayed(stages)  # The lost message may also have set a count or a flag.
                rest = [] if result is ABSENT else diff(result, self._wanted)
                if rest and not any(token.isdigit() or token == "-" for op in rest for token in op["path"].split("/")):
                    yield Redelivery(self._with([*raws, *rest], index), section, text)

    def _with(self, raws: list[Json], index: int) -> list[Stage]:
        return [*self._stages[:index], Stage(operations(raws)), *self._stages[index:]]

    def _lost_ops(self, document: Json, index: int) -> Iterator[tuple[list[Json], str]]:
        """Yield what the snapshot had to put right, as it would have been done at this point, and the same in words."""
        for effect in (effect for step in self._corrections[:8] for effect in step.effects[-1:]):
            path, node = find(document, effect.identity)
            is_exchanged = effect.kind == OVERWRITTEN and effect.index is not None  # as a shift can look in a diff
            if (effect.kind == REMOVED or is_exchanged) and node is not ABSENT:
                yield [raw_op("remove", pointer.join(path))], f"removes {label(node)} from {short(path)}"
            if effect.kind == INSERTED or is_exchanged:
                path, array = find(document, effect.identity[:-1])
                if not isinstance(array, list):
                    continue
                for place in dict.fromkeys([effect.path[-1], "-"]):
                    added = raw_op("add", pointer.join((*path, place)), effect.new)
                    yield [added], f"adds {label(effect.new)} to {short(path)}"
        message = self._stages[index].message
        is_rejected = any(step.failure for step in map(self._timeline.step, self._sections[index].numbers) if step)
        if is_rejected or (message and message.missing):
            yield [step.op.raw for step in self._corrections], "makes that change"


_MOST_EXPLAINED = 20
_MOST_LISTED = 3


def check(evidence: Evidence) -> Iterator[Finding]:
    timeline, found = evidence.whole, 0
    first = len(timeline.sections) - len(evidence.timeline.sections)
    for index, section in enumerate(evidence.timeline.sections, first):
        corrections = [step for step in map(timeline.step, section.numbers) if step and step.effects]
        if isinstance(section.stage, Snapshot) and section.stage.is_claim and corrections:
            start = index
            while start and not isinstance(timeline.sections[start - 1].stage, Snapshot):
                start -= 1
            # With no message since the last snapshot, the state may simply be sent whole.
            if any(each.numbers for each in timeline.sections[start:index]):
                found += 1
                yield _finding(timeline, timeline.sections[start:index], section, corrections, found <= _MOST_EXPLAINED)


def _finding(
    timeline: Timeline, stretch: Sequence[Section], snapshot: Section, corrections: list[Step], explains: bool
) -> Finding:
    effects = [step.effects[-1] for step in corrections]
    differences = [_difference(step) for step in corrections[:_MOST_LISTED]]
    if len(effects) > _MOST_LISTED:
        differences.append(f"and {count(len(effects) - _MOST_LISTED, 'more change')}")
    message = f"the state differs from the snapshot in {title(snapshot)}, which {'; '.join(differences)}."
    suspects, writer = _suspects(timeline, stretch, effects)
    if explains and (trial := Stretch(timeline, stretch, corrections).explanation(suspects)):
        blamed = trial.blamed.numbers.start
        cause = f"{trial.description}, the state matches."
    elif writer:
        blamed = writer.number
        action = "was rejected" if writer.failure else "wrote what differs"
        cause = f"the first to blame is {title(timeline.section_of(blamed))}, which {action}."
    else:
        blamed = corrections[0].number
        cause = "no message wrote there, so one may be lost; replayed with those changes last, the state matches."
    return Finding(blamed, f"{message} {cause[0].upper()}{cause[1:]}", caused_by=[corrections[0].number])


def _difference(step: Step) -> str:
    effect = step.effects[-1]
    if step.source:
        return f"has {label(effect.new)} at {where(effect)}, not at {where(step.source)}"
    if effect.kind == OVERWRITTEN:
        replayed, wanted = show_both(effect.old, effect.new)
        return f"has {wanted} at {where(effect)}, not {replayed}"
    if effect.kind == REMOVED:
        return f"lacks {label(effect.old)} at {where(effect)}"
    return f"also has {label(effect.new)} at {where(effect)}"


def _suspects(timeline: Timeline, stretch: Sequence[Section], effects: list[Effect]) -> tuple[list[int], Step | None]:
    """Return the messages that came near what differs, and the first step that failed or wrote there."""
    wrong = {effect.identity for effect in effects}
    above = {identity[:depth] for identity in wrong for depth in range(len(identity) + 1)}
    near = {_array_of(identity) for identity in wrong}
    writers: dict[Identity | int, Step] = {}
    direct, nearby = [], []
    for index, section in enumerate(stretch):
        for step in filter(None, map(timeline.step, section.numbers)):
            if step.failure:
                writers[step.number] = step
                direct.append(index)
                continue
            for identity in (effect.identity for effect in step.effects if effect.kind != READ):
                if identity in above or any(identity[:depth] in wrong for depth in range(len(identity))):
                    writers[identity] = step
                    direct.append(index)
                elif _array_of(identity) in near:
                    nearby.append(index)
    return list(dict.fromkeys(direct + nearby)), min(writers.values(), key=lambda step: step.number, default=None)


def _array_of(identity: Identity) -> Identity:
    return identity[: next((depth for depth, key in enumerate(identity) if isinstance(key, int)), len(identity))]


RULE = Rule(
    "snapshot-differs",
    "warning",
    "The messages since the last snapshot do not lead to the next one.",
    """A client that applied them showed a wrong state until the snapshot came. jpdebug replays the messages without a
    doubled one, with two neighbours swapped, and with a lost one put back, and names the first such replay that
    reaches the snapshot. The replay then goes on from the snapshot.""",
    None,
    check,
)
