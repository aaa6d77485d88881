"""jpdebug fix: the repaired patch."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from difflib import unified_diff
from functools import partial

from jpdebug.analysis.fix.agreement import Agreement, Place, objections, place_of_patch
from jpdebug.analysis.fix.repair import Repair, repair, with_guards
from jpdebug.analysis.fix.users import User, read_build, users_of
from jpdebug.analysis.run import Run, kept, with_texts_rewritten
from jpdebug.analysis.since import new_ones
from jpdebug.case.case import Case
from jpdebug.case.request import Loaded, only
from jpdebug.cli import output
from jpdebug.cli.options import disabled_rules, folders_below, is_one_build, loaded, patch_format, request_of, run_of
from jpdebug.cli.sweep import with_progress
from jpdebug.forms.table import load
from jpdebug.model.errors import InputError
from jpdebug.model.finding import Finding, Splice
from jpdebug.model.words import count, listing, printable
from jpdebug.report.text import findings_report
from jpdebug.repository.folders import Folder
from jpdebug.session import Inputs
from jpdebug.text.files import file_id, save, whole_files
from jpdebug.text.patch import Patch
from jpdebug.text.source import Embedding, Source
from jpdebug.text.writer import dump
from jpdebug.view.findings import finding_lines, fixed_lines, place_of


def run(options: Namespace) -> int:
    takes_guesses = options.unsafe_fixes or not options.write

    def accepts(now: Run | None, finding: Finding) -> bool:
        return takes_guesses or _agrees(now, finding)

    folders = folders_below(options)
    if folders and (not is_one_build(folders, options) or not _is_one_case(options)):
        if options.format:
            raise InputError("--format is for one patch; pick it with --select and --patch-at")
        return fix_folders(folders, options, accepts)
    inputs = Inputs.of(request_of(options), options.show_secrets)
    session = inputs.open(only([choice for choice in inputs.choices if choice.holds] or inputs.choices))
    case = session.run.case
    if not case.source.has_written_ops:
        raise InputError("fix works on a patch; this is a drift case")
    if case.source.has_messages and not case.patches:
        raise InputError("fix works on a patch, and this is a capture; pick one message with --patch-at")
    chosen = [stage.patch for stage in case.stages if stage.patch and stage.pointer == options.patch_at] or case.patches
    repaired = repair(case, disabled_rules(options), accepts, chosen, only_new=bool(options.since))
    fixed, guards = with_guards(repaired.case, repaired.left, chosen) if options.guard else (repaired.case, 0)
    _tell(repaired, guards, takes_guesses)
    if not options.write:
        output.data(_printed(fixed, chosen, options))
    elif repaired.made and any(finding.rule == "unexpected-result" for finding in repaired.left):
        raise InputError("the fixes do not give the expected document; nothing was written")
    elif repaired.made or guards:
        session.change(with_texts_rewritten(fixed))
        output.remark(f"wrote {listing(session.save(), most=20)}")
    return int(bool(repaired.left))


def _is_one_case(options: Namespace) -> bool:
    found = loaded(options)
    return len(found.patched) == 1 and not any(finding.fix for finding in found.findings)


def _agrees(now: Run | None, finding: Finding) -> bool:
    """Show a guess and ask. With nobody to ask, the answer is no."""
    if not (finding.fix and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    from jpdebug.view.contrast import fix_diff

    output.lines([[], *finding_lines(now, finding), [], *(fix_diff(now, finding.fix) if now else ())], sys.stderr)
    output.text(["This is a guess. Write it? [y/N] "], sys.stderr, end="")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _tell(repaired: Repair, guards: int, took_guesses: bool) -> None:
    for finding in repaired.made:
        output.lines(fixed_lines(finding), sys.stderr)
    if guards:
        output.remark(f"added {count(guards, 'test')}")
    if repaired.left:
        output.remark("left as it is:")
        output.lines(findings_report(Run(repaired.case), repaired.left), sys.stderr)
        guesses = sum(1 for finding in repaired.left if finding.fix and not finding.fix.is_safe)
        if guesses and not took_guesses:
            output.remark(f"{count(guesses, 'guess')} not written; answer in a terminal, or give --unsafe-fixes")
    elif not repaired.made and not guards:
        output.remark("nothing to fix")


def _printed(fixed: Case, chosen: list[Patch], options: Namespace) -> bytes:
    """With no --format, the patch's own text, comments and all."""
    if not options.format and len(chosen) == 1 and not chosen[0].site:
        with suppress(InputError):
            text = with_texts_rewritten(fixed).patches[fixed.patches.index(chosen[0])].source.text
            if text.strip() and "".join(text.split()).isprintable():
                return text.encode() + b"\n" * (not text.endswith("\n"))
    if merges := [stage.value for stage in fixed.stages if stage.patch in chosen and stage.type != "json"]:
        if len(merges) > 1 or any(op.origin in chosen for op in fixed.ops):
            raise InputError("several patches cannot be printed as one merge patch; give --write, or fix one at a time")
        return dump(merges[0], patch_format(fixed, options))
    return dump([op.raw for op in fixed.ops if op.origin in chosen], patch_format(fixed, options))


