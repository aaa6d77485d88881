import json

import pytest

import jpdebug
from jpdebug.analysis.run import Run
from jpdebug.analysis.shrink.shrinker import shrink
from jpdebug.case.case_file import case_data
from jpdebug.case.secrets import hide_secrets
from jpdebug.engine.timeline import Timeline
from jpdebug.model.finding import Fix
from jpdebug.session import Session
from jpdebug.stages.merge import KustomizeMerge
from jpdebug.view.narration import sentence
from tests.support.cases import case_of, run_of

ENV = [{"name": "LOG_LEVEL", "value": "info"}, {"name": "HTTP_PROXY", "value": "p"}]
APP = {"name": "server", "image": "web:1", "args": ["--tls", "--port=80"], "env": ENV}
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": {"a": "b"}}, "spec": {"containers": [APP]}}
PATCH = """\
metadata:
  labels:
    a: null
spec:
  containers:
  - name: proxy
    image: envoy:1
  - name: server
    args: [--tls]
    env:
    - name: LOG_LEVL  # louder
      value: debug
"""


def alarms(doc, patch, **options):
    return [f.rule for f in jpdebug.check(doc, patch, **options).findings if f.severity != "note"]


def in_server(**members):
    return {"spec": {"containers": [{"name": "server", **members}]}}


def test_each_op_has_its_line_and_its_reason():
    lines = [(step.op.line, sentence(step)) for step in run_of(POD, PATCH).timeline.steps]
    assert [line for line, _ in lines] == [3, 9, 11, 6]
    for (_, text), reason in zip(
        lines, ["null deletes", "replaced whole", "merges by name", "lands ahead"], strict=True
    ):
        assert reason in text


def test_two_items_with_one_key_keep_their_own_lines():
    patch = "spec:\n  containers:\n  - {name: server, image: web:2}\n  - {name: server, $patch: delete}\n"
    removal, addition = run_of(POD, patch).timeline.steps
    assert (removal.kind, removal.op.line, addition.kind, addition.op.line) == ("remove", 4, "add", 3)
    assert "$patch asks for this" in sentence(removal)
    assert "no item matches" in sentence(addition)


def test_a_merge_that_was_only_observed_gets_the_same_lines_and_reasons():
    run = run_of(POD, PATCH)
    observed = Timeline(POD)
    observed.append(KustomizeMerge(run.case.patches[0], 0, POD, run.result, ""))
    assert [step.op.line for step in observed.steps] == [3, 9, 11, 6]
    ours, theirs = (timeline.ops[0].origin.reasons for timeline in (run.timeline, observed))
    assert (theirs[0], theirs[2:]) == (ours[0], ours[2:])  # a diff goes into the list that the merge replaces whole


@pytest.mark.parametrize(
    ("doc", "patch", "result"),
    [
        ({"a": {"b": 1, "c": 2}}, {"a": {"b": None}, "d": {"e": None}}, {"a": {"c": 2}, "d": {}}),
        ({"a": [1]}, {"a": [{"b": None}]}, {"a": [{"b": None}]}),
        ({"a": 1}, ["c"], ["c"]),
        ({"a": 1}, None, None),
        ([1], {"a": 1, "b": None}, {"a": 1}),
    ],
)
def test_json_merge_patch(doc, patch, result):
    assert jpdebug.apply(doc, patch, type="merge") == result


@pytest.mark.parametrize("patch", [{"opp": "remove", "path": "/a"}, {"action": "remove", "target": "/a"}])
def test_a_misspelled_op_is_no_merge_patch(patch):
    assert alarms({"a": 1}, patch) == ["malformed-op"]


def test_as_a_json_patch_it_fails_and_converts(cli, tmp_path):
    assert alarms(POD, PATCH, type="json") == ["merge-patch"]
    (doc := tmp_path / "pod.json").write_text(json.dumps(POD))
    ops = json.loads(cli("fix", str(doc), ["-p", PATCH], "--type", "json", "--format", "json").out)
    assert jpdebug.apply(POD, ops) == jpdebug.apply(POD, PATCH)
    types = json.loads(cli("compare", str(doc), ["-p", PATCH], "--format", "json").out)["types"]
    assert types["strategic"]["result"] == jpdebug.apply(POD, PATCH) != types["merge"]["result"]


def test_a_custom_resource_needs_type_merge():
    kite = {"apiVersion": "toys.example/v1", "kind": "Kite", "size": 1}
    assert jpdebug.apply(kite, {"size": 2})["size"] == 2
    with pytest.raises(jpdebug.PatchError, match="Use --type merge"):
        jpdebug.apply(kite, {"size": 2}, type="strategic")


