"""Running git, and finding the checkout that a folder lies in."""

import os
import subprocess

from jpdebug.case.tree import folders_from, is_in_folder

GIT = ("git", "-c", "core.fsmonitor=false")
NO_PROTOCOLS = {"GIT_ALLOW_PROTOCOL": "none"}
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
"""They hold only in the folder where the hook started."""


def environment(*, offline: bool) -> dict[str, str]:
    """Return the variables to run git with. In a partial clone, even a command that only reads may fetch."""
    settings = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    return settings | NO_PROTOCOLS if offline else settings


def git(folder: str, *words: str, offline: bool = True) -> str | None:
    """Return what git prints, or None if it fails."""
    settings = environment(offline=offline)
    try:
        done = subprocess.run(
            [*GIT, *words], cwd=folder, env=settings, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout)


def listed_files(folder: str) -> list[str] | None:
    """List the files below a folder that git tracks or would add, by their names from there. None if git fails."""
    listed = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return None if listed is None else listed.split("\0")[:-1]


def checkout_of(folder: str) -> str | None:
    """Return the top of the checkout that holds a folder."""
    return _path(git(folder, "rev-parse", "--show-toplevel"))


def checkout_above(top: str) -> str | None:
    """Return the top of the checkout that has this one as a submodule."""
    return _path(git(top, "rev-parse", "--show-superproject-working-tree"))


def is_checkout(folder: str) -> bool:
    """Tell whether a folder is the top of a checkout or of a submodule, without asking git."""
    return os.path.exists(os.path.join(folder, ".git"))


def checkout_around(folder: str) -> str | None:
    """Return the top of a folder's checkout, even where git is missing or distrusts the checkout's owner."""
    tops = filter(is_checkout, folders_from(folder))
    return next(map(os.path.realpath, tops), None)


def leaves_checkout(top: str | None, real: str) -> bool:
    """Tell whether there is a checkout, and a real path is neither in it nor in one that has it as a submodule."""
    if top is None:
        return False
    while top and not is_in_folder(real, top):
        top = checkout_above(top)
    return top is None


def _path(printed: str | None) -> str | None:
    """Spell a path as the system does, since on Windows git prints C:/repo."""
    return os.path.realpath(printed.removesuffix("\n")) if printed else None
