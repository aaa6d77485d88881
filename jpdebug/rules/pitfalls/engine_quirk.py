from collections.abc import Iterator
from itertools import islice

from jpdebug.elements.keys import label
from jpdebug.engine.dialects import Quirk as Q
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import OVERWRITTEN
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.values import ABSENT, Path, at
from jpdebug.model.words import listing, short, show, slip_for
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.failed_op import FailedOp

_NEVER_MEANT = {
    *(Q.NO_VALUE_IS_NULL, Q.NO_VALUE_IS_UNDEFINED, Q.COPY_MISSING_MEMBER, Q.ROOT_SCALAR_IGNORED, Q.MOVE_INTO_SIBLING),
    *(Q.MOVE_OVERWRITES, Q.MOVE_PADS, Q.REPLACE_PAST_END, Q.WORD_IS_LOST, Q.WORD_REMOVES, Q.WRITES_INTO_SCALARS),
}


def check(evidence: Evidence) -> Iterator[Finding]:
    for step in evidence.once(_departures):
        quirks = "; ".join(quirk.value for quirk in step.quirks)
        engine = evidence.timeline.section_of(step.number).dialect.name
        message = f"op {step.number} departs from RFC 6902 under {engine}: {quirks}."
        harm, fix = _slip(evidence, step)
        is_slip = bool(harm) or not _NEVER_MEANT.isdisjoint(step.quirks)
        yield Finding(step.number, f"{message} {harm}".strip(), fix=fix, severity="warning" if is_slip else "note")


def _departures(evidence: Evidence) -> list[Step]:
    return [step for step in evidence.timeline.steps if step.quirks and not step.failure]


def _slip(evidence: Evidence, step: Step) -> tuple[str, Fix | None]:
    effect, path = step.target, step.op.text("path") or ""
    if effect is None:
        return "", None
    if Q.MOVE_OVERWRITES in step.quirks and effect.kind == OVERWRITTEN:
        return f"{label(effect.old)} is lost.", None
    if Q.DROPS_PREFIX in step.quirks and path[:1] not in "/#":
        fix = Fix(f"If a slash is missing, write /{path}.", {step.number: [step.op.changed("path", f"/{path}")]})
        return f"It went to {pointer.join(effect.path)}.", fix
    if Q.REPLACE_CREATES in step.quirks:
        key = str(effect.path[-1])
        if meant := slip_for(key, at(evidence.before(step), *effect.path[:-1])):
            place = pointer.join((*effect.path[:-1], meant))
            fix = Fix(f"If you meant {show(meant)}, write {place}.", {step.number: [step.op.changed("path", place)]})
            return f"It creates {show(key)} beside {show(meant)}.", fix
        return _on_wrong_element(evidence, step, effect.path)
    return "", None


def _on_wrong_element(evidence: Evidence, step: Step, path: Path) -> tuple[str, Fix | None]:
    """Whoever writes replace has seen the member somewhere: perhaps on another element of the list."""
    depth = max((depth for depth, key in enumerate(path) if isinstance(key, int)), default=None)
    if depth is None:
        return "", None
    elements, rest = at(evidence.before(step), *path[:depth]), path[depth + 1 :]
    owners = list(islice((index for index, each in enumerate(elements) if at(each, *rest) is not ABSENT), 5))
    if not owners:
        return "", None
    names = listing([label(elements[index]) for index in owners[:4]]) + (", among others," if owners[4:] else "")
    harm = f"It creates {'/'.join(map(str, rest))} on {label(elements[path[depth]])}, while {names} had it already."
    place = pointer.join((*path[:depth], owners[0], *rest))
    fix = Fix(f"If you meant {names}, write {place}.", {step.number: [step.op.changed("path", place)]})
    return f"{harm} If that is meant, write add.", fix if len(owners) == 1 else None


def diagnose(failed: FailedOp) -> Finding | None:
    timeline, number = failed.evidence.timeline, failed.step.number
    engine = timeline.section_of(number).dialect.name
    if failed.failure.kind == "rejected":
        return failed.finding(f"under {engine}, {failed.step.quirks[-1].value}.")
    if failed.step is not timeline.failures[0] or not failed.evidence.is_plain:
        return None
    culprits = [step for step in failed.evidence.once(_departures) if step.number < number and step.target]
    if not culprits or Timeline(timeline.original, timeline.ops[:number], skipped=timeline.skipped).stopped:
        return None
    identity = failed.failure.identity
    nearby = [
        step for step in culprits if any(e.identity[:-1] == identity[: len(e.identity) - 1] for e in step.effects)
    ]
    culprit = (nearby or culprits)[-1]
    harm, _ = _slip(failed.evidence, culprit)
    state = (
        f"{failed.blocked_at} is past the end"
        if failed.failure.kind == "past-end"
        else f"{short(failed.tokens)} is not as expected"
    )
    cause = f"{state}, because of op {culprit.number}: under {engine}, {culprit.quirks[0].value}. {harm}"
    return failed.finding(f"{cause.strip()} Under RFC 6902 this op applies.", caused_by=[culprit.number])


RULE = Rule(
    "engine-quirk",
    "warning",
    "An op does something under this engine that RFC 6902 does not say.",
    """Real engines accept ops that the RFC refuses, and the reverse. An op that works only through a quirk is a note.
    It is a warning where it loses data or looks like a slip, and an error where a quirk makes it or a later op fail.
    jpdebug compare shows every engine's outcome.""",
    Example(
        '{"spec": {"replicas": 1}}',
        "- {op: replace, path: /spec/replica, value: 3}",
        quiet="- {op: replace, path: /spec/replicas, value: 3}",
        fixed='{"spec": {"replicas": 3}}',
        engine="kubernetes",
    ),
    check,
    diagnose,
    guesses=True,
)
