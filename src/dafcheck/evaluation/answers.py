"""Searching for two different answers that a method's contract allows for one input."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations as pairs

from dafcheck.dafny.logic import bare, is_array, variables
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Role
from dafcheck.evaluation.concrete import contents
from dafcheck.evaluation.samples import Case, Samples, bindings, combinations
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.values import Value, collection

MOST_INPUTS = 24
"""This many of the simplest inputs are searched, and then as many of the rest."""
MOST_GUESSES = 40
MOST_MOVES = 5
"""A move goes from a guess to a neighbour that meets more of the contract."""
MOST_CHOICES = 3
STEPS = 200_000

type _Answer = tuple[Value, ...]


@dataclass(frozen=True)
class Choice:
    """Two answers that the contract allows for one input."""

    given: Case
    one: Case
    other: Case
    is_tie: bool
    """Whether they are only different positions of equal elements."""


def changed_arrays(subject: Subject) -> list[Node] | None:
    """The parameters that it modifies. None if it modifies anything but arrays among those."""
    arrays = {formal.target: formal for formal in subject.declaration.inputs if is_array(formal)}
    frames = subject.declaration.modifies
    targets = dict.fromkeys(
        frame.children[0].target if frame.children else None for frame in frames
    )
    return [arrays[target] for target in targets] if targets.keys() <= arrays.keys() else None


class Answers:
    """The answers that one subject allows. Get them with `of`, so that its probes share the search.

    An answer is the results, and the final cells of the arrays that may change.
    """

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._samples = Samples.of(subject)
        self.changed = changed_arrays(subject)
        self._outputs = (*subject.declaration.outputs, *(self.changed or ()))
        self._any_allowed = False

    @classmethod
    def of(cls, subject: Subject) -> "Answers":
        return subject.once(cls)

    @cached_property
    def choices(self) -> list[Choice]:
        """A few choices, each for another input, with ties last."""
        writable = all(map(self._samples.can_write, self._outputs))
        if self.changed is None or not self._outputs or not writable:
            return []
        found: list[Choice] = []
        covered, evaluator = self._samples.covered, self._samples.evaluator
        later = covered[MOST_INPUTS:]
        limit = evaluator.steps + STEPS
        for given in covered[:MOST_INPUTS] + later[:: len(later) // MOST_INPUTS + 1]:
            if (
                evaluator.steps > limit
                or sum(not choice.is_tie for choice in found) == MOST_CHOICES
            ):
                break
            allowed = [dict(zip(self._outputs, e, strict=True)) for e in self._search(given, limit)]
            self._any_allowed |= bool(allowed)
            open_ = [Choice(given, *two, self._is_tie(given, *two)) for two in pairs(allowed, 2)]
            found += sorted(open_, key=lambda choice: choice.is_tie)[:1]
        return sorted(found, key=lambda choice: choice.is_tie)[:MOST_CHOICES]

    @property
    def are_known(self) -> bool:
        """Whether the contract could be evaluated, so that having no choices means something."""
        return bool(self.choices) or self._any_allowed

    def _search(self, given: Case, limit: int) -> list[_Answer]:
        """Some allowed answers, found by moving towards those that meet more conjuncts."""
        evaluator, conclusions = self._samples.evaluator, self._subject.conclusions
        columns = [self._guesses(output, given) for output in self._outputs]
        scores: dict[_Answer, int] = {}
        left: set[_Answer] = set()
        waiting = list(map(tuple, combinations(columns, MOST_GUESSES)))
        allowed: list[_Answer] = []
        for _ in range(MOST_MOVES):
            for answer in (guess for guess in waiting if guess not in scores):
                bound = bindings(given, dict(zip(self._outputs, answer, strict=True)))
                scores[answer] = sum(
                    evaluator.value(conclusion, bound) is True for conclusion in conclusions
                )
                allowed += [answer] if scores[answer] == len(conclusions) else []
                if len(allowed) > 2 or evaluator.steps > limit:
                    return allowed
            best = max(
                (guess for guess in scores if guess not in left),
                key=scores.__getitem__,
                default=None,
            )
            if best is None or (allowed and allowed[0] in left):
                break
            left.add(best)
            waiting = list(self._neighbours(best, columns, given))
        return allowed

    def _guesses(self, output: Node, given: Case) -> list[Value]:
        assert output.type
        values = self._samples.values.of(output.type)
        if output in given:
            size = len(given[output].elements)
            return [given[output], *(value for value in values if len(value.elements) == size)]
        alike = [value for formal, value in given.items() if formal.type == output.type]
        return list(dict.fromkeys([*values[:2], *alike, *values[2:]]))

    def _neighbours(
        self, answer: _Answer, columns: list[list[Value]], given: Case
    ) -> Iterator[_Answer]:
        for at, (output, value) in enumerate(zip(self._outputs, answer, strict=True)):
            assert output.type
            near = self._near(value, output.type, given, resizable=output not in given)
            for other in (*near, *columns[at][:MOST_GUESSES]):
                yield (*answer[:at], other, *answer[at + 1 :])

    def _near(self, value: Value, type: Type, given: Case, *, resizable: bool) -> Iterator[Value]:
        if type.head == "int":
            present = (n for held in given.values() for n in contents(held.concrete))
            numbers = [value.concrete + 1, value.concrete - 1, *present, *range(4, 10)]
            for number in dict.fromkeys(n for n in numbers if isinstance(n, int)):
                if self._samples.evaluator.admits(type, number):
                    yield Value(str(int(number)), int(number))
        elif type.head in ("seq", "array"):
            for cells in self._edits(value.elements, type, resizable=resizable):
                if self._samples.evaluator.admits(
                    type, (edited := collection(type, cells)).concrete
                ):
                    yield edited

    def _edits(self, cells: _Answer, type: Type, *, resizable: bool) -> Iterator[_Answer]:
        elements = self._samples.values.of(type.expanded.arguments[0])[:16]
        if resizable:
            yield from (cells[:-1], *((*cells, element) for element in elements[:4]))
        yield cells[::-1]
        for element in elements:
            yield from ((*cells[:at], element, *cells[at + 1 :]) for at in range(len(cells)))

    def _is_tie(self, given: Case, one: Case, other: Case) -> bool:
        differing = {output.target for output in one if one[output] != other[output]}
        lookups = [
            node
            for conclusion in self._subject.conclusions
            for node in conclusion.walk()
            if node.operator == "[]" and bare(node[Role.FIRST]).target in differing
            if variables(node) <= bindings(given, one).keys()
        ]
        evaluator = self._samples.evaluator
        found = [
            [evaluator.value(n, bindings(given, answer)) for n in lookups]
            for answer in (one, other)
        ]
        all_positions = {bare(node[Role.FIRST]).target for node in lookups} == differing
        return all_positions and found[0] == found[1] and None not in found[0]
