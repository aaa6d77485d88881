"""A file of Flux or Argo CD, alone or after the objects that its targets select from."""

from itertools import product

from jpdebug.case.case import items_of
from jpdebug.case.request import Loaded
from jpdebug.forms.patch_file import is_same_object
from jpdebug.forms.signs import is_pasted, mentions_gitops, other_command
from jpdebug.forms.table import Given
from jpdebug.model.values import ABSENT, at
from jpdebug.repository.builder import load_gitops
from jpdebug.repository.gitops import settings_in
from jpdebug.text.embedding import unfenced
from jpdebug.text.parsed import Parsed

_ORIGIN_MEMBERS = ("sourceRef", "chart", "chartRef", "destination")


def read(given: Given) -> Loaded | None:
    """Build what the file deploys. Return None if it is a command, or a patch like any other."""
    source = unfenced(given.last, is_patch=True)
    if is_pasted(source) or other_command(source) is not None:
        return None
    parsed = Parsed(source, spans_wanted=True)
    documents = [number for number, value in enumerate(parsed.values) if settings_in(value)]
    if not documents:
        return None
    if not given.patches:
        return load_gitops(parsed, documents, given.request, None)
    if _is_merge_patch(parsed, given):
        return None
    return load_gitops(parsed, documents, given.request, given.first)


def _is_merge_patch(parsed: Parsed, given: Given) -> bool:
    """Tell whether the file is to be merged into the first input, such as another of Flux's or Argo CD's objects."""
    request = given.request
    if request.type in ("merge", "strategic"):
        return True
    if not mentions_gitops(given.first):
        return False
    if not parsed.source.mentions("target"):
        return True
    if request.patch_at or request.type:
        return False
    objects = [item for value in given.document.values for item in items_of(value)]
    for value, other in product(parsed.values, objects):
        # A whole one may be among the objects that it deploys, and only a whole one says where they come from.
        is_whole = any(at(value, "spec", key) is not ABSENT for key in _ORIGIN_MEMBERS)
        if is_same_object(value, other) and (len(objects) == 1 or not is_whole):
            return True
    return False
