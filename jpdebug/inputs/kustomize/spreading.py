"""How a build carries the values of its Secrets into other objects."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from jpdebug.inputs.case import NAMES_DATA, is_secret
from jpdebug.inputs.kustomize.layers import Plan
from jpdebug.inputs.kustomize.steps import Step
from jpdebug.inputs.kustomize.tracks import Track
from jpdebug.model.errors import InputError
from jpdebug.model.values import Json, at, is_number, number_text, replaced, walk
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch


class Spreading:
    """A value leaves a Secret in two ways: a step copies it, or the patch that writes it reaches another object."""

    def __init__(self, plan: Plan, tracks: Sequence[Track], edited: Mapping[Step, Patch]) -> None:
        self._plan, self._edited = plan, edited
        self._secrets = [track for track in tracks if is_secret(track.header)]
        self._steps = {step for track in self._secrets for step in track.sights}

    def shares_a_patch(self, track: Track) -> bool:
        """Whether an object meets a patch that also writes or tests a Secret's data."""
        return any(step.patch and step.patch.source.data in self._texts_with_data for step in track.sights)

    @cached_property
    def _texts_with_data(self) -> set[bytes]:
        """A file may be listed twice, with two targets, so a patch is known by its text."""
        return {
            step.patch.source.data
            for step in self._steps
            if step.patch and re.search(NAMES_DATA, self._edited.get(step, step.patch).source.text)
        }

    @cached_property
    def copies(self) -> bool:
        """Whether any step can copy from one object to another."""
        has_vars = any("vars" in layer.content for layer in self._plan.layers)
        return has_vars or any(step.kind == "replacements" for step in self._plan.steps)

    def header_of(self, track: Track) -> Json:
        """What to call an object. If a Secret was copied into its name, it goes by the name that it began with."""
        name = str(at(track.header, "metadata", "name"))
        found = [piece for piece in self.pieces if len(piece) > 3 and piece in name] if self.copies else []
        if found and track.origin:
            first = str(at(track.origin.value, "metadata", "name"))
            if any(piece not in first for piece in found):
                return replaced(track.header, ("metadata", "name"), first)
        return track.header

    @cached_property
    def pieces(self) -> set[str]:
        """Every value that a Secret ever holds, cut at every delimiter. Any copy holds one of these whole."""
        pieces = {text for value in self._data() for text in _texts_in(value)}
        for delimiter in self._delimiters() if pieces else ():
            pieces |= {part for piece in pieces for part in piece.split(delimiter)}
        return {piece.strip() for piece in pieces} - {""}

    def _data(self) -> Iterator[Json]:
        """A value may be overwritten before any probe sees it, so what is written counts as well as what is seen."""
        states = [track.origin.value for track in self._secrets if track.origin]
        states += [step.target for step in self._plan.steps if step.kind == "generator" and is_secret(step.target)]
        for track in self._secrets:
            states += [sight.before() for sights in track.sights.values() for sight in sights]
            if track.final:
                states.append(track.final())
        for step in self._steps:
            if (patch := self._edited.get(step, step.patch)) is None:
                continue
            if step.kind != "json":
                states += patch.parsed.values
                continue
            for op in patch.ops:
                if re.search(NAMES_DATA, op.text("path") or ""):
                    yield op.member("value")
                else:
                    states.append(op.member("value"))
        for state in states:
            yield at(state, "data")
            yield at(state, "stringData")

    def _delimiters(self) -> set[str]:
        settings = []
        for step in self._plan.steps:
            if step.kind == "replacements":
                settings.append(step.settings)
                files = (step.layer.files.get(name) for name in _members(step.settings, "path"))
                for file in filter(None, files):
                    with suppress(InputError):  # kustomize cannot read it either, so it copies nothing
                        settings.append(Parsed(file).values)
        return set(_members(settings, "delimiter")) - {""}


def _members(value: Json, name: str) -> Iterator[str]:
    return (child for path, child in walk(value) if path[-1:] == (name,) and isinstance(child, str))


def _texts_in(value: Json) -> Iterator[str]:
    for _, child in walk(value):
        if isinstance(child, str):
            yield child
        elif is_number(child):
            yield number_text(child)
