"""The run of a controller that compares a desired and an actual object, and the three rules about it."""

from collections import Counter
from collections.abc import Collection, Iterator

from jpdebug.case.case import Case
from jpdebug.case.sources import DriftQuestion
from jpdebug.controllers.controller_run import ControllerRun
from jpdebug.controllers.drift import Drift, Mismatch, Reconciler, Verdict, differences, reconcile
from jpdebug.elements.keys import identifier, label
from jpdebug.engine.stage import Stage
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, Wanted
from jpdebug.model.operation import operations
from jpdebug.model.values import ABSENT, Json, equal, type_name
from jpdebug.model.words import count, listing, short, show, show_both, typed
from jpdebug.rules.registry import diagnoses, finished
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.text.yaml_scalars import resolve

_SERVER_METADATA = (
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "managedFields",
    "selfLink",
)


class Drifted(ControllerRun):
    def __init__(self, controller: Reconciler, case: Case, question: DriftQuestion, skipped: Collection[int]) -> None:
        for option in ("ignore", "exact", "exact_metadata", "schema"):
            if getattr(question, option) and option not in controller.options:
                name = case.source.controller or "plain drift"
                raise InputError(f"--{option.replace('_', '-')} means nothing to {name}")
        drift = reconcile(controller, case.document, question)
        self.drift = drift
        self.stages = [Stage(operations(drift.verdict.diff))]
        self.dialect = controller.dialect
        self.struck = drift.verdict.dropped
        self.result = drift.result
        if controller.diffs_from_desired:
            self.document, self.skipped = question.desired, skipped
            self.titles = "Desired", "Actual"
        else:
            self.document, self.skipped = case.document, {*skipped, *self.struck}
            self.titles = "Actual", "After one reconcile"
        self.is_in_sync = drift.verdict.in_sync
        if self.is_in_sync:
            self.verdict = "in sync"
        elif drift.rounds:
            self.verdict = f"drift, settles after {count(drift.rounds, 'reconcile')}"
        else:
            self.verdict = "drift, never settles"

    def findings(self, evidence: Evidence, wanted: Wanted) -> list[Finding]:
        found = []
        for rule, check in _CHECKS:
            if wanted(rule.name, rule.severity):
                found += [(rule, finding) for finding in check(self.drift, evidence.case.source.controller)]
        found.sort(key=lambda pair: not pair[1].caused_by)  # Harm that an op does comes before mere differences.
        if self.drift.reconciler.diffs_from_desired:
            return finished(evidence, found)
        return finished(evidence, found) + diagnoses(evidence)

    def members(self, timeline: Timeline) -> dict[str, Json]:
        verdict = self.drift.verdict
        return {
            "in_sync": verdict.in_sync,
            "diff": verdict.diff,
            "patch": verdict.patch,
            "dropped": [verdict.diff[number - 1] for number in verdict.dropped],
            "result": self.result,
            "settles": self.drift.rounds is not None,
        }


def _acted_on(verdict: Verdict) -> list[tuple[int, str]]:
    """Return the number and the path of each op of the diff that the controller does not drop."""
    return [(number, op["path"]) for number, op in enumerate(verdict.diff, 1) if number not in verdict.dropped]


def _never_settles(drift: Drift, via: str | None) -> Iterator[Finding]:
    if drift.rounds is not None:
        return
    paths = [path for _, path in _acted_on(drift.last)]
    places = listing((short(pointer.split(path)) for path in paths), len(paths))
    first = next((number for number, op in enumerate(drift.verdict.diff, 1) if op["path"] in paths[:1]), None)
    yield Finding(first, f"the controller never stops writing. After every write, it still finds drift in {places}.")


_NEVER_SETTLES = Rule(
    "never-settles",
    "warning",
    "The controller would go on writing for ever.",
    """jpdebug repeats the reconcile against a server that drops null fields and those named with --pruned, and keeps
    what only the actual object has. If the comparison never passes, the real controller is in a hot loop.""",
    Example('{"name": "web"}', '{"resources": null}', quiet='{"resources": {}}', via="helm-operator-0.16"),
)


