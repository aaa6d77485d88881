"""--exclude, jpdebug.toml, files that nothing lists, and patches that are overwritten."""

import json
import subprocess
from pathlib import Path

import pytest

THING = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: one}\nsize: 1\n"
PLAIN = "resources: [thing.yaml]\n"
BROKEN = "resources: [gone.yaml]\n"


def git(*words):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], check=True)


def sets_size(*sizes):
    entry = '- {target: {kind: Thing}, patch: \'[{"op": "replace", "path": "/size", "value": %d}]\'}\n'
    return "patches:\n" + "".join(entry % size for size in sizes)


@pytest.fixture(autouse=True)
def live(write):
    write({"live/kustomization.yaml": PLAIN, "live/thing.yaml": THING})


def test_an_excluded_folder_is_counted_and_is_examined_when_named(cli, write):
    write({"attic/old/kustomization.yaml": BROKEN})
    assert cli("check .").status == 1
    done = cli("check . --exclude attic")
    assert done.status == 0
    assert "1 folder excluded" in done.out
    write({"jpdebug.toml": 'exclude = ["**/old"]'})
    assert json.loads(cli("check . --format json").out)["excluded"] == 1
    assert cli("check attic/old").status == 1


def test_a_base_is_examined_when_its_only_overlay_is_excluded(cli, write):
    write({"attic/kustomization.yaml": "resources: [../base]\n", "base/thing.yaml": THING})
    write({"base/kustomization.yaml": PLAIN + sets_size(2).replace("/size", "/absent/size")})
    assert cli("check . --exclude attic").status == 1


def test_fix_protects_an_excluded_user_of_a_patch(cli, write):
    patch = "- {op: remove, path: /sise}\n"
    overlay = PLAIN + "components: [../shared]\n"
    write({"shared/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml, target: {kind: Thing}}]\n"})
    write({"shared/p.yaml": patch, "live/kustomization.yaml": overlay, "attic/kustomization.yaml": overlay})
    write({"attic/thing.yaml": THING.replace("size", "sise")})
    assert "attic" in cli("fix . --exclude attic --write --unsafe-fixes").err
    assert Path("shared/p.yaml").read_text() == patch


@pytest.mark.parametrize(
    "text",
    ["exclude = [", 'exclude = "a"', "online = true", "show-secrets = true", "fail-on = []", 'disable = ["nope"]'],
)
def test_a_bad_settings_file_is_named(cli, write, text):
    write({"jpdebug.toml": text})
    done = cli("check live")
    assert done.status == 2
    assert "jpdebug.toml" in done.err


def test_the_settings_file_gives_no_access_outside_the_repository(cli, write):
    write({"inner/kustomization.yaml": "resources: [../live/thing.yaml]\n"})
    write({"inner/jpdebug.toml": 'load-restrictor = "LoadRestrictionsNone"'})
    assert cli("check inner").status == 0
    git("init", "-q", "inner")
    assert "outside the repository" in cli("check inner").err


def test_an_unlisted_file_is_a_warning_only_while_it_is_new(cli, write):
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Start")
    write({"live/stray.yaml": THING})
    assert "warning[not-listed]" in cli("check . --since HEAD").out
    assert "note[not-listed]" in cli("check . --notes").out
    git("add", ".")
    git("commit", "-qm", "Add a file")
    git("mv", "live", "moved")
    assert cli("check . --since HEAD").status == 0


def test_only_a_patch_of_the_same_kustomization_is_said_to_overwrite(cli, write):
    write({"live/kustomization.yaml": PLAIN + sets_size(2, 3)})
    assert "patch-overwritten" in cli("check live").out
    write({"live/kustomization.yaml": PLAIN + sets_size(2)})
    write({"top/kustomization.yaml": "resources: [../live]\n" + sets_size(3)})
    assert "patch-overwritten" not in cli("check top").out


def test_one_cause_is_printed_once(cli, write):
    for name in "abc":
        write({f"{name}/kustomization.yaml": BROKEN, f"helm-{name}/kustomization.yaml": "helmCharts: [{name: x}]\n"})
    out = cli("check .").out
    assert out.count("gone.yaml") == out.count("Helm chart") == 1
    assert "first of 3" in out


def test_a_lone_inline_patch_runs_on_a_stand_in(cli):
    assert "stand-in" in cli("trace --path /a -p", ['[{"op": "add", "path": "/a", "value": 1}]']).out


def test_a_plain_folder_that_flux_builds_can_be_excluded(cli, write):
    thing = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m"}}
    failing = {"target": {"kind": "ConfigMap"}, "patch": "- {op: remove, path: /data/absent}"}
    spec = {"path": "./plain", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}, "patches": [failing]}
    flux = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "app"}}
    write({"plain/m.yaml": thing, "cluster/app.yaml": flux | {"spec": spec}})
    write({"other/m.yaml": thing, "other/kustomization.yaml": "resources: [m.yaml]\n"})
    assert cli("check .").status == 1
    done = cli("check . --exclude plain")
    assert done.status == 0 and "1 folder excluded" in done.out
