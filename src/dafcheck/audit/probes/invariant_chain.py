"""A contract assumes an invariant, so it says "always" only if that is established and kept."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dafcheck.audit.finding import Finding, Level, Place, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.audit.probes.invariants import Breach, Chain, Gap, Link, chain_of, is_test_of_a_state
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import bare, conjuncts, consequents
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.samples import described
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry, all_proved, together
from dafcheck.text import some

MOST_NAMED = 5
"""Of the declarations in one list. The rest are counted."""


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    reports = (
        _report(subject, chain, premise)
        for predicate, premise in _assumed(subject).items()
        if (chain := chain_of(subject, predicate))
    )
    return [finding for findings in (yield from together(reports)) for finding in findings]


PROBE = Probe(
    "invariant-chain",
    "An invariant that the contract assumes may not be established or kept",
    Weakening.UNPROVED,
    _inquire,
    rank=150,
)


def _assumed(subject: Subject) -> dict[Declaration, Node]:
    """Each predicate of a state that it assumes in order to conclude something else."""
    implications = (node for node in map(bare, subject.conclusions) if node.operator == "==>")
    antecedents = (part for node in implications for part in conjuncts(node[Role.FIRST]))
    concluded = {
        subject.callee(part) for whole in subject.conclusions for part in consequents(whole)
    }
    found: dict[Declaration, Node] = {}
    for premise in map(bare, (*subject.premises, *antecedents)):
        predicate = subject.callee(premise)
        is_another = predicate is not subject.declaration
        if predicate and is_another and is_test_of_a_state(predicate) and concluded - {predicate}:
            found.setdefault(predicate, premise)
    return found


def _report(subject: Subject, chain: Chain, premise: Node) -> Inquiry[list[Finding]]:
    proved = yield from all_proved(breach.proof for breach in chain.breaches)
    # Each function keeps its simplest witness.
    breaches = {b.producer: b for b in reversed(chain.breaches) if b.proof in proved}
    findings = [
        *_of_gaps(subject, chain),
        *(_of_breach(subject, chain, breach) for breach in reversed(breaches.values())),
    ]
    # A method that changes the state speaks of one call, and not of what always holds.
    if subject.declaration.modifies or subject.declaration.kind == Kind.CONSTRUCTOR:
        findings = [replace(finding, level=Level.NOTE) for finding in findings]
    return findings or [_finding(premise, _summary(subject, chain), Level.NOTE)]


def _finding(place: Place, message: str, level: Level, *proofs: Attempt) -> Finding:
    return replace(PROBE.finding(place, message, *proofs, level=level), released=None)


def _of_gaps(subject: Subject, chain: Chain) -> Iterator[Finding]:
    """Where the same proofs have one kind of gap in several places, only the first is a warning."""
    warned = set()
    for gap in chain.gaps:
        finding, kind = _of_gap(subject, chain, gap), (gap.links, gap.fault)
        yield replace(finding, level=Level.NOTE) if kind in warned else finding
        if finding.level is Level.WARNING:
            warned.add(kind)


def _of_gap(subject: Subject, chain: Chain, gap: Gap) -> Finding:
    """A gap in the contract's own proof is reported already, so here it is only a note."""
    is_own = gap.holder.name in reach(subject.program, [subject.declaration.name])
    provers = [link.prover for link in gap.links]
    deed = "kept" if any(link.is_step for link in gap.links) else "established"
    inside = "" if provers == [gap.holder] else f" in {_names(subject, [gap.holder])}"
    message = (
        f"It assumes `{chain.predicate.node.name}`, which is {deed} by "
        f"{_names(subject, provers)}, but that proof {gap.fault}{inside}."
    )
    return _finding(
        gap.holder, message, Level.WARNING if gap.is_sure and not is_own else Level.NOTE
    )


def _of_breach(subject: Subject, chain: Chain, breach: Breach) -> Finding:
    given = f" given {described(breach.case)}," if breach.case else ""
    message = (
        f"It assumes `{chain.predicate.node.name}`, but{given} "
        f"{_names(subject, [breach.producer])} gives a state that breaks that invariant."
    )
    return _finding(breach.producer, message, Level.WARNING, breach.proof)


def _summary(subject: Subject, chain: Chain) -> str:
    def by(links: Iterable[Link]) -> str:
        return _capped(_worded(subject, link) for link in links)

    starts = by(link for link in chain.links if not link.is_step)
    steps = by(link for link in chain.links if link.is_step)
    sentences = [
        f"It assumes the invariant `{chain.predicate.node.name}`.",
        f"That is established by {starts}." if starts else "No contract establishes that.",
        f"It is kept by {steps}." if steps else "No contract keeps it.",
    ]
    if uncovered := _names(subject, chain.uncovered):
        sentences.append(f"No contract says that it holds after {uncovered}.")
    if any(not link.prover.body for link in chain.links):
        sentences.append("What has no body here is left for an implementation to prove.")
    if chain.links and not chain.is_verified:
        sentences.append("Those proofs were not checked.")
    return " ".join(sentences)


def _worded(subject: Subject, link: Link) -> str:
    details = [f"for {_names(subject, link.producers)}"] if link.producers else []
    details += ["under further premises"] if link.is_conditional else []
    return _names(subject, [link.prover]) + (f" ({', '.join(details)})" if details else "")


def _names(subject: Subject, declarations: Iterable[Declaration]) -> str:
    """Without the name of the subject, which a judge must not learn."""

    def names() -> Iterator[str]:
        for declaration in declarations:
            if declaration.node.name == subject.declaration.node.name:
                yield f"this {declaration.noun}"
            elif declaration.node.name == "_ctor":
                yield "the constructor"
            else:
                yield f"`{declaration.node.name}`"

    return _capped(names())


def _capped(phrases: Iterable[str]) -> str:
    unique = list(dict.fromkeys(phrases))
    return some(unique, MOST_NAMED) if unique else ""
