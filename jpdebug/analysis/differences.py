"""How two builds differ, and which line makes each difference."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from jpdebug.analysis.changes import Change, ChangeKind, changes_between, has_version_of, named_path, remover
from jpdebug.analysis.history import origins
from jpdebug.analysis.run import Run, masked_run
from jpdebug.analysis.transformer_inputs import is_source_field, settings_at, source_object, sources_in
from jpdebug.analysis.why.places import NOWHERE, op_location, original_location
from jpdebug.case.request import Choice, Loaded
from jpdebug.case.secrets import masked
from jpdebug.elements.keys import label
from jpdebug.elements.tracker import is_within
from jpdebug.engine.draft import as_original, identify
from jpdebug.model import pointer
from jpdebug.model.errors import NotExamined
from jpdebug.model.operation import Location
from jpdebug.model.values import ABSENT, CONTAINERS, Json, Path, at, equal
from jpdebug.repository.earlier import paired_choices
from jpdebug.rules.pitfalls import stale_index
from jpdebug.rules.support.evidence import Evidence
from jpdebug.stages.observed import Observed

_RENAMING = ("namePrefix", "nameSuffix", "finishing")
_MECHANICAL = ("namePrefix", "nameSuffix", "namespace", "labels", "commonLabels", "commonAnnotations")
_NAME = ("metadata", "name")


class Difference(NamedTuple):
    """One way in which two builds differ. It is plain data, and its Secrets are masked."""

    case: str
    """KIND/NAME, as the new build has it. The namespace comes first where two objects share that."""
    kind: ChangeKind
    path: str
    """A pointer into the new object, or into the old one for a removal. It is empty for a whole object."""
    name: str
    """The path with names in place of indexes. It is empty for a whole object."""
    old: Json = ABSENT
    new: Json = ABSENT
    file: str | None = None
    line: int | None = None
    """What set the new value or removed the old. A line that was deleted from a file leaves only the file."""
    op: int = 0
    """The step in the new run, or 0."""
    note: str = ""
    folders: Sequence[str] = ()
    """The builds that differ in this way. The caller fills it in."""
    is_mechanical: bool = False
    """It only follows from a namespace, a label, an affix or a name hash."""
    build: Literal["new", "gone", "kept"] = "kept"
    """Whether the whole build came or went. The caller fills it in."""

    @property
    def is_loss(self) -> bool:
        """Tell whether the node is gone, or all that it held is."""
        if self.kind == "edited":
            return isinstance(self.old, CONTAINERS) and bool(self.old)
        return self.kind == "lost"


def differences(old: Loaded, new: Loaded, *, show_secrets: bool = False) -> list[Difference]:
    """List how two builds differ, with losses first. A build that fails has no objects to compare, and is refused."""
    if any(build.fails for build in (*old.builds, *new.builds)):
        raise NotExamined("a build that fails cannot be compared")

    def run(choice: Choice) -> Run:
        return Run(choice.open()) if show_secrets else masked_run(choice.open())

    found: list[Difference] = []
    pairs = list(_paired(old, new))
    renames = {_own_name(then): _own_name(now) for then, now in pairs if then and now}
    for then, now in pairs:
        if then and then.output and now and now.output:
            if then.output() != now.output():
                found += _Comparison(_name(now), run(then), run(now), old, new, run).differences(renames)
        elif then and then.output:
            found.append(_lost_object(_name(then), run(then), run(now) if now else None))
        elif now and now.output:
            made = run(now)
            where = made.case.source.location(()) or NOWHERE
            found.append(Difference(_name(now), "new", "", "", ABSENT, masked(made.result), *where))
    return sorted(_with_references(found), key=lambda each: (not each.is_loss, each.is_mechanical, each.kind != "new"))


def _name(choice: Choice) -> str:
    return next((name for name in choice.aliases if not name.isdigit()), choice.object)


def _own_name(choice: Choice) -> str:
    return _name(choice).rpartition("/")[2]


def _with_references(found: list[Difference]) -> Iterator[Difference]:
    """Give each reference that kustomize has mended the line that renames its object."""
    renamed = [each for each in found if each.path == pointer.join(_NAME)]
    for each in found:
        places = set()
        if each.is_mechanical and not each.file:
            places = {(other.file, other.line) for other in renamed if (other.old, other.new) == (each.old, each.new)}
        file, line = places.pop() if len(places) == 1 else (each.file, each.line)
        yield each._replace(file=file, line=line)


def _paired(old: Loaded, new: Loaded) -> Iterator[tuple[Choice | None, Choice | None]]:
    """Yield each object with its other self, or with None."""
    then, now = old.choices, new.choices
    if len(old.builds) == len(new.builds) == 1:  # They may be two overlays.
        then, now = ([choice._replace(overlay="") for choice in side] for side in (then, now))
    found = paired_choices(now, then)
    pairs = {each.place: found[each.place] for each in now if _share_origin(found.get(each.place), each)}
    taken = {each.place for each in pairs.values()}
    left = {each.place: each for each in then if each.place not in taken}
    # A base that is used twice gives two objects one first name. A name from later in the build tells them apart.
    holders: dict[object, tuple[list[Choice], list[Choice]]] = {}
    arrivals = [each for each in now if each.place not in pairs]
    for side, choices in enumerate((list(left.values()), arrivals) if left and arrivals else ()):
        for each in choices:
            for name in sorted(each.former_names()):
                holders.setdefault((each.overlay, name), ([], []))[side].append(each)
    for olds, news in holders.values():
        if len(olds) == len(news) == 1 and olds[0].place in left and news[0].place not in pairs:
            pairs[news[0].place] = left.pop(olds[0].place)
    yield from ((pairs.get(each.place), each) for each in now)
    yield from ((each, None) for each in left.values())


def _share_origin(old: Choice | None, new: Choice) -> bool:
    """Tell whether two objects ever had one name, or are written at one place. Having one kind is not enough."""
    if old is None:
        return False
    if any(name in old.aliases for name in new.aliases if not name.isdigit()):
        return True
    if set(old.former_names()) & set(new.former_names()):
        return True
    where = old.open().source.location(())
    return where is not None and where == new.open().source.location(())


def _lost_object(name: str, then: Run, now: Run | None) -> Difference:
    lost = Difference(name, "lost", "", "", masked(then.result))
    if now and now.timeline.result is None:  # A patch deletes it.
        number = len(now.timeline.steps)
        file, line = op_location(now, number)
        return lost._replace(file=file, line=line, op=number)
    return lost._replace(note=_came_from("it", then.case.source.location(()) or NOWHERE))


def _came_from(subject: str, where: Location) -> str:
    return f"In the old build, {subject} came from {_place(where)}." if where.file else ""


def _place(where: Location) -> str:
    return f"{where.file}:{where.line}" if where.line else f"{where.file}"


class _Cause(NamedTuple):
    """What made a node as one run has it."""

    op: int = 0
    where: Location = NOWHERE
    transformer: str = ""
    value: Json = ABSENT


class _Comparison:
    """One object in two builds."""

    def __init__(self, name: str, then: Run, now: Run, old: Loaded, new: Loaded, run: Callable[[Choice], Run]) -> None:
        self._name, self._then, self._now = name, then, now
        self._old, self._new, self._run = old, new, run

    def differences(self, renames: Mapping[str, str]) -> Iterator[Difference]:
        then, now = self._then.result, self._now.result
        if then is ABSENT or now is ABSENT:
            raise NotExamined(f"kustomize builds {self._name}, but jpdebug cannot follow its steps")
        return map(self._difference, changes_between(as_original(then), as_original(now), renames))

    def _causes(self, change: Change) -> tuple[_Cause, _Cause]:
        """Return what made a node in the old build, and in the new."""
        before, after = _causes(self._then, change.undone), _causes(self._now, change)
        old, new = before[0], after[0]
        if change.kind == "edited":
            # An entry of images: that is the same in both builds has only passed on what already differed.
            while len(before) > 1 and len(after) > 1 and self._is_unchanged("images", before[0], after[0]):
                before, after = before[1:], after[1:]
            old, new = _deciding(before, after)
        return _at_key(self._old, old, change.path), _at_key(self._new, new, change.path)

    def _is_unchanged(self, transformer: str, old: _Cause, new: _Cause) -> bool:
        """Tell whether two causes are a transformer of this kind, with the same settings."""
        if not old.transformer == new.transformer == transformer:
            return False
        settings = settings_at(self._new, transformer, new.where)
        return bool(settings) and equal(settings, settings_at(self._old, transformer, old.where))

    def _copied_from(self, change: Change, replacement: _Cause) -> Location | None:
        """Return the line that changes what a replacement copies to a node, if there is just one."""
        places = set()
        for source in sources_in(settings_at(self._new, "replacements", replacement.where)):
            old, new = source_object(self._old, source), source_object(self._new, source)
            if not old or not new:
                continue
            then, now = self._run(old), self._run(new)
            if then.result is ABSENT or now.result is ABSENT:
                continue
            comparison = _Comparison("", then, now, self._old, self._new, self._run)
            for edit in changes_between(as_original(then.result), as_original(now.result), {}):
                if is_source_field(source, now.result, edit.path) and _is_copy(edit, change):
                    places.add(comparison._causes(edit)[1].where)
        return places.pop() if len(places) == 1 and NOWHERE not in places else None

    def _difference(self, change: Change) -> Difference:
        old, new = self._causes(change)
        where, note = new.where, self._note(change, old, new)
        if self._is_unchanged("replacements", old, new):
            if source := self._copied_from(change, new):
                where, note = source, f"The replacement at {_place(new.where)} copies it here."
            else:
                note = "The replacement is the same in both builds, so what it works on differs."
        is_mechanical = _is_mechanical(self._now, new, change)
        if is_mechanical and not where.file and change.path == _NAME:
            where = original_location(self._now, ())  # The hash follows from the generator.
        elif not new.op and _is_mechanical(self._then, old, change.undone):
            # Only the old build has the line, so its number is in the note.
            is_mechanical, where = True, Location(old.where.file, None)
        elif change.kind == "lost" and not new.op and not old.op:
            where = self._file_without(change, old.where.file)
        document = self._then.result if change.kind == "lost" else self._now.result
        return Difference(
            self._name,
            change.kind,
            pointer.join(masked(list(change.path))),
            named_path(document, change.path),
            masked(change.old),
            masked(change.new),
            *where,
            op=new.op,
            note=note,
            is_mechanical=is_mechanical,
        )

    def _file_without(self, lost: Change, file: str | None) -> Location:
        """Return the file that had a node, if the object is still written there and the node is not."""
        if file != original_location(self._now, ()).file or has_version_of(self._now.timeline.original, lost):
            return NOWHERE
        return Location(file, None)

    def _note(self, change: Change, old: _Cause, new: _Cause) -> str:
        for old_op, new_op, note in self._shifted:
            if old.op == old_op or new.op == new_op:
                return note
        if change.kind == "moved":
            return f"It moved from index {change.old_key} to {change.new_key}."
        if new.op:
            return ""
        if change.kind == "lost":
            return _came_from("it", old.where)
        if change.kind == "new":
            return f"In the old build, {_place(old.where)} removed it." if old.where.file else ""
        return _came_from("the value", old.where) if old.op else ""

    @cached_property
    def _shifted(self) -> list[tuple[int, int, str]]:
        """List each unchanged op that now reaches another element: its number then, its number now, and a note."""
        then, now = (Evidence(run.case, run.onward, ABSENT) for run in (self._then, self._now))
        stale = {finding.op for finding in stale_index.compare(then, now, "before")}
        shifted = []
        for old, new, _ in stale_index.unchanged(then.timeline, now.timeline) if stale else ():
            if new.number in stale:
                index = stale_index.repointed(new, then.before(old), now.before(new))[1][0]
                reaches = "nothing" if index.new is ABSENT else label(index.new)
                note = f"{_place(op_location(self._now, new.number))} used to reach {label(index.old)}"
                note += f", and now reaches {reaches}{stale_index.cause_of_shift(then, old, now, new, index)}."
                shifted.append((old.number, new.number, note))
        return shifted


def _causes(run: Run, change: Change) -> list[_Cause]:
    """List what gave a node its new state in a run, latest first. The list is never empty."""
    if change.kind == "lost":
        number = remover(run.timeline, change)
        return [_cause(run, number, ()) if number else _Cause()]
    if change.kind == "moved":
        identity = identify(run.result, change.path)
        moves = [step for step in run.timeline.steps if step.stays_in_array]
        moves = [step for step in moves if step.effects[0].identity[:-1] == identity[:-1]]
        if moves:
            own = [step for step in moves if step.effects[0].identity == identity]
            return [_cause(run, own[-1].number, ()) if own else _Cause()]
    return [_cause(run, *origin) for origin in origins(run.timeline, change.path)] or [_Cause()]


def _cause(run: Run, number: int, inside: Path) -> _Cause:
    timeline = run.timeline
    if not number:
        return _Cause(0, original_location(run, inside), value=at(timeline.original, *inside))
    value = at(timeline.steps[number - 1].effects[-1].new, *inside)
    return _Cause(number, op_location(run, number, inside), _transformer(run, number), value)


def _at_key(loaded: Loaded, cause: _Cause, path: Path) -> _Cause:
    """Go on from a generator to the line that gives it one key."""
    if len(path) != 2 or path[0] not in ("data", "binaryData"):
        return cause
    places = (build.key_location(cause.where, str(path[1])) for build in loaded.builds)
    return cause._replace(where=next(filter(None, places), cause.where))


def _transformer(run: Run, number: int) -> str:
    stage = run.timeline.section_of(number).stage
    return stage.transformer if isinstance(stage, Observed) else ""


def _deciding(before: Sequence[_Cause], after: Sequence[_Cause]) -> tuple[_Cause, _Cause]:
    """Choose the old and the new cause of an edit. An affix or a hash may only pass on what already differed."""
    old, new = _before_renaming(before), _before_renaming(after)
    if new.value is not ABSENT and not equal(old.value, new.value):
        return old, new
    while len(before) > 1 and len(after) > 1 and before[0].transformer == after[0].transformer:
        if after[0].transformer not in _RENAMING or equal(before[1].value, after[1].value):
            break
        before, after = before[1:], after[1:]
    return before[0], after[0]


def _is_copy(source: Change, target: Change) -> bool:
    """Tell whether one edit repeats another. With a delimiter, a replacement reads or writes only a part of a text."""
    pairs = [(str(source.old), str(target.old)), (str(source.new), str(target.new))]
    return source.kind == "edited" and all(one in other or other in one for one, other in pairs)


def _before_renaming(causes: Sequence[_Cause]) -> _Cause:
    return next((cause for cause in causes if cause.transformer not in _RENAMING), _Cause())


def _is_mechanical(run: Run, cause: _Cause, change: Change) -> bool:
    """Tell whether a node is all the work of a namespace, a label, an affix or a hash."""
    if not cause.op or change.new is ABSENT:
        return False
    identity = identify(run.result, change.path)
    later = [step for step in run.timeline.steps[cause.op :] if step.target]
    numbers = [cause.op, *(step.number for step in later if is_within(step.effects[-1].identity, identity))]
    for number in numbers:
        if _transformer(run, number) == "finishing":  # This also fills in variables, which have a line.
            is_name = not run.timeline.ops[number - 1].file and isinstance(change.new, str)
            if not is_name and change.path != ("metadata", "namespace"):
                return False
        elif _transformer(run, number) not in _MECHANICAL:
            return False
    return True
