from collections.abc import Iterator
from itertools import islice

from jpdebug.elements.keys import label
from jpdebug.elements.tracker import is_within
from jpdebug.engine.dialects import Quirk
from jpdebug.engine.step import Step
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.effect import OVERWRITTEN
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.values import ABSENT, Path, at
from jpdebug.model.words import listing, short, show, typo_for
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, with_path
from jpdebug.rules.support.failed_op import FailedOp

_NEVER_MEANT = {
    Quirk.NO_VALUE_IS_NULL,
    Quirk.NO_VALUE_IS_UNDEFINED,
    Quirk.COPY_MISSING_MEMBER,
    Quirk.ROOT_SCALAR_IGNORED,
    Quirk.MOVE_INTO_SIBLING,
    Quirk.MOVE_OVERWRITES,
    Quirk.MOVE_PADS,
    Quirk.REPLACE_PAST_END,
    Quirk.WORD_IS_LOST,
    Quirk.WORD_REMOVES,
    Quirk.WRITES_INTO_SCALARS,
}
"""Nobody relies on these quirks on purpose, so an op that needs one gets a warning."""


def check(evidence: Evidence) -> Iterator[Finding]:
    for step in evidence.once(_departures):
        quirks = step.quirks_text
        engine = evidence.section_of(step).dialect.name
        message = f"op {step.number} does not follow RFC 6902 with the {engine} engine: {quirks}."
        harm, fix = _slip(evidence, step)
        is_slip = bool(harm) or not _NEVER_MEANT.isdisjoint(step.quirks)
        yield Finding(step.number, f"{message} {harm}".strip(), fix=fix, severity="warning" if is_slip else "note")


def _departures(evidence: Evidence) -> list[Step]:
    return [step for step in evidence.timeline.steps if step.quirks and not step.failure]


def _slip(evidence: Evidence, step: Step) -> tuple[str, Fix | None]:
    """Say what harm a quirk did to this op, if any, and return a fix for it."""
    effect, path = step.target, step.op.text("path") or ""
    if effect is None:
        return "", None
    if Quirk.MOVE_OVERWRITES in step.quirks and effect.kind == OVERWRITTEN:
        return f"{label(effect.old)} is lost.", None
    if Quirk.DROPS_PREFIX in step.quirks and path[:1] not in "/#":
        fix = with_path(step, f"/{path}", f"If a slash is missing, write /{path}.")
        return f"It went to {pointer.join(effect.path)}.", fix
    if Quirk.REPLACE_CREATES in step.quirks:
        key = str(effect.path[-1])
        if meant := typo_for(key, evidence.parent_before(step, effect)):
            place = pointer.join((*effect.path[:-1], meant))
            fix = with_path(step, place, f"If you meant {show(meant)}, write {place}.")
            return f"It creates {show(key)} beside {show(meant)}.", fix
        return _on_wrong_element(evidence, step, effect.path)
    return "", None


def _on_wrong_element(evidence: Evidence, step: Step, path: Path) -> tuple[str, Fix | None]:
    """Look for the member on another element of the list, since whoever writes replace has seen it somewhere."""
    depth = max((depth for depth, key in enumerate(path) if isinstance(key, int)), default=None)
    if depth is None:
        return "", None
    elements, rest = at(evidence.before(step), *path[:depth]), path[depth + 1 :]
    owners = list(islice((index for index, each in enumerate(elements) if at(each, *rest) is not ABSENT), 5))
    if not owners:
        return "", None
    names = listing([label(elements[index]) for index in owners[:4]])
    if len(owners) > 4:
        names += ", among others,"
    harm = f"It creates {'/'.join(map(str, rest))} on {label(elements[path[depth]])}, while {names} had it already."
    place = pointer.join((*path[:depth], owners[0], *rest))
    fix = with_path(step, place, f"If you meant {names}, write {place}.")
    return f"{harm} If you want that, use add.", fix if len(owners) == 1 else None


def diagnose(failed: FailedOp) -> Finding | None:
    timeline, number = failed.evidence.timeline, failed.step.number
    engine = failed.section.dialect.name
    if failed.failure.kind == "rejected":
        return failed.finding(f"under {engine}, {failed.step.quirks[-1].value}.")
    if failed.step is not timeline.failures[0] or not failed.evidence.is_plain:
        return None
    culprits = [step for step in failed.evidence.once(_departures) if step.number < number and step.target]
    if not culprits or Timeline(timeline.original, timeline.ops[:number], skipped=timeline.skipped).stopped:
        return None
    identity = failed.failure.identity
    nearby = [step for step in culprits if any(is_within(identity, each.identity[:-1]) for each in step.effects)]
    culprit = (nearby or culprits)[-1]
    harm, _ = _slip(failed.evidence, culprit)
    if failed.failure.kind == "past-end":
        state = f"{failed.blocked_at} is past the end"
    else:
        state = f"{short(failed.tokens)} is not as expected"
    cause = f"{state}, because of op {culprit.number}: under {engine}, {culprit.quirks[0].value}. {harm}"
    return failed.finding(f"{cause.strip()} Under RFC 6902 this op applies.", caused_by=[culprit.number])


RULE = Rule(
    "engine-quirk",
    "warning",
    "The chosen engine runs an op differently from the standard, RFC 6902.",
    """An engine is the library that applies the patch. Real engines accept some ops that the standard refuses, and
    refuse some that it accepts. If an op works only because of such a difference, that is a note. It is a warning if
    data is lost or the op looks like a mistake. It is an error if the difference makes this op or a later one fail. To
    see what each engine does, use jpdebug compare.""",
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
