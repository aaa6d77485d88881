"""What the pickers list, and where a row opens."""

import shutil

import pytest

from jpdebug.case.request import Request
from jpdebug.cli.main import main
from jpdebug.repository.folders import folders_of
from jpdebug.session import Inputs
from jpdebug.tui.screens.picker import first_screen
from jpdebug.tui.screens.repository import RepositoryPicker
from tests.cli.test_repository import CONTAINERS, FAILING, IMAGE, OVERLAY, deployment, git
from tests.support.app import piloted, using

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

CONFIG = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {mode: %s}\n"
OPS = f"{IMAGE}- {{op: add, path: /spec/replicas, value: %d}}\n- {{op: add, path: {CONTAINERS}/0/tty, value: true}}\n"


@pytest.fixture
def committed(write):
    write(
        {
            "base/kustomization.yaml": "resources: [config.yaml, web.yaml]\n",
            "base/config.yaml": CONFIG % "slow",
            "base/web.yaml": deployment("shop"),
            "prod/kustomization.yaml": OVERLAY,
            "prod/ops.yaml": OPS % 5,
        }
    )
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(*words)


def since_head():
    return using(RepositoryPicker(folders_of(Request(["."], since="HEAD"))))


def row_of(user, name):
    return next(line for line in user.text.splitlines() if name in line)


@piloted
async def test_a_changed_object_opens_at_the_op_that_changes_it(committed, write):
    write({"prod/ops.yaml": OPS % 0})
    async with since_head() as user:
        await user.sees("> prod  Deployment/web", "1 change; applies")
        assert "ConfigMap" not in user.text
        await user.press("enter")
        await user.sees("op 2/3")


@piloted
async def test_a_changed_object_comes_before_a_fault_even_if_it_has_no_patch(committed, write):
    write({"base/config.yaml": CONFIG % "fast", "a/kustomization.yaml": OVERLAY, "a/ops.yaml": FAILING})
    async with since_head() as user:
        await user.sees("> prod  ConfigMap/settings", "fails at op", "not compared")
        assert "change" not in row_of(user, "prod  Deployment/web")
        await user.press("enter")
        await user.sees("ConfigMap/settings in prod", '"fast"')


@piloted
async def test_a_removed_object_is_listed_and_says_where_it_was(committed, write):
    write({"base/kustomization.yaml": "resources: [web.yaml]\n"})
    async with since_head() as user:
        await user.sees("> prod  ConfigMap/settings", "removed")
        await user.press("enter")
        await user.sees("no longer builds ConfigMap/settings", "base/config.yaml")


def test_one_folder_also_gets_the_list_of_changes(committed, write, monkeypatch):
    write({"prod/ops.yaml": OPS % 0})
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setattr("jpdebug.cli.commands.screens.show", lambda screen: screen)
    assert isinstance(main(["prod", "--since", "HEAD"]), RepositoryPicker)


@piloted
async def test_the_findings_of_a_build_are_on_the_row_of_its_folder_only(committed, write):
    write({"prod/kustomization.yaml": OVERLAY + "- {path: ops.yaml, target: {kind: Deployment, name: wbe}}\n"})
    async with using(first_screen(Inputs.of(Request(["prod"])))) as user:
        await user.until(lambda: user.text.count("applies") == 2)
        assert "1 warning" in row_of(user, "> prod") and user.text.count("warning") == 1
        await user.press("enter")
        await user.sees("empty-target")
        await user.press("p", "end", "enter")
        await user.sees("Deployment/web in prod")
        assert "empty-target" not in user.text and "warning" not in user.text
        write({"prod/ops.yaml": OPS % 7})
        await user.sees("Reloaded.")
        assert "empty-target" not in user.text and "warning" not in user.text


@piloted
async def test_a_reload_keeps_the_findings_of_a_build_off_an_object_of_a_repository(committed, write):
    write({"prod/kustomization.yaml": OVERLAY + "- {path: ops.yaml, target: {kind: Deployment, name: wbe}}\n"})
    async with using(RepositoryPicker(folders_of(Request(["."])))) as user:
        await user.sees("prod  Deployment/web")
        await user.press("down", "enter")
        await user.sees("Deployment/web in prod")
        write({"prod/ops.yaml": OPS % 7})
        await user.sees("Reloaded.")
        assert "warning" not in user.text


@piloted
async def test_a_fix_in_a_kustomization_is_not_claimed_to_be_made(committed, write):
    write({"prod/kustomization.yaml": OVERLAY + "- {path: ops.yaml, target: {kind: Deployment, version: v2}}\n"})
    async with using(first_screen(Inputs.of(Request(["prod"])))) as user:
        await user.press("enter")
        await user.sees("empty-target", "fix: If you meant")
        await user.press("f")
        await user.sees("Make it by hand, in prod/kustomization.yaml:")
