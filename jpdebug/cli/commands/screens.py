"""The app's other first screens: the start screen, a demo, a lesson, drift, and the list of a repository's folders."""

from argparse import Namespace
from collections.abc import Callable

from jpdebug.case.case import Case
from jpdebug.case.request import Choice
from jpdebug.cli.commands.app import show
from jpdebug.cli.commands.demo import demo_case
from jpdebug.cli.commands.learn import named_lesson
from jpdebug.cli.commands.systems import drift_reader
from jpdebug.cli.folders import folders_below, is_one_build
from jpdebug.forms.page import carried_by, is_lesson
from jpdebug.model.errors import InputError
from jpdebug.session import Inputs
from jpdebug.text.source import Source
from jpdebug.tui.screens.lesson import LessonScreen
from jpdebug.tui.screens.picker import first_screen
from jpdebug.tui.screens.repository import RepositoryPicker
from jpdebug.tui.screens.start import StartScreen


def open_start(options: Namespace) -> int:
    return show(StartScreen())


def open_demo(options: Namespace) -> int:
    case = demo_case(options)
    return _open_case(lambda: case, options)


def take_lesson(options: Namespace) -> int:
    lesson = named_lesson(options)
    return show(LessonScreen(lesson) if lesson else StartScreen(lessons_only=True))


def open_lesson_page(options: Namespace) -> int | None:
    """Open the lesson that a page carries. A page that carries a case is left to the next route."""
    if not is_lesson(carried_by(Source.read(options.inputs[0]))):
        return None
    return take_lesson(Namespace(lesson=options.inputs[0]))


def open_drift(options: Namespace) -> int:
    return _open_case(drift_reader(options), options)


def open_folders(options: Namespace) -> int | None:
    """Open the list of folders to choose from, unless the inputs are one build."""
    folders = folders_below(options)
    if not folders or (not options.since and is_one_build(folders, options)):
        return None
    if not any(folder.is_reached for folder in folders):
        raise InputError(f"nothing that these folders read has changed since {options.since}")
    return show(RepositoryPicker(folders, options.show_secrets))


def _open_case(read: Callable[[], Case], options: Namespace) -> int:
    return show(first_screen(Inputs(lambda: [Choice(read)], getattr(options, "show_secrets", False))))
