import json
import subprocess
import sys

import pytest

from tests.support.cases import ops

resource = pytest.importorskip("resource")


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def under_2_gb(*words):
    return under_a_cap(2048, *words)


def under_a_cap(megabytes, *words):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))

    return subprocess.run([sys.executable, "-m", "jpdebug", *words], capture_output=True, text=True, preexec_fn=cap)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
PAST_A_LIMIT = {
    "deep json": (nested(201), "[]", "200 levels"),
    "very deep json": ("[" * 10**6, "[]", "200 levels"),
    "deep yaml": ("a: " + "[" * 10**5, "[]", "200 levels"),
    "deep by ops": (nested(150), ops(f"add {'/a' * 150} {nested(60)}"), "200 levels"),
    "deep by copies": (nested(1), ops("copy /a /b; " + "add /n {}; move /b /n/b; move /n /b;" * 210), "200 levels"),
    "aliases": (BOMB, "[]", "256 MB"),
    "copies": ({"a": ["x" * 1000]}, ops("copy /a /a/-;" * 60), "256 MB"),
    "padding": ({"a": [1]}, ops("copy /a/0 /a/900000000"), "256 MB"),
    "ops": ({}, "[" + '{"op":"test"},' * 1_000_001 + "]", "1,000,000 ops"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_is_a_refusal_that_names_it(write, name):
    doc, patch, limit = PAST_A_LIMIT[name]
    write({"doc": doc, "patch": patch})
    done = under_2_gb("check", "doc", "patch", "--engine", "kubernetes-1.11" if name == "padding" else "rfc6902")
    assert done.returncode == 2 and limit in done.stderr


HUNGRY = {
    "tiny nodes": lambda: "[" + '{"a":[]},' * 2_000_000 + "1]",
    "yaml": lambda: "[" + "{a: []}," * 1_500_000 + "1]",
    "one string": lambda: '"' + "x" * 18_000_000 + '"',
    "decimals": lambda: "[" + "[[[[[[[[1.5]]]]]]]]," * 500_000 + "1]",
    "indentation": lambda: "[" * 198 + "1," * 1_000_000 + "1" + "]" * 198,
}


@pytest.mark.parametrize("name", HUNGRY)
def test_running_out_of_memory_is_a_refusal_not_a_crash(write, name):
    value = HUNGRY[name]()
    write({"doc": f"a: {value}" if name == "yaml" else f'{{"a": {value}}}', "patch": "[]"})
    done = under_a_cap(256, "apply", "doc", "patch")
    assert (done.returncode, done.stdout) == (2, "") and "more memory" in done.stderr


def test_a_document_that_fits_the_cap_works_even_if_orjson_would_not_fit(write):
    doc = {"a": [["x" * 20] * 100] * 2_000}
    write({"doc": json.dumps(doc, separators=(",", ":")), "patch": "[]"})
    assert under_a_cap(256, "check", "doc", "patch").returncode == 0


def test_a_huge_file_is_refused_unread(write):
    write({"patch": "[]"})
    with open("doc", "wb") as file:
        file.truncate(300 << 20)
    assert "256 MB" in under_2_gb("apply", "doc", "patch").stderr
    assert "256 MB" in under_2_gb("apply", "/dev/zero", "patch").stderr


@pytest.mark.parametrize(
    "command",
    [
        "apply --format yaml",
        "trace --format json",
        "trace --format markdown",
        "compare --format json",
        "fix",
        "compact",
        "shrink",
    ],
)
def test_the_deepest_document_works_everywhere(cli, command):
    done = cli(command, "doc patch", doc=nested(200), patch=ops(f'replace {"/a" * 200} "2"'))
    assert done.status in (0, 1) and done.out


def test_the_deepest_documents_diff_and_drift(cli):
    assert len(cli("diff a b", a=nested(200), b=nested(200).replace("1", "2")).json) == 1
    assert json.loads(cli("drift a b --via java-operator-sdk --format json").out)["settles"]
