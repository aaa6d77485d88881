import json
import shutil
from pathlib import Path

import pytest

from jpdebug.case.request import Request
from jpdebug.case.tree import Tree
from jpdebug.kustomize.build import Build
from jpdebug.kustomize.plan import Plan
from jpdebug.session import Inputs
from jpdebug.shared_patches import save_unless_shared
from tests.kustomize.test_kustomize import DEPLOYMENT, built
from tests.support.cases import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

CONTAINER = "/spec/template/spec/containers/0"
HEADER = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"


def entry(op, target="{name: web}"):
    return f"- target: {target}\n  patch: '- {op}'\n"


def merging(container):
    return f"{HEADER}spec: {{template: {{spec: {{containers: [{container}]}}}}}}\n"


@pytest.fixture
def overlay(write):
    def overlay(text, base="", **files):
        write({"base/web.yaml": DEPLOYMENT, "base/kustomization.yaml": f"resources: [web.yaml]\n{base}"})
        write(
            {"prod/kustomization.yaml": f"resources: [../base]\n{text}", **{f"prod/{n}": t for n, t in files.items()}}
        )

    return overlay


@pytest.fixture
def sample(folder):
    shutil.copytree(ROOT / "samples/build", folder, dirs_exist_ok=True)


def alarms(cli, words="prod"):
    return [f for f in cli("check --format json", words).json["findings"] if f["severity"] != "note"]


def test_every_timeline_ends_in_what_kustomize_prints(cli, sample):
    objects = built("prod")
    assert cli("apply prod --format json").json["items"] == objects
    for names, value in zip((["ConfigMap/settings"], ["Deployment/shop", "Deployment/eu-shop"]), objects, strict=True):
        assert [cli("apply prod --format json --select", name).json for name in names] == [value] * len(names)


def test_each_step_has_its_type_and_its_line(cli, sample):
    steps = cli("trace prod --format json").json["steps"]
    assert [(step["type"], step["file"], step["line"]) for step in steps[2:9]] == [
        ("transformer", "base/kustomization.yaml", 8),
        ("strategic", "components/logging/sidecar.yaml", 9),
        ("json", "prod/kustomization.yaml", 13),
        *(("transformer", "prod/kustomization.yaml", line) for line in (5, 6, 17, 20)),
    ]


def test_history_names_all_who_set_a_value_even_between_probes(cli, overlay):
    patches = "patches:\n" + entry(f"{{op: replace, path: {CONTAINER}/image, value: web:2}}")
    overlay(
        "images: [{name: web, newTag: '4'}]\n" + patches.replace("replace", "test").replace(":2", ":3"),
        base=patches + "images: [{name: web, newTag: '3'}]\n",
    )
    lines = cli(f"trace prod --path {CONTAINER}/image").out.splitlines()
    assert [line.split()[-1] for line in lines] == [
        "base/web.yaml:8",
        *(f"{f}/kustomization.yaml:{n}" for f, n in (("base", 4), ("base", 5), ("prod", 5), ("prod", 2))),
    ]
    assert '"web:2" → "web:3"' in lines[2] and '"web:3" → "web:4"' in lines[4]


def test_a_generator_that_merges_is_a_step_of_the_same_object(cli, overlay):
    generator = "configMapGenerator: [{name: settings, literals: [%s]%s}]\n"
    overlay(generator % ("a=2", ", behavior: merge"), base=generator % ("a=1, b=1", ""))
    assert 'changed "1" → "2"  prod/kustomization.yaml:2' in cli("trace prod --select ConfigMap --path /data/a").out


def test_a_patch_on_an_object_that_is_later_deleted_is_still_examined(cli, overlay):
    base = "patches:\n" + entry(f"{{op: add, path: {CONTAINER}/env, value: [{{name: B}}]}}")
    overlay("patches: [{path: gone}]", base=base, gone=HEADER + "$patch: delete")
    assert [finding["rule"] for finding in alarms(cli)] == ["add-overwrites"]


