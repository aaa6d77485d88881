"""The ops in one text, each with its place there, and the formats that only look like a patch."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, NoReturn

from jpdebug.model.errors import MAX_OPS, InputError
from jpdebug.model.objects import group_of
from jpdebug.model.operation import KINDS, Operation
from jpdebug.model.values import ABSENT, Json, Path, at, children, equal
from jpdebug.text.json_reader import Span
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source
from jpdebug.text.yaml_scalars import resolve

UNNAMED = "<new patch>"
"""What a patch that begins empty is called until it has a file."""


class Site(NamedTuple):
    """Where a value, such as a list of ops, stands in a file."""

    document: int
    path: Path

    def below(self, *path: str | int) -> "Site":
        return Site(self.document, (*self.path, *path))


def is_op(value: Json) -> bool:
    """Tell whether this was meant as an op, well formed or not."""
    if not isinstance(value, dict):
        return False
    keys = {key.lower() for key in value} if len(value) < 8 else value.keys()
    if "op" in keys:
        return len(keys) == 1 or "path" in keys
    return keys == {"path", "value"}


def is_op_list(value: Json) -> bool:
    return isinstance(value, list) and any(map(_is_surely_an_op, value[:20]))


def _is_surely_an_op(value: Json) -> bool:
    if not is_op(value):
        return False
    members = {key.lower(): member for key, member in value.items()}
    kind, path = members.get("op"), members.get("path")
    if not isinstance(kind, str):
        return False
    return kind.lower() in KINDS or (isinstance(path, str) and path.startswith("/"))


def is_skaffolds(document: Json) -> bool:
    """Tell whether this is Skaffold's configuration, where an op that leaves out `op` is a replace."""
    return group_of(document) == "skaffold"


def parse_patch_text(source: Source, *, as_kustomize: bool = False) -> Parsed:
    """Parse a patch. Its ops are counted first, which spares reading millions only to refuse them."""
    if len(source.data) > 8 * MAX_OPS and max(map(source.data.count, (b'"op"', b" op:"))) > MAX_OPS:
        raise too_many_ops(source.name)
    return Parsed(source, spans_wanted=True, as_kustomize=as_kustomize)


def parse_if_valid(source: Source) -> Parsed | None:
    """Parse a patch, or return None if the text is neither JSON nor YAML, as a log is not."""
    try:
        return parse_patch_text(source)
    except InputError:
        return None


def too_many_ops(what: str) -> InputError:
    return InputError(f"{what} is past the limit of {MAX_OPS:,} ops")


