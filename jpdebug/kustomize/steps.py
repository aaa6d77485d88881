"""The transformers that kustomize has, and what one entry of a kustomization says."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from textwrap import dedent
from typing import TYPE_CHECKING, NamedTuple, NoReturn
from zlib import crc32

import orjson

from jpdebug.model.errors import InputError
from jpdebug.model.objects import is_secret_kind, object_name
from jpdebug.model.operation import Location, Operation
from jpdebug.model.pointer import join
from jpdebug.model.values import ABSENT, Json, Path, at, children, decode, encode, equal, walk
from jpdebug.model.words import a, listing
from jpdebug.text.inner_text import embedded
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, Site, is_op, parse_patch_text
from jpdebug.text.source import Embedding, Source

if TYPE_CHECKING:
    from jpdebug.kustomize.layer import Layer


class Transformer(NamedTuple):
    field: str
    """Its field in a kustomization."""
    plugin: str = ""
    """The built-in plugin that does the same under `transformers:`."""
    settings: Path = ()
    """Where that plugin's configuration has what the field would hold."""
    is_single: bool = False
    """The field holds one entry, not a list of them."""


TRANSFORMERS = (
    Transformer("patchesStrategicMerge"),
    Transformer("patches"),
    Transformer("namespace", "NamespaceTransformer", ("metadata", "namespace"), is_single=True),
    Transformer("namePrefix", "PrefixTransformer", ("prefix",), is_single=True),
    Transformer("nameSuffix", "SuffixTransformer", ("suffix",), is_single=True),
    Transformer("labels"),
    Transformer("commonLabels", "LabelTransformer", ("labels",), is_single=True),
    Transformer("commonAnnotations", "AnnotationsTransformer", ("annotations",), is_single=True),
    Transformer("patchesJson6902"),
    Transformer("replicas", "ReplicaCountTransformer", ("replica",)),
    Transformer("images", "ImageTagTransformer", ("imageTag",)),
    Transformer("imageTags"),
    Transformer("replacements", "ReplacementTransformer"),
)
"""In the order in which kustomize runs them: after the generators and the components, and before `transformers:`.

A new transformer needs a row here, and one in `fields.py`. kustomize is then asked what it changed, which costs a
build. To save that build, add a row to `claims.Claimant.PREDICTIONS` too.
"""
FIELDS = (*(each.field for each in TRANSFORMERS), "transformers")
SINGLE_FIELDS = tuple(each.field for each in TRANSFORMERS if each.is_single)
PATCHES = ("json", "strategic")
AFFIXES = ("namePrefix", "nameSuffix")
LABELLERS = ("labels", "commonLabels", "commonAnnotations")
GENERATORS = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
SELECTORS = {"labelSelector": "labels", "annotationSelector": "annotations"}
TARGET_FIELDS = ("group", "version", "kind", "name", "namespace", *SELECTORS)

LoadFile = Callable[[str], Source]


class Problem(NamedTuple):
    """A reason why a build fails. The variant and the subject become those of its finding."""

    message: str
    where: Location
    variant: str
    subject: str


class SettingPlace(NamedTuple):
    """Where a setting is written: a text, and the way to it among that text's values."""

    parsed: Parsed
    path: Path

    @property
    def value(self) -> Json:
        return at(self.parsed.values, *self.path)

    @property
    def site(self) -> Site:
        return Site(int(self.path[0]), self.path[1:])

    @property
    def location(self) -> Location:
        return Location(self.parsed.source.name, self.parsed.line(*self.site))

    def below(self, *keys: str | int) -> "SettingPlace":
        return SettingPlace(self.parsed, (*self.path, *keys))


def file_subject(name: str) -> str:
    """Return a file's name without the leading `..` parts, which change when a kustomization moves."""
    return "/".join(part for part in os.path.normpath(name).split(os.sep) if part != os.pardir)


def checksum(value: Json) -> str:
    """Return a subject for a value that may hold a Secret."""
    return f"{crc32(encode(value)):08x}"


