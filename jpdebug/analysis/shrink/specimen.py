"""A case in the middle of being shrunk, and the cuts that can be made to it."""

from collections.abc import Callable, Collection, Iterator
from itertools import count, groupby, product
from string import ascii_lowercase
from typing import NamedTuple

from jpdebug.analysis.fix.slips import Slip, edits_of, ends_of, likely_slips, miscounts
from jpdebug.analysis.run import Run
from jpdebug.case.case import Case
from jpdebug.elements.tracker import index_without, is_within
from jpdebug.engine.draft import Draft, as_original
from jpdebug.engine.stage import Stage, StageType
from jpdebug.engine.timeline import Timeline, apply_raw
from jpdebug.model import pointer
from jpdebug.model.effect import PADDED
from jpdebug.model.errors import InputError
from jpdebug.model.operation import Operation
from jpdebug.model.values import (
    ABSENT,
    Hidden,
    Json,
    Path,
    at,
    children,
    encode,
    is_number,
    map_scalars,
    replaced,
    walk,
)
from jpdebug.rules.support.evidence import Evidence
from jpdebug.stages.merge import Merge


class Repaired(NamedTuple):
    """The op whose repair gives the expected document, and the kind of slip that it has."""

    position: int
    variant: str
    depth: int
    """How many tokens of the op's pointer follow the index, and so which index it is."""


def _tokens_after(slip: Slip, op: Operation) -> int:
    member = "from" if slip.raw.get("from") != op.raw.get("from") else "path"
    return len(pointer.split(op.raw[member])) - len(slip.meant)


def repairs(run: Run, number: int) -> Iterator[tuple[Repaired, Json]]:
    """Yield each slip that an op may have, with the result of repairing it."""
    op, evidence = run.onward.ops[number - 1], Evidence(run.case, run.onward, ABSENT)
    for slip in (*likely_slips(evidence, number), *miscounts(run.onward, number)):
        result = Run(run.edited(edits_of([slip]))).result
        if result is not ABSENT:
            yield Repaired(op.position, slip.variant, _tokens_after(slip, op)), result


class Specimen(NamedTuple):
    """A case in parts that are easy to make smaller."""

    case: Case
    """Without its stages."""
    patch: list[Operation]
    """Each op's position is its number in the full patch, so that it can be recognised after any cut."""
    correction: list[Operation]
    """Ops from the result to the expected document. As ops, they are cut and renumbered with the rest."""
    hooks: list[int]
    """Under a controller, the hook run of each op of the full patch."""
    type: StageType = "json"
    """A merge patch is the value of the only op, so that it is cut as any value is."""
    repaired: Repaired | None = None
    """Takes the place of the correction, so that no cut can change what the fault means."""

    def finished(self) -> Case:
        """Put the parts together as a case that can be run."""
        stages: list[Stage]
        if self.type == "json":
            runs = groupby(self.patch, lambda op: self.hooks[op.position - 1] if self.hooks else 0)
            stages = [Stage(list(ops)) for _, ops in runs]
        else:
            stages = [Merge(self.type, op.member("value")) for op in self.patch]
        case = self.case._replace(stages=stages)
        for number, op in enumerate(self.patch, 1):
            if self.repaired and op.position == self.repaired.position:
                results = (result for how, result in repairs(Run(case), number) if how == self.repaired)
                return case._replace(expect=next(results, ABSENT))
        if not self.correction:
            return case
        return case._replace(expect=apply_raw(Run(case).result, [op.raw for op in self.correction]))

    @property
    def ops(self) -> list[Operation]:
        return [*self.patch, *self.correction]

    def rebuilt(self, document: Json, raws: list[Json]) -> "Specimen":
        """Return the specimen with another document, and a new raw op for each of its ops."""
        ops, length = [op.rewritten(raw) for op, raw in zip(self.ops, raws, strict=True)], len(self.patch)
        return self._replace(case=self.case._replace(document=document), patch=ops[:length], correction=ops[length:])

    def keeping_ops(self, kept: Collection[Operation]) -> "Specimen":
        wanted = set(kept)
        patch, correction = ([op for op in some if op in wanted] for some in (self.patch, self.correction))
        return self._replace(patch=patch, correction=correction)

    def ending_in(self, length: int) -> "Specimen | None":
        """Return the specimen with only its last ops, on the document that the others give. They must apply."""
        done, timeline = len(self.patch) - length, self.timeline()
        if done > timeline.applied:
            return None
        document = as_original(timeline.after(done))
        return self._replace(case=self.case._replace(document=document), patch=self.patch[done:])

    def timeline(self) -> Timeline:
        return Run(self.case.as_files().with_ops(self.ops if self.type == "json" else [])).timeline

    def touched(self, container: Path) -> set[str | int]:
        """Return the children of a container that an op reaches, or would reach if its indexes were original."""
        depth, keys = len(container), set[str | int]()
        for step in self.timeline().steps:
            for _, path, identity in ends_of(step):
                if is_within(identity, container) and len(path) > depth:
                    keys.update([path[depth], *identity[depth : depth + 1]])
        return keys

    def keeping_children(self, container: Path, kept: Collection[str | int]) -> "Specimen":
        """Return the specimen with only these children in a container, and its ops renumbered to suit."""
        node = at(self.case.document, *container)
        wanted = set(kept)
        if isinstance(node, dict):
            smaller: Json = {key: node[key] for key in kept}
            return self._replace(case=self.case._replace(document=replaced(self.case.document, container, smaller)))
        smaller = [child for index, child in children(node) if index in wanted]
        return self.rebuilt(replaced(self.case.document, container, smaller), self._renumbered(container, wanted))

    def _renumbered(self, array: Path, kept: set[str | int]) -> list[Json]:
        """Return the raw ops as they must be if an array of the original has only these elements."""

        def is_dropped(element_id: int) -> bool:
            return element_id >= 0 and element_id not in kept

        raws = [op.raw for op in self.ops]
        depth = len(array)
        draft = Draft(self.case.document)
        for step in self.timeline().steps:
            effects = iter(step.effects)
            for member, path, identity in ends_of(step):
                index = path[depth] if len(path) > depth else None
                if is_within(identity, array) and isinstance(index, int):
                    tokens, elements = pointer.split(raws[step.number - 1][member]), at(draft.root, *path[:depth])
                    if tokens[depth].isdigit() and isinstance(elements, list):
                        tokens[depth] = str(index_without(elements, index, is_dropped))
                        raws[step.number - 1] = raws[step.number - 1] | {member: pointer.join(tokens)}
                # A move's second pointer is counted after its first effect.
                for effect in effects:
                    draft.write(effect)
                    if effect.kind != PADDED:
                        break
        return raws

    def with_value(self, index: int, value: Json) -> "Specimen":
        raws = [op.raw for op in self.ops]
        raws[index] = raws[index] | {"value": value}
        return self.rebuilt(self.case.document, raws)

    def rerooted(self) -> "Specimen | None":
        """Return the specimen one level further in, if every op goes well into the root's only child."""
        only = list(children(self.case.document))
        if len(only) != 1:
            return None
        key, child = only[0]
        prefix, raws = pointer.join([key]), []
        for op in self.ops:
            ends = {member: text for member in ("path", "from") if (text := op.text(member)) is not None}
            if not ends or not all(text.startswith(prefix + "/") and text.count("/") > 2 for text in ends.values()):
                return None
            raws.append(op.raw | {member: text[len(prefix) :] for member, text in ends.items()})
        smaller = self.rebuilt(child, raws)
        return smaller if isinstance(child, dict) else smaller.rerooted()

    def with_scalars(self, change: Callable[[Json], Json]) -> "Specimen":
        """Return the specimen with each scalar changed, in the document and in the values of the ops."""

        def changed(raw: Json) -> Json:
            if not isinstance(raw, dict):
                return map_scalars(raw, change)
            return {
                k: v if k.lower() in ("op", "path", "from") and type(v) is str else map_scalars(v, change)
                for k, v in raw.items()
            }

        return self.rebuilt(map_scalars(self.case.document, change), [changed(op.raw) for op in self.ops])


