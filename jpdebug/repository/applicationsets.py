"""The Applications that an Argo CD ApplicationSet makes, where the repository alone decides them."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.values import ABSENT, Json, Path, at, replaced, walk
from jpdebug.repository.argocd import merged
from jpdebug.repository.variables import map_strings
from jpdebug.text.go_template import rendered
from jpdebug.text.json_reader import Span
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

_NEEDS_SERVER = ("clusters", "clusterDecisionResource", "pullRequest", "scmProvider", "plugin")


class TemplatePatch(NamedTuple):
    """A templatePatch that is filled in for one Application."""

    value: Json
    """The JSON Merge Patch that has its effect."""
    span: Span | None
    """In the filled-in text."""
    template: str
    pieces: list[tuple[int, str]]
    """The filled-in text, each piece with its offset in the template."""
    left_empty: list[Path]
    """The keys that have nothing after their colon."""
    sets_project: bool

    def origin(self, offset: int) -> int:
        """Turn an offset in the filled-in text into one on the template's line that it came from."""
        for start, text in self.pieces:
            if offset < len(text):
                return start + offset if len(self.pieces) == 1 or self.template.startswith(text, start) else start
            offset -= len(text)
        return len(self.template.rstrip())


class Generated(NamedTuple):
    """An Application as the template gives it, and the patch that is still to be applied to it."""

    application: Json
    patch: TemplatePatch | None


def applications_of(value: Json, folders: Sequence[str]) -> tuple[list[Json], list[str]]:
    """Return what `generated_by` does, with each templatePatch applied."""
    generated, reasons = generated_by(value, folders)
    return [merged(each, patch.value) if patch else each for each, patch in generated], reasons


def generated_by(value: Json, folders: Sequence[str]) -> tuple[list[Generated], list[str]]:
    """Return an ApplicationSet's Applications, and each reason why others are missing.

    `folders` are all those of the repository, relative to its root. The caller must make sure that a git generator's
    `repoURL` is that repository.
    """
    spec = at(value, "spec")
    generators = at(spec, "generators")
    if not isinstance(generators, list) or not isinstance(at(spec, "template"), dict):
        return [], ["the ApplicationSet lacks a template or a list of generators"]
    template = spec.get("templatePatch") or ""
    if not isinstance(template, str):
        return [], ["the ApplicationSet's templatePatch is not a text; put | after its colon"]
    is_go = spec.get("goTemplate") is True
    applications, reasons = [], []
    for generator in generators:
        try:
            generated = _generated(generator, folders, is_go)
        except NotExamined as error:
            reasons.append(error.reason)
            continue
        for parameters in generated:
            try:
                application = _application(value, parameters, is_go)
                patch = _template_patch(template, parameters, is_go, application) if template else None
                applications.append(Generated(application, patch))
            except NotExamined as error:
                reasons.append(error.reason)
    return applications, list(dict.fromkeys(reasons))


def _generated(generator: Json, folders: Sequence[str], is_go: bool) -> list[Json]:
    """Return the parameters of each Application that a generator makes."""
    if not isinstance(generator, dict) or len(generator.keys() - {"selector"}) != 1:
        raise NotExamined("an entry of the ApplicationSet's generators does not hold exactly one generator")
    (kind,) = generator.keys() - {"selector"}
    options = generator[kind]
    if kind in _NEEDS_SERVER:
        raise NotExamined(f"an ApplicationSet's {kind} generator needs a cluster or a server")
    if kind not in ("list", "git"):
        raise NotExamined(f"jpdebug does not run an ApplicationSet's {kind} generator")
    if generator.get("selector"):
        raise NotExamined("jpdebug does not run the selector of an ApplicationSet's generator")
    if not isinstance(options, dict):
        raise NotExamined(f"the ApplicationSet's {kind} generator is not an object")
    for feature in ("template", "elementsYaml", "files"):
        if options.get(feature):
            raise NotExamined(f"jpdebug does not run an ApplicationSet's {kind} generator that has {feature}")
    entries = options.get("elements" if kind == "list" else "directories")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise NotExamined(f"the ApplicationSet's {kind} generator lacks a list of objects")
    if kind == "git":
        return [_of_folder(folder, options, is_go) for folder in _chosen(folders, entries)]
    return entries if is_go else [_of_item(entry) for entry in entries]


def _of_item(item: Json) -> Json:
    """Return the parameters of a list's item for the older syntax, in which only `values` may be an object."""
    parameters = dict(item)
    if isinstance(item.get("values"), dict):
        parameters |= {f"values.{name}": text for name, text in parameters.pop("values").items()}
    if not all(isinstance(text, str) for text in parameters.values()):
        raise NotExamined("without goTemplate, Argo CD refuses a list generator whose values are not all strings")
    return parameters


