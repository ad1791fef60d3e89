"""Having Dafny check the situation with which a model disputes a claim."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from dafcheck.audit.dossiers import Surveys, survey_of
from dafcheck.audit.examination import Depth
from dafcheck.audit.examples.blind import builders_of
from dafcheck.audit.examples.checking import check_counterexamples, check_each
from dafcheck.audit.examples.example import Example
from dafcheck.audit.examples.result import ExampleResult, Outcome, Standing, most_agreeable
from dafcheck.audit.followups import Job, follow_up_each
from dafcheck.audit.inquiries import is_rewritten
from dafcheck.audit.judge.asking import Unanswered
from dafcheck.audit.judge.methods import Judge, Judgement, Mode, Ruling
from dafcheck.audit.judge.question import question_of
from dafcheck.audit.lookup import Lookup
from dafcheck.audit.result import Dossier
from dafcheck.audit.settings import Settings
from dafcheck.dafny.program import Program
from dafcheck.errors import Fault
from dafcheck.proving.attempt import recorded
from dafcheck.proving.prover import Prover
from dafcheck.trust.trusted import Trusted

_BUILDERS = TypeAdapter(list[tuple[str, ...]])
_RESULTS = TypeAdapter(list[ExampleResult | None])
_OBJECT_TYPE = re.compile(r"\b(class|trait)\b")
_TRUE_OF_EACH_CLAUSE = (Outcome.EXCLUDED, Outcome.ALLOWED, Outcome.UNDECIDED, Outcome.INVALID)


@dataclass(frozen=True)
class Checker:
    """Asks a judge about claims whose programs have been surveyed, and checks its disputes."""

    surveys: Surveys
    settings: Settings

    def rulings(self, dossiers: Sequence[Dossier], judge: Judge) -> list[Ruling]:
        """A ruling on each claim. One whose counter-example is refuted is asked for once more."""
        fit = {n: d for n, d in enumerate(dossiers) if _can_be_checked(d)}
        builders = self._builders(fit) if judge.mode is Mode.TWO_PASS else {}
        questions = [
            replace(question_of(dossier), builders=builders.get(n, ()))
            for n, dossier in enumerate(dossiers)
        ]
        rulings = self._checked(dict(enumerate(judge.rule(questions))), fit)
        refuted = {
            n: ruling
            for n, ruling in rulings.items()
            if isinstance(ruling, Judgement) and ruling.standing is Standing.REFUTED
        }
        answers = judge.reconsider([(questions[n], refuted[n]) for n in refuted])
        for n, again in self._checked(dict(zip(refuted, answers, strict=True)), fit).items():
            # Without a second reply the dispute stands, and the report says that it was refuted.
            if isinstance(again, Judgement) or (isinstance(again, Unanswered) and again.awaited):
                rulings[n] = again
        return list(rulings.values())

    def _builders(self, dossiers: Mapping[int, Dossier]) -> dict[int, tuple[str, ...]]:
        asked = {
            n: dossier.claim.names
            for n, dossier in dossiers.items()
            if any(map(_OBJECT_TYPE.search, (dossier.code, *dossier.definitions.values())))
        }
        found = self._in_workers(_builders_in, _BUILDERS, dossiers, asked)
        return {n: builders for n, builders in found.items() if not isinstance(builders, Fault)}

    def _checked(
        self, rulings: Mapping[int, Ruling], dossiers: Mapping[int, Dossier]
    ) -> dict[int, Ruling]:
        judgements = {n: r for n, r in rulings.items() if isinstance(r, Judgement)}
        asked = {
            n: (dossiers[n].claim.names, judgement.offered)
            for n, judgement in judgements.items()
            if n in dossiers and judgement.offered
        }
        checked = dict(rulings)
        for n, result in self._in_workers(_results_in, _RESULTS, dossiers, asked).items():
            if not isinstance(result, ExampleResult):
                continue
            # The model saw one clause, and the others may be what forbids an answer.
            if dossiers[n].claim.clause is None or result.outcome in _TRUE_OF_EACH_CLAUSE:
                checked[n] = replace(judgements[n], counterexample=result)
        return checked

    def _in_workers[T](
        self,
        job: Job[list[T]],
        result: TypeAdapter[list[T]],
        dossiers: Mapping[int, Dossier],
        asked: Mapping[int, object],
    ) -> dict[int, T | Fault]:
        located = {n: (survey_of(dossiers[n].claim, self.surveys), asked[n]) for n in asked}
        return follow_up_each(located, self.settings, result, job)


def _can_be_checked(dossier: Dossier) -> bool:
    examinations = dossier.examinations
    return bool(examinations) and all(e.depth is not Depth.READ for e in examinations)


def _builders_in(
    program: Program, claims: Sequence[Sequence[str]], _trusted: Trusted
) -> tuple[list[tuple[str, ...]], bool]:
    lookup = Lookup(program)
    return [builders_of(program, list(map(lookup.find, names))) for names in claims], True


def _results_in(
    program: Program, asked: Sequence[tuple[Sequence[str], Example]], trusted: Trusted
) -> tuple[list[ExampleResult | None], bool]:
    """None for a claim beside whose declarations a proof of ours would not mean what it says."""
    lookup = Lookup(program)
    declared = [list(map(lookup.find, names)) for names, _ in asked]
    declared = [[] if any(map(is_rewritten, own)) else own for own in declared]
    wanted = [
        (declaration, [example])
        for own, (_, example) in zip(declared, asked, strict=True)
        for declaration in own
    ]
    checking = check_each(program, wanted, trusted, check_counterexamples)
    checks, endings = Prover(program).conclude(recorded(checking))
    left = (result for [result] in checks)
    results = [most_agreeable([next(left) for _ in own]) if own else None for own in declared]
    return results, all(ending.is_repeatable for ending in endings.values())
