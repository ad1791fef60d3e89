"""Getting each file of a change reviewed, and one verdict on them all.

Every edited file passes the checks that need no solver before any proof is run.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from dafcheck.dafny.program import Program, scan
from dafcheck.dafny.vocabulary import Role
from dafcheck.errors import InputError
from dafcheck.guard.assignment import Assignment, AssignmentReview, carry_out
from dafcheck.guard.jobs import results_of
from dafcheck.guard.limits import FOR_FILES
from dafcheck.guard.policy import Policy, Rules
from dafcheck.guard.resolved import Terms
from dafcheck.guard.sides import Changeset, FileEdit
from dafcheck.guard.violation import Verdict, Violation
from dafcheck.storage.cache import NO_CACHE, Cache
from dafcheck.storage.files import shown_path
from dafcheck.workers.pool import DEADLINE, Runner

type _Done = list[tuple[Assignment, AssignmentReview]]


def review_changeset(
    changeset: Changeset,
    policy: Policy | Rules,
    runner: Runner,
    implement: Iterable[str] = (),
    *,
    verify: str | None = None,
    stored: Cache = NO_CACHE,
) -> Verdict:
    """The verdict on a change. Without `verify`, each file's `dafcheck.toml` decides."""
    files = [*changeset.files, *changeset.dependents]
    too_large, new_names = _survey(changeset.files if files[1:] else (), runner)
    terms = Terms(
        policy.rules if isinstance(policy, Policy) else policy,
        FOR_FILES,
        new_files=frozenset(str(file.path) for file in changeset.files if file.before is None),
        new_names=new_names,
        included=_read_by_others(files),
        earlier={str(f.path): f.before for f in changeset.files if f.before is not None},
        implement=frozenset(implement),
    )

    def assign(root: FileEdit, dependents: Sequence[FileEdit], is_edited: bool) -> Assignment:
        configuration = root.setup.configuration
        is_changed = (verify or configuration.verify) == "changed"
        own = replace(terms, trusted=configuration.trusted, verify_changed=is_changed)
        return Assignment(root, tuple(dependents), own, is_edited, stored)

    assignments = [assign(*group) for group in _groups(changeset.files, changeset.dependents)]
    done = [] if too_large else _in_rounds(assignments, changeset, runner)
    verdict = _verdict(changeset, assignments, done, too_large)
    unknown = terms.implement.difference(*(reviewed.known for _, reviewed in done))
    if unknown and verdict.accepted:
        raise InputError(f"--implement {min(unknown)}: no file that was checked declares this")
    return verdict


def _groups(
    edited: Sequence[FileEdit], dependents: Sequence[FileEdit]
) -> Iterator[tuple[FileEdit, list[FileEdit], bool]]:
    """Few programs that together have every file: the root of each, and its dependents."""
    left = {file.path: file for file in sorted(dependents, key=lambda file: -len(file.includes))}

    def take_those_of(root: FileEdit) -> list[FileEdit]:
        alike = (file for file in list(left.values()) if file.setup is root.setup)
        return [
            left.pop(file.path)
            for file in alike
            if file.path in root.includes
            or (root.setup.config and not root.is_stray and not file.is_stray)
        ]

    for root in edited:
        yield root, take_those_of(root), True
    while left:
        root = left.pop(next(iter(left)))
        yield root, take_those_of(root), False


def _in_rounds(assignments: list[Assignment], changeset: Changeset, runner: Runner) -> _Done:
    """The reviews of the first round that refuses anything, or else of the last."""
    run = partial(_run, changeset=changeset, runner=runner)
    edited = [assignment for assignment in assignments if assignment.is_edited]
    others = [assignment for assignment in assignments if not assignment.is_edited]
    proves_all = not all(assignment.terms.verify_changed for assignment in assignments)
    if edited[1:] or changeset.refused or (others and proves_all):
        for chosen in (edited, others if proves_all else []):
            done = run(chosen, with_solver=False)
            if changeset.refused or _is_refused(done):
                return done
    if proves_all:
        return run(assignments, with_solver=True)
    done = run(edited, with_solver=True)
    if _is_refused(done) or _is_hidden_from(others, done, changeset, runner):
        return done
    return done + run(others, with_solver=True)


def _is_refused(done: _Done) -> bool:
    return any(reviewed.review.violations for _, reviewed in done)


