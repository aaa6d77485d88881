"""What became of a write, in the clauses that `why` and `diff` share."""

from jpdebug.analysis.run import Run, result_of
from jpdebug.analysis.why.explanation import Attempt, Explanation
from jpdebug.analysis.why.places import op_location
from jpdebug.elements.keys import named_path
from jpdebug.model.effect import REMOVED
from jpdebug.model.objects import object_name
from jpdebug.model.operation import Location, place_of
from jpdebug.model.values import ABSENT, CONTAINERS, Path, at
from jpdebug.model.words import show
from jpdebug.stages.merge_ops import NULL_DELETES
from jpdebug.stages.merge_origin import MergeOrigin
from jpdebug.view.narration import sentence

VALUE_WIDTH = 40


def place_name(run: Run | None, op: int | None, where: Location) -> str:
    """Name a line. A step that has none goes by its stage."""
    if where.file and where.line:
        return place_of(where)
    if not (run and op):
        return where.file or ""
    stage = run.timeline.section_of(op).stage
    return stage.name if stage.type == "transformer" and stage.name else f"op {op}"


def op_place(run: Run, op: int) -> str:
    """Name an op by its line, and also by its number if it shares the line with another."""
    where, section = op_location(run, op), run.timeline.section_of(op)
    place = place_name(run, op, where)
    neighbours = [op_location(run, other) for other in (op - 1, op + 1) if other in section.numbers]
    shares_line = where.file and where.line and where in neighbours
    if shares_line and section.stage.type == "json":
        return f"{place} (op {op})"
    return place


def name_of(explanation: Explanation, case: int) -> str:
    """Name an object, with its folder or its channel if other runs have the same name."""
    run = explanation.runs[case]
    name = object_name(result_of(run)) or object_name(run.timeline.original) or ""
    if len(explanation.runs) > 1 and not name:
        return run.case.title
    titles = (other.case.title for other in explanation.runs if other is not run)
    has_twin = name and any(title == name or title.startswith(f"{name} ") for title in titles)
    return run.case.title if has_twin else name


def removal(run: Run, op: int, lost: Path = ()) -> str:
    """Say how an op took something away. `lost` is where that was, if the sentence has named the place."""
    step = run.timeline.steps[op - 1]
    origin = step.op.origin
    if isinstance(origin, MergeOrigin) and origin.reasons[step.op.position] == NULL_DELETES:
        return "sets a member to null, and in a merge patch that deletes it"
    if step.kind == "move" or step.target is None:
        return sentence(step)
    if not step.target.path:
        return "deletes the whole object" if step.target.new in (None, ABSENT) else "replaces the whole document"
    path = named_path(run.timeline.after(op - 1), step.target.path)
    if step.target.kind == REMOVED:
        return "removes it" if step.target.path == lost else f"removes {path}"
    if isinstance(step.target.old, list):
        return "replaces the list" if step.target.path == lost[:-1] else f"replaces the list at {path}"
    return f"replaces all of {path}" if isinstance(step.target.old, CONTAINERS) else f"replaces {path}"


def fate_of(run: Run) -> str:
    return "has an outcome that is unknown" if run.outcome == "unknown" else "fails"


def _writing(run: Run, attempt: Attempt) -> str:
    """Say what a line writes. A plain value in a list goes by the list, since its index says nothing."""
    verb = "has" if attempt.op == 0 else "sets"
    if not attempt.subject:
        return f"{verb} it"
    document, path = run.timeline.after(attempt.subject[0]), attempt.subject[1]
    if path and isinstance(path[-1], int) and not isinstance(at(document, *path), CONTAINERS):
        return f"{'has' if attempt.op == 0 else 'puts'} it in {named_path(document, path[:-1])}"
    return f"{verb} {named_path(document, path)}"


def attempt_text(explanation: Explanation, attempt: Attempt) -> str:
    """Say what became of an attempt, in a clause that follows its place."""
    if attempt.clause:
        is_apart = attempt.entry and attempt.entry != attempt.where
        return f"{attempt.clause} (see {place_of(attempt.entry)})" if is_apart else attempt.clause
    assert attempt.case is not None
    run = explanation.runs[attempt.case]
    path = named_path(run.timeline.after(attempt.subject[0]), attempt.subject[1]) if attempt.subject else "it"
    if attempt.reason == "elsewhere" or attempt.variant:
        return {
            "": f"sets {path} instead",
            "moved": f"moves it to {path}",
            "other-case": f"sets {path}, which differs in upper and lower case",
            "other-object": f"sets it in {name_of(explanation, attempt.case)} instead",
            "other-removed": f"removes another item, {path}",
            "not-merged": "has no effect, because the merge does not take this line",
            "null": "sets it to null, which in a merge patch deletes it and never stores a null",
            "left-out": "leaves it out, and a merge keeps what a patch leaves out",
        }[attempt.variant]
    start = _writing(run, attempt)
    if attempt.by is None:
        if attempt.op and attempt.op == run.failed_op:
            return fate_of(run)
        if run.outcome == "unknown":
            return f"{start}, but the result is unknown"
        is_rejected = result_of(run) is not ABSENT
        return "fails, so its message is rejected" if is_rejected else f"{start}, but there is no result"
    is_on_same_line = op_location(run, attempt.by) == attempt.where
    blamed = f"op {attempt.by}" if is_on_same_line else op_place(run, attempt.by)
    if attempt.reason == "overwritten":
        return f"{start}, but {blamed} overwrites it with {show(attempt.successor, VALUE_WIDTH)}"
    if attempt.reason == "removed":
        is_in_place = attempt.subject and attempt.subject[0] == attempt.by - 1
        lost = attempt.subject[1] if attempt.subject and is_in_place else ()
        return f"{start}, but it is lost when {blamed} {removal(run, attempt.by, lost)}"
    if result_of(run) is not ABSENT:
        return f"is rejected with its message, because {blamed} fails"
    if attempt.subject:
        return f"{start}, but there is no result, because {blamed} {fate_of(run)}"
    return f"is not reached, because {blamed} {fate_of(run)}"
