"""Everything that one run needs, whatever form it came in."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from jpdebug.case.sources import FILES, CaseSource
from jpdebug.engine.stage import Delivery, Stage
from jpdebug.model.errors import MAX_OPS
from jpdebug.model.finding import Finding
from jpdebug.model.objects import is_secret, is_secret_kind, items_of
from jpdebug.model.operation import Operation
from jpdebug.model.values import ABSENT, Json, at, encode
from jpdebug.text.parsed import Format, Parsed
from jpdebug.text.patch import Patch, too_many_ops

NAMES_DATA = r"(?i)(?<!meta)data|stringdat|last-applied"
"""In a pointer or a patch, a sign of the members in which a Secret keeps its values."""
SECRET_WORDS = ("ecret", "tringData")
"""A text that holds a Secret has one of these. They lack their first letter, which may be in either case."""
_UNKNOWN_DELIVERY = Delivery("unknown")
_UNSET = (ABSENT, None, "")


class Story(NamedTuple):
    """What a demo tells when it opens."""

    text: str = ""
    link: str = ""
    fixed_in: str | None = None
    """The engine or controller in which the fault is gone."""


class Earlier(NamedTuple):
    """The same case as it was in an earlier revision."""

    case: "Case"
    when: str
    """As a message says it: `at main`."""


class Case(NamedTuple):
    """A document, and the stages that it goes through."""

    document: Json
    stages: Sequence[Stage] = ()
    title: str = ""
    texts: Sequence[Parsed] = ()
    """What the document was read from."""
    source: CaseSource = FILES
    """Where it came from, which decides what can be done with it."""
    is_unfinished: bool = False
    """It is of a build that fails, or a patch of it is unreadable, so however its own stages go, there is no result."""
    findings: Sequence[Finding] = ()
    """What its readers noticed."""
    silenced: Collection[tuple[str, str | None]] = ()
    """The rules and paths of warnings and notes to leave out, since the page that it came from did not have them."""
    engine: str | None = None
    """For the stages that have no dialect of their own."""
    expect: Json = ABSENT
    schemas: Sequence[Json] = ()
    """JSON Schemas and CRDs for the result."""
    has_schema_option: bool = False
    """Some of them were asked for, and not just found in the input."""
    earlier: Earlier | None = None
    """What its patches were right for."""
    story: Story = Story()
    mask: Callable[[Operation], Operation] | None = None
    """Marks the Secrets in an op. Set where the case has any."""
    may_run_twice: bool = False
    """Its patches may meet their own result, as a webhook's do when the API server calls it again."""
    delivery: Delivery | None = None
    """The request in which the document was found. It holds for the stages that have none of their own."""

    def shows_rule(self, name: str, *, notes: bool = False) -> bool:
        """Tell whether a rule's findings are worth showing. `notes` says that the user asked for every note."""
        return name != "not-repeatable" or notes or self.may_run_twice

    def delivery_of(self, stage: Stage) -> Delivery | None:
        """Return the request in which a stage reaches an API server. A uid or resourceVersion suggests one."""
        if not self.source.may_be_live:
            return None
        if delivery := stage.delivery or self.delivery:
            return delivery
        # A webhook, or a tool with its own engine, patches an object that is on its way to the server.
        is_sent = not self.may_run_twice and self.engine in (None, "kubernetes")
        is_stored = any(at(self.document, "metadata", key) not in _UNSET for key in ("uid", "resourceVersion"))
        return _UNKNOWN_DELIVERY if is_sent and is_stored else None

    @property
    def changes_live_object(self) -> bool:
        return any((delivery := self.delivery_of(stage)) and delivery.is_update for stage in self.stages)

    @property
    def hides_secrets(self) -> bool:
        return self.mask is not None

    @property
    def ops(self) -> list[Operation]:
        """List the ops that somebody wrote, with Secrets unmarked. A run's timeline has all the ops, and marks them."""
        return [op for stage in self.stages if stage.type == "json" for op in stage.written]

    @property
    def patches(self) -> list[Patch]:
        stages = self.stages[:1] if self.source.has_messages else self.stages  # Messages share one text.
        return list(dict.fromkeys(stage.patch for stage in stages if stage.patch))

    @property
    def every_text(self) -> list[Parsed]:
        return list(dict.fromkeys([*self.texts, *(patch.parsed for patch in self.patches)]))

    @property
    def files(self) -> list[str]:
        paths = (text.source.file.path for text in self.every_text)
        followed = self.source.followed_file  # Its growth is no reason to read everything again.
        return list(dict.fromkeys(path for path in [*paths, *self.source.files] if path and path != followed))

    @property
    def document_format(self) -> Format:
        return self.texts[0].format if self.texts else "json"

    @property
    def may_hold_secrets(self) -> bool:
        """Tell whether the search for Secrets, which walks every value, is worth its time."""
        source = self.source
        if source.copied_secrets or source.secret_variables or source.shares_patch_with_secret:
            return True
        if source.is_made_up or is_secret(self.document):
            return True
        # The search for words below would miss a misspelt kind.
        if any(isinstance(item, dict) and is_secret_kind(item.get("kind")) for item in items_of(self.document)):
            return True
        values = [self.expect if self.expect is not ABSENT else None]
        values += [op.raw for stage in self.stages if not stage.patch for op in stage.written]
        values += [stage.value for stage in self.stages if not stage.patch and stage.value is not ABSENT]
        if not self.texts:
            values.append(self.document)
            if source.drift:
                values.append(source.drift.desired)
        texts = {each for text in self.every_text for each in (text.source, text.source.file)}
        return has_secret_word(values) or any(text.mentions(word) for text in texts for word in SECRET_WORDS)

    def through(self, controller: str | None) -> "Case":
        """Return the case as a controller handles it. With None, it stays as it is."""
        return self._replace(source=self.source.through(controller)) if controller else self

    def as_files(self) -> "Case":
        """Return the bare document and stages, with no build, stream or controller behind them."""
        return self._replace(source=FILES)

    def with_ops(self, ops: Sequence[Operation]) -> "Case":
        return self._replace(stages=[Stage(ops)])

    def with_stages(self, stages: Sequence[Stage]) -> "Case":
        if sum(len(stage.written) for stage in stages) > MAX_OPS:
            raise too_many_ops("the patch")
        return self._replace(stages=stages, document=self.source.document_for(stages, self.document))

    def with_patches(self, patches: Sequence[Patch]) -> "Case":
        return self.with_stages([stage for patch in patches for stage in Stage().reading(patch)])

    def with_revised(self, revised: dict[Patch, Patch]) -> "Case":
        """Return the case with other texts in the place of some patches."""
        stages: list[Stage] = []
        for patch, group in groupby(self.stages, lambda stage: stage.patch):
            own = list(group)
            stages += own[0].reading(revised[patch]) if patch in revised else own
        texts = {old.parsed: new.parsed for old, new in revised.items()}  # a case file holds document and patch
        return self._replace(texts=[texts.get(text, text) for text in self.texts]).with_stages(stages)


def has_secret_word(value: Json) -> bool:
    data = encode(value)
    return any(word.encode() in data for word in SECRET_WORDS)


def without_drift(case: Case) -> Case:
    """Return a case that is about to be given a patch, and so no longer asks a controller to make one."""
    return case.as_files().through(case.source.controller) if case.source.drift else case
