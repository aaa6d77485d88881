"""The rows of the op list."""

from jpdebug.view.lines import Line, fit, width_of
from jpdebug.view.narration import squeezed, status_of, summary, written
from jpdebug.view.verdicts import SIGNS
from jpdebug.view.viewer import Viewer

OP_LEGEND = (
    (">", "accent", "the current op"),
    ("✗ ! ·", "warning", "an error, a warning, a note"),
    ("^", "shifted", "a cause of the current op's finding"),
    ("↕5", "shifted", "the op shifts 5 elements"),
    ("▾ ▸", "dim", "a stage, open or folded; built means that kustomize made the change itself"),
    ("●", "error", "a breakpoint"),
    ("x", "dim", "skipped, or dropped or tolerated by the controller"),
)


def op_line(viewer: Viewer, number: int, width: int) -> Line:
    as_written = viewer.is_veiled
    run, digits = viewer.run, len(str(viewer.last_step))
    is_struck = not as_written and (number in run.struck or number in run.timeline.skipped)
    findings = [] if as_written else viewer.by_op.get(number, [])
    causes = () if as_written else (n for f in viewer.by_op.get(viewer.step, ()) for n in f.caused_by)
    sign = (" ", "")
    if findings and findings[0].is_alarm:
        sign = SIGNS[findings[0].severity or "note"], f"{findings[0].severity} bold"
    elif number in causes:
        sign = "^", "shifted bold"
    elif is_struck or findings:
        sign = ("x", "dim") if is_struck else (SIGNS["note"], "note")
    lead = ("●", "error") if number in viewer.breakpoints else (">" if number == viewer.step else " ", "accent bold")
    line: Line = [lead, sign, (f" {number:>{digits}} ", "dim")]
    if number == 0:
        return fit([*line, ("original", "dim")], width)
    op, step = run.timeline.ops[number - 1], run.timeline.step(number)
    told = written(op, full=True) if as_written else summary(op, step, hide=run.case.hides_secrets)
    if width < 30 or as_written:
        told[0] = told[0][0].rstrip() + " ", told[0][1]
    if as_written:
        return fit([*line, *told], width)
    status, told = status_of(run, number), squeezed(told, width - width_of(line))
    if is_struck:
        word = (
            "tolerated"
            if not run.case.source.has_written_ops and status == "applied"
            else "dropped"
            if number in run.struck
            else "skipped"
        )
        return fit([*line, *((text, "dim strike") for text, _ in told)], width, [(f" {word}", "dim")])
    if status == "not run":
        return fit(
            [*line, *((text, "dim") for text, _ in told)],
            width,
            [(" …" if run.timeline.is_partial else " not run", "dim")],
        )
    shifts = sum(len(shift.indexes) for shift in step.shifts) if step else 0
    tail = f" shifts {shifts:,}" if width >= 44 else f" ↕{shifts:,}"
    has_room = width >= 30 or width_of([*line, *told]) + len(tail) <= width  # the element's name matters more
    return fit([*line, *told], width, [(tail, "shifted")] if shifts and has_room else None)
