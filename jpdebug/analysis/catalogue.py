"""Every rule, whoever raises its findings."""

from jpdebug.controllers.drift_run import DRIFT_RULES
from jpdebug.model.errors import InputError
from jpdebug.model.words import did_you_mean
from jpdebug.rules.registry import ALL_MODULES, rules_in
from jpdebug.rules.rule import Rule


def all_rules() -> dict[str, Rule]:
    return {rule.name: rule for rule in (*rules_in(ALL_MODULES), *DRIFT_RULES)}


def rule_named(name: str) -> Rule:
    rules = all_rules()
    if name not in rules:
        raise InputError(f"there is no rule {name}; {did_you_mean(name, rules)}")
    return rules[name]
