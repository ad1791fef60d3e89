"""The conclusion holds whatever the program's definitions say."""

from dataclasses import replace

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS, METHODS
from dafcheck.dafny.logic import bare, is_constrained, is_two_state, quoted, variables
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.scope import Scope
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import Draft, fresh_name, lemma_like, parameter, texts
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry, ending_of, first_proved
from dafcheck.proving.ending import Ending

_LABEL = "SaysNothing"
_SUPPLIED = "follows from types or from functions' `ensures`, whatever the bodies"
_DATA = (Kind.DATATYPE, Kind.CLASS, Kind.TRAIT, Kind.SUBSET_TYPE)


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    declaration = subject.declaration
    if declaration.kind in FUNCTIONS or declaration.kind == Kind.CONSTRUCTOR:
        return []
    if not subject.conclusions:
        return _no_conclusion(subject)
    if subject.conclusions[0].tokens == ("false",):
        return []
    proof = yield from first_proved([Attempt(_blind(subject, {}), _LABEL)])
    if proof is None:
        return []
    level, why = yield from _gravity(subject)
    first = subject.conclusions[0]
    what = quoted(first) if len(subject.conclusions) == 1 else "its whole conclusion"
    is_conditional = subject.premises and "premise" not in why and not _restatement(subject)
    sentence = f"{'under its premises, ' if is_conditional else ''}{what} {why}."
    message = sentence[0].upper() + sentence[1:]
    finding = PROBE.finding(first, message, proof, level=level)
    return [replace(finding, needs_a_claim=why == _SUPPLIED and _reports_contracts(subject))]


PROBE = Probe(
    "tautology",
    "The conclusion holds whatever the code does",
    Weakening.TAUTOLOGY,
    _inquire,
    rank=20,
    decisive=True,
)


def _no_conclusion(subject: Subject) -> list[Finding]:
    """A method may be meant only to be safe, and a lemma may have its goal in an `assert`."""
    declaration = subject.declaration
    node, body = declaration.node, declaration.body
    empty = declaration.kind in LEMMAS and not node.all(Role.OUTPUTS) and body and not body.children
    level = Level.DEFECT if empty else Level.WARNING
    message = "It has no `ensures`, so it promises nothing to whoever uses it."
    finding = PROBE.finding(declaration, message, level=level)
    return [replace(finding, needs_a_claim=declaration.kind in METHODS)]


def _blind(subject: Subject, terms: dict[Node, str]) -> Draft:
    """The contract with every definition hidden, and a method's results left arbitrary."""
    declaration = subject.declaration
    ensures = declaration.ensures
    requires = texts(declaration.requires, terms)
    results = tuple(map(parameter, declaration.outputs))
    changes_state = declaration.kind in METHODS and (
        declaration.modifies or any(map(is_two_state, ensures))
    )
    if changes_state:
        requires = tuple(f"old({premise})" for premise in requires)
        results = tuple(f"new {result}" for result in results)
    draft = lemma_like(declaration, two_state=bool(changes_state))
    return replace(
        draft,
        parameters=draft.parameters + results,
        requires=requires,
        ensures=texts(ensures, terms),
        body=("hide *;",),
    )


def _gravity(subject: Subject) -> Inquiry[tuple[Level, str]]:
    """The finding's level, and its reason in words.

    A defect cannot be overruled, so it is kept for what no requirement could have meant.
    """
    is_lemma = subject.declaration.kind in LEMMAS
    clauses = (*subject.premises, *subject.conclusions)
    is_defined = any(_mentions_a_definition(clause, subject) for clause in clauses)
    if is_lemma and (how := _restatement(subject)) and (is_defined or not _is_a_law(subject)):
        return Level.DEFECT, how
    if not is_defined:
        if is_lemma:
            is_expected = _is_pure_mathematics(subject) and not _is_out_of_place(subject)
            level = Level.NOTE if is_expected or is_a_proof_step(subject) else Level.WARNING
            return level, "is a fact of mathematics or of types, and about no definition"
        return Level.WARNING, "holds whatever the method does"
    carriers = [node for node in walk(clauses) if _carries_facts(node, subject)]
    without_facts = (yield from _without_facts(carriers, subject)) if carriers else Ending.PROVED
    if without_facts is Ending.UNPROVED:
        is_expected = _is_a_corollary(subject, carriers) or is_a_proof_step(subject)
        level = Level.NOTE if is_lemma and is_expected else Level.WARNING
        return level, _SUPPLIED
    if not is_lemma:
        # Its frame and its preconditions may be all that the requirement is about.
        return Level.WARNING, "holds whatever the method does"
    if not without_facts.is_decided:
        return Level.WARNING, "holds with every definition hidden"
    if (yield from _may_be_an_inference(subject)):
        return Level.WARNING, "follows from its premises alone, whatever the definitions say"
    level = Level.WARNING if is_a_proof_step(subject) else Level.DEFECT
    return level, "holds with every definition hidden, so it says nothing about them"


def _is_pure_mathematics(subject: Subject) -> bool:
    """Whether it is neither about the program's own data, nor only the sign of a size or a `nat`.

    Every faithful lemma of mathematics holds with no definition, so a warning would tell nothing.
    """

    def is_a_sign(node: Node) -> bool:
        if node.kind != Kind.BINARY or node.operator not in ("<=", ">="):
            return False
        low, high = map(bare, node.children if node.operator == "<=" else node.children[::-1])
        is_natural = high.kind == Kind.NAME and is_constrained(high.type)
        return low.tokens == ("0",) and (is_natural or high.operator == "Cardinality")

    has_data = any(used.kind in _DATA and not used.library for used in subject.definitions)
    return not has_data and not all(map(is_a_sign, map(bare, subject.conclusions)))


