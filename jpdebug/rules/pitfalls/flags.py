"""Ops that break the flags of a command line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from jpdebug.engine.draft import ids_of, index_of
from jpdebug.engine.step import Step
from jpdebug.model.effect import INSERTED, OVERWRITTEN, REMOVED, Effect, Identity, maker
from jpdebug.model.finding import Finding, Fix
from jpdebug.model.operation import raw_op
from jpdebug.model.pointer import join
from jpdebug.model.values import CONTAINERS, Hidden, Json, at
from jpdebug.model.words import short, show, where_parent
from jpdebug.rules.rule import Example, Rule
from jpdebug.rules.support.evidence import Evidence, StepEffect
from jpdebug.rules.support.shifts import Frames, looks_generated, shifted_uses

_FLAG = r"--?[A-Za-z][\w.-]*(=|$)"
_PATH = r"[.~]*/.*|[^:]*/[^:]*|.*\.(ya?ml|json|toml|conf|cfg|ini|txt|pem|crt|key)"
"""A value that looks like a file or a folder."""
_REPEATS = (
    r"-[HeDIl]|--?(?:.*[-._])?(?:add|allow|deny|include|exclude|ignore|skip|enable|disable|extra)(?:[-._].*)?"
    r"|--?(?:.*[-._])?(?:header|env|label|annotation|tag|arg|option|opt|param|filter|selector|source|plugin|peer|join"
    r"|volume|mount|publish|endpoint|store|rule|target|upstream|domain|origin|scope|group|cookie|taint|san|route)"
)
"""Flags that programs usually take several times."""
_TAKES_VALUE = (
    r"--?(?!-|(?:no|use|with|enable|disable|skip|ignore|allow|print|show|list|check|test|watch|create|random)[-.])"
    r"(?:.*[-.])?(?:port|address|addr|url|level|format|mode|timeout|interval|namespace|region|zone|config|dir|path)"
)
"""Flags whose names say that they take a value."""
_AMOUNT = r"\d[\d.]*(?:m?s|[mh]|[KMG]i?)?|[\w.-]*:\d{2,5}"
"""A number, a duration, a size or an address with a port, which is seldom an argument of its own."""
_CONFIRM = "If the op is right, add a test op before it to say so."


class _Setting(NamedTuple):
    """A flag with its value, written as one word or as two."""

    flag: str
    value: str
    ids: tuple[int, ...]
    """The ids of its words."""
    text: str


def _is_flag(word: Json) -> bool:
    if not isinstance(word, str) or not word.startswith("-") or isinstance(word, Hidden):
        return False
    return re.match(_FLAG, word) is not None


def _is_bare_flag(word: Json) -> bool:
    return _is_flag(word) and "=" not in word


def _is_value(word: Json) -> bool:
    return isinstance(word, str | int | float) and word != "--" and not _is_flag(word)


def _command_lines(evidence: Evidence) -> list[tuple[Identity, list[Json]]]:
    """List the lists of words that have flags and that an add has lengthened, as they are in the end."""
    inserts = (change for change in evidence.changes(INSERTED) if not isinstance(change[1].new, CONTAINERS))
    arrays = dict.fromkeys(effect.identity[:-1] for step, effect in inserts if step.kind == "add")
    lines = [(array, evidence.in_the_end(array)[1]) for array in arrays]
    lines = [(array, words) for array, words in lines if isinstance(words, list) and any(map(_is_flag, words))]
    is_generated = bool(lines) and evidence.once(looks_generated)
    return [] if is_generated else lines


def _added(evidence: Evidence, array: Identity, word_id: int) -> tuple[Step, Effect] | None:
    """Return the written add that put a word into the list, unless a later op changed the word."""
    number = maker(word_id)
    if number is None or number in evidence.derived:
        return None
    step = evidence.timeline.step(number)
    if step is None or step.kind != "add":
        return None
    if not step.target or step.target.identity != (*array, word_id):
        return None
    return (step, step.target) if evidence.lasts(step, step.target.identity) else None


def check_splits(evidence: Evidence) -> Iterator[Finding]:
    yield from _parted_by_inserts(evidence)
    yield from _parted_by_losses(evidence)


def _parted_by_inserts(evidence: Evidence) -> Iterator[Finding]:
    for array, words in evidence.once(_command_lines):
        ids = ids_of(words)
        uses_equals = any(_is_flag(word) and "=" in word for word, id_ in zip(words, ids, strict=True) if id_ >= 0)
        for index, flag in enumerate(words):
            if ids[index] < 0 or not _is_bare_flag(flag):
                continue
            end = index_of(words, ids[index] + 1)
            if end is None or end <= index + 1 or not _is_value(words[end]):
                continue
            if uses_equals and not str(words[end]).isdigit():
                continue  # Where values follow an equals sign, a flag without one is a switch.
            pair = [(*array, ids[index]), (*array, ids[end])]
            between = [add for word_id in ids[index + 1 : end] if (add := _added(evidence, array, word_id))]
            if len(between) < end - index - 1 or any(map(evidence.is_tested, pair)):
                continue
            if not any(node in evidence.writes for node in pair):
                yield _split(between, flag, words[end])


def _split(between: list[tuple[Step, Effect]], flag: str, value: Json) -> Finding:
    step, effect = min(between, key=lambda add: add[0].number)
    place = where_parent(effect)
    message = f"op {step.number} inserts {show(effect.new)} between {show(flag)} and {show(value)} in {place}."
    if not _is_flag(between[0][1].new):
        if len(between) > 1:
            return Finding(step.number, message)
        advice = f"If you meant to change the value of {flag}, use replace. {_CONFIRM}"
        return Finding(step.number, message, fix=Fix(advice, {step.number: [step.op.changed("op", "replace")]}))
    edits = {}
    for each, insert in between:
        edits[each.number] = [each.op.changed("path", join((*insert.path[:-1], int(insert.path[-1]) + 1)))]
    advice = f"If {show(value)} is the value of {flag}, insert after it. {_CONFIRM}"
    return Finding(step.number, message, fix=Fix(advice, edits))


def _parted_by_losses(evidence: Evidence) -> Iterator[Finding]:
    """Look for an op that removes or replaces a flag or its value, and leaves the other one behind."""
    if evidence.timeline.failures:
        return  # The op that failed may be the one that deals with the other word.
    losses: dict[Identity, list[StepEffect]] = {}
    for step, effect in evidence.changes(REMOVED, OVERWRITTEN):
        if step.kind in ("remove", "replace") and effect.index is not None and not isinstance(effect.old, CONTAINERS):
            losses.setdefault(effect.identity[:-1], []).append((step, effect))
    for array, changes in losses.items():
        _, words = evidence.in_the_end(array)
        if not isinstance(words, list) or not any(map(_is_flag, [*words, *(effect.old for _, effect in changes)])):
            continue
        indexes = {word_id: index for index, word_id in enumerate(ids_of(words)) if word_id >= 0}
        kept = {word_id: index for word_id, index in indexes.items() if (*array, word_id) not in evidence.writes}
        for step, effect in changes:
            outcome = _left_behind(effect, words, kept)
            if outcome and _may_be_a_slip(evidence, step, effect):
                action = f"removes {show(effect.old)} from"
                if effect.kind == OVERWRITTEN:
                    action = f"replaces {show(effect.old)} with {show(effect.new)} in"
                message = f"op {step.number} {action} {where_parent(effect)}, {outcome} {_CONFIRM}"
                yield Finding(step.number, message, variant="left behind")


def _left_behind(loss: Effect, words: list[Json], kept: dict[int, int]) -> str | None:
    """Say which half of a pair is now alone, if any. `kept` maps each untouched word's id to its index in `words`."""
    word_id = int(loss.identity[-1])
    if word_id < 0:
        return None
    index = kept.get(word_id + 1)
    if index is not None and _is_pair(loss.old, words[index]):
        has_new_flag = index > 0 and index - 1 not in kept.values() and _is_bare_flag(words[index - 1])
        if not has_new_flag:
            return f"but leaves {show(words[index])}, which looks like its value. Remove that too."
    index = kept.get(word_id - 1)
    if index is not None and _is_pair(words[index], loss.old) and not _is_value(at(words, index + 1)):
        return f"which leaves {show(words[index])} without a value. Give it one, or remove it too."
    return None


