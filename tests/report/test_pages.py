import json
import re
import shutil
from pathlib import Path

import pytest

from jpdebug.forms import bundled
from jpdebug.lessons.lesson_file import open_lesson
from tests.forms.test_captures import entry
from tests.support.app import on_files, on_values, piloted
from tests.support.captures import add, delta, events, remove, replace, snapshot

DOC = {"l": ["a", "b", "c", "d"]}
SHIFTED = [remove("/l/0"), remove("/l/2")]
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": "hunter2"}}
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [{"name": "app"}]}}
RUNS = {
    "one patch": {"doc": DOC, "patch": SHIFTED},
    "a failure": {"doc": DOC, "patch": [remove("/x"), remove("/l/0")]},
    "a malformed op": {"doc": DOC, "patch": [remove("/l/0"), 5]},
    "words of another form": {"doc": {**DOC, "m": "argoproj.io/v1 AdmissionReview ```"}, "patch": SHIFTED},
    "no ops": {"doc": [], "patch": []},
    "a scalar": {"doc": 1, "patch": [replace("", "two")]},
    "several patches": {"doc": DOC, "one": SHIFTED[:1], "merge": {"m": 1}, "two": SHIFTED[1:]},
    "a strategic merge": {"doc": POD, "patch": {"spec": {"containers": [{"name": "ap", "image": "x"}]}}},
    "a capture": {"run": events(snapshot(DOC), delta([add("/n", 1), remove("/x")]), delta(SHIFTED), snapshot(DOC))},
}


def saved(cli, *words, **files):
    done = cli(*words, "--format html", **files)
    assert done.out.startswith("<!doctype html>"), done.err
    Path("page.html").write_text(done.out)
    return done.out


def gist(report):
    alarms = [(f.get("op"), f["rule"]) for f in report["findings"] if f["severity"] != "note"]
    steps = [(step.get("operation"), step["status"]) for step in report["steps"]]
    return report["outcome"], report.get("failed_op"), report.get("result"), alarms, steps


@pytest.mark.parametrize("files", RUNS.values(), ids=RUNS)
def test_a_page_reopens_to_the_same_run(cli, files):
    saved(cli, "trace", list(files), **files)
    assert gist(cli("page.html --format json").json) == gist(cli("trace", list(files), "--format json").json)
    assert cli("apply page.html").out == cli("apply", list(files)).out


@pytest.mark.parametrize("name", bundled.demos())
def test_so_does_every_demo(cli, name):
    if "build" in bundled.read_only(bundled.demos()[name], name).values[0] and not shutil.which("kustomize"):
        pytest.skip("needs kustomize")
    saved(cli, "demo", name)
    assert gist(cli("page.html --format json").json) == gist(cli("demo", name, "--format json").json)


@pytest.mark.parametrize("name", bundled.lessons())
def test_and_every_lesson(cli, name):
    saved(cli, "learn", name)
    assert cli("learn page.html --key").out == cli("learn", name, "--key").out
    assert cli("learn page.html --answer mine", mine=open_lesson(name).exercise.solution).status == 0


def test_a_shrunk_case_is_a_page(cli):
    page = saved(cli, "shrink doc patch", doc={**DOC, "other": "private"}, patch=SHIFTED)
    assert "private" not in page and "warning[index-shift]" in cli("check page.html").out


@pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")
def test_a_build_is_one_page_of_all_its_objects(cli, shared_patch):
    page = saved(cli, "trace . --offline")
    assert 'id="case-1-op-1"' in page and 'id="case-2-op-1"' in page
    assert len(cli("trace page.html --format json").json["cases"]) == 2
    assert cli("apply page.html --select Thing/two").json["l"] == ["b"]


