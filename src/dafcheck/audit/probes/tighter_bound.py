"""The conclusion is still proved with one comparison made tighter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe, unless_excused
from dafcheck.audit.probes.tautology import is_a_proof_step
from dafcheck.dafny.logic import asserted_parts, one_line, quoted, variables
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import Draft, corollary_of, lemma_like, text, texts
from dafcheck.evaluation.concrete import Concrete
from dafcheck.evaluation.samples import Case, Samples, bindings, described
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.witness import witness
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved, gathered

MOST_TRIED = 6
MOST_WITNESSES = 2


@dataclass(frozen=True)
class _Tightening:
    conclusion: Node
    node: Node
    """The comparison or implication in it."""
    tighter: str
    gaps: list[Case]
    """Inputs that meet every conclusion, and would not meet this."""
    is_constant: bool = False

    @property
    def clause(self) -> str:
        changed = self.tighter if self.node.operator != "==>" else f"({self.tighter})"
        return (
            self.tighter
            if self.node is self.conclusion
            else text(self.conclusion, {self.node: changed})
        )


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    if not subject.declaration.is_plain_lemma or not subject.proved:
        return []
    sites = [
        (conclusion, node)
        for conclusion in subject.conclusions
        for node in asserted_parts(conclusion)
    ]
    options = [list(_tightenings(subject, *site)) for site in sites]
    tried = list(filter(None, options))[:MOST_TRIED]
    return (yield from gathered(_examine(subject, site) for site in tried))


PROBE = Probe(
    "tighter-bound",
    "A stronger conclusion holds",
    Weakening.WEAKENED_POSTCONDITION,
    _inquire,
    rank=90,
)


def _tightenings(subject: Subject, conclusion: Node, node: Node) -> Iterator[_Tightening]:
    """The strongest first, less those that a sample refutes."""
    if node.operator == "==>":
        if not any(
            a is False and b is True
            for _, a, b in _sides(subject, node[Role.FIRST], node[Role.SECOND])
        ):
            tighter = f"({text(node[Role.FIRST])}) <==> ({text(node[Role.SECOND])})"
            yield _Tightening(conclusion, node, tighter, [])
        return
    symbols = node.operator.split() if node.kind in (Kind.BINARY, Kind.CHAIN) else []
    for at, symbol in enumerate(symbols):
        sides = node.children[at : at + 2]
        if symbol in ("<", "<=", ">", ">=") and sides[0].type:
            yield from _of_comparison(subject, conclusion, node, at)


def _of_comparison(
    subject: Subject, conclusion: Node, node: Node, at: int
) -> Iterator[_Tightening]:
    symbol, (left, right) = node.operator.split()[at], node.children[at : at + 2]
    is_constant = any(not variables(side) and not subject.callee(side) for side in (left, right))

    def tightened(new: str, side: Node | None = None, bound: str = "") -> str:
        edits = {(left.last + 1, right.first - 1): new}
        edits |= {(side.first, side.last): bound} if side else {}
        return node.source.spell(node.first, node.last, edits)

    seen = [(a, b) for _, a, b in _sides(subject, left, right)]
    if "=" in symbol and all(a == b for a, b in seen):
        gaps = _gaps(subject, left, right, lambda a, b: a != b)
        yield _Tightening(conclusion, node, tightened("=="), gaps, is_constant)
    if left.type is None or left.type.head != "int":
        if "=" in symbol and all(a != b for a, b in seen):
            gaps = _gaps(subject, left, right, lambda a, b: a == b)
            yield _Tightening(conclusion, node, tightened(symbol[0]), gaps, is_constant)
        return
    strict, sign = int("=" not in symbol), 1 if symbol[0] == "<" else -1
    least = min((sign * (b - a) - strict for a, b in seen), default=1)
    literal = next((side for side in (right, left) if _number(side) is not None), None)
    for slack in dict.fromkeys((least, 1) if literal else (1,)) if least > 0 else ():
        if literal:
            moved = (_number(literal) or 0) + slack * (-sign if literal is right else sign)
            tighter = tightened(symbol, literal, str(moved))
        else:
            moved_side = f"{text(right)} {'-' if sign > 0 else '+'} 1"
            tighter = tightened(symbol, right, moved_side) if strict else tightened(symbol[0])
        gaps = _gaps(subject, left, right, lambda a, b, n=slack: sign * (b - a) - strict < n)
        yield _Tightening(conclusion, node, tighter, gaps, is_constant)


def _number(node: Node) -> int | None:
    written = "".join(node.tokens).replace("_", "")
    return int(written) if written.removeprefix("-").isdecimal() else None


def _sides(
    subject: Subject, left: Node, right: Node, cases: list[Case] | None = None
) -> Iterator[tuple[Case, Concrete, Concrete]]:
    """Their values for the inputs that it covers, or for these."""
    samples = Samples.of(subject)
    for case, one in samples.outcomes(left, samples.covered if cases is None else cases):
        if (other := samples.evaluator.value(right, bindings(case))) is not None:
            yield case, one, other


def _gaps(subject: Subject, left: Node, right: Node, fails: Callable[..., bool]) -> list[Case]:
    samples = Samples.of(subject)
    failing = (case for case, a, b in _sides(subject, left, right, samples.inputs) if fails(a, b))
    met = (case for case in failing if samples.evaluator.hold(subject.conclusions, bindings(case)))
    return list(islice(met, MOST_WITNESSES))


def _examine(subject: Subject, options: list[_Tightening]) -> Inquiry[Finding | None]:
    attempts = {Attempt(_draft(subject, option), "Tightened"): option for option in options}
    proof = yield from first_proved(attempts)
    if proof is None:
        return None
    best = attempts[proof]
    stated = texts(subject.conclusions)
    gaps = {
        witness(subject, "Allows", case, (*stated, f"!({best.clause})")): case for case in best.gaps
    }
    # What follows from the conclusion by logic alone is no more than it already says.
    draft = replace(lemma_like(subject.declaration), ensures=(best.clause,), body=("hide *;",))
    implied = Attempt(replace(draft, requires=(*draft.requires, *stated)), "IsImplied")
    yield [*gaps, implied]  # Asked together, they take one round.
    message = f"It still holds with `{one_line(best.tighter)}` in place of {quoted(best.node)}"
    gap = yield from first_proved(gaps)
    level = Level.WARNING if gap else (yield from unless_excused([implied]))
    if level is None:
        return None
    if gap and gaps[gap]:
        message += f", and as written its conclusion is true even of {described(gaps[gap])}"
    elif best.is_constant:
        # A round number is often all that the requirement asks of a function's result.
        level = Level.NOTE
    proofs = [proof, gap] if gap else [proof]
    finding = PROBE.finding(
        best.node, f"{message}.", *proofs, level=level, repair=proof.draft.contract
    )
    return replace(finding, needs_a_claim=is_a_proof_step(subject))


def _draft(subject: Subject, tightening: _Tightening) -> Draft:
    ensures = (
        tightening.clause if conclusion is tightening.conclusion else text(conclusion)
        for conclusion in subject.conclusions
    )
    return corollary_of(subject.declaration, ensures)
