"""One use of one kustomization in a build: its fields, and where each entry is written."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from jpdebug.kustomize.fields import entry_problem
from jpdebug.kustomize.origins import ResourceFile
from jpdebug.kustomize.steps import (
    SINGLE_FIELDS,
    BuildStep,
    Problem,
    SettingPlace,
)
from jpdebug.model.operation import Location, place_of
from jpdebug.model.values import Json, Path, at
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

if TYPE_CHECKING:
    from jpdebug.kustomize.plan import Plan


class Layer:
    """One use of one kustomization."""

    def __init__(
        self,
        plan: "Plan",
        folder: str,
        parsed: Parsed,
        places: dict[str, Path],
        parent: "Layer | None" = None,
        *,
        is_component: bool = False,
    ) -> None:
        self.plan, self.folder, self.parsed, self.parent = plan, folder, parsed, parent
        self.places = places
        """Where each field is among the file's values."""
        self.content = {field: at(parsed.values, *place) for field, place in places.items()}
        self._edited: dict[str, list[tuple[Json, SettingPlace]]] = {}
        self.owner: Layer = parent.owner if parent and is_component else self
        """The kustomization whose objects it works on: for a component, the one that uses it."""
        self.number = len(plan.layers)
        self.first_origin = len(plan.origins)
        self.resources: list[Layer | tuple[ResourceFile, int] | Json] = []
        self.components: list[Layer | Json] = []
        self.files: dict[str, Source] = {}
        """The other files that it names, by those names."""
        self.steps: list[BuildStep] = []
        self.problems: list[Problem] = []
        plan.layers.append(self)

    @cached_property
    def lineage(self) -> "list[Layer]":
        return [*self.parent.lineage, self] if self.parent else [self]

    @property
    def resource_files(self) -> list[ResourceFile]:
        return [each[0] for each in self.resources if isinstance(each, tuple)]

    def path_of(self, name: str) -> str:
        """Return the path of a file or a folder that it names."""
        return os.path.normpath(os.path.join(self.folder, name))

    def place(self, *path: str | int) -> SettingPlace:
        """Return where a field, or something inside it, is written."""
        return SettingPlace(self.parsed, (*self.places.get(str(path[0]), (0, path[0])), *path[1:]))

    def entries(self, field: str) -> list[tuple[Json, SettingPlace]]:
        value = self.content.get(field)
        if field in self._edited:
            return self._edited[field]
        if field in SINGLE_FIELDS and value:
            return [(value, self.place(field))]
        if isinstance(value, list):
            return [(entry, self.place(field, index)) for index, entry in enumerate(value)]
        return []

    def edit(self, field: str, entries: list[tuple[Json, SettingPlace]]) -> None:
        """Give a field other entries, before it is read. In a field that holds only one, the last is what runs."""
        if field in SINGLE_FIELDS:
            self.content[field] = entries[-1][0]
        elif isinstance(self.content.get(field), list | None):
            self.content[field] = [entry for entry, _ in entries]
        else:
            return  # a field of the wrong type stays, for kustomize to refuse
        self._edited[field] = entries

    def append(self, field: str, entries: list[tuple[Json, SettingPlace]]) -> None:
        if entries:
            self.edit(field, [*self.entries(field), *entries])

    def put(self, field: str, entry: Json, place: SettingPlace) -> None:
        """Put an entry in the place of the first that has its name, or else at the end."""
        entries = self.entries(field)
        names = [at(old, "name") for old, _ in entries]
        index = names.index(at(entry, "name")) if at(entry, "name") in names else len(entries)
        self.edit(field, [*entries[:index], (entry, place), *entries[index + 1 :]])

    def refuse(self, message: str, place: SettingPlace, variant: str, subject: str) -> None:
        """Make the build fail, for a fault that Flux or Argo CD finds before kustomize runs."""
        self.add_problem(message, place, variant, subject)
        self.resources.append("unreadable")

    def add_problem(self, message: str, place: SettingPlace, variant: str, subject: str) -> None:
        self.problems.append(Problem(message, place.location, variant, subject))

    def add_step(self, field: str, entry: Json, where: Location, place: SettingPlace) -> BuildStep:
        step = BuildStep(self, field, entry, where, place)
        step.problem = entry_problem(field, entry, place)
        self.plan.steps.append(step)
        self.steps.append(step)
        return step

    def add_file(self, source: Source) -> tuple[ResourceFile, int]:
        """Take the objects of a file into the plan. Return the file, and the number of its first object."""
        file, first = ResourceFile(source), len(self.plan.origins)
        self.plan.origins += file.origins
        if where := file.run_on_secret():
            self.plan.unsupported.append(
                f"a Secret's value at {place_of(where)} has become the name of a key, and key names are shown."
                " Put a space after its colon, and put a value with braces in quotes"
            )
        return file, first
