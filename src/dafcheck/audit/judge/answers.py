"""What a model must reply, item by item. Fields are written in this order: reasons come first."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from dafcheck.audit.examples.reply import RepliedExamples

_PLACEHOLDERS = ("", "none", "n/a", "na", "-", "no discrepancy")


def _lower(value: object) -> object:
    """No provider promises the letter case of an enum's value."""
    return value.lower() if isinstance(value, str) else value


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _capitalized(value: object) -> object:
    return value.capitalize() if isinstance(value, str) else value


def _said(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


def _fraction(number: float) -> float:
    if not 0 <= number <= 1:
        raise ValueError("it is not between 0 and 1")
    return number


Text = Annotated[str, AfterValidator(_said)]
Remark = Annotated[
    str, AfterValidator(lambda text: "" if text.strip(" .").lower() in _PLACEHOLDERS else text)
]
"""Empty where there is nothing to say."""
Shortfall = Annotated[
    Literal[
        "none",
        "tautology",
        "weakened-postcondition",
        "narrowed-scope",
        "missing-case",
        "wrong-property",
    ],
    BeforeValidator(_lower),
]


class ItemAnswer(BaseModel):
    """Stored replies hold these fields, so none may change its name or meaning."""

    model_config = ConfigDict(strict=True, frozen=True)


class Informalization(ItemAnswer):
    naturalLanguage: Text
    preconditions: str
    postcondition: str
    scope: str
    strength: Annotated[Literal["trivial", "weak", "moderate", "strong"], BeforeValidator(_lower)]
    confidence: Annotated[float, AfterValidator(_fraction), Field(description="From 0 to 1.")]


class Comparison(ItemAnswer):
    explanation: Text
    discrepancy: Remark
    counterexample: RepliedExamples = Field(default_factory=list)
    """Only the first counts. Replies of version 0.1.0 have none."""
    weakeningType: Shortfall
    match: bool

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if not self.match == (self.weakeningType == "none") == (not self.discrepancy):
            raise ValueError("`match`, `weakeningType` and `discrepancy` contradict each other")
        if self.match and self.counterexample:
            raise ValueError("`match` and `counterexample` contradict each other")
        return self


class Assessment(ItemAnswer):
    """For `single-prompt`, with claimcheck's fields."""

    informalization: Text
    ensuresExplanation: Text
    ensuresMatchesNL: Annotated[Literal["Yes", "Partially", "No"], BeforeValidator(_capitalized)]
    vacuousExplanation: str
    vacuous: bool
    surprisingRestrictions: Remark
    verdict: Annotated[
        Literal["JUSTIFIED", "PARTIALLY_JUSTIFIED", "NOT_JUSTIFIED", "VACUOUS"],
        BeforeValidator(_upper),
    ]

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.verdict == "JUSTIFIED" and (self.vacuous or self.ensuresMatchesNL != "Yes"):
            raise ValueError("`verdict` contradicts `vacuous` or `ensuresMatchesNL`")
        if self.verdict == "VACUOUS" and not self.vacuous:
            raise ValueError("`verdict` contradicts `vacuous`")
        return self


class Opinion(ItemAnswer):
    """For `naive`."""

    explanation: Text
    match: bool
