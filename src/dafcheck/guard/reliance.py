"""New uses of what rests on an assumption. Given an axiom and `Oops(1)`, `Oops(0)` may be false."""

from collections.abc import Iterable, Iterator
from functools import cache

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS, METHODS, Declaration, Use
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.meaning import binders
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import Hatch, assumptions, reach, silencers
from dafcheck.trust.hazards import Bug, hazards

_FLOW = (Kind.RETURN, Kind.BREAK_OR_CONTINUE, Kind.ASSIGN_OR_RETURN)
_FUEL = ((Kind.ATTRIBUTE, "fuel"), (Kind.ATTRIBUTE, "@fuel"))


class Reliance:
    """For one resolved program."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._silencers = cache(lambda source: silencers(program, source))
        self._own = cache(self._own_doubt)
        self.doubt = cache(self._doubt)
        """What a declaration rests on that Dafny has not proved, if anything."""

    def _doubt(self, name: str) -> str | None:
        return next(filter(None, map(self._own, self._rests_on(name))), None)

    def _rests_on(self, name: str) -> list[str]:
        """What an interface leaves open rests on each implementation that the program has."""
        found = list(reach(self._program, [name]))
        while more := {new for each in found for new in self._implementations(each)} - set(found):
            found = list(reach(self._program, [*found, *sorted(more)]))
        return found

    def _implementations(self, name: str) -> Iterator[str]:
        declaration = self._program[name]
        if declaration.kind in CALLABLES and not declaration.body:
            for other in self._named(declaration.node.name):
                # By place, since an abstract import has copies of its module's declarations.
                bases = (self._program[n] for n in (other.refines, other.overrides) if n)
                if any(base.location == declaration.location for base in bases):
                    yield other.name

    def _named(self, word: str) -> Iterator[Declaration]:
        names = self._program.index
        return (self._program[n] for n in names if n.rpartition(".")[2].partition("#")[0] == word)

    def _own_doubt(self, name: str) -> str | None:
        declaration = self._program[name]
        if declaration.library and name.startswith("Std."):
            return None
        for each in assumptions(self._program, declaration):
            if each.hatch not in (Hatch.ONLY, Hatch.ABSTRACT):
                return f"{each.hatch.value} (line {each.location.line})"
        if declaration.kind in CALLABLES and self._silencers(declaration.node.source):
            return Hatch.ONLY.value
        for hazard in hazards(declaration):
            if hazard.bug is not Bug.INDUCTION_OUTSIDE_TYPE:
                return f"a pattern that Dafny verifies unsoundly (its issue {hazard.bug})"
        return None

    def misleads_callers(self, name: str, called_elsewhere: bool) -> bool:
        """Whether a stronger contract would hand others more of an assumption."""
        program = self._program
        unsound = (
            each.hatch not in (Hatch.DIVERGENCE, Hatch.ABSTRACT)
            for reached in self._rests_on(name)
            if self._own(reached)
            for each in assumptions(program, program[reached])
        )
        others = (program[e.name] for e in program.index.values() if e.file == program.project.root)
        callers = (each for each in others for use in each.uses if use.name == name != each.name)
        return any(unsound) and (called_elsewhere or any(callers))

    def unchecked_hints(self, declaration: Declaration, change: Change) -> Iterator[Violation]:
        """Those who use a contract or a function take its asserts, and its measure, as proved."""
        node = declaration.node
        body = declaration.body if declaration.kind in LEMMAS | METHODS else None
        measures = node.all(Role.DECREASES) if declaration.kind not in METHODS else ()
        exported = [
            each
            for each in node.walk()
            if each.role == Role.STATEMENT or each in measures
            if each.source.name == change.after.source.name
            if each.first in change.additions and not (body and body.holds(each.source, each.first))
        ]
        if exported and self._is_unchecked(declaration):
            message = f"Dafny does not verify `{declaration.name}`, so its users would assume this"
            yield Violation(Rule.ESCAPE_HATCH, message, exported[0].location)

    def _is_unchecked(self, declaration: Declaration) -> bool:
        hatches = {each.hatch for each in assumptions(self._program, declaration)}
        silenced = self._silencers(declaration.node.source) and Hatch.ONLY not in hatches
        return Hatch.UNCHECKED in hatches or bool(silenced)

    def own_assumptions(self, declaration: Declaration) -> Iterator[Violation]:
        """For a new file, which may have none."""
        for each in assumptions(self._program, declaration):
            yield Violation(Rule.ESCAPE_HATCH, f"a new file has {each.hatch.value}", each.location)
        for hazard in hazards(declaration):
            if not hazard.remedy:
                message = f"a new file has a pattern that Dafny verifies unsoundly ({hazard.bug})"
                yield Violation(Rule.VERIFIER_BUG, message, hazard.node.location)

    def new_uses(self, declaration: Declaration, change: Change) -> Iterator[Violation]:
        """Beyond the very calls that the original makes."""
        for use in self._doubtful(declaration, change):
            if not _is_the_originals(use, self._program[use.name], declaration, change):
                message = (
                    f"this is a new use of `{use.name}`, which rests on {self.doubt(use.name)}"
                )
                yield Violation(Rule.USES_ASSUMPTION, message, use.source.location(use.token))

        for mention in _unfolded(change):
            for used in self._named(mention.name):
                if used.kind in FUNCTIONS and used.body and (doubt := self.doubt(used.name)):
                    message = f"this newly unfolds `{used.name}`, which rests on {doubt}"
                    yield Violation(Rule.USES_ASSUMPTION, message, mention.location)

    def _doubtful(self, declaration: Declaration, change: Change) -> Iterator[Use]:
        variables = {node.first for node in binders(declaration.node).values()}
        for use in declaration.uses:
            if use.source.name != change.after.source.name or not change.is_proof(use.token):
                continue
            if self._program.index[use.name].kind in {*CALLABLES, Kind.CONSTANT}:
                yield from [use] if self.doubt(use.name) else []
            # Only a new variable can lean on a type's unproved witness.
            elif use.token in variables and self._own(use.name):
                yield use


def _unfolded(change: Change) -> Iterator[Node]:
    """The names in each new `reveal` and `{:fuel}`. They are no `Use`, since they call nothing."""
    for node in (node for added in change.added for node in added.node.walk()):
        if node.kind == Kind.HIDE_REVEAL or (node.kind, node.name.lower()) in _FUEL:
            yield from (part for part in node.walk() if part.name)


def _is_the_originals(
    use: Use, used: Declaration, declaration: Declaration, change: Change
) -> bool:
    addition = change.additions.get(use.token)
    if addition is None:
        return not _changes_flow(declaration, change)
    # Where a lemma is called decides what it gives, and a function's `ensures` holds everywhere.
    if change.before is None or used.kind in LEMMAS:
        return False
    declared = binders(declaration.node)
    term = _closed_term(use, declaration.node, declared, change)
    if term is None:
        return False
    mentioned = [declared[node.target] for node in term.walk() if node.target in declared]
    constant = all(
        each.role == Role.INPUTS or term.holds(each.source, each.first) for each in mentioned
    )
    return _occurs(term, [change.before] if constant else addition.beside)


def _closed_term(use: Use, tree: Node, declared: dict[str, Node], change: Change) -> Node | None:
    """The smallest expression around a use that needs no variable of the new text's own."""
    around = [node for node in tree.walk() if node.holds(use.source, use.token) and node.type]
    for term in reversed(around):
        needed = (declared[node.target] for node in term.walk() if node.target in declared)
        outside = [each for each in needed if not term.holds(each.source, each.first)]
        is_callee = term.role == Role.HEAD
        if not is_callee and not any(each.first in change.additions for each in outside):
            return term
    return None


def _occurs(term: Node, trees: Iterable[Node]) -> bool:
    nodes = (node for tree in trees for node in tree.walk())
    return any(node.kind == term.kind and node.tokens == term.tokens for node in nodes)


def _changes_flow(declaration: Declaration, change: Change) -> bool:
    """Whether a call that was kept may now be reached in other cases, or with other values."""
    lost = (node for removed in change.removed for node in removed.walk())
    if any(node.kind in _FLOW or node.role == Role.TARGETS for node in lost):
        return True
    declared = binders(declaration.node)
    new = {target for target, node in declared.items() if node.first in change.additions}
    return any(
        node.role == Role.TARGETS and node.target not in new
        if node.first in change.additions
        else node.target in new
        for node in declaration.node.walk()
    )
