"""Getting each program of a change compared, and one diff from them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.diff.change import Change, ChangeKind, Diff
from dafcheck.diff.comparison import Findings, compare
from dafcheck.diff.groups import Group, bundled, groups_of, projects_of, taken_apart
from dafcheck.diff.matching import Matching, Side
from dafcheck.errors import InputError
from dafcheck.guard.jobs import results_of
from dafcheck.guard.limits import FOR_FILES
from dafcheck.guard.sides import Changeset, FileEdit
from dafcheck.guard.violation import Rule
from dafcheck.storage.files import shown_path
from dafcheck.workers.pool import Runner


@dataclass(frozen=True)
class _Unread:
    """Why Dafny could not read one side of a group."""

    message: str
    is_unread_on_both_sides: bool
    files: frozenset[Path]
    """Those that have errors."""


@dataclass(frozen=True)
class _Compared:
    findings: Findings
    deleted: frozenset[str]
    """The deleted files that its side before had."""


def diff_of(changeset: Changeset, runner: Runner, *, strict: bool) -> Diff:
    """With `strict`, an edited file that Dafny cannot read is bad input, and not `undecided`."""
    runner.submit(_refuse_large_files, changeset.files).result()
    compared: list[_Compared] = []
    changes, notes = list(_changed_settings(changeset)), list(changeset.notes)
    files = [*changeset.files, *changeset.dependents]
    waiting = runner.submit(bundled, list(groups_of(files))).result()
    deleted = _deletions(changeset)
    while waiting or deleted:
        if not waiting:
            seen = {path for one in compared for path in one.deleted}
            deleted = [group for group in deleted if str(group.root.path) not in seen]
            waiting, deleted = deleted[:1], deleted[1:]
        orphans: list[FileEdit] = []
        parts: list[Group] = []
        for group, outcome in _run(waiting, changeset, runner):
            if isinstance(outcome, _Compared):
                compared.append(outcome)
                continue
            if group.parts:
                parts += taken_apart(group, outcome.files)
                continue
            orphans += group.others
            root, shown = group.root, shown_path(str(group.root.path))
            if root.before == root.after and outcome.is_unread_on_both_sides and not strict:
                notes.append(f"{shown} has not changed, and was passed over. {outcome.message}")
            elif strict:
                raise InputError(outcome.message)
            else:
                reason = f"Its declarations were not compared. {outcome.message}"
                place = Location(str(root.path), 1)
                changes.append(Change(shown, ChangeKind.UNDECIDED, place, reason))
        waiting = [*parts, *groups_of(orphans)]
    changes += _merged([one.findings for one in compared])
    notes += [note for one in compared for note in one.findings.notes]
    return Diff(
        tuple(sorted(changes, key=lambda one: (one.change.rank, one.location, one.name))),
        tuple(sorted(str(file.path) for file in files)),
        tuple(dict.fromkeys(notes)),
        changeset.inputs,
    )


def _deletions(changeset: Changeset) -> list[Group]:
    """A group for each deleted file in scope, in case no other program had it."""
    paths = (Path(v.location.file) for v in changeset.refused if v.rule is Rule.FILE_DELETED)
    setups = [file.setup for file in (*changeset.files, *changeset.dependents)]
    files = (FileEdit(path, "", changeset.deleted[path]) for path in paths)
    return [
        Group(replace(file, setup=next(alike, file.setup)), is_deleted=True)
        for file in files
        for alike in [(setup for setup in setups if setup.config == file.setup.config)]
    ]


def _refuse_large_files(files: Sequence[FileEdit]) -> None:
    """A job."""
    for file in files:
        for text, name in ((file.after, shown_path(str(file.path))), (file.before, file.origin)):
            if violation := FOR_FILES.violation(text or "", name):
                raise InputError(f"{violation.location}: {violation.message}")


def _changed_settings(changeset: Changeset) -> Iterator[Change]:
    """Options and libraries decide what every proof may rely on, so a change is an assumption."""
    for violation in changeset.refused:
        if violation.rule is not Rule.FILE_DELETED:
            name, said = shown_path(violation.location.file), violation.message
            reason = f"{said[0].upper()}{said[1:]}."
            yield Change(name, ChangeKind.ASSUMED, violation.location, reason)


def _run(
    groups: Sequence[Group], changeset: Changeset, runner: Runner
) -> list[tuple[Group, _Compared | _Unread]]:
    sides = replace(changeset, dependents=(), inputs=frozenset())
    jobs = [runner.submit(_compare_group, group, sides) for group in groups]
    results = results_of(jobs, [group.root.path for group in groups])
    return list(zip(groups, results, strict=True))


def _compare_group(group: Group, changeset: Changeset) -> _Compared | _Unread:
    """A job."""
    projects = projects_of(group, changeset)
    before, after = map(Program, projects)
    if not all([before.resolve(), after.resolve()]) and group.root.is_stray:
        # The nearest project file is not for this one, and may not fit it.
        parsing = group.root.setup.syntax
        flags = tuple(flag for flag in group.root.setup.flags if flag not in parsing)
        bare = [Program(replace(project, config=None, flags=flags)) for project in projects]
        if all(program.resolve() for program in bare):
            before, after = bare
    if before.errors or after.errors:
        files = frozenset(Path(error.location.file) for error in (*before.errors, *after.errors))
        on_both_sides = bool(before.errors and after.errors)
        return _Unread(_complaint(before, after, changeset), on_both_sides, files)
    deleted = frozenset(map(str, changeset.deleted)).intersection(before.files)
    olds = {str(file.renamed_from or file.path) for file in group.files} | deleted
    news = {str(file.path) for file in group.files}
    matching = Matching(Side(before, olds), Side(after, news))
    return _Compared(compare(matching, group.root.setup.configuration.trusted), deleted)


def _complaint(before: Program, after: Program, changeset: Changeset) -> str:
    error = (after.errors or before.errors)[0]
    file, line = error.location.file or after.project.root, error.location.line or 1
    if after.errors:
        return f"{shown_path(file)}:{line}: Dafny cannot read this: {error.message}"
    origins = {str(edit.renamed_from or edit.path): edit.origin for edit in changeset.files}
    place = f"{origins.get(file) or shown_path(file)}:{line}"
    return f"{place}: Dafny cannot read the original: {error.message}"


def _merged(findings: Sequence[Findings]) -> list[Change]:
    """The changes of all programs, each once.

    What left one program and came to another with the same words has only moved. A definition
    is not listed itself where a contract shows what its change does.
    """
    moved = {key for one in findings for key in one.removed} & {
        key for one in findings for key in one.added
    }
    changes = [change for one in findings for change in one.changes]
    for one in findings:
        changes += [c for key, c in (*one.removed.items(), *one.added.items()) if key not in moved]
    shown: dict[tuple[str, Location], set[ChangeKind]] = {}
    for change in changes:
        for definition in change.definitions:
            shown.setdefault((definition.name, definition.location), set()).update(change.kinds)
    places = {(change.name, change.location): change for change in changes}
    for change in (change for one in findings for change in one.definitions):
        key = (change.name, change.location)
        effects = shown.get(key, set())
        if change.change is not ChangeKind.EQUIVALENT:
            effects = effects - {ChangeKind.EQUIVALENT, ChangeKind.RENAMED, ChangeKind.PROVED}
        if not effects:
            places[key] = _joined(places[key], change) if key in places else change
    return list(places.values())


def _joined(contract: Change, definition: Change) -> Change:
    """One entry for a function whose contract and whose body both changed."""
    graver, other = sorted((contract, definition), key=lambda change: change.change.rank)
    lesser = (kind for kind in contract.kinds if kind.rank > graver.change.rank)
    return replace(
        contract,
        change=graver.change,
        also=tuple(kind for kind in lesser if kind is not ChangeKind.EQUIVALENT),
        reason=f"{graver.reason} {other.reason}",
        before=(*contract.before, *definition.before),
        after=(*contract.after, *definition.after),
        proofs=(*contract.proofs, *definition.proofs),
    )
