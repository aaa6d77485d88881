"""Every rule, and running them."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from importlib import import_module

from jpdebug.elements.guards import Guards
from jpdebug.engine.draft import identify
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.errors import stop_if_cancelled
from jpdebug.model.finding import Finding, Fix, Severity
from jpdebug.rules import schema
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence

# The most particular cause comes first, since the first answer is the one given.
DIAGNOSES = (
    "captures.not_replayed",
    "merges.refused",
    "failures.unknown_outcome",
    "failures.shell_quoting",
    "failures.merge_patch",
    "failures.malformed_op",
    "failures.unexpanded_template",
    "pitfalls.engine_quirk",
    "pitfalls.unescaped_slash",
    "failures.pointer_syntax",
    "failures.selector_in_path",
    "failures.dash_misuse",
    "failures.index_order",
    "pitfalls.index_shift",
    "failures.gone_earlier",
    "failures.index_out_of_range",
    "failures.near_miss",
    "failures.path_into_string",
    "failures.test_for_existence",
    "failures.test_failed",
    "failures.missing_parent",
    "failures.missing_target",
    "failures.impossible_op",
)
CHECKS = (
    "pitfalls.unexpected_result",
    "pitfalls.index_shift",
    "pitfalls.add_overwrites",
    "pitfalls.replace_wipes",
    "pitfalls.dropped_members",
    "pitfalls.undone_later",
    "pitfalls.duplicate_name",
    "pitfalls.nested_list",
    "pitfalls.remove_by_value",
    "pitfalls.stray_members",
    "pitfalls.dash_key",
    "pitfalls.index_as_key",
    "pitfalls.root_slash",
    "pitfalls.unescaped_slash",
    "pitfalls.path_as_key",
    "pitfalls.key_case",
    "pitfalls.yaml_scalar",
    "pitfalls.type_change",
    "pitfalls.engine_quirk",
    "pitfalls.patch_form",
    "failures.shell_quoting",
    "failures.unexpanded_template",
    *schema.CHECKS,
    "notes.kubernetes_differs",
    "notes.compaction",
    "notes.insert_or_overwrite",
    "notes.no_effect",
    "notes.not_repeatable",
    "notes.old_kubernetes_move",
)
MERGE_CHECKS = (
    "merges.patch_type",
    "merges.added_item",
    "merges.missing_key",
    "merges.replaced_list",
    "merges.ignored",
)
"""Loaded only for a case with a merge patch."""
CAPTURE_CHECKS = (
    *(c for c in CHECKS if not c.startswith("notes.")),
    "captures.sequence_gap",
    "captures.snapshot_differs",
)
"""The notes are advice on writing one patch. Overwriting, again and again, is what a stream is for."""
FROM_READERS = ("pitfalls.build_fails", "pitfalls.duplicate_key", "pitfalls.empty_target", "pitfalls.not_delivered")
"""Rules that only explain: their findings are made while the input is read."""

FROM_COMPARING = ("pitfalls.stale_index", "pitfalls.stale_merge")
"""Likewise, but made by comparing two runs."""

Wanted = Callable[[str, Severity], bool]
"""Whether to run a rule, by its name and its usual severity."""


def rules_in(modules: Collection[str]) -> Iterator[Rule]:
    """Rules load as they are needed, so a patch that applies never pays for the diagnoses."""
    return map(_rule_in, modules)


@cache
def _rule_in(module: str) -> Rule:
    rule: Rule = import_module(f"jpdebug.rules.{module}").RULE
    return rule


def findings(evidence: Evidence, wanted: Wanted) -> list[Finding]:
    """A failure is reported whichever rules are wanted."""
    found = []
    has_merges = any(stage.type in ("merge", "strategic") for stage in evidence.case.stages)
    for rule in rules_in((CAPTURE_CHECKS if evidence.case.source.has_messages else CHECKS) + MERGE_CHECKS * has_merges):
        stop_if_cancelled()
        if rule.check and wanted(rule.name, rule.severity) and rule.name not in evidence.case.source.moot_rules:
            found += [(rule, each) for each in rule.check(evidence)]
    found.sort(key=lambda pair: pair[1].op or 0)
    return finished(evidence, found) + diagnoses(evidence)


def diagnoses(evidence: Evidence) -> list[Finding]:
    """Why each op fails that does so for a cause of its own."""
    if not evidence.timeline.failures:
        return []
    from jpdebug.rules.support.failed_op import gathered, own_failures

    found, rules = [], list(rules_in(DIAGNOSES))
    for failed in own_failures(evidence):
        stop_if_cancelled()
        rule, finding = next((rule, answer) for rule in rules if rule.diagnose and (answer := rule.diagnose(failed)))
        finding = finding._replace(severity=finding.severity or "error")
        if message := evidence.timeline.section_of(failed.step.number).stage.message:
            finding = finding.with_sentence(f"So {message.title} is rejected whole.")
        found += finished(evidence, [(rule, finding)])
    return gathered(found)


def finished(evidence: Evidence, found: list[tuple[Rule, Finding]]) -> list[Finding]:
    """With their rules and places, less those that are silenced, and with only the fixes that replay."""
    ops, kept = evidence.timeline.ops, []
    has_ignores, ops_ran_together = evidence.once(_has_ignores), evidence.once(_ops_ran_together)
    for rule, finding in found:
        severity = finding.severity or rule.severity
        if severity == "warning" and rule.guesses and evidence.is_as_expected:
            continue
        where, path = finding.where, finding.path
        if finding.op:
            where = ops[finding.op - 1]
            path = path or where.text("path")
            if has_ignores and severity != "error" and _is_ignored(rule.name, where.comments):
                continue
        fix = None if ops_ran_together else finding.fix
        finding = finding._replace(rule=rule.name, severity=severity, where=where, path=path, fix=fix)
        kept.append(_with_replayed_fix(evidence, finding, fix) if fix and fix.edits else finding)
    return kept


def _with_replayed_fix(evidence: Evidence, finding: Finding, fix: Fix) -> Finding:
    """Keep a finding's fix only if the patch still applies with it."""
    if not evidence.derived.isdisjoint(fix.edits):
        return _carried_to_merge_patch(evidence, finding, fix)
    if fix.replayed:
        return finding
    fix = pinned(evidence, fix)
    return finding._replace(fix=fix if evidence.replays(fix.edits) else None)


