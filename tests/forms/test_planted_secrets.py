"""A Secret is planted in random builds and cases, and nothing that jpdebug shows or writes may hold it."""

import base64
import json
import random
from itertools import cycle
from pathlib import Path

import pytest

from jpdebug.forms.har import safe_names
from jpdebug.repository import builder as opening
from tests.cli.test_repository import git
from tests.support.app import on_files, piloted
from tests.support.programs import needs_kustomize

PLANTED = "Wren7Qz9Lantern"
VALUE = f"admin:{PLANTED}"
BOX = "/spec/template/spec/containers/0"
REPORTS = [
    *(f"check --notes --format {format}" for format in ("text", "json", "github")),
    *(f"trace --format {format}" for format in ("text", "json", "markdown", "html")),
]
REPORTS_ON_ONE = [
    *(f"compare --format {format}" for format in ("text", "json")),
    *(f"shrink --keep-values --format {format}" for format in ("markdown", "json", "html")),
]
PATHS = [f"{BOX}/args/0", f"{BOX}/env/0", "/stringData/auth", "/data"]
QUESTIONS = [
    f"why {what} --format {format}"
    for what, format in zip(
        (
            "auth",
            "auth=guess",
            "data",
            "stringData",
            "args",
            "env.A=guess",
            "replicas",
            "admin",
            "Wren",
            "Wrem7Qz9Lamtern",
        ),
        cycle(("text", "json", "text")),
    )
]
"""The last three are near the value, which must be found neither by a part nor as the nearest name."""


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def leaks(text):
    """Also a part, since a long value is cut short."""
    forms = (PLANTED[:6], PLANTED[-6:], encoded(PLANTED)[:8], encoded(VALUE)[8:16])
    return [line[:300] for line in text.splitlines() if any(form in line for form in forms)]


def thing(kind, name, **members):
    return {
        "apiVersion": "apps/v1" if kind == "Deployment" else "v1",
        "kind": kind,
        "metadata": {"name": name},
    } | members


def op(kind, path, value=None):
    return {"op": kind, "path": path} | ({} if value is None else {"value": value})


def entry(patch, **target):
    return {"patch": json.dumps(patch)} | ({"target": target} if target else {})


def stream(*values):
    return "\n---\n".join(map(json.dumps, values))


def deployment():
    env = [{"name": name, "value": "x"} for name in "ABC"]
    box = {"name": "shop", "image": "shop:1", "args": ["--pw=x", "--v", "--var=$(AUTH)"], "env": env}
    return thing("Deployment", "web", spec={"replicas": 1, "template": {"spec": {"containers": [box]}}})


def ops_around_a_copy(rng):
    choices = [
        op("remove", f"{BOX}/args/0"),
        op("remove", f"{BOX}/env/0"),
        op("replace", f"{BOX}/args/0", "--other"),
        op("replace", f"{BOX}/env/0/value", 5),
        op("test", f"{BOX}/args/0", "--pw=x"),
        op("add", f"{BOX}/args", ["--new"]),
        op("add", f"{BOX}/env/0/value/below", "y"),
        op("add", f"{BOX}/env/-", {"name": "A", "value": "again"}),
        {"op": "copy", "from": f"{BOX}/args/0", "path": "/spec/replicas"},
        {"op": "move", "from": f"{BOX}/env/0", "path": f"{BOX}/env/1"},
    ]
    return rng.sample(choices, rng.randint(1, 3))


