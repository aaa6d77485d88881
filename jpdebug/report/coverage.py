"""What a check did not look at. jpdebug cannot know that a patch is right, so it never says so."""

from jpdebug.analysis.run import Run
from jpdebug.inputs.schemas import crd_schema, general_schemas
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, is_kubernetes_object
from jpdebug.model.words import listing
from jpdebug.view.lines import Line


def not_checked(run: Run) -> list[Line]:
    """Name what could still be wrong with a patch that applies."""
    case, result = run.case, run.result
    if result is ABSENT or run.account or case.source.has_messages or not run.timeline.ops:
        return []
    gaps = []
    if case.expect is ABSENT:
        gaps.append("whether this is the result that you meant (--expect)")
    if is_kubernetes_object(result):
        if not (shape_of(result) or crd_schema(case.schemas, result) or general_schemas(case.schemas)):
            gaps.append("the schema of this kind (--schema)")
        gaps += ["admission webhooks", "immutable fields"]
    else:
        gaps.append("the server or library that will apply the patch")
    return [[(f"Not checked: {listing(gaps)}.", "dim")]]