def _is_out_of_place(subject: Subject) -> bool:
    """Whether it is an identity, with no premise, in a module that models some data.

    It may have been meant to say something of that model.
    """
    lemma = subject.declaration
    neighbours = Scope(subject.program, lemma).members(lemma.name.rpartition(".")[0])
    has_model = any(neighbour.kind in (Kind.DATATYPE, Kind.CLASS) for neighbour in neighbours)
    return has_model and not subject.premises


def _is_a_corollary(subject: Subject, carriers: list[Node]) -> bool:
    """Whether it draws on its premises and on functions' `ensures`, and no type supplies a fact."""
    in_conclusions = set(walk(subject.conclusions))
    results = [node for node in carriers if node in in_conclusions and subject.callee(node)]
    is_by_contract = bool(results) and not any(is_constrained(node.type) for node in results)
    return bool(subject.premises) and is_by_contract


def _reports_contracts(subject: Subject) -> bool:
    """Whether it is a lemma, and each conclusion is about a function that has an `ensures`."""

    def has_contract(conclusion: Node) -> bool:
        callees = filter(None, map(subject.callee, conclusion.walk()))
        return any(callee.ensures and not callee.library for callee in callees)

    return subject.declaration.kind in LEMMAS and all(map(has_contract, subject.conclusions))


def _mentions_a_definition(clause: Node, subject: Subject) -> bool:
    """A function with no body stands for any function, and has nothing to hide."""
    declared = filter(None, map(subject.declared, clause.walk()))
    return any(
        definition.body if definition.kind in FUNCTIONS else definition.kind == Kind.CONSTANT
        for definition in declared
    )


def _restatement(subject: Subject) -> str:
    """How the conclusion says nothing by its very form, if it does."""
    premises = {bare(premise).tokens for premise in subject.premises}

    def how(node: Node) -> str:
        if node.tokens == ("true",):
            return "is always true"
        if node.kind == Kind.BINARY and node.operator in ("==", "<=", ">=", "<==>", "==>"):
            left, right = (bare(side).tokens for side in node.all(Role.FIRST, Role.SECOND))
            if left == right:
                return "only compares something with itself"
        return "only repeats a premise" if node.tokens in premises else ""

    ways = dict.fromkeys(how(bare(conclusion)) for conclusion in subject.conclusions)
    return "" if "" in ways else " or ".join(ways)


def _is_a_law(subject: Subject) -> bool:
    """A rule of logic, or that an order is reflexive, has no other way to be written."""
    types = [formal.type for formal in subject.declaration.inputs]
    propositional = bool(types) and all(type and type.head == "bool" for type in types)
    reflexive = all(bare(conclusion).operator in ("<=", ">=") for conclusion in subject.conclusions)
    return propositional or (reflexive and not subject.premises)


def _may_be_an_inference(subject: Subject) -> Inquiry[bool]:
    """Whether it may need a premise that says something of a definition, beyond calling it."""
    plain = [
        premise
        for premise in subject.premises
        if subject.callee(bare(premise)) or not _mentions_a_definition(premise, subject)
    ]
    if len(plain) == len(subject.premises):
        return False
    draft = replace(_blind(subject, {}), requires=texts(plain))
    return (yield from first_proved([Attempt(draft, _LABEL)])) is None


def is_a_proof_step(subject: Subject) -> bool:
    """A lemma that another proof calls may be there only to help Z3 with some algebra."""
    lemma = subject.declaration
    return lemma.name in _used_in_file(subject.program, lemma.node.source.name)


@remembered
def _used_in_file(program: Program, file: str) -> set[str]:
    """What the lemmas, methods and functions of a file use, apart from themselves."""
    users = (e.name for e in program.index.values() if e.file == file and e.kind in CALLABLES)
    return {use.name for user in users for use in program[user].uses if use.name != user}


def _carries_facts(node: Node, subject: Subject) -> bool:
    """Whether something is known of this term that `hide` does not hide."""
    callee, declared = subject.callee(node), subject.declared(node)
    if callee and callee.ensures:
        return True
    if (
        declared
        and (constructors := declared.node.all(Role.CONSTRUCTORS))
        and len(constructors) > 1
    ):
        return node.name.removesuffix("?") in {constructor.name for constructor in constructors}
    is_value = node.type is not None and node.type.head != "arrow"
    return is_value and node.kind != Kind.LITERAL and is_constrained(node.type)


def _without_facts(carriers: list[Node], subject: Subject) -> Inquiry[Ending]:
    """How the proof ends with an arbitrary value in the place of each term that carries facts."""
    declaration = subject.declaration
    own = {formal.target for formal in declaration.node.all(Role.INPUTS, Role.OUTPUTS)}
    calls = (node for node in walk(subject.conclusions) if subject.callee(node))
    calls_too = [call for call in calls if call.type and not is_constrained(call.type)]
    outermost = _outermost([*calls_too, *carriers])
    names: dict[tuple[str, ...], tuple[str, str]] = {}
    for node in outermost:
        type = node.type.expanded if node.type else None
        if not type or is_constrained(type) or not variables(node) <= own:
            return Ending.UNPROVED
        names.setdefault(node.tokens, (fresh_name(declaration, f"any{len(names)}"), type.text))
    draft = _blind(subject, {node: names[node.tokens][0] for node in outermost})
    added = tuple(f"{name}: {type}" for name, type in names.values())
    draft = replace(draft, parameters=draft.parameters + added)
    return (yield from ending_of(Attempt(draft, _LABEL)))


def _outermost(nodes: list[Node]) -> list[Node]:
    unique = list(dict.fromkeys(nodes))
    inner = {part for node in unique for part in walk(node.children)}
    return [node for node in unique if node not in inner]
