"""Values that the program's own functions build. They meet invariants that literals would not."""

from collections.abc import Iterator
from itertools import islice

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.syntax import Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.interpreter import Evaluator
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.values import Value, Values, interleaved, needs_of, rows

MOST_STATES = 24
MOST_BUILDERS = 8
MOST_CALLS = 40
"""Of one function on one state."""
STEPS = 60_000


def states(subject: Subject, values: Values, evaluator: Evaluator, type: Type) -> list[Value]:
    """What its makers return, and then what its steps make of that, breadth first."""
    if type.head != "datatype":
        return []
    builders = list(islice(_builders(subject, values, type), MOST_BUILDERS))
    makers = [each for each in builders if not _takes(each, type)]
    steps = [each for each in builders if _takes(each, type)]
    limit = evaluator.steps + STEPS

    def calls(function: Declaration, state: Value | None) -> Iterator[Value]:
        types = [each.type for each in function.inputs if each.type]
        columns = [[state] if state and _same(each, type) else values.of(each) for each in types]
        for row in islice(rows(columns), MOST_CALLS):
            given = [each.concrete for each in row]
            result = evaluator.result(function, given) if evaluator.steps < limit else None
            if result is not None:
                text = f"{values.scope.name(function)}({', '.join(each.text for each in row)})"
                yield Value(text, result, (function.name, *needs_of(row)))

    found = list(dict.fromkeys(interleaved(islice(calls(each, None), 3) for each in makers)))
    for state in found:
        made = dict.fromkeys(interleaved(calls(each, state) for each in steps))
        found += [each for each in made if each not in found][: MOST_STATES // 3]
        if len(found) >= MOST_STATES:
            break
    return found[:MOST_STATES]


def _builders(subject: Subject, values: Values, type: Type) -> Iterator[Declaration]:
    """The functions that return this type, in the modules that the contract draws on."""
    modules = dict.fromkeys(each.module for each in (subject.declaration, *subject.definitions))
    for each in (member for module in modules for member in values.scope.members(module)):
        usable = each.kind == Kind.FUNCTION and each.body and not each.node.all(Role.GENERICS)
        if usable and _same(each.node.type, type) and values.scope.name(each):
            yield each


def _takes(function: Declaration, type: Type) -> bool:
    return any(_same(each.type, type) for each in function.inputs)


def _same(one: Type | None, other: Type) -> bool:
    return one is not None and one.expanded.declaration == other.expanded.declaration
