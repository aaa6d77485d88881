"""The check that saving a session's edits harms no other object that uses the same files."""

import os
from collections.abc import Sequence

from jpdebug.analysis.fix.users import User, id_of_patch, objections, users_of, whole_build
from jpdebug.case.case import Case
from jpdebug.model.errors import InputError
from jpdebug.repository.builder import Builder
from jpdebug.session import Inputs, Session
from jpdebug.text.files import file_id


class SharedPatchError(InputError):
    """An edit would, or might, reach an object that the user was not looking at."""


def save_unless_shared(session: Session) -> list[str]:
    """Write all the edited patches or none, and return their names."""
    refuse_if_shared(session)
    return session.save_even_if_shared()


def refuse_if_shared(session: Session) -> None:
    """Raise SharedPatchError if the edits would harm another user of their files. This may build many folders."""
    inputs, own, case = session.inputs, session.choice, session.case
    # A new entry selects only this object.
    edits = [(now, then) for now, then in session.unsaved if not now.source.is_addition]
    paths = [path for now, _ in edits if (path := now.source.file.path)]
    if not (inputs and own and paths):
        return
    places = {id_of_patch(then): now for now, then in edits}
    edited = None if case.source.is_observed else case
    users = _users(paths, inputs, case)
    found = objections(places, users, Builder(inputs.load), lambda choice, _: choice.place == own.place, edited)
    for _, reason in found:
        raise SharedPatchError(f"{reason}; nothing was written")


def _users(paths: Sequence[str], inputs: Inputs, case: Case) -> list[User]:
    """List the builds that read some files: the case's own, those that were opened with it, and any others."""
    request, ids = inputs.request, set(map(file_id, paths))
    users, known = [], []
    if case.source.is_observed:
        whole = request._replace(select=None, patch_at=None, expect=None, was=None, since=None)
        users.append(User("this build", ids, whole))
        known.append(case.source.files)
    sharers = inputs.sharers([os.path.realpath(path) for path in paths]) if inputs.sharers else ()
    for name in sharers:
        if name not in request.inputs:
            users.append(User(os.path.dirname(name) or ".", ids, whole_build(name, request)))
            known.append([name, *paths])
    return users + users_of(paths, request, known)
