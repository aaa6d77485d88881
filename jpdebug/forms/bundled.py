"""The demos and lessons that come with jpdebug."""

from pathlib import Path

from jpdebug.case.case import Case, Story
from jpdebug.case.case_file import read_case
from jpdebug.case.request import narrow, only
from jpdebug.forms.table import choices_in
from jpdebug.model.errors import InputError
from jpdebug.model.words import did_you_mean
from jpdebug.repository.builder import demo_build
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the samples inside the package; a checkout has them beside it.
ROOT = _PACKAGE / "samples" if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent / "samples"
FIRST_DEMO = "env-var"


def demos() -> dict[str, Path]:
    """Return the file of each demo by its name."""
    paths = sorted(ROOT.glob("*/case.yaml"), key=lambda path: (path.parent.name != FIRST_DEMO, path))
    return {path.parent.name: path for path in paths}


def lessons() -> dict[str, Path]:
    """Return the file of each lesson by its name, in the order of the course. A file's name begins with its number."""
    return {path.stem.partition("-")[2]: path for path in sorted(ROOT.glob("lessons/*.yaml"))}


def read_only(path: Path, name: str) -> Parsed:
    """Parse a bundled file. It gets no path, so that nothing is ever saved into the installation."""
    return Parsed(Source(name, path.read_bytes()), spans_wanted=True)


def demo(name: str) -> Case:
    """Open a demo by its name, or by any part of it that no other name has."""
    if len(matches := [known for known in demos() if name in known]) == 1:
        name = matches[0]
    if name not in demos():
        raise InputError(f"there is no demo {name}; {did_you_mean(name, demos())}")
    parsed = read_only(demos()[name], f"{name}.yaml")
    about = parsed.values[0]
    folder = demos()[name].parent
    if "capture" in about:
        choices = choices_in(Source(about["capture"], (folder / about["capture"]).read_bytes()), [])
    elif "build" in about:
        choices = narrow(demo_build(str(folder.resolve()), about["build"]), about["select"], None)
    else:
        return read_case(parsed)
    return only(choices).open()._replace(title=about["title"], story=Story(about["story"].strip()))


def title(path: Path) -> str:
    return str(read_only(path, path.name).values[0]["title"])
