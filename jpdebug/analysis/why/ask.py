"""Answering `why`: choosing the objects to search, and putting a question to their runs."""

from collections.abc import Iterator, Sequence
from itertools import islice

from jpdebug.analysis.history import Anchor, identities
from jpdebug.analysis.run import Run, result_of, run_to_show
from jpdebug.analysis.why import attempts
from jpdebug.analysis.why.explanation import Answer, Attempt, Explanation
from jpdebug.analysis.why.query import Match, Query, names_of, readings, trail_to
from jpdebug.analysis.why.stories import NodeStory, Stories, original_write
from jpdebug.case.request import Choice, Loaded, Unapplied, only
from jpdebug.elements.keys import name_key
from jpdebug.engine.draft import find, identify
from jpdebug.model import pointer
from jpdebug.model.errors import InputError, stop_if_cancelled
from jpdebug.model.values import ABSENT, Hidden, Json, at, equal, walk

_MOST_NODES_FOR_NAMES = 20_000
_MOST_MISSED_REMOVALS = 20


def ask_inputs(text: str, inputs: Sequence[Loaded], *, show_secrets: bool) -> Explanation:
    """Explain WHAT in all that was loaded."""
    runs = [run_to_show(choice.open(), show_secrets) for loaded in inputs for choice in choices_to_search(loaded)]
    explanation = ask(text, runs, idle_patches(inputs, show_secrets=show_secrets))
    if not explanation.holds:  # The write may have reached an object that --select leaves out.
        unselected = [choice for loaded in inputs for choice in _unselected_choices(loaded)]
        others = [run_to_show(choice.open(), show_secrets) for choice in unselected]
        explanation = _with_other_objects(explanation, others)
    return explanation._replace(
        problems=[finding for loaded in inputs for finding in loaded.findings if finding.severity == "error"],
        not_examined=[each for loaded in inputs for each in loaded.not_examined],
    )


def choices_to_search(loaded: Loaded) -> Sequence[Choice]:
    """List every object, patched or not. If nothing says which object a patch is for, the user must choose."""
    choices = loaded.choices
    if loaded.is_whole or loaded.builds or len(choices) < 2:
        return choices
    if not any(choice.patch_at for choice in choices) and choices[0].open().source.has_messages:
        return choices
    return [only(choices)]


def _unselected_choices(loaded: Loaded) -> list[Choice]:
    """List the patched objects of the builds that --select leaves out."""
    chosen = {choice.place for choice in loaded.choices}
    every = [choice for build in loaded.builds for choice in build.choices()]
    return [choice for choice in every if choice.holds and choice.place not in chosen]


def idle_patches(inputs: Sequence[Loaded], *, show_secrets: bool) -> list[Unapplied]:
    """List the patches and manifests of the inputs' builds that are on no object's timeline."""
    unapplied = next((loaded.unapplied for loaded in inputs if loaded.unapplied), None)
    found = unapplied([build for loaded in inputs for build in loaded.builds]) if unapplied else []
    return [each._replace(may_hold_secrets=False) for each in found] if show_secrets else found


def ask(text: str, runs: Sequence[Run], unapplied: Sequence[Unapplied] = ()) -> Explanation:
    """Explain WHAT in some masked runs. The most exact reading of it that finds anything is the one that counts."""
    if not text:
        raise InputError("say what to explain: a key, a name, a value or a path, such as replicas=3")
    for run in runs:
        run.case.source.need_document("why")
    tried = []
    for question in readings(text):
        tried.append(_explain(question, runs, unapplied))
        if tried[-1].answers or tried[-1].attempts:
            return _with_strays(tried[-1])
    exact = [each for each in tried if not each.question.is_partial]
    explanation = _with_strays(exact[-1])
    if explanation.attempts:
        return explanation
    return explanation._replace(nearest=_nearest_names(explanation.question, runs))


def ask_about(run: Run, anchor: Anchor) -> Explanation:
    """Explain one node. On a name-and-value item, or on its name, tell the story of its value."""
    timeline = run.timeline
    document = timeline.after(min(anchor.step, timeline.applied))
    path, _ = find(document, anchor.identity)
    is_in_item = len(path) > 1 and Match(trail_to(document, path[:-1])).inner
    if is_in_item and path[-1] in ("value", name_key(at(document, *path[:-1]))):
        path = path[:-1]
    if not path:
        raise InputError("this is the whole document; choose a node inside it")
    match = Match(trail_to(document, path))
    last = identities(timeline, Anchor(anchor.step, identify(document, path)))[-1]
    final = timeline.after(timeline.applied)
    final_path, node = find(final, last)
    # A list that was written anew reuses its ids, so the names must agree too.
    now = Match(trail_to(final, final_path))
    is_same_node = now.names == match.names or last != anchor.identity[: len(last)]
    if node is not ABSENT and is_same_node:
        tokens = list(final_path)
    else:
        named = zip(match.trail, match.names, strict=True)
        tokens = [name if name and not name.isdigit() else key for (key, _), name in named]
    if any(isinstance(token, Hidden) for token in tokens):
        raise InputError("this key may be a part of a Secret, so it is not searched for")
    return _explain(Query(pointer.join(tokens)), [run], ())


