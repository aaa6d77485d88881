"""A repository's jpdebug.toml, and the folders that it or --exclude leaves out."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from jpdebug.case.git import checkout_around
from jpdebug.case.tree import folders_from, is_in_folder
from jpdebug.model.errors import InputError
from jpdebug.model.finding import SEVERITIES
from jpdebug.model.words import listing
from jpdebug.text.source import Source

_LISTS = ("exclude", "disable", "schema")
_CHOICES = {"fail-on": SEVERITIES, "load-restrictor": ("LoadRestrictionsRootOnly", "LoadRestrictionsNone")}


class Exclusion(NamedTuple):
    """A pattern for paths to leave out, and the folder that it starts from."""

    pattern: str
    start: str

    def covers(self, path: str) -> bool:
        """Tell whether the pattern matches a path, or a folder above it."""
        pattern = os.path.normpath(self.pattern)
        path = os.path.realpath(path)
        if not os.path.isabs(pattern):
            if not (is_in_folder(path, self.start) or pattern.startswith("..")):
                return False
            path = os.path.relpath(path, self.start)
        names = [name for name in folders_from(path) if name != "."]
        return any(fnmatchcase(name, each) for name in names for each in (pattern, pattern.replace("**/", "")))


class Settings(NamedTuple):
    """What a jpdebug.toml sets."""

    file: str
    top: str
    """The top of its repository. The file gives no access to anything outside."""
    exclude: Sequence[Exclusion]
    disable: Sequence[str]
    schema: Sequence[str]
    fail_on: str | None
    load_restrictor: str | None


def folder_of(name: str) -> str:
    """Return the real path of a folder, or of the folder that holds a file."""
    return os.path.realpath(name if os.path.isdir(name) else os.path.dirname(name))


def settings_for(names: Sequence[str]) -> Settings | None:
    """Read the jpdebug.toml that is nearest to these folders, if there is one."""
    found = {_nearest(folder_of(name)) for name in names}
    if len(found) > 1:
        raise InputError("these folders do not share one jpdebug.toml, so give them one at a time")
    nearest = found.pop()
    return _read(*nearest) if nearest else None


def _nearest(folder: str) -> tuple[str, str] | None:
    """Find the file and the top of its repository. Without git, the working folder counts as the top."""
    above, here = folders_from(folder), os.path.realpath(".")
    top = checkout_around(folder) or (here if here in above else folder)
    for each in above[: above.index(top) + 1]:
        if os.path.isfile(path := os.path.join(each, "jpdebug.toml")):
            return path, top
    return None


def _read(path: str, top: str) -> Settings:
    import tomllib  # Most runs have no such file, and this import is slow.

    file, folder = os.path.relpath(path), os.path.dirname(path)
    if not is_in_folder(os.path.realpath(path), top):
        raise InputError(f"{file} is a link to a file outside the repository")
    try:
        table = tomllib.loads(Source.read(path).data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}") from None
    for key, value in table.items():
        if problem := _problem(key, value):
            raise InputError(f"{file}: {problem}")
    schemas = [os.path.realpath(os.path.join(folder, name)) for name in table.get("schema", ())]
    if not all(is_in_folder(schema, top) and os.path.exists(schema) for schema in schemas):
        raise InputError(f"{file}: each schema must be a file that exists inside the repository")
    return Settings(
        file,
        top,
        [Exclusion(pattern.lstrip("/"), folder) for pattern in table.get("exclude", ())],
        table.get("disable", ()),
        [os.path.relpath(schema) for schema in schemas],
        table.get("fail-on"),
        table.get("load-restrictor"),
    )


def _problem(key: str, value: object) -> str | None:
    if key in _LISTS:
        if not isinstance(value, list) or not all(isinstance(item, str) and item.isprintable() for item in value):
            return f'{key} must be a list of strings, as in {key} = ["..."]'
    elif key in _CHOICES:
        if value not in _CHOICES[key]:
            return f"{key} must be one of {listing(_CHOICES[key])}"
    elif key in ("online", "offline", "show-secrets"):
        return f"this file cannot set {key}; give --{key} on the command line"
    else:
        return f"{key} is not a setting; the settings are {listing([*_LISTS, *_CHOICES], most=5)}"
    return None
