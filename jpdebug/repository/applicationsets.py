"""The Applications that an Argo CD ApplicationSet makes, where the repository alone decides them."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from jpdebug.model.errors import NotExamined
from jpdebug.model.values import Json, at

_NEEDS_SERVER = ("clusters", "clusterDecisionResource", "pullRequest", "scmProvider", "plugin")
_GO_ACTION = r"(?s)(?:\s*\{\{-\s|\{\{)(.*?)(?:\s-\}\}\s*|\}\}|\Z)"
_GO_FIELD = (
    r'(?P<index>index\s+)?(?P<names>(?:\.[^\W\d]\w*)+)(?(index)\s+(?:(?P<number>[0-9]{1,9})|"(?P<key>[^"\\]*)"))'
)


def applications_of(value: Json, folders: Sequence[str]) -> tuple[list[Json], list[str]]:
    """Return an ApplicationSet's Applications, and each reason why others are missing.

    `folders` are all those of the repository, relative to its root. The caller must make sure that a git generator's
    `repoURL` is that repository.
    """
    spec = at(value, "spec")
    generators = at(spec, "generators")
    if not isinstance(generators, list) or not isinstance(at(spec, "template"), dict):
        return [], ["the ApplicationSet lacks a template or a list of generators"]
    if spec.get("templatePatch"):
        return [], ["jpdebug does not run an ApplicationSet's templatePatch"]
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
                applications.append(_application(value, parameters, is_go))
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
    return entries if is_go else [_of_element(entry) for entry in entries]


def _of_element(element: Json) -> Json:
    """Return a list element's parameters for the older syntax, in which only `values` may be an object."""
    parameters = dict(element)
    if isinstance(element.get("values"), dict):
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
        if folder and matching and not is_hidden and not any(entry.get("exclude") for entry in matching):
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
        return parameters | {"values": _filled(values, lambda text: _go_text(text, parameters))}
    path = f"{prefix}.path" if prefix else "path"
    parameters = {path: folder}
    parameters |= {f"{path}.{name}": text for name, text in names.items()}
    parameters |= {f"{path}[{index}]": segment for index, segment in enumerate(segments)}
    return parameters | _of_element({"values": _filled(values, lambda text: _plain_text(text, parameters))})


def _application(application_set: Json, parameters: Json, is_go: bool) -> Json:
    fill = _go_text if is_go else _plain_text
    template = _filled(application_set["spec"]["template"], lambda text: fill(text, parameters))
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


def _filled(value: Json, fill: Callable[[str], str]) -> Json:
    """Return a copy with every string filled in, keys too."""
    if isinstance(value, dict):
        return {fill(key): _filled(child, fill) for key, child in value.items()}
    if isinstance(value, list):
        return [_filled(child, fill) for child in value]
    return fill(value) if isinstance(value, str) else value


def _plain_text(text: str, parameters: Json) -> str:
    return re.sub(r"(?s)\{\{(.*?)\}\}", lambda match: parameters.get(match[1].strip(), match[0]), text)


def _go_text(text: str, parameters: Json) -> str:
    """Fill in a Go template whose actions only name a parameter, as `.a.b` or `index .a 0` do."""

    def printed(action: re.Match[str]) -> str:
        field = re.fullmatch(_GO_FIELD, action[1].strip())
        if field is None or "}}" not in action[0]:
            raise NotExamined("the ApplicationSet's Go template does more than name parameters")
        path: list[str | int] = [*field["names"].split(".")[1:]]
        if field["index"]:
            path.append(int(field["number"]) if field["number"] else field["key"])
        found = at(parameters, *path)
        if isinstance(found, str):
            return found
        # Go holds every number as a float, and prints a large one with an exponent.
        if isinstance(found, int) and abs(found) < 1_000_000:
            return str(found).lower()
        raise NotExamined(f"the ApplicationSet's template names {field['names']}, for which a generator gives no text")

    return re.sub(_GO_ACTION, printed, text)
