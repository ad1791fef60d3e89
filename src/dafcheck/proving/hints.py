"""Proof hints that make Z3 try a quantifier at particular terms. None can make a proof unsound."""

from collections.abc import Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import COMPARISONS, bare, conjuncts, variables
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Role
from dafcheck.dafny.writing import conjunction, text

MOST_INSTANCES = 6
DEEPEST_FIELD = 2


def instances(quantifier: Node, around: Declaration) -> list[str]:
    """Statements that evaluate a quantifier's body at its bounds and at the parameters."""
    bound = quantifier.all(Role.BOUND)
    if quantifier.all(Role.DOMAIN) or len(bound) > 2:
        return []
    choices: list[tuple[str, ...]] = [()]
    for variable in bound:
        tried = list(dict.fromkeys(terms(variable, quantifier, around)))
        choices = [(*chosen, term) for chosen in choices for term in tried]
    guard = conjunction(quantifier.all(Role.RANGE))
    body = f"if ({text(quantifier[Role.TERM])}) {{}}"
    body = f"if {guard} {{ {body} }}" if guard else body
    names = ", ".join(variable.name for variable in bound)
    return [
        f"{{ var {names} := {', '.join(chosen)}; {body} }}"
        for chosen in choices[: MOST_INSTANCES * len(bound)]
    ]


def terms(variable: Node, quantifier: Node, around: Declaration) -> Iterator[str]:
    """What is worth trying for one of a quantifier's variables."""
    if variable.type and variable.type.text == "int":
        yield "0"
        yield from _bounds(variable, quantifier)
    for formal in around.inputs:
        if formal.type == variable.type and formal.name != variable.name:
            yield formal.name
    if variable.type and variable.type.text == "nat":
        yield from ("0", "1")
        yield from (term for term in _bounds(variable, quantifier) if not term.endswith("- 1"))


def _bounds(variable: Node, quantifier: Node) -> Iterator[str]:
    term = bare(quantifier[Role.TERM])
    guards = [
        *quantifier.all(Role.RANGE),
        *([term[Role.FIRST]] if term.operator in ("==>", "&&") else []),
    ]
    own = {sibling.target for sibling in quantifier.all(Role.BOUND)}
    for guard in (bare(part) for whole in guards for part in conjuncts(whole)):
        operands = guard.all(Role.OPERANDS, Role.FIRST, Role.SECOND)
        compared = guard.operator and set(guard.operator.split()) <= COMPARISONS
        if compared and any(operand.target == variable.target for operand in operands):
            for operand in operands:
                if operand.type and operand.type.head == "int" and not variables(operand) & own:
                    yield from (f"({text(operand)}){step}" for step in ("", " - 1", " + 1"))


def elements(program: Program, declaration: Declaration) -> list[str]:
    """Statements that mention an element of each collection among the parameters.

    That instantiates the quantifiers inside definitions, which a hint here cannot name.
    """
    return [
        hint
        for formal in declaration.inputs
        for hint in _elements(program, formal.name, formal.type, DEEPEST_FIELD)
    ]


def _elements(program: Program, term: str, type: Type | None, depth: int) -> Iterator[str]:
    if type is None:
        return
    type = type.expanded
    if type.head in ("seq", "array") and not type.text.startswith("array?"):
        items = term if type.head == "seq" else f"{term}[..]"
        ends = f"{term}[0] in {items} && {term}[|{items}| - 1] in {items}"
        yield f"if |{items}| > 0 {{ assert {ends}; }}"
    elif type.head in ("set", "map"):
        keys = term if type.head == "set" else f"{term}.Keys"
        value = f" assert {term}[some'] in {term}.Values;" if type.head == "map" else ""
        yield f"if {keys} != {{}} {{ var some' :| some' in {keys};{value} }}"
    elif type.head == "datatype" and type.declaration and depth:
        for field in program[type.declaration].record_fields:
            yield from _elements(program, f"{term}.{field.name}", field.type, depth - 1)