def _is_pair(flag: Json, value: Json) -> bool:
    """Tell whether a word is plainly the value of the flag before it, and not an argument that follows a switch."""
    if not _is_bare_flag(flag) or not _is_value(value) or isinstance(value, Hidden):
        return False
    return bool(re.fullmatch(_TAKES_VALUE, flag) or re.fullmatch(_AMOUNT, str(value)))


def _may_be_a_slip(evidence: Evidence, step: Step, loss: Effect) -> bool:
    """Tell whether nothing shows that a word was lost on purpose, and index-shift has nothing to say of its list."""
    array, word_id = loss.identity[:-1], int(loss.identity[-1])
    if len(evidence.writes[loss.identity]) > 1 or not evidence.lasts(step, array) or evidence.once(looks_generated):
        return False
    if any(evidence.is_tested((*array, each)) for each in (word_id - 1, word_id, word_id + 1)):
        return False
    return array not in evidence.once(_lists_with_doubted_indexes)


def _lists_with_doubted_indexes(evidence: Evidence) -> set[Identity]:
    return {frame.array for frame in evidence.once(Frames).shifted() if shifted_uses(frame)[1]}


def _settings(words: list[Json]) -> dict[tuple[str, str], list[_Setting]]:
    """Group the flags that have a value by what they set. `--set a=1` and `--set b=2` set different things."""
    groups: dict[tuple[str, str], list[_Setting]] = {}
    ids = ids_of(words)
    for index, word in enumerate(words):
        if not _is_flag(word):
            continue
        flag, equals, value = word.partition("=")
        following = at(words, index + 1)
        if equals:
            setting = _Setting(flag, value, (ids[index],), word)
        elif _is_value(following) and not isinstance(following, Hidden):
            setting = _Setting(flag, str(following), (ids[index], ids[index + 1]), f"{flag} {following}")
        else:
            continue
        inner_key = re.match(r"[\w-]+: |[^=]*=", setting.value)
        groups.setdefault((flag, inner_key[0] if inner_key else ""), []).append(setting)
    return groups


