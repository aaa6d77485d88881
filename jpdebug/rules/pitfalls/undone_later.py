"""A transformer overwrites what a patch of the same kustomization set."""

from collections.abc import Iterator

from jpdebug.engine.step import writers
from jpdebug.model.effect import OVERWRITTEN
from jpdebug.model.finding import Finding
from jpdebug.model.values import Path, equal
from jpdebug.model.words import show, where
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.stages.observed import Observed


def check(evidence: Evidence) -> Iterator[Finding]:
    timeline = evidence.timeline
    for later in (timeline.steps[number - 1] for number in sorted(evidence.derived) if number <= timeline.applied):
        section, effect = timeline.section_of(later.number), later.target
        if not isinstance(section.stage, Observed) or effect is None or effect.kind != OVERWRITTEN:
            continue
        transformer = section.stage.transformer
        if transformer == "finishing" or equal(effect.old, effect.new):
            continue  # these work on what a patch wrote, and so undo nothing
        if transformer != "replacements" and not _is_set_outright(effect.path):
            continue
        # An overlay may well override what its base did. Only within one kustomization is it a surprise.
        step, directly = next(writers(timeline.steps[section.seen : later.number - 1], effect.identity), (None, False))
        if step is None or step.target is None or timeline.section_of(step.number).stage.type == "transformer":
            continue
        changed_nothing = directly and equal(step.target.old, effect.old)
        if not changed_nothing and effect.old not in ("", None):
            cause = f"op {step.number} sets {where(effect)} to {show(effect.old)}, but {section.stage.name} runs later"
            is_meant = not directly and effect.path[-1] != "namespace"  # a value that only came along with its parent
            message = f"{cause}, and overwrites it with {show(effect.new)}."
            yield Finding(step.number, message, caused_by=[later.number], severity="note" if is_meant else None)


def _is_set_outright(path: Path) -> bool:
    """Tell whether a transformer ignores the old value here. A name or an image is built from the old one."""
    return bool(path) and (path[-1] in ("namespace", "replicas") or path[-2:-1] in (("labels",), ("annotations",)))


RULE = Rule(
    "undone-later",
    "warning",
    "A patch sets a value, but another field of the same kustomization overwrites it.",
    """kustomize does not run the fields of a kustomization in the order in which you write them. It runs patches:
    before namespace, labels and commonAnnotations. It runs every patch before replicas and replacements.

    To make your patch run last, list it under transformers:, or put it in an overlay that uses this kustomization.""",
    None,
    check,
)
