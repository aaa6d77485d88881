import copy
import os
import random
import sys
from pathlib import Path

import jsonpatch
import pytest

from jpdebug.analysis.fix.repair import repair
from tests.benchmarks.false_alarms import edit, manifest
from tests.support.cases import case_of, ops
from tests.support.terminal import Terminal

DOC = {"l": list("abcd"), "m": {"a/b": 1}}
DOUBTFUL = "- {op: remove, path: /l/0}\n- {op: remove, path: /l/1}\n"


@pytest.mark.parametrize(
    ("patch", "fixed"),
    [
        ("- {op: remove, path: /m/a/b}", "- {op: remove, path: /m/a~1b}"),
        ("- {op: remove, path: l/0}", "- {op: remove, path: /l/0}"),
        ("- # why\n  op: Remove\n  path: /m", "- # why\n  op: remove\n  path: /m"),
        ("- # why\n  OP: remove\n  path: /m", "- # why\n  op: remove\n  path: /m"),
        ("op: add\npath: /s\nvalue: |\n  text\n", "- op: add\n  path: /s\n  value: |\n    text\n"),
        ("- {op: add, PATH: [m, k], value: 010}", '- {op: add, path: "/m/k", value: 010}'),
        ('{"op": "remove", "path": "/m"}', '[{"op": "remove", "path": "/m"}]'),
    ],
)
def test_a_respelling_is_written_unasked(cli, patch, fixed):
    assert cli("fix doc patch --write", doc=DOC, patch=patch).status == 0
    assert Path("patch").read_text() == fixed


@pytest.mark.parametrize(
    "patch",
    [
        DOUBTFUL,
        "- {op: remove, path: /gone}",
        "- {op: add, path: /new/key, value: 1}",
        "- {op: add, path: /l, value: [x]}",
        "- {op: remove, path: /m/}",
        "- {op: append, path: /l, value: x}",
    ],
)
def test_a_guess_is_left_unless_it_is_asked_for(cli, patch):
    done = cli("fix doc patch --write", doc=DOC, patch=patch)
    assert (done.status, Path("patch").read_text()) == (1, patch) and "--unsafe-fixes" in done.err
    assert cli("fix doc patch").out.strip() != patch.strip()
    assert cli("fix doc patch --write --unsafe-fixes").status == 0 and Path("patch").read_text() != patch


def test_a_disabled_rule_fixes_nothing(cli):
    assert cli("fix doc patch --disable index-shift", doc=DOC, patch=DOUBTFUL).out == DOUBTFUL


def test_a_guess_that_gives_the_expected_document_is_safe(cli):
    assert (
        cli("fix doc patch --write --expect meant", doc=DOC, patch=DOUBTFUL, meant=DOC | {"l": ["c", "d"]}).status == 0
    )
    assert cli("apply doc patch").json["l"] == ["c", "d"]


def test_a_fix_that_leads_away_from_the_expected_document_is_not_offered(cli):
    files = {"doc": DOC, "patch": DOUBTFUL, "meant": {"l": ["b", "d"], "m": {}}}
    findings = cli("check doc patch --expect meant --format json", **files).json["findings"]
    assert [f["fix"] for f in findings if f["rule"] == "index-shift"] == [None]
    assert cli("fix doc patch --expect meant").out == DOUBTFUL


@pytest.mark.skipif(os.name != "posix", reason="needs a pty")
@pytest.mark.filterwarnings("ignore:.*forkpty")
@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("", 1)])
def test_in_a_terminal_a_guess_is_shown_and_asked_about(write, answer, status):
    write({"doc": DOC, "patch": DOUBTFUL})
    with Terminal([sys.executable, "-m", "jpdebug", "fix", "doc", "patch", "--write"]) as terminal:
        terminal.sees("-   2 remove  /l/1", "+     remove  /l/0", "[y/N]")
        terminal.send(f"{answer}\n")
        assert terminal.wait() == status
    assert (Path("patch").read_text() == DOUBTFUL) == bool(status)


