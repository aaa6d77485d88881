"""What the page of a run and the page of a lesson share: the viewer, finding cards, step sections and the footer."""

from collections.abc import Sequence
from copy import copy

from jpdebug.analysis.run import Run
from jpdebug.model.finding import Finding, in_order
from jpdebug.model.values import Json
from jpdebug.model.words import count
from jpdebug.report.page.branches import Branches
from jpdebug.report.page.markup import folded, left_out, prose, spans, tag, text
from jpdebug.session import Session
from jpdebug.view.findings import finding_lines
from jpdebug.view.lines import Line
from jpdebug.view.op_list import OP_LEGEND
from jpdebug.view.outline import LEGEND
from jpdebug.view.viewer import Prepared, Viewer

_MOST_FINDINGS = 8
_SIGNS_ONLY_IN_THE_APP = ("◉", ">", "●", "▾ ▸", "↕5")
_STEP_KEYS = (("← →", "go to the step before or after; so does a swipe"), ("◐", "switches between light and dark"))
RUN_KEYS = (*_STEP_KEYS, ("}", "goes to the next error or warning"))
LESSON_KEYS = (*_STEP_KEYS, ("A to I", "choose an answer"))


def viewer_of(run: Run, findings: Sequence[Finding]) -> Viewer:
    """Return a viewer on a run, which shows only these findings."""
    run = copy(run)
    run.findings = list(findings)
    session = Session.of_run(run)
    viewer = Viewer(session)
    viewer.adopt(Prepared(session, run.findings, {}))
    return viewer


def finding_cards(
    run: Run | None, findings: Sequence[Finding], most: int = _MOST_FINDINGS, *, repeats_op: bool = True
) -> str:
    """Draw a card for each of the first findings, errors and warnings before notes, and count the rest."""
    cards = []
    for finding in sorted(in_order(findings), key=lambda finding: not finding.is_alarm)[:most]:
        first, *rest = finding_lines(run, finding, repeats_op=repeats_op)
        details = (prose([line], "fix" if finding.fix and line is rest[-1] else "code") for line in rest)
        cards.append(tag("div", f"finding is-{finding.severity}", prose([first]), *details))
    more = len(findings) - len(cards)
    return "".join(cards) + (left_out(count(more, "more finding")) if more else "")


def step_section(name: str, title: str, heading: Line, *content: str, classes: str = "", causes: str = "") -> str:
    """Wrap one step's content in a section, under a heading that links to it."""
    own_link = tag("a", "number", text(title), href=f"#{name}", title="The link to this step")
    top = tag("h2", "", own_link, tag("span", "code", spans(heading)))
    return tag("section", f"step {classes}", top, *content, id=name, data_title=title, data_causes=causes) + "\n"


def carried_data(title: str, payload: Json, branches: Branches) -> str:
    """Show all of a page's data, so that nobody shares more than they can see. Call it first: steps reuse its rows."""
    return tag("div", "panel carried body", branches.whole(text(title), payload))


def footer(remarks: Sequence[str], keys: Sequence[tuple[str, str]], carried: str, branches: Branches) -> str:
    """Return the footer. Call it last, since it holds the template of every row that unfolds."""
    signs = [("▸", "dim", "a row that unfolds when you click it"), *LEGEND]
    if keys is RUN_KEYS:
        signs += OP_LEGEND
    rows = [(key, "", meaning) for key, meaning in keys]
    rows += [sign for sign in signs if sign[0] not in _SIGNS_ONLY_IN_THE_APP]
    table = [tag("dt", role, text(sign)) + tag("dd", "", text(meaning)) for sign, role, meaning in rows]
    parts = [prose([[(remark, "")] for remark in remarks]), folded("Keys and signs", tag("dl", "", *table)), carried]
    return "".join(parts) + branches.templates()
