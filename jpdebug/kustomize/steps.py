"""One thing that a kustomization does to its objects, and the entry that it is read from."""

import re
from typing import TYPE_CHECKING

import orjson

from jpdebug.kustomize.targets import MEMBERS
from jpdebug.model.errors import InputError
from jpdebug.model.operation import Location
from jpdebug.model.pointer import join
from jpdebug.model.values import ABSENT, Json, Path, at, children, decode
from jpdebug.model.words import a, did_you_mean, listing
from jpdebug.text.embedding import embedded
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, Site, is_op, parse_patch_text
from jpdebug.text.source import Source

if TYPE_CHECKING:
    from jpdebug.kustomize.plan import Layer


PATCHES = ("json", "strategic")
SINGLE_FIELDS = ("namespace", "namePrefix", "nameSuffix", "commonLabels", "commonAnnotations")
FIELDS = (
    *("patchesStrategicMerge", "patches", "namespace", "namePrefix", "nameSuffix", "labels", "commonLabels"),
    *("commonAnnotations", "patchesJson6902", "replicas", "images", "imageTags", "replacements", "transformers"),
)
"""In the order in which kustomize runs them, after the resources, the generators and the components."""
GENERATORS = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}


class BuildStep:
    def __init__(self, layer: "Layer", field: str, entry: Json, where: Location, place: Path) -> None:
        self.layer = layer
        self.field = self.kind = field
        """`kind` is one of PATCHES, or else names what sort of transformer or generator this is."""
        self.entry = self.settings = entry
        """`entry` is what a copy of the kustomization lists; `settings` is that in the form of the plain field."""
        self.where = where
        self.pointer = join(place[1:])
        self.number = 0
        self.scope = range(0)
        """The origins whose objects it can reach."""
        self.patch: Patch | None = None
        self.target: Json = None
        self.written_at = layer.parsed, place
        self.problem: tuple[str, Location] | None = None
        """What looks wrong with it. That is told only if kustomize does fail here."""

    @property
    def documents(self) -> list[Json]:
        """Of a strategic merge patch."""
        return self.patch.parsed.values if self.patch else []

    @property
    def disturbs_probes(self) -> bool:
        """kustomize rewrites images at any depth, and an object that is deleted or remade takes its probes along."""
        if self.kind == "strategic":
            return any(at(document, "$patch") == "delete" for document in self.documents)
        return self.kind == "images" or (self.kind == "generator" and self.remakes)

    @property
    def remakes(self) -> bool:
        return at(self.settings, "behavior") in ("merge", "replace")

    def target_of(self, document: int, *, loosely: bool) -> Json:
        """What a probe selects. A merge patch with no target may use any name that its object has had."""
        if self.target is not None:
            return self.target
        kind, name = (re.escape(str(at(self.documents, document, *path))) for path in (["kind"], ["metadata", "name"]))
        return {"kind": kind, "name": f".*{name}.*" if loosely else name}


_AS_FIELDS = {
    "NamespaceTransformer": ("namespace", ("metadata", "namespace")),
    "PrefixTransformer": ("namePrefix", ("prefix",)),
    "SuffixTransformer": ("nameSuffix", ("suffix",)),
    "LabelTransformer": ("commonLabels", ("labels",)),
    "AnnotationsTransformer": ("commonAnnotations", ("annotations",)),
    "ImageTagTransformer": ("images", ("imageTag",)),
    "ReplicaCountTransformer": ("replicas", ("replica",)),
    "ReplacementTransformer": ("replacements", ()),
}


def read_plugin(step: BuildStep, parsed: Parsed, document: int) -> None:
    step.entry = settings = parsed.values[document]
    kind = at(settings, "kind")
    if kind in ("PatchTransformer", "PatchJson6902Transformer"):
        read_patch(step, parsed, (document,))
    elif kind == "PrefixSuffixTransformer" and bool(settings.get("prefix")) != bool(settings.get("suffix")):
        step.kind = "namePrefix" if settings.get("prefix") else "nameSuffix"
        step.settings = settings.get("prefix") or settings["suffix"]
    elif isinstance(kind, str) and kind in _AS_FIELDS:
        step.kind, path = _AS_FIELDS[kind]
        step.settings = at(settings, *path)


