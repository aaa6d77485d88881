"""The table of every key, and the footer and the help that are drawn from it.

The bindings, the command palette and the docs are made from the same table.
"""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from jpdebug.case.case import Story
from jpdebug.view.lines import Line, paragraphs, width_of, wrapped
from jpdebug.view.op_list import OP_LEGEND
from jpdebug.view.outline import LEGEND
from jpdebug.view.viewer import Viewer

Hints = list[tuple[str, str]]
"""The keys of a footer, each with its word."""


class Action(NamedTuple):
    """A row of the table: some keys, and what they do."""

    name: str
    """The function in `tui/actions` that does it, with its arguments; for another screen, its `action_` method."""
    keys: str
    """As Textual names them, separated by commas. A space separates the keys of a sequence."""
    help: str
    footer: str = ""
    shown: str = ""

    @property
    def label(self) -> str:
        return self.shown or self.keys


GROUPS: dict[str, tuple[Action, ...]] = {
    "Step": (
        Action("navigation.step(1)", "right_square_bracket", "next op, from any pane", "step", "]"),
        Action("navigation.step(-1)", "left_square_bracket", "previous op", shown="["),
        Action(
            "navigation.finding(1)",
            "right_curly_bracket",
            "next error or warning, or else the next note",
            "finding",
            "}",
        ),
        Action("navigation.finding(-1)", "left_curly_bracket", "previous error or warning", shown="{"),
        Action("navigation.go_to_op", "colon", "go to an op by its number", shown=":"),
        Action("navigation.toggle_breakpoint", "B", "set or clear a breakpoint on the op"),
        Action("questions.watch", "W", "watch the selected value, even when its index changes"),
        Action("navigation.resume(1)", "c", "continue to a breakpoint, a watched change, an error or a warning"),
        Action("navigation.resume(-1)", "C", "continue backward"),
    ),
    "Move": (
        Action("navigation.move(1)", "down,j", "down; in the op list, next op", shown="↓ j"),
        Action("navigation.move(-1)", "up,k", "up; in the op list, previous op", shown="↑ k"),
        Action("navigation.fold(True)", "right,l", "unfold the selected row, or go into it", shown="→ l"),
        Action("navigation.fold(False)", "left,h", "fold the selected row, or go to its parent", shown="← h"),
        Action("navigation.fold(None)", "space", "fold or unfold the selected row", "fold", "Space"),
        Action("navigation.fold_stages", "Z", "fold or unfold every patch in the op list"),
        Action("navigation.page(1)", "pagedown", "a page down", shown="PgDn"),
        Action("navigation.page(-1)", "pageup", "a page up", shown="PgUp"),
        Action("navigation.page(0.5)", "ctrl+d", "half a page down", shown="Ctrl-D"),
        Action("navigation.page(-0.5)", "ctrl+u", "half a page up", shown="Ctrl-U"),
        Action("navigation.end(-1)", "g,home", "to the top", shown="g Home"),
        Action("navigation.end(1)", "G,end", "to the bottom", shown="G End"),
        Action("navigation.pane(1)", "tab", "next pane", shown="Tab"),
        Action("navigation.pane(-1)", "shift+tab", "previous pane", shown="Shift-Tab"),
        Action("navigation.zoom", "z", "zoom the pane, or show them all again", "zoom"),
        Action(
            "navigation.search",
            "slash",
            "search for text or a /pointer; op:text searches only the ops",
            "search",
            "/",
        ),
        Action("navigation.search_again(1)", "n", "next match", "next match"),
        Action("navigation.search_again(-1)", "N", "previous match"),
    ),
    "Investigate": (
        Action("why.about_node", "w", "why: which op set the selected value, and which others tried to", "why"),
        Action("why.question", "Y", "ask why: type any name or value, such as replicas=3", "ask"),
        Action("questions.timeline", "t", "timeline: show the list after each op", "timeline"),
        Action("questions.source", "s", "source: the patch as written, or the document as YAML or JSON", "source"),
        Action("navigation.whole_patch", "a", "compare the original with the final result"),
        Action("navigation.only_changes", "o", "show only what changed"),
        Action("navigation.halves", "m", "show a move in two halves: first the remove, then the add", "halves"),
        Action("questions.value", "enter", "show the whole of the selected value", shown="Enter"),
        Action("questions.copy('pointer')", "y p", "copy the selected value's pointer", shown="yp"),
        Action("questions.copy('value')", "y y", "copy the selected value", shown="yy"),
        Action("questions.compare", "E", "compare engines: show what each patch library would do"),
        Action(
            "questions.then_and_now",
            "b",
            "with --since or --was, compare what the op reached then and now",
            "then and now",
        ),
        Action(
            "questions.controller",
            "v",
            "compare what was written with what the controller stores or sends",
            "controller",
        ),
        Action("changes.fixed_version", "V", "in a demo, switch to the version that fixed the fault", "fixed version"),
        Action("questions.reveal", "R", "reveal or hide the values of Secrets", "reveal"),
    ),
    "Change": (
        Action("changes.skip", "x", "skip the op, or run it again", "skip"),
        Action("changes.fix", "f", "preview the fix, which Enter accepts; if there is none, the same as F", "fix"),
        Action("changes.switch", "F", "preview changing an add at a list index into a replace, or back"),
        Action("new_op.point('remove')", "d", "in a tree, write an op that removes the selected value", "remove"),
        Action("new_op.point('replace')", "r", "in a tree, write an op that replaces the selected value", "replace"),
        Action(
            "new_op.point('add')", "A", "in a tree, write an op that adds inside the selected value, or after it", "add"
        ),
        Action("new_op.point('move')", "M", "in a tree, write an op that moves or renames the selected value", "move"),
        Action("editor.edit", "i", "edit the patch here", "edit"),
        Action("editor.edit_outside", "e", "edit the patch in $EDITOR, at the op's line"),
        Action("changes.travel('undo')", "u", "undo", "undo"),
        Action("changes.travel('redo')", "ctrl+r", "redo", shown="Ctrl-R"),
        Action("changes.save", "ctrl+s", "save the patch", "save", "Ctrl-S"),
    ),
    "Share and leave": (
        Action("export.shrink_to_report", "S", "make a bug report from the smallest case with the same fault"),
        Action("export.save_page", "H", "save every step as an HTML page; Secrets stay masked"),
        Action(
            "export.save_screenshot",
            "P,f2",
            "save the screen as an SVG picture; F2 also works while you type",
            shown="P F2",
        ),
        Action("navigation.theme", "T", "dark or light theme"),
        Action("navigation.choose", "p", "pick another patch or object of the input", "pick"),
        Action("navigation.palette", "ctrl+p", "command palette", shown="Ctrl-P"),
        Action("navigation.show_help", "question_mark,f1", "help; F1 also works while you type", "help", "?"),
        Action("navigation.back", "escape", "go back, or cancel what is running", shown="Esc"),
        Action("navigation.leave", "q,ctrl+c", "quit", "quit", "q Ctrl-C"),
        Action("navigation.suspend", "ctrl+z", "suspend", shown="Ctrl-Z"),
    ),
}
ACTIONS = tuple(action for group in GROUPS.values() for action in group)
LESSON_ACTIONS = (
    Action("lesson.answer({key})", "1,2,3,4,5,6,7,8,9", "answer the question", shown="1-9"),
    Action("lesson.onward", "enter,ctrl+n", "go on; in the editor, use Ctrl-N", shown="Enter"),
    Action("lesson.hint", "ctrl+g", "show the exercise's hint", shown="Ctrl-G"),
    Action("lesson.solution", "ctrl+o", "fill in the exercise's solution", shown="Ctrl-O"),
    Action("lesson.save_answer", "ctrl+s", "save your answer to the exercise as a file", shown="Ctrl-S"),
)
BESIDE_THE_EDITOR = ("escape", "tab", "shift+tab", "f1", "f2", "ctrl+s", "ctrl+n", "ctrl+g", "ctrl+o")
"""The keys above that keep their meaning while the editor has the others."""

