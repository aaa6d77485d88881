import json

import pytest
import yaml

from jpdebug.forms import bundled
from jpdebug.lessons.lesson_file import open_lesson
from tests.support.cases import DATA, ops

GUARD = {"op": "test", "path": "/l/0", "value": "a"}
REMOVE = {"op": "remove", "path": "/l/0"}
SENTENCES = {
    "say": "One\n  two",
    "ask": "Which?",
    "choices": [{"text": "*This*", "why": "BECAUSE", "right": True}, {"text": "That.", "why": "OTHERWISE"}],
}


def lesson(version=2, questions=(), **exercise):
    members = {"task": "Remove a.", "hint": "HINT", "expect": {"l": ["b"]}, "solution": [GUARD, REMOVE], **exercise}
    parts = {"questions": list(questions), "exercise": members}
    return {"jpdebug": version, "title": "T", "story": "Once", "doc": {"l": ["a", "b"]}, "patch": [], "lesson": parts}


def root(value):
    return [{"op": "replace", "path": "", "value": value}]


def test_every_submission_gets_a_verdict_and_a_reason(cli, write):
    write(
        {"good": ops("remove /pods/2; remove /pods/1"), "bad": ops("remove /pods/9"), "torn": "[{", "bin": b"\x89PNG"}
    )
    done = cli("learn positions --answer torn gone bad . bin good --format json")
    answers = done.json["answers"]
    assert [a["verdict"] for a in answers] == [
        "unreadable",
        "unreadable",
        "failed",
        "unreadable",
        "unreadable",
        "passed",
    ]
    assert "torn:1" in answers[0]["reason"] and "past the end" in answers[2]["reason"]
    assert (done.status, done.json["passed"], done.json["failed"], done.json["unreadable"]) == (1, 1, 1, 4)
    done = cli("learn 4 --answer good")
    assert done.status == 0 and done.out.endswith("1 answer: 1 passed\n")


@pytest.mark.parametrize(
    "words", ["--answer p", "4 --format json", "4 --answer p --key", "4 --answer p --format markdown", "99 --answer p"]
)
def test_an_unusable_call_prints_no_grades(cli, words):
    done = cli("learn", words, p=[])
    assert (done.status, done.out) == (2, "")


@pytest.mark.parametrize(
    ("limits", "answer", "reason"),
    [
        ({"require": ["test"]}, [REMOVE], "must use test"),
        ({"forbid": ["replace"]}, [{"op": "replace", "path": "/l", "value": ["b"]}], "op 1 uses replace"),
        ({"max_ops": 2}, [GUARD, GUARD, REMOVE], "3 ops, and may have at most 2"),
        ({}, root({"l": ["b"]}), "op 1 replaces the whole document"),
        (
            {},
            [{"op": "add", "path": "/x", "value": {"l": ["b"]}}, {"op": "move", "from": "/x", "path": ""}],
            "op 2 rep",
        ),
        ({"also": [{"name": "N", "doc": {"l": ["b", "a"]}, "fails": True}]}, [REMOVE], '"N", the patch must fail'),
        (
            {"also": [{"name": "N", "doc": {"l": ["a", "c"]}, "expect": {"l": ["c"]}}]},
            [{"op": "test", "path": "/l", "value": ["a", "b"]}, REMOVE],
            'In the case "N"',
        ),
    ],
)
def test_the_right_result_is_not_enough(cli, limits, answer, reason):
    done = cli("learn ./l --answer p good --format json", l=lesson(**limits), p=answer, good=[GUARD, REMOVE])
    failed, passed = done.json["answers"]
    assert (failed["verdict"], passed["verdict"]) == ("failed", "passed") and reason in failed["reason"]


def test_the_root_may_be_replaced_where_the_solution_does_it(cli):
    assert cli("learn ./l --answer p", l=lesson(solution=root({"l": ["b"]})), p=root({"l": ["b"]})).status == 0


@pytest.mark.parametrize("name", bundled.lessons())
def test_replacing_the_root_solves_no_bundled_exercise(cli, name):
    exercise = open_lesson(name).exercise
    added = [{"op": "add", "path": "", "value": exercise.target}]
    done = cli(f"learn {name} --answer a b c --format json", a=root(exercise.target), b=added, c=exercise.solution)
    assert [answer["verdict"] == "passed" for answer in done.json["answers"]] == [False, False, True]