def _filtered_diff(drift: Drift, via: str | None) -> Iterator[Finding]:
    verdict = drift.verdict
    first_dropped: dict[str, int] = {}
    verb = "tolerates" if drift.reconciler.diffs_from_desired else "drops"
    for number, reason in verdict.dropped.items():
        yield Finding(number, f"{via} {verb} {_named(number, verdict.diff[number - 1])}: {reason}.")
        first_dropped.setdefault(pointer.parent(verdict.diff[number - 1]["path"]), number)
    for number, reason in verdict.objections.items():
        place = short(pointer.split(verdict.diff[number - 1]["path"]))
        yield Finding(number, f"{via} counts {place} as drift: {reason}.", severity="warning")
    if drift.result is ABSENT:
        return
    for array, dropped in first_dropped.items():
        tokens = pointer.split(array)
        new, old = (_repeated(pointer.lookup(side, tokens)) for side in (drift.result, drift.actual))
        for name, key, *_ in sorted(new - old, key=str):
            sent = (number for number, path in _acted_on(verdict) if path.startswith(f"{array}/"))
            number = next(sent, dropped)
            duplicates = f"two items with {key} {show(name)} in {short(tokens)}"
            message = f"op {number} leaves {duplicates}, because {via} never sends op {dropped}."
            yield Finding(number, message, caused_by=[dropped], severity="warning")


def _named(number: int, op: Json) -> str:
    return f"op {number} ({op['op']} {short(pointer.split(op['path']))})"


def _repeated(elements: Json) -> set[tuple[Json, ...]]:
    names = Counter(map(identifier, elements if isinstance(elements, list) else ()))
    return {name for name, times in names.items() if name and times > 1}


_FILTERED_DIFF = Rule(
    "filtered-diff",
    "note",
    "A controller drops, tolerates or objects to an op of its own diff.",
    """The ops of a diff depend on each other, so dropping a remove leaves later indexes pointing at other items.
    An objection is a warning, as is a dropped op that leads to a duplicate.""",
    Example(
        '{"containers": [{"name": "proxy"}, {"name": "web"}]}',
        '{"containers": [{"name": "web"}]}',
        quiet='{"containers": [{"name": "proxy"}, {"name": "web"}]}',
        via="helm-operator",
    ),
)


def _difference(drift: Drift, via: str | None) -> Iterator[Finding]:
    verdict = drift.verdict
    acted_on = {path: number for number, path in _acted_on(verdict)}
    for difference in differences(drift.question.desired, drift.actual):
        path = pointer.join(difference.path)
        ancestors = (pointer.join(difference.path[:depth]) for depth in range(len(difference.path), -1, -1))
        number = next((acted_on[place] for place in ancestors if place in acted_on), None)
        is_cause = (number is not None) if via else (difference.kind != "extra")
        if is_cause and not verdict.in_sync:
            yield Finding(number, _explained(difference), path=path, severity="warning")
        else:
            yield Finding(None, _explained(difference), path=path, severity="note")


def _explained(difference: Mismatch) -> str:
    kind, path, desired, actual = difference
    place = short(path)
    if kind == "moved":
        return f"{label(actual)} is at {place}, which is not the desired order."
    if kind == "extra":
        found = f"only the actual object has {place} ({label(actual)})."
    elif kind == "missing":
        found = f"expected {label(desired)} at {place}, but the actual object has nothing there."
    elif type_name(desired) != type_name(actual) and equal(_read(desired), _read(actual)):
        found = f"expected {typed(desired)} at {place}, but found {typed(actual)}. Only the type differs."
    else:
        has, wanted = show_both(actual, desired)
        found = f"expected {wanted} at {place}, but found {has}."
    if path[:1] == ("status",):
        return f"{found} The status is written by the cluster."
    if len(path) > 1 and path[0] == "metadata" and path[1] in _SERVER_METADATA:
        return f"{found} The server sets this field."
    if kind != "changed" and None in (desired, actual):
        return f"{found} An API server drops null fields."
    if kind == "extra":
        return f"{found} The server may have added it."
    return found


def _read(value: Json) -> Json:
    return resolve(value) if isinstance(value, str) and value else value


_DIFFERENCE = Rule(
    "difference",
    "warning",
    "The desired and the actual object differ.",
    """A difference is a warning if it puts the two objects out of sync, and a note if it does not. The message gives
    the usual reason, if there is one: only the type differs ("null" and null, or "1.23e+5" and 123000), the server
    drops null fields, or the server writes that field itself.""",
    Example('{"tls": true, "uid": 7}', '{"tls": "true"}', quiet='{"tls": true, "uid": 7}'),
)

_CHECKS = (_DIFFERENCE, _difference), (_FILTERED_DIFF, _filtered_diff), (_NEVER_SETTLES, _never_settles)
DRIFT_RULES = [rule for rule, _ in _CHECKS]