def test_one_failing_patch_does_not_hide_the_next(cli, overlay):
    other = DEPLOYMENT.replace("web", "api")
    remove = "{op: remove, path: /spec/gone}"
    overlay("patches:\n" + entry(remove) + entry(remove, "{name: api}"), api=other)
    Path("prod/kustomization.yaml").write_text(
        Path("prod/kustomization.yaml").read_text().replace("base]", "base, api]")
    )
    assert [(f["rule"], f["line"]) for f in alarms(cli)] == [("missing-target", 4), ("missing-target", 6)]
    assert (cli("apply prod").status, cli("apply prod").out) == (1, "")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("patches: [edit]", "write - path: edit"),
        ("patches:\n- target: {name: web}\n  patch:\n  - {op: remove, path: /spec}", "write patch: |"),
        ("patches:\n- patch: |\n    - {op: remove, path: /spec}\n    target: {name: web}", "indented too far"),
        ("patches: [{target: {name: web}, patch: 'spec: {}'}]", "has no kind and metadata.name"),
        ("patches: [{path: edit}]", "The nearest is Deployment/web, but its kind is Deployment, not DaemonSet"),
        ("patches: [{path: nowhere}]", "there is no file or folder nowhere"),
        ("namePrefx: a", "did you mean namePrefix?"),
        ("components: [patches]", "a folder with no kustomization.yaml"),
        ("replicas: [{name: nobody, count: 1}]", "nobody"),
    ],
)
def test_what_kustomize_refuses_has_a_place_and_a_cause(cli, overlay, text, said):
    overlay(text, edit=HEADER.replace("Deployment", "DaemonSet"), **{"patches/one": "[]"})
    [error] = alarms(cli)
    assert (error["rule"], error["file"][:5]) == ("build-fails", "prod/") and said in error["message"]
    assert "applies" not in cli("check prod").out


@pytest.mark.parametrize(
    ("target", "said", "fix"),
    [
        ("{name: web-live}", "nameSuffix (prod/kustomization.yaml:2) comes only later", "write name: web"),
        ("{name: web, version: v2}", "its version is v1, not v2", "write version: v1"),
        ("{name: web, namespace: shop}", "it has no namespace", "leave namespace out"),
    ],
)
def test_an_empty_target_names_the_field_that_misses(cli, overlay, target, said, fix):
    overlay("nameSuffix: -live\npatches:\n" + entry("{op: remove, path: /spec}", target))
    [warning] = alarms(cli)
    assert said in warning["message"] and fix in warning["fix"]


def test_a_target_is_not_blamed_where_there_is_nothing_to_select(cli, write):
    write({"empty": "", "kustomization.yaml": "resources: [empty]\npatches:\n" + entry("{op: remove, path: /spec}")})
    assert not alarms(cli, ".")


@pytest.mark.parametrize(
    ("container", "said"),
    [
        ("{name: app, image: other, $patch: replace}", "$patch: replace on an item"),
        ("{name: app, ports: [{containerPort: 80, name: http}]}", "only one side states its protocol"),
        ("{name: app, $retainKeys: [name]}", "leaves $retainKeys"),
    ],
)
def test_what_kustomizes_merge_ignores_is_told(cli, overlay, write, container, said):
    overlay("patches: [{path: edit}]", edit=merging(container))
    write({"base/web.yaml": DEPLOYMENT.replace("env: [", "ports: [{containerPort: 80, protocol: TCP}], env: [")})
    assert any(f["rule"] == "merge-ignored" and said in f["message"] and f["file"] == "prod/edit" for f in alarms(cli))


def test_a_merge_loses_one_of_two_items_with_one_key(cli, overlay, write):
    overlay("patches: [{path: edit}]", edit=merging("{name: app, image: other}"))
    write({"base/web.yaml": DEPLOYMENT.replace("{name: A}", "{name: A, value: x}, {name: A, value: z}")})
    assert ["keeps only one" in finding["message"] for finding in alarms(cli)] == [True]


def test_only_a_transformer_of_the_same_kustomization_undoes_a_patch(cli, overlay):
    patches = "patches:\n" + entry("{op: add, path: /metadata/namespace, value: mine}")
    overlay(patches + "namespace: live")
    assert [finding["rule"] for finding in alarms(cli)] == ["undone-later"]
    overlay("namespace: live", base=patches)
    assert not alarms(cli)


def test_a_replacement_undoes_a_patch_but_a_variable_does_not(cli, overlay):
    copy = "{source: {kind: Deployment}, targets: [{select: {kind: Deployment}, fieldPaths: [metadata.generateName]}]}"
    overlay("patches:\n" + entry("{op: add, path: /metadata/generateName, value: mine}") + f"replacements: [{copy}]")
    assert [finding["rule"] for finding in alarms(cli)] == ["undone-later"]
    variable = "vars: [{name: WHO, objref: {apiVersion: apps/v1, kind: Deployment, name: web}}]"
    overlay("patches:\n" + entry('{op: add, path: /metadata/labels/who, value: "$(WHO)"}') + variable)
    assert built("prod")[0]["metadata"]["labels"]["who"] == "web"
    assert not alarms(cli)


def test_a_skip_and_an_edit_rebuild_what_comes_after(overlay):
    patches = "patches:\n" + entry(f"{{op: replace, path: {CONTAINER}/image, value: other:1}}")
    overlay(patches + "images: [{name: web, newTag: '9'}]")
    inputs = Inputs.of(Request(["prod"]))
    session = inputs.open(inputs.choices[0])

    def image():
        return session.run.result["spec"]["template"]["spec"]["containers"][0]["image"]

    assert image() == "other:1"
    session.skip(1)
    assert image() == "web:9"
    session.skip(1)
    session.edit(0, f"- {{op: replace, path: {CONTAINER}/image, value: web:2}}")
    assert image() == "web:9" and save_unless_shared(session) == ["prod/kustomization.yaml"]