def read_patch(step: BuildStep, parsed: Parsed, place: Path) -> None:
    """A step that cannot be made out stays a plain transformer, with a problem."""
    step.written_at = parsed, place
    try:
        source = _source(step, parsed, place)
        step.target = _member(step.entry, "target") or None
        kind = at(step.target, "kind")
        source.may_meet_secret = not (isinstance(kind, str) and kind.isalnum() and kind != "Secret")
        if step.target is None and re.search(r"(?m)^\s*target:", source.text) and source.embedding:
            step.problem = (
                "target: is indented too far, and so is part of the patch's text; line it up with patch:",
                step.where,
            )
        text = parse_patch_text(source)
    except InputError as error:
        step.problem = step.problem or (str(error), step.where)
        return
    is_json = any(isinstance(value, list) or is_op(value) for value in text.values)
    step.kind = "json" if is_json else "strategic"
    text = text if is_json else parse_patch_text(source, as_kustomize=True)  # which is read as a resource is
    step.patch = Patch(text, Site(0, ()) if is_json and len(text.values) > 1 else None)
    where = Location(source.name, source.line(0))
    problem = _target_problem(step) or (_json_problem(step, text) if is_json else _merge_problem(text))
    if problem and not step.problem:
        step.problem = problem, step.where if "target" in problem else where


def _key(entry: Json, name: str) -> str | None:
    """kustomize reads its keys in any letter case."""
    return next((key for key, _ in children(entry) if str(key).lower() == name), None)


def _member(entry: Json, name: str) -> Json:
    return entry[key] if (key := _key(entry, name)) else None


def _source(step: BuildStep, parsed: Parsed, place: Path) -> Source:
    entry = step.entry
    if step.field == "patchesStrategicMerge" and isinstance(entry, str):
        step.field, is_inline = "patches", "\n" in entry or entry.startswith("{")
        step.entry = {"patch" if is_inline else "path": entry}
        if is_inline:
            return embedded(parsed, Site(int(place[0]), place[1:]))
        step.layer.files[entry] = step.layer.load(entry)
        return step.layer.files[entry]
    if not isinstance(entry, dict):
        advice = f"; write - path: {entry}" if isinstance(entry, str) and "\n" not in entry else ""
        raise InputError(f"an entry of {step.field}: is an object with path: or patch:, not {a(entry)}{advice}")
    key, path = _key(entry, "patch") or _key(entry, "jsonop"), _member(entry, "path")
    if key and entry[key] and path:
        raise InputError("an entry has either patch: or path:, and this one has both")
    if key and isinstance(entry[key], dict | list):
        raise InputError(f"{key}: must be a string, but is {a(entry[key])}; write {key}: |")
    if key and isinstance(entry[key], str) and not path:
        return embedded(parsed, Site(int(place[0]), (*place[1:], key)))
    if not isinstance(path, str):
        raise InputError("an entry needs patch: or path:")
    return step.layer.load(path)


def _target_problem(step: BuildStep) -> str | None:
    for key, _ in children(step.target):
        if str(key).lower() not in map(str.lower, MEMBERS):
            return f"a target has no field {key}; {did_you_mean(str(key), MEMBERS)}"
    return None


def _json_problem(step: BuildStep, text: Parsed) -> str | None:
    if step.pointer.lower().startswith("/patchesstrategicmerge"):
        return f"{text.source.name} is a JSON patch, not a strategic merge patch; list it under patches:, with a target"
    if step.target is None or (step.field == "patchesJson6902" and not _member(step.target, "name")):
        return "a JSON patch needs a target" + " with a name" * (step.field == "patchesJson6902")
    if not isinstance(text.values[0], list):
        return "the patch is a lone op, and kustomize wants a list; put a dash before it"
    if text.source.text.lstrip(" \n" if text.source.embedding else "")[:1] == "[":
        try:
            decode(text.source.text.encode())
        except orjson.JSONDecodeError:
            return "the patch starts with [, so kustomize wants strict JSON, and refuses this"
    return None


def _merge_problem(text: Parsed) -> str | None:
    for value in text.values:
        needed = (("kind",), ("metadata", "name"))
        if lacks := [".".join(path) for path in needed if at(value, *path) is ABSENT]:
            return f"the merge patch has no {listing(lacks)}; even with a target it needs apiVersion, kind and a name"
    return None