def planted_build(seed):
    """The seed picks how the value gets in and how it spreads, so that every way is met. The rest is random."""
    rng = random.Random(seed)
    way_in = ("file", "merge", "op", "generator", "shared op")[seed % 5]
    way_out = ("whole", "part", "vars", "transformer")[seed % 4]
    member = "data" if way_in == "generator" else rng.choice(["data", "stringData"])
    value = encoded(VALUE) if member == "data" else VALUE
    objects = [deployment(), thing("Service", "db", spec={"ports": [{"port": 1}]})]
    base = {"resources": ["all.yaml"], "patches": []}
    prod = {"resources": ["../base"], "patches": [entry(ops_around_a_copy(rng), kind="Deployment")]}

    if way_in == "generator":
        base["secretGenerator"] = [{"name": "db", "literals": [f"auth={VALUE}"]}]
    else:
        objects.append(thing("Secret", "db", **{member: {"auth": value if way_in == "file" else "b2xk"}}))
    if way_in == "merge":
        base["patches"].append(entry(thing("Secret", "db", **{member: {"auth": value}}), name="db"))
    if way_in == "op":
        base["patches"].append(entry([op("replace", f"/{member}/auth", value)], kind="Secret"))
    if way_in == "shared op":
        shared = rng.choice([op("add", f"/{member}", {"auth": value}), op("replace", f"/{member}/auth", value)])
        base["patches"].append(entry([shared], name="db"))

    source = {"kind": "Secret", "name": "db", "fieldPath": f"{member}.auth"}
    fields = [f"spec.template.spec.containers.0.{field}" for field in ("args.0", "env.0.value")]
    target = {"select": {"kind": "Deployment"}, "fieldPaths": fields}
    if way_out == "part":  # an index that is out of range makes kustomize quote the value
        source["options"] = {"delimiter": ":", "index": 1}
        target["options"] = {"delimiter": "=", "index": 1}
    replacements = [{"source": source, "targets": [target]}]
    files = {}
    if way_out == "vars":
        secret = {"apiVersion": "v1", "kind": "Secret", "name": "db"}
        base["vars"] = [{"name": "AUTH", "objref": secret, "fieldref": {"fieldpath": f"{member}.auth"}}]
    elif way_out == "transformer":
        files["base/t.yaml"] = thing("ReplacementTransformer", "t", apiVersion="builtin", replacements=replacements)
        base["transformers"] = ["t.yaml"]
    else:
        base["replacements"] = replacements

    later = [
        entry(thing("Secret", "db", **{member: {"auth": "bmV3"}})),
        entry(thing("Secret", "db") | {"$patch": "delete"}),
        entry(thing("Deployment", "web", spec={"template": {"spec": {"containers": [{"name": "side"}]}}})),
    ]
    if way_out != "vars":
        prod["patches"].append(rng.choice(later))
    return files | {"base/all.yaml": stream(*objects), "base/kustomization.yaml": base, "prod/kustomization.yaml": prod}


def planted_case(seed):
    rng = random.Random(seed)
    member = rng.choice(["data", "stringData"])
    value = encoded(VALUE) if member == "data" else VALUE
    secret = thing("Secret", "db", **{member: {"auth": value, "user": "me"}})
    prefix, doc, words = rng.choice(
        [
            ("", secret, ""),
            ("/objects/1", {"objects": [deployment(), secret]}, ""),
            ("", stream(deployment(), secret), "--select Secret/db"),
            ("", stream(deployment(), secret), "--select Deployment/web"),
        ]
    )
    auth = f"{prefix}/{member}/auth"
    choices = [
        op("remove", auth),
        op("remove", f"{auth}x"),
        op("test", auth, "other"),
        op("add", f"{auth}/below", 1),
        op("replace", f"{prefix}/{member}", {"user": "you"}),
        op("replace", prefix, {}),
        {"op": "move", "from": auth, "path": f"{prefix}/metadata/labels"},
    ]
    if seed % 2:
        choices += [op("add", auth, value), op("test", auth, f"{value}x"), op("add", f"{prefix}/{member}", [value])]
    return {"doc": doc, "patch": rng.sample(choices, rng.randint(1, 4))}, words


def all_files():
    return {path: path.read_text() for path in Path().rglob("*") if path.is_file()}


def leaks_of_reports(cli, inputs, reports):
    found = {}
    for report in reports:
        done = cli(report, inputs)
        if lines := leaks(done.out + done.err):
            found[f"{report} {inputs}"] = lines[0]
    return found


