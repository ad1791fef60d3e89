"""Jobs that check examples. A worker imports them by name."""

from dafcheck.audit.examples.blind import signature_of
from dafcheck.audit.examples.checking import check_counterexamples, check_examples
from dafcheck.audit.examples.example import Example
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.proving.prover import Prover


def results(text, cases, as_counterexamples=False):
    """The result for each `(declaration, example as JSON)`."""
    program = _resolved(text)
    examples = {}
    for name, written in cases:
        examples.setdefault(program[name], []).append(Example.from_json(written))
    check = check_counterexamples if as_counterexamples else check_examples
    found = Prover(program).conclude(check(program, examples))
    return [found[program[name]].pop(0) for name, _ in cases]


def signatures(text, names):
    program = _resolved(text)
    return [signature_of(program, program[name]) for name in names]


def verifies(text):
    batches = _resolved(text).verify().batches
    return bool(batches) and all(batch.outcome == "proved" for batch in batches)


def _resolved(text):
    program = Program(Project.of_text(text))
    assert program.resolve(), program.errors
    return program
