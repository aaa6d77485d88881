"""Two builds are compared, and each difference names its line."""

import pickle
import shutil

import pytest

from jpdebug.analysis.differences import differences
from jpdebug.case.request import Request
from jpdebug.forms.table import load
from jpdebug.model.values import ABSENT

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 5
  template:
    spec:
      containers:
      - name: shop
        image: shop:1
        envFrom: [{configMapRef: {name: settings}}]
"""
PROXY = "      containers:\n      - {name: proxy, image: 'proxy:1'}\n"
OVERLAY = "resources: [../base]\n"


def patched(*ops):
    return OVERLAY + "patches:\n- target: {kind: Deployment}\n  patch: |\n" + "".join(f"    - {op}\n" for op in ops)


@pytest.fixture
def compare(write):
    """Build an overlay, change some files, and compare it with what it was."""

    def compare(before, after, **options):
        write({"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": WEB})
        write({"prod/kustomization.yaml": OVERLAY} | before)
        old = load(Request(["prod"]))
        write(after)
        return differences(old, load(Request(["prod"])), **options)

    return compare


def rows(found):
    return [(each.kind, each.name, each.file, each.line) for each in found]


def test_an_edit_names_its_line(compare):
    [found] = compare({}, {"base/web.yaml": WEB.replace("replicas: 5", "replicas: 0")})
    assert found[:9] == ("Deployment/web", "edited", "/spec/replicas", "replicas", 5, 0, "base/web.yaml", 6, 0)


def test_an_op_that_now_reaches_another_element(compare):
    overlay = patched("{op: replace, path: /spec/template/spec/containers/0/image, value: 'shop:2'}")
    found = compare({"prod/kustomization.yaml": overlay}, {"base/web.yaml": WEB.replace("      containers:\n", PROXY)})
    assert rows(found) == [
        ("new", "containers › proxy", "base/web.yaml", 10),
        ("edited", "containers › shop › image", "base/web.yaml", 12),
    ]
    assert found[1].note == (
        "prod/kustomization.yaml:5 used to reach shop, and now reaches proxy, after a change in base/web.yaml."
    )
    assert pickle.loads(pickle.dumps(found))[0].old is ABSENT
