"""A Flux Kustomization, a HelmRelease or an Argo CD Application, as the kustomization that it stands for."""

import os

from jpdebug.kustomize.plan import Layer, Plan
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, Json, Path, at, children
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

_SHARED = ("patches", "patchesStrategicMerge", "patchesJson6902", "namePrefix", "nameSuffix", "components")
_FLUX = {field: field for field in (*_SHARED, "images")} | {"namespace": "targetNamespace"}
_ARGO = {field: field for field in (*_SHARED, "namespace", "commonLabels", "commonAnnotations", "replicas")}
_ARGO_IMAGES = ("spec", "source", "kustomize", "images")


def settings_in(value: Json) -> list[tuple[Path, dict[str, str]]]:
    """List where an object has settings for kustomize, each with its names for the fields of a kustomization."""
    group, kind = str(at(value, "apiVersion")).partition("/")[0], at(value, "kind")
    if (group, kind) == ("kustomize.toolkit.fluxcd.io", "Kustomization"):
        return [(("spec",), _FLUX)]
    if (group, kind) == ("helm.toolkit.fluxcd.io", "HelmRelease"):
        renderers = children(at(value, "spec", "postRenderers"))
        return [(("spec", "postRenderers", index, "kustomize"), _FLUX) for index, _ in renderers]
    if (group, kind) == ("argoproj.io", "Application"):
        return [(("spec", "source", "kustomize"), _ARGO)]
    return []


def plan_of(plan: Plan, parsed: Parsed, document: int, objects: Source | None = None) -> Plan:
    """Fill in the plan of one document. With no objects given, they are what its `path` builds."""
    value = parsed.values[document]
    plan.has_own_folder = False
    folder = os.getcwd() if objects else _folder(plan, parsed, value)
    layers: list[Layer] = []
    for site, fields in reversed(settings_in(value)):
        places: dict[str, Path] = {
            field: (document, *site, key) for field, key in fields.items() if at(value, *site, key) is not ABSENT
        }
        if objects and places.pop("components", None):
            why = "they are not applied, since they lie under its path and the objects were given instead"
            plan.left_out.append((f"components in {parsed.source.name}", why))
        layers.append(Layer(plan, folder, parsed, places, layers[-1] if layers else None))
    inner = layers[-1]
    if objects:
        inner.resources = [inner.add_file(objects)]
    else:
        inner.resources = _resources(plan, inner, folder, is_deep=at(value, "kind") == "Kustomization")
    for layer in reversed(layers):
        if layer is not inner:
            layer.resources = [layers[layer.number + 1]]
        layer.read()
    for member, kind in (("labels", "LabelTransformer"), ("annotations", "AnnotationsTransformer")):
        if isinstance(pairs := at(value, "spec", "commonMetadata", member), dict):
            place = (document, "spec", "commonMetadata", member)
            entry: Json = {"apiVersion": "builtin", "kind": kind, "metadata": {"name": member}, member: pairs}
            entry["fieldSpecs"] = [{"path": f"metadata/{member}", "create": True}]
            step = layers[0].add_step("transformers", entry, inner.location(place), place)
            step.kind, step.settings = f"common{member.capitalize()}", pairs
    for index, text in children(at(value, *_ARGO_IMAGES)):
        listed = (document, *_ARGO_IMAGES, index)
        inner.add_step("images", _image(str(text)), inner.location(listed), listed)
    if at(value, "spec", "postBuild") is not ABSENT:
        plan.left_out.append((f"postBuild in {parsed.source.name}", "its variables are left as they are written"))
    return plan


def _image(text: str) -> Json:
    """Read [NAME=]IMAGE[:TAG][@DIGEST] as `kustomize edit set image` does. A * leaves a part as it is."""
    name, _, reference = text.rpartition("=")
    reference, _, digest = reference.partition("@")
    image, tag = reference.rsplit(":", 1) if ":" in reference.rpartition("/")[2] else (reference, "")
    parts = {"name": name or image, "newName": image if name else "", "newTag": tag, "digest": digest}
    return {member: part for member, part in parts.items() if part not in ("", "*")}


def _folder(plan: Plan, parsed: Parsed, value: Json) -> str:
    """Find the folder that an object's path names."""
    name = parsed.source.name
    if at(value, "kind") == "HelmRelease":
        raise InputError(f"{name} patches what a chart renders; give that first: jpdebug rendered.yaml {name}")
    paths = [path for path in (at(value, "spec", "path"), at(value, "spec", "source", "path")) if isinstance(path, str)]
    if paths:
        for top in _possible_tops(os.path.abspath(parsed.source.path or name)):
            folder = plan.tree.resolve(os.path.join(top, paths[0].lstrip("/")))
            is_inside = os.path.join(folder, "").startswith(os.path.join(plan.tree.resolve(top), ""))
            if is_inside and plan.tree.is_folder(folder):
                return folder
    advice = f"give its objects first: jpdebug objects.yaml {name}"
    raise InputError(f"the path of {name} is not in this repository; {advice}")


def _possible_tops(file: str) -> list[str]:
    """Return the top of a file's repository. Outside git, that may be any folder above it but the root."""
    above: list[str] = []
    folder = os.path.dirname(file)
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return above
        above.append(folder)
        folder = os.path.dirname(folder)
    return [folder]


def _resources(plan: Plan, layer: Layer, folder: str, *, is_deep: bool) -> list[Json]:
    """Read a folder's kustomization, or else every YAML file in it. Flux takes those in the folders below too."""
    if plan.tree.kustomization_in(folder):
        return [plan.read_folder(folder, layer)]
    resources = []
    for path in sorted(entry.path for entry in os.scandir(folder)):
        if is_deep and plan.tree.is_folder(path) and not os.path.islink(path):
            resources += _resources(plan, layer, path, is_deep=True)
        elif path.endswith((".yaml", ".yml")):
            resources.append(layer.add_file(layer.load(os.path.relpath(path, layer.folder))))
    return resources
