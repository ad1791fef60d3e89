"""One job of a change's review: a program that is resolved once, and the files that it vouches for.

The review of an edited file is `review.py`'s. This adds what only a whole project has: files that
depend on the edited one, options that do not fit a file, and proofs that the edit does not affect.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dafcheck.dafny.location import Location
from dafcheck.dafny.missing_flags import as_options, mending_flags
from dafcheck.dafny.program import Program
from dafcheck.errors import InputError
from dafcheck.guard.checks import captures, meanings, verification
from dafcheck.guard.limits import FOR_FILES
from dafcheck.guard.naming import is_called
from dafcheck.guard.resolved import Original, ResolvedEdit, Terms
from dafcheck.guard.review import (
    ONCE_VERIFIED,
    WITHOUT_SOLVER,
    Check,
    FileReview,
    review_file,
)
from dafcheck.guard.sides import Changeset, FileEdit
from dafcheck.guard.stubs import filled_stubs
from dafcheck.guard.violation import Rule, Violation
from dafcheck.guard.warnings import new_warnings
from dafcheck.storage.cache import NO_CACHE, Cache
from dafcheck.storage.files import shown_path
from dafcheck.text import listed
from dafcheck.trust.assumptions import as_written

_FIXED_TEXT = (Rule.CODE_CHANGED, Rule.SPEC_CHANGED)
_ONLY_MOVED = (
    "Where only layout, comments or the places of files changed, nothing was proved again, so a "
    "proof that failed before may still fail."
)


@dataclass(frozen=True)
class Assignment:
    root: FileEdit
    dependents: tuple[FileEdit, ...]
    """Unchanged files that Dafny reads with the root."""
    terms: Terms
    is_edited: bool = True
    """False where the root is itself only a dependent."""
    stored: Cache = NO_CACHE


@dataclass(frozen=True)
class AssignmentReview:
    """The review of an assignment's root, and what the verdict on the whole change needs of it."""

    review: FileReview
    skipped: int = 0
    """How many declarations had batches left out, because those ask what they asked before."""
    is_unread: bool = False
    """Whether the root was passed over, since it was broken before the change too."""
    known: frozenset[str] = frozenset()
    """The names of `--implement` that its program has, or had."""
    is_sealed: bool = False
    """Whether nothing changed in its program but proofs of lemmas inside modules."""


def carry_out(assignment: Assignment, changeset: Changeset, with_solver: bool) -> AssignmentReview:
    """A job. Without the solver it finds only the refusals that are cheap."""
    return _Work(assignment, changeset).review(with_solver)


