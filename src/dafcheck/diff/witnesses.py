"""Counterexamples whose parameters are records or objects, which few sampled values would fit.

The search starts from the simplest state. It evaluates the clauses in order, and goes on to the
states that differ in one of the slots that the deciding clause has read.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice

from dafcheck.dafny.logic import conjuncts, one_line, variables
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import fresh_name, parameter
from dafcheck.diff.states import (
    Instance,
    ObjectEvaluator,
    Place,
    Ranks,
    States,
    before_the_call,
    changes,
    objects_in,
)
from dafcheck.evaluation.concrete import Array, Concrete, NoValue
from dafcheck.evaluation.counterexamples import MOST_CANDIDATES, Counterexample, since
from dafcheck.evaluation.interpreter import Bindings, Certainty
from dafcheck.evaluation.literals import Literals
from dafcheck.evaluation.machine import THIS
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.values import Values
from dafcheck.evaluation.witness import asserted, demonstration
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved
from dafcheck.proving.implication import Comparison, definitions

MOST_STATES = 1500
MOST_ALIASES = 3
STEPS = 300_000
UNREAD = 20
"""How much later a slot is tried if no clause named its field. A pattern reads it with no name."""

_REFERENCES = ("class", "array")


@dataclass(frozen=True)
class _Found:
    places: Sequence[Place]
    met: Sequence[Node]
    """The clauses that hold after the premises, up to the one that fails."""
    failed: Node
    guessed: frozenset[Node]
    """The clauses whose value the interpreter is not sure of."""


def structured_counterexample(
    comparison: Comparison, *, is_theorem: bool
) -> Inquiry[Counterexample | None]:
    """As `sought`. With `is_theorem`, the given contract is that of a lemma that Dafny verified,
    so its conclusions hold for any input and need not be evaluated."""
    examples: dict[Attempt, tuple[Counterexample, bool]] = {}
    for search, found in islice(_finds(comparison, is_theorem), MOST_CANDIDATES):
        with suppress(NoValue):  # A function has no literal.
            examples[search.attempt(found)] = search.described(found), not found.guessed
            if not found.guessed:
                break
    if proof := (yield from first_proved(examples)):
        return replace(examples[proof][0], evidence=proof.evidence)
    return next((example for example, is_exact in examples.values() if is_exact), None)


def _finds(comparison: Comparison, is_theorem: bool) -> Iterator[tuple["_Search", _Found]]:
    """First with all objects distinct, and then with one object for two parameters."""
    inputs = comparison.both.inputs
    objects = [formal for formal in inputs if formal.type and formal.type.head in _REFERENCES]
    aliases = [
        {second: first} for first, second in combinations(objects, 2) if first.type == second.type
    ]
    for alias in ({}, *aliases[:MOST_ALIASES]):
        with suppress(NoValue):
            search = _Search(comparison, is_theorem, alias)
            yield from ((search, found) for found in search.finds())


class _Search:
    def __init__(
        self, comparison: Comparison, is_theorem: bool, aliases: Mapping[Node, Node]
    ) -> None:
        self._aliases = aliases
        self._both = both = comparison.both
        self._subject = Subject(comparison.program, both, proved=False)
        self._evaluator = ObjectEvaluator(comparison.program)
        self._premises = _parts(comparison.wanted_requires)
        self._asked = _parts(comparison.given_requires, known=self._premises)
        promised = _parts(comparison.given_ensures)
        self._wanted = _parts(comparison.wanted_ensures, known=promised)
        self._promised = [] if is_theorem else promised
        self._derived = _defined_inputs(both.inputs, comparison.wanted_requires)
        self._derived |= definitions(both.outputs, comparison.given_ensures)
        values = Values(self._subject, self._evaluator)
        self._literals = Literals(comparison.program, values.scope)
        self._states = States(self._subject, values, [*self._derived, *aliases])
        is_two_state = both.kind == Kind.TWO_STATE_LEMMA
        self._is_apt = not is_two_state and any(
            [self._states.is_structured, self._derived, aliases]
        )

    def finds(self) -> Iterator[_Found]:
        start = (0,) * len(self._states.slots)
        waiting, seen = [(0, start)] if self._is_apt else [], {start}
        for _ in range(MOST_STATES):
            if not waiting or self._evaluator.steps > STEPS:
                return
            ranks = heapq.heappop(waiting)[1]
            found, progress, costs = self._tested(ranks)
            if found:
                yield self._simplified(ranks, found)
            for slot, cost in costs.items():
                other = (*ranks[:slot], ranks[slot] + 1, *ranks[slot + 1 :])
                if other[slot] < self._states.slots[slot].size and other not in seen:
                    seen.add(other)
                    heapq.heappush(waiting, (sum(other) + cost - progress, other))

    def _simplified(self, ranks: Ranks, found: _Found) -> _Found:
        """With its simplest value in each slot that makes no difference."""
        for slot in (slot for slot, rank in enumerate(ranks) if rank):
            simpler = (*ranks[:slot], 0, *ranks[slot + 1 :])
            if (other := self._tested(simpler)[0]) and other.guessed <= found.guessed:
                ranks, found = simpler, other
        return found

    def _tested(self, ranks: Ranks) -> tuple[_Found | None, int, dict[int, int]]:
        """What a state shows, how many conjuncts it got past, and the slots to vary next."""
        places, bindings = self._states.at(ranks)
        bindings |= {alias.target: bindings[same.target] for alias, same in self._aliases.items()}
        guessed, costs, progress = set[Node](), dict[int, int](), 0
        for formal, definition in self._derived.items():
            is_input = formal in self._both.inputs
            value, exact = self._evaluated(definition, bindings, is_input)
            if not (exact and self._evaluator.membership(formal.type, value).value):
                continue  # A clause that needs it will have no value either.
            bindings[formal.target] = value
            assert formal.type
            places.append(
                Place(formal.name, formal, formal.type, value if is_input else None, value)
            )
        clauses = [*self._premises, *self._asked, *self._promised, *self._wanted]
        for at, clause in enumerate(clauses):
            is_before = at < len(self._premises) + len(self._asked)
            if at == len(self._premises) + len(self._asked) and not self._fits(places, bindings):
                return None, progress, costs
            value, exact = self._evaluated(clause, bindings, is_before)
            guessed |= set() if exact else {clause}
            progress += 1 + len(self._evaluator.passed)
            is_goal = clause in self._asked or clause in self._wanted
            if is_goal or value is not True:
                for slot, cost in self._read_by(clause, is_before):
                    costs[slot] = min(cost, costs.get(slot, cost))
            if value is not True:
                needed = (f for f in self._derived if f in self._both.inputs or not is_before)
                is_whole = all(formal.target in bindings for formal in needed)
                found = _Found(
                    places, clauses[len(self._premises) : at], clause, frozenset(guessed)
                )
                return found if is_goal and value is False and is_whole else None, progress, costs
        return None, progress, costs

    def _evaluated(self, node: Node, bindings: Bindings, is_before: bool) -> tuple[Concrete, bool]:
        self._evaluator.forget()
        found = self._evaluator.evaluate(node, before_the_call(bindings) if is_before else bindings)
        return found.value, found.certainty is Certainty.EXACT

    def _read_by(self, clause: Node, is_before: bool) -> Iterator[tuple[int, int]]:
        """Each slot that the clause which was last evaluated may depend on, with a cost."""
        roots: set[str | None] = {THIS, *variables(clause)}
        for formal, definition in reversed(self._derived.items()):
            roots |= variables(definition) if formal.target in roots else set()
        roots |= {same.target for same in self._aliases.values()}
        names = {"", *self._evaluator.read}
        for number, slot in enumerate(self._states.slots):
            if slot.variable in roots and not (slot.is_outcome and is_before):
                yield number, 0 if slot.name in names else UNREAD

    def _fits(self, places: Sequence[Place], bindings: Bindings) -> bool:
        """Whether all that the call changes is in its frame."""
        allowed: set[tuple[str, str | None]] = set()
        for frame in self._both.modifies:
            name = frame.tokens[-1] if frame.source.tokens[frame.last - 1] == "`" else None
            if name and frame.first == frame.last:
                allowed.add(("this", name))
            elif (held := self._evaluated(frame[Role.FRAMED], bindings, True))[1]:
                allowed |= {(one, name) for one in objects_in(held[0])}
        return all({(one, name), (one, None)} & allowed for one, name in changes(places))

    def described(self, found: _Found) -> Counterexample:
        inputs, outputs = [], []
        is_refused = found.failed in self._asked
        for place in found.places:
            if not isinstance(place.after, Instance):
                before, after = self._texts(place)
                inputs += [(place.path, before)] if before else []
                outputs += [(place.path, after)] if after != before and not is_refused else []
        inputs += [(alias.name, same.name) for alias, same in self._aliases.items()]
        clause = one_line(found.failed.text)
        return Counterexample(clause, is_refused, tuple(inputs), tuple(outputs), worded="")

    def _texts(self, place: Place) -> tuple[str, str]:
        """Its value on each side of the call, or nothing where it has none."""
        if isinstance(array := place.after, Array):
            before, after = (self._cells(place, cells) for cells in (array.old_cells, array.cells))
            return f"[{', '.join(before)}]", f"[{', '.join(after)}]"

        def text(value: Concrete) -> str:
            if names := objects_in(value):
                return f"{{{', '.join(names)}}}"
            return "" if value is None else self._literals.of(value, place.type)

        return text(place.before), text(place.after)

    def _cells(self, array: Place, cells: Iterable[Concrete]) -> list[str]:
        return [self._literals.of(cell, array.type.expanded.arguments[0]) for cell in cells]

    def attempt(self, found: _Found) -> Attempt:
        """A method that takes any objects, gives their fields these values, and asserts the rest.

        What cannot be assigned is tested for. Some objects pass each test, so nothing is vacuous.
        If the interpreter guessed at some clauses, Dafny is asked only about those.
        """
        objects = [place for place in found.places if isinstance(place.after, Instance | Array)]
        tests = [f"{p.path} != null" for p in objects if "?" in p.type.text.partition("<")[0]]
        tests += [f"{a.path} as object != {b.path} as object" for a, b in combinations(objects, 2)]
        first = [f"var {alias.name} := {same.name};" for alias, same in self._aliases.items()]
        then = []
        for place in found.places:
            if isinstance(array := place.after, Array):
                tests.append(f"{place.path}.Length == {len(array.cells)}")
                first += self._filled(place, array.old_cells)
                then += self._filled(place, array.cells)
            elif not isinstance(place.after, Instance):
                before, after = self._texts(place)
                if not place.node or place.node.kind == Kind.CONSTANT:
                    tests.append(f"{place.path} == {after}")
                    continue
                target = place.path if place.holder else f"ghost var {parameter(place.node)}"
                first += [f"{target} := {before};"] if before else []
                then += [f"{target} := {after};"] if after != before else []
        label = fresh_name(self._both, "Before")
        asked = [clause for clause in (*found.met, found.failed) if clause in self._asked]

        def checks(clauses: Iterable[Node]) -> list[str]:
            kept = (clause for clause in clauses if clause in found.guessed or not found.guessed)
            return asserted(f"{'!' * (c is found.failed)}({since(label, c)})" for c in kept)

        statements = [*first, *checks([*self._premises, *asked])]
        if found.failed not in asked:
            later = [*found.met, found.failed][len(asked) :]
            statements += [f"label {label}: {{}}", *then, *checks(later)]
        if tests:
            statements = [f"if {' && '.join(tests)} {{", *(f"  {s}" for s in statements), "}"]
        attempt = demonstration(self._subject, "Differs", statements, [])
        draft = replace(
            attempt.draft,
            keyword="method",
            static=attempt.draft.static and self._both.kind != Kind.CONSTRUCTOR,
            parameters=tuple(parameter(p.node) for p in objects if p.node and not p.holder),
            modifies=tuple(place.path for place in objects),
        )
        return replace(attempt, draft=draft)

    def _filled(self, array: Place, cells: Sequence[Concrete]) -> list[str]:
        written = self._cells(array, cells)
        steps = [f"{array.path}[{at}] := {cell};" for at, cell in enumerate(written)]
        return [*steps, f"assert {array.path}[..] == [{', '.join(written)}];"]


def _defined_inputs(inputs: Sequence[Node], premises: Sequence[Node]) -> dict[Node, Node]:
    """Each parameter that a premise `parameter == E` fixes, with `E`, which uses no later one."""
    found: dict[Node, Node] = {}
    for formal in inputs:
        is_used = any(formal.target in variables(value) for value in found.values())
        if formal.type and formal.type.head not in _REFERENCES and not is_used:
            found |= definitions([formal], premises)
    return found


def _parts(clauses: Iterable[Node], known: Iterable[Node] = ()) -> list[Node]:
    """Their conjuncts, less those that are among the known ones, and so cannot fail."""
    texts = {part.tokens for part in known}
    return [part for clause in clauses for part in conjuncts(clause) if part.tokens not in texts]
