"""The plan of a build: a kustomization and all that it builds on, as the steps that kustomize will take."""

import os
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import NamedTuple

from jpdebug.case.git import checkout_around, leaves_checkout
from jpdebug.case.tree import Tree, is_in_folder
from jpdebug.kustomize.fields import KUSTOMIZATION
from jpdebug.kustomize.layer import Layer
from jpdebug.kustomize.layer_reader import LayerReader
from jpdebug.kustomize.origins import ResourceFile, WrittenObject
from jpdebug.kustomize.process import not_fetched
from jpdebug.kustomize.steps import (
    BuildStep,
    SettingPlace,
    file_subject,
)
from jpdebug.model.errors import InputError
from jpdebug.model.operation import Location
from jpdebug.model.values import Json, Path
from jpdebug.text.source import Source

_SPELLED = {field.lower(): field for field in KUSTOMIZATION}


class LastStep(NamedTuple):
    """What Flux or Argo CD does to each object once kustomize has built it."""

    name: str
    kind: str
    """The field of a kustomization that does the like, or "finishing" if it only completes what is there."""
    where: Location
    change: Callable[[Json], Json]


class Plan:
    """The kustomizations, files and steps of one build."""

    def __init__(self, tree: Tree, *, is_restricted: bool = True) -> None:
        self.tree = tree
        self.is_restricted = is_restricted
        """No file is read from outside its kustomization's folder, so that a pull request cannot read the machine."""
        self.layers: list[Layer] = []
        self.steps: list[BuildStep] = []
        self.origins: list[WrittenObject] = []
        self.files: dict[str, Source] = {}
        """Every file that the build reads, by the path that leads to it."""
        self.links: dict[str, str] = {}
        self.left_out: list[tuple[str, str]] = []
        """Settings that are not applied, and what follows from that."""
        self.remote: list[str] = []
        self.has_own_folder = True
        """False where another tool writes or edits the top kustomization."""
        self.deployment: Hashable = None
        """What that tool builds."""
        self.last_steps: list[LastStep] = []
        self.root = ""
        """If set, any file below this folder may be read and no other, as under Flux."""
        self.unsupported: list[str] = []
        """What would need Helm or a plugin to run."""
        self.outside: list[str] = []
        """The folders that it names outside the git checkout, which are not read."""
        self.start = ""
        """The folder that was opened, by the path that was given."""
        self.enclosing: list[str] = []
        """For a folder of plugin configurations, the folders of the kustomizations that lead to it."""
        self.spare_target: Json = None
        """If set, the top layer's `patches:` end in an empty entry with this target, which its file lacks."""

    @property
    def resource_files(self) -> list[ResourceFile]:
        return [file for layer in self.layers for file in layer.resource_files]

    @property
    def is_component(self) -> bool:
        """Tell whether the top kustomization is a component, which has no objects of its own."""
        return bool(self.layers) and self.layers[0].content.get("kind") == "Component"

    def has_field(self, *fields: str) -> bool:
        """Tell whether any of its kustomizations sets one of these fields."""
        return any(layer.content.get(field) for layer in self.layers for field in fields)

    def read(self, layer: Layer) -> Layer:
        """Add a kustomization's resources and steps."""
        LayerReader(layer).read()
        return layer

    def read_folder(self, folder: str, parent: Layer | None = None, *, is_component: bool = False) -> Layer:
        return self.read(self.open_folder(folder, parent, is_component=is_component))

    def open_folder(self, folder: str, parent: Layer | None = None, *, is_component: bool = False) -> Layer:
        """Return a folder's kustomization, which can be edited until it is read."""
        real = self.tree.resolve(folder)
        self.refuse_if_outside(folder)
        path = self.tree.kustomization_in(real)
        if path is None:
            raise InputError(f"{self.tree.name(folder)} is a folder with no kustomization.yaml in it")
        self.refuse_if_beyond_root(path)
        if not self.may_load(real, path):
            raise InputError(f"{self.tree.name(path)} leads outside its folder, so kustomize refuses it")
        if folder != real:
            self.links[folder] = real
        self.files[path] = self.tree.source(path)
        parsed = self.tree.parsed(path)
        content = parsed.values[0] if parsed.values else {}
        if not isinstance(content, dict):
            raise InputError(f"{parsed.source.name} is not a kustomization: expected an object")
        places: dict[str, Path] = {_SPELLED.get(key.casefold()) or key: (0, key) for key in content}
        if len(places) < len(content):  # kustomize might follow the one that is not looked at here
            self.unsupported.append(f"{parsed.source.name} has a field twice, in different letter case")
        return Layer(self, real, parsed, places, parent, is_component=is_component)

    def plain_folder(self, folder: str, paths: list[str], place: SettingPlace) -> Layer:
        """Return a kustomization that lists these files, for a folder that has none."""
        layer = Layer(self, self.tree.resolve(folder), place.parsed, {})
        layer.edit("resources", [(os.path.relpath(path, layer.folder), place) for path in paths])
        return layer

    def missing_folder(self, name: str, place: SettingPlace) -> Layer:
        """Return a kustomization that fails, for a folder that is not there."""
        layer = Layer(self, os.path.dirname(os.path.abspath(place.parsed.source.name)), place.parsed, {})
        layer.refuse(f"there is no folder {name} in this repository", place, "missing-path", file_subject(name))
        return layer

    def read_plugin_folder(self, folder: str, enclosing: list[str]) -> "Plan":
        """Plan a folder that builds the configurations of plugins. What it reads counts as read by this build."""
        inner = Plan(self.tree, is_restricted=self.is_restricted)
        inner.start, inner.root, inner.enclosing = self.start, self.root, enclosing
        inner.unsupported = self.unsupported
        inner.read_folder(folder)
        self.files |= inner.files
        self.links |= inner.links
        self.remote += inner.remote
        self.outside += inner.outside
        return inner

    def obstacle(self, *, offline: bool) -> str:
        """Say why it cannot be examined, or return an empty text if it can."""
        if self.outside:
            advice = "give --load-restrictor LoadRestrictionsNone to read it"
            return f"{self.outside[0]} leads outside the git checkout; {advice}"
        if self.unsupported:
            return self.unsupported[0]
        return not_fetched(self.remote) if offline and self.remote else ""

    def refuse_if_beyond_root(self, path: str) -> None:
        """Keep the build from running at all, since kustomize would be free to read the file."""
        if self.root and not is_in_folder(self.tree.resolve(path), self.root):
            self.unsupported.append(f"{self.tree.name(path)} leads outside the repository, where Flux cannot read")
            raise InputError(self.unsupported[-1])

    def refuse_if_outside(self, folder: str) -> None:
        self.refuse_if_beyond_root(folder)
        self.start = self.start or (self.layers[0].folder if self.layers else folder)
        if self.is_restricted and leaves_checkout(self._checkout, self.tree.resolve(folder)):
            self.outside.append(self.tree.name(folder))
            raise InputError(self.obstacle(offline=False))

    @cached_property
    def _checkout(self) -> str | None:
        return checkout_around(self.start)

    def may_load(self, folder: str, path: str) -> bool:
        return not self.is_restricted or is_in_folder(self.tree.resolve(path), folder)
