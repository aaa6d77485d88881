import base64
import subprocess
import sys

from jpdebug.forms.table import DOCUMENT_FORMS, INPUT_FORMS, PATCH_FORMS
from tests.support.cases import case_of


def test_plain_files_import_no_other_form(write):
    write({"doc": {"a": 1}, "patch": [{"op": "remove", "path": "/a"}]})
    code = "import sys; from jpdebug.forms.table import *; load(Request(['doc', 'patch'])); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    forms = [*INPUT_FORMS, *DOCUMENT_FORMS, *PATCH_FORMS]
    assert {form.name for form in forms if f"jpdebug.forms.{form.module}" in loaded} == {"plain files"}
    assert "jsonschema_rs" not in loaded


def test_the_faults_of_one_response_have_different_keys():
    patch = base64.b64encode(b"[{'op': 'remove', 'path': '/a'}]").decode().rstrip("=")
    findings = case_of({"a": 1}, {"kind": "AdmissionReview", "response": {"patch": patch}}).findings
    assert len({finding.key for finding in findings}) == len(findings) > 4


def test_the_faults_of_one_command_have_different_keys():
    command = (
        """curl -H 'Content-Type: text/plain' -d '[{op: remove, path: /a}]' https://example.org/api/v1/namespaces/a"""
    )
    findings = case_of({"a": 1}, command).findings
    assert len({finding.key for finding in findings}) == len(findings) == 2