_MOVES = ("navigation.move", "navigation.page", "navigation.end")
MOVES = tuple(a._replace(name=a.name.removeprefix("navigation.")) for a in ACTIONS if a.name.startswith(_MOVES))
CHOOSE = Action("choose", "enter", "open the row", shown="Enter")
CLOSE = Action("close", "escape,q", "go back; in the first list, q quits", shown="Esc q")
BACK = Action("back", "escape", "go back")
FILTER = Action("filter", "slash", "filter a list of folders or files", "filter", "/")
FETCH = Action("fetch", "f", "when it is offered, fetch what a build needs from the network")
PANS = (
    Action("pan(-1)", "left,h", "scroll a timeline or a text to the left", shown="← h"),
    Action("pan(1)", "right,l", "scroll to the right", "pan", "→ l"),
)
BROWSER_ACTIONS = (Action("parent", "left,h,backspace", "in the file browser, the folder above", "up", "← h"),)
SOURCE_ACTIONS = (
    Action("next_form", "s,tab", "in the source, the next form: patch, YAML, JSON", "next form", "s Tab"),
    Action("copy", "y", "in the source, copy the text", "copy"),
    *PANS,
)
PLAYGROUND_ACTIONS = (
    Action("step", "ctrl+t,f5", "step through the patch", "step through it", "Ctrl-T F5"),
    Action("app.focus_next", "tab", "the other pane", "other pane", "Tab"),
    Action("clear", "ctrl+l", "clear the pane", "clear the pane", "Ctrl-L"),
    Action("app.pop_screen", "escape", "back; the text is kept", "back", "Esc"),
)
GROUPS["In a lesson"] = LESSON_ACTIONS
GROUPS["In a list or on a page"] = (CHOOSE, CLOSE, FILTER, FETCH, *BROWSER_ACTIONS, *SOURCE_ACTIONS)
GROUPS["In the playground"] = PLAYGROUND_ACTIONS

