"""`exists x :: A ==> B` is made true by any value outside `A`, and is nearly always a slip."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from dafcheck.audit.finding import Finding, Weakening
from dafcheck.audit.probes import dead_case
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import bare, is_two_state, quoted, variables
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import lemma_like, parameter, text
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved, gathered
from dafcheck.proving.hints import terms
from dafcheck.text import listed

MOST_TRIED = 4


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    trees = [(subject.declaration, clause) for clause in (*subject.premises, *subject.conclusions)]
    trees += [(function, function.body) for function in subject.functions if function.body]
    return (
        yield from gathered(
            _examine(holder, node)
            for holder, tree in trees
            for node in tree.walk()
            if node.kind == Kind.EXISTS and bare(node[Role.TERM]).operator == "==>"
            if holder is not subject.declaration or not subject.is_about_the_new_object(node)
        )
    )


PROBE = replace(
    dead_case.PROBE, weakening=Weakening.WEAKENED_POSTCONDITION, inquiry=_inquire, rank=50
)
"""Its findings go by the id of `dead-case`, since no case has to meet `B`."""


def _examine(holder: Declaration, exists: Node) -> Inquiry[Finding | None]:
    implication = bare(exists[Role.TERM])
    attempts = dict(islice(_attempts(holder, exists, implication[Role.FIRST]), MOST_TRIED))
    proof = yield from first_proved(attempts)
    if proof is None:
        return None
    message = (
        f"{quoted(exists)} is true whatever {quoted(implication[Role.SECOND])} says, "
        f"because {attempts[proof]} makes the left side of its `==>` false."
    )
    return PROBE.finding(exists, message, proof)


def _attempts(holder: Declaration, exists: Node, antecedent: Node) -> Iterator[tuple[Attempt, str]]:
    bound, results = exists.all(Role.BOUND), holder.node.all(Role.OUTPUTS, Role.RESULT)
    known = {variable.target for variable in (*holder.inputs, *results, *bound)}
    guards = exists.all(Role.RANGE)
    if any(
        is_two_state(condition) or not variables(condition) <= known
        for condition in (antecedent, *guards)
    ):
        return
    draft = lemma_like(holder)
    draft = replace(draft, parameters=(*draft.parameters, *map(parameter, results)))
    facts = [*(f"assert {text(guard)};" for guard in guards), f"assert !({text(antecedent)});"]
    for chosen in product(*(_outsiders(variable, exists, holder) for variable in bound)):
        pairs = [(variable.name, term) for variable, term in zip(bound, chosen, strict=True)]
        block = " ".join([*(f"var {name} := {term};" for name, term in pairs), *facts])
        said = listed(f"`{name} = {term}`" for name, term in pairs)
        yield Attempt(replace(draft, body=(f"{{ {block} }}",)), "ExistsIsFree"), said


def _outsiders(variable: Node, exists: Node, holder: Declaration) -> list[str]:
    """Values that are likely to be out of range."""
    below = ["-1"] if variable.type and variable.type.text == "int" else []
    near = terms(variable, exists, holder)
    return list(dict.fromkeys([*below, *sorted(near, key=lambda term: not term.endswith("+ 1"))]))
