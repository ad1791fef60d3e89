"""An extreme predicate that branches over as many values as there are ordinals has no last stage.

Dafny forbids a bound variable of type `ORDINAL` for that reason, but not one whose type holds one.
"""

from collections.abc import Iterator

from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import (
    BroughtBy,
    Bug,
    Hazard,
    Site,
    Spread,
    unconditional_proofs,
)
from dafcheck.trust.containment import Shape, contents, shape_of, types_of

_BRANCHING: dict[str, Kind] = {
    Kind.GREATEST_PREDICATE: Kind.EXISTS,
    Kind.LEAST_PREDICATE: Kind.FORALL,
}
"""The quantifier that each is not continuous in. A negation turns the other one into it."""
_FINITE = ("set", "seq", "multiset", "map")


def _find(site: Site) -> Iterator[Hazard]:
    program, predicate = site.program, site.declaration
    if predicate.kind not in _BRANCHING or not predicate.body:
        return
    for quantifier, is_negated in _quantifiers(predicate.body):
        branches = (quantifier.kind == _BRANCHING[predicate.kind]) != is_negated
        called = {node.target or "" for node in quantifier.walk()} & program.index.keys()
        if branches and predicate.name in reach(program, called):
            for variable in quantifier.all(Role.BOUND):
                type = variable.type
                if (
                    type
                    and not _is_bounded(variable, quantifier)
                    and _is_huge(program, shape_of(type))
                ):
                    yield Hazard(BUG, quantifier, (), type.text)


def _quantifiers(body: Node) -> Iterator[tuple[Node, bool]]:
    """Each quantifier, and whether it stands under an odd number of negations."""
    waiting = [(body, False)]
    while waiting:
        node, is_negated = waiting.pop()
        if node.kind in (Kind.FORALL, Kind.EXISTS):
            yield node, is_negated
        waiting += [(part, is_negated != _negates(node, part)) for part in node.children]


def _negates(node: Node, part: Node) -> bool:
    if node.kind == Kind.BINARY:
        # The parser swaps the operands of `<==`, so the premise is found by its place.
        premises = {"==>": node.children[0], "<==": node.children[-1]}
        return premises.get(node.operator) is part
    return node.operator == "Not" or (node.kind == Kind.FORALL and part.role == Role.RANGE)


def _is_bounded(variable: Node, quantifier: Node) -> bool:
    """Whether the quantifier takes it from a finite collection that no other variable chooses."""
    parts, term = quantifier.children, quantifier[Role.TERM]
    conditions = list(quantifier.all(Role.RANGE))
    if quantifier.kind == Kind.EXISTS:
        conditions.append(term)
    elif term.operator == "==>":
        conditions.append(term[Role.FIRST])
    collections = [p for p in parts[parts.index(variable) + 1 :][:1] if p.role == Role.DOMAIN]
    for condition in conditions:
        if condition.operator == "&&" or condition.kind == Kind.PARENTHESES:
            conditions += condition.children
        elif condition.operator == "in" and condition.children[0].target == variable.target:
            collections.append(condition.children[1])
    bound = {other.target for other in quantifier.all(Role.BOUND)}
    return any(
        collection.type
        and collection.type.head in _FINITE
        and bound.isdisjoint(node.target for node in collection.walk())
        for collection in collections
    )


def _is_huge(program: Program, shape: Shape) -> bool:
    """A type parameter or `object` counts if the program has a type that could stand for it."""
    held = {part.shape for part in contents(program, shape)}
    is_open = any(part.head in ("parameter", "class") and not part.declaration for part in held)
    return Shape("ORDINAL") in held or (is_open and _has_huge_type(program, None))


@remembered
def _has_huge_type(program: Program, _key: None) -> bool:
    declared = (Shape("any", name) for name in types_of(program) if not program[name].library)
    return any(
        part.shape.head == "ORDINAL" for shape in declared for part in contents(program, shape)
    )


BUG = Bug(
    issue=6522,
    find=_find,
    pattern="an extreme predicate that ranges over `{subject}`, which can hold an `ORDINAL`",
    advice="an extreme predicate that ranges over `{subject}`, which can hold an `ORDINAL`, lets "
    "Dafny prove what is false; take the variable from a finite collection",
    brought_by=BroughtBy.NEW_TEXT,
    spread=Spread.ALWAYS,
    victims=unconditional_proofs,
    sample="""
        datatype Rung = At(height: ORDINAL) | Roof
        ghost predicate Under(a: Rung, b: Rung) { a.At? && (b.At? ==> a.height < b.height) }
        greatest predicate Falls(r: Rung) { exists next :: Under(next, r) && Falls(next) }
        lemma Stages(k: ORDINAL, r: Rung) requires r.At? ==> k <= r.height ensures Falls#[k](r) {
          if k.Offset > 0 { Stages(k - 1, At(k - 1)); assert Under(At(k - 1), r); }
          else { forall j: ORDINAL | j < k ensures Falls#[j](r) { Stages(j, r); } }
        }
        lemma Lands(r: Rung) ensures !Falls(r) decreases r.Roof?, if r.At? then r.height else 0 {
          forall next | Under(next, r) ensures !Falls(next) { Lands(next); }
        }
        lemma Goal() ensures false {
          forall k: ORDINAL ensures Falls#[k](Roof) { Stages(k, Roof); }
          assert Falls(Roof);
          Lands(Roof);
        }""",
)