def test_only_a_whole_document_gets_the_hint_of_diff():
    assert "jpdebug diff" in str(jpdebug.check(POD, POD | {"metadata": {"labels": {"a": "c"}}}))
    assert "jpdebug diff" not in str(jpdebug.check(POD, PATCH))


@pytest.mark.parametrize(
    ("patch", "rules"),
    [
        (in_server(env=[{"name": "HTTPS_PROXY", "value": "p"}]), []),
        (in_server(args=["--port=81"]), []),
        (in_server(args=[]), []),
        (in_server(args=["-v"]), ["list-replaced"]),
        ("spec:\n  containers:\n  - name: server\n    args: [-v]  # jpdebug: ignore[list-replaced]\n", []),
        ({"spec": {"containers": [{"name": "app", "image": "web:2"}]}}, ["merge-adds-item"]),
    ],
)
def test_warnings(patch, rules):
    assert alarms(POD, patch) == rules


def test_a_fix_changes_one_word_of_the_file(cli, tmp_path):
    (doc := tmp_path / "pod.json").write_text(json.dumps(POD))
    (patch := tmp_path / "patch.yaml").write_text(PATCH)
    cli("fix", str(doc), str(patch), "--write", "--unsafe-fixes")
    assert patch.read_text() == PATCH.replace("LOG_LEVL", "LOG_LEVEL")


def test_a_fix_may_rename_a_key():
    run = run_of({}, "sise: 1  # kept\n")
    fix = Fix("", {1: [{"op": "add", "path": "/size", "value": 1}]})
    assert run.revised_by(fix).patches[0].source.text == "size: 1  # kept\n"


def test_skipping_and_editing():
    session = Session(case_of(POD, PATCH))
    session.skip(4)
    assert [each["name"] for each in session.run.result["spec"]["containers"]] == ["server"]
    session.edit(0, "metadata: {name: web}")
    assert session.run.result["metadata"]["name"] == "web"


def test_expect_blames_the_line():
    report = jpdebug.check(POD, PATCH, expect=jpdebug.apply(POD, PATCH.replace("envoy:1", "envoy:2")))
    assert [f.line for f in report.findings if f.rule == "unexpected-result"] == [6]


@pytest.mark.parametrize(("patch", "rule"), [(PATCH, "merge-adds-item"), (in_server(env=[{}]), "merge-refused")])
def test_a_shrunk_merge_patch_is_a_case_of_version_2(patch, rule):
    data = case_data(shrink(run_of(POD, patch)).run.case)
    assert (data["jpdebug"], data["type"], list(data["patch"])) == (2, "strategic", ["spec"])
    assert rule in [finding.rule for finding in jpdebug.check(data).findings]
    with pytest.raises(jpdebug.InputError, match="type needs"):
        jpdebug.check(data | {"jpdebug": 1})


def test_a_json_patch_still_shrinks_to_version_1():
    assert case_data(shrink(run_of(POD, [{"op": "remove", "path": "/x"}])).run.case)["jpdebug"] == 1


def test_secrets_stay_masked(cli, tmp_path):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": "hunter1"}}
    patch = {"stringData": {"a": "hunter2", "b": "hunter3"}}
    (doc := tmp_path / "s.json").write_text(json.dumps(secret))
    for command in ("trace", "compare"):
        for form in ("text", "json"):
            printed = cli(command, str(doc), ["-p", json.dumps(patch)], "--format", form).out
            assert printed
            assert "hunter" not in printed
    shrunk = shrink(Run(hide_secrets(case_of(secret, patch, expect=secret))), keep_values=True)
    assert "hunter" not in json.dumps(case_data(shrunk.run.case))


@pytest.mark.parametrize("version", ["extensions/v1beta1", "apps/v1beta1", "apps/v1beta2"])
@pytest.mark.parametrize("type", ["strategic", None])
def test_an_old_version_of_a_built_in_kind_merges_by_key(cli, version, type):
    doc = {"apiVersion": version, "kind": "Deployment", "spec": {"template": {"spec": POD["spec"]}}}
    option = f"--type {type}" if type else ""
    done = cli(f"apply doc patch --format json {option}", doc=doc, patch={"spec": {"template": in_server(image="b")}})
    assert done.json["spec"]["template"]["spec"]["containers"] == [APP | {"image": "b"}]