def leaks_of_fixes(cli, inputs, patches):
    """`fix` prints a patch whole, so it may repeat what the patch has, but may add nothing."""
    before = all_files()
    printed = cli("fix --guard", inputs)
    found = leaks(printed.err) + ([] if leaks(patches) else leaks(printed.out))
    written = cli("fix --guard --write --unsafe-fixes", inputs)
    found += leaks(written.out + written.err)
    for path, text in all_files().items():
        found += [] if leaks(before.get(path, "")) else leaks(text)
    return found


@pytest.fixture
def built_once(monkeypatch):
    """Every report is of the same builds, now or at a revision, and kustomize is most of the time."""
    builds, build_of = {}, opening.build_of

    def remembered(name, tree, request):
        key = Path(name.removesuffix("kustomization.yaml")), type(tree)
        if key not in builds:
            builds[key] = build_of(name, tree, request)
        return builds[key]

    monkeypatch.setattr(opening, "build_of", remembered)


@needs_kustomize
@pytest.mark.parametrize("seed", range(20))
def test_no_report_of_a_build_holds_the_secret(cli, write, built_once, seed):
    write(planted_build(seed))
    paths = [f"trace --path {path} --format {random.Random(seed).choice(['text', 'json'])}" for path in PATHS]
    found = leaks_of_reports(cli, "prod", REPORTS + QUESTIONS)
    for name in ("Deployment/web", ("Secret/db", "Service/db")[seed % 2]):
        found |= leaks_of_reports(cli, f"prod --select {name}", REPORTS_ON_ONE + paths)
    assert not found
    told = cli("trace prod --show-secrets --format json")
    assert leaks(told.out) or told.status == 1, "the value was planted where no report would show it"


