"""Telling what needs the network, and keeping kustomize away from it."""

import os
import re
from collections.abc import Sequence

from jpdebug.inputs.kustomize.git import NO_PROTOCOLS
from jpdebug.model.words import listing

URL = re.compile(r"[a-z+]+://|git::", re.IGNORECASE)
GIT_ADDRESS = re.compile(r"[\w.-]+@[\w.-]+[:/]|(github\.com|gitlab\.com|bitbucket\.org)[/:]", re.IGNORECASE)
"""Unlike a URL, it may also be the name of a file or a folder."""

_ADVICE = "and nothing is fetched without --online"
_NO_SUCH_PROXY = "http://127.0.0.1:65536"  # past the last port, so that no connection is even tried
CUT_OFF = {
    **NO_PROTOCOLS,
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), _NO_SUCH_PROXY),
    **dict.fromkeys(("NO_PROXY", "no_proxy"), ""),
    # Go reaches loopback without a proxy. But it refuses all plain HTTP where this says that it runs under CGI,
    "REQUEST_METHOD": "GET",
    # and it sends no HTTPS request if it trusts no certificate. On macOS and Windows it ignores these two.
    **dict.fromkeys(("SSL_CERT_FILE", "SSL_CERT_DIR"), os.devnull),
}
"""The variables under which kustomize cannot fetch, even what jpdebug did not see as remote."""


def not_fetched(names: Sequence[str]) -> str:
    """Word the reason for skipping a build that needs these."""
    distinct = list(dict.fromkeys(names))
    verb = "is" if len(distinct) == 1 else "are"
    return f"{listing(distinct)} {verb} remote, {_ADVICE}"


def needs_network(reason: str) -> bool:
    """Tell whether fetching would remove this reason for skipping a build."""
    return reason.endswith(_ADVICE)
