"""Which of the transformers that ran between two probes made each change.

The probes show what changed. Where the settings leave one way in which that came about, they name the step.
Where they leave several, kustomize is asked what the object was in between.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from jpdebug.kustomize.claims import NAME, UNKNOWN, Claim, Claimant
from jpdebug.kustomize.layer import Layer
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.steps import AFFIXES, BuildStep
from jpdebug.model.operation import Location
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, equal, walk
from jpdebug.text.source import Source

_NOWHERE = Location(None, None)


class Share(NamedTuple):
    """The part of a change that has one cause."""

    step: BuildStep | None
    """None where no one step is known to have made the change."""
    kind: str
    """The kind of that step. Without one it is "finishing" for kustomize's own last work, or else empty."""
    title: str
    where: Location
    state: Json
    """The object afterwards."""


class Gap(NamedTuple):
    """An object at two moments, and the steps between them."""

    before: Json
    after: Json
    steps: Sequence[BuildStep]
    ends_build: bool
    """After the last step, kustomize adds name hashes, mends references to names, and fills in vars."""


class Attribution:
    """Shares out the changes to one object among the steps of a build."""

    def __init__(self, plan: Plan, names: Collection[str] | None, look: Callable[[BuildStep, bool], Json]) -> None:
        """`names` are those that the object has had, if known. `look` gives it before a step or after it, or ABSENT."""
        self._steps, self._names, self._look = plan.steps, names, look
        self._variables = {
            f"$({at(entry, 'name')})": place.location for layer in plan.layers for entry, place in layer.entries("vars")
        }
        # These give the plain fields more to reach, from one kustomization upwards.
        self._configurations = [file for layer in plan.layers for file in _configurations_of(layer)]

    def shares(self, gap: Gap) -> Iterator[Share]:
        """Yield each part of the change, in order. The last gives the object as the gap leaves it."""
        names = self._names_within(gap)
        claimants = [Claimant(step, gap.before, gap.after, names) for step in gap.steps]
        settled: dict[Path, list[Claim]] = {}
        doubts: dict[Path, list[BuildStep]] = {}
        for path in _differences(gap.before, gap.after, ()):
            claims = _claims(claimants, path, gap)
            if not claims and self._may_be_any_step(path, gap):
                doubts[path] = [step for step in gap.steps if step.kind != "generator"]
            elif self._is_settled(claims, path, gap, claimants):
                settled[path] = claims
            else:
                doubts[path] = [claim.step for claim in claims]
        suspects = next(filter(None, doubts.values()), None) or _cancelling(claimants, gap)
        parts = self._split(gap, suspects) if suspects else None
        yield from self._shared_out(gap, settled, doubts) if parts is None else parts

    def _names_within(self, gap: Gap) -> set[str] | None:
        """Return every name that the object has had by the end of the gap, or None if that is not known."""
        first, last = str(at(gap.before, *NAME)), str(at(gap.after, *NAME))
        name, names = first, {first, last}
        for step in gap.steps:
            if step.kind in AFFIXES:
                name = f"{step.settings}{name}" if step.kind == "namePrefix" else f"{name}{step.settings}"
                names.add(name)
        is_known = last in (first, name) or _is_hashed(name, last)
        return names | set(self._names) if is_known and self._names is not None else None

    def _may_be_any_step(self, path: Path, gap: Gap) -> bool:
        """Tell whether a step may have changed a node that its settings do not lead to."""
        if self._may_come_last(path, gap):
            return any(source.mentions(field) for source in self._configurations for field in AFFIXES)
        # The places to which kustomize adds one label share its value, so a write to one of them changes all.
        is_label = bool(path) and any(path[-1] in step.labels for step in self._steps)
        return is_label or bool(self._configurations)

    def _is_settled(self, claims: list[Claim], path: Path, gap: Gap, claimants: list[Claimant]) -> bool:
        """Tell whether these claims are the only way in which the node can have changed."""
        if not claims:
            return True
        last, goal = claims[-1], at(gap.after, *path)
        if len({claim.group for claim in claims}) > 1 or any(each.is_opaque for each in claimants):
            return False
        if len(claims) > 1:
            may_be_configured = self._configurations and path[0] != "metadata" and last.step.kind != "images"
            if may_be_configured or any(claim.value is UNKNOWN for claim in claims):
                return False
        if last.value is UNKNOWN:
            may_change_at_end = gap.ends_build and (self._variables or self._may_come_last(path, gap))
            return not may_change_at_end
        is_finished_later = _is_hashed(last.value, goal) if path == NAME else self._variable_in(last.value)
        return equal(last.value, goal) or (gap.ends_build and bool(is_finished_later))

    def _may_come_last(self, path: Path, gap: Gap) -> bool:
        return gap.ends_build and (_holds_name(path) or bool(self._variable_in(at(gap.before, *path))))

    def _variable_in(self, value: Json) -> str | None:
        return next((name for name in self._variables if isinstance(value, str) and name in value), None)

    def _split(self, gap: Gap, suspects: list[BuildStep]) -> list[Share] | None:
        """Look at the object among the suspects, and share out each side. None if kustomize cannot show it there."""
        step = suspects[(len(suspects) - 1) // 2]
        end = gap.steps.index(step) + 1
        is_last = end == len(gap.steps) and not gap.ends_build
        middle = self._look(step, not is_last)
        if middle is ABSENT:
            return None
        if is_last:
            return [*self.shares(Gap(gap.before, middle, gap.steps[:-1], False)), _share(step, gap.after)]
        first = Gap(gap.before, middle, gap.steps[:end], False)
        return [*self.shares(first), *self.shares(gap._replace(before=middle, steps=gap.steps[end:]))]

    def _shared_out(
        self, gap: Gap, settled: dict[Path, list[Claim]], doubts: dict[Path, list[BuildStep]]
    ) -> Iterator[Share]:
        state = gap.before
        for step in gap.steps:
            own = [(path, claim.value) for path, claims in settled.items() for claim in claims if claim.step is step]
            for path, value in own:
                state = _with(state, path, at(gap.after, *path) if value is UNKNOWN else value)
            if own:
                yield _share(step, state)
        for path, steps in doubts.items():
            if steps:
                state = _with(state, path, at(gap.after, *path))
                yield Share(None, "", _one_of(steps), _NOWHERE, state)
        yield from self._ending(state, gap)

    def _ending(self, state: Json, gap: Gap) -> Iterator[Share]:
        """Yield what no step accounts for, which is kustomize's own work."""
        causes: dict[tuple[str, Location], list[Path]] = {}
        for path in _differences(state, gap.after, ()):
            old, cause = at(state, *path), ("kustomize", _NOWHERE)
            if gap.ends_build and path == NAME and _is_hashed(old, at(gap.after, *path)):
                cause = "name hash", _NOWHERE
            elif gap.ends_build and (variable := self._variable_in(old)):
                cause = "vars", self._variables[variable]
            elif gap.ends_build and path != NAME and _holds_name(path):
                cause = "name references", _NOWHERE
            causes.setdefault(cause, []).append(path)
        for (title, where), paths in causes.items():
            for path in paths:
                state = _with(state, path, at(gap.after, *path))
            yield Share(None, "finishing", title, where, state)


def _claims(claimants: list[Claimant], path: Path, gap: Gap) -> list[Claim]:
    """List the steps that may have changed a node, in order, each with what it would have left there."""
    claims: list[Claim] = []
    now, goal = at(gap.before, *path), at(gap.after, *path)
    inside = [place for place, _ in walk(goal, path)][1:]  # of a list whose length has changed
    for claimant in claimants:
        claim = claimant.claim(path, now)
        if claim is None and any(claimant.claim(place, UNKNOWN) for place in inside):
            claim = Claim(claimant.step, UNKNOWN, claimant.step)
        if claim is None:
            continue
        is_idle = now is not UNKNOWN and equal(claim.value, now) and all(each.group == claim.group for each in claims)
        if not is_idle:
            claims.append(claim)
            now = claim.value
    return claims


def _configurations_of(layer: Layer) -> list[Source]:
    names = [name for field in ("configurations", "crds") for name, _ in layer.entries(field)]
    return [layer.files[name] for name in names if isinstance(name, str) and name in layer.files]


def _cancelling(claimants: list[Claimant], gap: Gap) -> list[BuildStep]:
    """Find steps of which one may have changed a node, and a later one changed it back."""
    keys = [key for claimant in claimants for key in claimant.keys]
    shared = {key for key in keys if keys.count(key) > 1}
    if not shared:
        return []
    for path, value in walk(gap.before):
        is_shared_scalar = path and str(path[-1]) in shared and not isinstance(value, CONTAINERS)
        if is_shared_scalar and value == at(gap.after, *path):
            claims = _claims(claimants, path, gap)
            if any(claim.value is UNKNOWN or equal(claim.value, value) for claim in claims[1:]):
                return [claim.step for claim in claims]
    return []


def _share(step: BuildStep, state: Json) -> Share:
    return Share(step, step.kind, _title(step), step.where, state)


def _title(step: BuildStep) -> str:
    what = at(step.entry, "kind") if step.field == "transformers" else step.field
    return f"{what if isinstance(what, str) else step.field} in {step.where.file}"


def _one_of(steps: list[BuildStep]) -> str:
    titles = [f"{_title(step)}:{step.where.line}" for step in steps]
    return f"perhaps {titles[0]}" if len(titles) == 1 else f"one of {', '.join(titles)}"


def _is_hashed(name: Json, result: Json) -> bool:
    return bool(re.fullmatch(re.escape(str(name)) + r"-\w{10}", str(result)))


def _holds_name(path: Path) -> bool:
    key = next((key for key in reversed(path) if isinstance(key, str)), "")
    return key.lower().endswith(("name", "names", "namespace", "secret"))


def _differences(old: Json, new: Json, path: Path) -> Iterator[Path]:
    if equal(old, new):
        return
    old_members = {} if old in (None, ABSENT) else old
    if isinstance(old_members, dict) and isinstance(new, dict) and new:
        for key in old_members | new:
            yield from _differences(at(old, key), at(new, key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, child in enumerate(new):
            yield from _differences(old[index], child, (*path, index))
    else:
        yield path


def _with(node: Json, path: Path, value: Json) -> Json:
    """Return a copy with one node set, along with any parents that it lacks. A value of ABSENT drops the node."""
    if not path:
        return value
    copy: Json = node.copy() if isinstance(node, dict | list) else {}
    copy[path[0]] = _with(at(node, path[0]), path[1:], value)
    if copy[path[0]] is ABSENT:
        del copy[path[0]]
    return copy