def two_revisions(seed):
    """The Secret's value changes, the Secret comes, it goes, or only its copies go."""
    planted = planted_build(seed)
    planted["prod/kustomization.yaml"]["patches"][0] = entry([op("add", "/spec/replicas", 2)], kind="Deployment")
    text = json.dumps(planted).replace(encoded(VALUE), encoded(f"{VALUE}x")).replace(VALUE, f"{VALUE}x")
    base = planted["base/kustomization.yaml"]
    uncopied = {key: value for key, value in base.items() if key not in ("replacements", "vars", "transformers")}
    plain = {"base/all.yaml": deployment(), "base/kustomization.yaml": {"resources": ["all.yaml"]}}
    plain["prod/kustomization.yaml"] = {"resources": ["../base"]}
    return [
        (planted, json.loads(text)),
        (plain, planted),
        (planted, plain),
        (planted, {"base/kustomization.yaml": uncopied}),
    ][seed // 3 % 4]


@needs_kustomize
@pytest.mark.parametrize("seed", range(12))
def test_no_diff_of_builds_holds_the_secret(cli, write, built_once, seed):
    old, new = two_revisions(seed)
    write(old)
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(*words)
    write(new)
    diffs = [f"diff --format {format}" for format in ("text", "json", "markdown")]
    found = leaks_of_reports(cli, ". --since HEAD", diffs)
    assert not found | leaks_of_reports(cli, "base prod", diffs)
    told = cli("diff . --since HEAD --show-secrets --format json")
    assert leaks(told.out) or told.json["failures"], "the value was planted where no diff would show it"


@needs_kustomize
def test_a_secret_that_becomes_a_name_is_in_no_title_or_list(cli, write, built_once):
    target = {"select": {"kind": "Deployment"}, "fieldPaths": ["metadata.name"]}
    replacement = {"source": {"kind": "Secret", "fieldPath": "stringData.auth"}, "targets": [target]}
    patches = [entry([op("add", f"{BOX}/args", [])], kind="Deployment")]
    write({"all.yaml": stream(deployment(), thing("Secret", "db", stringData={"auth": PLANTED}))})
    write({"kustomization.yaml": {"resources": ["all.yaml"], "patches": patches, "replacements": [replacement]}})
    assert not leaks_of_reports(cli, ".", [*REPORTS, "trace --select Nothing", "why name", "why replicas"])
    assert PLANTED in cli("apply . --select Deployment/web").out
    assert PLANTED in cli(f"apply . --select Deployment/{PLANTED}").out


@needs_kustomize
@pytest.mark.parametrize("target", [None, {"kind": "Secret", "name": "typo"}, {"name": "typo"}, {"kind": "Secret"}])
@pytest.mark.parametrize("patch", [[op("add", "/data/auth", VALUE)], thing("Secret", "db", stringData={"auth": VALUE})])
def test_why_shows_no_secret_of_a_patch_that_never_runs(cli, write, built_once, patch, target):
    patches = [{"path": "p.yaml", "target": target}] if target else []
    if target == {"kind": "Secret"}:
        patches.insert(0, entry([op("remove", "/absent")], kind="Secret"))
    write({"all.yaml": stream(deployment(), thing("Secret", "db", data={"user": "bWU="})), "p.yaml": patch})
    write({"kustomization.yaml": {"resources": ["all.yaml"], "patches": patches}})
    assert not leaks_of_reports(cli, ".", QUESTIONS)
    assert "p.yaml" in cli("why auth .").out
    for question in ("Wren", f"auth={VALUE}"):  # a right guess must look like a wrong one
        right, wrong = (cli("why", what, ".").out for what in (question, question.replace("Wren", "Lark")))
        assert right.replace("Wren", "Lark") == wrong


@needs_kustomize
@pytest.mark.parametrize("seed", [0, 3, 5, 10])
def test_no_fix_of_a_build_holds_the_secret(cli, write, seed):
    write(planted_build(seed))
    assert not leaks_of_fixes(cli, "prod --select Deployment/web", patches="")


@pytest.mark.parametrize("seed", range(24))
def test_no_report_of_a_case_holds_the_secret(cli, write, seed):
    files, words = planted_case(seed)
    write(files)
    paths = ["trace --path /data", "trace --path /stringData/auth --format json", "trace --path /objects/1"]
    assert not leaks_of_reports(cli, f"doc patch {words}", REPORTS + REPORTS_ON_ONE + QUESTIONS + paths)


@pytest.mark.parametrize("seed", range(24))
def test_no_fix_of_a_case_holds_the_secret(cli, write, seed):
    files, words = planted_case(seed)
    write(files)
    assert not leaks_of_fixes(cli, f"doc patch {words}", json.dumps(files["patch"]))


@needs_kustomize
@pytest.mark.parametrize(("seed", "name"), [(5, "Deployment/web"), (4, "Service/db")])
@piloted
async def test_no_screen_holds_the_secret(write, seed, name):
    write(planted_build(seed))
    async with on_files("prod", select=name, size=(160, 45)) as user:
        screens = [user.text]
        for key in ("g", "]", "s", "s", "escape", "]", "]", "a"):
            await user.press(key)
            screens.append(user.text)
    assert "<hidden>" in "".join(screens) and not leaks("\n".join(screens))


@needs_kustomize
@pytest.mark.parametrize("end", ["-----END PRIVATE KEY-----", 'last line"'])
@pytest.mark.parametrize("command", ["check k", "trace k/kustomization.yaml", "why KEY k"])
def test_a_value_of_several_lines_in_an_env_file_does_not_show_as_key_names(cli, write, command, end):
    generator = "secretGenerator:\n- {name: s, envs: [a.env]}\n"
    write({"k/kustomization.yaml": generator, "k/a.env": f"# keys, for now\nKEY=first\n{PLANTED}\n{end}\n"})
    done = cli(command)
    assert done.status == 2 and "a.env:4 is not KEY=VALUE" in done.err
    assert PLANTED not in done.out + done.err


def trace_env_file(cli, write, text):
    """Trace an overlay that merges an env file into a Secret, so that each key is in the path of an op."""
    overlay = "resources: [../b]\nsecretGenerator:\n- {name: s, behavior: merge, envs: [a.env]}\n"
    write({"b/kustomization.yaml": "secretGenerator:\n- {name: s, literals: [a=b]}\n"})
    write({"k/kustomization.yaml": overlay, "k/a.env": text})
    return cli("trace k/kustomization.yaml --select Secret")


@needs_kustomize
@pytest.mark.parametrize(
    "text",
    [
        f"KEY=first\n{PLANTED}\n",
        f"KEY=first\n{PLANTED}==\n",
        f"KEY={'Ab1+' * 16}\n{PLANTED}=\n",
        f"KEY=first\n{PLANTED}/+x=y\n",
        f'KEY="first\n{PLANTED}=last"\n',
    ],
)
def test_the_rest_of_a_value_does_not_show_though_it_reads_as_a_key(cli, write, text):
    done = trace_env_file(cli, write, text)
    assert done.status == 2 and "a.env:2 " in done.err
    assert PLANTED not in done.out + done.err


@needs_kustomize
def test_an_env_file_with_empty_and_quoted_values_is_examined(cli, write):
    done = trace_env_file(cli, write, f'KEY={"ab12" * 16}\nEMPTY=\nODD="x\nQUOTED="y"\nexport PADDED=eA==\nlast=\n')
    assert done.status == 0 and "/data/QUOTED" in done.out


@needs_kustomize
@pytest.mark.parametrize("space", ["\f", "\u2028"])
def test_only_a_line_feed_ends_a_line_of_an_env_file(cli, write, space):
    write({"k/kustomization.yaml": "secretGenerator:\n- {name: s, envs: [a.env]}\n"})
    write({"k/a.env": f"\ufeffKEY=first{space}{PLANTED}=x\n"})
    done = cli("trace k/kustomization.yaml --select Secret --format json")
    assert done.status == 0 and PLANTED not in done.out and "\ufeff" not in done.out


@pytest.mark.parametrize("line", [f"TOKEN={PLANTED}", f"export TOKEN={PLANTED}"])
@pytest.mark.parametrize("command", ["check other wrong", "check wrong other"])
def test_an_error_does_not_quote_a_line_that_sets_a_variable(cli, command, line):
    done = cli(command, wrong=line, other="[]")
    assert done.status == 2 and "wrong:1" in done.err and PLANTED not in done.out + done.err


def test_a_short_token_in_a_path_is_not_part_of_a_documents_name():
    urls = ["https://shop.example/token/ab1/cart", "https://shop.example/tokens/ab1", "https://k.example/secrets/db"]
    assert safe_names(urls) == ["https://shop.example/token/*/cart", "https://shop.example/tokens/*", urls[2]]


@piloted
async def test_a_value_that_ran_into_its_key_is_masked_in_trees(cli):
    secret = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData: {{password:{PLANTED}}}\n"
    files = {"doc.yaml": secret, "patch": [{"op": "add", "path": "/stringData/b", "value": "x"}]}
    assert PLANTED not in cli("trace doc.yaml patch --format html", **files).out
    async with on_files("doc.yaml", "patch", size=(200, 40)) as user:
        for key in ("[", "]", "tab", "up", "up", "left"):
            await user.press(key)
            assert PLANTED[:6] not in user.text


@needs_kustomize
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f'secretGenerator:\n- {{name: s, literals: ["password: {PLANTED}=="]}}\n', "no valid key"),
        (f"secretGenerator:\n- {{name: s, literals: [{PLANTED}==]}}\n", "no valid key"),
        (f"resources:\n- |\n  kind: Secret\n  stringData: {{a: {PLANTED}}}\n", "this is YAML text"),
        (f"patches:\n- path: |\n    - {{op: add, path: /data/a, value: {PLANTED}}}\n", "this is YAML text"),
    ],
)
@pytest.mark.parametrize("command", ["check k", "check k --format json", "trace k/kustomization.yaml", "why a k"])
def test_a_value_where_a_name_belongs_is_not_quoted(cli, write, command, text, words):
    write({"k/kustomization.yaml": text})
    done = cli(command)
    assert done.status != 0 and PLANTED not in done.out + done.err
    assert command.startswith("why") or words in done.out + done.err


