"""The keys that ask why: about the node under the cursor, or about whatever is typed."""

from collections.abc import Callable, Sequence
from functools import partial

from jpdebug.analysis.why.ask import ask, ask_about, choices_to_search, idle_patches
from jpdebug.case.request import Loaded
from jpdebug.model.errors import InputError
from jpdebug.session import Session
from jpdebug.tui.actions.navigation import close_all, open_benches
from jpdebug.tui.widgets.answer import AnswerList, WrappedRows
from jpdebug.tui.widgets.dialogs import popup_width
from jpdebug.tui.widgets.workbench import Workbench
from jpdebug.view.why import FOR_THE_APP, WhyRow, why_rows

Answered = tuple[Sequence[WhyRow], Sequence[Session]]
"""The rows of an answer, and the sessions that their `case` counts."""


def about_node(bench: Workbench) -> None:
    session, run = bench.session, bench.viewer.run
    anchor = bench.viewer.anchor(bench.viewer.scene.node)
    _show(bench, lambda: (why_rows(ask_about(run, anchor), FOR_THE_APP), [session]))


def question(bench: Workbench) -> None:
    """Take a question in the footer, and put it to every object of the input."""

    def answer(text: str, session: Session, already_open: Sequence[Session]) -> Answered:
        loaded = session.inputs.loaded if session.inputs else Loaded(())
        sessions = [session] if _holds_alternatives(loaded) else session.with_other_objects(already_open)
        runs = [_masked_like(session, each).run for each in sessions]
        explanation = ask(text, runs, idle_patches([loaded], show_secrets=session.show_secrets))
        errors = [finding for finding in loaded.findings if finding.severity == "error"]
        explanation = explanation._replace(problems=errors, not_examined=loaded.not_examined)
        return why_rows(explanation, FOR_THE_APP), sessions

    def typed(text: str) -> None:
        already_open = [each.session for each in open_benches(bench)]
        _show(bench, partial(answer, text.strip(), bench.session, already_open))

    bench.footer.ask("Why (a name, a value or name=value):", typed)


def _holds_alternatives(loaded: Loaded) -> bool:
    """Tell whether the user had to choose which patch is for which object, so that the other choices never run."""
    try:
        choices_to_search(loaded)
    except InputError:
        return True
    return False


def _masked_like(asking: Session, other: Session) -> Session:
    """Return a session that hides Secrets if the asking one does, even if they were revealed on its own screen."""
    if other.show_secrets != asking.show_secrets:
        other = other.fork()
        other.reveal(asking.show_secrets)
    return other


def _show(bench: Workbench, answer: Callable[[], Answered]) -> None:
    """Work out an answer in a job, and list it."""
    width = popup_width(bench.app)

    def laid_out() -> tuple[WrappedRows, Sequence[Session]]:
        rows, sessions = answer()
        return WrappedRows(rows, width), sessions

    def show(found: tuple[WrappedRows, Sequence[Session]]) -> None:
        wrapped, sessions = found

        def chosen(row: WhyRow | None) -> None:
            if row and row.case is not None and row.op is not None:
                _go(bench, sessions[row.case], row.op)

        bench.app.push_screen(AnswerList("Why", wrapped), chosen)

    bench.work("Tracing", laid_out, show)


def _go(bench: Workbench, session: Session, step: int) -> None:
    """Go to a step of any object. One that is not open yet opens over this one, which keeps its edits."""
    benches = open_benches(bench)
    for index, each in enumerate(benches):
        if each.session is session:
            close_all(benches[index + 1 :], partial(each.go, step))
            return

    def checked() -> object:
        session.is_seekable = True
        return session.run.findings

    def show(_: object) -> None:
        other = Workbench(session)
        other.viewer.go(step)
        other.say(f"Esc goes back to {bench.session.case.title}.", "dim")
        bench.post_message(Workbench.Opened(other))

    bench.work("Opening", checked, show)
