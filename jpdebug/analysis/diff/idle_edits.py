"""The edits since a revision that change no build, and what keeps each from doing so."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from jpdebug.analysis.diff.differences import Difference
from jpdebug.analysis.diff.transformer_inputs import builds_of
from jpdebug.analysis.run import Run, masked_run
from jpdebug.analysis.why.ask import ask
from jpdebug.analysis.why.explanation import Attempt, Explanation
from jpdebug.analysis.why.places import op_location
from jpdebug.analysis.why.query import names_of, text_of
from jpdebug.case.request import Loaded, Request
from jpdebug.case.tree import Tree
from jpdebug.kustomize.build import Build
from jpdebug.model.effect import OVERWRITTEN
from jpdebug.model.errors import InputError
from jpdebug.model.objects import object_name
from jpdebug.model.values import ABSENT, Json, Path, at, children, encode, equal, walk
from jpdebug.repository.deployed import planned
from jpdebug.repository.deployment import Deployment
from jpdebug.repository.folders import Folder
from jpdebug.repository.not_listed import not_listed
from jpdebug.repository.revision import Revision
from jpdebug.repository.settings import Exclusion
from jpdebug.text.inner_text import embedded
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Site, is_op

Wording = Callable[[Explanation, Attempt], str]
"""Says what became of a write, in a clause that follows "It"."""

_Names = tuple[object, ...]
_Scalar = tuple[tuple[_Names, bytes], tuple[Parsed, Path]]
"""The names that lead to a scalar, with its JSON, and then its place."""

_TEXTS = (".yaml", ".yml", ".json")
_MOST_QUESTIONS = 10
"""For one build. Each takes a search of all its objects."""


class IdleEdit(NamedTuple):
    """An edit that changes none of the builds."""

    file: str
    line: int | None
    message: str


class Edit(NamedTuple):
    """A value that a file has gained. With no value, it stands for all the other edits of its file."""

    path: str
    line: int
    start: int = 0
    """The line of its op, if it is in one."""
    value: str | None = None
    may_replace: bool = False
    """It may stand in the place of another key or element, whose loss would be its effect."""


def edits_since(then: Revision, paths: Collection[str]) -> Iterator[Edit]:
    """Yield the edits to some files. A change of comments or of layout is no edit."""
    now = Tree()
    for path in sorted(then.changes.intersection(paths)):
        with suppress(InputError):  # The builds that read such a file fail, and say why.
            yield from _edits_of(path, then, now)


def _edits_of(path: str, then: Revision, now: Tree) -> list[Edit]:
    was_there = then.is_file(path)
    pairs = zip_longest(then.read(path).splitlines() if was_there else [], now.read(path).splitlines())
    whole = Edit(path, next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 1))
    if not path.endswith(_TEXTS):
        return [whole]
    old = {key for key, _ in _values_in(then.parsed(path))} if was_there else set()
    new = dict(_values_in(now.parsed(path)))
    old_names = {names for names, _ in old}
    has_losses = bool(old_names - {names for names, _ in new})
    edits = [
        _edit_at(path, *place)._replace(may_replace=has_losses and names not in old_names)
        for (names, value), place in new.items()
        if (names, value) not in old
    ]
    return edits or ([whole] if old != new.keys() else [])


def _values_in(parsed: Parsed, way: _Names = ()) -> Iterator[_Scalar]:
    """Yield each scalar's place, under a key that stays the same when lines around it come or go."""

    def below(node: Json, path: Path, names: _Names) -> Iterator[_Scalar]:
        if isinstance(node, str) and path[-1] == "patch":
            with suppress(InputError):
                yield from _values_in(Parsed(embedded(parsed, Site(int(path[0]), path[1:])), spans_wanted=True), names)
                return
        if not isinstance(node, dict | list) or not node:
            yield (names, encode(node)), (parsed, path)
        for key, child in children(node):
            name = key if isinstance(key, str) else _name_of(child)
            yield from below(child, (*path, key), (*names, name))

    for document, value in enumerate(parsed.values):
        yield from below(value, (document,), (*way, object_name(value)))


def _name_of(element: Json) -> object:
    if is_op(element):
        return encode(element.get("path"))
    return next(names_of(element), None) or encode(dict(children(element)).get("target"))


def _edit_at(file: str, parsed: Parsed, path: Path) -> Edit:
    line = parsed.line(int(path[0]), path[1:])
    ops = [path[:end] for end in range(1, len(path)) if is_op(at(parsed.values, *path[:end]))]
    start = parsed.line(int(path[0]), ops[0][1:]) if ops else line
    return Edit(file, line, start, text_of(at(parsed.values, *path)))


