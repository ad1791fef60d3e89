"""Working out what establishes and keeps an invariant. It is done once for each in a program."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from weakref import WeakKeyDictionary

from dafcheck.audit.finding import Level
from dafcheck.audit.probes.trust import Trust
from dafcheck.dafny.contract import definitions_of
from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS, METHODS, Declaration
from dafcheck.dafny.logic import bare, conjuncts, consequents
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type, walk
from dafcheck.dafny.uses import reach
from dafcheck.dafny.verification import BatchOutcome
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import call, texts
from dafcheck.evaluation.samples import Case, Samples
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.witness import witness
from dafcheck.proving.attempt import Attempt
from dafcheck.proving.proofs import failing
from dafcheck.trust.assumptions import acceptance_of
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted

MOST_SEARCHED = 12
"""The functions for which a witness is sought."""
MOST_WITNESSES = 2

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NAMES = ({"valid"}, {"wf"}, {"wellformed"}, {"well", "formed"})
"""The customary names of an invariant, apart from those with `Inv` or `Invariant` in them."""


@dataclass(frozen=True)
class Link:
    """A lemma, method or function that ensures the invariant of some state."""

    prover: Declaration
    is_step: bool
    """Whether it starts from another state. If not, it establishes the invariant."""
    producers: tuple[Declaration, ...]
    """For a lemma, the functions whose result it is about."""
    is_conditional: bool
    """Whether it has a premise beyond the invariant and those functions' own."""


@dataclass(frozen=True)
class Gap:
    """A declaration that is not proved, and the links that rest on it."""

    holder: Declaration
    fault: str
    """What is wrong with a proof that reaches it, as in `fails`."""
    is_sure: bool
    links: tuple[Link, ...]


@dataclass(frozen=True)
class Breach:
    """Arguments from which a function seems to make a state that breaks the invariant."""

    producer: Declaration
    case: Case
    proof: Attempt


@dataclass(frozen=True)
class Chain:
    """All that bears on whether an invariant always holds."""

    predicate: Declaration
    links: Sequence[Link]
    """Without the lemmas that only serve another link of their module."""
    gaps: Sequence[Gap]
    uncovered: Sequence[Declaration]
    """The functions and methods that produce a state, and that no link is about."""
    breaches: Sequence[Breach]
    is_verified: bool


_chains: WeakKeyDictionary[Program, dict[object, Chain | None]] = WeakKeyDictionary()


def is_test_of_a_state(predicate: Declaration) -> bool:
    """Whether it takes exactly one value: its receiver, or one argument."""
    node = predicate.node
    takes_one = len(predicate.inputs) + _has_receiver(predicate) == 1
    return takes_one and not predicate.library and bool(node.type and node.type.head == "bool")


def chain_of(subject: Subject, predicate: Declaration) -> Chain | None:
    """The chain of a predicate, or None if nothing shows that it is meant as an invariant.

    Its proofs are verified only if the subject's were. The accepted assumptions are those in
    `Subject.shared`, under `Trusted`.
    """
    trusted: Trusted = subject.shared.get(Trusted, NOTHING_TRUSTED)
    known, key = _chains.setdefault(subject.program, {}), (predicate, subject.proved, trusted)
    if key not in known:
        known[key] = _Invariant(subject.program, predicate).chain(trusted, verifies=subject.proved)
    return known[key]


@dataclass(frozen=True, eq=False)
class _Producer(Subject):
    """A function whose samples also draw on the constants of an invariant."""

    invariant: Declaration = field(kw_only=True)

    @cached_property
    def definitions(self) -> list[Declaration]:
        own = definitions_of(self.program, self.declaration)
        others = [self.invariant, *definitions_of(self.program, self.invariant)]
        return list(dict.fromkeys([*others, *own]))


