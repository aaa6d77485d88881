import json
import subprocess
from pathlib import Path

import pytest

from jpdebug.forms.shell import read_command
from jpdebug.tui.screens.playground import _checked

DOC = {"name": "old", "size": 1}
OPS = '[{"op":"replace","path":"/name","value":"a b"}]'
ESCAPED = OPS.replace('"', '\\"')
CARETS = "".join("^" * (c in '[]{}"\\') + c for c in ESCAPED)
KUBECTL = "kubectl patch shop cafe --type json"
HTTP = "PATCH /shops/1 HTTP/1.1\nAuthorization: Bearer hunter2\nContent-Type: application/json-patch+json\n\n"
CURL = "curl -X PATCH -H 'Authorization: Bearer hunter2' https://shop.example/1"
FORMS = {
    "kubectl": f"$ {KUBECTL} -p '{OPS}'\nshop/cafe patched\n",
    "oc": f"oc -n x patch shop/cafe \\\n  --patch='{OPS}' --type=json | tee log",
    "double quotes": f'{KUBECTL} -p"{ESCAPED}"',
    "yaml": f"{KUBECTL} -p '\n- op: replace\n  path: /name\n  value: a b\n'",
    "merge": """kubectl patch shop cafe --type merge -p '{"name": "a b"}'""",
    "ansi": f"{CURL} --data-raw $'{OPS}'".replace("a b", "a\\x20b"),
    "here-document": f"{CURL} -d @- <<'EOF'\n{OPS}\nEOF\n",
    "cat": f'{KUBECTL} -p "$(cat <<EOF\n{OPS}\nEOF\n)"',
    "cmd": f'C:\\> {KUBECTL} ^\r\n -p "{ESCAPED}"\r\n',
    "cmd from a browser": f'curl ^"https://shop.example/1^" ^\n  --data-raw ^"{CARETS}^"',
    "powershell": f'PS C:\\> {KUBECTL} `\n -p "' + OPS.replace('"', '`"') + '"',
    "windows powershell": f"{KUBECTL} -p '{ESCAPED}'",
    "http": f"{HTTP}{OPS}\n\nHTTP/1.1 200 OK\n",
    "fenced": f"I ran:\n\n```sh\n{KUBECTL} -p '{OPS}'\n```\nand it broke.\n",
    "wget": f"wget -d --method=PATCH --header='Authorization: Bearer hunter2' --body-data='{OPS}' https://x.example",
    "wget merge": """wget --header 'Authorization: Bearer hunter2' --body-data '{"name":"a b"}' https://x.example""",
    "joined options": f"{CURL} -sSd '{OPS}'",
    "joined value": f"{CURL} -sd'{OPS}' -u -d:x",
    "redirections": f"{KUBECTL} 2>/dev/null >>log </dev/null 2>&1 -p '{OPS}' &>log",
    "placeholder": f"kubectl patch shop <name> --type json -p '{OPS}'",
    "tabs": f"{KUBECTL} <<-'EOF' --patch-file /dev/stdin\n\t- op: replace\n\t  path: /name\n\t  value: a b\n\tEOF\n",
    "here-string": f"{CURL} -d @- <<< '{OPS}'",
    "after another command": f"cd shop && {KUBECTL} -p '{OPS}' && echo 'a; {KUBECTL} -p []' # && {KUBECTL} -p []",
    "xargs": f"kubectl get shop -o name | xargs -I {{}} kubectl patch {{}} --type json -p '{OPS}'",
    "fenced ops": f"```json\n{OPS}\n```",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_paste_opens_as_the_patch(cli, form):
    assert cli("apply doc paste", doc=DOC, paste=FORMS[form]).json == {"name": "a b", "size": 1}
    assert cli("check doc -p", [FORMS[form]]).status == 0


@pytest.mark.parametrize(
    "line",
    [
        r"""a'b'\''c' "d\"\\\e\$" f\ g""",
        r"$'\t\'\101\x41\q' '' a#b # c",
        "a\\\nb \\\n c",
        r"$'caf\xc3\xa9' $'\303'$'\251' $'\xff' $'a\0b'c $'\cA\E\U41\501'",
        "a 2>/dev/null b</dev/null c 2>&1 3 <<< d e",
    ],
)
def test_words_are_those_of_bash(line):
    command = ["bash", "-c", f"printf '%s\\0' {line}"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape", check=True)
    assert [word.text for word in read_command(line, 0, "posix").words] == printed.stdout.split("\0")[:-1]


@pytest.mark.parametrize(
    ("paste", "severity", "words"),
    [
        (f"kubectl patch shop cafe -p '{OPS}'", "error", "--type json"),
        (HTTP.replace("json-patch", "merge-patch") + OPS, "error", "json-patch+json"),
        (f'{HTTP}{{"Operations": {OPS}}}', "error", "bare list"),
        (HTTP + '{"name": "new"}', "error", "merge"),
        (HTTP + OPS.replace('"', "'"), "warning", "strict JSON"),
        ("kubectl patch shop cafe --type merge -p '{name: new}'", "error", "strict JSON"),
        (f"curl https://k.example/api/v1/namespaces/a/pods/b -d '{OPS}'", "warning", "Content-Type"),
        (f'{CURL} -d "{OPS}"', "error", "eat"),
        (f'{KUBECTL} -p "[{{"op": "replace", "path": "/name", "value": "4"}}]"', "error", "eat"),
        (f'{KUBECTL} -p "[{{"op": "replace", "path": "/name", "value": "new"}}]"', "note", "same effect"),
        (f"$ {KUBECTL} -p '{ESCAPED}'", "error", "backslashes"),
        (f'{KUBECTL} -p "{ESCAPED}"'.replace("a b", "$(touch ran)"), "note", "expand"),
    ],
)
def test_a_fault_in_how_it_is_sent_is_found(cli, paste, severity, words):
    findings = cli("check doc paste --format json", doc=DOC, paste=paste).json["findings"]
    assert severity in [finding["severity"] for finding in findings if words in finding["message"]]
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "form",
    [
        "kubectl",
        "oc",
        "double quotes",
        "yaml",
        "ansi",
        "here-document",
        "http",
        "fenced",
        "wget",
        "joined value",
        "redirections",
        "tabs",
        "here-string",
    ],
)
def test_a_fix_is_quoted_and_reads_back(cli, form):
    paste = FORMS[form].replace("/name", "/nmae")
    assert cli("fix doc paste --write --unsafe-fixes", doc=DOC, paste=paste).status == 0
    assert cli("apply doc paste").json["name"] == "a b"
    assert Path("paste").read_text()[:20] == paste[:20]


def test_a_fix_keeps_an_apostrophe(cli):
    paste = f"{KUBECTL} -p '{OPS[1:-1]}' -n shops\n".replace("a b", "it'\\''s")
    assert cli("fix doc paste --write", doc=DOC, paste=paste).status == 0
    assert read_command(Path("paste").read_text(), 0, "posix").words[-3].text == OPS.replace("a b", "it's")


@pytest.mark.parametrize(
    "paste",
    [
        FORMS["cmd"],
        FORMS["powershell"],
        FORMS["double quotes"].replace("a b", "$NAME"),
        f'{KUBECTL} --type json "-p={ESCAPED}"',
        HTTP.replace("\n\n", "\nContent-Length: 47\n\n") + OPS,
    ],
)
def test_a_fix_that_could_send_something_else_is_refused(cli, paste):
    paste = paste.replace("/name", "/nmae")
    done = cli("fix doc paste --write --unsafe-fixes", doc=DOC, paste=paste)
    assert done.status == 2 and "by hand" in done.err and Path("paste").read_bytes() == paste.encode()


@pytest.mark.parametrize(
    "paste",
    [
        CURL,
        f"{CURL} -d '{OPS}",
        f"{CURL} -d '{OPS[:-3]}'",
        f"{CURL} -d @ops.json",
        f"{CURL} -d '{OPS}'".replace("/name", "/nmae"),
        f"""curl -d '{OPS} -H "Authorization: Bearer hunter2" -H Accept:*/*'""",
        f"{KUBECTL} --token=hunter2 -p '[{{'",
        f"then: {CURL} -d: x",
        "curl -d '{\"size\":2} -H X-Key:hunter2' https://shop.example",
        HTTP,
        f"{HTTP}{OPS[:-1]}",
    ],
)
def test_a_token_is_never_echoed(cli, paste):
    for command in ("check doc paste", "trace doc paste --format markdown", "fix doc paste", "check paste doc"):
        done = cli(command, doc=DOC, paste=paste)
        assert done.out + done.err and "hunter2" not in done.out + done.err


def test_findings_have_the_line_in_the_paste(cli):
    report = cli("check doc paste --format json", doc=DOC, paste=f"```\n{FORMS['yaml']}\n```".replace("/name", "/x/y"))
    assert report.json["findings"][0]["line"] == 3


def test_a_report_gives_both_document_and_patch(cli):
    report = f"With\n```json\n{json.dumps(DOC)}\n```\nthis\n```\n{OPS}\n```\nsays\n```\nError from server\n```\n"
    assert cli("apply report report", report=report).json["name"] == "a b"


def test_a_command_or_fence_inside_a_document_is_data(cli):
    doc = f"script: |\n  ```\n  {KUBECTL} -p '[]'\n  ```\n"
    assert "kubectl" in cli("apply doc patch --format json", doc=doc, patch=f"# {KUBECTL}\n[]").json["script"]


def test_several_commands_need_a_choice(cli):
    paste = f"{KUBECTL} -p '[]'\nkubectl get shop\n{KUBECTL} -p '{OPS}'\n"
    assert "--patch-at /1" in cli("apply doc paste", doc=DOC, paste=paste).err
    assert cli("apply doc paste --patch-at /1").json["name"] == "a b"


def test_eaten_quotes_are_not_guessed_back(cli):
    paste = f'{KUBECTL} -p "{OPS}"'.replace("a b", "y")
    done = cli("apply doc paste", doc=DOC, paste=paste)
    assert done.json["name"] == "y" and "shell-quoting" in done.err


def test_the_playground_reads_a_fenced_document_and_a_command():
    assert _checked(f"```\n{json.dumps(DOC)}\n```", FORMS["kubectl"]).run.result["name"] == "a b"


@pytest.mark.parametrize(
    "joint", [" && ", " || ", "; ", " &&\n  ", " \\\n && ", " >log && sleep 1 && ", "\nit's done\n  "]
)
@pytest.mark.parametrize("before", ["", "$ ", "set -e\n", "sudo "])
def test_no_command_of_several_is_dropped(cli, before, joint):
    paste = f"{before}{KUBECTL} -p '{OPS}'{joint}{KUBECTL} -p '{OPS.replace('a b', 'c')}'\n"
    assert "--patch-at /1" in cli("apply doc paste", doc=DOC, paste=paste).err
    assert cli("apply doc paste --patch-at /0").json["name"] == "a b"
    assert cli("apply doc paste --patch-at /1").json["name"] == "c"


def test_a_command_inside_a_body_is_data(cli):
    value = f"{KUBECTL} -p []"
    paste = f"{KUBECTL} --patch-file /dev/stdin <<EOF\n- op: add\n  path: /name\n  value: >-\n    {value}\nEOF\n"
    assert cli("apply doc paste", doc=DOC, paste=paste).json["name"] == value


@pytest.mark.parametrize("escape", [r"caf\xc3\xa9", r"caf\303\251", r"caf\u00e9"])
def test_escaped_bytes_are_utf8(cli, escape):
    paste = f"{CURL} -d $'{OPS}'".replace("a b", escape)
    assert cli("apply doc paste", doc=DOC, paste=paste).json["name"] == "café"


@pytest.mark.parametrize(
    ("paste", "words"),
    [
        (f"{CURL} -d $'{OPS}'".replace("a b", r"\xe9"), "not UTF-8"),
        (f"{CURL} -d $'{OPS}'".replace("a b", r"\ud83d\ude00"), "not UTF-8"),
        (r'kubectl patch shop cafe -p "{\"size\":$COUNT}"', "variable $COUNT"),
        (f"""{CURL} -d '{{"size":'${{COUNT}}'}}'""", "variable ${COUNT}"),
        (f'{CURL} -d @- <<EOF\n{{"size": $(count hunter2)}}\nEOF', "output of a command"),
        (f"{CURL} -d @ops.json <<EOF\n{OPS}\nEOF", "in a file"),
        ("wget --body-file=ops.json https://shop.example", "in a file"),
        (f"{CURL} -d @- <<A && {CURL} -d @- <<B\n[]\nA\n{OPS}\nB\n", "two here-documents"),
    ],
)
def test_a_body_that_cannot_be_known_is_refused_with_its_cause(cli, paste, words):
    done = cli("check doc paste", doc=DOC, paste=paste)
    assert done.status == 2 and words in done.err and "hunter2" not in done.err


def test_a_joined_header_states_the_type(cli):
    paste = f"curl -sH 'Content-Type: application/merge-patch+json' -d '{OPS}' https://shop.example"
    assert "the type is merge" in cli("check doc paste", doc=DOC, paste=paste).out


@pytest.mark.parametrize(
    "paste",
    [
        "http PATCH https://shop.example/1 'Authorization: Bearer hunter2' size:=2",
        "xh patch shop.example/1 X-Key:hunter2 size:=2",
        "gh api -X PATCH shops/1 \\\n  -H 'X-Key: hunter2' \\\n  -H 'Accept: */*' -f size=2",
        """$ shopctl patch shop cafe --token hunter2 -p '{"size": 2}'""",
        "I ran:\n  http PATCH https://shop.example/1 'Authorization: Bearer hunter2'",
        "- http PATCH https://shop.example/1 'Authorization: Bearer hunter2'",
        "Invoke-RestMethod -Method Patch -Headers @{Key='hunter2'} -Body '{\"size\": 2}'",
        'fetch("https://shop.example/?key=hunter2", {method: "PATCH"})',
        "```\nhttp PATCH https://shop.example/1 'X-Key: hunter2'\n```",
        "http https://k.example/apis/argoproj.io/v1 'X-Key: hunter2' 'target: x'",
    ],
)
def test_another_command_is_refused_and_not_shown(cli, paste):
    for command in ("apply doc paste", "trace doc paste --type merge", "check doc paste --type json"):
        done = cli(command, doc=DOC, paste=paste)
        assert done.status == 2 and "not a command that jpdebug can read" in done.err
        assert "hunter2" not in done.out + done.err


def test_another_command_is_no_document(cli):
    done = cli("apply paste doc", doc=DOC, paste="http PATCH https://shop.example/1 'X-Key: hunter2'")
    assert done.status == 2 and "hunter2" not in done.out + done.err


@pytest.mark.parametrize("key", ["first name", "size (cm)", "'git push -f'", "https://shop.example/size"])
def test_an_unusual_key_is_no_command(cli, key):
    patch = f"{key}: http --pretty 'a'\nrun: |\n  tool -H 'A: b'\n"
    assert cli("apply doc patch", doc=DOC, patch=patch).json[key.strip("'")] == "http --pretty 'a'"


@pytest.mark.parametrize("paste", ['shop patch order {"token": "hunter2"}', "http PATCH shop.example/1 X-Key: hunter2"])
def test_a_command_with_no_options_is_no_merge_patch(cli, paste):
    done = cli("apply doc paste", doc=DOC, paste=paste)
    assert done.status == 2 and "not a command that jpdebug can read" in done.err and "hunter2" not in done.err


def test_a_key_of_the_document_is_no_command(cli):
    assert cli("apply doc patch", doc={"os patch level": 1}, patch="os patch level: 2").json == {"os patch level": 2}


@pytest.mark.parametrize(
    "lead",
    ["$ k", "kc -n dev", "✗ kubectl", "➜  repo git:(main) ✗ k", "(venv) me@box:~$ kubectl", "minikube kubectl --"],
)
def test_prompts_and_aliases(cli, lead):
    doc = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}
    done = cli(
        "apply doc command", doc=doc, command=f"""{lead} patch cm c -p '{{"data": {{"a": "b"}}}}'\nnot patched"""
    )
    assert done.json["data"] == {"a": "b"}


