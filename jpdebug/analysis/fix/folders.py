"""Fixing many folders at once. A shared patch is changed only in a way that suits every object that it reaches."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from jpdebug.analysis.fix.repair import repair, with_guards
from jpdebug.analysis.fix.users import PatchId, User, id_of_patch, objections, users_of, whole_build
from jpdebug.analysis.run import Run, with_texts_rewritten
from jpdebug.case.case import Case
from jpdebug.case.request import Choice, Loaded, Request
from jpdebug.case.secrets import hide_secrets
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, Splice, edited, new_ones, wanted_among
from jpdebug.model.operation import Location, Operation
from jpdebug.model.values import Json
from jpdebug.model.words import listing
from jpdebug.repository.builder import Builder
from jpdebug.repository.folders import Folder
from jpdebug.text.edits import rewrite
from jpdebug.text.files import file_id
from jpdebug.text.patch import Patch
from jpdebug.text.source import Embedding, Source


class RequestedEdit(NamedTuple):
    """What one object wants of one patch."""

    fixed: Patch
    guards: dict[int, list[Json]]
    """By the position of an op in `fixed`, the tests to go before it."""


class Agreement:
    """What each object wants of each patch, and which edits they agree on. It keeps no case, only the patches."""

    def __init__(self) -> None:
        self.as_read: dict[PatchId, Patch] = {}
        self.requests: dict[PatchId, dict[object, RequestedEdit]] = {}
        self.refused: dict[PatchId, str] = {}

    def record(self, who: object, case: Case, repaired: Case, left: list[Finding], *, guard: bool) -> None:
        """Note the fixes and the guards that one object wants."""
        fixed = repaired if repaired is case else with_texts_rewritten(repaired)
        guarded = with_guards(fixed, left)[0].ops if guard else []
        for old, new in zip(case.patches, fixed.patches, strict=True):
            raws: dict[int, list[Json]] = {}
            for op in (op for op in guarded if op.origin is new):
                raws.setdefault(op.position, []).append(op.raw)
            guards = {position: each[:-1] for position, each in raws.items() if each[:-1]}
            self.as_read.setdefault(place := id_of_patch(old), old)
            self.requests.setdefault(place, {})[who] = RequestedEdit(new, guards)

    def _fixed(self, place: PatchId) -> Patch:
        """Return a patch as the first object that fixes it wants it, or as it is if none does."""
        old = self.as_read[place]
        versions = (request.fixed for request in self.requests[place].values())
        return next((new for new in versions if new.source.data != old.source.data), old)

    def _guards(self, place: PatchId) -> Iterator[tuple[int, Json, bool]]:
        """Yield each test that an object wants, and whether all want it."""
        requests, data = self.requests[place].values(), self._fixed(place).source.data
        first = next(request for request in requests if request.fixed.source.data == data)
        for position, tests in first.guards.items():
            for test in tests:
                yield position, test, all(test in request.guards.get(position, ()) for request in requests)

    def unguarded(self) -> list[tuple[Patch, int]]:
        """List the ops whose index leads to different elements in different objects."""
        spots = ((place, at) for place in self.requests for at, _, is_common in self._guards(place) if not is_common)
        return [(self._fixed(place), position) for place, position in dict.fromkeys(spots)]

    def proposals(self) -> dict[PatchId, Patch]:
        """Return each patch that would change, with its fixes and with the guards that all objects want."""
        proposed = {}
        for place, old in self.as_read.items():
            new = self._fixed(place)
            tests: dict[int, list[Json]] = {}
            for position, test, is_common in self._guards(place):
                if is_common:
                    tests.setdefault(position, []).append(test)
            if tests:
                edits = {position: [*each, new.ops[position].raw] for position, each in tests.items()}
                new = rewrite(new, edited(new.ops, edits, 0), as_list=True)
            if new.source.data != old.source.data:
                proposed[place] = new
        return proposed

    def agrees(self, who: object, place: PatchId) -> bool:
        request = self.requests[place].get(who)
        return request is not None and request.fixed.source.data == self._fixed(place).source.data

    def accepted(self, proposed: dict[PatchId, Patch]) -> dict[PatchId, Patch]:
        """Return the proposals that may be written. An object's fixes count on each other, so it gets all or none."""
        while True:
            blocked = {
                who
                for place, requests in self.requests.items()
                for who, request in requests.items()
                if request.fixed.source.data != self.as_read[place].source.data
                and (place in self.refused or not self.agrees(who, place))
            }
            more = [place for place in proposed if place not in self.refused and blocked & self.requests[place].keys()]
            if not more:
                return {place: patch for place, patch in proposed.items() if place not in self.refused}
            self.refused |= dict.fromkeys(more, "an object that it reaches needs another edit, which cannot be made")


