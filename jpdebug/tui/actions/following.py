"""Showing a capture's messages as they arrive."""

import gc

from jpdebug.model.errors import InputError
from jpdebug.tui.widgets.workbench import Workbench

_OPS_BETWEEN_FREEZES = 5_000


def follow_messages(bench: Workbench) -> None:
    viewer = bench.viewer
    if not viewer.run.case.source.can_grow or not viewer.is_checked or bench.is_busy or not bench.screen.is_active:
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
