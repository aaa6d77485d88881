"""Every key. The bindings, the footer, the help, the command palette and the docs are all made from this table."""

from collections.abc import Iterable
from typing import NamedTuple

from jpdebug.view.lines import Line


class Action(NamedTuple):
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
        Action("moving.step(1)", "right_square_bracket", "next op, from any pane", "step", "]"),
        Action("moving.step(-1)", "left_square_bracket", "previous op", shown="["),
        Action(
            "moving.finding(1)",
            "right_curly_bracket",
            "next error or warning; next note if there is none",
            "finding",
            "}",
        ),
        Action("moving.finding(-1)", "left_curly_bracket", "previous error or warning", shown="{"),
        Action("moving.go_to_op", "colon", "go to an op by its number", shown=":"),
        Action("moving.toggle_breakpoint", "B", "set or clear a breakpoint on the op"),
        Action("investigating.watch", "W", "watch the node under the cursor, wherever it shifts"),
        Action("moving.resume(1)", "c", "continue to a breakpoint, a watched change, an error or a warning"),
        Action("moving.resume(-1)", "C", "continue backward"),
    ),
    "Move": (
        Action("moving.move(1)", "down,j", "down; in the op list, next op", shown="↓ j"),
        Action("moving.move(-1)", "up,k", "up; in the op list, previous op", shown="↑ k"),
        Action("moving.fold(True)", "right,l", "open the node or the stage, or go into it", shown="→ l"),
        Action("moving.fold(False)", "left,h", "close the node or the stage, or go to its parent", shown="← h"),
        Action("moving.fold(None)", "space", "open or close the node or the stage", "fold", "Space"),
        Action("moving.fold_stages", "Z", "close every stage of the op list, or open them all"),
        Action("moving.page(1)", "pagedown", "a page down", shown="PgDn"),
        Action("moving.page(-1)", "pageup", "a page up", shown="PgUp"),
        Action("moving.page(0.5)", "ctrl+d", "half a page down", shown="Ctrl-D"),
        Action("moving.page(-0.5)", "ctrl+u", "half a page up", shown="Ctrl-U"),
        Action("moving.end(-1)", "g,home", "to the top", shown="g Home"),
        Action("moving.end(1)", "G,end", "to the bottom", shown="G End"),
        Action("moving.pane(1)", "tab", "next pane", shown="Tab"),
        Action("moving.pane(-1)", "shift+tab", "previous pane", shown="Shift-Tab"),
        Action("moving.zoom", "z", "zoom the pane, or show them all again", "zoom"),
        Action(
            "moving.search",
            "slash",
            "search the document, then the ops; or give op:text or a /pointer",
            "search",
            "/",
        ),
        Action("moving.search_again(1)", "n", "next match", "next match"),
        Action("moving.search_again(-1)", "N", "previous match"),
    ),
    "Investigate": (
        Action("investigating.why", "w", "why: the history of the node", "why"),
        Action("investigating.timeline", "t", "timeline: the array at every step", "timeline"),
        Action("reading.source", "s", "source: the patch as written, or the document as YAML or JSON", "source"),
        Action("moving.whole_patch", "a", "all of the patch at once: original against final"),
        Action("moving.only_changes", "o", "only what changed"),
        Action("moving.halves", "m", "a move as its two halves: the remove, the add, both", "halves"),
        Action("investigating.value", "enter", "the node's whole value", shown="Enter"),
        Action("investigating.copy('pointer')", "y p", "copy the node's pointer", shown="yp"),
        Action("investigating.copy('value')", "y y", "copy the node's value", shown="yy"),
        Action("investigating.compare", "E", "compare engines"),
        Action(
            "investigating.then_and_now",
            "b",
            "before the change: what the op met then and meets now, with --since or --was",
            "then and now",
        ),
        Action(
            "investigating.controller",
            "v",
            "what the controller stores or sends, beside what was written",
            "controller",
        ),
        Action("changing.fixed_version", "V", "in a demo, switch to the version that fixed the fault", "fixed version"),
        Action("investigating.reveal", "R", "reveal or hide the values of Secrets", "reveal"),
    ),
    "Change": (
        Action("changing.skip", "x", "skip the op, or run it again", "skip"),
        Action("changing.fix", "f", "preview the fix, and accept it", "fix"),
        Action("pointing.point('remove')", "d", "in a tree, write an op that removes the node", "remove"),
        Action("pointing.point('replace')", "r", "in a tree, write an op that replaces the node", "replace"),
        Action("pointing.point('add')", "A", "in a tree, write an op that adds to the node, or after it", "add"),
        Action("pointing.point('move')", "M", "in a tree, write an op that moves or renames the node", "move"),
        Action("editing.edit", "i", "edit the patch here", "edit"),
        Action("editing.edit_outside", "e", "edit the patch in $EDITOR, at the op's line"),
        Action("changing.travel('undo')", "u", "undo", "undo"),
        Action("changing.travel('redo')", "ctrl+r", "redo", shown="Ctrl-R"),
        Action("changing.save", "ctrl+s", "save the patch", "save", "Ctrl-S"),
    ),
    "Share and leave": (
        Action("sharing.shrink_to_report", "S", "shrink to a bug report"),
        Action("sharing.save_page", "H", "save the run as an HTML page that steps; Secrets stay masked"),
        Action("sharing.save_screenshot", "P,f2", "save any screen as SVG; F2 does while you type", shown="P F2"),
        Action("leaving.theme", "T", "dark or light theme"),
        Action("leaving.choose", "p", "pick another patch or object of the input", "pick"),
        Action("leaving.palette", "ctrl+p", "command palette", shown="Ctrl-P"),
        Action("leaving.show_help", "question_mark,f1", "help", "help", "?"),
        Action("leaving.back", "escape", "back; cancel what is running", shown="Esc"),
        Action("leaving.leave", "q,ctrl+c", "quit", "quit", "q Ctrl-C"),
        Action("leaving.suspend", "ctrl+z", "suspend", shown="Ctrl-Z"),
    ),
}
ACTIONS = tuple(action for group in GROUPS.values() for action in group)
LESSON_ACTIONS = GROUPS["In a lesson"] = (
    Action("learning.answer({key})", "1,2,3,4,5,6,7,8,9", "answer the question", shown="1-9"),
    Action("learning.onward", "enter,ctrl+n", "go on; Ctrl-N does too, even in the editor", shown="Enter"),
    Action("learning.hint", "ctrl+g", "show the exercise's hint", shown="Ctrl-G"),
    Action("learning.solution", "ctrl+o", "fill in the exercise's solution", shown="Ctrl-O"),
    Action("learning.save_answer", "ctrl+s", "save your answer to the exercise as a file", shown="Ctrl-S"),
)
BESIDE_THE_EDITOR = ("escape", "tab", "shift+tab", "f1", "f2", "ctrl+s", "ctrl+n", "ctrl+g", "ctrl+o")
"""The keys above that keep their meaning while the editor has the others."""

