"""The one state behind every front end: a case, its edits, and the files that it came from."""

import os
from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple

from jpdebug.analysis.fix.op_writer import OpWriter, writer_at
from jpdebug.analysis.history import Anchor
from jpdebug.analysis.run import Run, followed, masked_run
from jpdebug.case.case import Case
from jpdebug.case.request import Choice, Loaded, Request, with_pipes_read
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Fix
from jpdebug.model.values import Json
from jpdebug.text.edits import as_file
from jpdebug.text.files import create, save
from jpdebug.text.patch import UNNAMED, Patch, parse_patch_text
from jpdebug.text.source import Source

Reader = Callable[[], Sequence[Choice]]
Sharers = Callable[[Sequence[object]], Sequence[str]]
"""The kustomizations that read any of some files."""


class Inputs:
    """What was opened, and how to read it again."""

    def __init__(self, given: Request | Reader, show_secrets: bool = False, sharers: Sharers | None = None) -> None:
        self._given, self.show_secrets, self.sharers = given, show_secrets, sharers
        self.request = given if isinstance(given, Request) else Request(())
        self.has_others = False
        """A list of other folders lies behind this input."""
        self.refresh()

    @classmethod
    def of(cls, request: Request, show_secrets: bool = False, sharers: Sharers | None = None) -> "Inputs":
        return cls(with_pipes_read(request)._replace(known={}), show_secrets, sharers)

    def load(self, request: Request) -> Loaded:
        """Load a build. A request with no inputs stands for a case that was opened without one."""
        if request.inputs or isinstance(self._given, Request):
            return load(request)
        return Loaded(self._given())

    def refresh(self) -> None:
        loaded = self.load(self.request)
        self.loaded, self.choices = loaded, loaded.choices_with_findings()

    def open(self, choice: Choice, *, is_alone: bool = False) -> "Session":
        """Open one of `choices`, or with `is_alone`, one of `loaded.choices`, which lack the input's own findings."""
        return Session(choice.open(), self.show_secrets, self, choice, is_alone=is_alone)


class _Version(NamedTuple):
    case: Case
    skipped: frozenset[int] = frozenset()
    is_typed: bool = False


