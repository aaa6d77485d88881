"""The answer to `why`, in the words that the app and the reports share."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jpdebug.analysis.run import result_of
from jpdebug.analysis.why.explanation import Answer, Attempt, Explanation
from jpdebug.analysis.why.stories import Write
from jpdebug.elements.keys import label, named_path, natural_name
from jpdebug.model.effect import OVERWRITTEN
from jpdebug.model.operation import place_of
from jpdebug.model.values import ABSENT, CONTAINERS, Json, equal, holds_hidden
from jpdebug.model.words import count, listing, show
from jpdebug.view.attempts import VALUE_WIDTH, attempt_text, fate_of, name_of, op_place, place_name, removal
from jpdebug.view.lines import Line, cells
from jpdebug.view.narration import sentence

_MOST_ANSWERS = 6
_MOST_GROUPED = 1000
_MOST_WRITES = 8
_MOST_ITEMS = 6
_MOST_ATTEMPTS = 10
_HEADLINE_WIDTH = 60
_SAID_ALREADY = ("no-effect", "not-repeatable")
"""Rules that only repeat the table, or that are about another run."""
_TO_REMOVE = ("other-removed", "left-out")


class WhyRow(NamedTuple):
    """A line of the answer, and the step that it leads to. Op 0 is the original."""

    line: Line
    case: int | None = None
    op: int | None = None


class Advice(NamedTuple):
    """How to see what an answer leaves out."""

    secrets: str
    more_matches: str
    more_attempts: str


FOR_A_COMMAND = Advice(
    "with --show-secrets",
    "A longer path or --select narrows the question, and --format json lists them all.",
    "--format json lists them all",
)
FOR_THE_APP = Advice("after R reveals them", "A longer path narrows the question.", "ask with a longer path or a value")


class _Cells(NamedTuple):
    """A row of a table, before its columns are lined up."""

    value: str
    place: str
    text: str
    case: int | None
    op: int | None
    by: int | None = None
    """The op that undid it or kept it from the result."""


def why_rows(explanation: Explanation, advice: Advice = FOR_A_COMMAND) -> list[WhyRow]:
    """Put an explanation into words: each answer with its writes, newest first, and then the other attempts."""
    return list(_Wording(explanation, advice).rows())


def _cell(value: Json) -> str:
    return "" if value is ABSENT else show(value, VALUE_WIDTH)


def _is_long_list(value: Json, width: int) -> bool:
    return isinstance(value, list) and len(show(value, width + 1)) > width


def _state(value: Json) -> str:
    """Say what a value is. A list that is too long to show goes by the names of its items."""
    if not _is_long_list(value, _HEADLINE_WIDTH) or holds_hidden(value):
        return f"is {show(value, _HEADLINE_WIDTH)}"
    text = f"has {count(len(value), 'item')}"
    if all(natural_name(item) or not isinstance(item, CONTAINERS) for item in value[:_MOST_ITEMS]):
        return f"{text}: {listing(map(label, value), len(value), _MOST_ITEMS)}"
    return f"{text}: {show(value, _HEADLINE_WIDTH)}"


def _remover(answer: Answer, write: Write) -> int | None:
    """Return the op that took a write away before the node was set again."""
    later = _next_set(answer, write)
    return next((op for op in answer.removals if later and write.op < op < later.op), None)


def _next_set(answer: Answer, write: Write) -> Write | None:
    return next((each for each in answer.writes if each.op > write.op and each.kind == "set"), None)


class _Wording:
    """Writes the rows of one explanation, and shows each finding once."""

    def __init__(self, explanation: Explanation, advice: Advice) -> None:
        self._advice = advice
        self._explanation, self._runs = explanation, explanation.runs
        self._question = explanation.question
        self._shown: set[str] = set()

    def rows(self) -> Iterator[WhyRow]:
        explanation = self._explanation
        if not explanation.answers:
            yield from self._absence()
        elif self._question.is_partial:
            yield WhyRow([(f"Nothing is exactly {self._question.name}, so these are the matches for a part.", "dim")])
        yield from self._answers()
        others = [attempt for attempt in explanation.attempts if not attempt.is_in_answer]
        setting = [attempt for attempt in others if attempt.variant not in _TO_REMOVE]
        yield from self._attempts(setting, "It is also written here:" if explanation.answers else "")
        removing = [attempt for attempt in others if attempt.variant in _TO_REMOVE]
        yield from self._attempts(removing, "If you meant to remove it:")
        yield from self._gaps()
        yield from self._assumed_type()

    def _assumed_type(self) -> Iterator[WhyRow]:
        """Say so if a patch was taken to be strategic, since a plain merge would give another answer about lists."""
        if len(self._runs) != 1:
            return
        run = self._runs[0]
        names = [section.stage.name for section in run.timeline.sections if section.stage.type == "strategic"]
        if names and any(finding.rule == "patch-type" for finding in run.findings):
            yield WhyRow([(f"This answer is for a strategic merge of {listing(names)}.", "dim")])

    def _absence(self) -> Iterator[WhyRow]:
        explanation, name = self._explanation, self._question.name
        if any(run.outcome == "unknown" for run in self._runs):
            text = f"jpdebug cannot tell whether the result has {name}."
        elif all(result_of(run) is ABSENT for run in self._runs):
            text = f"There is no result, so {name} is not set." if explanation.attempts else "There is no result."
        elif explanation.not_examined:
            text = f"What was searched does not have {name}."
        else:
            text = f"The result does not have {name}."
        yield WhyRow([(text, "bold")])
        if explanation.attempts:
            return
        what = name if self._question.expected is None else f"{name} with that value"
        yield WhyRow([(f"No object that was searched has {what}, and no step that ran writes it.", "")])
        if explanation.nearest:
            start = "The nearest name is" if len(explanation.nearest) == 1 else "The nearest names are"
            yield WhyRow([(f"{start} {listing(explanation.nearest)}.", "")])
        if any(run.case.hides_secrets for run in self._runs):
            yield WhyRow([(f"The values of Secrets are searched only {self._advice.secrets}.", "dim")])

    def _answers(self) -> Iterator[WhyRow]:
        answers = sorted(self._explanation.answers, key=lambda each: (not each.is_expected, -len(each.writes)))
        groups: dict[object, list[Answer]] = {}
        for answer in answers[:_MOST_GROUPED]:
            run = self._runs[answer.case]
            # Among many objects, one history counts as the same whichever file each object began in.
            placed = [write for write in answer.writes if write.op or len(answers) <= _MOST_ANSWERS]
            values = tuple(_cell(write.value) for write in answer.writes)
            key = answer.match.names, values, tuple(write.location(run) for write in placed)
            if any(other.case == answer.case for other in groups.get(key, ())[-1:]):
                groups[answer.case, answer.identity] = [answer]
            else:
                groups.setdefault(key, []).append(answer)
        shown = list(groups.values())[:_MOST_ANSWERS]
        for number, group in enumerate(shown):
            if number:
                yield WhyRow([])
            yield WhyRow(self._headline(group), group[0].case)
            yield from self._table(self._writes(group))
        if rest := len(answers) - sum(map(len, shown)):
            yield WhyRow([])
            yield WhyRow([(f"It has {count(rest, 'more match')}. {self._advice.more_matches}", "dim")])

    def _headline(self, group: Sequence[Answer]) -> Line:
        answer, expected = group[0], self._question.expected
        value = answer.match.value
        names = listing((name_of(self._explanation, each.case) for each in group), len(group), most=3)
        text = f"{named_path(result_of(self._runs[answer.case]), answer.match.path)} {_state(value)}"
        if answer.is_expected or expected is None:
            text += "."
        elif holds_hidden(value):
            text += f". The values of Secrets are compared only {self._advice.secrets}."
        elif isinstance(value, list):
            text += f". That is not {expected}." if expected.startswith("[") else f". No item is {expected}."
        else:
            text += f", not {show(expected) if isinstance(value, str) else expected}."
        return [(f"{names}: {text}" if names else text, "bold")]

    def _writes(self, group: Sequence[Answer]) -> list[_Cells]:
        answer = group[0]
        run = self._runs[answer.case]
        if not answer.writes:
            return [_Cells("", "", f"comes from {run.case.source.controller or 'the controller'}", answer.case, None)]
        writes = list(reversed(answer.writes))
        shown = writes
        if len(writes) > _MOST_WRITES:
            wanted = [write for write in writes[3:-1] if write.is_expected and self._question.expected is not None]
            shown = [*writes[:3], *wanted[:3], writes[-1]]
        entries = []
        for write in shown:
            value = "" if isinstance(write.value, CONTAINERS) and len(writes) == 1 else _cell(write.value)
            if value and _is_long_list(write.value, VALUE_WIDTH):
                value = count(len(write.value), "item")
            where, text = write.location(run), self._role(answer, write)
            if write.op == 0 and len(group) > 1 and group[-1].writes[0].location(self._runs[group[-1].case]) != where:
                text += f" (this line is for {name_of(self._explanation, answer.case)})"
            by = _remover(answer, write) if write.kind == "set" else None
            entries.append(_Cells(value, place_name(run, write.op, where), text, answer.case, write.op, by))
        if rest := len(writes) - len(shown):
            entries.insert(-1, _Cells("", "", f"and {count(rest, 'more change')}", answer.case, None))
        return entries

    def _role(self, answer: Answer, write: Write) -> str:
        """Say what one write means for an answer."""
        run = self._runs[answer.case]
        if write.kind != "set":
            return sentence(run.timeline.steps[write.op - 1])
        later = _next_set(answer, write)
        if remover := _remover(answer, write):
            lost = f"was lost when {op_place(run, remover)} {removal(run, remover)}"
            return lost if write.op else f"is the original, and {lost}"
        if write.op == 0:
            return "is the original, and nothing changes it" if len(answer.writes) == 1 else "is the original"
        step = run.timeline.steps[write.op - 1]
        if later and run.timeline.only_quotes(run.timeline.steps[later.op - 1]):
            return "set it"
        if later is None:
            if run.timeline.only_quotes(step):
                return "is the same value, which the build turned into text"
            overwrites = step.target and not write.path and step.target.kind == OVERWRITTEN
            if overwrites and isinstance(step.effects[-1].old, list):
                return "replaces the list"
            text = "set it last" if write is answer.writes[-1] else "set it"
            if overwrites and step.kind == "add":
                text += " (an add overwrites what is there)"
            return text
        is_repeated = not holds_hidden(write.value) and equal(later.value, write.value)
        return "set it earlier" if is_repeated else "was overwritten"

    def _attempts(self, attempts: Sequence[Attempt], heading: str) -> Iterator[WhyRow]:
        groups: dict[tuple[str, str, str], list[Attempt]] = {}
        for attempt in sorted(attempts, key=lambda attempt: attempt.op == 0)[:_MOST_GROUPED]:
            if len(groups) > _MOST_ATTEMPTS:
                break
            run = None if attempt.case is None else self._runs[attempt.case]
            value = "" if isinstance(attempt.value, CONTAINERS) else _cell(attempt.value)
            key = value, place_name(run, attempt.op, attempt.where), attempt_text(self._explanation, attempt)
            groups.setdefault(key, []).append(attempt)
        entries = []
        shown = list(groups.items())[:_MOST_ATTEMPTS]
        for (value, place, text), group in shown:
            cases = dict.fromkeys(each.case for each in group if each.case is not None and not each.variant)
            if cases and len(self._runs) > 1:
                names = (name_of(self._explanation, case) for case in cases)
                text += f" (in {listing(names, len(cases), most=2)})"
            entries.append(_Cells(value, place, text, group[0].case, group[0].op, group[0].by))
        if entries and heading:
            yield WhyRow([])
            yield WhyRow([(heading, "bold")])
        yield from self._table(entries)
        if rest := len(attempts) - sum(len(group) for _, group in shown):
            yield WhyRow([(f"  and {rest:,} more; {self._advice.more_attempts}", "dim")])

    def _table(self, entries: Sequence[_Cells]) -> Iterator[WhyRow]:
        widths = [max((cells(str(entry[column])) for entry in entries), default=0) for column in (0, 1)]
        for entry in entries:
            line: Line = [("  ", "")]
            for text, role, width in zip((entry.value, entry.place), ("changed", "dim"), widths, strict=True):
                if width:
                    line += [(text, role), (" " * (width - cells(text) + 2), "")]
            yield WhyRow([*line, (entry.text, "")], entry.case, entry.by or entry.op)
            if entry.case is not None:
                yield from self._findings(entry.case, (entry.op, entry.by))

    def _findings(self, case: int, ops: Sequence[int | None]) -> Iterator[WhyRow]:
        """Show the findings on some steps. Notes are left out where there is a warning or an error."""
        run, numbers = self._runs[case], set(filter(None, ops))
        if not numbers:
            return
        found = [each for each in run.findings if each.op in numbers or not numbers.isdisjoint(each.consequences)]
        found = [each for each in found if each.rule not in _SAID_ALREADY]
        for finding in [each for each in found if each.is_alarm] or found:
            if finding.message not in self._shown:
                self._shown.add(finding.message)
                head = f"    {finding.severity}[{finding.rule}]", f"{finding.severity} bold"
                yield WhyRow([head, (f" {finding.message}", "")], case, finding.op)

    def _gaps(self) -> Iterator[WhyRow]:
        """Say what has no result, and what was not searched."""
        explanation = self._explanation
        already_explained = {attempt.case for attempt in explanation.attempts if attempt.reason == "failed"}
        failures = {}
        for case, run in enumerate(self._runs):
            if run.failed_op and case not in already_explained:
                failures[op_place(run, run.failed_op)] = case, run.failed_op
        for place, (case, op) in list(failures.items())[:3]:
            name = name_of(explanation, case) or "The document"
            what = f"{name} has no result" if result_of(self._runs[case]) is ABSENT else "A message is rejected"
            yield WhyRow([(f"{what}, because {place} {fate_of(self._runs[case])}.", "error")], case, op)
            yield from self._findings(case, [op])
        for problem in explanation.problems[:3]:
            place = place_of(problem.where)
            yield WhyRow([(problem.message, "error"), (f" ({place})" if place else "", "dim")])
        for what, reason in explanation.not_examined[:3]:
            yield WhyRow([(f"Not searched: {what}: {reason}", "dim")])
        if len(explanation.not_examined) > 3:
            yield WhyRow([(f"Not searched: {len(explanation.not_examined) - 3} more.", "dim")])
