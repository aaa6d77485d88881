"""The table of rules, and the code that runs them. Each list names modules, and takes every rule in them, in order."""

import re
from functools import cache
from importlib import import_module
from itertools import product

from jpdebug.elements.guards import Guards
from jpdebug.elements.tracker import split_at_node
from jpdebug.engine.draft import identify
from jpdebug.engine.timeline import Timeline
from jpdebug.model import pointer
from jpdebug.model.errors import stop_if_cancelled
from jpdebug.model.finding import Finding, Fix, Wanted
from jpdebug.model.schema import shape_of
from jpdebug.rules.rule import Rule
from jpdebug.rules.support.evidence import Evidence
from jpdebug.rules.support.failed_op import FailedOp, gathered, own_failures
from jpdebug.stages.merge_edit import merge_edit

# The most particular cause comes first, since the first answer is the one given.
DIAGNOSES = (
    "captures.not_replayed",
    "merges.refused",
    "failures.unknown_outcome",
    "failures.shell_quoting",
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
    "failures.failed_test",
    "failures.missing_member",
    "failures.impossible_op",
)
CAUSES = ("failures.first_cause",)
"""Its finding takes the place of the diagnoses of several failures."""
COMPARISONS = ("pitfalls.stale_index", "pitfalls.stale_merge")
"""For a case that has an earlier version, from --was or --since."""
CHECKS = (
    "pitfalls.unexpected_result",
    "pitfalls.index_shift",
    "pitfalls.wiped_value",
    "pitfalls.undone_later",
    "pitfalls.duplicate_name",
    "pitfalls.lost_element",
    "pitfalls.flags",
    "pitfalls.nested_list",
    "pitfalls.remove_by_value",
    "pitfalls.stray_members",
    "pitfalls.last_token",
    "pitfalls.unescaped_slash",
    "pitfalls.lookalike_key",
    "pitfalls.value_type",
    "pitfalls.engine_quirk",
    "pitfalls.patch_form",
    "failures.shell_quoting",
    "failures.unexpanded_template",
    "schema.findings",
)
NOTES = (
    "notes.kubernetes_differs",
    "notes.compaction",
    "notes.insert_or_overwrite",
    "notes.no_effect",
    "notes.overwritten_patch",
    "notes.not_repeatable",
    "notes.old_kubernetes_move",
)
"""Advice on writing one patch. It does not suit a stream of messages, which is meant to overwrite again and again."""
CAPTURE_CHECKS = ("captures.sequence_gap", "captures.snapshot_differs")
MERGE_CHECKS = ("merges.patch_type", "merges.item_key", "merges.replaced_list", "merges.ignored")
LIVE_CHECKS = ("server.subresource", "server.immutable")
"""For a patch of an object that an API server has stored."""
CRD_CHECKS = ("server.restored_default",)
SCHEMALESS_CHECKS = ("failures.near_miss",)
"""For a document that is of no built-in kind."""
STAND_IN_CHECKS = (
    "notes.stand_in",
    "pitfalls.index_shift",
    "pitfalls.undone_later",
    "pitfalls.stray_members",
    "pitfalls.last_token",
    "pitfalls.patch_form",
    "failures.shell_quoting",
    "failures.unexpanded_template",
)
"""The only checks that run on a made-up document, since they judge the ops and not what the document holds."""
STAND_IN_FIXES = ("malformed-op", "pointer-syntax", "unescaped-slash", "patch-form", "shell-quoting", "stray-members")
"""The rules whose fixes only respell an op. Any other fix may hold a made-up value, or count on a made-up length."""
RAISED_ELSEWHERE = ("pitfalls.input_faults",)
"""The findings of these rules are made while the input is read."""
_ALL_CHECKS = CHECKS + NOTES + CAPTURE_CHECKS + MERGE_CHECKS + LIVE_CHECKS + CRD_CHECKS + STAND_IN_CHECKS
ALL_MODULES = tuple(dict.fromkeys(DIAGNOSES + CAUSES + _ALL_CHECKS + RAISED_ELSEWHERE + COMPARISONS))


@cache
def rules_in(modules: tuple[str, ...]) -> tuple[Rule, ...]:
    """Load the rules that these modules define. A patch that applies thus never pays for loading the diagnoses."""
    rules = []
    for name in modules:
        module = import_module(f"jpdebug.rules.{name}")
        rules += [value for value in vars(module).values() if isinstance(value, Rule)]
    return tuple(rules)


def findings(evidence: Evidence, wanted: Wanted) -> list[Finding]:
    """Run the checks that are wanted, and diagnose every failure, whichever rules are wanted."""
    source = evidence.case.source
    modules: tuple[str, ...] = CHECKS + (CAPTURE_CHECKS if source.has_messages else NOTES)
    has_merges = any(stage.type in ("merge", "strategic") for stage in evidence.case.stages)
    if has_merges:
        modules += MERGE_CHECKS
    if evidence.is_kubernetes and evidence.case.changes_live_object:
        modules += LIVE_CHECKS
    if (evidence.is_kubernetes or has_merges) and not shape_of(evidence.original):
        modules += SCHEMALESS_CHECKS
    if evidence.is_kubernetes and evidence.case.schemas:
        modules += CRD_CHECKS
    if source.is_made_up:
        modules = STAND_IN_CHECKS
    found = []
    for rule in rules_in(modules):
        stop_if_cancelled()
        if rule.check and wanted(rule.name, rule.severity) and rule.name not in source.moot_rules:
            found += [(rule, each) for each in rule.check(evidence)]
    found.sort(key=lambda pair: pair[1].op or 0)
    reported = finished(evidence, found) + diagnoses(evidence)
    if len(evidence.timeline.failures) > 1 and not source.controller:
        for rule in rules_in(CAUSES):
            if rule.regroup:
                reported = rule.regroup(evidence, reported)
    return reported


