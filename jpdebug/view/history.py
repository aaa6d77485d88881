"""A node's history as lines."""

from jpdebug.analysis.history import Anchor, Event, identities
from jpdebug.analysis.run import Run
from jpdebug.elements.keys import label
from jpdebug.engine.draft import find
from jpdebug.engine.timeline import Timeline
from jpdebug.model.operation import place_of
from jpdebug.model.values import ABSENT
from jpdebug.model.words import short, show_both
from jpdebug.view.lines import Line
from jpdebug.view.narration import effect_sentence, sentence

_ROLES = {"made": "added", "changed inside": "changed"}


def origin_line(run: Run, anchor: Anchor) -> Line:
    """Say what a node was, and where, before any op."""
    timeline = run.timeline
    path, value = find(timeline.original, identities(timeline, anchor)[0])
    head = f"{'original':<9}", "bold"
    if value is ABSENT:
        return [head, ("not there", "")]
    line = [head, (f"{label(value)} at {short(path)}", "")]
    if place := place_of(run.case.source.location(path)):
        line.append((f"  {place}", "dim"))
    return line


def event_text(event: Event) -> str:
    """Say what one op did to a node."""
    before, after = short(event.path_before), short(event.path_after)
    if event.kind == "shifted":
        depth = next(d for d, key in enumerate(event.path_before) if key != event.path_after[d])
        before, after = short(event.path_before[: depth + 1]), short(event.path_after[: depth + 1][-2:])
        return f"{before} → {after}, as the op {sentence(event.step)}"
    if event.kind == "changed inside":
        return effect_sentence(event.effect)
    depth = len(event.path_before if event.kind == "removed" else event.path_after)
    indirect = f", as the op {sentence(event.step)}" if len(event.effect.path) != depth or event.step.source else ""
    texts = {
        "made": f"{label(event.new)} at {after}",
        "changed": " → ".join(show_both(event.old, event.new)),
        "moved": f"{before} → {after}",
        "removed": f"from {before}",
        "read": f"by {event.step.kind}",
    }
    return texts[event.kind] + (indirect if event.kind not in ("read", "moved") else "")


def event_line(event: Event, timeline: Timeline) -> Line:
    stage = timeline.section_of(event.step.number).stage
    place = place_of(event.step.op) or (stage.name if stage.type == "transformer" else "")
    return [
        (f"op {event.step.number:<6}", "bold"),
        (f"{event.kind} ", _ROLES.get(event.kind, event.kind)),
        (event_text(event), ""),
        (f"  {place}", "dim"),
    ]
