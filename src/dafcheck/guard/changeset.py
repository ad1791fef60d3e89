"""An edit to some files, and getting each of them reviewed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.vocabulary import Role
from dafcheck.errors import Fault, InputError
from dafcheck.guard.limits import FOR_FILES
from dafcheck.guard.policy import Policy, Rules
from dafcheck.guard.resolved import Original, Terms
from dafcheck.guard.review import review
from dafcheck.guard.violation import Verdict, Violation
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Runner

OPTIONS_CHANGED = "the project's options changed, which can change what Dafny checks"


@dataclass(frozen=True)
class FileEdit:
    path: Path
    """Absolute."""
    after: str
    before: str | None
    """None for a new file."""
    origin: str = ""
    """What messages call the text before."""
    renamed_from: Path | None = None


@dataclass(frozen=True)
class Changeset:
    """An edit to a project, as the files that it touches."""

    files: Sequence[FileEdit]
    """Those that changed, and those that include one and so may have changed in meaning."""
    refused: Sequence[Violation] = field(default=())
    """What is wrong with it before any file is read."""


def review_changeset(
    edit: Changeset, policy: Policy | Rules, runner: Runner, implement: Iterable[str] = ()
) -> Verdict:
    renames = {str(file.renamed_from): str(file.path) for file in edit.files if file.renamed_from}
    changed = [file for file in edit.files if file.before != file.after]
    named = {file.path: runner.submit(_new_names, file) for file in changed if edit.files[1:]}
    texts = {file.path: file.after for file in edit.files}
    includes = runner.submit(includes_of, texts).result() if edit.files[1:] else {}
    terms = Terms(
        policy.rules if isinstance(policy, Policy) else policy,
        FOR_FILES,
        implement=frozenset(implement),
        new_files=frozenset(str(file.path) for file in edit.files if file.before is None),
        new_names={str(path): names.result() for path, names in named.items()},
        included=frozenset(str(path) for paths in includes.values() for path in paths),
    )
    jobs = {file.path: runner.submit(_review, file, renames, terms) for file in edit.files}
    found = list(edit.refused)
    for path, job in jobs.items():
        try:
            found += job.result()
        except (Crash, Overdue) as fault:
            raise Fault(f"{path}: {fault}") from None
    return Verdict(tuple(dict.fromkeys(found)), tuple(map(str, jobs)))


def includes_of(files: Mapping[Path, str]) -> dict[Path, list[Path]]:
    """A job. No included file is opened."""
    small = {path: text for path, text in files.items() if not FOR_FILES.violation(text, "")}
    parsed = {path: Program(_alone(path, text)) for path, text in small.items()}
    return {path: [Path(include.file) for include in parsed[path].includes] for path in parsed}


def _alone(path: Path, text: str) -> Project:
    return Project(str(path), {str(path): text}, includes=False)


def _review(edit: FileEdit, renames: Mapping[str, str], terms: Terms) -> list[Violation]:
    project = replace(Project.of_file(edit.path), root=str(edit.path))
    project = project.with_text(project.root, edit.after)
    original = None if edit.before is None else _original(edit, edit.before, project, renames)
    return review(original, project, terms)


def _original(edit: FileEdit, text: str, project: Project, renames: Mapping[str, str]) -> Original:
    if past_limit := FOR_FILES.violation(text, edit.origin):
        raise InputError(f"{past_limit.location}: {past_limit.message}")
    program = Program(_alone(edit.renamed_from or edit.path, text))
    for error in program.errors[:1]:
        place = Location(edit.origin, error.location.line)
        raise InputError(f"{place}: the original does not parse: {error.message}")
    includes = frozenset(renames.get(include.file, include.file) for include in program.includes)
    return Original(project.with_text(project.root, text), program.syntax(), includes)


def _new_names(edit: FileEdit) -> frozenset[str]:
    """The names of which it has more members than it had."""
    before, after = (
        list(_member_names(edit.path, text or "")) for text in (edit.before, edit.after)
    )
    return frozenset(name for name in set(after) if after.count(name) > before.count(name))


def _member_names(path: Path, text: str) -> Iterable[str]:
    if FOR_FILES.violation(text, "") or (program := Program(_alone(path, text))).errors:
        return ()
    return (node.name for node in program.syntax().walk() if node.role == Role.MEMBERS)
