"""Reading one kustomization into the plan: the files that it names, the folders that it builds on, and its steps."""

from jpdebug.kustomize.fields import field_problems
from jpdebug.kustomize.generators import generated, run_on_literal, spilled_value
from jpdebug.kustomize.layer import Layer
from jpdebug.kustomize.origins import WrittenObject
from jpdebug.kustomize.process import GIT_ADDRESS, URL
from jpdebug.kustomize.steps import (
    FIELDS,
    GENERATORS,
    TRANSFORMERS,
    SettingPlace,
    checksum,
    file_subject,
    read_patch,
    read_plugin,
)
from jpdebug.model.errors import InputError
from jpdebug.model.operation import place_of
from jpdebug.model.values import Json, at, walk
from jpdebug.text.inner_text import embedded
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

_FILE_MEMBERS = {"path", "paths", "files", "envs", "env", "crds", "configurations", "targetfilepath"}
_TEXT_FOR_A_FILE = "kustomize wants the name of a file here, and this is YAML text. An inline patch goes under patch:"


def _is_inline(entry: Json) -> bool:
    """Tell whether a plugin's entry is its configuration, rather than a path to it."""
    text = str(entry)
    return "\n" in text or ("{" in text and "kind" in text)


class _MissingFile(InputError):
    pass