@pytest.mark.parametrize("remark", ["[other headers omitted]", "...", "(more headers)"])
def test_a_remark_among_the_headers_is_passed_over(cli, remark):
    request = f'PATCH /x HTTP/1.1\nHost: h\n{remark}\n\n[{{"op": "remove", "path": "/a"}}]'
    assert cli("apply doc request", doc={"a": 1}, request=request).json == {}


def test_kubectl_takes_single_quotes_so_they_are_not_called_python(cli):
    command = """kubectl patch x y --type json -p "[{'op': 'remove', 'path': '/a'}]\""""
    done = cli("check doc command", doc={"a": 1}, command=command)
    assert "applies" in done.out and "Python" not in done.out


def test_undefined_is_not_taken_for_a_text(cli):
    assert "undefined is no JSON value" in cli("check doc patch", doc="{ a: undefined }", patch=[]).err


@pytest.mark.parametrize(("value", "is_warned"), [("a&b", True), (r"a\u0026b", False)])
def test_a_test_for_an_ampersand_that_goes_straight_to_an_api_server(cli, value, is_warned):
    request = "PATCH /api/v1/namespaces/n/things/c HTTP/1.1\nContent-Type: application/json-patch+json\n\n"
    request += f'[{{"op": "test", "path": "/u", "value": "{value}"}}]'
    assert ("letter by letter" in cli("check doc request", doc={"u": "a&b"}, request=request).out) == is_warned