def check_repeats(evidence: Evidence) -> Iterator[Finding]:
    for array, words in evidence.once(_command_lines):
        for settings in _settings(words).values():
            if len(settings) != 2:
                continue  # A flag that is given three times is meant to repeat.
            first, last = settings
            if re.fullmatch(_REPEATS, first.flag) and not re.fullmatch(r"true|false|\d+|.*=.*", first.value):
                continue
            if first.value == last.value or any(re.fullmatch(_PATH, each.value) for each in settings):
                continue
            if any(evidence.is_tested((*array, word_id)) for word_id in first.ids + last.ids):
                continue
            if finding := _repeat(evidence, array, first, last):
                yield finding


def _repeat(evidence: Evidence, array: Identity, first: _Setting, last: _Setting) -> Finding | None:
    added, other = _added(evidence, array, first.ids[0]), _added(evidence, array, last.ids[0])
    if added is None:
        return None  # A flag that is appended after the original one is the usual way to override it.
    step, effect = added
    twice = f"so {where_parent(effect)} has {first.flag} twice. Most programs use the last one."
    if other and other[0].number in evidence.section_of(step).numbers:
        return None
    if other and other[0].number > step.number:
        message = f"op {other[0].number} adds {show(last.text)} after op {step.number} added {show(first.text)}"
        return Finding(other[0].number, f"{message}, {twice}", caused_by=[step.number], variant="appended")
    index = index_of(evidence.parent_before(step, effect), last.ids[-1])
    if index is None:
        return None
    message = f"op {step.number} inserts {show(first.text)} in front of {show(last.text)}, {twice}"
    fix = None
    value_added = _added(evidence, array, first.ids[-1])
    if value_added and len(first.ids) == len(last.ids) and value_added[0].number - step.number in (0, 1):
        target, value_step = (*effect.path[:-1], index), value_added[0]
        edits: dict[int, list[Json]] = {step.number: []}
        edits[value_step.number] = [value_step.op.raw | raw_op("replace", join(target))]
        fix = Fix(f"If you meant to change its value, replace {short(target)}. {_CONFIRM}", edits)
    return Finding(step.number, message, caused_by=[other[0].number] if other else [], fix=fix)


SPLIT = Rule(
    "split-flag",
    "warning",
    "An op separates a command-line flag from its value.",
    """In a list of arguments, a flag and its value are often two items, as in --port 80. If you insert something
    between them, the program reads it as the flag's value.

    If you remove or replace only one of the two, the other is left behind. jpdebug reports that only if they are
    plainly a pair: the value is a number or the like, or the flag has a name such as --port or --log-level.

    If the flag takes no value, start with a test op on the flag or on the next item. Then nothing is reported.""",
    Example(
        '{"args": ["--port", "80"]}',
        "- {op: add, path: /args/1, value: --tls}",
        quiet="- {op: add, path: /args/2, value: --tls}",
        fixed='{"args": ["--port", "80", "--tls"]}',
    ),
    check_splits,
    guesses=True,
)

REPEATED = Rule(
    "repeated-flag",
    "warning",
    "A command-line flag ends up in a list twice, with different values.",
    """In a list, add inserts a new item and keeps the old one. So if you add a flag that is already there, the program
    gets it twice, and most programs use the last value. To change a flag's value, use replace.

    This is reported if an op inserts a flag in front of the same flag, because the old value then wins. It is also
    reported if two patches each add the same flag. Adding a flag after the original one is the usual way to override
    it, so that is not reported.

    jpdebug also allows a flag that is often given several times, such as --header, and a flag whose value is a file's
    path. If you want any other flag twice, start with a test op on the flag that is already there.""",
    Example(
        '{"args": ["--workers=2"]}',
        "- {op: add, path: /args/0, value: --workers=8}",
        quiet="- {op: replace, path: /args/0, value: --workers=8}",
        fixed='{"args": ["--workers=8"]}',
    ),
    check_repeats,
    guesses=True,
)