@pytest.mark.parametrize("path", sorted((DATA / "lessons-v1").iterdir()), ids=lambda path: path.stem)
def test_a_version_1_lesson_opens_whole_and_judges_as_it_did(cli, path):
    whole = yaml.safe_load(path.read_text())
    questions, exercise = whole["lesson"]["questions"], whole["lesson"]["exercise"]
    assert [[c.why for c in question.choices] for question in open_lesson(str(path)).questions] == [
        [choice["why"] for choice in question["choices"]] for question in questions
    ]
    files = {"a": exercise.get("patch", whole["patch"]), "b": exercise["solution"], "c": root(exercise["expect"])}
    done = cli("learn", [str(path)], "--answer a b c --format json", **files)
    on_the_root = "failed" if path.stem in ("09-compaction", "10-engines") else "passed"  # as release 0.1.0 judged
    assert [answer["verdict"] for answer in done.json["answers"]] == ["failed", "passed", on_the_root]


@pytest.mark.parametrize(
    ("file", "said"),
    [
        (lesson(1, max_ops=2), 'max_ops needs "jpdebug": 2'),
        (lesson(1, [SENTENCES]), 'text needs "jpdebug": 2'),
        (lesson(require=["tset"]), "did you mean test?"),
        (lesson(max_ops=0), "1 or more"),
        (lesson(forbid=["remove"]), "the solution does not pass"),
        (lesson(also=[{"name": "N", "doc": {}}]), "either expect or fails"),
        (lesson(also=[{"name": "N", "doc": {"l": ["a"]}, "fails": True}]), "the solution does not pass"),
        (lesson(type="merge", patch={}, solution={"l": ["b"]}, max_ops=1), "a merge patch has none"),
        (
            lesson(2, [{"ask": "?", "path": "/l", "choices": [{"text": "t", "value": 1, "why": "", "right": True}]}]),
            "marked right",
        ),
    ],
)
def test_a_mistake_in_a_new_member_is_named(cli, file, said):
    done = cli("learn ./l", l=file)
    assert done.status == 2 and said in done.err


def test_sentences_are_not_said_to_be_checked(cli):
    assert "but for 2 choices" in cli("learn ./l", l=lesson(2, [SENTENCES])).out


def test_the_worksheet_keeps_the_key_apart(cli):
    sheet = cli("learn ./l --format markdown", l=lesson(2, [{**SENTENCES, "patch": [REMOVE]}], max_ops=2)).out
    key = cli("learn ./l --key").out
    for text in ("Once", "One  \n&nbsp;&nbsp;two", "**A.** \\*This\\*", json.dumps(REMOVE), "Use at most 2 ops"):
        assert text in sheet
    for text in ("Question 1: A", "BECAUSE", "OTHERWISE", "HINT", json.dumps(GUARD)):
        assert text in key and text not in sheet


@pytest.mark.parametrize("name", bundled.lessons())
def test_a_worksheet_has_every_question_and_its_key_every_reason(cli, name):
    sheet, key = (cli("learn", name, option).out.replace("\\", "") for option in ("--format markdown", "--key"))
    for question in open_lesson(name).questions:
        assert question.ask in sheet
        assert all(choice.why in key and choice.why not in sheet for choice in question.choices)


@pytest.mark.parametrize("words", ["--format markdown", "--key", "--answer p torn", "--answer p --format json"])
def test_secrets_stay_masked(cli, words):
    def secret(value):
        return {"kind": "Secret", "data": {"k": value}}

    def setting(value):
        return [{"op": "replace", "path": "/data/k", "value": value}]

    also = [{"name": "N", "doc": secret("hunter3"), "expect": secret("hunter2")}]
    file = lesson(
        doc=secret("hunter1"),
        patch=setting("hunter4"),
        expect=secret("hunter2"),
        solution=setting("hunter2"),
        also=also,
    )
    done = cli("learn ./l", words, l=file, p=setting("hunter5"), torn="[{value: hunter6")
    assert done.status < 2 and done.out and "hunter" not in done.out + done.err
