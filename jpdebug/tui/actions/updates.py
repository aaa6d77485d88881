"""Updates from the disk: files that change, and a capture that grows."""

import gc

from jpdebug.model.errors import InputError
from jpdebug.session import Session
from jpdebug.tui.widgets.workbench import Workbench
from jpdebug.view.lines import error_lines

_OPS_BETWEEN_FREEZES = 5_000


def follow_files(bench: Workbench) -> None:
    """Reload the case if its files have changed, unless that would lose edits."""
    if not bench.session.files_have_changed() or bench.is_busy or not bench.screen.is_active:
        return
    failure = bench.notice if bench.notice is bench.editor_failure else []

    def reloaded() -> None:
        bench.problem = []
        bench.say("Reloaded.")
        bench.notice += failure

    def unreadable(error: InputError) -> None:
        bench.notice = failure
        bench.problem = [*error_lines(error, "error"), [("This is the last version that could be read.", "dim")]]
        bench.redraw()

    if bench.has_unsaved_edits or bench.editor:
        if not bench.problem:
            bench.problem = [[("A file has changed on disk. Ctrl-S lets you keep or discard your edits.", "warning")]]
            bench.redraw()
    elif bench.session.inputs:
        bench.change_at_once(Session.reload, reloaded, unreadable, "Reading")


def follow_messages(bench: Workbench) -> None:
    """Take in the messages that a growing capture has received."""
    viewer = bench.viewer
    if not viewer.run.case.source.can_grow or not viewer.is_checked:
        return
    if bench.is_busy or not bench.screen.is_active:
        return
    if bench.has_unsaved_edits or bench.editor:
        return
    if viewer.last_step > bench.frozen_at + _OPS_BETWEEN_FREEZES:  # else the collector's pauses grow with the capture
        bench.frozen_at = viewer.last_step
        gc.collect(1)
        gc.freeze()
    was_following = viewer.is_following
    try:
        has_news = viewer.catch_up()
    except InputError as error:
        bench.complain(error)
        return
    if was_following and not viewer.is_following:
        bench.say("Stopped here. Press c to go on.")
    elif has_news:
        bench.redraw()
