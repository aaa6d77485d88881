"""The table of the controllers that --via names. Each module is imported only when it is asked for."""

from collections.abc import Collection, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from jpdebug.model.errors import InputError
from jpdebug.model.words import did_you_mean

if TYPE_CHECKING:
    from jpdebug.case.case import Case
    from jpdebug.controllers.addon_operator import Compactor
    from jpdebug.controllers.controller_run import ControllerRun
    from jpdebug.controllers.drift import Reconciler
    from jpdebug.rules.rule import Rule

COMPACTORS = ("addon-operator", "addon-operator-2020")
RECONCILERS = {
    "helm-operator": "helm_operator",
    "helm-operator-0.16": "helm_operator",
    "java-operator-sdk": "java_operator_sdk",
    "java-operator-sdk-4.5": "java_operator_sdk",
    "redpanda-operator": "redpanda_operator",
    "redpanda-operator-2024": "redpanda_operator",
}


def compactor(name: str) -> "Compactor":
    """Return the named controller, which must be one that stores patches."""
    if name in RECONCILERS:
        raise InputError(f"{name} compares two objects: use jpdebug drift DESIRED ACTUAL --via {name}")
    if name not in COMPACTORS:
        raise InputError(f"there is no controller {name}; {did_you_mean(name, COMPACTORS)}")
    from jpdebug.controllers.addon_operator import VERSIONS

    return VERSIONS[name]


def reconciler(name: str | None) -> "Reconciler":
    """Return the named controller, which must be one that compares objects. None gives the plain comparison."""
    if name in COMPACTORS:
        raise InputError(f"{name} stores patches: use jpdebug check DOC PATCH --via {name}")
    if name is None:
        from jpdebug.controllers.drift import PLAIN

        return PLAIN
    if name not in RECONCILERS:
        raise InputError(f"there is no controller {name}; {did_you_mean(name, RECONCILERS)}")
    found: Reconciler = import_module(f"jpdebug.controllers.{RECONCILERS[name]}").VERSIONS[name]
    return found


def controller_run(case: "Case", skipped: Collection[int]) -> "ControllerRun":
    """Run the case through its controller."""
    if case.source.drift:
        from jpdebug.controllers.drift_run import Drifted

        return Drifted(reconciler(case.source.controller), case, case.source.drift, skipped)
    from jpdebug.controllers.addon_operator import Stored

    return Stored(compactor(case.source.controller or ""), case, skipped)


def controller_rules() -> "Sequence[Rule]":
    """List the rules that only a controller raises."""
    from jpdebug.controllers.drift_run import DRIFT_RULES

    return DRIFT_RULES
