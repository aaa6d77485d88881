"""What a transformer may have written in an object, judged by its settings alone."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Final, NamedTuple

from jpdebug.kustomize.steps import GENERATORS, PATCHES, BuildStep
from jpdebug.model.values import ABSENT, Json, Path, at, children, walk

NAME: Final = ("metadata", "name")
UNKNOWN: Final[Json] = object()
"""A value that only kustomize can tell."""
_USUAL_KEYS = {"images": {"image"}, "replicas": {"replicas"}, "namespace": {"namespace"}}
_LABELLERS = ("labels", "commonLabels", "commonAnnotations")


class Claim(NamedTuple):
    step: BuildStep
    value: Json
    group: object
    """Steps of one group reach the same nodes: if one of them wrote a node, all that claim it did."""


class Claimant:
    """One step, as it meets one object. It claims every node that it may have written, and perhaps more."""

    def __init__(self, step: BuildStep, before: Json, after: Json, names: Collection[str] | None) -> None:
        """`names` are all that the object has had, or None if they are not known."""
        self.step, self._before, self._after, self._names = step, before, after, names
        self._kind = at(after, "kind")
        self.is_opaque = step.kind in ("transformers", "patches", *PATCHES)
        """Its settings say nothing that helps."""

    def claim(self, path: Path, now: Json) -> Claim | None:
        value = self._value(path, now)
        if value is ABSENT and not self._drops(path):
            return None
        return Claim(self.step, value, self._group(path))

    @cached_property
    def keys(self) -> set[str]:
        """The names of the members that it usually writes."""
        if self.step.kind in _LABELLERS:
            return label_keys(self.step)
        paths = self._field_paths if self.step.kind == "replacements" else self._specs
        return {tokens[-1] for tokens in paths if tokens} | _USUAL_KEYS.get(self.step.kind, set())

    def _value(self, path: Path, now: Json) -> Json:
        kind, settings, key = self.step.kind, self.step.settings, path[-1] if path else ""
        if self.is_opaque:
            return UNKNOWN
        if kind == "replacements":
            return UNKNOWN if any(self._leads_to(tokens, path) for tokens in self._field_paths) else ABSENT
        if kind == "namespace":
            is_usual = key == "namespace" or (path == NAME and self._kind == "Namespace")
            return settings if is_usual or self._lists(path) else ABSENT
        if kind in ("namePrefix", "nameSuffix") and self._reaches(path, is_usual=path == NAME):
            if now is UNKNOWN:
                return UNKNOWN
            return f"{settings}{now}" if kind == "namePrefix" else f"{now}{settings}"
        if kind in _LABELLERS and key in self.keys and self._labels(path[:-1]):
            return at(_pairs(self.step), key)
        if kind == "images" and (key == "image" or self._lists(path)):
            return UNKNOWN if now is UNKNOWN else _image(now, settings)
        if kind == "replicas" and self._reaches(path, is_usual=path == ("spec", "replicas")):
            return at(settings, "count") if self._answers_to(at(settings, "name")) else ABSENT
        if self._is_remade() and len(path) > 1 and path != NAME:
            return at(self.step.target, *path)
        return ABSENT

    def _group(self, path: Path) -> object:
        step = self.step
        if step.field == "transformers" or self._names is None:
            return step
        if step.kind in _LABELLERS:
            if path[0] == "metadata" and len(path) == 3:
                return "own labels"
            return step.kind if step.kind != "labels" else self._label_group()
        if step.kind in ("namePrefix", "nameSuffix"):
            return "affixes"
        if step.kind == "namespace":  # elsewhere, the references that kustomize mends at the end have a part
            return step.kind if path[0] == "metadata" else step
        if step.kind == "generator":
            return step if "namespace" in step.settings else step.kind
        return step.kind if step.kind in ("images", "replicas") else step

    def _label_group(self) -> object:
        if self._specs:
            return self.step
        return "commonLabels" if at(self.step.settings, "includeSelectors") is True else "templates"

    @cached_property
    def _specs(self) -> list[list[str]]:
        """The paths that it lists for this kind of object."""
        listed = at(self.step.entry, "fields" if self.step.kind == "labels" else "fieldSpecs")
        specs = [spec for _, spec in children(listed) if at(spec, "kind") in (ABSENT, None, "", self._kind)]
        paths = [re.findall(r"(?:\\/|[^/])+", str(at(spec, "path"))) for spec in specs]
        return [[token.removesuffix("[]").replace("\\/", "/") for token in tokens] for tokens in paths]

    def _lists(self, path: Path) -> bool:
        return bool(self._specs) and [key for key in path if isinstance(key, str)] in self._specs

    def _reaches(self, path: Path, *, is_usual: bool) -> bool:
        """Under transformers:, a built-in keeps to the fields that it lists."""
        return self._lists(path) or (is_usual and self.step.field != "transformers")

    def _labels(self, path: Path) -> bool:
        """Whether it may put its pairs in this map."""
        is_usual = (path[-1:] == ("annotations",)) == (self.step.kind == "commonAnnotations")
        if self.step.kind == "labels" and at(self.step.settings, "includeSelectors") is not True:
            has_templates = at(self.step.settings, "includeTemplates") is True
            is_usual = path[-2:] == ("metadata", "labels") and (has_templates or len(path) == 2)
        return self._reaches(path, is_usual=is_usual)

    def _answers_to(self, name: Json) -> bool:
        return self._names is None or name in list(self._names)

    def _is_remade(self) -> bool:
        step = self.step
        return step.remakes and GENERATORS.get(step.field) == self._kind and self._answers_to(at(step.settings, "name"))

    def _drops(self, path: Path) -> bool:
        return path[:1] == ("data",) and self._is_remade() and self.step.settings["behavior"] == "replace"

    @cached_property
    def _field_paths(self) -> list[list[str]]:
        """The paths of a replacement's targets that may select this object."""
        paths = []
        for target in _targets(self.step):
            kind, name = at(target, "select", "kind"), at(target, "select", "name")
            is_named = self._names is None or any(_may_match(name, each, whole=True) for each in self._names)
            if is_named and _may_match(kind, self._kind, whole=True):
                paths += [str(path) for _, path in children(at(target, "fieldPaths"))] or ["metadata.name"]
        split = [re.findall(r"\[[^\]]*\]|(?:\\.|[^.])+", path) for path in paths]
        return [[token.strip("[]").replace("\\.", ".") for token in tokens] for tokens in split]

    def _leads_to(self, tokens: list[str], path: Path) -> bool:
        """A field path may go on into a string, or end above the node."""
        for depth, (token, key) in enumerate(zip(tokens, path, strict=False)):
            member, is_selector, wanted = token.partition("=")
            if isinstance(key, int) and is_selector:
                place = (*path[: depth + 1], member) if member else path[: depth + 1]
                if not any(_may_match(wanted, at(each, *place), whole=False) for each in (self._before, self._after)):
                    return False
            elif token not in (str(key), "*"):
                return False
        return True