def _explain(question: Query, runs: Sequence[Run], unapplied: Sequence[Unapplied]) -> Explanation:
    answers: list[Answer] = []
    found: list[Attempt] = []
    for case, run in enumerate(runs):
        stop_if_cancelled()
        own_answers, own_attempts = _explain_run(question, case, run)
        answers += own_answers
        found += own_attempts
    for answer in answers[:_MOST_MISSED_REMOVALS]:
        if question.expected is None or (answer.is_expected and attempts.names_an_item(answer.match)):
            found += attempts.missed_removals(answer, runs[answer.case])
    for each in unapplied:
        found += attempts.unapplied_writes(question, each)
    return Explanation(question, runs, answers, found)


def _explain_run(question: Query, case: int, run: Run) -> tuple[list[Answer], list[Attempt]]:
    has_result = result_of(run) is not ABSENT
    final = result_of(run) if has_result else run.timeline.after(run.timeline.applied)
    matches = {identify(final, match.path): match for match in question.matches_in(final)}
    stories = Stories(question, run, matches)
    answers: list[Answer] = []
    found: list[Attempt] = []
    matched: set[NodeStory] = set()
    for identity, match in matches.items():
        story = stories.living.get(identity)
        if story is None:
            story = NodeStory(match, identity)
            story.seen = run.timeline.applied
            story.writes.append(original_write(question, run, match, identity))
        matched.add(story)
        if not has_result or len(story.writes) > 1:
            found += attempts.lost_writes(case, run, story, is_answer=has_result)
        if has_result:
            is_known = not run.controller or equal(find(run.timeline.result, identity)[1], match.node)
            writes = story.writes if is_known else []
            answers.append(Answer(case, match, identity, writes, story.removals, question.is_met_by(match)))
    for story in stories.all:
        if story.was_asked and story not in matched:
            found += attempts.lost_writes(case, run, story, is_answer=False)
    found += attempts.silent_merges(question, case, run, stories.all)
    found += attempts.idle_ops(question, case, run)
    return answers, found


def _with_strays(explanation: Explanation) -> Explanation:
    """Add the writes that missed. Where the result is as expected, only those in other letters are of interest."""
    found, holds = list(explanation.attempts), explanation.holds
    for case, run in enumerate(explanation.runs):
        found += attempts.stray_writes(explanation.question, case, run, only_other_case=holds)
    return explanation._replace(attempts=found)


def _with_other_objects(explanation: Explanation, others: Sequence[Run]) -> Explanation:
    """Add the patches that put WHAT into other objects, and not into those that were asked about."""
    found, first = list(explanation.attempts), len(explanation.runs)
    known = {attempt.where for attempt in found}
    for answer in _explain(explanation.question, others, ()).answers:
        run, write = others[answer.case], answer.set_by
        if not answer.is_expected or not write or not write.op:
            continue
        where = write.location(run)
        if where not in known:
            attempt = Attempt("elsewhere", where, first + answer.case, write.op, write.value)
            found.append(attempt._replace(variant="other-object"))
    nearest = () if found else explanation.nearest
    return explanation._replace(runs=[*explanation.runs, *others], attempts=found, nearest=nearest)


def _nearest_names(question: Query, runs: Sequence[Run]) -> list[str]:
    from difflib import get_close_matches

    documents = [run.timeline.original if result_of(run) is ABSENT else result_of(run) for run in runs]
    known = {each.lower(): each for each in islice(_names_in(documents), _MOST_NODES_FOR_NAMES)}
    words = question.name, question.last_part
    close = [known[each] for word in words for each in get_close_matches(word.lower(), known, cutoff=0.7)]
    return list(dict.fromkeys(close))[:3]


def _names_in(documents: Json) -> Iterator[str]:
    for path, node in walk(documents):
        if path and type(path[-1]) is str:
            yield path[-1]
        elif len(path) > 1 and isinstance(path[-1], int):
            yield from (name for name in islice(names_of(node), 1) if len(name) < 80)
