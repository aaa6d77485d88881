"""The ops that failed: which are worth reporting, and the ways in which rules answer for one."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from jpdebug.engine.draft import find
from jpdebug.engine.step import Step
from jpdebug.engine.syntax import says_plainly
from jpdebug.model import pointer
from jpdebug.model.effect import Failure, Identity
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.values import CONTAINERS, Json
from jpdebug.model.words import names_along, op_numbers, short
from jpdebug.rules.support.evidence import Change, Evidence

Tokens = Sequence[str | int]


class FailedOp:
    def __init__(self, evidence: Evidence, step: Step, failure: Failure) -> None:
        self.evidence = evidence
        self.step = step
        self.op = step.op
        self.kind = step.kind
        self.document = evidence.before(step)
        """As the op found it."""
        is_live = isinstance(failure.node, CONTAINERS) and step.kind != "move"  # later ops have written to it
        self.failure = failure._replace(node=find(self.document, failure.identity)[1]) if is_live else failure
        self.pointer = step.op.text(failure.member) or ""
        """The pointer that failed: `path`, or `from`."""
        self.tokens = pointer.split(self.pointer)

    @property
    def creates(self) -> bool:
        """Whether the pointer's last token may name something new."""
        return self.failure.member == "path" and self.kind in ("add", "move", "copy")

    @property
    def blocked_at(self) -> str:
        """The first place along the pointer that is not there."""
        return self.place((*self.failure.path, *self.failure.rest[:1]))

    def place(self, path: Tokens) -> str:
        return short(path, names_along(self.document, path))

    def last_cut(self, identity: Identity) -> Change | None:
        return self.evidence.last_cut(identity, self.step.number)

    def finding(self, cause: str, fix: Fix | None = None, caused_by: Sequence[int] = (), variant: str = "") -> Finding:
        return Finding(
            self.step.number, f"op {self.step.number} fails: {cause}", fix=fix, caused_by=caused_by, variant=variant
        )

    def replace_with(self, advice: str, *raws: Json, is_safe: bool = False) -> Fix:
        return Fix(advice, {self.step.number: list(raws)}, is_safe)

    def repointed(self, tokens: Tokens) -> Json:
        return self.op.changed(self.failure.member, pointer.join(tokens))

    def first_that_works(self, candidates: Iterable[Tokens]) -> Tokens | None:
        """The first of some other pointers with which the op applies."""
        edits = ((tokens, {self.step.number: [self.repointed(tokens)]}) for tokens in candidates)
        return next((tokens for tokens, edit in edits if self.evidence.replays(edit)), None)

    def repoint(self, tokens: Tokens | None, assumption: str = "If that is the place") -> Fix | None:
        if tokens is None:
            return None
        written = pointer.join(tokens) or 'the empty pointer ""'
        return self.replace_with(f"{assumption}, write {written}.", self.repointed(tokens))

    def respell(self, tokens: Tokens) -> Fix:
        return self.replace_with(f"Write {pointer.join(tokens)}.", self.repointed(tokens), is_safe=self.is_plain)

    @property
    def is_plain(self) -> bool:
        """False where the op itself is only a reading of a malformed one."""
        written = self.evidence.timeline.ops[self.step.number - 1]
        return written is self.op or says_plainly(written.raw, self.op.raw)

    def drop(self, assumption: str) -> Fix:
        return self.replace_with(f"{assumption}, drop this op.")


Place = tuple[str, ...]


def own_failures(evidence: Evidence) -> Iterator[FailedOp]:
    """Leaves out an op that may fail only because an earlier one did."""
    unwritten: set[Place] = set()
    unshifted: dict[Place, int] = {}
    """For each array that a failed op would have resized, the lowest index that it would have changed."""
    missing: Counter[Place] = Counter()
    for step in evidence.timeline.failures:
        assert step.failure
        failed, place = FailedOp(evidence, step, step.failure), _place(step, step.failure.member)
        if evidence.case.source.has_messages:  # each is a message that a client rejected
            yield failed
            continue
        is_own = unwritten.isdisjoint(place[:depth] for depth in range(1, len(place) + 1))
        for depth, token in enumerate(place):
            array, is_beyond = place[:depth], step.failure.kind == "past-end" and depth == len(step.failure.path)
            if array in unshifted and token.isdigit():
                would_exist = is_beyond and int(token) < len(failed.failure.node) + missing[array] + failed.creates
                is_own = is_own and not (would_exist or (not is_beyond and int(token) >= unshifted[array]))
        if is_own or step.failure.kind in ("malformed", "unknown"):
            yield failed
        target = _place(step, "path")
        if evidence.timeline.steps[step.number - 1] is not step or step.kind == "test" or not target:
            continue
        if step.kind != "replace" and (target[-1].isdigit() or target[-1] == "-"):
            index = int(target[-1]) if target[-1].isdigit() else sys.maxsize
            unshifted[target[:-1]] = min(index, unshifted.get(target[:-1], index))
            missing[target[:-1]] += step.kind != "remove"
        if step.kind != "remove" and target[-1] != "-":
            unwritten.add(target)


def _place(step: Step, member: str) -> Place:
    """Loosely, since the pointer may be what is wrong."""
    return tuple(filter(None, (step.op.text(member) or "").replace(".", "/").split("/")))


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