def with_comparisons(found: list[Finding], then: Evidence, now: Evidence, when: str, wanted: Wanted) -> list[Finding]:
    """Add the findings of the rules that compare two runs.

    Knowing what an op used to reach beats any guess, so other fixes for that op give way.
    """
    pairs = []
    for rule in rules_in(COMPARISONS):
        if rule.compare and wanted(rule.name, rule.severity):
            pairs += [(rule, each) for each in rule.compare(then, now, when)]
    stale = {finding.op: finding for finding in finished(now, pairs)}
    fixed = {op for op, finding in stale.items() if finding.fix}
    others = [finding._replace(fix=None) if finding.op in fixed else finding for finding in found]
    return [*others, *stale.values()]


def diagnoses(evidence: Evidence) -> list[Finding]:
    """Explain each op that fails for a cause of its own."""
    found = []
    for failed in own_failures(evidence):
        stop_if_cancelled()
        rule, finding = _first_diagnosis(failed)
        finding = finding._replace(severity=finding.severity or "error")
        if evidence.whole is not evidence.timeline and finding.fix and not finding.fix.is_safe:
            finding = finding._replace(fix=None)  # The cause may be in a message from before these arrived.
        if message := failed.section.stage.message:
            finding = finding.with_sentence(f"So {message.title} is rejected whole.")
            finding = _with_snapshots_named(evidence, finding)
        found += finished(evidence, [(rule, finding)])
    return gathered(evidence, found)


def _with_snapshots_named(evidence: Evidence, finding: Finding) -> Finding:
    """Say so if the last cause is an op that nobody sent."""
    for number in finding.caused_by[-1:]:
        stage = evidence.whole.section_of(number).stage
        if stage.message and stage.is_snapshot:
            return finding.with_sentence(f"Op {number} is a change that the snapshot in {stage.message.title} makes.")
    return finding


def _first_diagnosis(failed: FailedOp) -> tuple[Rule, Finding]:
    for rule in rules_in(DIAGNOSES):
        if rule.diagnose and (finding := rule.diagnose(failed)):
            return rule, finding
    raise AssertionError("the last diagnosis answers for every failure")


def finished(evidence: Evidence, found: list[tuple[Rule, Finding]]) -> list[Finding]:
    """Give findings their rule and place. Drop those that are silenced, and any fix that does not replay."""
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
        if evidence.case.source.is_made_up and rule.name not in STAND_IN_FIXES:
            fix = None
        finding = finding._replace(rule=rule.name, severity=severity, where=where, path=path, fix=fix)
        kept.append(_with_replayed_fix(evidence, finding, fix) if fix and fix.edits else finding)
    return kept


def _with_replayed_fix(evidence: Evidence, finding: Finding, fix: Fix) -> Finding:
    """Keep a finding's fix only if the patch still applies with it."""
    if not evidence.derived.isdisjoint(fix.edits):
        return _carried_to_merge_patch(evidence, finding, fix)
    if fix.replayed:
        return finding
    fix = _guarded(evidence, fix)
    return finding._replace(fix=fix if evidence.replays(fix.edits) else None)


def _carried_to_merge_patch(evidence: Evidence, finding: Finding, fix: Fix) -> Finding:
    """Keep a fix for a merge patch's op if it only changes one key or value of the patch. Otherwise it is advice."""
    timeline, number = evidence.timeline, min(fix.edits)
    stage, _, numbers, _ = timeline.section_of(number)
    if len(fix.edits) == 1 and (change := merge_edit(stage, timeline.ops[number - 1], fix.edits[number])):
        trial = Timeline(timeline.after(numbers.start - 1))
        trial.append(change.made_in(stage))
        return finding._replace(fix=None if trial.failures else fix._replace(replayed=True))
    finding = finding._replace(fix=None)
    return finding if stage.type == "transformer" else finding.with_sentence(fix.advice)


def _has_ignores(evidence: Evidence) -> bool:
    return evidence.has_comments and any(patch.source.mentions("jpdebug:") for patch in evidence.case.patches)


def _ops_ran_together(evidence: Evidence) -> bool:
    """Tell whether a patch has a key twice. Half of it is then out of sight, and a rewrite would lose that half."""
    return any(patch.parsed.duplicates for patch in evidence.case.patches if not patch.site)


def _is_ignored(name: str, comments: str) -> bool:
    lists = re.findall(r"jpdebug:\s*ignore\[([^\]]*)\]", comments)
    return any(name in re.split(r"[\s,]+", names) for names in lists)


def _guarded(evidence: Evidence, fix: Fix) -> Fix:
    """Put a test before each index that the fix itself chose in a shifted array, where it would look stale."""
    [(number, raws), *others] = fix.edits.items()
    step = evidence.timeline.step(number)
    if others or step is None or not evidence.resizes or evidence.case.source.is_made_up:
        return fix
    written = re.findall(r"\d+", f"{step.op.text('path')} {step.op.text('from')}")
    guards = Guards(evidence.timeline.section_of(number).dialect)
    tests = []
    for op, member in product(map(step.op.rewritten, raws), ("path", "from")):
        tokens, _ = split_at_node(op, member)
        if not any(token.isdigit() and token not in written for token in tokens):
            continue
        document = evidence.before(step)
        path, _ = pointer.reach(document, tokens)
        for depth, (key, element) in enumerate(zip(path, identify(document, path), strict=True), 1):
            if key != element and str(key) not in written:
                tests.append(guards.of_element(path[:depth], document, path[depth:]))
    new = [test for test in tests if test and test not in raws]
    return fix._replace(edits={number: [*new, *raws]}) if new else fix
