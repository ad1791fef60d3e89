"""Small inputs for a declaration, sorted by which of its premises they meet."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, product
from math import prod

from dafcheck.dafny.logic import is_array
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Role
from dafcheck.evaluation.concrete import Array, Concrete
from dafcheck.evaluation.interpreter import Bindings, Evaluator
from dafcheck.evaluation.states import built_states
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.values import Value, Values, interleaved
from dafcheck.text import listed

MOST_INPUTS = 500
MOST_KEPT = 120
"""The limit for the inputs that meet every premise, and for those that fail any one."""
STEPS = 100_000

type Case = Mapping[Node, Value]
"""A value for each of some parameters or results."""


class Samples:
    """The inputs for one subject. Get them with `of`, so that its probes share the search."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.evaluator = Evaluator(subject.program)
        self.values = Values(subject, self.evaluator)
        self._columns: dict[Type, list[Value]] = {}

    @classmethod
    def of(cls, subject: Subject) -> "Samples":
        return subject.once(cls)

    @cached_property
    def inputs(self) -> list[Case]:
        """All the inputs, simplest first, whether or not they meet the premises."""
        formals = self._subject.declaration.inputs
        columns = [self._column(formal) for formal in formals]
        return [dict(zip(formals, row, strict=True)) for row in combinations(columns, MOST_INPUTS)]

    @property
    def covered(self) -> list[Case]:
        """The inputs that meet every premise."""
        return self._sorted.get(None, [])

    def excluded_by(self, premise: Node) -> list[Case]:
        """The inputs that fail this premise, and no other."""
        return self._sorted.get(premise, [])

    def outcomes(self, node: Node, cases: Sequence[Case]) -> Iterator[tuple[Case, Concrete]]:
        """An expression's value in each case where it has one, until that has cost enough."""
        limit = self.evaluator.steps + STEPS // 2
        for case in cases:
            if self.evaluator.steps > limit:
                return
            if (value := self.evaluator.value(node, bindings(case))) is not None:
                yield case, value

    @cached_property
    def _sorted(self) -> dict[Node | None, list[Case]]:
        found: dict[Node | None, list[Case]] = {}
        inputs, premises = self.inputs, self._subject.premises
        limit = self.evaluator.steps + STEPS
        for case in inputs:
            if self.evaluator.steps > limit:
                break
            bound = bindings(case)
            truths = ((premise, self.evaluator.value(premise, bound)) for premise in premises)
            unmet = dict(islice(((premise, truth) for premise, truth in truths if not truth), 2))
            if len(unmet) < 2 and None not in unmet.values():
                found.setdefault(next(iter(unmet), None), []).append(case)
        return {key: _thinned(cases) for key, cases in found.items()}

    def _column(self, formal: Node) -> list[Value]:
        if formal.type is None or not self.can_write(formal):
            return []
        if formal.type not in self._columns:
            built = built_states(self._subject, self.values, self.evaluator, formal.type)
            candidates = interleaved([built, self.values.of(formal.type)])
            self._columns[formal.type] = list(dict.fromkeys(candidates))
        return self._columns[formal.type]

    def can_write(self, formal: Node) -> bool:
        """Whether it has values. A type parameter of the class around it cannot be `int`."""
        owner = self._subject.declaration.owner
        generics = self._subject.program[owner].node.all(Role.GENERICS) if owner else ()
        return not any(generic.name in formal.tokens for generic in generics)


def combinations[T](columns: Sequence[Sequence[T]], most: int) -> list[list[T]]:
    """One from each column, simplest first: all such rows if they are few, or else a spread."""
    sizes = [len(column) for column in columns]
    if prod(sizes) <= most:
        ranks = set(product(*map(range, sizes)))
    else:
        chance = random.Random(0)
        ranks = set(islice(product(*(range(min(size, 3)) for size in sizes)), most // 3))
        # Each value of each column has its turn, beside values that are mostly simple.
        for turn in range(most - len(ranks)):
            row = [min(int(chance.expovariate(0.35)), size - 1) for size in sizes]
            rank, at = divmod(turn, len(sizes))
            row[at] = rank % sizes[at]
            ranks.add(tuple(row))
    simplest = sorted(ranks, key=lambda row: (sum(row), row))
    return [[column[rank] for column, rank in zip(columns, row, strict=True)] for row in simplest]


def bindings(case: Case, after: Case | None = None) -> Bindings:
    """A case as the evaluator takes it. `after` has the results, and arrays' new cells."""
    bound: dict[str | None, Concrete] = {}
    for formal, value in {**case, **(after or {})}.items():
        before = case.get(formal, value).concrete
        held = Array(formal.name, value.concrete, before) if is_array(formal) else value.concrete
        bound[formal.target] = held
    return bound


def described(case: Case) -> str:
    """A case in words, for a message."""
    return listed(f"`{formal.name} = {value.text}`" for formal, value in case.items())


def _thinned(cases: list[Case]) -> list[Case]:
    """The simplest, and then an even spread, since the constants come late."""
    half = MOST_KEPT // 2
    return cases[:half] + cases[half :: len(cases) // MOST_KEPT + 1]