_PAIRS = {"]": "[ ]", "}": "{ }", "→": "← →"}
"""The keys that the footer shows together with their opposite."""
_ALWAYS_LAST = ("navigation.show_help", "navigation.leave")
_MAIN_KEYS = (
    ("] [", "next op, previous op"),
    ("}", "next error or warning"),
    ("Tab", "next pane"),
    ("w", "who set this value?"),
    ("Y", "ask why about any name"),
    ("f", "preview the fix"),
    ("i", "edit the patch"),
    ("Ctrl-S", "save the patch"),
    ("Esc", "go back"),
    ("q", "quit"),
)
"""The keys that the help begins with."""
_MAIN_KEYS_WIDTH = 34
_LEAST_SIGNS_WIDTH = 36


def keys_of(name: str) -> str:
    return next(action.keys for action in ACTIONS if action.name == name)


def offered(viewer: Viewer, *, in_tree: bool, in_stages: bool, is_zoomed: bool) -> list[Action]:
    """Return the actions for the footer, the most useful first."""
    is_useful = _usefulness(viewer, in_tree=in_tree, in_stages=in_stages)
    rows = {action.name: action for action in ACTIONS if action.footer}
    useful = [rows[name] for name, holds in is_useful.items() if holds]
    if in_tree:
        # The remaining actions are about the node at the cursor.
        place = useful.index(rows["why.about_node"])
        useful[place:place] = [row for name, row in rows.items() if name not in (*is_useful, *_ALWAYS_LAST)]
    if is_zoomed:
        useful.remove(rows["navigation.zoom"])
        useful.insert(0, rows["navigation.zoom"]._replace(footer="unzoom"))
    return [*useful, *(rows[name] for name in _ALWAYS_LAST)]