def label_keys(step: BuildStep) -> set[str]:
    """The labels or annotations that a step sets."""
    return {key for key, _ in children(_pairs(step))} if step.kind in _LABELLERS else set()


def _pairs(step: BuildStep) -> Json:
    return at(step.settings, "pairs") if step.kind == "labels" else step.settings


def _targets(step: BuildStep) -> Iterator[Json]:
    """Those that a replacement holds, and those in the files that it names."""
    layer, settings = step.layer, [step.settings]
    for path, name in walk(step.settings):
        if path[-1:] == ("path",) and isinstance(name, str) and name in layer.files:
            settings.append(layer.plan.tree.parsed(os.path.normpath(os.path.join(layer.folder, name))).values)
    return (value for _, value in walk(settings) if at(value, "select") is not ABSENT)


def _may_match(pattern: Json, value: Json, *, whole: bool) -> bool:
    """Anything but a plain word may be a regular expression, and is left to kustomize."""
    if not isinstance(pattern, str) or not re.fullmatch(r"[\w./:-]+", pattern) or isinstance(value, bool):
        return True
    return bool(re.fullmatch(pattern, str(value)) if whole else re.search(pattern, str(value)))


def _image(image: Json, settings: Json) -> Json:
    parts = re.fullmatch(r"(.*?)(:[^:/@]*)?(@.*)?", image, re.DOTALL) if isinstance(image, str) else None
    if parts is None or not _may_match(at(settings, "name"), parts[1], whole=True):
        return ABSENT
    name, tag, digest = parts.groups("")
    if name != at(settings, "name") or "tagSuffix" in settings:
        return UNKNOWN
    if settings.get("newTag") or settings.get("digest"):
        tag = f":{settings['newTag']}" if settings.get("newTag") else ""
        digest = f"@{settings['digest']}" if settings.get("digest") else ""
    return f"{settings.get('newName') or name}{tag}{digest}"
