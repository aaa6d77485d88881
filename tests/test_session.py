from pathlib import Path

import pytest

from jpdebug.case.request import Request
from jpdebug.forms.table import load
from jpdebug.kustomize.new_entry import new_entry
from jpdebug.model.errors import InputError
from jpdebug.model.words import show
from jpdebug.session import Inputs, Session
from jpdebug.shared_patches import SharedPatchError, save_unless_shared
from jpdebug.text.files import whole_file
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source
from tests.support.cases import case_of, ops

PATCH = "- {op: remove, path: /l/0}\n- {op: remove, path: /l/1}\n"


def opened(*names):
    inputs = Inputs(lambda: load(Request(names)).choices)
    return inputs.open(inputs.choices[0])


@pytest.fixture
def session(write):
    write({"doc": {"l": list("abcd")}, "patch": PATCH})
    return opened("doc", "patch")


def letters(session):
    return "".join(session.run.result["l"])


def test_nothing_runs_until_it_is_asked_for():
    session = Session(case_of({}, [])._replace(engine="no-such-engine"))
    with pytest.raises(InputError, match="no-such-engine"):
        _ = session.run


def test_a_fix_is_undone_redone_and_saved(session):
    session.apply(session.run.alarms[0].fix)
    assert letters(session) == "cd"
    assert session.undo() and letters(session) == "bd" and not session.undo() and not session.unsaved
    assert session.redo() and letters(session) == "cd" and not session.redo()
    assert Path("patch").read_text() == PATCH
    assert save_unless_shared(session) == ["patch"] and not session.unsaved
    assert Path("patch").read_text() == PATCH.replace("l/1", "l/0")


def test_a_skip_follows_its_op_and_is_never_saved(session):
    session.skip(2)
    with pytest.raises(InputError, match="only a trial"):
        save_unless_shared(session)
    session.edit(0, "- {op: add, path: /l/-, value: e}\n" + PATCH)
    assert session.skipped == {3} and letters(session) == "bcde"


def test_amended_edits_are_one_undo_and_broken_text_changes_nothing(session):
    session.edit(0, "[]")
    session.edit(0, "- {op: remove, path: /l/3}", amend=True)
    with pytest.raises(InputError):
        session.edit(0, "- op: [")
    assert letters(session) == "abc"
    assert session.undo() and letters(session) == "bd"


def test_a_fork_is_apart_but_knows_of_a_save(session):
    session.edit(0, "[]")
    fork = session.fork()
    fork.skip(1)
    save_unless_shared(session)
    assert not session.skipped and not fork.unsaved


def test_discard_and_reload(session):
    session.edit(0, "[]")
    Path("patch").write_text("- {op: remove, path: /l/3}")
    with pytest.raises(InputError, match="changed on disk"):
        save_unless_shared(session)
    session.discard()
    assert letters(session) == "bd"
    assert [session.files_have_changed(), session.files_have_changed()] == [False, True]
    session.reload()
    assert letters(session) == "abc" and not session.undo() and not session.files_have_changed()


def test_a_file_given_twice_is_not_saved(session):
    twice = opened("doc", "patch", "patch")
    twice.edit(0, "[]")
    with pytest.raises(InputError, match="used twice"):
        save_unless_shared(twice)


def test_secrets_are_masked_until_revealed():
    session = Session(case_of({"kind": "Secret", "data": {"a": "hunter2"}}, ops("add /type 1")))
    assert "hunter2" not in show(session.run.result, 200)
    session.reveal(True)
    assert "hunter2" in show(session.run.result, 200)


@pytest.mark.parametrize(
    ("text", "harm"), [("- {op: remove, path: /l/1}", "change"), ("- {op: remove, path: /l/2}", "break")]
)
def test_an_edit_that_reaches_another_object_is_refused(shared_patch, text, harm):
    session = opened(".")
    session.edit(0, text)
    with pytest.raises(SharedPatchError, match=f"{harm} Thing/two"):
        save_unless_shared(session)
    assert shared_patch.read_text() != text
    session.save_even_if_shared()
    assert shared_patch.read_text() == text


def test_an_edit_that_leaves_other_objects_alone_is_saved(shared_patch):
    session = opened(".")
    session.edit(0, "# why\n" + shared_patch.read_text())
    assert save_unless_shared(session) and shared_patch.read_text().startswith("# why")


@pytest.mark.parametrize("end", ["...", "...\n", "# last\n... # done\n", "---\n"])
def test_a_new_entry_goes_before_the_end_of_the_document(end):
    source = Source.of_text("kustomization.yaml", "---\nresources: [a.yaml]\n" + end)
    entry = new_entry(Parsed(source, spans_wanted=True), "patches", {"kind": "Pod"})
    written = whole_file(entry.revised("[]"))
    assert Parsed(written).values[0]["patches"] == [{"patch": "[]", "target": {"kind": "Pod"}}]
    assert written.text.endswith(end.removeprefix("# last\n"))
