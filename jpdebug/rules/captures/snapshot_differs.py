"""Which accident on the way would explain a state that differs from its snapshot. Each is replayed to be sure."""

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
"""For each kind of mishap, so that the search stays linear in a long stretch."""


class Mishap(NamedTuple):
    blamed: Section
    told: str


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

    def mishap(self, suspects: Sequence[int]) -> Mishap | None:
        """`suspects` are the indexes of the messages that came near the difference."""
        flagged = [i for i, stage in enumerate(self._stages) if stage.message and any(stage.message[-3:])]
        likely = list(dict.fromkeys([*flagged, *suspects]))
        doubled, swapped, lost = self._doubled(), self._swapped(likely), self._lost(likely)
        late = any(stage.message and stage.message.comes_after is not None for stage in self._stages)
        has_gap = any(stage.message and stage.message.missing for stage in self._stages) and not late
        for trials in (lost, doubled, swapped) if has_gap else (doubled, swapped, lost):
            for stages, mishap in islice(trials, self._trials):
                if (result := self._replayed(stages)) is not ABSENT and equal(result, self._wanted):
                    return mishap
        return None

    def _replayed(self, stages: Sequence[Stage]) -> Json:
        timeline = Timeline(self._start, dialect=self._timeline.dialect)
        for stage in stages:
            timeline.append(stage)
            if timeline.stopped:
                break
        return timeline.result

    def _doubled(self) -> Iterator[tuple[list[Stage], Mishap]]:
        stages, last, pairs = self._stages, dict[bytes, int](), []
        for index, stage in enumerate(stages):
            if stage.written and (key := encode([op.raw for op in stage.written])):
                pairs += [(last[key], index)] if key in last else []
                last[key] = index
        for first, again in sorted(pairs, key=lambda pair: pair[1] - pair[0]):
            told = f"{title(self._sections[again])} doubles {title(self._sections[first])}; replayed without it"
            yield stages[:again] + stages[again + 1 :], Mishap(self._sections[again], told)

    def _swapped(self, likely: list[int]) -> Iterator[tuple[list[Stage], Mishap]]:
        stages, sections = self._stages, self._sections
        for first in dict.fromkeys(i for index in likely for i in (index, index - 1) if 0 <= i < len(stages) - 1):
            told = f"{title(sections[first])} and {title(sections[first + 1])} may be swapped; replayed the other way"
            yield (
                [*stages[:first], stages[first + 1], stages[first], *stages[first + 2 :]],
                Mishap(sections[first], told),
            )

    def _lost(self, likely: list[int]) -> Iterator[tuple[list[Stage], Mishap]]:
        for index in likely:
            section = self._sections[index]
            for raws, deed in self._lost_ops(self._timeline.after(section.numbers.start - 1), index):
                told = f"a message that {deed} may be lost before {title(section)}; replayed with it"
                stages = self._with(raws, index)
                yield stages, Mishap(section, told)
                result = self._replayed(stages)  # it may also have set a count or a flag
                rest = [] if result is ABSENT else diff(result, self._wanted)
                if rest and not any(token.isdigit() or token == "-" for op in rest for token in op["path"].split("/")):
                    yield self._with([*raws, *rest], index), Mishap(section, told)

    def _with(self, raws: list[Json], index: int) -> list[Stage]:
        return [*self._stages[:index], Stage(operations(raws)), *self._stages[index:]]

    def _lost_ops(self, document: Json, index: int) -> Iterator[tuple[list[Json], str]]:
        """What the snapshot had to put right, as it would have been done at this point."""
        for effect in (effect for step in self._corrections[:8] for effect in step.effects[-1:]):
            path, node = find(document, effect.identity)
            is_exchanged = effect.kind == OVERWRITTEN and effect.index is not None  # as a shift can look in a diff
            if (effect.kind == REMOVED or is_exchanged) and node is not ABSENT:
                yield [raw_op("remove", pointer.join(path))], f"removes {label(node)} from {short(path)}"
            if effect.kind == INSERTED or is_exchanged:
                path, array = find(document, effect.identity[:-1])
                for place in dict.fromkeys([effect.path[-1], "-"]) if isinstance(array, list) else ():
                    added = raw_op("add", pointer.join((*path, place)), effect.new)
                    yield [added], f"adds {label(effect.new)} to {short(path)}"
        message = self._stages[index].message
        is_rejected = any(step.failure for step in map(self._timeline.step, self._sections[index].numbers) if step)
        if is_rejected or (message and message.missing):
            yield [step.op.raw for step in self._corrections], "makes that change"


_MOST_EXPLAINED = 20
_MOST_TOLD = 3


def check(evidence: Evidence) -> Iterator[Finding]:
    timeline, told = evidence.whole, 0
    first = len(timeline.sections) - len(evidence.timeline.sections)
    for index, section in enumerate(evidence.timeline.sections, first):
        corrections = [step for step in map(timeline.step, section.numbers) if step and step.effects]
        if isinstance(section.stage, Snapshot) and section.stage.is_claim and corrections:
            start = index
            while start and not isinstance(timeline.sections[start - 1].stage, Snapshot):
                start -= 1
            # With no message since the last snapshot, the state may simply be sent whole.
            if any(each.numbers for each in timeline.sections[start:index]):
                told += 1
                yield _finding(timeline, timeline.sections[start:index], section, corrections, told <= _MOST_EXPLAINED)


def _finding(
    timeline: Timeline, stretch: Sequence[Section], snapshot: Section, corrections: list[Step], explains: bool
) -> Finding:
    effects = [step.effects[-1] for step in corrections]
    differences = [_difference(step) for step in corrections[:_MOST_TOLD]]
    differences += [f"and {count(len(effects) - _MOST_TOLD, 'more change')}"] * (len(effects) > _MOST_TOLD)
    told = f"the state differs from the snapshot in {title(snapshot)}, which {'; '.join(differences)}."
    suspects, writer = _suspects(timeline, stretch, effects)
    if explains and (mishap := Stretch(timeline, stretch, corrections).mishap(suspects)):
        blamed, cause = mishap.blamed.numbers.start, f"{mishap.told}, the state matches."
    elif writer:
        deed = "was rejected" if writer.failure else "wrote what differs"
        blamed, cause = (
            writer.number,
            f"the first to blame is {title(timeline.section_of(writer.number))}, which {deed}.",
        )
    else:
        blamed = corrections[0].number
        cause = "no message wrote there, so one may be lost; replayed with those changes last, the state matches."
    return Finding(blamed, f"{told} {cause[0].upper()}{cause[1:]}", caused_by=[corrections[0].number])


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
    """The messages that came near what differs, and the first step that failed or left a node as it should not be."""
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
