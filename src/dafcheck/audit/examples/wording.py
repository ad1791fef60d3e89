"""The one sentence that says what checking an example showed."""

from dafcheck.audit.examples.result import ExampleResult, Outcome, Shown
from dafcheck.text import listed

LONGEST_QUOTE = 200
"""Characters of one value or clause in a sentence. The result holds each in full."""


def sentence(result: ExampleResult, *, is_counterexample: bool) -> str:
    example = "the draft example" if result.example.draft else "the example"
    example = "the model" if is_counterexample else example
    given, answer, instead = map(_values, (result.given, result.answer, result.instead))
    opening = f"For {given}, " if given else ""
    culprit = _quoted(result.clause) if result.clause else "the contract"
    match result.outcome:
        case Outcome.EXCLUDED:
            said = f"{example} gives {given or 'no input'}, which {culprit} excludes"
        case Outcome.FORBIDDEN if result.is_demanded:
            said = f"{opening}{example} expects {answer}, but {culprit} demands {instead}"
        case Outcome.FORBIDDEN:
            said = f"{opening}{example} expects {answer}, which {culprit} forbids"
            said += f"; the contract allows {instead} instead" if instead else ""
        case Outcome.ALLOWED:
            said = f"{opening}{example} rejects {answer}, but the contract allows it"
        case Outcome.ANOTHER:
            said = f"{opening}{example} expects {answer}, but the contract also allows {instead}"
        case Outcome.UNDECIDED:
            question = f"allows {answer}" if answer else "covers that input"
            said = f"{opening}Dafny could not decide whether the contract {question}"
        case _:
            facts = [f"the contract covers {given or 'the only case'}"]
            facts += [f"it allows {answer}"] if answer else []
            facts += [f"{culprit} forbids {_values(result.rejected)}"] if result.rejected else []
            said = "; ".join(facts)
    is_computed = result.is_failure and not result.is_proved
    return f"{said[0].upper()}{said[1:]}{' (computed, not proved)' if is_computed else ''}."


def _values(shown: Shown) -> str:
    return listed(_quoted(f"{name} = {text}") for name, text in shown) if shown else ""


def _quoted(text: str) -> str:
    return f"`{text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + '...'}`"
