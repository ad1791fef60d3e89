"""The three ways to judge: two passes, one structured prompt, or one plain question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from importlib.resources import files
from string import Template

from dafcheck.audit.examples.example import Example
from dafcheck.audit.examples.reply import prompt_text
from dafcheck.audit.examples.result import ExampleResult, Standing
from dafcheck.audit.finding import Weakening
from dafcheck.audit.judge.answers import (
    Assessment,
    Comparison,
    Informalization,
    ItemAnswer,
    Opinion,
)
from dafcheck.audit.judge.asking import MOST_ITEMS, Answered, Asker, Stage, Topic, Unanswered
from dafcheck.audit.judge.question import Question, Statement
from dafcheck.audit.judge.store import ReplyStore
from dafcheck.audit.judge.transport import ClaimItem
from dafcheck.models.backend import Usage
from dafcheck.models.choice import Access, open_backend
from dafcheck.models.client import Client
from dafcheck.models.files import Files
from dafcheck.storage.cache import Cache
from dafcheck.text import listed

_NO_COUNTEREXAMPLE = "Nothing can check an example in this language, so give no `counterexample`."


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
    counterexample: ExampleResult | None = None
    """What Dafny made of the example that was offered, if it was checked."""
    refuted: ExampleResult | None = None
    """If this is the model's second reply, the counter-example of its first."""

    @property
    def offered(self) -> Example | None:
        """The situation with which the model disputes the claim, if it could write one."""
        examples = (replied.example for replied in self.comparison.counterexample)
        return next((replace(example, draft=False) for example in examples), None)

    @property
    def standing(self) -> Standing | None:
        return Standing.of(self.counterexample) if self.counterexample else None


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
        topics = [_topic(question, **_asked(question)) for question in questions]
        name, model, system = self.mode.value, self.compare_model, self._prompt(self.mode.value)
        if self.mode is Mode.NAIVE:
            opinions = self.asker.ask(Stage(name, model, system, Opinion, 1), topics)
            return [_ruling(said, _of_opinion) for said in opinions]
        assessed = self.asker.ask(Stage(name, model, system, Assessment, 1), topics)
        return [_ruling(said, _of_assessment) for said in assessed]

    def _two_passes(self, questions: Sequence[Question]) -> list[Ruling]:
        prompt = self._prompt("informalize")
        blind = Stage("informalize", self.informalize_model, prompt, Informalization)
        readings = self.asker.ask(blind, [_topic(question) for question in questions])
        # Whoever answers files must finish the blind pass before any requirement is in the folder.
        if awaited := next((r for r in readings if isinstance(r, Unanswered) and r.awaited), None):
            return [reading if isinstance(reading, Unanswered) else awaited for reading in readings]
        read = {n: reading for n, reading in enumerate(readings) if isinstance(reading, Answered)}
        topics = [_second_pass(questions[n], reading.answer) for n, reading in read.items()]
        stage = Stage("compare", self.compare_model, self._prompt("compare"), Comparison)
        rulings: list[Ruling] = [None if isinstance(r, Answered) else r for r in readings]
        for n, said in zip(read, self.asker.ask(stage, topics), strict=True):
            rulings[n] = _ruling(said, partial(Judgement, read[n].answer), read[n].changes)
        return rulings

    def reconsider(self, refuted: Sequence[tuple[Question, Judgement]]) -> list[Ruling]:
        """Ask once more about disputes whose counter-examples Dafny refuted, with that fact."""
        prompt = self._prompt("compare", "reconsider")
        stage = Stage("reconsider", self.compare_model, prompt, Comparison)
        topics = [
            _second_pass(question, first.informalization, refuted=_refutation(first))
            for question, first in refuted
        ]
        return [
            _ruling(said, partial(Judgement, first.informalization, refuted=first.counterexample))
            for (_, first), said in zip(refuted, self.asker.ask(stage, topics), strict=True)
        ]

    def _prompt(self, name: str, *additions: str) -> str:
        def text(name: str) -> str:
            return files(__package__).joinpath(f"prompts/{name}.txt").read_text("utf-8").strip()

        parts = {part: text(part) for part in ("input", "standard", "reply")}
        parts["reply"] = "\n\n".join([*map(text, additions), parts["reply"]])
        notation = Template(text("counterexample")).substitute(notation=prompt_text("notation"))
        parts["counterexample"] = notation if self.language == "Dafny" else _NO_COUNTEREXAMPLE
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
    folder = backend if isinstance(backend, Files) else None
    size = batch_size or MOST_ITEMS
    asker = Asker(client, store, domain, language, folder, max_tokens, progress, size)
    return Judge(asker, mode, informalize_model, compare_model, language)


def _topic(question: Question, **told: object) -> Topic:
    """The model is shown the question's statement and what is in `told`, and nothing else."""

    def item(statement: Statement) -> ClaimItem:
        return ClaimItem({"code": statement.code.split("\n"), **told}, statement.definitions)

    # No reply of format 1 was given in sight of examples, or of a refutation.
    old = None if told.keys() & {"examples", "refuted"} else question.old_statement
    return Topic(item(question.statement), item(old) if old else None, question.old_findings)


def _second_pass(question: Question, reading: Informalization, **more: object) -> Topic:
    objects = [line for text in question.builders for line in text.split("\n")]
    more |= {"objects": objects} if objects else {}
    return _topic(question, **_asked(question), blindReading=reading.model_dump(), **more)


def _refutation(judgement: Judgement) -> dict[str, object]:
    assert judgement.counterexample
    return {
        "discrepancy": judgement.comparison.discrepancy,
        "counterexample": judgement.comparison.counterexample[0].model_dump(),
        "fact": judgement.counterexample.message,
    }


def _asked(question: Question) -> dict[str, object]:
    examples = {"examples": list(question.examples)} if question.examples else {}
    return {"requirement": question.requirement, **examples, "findings": list(question.findings)}


def _ruling[A: ItemAnswer](
    said: Answered[A] | Unanswered | None,
    judgement_of: Callable[[A], Judgement],
    earlier_changes: Sequence[str] = (),
) -> Ruling:
    if not isinstance(said, Answered):
        return said
    changes = list(dict.fromkeys([*earlier_changes, *said.changes]))
    return replace(judgement_of(said.answer), out_of_date=listed(changes) if changes else "")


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
