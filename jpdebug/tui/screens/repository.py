"""Choosing among the folders and objects of a repository, while they are still being built."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from jpdebug.analysis.diff.differences import Difference, differences
from jpdebug.case.request import Choice, Loaded
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError, NotExamined, needs_network, stop_if_cancelled
from jpdebug.model.finding import Finding, rank
from jpdebug.model.words import count
from jpdebug.repository.builder import Builder
from jpdebug.repository.earlier import build_at
from jpdebug.repository.folders import Folder
from jpdebug.repository.sweep import sweep
from jpdebug.session import Inputs, Session
from jpdebug.tui.jobs import Job
from jpdebug.tui.screens.debugger import DebuggerScreen
from jpdebug.tui.screens.picker import MainMenu, choice_for_folder, offer_or_explain, tallied
from jpdebug.tui.widgets.dialogs import Prompt, bindings, cannot_open
from jpdebug.tui.widgets.workbench import Workbench
from jpdebug.view.findings import outcome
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
    change: Difference | None = None
    """The first way in which the object differs from the revision of --since."""


def _rank(findings: Sequence[Finding]) -> int:
    return min(map(rank, findings), default=_FINE)


def _changes_by_object(folder: Folder, built: Loaded) -> dict[str, list[Difference]]:
    """Group what has changed in a folder since the revision, if one was given."""
    changes: dict[str, list[Difference]] = {}
    if folder.request.since:
        old = build_at(folder.request.since, folder.request, load) or Loaded([])
        for difference in differences(old, built):
            changes.setdefault(difference.case, []).append(difference)
    return changes


def _in_short(changes: Sequence[Difference]) -> str:
    if changes[0].path:
        return count(len(changes), "change")
    return "new" if changes[0].kind == "new" else "removed"


def _object_row(folder: Folder, choice: Choice, changes: Sequence[Difference]) -> Row:
    run = Session(choice.open()).run
    row = Row(_rank(run.findings), folder, choice.object, outcome(run, run.findings))
    if changes:
        return row._replace(verdict=[(f"{_in_short(changes)}; ", "accent"), *row.verdict], change=changes[0])
    return row


def _rows_of(folder: Folder, built: Loaded | InputError) -> list[Row]:
    """Return a row for each changed or patched object of a folder, and one for the folder if there is more to say."""
    if isinstance(built, NotExamined):
        verdict = "not examined; Enter offers to fetch" if needs_network(built) else "not examined"
        return [Row(_SKIPPED, folder, "", [(verdict, "dim")])]
    unreadable = Row(0, folder, "", [("does not read", "error")])
    if isinstance(built, InputError):
        return [unreadable]
    rows = []
    if alarms := [finding for finding in built.findings if finding.is_alarm]:
        rows.append(Row(_rank(alarms), folder, "", tallied(alarms)))
    try:
        changes = _changes_by_object(folder, built)
    except InputError as error:
        changes = {}
        rows.append(Row(_SKIPPED, folder, "", [(f"not compared: {error}", "dim")]))
    for choice in built.choices:
        own = [each for name in choice.aliases for each in changes.pop(name, ())]
        try:
            if own or choice.holds:
                rows.append(_object_row(folder, choice, own))
        except InputError:
            return [*rows, unreadable]
    for name, gone in changes.items():
        rows.append(Row(_FINE, folder, name, [(_in_short(gone), "accent")], gone[0]))
    return rows or [Row(_FINE, folder, "", [("no patches", "dim")])]


class RepositoryPicker(MainMenu):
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
        order = "Folders and their patched objects, faults first."
        if since := next((folder.request.since for folder in folders), None):
            order = f"The objects that have changed since {since}, and then the other patched objects."
        heading: Line = [("jpdebug  ", "accent bold"), (order, "")]
        super().__init__("Pick one", heading, len(reached), self._row, "open")
        self.hints[-1:-1] = hints_of([FILTER])

    def _row(self, index: int, width: int) -> Line:
        if not 0 <= index < len(self._shown):
            return [(f"Nothing matches {self._filter}", "dim")]
        row = self._shown[index]
        return fit([(f"{row.folder.name}  ", ""), (row.object, "bold")], width, [(" ", ""), *row.verdict])

    def _arrange(self) -> None:
        """Sort and filter the rows. Once the user has moved the cursor, it stays on its folder."""
        held = self._shown[self.list.selected] if self.list.selected else None
        rows = [row for rows in self._rows.values() for row in rows]
        rows.sort(key=lambda row: (row.change is None, row.rank))
        words = self._filter.lower().split()
        texts = ((row, f"{row.folder.name} {row.object} {plain(row.verdict)}".lower()) for row in rows)
        self._shown = [row for row, text in texts if all(word in text for word in words)]
        same = [index for index, row in enumerate(self._shown) if held and row.folder.name == held.folder.name]
        self.list.resize_to(len(self._shown) or 1)
        self.list.go_to(min(same, key=lambda index: self._shown[index] != held, default=0))

    def action_filter(self) -> None:
        def take(text: str | None) -> None:
            if text is not None:
                self._filter = text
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
            if not row.object:
                return inputs.open(choice_for_folder(inputs))
            # The findings about the build belong to the folder's row, so an object's row opens without them.
            for choice in inputs.loaded.choices:
                if choice.object == row.object:
                    return inputs.open(choice, is_alone=True)
            note = row.change.note if row.change else ""
            raise InputError(f"{row.folder.name} no longer builds {row.object}", details=[note] if note else [])

        def show(session: Session) -> None:
            # A save may change any folder that reads the same patches.
            files = {patch.source.file.path for patch in session.case.patches}
            stale = [name for name, each in self._folders.items() if name == row.folder.name or files & each.files]
            self._waiting = list(dict.fromkeys([*stale, *self._waiting]))
            bench = Workbench(session)
            if row.change:
                bench.viewer.go(row.change.op)
            self.app.push_screen(DebuggerScreen(bench))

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
        folders = [each for each in self._all if not each.request.deployment]
        return [each.kustomization for each in folders if not each.files.isdisjoint(paths)]
