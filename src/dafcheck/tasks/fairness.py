"""Rows that should not be made: nobody could answer them, or anybody could."""

from collections import Counter
from functools import lru_cache
from itertools import pairwise

from dafcheck.dafny.program import Program, scan
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.guard.hints import hints
from dafcheck.tasks.library import program_of
from dafcheck.tasks.verdict import Task
from dafcheck.trust.assumptions import Hatch, escape_hatches
from dafcheck.trust.hazards import SPREADING, hazards
from dafcheck.trust.leaning import Leanings

_GUESSABLE = frozenset({"{", "}", "(", ")", ";"})


def unfair(task: Task, modified_input: str, output: str, library: str = "") -> str | None:
    """Why a row is unfair, or None if it is fair. This works only inside a job."""
    if not task.needs_reference:
        return _bug_in(output, library)
    tree = Program(Project.of_text(output)).syntax()
    given = scan(modified_input).tokens
    if _divergences(given) < _divergences(tree.source.tokens):
        return "its answer would have to write `decreases *`"
    if task is Task.PROOF_ANNOTATIONS and _loses_code(tree, given):
        return "a line that was removed holds code as well"
    if any(assumption.hatch is Hatch.BODYLESS_LOOP for assumption in escape_hatches(tree)):
        return "it has a loop with no body, whose invariants are assumed"
    return _bug_in(output, library)


@lru_cache(1)
def _bug_in(output: str, library: str) -> str | None:
    """One program has many rows."""
    program = program_of(output, library)
    return None if program.errors else verifier_bug(program)


def verifier_bug(program: Program) -> str | None:
    """A bug that any answer could use, or that the reference does."""
    own = [entry.name for entry in program.index.values() if entry.file == program.project.root]
    members = [program[name] for name in own]
    found = [hazard for member in members for hazard in hazards(program, member, SPREADING)]
    if not found:
        leanings = Leanings(program, own)
        found = [hazard for member in members for hazard, _ in leanings.on_hazards(member, members)]
    return f"it has {found[0].worded(found[0].bug.pattern)}" if found else None


def _divergences(tokens: tuple[str, ...]) -> int:
    return sum(pair == ("decreases", "*") for pair in pairwise(tokens))


def _loses_code(tree: Node, given: tuple[str, ...]) -> bool:
    hinted = {token for hint in hints(tree) for token in range(hint.first, hint.last + 1)}
    code = Counter(word for n, word in enumerate(tree.source.tokens) if n not in hinted)
    return not (code - Counter(given)).keys() <= _GUESSABLE
