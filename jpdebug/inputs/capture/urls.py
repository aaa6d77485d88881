"""The URLs of a HAR: which of them are one document, and what a report may call it.

The two questions are kept apart. A wrong guess about a parameter's name then cannot leak its value.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

_OPTIONS = ("fieldManager", "fieldValidation", "timeout", "pretty", "_")
_CREDENTIAL = re.compile(
    r"(token|secret|password|passwd|credentials?|signature|jwt|api_?key)$|(^|_)(o?auth|authorization|pwd|sig|x_amz)(_|$)"
)
_CREDENTIAL_OR_NAME = re.compile(r"session|(^|_)(key|code|sid)$")
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{12}|[A-Za-z\d]{24}|(?=[\w-]*[a-z])(?=[\w-]*[A-Z])[\w-]{20}")


def documents_of(urls: Sequence[str]) -> list[str]:
    """Each URL without what may change from call to call, such as a renewed token. The URLs are in order of time."""
    parts = [_split(url) for url in urls]
    values: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for address, query in parts:
        for name, value in query:
            values[address, name].append(value)
    ignored = {key for key, seen in values.items() if _is_about_the_call(key[1], seen)}
    first_spelling: dict[tuple[str, ...], str] = {}
    documents = []
    for address, query in parts:
        kept = [f"{name}={value}" for name, value in query if (address, name) not in ignored]
        spelling = f"{address}?{'&'.join(kept)}" if kept else address
        kept.sort(key=lambda pair: pair.partition("=")[0])
        documents.append(first_spelling.setdefault((address, *kept), spelling))
    return documents


def _split(url: str) -> tuple[str, list[tuple[str, str]]]:
    address, _, query = url.partition("#")[0].partition("?")
    address = re.sub(r"(?i);jsessionid=[^/;]*|(?<=//)[^/]*@", "", address)
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return address, [(name, value) for name, _, value in pairs]


def _is_about_the_call(name: str, values: list[str]) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).lower()
    if name in _OPTIONS or _CREDENTIAL.search(words) or all(re.match(r"eyJ[\w-]*\.", value) for value in values):
        return True
    if not _CREDENTIAL_OR_NAME.search(words):
        return False
    # `key=theme` names a document. A credential is long, and does not come back once it has been replaced.
    comes_back = len(list(groupby(values))) > len(set(values))
    return not comes_back and all(_RANDOM.search(value) for value in values)


def safe_names(documents: Sequence[str]) -> list[str]:
    """A different name for each document, which shows no parameter's value and nothing that looks random."""
    masked = [_masked(document) for document in documents]
    total, so_far = Counter(masked), Counter[str]()
    names = []
    for name in masked:
        so_far[name] += 1
        names.append(f"{name} ({so_far[name]})" if total[name] > 1 else name)
    return names


def _masked(document: str) -> str:
    address, query = _split(document)
    shown = "/".join(_plain(re.sub(r"([;=]).*", r"\1*", segment)) for segment in address.split("/"))
    if query:
        shown += "?" + "&".join(f"{_plain(name)}=*" if value.strip("=") else "*" for name, value in query)
    _, mark, within = document.partition("#")
    return shown + mark + within


def _plain(word: str) -> str:
    return "*" if _RANDOM.search(word) else word


def path_of(url: str) -> str:
    return "/" + url.partition("://")[2].partition("/")[2]
