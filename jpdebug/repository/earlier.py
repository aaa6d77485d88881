"""The inputs as they used to be, for --was and --since."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from jpdebug.case.case import Case, Earlier
from jpdebug.case.request import Choice, Loaded, Request
from jpdebug.case.tree import is_kustomization
from jpdebug.model.errors import InputError, NotExamined
from jpdebug.model.finding import Finding
from jpdebug.model.objects import is_kubernetes_object
from jpdebug.model.values import Json, at, type_name
from jpdebug.model.words import listing
from jpdebug.repository.builder import load_folders
from jpdebug.repository.deployment import Deployment
from jpdebug.repository.gitops import deployments_built_by, same_among
from jpdebug.repository.moves import follow_moves
from jpdebug.repository.revision import Revision

Load = Callable[[Request], Loaded]


def with_earlier(now: Loaded, request: Request, load: Load) -> Loaded:
    """Give each case the one that it used to be, for --was or --since."""
    plain = request._replace(was=None, since=None, patch_at=None)
    if request.was and request.since:
        raise InputError("give either --was or --since")
    if request.was and (len(request.inputs) + len(request.patch) < 2 or _is_folder(request.inputs[0])):
        raise InputError("--was is for DOC PATCH; for a kustomization, give --since REV")
    if request.was:
        when, then = f"in {request.was}", load(plain._replace(inputs=[request.was, *request.inputs[1:]]))
    else:
        when, then = f"at {request.since}", _at_revision(request.since or "", plain, now, load)
    counterparts = paired_choices(now.choices, then.choices)

    def opened(choice: Choice) -> Case:
        counterpart = counterparts.get(choice.place)
        if counterpart is None:
            return choice.open()
        case, old = choice.open(), counterpart.open()
        if request.was and _sort_of(case.document) != _sort_of(old.document):
            raise InputError(f"--was needs an earlier copy of {request.inputs[0]}, and {request.was} is another kind")
        return case._replace(earlier=Earlier(old, when))

    if request.was and not counterparts:
        raise InputError(f"{request.was} holds none of the objects of {request.inputs[0]}")
    stopped = list(_stopped_targets(now, then, counterparts, when))
    reported = {finding.where for finding in stopped}
    return now._replace(
        choices=[choice._replace(open=partial(opened, choice)) for choice in now.choices],
        findings=[*(f for f in now.findings if f.rule != "empty-target" or f.where not in reported), *stopped],
        not_examined=[*now.not_examined, *((f"{what} {when}", why) for what, why in then.not_examined)],
        earlier_findings=then.findings,
    )


def _sort_of(document: Json) -> object:
    return type_name(document), at(document, "kind") if is_kubernetes_object(document) else None


def _is_folder(name: object) -> bool:
    return os.path.isdir(str(name)) or is_kustomization(str(name))


def _at_revision(revision: str, request: Request, now: Loaded, load: Load) -> Loaded:
    """Load the inputs as a revision has them. What did not exist then is left out, so all its findings are new."""
    names = [str(name) for name in request.inputs]
    if "-" in names:
        raise InputError("--since cannot tell what stdin was; give --was")
    is_relative = not any(map(os.path.isabs, names))
    with Revision(revision, names[0], names_relative=is_relative, offline=request.offline) as tree:
        paths = {name: os.path.abspath(name) for name in names}
        then = Loaded([])
        is_needed = now.findings or any(choice.holds for choice in now.choices) or _has_targets(now)
        try:
            if request.deployment:
                if is_needed and tree.is_file(paths[names[0]]):
                    with suppress(NotExamined):  # It was not deployed from here then.
                        then = load(request._replace(tree=tree, select=None))
            elif _is_folder(names[0]):
                folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in paths.values()]
                if is_needed:
                    follow_moves(folders, tree, request)
                there = [name for name, path in paths.items() if tree.is_file(path) or tree.kustomization_in(path)]
                if there and is_needed:
                    then = load(request._replace(inputs=there, tree=tree, select=None, expect=None))
            elif all(map(tree.is_file, paths.values())):
                then = load(request._replace(inputs=[tree.source(path) for path in paths.values()], tree=tree))
        except InputError as error:
            then = Loaded([], not_examined=[(listing(names), str(error))])
    if tree.gaps:
        return Loaded([], not_examined=[(listing(names), tree.gaps[0])])
    return then


def build_at(revision: str, request: Request, load: Load) -> Loaded | None:
    """Build a request's one folder or deployment as a revision has it. Return None if it was not there then."""
    name = near = str(request.inputs[0])
    while not os.path.exists(near):  # It may have been deleted since.
        near = os.path.dirname(near) or "."
    with Revision(revision, near, names_relative=not os.path.isabs(name), offline=request.offline) as tree:
        plain = request._replace(tree=tree, since=None, was=None, select=None, patch_at=None, expect=None)
        try:
            return _built_in(tree, request.deployment or name, plain, load)
        finally:
            if tree.gaps:
                raise NotExamined(tree.gaps[0])