class _Invariant:
    def __init__(self, program: Program, predicate: Declaration) -> None:
        self._program, self._predicate = program, predicate
        inputs = predicate.inputs
        self._state = _declared(inputs[0].type) if inputs else predicate.owner
        """The name of the state's type. A built-in type has none, and so has no producers."""

    def chain(self, trusted: Trusted, *, verifies: bool) -> Chain | None:
        links = self._links
        is_kept = any(link.is_step and self._assumes(link.prover) for link in links)
        is_established = any(not link.is_step and self._is_origin(link) for link in links)
        if not (self._is_named or is_kept or is_established):
            return None
        uncovered = self._uncovered()
        # Without these signs it may be a mere condition, as `NonEmpty` is, which a step may end.
        suspects = [
            producer
            for producer in uncovered
            if self._is_named or (is_established and (is_kept or self._assumes(producer)))
        ]
        if not (suspects or is_kept or (self._is_named and links)):
            return None
        breaches = [b for suspect in suspects[:MOST_SEARCHED] for b in self._breaches(suspect)]
        reached = {link: reach(self._program, [link.prover.name]) for link in links}
        outermost = [
            link for link in links if not any(self._serves(link, other, reached) for other in links)
        ]
        gaps = self._gaps({link: list(reached[link]) for link in outermost}, trusted, verifies)
        return Chain(self._predicate, outermost, gaps, suspects, breaches, verifies)

    @staticmethod
    def _serves(link: Link, other: Link, reached: dict[Link, dict[str, str | None]]) -> bool:
        inner, outer = link.prover, other.prover
        is_called = inner.name in reached[other] and outer.name not in reached[link]
        is_alike = inner.module == outer.module and link.is_step == other.is_step
        return is_called and is_alike and inner.kind in LEMMAS and outer.kind in LEMMAS

    @cached_property
    def _is_named(self) -> bool:
        words = _words(self._predicate.node.name)
        rest = words - {"is", "state"} - _words((self._state or "").rpartition(".")[2])
        return bool(words & {"inv", "invariant", "invariants"}) or rest in _NAMES

    @cached_property
    def _callables(self) -> list[Declaration]:
        """Those of its module, and then any that may mention it.

        To fetch every tree of a large program is slow, so the tokens are searched first. A
        refinement can inherit the mention, so namesakes are taken too.
        """
        program, word = self._program, self._predicate.node.name
        starts: dict[str, dict[int, str]] = defaultdict(dict)
        for entry in program.index.values():
            starts[entry.file][entry.token] = _last_name(entry.name)
        mentioning = set()
        for file in starts.keys() & set(program.files):
            tokens = program.source(file).tokens
            spans = pairwise([*sorted(starts[file]), len(tokens)])
            mentioning |= {starts[file][at] for at, end in spans if word in tokens[at:end]}
        names = [entry.name for entry in program.index.values() if entry.kind in CALLABLES]
        module = self._predicate.name.rpartition(".")[0]
        near = [name for name in names if name.rpartition(".")[0] == module]
        far = [name for name in names if _last_name(name) in mentioning]
        return [program[name] for name in dict.fromkeys([*near, *far])]

    def _is_test(self, node: Node) -> bool:
        return node.kind == Kind.CALL and node.target == self._predicate.name

    def _assumes(self, declaration: Declaration) -> bool:
        implications = (node for node in walk(declaration.ensures) if node.operator == "==>")
        premises = (*declaration.requires, *(node[Role.FIRST] for node in implications))
        return any(map(self._is_test, walk(premises)))

    def _takes_state(self, declaration: Declaration) -> bool:
        is_member = _has_receiver(declaration) and declaration.owner == self._state
        return is_member or any(self._is_state(formal.type) for formal in declaration.inputs)

    def _is_state(self, type: Type | None) -> bool:
        return self._state is not None and _declared(type) == self._state

    def _is_origin(self, link: Link) -> bool:
        """Whether it is about a first state, and not one that is taken out of something else."""
        return all(map(_takes_only_built_in_types, link.producers or [link.prover]))

    @cached_property
    def _links(self) -> list[Link]:
        return [link for prover in self._callables if (link := self._link(prover))]

    def _link(self, prover: Declaration) -> Link | None:
        premises = [bare(part) for clause in prover.requires for part in conjuncts(clause)]
        repeated = () if prover.modifies else {premise.tokens for premise in premises}
        promises = [
            part
            for clause in prover.ensures
            for part in _promised(clause)
            if self._is_test(part) and part.tokens not in repeated
        ]
        if not promises:
            return None
        # Under a `var`, the state's name does not show which function made it.
        values = [value for node in walk(prover.ensures) for value in node.all(Role.LET_VALUES)]
        calls = (node for node in walk([*promises, *values]) if node.kind == Kind.CALL)
        targets = filter(None, (node.target for node in calls))
        called = (self._program[name] for name in targets if name in self._program.index)
        functions = (f for f in called if f.kind == Kind.FUNCTION and f is not self._predicate)
        producers = tuple(dict.fromkeys(functions))[::-1] if prover.kind in LEMMAS else ()
        own = {bare(part).tokens for f in producers for c in f.requires for part in conjuncts(c)}
        further = [p for p in premises if not self._is_test(p) and p.tokens not in own]
        is_step = self._assumes(prover) or any(map(self._takes_state, producers))
        is_step |= prover.kind not in LEMMAS and self._takes_state(prover)
        return Link(prover, is_step, producers, bool(producers and further))

    def _produces(self, declaration: Declaration) -> bool:
        if declaration.kind in FUNCTIONS:
            results = [declaration.node.type]
        elif declaration.kind in METHODS:
            results = [output.type for output in declaration.outputs]
            frames = (part for frame in declaration.modifies for part in frame.walk())
            changes_state = any(self._is_state(part.type) for part in frames)
            is_member = declaration.owner == self._state and not declaration.static
            if is_member and (declaration.modifies or declaration.kind == Kind.CONSTRUCTOR):
                return True
            if changes_state and self._assumes(declaration):
                return True
        else:
            return False
        # A subset type may be what keeps the invariant.
        returns_state = any(self._is_state(type) and not _is_subset(type) for type in results)
        is_fresh = _takes_only_built_in_types(declaration) and not _has_receiver(declaration)
        return returns_state and (self._takes_state(declaration) or is_fresh)

    def _uncovered(self) -> list[Declaration]:
        """A helper may break the invariant for its caller to mend, so only callers count."""
        provers = [link.prover for link in self._links]
        covered = {prover.name for prover in provers}
        covered |= {producer.name for link in self._links for producer in link.producers}
        for caller in self._callables:
            is_code = caller.kind in METHODS and (caller in provers or self._produces(caller))
            if is_code or caller.kind in FUNCTIONS:
                covered |= {use.name for use in caller.uses} - {caller.name}
            elif caller in provers:
                # As in `requires t == Fill(s) ensures Inv(t)`.
                covered |= {node.target or "" for node in walk((*caller.requires, *caller.ensures))}
        return [one for one in self._callables if one.name not in covered and self._produces(one)]

    def _breaches(self, producer: Declaration) -> list[Breach]:
        predicate = self._predicate
        if not all(
            function.kind in FUNCTIONS and function.body and not function.generics
            for function in (producer, predicate)
        ) or any(map(_has_receiver, (producer, predicate))):
            return []
        subject = _Producer(self._program, producer, proved=False, invariant=predicate)
        samples = Samples.of(subject)
        if not (name := samples.values.scope.name(predicate)):
            return []
        evaluator = samples.evaluator
        states = [formal for formal in producer.inputs if self._is_state(formal.type)]

        def breaks(case: Case) -> bool:
            if not all(evaluator.result(predicate, [case[s].concrete]) is True for s in states):
                return False
            made = evaluator.result(producer, [value.concrete for value in case.values()])
            return made is not None and evaluator.result(predicate, [made]) is False

        facts = [
            *(f"{name}({state.name})" for state in states),
            *texts(producer.requires),
            f"!{name}({call(producer)})",
        ]
        breaches = []
        for case in islice(filter(breaks, samples.covered), MOST_WITNESSES):
            proof = witness(subject, f"Breaks{predicate.node.name}", case, dict.fromkeys(facts))
            breaches.append(Breach(producer, case, proof))
        return breaches

    def _gaps(self, reached: dict[Link, list[str]], trusted: Trusted, verifies: bool) -> list[Gap]:
        program = self._program
        faults: dict[str, tuple[str, bool]] = {}
        if verifies:
            names = dict.fromkeys(name for names in reached.values() for name in names)
            wanted = [name for name in names if not acceptance_of(program, program[name], trusted)]
            for name, batches in failing(program, wanted).items():
                fails = any(batch.outcome is BatchOutcome.FAILED for batch in batches)
                faults[name] = ("fails" if fails else "reaches a limit of the verifier", fails)
        trust = Trust(program, [link.prover for link in reached], trusted, verifies=verifies)
        for link in reached:
            for finding in trust.findings(link.prover):
                if finding.level is Level.DEFECT:
                    faults[finding.holder] = ("rests on an assumption", True)
        return [
            Gap(program[name], fault, is_sure, links)
            for name, (fault, is_sure) in faults.items()
            if (links := tuple(link for link in reached if name in reached[link]))
        ]


