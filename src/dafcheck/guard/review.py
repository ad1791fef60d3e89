"""Reviewing an edit to one file, inside a job. Cheap stages come first, and any can end it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.verification import Diagnostic, Outcome, Verification
from dafcheck.dafny.vocabulary import Role
from dafcheck.guard import bugs, empty_types, inference, meaning, splitting
from dafcheck.guard.changes import Change
from dafcheck.guard.comparison import Comparison
from dafcheck.guard.limits import Limits
from dafcheck.guard.policy import Rules
from dafcheck.guard.reliance import Reliance
from dafcheck.guard.subset import SubsetCheck
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import reach
from dafcheck.trust.hazards import Bug, Edit, Hazard, hazards

MOST_ERRORS = 5


@dataclass(frozen=True)
class Original:
    """The text before the edit. It parses."""

    project: Project
    tree: Node
    includes: frozenset[str]
    """Under the paths that those files have after the edit."""
    given: Callable[[Node], bool] = field(default=lambda _hint: True)
    """Whether an assert or a `decreases *` has to stay."""

    @cached_property
    def program(self) -> Program:
        return Program(self.project)

    @cached_property
    def variables(self) -> dict[int, Node]:
        """With their inferred types, by token."""
        found = meaning.binders(self.program.syntax()) if self.program.resolve() else {}
        return {node.first: node for node in found.values()}


@dataclass(frozen=True)
class Terms:
    rules: Rules
    limits: Limits
    resource_limit: int = 0
    """0 leaves it to the project."""
    stop_at_failure: bool = False
    new_files: frozenset[str] = frozenset()
    """Those that the same edit adds. They alone may be newly included."""
    new_names: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The names of the members that the same edit adds to other files, by file."""
    included: frozenset[str] = frozenset()
    """The files that another file of the same edit includes."""


