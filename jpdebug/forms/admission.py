"""AdmissionReviews and audit events as inputs: their objects, the patches for each, and the faults of a response.

A record is one review or one event. An answer is a record that holds a patch or a response.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from jpdebug.engine.stage import StageType
from jpdebug.forms.patch_file import Found, find_patches, no_patch, open_whole
from jpdebug.forms.plain import cases_of
from jpdebug.forms.records import AUDIT_KEY, Record, delivery_in, name_of, numbers_in, records_in
from jpdebug.forms.table import Documents, Given, Pairing
from jpdebug.model.errors import InputError
from jpdebug.model.finding import UNREADABLE, Finding
from jpdebug.model.schema import shape_of
from jpdebug.model.values import ABSENT, Json, at
from jpdebug.model.words import show
from jpdebug.text.inner_text import embedded, from_base64
from jpdebug.text.json_reader import is_strict_json
from jpdebug.text.parsed import Parsed
from jpdebug.text.patch import Patch, Site, parse_if_valid, parse_patch_text
from jpdebug.text.source import Source

_V1 = "admission.k8s.io/v1"


def read_documents(parsed: Parsed, select: str | None) -> Documents | None:
    """Return the objects that reviews or audit events hold, or None if the text has none."""
    records, name = records_in(parsed), parsed.source.name
    holding = [record for record in records if isinstance(record.subject, dict)]
    if holding:
        # Most events of a log have no patch, and are left out.
        asked = [record for record in holding if record.has_patches or not record.is_event] or holding
        cases = zip(cases_of(parsed, [record.subject for record in asked]), asked, strict=True)
        return Documents([case._replace(delivery=delivery_in(record.value)) for case, record in cases], asked)
    if any(record.is_event and record.has_patches for record in records):
        raise InputError(f"{name} has patches but not the objects that they met; give the object before it")
    if any(record.value.get("kind") == "AdmissionReview" for record in records):
        raise InputError(f"{name} has no request.object to patch; if DOC and PATCH are swapped, put it last")
    return None


def read_patches(source: Source, given: Given, documents: Documents) -> Pairing | None:
    """Return each object's patches from responses or audit events, or None if the text has none."""
    parsed = given.document if source is given.document.source else parse_if_valid(source)
    if not parsed:
        return None  # It is a text log, or else the next form reports the error.
    # Only the first patch file answers those very requests, since each webhook is sent a uid of its own.
    is_first = not given.patches or source.file is given.patches[0].file
    pairing = _pairing(parsed, documents.values, documents.records, given.request.type, is_first=is_first)
    if pairing and given.request.patch_at:
        singly = [[[found] for run in runs for found in run] for runs in pairing.patches]
        return pairing._replace(patches=singly)
    return pairing


def _pairing(
    parsed: Parsed, objects: Sequence[Json], asked: Sequence[Record], type: StageType | None, *, is_first: bool
) -> Pairing | None:
    """Sort a text's patches by object. `asked` has a record for each object, or is empty for plain documents."""
    records = records_in(parsed)
    answers = [record for record in records if record.has_patches]
    if not answers:
        if parsed.source.mentions(f"{AUDIT_KEY}/") and (runs := _runs_in_other_logs(parsed)):
            return Pairing([runs] * len(objects), is_admission=True)
        if records:
            raise InputError(f"{parsed.source.name} holds no response; give the webhook's response or patch after it")
        return None
    owners = _owners(answers, objects, asked)
    is_certain = any(owners) or any(record.parsed is parsed for record in asked)
    if not is_certain and len(answers) > 1 and any(answer.name for answer in answers):
        raise InputError(f"no patch in {parsed.source.name} is for this document; they name other objects")
    patches: list[list[list[Found]]] = [[] for _ in objects]
    skipped = []
    last = {index: answer for answer, own in zip(answers, owners, strict=True) for index in own}
    for answer, own in zip(answers, owners, strict=True):
        if answer.is_event and not answer.took_effect and any(last[index] is not answer for index in own):
            skipped.append((answer.place, "it was refused or a dry run, so the next patch did not meet its result"))
        elif answer.is_server_side_apply:
            skipped.append((answer.place, "it is a server-side apply, whose result depends on who owns each field"))
        elif is_certain and not own:
            skipped.append((answer.place, "the object that it patches is not in the input"))
        else:
            for index in own or range(len(objects)):
                request = asked[index].value if asked and is_first else ABSENT
                found = _record_patches(answer, objects[index], request, type)
                if is_certain and patches[index]:
                    patches[index][0] += found
                else:
                    patches[index].append(found)
    if not any(patches):
        raise InputError(f"{skipped[0][0]}: {skipped[0][1]}")
    skipped += [(record.place, "it has no response") for record, own in zip(asked, patches, strict=False) if not own]
    return Pairing(patches, is_admission=True, is_certain=is_certain, not_examined=skipped)


