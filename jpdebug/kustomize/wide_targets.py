"""Targets that select more objects than their patch suits. A broad target is often meant, so each needs evidence."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from jpdebug.kustomize.objects import BuiltObject
from jpdebug.kustomize.selection import actual, is_literal, misses
from jpdebug.kustomize.steps import TARGET_FIELDS, BuildStep
from jpdebug.model.finding import Finding, Severity
from jpdebug.model.objects import object_name
from jpdebug.model.operation import Operation
from jpdebug.model.pointer import split
from jpdebug.model.schema import Shape, shape_of
from jpdebug.model.values import Json, Path, at, children, walk
from jpdebug.model.words import listing


class Reach(NamedTuple):
    """The objects that one target selects."""

    step: BuildStep
    selected: Sequence[BuiltObject]
    failed: Collection[BuiltObject]
    """Those on which its patch fails."""
    header_of: Callable[[BuiltObject], Json]

    def findings(self, ops: Sequence[Operation]) -> dict[BuiltObject, Finding]:
        """Give a finding to each object that the patch, which has these ops, seems not to be meant for."""
        if len({_kind(built) for built in self.selected}) > 1:
            return self._by_kind(ops)
        return self._by_former_name() if is_literal(self.step.target, "name") else {}

    def _names(self, objects: Sequence[BuiltObject]) -> str:
        return listing((object_name(self.header_of(built)) for built in objects), len(objects))

    def _finding(self, message: str, variant: str, severity: Severity) -> Finding:
        where = self.step.written_at.below("target").location
        finding = Finding(None, message, where=where, rule="wide-target", severity=severity)
        return finding._replace(variant=variant, subject=self.step.subject)

    def _by_kind(self, ops: Sequence[Operation]) -> dict[BuiltObject, Finding]:
        step, selected = self.step, self.selected
        paths = [path for path in _paths(step, ops) if path[:1] != ("metadata",)]  # every kind has the same metadata
        working = {_kind(built) for built in selected if built not in self.failed}
        reasons = {}
        for kind, built in {_kind(built): built for built in selected}.items():
            shape = shape_of(built.header)
            if lacking := next(filter(None, (_lacking(shape, path) for path in paths)), None):
                reasons[kind] = f"the kind {kind} has no field {lacking}"
            elif paths and not shape and kind not in working:
                reasons[kind] = f"the patch fails on every {kind}"
        suited = [built for built in selected if _kind(built) not in reasons]
        severity: Severity = "error" if any(_kind(built) in reasons for built in self.failed) else "warning"
        if not reasons and not at(step.target, "kind") and (own := str(at(step.documents, 0, "kind"))) in working:
            suited, severity = [built for built in selected if _kind(built) == own], "note"
            reasons[own] = f"kustomize ignores the patch's own kind, {own}, when there is a target"
        others = [built for built in selected if built not in suited]
        if not others or all(built in self.failed for built in suited):
            return {}
        kinds = "|".join(dict.fromkeys(map(_kind, suited)))
        message = (
            f"the target {_why_wide(step)}, so it selects {self._names(others)} as well as {self._names(suited)}, and"
            f" {next(iter(reasons.values()))}. If that is not meant, write kind: {kinds} in the target."
        )
        return dict.fromkeys(others, self._finding(message, "kinds", severity))

    def _by_former_name(self) -> dict[BuiltObject, Finding]:
        name = self.step.target["name"]
        met = {built: built.observations[self.step][0].before() for built in self.selected}
        renamed = [built for built in met if misses({"name": name}, met[built])]
        named = [built for built in met if built not in renamed]
        if not renamed or not named:
            return {}
        message = (
            f"the target selects {self._names(renamed)} as well as {self._names(named)}, since kustomize also matches"
            f" the name that an object had before it was renamed, which was {name}. If that is not meant, tell them"
            " apart with a labelSelector."
        )
        is_cause = bool(self.failed) and not any(built in self.failed for built in named)
        return dict.fromkeys(renamed, self._finding(message, "former-name", "error" if is_cause else "note"))


def _kind(built: BuiltObject) -> str:
    return actual(built.header, "kind")


def _why_wide(step: BuildStep) -> str:
    given = {str(key).lower(): key for key, text in children(step.target) if text}
    if "kind" in given:
        return "has a pattern for its kind"
    known = {field.lower() for field in TARGET_FIELDS}
    ignored = [key for folded, key in given.items() if folded not in known]
    return f"has no kind (kustomize ignores {listing(ignored)})" if ignored else "has no kind"


def _paths(step: BuildStep, ops: Sequence[Operation]) -> Iterator[Path]:
    """Yield the places that a patch needs or writes."""
    if step.kind == "json":
        yield from (tuple(split(op.text("path") or "")) for op in ops)
        return
    for path, value in walk(at(step.documents, 0)):
        is_directive = any(str(key).startswith("$") for key in path)
        if not (is_directive or isinstance(value, dict | list | None) or path[:1] in (("apiVersion",), ("kind",))):
            yield path


def _lacking(shape: Shape | None, path: Path) -> str | None:
    """Return the start of a path, as far as the first field that a built-in kind does not have."""
    for depth, key in enumerate(path, 1):
        if shape is None:
            break
        if shape.fields and key not in shape.fields:
            return ".".join(map(str, path[:depth]))
        shape = shape.items or shape.member(str(key))
    return None
