"""Every rule, whoever raises its findings."""

import re

from jpdebug.controllers.registry import controller_rules
from jpdebug.model.errors import InputError
from jpdebug.model.words import closest, did_you_mean
from jpdebug.rules.registry import ALL_MODULES, rules_in
from jpdebug.rules.rule import Rule


def all_rules() -> dict[str, Rule]:
    return {rule.name: rule for rule in (*rules_in(ALL_MODULES), *controller_rules())}


def is_meant_as_rule(text: str) -> bool:
    """Tell whether a text is a rule's name, perhaps mistyped, rather than an error message."""
    if re.fullmatch(r"[a-z][a-z-]{0,29}", text):
        return True
    return len(text) <= 30 and closest(text.lower(), all_rules(), cutoff=0.85) is not None


def rule_named(name: str) -> Rule:
    rules = all_rules()
    if name not in rules:
        raise InputError(f"there is no rule {name}; {did_you_mean(name, rules)}")
    return rules[name]