def test_safe_fixes_leave_1000_correct_patches_alone():
    rng, left = random.Random(3), 0
    for _ in range(1000):
        new = copy.deepcopy(old := manifest(rng))
        for _ in range(rng.randint(1, 6)):
            edit(rng, new)
        repaired = repair(case_of(old, jsonpatch.make_patch(old, new).patch), accepts=lambda *_: False)
        assert not repaired.made
        left += any(finding.fix for finding in repaired.left)
    assert left > 10


def test_no_file_is_written_unless_all_can_be(cli, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith("second"))
    files = {"doc": DOC, "first": "- {op: Remove, path: /l}", "second": "- {op: Remove, path: /m}"}
    assert "read-only" in cli("fix doc first second --write", **files).err
    assert Path("first").read_text() == files["first"]


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le", "utf-8"])
def test_the_byte_order_mark_stays(cli, encoding):
    cli("fix doc patch --write", doc=DOC, patch="\ufeff- {op: Remove, path: /m}".encode(encoding))
    assert Path("patch").read_bytes() == "\ufeff- {op: remove, path: /m}".encode(encoding)


def test_an_embedded_patch_reads_back_as_it_was_shown(cli):
    host = "spec:\n  patch: |-\n    - op: add\n      path: /s\n      value: |\n        one\u2028        two\n"
    files = {"doc": DOC, "host": host + "    - {op: remove, path: /gone}\n"}
    shown = cli("fix doc host --format json", **files).json
    assert shown == ops('add /s "one\\u2028two\\n"')
    assert cli("fix doc host --write --unsafe-fixes").status == 0
    assert cli("fix doc host --format json").json == shown


def test_a_guard_never_settles_a_doubt(cli):
    assert cli("fix doc patch --guard --write", doc=DOC, patch=DOUBTFUL).status == 1
    assert cli("check doc patch").status == 1 and Path("patch").read_text().count("test") == 1


def test_a_dotted_path_with_two_readings_is_a_guess(cli):
    assert cli("fix doc patch --write", doc={"a.b": 1, "a": {"b": 2}}, patch=ops("remove a.b")).status == 1


@pytest.mark.parametrize("seed", range(30))
def test_many_duplicates_in_one_list_each_update_their_twin(cli, seed):
    rng = random.Random(seed)
    names = rng.sample("abcdefgh", 6)
    patch = [
        {"op": "add", "path": f"/env/{rng.choice(['-', 0, rng.randrange(8)])}", "value": {"name": name, "value": "new"}}
        for name in names
    ]
    cli("fix doc patch --write --unsafe-fixes", doc={"env": [{"name": name} for name in "abcdefgh"]}, patch=patch)
    wanted = [{"name": name} | ({"value": "new"} if name in names else {}) for name in "abcdefgh"]
    assert cli("apply doc patch").json == {"env": wanted}


SLIP, MENDED = "- {op: Remove, path: /m}  ", "- {op: remove, path: /m}  "


def test_a_read_only_file_is_refused_even_for_root(cli, write):
    write({"doc": DOC, "patch": SLIP})
    os.chmod("patch", 0o444)
    assert "read-only" in cli("fix doc patch --write").err and Path("patch").read_text() == SLIP


@pytest.mark.skipif(os.name != "posix" or os.getuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("may_give_away", [True, False])
def test_the_owner_the_group_and_the_mode_stay(cli, write, monkeypatch, may_give_away):
    def refuse(*_):
        raise PermissionError

    write({"doc": DOC, "patch": SLIP})
    os.chown("patch", 1234, 5678)
    os.chmod("patch", 0o640)
    if not may_give_away:
        monkeypatch.setattr(os, "chown", refuse)
    assert cli("fix doc patch --write").status == 0 and Path("patch").read_text() == MENDED
    status = os.stat("patch")
    assert (status.st_uid, status.st_gid, status.st_mode & 0o7777) == (1234, 5678, 0o640)


def test_hard_links_stay_one_file(cli, write):
    write({"doc": DOC, "patch": "- {op: remove, path: /gone}\n" + MENDED})
    os.link("patch", "twin")
    assert cli("fix doc patch --write --unsafe-fixes").status == 0
    assert os.path.samefile("patch", "twin") and Path("twin").read_text() == MENDED
