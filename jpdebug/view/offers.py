"""Which keys are of use here and now: what the footer shows, and what the palette opens on."""

from jpdebug.view.actions import ACTIONS, Action
from jpdebug.view.viewer import Viewer

_ALWAYS_LAST = ("leaving.show_help", "leaving.leave")


def offered(viewer: Viewer, *, in_tree: bool, in_stages: bool, is_zoomed: bool) -> list[Action]:
    """The most useful first. A row with a footer word that is not named here is about the node under the cursor."""
    run, session, scene = viewer.run, viewer.session, viewer.scene
    case, step = run.case, run.timeline.step(viewer.step)
    on_op, has_text = viewer.step > 0 and not viewer.is_whole, bool(case.patches)
    is_unsaved, inputs = bool(session.unsaved), session.inputs
    has_fix = has_text and any(finding.fix for finding in (*viewer.findings_here, *viewer.by_op.get(0, ())))
    is_useful = {
        "moving.step(1)": viewer.last_step > 0,
        "moving.finding(1)": len(viewer.by_op) > (viewer.step in viewer.by_op),
        "changing.fix": has_fix,
        "changing.save": is_unsaved,
        "changing.travel('undo')": is_unsaved or bool(session.skipped),
        "investigating.controller": bool(case.source.controller),
        "changing.fixed_version": bool(case.story.fixed_in),
        "investigating.then_and_now": bool(case.earlier),
        "investigating.reveal": case.hides_secrets,
        "moving.search_again(1)": bool(viewer.sought),
        "moving.halves": on_op and step is not None and step.kind == "move" and not step.failure,
        "investigating.why": True,
        "investigating.timeline": any(isinstance(node.value, list) for node in (scene.root, *scene.node.lineage())),
        "reading.source": True,
        "moving.zoom": True,
        "changing.skip": on_op and case.source.has_written_ops and not in_tree,
        "moving.fold(None)": scene.node.has_children and scene.cursor > 0 if in_tree else in_stages,
        "editing.edit": has_text and not case.hides_secrets,
        "moving.search": True,
        "leaving.choose": bool(inputs and (len(inputs.choices) > 1 or inputs.has_others)),
    }
    rows = {action.name: action for action in ACTIONS if action.footer}
    useful = [rows[name] for name, holds in is_useful.items() if holds]
    if in_tree:
        place = useful.index(rows["investigating.why"])
        useful[place:place] = [row for name, row in rows.items() if name not in (*is_useful, *_ALWAYS_LAST)]
    if is_zoomed:
        useful.remove(rows["moving.zoom"])
        useful.insert(0, rows["moving.zoom"]._replace(footer="unzoom"))
    return [*useful, *(rows[name] for name in _ALWAYS_LAST)]
