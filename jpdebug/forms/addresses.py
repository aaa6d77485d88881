"""The Kubernetes object that a pasted command or request is aimed at."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jpdebug.engine.stage import Delivery
from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.schema import is_cluster_scoped, kind_called
from jpdebug.model.values import Json, at

_SWITCHES = r"-R|--(local|dry-run|record|recursive|(allow|disable|insecure|match|show|warnings)-[a-z-]+)"
"""The options of kubectl patch that take no value. The word after any other is never read, as it may be a token."""
_NAME = r"[a-z0-9][a-z0-9.:-]*"
_URL = r"""(?x) / (?: api/v1 | apis/[a-z0-9.-]+/v\w+ )
    (?: /namespaces/ (?P<namespace>[^/]+) (?! /(?:status|finalize)/?$ ) )?  # unless the Namespace is what is patched
    / (?P<resource>[a-z0-9]+) / (?P<name>[^/]+) (?: / (?P<subresource>[a-z]+) )? /?$"""


class Address(NamedTuple):
    """Where a patch is sent. A part is empty if it is not given, or is a variable or a placeholder."""

    delivery: Delivery
    resource: str
    name: str
    namespace: str

    def mismatch(self, document: Json) -> str | None:
        """Say how the object that is aimed at differs from a document, if it plainly does."""
        if not is_kubernetes_object(document):
            return None
        kind, own_kind = kind_called(self.resource), document["kind"]
        name, namespace = (at(document, "metadata", key) for key in ("name", "namespace"))
        if kind and kind != own_kind and not _fits_any_kind(own_kind):
            return f"the patch is sent to the kind {kind}, but the document's kind is {own_kind}"
        if self.name and _literal(name) not in ("", self.name):
            return f"the patch is sent to {self.name}, but the document's name is {name}"
        if self.namespace and _literal(namespace) not in ("", self.namespace) and not is_cluster_scoped(own_kind):
            return f"the patch is sent to the namespace {self.namespace}, but the document is in {namespace}"
        return None

    def names(self, document: Json) -> bool:
        return self.name == at(document, "metadata", "name") and not self.mismatch(document)


def address_in_url(url: str) -> Address | None:
    if match := re.search(_URL, url.partition("?")[0]):
        delivery = Delivery("request", match["subresource"] or "")
        return Address(delivery, match["resource"], _literal(match["name"]), _literal(match["namespace"]))
    return None


def address_in_command(words: Sequence[str]) -> Address:
    """Read the words of `kubectl patch`."""
    options: dict[str, str] = {}
    operands = []
    rest = iter(words[1:])
    for word in rest:
        if not word.startswith("-"):
            operands.append(word)
        elif re.fullmatch(_SWITCHES, word):
            options[word] = "true"
        elif joined := re.fullmatch(r"(?s)(--[\w-]+)=(.*)", word) or re.fullmatch(r"(?s)(-\w)=?(.+)", word):
            options[joined[1]] = joined[2]
        else:
            options[word] = next(rest, "")
    is_local = options.get("--local") == "true" or options.get("--dry-run") in ("true", "client")
    subresource = options.get("--subresource", "")
    # A variable may hold any option, and any subresource.
    is_unsure = any(word.startswith("$") for word in operands[3:]) or subresource != _literal(subresource)
    delivery = Delivery("unknown" if is_unsure else "kubectl", _literal(subresource), is_update=not is_local)
    target = operands[1:3] if operands[:1] == ["patch"] else []
    resource, name, *_ = [*"/".join(target).split("/"), ""]
    namespace = options.get("-n") or options.get("--namespace")
    name = _literal(name) if _literal(resource.lower()) else ""
    return Address(delivery, resource.lower(), name, _literal(namespace))


def _fits_any_kind(kind: str) -> bool:
    """Tell whether a document of this kind may stand for an object of another kind."""
    return kind == "Scale" or kind.endswith("List")


def _literal(word: Json) -> str:
    """Return a word if it is a plain name, and "" if it is missing, a variable or a placeholder."""
    return word if isinstance(word, str) and re.fullmatch(_NAME, word) else ""
