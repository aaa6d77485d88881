"""How two builds differ: which objects are the same in both, what changed in each, and which line changed it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from jpdebug.analysis.changes import Change, ChangeKind, changes_between, has_version_of, is_loss
from jpdebug.analysis.diff.causes import Cause, at_key, causes_of, deciding, is_mechanical_change
from jpdebug.analysis.diff.transformer_inputs import is_source_field, lines_of, settings_at, source_object, sources_in
from jpdebug.analysis.run import Run, run_to_show
from jpdebug.analysis.why.places import NOWHERE, op_location, original_location
from jpdebug.case.request import Choice, Loaded
from jpdebug.case.secrets import masked
from jpdebug.elements.keys import label, named_path
from jpdebug.engine.draft import as_original
from jpdebug.model import pointer
from jpdebug.model.errors import NotExamined
from jpdebug.model.operation import Location, place_of
from jpdebug.model.values import ABSENT, Json, equal
from jpdebug.repository.earlier import paired_choices
from jpdebug.rules.pitfalls import stale_index
from jpdebug.rules.support.evidence import Evidence

_NAME_PATH = ("metadata", "name")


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
    moved_from: Json = ABSENT
    """For an item that moved, a pointer into the old object."""
    old_file: Json = ABSENT
    old_line: Json = ABSENT
    """For a loss that no line of the new build causes, the line of the old build that made the node."""

    @property
    def is_loss(self) -> bool:
        return is_loss(self.kind, self.old)


def differences(old: Loaded, new: Loaded, *, show_secrets: bool = False) -> list[Difference]:
    """List how two builds differ, with losses first. A build that fails has no objects to compare, and is refused."""
    if any(build.fails for build in (*old.builds, *new.builds)):
        raise NotExamined("a build that fails cannot be compared")

    def run(choice: Choice) -> Run:
        return run_to_show(choice.open(), show_secrets)

    found: list[Difference] = []
    pairs = list(_paired_objects(old, new))
    renames = {_own_name(then): _own_name(now) for then, now in pairs if then and now}
    for then, now in pairs:
        if then and then.output:
            if not now or not now.output:
                found.append(_lost_object(_name(then), run(then), run(now) if now else None))
            elif then.output() != now.output():
                found += _ObjectPair(_name(now), run(then), run(now), old, new, run).differences(renames)
        elif now and now.output:
            found.append(_new_object(_name(now), run(now)))
    return sorted(_with_references(found), key=lambda each: (not each.is_loss, each.is_mechanical, each.kind != "new"))


def _paired_objects(old: Loaded, new: Loaded) -> Iterator[tuple[Choice | None, Choice | None]]:
    """Yield each object as the old and the new build have it, with None for a build that lacks it."""
    then, now = old.choices, new.choices
    if len(old.builds) == len(new.builds) == 1:  # They may be two overlays.
        then, now = ([choice._replace(overlay="") for choice in side] for side in (then, now))
    found = paired_choices(now, then)
    pairs = {each.place: found[each.place] for each in now if _share_origin(found.get(each.place), each)}
    taken = {each.place for each in pairs.values()}
    left = {each.place: each for each in then if each.place not in taken}
    arrivals = [each for each in now if each.place not in pairs]
    # A base that is used twice gives two objects one first name. A name from later in the build tells them apart.
    if left and arrivals:
        old_holders, new_holders = _by_former_name(left.values()), _by_former_name(arrivals)
        for name, olds in old_holders.items():
            news = new_holders.get(name, [])
            if len(olds) == len(news) == 1 and olds[0].place in left and news[0].place not in pairs:
                pairs[news[0].place] = left.pop(olds[0].place)
    yield from ((pairs.get(each.place), each) for each in now)
    yield from ((each, None) for each in left.values())


def _by_former_name(choices: Iterable[Choice]) -> dict[object, list[Choice]]:
    """Group objects by their overlay and each name that they once had."""
    holders: dict[object, list[Choice]] = {}
    for each in choices:
        for name in sorted(each.former_names()):
            holders.setdefault((each.overlay, name), []).append(each)
    return holders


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


def _name(choice: Choice) -> str:
    return next((name for name in choice.aliases if not name.isdigit()), choice.object)


def _own_name(choice: Choice) -> str:
    return _name(choice).rpartition("/")[2]


def _with_references(found: list[Difference]) -> Iterator[Difference]:
    """Give each reference that kustomize has mended the line that renames its object."""
    renamed = [each for each in found if each.path == pointer.join(_NAME_PATH)]
    for each in found:
        places = set()
        if each.is_mechanical and not each.file:
            places = {(other.file, other.line) for other in renamed if (other.old, other.new) == (each.old, each.new)}
        file, line = places.pop() if len(places) == 1 else (each.file, each.line)
        yield each._replace(file=file, line=line)


def _new_object(name: str, now: Run) -> Difference:
    where = now.case.source.location(()) or NOWHERE
    return Difference(name, "new", "", "", ABSENT, masked(now.result), *where)


def _lost_object(name: str, then: Run, now: Run | None) -> Difference:
    lost = Difference(name, "lost", "", "", masked(then.result))
    if now and now.timeline.result is None:  # A patch deletes it.
        number = len(now.timeline.steps)
        file, line = op_location(now, number)
        return lost._replace(file=file, line=line, op=number)
    return _with_old_line(lost, then.case.source.location(()) or NOWHERE)


def _with_old_line(lost: Difference, where: Location) -> Difference:
    if not where.file:
        return lost
    return lost._replace(note=_came_from("it", where), old_file=where.file, old_line=where.line)


def _came_from(subject: str, where: Location) -> str:
    return f"In the old build, {subject} came from {place_of(where)}." if where.file else ""


class _ObjectPair:
    """One object in two builds."""

    def __init__(self, name: str, then: Run, now: Run, old: Loaded, new: Loaded, run: Callable[[Choice], Run]) -> None:
        self._name, self._then, self._now = name, then, now
        self._old, self._new, self._run = old, new, run

    def differences(self, renames: Mapping[str, str]) -> Iterator[Difference]:
        then, now = self._then.result, self._now.result
        if then is ABSENT or now is ABSENT:
            raise NotExamined(f"kustomize builds {self._name}, but jpdebug cannot follow its steps")
        return map(self._difference, changes_between(as_original(then), as_original(now), renames))

    def _causes(self, change: Change) -> tuple[Cause, Cause]:
        """Return what made a node in the old build, and in the new."""
        before, after = causes_of(self._then, change.undone), causes_of(self._now, change)
        old, new = before[0], after[0]
        if change.kind == "edited":
            # An entry of images: that is the same in both builds has only passed on what already differed.
            while len(before) > 1 and len(after) > 1 and self._is_unchanged("images", before[0], after[0]):
                before, after = before[1:], after[1:]
            old, new = deciding(before, after)
        return at_key(self._old, old, change.path), at_key(self._new, new, change.path)

    def _is_unchanged(self, transformer: str, old: Cause, new: Cause) -> bool:
        """Tell whether two causes are a transformer of this kind, with the same settings."""
        if not old.transformer == new.transformer == transformer:
            return False
        settings = settings_at(self._new, transformer, new.where)
        return bool(settings) and equal(settings, settings_at(self._old, transformer, old.where))

    def _copied_from(self, change: Change, replacement: Cause) -> Location | None:
        """Return the line that changes what a replacement copies to a node, if there is just one."""
        places = set()
        for source in sources_in(settings_at(self._new, "replacements", replacement.where)):
            old, new = source_object(self._old, source), source_object(self._new, source)
            if not old or not new:
                continue
            then, now = self._run(old), self._run(new)
            if then.result is ABSENT or now.result is ABSENT:
                continue
            comparison = _ObjectPair("", then, now, self._old, self._new, self._run)
            for edit in changes_between(as_original(then.result), as_original(now.result), {}):
                if is_source_field(source, now.result, edit.path) and _is_copy(edit, change):
                    places.add(comparison._causes(edit)[1].where)
        return places.pop() if len(places) == 1 and NOWHERE not in places else None

    def _difference(self, change: Change) -> Difference:
        old, new = self._causes(change)
        where, note = new.where, self._note(change, old, new)
        if self._is_unchanged("replacements", old, new):
            if source := self._copied_from(change, new):
                where, note = source, f"The replacement at {place_of(new.where)} copies it here."
            else:
                note = "The replacement is the same in both builds, so what it works on differs."
        is_mechanical = is_mechanical_change(self._now, new, change)
        if is_mechanical and not where.file and change.path == _NAME_PATH:
            where = original_location(self._now, ())  # The hash follows from the generator.
        elif not new.op and is_mechanical_change(self._then, old, change.undone):
            # Only the old build has the line, so its number is in the note.
            is_mechanical, where = True, Location(old.where.file, None)
        document = self._then.result if change.kind == "lost" else self._now.result
        difference = Difference(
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
            moved_from=pointer.join(masked(list(change.old_path))) if change.is_move else ABSENT,
        )
        if change.kind == "lost" and not new.op:
            return self._no_longer_made(difference, change, old)
        return difference

    def _no_longer_made(self, lost: Difference, change: Change, old: Cause) -> Difference:
        """Place a loss that no op removes: at the op that now reaches another item, or in the file that lost a line."""
        for old_op, new_op, _ in self._shifted:
            if old.op == old_op:
                file, line = op_location(self._now, new_op)
                return lost._replace(file=file, line=line, op=new_op)
        if self._is_deleted(change, old):
            lost = lost._replace(file=old.where.file)
        return _with_old_line(lost, old.where)

    def _is_deleted(self, lost: Change, old: Cause) -> bool:
        """Tell whether the new build still reads the file that made a node, and the node's line is gone from it."""
        file, line = old.where
        if not old.op:
            is_same_file = file == original_location(self._now, ()).file
            return is_same_file and not has_version_of(self._now.timeline.original, lost)
        then, now = lines_of(self._old, file), lines_of(self._new, file)
        if not line or then is None or now is None:
            return False
        return any(now.count(text) < then.count(text) for text in then[line - 1 : line])

    def _note(self, change: Change, old: Cause, new: Cause) -> str:
        for old_op, new_op, note in self._shifted:
            if old.op == old_op or new.op == new_op:
                return note
        if change.kind == "moved":
            return f"It moved from index {change.old_key} to {change.new_key}."
        if new.op or change.kind == "lost":
            return ""
        if change.kind == "new":
            return f"In the old build, {place_of(old.where)} removed it." if old.where.file else ""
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
                note = f"{place_of(op_location(self._now, new.number))} used to reach {label(index.old)}"
                note += f", and now reaches {reaches}{stale_index.cause_of_shift(then, old, now, new, index)}."
                shifted.append((old.number, new.number, note))
        return shifted


def _is_copy(source: Change, target: Change) -> bool:
    """Tell whether one edit repeats another. With a delimiter, a replacement reads or writes only a part of a text."""
    pairs = [(str(source.old), str(target.old)), (str(source.new), str(target.new))]
    return source.kind == "edited" and all(one in other or other in one for one, other in pairs)