def test_links_and_the_load_restrictor_work_as_in_kustomize(cli, overlay):
    overlay("")
    Path("link").symlink_to("prod")
    assert [cli("apply link --format json").json] == built("link")
    Path("prod/kustomization.yaml").write_text(
        "resources: [../base/web.yaml]\npatches:\n" + entry("{op: remove, path: /spec}")
    )
    assert "outside" in alarms(cli)[0]["message"]
    assert "spec" not in cli("apply prod --load-restrictor LoadRestrictionsNone --format json").json


def test_what_needs_the_network_or_helm_is_listed_and_not_run(cli, write, overlay):
    overlay("")
    write(
        {
            "a/kustomization.yaml": "resources: ['https://example.invalid/x']",
            "b/kustomization.yaml": "helmCharts: [{name: x}]",
        }
    )
    report = cli("check a b prod --offline --format json").json
    assert [each["what"] for each in report["not_examined"]] == ["a", "b"]
    assert cli("check a --offline").status == 2


@pytest.mark.parametrize(
    "host",
    [
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n"
        "spec: {path: ./prod, targetNamespace: live, patches: %s}",
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\n"
        "spec: {source: {path: prod, kustomize: {namespace: live, patches: %s}}}",
    ],
)
def test_flux_and_argo_cd_open_alone_and_honour_their_targets(cli, write, overlay, host):
    overlay("namePrefix: p-")
    patches = "[{target: {name: %s}, patch: '- {op: add, path: /spec/replicas, value: 3}'}]"
    write({"clusters/app.yaml": host % (patches % "web"), "other.yaml": host % (patches % "other")})
    result = cli("apply clusters/app.yaml --format json").json
    assert (result["metadata"]["name"], result["metadata"]["namespace"], result["spec"]["replicas"]) == (
        "p-web",
        "live",
        3,
    )
    assert [finding["rule"] for finding in alarms(cli, "base/web.yaml other.yaml")] == ["empty-target"]


def test_a_deleted_object_is_in_no_output(cli, overlay):
    overlay("patches: [{path: gone}]", gone=HEADER + "$patch: delete")
    assert (cli("apply prod").out, cli("apply prod --select Deployment/web").status) == ("", 2)
    assert cli("trace prod --format json").json["steps"][0]["operation"] == {"op": "replace", "path": "", "value": None}


def test_each_document_of_a_merge_patch_is_a_step_of_its_own(cli, overlay):
    overlay("patches: [{path: two}]", two=f"{HEADER}spec: {{replicas: 2}}\n---\n{HEADER}spec: {{replicas: 3}}\n")
    assert [(step["line"], step["operation"]["value"]) for step in cli("trace prod --format json").json["steps"]] == [
        (4, 2),
        (9, 3),
    ]


def test_a_merge_patch_is_read_as_kustomize_reads_it_and_can_be_fixed(cli, overlay):
    overlay("patches: [{path: edit}]", edit=merging("{name: app, env: [{name: N, value: no}, {name: P, value: 0644}]}"))
    assert [finding["rule"] for finding in alarms(cli)] in (["wrong-type"], ["yaml-scalar"])
    assert cli("fix prod --write --unsafe-fixes").status == 0 and not alarms(cli)
    assert '"0644"' in Path("prod/edit").read_text()


def test_each_replacement_is_told_apart_and_spreads_no_secret(cli, overlay, write):
    def replacement(source, variable):
        path = f"'spec.template.spec.containers.0.env.[name={variable}].value'"
        return f"- source: {source}\n  targets: [{{select: {{kind: Deployment}}, fieldPaths: [{path}]}}]\n"

    text = replacement("{kind: Secret}", "A") + replacement("{kind: Secret, fieldPath: stringData.pw}", "B")
    overlay(f"replacements:\n{text}")
    secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {pw: hunter2}\n"
    write({"base/web.yaml": DEPLOYMENT.replace("{name: A}", "{name: A, value: a}, {name: B, value: b}") + secret})
    steps = cli("trace prod --select Deployment/web --format json").json["steps"]
    assert [(step["line"], step["operation"]["value"]) for step in steps] == [(3, "db"), (5, "<hidden>")]
    assert "hunter2" in cli("apply prod --select Deployment/web").out


def test_a_merge_loses_one_of_two_ports_with_one_number(cli, overlay, write):
    overlay("patches: [{path: edit}]", edit=merging("{name: app, image: other}"))
    ports = "ports: [{containerPort: 80, name: a}, {containerPort: 80, name: b}], env: ["
    write({"base/web.yaml": DEPLOYMENT.replace("env: [", ports)})
    assert ["containerPort 80 twice" in finding["message"] for finding in alarms(cli)] == [True]


