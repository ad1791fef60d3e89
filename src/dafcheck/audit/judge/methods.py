"""The three ways to judge: two passes, one structured prompt, or one plain question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from importlib.resources import files
from string import Template

from dafcheck.audit.finding import Weakening
from dafcheck.audit.judge.answers import Assessment, Comparison, Informalization, Opinion
from dafcheck.audit.judge.asking import MOST_ITEMS, Asker, Stage, Unanswered
from dafcheck.audit.judge.question import Question, Statement
from dafcheck.audit.judge.store import ReplyStore
from dafcheck.audit.judge.transport import ClaimItem
from dafcheck.models.backend import Usage
from dafcheck.models.choice import Access, open_backend
from dafcheck.models.client import Client
from dafcheck.storage.cache import Cache


class Mode(StrEnum):
    TWO_PASS = "two-pass"
    SINGLE_PROMPT = "single-prompt"
    NAIVE = "naive"


@dataclass(frozen=True)
class Judgement:
    informalization: Informalization
    comparison: Comparison
    assessment: Assessment | None = None
    """What `single-prompt` replied, from which the other two are made."""
    out_of_date: str = ""
    """Why a stored reply is out of date, as a phrase that follows "because". Empty if it is not."""


type Ruling = Judgement | Unanswered | None
"""None where there was no model to ask."""


@dataclass(frozen=True)
class Judge:
    asker: Asker
    mode: Mode
    informalize_model: str
    compare_model: str
    language: str

    @property
    def can_rule(self) -> bool:
        """Whether there is a model to ask, or a folder of its replies to replay."""
        return bool(self.asker.client or self.asker.store.folder)

    @property
    def models(self) -> tuple[str, ...]:
        """The models that this mode asks, in order."""
        blind = (self.informalize_model,) if self.mode is Mode.TWO_PASS else ()
        return (*blind, self.compare_model)

    @property
    def usage(self) -> Usage:
        """The tokens spent so far."""
        return self.asker.client.usage if self.asker.client else Usage()

    def rule(self, questions: Sequence[Question]) -> list[Ruling]:
        if self.mode is Mode.TWO_PASS:
            return self._two_passes(questions)
        items = [_item(question.statement, **_asked(question)) for question in questions]
        name, model, system = self.mode.value, self.compare_model, self._prompt(self.mode.value)
        if self.mode is Mode.NAIVE:
            opinions = self.asker.ask(Stage(name, model, system, Opinion, 1), items)
            return [_of_opinion(said) if isinstance(said, Opinion) else said for said in opinions]
        assessed = self.asker.ask(Stage(name, model, system, Assessment, 1), items)
        return [_of_assessment(said) if isinstance(said, Assessment) else said for said in assessed]

    def _informalize(
        self, statements: Sequence[Statement]
    ) -> list[Informalization | Unanswered | None]:
        """The blind pass."""
        prompt = self._prompt("informalize")
        stage = Stage("informalize", self.informalize_model, prompt, Informalization)
        return self.asker.ask(stage, [_item(statement) for statement in statements])

    def _two_passes(self, questions: Sequence[Question]) -> list[Ruling]:
        readings = self._informalize([question.statement for question in questions])
        # Or the second pass's batches would change under whoever is answering them.
        if awaited := next((r for r in readings if isinstance(r, Unanswered) and r.awaited), None):
            return [reading if isinstance(reading, Unanswered) else awaited for reading in readings]
        read = {
            n: reading for n, reading in enumerate(readings) if isinstance(reading, Informalization)
        }
        items = [
            _item(questions[n].statement, **_asked(questions[n]), blindReading=reading.model_dump())
            for n, reading in read.items()
        ]
        stage = Stage("compare", self.compare_model, self._prompt("compare"), Comparison)
        rulings: list[Ruling] = [None if isinstance(r, Informalization) else r for r in readings]
        for n, found in zip(read, self.asker.ask(stage, items), strict=True):
            rulings[n] = Judgement(read[n], found) if isinstance(found, Comparison) else found
        return rulings

    def _prompt(self, name: str) -> str:
        def text(name: str) -> str:
            return files(__package__).joinpath(f"prompts/{name}.txt").read_text("utf-8").strip()

        parts = {part: text(part) for part in ("input", "standard", "reply")}
        return Template(Template(text(name)).safe_substitute(parts)).substitute(
            language=self.language
        )


def open_judge(
    access: Access,
    domain: str,
    *,
    mode: Mode,
    informalize_model: str,
    compare_model: str,
    language: str,
    max_tokens: int | None,
    use_cache: bool,
    progress: Callable[[str, int, int], None],
    batch_size: int | None = None,
) -> Judge:
    """A judge for one audit. It connects to the model only when it has something to ask."""
    # Whoever answers through files may be another model reading time.
    cache = Cache.named("replies", enabled=use_cache and access.name != "files")
    store = ReplyStore(access.replies, cache, f"{access.name} {access.base_url}")
    backend = open_backend(access)
    client = Client(backend) if backend else None
    asker = Asker(client, store, domain, max_tokens, progress, batch_size or MOST_ITEMS)
    return Judge(asker, mode, informalize_model, compare_model, language)


def _item(statement: Statement, **told: object) -> ClaimItem:
    return ClaimItem({"code": statement.code.split("\n"), **told}, statement.definitions)


def _asked(question: Question) -> dict[str, object]:
    return {"requirement": question.requirement, "findings": list(question.findings)}


def _in_short(said: str) -> Informalization:
    """For the modes that make no back-translation, since claimcheck's results always have one."""
    return Informalization(
        naturalLanguage=said,
        preconditions="",
        postcondition="",
        scope="",
        strength="moderate",
        confidence=1.0,
    )


def _of_opinion(opinion: Opinion) -> Judgement:
    comparison = Comparison.model_construct(
        explanation=opinion.explanation,
        discrepancy="" if opinion.match else opinion.explanation,
        weakeningType="none" if opinion.match else "wrong-property",
        match=opinion.match,
    )
    return Judgement(_in_short("The naive mode makes no back-translation."), comparison)


def _of_assessment(assessment: Assessment) -> Judgement:
    match = assessment.verdict == "JUSTIFIED"
    if match:
        weakening, why = Weakening.NONE, ""
    elif assessment.vacuous:
        weakening, why = Weakening.TAUTOLOGY, assessment.vacuousExplanation
    elif assessment.ensuresMatchesNL == "No":
        weakening, why = Weakening.WRONG_PROPERTY, ""
    elif assessment.surprisingRestrictions:
        weakening, why = Weakening.NARROWED_SCOPE, assessment.surprisingRestrictions
    else:
        weakening, why = Weakening.WEAKENED_POSTCONDITION, ""
    comparison = Comparison.model_construct(
        explanation=assessment.ensuresExplanation,
        discrepancy="" if match else why or assessment.ensuresExplanation,
        weakeningType=weakening.value,
        match=match,
    )
    return Judgement(_in_short(assessment.informalization), comparison, assessment)
