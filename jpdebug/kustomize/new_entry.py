"""A `patches:` entry that an overlay does not have yet: its text, its target, and the plan with it."""

import re
from collections.abc import Sequence
from textwrap import indent
from typing import NamedTuple

from jpdebug.kustomize.objects import BuiltObject
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.selection import actual, misses
from jpdebug.kustomize.steps import BuildStep
from jpdebug.model.errors import InputError
from jpdebug.model.objects import object_name
from jpdebug.model.values import Json, at, equal
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, parse_patch_text
from jpdebug.text.source import Embedding, Source
from jpdebug.text.writer import dump, one_line

_DOCUMENT_END = re.compile(r"^(\.\.\.|---)(?!\S)", re.MULTILINE)


class _Insertion(NamedTuple):
    """The text that the entry takes the place of, and what goes around it."""

    start: int
    end: int
    before: str
    after: str = ""
    margin: str | None = None
    """None in flow style."""


def new_entry(kustomization: Parsed, key: str, target: Json) -> Source:
    """Return an empty patch. Once it has text, saving it puts a whole entry at the end of the list under `key`."""
    source, place = kustomization.source, _insertion(kustomization, key)

    def respell(text: str) -> str:
        entry = {"patch": text.rstrip("\n"), "target": target}
        spelled = one_line(entry) if place.margin is None else indent(_block(entry), place.margin)
        written = (place.before + spelled + place.after).replace("\n", source.newline)
        new, *_ = Parsed(source.spliced(place.start, place.end, written)).values
        old, *_ = Parsed(source.revised(source.text.removesuffix("\n") + "\n")).values
        if not equal(new, {**old, key: [*(old.get(key) or ()), entry]}):
            raise InputError(f"{source.name}: its layout keeps an entry from being added to {key}:; add it by hand")
        return written

    embedding = Embedding(source, place.start, place.end, "added", False, "", (), respell, place.before.count("\n"))
    return Source.of_text(source.name, "", embedding)


def _insertion(kustomization: Parsed, key: str) -> _Insertion:
    source, root = kustomization.source, kustomization.span(0)
    text, listed = source.text, root.children.get(key)

    def after_line(offset: int, before: str, margin: str) -> _Insertion:
        end = source.line_end(len(text[:offset].rstrip()))
        return _Insertion(end, end, before, margin=margin)

    if listed and listed.children:
        end = max(child.end for child in listed.children.values())
        if not listed.is_block:
            return _Insertion(end, end, ", ")
        line = text[source.line_start(listed.start) : listed.end]
        return after_line(end, "\n", line[: len(line) - len(line.lstrip(" "))])
    if not root.is_block:
        end = max(child.end for child in root.children.values())
        return _Insertion(listed.start, listed.end, "[", "]") if listed else _Insertion(end, end, f', "{key}": [', "]")
    margin = dash[1] if (dash := re.search(r"(?m)^( *)- ", text)) else ""
    if listed:  # `patches: []`, or nothing after the colon but perhaps a comment
        start = text.index(":", listed.key_start) + 1
        end = source.line_end(max(start, listed.end))
        return _Insertion(start, end, text[max(start, listed.end) : end] + "\n", margin=margin)
    heading = f"\n{key}:\n"
    if re.search(r"\n\r?\n\w", text):  # the file has blank lines between its fields
        heading = "\n" + heading
    marker = _DOCUMENT_END.search(text, root.start)
    return after_line(marker.start() if marker else len(text), heading, margin)


def _block(entry: Json) -> str:
    target = dump({"target": entry["target"]}, "yaml").decode().rstrip()
    return f"- patch: |-\n{indent(entry['patch'], '    ')}\n{indent(target, '  ')}"


def plan_with_entry(plan: Plan, kind: str) -> tuple[Plan, BuildStep]:
    """Add an empty entry that selects a whole kind, so that a build shows the names that its target must go by."""
    if not plan.has_own_folder:
        raise InputError("ops can only be added to a JSON patch of this file that reaches no other object")
    again = Plan(plan.tree, is_restricted=plan.is_restricted)
    again.spare_target = {"kind": kind}
    top = again.read_folder(plan.layers[0].folder)
    added = next(step for step in reversed(top.steps) if at(step.entry, "target") is again.spare_target)
    for step, old in zip((step for step in again.steps if step is not added), plan.steps, strict=True):
        step.patch = old.patch
    added.kind, added.target = "json", again.spare_target
    added.patch = _blank(added)
    return again, added


def aim(step: BuildStep, built: BuiltObject, objects: Sequence[BuiltObject]) -> None:
    """Narrow the entry to one object."""
    if step not in built.observations:
        raise InputError(f"the build does not bring {object_name(built.header)} as far as the overlay's patches")
    own = built.observations[step][0].before()
    # A target also matches the name and the namespace that an object began with.
    others = []
    for other in objects:
        if other is not built and step in other.observations:
            states = [other.observations.pop(step)[0].before()]
            if other.origin:
                states.append(other.origin.value)
            others.append(states)
    name = actual(own, "name")
    is_loose = any(actual(v, "name") != name and not misses({"name": name}, v) for each in others for v in each)
    for field, value in [("name", name.replace(".", r"\.") if is_loose else name), *_qualifiers(own)]:
        step.target[field] = value
        if all(set.intersection(*(set(misses(step.target, each)) for each in states)) for states in others):
            step.patch = _blank(step)
            return
    raise InputError(f"no target by name selects only {object_name(own)}; add the entry by hand, with a labelSelector")


def _qualifiers(value: Json) -> list[tuple[str, str]]:
    found = ((field, actual(value, field)) for field in ("namespace", "group"))
    return [(field, text) for field, text in found if re.fullmatch(r"[\w.-]+", text)]


def _blank(step: BuildStep) -> Patch:
    key = str(step.layer.places.get("patches", (0, "patches"))[-1])
    return Patch(parse_patch_text(new_entry(step.layer.parsed, key, step.target)))