class LayerReader:
    def __init__(self, layer: Layer) -> None:
        self._layer, self._plan, self._tree = layer, layer.plan, layer.plan.tree

    def read(self) -> None:
        """Add the layer's resources and its steps to the plan, in kustomize's order."""
        layer = self._layer
        for field in layer.places:
            if field not in (*FIELDS, *GENERATORS) or not layer.entries(field):  # each step answers for its own entry
                layer.problems += field_problems(field, layer.content[field], layer.place(field))
        if any(layer.content.get(field) for field in ("helmCharts", "helmChartInflationGenerator")):
            self._plan.unsupported.append(f"{layer.parsed.source.name} has a Helm chart")
        self._note_files(layer.content)
        for field in ("resources", "bases"):
            layer.resources += [self._resource(entry, place) for entry, place in layer.entries(field)]
        for field in GENERATORS:
            for entry, place in layer.entries(field):
                self._add_generator(field, entry, place)
        for field in ("generators", "validators"):
            for entry, place in layer.entries(field):
                self._plugins(entry, place)
        layer.components = [self._resource(*each, is_component=True) for each in layer.entries("components")]
        self._read_transformers()

    def _read_transformers(self) -> None:
        layer = self._layer
        for field in (each.field for each in TRANSFORMERS):
            for entry, place in layer.entries(field):
                step = layer.add_step(field, entry, place.location, place)
                if field.startswith("patches"):
                    read_patch(step, place, self._keep)
                elif field == "imageTags":
                    step.kind = "images"
            if field == "patches" and self._plan.spare_target and not layer.parent:
                layer.content[field] = layer.content.get(field) or []
                place = layer.place(field, len(layer.content[field]))
                layer.add_step(field, {"patch": "[]", "target": self._plan.spare_target}, place.location, place)
        # kustomize runs the transformers that are written inline before those in files.
        for entry, place in sorted(layer.entries("transformers"), key=lambda each: not _is_inline(each[0])):
            configurations = self._plugins(entry, place)
            if configurations is None:
                layer.add_step("transformers", entry, place.location, place)
            for configuration in configurations or ():
                step = layer.add_step("transformers", entry, configuration.location, place)
                read_plugin(step, configuration, self._keep)

    def _is_remote(self, name: str) -> bool:
        path = self._layer.path_of(name)
        if GIT_ADDRESS.match(name):
            return not (self._tree.is_file(path) or self._tree.is_folder(path))
        return bool(URL.match(name))

    def _check_folder(self, entry: str, path: str) -> None:
        """Refuse a folder that this kustomization may not build on."""
        self._plan.refuse_if_outside(path)
        if self._tree.resolve(path) in self._users:
            raise InputError(f"{entry} leads back to a kustomization that uses this one")

    @property
    def _users(self) -> list[str]:
        """List the folders of this kustomization and of those that lead to it."""
        return [*self._plan.enclosing, *(layer.folder for layer in self._layer.lineage)]

    def _load(self, name: str) -> Source:
        path = self._layer.path_of(name)
        if self._is_remote(name):
            self._plan.remote.append(name)
            raise InputError(f"{name} is remote")
        self._plan.refuse_if_beyond_root(path)
        if not self._tree.is_file(path):
            is_text = "\n" in name or ": " in name  # Such a name is not quoted, since it may be a Secret.
            raise _MissingFile(_TEXT_FOR_A_FILE if is_text else f"there is no file or folder {name}")
        if not self._plan.may_load(self._layer.folder, path):
            raise InputError(f"{name} leads outside the kustomization's folder; see --load-restrictor")
        self._plan.files[path] = self._tree.source(path)
        return self._plan.files[path]

    def _keep(self, name: str) -> Source:
        """Load a file, and remember it for the copy."""
        self._layer.files[name] = self._load(name)
        return self._layer.files[name]

    def _note_files(self, settings: Json) -> None:
        """Keep each file that the settings name, and note a problem for one that cannot be read."""
        for path, name in walk(settings):
            key = next((key for key in reversed(path) if isinstance(key, str)), "").lower()
            if key not in _FILE_MEMBERS or not isinstance(name, str) or {"fieldSpecs", "fields", "patch"} & set(path):
                continue
            if key == "files":
                name = name.rpartition("=")[2]
            try:
                self._keep(name)
            except InputError as error:
                field, message = str(path[0]), str(error)
                if field.startswith("patches"):
                    continue  # that is the step's own problem
                if field == "secretGenerator" and isinstance(error, _MissingFile):  # the name may be a stray literal
                    message = "a secretGenerator names a file that cannot be read"
                place = (
                    self._layer.place(*path)
                    if settings is self._layer.content
                    else SettingPlace(self._layer.parsed, (0,))
                )
                self._layer.add_problem(message, place, "bad-file", checksum(file_subject(name)))

    def _resource(self, entry: Json, place: SettingPlace, *, is_component: bool = False) -> Json:
        """Return a layer or a file, or else the entry as it is, for kustomize to fetch or to refuse."""
        if not isinstance(entry, str):
            return entry
        path = self._layer.path_of(entry)
        try:
            if self._is_remote(entry) or not self._tree.is_folder(path):
                return self._layer.add_file(self._load(entry))
            self._check_folder(entry, path)
            if self._tree.kustomization_in(path) is None:
                raise InputError(
                    f"{entry} is a folder with no kustomization.yaml; if it holds patches, list each under patches:"
                )
            return self._plan.read_folder(path, self._layer, is_component=is_component)
        except InputError as error:
            if self._is_remote(entry):
                return entry
            self._layer.add_problem(str(error), place, "bad-resource", file_subject(entry))
            return "unreadable"

    def _add_generator(self, field: str, entry: Json, place: SettingPlace) -> None:
        step = self._layer.add_step(field, entry, place.location, place)
        if isinstance(entry, dict):
            step.kind, step.target = "generator", generated(step)
            if field == "secretGenerator" and (spill := spilled_value(step)):
                # Key names are always shown, so examining this build would show the value.
                self._plan.unsupported.append(
                    f"{spill}. kustomize would turn a secret value of several lines"
                    " into key names, so put that value in a file of its own and list it under files:"
                )
            if field == "secretGenerator" and (where := run_on_literal(step)):
                self._plan.unsupported.append(
                    f"the literal at {place_of(where)} has no valid key before its first =."
                    " kustomize would turn the secret value into a key name, so write it as KEY=VALUE"
                )
            if field == "secretGenerator" and "=" in str(entry.get("name")):
                self._plan.unsupported.append(
                    f"the name of the secretGenerator at {place_of(place.location)} has a = in it,"
                    " so a literal seems to have run into it. Check the indent and the colon of literals:"
                )
            if not step.remakes:
                self._plan.origins.append(WrittenObject(lambda: place.parsed, place.path, step.target))

    def _plugins(self, entry: Json, place: SettingPlace) -> list[SettingPlace] | None:
        """Read the configurations that an entry holds or names. Return None if they cannot be read."""
        try:
            texts = self._plugin_texts(str(entry), place)
        except InputError as error:
            self._layer.add_problem(str(error), place, "bad-plugin", checksum(file_subject(str(entry))))
            return None
        found = [SettingPlace(parsed, (document,)) for parsed in texts for document in range(len(parsed.values))]
        for each in found:
            kind = at(each.value, "kind")
            if at(each.value, "apiVersion") != "builtin" or "Helm" in str(kind):
                self._plan.unsupported.append(f"{each.parsed.source.name} configures the plugin {kind}")
            self._note_files(each.value)
        return found

    def _plugin_texts(self, entry: str, place: SettingPlace) -> list[Parsed]:
        if _is_inline(entry):
            return [Parsed(embedded(place.parsed, place.site), spans_wanted=True)]
        path = self._layer.path_of(entry)
        if self._is_remote(entry) or not self._tree.is_folder(path):
            self._keep(entry)
            return [self._tree.parsed(path)]
        self._check_folder(entry, path)
        inner = self._plan.read_plugin_folder(path, self._users)
        problems = [problem.message for layer in inner.layers for problem in layer.problems]
        if problems and not inner.remote:
            raise InputError(f"in {entry}, {problems[0]}")
        if inner.steps:
            self._plan.unsupported.append(f"{entry} changes the configurations of plugins before they run")
        return [origin.parsed for origin in inner.origins]
