"""The copies that kustomize runs on: one as it is, and others with probes around the patches."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from jpdebug.case.tree import is_in_folder
from jpdebug.kustomize.layer import Layer
from jpdebug.kustomize.origins import ResourceFile, documents_in
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.process import PROBE
from jpdebug.kustomize.steps import AFFIXES, FIELDS, GENERATORS, SINGLE_FIELDS, BuildStep
from jpdebug.model.errors import InputError
from jpdebug.model.pointer import escape, split
from jpdebug.model.values import Json, children, encode, map_scalars
from jpdebug.text.source import Source
from jpdebug.text.writer import one_line

_LOCAL_CONFIG = "config.kubernetes.io/local-config"
LAST_SLOT = f"{PROBE}Last"
"""The member in which a copy that stops early leaves each object as it was then."""


class Scratch:
    """A temporary folder that no write can leave."""

    def __init__(self, folder: str) -> None:
        self.folder = os.path.realpath(folder)
        self._made = {self.folder}

    def mirror(self, path: str) -> str:
        """Return where the copy of an absolute path goes."""
        return os.path.join(self.folder, os.path.splitdrive(path)[1].lstrip(os.sep))

    def write(self, path: str, data: bytes) -> None:
        with open(self._place(path), "wb") as file:
            file.write(data)

    def link(self, path: str, target: str) -> None:
        if not os.path.lexists(place := self._place(path)):
            os.symlink(self._place(target), place)

    def _place(self, path: str) -> str:
        """Make the folder for a path, and refuse one that leads outside, whether by `..` or by a link."""
        real = os.path.realpath(path)
        if not is_in_folder(real, self.folder):
            raise InputError(f"the build cannot be copied, because {real} is outside the temporary folder")
        if (folder := os.path.dirname(real)) not in self._made:
            os.makedirs(folder, exist_ok=True)
            self._made.add(folder)
        return real


@contextmanager
def new_scratch() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="jpdebug-") as folder:
        yield Scratch(folder)


class StepSelection(NamedTuple):
    """Which steps a copy has."""

    kept: Collection[BuildStep]
    probed: Collection[BuildStep]
    texts: Mapping[BuildStep, str]
    """Patches that the user has edited."""
    is_real: bool = False
    """It stands for the user's own build, so nothing is added to it."""
    has_last_probe: bool = False
    only_marks: bool = False
    """A probe marks the objects that a patch selects, and does not copy them."""


Shorten = Callable[[Source], Source]
"""It takes out of a file what a copy can do without."""


def plain_copy(plan: Plan, scratch: Scratch, shorten: Shorten) -> str:
    """Copy the files of a build as they are, and return the folder to build."""
    for path, source in plan.files.items():
        scratch.write(scratch.mirror(path), shorten(source).data)
    for link, target in plan.links.items():
        scratch.link(scratch.mirror(link), scratch.mirror(target))
    return scratch.mirror(plan.layers[0].folder)


def has_local_config(plan: Plan) -> bool:
    """Tell whether kustomize may leave an object out of what it prints."""
    sources = [*plan.files.values(), plan.layers[0].parsed.source]
    sources += [file.source for file in plan.resource_files]
    return any(source.mentions("local-config") for source in sources)


def fixed_names(layer: Layer) -> dict[str, str]:
    """Return the names that would lead out of any copy, each with a plain way to the same place.

    Such a name is absolute, or has more `..` than the folder is deep, and so starts again from the root.
    """
    folders = [entry for field in ("resources", "bases", "components") for entry, _ in layer.entries(field)]
    depth = layer.folder.rstrip(os.sep).count(os.sep)
    return {
        name: os.path.relpath(layer.path_of(name), layer.folder)
        for name in (*layer.files, *folders)
        if isinstance(name, str) and _leads_out(name, depth)
    }


def _leads_out(name: str, depth: int) -> bool:
    is_absolute_file = os.path.isabs(name) and not os.path.isdir(name)
    return is_absolute_file or _climbs(name) > depth


