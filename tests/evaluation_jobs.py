"""Jobs that evaluate expressions and ask Dafny about them. A worker imports them by name."""

import re
from fractions import Fraction

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import BatchOutcome
from dafcheck.evaluation.concrete import Map, Multiset, Record
from dafcheck.evaluation.interpreter import Certainty, Evaluator
from dafcheck.evaluation.samples import Samples
from dafcheck.evaluation.subject import Subject

PRELUDE = """
newtype Byte = x: int | 0 <= x < 256
newtype Ratio = x: real | 0.0 <= x
datatype List = Nil | Cons(head: int, tail: List)
datatype Shape = Dot | Box(w: int, h: int) {
  function Area(): int { if Box? then w * h else 0 }
}
const Seven := 7
function Id<T>(x: T): T { x }
function Sum(l: List): int { match l case Nil => 0 case Cons(x, rest) => x + Sum(rest) }
function Triangle(n: nat): int { if n == 0 then 0 else n + Triangle(n - 1) }
function Minus(a: int, b: int): int requires a != 3 { a - b }
"""


def evaluations(expressions, prelude=PRELUDE):
    """The evaluation of each `(type, text)`, and the steps that it took."""
    functions = (
        f"ghost function E{at}(): {type} {{ {text} }}"
        for at, (type, text) in enumerate(expressions)
    )
    program = _resolved(prelude, functions)
    evaluators = [Evaluator(program) for _ in expressions]
    return [
        (evaluator.evaluate(program[f"E{at}"].body, {}), evaluator.steps)
        for at, evaluator in enumerate(evaluators)
    ]


def verdicts(expressions):
    """For each `(type, text)`: the interpreter's certainty, its claim, and Dafny's opinion.

    Dafny `agrees`, `disagrees` or is `undecided`. It cannot prove all that is true, so it
    disagrees with a value only by proving that the value is another.
    """
    found = [evaluation for evaluation, _ in evaluations(expressions)]
    values = {
        at: written(evaluation.value, expressions[at][0])
        for at, evaluation in enumerate(found)
        if evaluation.certainty is Certainty.EXACT
    }
    faulty = [at for at, result in enumerate(found) if result.certainty is Certainty.ILL_FORMED]

    def proved(claims):
        lemmas = (
            f"lemma L{at}() {{ var e: {expressions[at][0]} := {expressions[at][1]}; {claim} }}"
            for at, claim in claims.items()
        )
        program = _resolved(PRELUDE, lemmas)
        batches = program.verify([f"L{at}" for at in claims], resource_limit=300_000).batches
        failed = {
            batch.declaration for batch in batches if batch.outcome is not BatchOutcome.PROVED
        }
        return {at for at in claims if f"L{at}" not in failed}

    equal = {at: f"assert e == {value};" for at, value in values.items()}
    accepted = proved(equal | dict.fromkeys(faulty, ""))
    refuted = proved({at: f"assert e != {values[at]};" for at in values.keys() - accepted})

    def opinion(at):
        if at in faulty:
            return "disagrees" if at in accepted else "agrees"
        return "agrees" if at in accepted else "disagrees" if at in refuted else "undecided"

    return [
        (result.certainty, values.get(at, result.reason), opinion(at))
        for at, result in enumerate(found)
    ]


def written(value, type):
    """A value as Dafny text. Only literals and constructors are used."""

    def listed(parts):
        return ", ".join(written(part, "") for part in parts)

    match value:
        case bool():
            return str(value).lower()
        case int():
            return f"({value})"
        case Fraction():
            cast = " as Ratio" if type == "Ratio" else ""
            return f"({value.numerator}.0 / {value.denominator}.0){cast}"
        case str():
            return f"'\\U{{{ord(value):X}}}'"
        case tuple():
            return f"[{listed(value)}]"
        case frozenset():
            return f"{{{listed(value)}}}"
        case Multiset():
            return f"multiset{{{listed(value.counts.elements())}}}"
        case Map():
            return f"map[{', '.join(f'{key} := {item}' for key, item in value.items)}]"
        case Record():
            return re.sub(r"(?<=\w)\(\)$", "", f"{value.constructor}({listed(value.fields)})")


def _resolved(prelude, declarations):
    text = prelude + "\n".join(declarations)
    program = Program(Project.of_text(text))
    lines = text.split("\n")
    assert program.resolve(), [(e.message, lines[e.location.line - 1]) for e in program.errors[:5]]
    return program


def memberships(cases):
    """Whether each `(type, value)` fits."""
    program = _resolved(
        PRELUDE, (f"function F{at}(): {type}" for at, (type, _) in enumerate(cases))
    )
    return [
        Evaluator(program).membership(program[f"F{at}"].node.type, value).value
        for at, (_, value) in enumerate(cases)
    ]


def longest_sample(text, name):
    """The length of the longest text among the sample inputs of a declaration."""
    program = _resolved(text, ())
    inputs = Samples.of(Subject(program, program[name], proved=True)).inputs
    return max(len(value.text) for case in inputs for value in case.values())
