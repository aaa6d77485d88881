"""From a capture to its cases: one for each document that it patches."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import product

from jpdebug.case.case import Case
from jpdebug.case.case_file import read_case
from jpdebug.case.request import Choice, Loaded, selectors
from jpdebug.engine.stage import Message, Stage
from jpdebug.forms.channels import Channel, GrowingCapture, Recording
from jpdebug.forms.har import read_har
from jpdebug.forms.messages import value_of
from jpdebug.forms.patch_file import Found, find_patches, logged
from jpdebug.forms.signs import CaptureKind, capture_kind, is_case_file
from jpdebug.forms.table import Given, documents_in
from jpdebug.model.errors import InputError
from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.values import Json, at
from jpdebug.model.words import count, listing
from jpdebug.stages.observed import Snapshot
from jpdebug.text.patch import (
    SCIM,
    SCIM_SCHEMA,
    Patch,
    decline,
    is_op,
    is_op_list,
    lacks_pointer,
    other_format,
    parse_if_valid,
)
from jpdebug.text.source import Source


def read(given: Given) -> Loaded | None:
    """Return a choice for each document that the last input patches, or None if it is no capture after all."""
    source, form = given.last, capture_kind(given.last)
    source.patches = given.first if given.patches else None
    if not form or not (choices := _choices(source, form, given)):
        return None
    return Loaded([choice._replace(open=partial(_unless_other_format, choice, source)) for choice in choices])


def _unless_other_format(choice: Choice, capture: Source) -> Case:
    """Open a choice, and refuse it if its messages are patches of some other format."""
    case = choice.open()
    for stage in case.stages:
        if format := other_format(stage.value):
            decline(capture.name, format)
        if capture.mentions(SCIM_SCHEMA) and any(lacks_pointer(op.raw) for op in stage.written):
            decline(capture.name, SCIM)
    return case


def _documents(given: Given) -> list[Case]:
    """Return the documents that were given before the capture, if any were."""
    if not given.patches:
        return []
    if is_case_file(given.document):
        return [read_case(given.document)]
    return documents_in(given.document, given.request.select).cases


def _choices(source: Source, form: CaptureKind, given: Given) -> list[Choice]:
    request = given.request
    recording = Recording(source)
    if form == "har":
        read_har(recording)
        if not recording.channels:
            raise InputError(f"{source.name} holds no request with a patch")
    elif form == "log or yaml" and _is_yaml(source):
        return []
    else:
        recording.lines.read(source.utf8)
        if not _is_capture(recording, form):
            return []
    plain = _plain_patch(source) if form == "json lines" and source.utf8.lstrip()[:1] == b"[" else None
    if form == "json lines" and not plain and _holds_lone_ops(source):
        return []
    bases = _documents(given)
    if request.patch_at is not None:
        return [] if bases and form != "events" else _picks(recording, form, bases)
    channels = recording.channels
    if "" in channels and len(channels) > 1 and request.select not in channels:
        others = listing([name for name in channels if name])
        channels = {"": channels[""]}
        channels[""].findings.append(
            recording.remark("other-documents", None, f"the messages for {others} are apart; --select opens them.")
        )
    every_name = selectors([base.document for base in bases])
    starts: list[tuple[Case | None, list[str]]] = [*zip(bases, every_name, strict=True)] or [(None, [])]
    choices = []
    for (name, channel), (base, names) in product(channels.items(), starts):
        open_case = partial(_case, recording, name, channel, base, plain, bool(request.via))
        choice = Choice(open_case, note=_summary(channel), aliases=[name, *names, *channel.aliases])
        if len(channels) > 1:
            choice = choice._replace(object=name)
        elif len(starts) > 1:
            choice = choice._replace(object=names[0])
        choices.append(choice)
    return choices


def _summary(channel: Channel) -> str:
    """Describe a channel. Its line tells apart documents whose URLs differ only in what is masked."""
    messages = count(len(channel.stages), "message")
    first = channel.stages[0].message if channel.stages else None
    return f"{messages}, from line {first.line}" if first else messages


def _is_yaml(source: Source) -> bool:
    """Tell whether a text is YAML. Log lines such as `INFO: …` read as YAML too, but repeat one key."""
    if not (parsed := parse_if_valid(source)):
        return source.mentions("\n  ") or source.mentions("\n- ")
    return not any(offset == source.line_start(offset) for _, offset in parsed.duplicates) or source.mentions("\n  ")


def _is_capture(recording: Recording, form: CaptureKind) -> bool:
    """Tell whether there is a stream to replay. One patch in a log is just a patch, which can be fixed in place."""
    readable = sum(len(channel.stages) for channel in recording.channels.values()) - recording.unreadable
    has_more = recording.source.pipe or recording.lines.half_written or recording.unreadable
    has_snapshot = any(channel.has_snapshot for channel in recording.channels.values())
    is_event = form == "events" and (has_snapshot or recording.source.utf8.count(b"data:") > 1)
    return readable > 1 or (readable == 1 and bool(has_more or is_event))


def _plain_patch(source: Source) -> Patch | None:
    """Return a text of bare op lists, one after another, as a patch that can be edited."""
    parsed = parse_if_valid(source)
    if parsed and all(is_op_list(value) or is_op(value) or value == [] for value in parsed.values):
        return Patch(parsed)
    return None


def _holds_lone_ops(source: Source) -> bool:
    return is_op(value_of(source.utf8.lstrip().partition(b"\n")[0].decode(errors="replace")))


def _start(recording: Recording, channel: Channel) -> tuple[int, Json]:
    """Return the index of the first stage to replay, and the state before it."""
    for index, stage in enumerate(channel.stages):
        if isinstance(stage, Snapshot):
            return index + 1, stage.state
        if stage.written and at(stage.written[0].raw, "path") == "":
            return index, {}
    name = recording.source.name
    raise InputError(f"{name} has no snapshot to start from, so give the document before it: jpdebug DOC {name}")


def _case(
    recording: Recording, name: str, channel: Channel, base: Case | None, plain: Patch | None, is_via: bool
) -> Case:
    file = os.path.basename(recording.source.name)
    findings = list(channel.findings)
    first = 0
    if base is None:
        first, state = _start(recording, channel)
        if early := sum(not isinstance(stage, Snapshot) for stage in channel.stages[:first]):
            message = f"the replay starts at the first snapshot, and leaves out {count(early, 'message')} before it."
            ops = channel.stages[0].written
            findings.append(recording.remark("before-snapshot", ops[0].line if ops else None, message))
    if line := recording.lines.half_written:
        findings.append(recording.remark("half-written", line, "the last line is half written, so it is left out."))
    case = base or Case(state, title=name)
    stages = Stage(message=Message(1), follows=True).reading(plain) if plain and not first else channel.stages[first:]
    is_via = is_via or bool(case.source.controller)
    if is_via:  # A controller has its own way with failures, and takes no snapshots.
        stages = [stage.but(message=None) for stage in stages if not isinstance(stage, Snapshot)]
    following = GrowingCapture(recording, channel, first)
    return case.with_stages(stages)._replace(
        title=f"{case.title} ← {file}" if case.title else file,
        findings=[*case.findings, *findings],
        engine=case.engine or ("kubernetes" if is_kubernetes_object(case.document) else None),
        source=following.through(case.source.controller) if is_via else following,
    )


def _picks(recording: Recording, form: CaptureKind, bases: Sequence[Case]) -> list[Choice]:
    """Return each patch as a choice of its own, which runs alone on the first state."""
    source = recording.source

    def alone(found: Found) -> Case:
        patch = found.open()
        if bases:
            return bases[0].with_patches([patch])
        line = patch.line_of(0) if patch.ops else None
        base = Case(_start(recording, _channel_at(recording, line or 0))[1], title=source.name)
        return base.with_patches([patch])

    every = logged(source) if form == "events" else find_patches(source)
    return [Choice(partial(alone, found), patch_at=found.pointer) for found in every]


def _channel_at(recording: Recording, line: int) -> Channel:
    """Return the channel of the last message that begins by a line, or else the first channel."""
    messages = [
        (stage.message.line or 0, channel)
        for channel in recording.channels.values()
        for stage in channel.stages
        if stage.message
    ]
    earlier = [each for each in messages if each[0] <= line]
    return max(earlier, key=lambda each: each[0], default=messages[0])[1]