def _built_in(tree: Revision, what: object, request: Request, load: Load) -> Loaded | None:
    if not isinstance(what, Deployment):
        folder = str(what)
        if is_kustomization(folder):
            folder = os.path.dirname(folder) or "."
        return load_folders([folder], request) if tree.kustomization_in(os.path.abspath(folder)) else None
    path = os.path.abspath(what.file)
    if not tree.is_file(path):
        return None
    deployments = tree.deployments_in(path)
    if what.parent and what.is_current(tree):
        deployments = [what]
    elif what.parent:
        parent = _built_in(tree, what.parent, request, load) or Loaded([])
        if any(build.fails for build in parent.builds):
            raise NotExamined("the build that deploys it fails")
        deployments = deployments_built_by(parent)
    try:
        what = same_among(deployments, what)
    except NotExamined:
        return None
    loaded = load(request._replace(inputs=[what.file], deployment=what))
    return None if any(finding.variant == "missing-path" for finding in loaded.findings) else loaded


def _has_targets(loaded: Loaded) -> bool:
    return any(build.selections() for build in loaded.builds)


def paired_choices(now: Sequence[Choice], then: Sequence[Choice]) -> dict[object, Choice]:
    """Pair each object with its earlier self: by name, by a former name in the build, or as the last of its kind."""
    keys: list[Callable[[Choice], object]] = [
        lambda choice: frozenset(name for name in choice.aliases if not name.isdigit()),
        lambda choice: choice.object,
        lambda choice: min(choice.former_names(), key=lambda name: (len(name), name), default=None),
        lambda choice: min((name for name in choice.aliases if "/" in name), key=len, default="").partition("/")[0],
    ]
    counterparts: dict[object, Choice] = {}
    for key in keys:
        groups: dict[object, tuple[list[Choice], list[Choice]]] = {}
        for side, choices in enumerate((now, then)):
            for choice in choices:
                groups.setdefault((choice.overlay, choice.patch_at, key(choice)), ([], []))[side].append(choice)
        counterparts |= {new[0].place: old[0] for new, old in groups.values() if len(new) == len(old) == 1}
        taken = {counterpart.place for counterpart in counterparts.values()}
        now, then = [c for c in now if c.place not in counterparts], [c for c in then if c.place not in taken]
        if not (now and then):
            break
    return counterparts


def _stopped_targets(now: Loaded, then: Loaded, counterparts: dict[object, Choice], when: str) -> Iterator[Finding]:
    """Report the targets that have lost objects. One that is gone is no loss to a target that still selects another."""
    before = {each.key: each.places for build in then.builds for each in build.selections()}
    empty = {finding.where: finding for finding in now.findings if finding.rule == "empty-target"}
    present = {counterpart.place: place for place, counterpart in counterparts.items()}
    for key, where, places in (each for build in now.builds for each in build.selections()):
        lost = [old for old in before.get(key, ()) if not places or (old in present and present[old] not in places)]
        if lost:
            known = empty.get(where)
            rest = f"Now {known.message}" if known else "It no longer does."
            message = f"this patch's target selected {listing(old[1] for old in lost)} {when}. {rest}"
            fix = known.fix if known else None
            yield Finding(
                None, message, where=where, rule="empty-target", severity="warning", fix=fix, variant="stopped"
            )
