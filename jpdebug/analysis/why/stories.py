"""The story of each node that fits a question: every value that it had, and the step that ended it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from jpdebug.analysis.run import Run
from jpdebug.analysis.why.places import op_location, original_location
from jpdebug.analysis.why.query import Match, Query, trail_to
from jpdebug.elements.keys import name_key
from jpdebug.elements.tracker import ancestors, carried, is_within
from jpdebug.engine.draft import find, identify
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Playhead, Timeline
from jpdebug.model.effect import PADDED, READ, Effect, Identity
from jpdebug.model.operation import Location
from jpdebug.model.values import ABSENT, Json, Path, equal


class Write(NamedTuple):
    """One thing that gave a node its value. Op 0 is the original."""

    op: int
    value: Json
    path: Path = ()
    """Where the value is in the original, or in what the op wrote."""
    is_expected: bool = True
    kind: Literal["set", "moved", "changed inside"] = "set"

    def location(self, run: Run) -> Location:
        return op_location(run, self.op, self.path) if self.op else original_location(run, self.path)


class NodeStory:
    """What happened to one node."""

    def __init__(self, match: Match, identity: Identity) -> None:
        self.match, self.identity = match, identity
        """The node as it was last seen."""
        self.names = match.names
        self.seen = 0
        """How many ops had run by then."""
        self.writes: list[Write] = []
        self.was_asked = False
        """When it was last seen, it fitted all of WHAT."""
        self.removals: list[int] = []
        """The ops that took it away. It may have come back since."""
        self.successor: Json = ABSENT
        """For a value that was asked for, the other value that took its place."""


def original_write(question: Query, run: Run, match: Match, identity: Identity) -> Write:
    path, _ = find(run.timeline.original, identity)
    return Write(0, match.value, (*path, *match.inner), question.is_met_by(match))


def rejected_ops(timeline: Timeline) -> dict[int, int]:
    """Map each op of a capture's rejected messages to the op that failed."""
    sections = [(timeline.section_of(step.number), step.number) for step in timeline.failures]
    return {number: failed for section, failed in sections if section.stage.message for number in section.numbers}


