"""Reviewing an edit to one file, inside a job. Cheap stages come first, and any can end it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.guard import summary
from dafcheck.guard.checks import (
    assumptions,
    bodies,
    captures,
    compilation,
    contracts,
    inferred_types,
    meanings,
    named,
    side_effects,
    verification,
    verifier_bugs,
)
from dafcheck.guard.policy import Freedom, Region
from dafcheck.guard.resolved import Original, ResolvedEdit, Terms, lemma_names
from dafcheck.guard.text.comparison import TextComparison
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import as_written

type Check = Callable[[ResolvedEdit], Iterable[Violation]]

WITHOUT_SOLVER: Sequence[Check] = (
    bodies.fixed_bodies,
    named.removals,
    named.stubs_left,
    verifier_bugs.empty_datatypes,
    verifier_bugs.patterns_without_remedy,
    bodies.unproved_code,
    bodies.called_tests,
    assumptions.in_new_file,
    side_effects.method_calls,
    side_effects.running_code,
    captures.variables,
    captures.labels,
    inferred_types.retyped_variables,
    assumptions.unchecked_hints,
    assumptions.new_uses,
    inferred_types.retyped_before_assumptions,
    captures.names_in_old_contracts,
    captures.declarations,
    captures.modules,
    meanings.of_old_text,
    bodies.bodies_under_assumptions,
    assumptions.open_contracts,
    compilation.unchecked_recursion,
    compilation.unproved_defaults,
    compilation.reserved_names,
    compilation.calls_of_missing_code,
    compilation.new_compiler_errors,
)
VERIFICATION: Sequence[Check] = (verification.of_the_file, verification.of_included_lemmas)
ONCE_VERIFIED: Sequence[Check] = (
    verifier_bugs.patterns_leaned_on,
    bodies.endless_bodies,
    bodies.tests_of_stubs,
    assumptions.stronger_open_loops,
    verifier_bugs.new_contradictions,
    contracts.weaker_contracts,
)


@dataclass(frozen=True)
class FileReview:
    """What the review of one file found."""

    violations: tuple[Violation, ...] = ()
    implemented: tuple[str, ...] = ()
    """The qualified names of the stubs that gained a body."""
    assumed: tuple[str, ...] = ()
    """The qualified names of the file's declarations that are still taken on trust."""
    notes: tuple[str, ...] = ()
    redefined: tuple[str, ...] = ()
    """The functions that contracts use, and that `--implement` let change."""


def review_file(
    original: Original | None,
    project: Project,
    terms: Terms,
    checks: Sequence[Sequence[Check]] = (WITHOUT_SOLVER, VERIFICATION, ONCE_VERIFIED),
) -> FileReview:
    """The violations of the first stage that finds any, or else what the edit achieved.

    `project` holds the edited text, and `original` is None for a new file.
    """
    try:
        edit = resolve_edit(original, project, terms)
        if not isinstance(edit, ResolvedEdit):
            return FileReview(tuple(dict.fromkeys(edit)))
        for stage in checks:
            if found := [violation for check in stage for violation in check(edit)]:
                return FileReview(tuple(dict.fromkeys(found)))
    except RecursionError:
        message = "an expression or a statement in it is nested too deeply"
        return FileReview((Violation(Rule.TOO_LARGE, message, Location(project.root, 1)),))
    if not terms.rules.frees_code:
        return FileReview()
    redefined = summary.redefined(edit)
    return FileReview(
        implemented=tuple(summary.implemented(edit)),
        assumed=tuple(summary.assumed(edit)),
        notes=tuple(summary.notes(edit, redefined)),
        redefined=tuple(redefined),
    )


def review(
    original: Original | None,
    project: Project,
    terms: Terms,
    checks: Sequence[Sequence[Check]] = (WITHOUT_SOLVER, VERIFICATION, ONCE_VERIFIED),
) -> list[Violation]:
    """Only the violations that `review_file` finds."""
    return list(review_file(original, project, terms, checks).violations)


def resolve_edit(
    original: Original | None, project: Project, terms: Terms
) -> ResolvedEdit | list[Violation]:
    """The edit, once it is compared and resolved, or the violations that stop it before then."""
    if too_large := terms.limits.violation(project.texts[project.root], project.root):
        return [too_large]
    # What it includes is not opened yet, since that may not be ours to read.
    alone = Program(replace(project, includes=False, config=None))
    if alone.errors:
        return verification.invalid(alone.errors[:1], project.root)
    if original and (directives := list(_changed_directives(original, alone, terms))):
        return directives
    tree = alone.syntax()
    program = Program(project) if project.includes else alone
    compared = _compare(original, tree, program, terms)
    if compared.violations:
        return compared.violations
    if not program.resolve():
        return verification.invalid(program.errors, project.root)
    program.stored = terms.stored
    return ResolvedEdit(original, program, compared.changes, terms, compared.removals)


def _changed_directives(original: Original, edited: Program, terms: Terms) -> Iterator[Violation]:
    root = edited.project.root
    if edited.source().preprocessed and not original.tree.source.preprocessed:
        lines = edited.project.texts[root].split("\n")
        line = next((n for n, text in enumerate(lines, 1) if text.strip().startswith("#")), 1)
        yield Violation(Rule.DIRECTIVE, "a preprocessor line was added", Location(root, line))
    includes = {include.file: include.location for include in edited.includes}
    for file in includes.keys() - original.includes - terms.new_files:
        yield Violation(Rule.DIRECTIVE, "an `include` was added", includes[file])
    if original.includes - includes.keys():
        yield Violation(Rule.DIRECTIVE, "an `include` was removed", Location(root, 1))


def _compare(
    original: Original | None, tree: Node, program: Program, terms: Terms
) -> TextComparison:
    """The changes that the policy allows, and a violation for each that it does not."""
    if original is None:
        comparison = TextComparison(terms.rules)
        comparison.add_file(tree)
        return comparison
    calls_lemmas = terms.rules.allow(Region.BODY, Freedom.PROOF)
    lemmas = lemma_names(program, original.tree, tree) if calls_lemmas else frozenset()
    names = (terms.new_names.get(file, ()) for file in terms.new_files)
    importable = frozenset[str]().union(*names).difference(original.tree.tokens)
    removable = set(map(as_written, terms.implement)) if terms.rules.frees_code else ()
    comparison = TextComparison(terms.rules, lemmas, original.given, importable, removable)
    comparison.compare(original.tree, tree)
    return comparison
