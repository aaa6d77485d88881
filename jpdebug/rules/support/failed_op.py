"""The ops that failed: which are worth reporting, and the ways in which rules answer for one."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from jpdebug.elements.tracker import is_destination
from jpdebug.engine.draft import find
from jpdebug.engine.step import Step
from jpdebug.engine.syntax import says_plainly
from jpdebug.model import pointer
from jpdebug.model.effect import Failure, Identity
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.values import CONTAINERS, Json
from jpdebug.model.words import names_along, op_numbers, short
from jpdebug.rules.support.evidence import Evidence, StepEffect

Tokens = Sequence[str | int]


class FailedOp:
    """An op that failed, with the means to word a diagnosis and its fix."""

    def __init__(self, evidence: Evidence, step: Step, failure: Failure) -> None:
        self.evidence = evidence
        self.step = step
        self.op = step.op
        self.kind = step.kind
        self.section = evidence.section_of(step)
        self.document = evidence.before(step)
        """As the op found it."""
        if isinstance(failure.node, CONTAINERS) and step.kind != "move":  # Later ops may have written to that node.
            failure = failure._replace(node=find(self.document, failure.identity)[1])
        self.failure = failure
        self.pointer = step.op.text(failure.member) or ""
        """The pointer that failed: `path`, or `from`."""
        self.tokens = pointer.split(self.pointer)

    @property
    def creates(self) -> bool:
        """Tell whether the pointer's last token may name something new."""
        return is_destination(self.kind, self.failure.member)

    @property
    def blocked_at(self) -> str:
        """Name the first place along the pointer that is not there."""
        return self.place((*self.failure.path, *self.failure.rest[:1]))

    def place(self, path: Tokens) -> str:
        """Describe a path for a message, with the names of the elements along it."""
        return short(path, names_along(self.document, path))

    def last_write(self, identity: Identity) -> StepEffect | None:
        """Return the latest effect before this op that wrote or removed this node or one above it."""
        return self.evidence.last_write(identity, self.step.number)

    def finding(self, cause: str, fix: Fix | None = None, caused_by: Sequence[int] = (), variant: str = "") -> Finding:
        """Return a finding that says why the op fails."""
        return Finding(
            self.step.number, f"op {self.step.number} fails: {cause}", fix=fix, caused_by=caused_by, variant=variant
        )

    def replace_with(self, advice: str, *raws: Json, is_safe: bool = False) -> Fix:
        """Return a fix that puts other ops in this one's place."""
        return Fix(advice, {self.step.number: list(raws)}, is_safe)

    def repointed(self, tokens: Tokens) -> Json:
        """Return the op with another pointer in place of the one that failed."""
        return self.op.changed(self.failure.member, pointer.join(tokens))

    def first_that_works(self, candidates: Iterable[Tokens]) -> Tokens | None:
        """Return the first of some other pointers with which the op applies."""
        for tokens in candidates:
            if self.evidence.replays({self.step.number: [self.repointed(tokens)]}):
                return tokens
        return None

    def repoint(self, tokens: Tokens | None, assumption: str = "If that is the place") -> Fix | None:
        """Return a fix that guesses at another pointer."""
        if tokens is None:
            return None
        written = pointer.join(tokens) or 'the empty pointer ""'
        return self.replace_with(f"{assumption}, write {written}.", self.repointed(tokens))

    def respell(self, tokens: Tokens) -> Fix:
        """Return a fix that only corrects how the pointer is written."""
        return self.replace_with(f"Write {pointer.join(tokens)}.", self.repointed(tokens), is_safe=self.is_as_written)

    @property
    def is_as_written(self) -> bool:
        """Tell whether this is the op that was written, and not a guess at what a malformed one meant."""
        written = self.evidence.timeline.ops[self.step.number - 1]
        return written is self.op or says_plainly(written.raw, self.op.raw)

    def drop(self, assumption: str) -> Fix:
        """Return a fix that deletes the op."""
        return self.replace_with(f"{assumption}, delete this op.")


LoosePath = tuple[str, ...]


def own_failures(evidence: Evidence) -> Iterator[FailedOp]:
    """Yield the ops that fail, except those that may fail only because an earlier one did."""
    undone = _UndoneWork()
    for step in evidence.timeline.failures:
        assert step.failure
        failed = FailedOp(evidence, step, step.failure)
        if evidence.case.source.has_messages:  # A client rejects each such message, whatever the cause.
            yield failed
            continue
        if step.failure.kind in ("malformed", "unknown") or not undone.explains(failed):
            yield failed
        if evidence.timeline.steps[step.number - 1] is step:
            undone.add(step)


class _UndoneWork:
    """What the failed ops so far would have done."""

    def __init__(self) -> None:
        self._unwritten: set[LoosePath] = set()
        self._unshifted: dict[LoosePath, int] = {}
        """For each array that a failed op would have resized, the lowest index that it would have changed."""
        self._missing: Counter[LoosePath] = Counter()
        """For each array, how many elements it would have gained."""

    def add(self, step: Step) -> None:
        target = _loose_path(step, "path")
        if step.kind == "test" or not target:
            return
        array, last = target[:-1], target[-1]
        index = sys.maxsize if last == "-" else _index(last)
        if step.kind != "replace" and index is not None:
            self._unshifted[array] = min(index, self._unshifted.get(array, index))
            if step.kind != "remove":
                self._missing[array] += 1
        if step.kind != "remove" and last != "-":
            self._unwritten.add(target)

    def explains(self, failed: FailedOp) -> bool:
        """Tell whether an op might have applied if that work had been done."""
        failure = failed.failure
        place = _loose_path(failed.step, failure.member)
        for depth, token in enumerate(place):
            if place[: depth + 1] in self._unwritten:
                return True
            array, index = place[:depth], _index(token)
            if array not in self._unshifted or index is None:
                continue
            if failure.kind == "past-end" and depth == len(failure.path):
                length = len(failure.node) + self._missing[array]
                if index < length or (failed.creates and index == length):
                    return True
            elif index >= self._unshifted[array]:
                return True
        return False


def _loose_path(step: Step, member: str) -> LoosePath:
    """Split an op's pointer loosely, since the pointer may be what is wrong."""
    return tuple(filter(None, (step.op.text(member) or "").replace(".", "/").split("/")))


def _index(token: str) -> int | None:
    """Read an index as loosely, and so with any leading zeros."""
    return pointer.parse_index(token.lstrip("0") or "0")


def gathered(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    """Join the findings of ops that are malformed in the same way, as all are in a patch from another tool."""
    alike: dict[object, list[Finding]] = {}
    for finding in findings:
        key: object = id(finding)
        if finding.rule == "malformed-op" and finding.op and finding.fix:
            stage = evidence.timeline.section_of(finding.op).stage
            key = finding.variant, finding.fix.is_safe, stage.message
        alike.setdefault(key, []).append(finding)
    result = []
    for first, *others in alike.values():
        if others and first.fix:
            edits = {n: raws for each in (first, *others) if each.fix for n, raws in each.fix.edits.items()}
            first = first._replace(fix=first.fix._replace(edits=edits))
            first = first.with_sentence(f"The same goes for {op_numbers([other.op or 0 for other in others])}.")
        result.append(first)
    return result