def test_findings_that_rest_on_the_files_are_not_lost_or_gained_in_silence(cli):
    patch = "- {op: remove, path: /l/0}\n- {op: remove, path: /l/2}  # jpdebug: ignore[index-shift]\n"
    saved(cli, "trace doc patch", doc='{"l": 1, "l": ["a", "b", "c", "d"]}', patch=patch)
    told = cli("check page.html").out
    assert "warning[duplicate-key] as the page has it" in told and "index-shift" not in told


@pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")
def test_checking_a_builds_page_gives_its_notes_and_its_totals(cli, shared_patch, write):
    write({"p.yaml": "- {op: replace, path: /l/0, value: a}\n"})
    write(
        {"kustomization.yaml": Path("kustomization.yaml").read_text() + "- {path: p.yaml, target: {kind: Nothing}}\n"}
    )
    saved(cli, "trace .")
    built, page = (cli("check", name, "--format json") for name in (".", "page.html"))
    rules = [sorted((f["severity"], f["rule"]) for f in each.json["findings"]) for each in (built, page)]
    assert rules[0] == rules[1] and ("note", "no-effect") in rules[0] and built.status == page.status


@pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")
def test_the_page_of_a_failed_build_fails_too(cli):
    page = saved(cli, "trace .", **{"kustomization.yaml": "resources: [gone.yaml]"})
    done = cli("check page.html")
    assert "gone.yaml" in page and done.status == cli("check .").status == 1 and "gone.yaml" in done.out


@pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")
def test_a_reopened_page_names_only_lines_that_its_run_named(cli):
    merge = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n  labels: {a: b}\ntype: Opaque\n"
    files = {"kustomization.yaml": "resources: [s.json]\npatches: [{path: m.yaml}]", "s.json": SECRET, "m.yaml": merge}
    saved(cli, "trace .", **files)
    built, page = (cli("check", name, "--format json") for name in (".", "page.html"))
    places = [[(change["file"], change["line"]) for change in each.json["changes"]] for each in (built, page)]
    assert places[0] == places[1] == [("m.yaml", 5), ("m.yaml", 6)] and page.status == built.status == 0


def test_a_rejected_message_is_not_blamed_for_a_value_that_it_never_wrote(cli):
    run = events(
        snapshot({"a": 1}), delta([replace("/a", 2)]), delta([replace("/a", 9), remove("/x")]), snapshot({"a": 5})
    )
    assert "message 3 (line 5), which wrote" not in cli("check run", run=run).out


def test_grading_without_learn_names_learn(cli):
    saved(cli, "learn insert")
    assert "belongs to jpdebug learn" in cli("page.html --answer mine").err


@pytest.mark.parametrize(
    "files",
    [
        {
            "doc": SECRET,
            "patch": [add("/stringData/b", "hunter3"), {"op": "test", "path": "/stringData/a", "value": "x"}],
        },
        {"doc": SECRET, "patch": [{"op": "copy", "from": "/stringData/a", "path": "/metadata/name"}]},
        {"doc": SECRET, "patch": [{"hunter3": "x"}, remove("/stringData/a")]},
        {"doc": SECRET, "patch": {"stringData": {"a": "hunter3"}}},
        {"run": events(snapshot(SECRET), delta([add("/stringData/b", "hunter3")]), snapshot(SECRET))},
    ],
)
def test_secrets_stay_out_unless_asked_for(cli, files):
    assert not re.search("hunter[23]", saved(cli, "trace", list(files), **files))
    assert (
        cli("check page.html --format json").json["outcome"]
        == cli("check", list(files), "--format json").json["outcome"]
    )
    assert "stand in" in cli("apply page.html").err
    assert "hunter2" in saved(cli, "trace", list(files), "--show-secrets")