class BuildStep:
    """One patch, transformer or generator, at its place in one build."""

    def __init__(self, layer: "Layer", field: str, entry: Json, where: Location, place: SettingPlace) -> None:
        self.layer = layer
        self.number = len(layer.plan.steps)
        self.scope = range(layer.owner.first_origin, len(layer.plan.origins))
        """The origins whose objects it can reach."""
        self.field = field
        self.kind = field
        """It is one of PATCHES, or else names what sort of transformer or generator this is."""
        self.entry = entry
        """What a copy of the kustomization lists."""
        self.settings = entry
        """The same in the form of the plain field."""
        self.where = where
        self.pointer = join(place.path[1:])
        self.patch: Patch | None = None
        self.target: Json = None
        self.written_at = place
        self.problem: Problem | None = None
        """What looks wrong with it. That is reported only if kustomize does fail here."""

    @property
    def documents(self) -> list[Json]:
        """List the documents of its patch."""
        return self.patch.parsed.values if self.patch else []

    @property
    def ops(self) -> list[Operation]:
        """List the ops of its patch, if that is a JSON patch."""
        return list(self.patch.ops) if self.patch and self.kind == "json" else []

    @property
    def labels(self) -> dict[str, Json]:
        """Return the labels or annotations that it sets."""
        if self.kind not in LABELLERS:
            return {}
        return dict(children(at(self.settings, "pairs") if self.kind == "labels" else self.settings))

    @cached_property
    def all_settings(self) -> list[Json]:
        """List its settings, and the documents of the files that they name under `path`."""
        found = [self.settings]
        for path, name in walk(self.settings):
            if path[-1:] == ("path",) and isinstance(name, str) and name in self.layer.files:
                with suppress(InputError):  # kustomize cannot read it either
                    found += Parsed(self.layer.files[name]).values
        return found

    @property
    def may_meet_secret(self) -> bool:
        """Tell whether its target leaves open that the object is a Secret."""
        kind = at(self.target, "kind")
        is_one_kind = isinstance(kind, str) and kind.isalnum()
        return not is_one_kind or is_secret_kind(kind)

    @property
    def target_subject(self) -> str:
        """Spell its target in a way that does not depend on how it is written."""
        return ",".join(sorted(f"{str(key).lower()}={value}" for key, value in children(self.target)))

    @property
    def subject(self) -> str:
        """Tell it from the other entries of its file, by nothing that depends on lines or folders."""
        path = _member(self.entry, "path")
        if self.patch and self.kind == "json":
            names = [op.text("path") or "" for op in self.ops]
        elif self.patch:
            names = [object_name(document) or "" for document in self.documents]
        elif isinstance(path, str):
            names = [file_subject(path)]
        elif self.kind == "generator":
            return f"{self.field} {at(self.entry, 'name')}"
        else:
            names = [checksum(self.entry)]
        return " ".join([self.kind, self.target_subject, *names])

    @property
    def disturbs_probes(self) -> bool:
        """Tell whether it spoils earlier probes: by rewriting images at any depth, or by dropping their object."""
        if self.kind == "strategic":
            return any(at(document, "$patch") == "delete" for document in self.documents)
        return self.kind == "images" or (self.kind == "generator" and self.remakes)

    @property
    def only_deletes(self) -> bool:
        return self.kind == "strategic" and all(at(document, "$patch") == "delete" for document in self.documents)

    @property
    def remakes(self) -> bool:
        """Tell whether this generator changes an object that is already there."""
        return at(self.settings, "behavior") in ("merge", "replace")

    def target_of(self, document: int, *, loosely: bool) -> Json:
        """Return what a probe selects. A merge patch with no target may use any name that its object has had."""
        if self.target is not None:
            return self.target
        kind, name = (re.escape(str(at(self.documents, document, *path))) for path in (["kind"], ["metadata", "name"]))
        return {"kind": kind, "name": f".*{name}.*" if loosely else name}


def read_plugin(step: BuildStep, configuration: SettingPlace, load: LoadFile) -> None:
    """Fill in a step from the configuration of a built-in plugin."""
    settings = configuration.value
    step.entry = settings
    kind = at(settings, "kind")
    if kind in ("PatchTransformer", "PatchJson6902Transformer"):
        read_patch(step, configuration, load)
    elif kind == "PrefixSuffixTransformer" and bool(settings.get("prefix")) != bool(settings.get("suffix")):
        step.kind = "namePrefix" if settings.get("prefix") else "nameSuffix"
        step.settings = settings.get("prefix") or settings["suffix"]
    for transformer in TRANSFORMERS:
        if kind and transformer.plugin == kind:
            step.kind, step.settings = transformer.field, at(settings, *transformer.settings)


def read_patch(step: BuildStep, place: SettingPlace, load: LoadFile) -> None:
    """Fill in a step's patch and target. One that cannot be read stays a plain transformer, with a problem."""
    step.written_at = place
    try:
        source = _source(step, load)
        step.target = _member(step.entry, "target") or None
        source.may_meet_secret = step.may_meet_secret
        step.problem = step.problem or _indented_target(step, source)
        text = parse_patch_text(source)
    except InputError as error:
        step.problem = step.problem or Problem(str(error), step.where, "bad-entry", step.subject)
        return
    if any(isinstance(value, list) or is_op(value) for value in text.values):
        step.kind = "json"
        step.patch = Patch(text, Site(0, ()) if len(text.values) > 1 else None)
        find_problem = _json_problem
    else:
        text = parse_patch_text(source, as_kustomize=True)  # a merge patch is read as a resource is
        step.kind = "strategic"
        step.patch = Patch(text, None)
        find_problem = _merge_problem
    step.problem = step.problem or find_problem(step, text)


