from collections import Counter
from collections.abc import Iterator

from jpdebug.controllers.drift import Drift
from jpdebug.elements.keys import identifier
from jpdebug.model import pointer
from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT, Json
from jpdebug.model.words import short, show
from jpdebug.rules.rule import Example, Rule


def check(drift: Drift, via: str | None) -> Iterator[Finding]:
    verdict, arrays = drift.verdict, dict[str, int]()
    verb = "tolerates" if drift.reconciler.diffs_from_desired else "drops"
    for number, reason in verdict.dropped.items():
        yield Finding(number, f"{via} {verb} {_named(number, verdict.diff[number - 1])}: {reason}.")
        arrays.setdefault(verdict.diff[number - 1]["path"].rpartition("/")[0], number)
    for number, reason in verdict.objections.items():
        message = f"{via} sees drift in {_named(number, verdict.diff[number - 1])}: {reason}."
        yield Finding(number, message, severity="warning")
    for array, dropped in arrays.items() if drift.result is not ABSENT else ():
        tokens = pointer.split(array)
        new, old = (_repeated(pointer.lookup(side, tokens)) for side in (drift.result, drift.actual))
        for name, key, *_ in sorted(new - old, key=str):
            sent = (
                n
                for n, op in enumerate(verdict.diff, 1)
                if n not in verdict.dropped and op["path"].startswith(f"{array}/")
            )
            number = next(sent, dropped)
            twins = f"two items with {key} {show(name)} in {short(tokens)}"
            message = f"op {number} leaves {twins}, because op {dropped} was dropped."
            yield Finding(number, message, caused_by=[dropped], severity="warning")


def _named(number: int, op: Json) -> str:
    return f"op {number} ({op['op']} {short(pointer.split(op['path']))})"


def _repeated(elements: Json) -> set[tuple[Json, ...]]:
    names = Counter(map(identifier, elements if isinstance(elements, list) else ()))
    return {name for name, times in names.items() if name and times > 1}


RULE = Rule(
    "filtered-diff",
    "note",
    "A controller drops, tolerates or objects to an op of its own diff.",
    """The ops of a diff depend on each other, so dropping a remove leaves later indexes pointing at other elements.
    An objection is a warning, as is a dropped op that leads to a duplicate.""",
    Example(
        '{"containers": [{"name": "proxy"}, {"name": "web"}]}',
        '{"containers": [{"name": "web"}]}',
        quiet='{"containers": [{"name": "proxy"}, {"name": "web"}]}',
        via="helm-operator",
    ),
)