@pytest.mark.parametrize(
    ("given", "image"), [("shop:2", "shop:2"), ("shop=hub:5000/shop", "hub:5000/shop:1"), ("shop=*:3", "shop:3")]
)
def test_argo_cds_images_are_applied(cli, overlay, write, given, image):
    overlay("")
    write({"base/web.yaml": HEADER + "spec: {template: {spec: {containers: [{name: app, image: 'shop:1'}]}}}"})
    source = {"path": "prod", "kustomize": {"images": [given]}}
    write({"app.yaml": {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "spec": {"source": source}}})
    result = cli("apply app.yaml --format json").json
    assert result["spec"]["template"]["spec"]["containers"][0]["image"] == image


def test_fluxs_substitution_is_listed_as_not_examined(cli, overlay):
    overlay("")
    spec = {"path": "prod", "postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}}
    flux = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "spec": spec}
    assert "not examined postBuild" in cli("check app", app=flux).out
    assert "not examined postBuild" in cli("apply app").err


@pytest.mark.parametrize(("number", "rules"), [("2.0", []), ("2.5", ["wrong-type"])])
def test_a_whole_float_is_an_integer_as_kustomize_prints_it(cli, overlay, number, rules):
    overlay("patches:\n" + entry(f"{{op: add, path: /spec/replicas, value: {number}}}"))
    assert [finding["rule"] for finding in alarms(cli)] == rules


TWO_FAULTS = {
    "unknown fields": ("", "patchs: []\n", "imags: []\n"),
    "missing components": ("components:\n", "- a/extra\n", "- b/extra\n"),
    "missing patches": ("patches:\n", "- path: a/ops.yaml\n", "- path: b/ops.yaml\n"),
    "missing secret files": ("secretGenerator:\n", "- {name: a, envs: [a.env]}\n", "- {name: b, envs: [b.env]}\n"),
    "no targets": ("patches:\n", *(f"- patch: '- {{op: remove, path: /{key}}}'\n" for key in "ab")),
    "empty targets": ("patches:\n", *(entry("{op: remove, path: /a}", f"{{name: {name}}}") for name in "ab")),
    "unmatched merges": ("patches:\n", *(f"- patch: '{{kind: Pod, metadata: {{name: {name}}}}}'\n" for name in "ab")),
    "refused steps": ("replicas:\n", "- {name: a, count: 1}\n", "- {name: b, count: 1}\n"),
    "refused fields": ("", "sortOptions: {order: a}\n", "generatorOptions: b\n"),
    "second documents": (
        "patches:\n",
        *(f'- {{target: {{name: web}}, patch: "- {{op: add, path: /{key}, value: 1}}\\n---\\n[]"}}\n' for key in "ab"),
    ),
}


@pytest.mark.parametrize("name", TWO_FAULTS)
def test_a_key_tells_two_faults_apart_and_survives_a_move(write, folder, name):
    def key(overlay, text):
        write({f"{overlay}/web.yaml": DEPLOYMENT, f"{overlay}/kustomization.yaml": f"resources: [web.yaml]\n{text}"})
        plan = Plan(Tree())
        plan.read_folder(str(folder / overlay))
        [finding] = Build(plan, overlay).findings()
        assert finding.variant
        assert finding.subject
        return finding.key

    heading, one, other = TWO_FAULTS[name]
    first = key("prod", heading + one)
    assert key("prod", heading + other) != first
    assert key("moved/live", "\n# A comment.\n" + heading + one) == first


@pytest.mark.parametrize(
    ("container", "member", "severity"),
    [
        ("args: [--region=eu]", "args", "warning"),
        ("args: [--zone=b]", "args", "note"),
        ("envFrom: [{secretRef: {name: b}}]", "envFrom", "note"),
        ("env: [{$patch: replace}, {name: C, value: c}]", "env", None),
    ],
)
def test_a_replaced_list_is_one_step(cli, overlay, write, container, member, severity):
    overlay("patches: [{path: edit.yaml}]\n", **{"edit.yaml": merging(f"{{name: app, {container}}}")})
    lists = "args: [serve, --zone=a], envFrom: [{configMapRef: {name: a}}], env: [{name: A}, {name: B}]"
    write({"base/web.yaml": merging(f"{{name: app, image: app, {lists}}}")})
    [step] = cli("trace prod --format json").json["steps"]
    assert f'"{CONTAINER}/{member}"' in json.dumps(step)
    findings = cli("check prod --notes --format json").json["findings"]
    assert [f["severity"] for f in findings if f["rule"] == "list-replaced"] == ([severity] if severity else [])