def _key(entry: Json, name: str) -> str | None:
    """Find a key in any letter case, as kustomize does."""
    return next((key for key, _ in children(entry) if str(key).lower() == name), None)


def _member(entry: Json, name: str) -> Json:
    return entry[key] if (key := _key(entry, name)) else None


def _source(step: BuildStep, load: LoadFile) -> Source:
    """Return the text of a step's patch. An entry of patchesStrategicMerge becomes one of patches."""
    entry, place = step.entry, step.written_at
    if step.field == "patchesStrategicMerge" and isinstance(entry, str):
        step.field = "patches"
        is_inline = "\n" in entry or entry.startswith("{")
        step.entry = {"patch" if is_inline else "path": entry}
        if is_inline:
            return _inline(place, entry)
        return load(entry)
    key, path = _key(entry, "patch") or _key(entry, "jsonop"), _member(entry, "path")
    if key and entry[key] and path:
        raise InputError("an entry has either patch: or path:, and this one has both")
    if key and isinstance(entry[key], dict | list):  # in a plugin's configuration
        raise InputError(f"{key}: must be a string, but is {a(entry[key])}; write {key}: |")
    if key and isinstance(entry[key], str) and not path:
        return _inline(place.below(key), entry[key])
    if not isinstance(path, str):
        message = "an entry needs patch: or path:"
        if _key(entry, "target"):
            message += " beside its target; if that target is for the entry above, leave out the dash before it"
        raise InputError(message)
    return load(path)


def _inline(place: SettingPlace, text: str) -> Source:
    """Return an inline patch at its lines. Flux or Argo CD may have made its text from what is written there."""
    parsed, site, written = place.parsed, place.site, place.value
    if isinstance(written, str) and written.rstrip() == text.rstrip():
        return embedded(parsed, site)
    outer, span = parsed.source, parsed.span(*site)

    def refuse(_: str) -> NoReturn:
        raise InputError(f"{outer.place(span.start)} is not the text that runs, so edit it by hand")

    embedding = Embedding(outer, span.start, span.end, "quoted", False, text, place.path, refuse)
    if outer.text[span.start] == "|":
        embedding = embedding._replace(style="block")
    elif span.is_block and isinstance(written, dict | list):
        lines = dedent(" " * (span.start - outer.line_start(span.start)) + outer.text[span.start : span.end])
        with suppress(InputError):  # it may use an anchor from elsewhere in the file
            if equal(Parsed(Source.of_text(outer.name, lines)).values, Parsed(Source.of_text(outer.name, text)).values):
                embedding = embedding._replace(style="lines", as_read=lines)
    return Source.of_text(outer.name, embedding.as_read, embedding)


def _indented_target(step: BuildStep, source: Source) -> Problem | None:
    if step.target is not None or not source.embedding:
        return None
    if stray := re.search(r"(?m)^ *target:", source.text):
        message = "target: is indented too far, and so is part of the patch's text; line it up with patch: instead"
        return Problem(message, source.location(stray.start()), "indented-target", step.subject)
    return None


def _json_problem(step: BuildStep, text: Parsed) -> Problem | None:
    source = text.source
    in_patch = Location(source.name, source.line(0))
    if step.pointer.lower().startswith("/patchesstrategicmerge"):
        message = f"{source.name} is a JSON patch, not a strategic merge patch; list it under patches:, with a target"
        return Problem(message, step.where, "wrong-field", step.subject)
    if step.field == "patchesJson6902" and not _member(step.target, "name"):
        return Problem("a JSON patch needs a target with a name", step.where, "no-target", step.subject)
    if step.target is None:
        return Problem("a JSON patch needs a target", step.where, "no-target", step.subject)
    if not isinstance(text.values[0], list):
        message = "the patch is a lone op, and kustomize wants a list; put a dash before it"
        return Problem(message, in_patch, "lone-op", step.subject)
    if source.text.lstrip(" \n" if source.embedding else "").startswith("["):
        try:
            decode(source.text.encode())
        except orjson.JSONDecodeError:
            message = "the patch starts with [, so kustomize wants strict JSON, and refuses this"
            return Problem(message, in_patch, "not-json", step.subject)
    return None


def _merge_problem(step: BuildStep, text: Parsed) -> Problem | None:
    for value in text.values:
        needed = (("kind",), ("metadata", "name"))
        if lacks := [".".join(path) for path in needed if at(value, *path) is ABSENT]:
            message = f"the merge patch has no {listing(lacks)}; even with a target it needs a kind and a name"
            return Problem(message, step.where, "no-header", step.subject)
    return None
