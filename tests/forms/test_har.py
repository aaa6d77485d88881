import base64
import json
from datetime import datetime

import pytest

from tests.forms.test_captures import entry
from tests.support.captures import add, delta, events, remove, replace, run_input, snapshot

START = {"l": ["a", "b", "c", "d"], "n": 0}
PATCHES = [[replace("/n", 1)], [remove("/l/0")]]
TOKEN = "Wren7Qz9Lantern"


def test_a_har_pairs_each_patch_with_its_url(cli):
    entries = [
        entry(2, "PATCH", "/one", PATCHES[1]),
        entry(0, "GET", "/one", START),
        entry(1, "GET", "/two", START),
        entry(3, "PATCH", "/two", {"l": None}, "application/merge-patch+json"),
        entry(4, "PATCH", "/one", PATCHES[0], status=409),
        entry(5, "GET", "/two", {"n": 0}),
        entry(6, "GET", "/unpatched", {}),
    ]
    done = cli("apply file", file={"log": {"version": "1.2", "entries": entries}})
    assert done.status == 2 and "example.com/two" in done.err and "unpatched" not in done.err
    assert cli("apply file --select /one").json == {"l": ["b", "c", "d"], "n": 0}
    assert "409" in cli("check file --select /one").out
    [step] = cli("trace file --select /two --format json").json["steps"]
    assert (step["type"], step["line"]) == ("merge", step["message"]["line"])


def test_a_har_shows_no_token_and_replays_no_unanswered_request(cli):
    url = "/one?access_token=hunter2"
    entries = [
        entry(0, "GET", url, START),
        entry(1, "PATCH", url, PATCHES[1], status=0),
        entry(2, "PATCH", url, PATCHES[1]),
    ]
    assert cli("apply file", file={"log": {"entries": entries}}).json["l"] == ["b", "c", "d"]
    assert "hunter2" not in cli("trace file").out


def har(*entries):
    return {"log": {"entries": entries}}


@pytest.mark.parametrize(
    ("url", "hidden"),
    [
        (f"/cart?id=3&sid={TOKEN}", TOKEN),
        ("/cart?anything=hunter2", "hunter2"),
        ("/cart?hunter2", "hunter2"),
        ("/cart;s=hunter2", "hunter2"),
        ("/cart#t=hunter2", "hunter2"),
        (f"/{TOKEN}/cart", TOKEN),
    ],
)
def test_no_report_shows_what_may_be_a_credential(cli, write, url, hidden):
    patched = [entry(0, "GET", url, START), entry(1, "PATCH", url, [remove("/coupon")])]
    other = entry(2, "PATCH", "/other", PATCHES[0])
    write(
        {"one": har(*patched), "two": har(*patched, other), "cut": json.dumps(har(*patched)).split(hidden)[0] + hidden}
    )
    runs = {
        "check one": "cart",
        "apply two": "cart",
        "check cut": "not shown",
        "trace one --format json": "coupon",
        "trace one --format html": "coupon",
        "trace one --format html --patch-at /log/entries/1": "coupon",
        f"trace two --format html --select {url}": "coupon",
    }
    for words, said in runs.items():
        done = cli(words)
        assert said in done.out + done.err and hidden not in done.out + done.err, words
    assert "coupon" in cli("check two --select", url).out


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        *((name, "ann", "bob") for name in ("assignee", "design", "author", "key", "code")),
        ("sessionId", TOKEN, TOKEN[1:]),
    ],
)
def test_urls_that_differ_in_a_parameter_are_two_documents(cli, name, one, other):
    one, other = f"/tasks?{name}={one}", f"/tasks?{name}={other}"
    file = har(
        entry(0, "GET", one, START),
        entry(1, "GET", other, {"n": 5}),
        entry(2, "PATCH", one, PATCHES[1]),
        entry(3, "PATCH", other, PATCHES[0]),
    )
    assert cli("apply file --select", one, file=file).json == {"l": ["b", "c", "d"], "n": 0}
    second = f"https://example.com/tasks?{name}=* (2)"
    assert second in cli("apply file").err
    assert cli("apply file --select", [second]).json == {"n": 1}


@pytest.mark.parametrize("name", ["access_token", "sig", "X-Amz-Date", "apiKey", "sid", "key"])
def test_a_renewed_credential_leaves_it_one_document(cli, name):
    file = har(
        entry(0, "GET", f"/one?a=1&b=2&{name}={TOKEN}1", START),
        entry(1, "PATCH", f"/one?{name}={TOKEN}2&b=2&a=1", PATCHES[0]),
    )
    assert cli("apply file --select /one?a=1&b=2", file=file).json == {**START, "n": 1}


def test_a_cached_body_is_a_snapshot_unless_it_may_be_stale(cli):
    stale = entry(2, "GET", "/one", START) | {"_fromCache": "disk"}
    file = har(entry(0, "GET", "/one", START, status=304), entry(1, "PATCH", "/one", PATCHES[0]), stale)
    assert cli("apply file", file=file).json == {**START, "n": 1}


def streaming(request, text="", **members):
    return request | {"response": {"status": 200, "content": {"mimeType": "text/event-stream", "text": text}}} | members


def test_an_ag_ui_run_starts_from_its_request(cli):
    runs = [
        ({}, [snapshot(START), delta(PATCHES[0])]),
        ({"typed": "old"}, [delta([replace("/typed", "new")])]),
    ]
    file = har(
        *(
            streaming(entry(second, "POST", "/agent", run_input(state), "application/json"), events(*answer))
            for second, (state, answer) in enumerate(runs)
        )
    )
    assert cli("apply file", file=file).json == {"typed": "new"}
    assert cli("check file --format json").json["findings"] == []


def test_chromes_events_run_among_the_requests_by_their_time(cli):
    zero = datetime.fromisoformat("2026-01-02T10:00:00Z").timestamp()
    messages = [
        {"time": zero + 1.5, "eventName": "snapshot", "data": '{"l": []}'},
        {"time": zero + 3, "eventName": "patch", "data": json.dumps([add("/l/-", "late")])},
    ]
    stream = streaming(entry(0, "GET", "/one", None), _eventSourceMessages=messages)
    file = har(stream, entry(2, "PATCH", "/one", [add("/l/-", "early")]))
    assert cli("apply file", file=file).json == {"l": ["early", "late"]}


def test_a_sanitized_stream_is_named(cli):
    stream = streaming(entry(0, "GET", "/one", None), _eventSourceMessages=[{"time": 1, "eventName": "patch"}])
    assert "without their data" in cli("check file", file=har(stream)).err


def test_a_websocket_replays_both_directions_and_an_echo_once(cli):
    mine, theirs = (json.dumps({"patch": [add("/l/-", name)]}) for name in ("mine", "theirs"))
    frames = [
        {"type": "receive", "opcode": 1, "data": json.dumps(snapshot({"l": []}))},
        {"type": "send", "opcode": 1, "data": mine},
        {"type": "receive", "opcode": 1, "data": mine},
        {"type": "receive", "opcode": 1, "data": "pong"},
        {"type": "receive", "opcode": 2, "data": base64.b64encode(theirs.encode()).decode()},
    ]
    file = har(entry(0, "GET", "/ws", None, status=101) | {"_webSocketMessages": frames})
    assert cli("apply file", file=file).json == {"l": ["mine", "theirs"]}


def test_a_stream_that_is_cut_has_a_note(cli):
    stream = streaming(entry(0, "GET", "/one", None), events(snapshot(START), *map(delta, PATCHES))[:-4])
    assert cli("apply file", file=har(stream)).json == {**START, "n": 1}
    assert "half written" in cli("check file").out