def idle_in(loaded: Loaded, edits: Sequence[Edit], found: Sequence[Difference], wording: Wording) -> dict[Edit, str]:
    """Map each edit that does nothing to a build to the reason, or to an empty text if the reason is unknown.

    If the build differs at all, an edit is idle only where the reason is known.
    """
    idle = {} if found else dict.fromkeys(edits, "")
    places = {(each.file, each.line) for each in found}
    files = {os.path.realpath(file): file for file, _ in places if file}
    values = {text_of(node) for each in found if each.new is not ABSENT for _, node in walk(each.new)}

    def may_have_effect(edit: Edit) -> bool:
        if (found and edit.may_replace) or edit.value in values:
            return True
        return any((files.get(edit.path), line) in places for line in (edit.line, edit.start))

    unexplained = [edit for edit in edits if edit.value and not may_have_effect(edit)]
    runs = [masked_run(choice.open()) for choice in loaded.choices] if unexplained else []
    for edit in unexplained[:_MOST_QUESTIONS]:
        if reason := _lost_write(edit, runs, wording):
            idle[edit] = reason
    if unexplained:
        for build in builds_of(loaded):
            idle |= dict(_in_idle_patches(build, unexplained))
    return idle


def _lost_write(edit: Edit, runs: Sequence[Run], wording: Wording) -> str:
    """Ask why the edit's value is not in the result. Return an empty text if it is there, or nothing is known."""

    def is_here(file: str | None, line: int | None) -> bool:
        return line in (edit.line, edit.start) and os.path.realpath(file or "") == edit.path

    steps = [step for run in runs for step in run.timeline.steps if is_here(*op_location(run, step.number))]
    effects = [effect for step in steps for effect in step.effects]
    if effects and all(effect.kind == OVERWRITTEN and equal(effect.old, effect.new) for effect in effects):
        return "sets the value that the object already has"
    explanation = ask(edit.value or "", runs)
    for answer in explanation.answers:
        if any(is_here(*write.location(runs[answer.case])) for write in answer.writes):
            return ""
    for attempt in explanation.attempts:
        if attempt.reason in ("overwritten", "removed", "ignored") and is_here(*attempt.where):
            return wording(explanation, attempt)
    return ""


def _in_idle_patches(build: Build, edits: Sequence[Edit]) -> Iterator[tuple[Edit, str]]:
    """Yield the edits inside the patches that select nothing."""
    idle = build.idle_patches()
    used = {step.patch.source.data for step in build.plan.steps if step.patch and step not in idle}
    for step in idle:
        if step.patch and step.patch.source.data not in used and (cause := build.why_unmatched(step)):
            parsed = step.patch.parsed
            lines = {parsed.line(int(path[0]), path[1:]) for path, _ in walk(parsed.values) if path}
            for edit in edits:
                if edit.line in lines and edit.path == os.path.realpath(parsed.source.name):
                    yield edit, f"never runs, because {cause}"


def idle_in_all(edits: Sequence[Edit], builds: Sequence[tuple[Folder, dict[Edit, str]]]) -> Iterator[IdleEdit]:
    """Yield the edits that are idle in every build that reads their file. Each reason is given once for a file."""
    reported = set()
    for edit in edits:
        readers = [(folder.name, idle.get(edit)) for folder, idle in builds if edit.path in folder.files]
        if any(reason is None for _, reason in readers):
            continue
        reasons = {reason: name for name, reason in reversed(readers) if reason}
        message = "This edit changes none of the builds."
        if not reasons and all(_is_written_in(edit.path, folder) for folder, _ in builds if edit.path in folder.files):
            message = "This edit does not change what the file deploys. The file itself is in no build."
        for reason, name in reversed(reasons.items()):
            is_common = all(each == reason for _, each in readers)
            message += f" It {reason}." if is_common else f" In {name}, it {reason}."
        if (edit.path, message) not in reported:
            reported.add((edit.path, message))
            yield IdleEdit(Tree().name(edit.path), edit.line, message)


def _is_written_in(path: str, folder: Folder) -> bool:
    """Tell whether a file holds the Flux or Argo CD object of a build, and lies outside what that builds."""
    deployment = folder.request.deployment
    if not isinstance(deployment, Deployment) or os.path.realpath(deployment.file) != path:
        return False
    plan = planned(deployment, Tree(), folder.request).plan
    files = [file for layer in plan.layers for file in layer.resource_files] if plan else []
    return all(file.source.path != path for file in files)


def unlisted_edits(
    name: str, then: Revision, folders: Sequence[Folder], request: Request, exclusions: Sequence[Exclusion]
) -> Iterator[IdleEdit]:
    """Yield the edits to the patches and manifests below a folder that no kustomization lists."""
    read = {path for folder in folders for path in folder.files}
    unread = {path for path in then.changes - read if path.endswith(_TEXTS) and os.path.isfile(path)}
    if not unread:
        return
    found = not_listed(name, read, request._replace(since=None), exclusions)
    for file in (finding.where.file for finding in found if finding.where and finding.where.file):
        for edit in list(edits_since(then, unread & {os.path.realpath(file)}))[:1]:
            yield IdleEdit(file, edit.line, "This edit changes none of the builds. No kustomization lists this file.")
