import base64
import json
from pathlib import Path

import pytest

POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"size": 1}}
OPS = json.dumps([{"op": "replace", "path": "/spec/size", "value": "2"}])
BLOCK = '- op: replace\n  path: /spec/size\n  value: "2"\n'
B64 = base64.b64encode(OPS.encode()).decode()
AUDIT_KEY = "patch.webhook.admission.k8s.io/round_0_index_0"


def indented(text, by):
    return "".join(" " * by + line for line in text.splitlines(keepends=True))


def review(**parts):
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", **parts}


FORMS = {
    "base64": (B64 + "\n", 1),
    "wrapped base64": (base64.encodebytes(OPS.encode()), 1),
    "json string": (json.dumps(OPS), 1),
    "escaped text": (json.dumps(OPS)[1:-1], 1),
    "json log line": (json.dumps({"level": "info", "patch": OPS}), 1),
    "text log line": (f"I0102 10:00:00 hook.go:12] mutated: patch={json.dumps(OPS)} ok=true", 1),
    "bare in a log": (f"[2024-01-01 10:00:00] INFO start\n[2024-01-01 10:00:01] INFO patch={OPS} ok", 2),
    "base64 in a log": (f"level=info patch={B64} ok=true", 1),
    "in a message": (json.dumps({"msg": f"applying {OPS} now"}), 1),
    "skaffold": (
        'apiVersion: skaffold/v4\nprofiles:\n- patches:\n  - path: /spec/size\n    op: replace\n    value: "2"\n',
        4,
    ),
    "response": (review(response={"allowed": True, "patch": B64, "patchType": "JSONPatch", "uid": "u"}), 6),
    "audit": ({"annotations": {AUDIT_KEY: f'{{"webhook": "w", "patch": {OPS}}}'}}, 3),
    "envelope": (f'{{"Operations":\n{OPS}}}', 2),
    "flux": (
        "kind: Kustomization\nspec:\n  patches:\n  - patch: |  # why\n" + indented(BLOCK, 6) + "    target: {}\n",
        5,
    ),
    "kyverno": (
        "kind: ClusterPolicy\nspec:\n  rules:\n  - mutate:\n      patchesJson6902: |-\n" + indented(BLOCK, 8),
        6,
    ),
    "helmfile": ("releases:\n- jsonPatches:\n  - target: {}\n    patch:\n" + indented(BLOCK, 4), 5),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_wrapped_patch_opens_with_its_real_line_and_is_fixed_in_place(cli, form):
    content, line = FORMS[form]
    assert cli("apply pod file", pod=POD, file=content).json["spec"] == {"size": "2"}
    [finding] = [f for f in cli("check pod file --format json").json["findings"] if f["severity"] == "warning"]
    assert (finding["rule"], finding["file"], finding["line"]) == ("type-change", "file", line)
    before = Path("file").read_text().splitlines()
    assert cli("fix pod file --write --unsafe-fixes").status == 0
    assert cli("apply pod file").json["spec"] == {"size": 2}
    if form != "wrapped base64":
        assert sum(a != b for a, b in zip(before, Path("file").read_text().splitlines(), strict=True)) == 1


def test_an_admission_review_in_one_file(cli):
    report = cli("check file --format json", file=review(request={"object": POD}, response={"patch": B64})).json
    assert (report["engine"], report["outcome"]) == ("kubernetes", "applied")


def test_a_response_with_no_patch_is_an_empty_patch(cli):
    files = {"request": review(request={"object": POD}), "response": review(response={"allowed": True})}
    assert cli("apply request response", **files).json == POD


@pytest.mark.parametrize("patch", [B64[:-7][3:], base64.b64encode(B64.encode()).decode(), f"b'{B64}'"])
def test_a_response_that_does_not_decode_is_an_error(cli, patch):
    done = cli("check file", file=review(request={"object": POD}, response={"patch": patch}))
    assert done.status == 1 and "not the base64" in done.out and "build" not in done.out
    assert cli("apply file")[:2] == (1, "")


def test_a_response_that_the_server_would_ignore_is_noted(cli):
    report = cli(
        "check pod file --format json",
        pod=POD,
        file=review(response={"allowed": False, "patchType": "JSONPatch", "patch": B64}),
    ).json
    assert "not-delivered" in [finding["rule"] for finding in report["findings"]]


def test_an_audit_events_patches_run_in_their_order(cli):
    patches = {"10": [{"op": "remove", "path": "/spec/x"}], "2": [{"op": "add", "path": "/spec/x", "value": 1}]}
    annotations = {AUDIT_KEY[:-1] + index: json.dumps({"patch": ops}) for index, ops in patches.items()}
    assert cli("apply event", event={"kind": "Event", "requestObject": POD, "annotations": annotations}).json == POD


def test_skaffolds_op_is_replace_by_default(cli):
    file = "apiVersion: skaffold/v4\nprofiles:\n- patches:\n  - {path: /spec/size, value: 2}\n"
    assert cli("apply pod file", pod=POD, file=file).json["spec"] == {"size": 2}


def test_the_webhook_walkthrough(cli, walkthrough):
    walkthrough("webhook")
    done = cli("check request.json response.json")
    assert done.status == 1
    assert "wiping team and prometheus.io/scrape" in done.out
    assert "puts HTTP_PROXY into proxy" in done.out


def test_several_documents_need_a_choice(cli):
    docs = "kind: Pod\nmetadata: {name: a}\n---\nkind: Pod\nmetadata: {name: b}\n"
    done = cli("apply docs patch", docs=docs, patch="[]")
    assert done.status == 2 and "--select Pod/a" in done.err and "--select Pod/b" in done.err
    assert cli("apply docs patch --select pod/b --format json").json["metadata"] == {"name": "b"}
    assert cli("apply docs patch --select Pod/c").status == 2


def test_a_list_is_one_document_until_an_item_is_selected(cli):
    whole = {"kind": "List", "items": [POD]}
    assert cli("apply doc patch", doc=whole, patch="[]").json == whole
    assert cli("apply doc patch --select Pod/web").json == POD


def test_several_patches_need_a_choice(cli):
    done = cli("apply pod file", pod=POD, file={"a": json.loads(OPS), "b": {"c": OPS.replace("2", "3")}})
    assert done.status == 2 and "--patch-at /a" in done.err and "--patch-at /b/c" in done.err
    assert cli("apply pod file --patch-at /b").json["spec"] == {"size": "3"}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("patch pod", "swapped"),
        ("pod", "give a patch too"),
        ("pod nowhere", "No such file"),
        ("pod .", "is a folder"),
        (".", "no kustomization"),
        ("binary patch", "binary"),
        ("empty patch", "is empty"),
        ("- -", "only one input"),
    ],
)
def test_unusable_input_is_named(cli, words, said):
    done = cli("check", words, pod=POD, patch=OPS, binary=bytes(range(256)), empty="")
    assert (done.status, done.out) == (2, "") and said in done.err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("jpdebug: 3\ndoc: {}", "case:1:10: this jpdebug reads"),
        ("jpdebug: 1\ndoc: {}\npatch: []\nengin: kubernetes", "case:4: unknown member engin; did you mean engine?"),
        ("jpdebug: 1\ndoc: {}\npatch: {}", "case:3: patch must be a list"),
        ("jpdebug: 1\npatch: []", "doc is missing"),
    ],
)
def test_a_mistake_in_a_case_file_has_its_line(cli, text, said):
    assert said in cli("check case", case=text).err