def test_a_lesson_on_a_secret_is_masked_and_not_carried(cli):
    choices = [{"text": "Yes", "right": True, "why": "It does."}, {"text": "No", "why": "It does."}]
    exercise = {"task": "Undo it.", "hint": "Merge.", "expect": SECRET, "solution": {"stringData": {"a": "hunter2"}}}
    lesson = {"jpdebug": 2, "doc": SECRET, "type": "merge", "patch": {"stringData": {"a": "hunter3"}}}
    lesson["lesson"] = {"questions": [{"ask": "Does it apply?", "choices": choices}], "exercise": exercise}
    assert not re.search("hunter[23]", saved(cli, "learn lesson.json", **{"lesson.json": lesson}))
    assert "may hold a Secret" in cli("page.html").err


def test_no_token_gets_in(cli):
    paste = (
        f"curl -X PATCH -H 'Authorization: Bearer hunter2' 'https://x.example/a?key=hunter2' -d '{json.dumps(SHIFTED)}'"
    )
    assert "hunter2" not in saved(cli, "trace doc paste", doc=DOC, paste=paste)
    entries = [entry(0, "GET", "/one?token=hunter2", DOC), entry(1, "PATCH", "/one?token=hunter2", SHIFTED)]
    for each in entries:
        each["request"]["headers"] = [*each["request"].get("headers", ()), {"name": "Cookie", "value": "hunter2"}]
    assert "hunter2" not in saved(cli, "trace har", har={"log": {"entries": entries}})


def test_a_long_run_keeps_its_findings_and_says_what_it_left_out(cli):
    patch = [replace("/n", n) for n in range(1, 3001)] + SHIFTED
    page = saved(cli, "trace doc patch", doc={**DOC, "n": 0}, patch=patch)
    assert 'id="op-3001"' in page and 'id="op-3002"' in page and 'id="op-2000"' not in page
    assert "200 of 3,002 ops" in page and len(page) < 2_500_000


def test_a_huge_document_is_not_carried(cli):
    page = saved(cli, "trace doc patch", doc={"l": ["x" * 100] * 20_000}, patch=[remove("/l/9000")])
    assert len(page) < 100_000 and "rows left out" in page and "cannot reopen" in page
    assert (done := cli("page.html")).status == 2 and "at most 1 MB" in done.err


def test_what_is_no_page_is_refused(cli):
    page = saved(cli, "trace doc patch", doc=DOC, patch=SHIFTED)
    assert "opens alone" in cli("check page.html patch").err
    assert "carries no lesson" in cli("learn page.html").err
    assert "takes no --path" in cli("trace doc patch --path /l --format html").err
    assert "not a whole page" in cli("check cut", cut=page[:2000]).err
    assert "stages must be a list" in cli("check bent", bent=page.replace('"stages":[', '"stages":1,"schemas":[')).err


@piloted
async def test_the_app_saves_a_page_with_secrets_masked(cli):
    async with on_values(SECRET, [add("/stringData/b", "hunter3"), add("/type", "Opaque")]) as user:
        await user.press("R", "H")
        await user.sees("Saved jpdebug.html")
        await user.press("x", "H")
        await user.sees("Saved jpdebug-2.html")
    assert not re.search("hunter[23]", Path("jpdebug.html").read_text())
    assert cli("apply jpdebug.html").json["type"] == "Opaque"
    assert "with no op skipped it would not give the result" in cli("apply jpdebug-2.html").err


@piloted
async def test_a_reopened_page_can_be_fixed_but_is_never_written_to(cli):
    page = saved(cli, "trace doc patch", doc=DOC, patch=SHIFTED)
    async with on_files("page.html") as user:
        await user.sees("op 2/2", "1 warning")
        await user.press("f", "enter")
        await user.until(lambda: "1 warning" not in user.text)
        await user.press("ctrl+s")
    cli("fix page.html --write --unsafe-fixes")
    assert Path("page.html").read_text() == page


def test_in_a_terminal_a_lessons_page_opens_the_lesson(cli, monkeypatch):
    saved(cli, "learn insert")
    shown = []
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setattr("jpdebug.cli.commands.screens.show", lambda screen: shown.append(screen) or 0)
    cli("page.html")
    assert shown[0].bench.lesson.title == open_lesson("insert").title
