"""Stepping, moving about in the panes, going back, and quitting."""

from collections.abc import Callable, Sequence

from jpdebug.model.words import clip
from jpdebug.tui.actions.changes import save
from jpdebug.tui.actions.editor import close_editor, may_change
from jpdebug.tui.palette import switch_theme
from jpdebug.tui.widgets.dialogs import Page, ask
from jpdebug.tui.widgets.workbench import Workbench
from jpdebug.view.keys import help_lines
from jpdebug.view.nodes import Node
from jpdebug.view.search import search_ops, search_tree


def _go_or_say(bench: Workbench, number: int | None, nothing: str) -> None:
    if number is not None:
        bench.go(number)
    elif bench.viewer.is_checked:
        bench.say(nothing, "dim")
    else:
        bench.say_still_checking()


def step(bench: Workbench, direction: int) -> None:
    bench.go(bench.viewer.step + direction)


def finding(bench: Workbench, direction: int) -> None:
    _go_or_say(bench, bench.viewer.next_finding(direction), f"No {'later' if direction > 0 else 'earlier'} finding.")


def resume(bench: Workbench, direction: int) -> None:
    """Go to the next breakpoint, watched change, error or warning."""
    stop, timeline = bench.viewer.next_stop(direction), bench.viewer.run.timeline
    if stop is not None or not bench.viewer.is_checked:
        _go_or_say(bench, stop, "")
    else:
        bench.go(len(timeline.steps) if direction > 0 else 0)
        bench.say(f"Nothing to stop at before the {'end' if direction > 0 else 'start'}.", "dim")


def toggle_breakpoint(bench: Workbench) -> None:
    if bench.viewer.step:
        bench.viewer.breakpoints ^= {bench.viewer.step}
    bench.redraw()


def fold(bench: Workbench, is_open: bool | None) -> None:
    """Open or close the node or the stage, or toggle it for None. In the source pane, pan instead."""
    if bench.pane is bench.source and is_open is not None:
        bench.source.pan(1 if is_open else -1)
        return
    if bench.pane is bench.ops and bench.ops.fold(is_open):
        return
    if bench.pane in bench.trees or is_open is None:
        bench.viewer.scene.fold(is_open)
    bench.focus_tree()
    bench.redraw(only_cursor=True)


def fold_stages(bench: Workbench) -> None:
    if bench.ops.stages.is_grouped:
        bench.ops.stages.toggle_all()
        bench.redraw()
    else:
        bench.say("There is only one stage.", "dim")


def zoom(bench: Workbench) -> None:
    if may_change(bench):
        bench.zoom(None if bench.zoomed else bench.pane)


def whole_patch(bench: Workbench) -> None:
    bench.viewer.is_whole = not bench.viewer.is_whole
    bench.viewer.half = 0
    bench.redraw()


def only_changes(bench: Workbench) -> None:
    bench.viewer.only_changes = not bench.viewer.only_changes
    bench.redraw()


def halves(bench: Workbench) -> None:
    step = bench.viewer.run.timeline.step(bench.viewer.step)
    if not (step and step.has_moved) or bench.viewer.is_whole:
        bench.say("Only a move has two halves.", "dim")
    else:
        bench.viewer.half = (bench.viewer.half + 1) % 3
        bench.redraw()


def go_to_op(bench: Workbench) -> None:
    def answered(text: str) -> None:
        last = bench.viewer.last_step
        if text.strip().isdecimal() and len(text) < 20 and int(text) <= last:
            bench.go(int(text))
        else:
            bench.say(f"There is no op {clip(text, 20)}; they run from 0, the original, to {last}.", "warning")

    bench.footer.ask("Go to op:", answered)


def search(bench: Workbench) -> None:
    def answered(text: str) -> None:
        bench.viewer.sought = text.removeprefix("op:").lstrip() if text.startswith("op:") else text
        bench.seeks_ops = text.startswith("op:")
        search_again(bench, 1)

    bench.footer.ask("Search (text, /pointer or op:text):", answered)


