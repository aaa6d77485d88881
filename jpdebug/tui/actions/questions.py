"""The keys that ask about the run: the timeline, a value, the source, and the comparisons."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from jpdebug.analysis.compare import compare as compare_engines
from jpdebug.analysis.compare import compare_types, has_merge_patch
from jpdebug.case.case import Case
from jpdebug.case.secrets import as_text
from jpdebug.model import pointer
from jpdebug.model.values import ABSENT, Hidden
from jpdebug.model.words import count, short
from jpdebug.session import Session
from jpdebug.tui.actions.editor import take_text
from jpdebug.tui.widgets.dialogs import Page, SourcePage, TimelineMenu, Way, popup_width
from jpdebug.tui.widgets.workbench import Workbench
from jpdebug.view import contrast
from jpdebug.view.alignment import AFTER, BEFORE
from jpdebug.view.excerpts import Excerpt, ValueLines, document_excerpt, patch_excerpt
from jpdebug.view.lines import Line
from jpdebug.view.list_timeline import ListTimeline
from jpdebug.view.narration import breadcrumb
from jpdebug.view.nodes import Node
from jpdebug.view.tree_rows import instead_of_tree
from jpdebug.view.viewer import changes_of

_PAGE_MARGIN = 4


def show_page(
    bench: Workbench,
    title: str,
    prepare: Callable[[], Callable[[int], Sequence[Line]]],
    enter: Way | None = None,
    *,
    is_popup: bool = False,
) -> None:
    """Show a page whose content is slow to work out. Both `prepare` and the first layout run in a job."""
    outer = popup_width(bench.app) if is_popup else bench.size.width
    width = outer - _PAGE_MARGIN
    ways = {"enter": enter} if enter else {}

    def laid_out() -> Callable[[int], Sequence[Line]]:
        content = lru_cache(1)(prepare())
        content(width)
        return content

    def show(content: Callable[[int], Sequence[Line]]) -> None:
        page = Page(title, content, ways)
        if is_popup:
            page.pop_up(outer, len(content(width)) + 3)
        page.show(bench.app)

    bench.work("Comparing", laid_out, show)


def timeline(bench: Workbench) -> None:
    """Show the list under the cursor at every step."""
    scene, timeline = bench.viewer.scene, bench.viewer.run.timeline
    node = next((n for n in reversed([scene.root, *scene.node.lineage()]) if isinstance(n.value, list)), None)
    if node is None:
        bench.say("The timeline is for lists: put the cursor on one, or on one of its items.", "dim")
        return
    anchor, heading = bench.viewer.anchor(node), breadcrumb(scene.root.values[node.side], node.path(node.side))

    def show(array: ListTimeline) -> None:
        menu = TimelineMenu(array, bench.viewer, heading)
        bench.app.push_screen(menu, lambda row: None if row is None else bench.go(array.steps[max(row - 1, 0)]))

    bench.work("Tracing", lambda: ListTimeline(timeline, anchor), show)


def watch(bench: Workbench) -> None:
    node, run = bench.viewer.scene.node, bench.viewer.run
    if watched := bench.viewer.watched_at(node):
        del bench.viewer.watches[watched]
        bench.say("No longer watched.")
        return
    anchor = bench.viewer.anchor(node)

    def start(changes: set[int]) -> None:
        bench.viewer.watches[anchor] = changes
        place = short(node.path(node.side))
        bench.say(f"Watching {place}. It changes at {count(len(changes), 'op')}, where c and C stop.")

    bench.work("Tracing", lambda: changes_of(run, anchor), start)


def _value_text(bench: Workbench, node: Node, side: int) -> str:
    value = node.values[side]
    if isinstance(value, str) and not isinstance(value, Hidden):
        return value
    return as_text(bench.viewer.run.case, value, "json")


def _show_value(bench: Workbench, title: str, then: Callable[[str], object] = lambda text: None) -> None:
    node = bench.viewer.scene.node
    side = bench.trees.index(bench.pane) if bench.pane in bench.trees else node.side
    if node.parent and node.keys[side] is None:
        side = node.side
    heading = breadcrumb(bench.viewer.scene.root.values[side], node.path(side))
    if node.mark == "changed":
        heading.append((f"  in {bench.viewer.titles[side]}; Tab there to the other tree for its value", "dim"))

    def show(text: str) -> None:
        then(text)
        bench.app.push_screen(Page(title, lambda width: ValueLines(heading, text, width)))

    bench.work("Formatting", lambda: _value_text(bench, node, side), show)


def value(bench: Workbench) -> None:
    _show_value(bench, "Value")


def copy(bench: Workbench, what: str) -> None:
    """Copy the node's pointer or value. It is also shown, since not every terminal allows copying."""
    if what == "value":
        _show_value(bench, "Value, copied if the terminal allows", bench.app.copy_to_clipboard)
        return
    node = bench.viewer.scene.node
    text = pointer.join(node.path(node.side))
    bench.app.copy_to_clipboard(text)
    bench.notice = [[("Copied, if the terminal allows:", "accent")], [(text or '""', "bold")]]