def _runs_in_other_logs(parsed: Parsed) -> list[list[Found]]:
    """Find the runs of audit annotations in a log whose service wraps each event in its own way."""
    audited = [found for found in find_patches(parsed.source, parsed) if AUDIT_KEY in found.pointer]
    runs = groupby(audited, lambda found: found.pointer.partition(AUDIT_KEY)[0])
    return [sorted(run, key=lambda found: numbers_in(found.pointer)) for _, run in runs]


def _owners(answers: Sequence[Record], objects: Sequence[Json], asked: Sequence[Record]) -> list[list[int]]:
    """List for each answer the objects that it is for: by its own request, by uid, by its turn, or else by name."""
    by_site = {(record.parsed, record.site): index for index, record in enumerate(asked)}
    by_uid: defaultdict[str, list[int]] = defaultdict(list)
    by_name: defaultdict[str, list[int]] = defaultdict(list)
    for index, record in enumerate(asked):
        if not (record.is_event or (record.has_patches and record.parsed is answers[0].parsed)):
            by_uid[str(at(record.value, "request", "uid"))].append(index)
    for index, value in enumerate(objects):
        by_name[name_of(value)].append(index)
    owners = []
    for answer in answers:
        if (answer.parsed, answer.site) in by_site:
            owners.append([by_site[answer.parsed, answer.site]])
        elif asked and not answer.is_event:
            waiting = by_uid[str(at(answer.response, "uid"))]
            owners.append([waiting.pop(0)] if waiting else [])
        elif asked and asked[0].parsed is answer.parsed:
            owners.append([])
        else:
            named = by_name[name] if (name := answer.name) else []
            owners.append([index for index in named if answer.may_be_about(objects[index])])
    unanswered = sorted(index for waiting in by_uid.values() for index in waiting)
    unmatched = [own for own, answer in zip(owners, answers, strict=True) if not (own or "request" in answer.value)]
    if len(unmatched) == len(unanswered):
        for own, index in zip(unmatched, unanswered, strict=True):
            own.append(index)
    return owners


def _record_patches(record: Record, document: Json, request: Json, type: StageType | None) -> list[Found]:
    """Return a record's patches in the order in which they ran. `request` is the review that it answers, or ABSENT."""
    if record.is_event:
        found = list(_event_patches(record, document, type))
    elif "request" in record.value:
        found = [_response_patch(record.parsed, record.site, record.value)]
    else:
        return [_response_patch(record.parsed, record.site, request)]
    return [each._replace(delivery=delivery_in(record.value)) for each in found]


def _event_patches(record: Record, document: Json, type: StageType | None) -> Iterator[Found]:
    """Yield the patch of an audit event's request, and then those of its webhooks."""
    parsed, event = record.parsed, record.value
    if record.is_patch_request:  # the log does not keep its content type
        site = record.site.below("requestObject")
        if isinstance(event["requestObject"], list):
            type = "json"
        elif not type:
            type = "strategic" if shape_of(document) else "merge"
        yield Found(parsed.pointer(*site), partial(Patch, parsed, site), type=type, name="the request")
    for key in record.webhook_keys:
        site = record.site.below("annotations", key)
        if isinstance(event["annotations"][key], str):
            inner, within = parse_patch_text(embedded(parsed, site)), Site(0, ())
        else:
            inner, within = parsed, site
        webhook = inner.value(*within.below("webhook"))
        yield Found(
            parsed.pointer(*site.below("patch")),
            partial(Patch, inner, within.below("patch")),
            type="json",
            has_applied=at(event, "responseStatus", "code") in (200, 201),
            name=webhook if isinstance(webhook, str) else key.rpartition("/")[2],
        )


