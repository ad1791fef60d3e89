"""Checking examples against their contracts. This runs in a worker.

The interpreter decides most examples, and Dafny then proves each failure. Where the interpreter
cannot decide, Dafny is asked both ways.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from dafcheck.audit.examples import search
from dafcheck.audit.examples.example import Example
from dafcheck.audit.examples.proofs import Proofs, without_unreadable_hints
from dafcheck.audit.examples.resolving import EXPECT, GIVEN, REJECT, Resolved, resolve
from dafcheck.audit.examples.result import ExampleResult, Outcome, Shown
from dafcheck.audit.examples.situation import (
    UNKNOWN,
    Breach,
    Condition,
    Reading,
    Situation,
    Values,
    clauses_of,
)
from dafcheck.audit.examples.slots import Slot
from dafcheck.audit.examples.vetting import BadExample
from dafcheck.audit.examples.wording import sentence
from dafcheck.dafny.declaration import METHODS, Declaration
from dafcheck.dafny.logic import one_line
from dafcheck.dafny.program import Program
from dafcheck.dafny.vocabulary import Role
from dafcheck.errors import Fault
from dafcheck.evaluation.concrete import Unsupported
from dafcheck.proving.attempt import Attempt, Inquiry, ask, ending_of, together
from dafcheck.proving.ending import Ending
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted

type Examples = Mapping[Declaration, Sequence[Example]]
type Results = dict[Declaration, list[ExampleResult]]
type _Proof = Callable[[], Attempt]

logger = logging.getLogger(__name__)


def check_examples(
    program: Program, examples: Examples, trusted: Trusted = NOTHING_TRUSTED
) -> Inquiry[Results]:
    """A result for each example, in order. The declarations must verify.

    Give the inquiry to a `Prover`, `together` with the probes so that they share its rounds.
    """
    return _checked(program, examples, trusted, proves_agreement=False)


def check_counterexamples(
    program: Program, examples: Examples, trusted: Trusted = NOTHING_TRUSTED
) -> Inquiry[Results]:
    """The same, but Dafny also proves that an example holds. `Standing.of` reads each result."""
    return _checked(program, examples, trusted, proves_agreement=True)


def check_each(
    program: Program,
    wanted: Sequence[tuple[Declaration, Sequence[Example]]],
    trusted: Trusted,
    check: Callable[[Program, Examples, Trusted], Inquiry[Results]] = check_examples,
) -> Inquiry[list[tuple[ExampleResult, ...]]]:
    """The results for each list of examples. Several lists may be about one declaration."""
    merged: dict[Declaration, list[Example]] = {}
    for declaration, examples in wanted:
        merged.setdefault(declaration, []).extend(examples)
    found = (yield from check(program, merged, trusted)) if merged else {}
    left = {declaration: iter(results) for declaration, results in found.items()}
    return [tuple(islice(left[declaration], len(examples))) for declaration, examples in wanted]


def _checked(
    program: Program, examples: Examples, trusted: Trusted, *, proves_agreement: bool
) -> Inquiry[Results]:
    asked = [
        (declaration, example) for declaration in examples for example in examples[declaration]
    ]
    results = yield from together(
        _result(program, declaration, example, resolved, proves_agreement)
        for (declaration, example), resolved in zip(
            asked, resolve(program, asked, trusted), strict=True
        )
    )
    found: Results = {declaration: [] for declaration in examples}
    for (declaration, _), result in zip(asked, results, strict=True):
        found[declaration].append(result)
    return found


def _result(
    program: Program,
    declaration: Declaration,
    example: Example,
    resolved: Resolved | BadExample,
    proves_agreement: bool,
) -> Inquiry[ExampleResult]:
    line = declaration.node.source.line_at(declaration.name_token)
    blank = ExampleResult(example, Outcome.INVALID, "", declaration.location, line)
    try:
        if isinstance(resolved, BadExample):
            raise resolved
        situation = Situation(resolved)
        given, expected, rejected = (
            _shown(situation.parts.get(part, {})) for part in (GIVEN, EXPECT, REJECT)
        )
        blank = replace(blank, given=given, expected=expected, rejected=rejected)
        return (
            yield from _Check(program, declaration, situation, blank, proves_agreement).result()
        )
    except BadExample as fault:
        return replace(blank, message=f"The example cannot be used: {fault}.")
    except Fault:
        raise
    except Exception as error:
        # As with a probe, a bug of ours in one example must not lose the results of the others.
        logger.debug("checking an example broke", exc_info=True)
        message = (
            f"The example was not checked, because of a bug in dafcheck ({type(error).__name__}). "
            "Run with DAFCHECK_DEBUG=1 to see the traceback."
        )
        return replace(blank, outcome=Outcome.UNDECIDED, message=message)


@dataclass(frozen=True)
class _Decision:
    """Whether the contract covers an input, or allows an answer."""

    truth: bool | None
    fault: Condition | Breach | Slot | None = None
    proof: Attempt | None = None


class _Check:
    def __init__(
        self,
        program: Program,
        declaration: Declaration,
        situation: Situation,
        blank: ExampleResult,
        proves_agreement: bool,
    ) -> None:
        self._program = program
        self._declaration = declaration
        self._situation = situation
        self._blank = blank
        self._proves_agreement = proves_agreement
        self._proofs = Proofs(situation, program[declaration.owner or declaration.name])

    def result(self) -> Inquiry[ExampleResult]:
        """The first failure: of the input, of the expected answer, or of the rejected one."""
        situation = self._situation
        expected, rejected = situation.parts.get(EXPECT), situation.parts.get(REJECT)
        covered = yield from self._decide(situation.premises, None, wanted=True)
        if not covered.truth:
            outcome = Outcome.UNDECIDED if covered.truth is None else Outcome.EXCLUDED
            return self._reported(outcome, covered, None)
        decisions = [covered]
        undecided: list[tuple[_Decision, Values]] = []
        for answer in filter(None, (expected, rejected)):
            wanted = answer is expected
            conditions = situation.conditions(answer, is_expected=wanted)
            decisions.append(
                decision := (yield from self._decide(conditions, answer, wanted=wanted))
            )
            if decision.truth is None:
                undecided.append((decision, answer))
            elif wanted and not decision.truth:
                return self._forbidden(decision, answer)
            elif decision.truth and not wanted:
                return self._reported(Outcome.ALLOWED, decision, answer)
        if undecided:
            return self._reported(Outcome.UNDECIDED, *undecided[0])
        if (
            expected
            and not self._proves_agreement
            and (found := (yield from self._another(expected)))
        ):
            return found
        return self._held(decisions, expected, rejected)

    def _decide(
        self, conditions: Sequence[Condition], answer: Values | None, *, wanted: bool
    ) -> Inquiry[_Decision]:
        """Whether the conditions hold. Dafny proves it if that is not what the example wants."""
        reading, witness = self._reading(conditions, answer)
        if reading.truth is None:
            return (yield from self._ask_both_ways(conditions, answer))
        if reading.truth is wanted and not self._proves_agreement:
            return _Decision(reading.truth, reading.fault)
        proof = yield from _first_proved(
            self._program, self._proofs_of(reading, conditions, witness)
        )
        return _Decision(reading.truth, reading.fault, proof)

    def _reading(
        self, conditions: Sequence[Condition], answer: Values | None
    ) -> tuple[Reading, Values | None]:
        """The interpreter's verdict, and the whole answer that it found to be allowed."""
        situation = self._situation
        reading = situation.reading(conditions, answer)
        if answer is None or reading.truth:
            return reading, answer
        for variant in situation.aliased(answer):
            other = situation.reading(conditions, variant)
            if other.truth:
                return other, variant
            reading = reading if other.truth is False else other
        if reading.truth is None and (whole := search.completed(situation, answer, conditions)):
            return Reading(True), whole
        return reading, answer

    def _proofs_of(
        self, reading: Reading, conditions: Sequence[Condition], answer: Values | None
    ) -> Iterator[_Proof]:
        """The ways to prove what the interpreter found, the likeliest first."""
        proofs, fault = self._proofs, reading.fault
        if isinstance(fault, Breach):
            yield partial(proofs.outside, fault)
        for hinted in (True, False):
            if reading.truth:
                yield partial(proofs.holding, conditions, answer, hinted=hinted)
            elif isinstance(fault, Condition) and self._has_one_state(answer):
                yield partial(proofs.failing, conditions, fault, answer, hinted=hinted)
        is_direct = isinstance(fault, Condition) and self._has_one_state(answer)
        if answer and not reading.truth and not is_direct:
            yield partial(proofs.after_call, answer, agrees=False)

    def _has_one_state(self, answer: Values | None) -> bool:
        """Whether our proof's variables can stand for every state that gives this answer."""
        if answer is None:
            return True
        may_change_objects = self._situation.has_objects and self._declaration.kind in METHODS
        return not may_change_objects and not any(self._situation.aliased(answer))

    def _ask_both_ways(
        self, conditions: Sequence[Condition], answer: Values | None
    ) -> Inquiry[_Decision]:
        """What a sample suggests is asked first, since a proof that fails costs the most."""
        situation, proofs = self._situation, self._proofs
        holding = partial(proofs.holding, conditions, answer, hinted=True)
        open_ = [c for c in conditions if c.defines or situation.computed(c, answer) is not True]
        denials = {
            fault: (
                _Decision(False, fault),
                partial(proofs.failing, conditions, fault, answer, hinted=True),
            )
            for fault in (open_ if self._has_one_state(answer) else ())
        }
        calls = [
            (_Decision(agrees), partial(proofs.after_call, answer, agrees=agrees))
            for agrees in (False, True)
            if answer
        ]
        # Setting a field ignores the frame, so it counts only if a caller cannot rule it out.
        sets_fields = any(slot.is_view for slot in answer or ())
        seeming = {fault: situation.seems(fault, answer) for fault in denials}
        likely = [denials[fault] for fault in denials if seeming[fault] is False]
        if seeming and all(seeming.values()) and not sets_fields:
            likely = [(_Decision(True), holding)]
        for ways in (likely, [*denials.values(), *calls, (_Decision(True), holding)]):
            attempts = _written(ways)
            endings = yield from ask(attempts)
            for attempt, decision in attempts.items():
                if endings[attempt] is Ending.PROVED:
                    return replace(decision, proof=attempt)
                if sets_fields and not endings[attempt].is_decided:
                    break
        return _Decision(None)

    def _forbidden(self, decision: _Decision, answer: Values) -> ExampleResult:
        """The result for a forbidden answer, with what the contract wants in its place."""
        situation, fault = self._situation, decision.fault
        instead: Values | None = None
        if isinstance(fault, Condition) and (slot := fault.defines):
            with suppress(Unsupported):
                if (found := situation.computed(fault, answer)) is not UNKNOWN:
                    instead = {slot: situation.written(slot, found)}
            is_demanded = True
        else:
            instead = search.another(situation, answer, situation.conclusions)
            is_demanded = all(
                search.is_forced(situation, slot)
                or (len(answer) == 1 and isinstance(value.concrete, bool))
                for slot, value in answer.items()
            )
        shown = _shown(
            {slot: instead[slot] for slot in answer if slot in instead} if instead else {}
        )
        return self._reported(
            Outcome.FORBIDDEN, decision, answer, shown, is_demanded and bool(shown)
        )

    def _another(self, expected: Values) -> Inquiry[ExampleResult | None]:
        """The result for a method or a bodiless function that allows a second answer too."""
        situation = self._situation
        conditions = situation.conditions(expected, is_expected=True)
        is_open = not any(condition.defines for condition in conditions) and not all(
            search.is_forced(situation, slot) for slot in expected
        )
        if not is_open or not (other := search.another(situation, expected, conditions)):
            return None
        proof = yield from _first_proved(
            self._program, self._proofs_of(Reading(True), conditions, other)
        )
        shown = _shown({slot: other[slot] for slot in expected})
        return self._reported(Outcome.ANOTHER, _Decision(True, proof=proof), expected, shown)

    def _held(
        self, decisions: Sequence[_Decision], expected: Values | None, rejected: Values | None
    ) -> ExampleResult:
        proofs = [decision.proof for decision in decisions if decision.proof]
        is_proved = self._proves_agreement and len(proofs) == len(decisions)
        evidence = (
            replace(proof, label=f"{proof.label}{number}").evidence
            for number, proof in enumerate(proofs if is_proved else (), 1)
        )
        result = replace(self._blank, outcome=Outcome.HELD, evidence="\n\n".join(evidence))
        result = self._located(
            replace(result, answer=_shown(expected or {})), decisions[-1], rejected
        )
        return replace(result, message=self._sentence(result))

    def _reported(
        self,
        outcome: Outcome,
        decision: _Decision,
        answer: Values | None,
        instead: Shown = (),
        is_demanded: bool = False,
    ) -> ExampleResult:
        result = replace(
            self._blank,
            outcome=outcome,
            answer=_shown(answer or {}),
            instead=instead,
            is_demanded=is_demanded,
            evidence=decision.proof.evidence if decision.proof else "",
        )
        result = self._located(result, decision, answer)
        return replace(result, message=self._sentence(result))

    def _sentence(self, result: ExampleResult) -> str:
        return sentence(result, is_counterexample=self._proves_agreement)

    def _located(
        self, result: ExampleResult, decision: _Decision, answer: Values | None
    ) -> ExampleResult:
        """The result with its fault's place in the user's own file, where lines have not moved."""
        declaration, fault = self._declaration, decision.fault
        if isinstance(fault, Breach):
            return replace(result, clause=f"{fault.slot.name}: {fault.slot.type_text}")
        if not isinstance(fault, Condition):
            return result
        if fault.node is self._situation.declaration.body and declaration.body:
            node, clause = declaration.body, ""
        elif fault.number is None:
            return result
        else:
            keyword = Role.REQUIRES if answer is None else Role.ENSURES
            node = clauses_of(declaration, keyword)[fault.number]
            clause = f"{keyword} {one_line(node.text)}"
        quote = node.source.line_at(node.first)
        return replace(result, location=node.location, quote=quote, clause=clause)


def _first_proved(program: Program, proofs: Iterable[_Proof]) -> Inquiry[Attempt | None]:
    """One round for each, since a later proof is seldom needed."""
    tried: set[Attempt] = set()
    for proof in proofs:
        for attempt in _written([(None, proof)]).keys() - tried:
            tried.add(attempt)
            ending = yield from ending_of(attempt)
            if ending is Ending.PROVED:
                return attempt
            mended = (
                without_unreadable_hints(program, attempt) if ending is Ending.UNRESOLVED else None
            )
            if mended and (yield from ending_of(mended)) is Ending.PROVED:
                return mended
    return None


def _written[T](proofs: Iterable[tuple[T, _Proof]]) -> dict[Attempt, T]:
    """The proofs that can be written, each with what it would show."""
    attempts: dict[Attempt, T] = {}
    for shows, proof in proofs:
        with suppress(Unsupported):
            attempts[proof()] = shows
    return attempts


def _shown(values: Values) -> Shown:
    return tuple((slot.name, value.text) for slot, value in values.items())
