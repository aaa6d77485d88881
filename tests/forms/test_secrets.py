import re
from pathlib import Path

import pytest

from jpdebug import view
from jpdebug.analysis.run import Run, masked_run
from jpdebug.case.case import Case
from jpdebug.case.secrets import as_text
from jpdebug.model.operation import operations
from jpdebug.view.lines import plain
from jpdebug.view.narration import written
from tests.support.cases import ops

SECRET = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"name": "db", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}},
    "data": {"password": "hunter2"},
    "stringData": {"pin": 271828},
}
PATCHES = [
    ops('replace /data/password "swordfish"; copy /data/password /metadata/labels; remove /stringData'),
    ops('test /data/password "swordfish"'),
    ops('add /data {"token": "swordfish"}; add /stringData/pin/x 1'),
    ops('add /Data/token "swordfish"'),
    ops('add data.token "swordfish"'),
    [{"op": "add", "path": "/data/token", "Value": "swordfish"}],
    [{"op": "replace", "path": "", "value": SECRET | {"data": {"a": "swordfish"}}}],
    {"data": {"token": "swordfish"}},
    {"metadata": {"name": "db", "stringData": {"token": "swordfish"}}},
    {"metadata": {"name": "db", "token": "swordfish"}},
    {"metadata": {"labels": {"app": "web", "data": {"token": "swordfish"}}}},
    {"metadata": {"ownerReferences": [{"uid": "1", "stringData": {"token": "swordfish"}}]}},
    ops('add /metadata/stringData {"token": "swordfish"}; add /metadata/stringData/pin "314159"'),
    [{"op": "add", "path": {"/data/token": "swordfish"}}],
    [{"op": {"add": "swordfish"}, "path": "/data/token"}],
    [{"op": "add", "path": "/data/token", "from": "swordfish"}],
    "- {op: add, path: /data/token, value: abc,swordfish}",
    "- op: add\n  path: /data/token\n    value swordfish\n",
    "- {op: add, path: /data/token, value: *swordfish}",
    "[{op:add,path:/data/token,value:swordfish}]",
    "[{op: add, path: /data/token, value:swordfish}]",
    '[{"op": "add", "path": "/data/token", "value": "swordfish"',
    "- op: add\n  path: /stringData/pin\n  value: 0314159\n",
]
REPORTS = [
    *(f"trace --format {format}" for format in ("text", "json", "markdown")),
    *(f"check --format {format}" for format in ("text", "json", "github")),
    *(f"compare --format {format}" for format in ("text", "json")),
    *(
        "trace --path /data",
        "check --via addon-operator",
        "check --via addon-operator --format json",
        "shrink --keep-values",
    ),
]


def leaks(text):
    return [word for word in ("hunter2", "swordfish", "271828", "314159") if word in text]


@pytest.mark.parametrize("patch", PATCHES, ids=range(len(PATCHES)))
def test_no_report_shows_a_secret(cli, patch):
    for report in REPORTS:
        done = cli(report, "doc patch", doc=SECRET, patch=patch)
        assert not leaks(done.out + done.err), report
    assert not leaks(cli("apply doc patch").err + cli("fix doc patch").err)


def test_a_reviewed_secret_is_masked_even_if_the_object_has_no_kind(cli):
    request = {"kind": {"kind": "Secret"}, "object": {"data": SECRET["data"]}}
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    done = cli("trace review patch", review=review, patch=ops('replace /data/password "swordfish"'))
    assert "<hidden>" in done.out and not leaks(done.out)


def test_a_secret_in_a_list_is_masked_after_it_shifts(cli):
    doc = {"kind": "List", "items": [{"kind": "ConfigMap", "data": {}}, SECRET]}
    done = cli(
        "trace doc patch --format json", doc=doc, patch=ops('remove /items/0; add /items/0/data/password "swordfish"')
    )
    assert "<hidden>" in done.out and not leaks(done.out)


@pytest.mark.parametrize("via", ["", "--via helm-operator", "--via java-operator-sdk", "--via redpanda-operator"])
@pytest.mark.parametrize("format", ["text", "json"])
def test_drift_masks_both_sides(cli, via, format):
    done = cli(
        "drift desired actual --format",
        format,
        via,
        desired=SECRET | {"data": {"password": "swordfish"}},
        actual=SECRET,
    )
    assert done.status == 1 and not leaks(done.out)


def test_documents_and_patches_are_whole_and_show_secrets_unmasks(cli):
    assert "swordfish" in cli("apply doc patch --format yaml", doc=SECRET, patch=PATCHES[0]).out
    assert "swordfish" in cli("fix doc patch --format yaml").out
    assert "hunter2" in cli("trace doc patch --show-secrets").out


def test_a_command_that_names_a_secret_is_masked_whatever_the_document(cli):
    command = """kubectl patch secret db -p '{"data": {"pw": "hunter2"}}' --type merge"""
    told = cli("trace doc command", doc={"data": {"pw": "swordfish"}}, command=command).out
    assert "<hidden>" in told and "hunter2" not in told and "swordfish" not in told


@pytest.mark.parametrize("raw", [{"path": "/metadata/labels/a", "value": "swordfish"}, {"op": "/swordfish"}])
def test_a_view_needs_no_flag_to_withhold_an_unreadable_op(raw):
    case = Case(SECRET).with_ops(operations([raw]))
    assert plain(written(masked_run(case).timeline.ops[0])) == "(not an op)"
    assert "swordfish" in plain(written(Run(case).timeline.ops[0]))


@pytest.mark.parametrize("format", ["json", "yaml"])
def test_a_value_of_a_masked_run_is_safe_as_text(format):
    run = masked_run(Case(SECRET).with_ops(operations(PATCHES[0])))
    text = as_text(run.case, run.result, format)
    assert "<hidden>" in text and not leaks(text)


def test_no_view_does_its_own_masking():
    sources = {path.name: path.read_text() for path in Path(view.__file__).parent.glob("*.py")}
    own_masking = r"\b(hide_secrets|masked|Run|dump|one_line)\(|\.mask\b"
    assert sources and not [name for name, text in sources.items() if re.search(own_masking, text)]


def test_the_real_fields_of_a_secrets_metadata_are_shown(cli):
    patch = {"metadata": {"labels": {"team": "shop"}, "finalizers": ["keep"], "ownerReferences": [{"uid": "u-1"}]}}
    text = cli("trace doc patch", doc=SECRET, patch=patch).out
    assert all(word in text for word in ("shop", "keep", "u-1"))


def test_a_misspelt_secret_is_masked_inside_a_list(cli):
    item = {"apiVersion": "v1", "kind": "Secert", "metadata": {"name": "db"}, "data": {"password": "hunter2"}}
    doc = {"apiVersion": "v1", "kind": "List", "items": [item]}
    done = cli("trace doc patch", doc=doc, patch=ops('replace /items/0/data/password "swordfish"'))
    assert done.status == 0 and "password" in done.out and not leaks(done.out)