def search_again(bench: Workbench, direction: int) -> None:
    """Find the next match in the document, or in the ops if the document has none."""
    scene, text = bench.viewer.scene, bench.viewer.sought
    if not text:
        bench.say("Press / to search.", "dim")
        return

    def found(node: Node | int | None) -> None:
        if node is None:
            bench.say(f"Not found: {clip(text, 60)}", "warning")
        elif isinstance(node, int):
            bench.seeks_ops = True
            bench.go(node)
        elif scene is bench.viewer.scene:
            scene.reveal(node)
            bench.notice = []
            bench.focus_tree()
            bench.redraw()

    start, run, number = scene.node, bench.viewer.run, bench.viewer.step

    def find() -> Node | int | None:
        node = None
        if not bench.seeks_ops:
            if text.startswith("/"):
                node = scene.find_pointer(text)
            node = node or search_tree(start, text, direction)
        return node or search_ops(run, number, text, direction, bench.session.show_secrets)

    bench.work("Searching", find, found)


def move(bench: Workbench, rows: int) -> None:
    bench.pane.move(rows)


def page(bench: Workbench, pages: float) -> None:
    bench.pane.page(pages)


def end(bench: Workbench, direction: int) -> None:
    bench.pane.move(direction * bench.pane.count())


def pane(bench: Workbench, direction: int) -> None:
    if bench.zoomed:
        bench.focus_pane(bench.panes[(bench.panes.index(bench.zoomed) + direction) % len(bench.panes)])
    elif direction > 0:
        bench.screen.focus_next()
    else:
        bench.screen.focus_previous()


def theme(bench: Workbench) -> None:
    switch_theme(bench.app)


def palette(bench: Workbench) -> None:
    bench.app.action_command_palette()


def show_help(bench: Workbench) -> None:
    bench.app.push_screen(Page("Help", lambda width: help_lines(bench.session.case.story, width)))


def suspend(bench: Workbench) -> None:
    bench.app.action_suspend_process()


def leave(bench: Workbench) -> None:
    bench.app.call_next(bench.app.action_quit)


def choose(bench: Workbench) -> None:
    """Go back to the picker, if the input holds anything else to pick."""
    if bench.session.has_other_choices:
        close_all(open_benches(bench))
    else:
        bench.say("The input holds only this patch and this object.", "dim")


def back(bench: Workbench) -> None:
    """Undo the innermost thing that is open or running, and close the screen if there is none."""
    viewer = bench.viewer
    is_special_view = viewer.is_whole or viewer.only_changes or viewer.half
    if bench.is_busy and bench.job and viewer.is_checked:
        bench.job.cancel()
        bench.say("Cancelled.", "dim")
    elif bench.editor:
        close_editor(bench)
    elif bench.zoomed:
        bench.zoom(None)
    elif bench.shows_story:
        bench.shows_story = False
        bench.lay_out()
    elif bench.notice or is_special_view or bench.pane is not bench.ops:
        viewer.only_changes = False
        bench.screen.set_focus(bench.ops)
        bench.go(viewer.step)
    elif len(bench.app.screen_stack) > 2:
        after_asking(bench, lambda: close(bench))


def close(bench: Workbench) -> None:
    bench.screen.dismiss()  # not returned, or Textual would await it from inside the screen that is going


def open_benches(bench: Workbench) -> list[Workbench]:
    """List this workbench and those below it that show other objects of its input, the topmost last."""
    inputs = bench.session.inputs
    if inputs is None:
        return [bench]
    benches = (each for screen in bench.app.screen_stack for each in screen.query(Workbench))
    return [each for each in benches if each.session.inputs is inputs]


def close_all(benches: Sequence[Workbench], then: Callable[[], object] = lambda: None) -> None:
    """Close workbenches from the last to the first, asking about the unsaved edits of each, and then call `then`."""
    if not benches:
        then()
        return

    def close_and_go_on() -> None:
        close(benches[-1])
        # From the app, since Textual drops the answer to a question that a closed screen asked.
        benches[-1].app.call_later(close_all, benches[:-1], then)

    after_asking(benches[-1], close_and_go_on)


def after_asking(bench: Workbench, go: Callable[[], object]) -> None:
    """Call `go`, but first ask what to do with any unsaved edits."""

    def later() -> None:
        bench.screen.call_later(go)

    if bench.has_unsaved_edits:
        ask(bench.app, "There are unsaved edits.", {"s": ("save", lambda: save(bench, later)), "d": ("discard", later)})
    else:
        go()