def _response_patch(parsed: Parsed, site: Site, request: Json) -> Found:
    """Return a response's patch, with the reasons for which an API server would not apply it.

    `site` is the response's review, or the response if it has none. `request` is the request's review, or ABSENT.
    """
    review = parsed.value(*site)
    if "response" in review:
        site = site.below("response")
    response, patch_site = parsed.value(*site), site.below("patch")
    patch = response.get("patch")
    where = parsed.source.location(parsed.span(*(patch_site if patch else site)).key_start)
    finding = partial(Finding, None, where=where, rule="not-delivered")
    findings = [
        finding(f"{fault}, so an API server would reject the response.", severity="error", variant=variant)
        for variant, fault in [*_envelope_faults(review, response, request), *_encoding_faults(patch)]
    ]
    if response.get("allowed") is False and patch:
        message = "the response denies the request, so an API server would not apply its patch."
        findings.append(finding(message, severity="warning", variant="denied"))
    elif response.get("allowed") is False:
        findings.append(finding("the response denies the request.", severity="note", variant="denied"))
    opened = no_patch(parsed.source.name)
    try:
        if isinstance(patch, list):
            opened = Patch(parsed, patch_site)
        elif isinstance(patch, str) and re.match(r"\s*(\[|- |null\s*$)", from_base64(patch) or patch):
            opened = open_whole(embedded(parsed, patch_site))
        elif patch:
            raise InputError("response.patch is not the base64 of a list of ops; is it cut, or encoded twice?")
    except InputError as error:
        findings.append(finding(str(error), severity="error", variant=UNREADABLE))
    return Found(parsed.pointer(*patch_site), lambda: opened, type="json", findings=findings)


def _envelope_faults(review: Json, response: Json, request: Json) -> Iterator[tuple[str, str]]:
    """Yield a variant and a clause for each fault in the members around the patch."""
    if not isinstance(response.get("allowed"), bool):
        yield "allowed", "response.allowed is neither true nor false"
    if review is response and "kind" in review:
        yield "no-response", "the review has no member called response"
    version = at(request, "apiVersion")
    if version is ABSENT:
        version = at(review, "apiVersion")
    if version == f"{_V1}beta1":
        return  # the server checks none of the rest in this version
    header = {"apiVersion": _V1, "kind": "AdmissionReview"}
    if review is not response and (wrong := [key for key in header if review.get(key) != header[key]]):
        yield "header", f"the review lacks {' and '.join(f'{key}: {header[key]}' for key in wrong)}"
    uid, wanted = response.get("uid"), at(request, "request", "uid")
    if not uid:
        yield "no-uid", "response.uid is missing"
    elif wanted is not ABSENT and uid != wanted:
        yield "other-uid", f"response.uid is {show(uid)}, but the request's is {show(wanted)}"
    patch, type = response.get("patch"), response.get("patchType")
    if patch and type is None:
        yield "no-patch-type", "there is a patch but no patchType: JSONPatch"
    elif not patch and type is not None:
        yield "no-patch", "there is a patchType but no patch"
    elif patch and type != "JSONPatch":
        has_no_ops = from_base64(str(patch)) in ("null", "[]")
        if not (type and has_no_ops):
            yield "other-patch-type", f"patchType is {show(type)}, not JSONPatch"


def _encoding_faults(patch: Json) -> Iterator[tuple[str, str]]:
    """Yield a variant and a clause for each fault in the way that the patch is encoded."""
    if patch in (None, ""):
        return
    if not isinstance(patch, str) or patch.lstrip().startswith("["):
        yield "not-base64", "response.patch is not base64"
    elif text := from_base64(patch):
        letters = re.sub(r"[\r\n]", "", patch)  # Go skips line breaks, and nothing else
        if re.search(r"[^A-Za-z0-9+/=]", letters):
            fault = "response.patch has spaces or characters such as - and _, which standard base64 does not"
            yield "base64-letters", fault
        elif len(letters) % 4 or not re.fullmatch(r"[^=]*={0,2}", letters):
            yield "base64-padding", "the base64 of response.patch is not padded with = to a multiple of four"
        if not is_strict_json(text):
            cause = ": it has single quotes" if "{'" in text else ""
            yield "loose-json", f"the patch inside the base64 is not strict JSON{cause}"
