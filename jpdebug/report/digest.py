"""The report of `check` on several cases. It holds plain data, so that no build outlives its turn."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from jpdebug.analysis.result import Survey
from jpdebug.analysis.run import Run
from jpdebug.model.finding import SEVERITIES, Finding
from jpdebug.model.values import Json
from jpdebug.model.words import count, listing
from jpdebug.report.github import annotation, command
from jpdebug.report.json import cases_data, check_data, finding_data
from jpdebug.view.findings import finding_lines
from jpdebug.view.lines import Line


class Entry(NamedTuple):
    """One fault, however many folders reach it."""

    data: Json
    lines: list[Line]
    objects: list[str]
    folders: list[str]

    @property
    def reach(self) -> str:
        if len(self.folders) > 1:
            return f"{listing(self.objects)} in {count(len(self.folders), 'overlay')}: {listing(self.folders)}"
        return " in ".join(filter(None, [listing(self.objects), *(name for name in self.folders if name != ".")]))


class Digest:
    def __init__(self, survey: Survey, folder: str = ".", *, with_cases: bool = False) -> None:
        self.entries: dict[object, Entry] = {}
        self.not_examined = list(survey.not_examined)
        self.totals = Counter(objects=survey.objects, patched=len(survey.checked), old=survey.old)
        self.cases = [{"case": each.run.case.title, **check_data(*each)} for each in survey.checked if with_cases]
        for run, findings in survey.checked:
            for finding in findings:
                self._note(finding, run, folder)
        for finding in survey.loose:
            self._note(finding, None, folder)

    def _note(self, finding: Finding, run: Run | None, folder: str) -> None:
        data = finding_data(finding, run)
        data["case"] = run.case.title if run else data["file"]
        # An op's number depends on the overlay.
        key = data["rule"], data["file"], data["line"], re.sub(r"\b[Oo]ps? \d+((, | and )\d+)*", "", finding.message)
        objects = [run.case.title.removesuffix(f" in {folder}")] if run else []
        self._join(key, Entry(data, finding_lines(run, finding), objects, [folder]))

    def _join(self, key: object, entry: Entry) -> None:
        known = self.entries.setdefault(key, entry)
        known.objects.extend([name for name in entry.objects if name not in known.objects])
        known.folders.extend([name for name in entry.folders if name not in known.folders])

    def add(self, other: "Digest") -> None:
        for key, entry in other.entries.items():
            self._join(key, entry)
        self.not_examined += other.not_examined
        self.totals.update(other.totals)
        self.cases += other.cases

    @property
    def severities(self) -> Counter[str]:
        return Counter(entry.data["severity"] for entry in self.entries.values())

    def _shown(self, notes: bool, *, gravest_last: bool = False) -> list[Entry]:
        entries = sorted(
            self.entries.values(), key=lambda entry: SEVERITIES.index(entry.data["severity"]), reverse=gravest_last
        )
        return [entry for entry in entries if notes or entry.data["severity"] != "note"]

    def _last_line(self, notes: bool) -> str:
        totals, severities = self.totals, self.severities
        counts = [count(severities[severity], severity) for severity in SEVERITIES if severities[severity]]
        counts = counts or ["no new findings" if totals["old"] else "no findings"]
        counts[-1] += " (--notes shows them)" * bool(severities["note"] and not notes)
        counts += [f"{totals['old']:,} from before the change"] * bool(totals["old"])
        counts += [f"{len(self.not_examined):,} not examined"] * bool(self.not_examined)
        counts += [f"{count(totals['unreached'], 'folder')} out of the change's reach"] * bool(totals["unreached"])
        folders = f"{count(totals['folders'], 'folder')}, " * (totals["folders"] > 1)
        return f"{folders}{count(totals['objects'], 'object')}, {totals['patched']:,} with patches: {', '.join(counts)}"

    def lines(self, *, notes: bool) -> Iterator[Line]:
        for entry in self._shown(notes, gravest_last=True):  # and so nearest the prompt
            yield from entry.lines
            yield from ([(f"  {entry.reach}", "dim")], []) if entry.reach else ([],)
        yield from ([("not examined ", "warning"), (f"{what}: {why}", "")] for what, why in self.not_examined)
        yield [(self._last_line(notes), "bold")]

    def annotations(self, *, notes: bool) -> Iterator[str]:
        yield from (annotation(entry.data, entry.reach) for entry in self._shown(notes))
        yield from (command("notice", f"not examined {what}: {why}") for what, why in self.not_examined)
        yield f"jpdebug: {self._last_line(notes)}"

    def data(self) -> Json:
        findings = [entry.data | {"folders": entry.folders} for entry in self.entries.values()]
        return cases_data(self.cases, findings, self.not_examined)