Ask = Callable[[Run | None, Finding], bool]


def fix_folders(folders: Sequence[Folder], options: Namespace, ask: Ask) -> int:
    fixing = _Fixing(folders, options, ask)
    reached = [folder for folder in folders if folder.is_reached]
    for folder in with_progress(reached, len(reached)):
        fixing.hear(folder)
    old, new = fixing.settle()
    output.lines([[(told, "")] for told in fixing.left], sys.stderr)
    if not new:
        output.remark("nothing was changed" if fixing.left else "nothing to fix")
    elif options.write:
        output.remark(f"wrote {listing(save(new, old), most=20)}")
    else:
        output.text(_diff(old, new))
        output.remark(f"--write would change {count(len(whole_files(new)), 'file')}")
    return int(fixing.falls_short)


def _diff(old: Sequence[Source], new: Sequence[Source]) -> Iterator[str]:
    """With no context, since the lines around an op may hold a Secret."""
    before = whole_files(old)
    for path, file in whole_files(new).items():
        lines = unified_diff(
            before[path].text.splitlines(), file.text.splitlines(), file.name, file.name, n=0, lineterm=""
        )
        yield from map(printable, lines)


class _Fixing:
    def __init__(self, folders: Sequence[Folder], options: Namespace, ask: Ask) -> None:
        self._folders, self._options, self._ask = folders, options, ask
        self._request, self._disabled = request_of(options), disabled_rules(options)
        self._agreement = Agreement()
        self._answers: dict[object, bool] = {}
        self._made: dict[Place, list[Finding]] = {}
        self._splices: dict[Splice, tuple[Finding, Source, set[str]]] = {}
        self._heard: dict[str, list[object]] = {}
        self.left: dict[str, None] = {}
        self.falls_short = False

    def _accepts(self, run: Run | None, finding: Finding) -> bool:
        """A guess about a shared line is asked about once."""
        question = place_of(finding.where), finding.fix and finding.fix.advice
        if question not in self._answers:
            self._answers[question] = self._ask(run, finding)
        return self._answers[question]

    def _leave(self, told: str) -> None:
        self.left[f"left as it is: {told}"], self.falls_short = None, True

    def _leave_finding(self, finding: Finding) -> None:
        hint = " Its fix is a guess; answer in a terminal, or give --unsafe-fixes." * bool(finding.fix)
        self._leave(f"{finding.severity}[{finding.rule}] {place_of(finding.where)} {finding.message}{hint}")

    def _load(self, folder: Folder) -> Loaded | None:
        gc.collect()  # the last build
        try:
            if not folder.skipped:
                return load(folder.request(self._request))
            self.left[f"not examined {folder.name}: {folder.skipped}"] = None
        except InputError as error:
            self._leave(str(error))
        return None

    def hear(self, folder: Folder) -> None:
        if (loaded := self._load(folder)) is None:
            return
        self._heard[folder.name] = [choice.place for choice in loaded.patched]
        for choice in loaded.patched:
            case = run_of(choice.open(), self._options).case
            fixed, made, left = repair(case, self._disabled, self._accepts, only_new=bool(self._request.since))
            self._agreement.hear(choice.place, case, fixed if made else case, left, guard=self._options.guard)
            for finding in made:
                for patch in (p for p in case.patches if finding.where and p.name == finding.where.file):
                    self._made.setdefault(place_of_patch(patch), []).append(finding)
            for finding in left:
                self._leave_finding(finding)
        loose = kept(new_ones(loaded.findings, loaded.earlier_findings), lambda name, _: name not in self._disabled)
        for finding in (finding for finding in loose if finding.is_alarm):
            if finding.fix and (splice := finding.fix.splice) and self._accepts(None, finding):
                file = Source(os.path.relpath(splice.path), Source.read(splice.path).data, splice.path)
                self._splices.setdefault(splice, (finding, file, set()))[2].add(folder.name)
            else:
                self._leave_finding(finding)

    def _users(self, paths: Sequence[str]) -> list[User]:
        """The folders that were given and read any of these files, and then the other users of the files."""
        if not paths:
            return []
        ids, users, known = set(map(file_id, paths)), [], []
        for folder in self._folders:
            if used := ids.intersection(map(file_id, folder.files)):
                users.append(User(folder.name, used, partial(read_build, folder.kustomization, self._request)))
                known.append(folder.files)
        return users + users_of(paths, self._request, known)

    def _may_object(self, user: User, proposed: dict[Place, Patch]) -> bool:
        """A folder whose objects all asked for the edits that reach them need not be built again."""
        answers = [
            self._agreement.agrees(who, place)
            for place in proposed
            for who in self._heard.get(user.name, ())
            if who in self._agreement.wishes[place]
        ]
        return not answers or not all(answers)

    def _accepted(self) -> dict[Place, Patch]:
        agreement = self._agreement
        proposed = agreement.proposals()
        paths = [path for patch in proposed.values() if (path := patch.source.file.path)]
        users = [user for user in self._users(paths) if self._may_object(user, proposed)]
        for place, reason in objections(proposed, users, lambda choice, place: agreement.agrees(choice.place, place)):
            agreement.refused.setdefault(place, reason)
        return agreement.accepted(proposed)

    def settle(self) -> tuple[list[Source], list[Source]]:
        """The texts to change, as they are and as they will be."""
        agreement, accepted = self._agreement, self._accepted()
        old, new = [agreement.as_read[place].source for place in accepted], [p.source for p in accepted.values()]
        made = [finding for place in accepted for finding in self._made.get(place, ())]
        for place, reason in agreement.refused.items():
            self._leave(f"{agreement.as_read[place].name}: {reason}")
        for patch, position in agreement.unguarded():
            self._leave(f"{place_of(patch.ops[position])}: no one test holds for every object that this op reaches")
        users = self._users([splice.path for splice in self._splices])
        for (path, start, end, text), (finding, file, askers) in self._splices.items():
            if others := [user.name for user in users if file_id(path) in user.files and user.name not in askers]:
                self._leave(f"{place_of(finding.where)}: the target is also used by {listing(others)}")
                continue
            within = Embedding(file, start, end, "bare", False, file.text[start:end])
            old.append(Source.of_text(file.name, within.as_read, within))
            new.append(Source.of_text(file.name, text, within))
            made.append(finding)
        once = {(place_of(finding.where), finding.fix and finding.fix.advice): finding for finding in made}
        output.lines((line for finding in once.values() for line in fixed_lines(finding)), sys.stderr)
        return old, new
