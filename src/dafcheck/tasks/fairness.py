"""Rows that should not be made: nobody could answer them, or anybody could."""

from collections import Counter
from itertools import pairwise

from dafcheck.dafny.program import Program, scan
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.guard.hints import hints
from dafcheck.tasks.verdict import Task
from dafcheck.trust.assumptions import Hatch, escape_hatches
from dafcheck.trust.hazards import Bug, hazards

_GUESSABLE = frozenset({"{", "}", "(", ")", ";"})


def unfair(task: Task, modified_input: str, output: str) -> str | None:
    """Why, if it is. This works only inside a job."""
    program = Program(Project.of_text(output))
    tree = program.syntax()
    given = scan(modified_input).tokens
    if _divergences(given) < _divergences(tree.source.tokens):
        return "its answer would have to write `decreases *`"
    if task is Task.PROOF_ANNOTATIONS and _loses_code(tree, given):
        return "a line that was removed holds code as well"
    if any(each.hatch is Hatch.BODYLESS_LOOP for each in escape_hatches(tree)):
        return "it has a loop with no body, whose invariants are assumed"
    if program.resolve():
        for hazard in (each for name in program.index for each in hazards(program[name])):
            # Dafny's induction is unsound only with a rare function, which the exit probe finds.
            if hazard.bug is not Bug.INDUCTION_OUTSIDE_TYPE:
                return f"it has the pattern of dafny-lang/dafny issue {hazard.bug}"
    return None


def _divergences(tokens: tuple[str, ...]) -> int:
    return sum(pair == ("decreases", "*") for pair in pairwise(tokens))


def _loses_code(tree: Node, given: tuple[str, ...]) -> bool:
    hinted = {token for hint in hints(tree) for token in range(hint.first, hint.last + 1)}
    code = Counter(word for n, word in enumerate(tree.source.tokens) if n not in hinted)
    return not (code - Counter(given)).keys() <= _GUESSABLE