def neutralised(
    specimen: Specimen, holds: Callable[[Specimen], bool], original: bytes, *, only_secrets: bool
) -> tuple[Specimen, list[Json]]:
    """Replace the user's values with stand-ins. Return the specimen, and the values that had to stay.

    Equal values get the same stand-in, so equality survives.
    """
    values: dict[bytes, Json] = {}

    def collect(scalar: Json) -> Json:
        if (isinstance(scalar, str) and scalar) or is_number(scalar):
            key = encode(scalar)
            if not isinstance(values.get(key), Hidden):
                values[key] = scalar
        return scalar

    specimen.with_scalars(collect)
    words = (word for size in count(1) for word in map("".join, product(ascii_lowercase, repeat=size)))
    fresh_words = (word for word in words if encode(word) not in original)
    fresh_numbers = (n for n in count(1) if encode(n) not in values and encode(str(n)) not in original)
    options = {
        key: list(_stand_ins(value, fresh_words, fresh_numbers))
        for key, value in values.items()
        if isinstance(value, Hidden) or not only_secrets
    }

    def exchanged(chosen: dict[bytes, Json]) -> Specimen:
        return specimen.with_scalars(lambda scalar: chosen.get(encode(scalar), scalar))

    chosen = {key: candidates[0] for key, candidates in options.items()}
    if not holds(exchanged(chosen)):
        chosen = _one_at_a_time(values, options, lambda trial: holds(exchanged(trial)))
    kept = [values[key] for key in options if key not in chosen]
    keys = [path[-1] for path, _ in walk([op.raw for op in specimen.ops]) if path]
    if any(isinstance(value, Hidden) for value in (*kept, *keys)):
        raise InputError("the fault depends on a Secret's value, and a bug report never holds one")
    return exchanged(chosen), kept


def _stand_ins(value: Json, words: Iterator[str], numbers: Iterator[int]) -> Iterator[Json]:
    """Yield stand-ins for a value, the plainest first. The others each keep a trait that a fault may need."""
    if not isinstance(value, str):
        yield next(numbers)
        return
    word = next(words)
    yield from (word, str(next(numbers)), f'{{"{word}":0}}', f'["{word}"]', f"{word}: 0")


def _one_at_a_time(
    values: dict[bytes, Json], options: dict[bytes, list[Json]], holds: Callable[[dict[bytes, Json]], bool]
) -> dict[bytes, Json]:
    """Choose the stand-ins that keep the fault, one value at a time. "3" and 3 may change together."""
    chosen: dict[bytes, Json] = {}
    for key, candidates in options.items():
        trials = [{key: candidate} for candidate in candidates]
        if not isinstance(values[key], str) and (quoted := b'"%s"' % key) in options:
            trials.append({key: candidates[0], quoted: str(candidates[0])})
        chosen |= next((trial for trial in trials if holds(chosen | trial)), {})
    return chosen
