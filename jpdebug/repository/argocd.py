"""How Argo CD builds one source of an Application."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial

from jpdebug.case.tree import MANIFEST_ENDINGS
from jpdebug.kustomize.layer import Layer
from jpdebug.kustomize.origins import ResourceFile, WrittenObject, documents_in
from jpdebug.kustomize.plan import LastStep, Plan
from jpdebug.kustomize.process import Printed
from jpdebug.kustomize.selection import actual
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.objects import object_name
from jpdebug.model.schema import is_cluster_scoped
from jpdebug.model.values import Json, Path, at, children, replaced
from jpdebug.repository.checkout import Checkout, folder_at
from jpdebug.repository.deployment import DeploymentSpec
from jpdebug.text.source import Source

_ALSO_CLUSTER_SCOPED = re.compile(r"Cluster\w+|\w+Class|PodSecurityPolicy|VolumeSnapshotContent|StorageVersion\w+")
"""The kinds in groups under k8s.io that have no namespace, and that the table of built-in kinds lacks."""
_NEEDS_HELM = "it is a Helm chart, which jpdebug does not render"


def sources_of(application: Json) -> list[Path]:
    """List where an Application has its sources."""
    listed = at(application, "spec", "sources")
    if isinstance(listed, list) and listed:
        return [("spec", "sources", index) for index in range(len(listed))]
    return [("spec", "source")]


def read_source(plan: Plan, settings: DeploymentSpec, checkout: Checkout, given: Layer | None, site: Path) -> None:
    """Fill in the plan of a source. With no objects `given`, they are what its path builds."""
    layer = given or _open_path(plan, settings, checkout, site)
    site = (*site, "kustomize")
    if not given:
        own = [entry for entry, _ in layer.entries("components")]
        layer.append("components", [each for each in settings.components(layer, site) if each[0] not in own])
    _edit(layer, settings, site)
    plan.read(layer)
    namespace = settings.get("spec", "destination", "namespace")
    if isinstance(namespace, str) and namespace:
        where = settings.place("spec", "destination", "namespace").location
        plan.last_steps.append(LastStep("destination.namespace", "finishing", where, partial(_placed, namespace)))


def _open_path(plan: Plan, settings: DeploymentSpec, checkout: Checkout, site: Path) -> Layer:
    """Return the kustomization of the path, or one that lists the files of a plain folder."""
    path = settings.get(*site, "path")
    url = settings.get(*site, "repoURL")
    place = settings.place(*site, "path")
    if isinstance(settings.get(*site, "chart"), str):
        raise NotExamined(_NEEDS_HELM)
    if not isinstance(path, str):
        raise NotExamined("it has no path, so it is only a part of an Application")

    def siblings() -> list[Json]:
        sources = [at(each, *own) for each in checkout.objects("Application") for own in sources_of(each)]
        return [at(source, "path") for source in sources if at(source, "repoURL") == url]

    top = checkout.top_for(path, plan.tree, checkout.is_at(url), siblings)
    if top is None:
        if not checkout.follows(settings.members(*site).get("targetRevision")):
            raise NotExamined("its path is not here, but its source is another revision")
        return plan.missing_folder(path, place)
    folder = plan.tree.resolve(folder_at(top, path))
    _read_overrides(plan, settings, site, folder)
    tools = {tool for tool, options in settings.members(*site).items() if isinstance(options, dict)}
    if "plugin" in tools:
        raise NotExamined("a plugin of the Argo CD server builds it")
    if "helm" in tools:
        raise NotExamined(_NEEDS_HELM)
    is_plain = any(settings.members(*site, "directory").values())  # Argo CD drops a block that sets nothing.
    if "kustomize" in tools or not is_plain:
        if plan.tree.kustomization_in(folder):
            return plan.open_folder(folder_at(top, path))
        if plan.tree.is_file(os.path.join(folder, "Chart.yaml")):
            raise NotExamined(_NEEDS_HELM)
    files = list(_manifests(plan, folder, "", settings.get(*site, "directory")))
    sources = [plan.files[file] for file in files]
    kept, left_out = _without_repeats(sources, settings.get("spec", "destination", "namespace"))
    layer = plan.plain_folder(folder, [] if left_out else files, place)
    if left_out:
        layer.resources = [layer.add_file(source) for source in kept]
        plan.left_out += left_out
    if any(settings.members(*site, "kustomize").values()):
        message = f"{path} has no kustomization.yaml, which the settings under kustomize: need"
        layer.refuse(message, place, "bad-resource", path)
    return layer


def _read_overrides(plan: Plan, settings: DeploymentSpec, site: Path, folder: str) -> None:
    for name in (".argocd-source.yaml", f".argocd-source-{settings.get('metadata', 'name')}.yaml"):
        file = os.path.join(folder, name)
        if plan.tree.is_file(file) and plan.may_load(folder, file):
            plan.files[file] = plan.tree.source(file)
            if isinstance(options := at(plan.tree.parsed(file).values, 0), dict):
                settings.override(replaced(settings.value, site, merged(settings.get(*site), options)), file)


def merged(value: Json, patch: Json) -> Json:
    """Return a value with a JSON Merge Patch applied."""
    if not isinstance(patch, dict):
        return patch
    result = dict(children(value)) | {key: merged(at(value, key), child) for key, child in patch.items()}
    return {key: child for key, child in result.items() if child is not None}


def _manifests(plan: Plan, top: str, inside: str, options: Json) -> Iterator[str]:
    """Yield the files of a plain folder that Argo CD takes objects from."""
    tree = plan.tree
    for name in tree.names_in(os.path.join(top, inside)):
        relative = os.path.join(inside, name)
        path = os.path.join(top, relative)
        if tree.is_folder(path):
            if at(options, "recurse") is True and tree.resolve(path) == path and name != ".git":
                yield from _manifests(plan, top, relative, options)
        elif not tree.is_file(path) or not _is_included(relative, options):
            continue
        elif name.endswith(".jsonnet"):
            plan.left_out.append((tree.name(path), "jpdebug does not run Jsonnet"))
        elif name.endswith(MANIFEST_ENDINGS):
            if not plan.may_load(top, path):
                plan.left_out.append((tree.name(path), "it is a link that leads outside its folder"))
                continue
            plan.files[path] = source = tree.source(path)
            is_manifest = all(map(source.mentions, ("apiVersion", "kind", "metadata")))
            if is_manifest and not source.mentions("+argocd:skip-file-rendering"):
                yield path


def _is_included(name: str, options: Json) -> bool:
    include, exclude = (dict(children(options)).get(key) for key in ("include", "exclude"))
    if exclude and _matches(name, str(exclude)):
        return False
    return not include or _matches(name, str(include))


def _matches(name: str, pattern: str) -> bool:
    """Match a pattern in which * also crosses folders, and {a,b} is a choice."""
    choice = re.search(r"\{([^{}]*)\}", pattern)
    if choice is None:
        return fnmatchcase(name, pattern)
    return any(
        _matches(name, pattern[: choice.start()] + each + pattern[choice.end() :]) for each in choice[1].split(",")
    )


def _edit(layer: Layer, settings: DeploymentSpec, site: Path) -> None:
    """Make the changes for which Argo CD runs `kustomize edit`."""
    options = settings.members(*site)
    for field in ("namePrefix", "nameSuffix", "namespace"):
        if options.get(field):
            layer.edit(field, [(options[field], settings.place(*site, field))])
    for text, place in settings.entries(*site, "images"):
        layer.put("images", _image(str(text), [entry for entry, _ in layer.entries("images")]), place)
    for entry, place in settings.entries(*site, "replicas"):
        count = at(entry, "count")
        if isinstance(count, str) and count.isdecimal():
            entry = entry | {"count": int(count)}
        layer.put("replicas", entry, place)
    for field in ("images", "replicas"):
        if options.get(field):
            layer.edit(field, sorted(layer.entries(field), key=lambda each: str(at(each[0], "name"))))
    for field, force in (("commonLabels", "forceCommonLabels"), ("commonAnnotations", "forceCommonAnnotations")):
        pairs = dict(children(options.get(field)))
        if not pairs:
            continue
        place, own = settings.place(*site, field), dict(children(layer.content.get(field)))
        if field == "commonLabels" and options.get("labelWithoutSelector") is True:
            entry = {"pairs": pairs, "includeTemplates": options.get("labelIncludeTemplates") is True}
            layer.append("labels", [(entry, place)])
            continue
        if (taken := sorted(own.keys() & pairs.keys())) and options.get(force) is not True:
            message = f"the kustomization's {field} already has {taken[0]}, and {force} is not set"
            layer.refuse(message, place, "refused", f"{field} {taken[0]}")
        layer.append(field, [(own | pairs, place)])
    layer.append("patches", settings.entries(*site, "patches"))


def _image(text: str, entries: list[Json]) -> Json:
    """Read [NAME=]IMAGE[:TAG][@DIGEST] as `kustomize edit set image` does. A * keeps that part of the old entry."""
    name, _, reference = text.rpartition("=")
    reference, _, digest = reference.partition("@")
    image, tag = reference.rsplit(":", 1) if ":" in reference.rpartition("/")[2] else (reference, "")
    parts = {"name": name or image, "newName": image if name else "", "newTag": tag, "digest": digest}
    old: Json = next((entry for entry in entries if at(entry, "name") == parts["name"]), {})
    parts |= {member: old.get(member, "") for member, part in parts.items() if part == "*"}
    return {member: part for member, part in parts.items() if part}


def _placed(namespace: str, value: Json) -> Json:
    """Give a namespace to an object that lacks one. Only the cluster knows whether a custom kind takes one."""
    group, kind = actual(value, "group"), actual(value, "kind")
    is_built_in = "." not in group or group.endswith(".k8s.io")
    metadata = dict(children(at(value, "metadata")))
    if metadata.get("namespace") or not is_built_in:
        return value
    if is_cluster_scoped(kind) or _ALSO_CLUSTER_SCOPED.fullmatch(kind):
        return value
    return value | {"metadata": metadata | {"namespace": namespace}}


def _without_repeats(sources: Sequence[Source], namespace: Json) -> tuple[list[Source], list[tuple[str, str]]]:
    """Keep the last of each repeated object, as Argo CD does. Return the texts, and what is left out and why.

    An object that has only a generateName is left out too. Every other object stays at its line.
    """
    kept, left_out = [], []
    last: dict[tuple[str, ...], str] = {}
    for source in reversed(sources):
        text, end = source.text, len(source.text)
        for document in reversed(documents_in(source.text)):
            start = text.rindex(document, 0, end)
            end, objects = start, _objects_in(document)
            for value in objects:
                key, name = _key(value, namespace), at(value, "metadata", "name")
                if isinstance(name, str) and key in last:
                    what = object_name(value)
                    why = f"Argo CD warns that it is repeated, and deploys only the last one, which is in {last[key]}"
                elif not isinstance(name, str) and isinstance(at(value, "metadata", "generateName"), str):
                    what, why = f"a {key[1]}", "it has only a generateName, so it gets its name in the cluster"
                else:
                    last[key] = source.name
                    continue
                if len(objects) > 1:
                    raise NotExamined(f"kustomize would refuse {what} in a List in {source.name}; {why}")
                left_out.append((f"{what} in {source.name}", why))
                text = text[:start] + "\n" * document.count("\n") + text[start + len(document) :]
        kept.append(Source(source.name, text.encode(), source.path))
    return kept[::-1], left_out[::-1]


def _objects_in(document: str) -> list[Json]:
    """Return a document's objects, or only its header if that is plainly written, since parsing is slow."""
    header: Json = Printed(document).header
    words = header["apiVersion"], header["kind"], header["metadata"].get("name", ""), *header["metadata"].values()
    if all(re.fullmatch(r"[\w./:-]+", word) for word in words) and not header["kind"].endswith("List"):
        return [header]
    return [origin.value for origin in ResourceFile(Source.of_text("", document)).origins if _is_readable(origin)]


def _is_readable(origin: WrittenObject) -> bool:
    try:
        return isinstance(origin.value, dict)
    except InputError:
        return False  # The build reports it.


def _key(value: Json, namespace: Json) -> tuple[str, ...]:
    own = actual(value, "namespace") or str(namespace)
    return actual(value, "group"), actual(value, "kind"), own, actual(value, "name")
