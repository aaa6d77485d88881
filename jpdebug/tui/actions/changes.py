"""Trying a change, taking it back, and saving it."""

from collections.abc import Callable
from functools import partial

from jpdebug.analysis.fix.slips import switch_fix
from jpdebug.engine.dialects import DIALECTS
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Fix
from jpdebug.model.operation import place_of
from jpdebug.model.words import listing
from jpdebug.session import Session
from jpdebug.shared_patches import SharedPatchError, refuse_if_shared
from jpdebug.tui.actions.editor import may_change, may_edit, take_text
from jpdebug.tui.actions.questions import show_page
from jpdebug.tui.terminal import edit_of, save_privately
from jpdebug.tui.widgets.dialogs import ask
from jpdebug.tui.widgets.workbench import Workbench
from jpdebug.view.contrast import fix_preview
from jpdebug.view.viewer import Prepared


def skip(bench: Workbench) -> None:
    number = bench.viewer.step
    if number == 0 or not bench.session.case.source.has_written_ops:
        bench.say("A controller's own diff cannot be changed." if number else "Step to an op to skip it.", "dim")
    else:
        bench.change_at_once(lambda session: session.skip(number), bench.view_keeper())


def fix(bench: Workbench) -> None:
    """Show what the fix for this op would do, and offer to make it."""
    viewer = bench.viewer
    offered = viewer.offered_fix
    if offered is None and viewer.can_edit(viewer.step):
        offered = switch_fix(viewer.run.onward, viewer.step)
    if offered:
        _offer(bench, offered)
    elif by_hand := next((finding for finding in viewer.findings_here if finding.fix), None):
        bench.say(f"The app cannot make this fix. Make it by hand, in {place_of(by_hand.where) or 'the input'}.", "dim")
    else:
        other = next((f.op for f in viewer.findings if f.fix and f.op), None)
        bench.say("No fix is offered for this op." + (f" Op {other} has one." if other else ""), "dim")


def switch(bench: Workbench) -> None:
    """Show what the op would do as a replace in place of an add, or the other way round, and offer to make it so."""
    offered = switch_fix(bench.viewer.run.onward, bench.viewer.step)
    if offered is None:
        bench.say("Step to an add or a replace at a list index to switch it.", "dim")
    elif may_edit(bench):
        _offer(bench, offered)


def _offer(bench: Workbench, offered: Fix) -> None:
    viewer, run = bench.viewer, bench.viewer.run

    def preview(prepared: Prepared) -> None:
        def accept() -> None:
            bench.adopt(prepared)
            bench.say("Fixed. Ctrl-S saves it, and u undoes it.", "added")

        show_page(bench, "Fix", lambda: partial(fix_preview, run, offered, prepared.session.run), ("accept", accept))

    if may_change(bench):
        bench.work("Replaying", lambda: viewer.prepare(lambda session: session.apply(offered)), preview)


def travel(bench: Workbench, verb: str) -> None:
    move = Session.undo if verb == "undo" else Session.redo
    if not move(bench.session.fork()):
        bench.say(f"Nothing to {verb}.", "dim")
    elif may_change(bench):
        bench.change_at_once(move)


def fixed_version(bench: Workbench) -> None:
    """Switch to the engine or controller in which the fault is fixed, or back."""
    case, other = bench.session.case, bench.session.case.story.fixed_in
    if other is None:
        bench.say("This case names no version in which the fault is fixed.", "dim")
        return
    if other in DIALECTS:
        switched = case._replace(engine=other, story=case.story._replace(fixed_in=bench.viewer.run.engine))
    else:
        switched = case.through(other)._replace(story=case.story._replace(fixed_in=case.source.controller))
    bench.change(lambda session: session.change(switched), lambda: bench.say(f"Now under {other}. V switches back."))


def save(bench: Workbench, then: Callable[[], object] = lambda: None) -> None:
    """Save the edits, once a job has found that they harm no other user of their files."""

    def search() -> None:
        if bench.session.needs_a_name:
            _save_as(bench, then)
        elif not bench.is_busy:
            bench.work("Saving", partial(refuse_if_shared, bench.session.fork()), searched, refused)
        elif bench.job and bench.job.label != "Saving":
            bench.set_timer(0.1, partial(save, bench, then))

    def searched(_: None) -> None:
        if bench.editor and bench.editor.is_ahead:  # The user typed on during the search.
            save(bench, then)
        else:
            write()

    def write() -> None:
        session = bench.session
        try:
            bench.say(f"Saved {listing(session.save_even_if_shared())}.", "added")
        except InputError as error:
            refused(error)
            return
        if session.inputs and len(session.inputs.choices) > 1:
            bench.work("Reading", session.inputs.refresh, lambda _: None)
        then()

    def refused(error: InputError) -> None:
        ways: dict[str, tuple[str, Callable[[], object]]] = {
            "s": ("save as a new file", partial(_save_apart, bench, then)),
            "d": ("discard my edits", partial(_discard, bench, then)),
        }
        if isinstance(error, SharedPatchError) and bench.session.is_typed:
            ways["y"] = "save it all the same", write
        if bench.session.unsaved:
            ask(bench.app, f"{error}.", ways)
        else:
            bench.say(f"Not saved: {error}.", "dim")

    take_text(bench, search)


def _save_apart(bench: Workbench, then: Callable[[], object]) -> None:
    """Save each edited patch as a new file, and leave its own file as it is."""
    try:
        names = [save_privately(*edit_of(patch, patch.source.data)) for patch, _ in bench.session.unsaved]
    except InputError as error:
        bench.complain(error)
        return
    bench.session.mark_kept_apart()
    bench.say(f"Saved as {listing(names)}.", "added")
    then()


def _discard(bench: Workbench, then: Callable[[], object]) -> None:
    bench.remove_editor()
    bench.change(Session.discard, then)


def _save_as(bench: Workbench, then: Callable[[], object]) -> None:
    """Name a patch that has no file yet."""

    def answered(name: str) -> None:
        try:
            bench.session.save_as(name.strip())
        except InputError as error:
            ask_name(name)
            bench.complain(error)
            return
        bench.change(lambda _: None, partial(saved, name))

    def saved(name: str) -> None:
        bench.say(f"Saved {name}.", "added")
        then()

    def ask_name(name: str, *, is_offer: bool = False) -> None:
        bench.footer.ask("Save as (.yaml or .json):", answered, name, is_offer=is_offer)

    bench.remove_editor()
    ask_name(f"patch.{bench.session.case.document_format}", is_offer=True)
