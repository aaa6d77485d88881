"""Findings as GitHub Actions workflow commands."""

import os
from collections.abc import Iterator

from jpdebug.analysis.result import Survey
from jpdebug.model.objects import object_name
from jpdebug.model.values import Json
from jpdebug.model.words import printable
from jpdebug.report.json import finding_data
from jpdebug.report.text import reach, reasons_not_examined, totals


def survey_annotations(survey: Survey, *, notes: bool) -> Iterator[str]:
    """Yield an annotation for each fault and for each thing that was not examined, and then the totals."""
    for fault in survey.faults_to_show(notes=notes):
        yield _annotation(fault.description.data, reach(fault.cases))
    for text in reasons_not_examined(survey.not_examined):
        yield command("notice", f"not examined {text}")
    yield f"jpdebug: {totals(survey, notes=notes)}"


def case_annotations(survey: Survey) -> list[str]:
    """Return the annotations for a survey of one case."""
    [(run, findings)] = survey.checked
    case = run.case
    about = reach(survey.names)
    if not case.source.is_observed and case.texts:
        about = object_name(case.document) or case.texts[0].source.name
    return list(dict.fromkeys(_annotation(finding_data(finding), about) for finding in findings))


def _annotation(finding: Json, about: str) -> str:
    """Write a finding of the JSON report as a command. A job's log shows only the text, so that gives the place too."""
    place = {name: finding[name] for name in ("file", "line") if finding["file"] and finding[name]}
    if (root := os.environ.get("GITHUB_WORKSPACE")) and os.path.isfile(place.get("file", "")):
        place["file"] = os.path.relpath(place["file"], root)  # a step may run in a folder below it
    head = ": ".join(filter(None, [":".join(map(str, place.values())), about]))
    text = f"{head}: {finding['message']}" if head else finding["message"]
    if finding["fix"]:
        text += f" {finding['fix']}"
    level = "notice" if finding["severity"] == "note" else finding["severity"]
    return command(level, text, **place, title=f"jpdebug {finding['rule']}")


def command(level: str, text: str, **properties: object) -> str:
    listed = ",".join(f"{k}={_escaped(str(v)).replace(':', '%3A').replace(',', '%2C')}" for k, v in properties.items())
    return f"::{level} {listed or 'title=jpdebug'}::{_escaped(text)}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