class _Work:
    def __init__(self, assignment: Assignment, changeset: Changeset) -> None:
        self._assignment, self._changeset, self._terms = assignment, changeset, assignment.terms
        self._notes: list[str] = []
        self._skipped = 0
        self._known: frozenset[str] = frozenset()
        self._is_sealed = False
        self._root = self._fitted(assignment.root)

    def review(self, with_solver: bool) -> AssignmentReview:
        may_pass_over = self._terms.verify_changed and not self._assignment.is_edited
        if may_pass_over and self._is_broken_on_both_sides():
            note = f"{self._shown} was not checked: Dafny could not read it before the change."
            return AssignmentReview(FileReview(notes=(note,)), is_unread=True)
        project = self._changeset.project_after(self._root)
        stages = self.stages() if with_solver else self.stages()[:2]
        review = review_file(self._original, project, self._terms, stages)
        if self._original and review.violations:
            is_invalid = any(violation.rule is Rule.INVALID for violation in review.violations)
            if is_invalid or "Std" in self._original.tree.tokens:
                self._blame_a_missing_flag()
        is_fixed = any(violation.rule in _FIXED_TEXT for violation in review.violations)
        if is_fixed and not self._terms.rules.frees_code:
            self._suggest_freeing_code()
        review = replace(review, notes=(*self._notes, *review.notes))
        return AssignmentReview(review, self._skipped, known=self._known, is_sealed=self._is_sealed)

    def stages(self) -> list[Sequence[Check]]:
        return [WITHOUT_SOLVER, [self._dependents], [self._proofs], ONCE_VERIFIED, [self._warnings]]

    @property
    def _shown(self) -> str:
        return shown_path(str(self._root.path))

    @cached_property
    def _original(self) -> Original | None:
        return self._original_of(self._root)

    @cached_property
    def _earlier(self) -> Program:
        """The whole program as it was."""
        original = self._original
        return original.program if original else Program(self._changeset.project_before(self._root))

    def _original_of(self, file: FileEdit) -> Original | None:
        if file.before is None:
            return None
        origin = file.origin or str(file.path)
        if past_limit := FOR_FILES.violation(file.before, origin):
            raise InputError(f"{past_limit.location}: {past_limit.message}")
        alone = Program(file.alone(file.before, file.renamed_from))
        for error in alone.errors[:1]:
            place = Location(origin, error.location.line)
            flags, _ = mending_flags(alone.project, alone.errors)
            advice = f"; try {as_options(flags)}" if flags else ""
            raise InputError(f"{place}: the original does not parse: {error.message}{advice}")
        renamed = (other for other in self._changeset.files if other.renamed_from)
        renames = {str(other.renamed_from): str(other.path) for other in renamed}
        includes = frozenset(renames.get(include.file, include.file) for include in alone.includes)
        return Original(self._changeset.project_before(file), alone.syntax(), includes)

    def _fitted(self, file: FileEdit) -> FileEdit:
        """The file without its nearest project file, if that is not for it and does not fit it.

        The original decides, so that an edit cannot shake off the project's options.
        """
        if not file.is_stray or file.setup.configuration.project:
            return file
        bare = replace(file, setup=replace(file.setup, config=None, syntax=()))
        sides = [self._changeset.project_before] if file.before is not None else []
        for side in (*sides, self._changeset.project_after):
            project = side(file)
            if FOR_FILES.violation(project.texts[project.root], ""):
                return file
            if Program(project).resolve():
                return file
            if Program(side(bare)).resolve():
                self._notes.append(
                    f"{shown_path(project.root)} was read without the options of "
                    f"{shown_path(project.config or '')}, which does not include it."
                )
                return bare
        return file

    def _is_broken_on_both_sides(self) -> bool:
        """The earlier side is asked first, since it will be needed resolved in any case."""
        file = self._root
        parses = not Program(file.alone(file.after)).errors
        if parses and self._earlier.resolve():
            return False
        return not Program(self._changeset.project_after(file)).resolve()

    def _blame_a_missing_flag(self) -> None:
        if self._earlier.resolve():
            return
        flags, is_mended = mending_flags(self._earlier.project, self._earlier.errors)
        if not is_mended:
            return
        error = self._earlier.errors[0]
        in_root = error.location.file in ("", self._earlier.project.root)
        file = self._root.origin or self._shown if in_root else shown_path(error.location.file)
        place = Location(file, error.location.line)
        advice = f"it is read with {as_options(flags)}"
        raise InputError(f"{place}: Dafny cannot read the original: {error.message}; {advice}")

    def _suggest_freeing_code(self) -> None:
        """Says so if the edit implements a stub, which only `--allow code` accepts."""
        if not self._original:
            return
        after = Program(self._root.alone(self._root.after)).syntax()
        if names := filled_stubs(self._original.tree, after):
            self._notes.append(
                f"The edit implements {listed(f'`{name}`' for name in names)}. If that was the "
                "task, the specification's owner should run the guard with `--allow code`."
            )

    def _dependents(self, edit: ResolvedEdit) -> Iterator[Violation]:
        """The names in an unchanged file mean what they meant."""
        if not (self._terms.new_files or any(self._terms.new_names.values())):
            return
        for file in self._assignment.dependents:
            original = self._original_of(file)
            view = ResolvedEdit(original, edit.program.seen_from(str(file.path)), [], self._terms)
            # The shared program has more files than this one sees, so a suspicion is checked.
            if any(captures.declarations(view)) or any(meanings.of_old_text(view)):
                project = self._changeset.project_after(file)
                yield from review_file(original, project, self._terms, [WITHOUT_SOLVER]).violations

    def _names(self, program: Program) -> list[str] | None:
        """The declarations of this assignment's files, or None if Dafny would choose just those."""
        files = {str(file.path) for file in (self._root, *self._assignment.dependents)}
        stand_ins = self._changeset.stand_ins.keys()
        if files == {program.project.root, *program.covered} - stand_ins:
            return None
        return [entry.name for entry in program.index.values() if entry.file in files]

    def _proofs(self, edit: ResolvedEdit) -> Iterator[Violation]:
        program, names = edit.program, self._names(edit.program)
        program.stored = self._assignment.stored
        removed = {removal.node.name for removal in edit.removals}
        self._known = frozenset(
            wanted
            for wanted in self._terms.implement
            if as_written(wanted) in removed or any(is_called(n, wanted) for n in program.index)
        )
        may_be_moved = self._terms.verify_changed and self._original and not edit.changes
        if may_be_moved and verification.has_the_same_text(program, self._earlier):
            self._notes.append(_ONLY_MOVED)
            return
        if not (self._terms.verify_changed and self._earlier.resolve()):
            yield from verification.of_declarations(edit, names)
            yield from verification.of_included_lemmas(edit)
            return
        key = program.outward_key
        self._is_sealed = bool(key) and key == self._earlier.outward_key
        chosen, old, self._skipped = verification.changed_queries(program, self._earlier, names)
        # Each batch assumes what those before it assert, so none of a changed proof is skipped.
        whole = dict.fromkeys([*(d.name for d, _ in edit.changed), *verification.relied_on(edit)])
        chosen = chosen and [name for name in chosen if name not in whole]
        yield from verification.of_declarations(edit, list(whole))
        yield from verification.of_declarations(edit, chosen, old)

    def _warnings(self, edit: ResolvedEdit) -> Iterator[Violation]:
        program = edit.program
        if not program.warnings:
            return
        brought = new_warnings(edit, self._earlier, self._names(program))
        fails_now = program.warnings_are_errors and len(brought) == len(program.warnings)
        for warning in brought:
            place = warning.location if warning.location.file else Location(edit.file, 1)
            said = " ".join(warning.message.split())
            # Without a project file, nothing says which flags its owner gives Dafny.
            if fails_now and program.project.config:
                message = f"`dafny verify` now fails on this warning: {said}"
                yield Violation(Rule.NEW_WARNING, message, place)
            else:
                effect = ", on which plain `dafny verify` fails" if fails_now else ""
                self._notes.append(f"Dafny has a new warning{effect}, at {place.shown}: {said}")
