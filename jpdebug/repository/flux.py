"""How Flux builds a Kustomization, and how a HelmRelease's post-renderers patch what its chart renders."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial

from jpdebug.kustomize.layer import Layer
from jpdebug.kustomize.plan import LastStep, Plan
from jpdebug.model.errors import NotExamined
from jpdebug.model.values import Json, Path, at, children, encode
from jpdebug.repository.checkout import Checkout, folder_at
from jpdebug.repository.deployment import DeploymentSpec
from jpdebug.repository.variables import partly_substituted, substituted

_REPLACED = {"targetNamespace": "namespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix"}
_NOT_ARCHIVED = (
    *(".git/", ".github/", ".circleci/", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml"),
    *("cloudbuild.yaml", "codeship-services.yml", "codeship-steps.yml", ".goreleaser.yml", ".sops.yaml", ".flux.yaml"),
)


def read_kustomization(plan: Plan, settings: DeploymentSpec, checkout: Checkout, given: Layer | None) -> None:
    """Fill in the plan of a Kustomization. With no objects `given`, they are what its path builds."""
    layer = given or _open_path(plan, settings, checkout)
    if not given:
        layer.append("components", settings.components(layer, ("spec",)))
    _edit(layer, settings, ("spec",))
    plan.read(layer)
    _add_variables(plan, settings)
    for member in ("labels", "annotations"):
        if isinstance(pairs := settings.get("spec", "commonMetadata", member), dict):
            where = settings.place("spec", "commonMetadata", member).location
            change = partial(_with_metadata, member, pairs)
            plan.last_steps.append(LastStep("commonMetadata", f"common{member.capitalize()}", where, change))


def read_release(plan: Plan, settings: DeploymentSpec, given: Layer | None) -> None:
    """Fill in the plan of a HelmRelease, in which each post-renderer builds on the one before."""
    if given is None:
        advice = "give that first, as in jpdebug rendered.yaml FILE"
        raise NotExamined(f"its post-renderers patch what a chart renders; {advice}")
    layers = [given]
    for _ in settings.get("spec", "postRenderers")[1:]:
        layers.append(Layer(plan, given.folder, given.parsed, {}, layers[-1]))
    inner, given.resources = given.resources, []
    for index, layer in enumerate(reversed(layers)):
        layer.first_origin, layer.resources = 0, inner
        _edit(layer, settings, ("spec", "postRenderers", index, "kustomize"))
        inner = [plan.read(layer)]


def _edit(layer: Layer, settings: DeploymentSpec, site: Path) -> None:
    for key, field in _REPLACED.items():
        if value := settings.members(*site).get(key):
            layer.edit(field, [(value, settings.place(*site, key))])
    layer.append("patches", settings.entries(*site, "patches"))
    # These two older fields hold their patches as YAML, where a kustomization holds them as text.
    merges = settings.entries(*site, "patchesStrategicMerge")
    layer.append("patchesStrategicMerge", [(_as_text(entry), place) for entry, place in merges])
    for entry, place in settings.entries(*site, "patchesJson6902"):
        if isinstance(at(entry, "patch"), list):
            entry = entry | {"patch": _as_text(entry["patch"])}
        layer.append("patchesJson6902", [(entry, place)])
    for entry, place in settings.entries(*site, "images"):
        layer.put("images", entry, place)


def _as_text(patch: Json) -> Json:
    return encode(patch).decode() if isinstance(patch, dict | list) else patch


def _open_path(plan: Plan, settings: DeploymentSpec, checkout: Checkout) -> Layer:
    """Return the kustomization of the path, or the one that Flux writes for a plain folder."""
    reference, place = settings.get("spec", "sourceRef"), settings.place("spec", "path")
    path = settings.get("spec", "path")
    if not isinstance(path, str):
        if not isinstance(reference, dict):
            raise NotExamined("it has neither a path nor a sourceRef, so it is only a part of a Kustomization")
        path = ""
    if at(reference, "kind") == "ExternalArtifact":
        reference, path = _through_artifact(reference, path, checkout)
    source = _source(reference, settings, checkout)
    is_here = checkout.is_at(at(source, "spec", "url"))
    # flux bootstrap gives this name to the repository that holds it.
    if _named(reference) == ("GitRepository", "flux-system") and (source or checkout.top_with(path, plan.tree)):
        is_here = True

    def siblings() -> list[Json]:
        others = checkout.objects("Kustomization")
        return [
            at(each, "spec", "path") for each in others if _named(at(each, "spec", "sourceRef")) == _named(reference)
        ]

    top = checkout.top_for(path, plan.tree, is_here, siblings)
    if top is None:
        revisions = [revision for _, revision in children(at(source, "spec", "ref"))]
        if at(reference, "kind") != "GitRepository" or not all(map(checkout.follows, revisions)):
            raise NotExamined("its path is not here, but its source is an artifact or another revision")
        return plan.missing_folder(path, place)
    plan.is_restricted, plan.root = False, top
    folder = folder_at(top, path)
    if plan.tree.kustomization_in(folder):
        return plan.open_folder(folder)
    ignore = at(source, "spec", "ignore")
    archive = _Archive(plan, ignore.splitlines() if isinstance(ignore, str) else None)
    return plan.plain_folder(folder, list(archive.resources(plan.tree.resolve(folder))), place)


def _named(value: Json) -> tuple[Json, Json]:
    return at(value, "kind"), at(value, "name")


def _through_artifact(reference: Json, path: str, checkout: Checkout) -> tuple[Json, str]:
    """Return the source and the path that an ArtifactGenerator copies from, if it keeps the folders as they lie."""
    path = os.path.normpath(path.lstrip("/"))
    for generator in checkout.objects("ArtifactGenerator"):
        sources = {at(each, "alias"): each for _, each in children(at(generator, "spec", "sources"))}
        for _, artifact in children(at(generator, "spec", "artifacts")):
            copies = [copy for _, copy in children(at(artifact, "copy"))]
            starts = set(map(_start_of, copies))
            if at(artifact, "name") != at(reference, "name") or len(starts) != 1 or not (start := starts.pop()):
                continue
            targets = [copy["to"].removeprefix("@artifact/") for copy in copies]
            if start[0] in sources and any(f"{path}/".startswith(target) for target in targets):
                return sources[start[0]], os.path.normpath(os.path.join(start[1], path))
    return reference, path


def _start_of(copy: Json) -> tuple[str, str] | None:
    """Return the source's alias, and its folder that becomes the artifact's top, for a copy of a whole folder."""
    origin = re.fullmatch(r"@([\w-]+)/((?:[\w.-]+/)*)\*\*", str(at(copy, "from")))
    target = re.fullmatch(r"@artifact/((?:[\w.-]+/)*)", str(at(copy, "to")))
    if not origin or not target or len(copy) != 2:
        return None
    alias, from_folder = origin.groups()
    to_folder = target[1]
    if f"/{from_folder}".endswith(f"/{to_folder}"):
        return alias, from_folder.removesuffix(to_folder)
    return None


def _source(reference: Json, settings: DeploymentSpec, checkout: Checkout) -> Json:
    """Find the GitRepository that a Kustomization names. Its namespace may be set only by a build."""
    kind, name = _named(reference)
    if kind != "GitRepository":
        return None
    namespaces = at(reference, "namespace"), settings.get("metadata", "namespace")
    namespace = next((each for each in namespaces if isinstance(each, str)), None)
    found = [each for each in checkout.objects(kind) if at(each, "metadata", "name") == name]
    found = [each for each in found if isinstance(at(each, "spec", "url"), str)]
    return max(found, key=lambda each: at(each, "metadata", "namespace") == namespace, default=None)


class _Archive:
    """The files that Flux takes from a repository."""

    def __init__(self, plan: Plan, ignore: Sequence[str] | None) -> None:
        self._plan, self._ignore = plan, ignore

    def resources(self, folder: str) -> Iterator[str]:
        """Yield each YAML file at any depth. A folder that has a kustomization is yielded whole."""
        tree, rules = self._plan.tree, self._rules(folder)
        for name in tree.names_in(folder):
            path = os.path.join(folder, name)
            is_folder = tree.is_folder(path)
            if tree.resolve(path) != path or _is_ignored(path + "/" if is_folder else path, rules):
                continue
            if is_folder and not tree.kustomization_in(path):
                yield from self.resources(path)
            elif is_folder or (name.endswith((".yaml", ".yml")) and tree.is_file(path)):
                yield path

    def _rules(self, folder: str) -> list[tuple[str, str]]:
        """List the lines that hold in a folder, each with the folder that it starts from. A later one wins."""
        plan = self._plan
        rules: list[tuple[str, str]] = []
        while True:
            file = os.path.join(folder, ".sourceignore")
            if plan.tree.is_file(file) and plan.tree.resolve(file) == file:
                plan.files[file] = plan.tree.source(file)
                rules[:0] = [(folder, line) for line in plan.files[file].text.splitlines()]
            if folder == plan.root:
                break
            folder = os.path.dirname(folder)
        if self._ignore is None:
            return [*((folder, line) for line in _NOT_ARCHIVED), *rules]
        return [(folder, ".git/"), *rules, *((folder, line) for line in self._ignore)]


def _is_ignored(path: str, rules: Sequence[tuple[str, str]]) -> bool:
    """Apply lines in the form of .gitignore to a path, which ends in a slash if it is a folder's."""
    for folder, line in reversed(rules):
        pattern = line.strip().removeprefix("!")
        if not pattern or line.startswith("#"):
            continue
        start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
        end = "/.*" if pattern.endswith("/") else "(?:/.*)?"
        wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
        pieces = re.findall(r"\*\*/?|\[\w(?:-?\w)*\]|.", pattern.strip("/"))
        body = "".join(wildcards.get(each) or (each if len(each) > 1 else re.escape(each)) for each in pieces)
        if re.fullmatch(start + body + end, path[len(folder) + 1 :].replace(os.sep, "/")):
            return not line.startswith("!")
    return False


def _add_variables(plan: Plan, settings: DeploymentSpec) -> None:
    site = "spec", "postBuild"
    variables = {str(name): value for name, value in children(settings.get(*site, "substitute"))}
    if needs_cluster := bool(settings.members(*site, "substituteFrom")):
        file = settings.place(*site, "substituteFrom").location.file
        why = "its values are in the cluster, so those variables are left as they are written"
        plan.left_out.append((f"postBuild.substituteFrom in {file}", why))
    always = settings.get(*site, "substituteStrategy") == "Always"
    if variables or always:
        change = partial(partly_substituted if needs_cluster else substituted, variables=variables, always=always)
        plan.last_steps.append(LastStep("postBuild", "finishing", settings.place(*site, "substitute").location, change))


def _with_metadata(member: str, pairs: dict[str, Json], value: Json) -> Json:
    metadata = dict(children(at(value, "metadata")))
    if not pairs:
        return value
    return value | {"metadata": metadata | {member: dict(children(metadata.get(member))) | pairs}}