def _carried_to_merge_patch(evidence: Evidence, finding: Finding, fix: Fix) -> Finding:
    """Keep a fix for a merge patch's op if it only changes one key or value of the patch. Otherwise it is advice."""
    from jpdebug.stages.merge_origin import rewording

    timeline, number = evidence.timeline, min(fix.edits)
    stage, _, numbers, _ = timeline.section_of(number)
    if len(fix.edits) == 1 and (change := rewording(stage, timeline.ops[number - 1], fix.edits[number])):
        trial = Timeline(timeline.after(numbers.start - 1))
        trial.append(change.made_in(stage))
        return finding._replace(fix=None if trial.failures else fix._replace(replayed=True))
    finding = finding._replace(fix=None)
    return finding if stage.type == "transformer" else finding.with_sentence(fix.advice)


def _has_ignores(evidence: Evidence) -> bool:
    return evidence.has_comments and any(patch.source.mentions("jpdebug:") for patch in evidence.case.patches)


def _ops_ran_together(evidence: Evidence) -> bool:
    """A key given twice means that half of the patch is out of sight, and a rewrite would lose it."""
    return any(patch.parsed.duplicates for patch in evidence.case.patches if not patch.site)


def _is_ignored(name: str, comments: str) -> bool:
    lists = re.findall(r"jpdebug:\s*ignore\[([^\]]*)\]", comments)
    return any(name in re.split(r"[\s,]+", names) for names in lists)


def pinned(evidence: Evidence, fix: Fix) -> Fix:
    """With a test before any index that the fix itself chose in a shifted array, where it would look stale."""
    [(number, raws), *others] = fix.edits.items()
    step = evidence.timeline.step(number)
    if others or step is None or not evidence.resizes:
        return fix
    written = re.findall(r"\d+", f"{step.op.text('path')} {step.op.text('from')}")
    guards, tests = Guards(evidence.timeline.section_of(number).dialect), []
    for op in map(step.op.rewritten, raws):
        for member in ("path", "from"):
            tokens = pointer.split(op.text(member) or "")
            tokens = tokens[:-1] if member == "path" and op.text("op") in ("add", "move", "copy") else tokens
            if any(token.isdigit() and token not in written for token in tokens):
                path, _ = pointer.reach(document := evidence.before(step), tokens)
                for depth, (key, element) in enumerate(zip(path, identify(document, path), strict=True), 1):
                    if key != element and str(key) not in written:
                        tests.append(guards.of_element(path[:depth], document, path[depth:]))
    new = [test for test in tests if test and test not in raws]
    return fix._replace(edits={number: [*new, *raws]}) if new else fix