@pytest.mark.parametrize("line", ["var x = {};", " const x: Operation[] = {}", "x = {}", "```js\nlet x = {};\n```"])
def test_a_value_that_is_pasted_with_its_assignment(cli, line):
    files = {"doc": line.replace("{}", "{a: 1, b: 2}"), "patch": line.replace("{}", "[\n{op: 'remove', path: 'a'}]")}
    [finding] = cli("check doc patch --format json", **files).json["findings"]
    assert (finding["rule"], finding["line"]) == ("pointer-syntax", 3 if "```" in line else 2)
    cli("fix doc patch --write")
    assert cli("apply doc patch --format json").json == {"b": 2}


@pytest.mark.parametrize(("spec", "status"), [('{"replicas": 3}', 0), ('{"paused": true}', 2)])
def test_a_patch_for_the_scale_subresource_runs_on_the_object_only_if_it_sets_the_replicas(cli, spec, status):
    web = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 1}}
    command = f"""kubectl patch deployment web --subresource=scale --type=merge -p '{{"spec": {spec}}}'"""
    done = cli("apply web command", web=web, command=command)
    assert done.status == status and ("patches a Scale" in done.err) == bool(status)


def test_typographic_quotes_around_the_body_are_named(cli):
    result = cli("check doc paste", doc=DOC, paste=f"{KUBECTL} -p \u2018{OPS}\u2019")
    assert result.status == 2 and "paste:1: the patch begins with the typographic quote" in result.err