def _chosen(folders: Sequence[str], entries: list[Json]) -> list[str]:
    patterns = [entry.get("path") for entry in entries]
    if not all(isinstance(pattern, str) and not re.search(r"\\|\[!", pattern) for pattern in patterns):
        raise NotExamined("jpdebug cannot read a path of the ApplicationSet's git generator")
    chosen = []
    for folder in sorted(folders):
        is_hidden = any(name.startswith(".") for name in folder.split("/"))
        matching = [entry for entry in entries if _matches(folder, entry["path"])]
        is_included = matching and not any(entry.get("exclude") for entry in matching)
        if folder and is_included and not is_hidden:
            chosen.append(folder)
    return chosen


def _matches(folder: str, pattern: str) -> bool:
    """Match as Go does, where no wildcard crosses a slash."""
    names, parts = folder.split("/"), pattern.replace("[^", "[!").split("/")
    return len(names) == len(parts) and all(map(fnmatchcase, names, parts))


def _of_folder(folder: str, options: Json, is_go: bool) -> Json:
    segments = folder.split("/")
    normalized = re.sub(r"[^-a-z0-9.]", "-", segments[-1].lower())[:253].strip("-.")
    names = {"basename": segments[-1], "basenameNormalized": normalized}
    prefix, values = options.get("pathParamPrefix") or "", options.get("values") or {}
    if not isinstance(prefix, str) or not isinstance(values, dict):
        raise NotExamined("jpdebug cannot read the values or the pathParamPrefix of the ApplicationSet's git generator")
    parameters: Json
    if is_go:
        parameters = {"path": {"path": folder, "segments": segments, **names}}
        if prefix:
            parameters = {prefix: parameters}
        return parameters | {"values": map_strings(values, lambda text: _go_text(text, parameters))}
    path = f"{prefix}.path" if prefix else "path"
    parameters = {path: folder}
    parameters |= {f"{path}.{name}": text for name, text in names.items()}
    parameters |= {f"{path}[{index}]": segment for index, segment in enumerate(segments)}
    return parameters | _of_item({"values": map_strings(values, lambda text: _plain_text(text, parameters))})


def _application(application_set: Json, parameters: Json, is_go: bool) -> Json:
    fill = _go_text if is_go else _plain_text
    template = map_strings(application_set["spec"]["template"], lambda text: fill(text, parameters))
    metadata = template["metadata"] if isinstance(template.get("metadata"), dict) else {}
    # Argo CD puts every Application beside its set, whatever the template says.
    metadata.pop("namespace", None)
    if isinstance(namespace := at(application_set, "metadata", "namespace"), str):
        metadata["namespace"] = namespace
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": metadata,
        "spec": template.get("spec", {}),
    }


def _plain_text(text: str, parameters: Json) -> str:
    return re.sub(r"(?s)\{\{(.*?)\}\}", lambda match: parameters.get(match[1].strip(), match[0]), text)


def _go_text(text: str, parameters: Json) -> str:
    return "".join(piece for _, piece in rendered(text, parameters))


def _template_patch(template: str, parameters: Json, is_go: bool, application: Json) -> TemplatePatch:
    pieces = rendered(template, parameters) if is_go else [(0, _plain_text(template, parameters))]
    try:
        parsed = Parsed(Source.of_text("templatePatch", "".join(text for _, text in pieces)), spans_wanted=True)
    except InputError as error:
        raise NotExamined(f"the ApplicationSet's templatePatch does not read once it is filled in: {error}") from None
    value = parsed.values[0] if parsed.values else {}
    if not isinstance(value, dict) or any(str(key).startswith("$") for path, _ in walk(value) for key in path[-1:]):
        raise NotExamined("jpdebug runs an ApplicationSet's templatePatch only if it is an object with no $ directives")
    nulls = [path for path, child in walk(value) if child is None]
    left_empty = [path for path in nulls if parsed.span(0, path).start == parsed.span(0, path).end]
    # Argo CD merges one list, and puts the project back.
    old, new = (at(each, "metadata", "finalizers") for each in (application, value))
    if isinstance(old, list) and isinstance(new, list):
        value = replaced(value, ("metadata", "finalizers"), new + [each for each in old if each not in new])
    project = at(application, "spec", "project")
    sets_project = at(value, "spec", "project") not in (ABSENT, project)
    if sets_project:
        value = value | {"spec": {key: child for key, child in value["spec"].items() if key != "project"}}
    elif at(value, "spec") is None and project is not ABSENT:
        value = value | {"spec": {key: None for key in application["spec"] if key != "project"}}
    span = parsed.span(0) if parsed.values else None
    return TemplatePatch(value, span, template, pieces, left_empty, sets_project)