class _Disk:
    """What the files hold. A session shares this with its forks, since a save counts for all of them."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.as_read = _stamps(case.files)
        self.last_seen = self.as_read
        self.kept_apart: _Version | None = None
        self.saved_as: str | None = None
        """The file that was made for a patch that began empty."""


class Session:
    """A case with its edits. A change only replaces the case, which runs when `run` is next asked for."""

    def __init__(
        self,
        case: Case,
        show_secrets: bool = False,
        inputs: Inputs | None = None,
        choice: Choice | None = None,
        *,
        is_alone: bool = False,
    ) -> None:
        self.show_secrets, self.inputs, self.choice = show_secrets, inputs, choice
        self._is_alone = is_alone
        self.is_seekable = False
        self._run_is_seekable = False
        self._version = _Version(case)
        self._earlier: tuple[_Version, ...] = ()
        self._undone: tuple[_Version, ...] = ()
        self._disk = _Disk(case)
        self._run: Run | None = None
        self._last_run: Run | None = None
        """It outlasts a change, so that the next run can start at the op that changed."""

    @classmethod
    def of_run(cls, run: Run) -> "Session":
        """Make a session that shows a run that already exists."""
        session = cls(run.case)
        session._run, session.is_seekable, session._run_is_seekable = run, True, True
        return session

    @property
    def case(self) -> Case:
        """Return the case as edited so far. It is not masked."""
        return self._version.case

    @property
    def skipped(self) -> frozenset[int]:
        return self._version.skipped

    @property
    def is_typed(self) -> bool:
        """Tell whether the user has edited the text by hand."""
        return self._version.is_typed

    @property
    def run(self) -> Run:
        return self.run_up_to(None)

    def run_up_to(self, limit: int | None) -> Run:
        """Return the masked run of only the first ops, unless the whole run is at hand."""
        if self._run and self._run_is_seekable == self.is_seekable:
            return self._run
        make_run = Run if self.show_secrets else masked_run
        run = make_run(self.case, self.skipped, seekable=self.is_seekable, limit=limit, like=self._last_run)
        if limit is None or len(run.timeline.ops) <= limit:
            self._run, self._last_run = run, run
            self._run_is_seekable = self.is_seekable
        return run

    def with_other_objects(self, already_open: Sequence["Session"] = ()) -> list["Session"]:
        """Return a session for each object of the input, in its order. Those that are open keep their edits."""
        if not (self.inputs and self.choice):
            return [self]
        by_place = {s.choice.place: s for s in (*already_open, self) if s.choice and s.inputs is self.inputs}
        sessions = []
        for choice in self._choices_of(self.inputs):
            if choice.place in by_place:
                sessions.append(by_place.pop(choice.place))
            else:
                sessions.append(Session(choice.open(), self.show_secrets, self.inputs, choice, is_alone=self._is_alone))
        return [*sessions, *by_place.values()]  # An open object may since have left the input.

    @property
    def has_other_choices(self) -> bool:
        """Tell whether the user picked this case from a list."""
        return self.inputs is not None and (len(self.inputs.choices) > 1 or self.inputs.has_others)

    def _choices_of(self, inputs: Inputs) -> Sequence[Choice]:
        return inputs.loaded.choices if self._is_alone else inputs.choices

    def fork(self) -> "Session":
        """Return a copy in which a change can be tried, on another thread too."""
        return copy(self)

    def reveal(self, show_secrets: bool) -> None:
        self.show_secrets, self._run = show_secrets, None

    def skip(self, number: int) -> None:
        """Skip an op, or run it again."""
        self._advance(self._rebuilt(self.case, self.skipped ^ {number}))

    def change(self, case: Case) -> None:
        """Go on with another case. Each skip follows its op."""
        skipped = self.skipped
        if skipped:
            skipped = frozenset(followed(skipped, self.run.timeline.ops, Run(case, like=self.run).timeline.ops))
        self._advance(self._rebuilt(case, skipped))

    def _rebuilt(self, case: Case, skipped: frozenset[int]) -> _Version:
        """Return the next version. The later steps of a build were only observed, so they are observed again."""
        if case.source.is_observed:
            ops = Run(case).timeline.ops
            case = case.source.rebuilt(case, {ops[number - 1] for number in skipped})
            skipped = frozenset(followed(skipped, ops, Run(case).timeline.ops))
        return self._version._replace(case=case, skipped=skipped)

    def _refuse_while_skipping(self) -> None:
        """Refuse an edit while an op is skipped. A skip is never saved, so no index may count on it."""
        if self.skipped:
            raise InputError(f"op {min(self.skipped)} is skipped, which is only a trial; x on it runs it again")

    def apply(self, fix: Fix) -> None:
        self._refuse_while_skipping()
        self.change(self.case._replace(stages=self.run.revised_by(fix).stages))

    def edit(self, index: int, text: str, *, amend: bool = False) -> None:
        """Give a patch other text. With `amend`, one undo takes back both this change and the last."""
        earlier, patch = self._earlier, self.case.patches[index]
        self.change(self.case.with_revised({patch: patch.revised(text)}))
        self._version = self._version._replace(is_typed=True)
        if amend:
            self._earlier = earlier

    def op_writer(self, anchor: Anchor) -> OpWriter:
        """Return what writes an op about a node, after the step at which it is pointed at."""
        self._refuse_while_skipping()
        masked = self.fork()
        if self.show_secrets:
            masked.reveal(False)
        return writer_at(masked.run, self.case, anchor)

    def write(self, writer: OpWriter, raws: Sequence[Json]) -> list[int]:
        """Add new ops, and return the numbers of the later ops that were repointed."""
        case, repointed = writer.written(raws)
        self._advance(self._rebuilt(case, frozenset())._replace(is_typed=True))
        return repointed

    def discard(self) -> None:
        saved = self._disk.case
        self.change(
            self.case._replace(document=saved.document, stages=saved.stages, texts=saved.texts, source=saved.source)
        )
        self._version = self._version._replace(is_typed=False)

    def _advance(self, version: _Version) -> None:
        self._earlier, self._undone = (*self._earlier, self._version), ()
        self._version, self._run = version, None

    def undo(self) -> bool:
        if not self._earlier:
            return False
        self._undone = (*self._undone, self._version)
        self._earlier, self._version, self._run = self._earlier[:-1], self._earlier[-1], None
        return True

    def redo(self) -> bool:
        if not (undone := self._undone):
            return False
        self._advance(undone[-1])
        self._undone = undone[:-1]
        return True

    @property
    def unsaved(self) -> list[tuple[Patch, Patch]]:
        """List each patch whose text differs from the file's, with the patch as the file has it."""
        if self._version is self._disk.kept_apart:
            return []
        return [(now, then) for now, then in self._pairs if now is not then and now.source.data != then.source.data]

    @property
    def _pairs(self) -> list[tuple[Patch, Patch]]:
        """Pair each patch with its saved form. A new entry that one side lacks is empty there."""
        sides = self.case.patches, self._disk.case.patches
        pairs = list(zip(*([p for p in side if not p.source.is_addition] for side in sides), strict=False))
        now, then = (next((p for p in side if p.source.is_addition), None) for side in sides)
        if added := now or then:
            pairs.append((now or added.revised(""), then or added.revised("")))
        return pairs

    @property
    def needs_a_name(self) -> bool:
        return any(now.name == UNNAMED for now, _ in self.unsaved)

    def save_as(self, name: str) -> None:
        """Give a patch that began empty a new file, whose name decides between YAML and JSON."""

        def named(version: _Version) -> _Version:
            [patch] = version.case.patches
            return version._replace(case=version.case.with_revised({patch: as_file(patch, name)}))

        now = named(self._version)
        create(name, now.case.patches[0].source.data)
        self._earlier, self._undone = tuple(map(named, self._earlier)), tuple(map(named, self._undone))
        self._version, self._run, self._disk = now, None, _Disk(now.case)
        self._disk.saved_as = name

    def save_even_if_shared(self) -> list[str]:
        """Write all the edited patches or none, and return their names. See `save_unless_shared` for the check."""
        if not self.unsaved:
            hint = "; a skip is only a trial" if self.skipped else ""
            raise InputError(f"there are no edits to save{hint}")
        names = save([now.source for now, _ in self._pairs], [then.source for _, then in self._pairs])
        self._disk.case, self._disk.as_read = self.case, _stamps(self.case.files)
        return names

    def mark_kept_apart(self) -> None:
        """Note that the edits could not go to their own files, and are safe in others."""
        self._disk.kept_apart = self._version

    def files_have_changed(self) -> bool:
        """Tell whether the files have changed and then held still, since editors truncate before they write."""
        disk = self._disk
        previous, disk.last_seen = disk.last_seen, _stamps(self.case.files)
        holds_still = previous == disk.last_seen
        return (holds_still and disk.last_seen != disk.as_read) or self.case.source.was_rewritten

    def reload(self) -> None:
        """Start again from the files. If they do not read, the case stays as it is until they next change."""
        stamps = _stamps(self.case.files)
        self._disk.as_read = stamps
        if not (self.inputs and (old := self.choice)):
            raise InputError("the case cannot be read again")
        self.inputs.refresh()
        same = next((new for new in self._choices_of(self.inputs) if new.place == old.place), None)
        if same is None:
            raise InputError(f"the input no longer has {old.arguments or 'this patch'}")
        case, saved_as = same.open(), self._disk.saved_as
        if saved_as:
            case = case.with_revised({case.patches[0]: Patch(parse_patch_text(Source.read(saved_as)))})
        if emptied := next((p for p in case.patches if not p.source.data and self.run.timeline.ops), None):
            raise InputError(f"{emptied.name} is empty, as if half saved")
        self.change(case)
        self._version = _Version(case, self.skipped)
        self._earlier = ()
        self._disk = _Disk(case)
        self._disk.saved_as = saved_as
        self._disk.as_read = stamps  # from before the reading, so that a write during it is noticed


def _stamps(files: Sequence[str]) -> list[object]:
    stamps: list[object] = []
    for file in files:
        try:
            status = os.stat(file)
            stamps.append((status.st_mtime_ns, status.st_size, status.st_ino))
        except OSError:
            stamps.append(None)
    return stamps
