"""The conclusion reads only some fields of the state that a step returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.logic import bare, quoted, variables
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import corollary_of, text, texts
from dafcheck.evaluation.concrete import Record
from dafcheck.evaluation.samples import Case, Samples, described
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.witness import witness
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved, gathered
from dafcheck.text import listed

MOST_WITNESSES = 2
DEEPEST_CALL = 4


@dataclass(frozen=True)
class _Footprint:
    fields: frozenset[str]
    only_compared: bool
    """Whether each is only said to equal the same field of something else."""


type _Read = tuple[str, bool] | None
"""A field, and whether it is only compared. None where the whole value is used."""


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    if not subject.declaration.is_plain_lemma:
        return []
    steps = {step.tokens: (step, state) for step, state in _steps(subject)}
    return (yield from gathered(_examine(subject, *pair) for pair in steps.values()))


PROBE = Probe(
    "unread-field", "The conclusion omits a field", Weakening.MISSING_CASE, _inquire, rank=110
)


def _steps(subject: Subject) -> Iterator[tuple[Node, Node]]:
    """The outermost calls that make a new state of a parameter, each with that parameter."""
    formals = subject.declaration.inputs
    waiting = list(subject.conclusions)
    for node in waiting:
        inputs = variables(node) if subject.callee(node) and _fields(subject, node) else set()
        states = [
            formal for formal in formals if formal.target in inputs and formal.type == node.type
        ]
        if len(states) == 1 and inputs <= {formal.target for formal in formals}:
            yield node, states[0]
        else:
            waiting += node.children


def _fields(subject: Subject, node: Node) -> list[str]:
    """Those of a datatype with one constructor."""
    name = node.type.expanded.declaration if node.type else None
    return [field.name for field in subject.program[name].record_fields] if name else []


def _examine(subject: Subject, step: Node, state: Node) -> Inquiry[Finding | None]:
    read = _footprint(subject, step)
    unread = [field for field in _fields(subject, step) if read and field not in read.fields]
    if not read or not read.fields or not unread:
        return None
    changes = list(_changes(subject, step, state, unread))[:MOST_WITNESSES]
    if not changes:
        return (
            (yield from _stays_whole(subject, step, state, unread)) if _is_a_no_op(read) else None
        )
    facts = texts(subject.premises)
    attempts: dict[Attempt, tuple[Case, str]] = {}
    for case, field in changes:
        differs = f"{text(step)}.{field} != {state.name}.{field}"
        attempts[witness(subject, "MissesAChange", case, (*facts, differs))] = (case, field)
    proof = yield from first_proved(attempts)
    if proof is None:
        return None
    case, field = attempts[proof]
    message = (
        f"Its conclusion does not read `{field}` of {quoted(step)}, "
        f"which differs from `{state.name}.{field}` when {described(case)}."
    )
    # Most lemmas are rightly about one field.
    level = Level.WARNING if _is_a_no_op(read) else Level.NOTE
    return PROBE.finding(step, message, proof, level=level)


def _is_a_no_op(read: _Footprint) -> bool:
    """To say only that several fields stay the same is, likely, to mean that nothing changes."""
    return len(read.fields) > 1 and read.only_compared


def _changes(
    subject: Subject, step: Node, state: Node, unread: list[str]
) -> Iterator[tuple[Case, str]]:
    samples = Samples.of(subject)
    for case, after in samples.outcomes(bare(step), samples.covered):
        before: Record = case[state].concrete
        yield from [(case, field) for field in unread if after[field] != before[field]][:1]


def _stays_whole(
    subject: Subject, step: Node, state: Node, unread: list[str]
) -> Inquiry[Finding | None]:
    if not subject.proved:
        return None
    ensures = (*texts(subject.conclusions), f"{text(step)} == {state.name}")
    draft = corollary_of(subject.declaration, ensures)
    proof = yield from first_proved([Attempt(draft, "ChangesNothing")])
    if proof is None:
        return None
    message = (
        f"Its conclusion does not read {listed((f'`{field}`' for field in unread), 'or')} of "
        f"{quoted(step)}, though the whole of `{state.name}` is proved to stay the same."
    )
    return PROBE.finding(step, message, proof, repair=draft.contract)


def _footprint(subject: Subject, term: Node) -> _Footprint | None:
    """The fields of a term that the conclusion reads, through lets and calls. None for all."""
    reads = [
        read
        for conclusion in subject.conclusions
        for read in _reads(
            subject, conclusion, lambda node: node.tokens == term.tokens, DEEPEST_CALL
        )
    ]
    partial = [read for read in reads if read]
    if len(partial) < len(reads):
        return None
    return _Footprint(frozenset(name for name, _ in partial), all(same for _, same in partial))


def _reads(
    subject: Subject, tree: Node, is_it: Callable[[Node], bool], depth: int
) -> Iterator[_Read]:
    parents = {child: node for node in tree.walk() for child in node.children}
    for node in filter(is_it, tree.walk()):
        user = parents.get(node)
        declared = subject.declared(user) if user else None
        if (
            user
            and user.kind == Kind.DOT_NAME
            and declared
            and declared.node.all(Role.CONSTRUCTORS)
        ):
            yield user.name, _is_compared(user, parents.get(user))
        elif user and depth and (handed := _handed_on(subject, node, user)):
            variable, scope = handed
            yield from _reads(subject, scope, _mentions(variable), depth - 1)
        else:
            yield None


def _mentions(variable: Node) -> Callable[[Node], bool]:
    return lambda node: node.target == variable.target


def _is_compared(read: Node, user: Node | None) -> bool:
    return bool(
        user and user.operator == "==" and {side.name for side in user.children} == {read.name}
    )


def _handed_on(subject: Subject, node: Node, user: Node) -> tuple[Node, Node] | None:
    """The variable that the value is bound to, and where that is used."""
    if (
        user.kind == Kind.LET
        and node.role == Role.LET_VALUES
        and len(user.all(Role.LET_PATTERNS)) == 1
    ):
        variable = user[Role.LET_PATTERNS].get(Role.VARIABLE)
        return (variable, user[Role.BODY]) if variable else None
    callee = subject.callee(user)
    if callee and callee.body and node.role == Role.ARGUMENTS and ":=" not in user.tokens:
        return callee.inputs[user.all(Role.ARGUMENTS).index(node)], callee.body
    return None
