"""Examples and counter-examples, as every report shows them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dafcheck.audit.examples.result import ExampleResult, Outcome, Shown, Standing
from dafcheck.audit.judge.methods import Judgement
from dafcheck.text import counted

type Cell = tuple[tuple[str, Shown], ...]
"""Some words and the values that follow them, any number of times."""

_STANDINGS = {
    Standing.PROVED: "proved by Dafny",
    Standing.REFUTED: "refuted by Dafny",
    Standing.UNDECIDED: "not proved",
    None: "not checked",
}


@dataclass(frozen=True)
class Row:
    """One example in a table: what was given, what it says, and what the contract says."""

    given: Shown
    example: Cell
    contract: Cell
    verdict: str
    """A word or two."""

    @classmethod
    def of(cls, result: ExampleResult) -> "Row":
        answers = (("expects", result.expected), ("rejects", result.rejected))
        says = tuple((verb, values) for verb, values in answers if values)
        if result.outcome is Outcome.INVALID:
            return cls((), (), (("", ()),), "unusable")
        return cls(result.given, says or (("is covered", ()),), _contract(result), _verdict(result))


def _contract(result: ExampleResult) -> Cell:
    match result.outcome:
        case Outcome.EXCLUDED:
            return (("excludes this input", ()),)
        case Outcome.FORBIDDEN if result.is_demanded:
            return (("demands", result.instead),)
        case Outcome.FORBIDDEN if result.instead:
            return ("forbids", result.answer), ("allows", result.instead)
        case Outcome.FORBIDDEN:
            return (("forbids", result.answer),)
        case Outcome.ALLOWED:
            return (("allows", result.answer),)
        case Outcome.ANOTHER:
            return (("also allows", result.instead),)
    return (("agrees" if result.outcome is Outcome.HELD else "", ()),)


def _verdict(result: ExampleResult) -> str:
    if result.is_failure:
        return "too loose" if result.outcome is Outcome.ANOTHER else "fails"
    return "holds" if result.outcome is Outcome.HELD else "undecided"


def totals(results: Iterable[ExampleResult]) -> str:
    """A sentence that counts these examples by how they ended, or nothing if there are none."""
    results = list(results)
    counts = Counter("failed" if result.is_failure else result.outcome.value for result in results)
    parts = [f"{counts[n]:,} {n}" for n in ("invalid", "failed", "undecided", "held") if counts[n]]
    drafts = sum(result.example.draft for result in results)
    unread = f" ({counted(drafts, 'unread draft')})" if drafts else ""
    return f"{counted(len(results), 'example')}{unread}: {', '.join(parts)}." if results else ""


def counterexample_of(judgement: Judgement | None) -> tuple[str, str] | None:
    """What became of a model's counter-example, in a few words and then in a sentence."""
    if not judgement or not (offered := judgement.offered):
        return None
    if checked := judgement.counterexample:
        return _STANDINGS[judgement.standing], checked.message
    parts = {"Given": offered.given, "Expected": offered.expect, "Rejected": offered.reject}
    said = (
        f"{part}: {', '.join(f'`{name} = {value}`' for name, value in entries)}."
        for part, entries in parts.items()
        if entries
    )
    return _STANDINGS[None], " ".join(said)


def as_data(result: ExampleResult) -> dict[str, Any]:
    """The example as a claims file holds it, and what the contract says of it."""
    instead = "demands" if result.is_demanded else "allows"
    return {
        **result.example.to_json(),
        "outcome": result.outcome.value,
        "message": result.message,
        "proved": result.is_proved,
        **({instead: dict(result.instead)} if result.instead else {}),
    }