_MOVES = ("moving.move", "moving.page", "moving.end")
MOVES = tuple(a._replace(name=a.name.removeprefix("moving.")) for a in ACTIONS if a.name.startswith(_MOVES))
CHOOSE = Action("choose", "enter", "open the row", shown="Enter")
CLOSE = Action("close", "escape,q", "back", shown="Esc q")
FILTER = Action("filter", "slash", "filter a list of folders or files", "filter", "/")
FETCH = Action("fetch", "f", "when it is offered, fetch what a build needs from the network")
PANS = (
    Action("pan(-1)", "left,h", "pan a timeline or a text to the left", shown="← h"),
    Action("pan(1)", "right,l", "pan to the right", "pan", "→ l"),
)
BROWSER_ACTIONS = (Action("parent", "left,h,backspace", "in the file browser, the folder above", "up", "← h"),)
SOURCE_ACTIONS = (
    Action("next_form", "s,tab", "in the source, the next form: patch, YAML, JSON", "next form", "s Tab"),
    Action("copy", "y", "in the source, copy the text", "copy"),
    *PANS,
)
GROUPS["In a list or on a page"] = (CHOOSE, CLOSE, FILTER, FETCH, *BROWSER_ACTIONS, *SOURCE_ACTIONS)
PLAYGROUND_ACTIONS = GROUPS["In the playground"] = (
    Action("step", "ctrl+r,f5", "step through the patch", "step through it", "Ctrl-R F5"),
    Action("app.focus_next", "tab", "the other pane", "other pane", "Tab"),
    Action("clear", "ctrl+l", "clear the pane", "clear the pane", "Ctrl-L"),
    Action("app.pop_screen", "escape", "back; the text is kept", "back", "Esc"),
)
Hints = list[tuple[str, str]]
_PAIRS = {"]": "[ ]", "}": "{ }", "→": "← →"}


def hints_of(actions: Iterable[Action]) -> Hints:
    hints = ((action.label.split()[0], action.footer) for action in actions if action.footer)
    return [(_PAIRS.get(key, key), what) for key, what in hints]


def keys_of(name: str) -> str:
    return next(action.keys for action in ACTIONS if action.name == name)


def hint_line(hints: Hints, width: int) -> Line:
    """As many hints as fit, giving up those before the last two first."""
    hints = list(hints)
    while len(hints) > 2 and sum(len(keys) + len(what) + 3 for keys, what in hints) - 1 > width:
        del hints[-3]
    gap = " " * (2 + (sum(len(keys) + len(what) + 4 for keys, what in hints) <= width))
    return [(" ", ""), *(piece for keys, what in hints for piece in ((keys, "accent bold"), (f" {what}{gap}", "dim")))]