def _climbs(name: str) -> int:
    return os.path.normpath(name).split(os.sep).count(os.pardir)


def _respelled(settings: Json, names: Mapping[str, str]) -> Json:
    def respell(value: Json) -> Json:
        if not isinstance(value, str):
            return value
        key, sign, name = value.rpartition("=")  # a generator's file may have a key before it
        return names.get(value) or key + sign + names.get(name, name)

    return map_scalars(settings, respell) if names else settings


def top_of(layer: Layer) -> str:
    """Return the highest folder that the names of its files lead through."""
    fixed = fixed_names(layer)
    climbs = max((_climbs(fixed.get(name, name)) for name in layer.files), default=0)
    return os.path.normpath(os.path.join(layer.folder, *[os.pardir] * climbs))


def slot(step: BuildStep, document: int, moment: str) -> str:
    """Name the member in which a probe leaves its copy of an object."""
    return f"{PROBE}{step.number}_{document}_{moment}"


class ProbedCopy:
    """A copy of a build with probes. Each use of a kustomization gets its own folder, to tell the uses apart."""

    def __init__(self, plan: Plan, selection: StepSelection, scratch: Scratch, shorten: Shorten) -> None:
        self._plan, self._selection, self._scratch, self._shorten = plan, selection, scratch, shorten
        self._is_renamed = any(step.kind in (*AFFIXES, "transformers") for step in plan.steps)
        keys = {"apiVersion", "kind", "metadata", "data", "binaryData", "type", "immutable"}
        keys |= {key for file in plan.resource_files for key in file.keys}
        for step in plan.steps:
            keys.update(key for document in step.documents if isinstance(document, dict) for key in document)
            paths = [op.text("path") or "" for op in step.patch.ops] if step.patch else []
            keys.update(token for path in paths for token in split(path)[:1])
        if plan.remote:
            keys |= {"spec", "rules", "subjects", "roleRef", "webhooks", "stringData", "status", "secrets"}
        self._keys = [] if selection.only_marks else sorted(keys)

    def write(self, layer: Layer) -> str:
        """Write the build of one kustomization, and return its folder."""
        selection = self._selection
        # A var may name what only a step that is left out would have made.
        self._has_vars = layer is self._plan.layers[0] and len(selection.kept) == len(self._plan.steps)
        last = []
        if selection.has_last_probe:
            last.append(_transformer(LAST_SLOT, {"kind": ".*"}, self._copying(LAST_SLOT)))
        if not selection.is_real and has_local_config(self._plan):
            # kustomize would drop the object, and its probes with it.
            removal = [{"op": "remove", "path": f"/metadata/annotations/{escape(_LOCAL_CONFIG)}"}]
            last.append(_transformer("jpdebug-local", {"annotationSelector": _LOCAL_CONFIG}, encode(removal).decode()))
        return self._write(layer, last)

    def _write(self, layer: Layer, last_transformers: Sequence[str] = ()) -> str:
        inside = os.path.relpath(layer.folder, top_of(layer))
        folder = os.path.normpath(os.path.join(self._scratch.folder, f"layer{layer.number}", inside))
        fixed = fixed_names(layer)
        for name, source in layer.files.items():
            self._scratch.write(os.path.normpath(os.path.join(folder, fixed.get(name, name))), source.data)
        listed = (*FIELDS, *GENERATORS, "resources", "bases", "components")
        content = dict(layer.content)
        for field in listed:  # a field of the wrong type stays, for kustomize to refuse
            if field in SINGLE_FIELDS or isinstance(content.get(field), list):
                content.pop(field, None)
        if layer.resources:
            content["resources"] = [self._resource(each, folder) for each in layer.resources]
        if layer.components:
            content["components"] = [self._resource(each, folder) for each in layer.components]
        for step in layer.steps:
            entries = self._entries(step, folder, fixed)
            if entries and step.field in SINGLE_FIELDS:
                content[step.field] = entries[0]
            elif entries and isinstance(content.setdefault(step.field, []), list):
                content[step.field] = content[step.field] + entries
        if last_transformers and isinstance(others := content.get("transformers") or [], list):
            content["transformers"] = [*others, *last_transformers]
        if not self._has_vars and isinstance(content.get("vars"), list):
            del content["vars"]
        if self._selection.probed or self._selection.has_last_probe:
            content.pop("buildMetadata", None)  # it would name the files of this copy
        if layer.steps or "resources" in layer.content:
            content.setdefault("metadata", {"name": "never-empty"})
        self._scratch.write(os.path.join(folder, "kustomization.yaml"), one_line(_respelled(content, fixed)).encode())
        return folder

    def _resource(self, resource: Json, folder: str) -> Json:
        if isinstance(resource, Layer):
            return os.path.relpath(self._write(resource), folder)
        if not isinstance(resource, tuple):
            return resource
        file, first = resource
        if (shorter := self._shorten(file.source)) is not file.source:
            file = ResourceFile(shorter)
        name = f"jpdebug-{first}-{os.path.basename(file.source.name)}"
        self._scratch.write(os.path.join(folder, name), file.tagged(first).encode())
        return name

    def _entries(self, step: BuildStep, folder: str, fixed: Mapping[str, str]) -> list[Json]:
        is_kept, is_probed = step in self._selection.kept, step in self._selection.probed
        needs_result = step.kind == "strategic" and not self._selection.only_marks
        texts = self._texts(step) if is_probed else [self._selection.texts.get(step)]
        entries = []
        for document, text in enumerate(texts):
            entry = _respelled(step.entry, fixed)
            if text is not None:
                name = f"jpdebug-{step.number}-{document}"
                self._scratch.write(os.path.join(folder, name), text.encode())
                entry = {key: value for key, value in entry.items() if key.lower() not in ("patch", "path", "jsonop")}
                entry["path"] = name
                if step.field == "transformers":
                    entry["metadata"] = {"name": name}
            if is_probed:
                entries.append(self._probe(step, document, "before"))
            if is_kept:
                entries.append(entry)
            if is_probed and is_kept and needs_result:
                entries.append(self._probe(step, document, "after"))
        if step.field == "transformers":
            return [entry if isinstance(entry, str) else _inline(entry) for entry in entries]
        return entries

    def _texts(self, step: BuildStep) -> list[str | None]:
        """Split a merge patch into its documents, so that each is seen. None leaves an entry as it is."""
        edited = self._selection.texts.get(step)
        is_untargeted_merge = step.kind == "strategic" and step.target is None
        if step.patch and is_untargeted_merge and len(step.documents) > 1:
            texts: list[str | None] = list(documents_in(step.patch.source.text if edited is None else edited))
            return texts if len(texts) == len(step.documents) else [edited]
        return [edited]

    def _probe(self, step: BuildStep, document: int, moment: str) -> Json:
        place, target = slot(step, document, moment), step.target_of(document, loosely=self._is_renamed)
        ops = self._copying(place)
        if step.field != "transformers":
            return {"target": target, "patch": ops}
        header = {"apiVersion": "builtin", "kind": step.entry["kind"], "metadata": {"name": place}}
        return header | {"target": target, "patch" if header["kind"] == "PatchTransformer" else "jsonOp": ops}

    def _copying(self, place: str) -> str:
        """Return a JSON patch that copies each member of an object into the object itself."""
        # Under its own names, a copy would be taken for an object, and merged like one.
        copies = [{"op": "copy", "from": f"/{escape(key)}", "path": f"/{place}/_{escape(key)}"} for key in self._keys]
        return encode([{"op": "add", "path": f"/{place}", "value": {}}, *copies]).decode()


def _transformer(name: str, target: Json, ops: str) -> str:
    header = {"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": name}}
    return _inline(header | {"target": target, "patch": ops})


def _inline(transformer: Json) -> str:
    return f"---\n{one_line(transformer)}\n"


def unprobed(snapshot: Json) -> Json:
    """Return the object that a probe copied, without the nulls that stand for missing members."""
    return {key[1:]: value for key, value in children(snapshot) if value is not None}
