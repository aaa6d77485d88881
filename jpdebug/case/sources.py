"""Where a case came from: files, a build, a capture or a controller.

Callers ask what a source can do, never which class it is. The base class answers for plain files, and each other source
overrides only what differs. A build's source is in `kustomize/`, and a growing capture's in `forms/channels.py`.
"""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from jpdebug.engine.stage import Stage
from jpdebug.model.errors import InputError
from jpdebug.model.operation import Location, Operation
from jpdebug.model.values import Json, Path
from jpdebug.text.patch import Patch

if TYPE_CHECKING:
    from jpdebug.case.case import Case


class DriftQuestion(NamedTuple):
    """Does a controller take the case's document, which is the actual object, for the desired one?"""

    desired: Json
    ignore: Sequence[str] = ()
    exact: bool = False
    exact_metadata: bool = False
    schema: Json = None
    pruned: Sequence[str] = ()


class CaseSource:
    """A document and patches that were given as they are."""

    has_written_ops = True
    """Somebody wrote the ops, so they can be skipped, fixed and shrunk."""
    takes_new_ops = True
    """Pointing at a node can add an op."""
    takes_type = True
    """The user, and no other tool, decides which type a patch is."""
    is_observed = False
    """Some stages were only seen to happen, so the case must be `rebuilt` after an edit or a skip."""
    has_messages = False
    """Each stage is a message. One that fails is rejected whole, and the next one still runs."""
    overrides_lists = False
    """Replacing a list is the usual way to change it, as in an overlay."""
    is_made_up = False
    """The document is a stand-in, so nothing may be said that rests on its values."""
    can_grow = False
    """More messages may arrive while the case is open."""
    moot_rules: Collection[str] = ()
    """The rules whose advice does not hold for patches that come this way."""
    controller: str | None = None
    """The system that handles the patch, as --via names it."""
    drift: DriftQuestion | None = None
    """What the controller is asked, where it makes the ops itself."""
    followed_file: str | None = None
    """The file from which new messages come."""

    @property
    def files(self) -> Sequence[str]:
        """List the files that the stages depend on, beside those of the document and the patches."""
        return ()

    @property
    def may_be_live(self) -> bool:
        """Tell whether the patches may go, as they are, to an object that an API server has stored."""
        return not (self.is_observed or self.has_messages or self.is_made_up or self.controller or self.drift)

    @property
    def copied_secrets(self) -> Collection[str]:
        """List the values of other objects' Secrets, and parts of them, that may have been copied into this one."""
        return ()

    @property
    def secret_variables(self) -> Collection[str]:
        """List the variables that this object sets for Flux, and that may fill a Secret."""
        return ()

    @property
    def shares_patch_with_secret(self) -> bool:
        """Tell whether one of the patches also reaches the data of a Secret."""
        return False

    @property
    def was_rewritten(self) -> bool:
        """Tell whether the followed file has changed other than by growing."""
        return False

    def location(self, path: Path) -> Location | None:
        """Find the line at which a node of the document was written, if the source knows."""
        return None

    def document_for(self, stages: Sequence[Stage], document: Json) -> Json:
        """Return the document on which new stages run, given the one that the case has."""
        return document

    def need_document(self, what: str) -> None:
        """Refuse something that would pass a stand-in off as real data."""
        if self.is_made_up:
            raise InputError(f"{what} needs the real document, so give the document before the patch: DOC PATCH")

    def stages_after(self, count: int, most: int) -> Sequence[Stage]:
        """Return the messages that have arrived after the first so many."""
        return ()

    def through(self, controller: str | None) -> "CaseSource":
        return Controller(controller, self.drift, self.files)

    def rebuilt(self, case: "Case", skipped: Collection[Operation]) -> "Case":
        """Bring the stages that were only observed into line with an edit or a skip."""
        return case

    def owns(self, case: "Case", patch: Patch) -> bool:
        """Tell whether a new op in this patch would reach this document and no other."""
        return True

    def with_entry(self, case: "Case") -> "tuple[Case, Patch]":
        """Return the case with a JSON Patch of its own at the end, to take a new op, and that patch."""
        raise InputError("a merge patch cannot hold an op; i edits its text")


FILES = CaseSource()


class Capture(CaseSource):
    """A stream of messages that has ended."""

    takes_new_ops = False
    takes_type = False
    has_messages = True
    moot_rules = ("patch-form",)


class Controller(CaseSource):
    """A system that stores the patch in its own way, or that compares two objects and makes the patch itself."""

    takes_new_ops = False
    moot_rules = ("patch-form",)

    def __init__(self, name: str | None, drift: DriftQuestion | None = None, files: Sequence[str] = ()) -> None:
        self.controller, self.drift, self._files = name, drift, files
        self.has_written_ops = drift is None

    @property
    def files(self) -> Sequence[str]:
        return self._files