@pytest.mark.parametrize(("kind", "is_hidden"), [("Secret", True), ("ConfigMap", False)])
@pytest.mark.parametrize("path", ["/spec/patches/0/patch", "/spec/patches/-"])
def test_an_inline_patch_for_a_secret_is_hidden_in_the_object_that_holds_it(cli, kind, is_hidden, path):
    entry = {"target": {"kind": kind}, "patch": f"- {{op: add, path: /data/a, value: {PLANTED}}}"}
    holder = {"apiVersion": "a.io/v1", "kind": "Release", "spec": {"patches": [entry]}}
    ops = [{"op": "add", "path": path, "value": entry if path.endswith("-") else entry["patch"] + " "}]
    done = cli("trace doc ops --format json", doc=holder, ops=ops)
    assert done.status == 0 and (PLANTED not in done.out) == is_hidden


def shown_by(cli, *commands):
    results = [cli(command) for command in commands]
    assert all("Traceback" not in done.err for done in results)
    return "".join(done.out + done.err for done in results)


FLUX = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "app"}}
ON_A_BUILD = ("why password k", "trace k --format html", "trace k --format json", "check k --notes")


@needs_kustomize
@pytest.mark.parametrize("in_git", [True, False])
def test_a_flux_variable_that_fills_a_secret_is_hidden_where_it_is_set(cli, write, in_git):
    holder = FLUX | {"spec": {"postBuild": {"substitute": {"PW": PLANTED, "REGION": "north"}}}}
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: '${REGION}'}\nstringData: {password: '${PW}'}\n"
    patch = entry([op("replace", "/spec/postBuild/substitute/PW", PLANTED + "2")], kind="Kustomization")
    write({"k/kustomization.yaml": {"resources": ["flux.json"], "patches": [patch]}})
    write({"k/flux.json": holder, "app/secret.yaml": secret})
    if in_git:
        git("init", "-q")
    assert PLANTED not in shown_by(cli, "why PW k", *ON_A_BUILD)
    assert ("north" in cli("why REGION k").out) is in_git
    assert PLANTED in cli("why PW k --show-secrets").out


