"""V3: under the premises, a case that the conclusion speaks of never arises."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.logic import bare, is_two_state, quoted, variables
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import lemma_like, text
from dafcheck.evaluation.domains import guards
from dafcheck.evaluation.samples import Samples, bindings
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry

MOST_TRIED = 6
MOST_SAMPLES = 30


@dataclass(frozen=True)
class _Case:
    condition: Node
    consequence: Node
    context: tuple[str, ...]
    """What leads up to the consequence. With `false` after it, it says that the case is dead."""
    within: Declaration | None


def probe(subject: Subject) -> Inquiry[list[Finding]]:
    reached = _reached(subject)
    cases = (case for each in subject.conclusions for case in _cases(subject, each, (), None))
    suspects = [each for each in cases if each.consequence not in reached][:MOST_TRIED]
    attempts = {_attempt(subject, each): each for each in suspects}
    proved = (yield attempts) if attempts else frozenset()
    dead = {proof: case for proof, case in attempts.items() if proof in proved}
    outer = {case.context for case in dead.values()}
    return [
        _finding(case, proof)
        for proof, case in dead.items()
        if not any(case.context[:length] in outer for length in range(len(case.context)))
    ]


def _reached(subject: Subject) -> set[Node]:
    """The expressions that some input is seen to reach. Those need no attempt."""
    samples = Samples.of(subject)
    covered = samples.covered
    samples.evaluator.forget()
    for case in covered[:: len(covered) // MOST_SAMPLES + 1]:
        for each in subject.conclusions:
            samples.evaluator.value(each, bindings(case))
    return set(samples.evaluator.visited)


def _cases(
    subject: Subject, node: Node, context: tuple[str, ...], within: Declaration | None
) -> Iterator[_Case]:
    node = bare(node)
    if node.operator == "&&":
        # One clause of an invariant is often idle in a particular state, and rightly so.
        for side in () if within else node.children:
            yield from _cases(subject, side, context, within)
    elif node.kind == Kind.LET and node.operator == ":=":
        opening = node.source.spell(node.first, node[Role.BODY].first - 1)
        if _is_portable(subject, node.all(Role.LET_VALUES), within):
            yield from _cases(subject, node[Role.BODY], (*context, opening), within)
    elif node.operator == "==>" or node.kind == Kind.FORALL:
        yield from _guarded(subject, node, context, within)
    elif not within and (predicate := subject.callee(node)) and predicate.body:
        names = _typed(subject, predicate.inputs)
        simple = predicate.static and ":=" not in node.tokens and not predicate.generics
        if simple and variables(node) and len(node.all(Role.ARGUMENTS)) == len(predicate.inputs):
            opening = f"var {names} := {', '.join(map(text, node.all(Role.ARGUMENTS)))};"
            if _is_portable(subject, node.all(Role.ARGUMENTS), None):
                yield from _cases(subject, predicate.body, (*context, opening), predicate)


def _guarded(
    subject: Subject, node: Node, context: tuple[str, ...], within: Declaration | None
) -> Iterator[_Case]:
    if node.operator == "==>":
        conditions, consequence, binder = [node[Role.FIRST]], node[Role.SECOND], ""
    else:
        conditions, consequence = guards(node), bare(node[Role.TERM])
        consequence = consequence[Role.SECOND] if consequence.operator == "==>" else consequence
        bound = node.all(Role.BOUND)
        binder = _typed(subject, bound)
        if not binder or any(each.all(Role.DOMAIN) for each in bound):
            return
        context = (*context, f"forall {binder} ::")
    if not _is_portable(subject, tuple(conditions), within):
        return
    if conditions:
        context = (*context, " && ".join(f"({text(each)})" for each in conditions) + " ==>")
        whole = node[Role.FIRST] if not binder else conditions[0] if len(conditions) == 1 else node
        yield _Case(whole, bare(consequence), context, within)
    yield from _cases(subject, consequence, context, within)


def _typed(subject: Subject, bound: tuple[Node, ...]) -> str:
    """With their types, which the text that is left out may have supplied. Empty if unknown."""
    scope = Samples.of(subject).values.scope
    types = [each.type and scope.type(each.type) for each in bound]
    typed = (f"{each.name}: {type}" for each, type in zip(bound, types, strict=True))
    return ", ".join(typed) if all(types) else ""


def _is_portable(subject: Subject, nodes: tuple[Node, ...], within: Declaration | None) -> bool:
    """Whether they mean the same in a lemma beside the subject, and depend only on its inputs."""
    declaration = subject.declaration
    results = {each.target for each in declaration.node.all(Role.OUTPUTS, Role.RESULT)}
    if any(is_two_state(each) or variables(each) & results for each in nodes):
        return False
    if any(map(subject.is_about_the_new_object, nodes)):
        return False
    parts = [part for each in nodes for part in each.walk()]
    if declaration.modifies and any(_reads_heap(subject, each) for each in parts):
        return False
    named = (each for each in parts if each.kind == Kind.NAME and subject.declared(each))
    return not within or within.module == declaration.module or not any(named)


def _reads_heap(subject: Subject, node: Node) -> bool:
    declared = subject.declared(node)
    if declared and declared.kind in CALLABLES:
        return bool(declared.clauses(Role.READS))
    cells = node.kind.endswith("SelectExpr") and (node.children[0].type or node).text.startswith(
        "array"
    )
    return cells or bool(declared and declared.kind == Kind.FIELD)


def _attempt(subject: Subject, case: _Case) -> Attempt:
    return Attempt(
        replace(lemma_like(subject.declaration), ensures=(" ".join([*case.context, "false"]),)),
        "HasADeadCase",
    )


def _finding(case: _Case, proof: Attempt) -> Finding:
    what = quoted(case.condition)
    what = f"the range of {what}" if case.condition.kind == Kind.FORALL else what
    where = f", in `{case.within.node.name}`," if case.within else ""
    message = (
        f"In the cases that it covers, {what}{where} never holds, "
        f"so {quoted(case.consequence)} is never promised."
    )
    weakening = Weakening.NARROWED_SCOPE
    return Finding.at(
        case.condition, "dead-case", Level.WARNING, weakening, message, proof.evidence
    )
