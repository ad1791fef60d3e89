"""Under the premises, a case that the conclusion speaks of never arises."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dafcheck.audit.finding import Finding, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.logic import bare, is_two_state, quoted, variables
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import conjunction, lemma_like, text
from dafcheck.evaluation.domains import guards
from dafcheck.evaluation.samples import Samples, bindings
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry, all_proved

MOST_TRIED = 6
MOST_SAMPLES = 30


@dataclass(frozen=True)
class _Branch:
    """A part of the conclusion that is promised only under a condition."""

    condition: Node
    consequence: Node
    context: tuple[str, ...]
    """What leads up to the consequence. With `false` after it, it says that the case is dead."""
    within: Declaration | None


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    reached = _reached(subject)
    branches = (
        branch
        for conclusion in subject.conclusions
        for branch in _branches(subject, conclusion, (), None)
    )
    suspects = [branch for branch in branches if branch.consequence not in reached][:MOST_TRIED]
    attempts = {_attempt(subject, branch): branch for branch in suspects}
    dead = {proof: attempts[proof] for proof in (yield from all_proved(attempts))}
    outer = {branch.context for branch in dead.values()}
    return [
        _finding(branch, proof)
        for proof, branch in dead.items()
        if not any(branch.context[:length] in outer for length in range(len(branch.context)))
    ]


PROBE = Probe(
    "dead-case",
    "A case of the conclusion never arises",
    Weakening.NARROWED_SCOPE,
    _inquire,
    rank=80,
)


def _reached(subject: Subject) -> set[Node]:
    """The expressions that some input is seen to reach. Those need no attempt."""
    samples = Samples.of(subject)
    covered = samples.covered
    samples.evaluator.forget()
    for case in covered[:: len(covered) // MOST_SAMPLES + 1]:
        for conclusion in subject.conclusions:
            samples.evaluator.value(conclusion, bindings(case))
    return set(samples.evaluator.visited)


def _branches(
    subject: Subject, node: Node, context: tuple[str, ...], within: Declaration | None
) -> Iterator[_Branch]:
    node = bare(node)
    if node.operator == "&&":
        # One clause of an invariant is often idle in a particular state, and rightly so.
        for side in () if within else node.children:
            yield from _branches(subject, side, context, within)
    elif node.kind == Kind.LET and node.operator == ":=":
        opening = node.source.spell(node.first, node[Role.BODY].first - 1)
        if _is_portable(subject, node.all(Role.LET_VALUES), within):
            yield from _branches(subject, node[Role.BODY], (*context, opening), within)
    elif node.operator == "==>" or node.kind == Kind.FORALL:
        yield from _guarded(subject, node, context, within)
    elif not within and (predicate := subject.callee(node)) and predicate.body:
        names = _typed(subject, predicate.inputs)
        simple = predicate.static and ":=" not in node.tokens and not predicate.generics
        if simple and variables(node) and len(node.all(Role.ARGUMENTS)) == len(predicate.inputs):
            opening = f"var {names} := {', '.join(map(text, node.all(Role.ARGUMENTS)))};"
            if _is_portable(subject, node.all(Role.ARGUMENTS), None):
                yield from _branches(subject, predicate.body, (*context, opening), predicate)


def _guarded(
    subject: Subject, node: Node, context: tuple[str, ...], within: Declaration | None
) -> Iterator[_Branch]:
    if node.operator == "==>":
        conditions, consequence, binder = [node[Role.FIRST]], node[Role.SECOND], ""
    else:
        conditions, consequence = guards(node), bare(node[Role.TERM])
        consequence = consequence[Role.SECOND] if consequence.operator == "==>" else consequence
        bound = node.all(Role.BOUND)
        binder = _typed(subject, bound)
        if not binder or any(variable.all(Role.DOMAIN) for variable in bound):
            return
        context = (*context, f"forall {binder} ::")
    if not _is_portable(subject, tuple(conditions), within):
        return
    if conditions:
        context = (*context, f"{conjunction(conditions)} ==>")
        whole = node[Role.FIRST] if not binder else conditions[0] if len(conditions) == 1 else node
        yield _Branch(whole, bare(consequence), context, within)
    yield from _branches(subject, consequence, context, within)


def _typed(subject: Subject, bound: tuple[Node, ...]) -> str:
    """With their types, which the text that is left out may have supplied. Empty if unknown."""
    scope = Samples.of(subject).values.scope
    types = [variable.type and scope.type(variable.type) for variable in bound]
    typed = (f"{variable.name}: {type}" for variable, type in zip(bound, types, strict=True))
    return ", ".join(typed) if all(types) else ""


def _is_portable(subject: Subject, nodes: tuple[Node, ...], within: Declaration | None) -> bool:
    """Whether they mean the same in a lemma beside the subject, and depend only on its inputs."""
    declaration = subject.declaration
    results = {result.target for result in declaration.node.all(Role.OUTPUTS, Role.RESULT)}
    if any(is_two_state(node) or variables(node) & results for node in nodes):
        return False
    if any(map(subject.is_about_the_new_object, nodes)):
        return False
    parts = list(walk(nodes))
    if declaration.modifies and any(_reads_heap(subject, part) for part in parts):
        return False
    named = (part for part in parts if part.kind == Kind.NAME and subject.declared(part))
    return not within or within.module == declaration.module or not any(named)


def _reads_heap(subject: Subject, node: Node) -> bool:
    declared = subject.declared(node)
    if declared and declared.kind in CALLABLES:
        return bool(declared.clauses(Role.READS))
    cells = node.kind.endswith("SelectExpr") and (node.children[0].type or node).text.startswith(
        "array"
    )
    return cells or bool(declared and declared.kind == Kind.FIELD)


def _attempt(subject: Subject, branch: _Branch) -> Attempt:
    return Attempt(
        replace(lemma_like(subject.declaration), ensures=(" ".join([*branch.context, "false"]),)),
        "HasADeadCase",
    )


def _finding(branch: _Branch, proof: Attempt) -> Finding:
    what = quoted(branch.condition)
    what = f"the range of {what}" if branch.condition.kind == Kind.FORALL else what
    where = f", in `{branch.within.node.name}`," if branch.within else ""
    message = (
        f"In the cases that it covers, {what}{where} never holds, "
        f"so {quoted(branch.consequence)} is never promised."
    )
    return PROBE.finding(branch.condition, message, proof)
