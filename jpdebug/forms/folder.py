"""Folders with a kustomization in them."""

from jpdebug.case.request import Loaded
from jpdebug.forms.table import Given
from jpdebug.model.errors import InputError
from jpdebug.repository.builder import load_folders


def read(given: Given) -> Loaded:
    """Build the folders, and return all their objects."""
    request = given.request
    if request.type in ("merge", "strategic"):
        raise InputError("--type is for DOC PATCH; in a kustomization, kustomize decides each patch's type")
    return load_folders([name for name in request.inputs if isinstance(name, str)], request)
