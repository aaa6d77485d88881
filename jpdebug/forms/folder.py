"""Folders with a kustomization in them."""

import os

from jpdebug.case.request import Loaded
from jpdebug.case.tree import Tree
from jpdebug.forms.table import Given
from jpdebug.model.errors import InputError
from jpdebug.repository.builder import load_folders


def read(given: Given) -> Loaded:
    """Build the folders, and return all their objects."""
    request = given.request
    if request.type in ("merge", "strategic"):
        raise InputError("--type is for DOC PATCH; in a kustomization, kustomize decides each patch's type")
    names = [name for name in request.inputs if isinstance(name, str)]
    tree = request.tree or Tree()
    for name in names:
        is_plain_folder = tree.is_folder(os.path.abspath(name)) and not tree.kustomization_in(os.path.abspath(name))
        if is_plain_folder and (request.select or request.patch_at):
            option = "--select" if request.select else "--patch-at"
            raise InputError(f"{option} picks from one build, and {name} has no kustomization.yaml; name an overlay")
    return load_folders(names, request)