class Patch:
    """The ops in a text. Without a `site`, each top-level value is a batch: an op list, or one op."""

    is_editable = True

    def __init__(self, parsed: Parsed, site: Site | None = None) -> None:
        self.parsed = parsed
        self.source = parsed.source
        self.name = parsed.source.name
        self.file = self.name if self.source.file.has_lines else None
        self.site = site
        self.ops: list[Operation] = []
        self._batches = [site] if site else [Site(document, ()) for document in range(len(parsed.values))]
        self._starts: list[int] = []
        self._batch_spans: dict[int, Span] = {}
        for document, path in self._batches:
            value = parsed.value(document, path)
            if value is ABSENT:
                raise InputError(f"{self.name}: the patch is no longer where it was in this file")
            start = len(self.ops)
            self._starts.append(start)
            if value is None:
                continue
            raws = value if isinstance(value, list) else [value]
            if site and is_skaffolds(parsed.values[document]):
                raws = [{"op": "replace", **raw} if isinstance(raw, dict) else raw for raw in raws]
            if start + len(raws) > MAX_OPS:
                raise too_many_ops(self.name)
            self.ops += [Operation(raw, self, position) for position, raw in enumerate(raws, start)]

    @property
    def batches(self) -> list[list[Operation]]:
        """Return the ops batch by batch. An empty text has one empty batch."""
        return [self.ops[start:end] for start, end in pairwise([0, *self._starts[1:], len(self.ops)])]

    def _batch_of(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def revised(self, text: str) -> "Patch":
        return Patch(parse_patch_text(self.source.revised(text), as_kustomize=self.parsed.as_kustomize), self.site)

    @property
    def form(self) -> Literal["list", "lone-op", "envelope", "stream"]:
        """Tell how the ops are laid out in the text."""
        values = self.parsed.values
        if self.site:
            host = values[self.site.document]
            is_wrapper = len(self.site.path) == 1 and not self.source.embedding and isinstance(host, dict)
            return "envelope" if is_wrapper and not {"kind", "jpdebug", "target"} & host.keys() else "list"
        if len(values) > 1:
            return "stream"
        return "lone-op" if values and is_op(values[0]) else "list"

    def list_span(self, position: int) -> Span | None:
        """Return the span of the list that holds an op, or None if the op stands alone."""
        document, path = self._batches[self._batch_of(position)]
        return self.parsed.span(document, path) if isinstance(self.parsed.value(document, path), list) else None

    def index_in_list(self, position: int) -> int:
        return position - self._starts[self._batch_of(position)]

    def span(self, position: int) -> Span:
        batch = self._batch_of(position)
        if batch not in self._batch_spans:
            self._batch_spans[batch] = self.parsed.span(*self._batches[batch])
        whole = self._batch_spans[batch]
        return whole.children.get(self.index_in_list(position), whole)

    def line_of(self, position: int) -> int | None:
        return self.source.line(self.span(position).start) if self.file else None

    def comments(self, position: int) -> str:
        """Return the comments on an op's own lines and on the lines just above it."""
        if not self.has_comments:
            return ""
        span = self.span(position)
        return self.comments_around(span.start, span.end)

    def comments_around(self, first: int, end: int) -> str:
        """Return the comments on the lines from one offset to another, and on the lines just above them."""
        source = self.source
        start = source.line_start(first)
        if first - start > 200:  # one long line has no comment of this op's own
            return ""
        while start and re.match(r"\s*(#|//|-\s*$)", source.text[(above := source.line_start(start - 1)) : start]):
            start = above
        region = source.text[start : source.line_end(end)]
        found = re.findall(r""""(?:[^"\\\n]|\\.)*"|(?:^|(?<=\s))(?:#|//)(.*)""", region, re.MULTILINE)
        return "\n".join(filter(None, found))

    @cached_property
    def has_comments(self) -> bool:
        return any(sign in self.source.text for sign in ("#", " //", "\n//"))

    def plain_scalar(self, position: int, path: Path, value: Json) -> str | None:
        """Return how a value of an op is written, if it is YAML with no quotes."""
        if self.parsed.format != "yaml":
            return None
        whole = self.span(position)
        spans = [whole.descend(path), whole]  # after a fix has reshaped the op, the value may be anywhere in it
        for span in spans:
            text = self.source.text[span.start : span.end] if span.is_plain else None
            if text is not None and equal(resolve(text), value):
                return text
            spans += span.children.values()
        return None


class _WorkedOut(Patch):
    is_editable = False

    def revised(self, text: str) -> Patch:
        raise InputError(f"{self.name}: this patch is worked out from the tool's file, so change that file by hand")


def worked_out(parsed: Parsed, value: Json, span: Span) -> Patch:
    """Return the ordinary patch that a tool's file comes to. It has the file's lines, but cannot be written back."""
    return _WorkedOut(parsed.standing_for(value, span))


SCIM = "SCIM PATCH request (RFC 7644)"
SCIM_SCHEMA = "urn:ietf:params:scim:api:messages:2.0:PatchOp"
_FHIRPATH = "FHIRPath Patch"


def other_format(body: Json, document: Json = None) -> str | None:
    """Name the format of a body, if it is SCIM's or FHIR's."""
    if not isinstance(body, dict):
        return None
    members = {key.lower(): child for key, child in body.items()}
    if "operations" in members:
        if SCIM_SCHEMA.lower() in str(members.get("schemas")).lower():
            return SCIM
        is_for_scim = any("urn:ietf:params:scim:" in str(at(each, "schemas")) for each in (body, document))
        if is_for_scim and any(lacks_pointer(op) for _, op in children(members["operations"])):
            return SCIM
    names = (at(parameter, "name") for _, parameter in children(body.get("parameter")))
    if body.get("resourceType") == "Parameters" and "operation" in names:
        return _FHIRPATH
    return None


def lacks_pointer(op: Json) -> bool:
    path = at(op, "path")
    return not (isinstance(path, str) and path[:1] in ("", "/"))


def decline(name: str, format: str) -> NoReturn:
    """Refuse a text that is in another format."""
    raise InputError(
        f"{name} holds a {format}, which is neither a JSON Patch nor a merge patch",
        details=["That format has its own paths and rules, so jpdebug does not run, check or change it."],
    )
