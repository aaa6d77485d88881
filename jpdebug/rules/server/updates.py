"""The requests in a run that change a stored object, and what each of them changes."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from jpdebug.engine.stage import Delivery
from jpdebug.engine.step import Step
from jpdebug.model.effect import READ
from jpdebug.model.schema import Shape
from jpdebug.model.values import ABSENT, Json, Path, at, children, equal, is_number, number_text
from jpdebug.rules.support.evidence import Evidence

_UNITS = {
    **{unit: Decimal(1000) ** power for power, unit in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)},
    **{f"{unit}i": Decimal(1024) ** power for power, unit in enumerate("KMGTPE", 1)},
}


class Update(NamedTuple):
    """One request, with the object before and after its patches."""

    delivery: Delivery
    before: Json
    after: Json
    steps: list[Step]

    @property
    def stored(self) -> Json:
        return self.before if self.delivery.stored is ABSENT else self.delivery.stored

    def blamed(self, paths: Iterable[Path]) -> dict[int, Path]:
        """Give for each op the first of these places that it was the last to change."""
        written: dict[Path, int] = {}
        inside: dict[Path, int] = {}
        resized: dict[Path, int] = {}
        for step in self.steps:
            for effect in (effect for effect in step.effects if effect.kind != READ):
                written[effect.path] = step.number
                inside.update((effect.path[:depth], step.number) for depth in range(len(effect.path)))
                if effect.resizes:
                    resized[effect.path[:-1]] = step.number
        blamed: dict[int, Path] = {}
        for path in paths:
            if equal(at(self.before, *path), at(self.after, *path)):
                continue  # The change was in the request that a webhook was shown.
            way = [path[:depth] for depth in range(len(path) + 1)]
            numbers = [ops[place] for ops in (written, resized) for place in way if place in ops]
            if number := max(numbers, default=inside.get(path)):
                blamed.setdefault(number, path)
        return dict(sorted(blamed.items()))


def updates(evidence: Evidence) -> list[Update]:
    """List the requests that change a stored object. Ask through `Evidence.once`."""
    timeline = evidence.timeline
    if timeline.failures:
        return []
    requests: list[tuple[Delivery | None, list[int]]] = []
    for stage, _, numbers, _ in timeline.sections:
        delivery = evidence.case.delivery_of(stage)
        is_next_webhook = delivery is not None and delivery.by == "webhook" and bool(requests)
        if not requests or not (delivery is requests[-1][0] or is_next_webhook):
            requests.append((delivery, []))
        requests[-1][1].extend(numbers)
    found = []
    for delivery, own in requests:
        if delivery and delivery.is_update and own:
            steps = timeline.steps[own[0] - 1 : own[-1]]
            found.append(Update(delivery, timeline.after(own[0] - 1), timeline.after(own[-1]), steps))
    return found


def differences(old: Json, new: Json, shape: Shape | None, path: Path) -> Iterator[Path]:
    """Yield the places at which a server would see a change. To Go, an empty value is much like a missing one."""
    if equal(old, new) or (_is_empty(old) and _is_empty(new)):
        return
    sides = [side for side in (old, new) if not _is_empty(side)]
    if all(isinstance(side, dict) for side in sides):
        for key in dict.fromkeys(key for side in sides for key in side):
            inner = shape and shape.at(key)
            if inner or not (shape and shape.name):  # An unknown field is dropped first.
                yield from differences(at(old, key), at(new, key), inner, (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, item in children(old):
            yield from differences(item, new[index], shape and shape.items, (*path, index))
    elif not (shape and shape.type == "quantity" and _amount(old) == _amount(new)):
        yield path


def _is_empty(value: Json) -> bool:
    return value is ABSENT or not value


def _amount(quantity: Json) -> object:
    """Return the number that a quantity stands for, so that 1Gi is 1024Mi. Any other value stays as it is."""
    text = number_text(quantity) if is_number(quantity) else quantity
    match = isinstance(text, str) and re.fullmatch(r"(\d*\.?\d+(?:[eE][+-]?\d{1,2})?)([A-Za-z]*)", text)
    return Decimal(match[1]) * _UNITS[match[2]] if match and match[2] in _UNITS else quantity