class Review:
    def __init__(self, original: Original | None, project: Project, terms: Terms) -> None:
        """`original` is None for a new file. The project holds the edited text."""
        self._original, self._project, self._terms = original, project, terms
        self._changes: list[Change] = []

    def violations(self) -> list[Violation]:
        return self.violations_without_solver() or self._first(self._verify, self._recheck)

    def violations_without_solver(self) -> list[Violation]:
        return self._first(self._read, self._compare, self._resolve, self._mean)

    def _first(self, *stages: Callable[[], Iterable[Violation]]) -> list[Violation]:
        try:
            for stage in stages:
                if found := list(dict.fromkeys(stage())):
                    return found
        except RecursionError:
            message = "an expression or a statement in it is nested too deeply"
            return [Violation(Rule.TOO_LARGE, message, Location(self._project.root, 1))]
        return []

    @cached_property
    def _written(self) -> Program:
        """Parsed without opening what it includes, which may not be ours to read."""
        return Program(replace(self._project, includes=False, config=None))

    @cached_property
    def _program(self) -> Program:
        return Program(self._project) if self._project.includes else self._written

    def _read(self) -> Iterator[Violation]:
        root = self._project.root
        if violation := self._terms.limits.violation(self._project.texts[root], root):
            yield violation
            return
        yield from self._invalid(self._written.errors[:1])
        if self._original is None or self._written.errors:
            return
        was_preprocessed = self._original.tree.source.preprocessed
        if self._written.source().preprocessed and not was_preprocessed:
            lines = self._project.texts[root].split("\n")
            line = next((n for n, text in enumerate(lines, 1) if text.strip().startswith("#")), 1)
            yield Violation(Rule.DIRECTIVE, "a preprocessor line was added", Location(root, line))
        includes = {each.file: each.location for each in self._written.includes}
        for file in includes.keys() - self._original.includes - self._terms.new_files:
            yield Violation(Rule.DIRECTIVE, "an `include` was added", includes[file])
        if self._original.includes - includes.keys():
            yield Violation(Rule.DIRECTIVE, "an `include` was removed", Location(root, 1))

    def _compare(self) -> Iterable[Violation]:
        tree = self._written.syntax()
        if self._original is None:
            self._changes = [
                Change.of_new(node) for node in tree.walk() if node.role == Role.MEMBERS
            ]
            return ()
        rules = self._terms.rules
        lemmas = self._lemma_names(self._original.tree, tree) if rules.proofs else frozenset()
        names = (self._terms.new_names.get(file, ()) for file in self._terms.new_files)
        importable = frozenset[str]().union(*names).difference(self._original.tree.tokens)
        comparison = Comparison(rules, lemmas, self._original.given, importable)
        comparison.compare(self._original.tree, tree)
        self._changes = comparison.changes
        return comparison.violations

    def _lemma_names(self, *trees: Node) -> frozenset[str]:
        named = [(node.name, node.kind) for tree in trees for node in tree.walk()]
        if self._project.includes and self._program.resolve():
            named += [(e.name.rpartition(".")[2], e.kind) for e in self._program.index.values()]
        methods = {name for name, kind in named if kind in METHODS}
        return frozenset(name for name, kind in named if kind in LEMMAS) - methods

    def _resolve(self) -> Iterable[Violation]:
        self._program.resolve()
        return self._invalid(self._program.errors)

    def _invalid(self, errors: Sequence[Diagnostic]) -> list[Violation]:
        return [self._of_error(Rule.INVALID, error) for error in errors[:MOST_ERRORS]]

    def _of_error(self, rule: Rule, error: Diagnostic) -> Violation:
        related = (f" (line {each.location.line}: {each.message})" for each in error.related)
        message = error.message + "".join(text for text in related if ": )" not in text)
        place = error.location if error.location.file else Location(self._project.root, 1)
        return Violation(rule, message, place)

    @cached_property
    def _changed(self) -> list[tuple[Declaration, Change]]:
        """A declaration comes once more for each module that inherits it."""
        names = defaultdict(list)
        for entry in self._program.index.values():
            if entry.file == self._project.root:
                names[entry.token].append(entry.name)
        return [(self._program[n], each) for each in self._changes for n in names[each.after.first]]

    @cached_property
    def _reliance(self) -> Reliance:
        return Reliance(self._program)

    def _mean(self) -> Iterator[Violation]:
        program, original = self._program, self._original
        for declaration, change in self._changed:
            if original is None:
                yield from self._reliance.own_assumptions(declaration)
            elif not declaration.inherited:
                yield from meaning.side_effects(program, declaration, change)
                yield from meaning.captured_variables(declaration, change)
                yield from meaning.captured_labels(change)
                yield from inference.retyped_variables(
                    declaration, change, lambda: original.variables
                )
                yield from self._reliance.unchecked_hints(declaration, change)
            if not declaration.inherited:
                yield from self._reliance.new_uses(declaration, change)
        yield from empty_types.assumed_values(program, self._changed)
        yield from meaning.captured_in_old_contracts(self._changes)
        yield from meaning.captured_names(program, self._new_declarations(), self._is_proof)

    def _new_declarations(self) -> set[str]:
        new = {each.name for each, change in self._changed if change.before is None}
        if self._original is None or not self._project.includes:
            return new
        old_files, includes = {self._project.root}, self._program.includes
        for _ in includes:
            old_files |= {i.file for i in includes if i.location.file in old_files}
            old_files -= self._terms.new_files
        new_files = {each.file for each in includes} - old_files | self._terms.new_files
        return new | {
            entry.name
            for entry in self._program.index.values()
            if entry.file in new_files
            or entry.name.rpartition(".")[2] in self._terms.new_names.get(entry.file, ())
            if entry.file != self._project.root
        }

    def _is_proof(self, file: str, token: int) -> bool:
        return file != self._project.root or any(each.is_proof(token) for each in self._changes)

    def _verify(self) -> Iterator[Violation]:
        terms = self._terms
        yield from self._failures(
            self._program.verify(
                resource_limit=terms.resource_limit,
                error_limit=1 if terms.stop_at_failure else MOST_ERRORS,
                stop_at_failure=terms.stop_at_failure,
            )
        )
        # Dafny trusts included files, where a lemma that fails is as good as an axiom.
        if borrowed := self._borrowed():
            flags = (*self._project.flags, "--verify-included-files")
            whole = Program(replace(self._project, flags=flags))
            whole.resolve()
            yield from self._failures(whole.verify(borrowed, resource_limit=terms.resource_limit))

    def _borrowed(self) -> list[str]:
        used = [
            use.name
            for declaration, change in (self._changed if self._project.includes else ())
            for use in declaration.uses
            if use.token in change.additions
        ]
        reached = (self._program[name] for name in reach(self._program, used))
        root = self._project.root
        return [each.name for each in reached if each.location.file != root and not each.library]

    def _failures(self, verification: Verification) -> Iterator[Violation]:
        yield from (self._of_error(Rule.INVALID, error) for error in verification.early_errors)
        for batch in verification.failures:
            if batch.outcome is Outcome.FAILED and batch.errors:
                yield from (self._of_error(Rule.UNVERIFIED, error) for error in batch.errors)
                continue
            known = batch.declaration in self._program.index
            root = Location(self._project.root, 1)
            place = self._program[batch.declaration].location if known else root
            rule = Rule.UNVERIFIED if batch.outcome is Outcome.FAILED else Rule.TIMEOUT
            ending = "ran out of resources" if batch.outcome is Outcome.EXHAUSTED else batch.outcome
            message = f"the verification of `{batch.declaration}` {ending}"
            yield Violation(rule, message, place, clocked=batch.outcome is Outcome.TIMED_OUT)

    def _recheck(self) -> Iterator[Violation]:
        program, original = self._program, self._original
        own = [(each, change) for each, change in self._changed if not each.inherited]
        brought = [hazard for each, change in own for hazard in bugs.brought_in(each, change)]
        yield from bugs.leaned_on(program, brought, self._trial)
        yield from splitting.lost_goals(program, self._changes, self._terms.resource_limit)
        remedies = [edit for hazard in brought for edit in hazard.remedy]
        for declaration, change in own:
            if original is None or change.before is None:
                continue
            name = declaration.name
            yield from bugs.stronger_open_loops(program, name, change, self._trial)
            if change.added and self._is_exposed(declaration, brought):
                probed = (program, name, change, lambda: original.program, self._trial)
                yield from bugs.new_contradictions(*probed)
            if change.changes_contract:
                check = SubsetCheck(program, declaration, change, remedies, self._trial)
                called = self._project.root in self._terms.included
                misleading = self._reliance.misleads_callers(name, called)
                yield from check.violations(bool(self._reliance.doubt(name)), misleading)

    def _is_exposed(self, declaration: Declaration, remedied: Sequence[Hazard]) -> bool:
        """Whether the task brings a bug within reach of this declaration's hints."""
        reached = (self._program[name] for name in reach(self._program, [declaration.name]))
        return any(
            hazard not in remedied
            and (each is declaration or hazard.bug is not Bug.INDUCTION_OUTSIDE_TYPE)
            for each in reached
            for hazard in hazards(each)
        )

    def _trial(
        self, program: Program, edits: Iterable[Edit], names: Sequence[str] | None, errors: int
    ) -> Verification:
        project = program.project
        copy = Program(project.with_text(project.root, program.source().edited(edits)))
        if not copy.resolve():
            return Verification((), copy.errors)
        return copy.verify(names, resource_limit=self._terms.resource_limit, error_limit=errors)
