"""Choosing among the folders and objects of a repository, while they are still being built."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from jpdebug.case.request import Request
from jpdebug.forms.table import load
from jpdebug.kustomize.build import NotExamined
from jpdebug.kustomize.process import needs_network
from jpdebug.model.errors import InputError, stop_if_cancelled
from jpdebug.model.finding import SEVERITIES, Finding
from jpdebug.repository.folders import Folder
from jpdebug.session import Inputs, Session
from jpdebug.tui.jobs import Job
from jpdebug.tui.screens.debugger import DebuggerScreen
from jpdebug.tui.screens.picker import offer_or_explain
from jpdebug.tui.widgets.dialogs import Menu, bindings, cannot_open
from jpdebug.tui.widgets.prompts import Prompt
from jpdebug.tui.widgets.workbench import Workbench
from jpdebug.view.findings import outcome, tally
from jpdebug.view.keys import FILTER, hints_of
from jpdebug.view.lines import Line, fit, plain

_FINE, _WAITING, _SKIPPED = 2, 3, 4
"""Ranks, after those of an error and a warning."""


class Row(NamedTuple):
    rank: int
    folder: Folder
    object: str
    """Empty in a row for the folder itself."""
    verdict: Line


def _rank(findings: Sequence[Finding]) -> int:
    return min((SEVERITIES.index(finding.severity or "note") for finding in findings), default=_FINE)


def _rows_of(folder: Folder, request: Request) -> Iterator[Row]:
    try:
        loaded = load(folder.request(request))
        if alarms := [finding for finding in loaded.findings if finding.is_alarm]:
            yield Row(_rank(alarms), folder, "", [(", ".join(tally(alarms)), SEVERITIES[_rank(alarms)])])
        elif not any(choice.holds for choice in loaded.choices):
            yield Row(_FINE, folder, "", [("no patches", "dim")])
        for choice in (choice for choice in loaded.choices if choice.holds):
            run = Session(choice.open()).run
            yield Row(_rank(run.findings), folder, choice.object, outcome(run, run.findings))
    except NotExamined as error:
        told = "not examined; Enter offers to fetch" if needs_network(error.reason) else "not examined"
        yield Row(_SKIPPED, folder, "", [(told, "dim")])
    except InputError:
        yield Row(0, folder, "", [("does not read", "error")])


class RepositoryPicker(Menu):
    BINDINGS: ClassVar[list[BindingType]] = bindings([FILTER])

    def __init__(self, folders: Sequence[Folder], request: Request, show_secrets: bool = False) -> None:
        self._request, self._show_secrets, self._filter = request, show_secrets, ""
        self._all, folders = folders, [folder for folder in folders if folder.is_reached]
        self._rows = {folder: [Row(_WAITING, folder, "", [("…", "dim")])] for folder in folders}
        self._waiting = list(folders)
        self._may_fetch: set[Folder] = set()
        self._shown = [rows[0] for rows in self._rows.values()]
        self._job: Job[object] | None = None
        self._opening: Job[Session] | None = None
        heading: Line = [("jpdebug  ", "accent bold"), ("Folders and their patched objects, faults first.", "")]
        super().__init__("Pick one", heading, len(folders), self._row, "open")
        self.hints[-1:] = [*hints_of([FILTER]), ("Esc", "leave")]

    def _row(self, index: int, width: int) -> Line:
        if not 0 <= index < len(self._shown):
            return [(f"Nothing matches {self._filter}", "dim")]
        row = self._shown[index]
        return fit([(f"{row.folder.name}  ", ""), (row.object, "bold")], width, [(" ", ""), *row.verdict])

    def _arrange(self) -> None:
        """Once the user has moved the cursor, it stays on its folder as rows come in."""
        held = self._shown[self.list.selected] if self.list.selected else None
        rows = sorted((row for rows in self._rows.values() for row in rows), key=lambda row: row.rank)
        words = self._filter.lower().split()
        texts = ((row, f"{row.folder.name} {row.object} {plain(row.verdict)}".lower()) for row in rows)
        self._shown = [row for row, text in texts if all(word in text for word in words)]
        same = [index for index, row in enumerate(self._shown) if held and row.folder is held.folder]
        self.list.resize_to(len(self._shown) or 1)
        self.list.go_to(min(same, key=lambda index: self._shown[index] != held, default=0))

    def action_filter(self) -> None:
        def take(text: str | None) -> None:
            self._filter = self._filter if text is None else text
            self._arrange()

        self.app.push_screen(Prompt("Filter by folder, object or outcome", self._filter), take)

    def on_screen_resume(self) -> None:
        self._judge_next()

    def on_screen_suspend(self) -> None:
        for job in (self._job, self._opening):
            if job:
                job.cancel()

    def _judge_next(self) -> None:
        if not self._waiting:
            return
        folder = self._waiting[0]

        def judge() -> None:
            rows = list(_rows_of(folder, self._request_for(folder)))
            stop_if_cancelled()
            self._rows[folder] = rows

        def show(_: object) -> None:
            self._waiting.remove(folder)
            self._arrange()
            self.call_later(self._judge_next)

        if self.is_active and (self._job is None or self._job.is_over):
            self._job = Job(self, "", judge, show, lambda error: cannot_open(self.app, error))
            self._job.start(wait=0)

    def chosen(self, index: int) -> None:
        if not self._shown or (self._opening and not self._opening.is_over):
            return
        row = self._shown[index]

        def opened() -> Session:
            inputs = Inputs.of(row.folder.request(self._request_for(row.folder)), self._show_secrets, self._sharers)
            inputs.has_others = True
            choices = sorted(inputs.choices, key=lambda choice: (choice.object != row.object, not choice.holds))
            return inputs.open(choices[0])

        def show(session: Session) -> None:
            # A save may change any folder that reads the same patches.
            files = {patch.source.file.path for patch in session.case.patches}
            stale = [each for each in self._rows if each is row.folder or files & each.files]
            self._waiting = list(dict.fromkeys([*stale, *self._waiting]))
            self.app.push_screen(DebuggerScreen(Workbench(session)))

        def failed(error: InputError) -> None:
            offer_or_explain(self.app, error, lambda: self._fetch(row.folder))

        self._opening = Job(self, "", opened, show, failed)
        self._opening.start()

    def _request_for(self, folder: Folder) -> Request:
        return self._request._replace(offline=False) if folder in self._may_fetch else self._request

    def _fetch(self, folder: Folder) -> None:
        self._may_fetch.add(folder)
        self._rows[folder] = [Row(_WAITING, folder, "", [("fetching…", "dim")])]
        self._waiting = list(dict.fromkeys([folder, *self._waiting]))
        self._arrange()
        self.call_later(self._judge_next)

    def _sharers(self, paths: Sequence[object]) -> list[str]:
        return [each.kustomization for each in self._all if not each.files.isdisjoint(paths)]