class Stories:
    """The stories of the nodes that ops have touched, from one pass over a timeline."""

    def __init__(self, question: Query, run: Run, watched: Collection[Identity]) -> None:
        """`watched` are nodes whose every change counts, even if the op does not mention WHAT."""
        self._question, self._run, self._watched = question, run, watched
        self._playhead = Playhead(run.timeline)
        self.all: list[NodeStory] = []
        self.living: dict[Identity, NodeStory] = {}
        self._gone: dict[object, NodeStory] = {}
        steps = self._mentioning_steps()
        subjects = {*watched, *self._subjects(steps)}
        above = ancestors(subjects)
        for step, effects in steps:
            if any(effect.identity in above or _is_in(effect.identity, subjects) for effect in effects):
                self._follow(step, effects)

    def _mentioning_steps(self) -> list[tuple[Step, list[Effect]]]:
        """List the steps that may change a node which fits the end of WHAT, each with its writes."""
        timeline, steps = self._run.timeline, []
        rejected = rejected_ops(timeline)
        for step in timeline.steps[: timeline.applied]:
            effects = [effect for effect in step.effects if effect.kind not in (READ, PADDED)]
            if step.number not in rejected and any(map(self._may_matter, effects)):
                steps.append((step, effects))
        return steps

    def _may_matter(self, effect: Effect) -> bool:
        if _is_in(effect.identity, self._watched) or _scope(effect) != effect.identity:
            return True
        if self._question.is_about_another_item(effect.path, _values(effect)):
            return False
        return self._question.may_be_in([effect.path, _values(effect)])

    def _subjects(self, steps: list[tuple[Step, list[Effect]]]) -> Iterator[Identity]:
        """Yield the nodes that may fit all of WHAT at some time. One that is moved or renamed may come to fit."""
        playhead = Playhead(self._run.timeline)
        for step, effects in steps:
            for effect in effects:
                scope = _scope(effect)
                if step.kind != "move" and scope == effect.identity:
                    trail = trail_to(playhead.peek(step.number), effect.path[:-1])
                    if not self._question.may_be_at(trail, [effect.path, _values(effect)]):
                        continue
                yield scope

    def _matches(self, number: int, scopes: list[Identity]) -> dict[Identity, Match]:
        document, found = self._playhead.peek(number), {}
        for scope in scopes:
            path, node = find(document, scope)
            if node is not ABSENT:
                for match in self._question.candidates(trail_to(document, path), node):
                    self._playhead.draft.freeze(match.node)
                    found[identify(document, match.path)] = match
        return found

    def _story(self, match: Match, identity: Identity) -> NodeStory:
        """Return the story of a node that is there. If it has none yet, no op has touched it."""
        if identity not in self.living:
            self.living[identity] = story = NodeStory(match, identity)
            story.writes.append(original_write(self._question, self._run, match, identity))
            self.all.append(story)
        return self.living[identity]

    def _follow(self, step: Step, effects: list[Effect]) -> None:
        scopes = list(dict.fromkeys(map(_scope, effects)))
        self._note_inside(step, scopes)
        old = []
        for identity, match in self._matches(step.number - 1, scopes).items():
            old.append(self._story(match, identity))
            self._see(old[-1], match, identity, step.number - 1)
            del self.living[identity]
        new = self._matches(step.number, scopes)
        pairs = _paired(old, new, step)
        for identity, match in new.items():
            story = pairs.get(identity) or self._gone.pop(match.names, None)
            if story is None:
                story = NodeStory(match, identity)
                self.all.append(story)
            self._note_write(story, match, identity, step, is_new=identity not in pairs)
            self._see(story, match, identity, step.number)
            self.living[identity] = story
        kept = set(pairs.values())
        for story in old:
            if story not in kept:
                self._end(story, step)

    def _see(self, story: NodeStory, match: Match, identity: Identity, number: int) -> None:
        story.match, story.identity, story.names, story.seen = match, identity, match.names, number
        story.was_asked, story.successor = self._question.is_asked(match), ABSENT

    def _note_inside(self, step: Step, scopes: list[Identity]) -> None:
        """Record a change inside each watched node that holds one of the scopes."""
        document = self._playhead.peek(step.number - 1)
        for identity in dict.fromkeys(scope[:depth] for scope in scopes for depth in range(1, len(scope))):
            if identity not in self._watched:
                continue
            if identity not in self.living:
                path, node = find(self._run.timeline.original, identity)
                if node is ABSENT or find(document, identity)[1] is ABSENT:
                    continue
                self._story(Match(trail_to(self._run.timeline.original, path)), identity)
            story = self.living[identity]
            if any(is_within(scope, (*identity, *story.match.inner)) for scope in scopes):
                story.writes.append(Write(step.number, ABSENT, is_expected=False, kind="changed inside"))

    def _note_write(self, story: NodeStory, match: Match, identity: Identity, step: Step, *, is_new: bool) -> None:
        target, path = step.effects[-1], (*match.path, *match.inner)
        write = Write(step.number, match.value, path[len(target.path) :], self._question.is_met_by(match))
        if not is_new and step.kind == "move" and carried(story.identity, step) == identity:
            if story.identity != identity or target.identity == identity:
                story.writes.append(write._replace(kind="moved"))
        elif is_new or is_within((*identity, *match.inner), target.identity):
            story.writes.append(write)
        elif not equal(story.match.value, match.value):
            story.writes.append(write._replace(kind="changed inside"))

    def _end(self, story: NodeStory, step: Step) -> None:
        story.removals.append(step.number)
        if None not in story.names:
            self._gone[story.names] = story
        document = self._playhead.peek(step.number)
        path, node = find(document, story.identity)
        if story.match.is_by_value and node is not ABSENT:
            is_direct = step.effects[-1].identity == story.identity
            if is_direct or (None not in story.names and Match(trail_to(document, path)).names == story.names):
                story.successor = self._playhead.draft.freeze(node)


def _is_in(identity: Identity, nodes: Collection[Identity]) -> bool:
    """Tell whether a node is one of some nodes, or lies inside one."""
    return any(identity[:depth] in nodes for depth in range(len(identity) + 1))


def _values(effect: Effect) -> list[Json]:
    return [value for value in (effect.old, effect.new) if value is not ABSENT]


def _scope(effect: Effect) -> Identity:
    """Return the node whose matches an effect may change. An element's name or value decides for all of it."""
    identity = effect.identity
    if len(identity) < 2 or not isinstance(identity[-2], int) or not isinstance(key := identity[-1], str):
        return identity
    return identity[:-1] if key == "value" or name_key({key: key}) else identity


def _paired(old: list[NodeStory], new: dict[Identity, Match], step: Step) -> dict[Identity, NodeStory]:
    """Say which story each match continues. In a list that was written anew, names decide, and not positions."""
    pairs: dict[Identity, NodeStory] = {}
    left: dict[object, list[NodeStory]] = defaultdict(list)
    target = step.effects[-1].identity
    moves_elsewhere = step.kind == "move" and not step.stays_in_array
    for story in old:
        identity = carried(story.identity, step)
        match = new.get(identity)
        is_rewritten = identity == story.identity and is_within(identity, target)
        if match is None or (is_rewritten and moves_elsewhere):
            left[story.names].append(story)
            continue
        is_unnamed_target = identity == target and not name_key(match.node)
        if not is_rewritten or match.names == story.names or is_unnamed_target:
            pairs[identity] = story
        else:
            left[story.names].append(story)
    for identity, match in new.items():
        if identity not in pairs and left[match.names]:
            pairs[identity] = left[match.names].pop(0)
    return pairs
