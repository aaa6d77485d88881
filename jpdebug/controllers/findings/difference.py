from collections.abc import Iterator

from jpdebug.controllers.drift import Drift
from jpdebug.controllers.plain import Difference, differences
from jpdebug.elements.keys import label
from jpdebug.model import pointer
from jpdebug.model.finding import Finding
from jpdebug.model.values import Json, equal, type_name
from jpdebug.model.words import a, short, show_both
from jpdebug.rules.rule import Example, Rule
from jpdebug.text.yaml_scalars import resolve

_SERVER_METADATA = (
    *("uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "selfLink"),
)


def check(drift: Drift, via: str | None) -> Iterator[Finding]:
    verdict = drift.verdict
    acted_on = {op["path"]: number for number, op in enumerate(verdict.diff, 1) if number not in verdict.dropped}
    for difference in differences(drift.question.desired, drift.actual):
        path = pointer.join(difference.path)
        ancestors = (pointer.join(difference.path[:depth]) for depth in range(len(difference.path), -1, -1))
        number = next((acted_on[place] for place in ancestors if place in acted_on), None)
        matters = not verdict.in_sync and (bool(number) if via else difference.kind != "extra")
        yield Finding(
            number if matters else None, _explained(difference), path=path, severity="warning" if matters else "note"
        )


def _explained(difference: Difference) -> str:
    kind, path, desired, actual = difference
    place = short(path)
    if kind == "moved":
        return f"real change: {label(actual)} is at {place}, out of the desired order."
    if kind == "extra":
        sides = f"only the actual object has {place}, {label(actual)}"
    elif kind == "missing":
        sides = f"the actual object lacks {place}, {label(desired)}"
    else:
        sides = "{} is {}, but {} is desired".format(place, *show_both(actual, desired))
    if path[:1] == ("status",) or (path[:1] == ("metadata",) and path[1:2] and path[1] in _SERVER_METADATA):
        return f"{'status' if path[0] == 'status' else 'server metadata'}: {sides}."
    if kind != "changed" and None in (desired, actual):
        return f"null against absent: {sides}. An API server drops null fields."
    if kind == "extra":
        return f"added by the server: {sides}."
    if kind == "changed" and type_name(desired) != type_name(actual) and equal(_read(desired), _read(actual)):
        return f"type only: {sides}, {a(actual)} against {a(desired)}."
    return f"real change: {sides}."


def _read(value: Json) -> Json:
    return resolve(value) if isinstance(value, str) and value else value


RULE = Rule(
    "difference",
    "warning",
    "The desired and the actual object differ.",
    """Each difference is one of: type only ("null" and null, "1.23e+5" and 123000), null against absent, added by the
    server, status, server metadata, or a real change. It is a warning where it puts the two out of sync, and a note
    where it does not.""",
    Example('{"tls": true, "uid": 7}', '{"tls": "true"}', quiet='{"tls": true, "uid": 7}'),
)
