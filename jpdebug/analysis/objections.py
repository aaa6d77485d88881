"""Why an edit to a shared patch may not be written. Every way of saving a patch asks here.

An object that did not ask for an edit must be left as it is, and a user of the file that cannot be examined objects.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from jpdebug.analysis.repair import repair
from jpdebug.analysis.run import Run, with_texts_rewritten
from jpdebug.inputs.case import Case
from jpdebug.inputs.choices import Choice
from jpdebug.inputs.kustomize.build import NotExamined
from jpdebug.inputs.kustomize.users import User
from jpdebug.model.errors import InputError
from jpdebug.model.values import ABSENT, Json, equal
from jpdebug.text.patch import Patch
from jpdebug.text.saving import file_id


class Place(NamedTuple):
    """Where a patch's text is. It is the same for every build that reads it."""

    file: object
    within: object


def place_of_patch(patch: Patch) -> Place:
    source, embedding = patch.source, patch.source.embedding
    file = file_id(source.file.path) if source.file.path else source.name
    return Place(file, embedding and (embedding.path or embedding.start))


def objections(
    edits: Mapping[Place, Patch],
    users: Iterable[User],
    has_asked: Callable[[Choice, Place], bool],
    edited: Case | None = None,
) -> Iterator[tuple[Place, str]]:
    """Yield each edit that must not be written, with the reason.

    `edited` is the case in which the edits were made, if that is no build. A build may have its document as an object.
    """
    for user in users:
        places = [place for place in edits if place.file in user.files]
        try:
            loaded = user.read()
            has_asker = any(has_asked(choice, place) for choice in loaded.choices for place in places)
            if not has_asker and any(finding.rule == "build-fails" for finding in loaded.findings):
                raise InputError("its build fails, so what the patch reaches there is unknown")
        except InputError as error:
            reason = error.reason if isinstance(error, NotExamined) else str(error)
            yield from ((place, f"{user.name} uses the patch too, and is not examined: {reason}") for place in places)
            continue
        for choice in loaded.patched:
            if unasked := {place: edits[place] for place in places if not has_asked(choice, place)}:
                yield from _objections_of(choice.open(), unasked, edited)


def _objections_of(case: Case, edits: Mapping[Place, Patch], edited: Case | None) -> Iterator[tuple[Place, str]]:
    """The edits are tried one by one and then together, since only some of them may be written in the end."""
    met = [place for place in edits if place in map(place_of_patch, case.patches)]
    trials = [[place] for place in met]
    if len(met) > 1:
        trials.append(met)
    for places in trials:
        revised = {
            patch: patch.revised(edits[place].source.text)
            for patch in case.patches
            if (place := place_of_patch(patch)) in places
        }
        if harm := _harm(case, revised, edited):
            yield from ((place, f"the edit {harm} {case.title}, which the patch also reaches") for place in places)


def _harm(case: Case, revised: dict[Patch, Patch], edited: Case | None) -> str | None:
    before, after = Run(case).timeline.result, Run(case.with_revised(revised)).timeline.result
    is_document = has_asked = False
    if edited and equal(case.document, edited.document):
        is_document, has_asked = True, _lead_up(case, revised) == _lead_up(edited, revised)
    if before is ABSENT:
        return None if has_asked or _needs(case, revised, after) else "may not suit"
    if after is ABSENT:
        return "would break"
    # What a merge patch does was only observed, so a run does not show what another text would do.
    is_observed = any(stage.type != "json" and stage.patch in revised for stage in case.stages)
    if equal(before, after) and not is_observed:
        return None
    if has_asked or (is_document and _needs(case, revised, after)):
        return None
    return "would change"


def _lead_up(case: Case, revised: dict[Patch, Patch]) -> list[Place | None]:
    """The patches that a document meets, up to the last one that is revised. None stands for any other step."""
    wanted = set(map(place_of_patch, revised))
    places = [place_of_patch(stage.patch) if stage.patch else None for stage in case.stages]
    while places and places[-1] not in wanted:
        places.pop()
    return places


def _needs(case: Case, revised: dict[Patch, Patch], result: Json) -> bool:
    """Whether the object's own fixes come to the same result, or to the same texts."""
    repaired = repair(case)
    if not repaired.made:
        return False
    if result is not ABSENT and equal(Run(repaired.case).timeline.result, result):
        return True
    try:
        fixed = dict(zip(case.patches, with_texts_rewritten(repaired.case).patches, strict=True))
    except InputError:
        return False
    return all(fixed[old].source.text == new.source.text for old, new in revised.items())
