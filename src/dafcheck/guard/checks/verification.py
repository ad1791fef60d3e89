"""The edited file verifies, and so does whatever its new text relies on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse, takewhile

from dafcheck.dafny.inputs import is_in_standard_library
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.uses import reach
from dafcheck.dafny.verification import Diagnostic, Verification
from dafcheck.dafny.vocabulary import Kind
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.violation import Rule, Violation
from dafcheck.proving.ending import Ending

MOST_ERRORS = 5


def of_the_file(edit: ResolvedEdit) -> Iterator[Violation]:
    """All that `dafny verify` would verify."""
    return of_declarations(edit, None)


def of_included_lemmas(edit: ResolvedEdit) -> Iterator[Violation]:
    """Dafny trusts included files and libraries, where a failing lemma is as good as an axiom."""
    relied = relied_on(edit) if edit.program.project.includes else ()
    if borrowed := [name for name in relied if edit.program.index[name].file != edit.file]:
        yield from of_declarations(edit, borrowed)


def of_declarations(
    edit: ResolvedEdit, names: Sequence[str] | None, skip: Iterable[str] = ()
) -> Iterator[Violation]:
    """These declarations verify, apart from the batches whose query is in `skip`."""
    verification = edit.program.verify(
        names,
        resource_limit=edit.terms.resource_limit,
        error_limit=1 if edit.terms.stop_at_failure else MOST_ERRORS,
        stop_at_failure=edit.terms.stop_at_failure,
        first=[one.name for one, _ in edit.changed] if edit.terms.changes_first else (),
        skip=skip,
    )
    return _failures(edit, verification)


def relied_on(edit: ResolvedEdit) -> list[str]:
    """All that new text rests on, without Dafny's own library and what the user trusts."""
    used = [
        use.name
        for declaration, change in edit.changed
        for use in declaration.uses
        if use.token in change.additions
    ]
    # A `reveal` calls nothing, so it is no use, but it lends a function's body.
    added = (new.node for _, change in edit.changed for new in change.added)
    reveals = (node for tree in added for node in tree.walk() if node.kind == Kind.HIDE_REVEAL)
    revealed = {part.name for node in reveals for part in node.walk() if part.name}
    used += [
        declaration.name for name in sorted(revealed) for declaration in edit.doubts.named(name)
    ]
    reached = (edit.program[name] for name in reach(edit.program, used))
    return [
        declaration.name
        for declaration in reached
        if not is_in_standard_library(file := declaration.location.file)
        if not edit.terms.trusted.covering(declaration.name, declaration.module, file)
    ]


def has_the_same_text(program: Program, earlier: Program) -> bool:
    """Whether two programs differ only in layout, in comments and in where their files are."""
    return not earlier.errors and _texts(program) == _texts(earlier)


def _texts(program: Program) -> Counter[tuple[bool, tuple[str, ...]]]:
    """Each file's tokens after its includes, and whether Dafny verifies that file."""
    found: Counter[tuple[bool, tuple[str, ...]]] = Counter()
    for file in filterfalse(is_in_standard_library, program.files):
        tokens = tuple(program.source(file).tokens)
        start = 2 * len(list(takewhile("include".__eq__, tokens[::2])))
        if own := tokens[start:]:
            found[file in program.covered, own] += 1
    return found


def changed_queries(
    program: Program, earlier: Program, names: Sequence[str] | None
) -> tuple[Sequence[str] | None, frozenset[str], int]:
    """What to verify and to skip so as to ask only new queries, and how many declarations skip any.

    A query is old only if the same declaration had it. Z3 is not told names, so a copy of a lemma
    that failed asks what that lemma asked. A module that the edit cannot affect is not translated.
    """
    keys, old_keys = program.module_keys(names), earlier.module_keys(_known_to(earlier, names))
    affected = [name for name, key in keys.items() if not key or key != old_keys.get(name)]
    unaffected = 0
    if program.index.keys() >= set(affected):
        names, unaffected = affected, len(keys) - len(affected)
    now = program.queries(names)
    were = earlier.queries(_known_to(earlier, names and [n for n in names if n in old_keys]))
    fresh = {name: set(queries).difference(were.get(name, ())) for name, queries in now.items()}
    new = set[str]().union(*fresh.values())
    old = frozenset(query for queries in now.values() for query in queries if query not in new)
    chosen = [name for name in now if fresh[name]]
    skipping = unaffected + sum(not old.isdisjoint(queries) for queries in now.values())
    return (chosen if program.index.keys() >= set(chosen) else names), old, skipping


def _known_to(program: Program, names: Sequence[str] | None) -> list[str] | None:
    return None if names is None else [name for name in names if name in program.index]


def invalid(errors: Sequence[Diagnostic], file: str) -> list[Violation]:
    """The first few errors of parsing or resolution, as violations."""
    return [_of_error(Rule.INVALID, error, file) for error in errors[:MOST_ERRORS]]


def _failures(edit: ResolvedEdit, verification: Verification) -> Iterator[Violation]:
    yield from invalid(verification.early_errors, edit.file)
    for batch in verification.failures:
        ending, name = Ending.of([batch]), batch.declaration
        if ending is Ending.UNPROVED and batch.errors:
            yield from (_of_error(Rule.UNVERIFIED, error, edit.file) for error in batch.errors)
            continue
        known = name in edit.program.index
        place = edit.program[name].location if known else Location(edit.file, 1)
        how = "ran out of resources" if ending is Ending.EXHAUSTED else batch.outcome
        rule = Rule.UNVERIFIED if ending.is_decided else Rule.TIMEOUT
        message = f"the verification of `{name}` {how}"
        yield Violation(rule, message, place, clocked=not ending.is_repeatable)


def _of_error(rule: Rule, error: Diagnostic, file: str) -> Violation:
    related = (f" (line {r.location.line}: {r.message})" for r in error.related if r.message)
    place = error.location if error.location.file else Location(file, 1)
    return Violation(rule, error.message + "".join(related), place)
