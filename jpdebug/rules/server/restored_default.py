"""A field that an op takes away, and that the CRD's default puts back."""

from collections.abc import Iterator

from jpdebug.case.schemas import crd_schema
from jpdebug.model.effect import READ
from jpdebug.model.finding import Finding
from jpdebug.model.values import ABSENT, at, equal
from jpdebug.model.words import show, where
from jpdebug.rules.rule import Rule
from jpdebug.rules.schema.general import decoded
from jpdebug.rules.support.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    crd = crd_schema(evidence.case.schemas, evidence.final)
    if not crd or evidence.timeline.failures:
        return
    stored, _ = decoded(evidence.final, crd.value)
    for step in evidence.timeline.steps:
        effect = step.target
        if not effect or effect.kind == READ:
            continue
        clears_a_member = effect.new in (ABSENT, None) and effect.index is None
        if not clears_a_member:
            continue
        if not effect.path or not evidence.lasts(step, effect.identity):
            continue
        holder, _ = evidence.in_the_end(effect.identity[:-1])
        default = at(stored, *holder, effect.path[-1])
        if default in (ABSENT, None):
            continue
        action = f"sets {where(effect)} to null" if effect.new is None else f"removes {where(effect)}"
        message = f"op {step.number} {action}, but its CRD has a default, so the API server"
        # In a manifest, leaving a field to its default is a usual thing to do.
        is_in_vain = equal(default, effect.old) and evidence.case.changes_live_object
        if is_in_vain:
            yield Finding(step.number, f"{message} puts {show(default)} back. Set another value instead.")
        else:
            yield Finding(step.number, f"{message} sets it to {show(default)}.", severity="note")


RULE = Rule(
    "default-restored",
    "warning",
    "An op removes a field or sets it to null, and the API server fills in the CRD's default.",
    """If a CRD gives a field a default, the API server fills it in whenever the field is missing. It also replaces a
    null, unless the CRD says nullable: true. So to turn such a setting off, give it another value.

    This is a warning if a live object already had the default, because the op then changes nothing. Otherwise it is a
    note. jpdebug needs the CRD: give it with --schema, or put it in the same file as the document.""",
    None,
    check,
)