def _is_hidden_from(
    others: Sequence[Assignment], edited: _Done, changeset: Changeset, runner: Runner
) -> bool:
    """Whether only proofs changed, and no file that includes them can tell."""
    if changeset.deleted or not others or not all(reviewed.is_sealed for _, reviewed in edited):
        return False
    roots = [assignment.root for assignment in (*others, *(one for one, _ in edited))]
    # Under other options, the same proof may not even resolve.
    if any(root.is_stray or root.setup is not roots[0].setup for root in roots):
        return False
    files = (file for other in others for file in (other.root, *other.dependents))
    return not runner.submit(_reach_into_modules, [file.after for file in files]).result()


def _reach_into_modules(texts: Sequence[str]) -> bool:
    """A job. Whether any text refines or replaces a module, or adds to one as `module A.B` does."""
    return any(
        not {"refines", "replaces"}.isdisjoint(source.tokens)
        or any(path[1:] for path in source.module_paths())
        for source in map(scan, texts)
    )


def _run(
    assignments: Sequence[Assignment], changeset: Changeset, runner: Runner, *, with_solver: bool
) -> _Done:
    sides = replace(changeset, dependents=(), inputs=frozenset())
    jobs = [
        runner.submit(
            carry_out, one, sides, with_solver, deadline=DEADLINE * (1 + len(one.dependents))
        )
        for one in assignments
    ]
    reviews = results_of(jobs, [one.root.path for one in assignments])
    done = list(zip(assignments, reviews, strict=True))
    # What a broken file was to vouch for still has to be checked.
    orphans = [
        replace(assignment, root=root, dependents=tuple(dependents))
        for assignment, reviewed in done
        if reviewed.is_unread
        for root, dependents, _ in _groups((), assignment.dependents)
    ]
    return done + (_run(orphans, changeset, runner, with_solver=with_solver) if orphans else [])


def _verdict(
    changeset: Changeset, assignments: Sequence[Assignment], done: _Done, found: Sequence[Violation]
) -> Verdict:
    reviews = [reviewed.review for _, reviewed in done]
    violations = [*changeset.refused, *found, *(v for review in reviews for v in review.violations)]
    unread = {assignment.root.path for assignment, reviewed in done if reviewed.is_unread}
    files = sorted({file.path for file in (*changeset.files, *changeset.dependents)} - unread)
    added = [str(file.path) for file in changeset.files if file.before is None]
    notes = [*changeset.notes, *(note for review in reviews for note in review.notes)]
    notes += [f"{shown_path(path)} is new, so it was compared with nothing." for path in added]
    if skipped := sum(reviewed.skipped for _, reviewed in done):
        notes.append(
            f"Declarations that ask Z3 what they asked before: {skipped:,}. That was proved "
            "only if new text relies on it, so what failed before may still fail."
        )
    is_changed = any(assignment.terms.verify_changed for assignment in assignments)
    return Verdict(
        _distinct(violations),
        tuple(map(str, files)),
        _distinct(name for review in reviews for name in review.implemented),
        _distinct(name for review in reviews for name in review.assumed),
        _distinct(notes),
        tuple(added),
        "changed" if is_changed else "all",
        changeset.inputs,
        _distinct(name for review in reviews for name in review.redefined),
    )


def _distinct[T](items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


def _read_by_others(files: Sequence[FileEdit]) -> frozenset[str]:
    setups = {file.setup for file in files}
    paths = {path for file in files for path in file.includes}
    paths |= {path for setup in setups for path in setup.libraries}
    paths |= {path for setup in setups if len(setup.own) > 1 for path in setup.own}
    return frozenset(map(str, paths))


def _survey(
    files: Sequence[FileEdit], runner: Runner
) -> tuple[list[Violation], dict[str, frozenset[str]]]:
    """The files that are too large to be read with any other, and each file's new names."""
    jobs = {str(file.path): runner.submit(_size_and_new_names, file) for file in files}
    found = {path: job.result() for path, job in jobs.items()}
    too_large = [violation for violation, _ in found.values() if violation]
    return too_large, {path: names for path, (_, names) in found.items()}


def _size_and_new_names(file: FileEdit) -> tuple[Violation | None, frozenset[str]]:
    """A job. A name is new if the file has more members of that name than it had."""
    before, after = (Counter(_member_names(file, text or "")) for text in (file.before, file.after))
    return FOR_FILES.violation(file.after, str(file.path)), frozenset(after - before)


def _member_names(file: FileEdit, text: str) -> Iterable[str]:
    if FOR_FILES.violation(text, "") or (program := Program(file.alone(text))).errors:
        return ()
    return (node.name for node in program.syntax().walk() if node.role == Role.MEMBERS)