def compare(bench: Workbench) -> None:
    run = bench.viewer.run
    if has_merge_patch(run.case):
        show_page(bench, "Types", lambda: partial(contrast.type_report, compare_types(run)), is_popup=True)
    else:
        show_page(bench, "Engines", lambda: partial(contrast.engine_report, compare_engines(run)), is_popup=True)


def then_and_now(bench: Workbench) -> None:
    run, number = bench.viewer.run, bench.viewer.step
    if run.case.earlier:
        show_page(bench, "Then and now", lambda: partial(contrast.then_and_now, run, number))
    else:
        bench.say("There is nothing earlier to compare with; open it with --since or --was.", "dim")


def controller(bench: Workbench) -> None:
    run = bench.viewer.run
    if not run.controller:
        bench.say("No controller is involved; open the patch with --via.", "dim")
        return

    stored = run.controller.whole

    def step_through() -> None:
        if stored:
            case = Case(stored.original, title=f"stored by {run.case.source.controller}", engine=run.engine)
            session = Session(case.with_ops(stored.ops), bench.session.show_secrets)
            bench.post_message(Workbench.Opened(Workbench(session)))

    enter = ("step through the stored patch", step_through) if stored else None
    show_page(bench, "Controller", lambda: partial(contrast.controller_lines, run), enter)


def reveal(bench: Workbench) -> None:
    """Reveal or hide the values of Secrets."""
    show, editor = not bench.session.show_secrets, bench.editor

    def revealed() -> None:
        if editor and editor is bench.editor:
            bench.show_editor(show or not bench.viewer.run.case.hides_secrets)
            take_text(bench)

    is_editor_hidden = editor is not None and not editor.display
    if show and not bench.viewer.run.case.hides_secrets and not is_editor_hidden:
        bench.say("No Secret is hidden here.", "dim")
    else:
        bench.change(lambda session: session.reveal(show), revealed)


def source(bench: Workbench) -> None:
    """Show the patch as written, or the document if the op is written in no patch."""
    run, number = bench.viewer.run, bench.viewer.step
    forms = _documents(bench)
    if run.timeline.ops:
        patch = {"the patch": partial(patch_excerpt, run, number, bench.session.show_secrets)}
        is_written = run.timeline.section_of(max(number, 1)).stage.patch is not None
        forms = {**patch, **forms} if is_written else {**forms, **patch}

    def show(excerpt: Excerpt) -> None:
        bench.app.push_screen(SourcePage(excerpt, forms))

    if forms:
        bench.work("Formatting", next(iter(forms.values())), show)


def _documents(bench: Workbench) -> dict[str, Callable[[], Excerpt]]:
    """Offer the document of a side that the trees show, so that a partial one never passes for a result."""
    viewer, scene = bench.viewer, bench.viewer.scene
    sides = (BEFORE,) if bench.pane is bench.trees[BEFORE] else (AFTER, BEFORE)
    side = next((side for side in sides if instead_of_tree(viewer, side, 80) is None), None)
    if side is None or scene.root.values[side] is ABSENT:
        return {}
    node = scene.node
    while node.parent and node.keys[side] is None:
        node = node.parent
    title = viewer.titles[side]
    if not viewer.is_whole:
        title += f" op {viewer.step}"
    text = partial(document_excerpt, viewer.run, title, scene.root.values[side], node.path(side))
    return {"the document as YAML": partial(text, "yaml"), "the document as JSON": partial(text, "json")}
