"""Choosing among the folders and objects of a repository, while they are still being built."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from jpdebug.case.request import Loaded
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError, NotExamined, needs_network, stop_if_cancelled
from jpdebug.model.finding import SEVERITIES, Finding
from jpdebug.repository.builder import Builder
from jpdebug.repository.folders import Folder
from jpdebug.repository.sweep import sweep
from jpdebug.session import Inputs, Session
from jpdebug.tui.jobs import Job
from jpdebug.tui.screens.debugger import DebuggerScreen
from jpdebug.tui.screens.picker import offer_or_explain
from jpdebug.tui.widgets.dialogs import Menu, Prompt, bindings, cannot_open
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


def _rows_of(folder: Folder, built: Loaded | InputError) -> list[Row]:
    """Return a row for each patched object of a folder, and one for the folder if there is more to say."""
    if isinstance(built, NotExamined):
        verdict = "not examined; Enter offers to fetch" if needs_network(built) else "not examined"
        return [Row(_SKIPPED, folder, "", [(verdict, "dim")])]
    unreadable = Row(0, folder, "", [("does not read", "error")])
    if isinstance(built, InputError):
        return [unreadable]
    rows = []
    patched = [choice for choice in built.choices if choice.holds]
    if alarms := [finding for finding in built.findings if finding.is_alarm]:
        rows.append(Row(_rank(alarms), folder, "", [(", ".join(tally(alarms)), SEVERITIES[_rank(alarms)])]))
    elif not patched:
        rows.append(Row(_FINE, folder, "", [("no patches", "dim")]))
    for choice in patched:
        try:
            run = Session(choice.open()).run
            rows.append(Row(_rank(run.findings), folder, choice.object, outcome(run, run.findings)))
        except InputError:
            return [*rows, unreadable]
    return rows


class RepositoryPicker(Menu):
    BINDINGS: ClassVar[list[BindingType]] = bindings([FILTER])

    def __init__(self, folders: Sequence[Folder], show_secrets: bool = False) -> None:
        self._show_secrets, self._filter = show_secrets, ""
        self._all = folders
        reached = [folder for folder in folders if folder.is_reached]
        self._folders = {folder.name: folder for folder in reached}
        self._rows = {folder.name: [Row(_WAITING, folder, "", [("…", "dim")])] for folder in reached}
        self._waiting = list(self._folders)
        self._shown = [rows[0] for rows in self._rows.values()]
        self._job: Job[object] | None = None
        self._opening: Job[Session] | None = None
        heading: Line = [("jpdebug  ", "accent bold"), ("Folders and their patched objects, faults first.", "")]
        super().__init__("Pick one", heading, len(reached), self._row, "open")
        self.hints[-1:] = [*hints_of([FILTER]), ("Esc", "leave")]

    def _row(self, index: int, width: int) -> Line:
        if not 0 <= index < len(self._shown):
            return [(f"Nothing matches {self._filter}", "dim")]
        row = self._shown[index]
        return fit([(f"{row.folder.name}  ", ""), (row.object, "bold")], width, [(" ", ""), *row.verdict])

    def _arrange(self) -> None:
        """Sort and filter the rows. Once the user has moved the cursor, it stays on its folder."""
        held = self._shown[self.list.selected] if self.list.selected else None
        rows = sorted((row for rows in self._rows.values() for row in rows), key=lambda row: row.rank)
        words = self._filter.lower().split()
        texts = ((row, f"{row.folder.name} {row.object} {plain(row.verdict)}".lower()) for row in rows)
        self._shown = [row for row, text in texts if all(word in text for word in words)]
        same = [index for index, row in enumerate(self._shown) if held and row.folder.name == held.folder.name]
        self.list.resize_to(len(self._shown) or 1)
        self.list.go_to(min(same, key=lambda index: self._shown[index] != held, default=0))

    def action_filter(self) -> None:
        def take(text: str | None) -> None:
            self._filter = self._filter if text is None else text
            self._arrange()

        self.app.push_screen(Prompt("Filter by folder, object or outcome", self._filter), take)

    def on_screen_resume(self) -> None:
        self._check_waiting()

    def on_screen_suspend(self) -> None:
        for job in (self._job, self._opening):
            if job:
                job.cancel()
        self._job = None

    def _check_waiting(self) -> None:
        """Sweep the folders whose rows are missing or out of date, in place of any sweep that is under way."""
        if self._job:
            self._job.cancel()
        if not self._waiting or not self.is_active:
            return
        folders = [self._folders[name] for name in self._waiting]

        def check() -> None:
            for rows in sweep(folders, Builder(load), _rows_of):
                stop_if_cancelled()
                self.call_later(show, rows)

        def show(rows: list[Row]) -> None:
            name = rows[0].folder.name
            if self._job is job and name in self._waiting:
                self._waiting.remove(name)
                self._rows[name] = rows
                self._arrange()

        job: Job[object] = Job(self, "", check, lambda _: None, lambda error: cannot_open(self.app, error))
        self._job = job
        job.start(wait=0)

    def chosen(self, index: int) -> None:
        if not self._shown or (self._opening and not self._opening.is_over):
            return
        row = self._shown[index]

        def opened() -> Session:
            inputs = Inputs.of(row.folder.request, self._show_secrets, self._sharers)
            inputs.has_others = True
            # The findings about the build belong to the folder's row, so an object's row opens without them.
            choices = inputs.loaded.choices if row.object else inputs.choices
            return inputs.open(min(choices, key=lambda choice: (choice.object != row.object, not choice.holds)))

        def show(session: Session) -> None:
            # A save may change any folder that reads the same patches.
            files = {patch.source.file.path for patch in session.case.patches}
            stale = [name for name, each in self._folders.items() if name == row.folder.name or files & each.files]
            self._waiting = list(dict.fromkeys([*stale, *self._waiting]))
            self.app.push_screen(DebuggerScreen(Workbench(session)))

        def failed(error: InputError) -> None:
            offer_or_explain(self.app, error, lambda: self._fetch(row.folder))

        self._opening = Job(self, "", opened, show, failed)
        self._opening.start()

    def _fetch(self, folder: Folder) -> None:
        folder = folder._replace(request=folder.request._replace(offline=False), skipped="")
        self._folders[folder.name] = folder
        self._rows[folder.name] = [Row(_WAITING, folder, "", [("fetching…", "dim")])]
        self._waiting = list(dict.fromkeys([folder.name, *self._waiting]))
        self._arrange()
        self.call_later(self._check_waiting)

    def _sharers(self, paths: Sequence[object]) -> list[str]:
        """List the kustomizations that read some files. Saving looks for the deployments itself."""
        plain = [each for each in self._all if not each.request.deployment]
        return [each.kustomization for each in plain if not each.files.isdisjoint(paths)]