@needs_kustomize
@pytest.mark.parametrize(
    "files",
    [
        {"thing.yaml": f"apiVersion: v1\nkind: Secert\nmetadata: {{name: db}}\ndata: {{password: {PLANTED}}}\n"},
        {"thing.yaml": f"apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\nstringData: {{password:{PLANTED}}}\n"},
        {"thing.yaml": f"apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\ndata:\n  password: {{{PLANTED}}}\n"},
        {"spare.yaml": f"apiVersion: v1\nkind: Secrets\nmetadata: {{name: db}}\ndata: {{password: {PLANTED}}}\n"},
        {"spare.yaml": f"- {{op: add, path: /stringDate/password, value: {PLANTED}}}\n"},
        {"kustomization.yaml": f"secretGenerator:\n- name: db\n    literals\n    - password={PLANTED}\n"},
        {
            "kustomization.yaml": {
                "resources": ["thing.yaml"],
                "patches": [entry([op("add", "/date/password", PLANTED)], kind="Secert")],
            }
        },
        {"thing.yaml": FLUX | {"spec": {"patches": [entry([op("add", "/dta/password", PLANTED)], kind="Secret")]}}},
        {
            "thing.yaml": FLUX
            | {"spec": {"patches": [{"target": {"kind": "Secret"}, "patch": [op("add", "/data/password", PLANTED)]}]}}
        },
    ],
    ids=[
        "kind",
        "no space",
        "braces",
        "unlisted kind",
        "unlisted path",
        "generator",
        "target",
        "inline path",
        "inline list",
    ],
)
def test_a_slip_does_not_uncover_a_secret(cli, write, files):
    plain = {"kustomization.yaml": "resources: [thing.yaml]", "thing.yaml": thing("ConfigMap", "settings")}
    write({f"k/{name}": text for name, text in (plain | files).items()})
    write({f"plain/{name}": text for name, text in plain.items()})
    assert PLANTED not in shown_by(cli, "diff plain k --format json", "why value k", *ON_A_BUILD)
