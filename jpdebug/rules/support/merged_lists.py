"""The lists that merge patches give, each beside the list that it met."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from jpdebug.engine.draft import identify
from jpdebug.engine.stage import Stage
from jpdebug.engine.step import Step
from jpdebug.model.effect import Identity
from jpdebug.model.operation import Location
from jpdebug.model.schema import Shape, shape_of
from jpdebug.model.values import ABSENT, Json, Path, at
from jpdebug.rules.support.evidence import Evidence
from jpdebug.stages.merge import KustomizeMerge
from jpdebug.stages.merge_ops import first_indexes
from jpdebug.stages.strategic import DELETE_FROM, ORDER, PATCH, RETAIN, key_of, merges


class MergedList(NamedTuple):
    """A list in a merge patch, and the list of the document that it met."""

    stage: Stage
    document: Json
    """As the stage met it."""
    path: Path
    """In that document. A new item has no index there, so the patch's first item is -1, its second -2, and so on."""
    place: Path
    """In the patch."""
    old: list[Json]
    given: list[Json]
    """Not masked, so not for messages."""
    shape: Shape | None
    steps: list[Step]
    """Those that changed the list, or wrote something that holds it."""

    @property
    def is_merged(self) -> bool:
        return self.stage.type == "strategic" and merges(self.shape)

    @property
    def merge_key(self) -> str | None:
        """Return the member by which the items are merged, if they are."""
        return self.shape.merge_key if self.shape and self.is_merged else None

    def location(self, index: int) -> Location | None:
        """Return where one of the patch's items is written."""
        patch, site = self.stage.patch, self.stage.site
        if not patch:
            return None
        return Location(patch.file, patch.parsed.line(site.document, (*site.path, *self.place, index)))


def is_directive(key: str | int) -> bool:
    """Tell whether a key is an instruction to a strategic merge, such as $patch."""
    return isinstance(key, str) and key.startswith((PATCH, RETAIN, ORDER, DELETE_FROM))


def merged_lists(evidence: Evidence) -> list[MergedList]:
    """List the lists of every merge patch that was not refused. Ask through `Evidence.once`."""
    timeline, found = evidence.timeline, []
    for section in timeline.sections:
        stage, numbers, steps = section.stage, section.numbers, evidence.steps_of(section)
        if stage.value is ABSENT or numbers.stop - 1 > timeline.applied or any(step.failure for step in steps):
            continue
        document, touching = timeline.after(numbers.start - 1), _Touching(steps)
        for path, place, shape in _lists(stage.value, document, shape_of(document), (), (), stage):
            old, given = at(document, *path), at(stage.value, *place)
            if not isinstance(old, list):
                old = []
            found.append(MergedList(stage, document, path, place, old, given, shape, touching.steps(document, path)))
    return found


def _lists(
    patch: Json, old: Json, shape: Shape | None, path: Path, place: Path, stage: Stage
) -> Iterator[tuple[Path, Path, Shape | None]]:
    """Yield the path in the document, the place in the patch, and the shape of each list in a merge patch."""
    strategic = stage.type == "strategic"
    if isinstance(patch, dict) and not (strategic and PATCH in patch):
        for key, child in patch.items():
            inner = shape.member(key) if shape else None
            yield from _lists(child, at(old, key), inner, (*path, key), (*place, key), stage)
    elif isinstance(patch, list) and not (strategic and any(_replaces_its_list(item, stage) for item in patch)):
        yield path, place, shape
        if strategic and shape and shape.merge_key and merges(shape):
            indexes = first_indexes([key_of(item, shape.merge_key) for item in old] if isinstance(old, list) else [])
            for position, item in enumerate(patch):
                index = indexes.get(key_of(item, shape.merge_key), -1 - position)
                yield from _lists(item, at(old, index), shape.items, (*path, index), (*place, position), stage)


def _replaces_its_list(item: Json, stage: Stage) -> bool:
    return at(item, PATCH) == "replace" and (len(item) == 1 or not isinstance(stage, KustomizeMerge))


class _Touching:
    """The steps of one merge patch, by the nodes that they change."""

    def __init__(self, steps: list[Step]) -> None:
        self._at: dict[Identity, list[Step]] = defaultdict(list)
        self._inside: dict[Identity, list[Step]] = defaultdict(list)
        self._answers: dict[Identity, list[Step]] = {}
        for step in steps:
            if target := step.target:
                self._at[target.identity].append(step)
                for depth in range(len(target.identity)):
                    self._inside[target.identity[:depth]].append(step)

    def steps(self, document: Json, path: Path) -> list[Step]:
        """Return the steps that changed this node, something in it, or something that holds it."""
        depth = max(depth for depth in range(len(path) + 1) if at(document, *path[:depth]) is not ABSENT)
        identity: Identity = identify(document, path[:depth])
        if depth < len(path) and type(path[depth]) is str:
            identity += (path[depth],)
        if identity not in self._answers:
            holders = [step for end in range(len(identity) + 1) for step in self._at[identity[:end]]]
            self._answers[identity] = sorted(holders + self._inside[identity], key=lambda step: step.number)
        return self._answers[identity]