def _usefulness(viewer: Viewer, *, in_tree: bool, in_stages: bool) -> dict[str, bool]:
    """Map the names of actions, in the footer's order, to whether each is of use now."""
    run, session, scene = viewer.run, viewer.session, viewer.scene
    case, step = run.case, run.timeline.step(viewer.step)
    on_op = viewer.step > 0 and not viewer.is_whole
    is_applied_move = step is not None and step.has_moved
    is_unsaved = bool(session.unsaved)
    can_fold = (scene.node.has_children and scene.cursor > 0) if in_tree else in_stages
    return {
        "navigation.step(1)": viewer.last_step > 0,
        "navigation.finding(1)": any(number != viewer.step for number in viewer.by_op),
        "changes.fix": viewer.offered_fix is not None,
        "changes.save": is_unsaved,
        "changes.travel('undo')": is_unsaved or bool(session.skipped),
        "questions.controller": bool(case.source.controller),
        "changes.fixed_version": bool(case.story.fixed_in),
        "questions.then_and_now": bool(case.earlier),
        "questions.reveal": case.hides_secrets,
        "navigation.search_again(1)": bool(viewer.sought),
        "navigation.halves": on_op and is_applied_move,
        "why.about_node": True,
        "why.question": True,
        "questions.timeline": any(isinstance(node.value, list) for node in (scene.root, *scene.node.lineage())),
        "questions.source": True,
        "navigation.zoom": True,
        "changes.skip": on_op and case.source.has_written_ops and not in_tree,
        "navigation.fold(None)": can_fold,
        "editor.edit": viewer.can_edit(viewer.step) and not case.hides_secrets,
        "navigation.search": True,
        "navigation.choose": session.has_other_choices,
    }


def hints_of(actions: Iterable[Action]) -> Hints:
    """Return the key and the footer word of each action that has such a word."""
    hints = ((action.label.split()[0], action.footer) for action in actions if action.footer)
    return [(_PAIRS.get(key, key), what) for key, what in hints]


def hint_line(hints: Hints, width: int) -> Line:
    """Draw as many hints as fit. The last two always stay."""
    hints = list(hints)
    while len(hints) > 2 and sum(len(keys) + len(what) + 3 for keys, what in hints) - 1 > width:
        del hints[-3]
    is_roomy = sum(len(keys) + len(what) + 4 for keys, what in hints) <= width
    gap = "   " if is_roomy else "  "
    line: Line = [(" ", "")]
    for keys, what in hints:
        line += [(keys, "accent bold"), (f" {what}{gap}", "dim")]
    return line


def help_lines(story: Story, width: int) -> list[Line]:
    """Draw the help: the main keys and the signs, the case's story if it has one, and then every key."""
    lines = _essentials(width)
    if story.text:
        lines += [[], [("About this case", "bold")]]
        lines += wrapped([*paragraphs(story.text), [(story.link, "accent")]], width, 0)
    lines += [[], *_section("Signs in the op list", OP_LEGEND, width)]
    for title, actions in GROUPS.items():
        lines += [[], *_section(title, [(action.label, "accent", action.help) for action in actions], width)]
    return lines


def _essentials(width: int) -> list[Line]:
    """Draw the main keys and the signs of the trees, side by side if there is room."""
    keys = _section("The main keys", [(key, "accent", meaning) for key, meaning in _MAIN_KEYS], width)
    if width < _MAIN_KEYS_WIDTH + _LEAST_SIGNS_WIDTH:
        return [*keys, [], *_section("Signs in the trees", LEGEND, width)]
    signs = _section("Signs in the trees", LEGEND, width - _MAIN_KEYS_WIDTH)
    blank: Line = []
    pairs = zip_longest(keys, signs, fillvalue=blank)
    return [[*left, (" " * (_MAIN_KEYS_WIDTH - width_of(left)), ""), *right] for left, right in pairs]


def _section(title: str, entries: Sequence[tuple[str, str, str]], width: int) -> list[Line]:
    """Draw a title over a table of keys or signs, each with its colour and its meaning."""
    column = max(len(keys) for keys, _, _ in entries) + 2
    rows: list[Line] = [[(f"  {keys:<{column}}", f"{role} bold"), (meaning, "")] for keys, role, meaning in entries]
    return [[(title, "bold")], *wrapped(rows, width, column + 2)]