class FolderFixes:
    """The fixes for some folders. Sweep them with `examine`, and then call `settle`."""

    def __init__(
        self,
        request: Request,
        accepts: Callable[[Run | None, Finding], bool],
        *,
        disabled: Sequence[str],
        guard: bool,
        show_secrets: bool,
    ) -> None:
        """`accepts` is asked whether to make a fix that is a guess."""
        self._request, self._ask = request, accepts
        self._disabled, self._guard, self._show_secrets = disabled, guard, show_secrets
        self._agreement = Agreement()
        self._answers: dict[object, bool] = {}
        self._fixes: dict[PatchId, list[Finding]] = {}
        self._splices: dict[Splice, tuple[Finding, Source, set[str]]] = {}
        self._objects: dict[str, list[object]] = {}
        self.made: list[Finding] = []
        self.left: list[Finding] = []
        self.refused: list[tuple[str | Operation | Location | None, str]] = []
        """Each file or line that could not be dealt with, and why."""
        self.not_examined: list[tuple[str, str]] = []

    def _accepts(self, run: Run | None, finding: Finding) -> bool:
        """Ask about a guess, but only once for a line that several objects share."""
        question = _fix_key(finding)
        if question not in self._answers:
            self._answers[question] = self._ask(run, finding)
        return self._answers[question]

    def examine(self, folder: Folder, built: Loaded | InputError) -> None:
        """Work out what each object of one folder needs."""
        if folder.skipped:
            self.not_examined.append((folder.name, folder.skipped))
            return
        if isinstance(built, InputError):
            self.refused.append((None, str(built)))
            return
        self._objects[folder.name] = [choice.place for choice in built.patched]
        for choice in built.patched:
            self._examine_object(choice)
        loose = wanted_among(
            new_ones(built.findings, built.earlier_findings), lambda name, _: name not in self._disabled
        )
        for finding in loose:
            splice = finding.fix.splice if finding.fix else None
            if not finding.is_alarm:
                continue
            if splice and self._accepts(None, finding):
                file = Source(os.path.relpath(splice.path), Source.read(splice.path).data, splice.path)
                _, _, askers = self._splices.setdefault(splice, (finding, file, set()))
                askers.add(folder.name)
            else:
                self.left.append(finding)

    def _examine_object(self, choice: Choice) -> None:
        case = choice.open()
        if not self._show_secrets and case.may_hold_secrets:
            case = hide_secrets(case)
        fixed, made, left = repair(case, self._disabled, self._accepts, only_new=bool(self._request.since))
        self._agreement.record(choice.place, case, fixed if made else case, left, guard=self._guard)
        self.left += left
        for finding in made:
            for patch in case.patches:
                if finding.where and patch.name == finding.where.file:
                    self._fixes.setdefault(id_of_patch(patch), []).append(finding)

    def _users(self, paths: Sequence[str], folders: Sequence[Folder]) -> list[User]:
        """List the folders that were given and read any of these files, and then the other users of the files."""
        if not paths:
            return []
        ids = set(map(file_id, paths))
        users, known = [], []
        for folder in folders:
            if used := ids.intersection(map(file_id, folder.files)):
                request = whole_build(str(folder.request.inputs[0]), self._request)
                request = request._replace(deployment=folder.request.deployment)
                users.append(User(folder.name, used, request, folder.skipped))
                known.append(folder.files)
        given = {user.name for user in users}
        return users + [user for user in users_of(paths, self._request, known) if user.name not in given]

    def _may_object(self, user: User, proposed: dict[PatchId, Patch]) -> bool:
        """Tell whether a user must be examined. It need not be if all its objects asked for the edits."""
        answers = [
            self._agreement.agrees(who, place)
            for place in proposed
            for who in self._objects.get(user.name, ())
            if who in self._agreement.requests[place]
        ]
        return not answers or not all(answers)

    def settle(self, folders: Sequence[Folder], builder: Builder) -> tuple[list[Source], list[Source]]:
        """Decide which edits suit everybody. Return the texts to change, as they are and as they will be."""
        agreement = self._agreement
        proposed = agreement.proposals()
        paths = [path for patch in proposed.values() if (path := patch.source.file.path)]
        users = [user for user in self._users(paths, folders) if self._may_object(user, proposed)]
        found = objections(proposed, users, builder, lambda choice, place: agreement.agrees(choice.place, place))
        for place, reason in found:
            agreement.refused.setdefault(place, reason)
        old, new, made = [], [], []
        for place, patch in agreement.accepted(proposed).items():
            old.append(agreement.as_read[place].source)
            new.append(patch.source)
            made += self._fixes.get(place, [])
        for place, reason in agreement.refused.items():
            self.refused.append((agreement.as_read[place].name, reason))
        for patch, position in agreement.unguarded():
            self.refused.append((patch.ops[position], "no one test holds for every object that this op reaches"))
        users = self._users([splice.path for splice in self._splices], folders)
        for (path, start, end, text), (finding, file, askers) in self._splices.items():
            if others := [user.name for user in users if file_id(path) in user.files and user.name not in askers]:
                self.refused.append((finding.where, f"the target is also used by {listing(others)}"))
                continue
            within = Embedding(file, start, end, "bare", False, file.text[start:end])
            old.append(Source.of_text(file.name, within.as_read, within))
            new.append(Source.of_text(file.name, text, within))
            made.append(finding)
        self.made = list({_fix_key(finding): finding for finding in made}.values())
        return old, new


def _fix_key(finding: Finding) -> object:
    """Identify a fix by its line and by what it advises."""
    place = (finding.where.file, finding.where.line) if finding.where else None
    return place, finding.fix.advice if finding.fix else None
