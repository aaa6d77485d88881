import copy
import json
import subprocess
import sys
from pathlib import Path

import jsonpatch
import pytest

import jpdebug
from jpdebug.testing import assert_patch
from tests.support.cases import ops
from tests.support.terminal import Terminal

DOC = {"pods": [{"name": name} for name in ("web", "db", "cache", "cron")], "big": 10**30}
DOUBTFUL = ops("remove /pods/1; remove /pods/2")


def test_results_are_plain_and_share_nothing_with_the_arguments():
    doc = copy.deepcopy(DOC)
    result = jpdebug.apply(doc, DOUBTFUL)
    assert result == {"pods": [{"name": "web"}, {"name": "cache"}], "big": 10**30} and type(result["pods"]) is list
    result["pods"][0]["name"] = "changed"
    assert doc == DOC


def test_a_failure_raises_its_diagnosis():
    with pytest.raises(jpdebug.PatchError, match="Op 1 removed db") as raised:
        jpdebug.apply(DOC, ops("remove /pods/1; remove /pods/3"))
    assert (raised.value.report.failed_op, raised.value.report.result) == (2, None)


def test_a_report_reads_as_the_command_prints_it(cli):
    printed = cli("check doc.json patch.json", **{"doc.json": DOC, "patch.json": DOUBTFUL}).out
    assert f"{jpdebug.check(Path('doc.json'), Path('patch.json'))}\n" == printed


def test_findings_are_plain_data():
    report = jpdebug.check(DOC, DOUBTFUL, disable=["not-repeatable"])
    [finding] = report.findings
    assert (report.outcome, report.ok, finding.rule, finding.op, finding.file) == (
        "applied",
        False,
        "index-shift",
        2,
        None,
    )
    assert json.loads(json.dumps(finding._asdict()))["caused_by"] == [1]


def test_a_patch_may_be_text_or_a_jsonpatch_object():
    wanted = DOC | {"big": 1}
    for patch in ("- {op: add, path: /big, value: 1}", jsonpatch.make_patch(DOC, wanted), jpdebug.diff(DOC, wanted)):
        assert jpdebug.apply(DOC, patch) == wanted


def test_assert_patch_explains_itself():
    assert_patch(DOC, DOUBTFUL, expect=jpdebug.apply(DOC, DOUBTFUL))
    with pytest.raises(AssertionError, match="the result lacks cron"):
        assert_patch(DOC, DOUBTFUL, expect=DOC | {"pods": DOC["pods"][::3]})


def test_a_secret_made_of_values_is_masked_except_in_the_result():
    secret = {"apiVersion": "v1", "kind": "Secret", "data": {"pw": "hunter2"}}
    report = jpdebug.check(secret, ops('replace /data/pw "swordfish"'), expect=secret)
    told = f"{report}{report.findings}"
    assert "hunter2" not in told and "swordfish" not in told and not report.ok
    assert report.result["data"] == {"pw": "swordfish"} and type(report.result["data"]["pw"]) is str


@pytest.mark.parametrize("doc", [{"a": {1, 2}}, {"a": float("nan")}, "missing.yaml"])
def test_what_is_not_json_is_refused(doc):
    with pytest.raises(jpdebug.InputError):
        jpdebug.apply(doc, [])


def test_a_string_is_never_read_as_a_file(write):
    write({"private": {"pin": 4711}, "private.json": {"pin": 4711}})
    assert jpdebug.apply("private", []) == "private"
    assert jpdebug.apply(Path("private"), []) == {"pin": 4711}
    for arguments in (("private.json", []), ({}, "private.json")):
        with pytest.raises(jpdebug.InputError, match=r"pass a pathlib\.Path"):
            jpdebug.apply(*arguments)
    assert jpdebug.apply({}, "- op: add\n  path: /file\n  value: a.json") == {"file": "a.json"}


def test_a_text_cannot_name_files_for_jpdebug_to_read(write):
    flux = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "spec": {"path": "./private"}}
    private = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m"}, "data": {"pin": "4711"}}
    write({"private/map.yaml": private, "flux.json": flux})
    assert jpdebug.apply(Path("flux.json")) == private
    with pytest.raises(jpdebug.InputError):
        jpdebug.apply(flux)


def test_importing_loads_nothing_and_checking_no_textual():
    program = (
        "import sys, jpdebug; print('orjson' in sys.modules); jpdebug.check({}, []); print('textual' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\nFalse\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")
@pytest.mark.filterwarnings("ignore:.*forkpty")
def test_debug_opens_the_app_and_returns():
    with Terminal(
        [sys.executable, "-c", f"import jpdebug; jpdebug.debug({DOC}, {DOUBTFUL}); print('back')"]
    ) as terminal:
        terminal.sees("op 2/2", "index-shift")
        terminal.send("q")
        terminal.sees("back")


def test_a_stand_in_is_never_given_as_a_result():
    patch = ops("add /pods/1 5")
    assert jpdebug.check(patch).outcome == "applied" and jpdebug.check(patch).result is None
    with pytest.raises(jpdebug.InputError, match="apply needs the real document"):
        jpdebug.apply(patch)
    with pytest.raises(jpdebug.InputError, match="why needs the real document"):
        jpdebug.why("pods", patch)


def test_why_blames_a_move_only_if_it_took_the_value_away():
    doc = {"pods": [{"name": "web"}, {"name": "db", "port": 1}], "old": []}
    assert jpdebug.why("web.port=1", doc, [{"op": "move", "from": "/pods/1", "path": "/pods/0"}]).attempts == []
    away = [{"op": "move", "from": "/pods/1", "path": "/old/0"}]
    assert jpdebug.why("web.port=1", doc, away).attempts == []
    assert [each["message"] for each in jpdebug.why("pods.db.port=1", doc, away).attempts] == [
        "This moves it to old › db › port."
    ]
