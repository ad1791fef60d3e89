"""Reviewing an edit to one file, inside a job. Cheap stages come first, and any can end it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from dafcheck.dafny.declaration import LEMMAS, METHODS
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Role
from dafcheck.guard.changes import Change
from dafcheck.guard.checks import (
    assumptions,
    captures,
    contracts,
    inferred_types,
    side_effects,
    verification,
    verifier_bugs,
)
from dafcheck.guard.policy import Freedom, Region
from dafcheck.guard.resolved import Original, ResolvedEdit, Terms
from dafcheck.guard.text.comparison import TextComparison
from dafcheck.guard.violation import Rule, Violation

type Check = Callable[[ResolvedEdit], Iterable[Violation]]

WITHOUT_SOLVER: Sequence[Check] = (
    verifier_bugs.patterns_without_remedy,
    assumptions.in_new_file,
    side_effects.method_calls,
    side_effects.running_code,
    captures.variables,
    captures.labels,
    inferred_types.retyped_variables,
    assumptions.unchecked_hints,
    assumptions.new_uses,
    captures.names_in_old_contracts,
    captures.declarations,
)
VERIFICATION: Sequence[Check] = (verification.of_the_file, verification.of_included_lemmas)
ONCE_VERIFIED: Sequence[Check] = (
    verifier_bugs.patterns_leaned_on,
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


def review_file(
    original: Original | None,
    project: Project,
    terms: Terms,
    checks: Sequence[Sequence[Check]] = (WITHOUT_SOLVER, VERIFICATION, ONCE_VERIFIED),
) -> FileReview:
    """The same as `review`, with what an accepted edit implemented and what it left assumed."""
    return FileReview(tuple(review(original, project, terms, checks)))


def review(
    original: Original | None,
    project: Project,
    terms: Terms,
    checks: Sequence[Sequence[Check]] = (WITHOUT_SOLVER, VERIFICATION, ONCE_VERIFIED),
) -> list[Violation]:
    """The violations of the first stage that finds any.

    `project` holds the edited text, and `original` is None for a new file.
    """
    try:
        for stage in _stages(original, project, terms, checks):
            if found := list(dict.fromkeys(stage)):
                return found
    except RecursionError:
        message = "an expression or a statement in it is nested too deeply"
        return [Violation(Rule.TOO_LARGE, message, Location(project.root, 1))]
    return []


def _stages(
    original: Original | None, project: Project, terms: Terms, checks: Sequence[Sequence[Check]]
) -> Iterator[Iterable[Violation]]:
    """Each stage runs only if those before it found nothing."""
    yield filter(None, [terms.limits.violation(project.texts[project.root], project.root)])
    # What it includes is not opened yet, since that may not be ours to read.
    alone = Program(replace(project, includes=False, config=None))
    yield verification.invalid(alone.errors[:1], project.root)
    yield _changed_directives(original, alone, terms) if original else ()
    tree = alone.syntax()
    program = Program(project) if project.includes else alone
    changes, refused = _compare(original, tree, program, terms)
    yield refused
    program.resolve()
    yield verification.invalid(program.errors, project.root)
    edit = ResolvedEdit(original, program, changes, terms)
    for stage in checks:
        yield [violation for check in stage for violation in check(edit)]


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
) -> tuple[list[Change], list[Violation]]:
    """The changes that the policy allows, and a violation for each that it does not."""
    if original is None:
        return [Change.of_new(node) for node in tree.walk() if node.role == Role.MEMBERS], []
    calls_lemmas = terms.rules.allow(Region.BODY, Freedom.PROOF)
    lemmas = _lemma_names(program, original.tree, tree) if calls_lemmas else frozenset()
    names = (terms.new_names.get(file, ()) for file in terms.new_files)
    importable = frozenset[str]().union(*names).difference(original.tree.tokens)
    comparison = TextComparison(terms.rules, lemmas, original.given, importable)
    comparison.compare(original.tree, tree)
    return comparison.changes, comparison.violations


def _lemma_names(program: Program, *trees: Node) -> frozenset[str]:
    """The names that only lemmas have, so that a call of one is known to be proof."""
    named = [(node.name, node.kind) for tree in trees for node in tree.walk()]
    if program.project.includes and program.resolve():
        named += [(entry.name.rpartition(".")[2], entry.kind) for entry in program.index.values()]
    methods = {name for name, kind in named if kind in METHODS}
    return frozenset(name for name, kind in named if kind in LEMMAS) - methods
