"""What a build works from: its files, the settings of its transformers, and the fields that a replacement copies."""

from collections.abc import Iterator

from jpdebug.case.request import Choice, Loaded
from jpdebug.kustomize.build import Build
from jpdebug.kustomize.claims import field_tokens
from jpdebug.model.operation import Location
from jpdebug.model.values import Json, Path, at, walk


def builds_of(loaded: Loaded) -> list[Build]:
    return [build for build in loaded.builds if isinstance(build, Build)]


def settings_at(loaded: Loaded, transformer: str, where: Location) -> list[Json]:
    """List the settings of the transformers of one kind at a line, with what the files that they name hold."""
    found = []
    for build in builds_of(loaded):
        for step in build.plan.steps:
            if step.kind == transformer and step.where == where:
                found += step.all_settings
    return found


def lines_of(loaded: Loaded, file: str | None) -> list[str] | None:
    """Return the lines of a file as a build read it, or None if no build reads it."""
    sources = (source for build in builds_of(loaded) for source in build.plan.files.values() if source.name == file)
    return next((source.text.split("\n") for source in sources), None)


def sources_in(settings: list[Json]) -> Iterator[Json]:
    """Yield the `source` of each replacement."""
    return (value for path, value in walk(settings) if path[-1:] == ("source",) and isinstance(value, dict))


def source_object(loaded: Loaded, source: Json) -> Choice | None:
    """Find the object that a replacement copies from, unless several may be meant."""

    def fits(full_name: str) -> bool:
        kind, _, name = full_name.partition("/")
        return all(source.get(key) in (None, "", own) for key, own in (("kind", kind), ("name", name)))

    found = [choice for choice in loaded.choices if any(map(fits, choice.former_names()))]
    return found[0] if len(found) == 1 else None


def is_source_field(source: Json, document: Json, path: Path) -> bool:
    """Tell whether a node of the source's object is the field that a replacement copies, or lies inside it."""
    tokens = field_tokens(str(source.get("fieldPath") or "metadata.name"))
    if len(path) < len(tokens):
        return False
    for depth, token in enumerate(tokens):
        member, _, wanted = token.partition("=")
        if token != str(path[depth]) and str(at(document, *path[: depth + 1], member)) != wanted:
            return False
    return True
