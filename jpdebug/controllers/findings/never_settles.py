from collections.abc import Iterator

from jpdebug.controllers.drift import Drift
from jpdebug.model import pointer
from jpdebug.model.finding import Finding
from jpdebug.model.words import listing, short
from jpdebug.rules.rule import Example, Rule


def check(drift: Drift, via: str | None) -> Iterator[Finding]:
    if drift.rounds is not None:
        return
    paths = [op["path"] for number, op in enumerate(drift.last.diff, 1) if number not in drift.last.dropped]
    places = listing((short(pointer.split(path)) for path in paths), len(paths))
    first = next((number for number, op in enumerate(drift.verdict.diff, 1) if op["path"] in paths[:1]), None)
    yield Finding(first, f"this never settles: after every write, the next comparison finds {places} wrong again.")


RULE = Rule(
    "never-settles",
    "warning",
    "The controller would go on writing for ever.",
    """jpdebug repeats the reconcile against a server that drops null fields and those named with --pruned, and keeps
    what only the actual object has. If the comparison never passes, the real controller is in a hot loop.""",
    Example('{"name": "web"}', '{"resources": null}', quiet='{"resources": {}}', via="helm-operator-0.16"),
)
