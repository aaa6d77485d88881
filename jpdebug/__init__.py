"""A debugger for JSON Patch. docs/python.md describes what this package exports."""

from jpdebug.version import __version__ as __version__

TYPE_CHECKING = False  # importing typing for it would double the time that `import jpdebug` takes
if TYPE_CHECKING:
    from jpdebug.api import Explanation, Finding, InputError, PatchError, Report, apply, check, debug, diff, why

__all__ = ["Explanation", "Finding", "InputError", "PatchError", "Report", "apply", "check", "debug", "diff", "why"]


def __getattr__(name: str) -> object:
    """Load the API when it is first used, so that the command line does not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module 'jpdebug' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("jpdebug.api"), name)
