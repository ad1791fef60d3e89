"""Values of a datatype that are made by calling the program's own functions."""

from collections.abc import Iterator, Sequence
from itertools import islice
from weakref import WeakKeyDictionary

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.concrete import contents
from dafcheck.evaluation.interpreter import Evaluator
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.values import LONGEST_TEXT, Value, Values, interleaved, needs_of, rows

MOST_STATES = 24
MOST_BUILDERS = 8
MOST_CALLS = 40
"""The limit for one function on one state."""
STATE_STEPS = 60_000

_known: WeakKeyDictionary[Program, dict[object, list[Value] | None]] = WeakKeyDictionary()
"""What each search of a program found, or None if that cannot be shared."""


def built_states(subject: Subject, values: Values, evaluator: Evaluator, type: Type) -> list[Value]:
    """Values that the program's own functions build, which meet invariants that literals would not.

    The contracts of one program often have the same functions and arguments, and share the search.
    """
    if type.head != "datatype":
        return []
    builders = list(islice(_builders(subject, values, type), MOST_BUILDERS))
    wanted = dict.fromkeys(f.type for builder in builders for f in builder.inputs if f.type)
    arguments = tuple(tuple(value.text for value in values.of(each)) for each in wanted)
    key = (type, tuple(builders), tuple(map(values.scope.name, builders)), arguments)
    known = _known.setdefault(subject.program, {})
    if key not in known:
        found = _search(builders, values, Evaluator(subject.program), type)
        # A value that is a function goes on using the evaluator that made it.
        has_function = any(callable(part) for one in found for part in contents(one.concrete))
        known[key] = None if has_function else found
    shared = known[key]
    return _search(builders, values, evaluator, type) if shared is None else shared


def _search(
    builders: Sequence[Declaration], values: Values, evaluator: Evaluator, type: Type
) -> list[Value]:
    """The results of functions that take no such value, then of the others on those, by breadth."""
    makers = [builder for builder in builders if not _takes(builder, type)]
    steps = [builder for builder in builders if _takes(builder, type)]
    limit = evaluator.steps + STATE_STEPS

    def calls(function: Declaration, state: Value | None) -> Iterator[Value]:
        types = [formal.type for formal in function.inputs if formal.type]
        columns = [
            [state] if state and _same(wanted, type) else values.of(wanted) for wanted in types
        ]
        for row in islice(rows(columns), MOST_CALLS):
            given = [argument.concrete for argument in row]
            result = evaluator.result(function, given) if evaluator.steps < limit else None
            if result is not None:
                arguments = ", ".join(argument.text for argument in row)
                text = f"{values.scope.name(function)}({arguments})"
                if len(text) <= LONGEST_TEXT:
                    yield Value(text, result, (function.name, *needs_of(row)))

    found = list(dict.fromkeys(interleaved(islice(calls(maker, None), 3) for maker in makers)))
    for state in found:
        made = dict.fromkeys(interleaved(calls(step, state) for step in steps))
        found += [result for result in made if result not in found][: MOST_STATES // 3]
        if len(found) >= MOST_STATES:
            break
    return found[:MOST_STATES]


def _builders(subject: Subject, values: Values, type: Type) -> Iterator[Declaration]:
    """The functions that return this type, in the modules that the contract draws on."""
    modules = dict.fromkeys(
        definition.module for definition in (subject.declaration, *subject.definitions)
    )
    for function in (member for module in modules for member in values.scope.members(module)):
        usable = (
            function.kind == Kind.FUNCTION
            and function.body
            and not function.node.all(Role.GENERICS)
        )
        if usable and _same(function.node.type, type) and values.scope.name(function):
            yield function


def _takes(function: Declaration, type: Type) -> bool:
    return any(_same(formal.type, type) for formal in function.inputs)


def _same(one: Type | None, other: Type) -> bool:
    return one is not None and one.expanded.declaration == other.expanded.declaration
