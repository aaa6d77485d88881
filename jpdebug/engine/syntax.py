"""How an op is spelled: what a dialect takes it to say, and what a malformed one was meant to say."""

from jpdebug.engine.dialects import Quirk as Q
from jpdebug.engine.dialects import QuirkLog, Stop
from jpdebug.model import pointer
from jpdebug.model.effect import Failure
from jpdebug.model.operation import KINDS
from jpdebug.model.values import ABSENT, Json
from jpdebug.model.words import closest


def read_kind(raw: Json, log: QuirkLog) -> str:
    if not isinstance(raw, dict):
        raise Stop(Failure("malformed", ""))
    kind = raw.get("op")
    if isinstance(kind, str):
        if kind in KINDS:
            return kind
        if kind.lower() in KINDS and log.uses(Q.ANY_CASE_OP):
            return kind.lower()
    if kind == "_get" or raw.get("path") == "":
        log.stop_on(Q.JAVASCRIPT)
    raise Stop(Failure("malformed", "op"))


def read_pointer(raw: Json, member: str, log: QuirkLog) -> list[str]:
    text = raw.get(member)
    if not isinstance(text, str):
        if not text:
            log.stop_on(Q.JAVASCRIPT)
        raise Stop(Failure("malformed", member))
    if (text[:1] != "/" or "~" in text) and not pointer.is_valid(text):
        if "/" not in text:
            log.stop_on(Q.JAVASCRIPT)
        start_is_fine = text[0] == "/" or ("/" in text and log.uses(Q.DROPS_PREFIX))
        if not start_is_fine or (pointer.BAD_ESCAPE.search(text) and not log.uses(Q.LITERAL_TILDE)):
            raise Stop(Failure("bad-pointer", member))
    tokens = pointer.split(text)
    if log.quirks and ("~01" in text or "~00" in text) and log.uses(Q.UNESCAPES_TWICE):
        return [pointer.unescape(token) for token in tokens]
    return tokens


def read_value(raw: Json, kind: str, log: QuirkLog) -> Json:
    """Return the op's value. ABSENT stands for JavaScript's undefined."""
    if "value" in raw:
        return raw["value"]
    if kind == "test":
        if log.uses(Q.TEST_WITHOUT_VALUE):
            return None
        log.stop_on(Q.JAVASCRIPT)
    elif raw["path"] == "":
        log.stop_on(Q.JAVASCRIPT)
    elif log.uses(Q.NO_VALUE_IS_NULL):
        return None
    elif log.uses(Q.NO_VALUE_IS_UNDEFINED):
        return ABSENT
    raise Stop(Failure("malformed", "value"))


MEMBERS = ("op", "path", "from", "value")
_OTHER_MEMBERS = {"operation": "op", "action": "op", "to": "path", "source": "from", "src": "from", "val": "value"}
_REMOVES = ("delete", "del", "unset")
_OTHER_KINDS = {
    **dict.fromkeys(_REMOVES, "remove"),
    **dict.fromkeys(["insert", "append", "create", "put", "upsert"], "add"),
    **dict.fromkeys(["update", "set", "modify", "change", "edit"], "replace"),
    "rename": "move",
}


def member_meant(key: str) -> str | None:
    """Return the member of an op that a key is a synonym or a typo for."""
    return _OTHER_MEMBERS.get(key.lower()) or closest(key, MEMBERS)


def _named(kind: Json) -> Json:
    """Return the name of an op that is given as a number. .NET's enum numbers the ops in the RFC's order."""
    return KINDS[kind] if type(kind) is int and 0 <= kind < len(KINDS) else kind


def respelled(raw: Json, document: Json) -> Json:
    """Return the op in the RFC's spelling, as far as that can be guessed."""
    op = {meant if (meant := member_meant(key)) and meant not in raw else key: value for key, value in raw.items()}
    for member in ("path", "from"):
        if isinstance(op.get(member), list) and all(type(token) in (str, int) for token in op[member]):
            whole = len(op[member]) == 1 and str(op[member][0]).startswith("/")
            op[member] = op[member][0] if whole else pointer.join(op[member])
    exists = isinstance(op.get("path"), str) and pointer.lookup(document, pointer.split(op["path"])) is not ABSENT
    kind = _named(op.get("op", "set" if "value" in op else None))
    if isinstance(kind, str):
        meant = _OTHER_KINDS.get(kind.lower()) or closest(kind.strip(), KINDS) or kind
        is_new = meant == "replace" and kind.lower() != "replace" and not exists
        op = {"op": "", **op} | {"op": "add" if is_new else meant}
    if op.get("op") in ("move", "copy") and "from" not in op:
        if "to" in op:
            op["from"], op["path"] = op.get("path"), op.pop("to")
        elif isinstance(op.get("value"), str) and op["value"].startswith("/"):
            ends = op.get("path"), op.pop("value")
            op["from"], op["path"] = ends if exists else ends[::-1]
    return op


def says_plainly(raw: Json, mended: Json) -> bool:
    """Tell whether the two differ only in letter case, in a word for remove, or in a path given as a list."""
    members = {key.lower(): value for key, value in raw.items()}
    kind = str(members.get("op")).lower().strip()
    if kind in _REMOVES:
        kind = "remove"
    return mended.get("op") == kind and members.keys() == {key.lower() for key in mended}
