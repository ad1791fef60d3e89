"""Changing a program's hints, to find a change that makes its proof fail."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.verification import RESOURCE_LIMIT, BatchOutcome, Diagnostic, Verification
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.hints import Hint, hint_kind
from dafcheck.tasks.building.corpus import Replacements
from dafcheck.tasks.library import program_of

ERROR_LIMIT = 5
"""Errors for each assertion batch, as `dafny verify` gives."""
SEARCH_LIMIT = 2_000_000
"""Z3's resources for one batch, while looking for a hint that matters. A proof that fails within
this fails under the scorer's larger limit too, and on any machine."""
SEARCH_BUDGET = 12_000_000
"""For all the tries for one row. It is counted in resources, so that a build can be repeated."""

_STRICTNESS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_TRUTH = {"true": "false", "false": "true"}


def deletions(hint: Node) -> Iterator[Replacements]:
    yield {(hint.first, hint.last): ""}


def flipped_comparisons(hint: Node) -> Iterator[Replacements]:
    for node in _claim(hint):
        for part in node.parts():
            # The operator is asked for too, since `>>` is two tokens.
            if isinstance(part, int) and node.source.tokens[part] in node.operator.split():
                flipped = _STRICTNESS.get(node.source.tokens[part])
                yield from [{(part, part): flipped}] if flipped else []


def dropped_conjuncts(hint: Node) -> Iterator[Replacements]:
    """Each range takes in a token of the side that stays, which so keeps its place in the line."""
    for node in _claim(hint):
        if node.operator == "&&" and len(node.children) == 2:
            left, right = node.children
            if left.operator != "&&":
                yield {(left.first, right.first): right.tokens[0]}
            yield {(left.last, right.last): left.tokens[-1]}


def changed_literals(hint: Node) -> Iterator[Replacements]:
    for node in _claim(hint):
        if node.kind != Kind.LITERAL:
            continue
        if node.text in _TRUTH:
            yield {(node.first, node.last): _TRUTH[node.text]}
        elif node.text.isdecimal():
            near = (int(node.text) + 1, int(node.text) - 1)
            yield from ({(node.first, node.last): str(number)} for number in near if number >= 0)


BREAKS: dict[str, Callable[[Node], Iterator[Replacements]]] = {
    "deleted": deletions,
    "strictness-flipped": flipped_comparisons,
    "conjunct-dropped": dropped_conjuncts,
    "literal-changed": changed_literals,
}
"""The four ways to break a hint, by the name that a row's `meta` gives."""


def _claim(node: Node) -> Iterator[Node]:
    """What a hint says, without its attributes and the proof after `by`."""
    yield node
    for child in node.children:
        if child.kind != Kind.ATTRIBUTE and child.role != Role.PROOF:
            yield from _claim(child)


@dataclass
class HintSearch:
    """The tries for one row."""

    every_error: bool = False
    library: str = ""
    resources: int = 0

    @property
    def spent(self) -> bool:
        return self.resources > SEARCH_BUDGET

    def verify(self, text: str, hint: Node) -> Verification:
        """It has errors only where a proof plainly fails, and not where a limit is reached."""
        found = _verify(text, hint, SEARCH_LIMIT, self.library, every_error=self.every_error)
        batches = []
        for batch in found.batches:
            decided = batch.outcome in (BatchOutcome.PROVED, BatchOutcome.FAILED)
            self.resources += batch.resources if decided else SEARCH_LIMIT
            batches.append(batch if decided else replace(batch, errors=()))
        return replace(found, batches=tuple(batches))


def decided_errors(verification: Verification) -> tuple[Diagnostic, ...]:
    """Those of proofs that plainly fail, and not of those that reached a limit."""
    failed = (batch for batch in verification.batches if batch.outcome is BatchOutcome.FAILED)
    return tuple(error for batch in failed for error in batch.errors)


def fails(text: str, hint: Node, library: str = "") -> bool:
    """Under the scorer's own limit."""
    return not _verify(text, hint, RESOURCE_LIMIT, library).verified


def _verify(
    text: str, hint: Node, limit: int, library: str, *, every_error: bool = False
) -> Verification:
    """The proof now that `hint` is changed. Nothing fails if the text no longer resolves."""
    program = program_of(text, library)
    if program.errors:
        return Verification((), ())
    return program.verify(
        _affected(program, hint),
        resource_limit=limit,
        error_limit=ERROR_LIMIT if every_error else 1,
        stop_at_failure=not every_error,
    )


def _affected(program: Program, hint: Node) -> list[str] | None:
    """The declaration that the hint was in; or None, for all, if a caller's proof can see it."""
    if hint_kind(hint) is Hint.DECREASES:
        return None
    before = hint.first - 1  # This token has the same number in the changed program.
    around = [
        node
        for node in program.syntax().walk()
        if node.role == Role.MEMBERS and node.first <= before <= node.last
    ]
    name = around[-1].target if around else None
    return [name] if name in program.index else None