def _promised(node: Node) -> Iterator[Node]:
    """Its `consequents`, and those of each branch and alternative among them."""
    for part in consequents(node):
        if part.kind == Kind.MATCH:
            branches = tuple(case[Role.BODY] for case in part.all(Role.CASES))
        elif part.kind == Kind.CONDITIONAL:
            branches = part.all(Role.THEN, Role.ELSE)
        else:
            branches = part.all(Role.FIRST, Role.SECOND) if part.operator == "||" else ()
        yield part
        for branch in branches:
            yield from _promised(branch)


def _has_receiver(declaration: Declaration) -> bool:
    is_member = declaration.owner is not None and not declaration.static
    return is_member and declaration.kind != Kind.CONSTRUCTOR


def _declared(type: Type | None) -> str | None:
    """The declaration under its synonyms or, for a synonym of a built-in type, its own."""
    if type is None or type.head == "parameter":
        return None
    return _declared(type.base) or type.declaration


def _is_subset(type: Type | None) -> bool:
    """The type of a reference that is not null does not count."""
    if type is None or type.head == "class":
        return False
    return bool(type.is_subset and type.declaration) or _is_subset(type.base)


def _takes_only_built_in_types(declaration: Declaration) -> bool:
    def is_built_in(type: Type) -> bool:
        return not _declared(type) and all(map(is_built_in, type.arguments))

    return all(formal.type and is_built_in(formal.type) for formal in declaration.inputs)


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


def _last_name(name: str) -> str:
    return name.rpartition(".")[2].partition("#")[0]
