"""Whether one contract implies another: it asks no more, and promises no less.

The question is a sibling of the declaration, which takes one contract as given and asserts the
other inside its own clauses. Dafny answers it when it checks that these are well formed. Where that
fails, it is asked again with general hints, and then as a lemma, so that induction applies.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import bare, conjuncts, is_two_state, one_line, variables
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node, Type, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import (
    Draft,
    contract_like,
    fresh_name,
    lemma_like,
    parameter,
    text,
    texts,
)
from dafcheck.proving.ending import Ending
from dafcheck.proving.trial import try_edited
from dafcheck.workers.faults import Crash

FURTHER_RESOURCES = 3_000_000
"""For each try after the first. Hints that do not help at once tend to set off a matching loop."""
MOST_COLLECTIONS = 8

_NAME = "DafcheckImplication"


@dataclass(frozen=True)
class Clauses:
    """The expressions of a contract's `requires` and `ensures`, as text."""

    requires: tuple[str, ...]
    ensures: tuple[str, ...]

    @classmethod
    def of(cls, member: Node, edits: Iterable[Edit] = ()) -> "Clauses":
        """Those of a method or a lemma, after those of the edits that lie inside them."""
        backwards = sorted(edits, reverse=True)

        def edited(node: Node) -> str:
            text = node.source.text[node.start : node.end]
            for start, end, new in backwards:
                if node.start <= start <= end <= node.end:
                    text = text[: start - node.start] + new + text[end - node.start :]
            return text

        def texts(keyword: Role) -> tuple[str, ...]:
            return tuple(
                edited(e) for clause in member.all(keyword) for e in clause.all(Role.INNER)
            )

        return cls(texts(Role.REQUIRES), texts(Role.ENSURES))


@dataclass(frozen=True)
class Comparison:
    """Two contracts, resolved over one signature, so that their clauses share its variables."""

    program: Program
    both: Declaration
    """A sibling of the declaration with every clause of the two, in a copy of its program."""
    given_requires: tuple[Node, ...]
    given_ensures: tuple[Node, ...]
    wanted_requires: tuple[Node, ...]
    wanted_ensures: tuple[Node, ...]

    @classmethod
    def of(
        cls, program: Program, declaration: Declaration, given: Clauses, wanted: Clauses
    ) -> "Comparison | None":
        """None if the clauses do not resolve beside this method or lemma."""
        draft = replace(
            contract_like(declaration),
            requires=(*wanted.requires, *given.requires),
            ensures=(*given.ensures, *wanted.ensures),
            body=None,
        )
        source, name = declaration.node.source, _unused_name(declaration)
        edited = source.edited([declaration.node.followed(f"\n{draft.written(name)}\n")])
        copy = Program(program.project.with_text(source.name, edited), program.stored)
        if not copy.resolve() or draft.name_in_full(name) not in copy.index:
            return None
        both, asked, promised = copy[draft.name_in_full(name)], wanted.requires, given.ensures
        return cls(
            copy,
            both,
            given_requires=both.requires[len(asked) :],
            given_ensures=both.ensures[: len(promised)],
            wanted_requires=both.requires[: len(asked)],
            wanted_ensures=both.ensures[len(promised) :],
        )


def implies(
    program: Program,
    declaration: Declaration,
    given: Clauses,
    wanted: Clauses,
    resources: int,
    *,
    thorough: bool = True,
) -> Ending:
    """How the proof ends that `given` implies `wanted`, as contracts of this method or lemma.

    If `thorough`, a failure is followed by the further tries. Only their success changes it.
    """
    ending = ending_beside(program, sibling(declaration, given, wanted), resources)
    if ending is Ending.PROVED or not thorough:
        return ending
    if not (comparison := Comparison.of(program, declaration, given, wanted)):
        return ending
    limit = min(resources or FURTHER_RESOURCES, FURTHER_RESOURCES)
    for draft in further_tries(declaration, given, wanted, comparison):
        with suppress(Crash):  # Our own hints must not make an answer count as invalid.
            if ending_beside(program, draft, limit) is Ending.PROVED:
                return Ending.PROVED
    return ending


def ending_beside(program: Program, draft: Draft, resources: int) -> Ending:
    """How the proof of one draft ends. It must have something to prove."""
    member, name = draft.beside.node, _unused_name(draft.beside)
    edits = {member.source: [member.followed(f"\n{draft.written(name)}\n")]}
    trial = try_edited(program, edits, [draft.name_in_full(name)], resources=resources)
    # An attribute around the sibling can make Dafny skip it, and that is no proof.
    return trial.ending if trial.verification.batches else Ending.UNRESOLVED


def definitions(outputs: Sequence[Node], ensures: Iterable[Node]) -> dict[Node, Node]:
    """Each result that a conjunct `result == E` fixes, with `E`, which uses only earlier ones."""
    open_results = {output.target: output for output in outputs}
    found = {}
    for part in (bare(part) for clause in ensures for part in conjuncts(clause)):
        if part.kind == Kind.BINARY and part.operator in ("==", "<==>"):
            sides = (part[Role.FIRST], part[Role.SECOND])
            for side, value in (sides, sides[::-1]):
                is_result = bare(side).kind == Kind.NAME and bare(side).target in open_results
                if is_result and variables(value).isdisjoint(open_results):
                    found[open_results.pop(bare(side).target)] = value
    return found


def counts_objects(clauses: Iterable[Node]) -> bool:
    """Whether the clauses may depend on which objects exist, which a call changes unasked."""
    return any(
        "allocated" in node.tokens[:1] or (node.role == Role.BOUND and _may_hold_object(node.type))
        for node in walk(clauses)
    )


def _may_hold_object(type: Type | None) -> bool:
    if type is None or type.head.startswith(("class", "array", "datatype", "abstract", "arrow")):
        return True
    return any(map(_may_hold_object, type.expanded.arguments))


def _unused_name(declaration: Declaration) -> str:
    name = _NAME
    while name in declaration.node.source.tokens:
        name += "'"
    return name


def sibling(
    declaration: Declaration, given: Clauses, wanted: Clauses, before: str = "", after: str = ""
) -> Draft:
    """`before` and `after` are hints for the state before the call, and for that after it."""
    draft = contract_like(declaration)
    is_constructor = draft.keyword == "constructor"
    return replace(
        draft,
        attributes=("{:axiom}",),
        induction=False,
        requires=_assumed_then_checked(wanted.requires, before, given.requires),
        ensures=(
            *(["fresh(this)"] if is_constructor else []),
            # The last goal is there so that Dafny always has something to prove.
            *_assumed_then_checked(given.ensures, after, (*wanted.ensures, "true")),
        ),
        body=None if is_constructor else ("assume {:axiom} false;",),
    )


def _assumed_then_checked(
    facts: Iterable[str], hints: str, goals: Iterable[str]
) -> tuple[str, ...]:
    checks = (f"{hints}assert ({goal}); true" for goal in goals)
    return (*(f"({fact})" for fact in facts), *checks)


def further_tries(
    declaration: Declaration, given: Clauses, wanted: Clauses, comparison: Comparison
) -> Iterator[Draft]:
    both = comparison.both
    before = _hints(both, both.requires)
    after = _hints(both, (*both.requires, *both.ensures))
    if after:
        yield sibling(declaration, given, wanted, before, after)
    clauses = (*both.requires, *both.ensures)
    has_one_state = not (both.modifies or any(map(is_two_state, clauses)))
    is_plain = both.kind in (Kind.METHOD, Kind.LEMMA) and not counts_objects(clauses)
    # Induction helps only where a function is called.
    if has_one_state and is_plain and any(node.kind == Kind.CALL for node in walk(clauses)):
        yield _as_lemma(declaration, comparison)


def _as_lemma(declaration: Declaration, comparison: Comparison) -> Draft:
    """A lemma with no `requires`, since automatic induction is unsound with some of those.

    A result that the given contract defines is put in, or induction would have to guess it.
    """
    both = comparison.both
    defined = definitions(both.outputs, comparison.given_ensures)
    lets = "".join(f"var {parameter(name)} := {text(value)}; " for name, value in defined.items())
    premise, asked = _all_of(comparison.wanted_requires), _all_of(comparison.given_requires)
    promise = f"{_all_of(comparison.given_ensures)} ==> {_all_of(comparison.wanted_ensures)}"
    free = (formal for formal in (*both.inputs, *both.outputs) if formal not in defined)
    return replace(
        lemma_like(declaration),
        induction=True,
        parameters=tuple(map(parameter, free)),
        requires=(),
        ensures=(f"{premise} ==> {asked}", f"{premise} ==> ({lets}{promise})"),
        body=("assert true;",),
    )


def _all_of(clauses: Iterable[Node]) -> str:
    return f"({' && '.join(f'({clause})' for clause in texts(clauses)) or 'true'})"


def _hints(both: Declaration, clauses: Sequence[Node]) -> str:
    """Asserts that hold of any collection, for those that the clauses name. Dafny proves each."""
    index, member = fresh_name(both, "index"), fresh_name(both, "member")
    words = {word for clause in clauses for word in clause.tokens}
    collections = _collections(both, clauses)
    facts = []
    for term, type in collections.items():
        if type.head not in ("seq", "array") or term.endswith(("[..])", "[..]))")):
            continue  # An array's own hints speak for its cells.
        is_array = type.head == "array"
        for state in ("{}", "old({})") if is_array and "old" in words else ("{}",):
            size = f"{term}.Length" if is_array else f"|{term}|"
            whole = state.format(f"{term}[..]" if is_array else term)
            cell = state.format(f"{term}[{index}]")
            among = f"{cell} == {whole}[{index}] && {cell} in {whole}"
            known = [
                f"forall {index} {{:trigger {cell}}} | 0 <= {index} < {size} :: {among}",
                f"{state.format(f'{term}[..{size}]')} == {state.format(f'{term}[0..{size}]')}"
                f" == {whole}",
            ]
            if "multiset" in words:
                inside, counted = f"{member} in {whole}", f"multiset({whole})[{member}]"
                triggers = f"{{:trigger {inside}}} {{:trigger {counted}}}"
                known.append(f"forall {member} {triggers} :: {inside} <==> {counted} > 0")
            facts += known
    facts += islice(dict.fromkeys(_of_slices(both, clauses, index)), MOST_COLLECTIONS)
    for (one, type), (other, other_type) in combinations(collections.items(), 2):
        # To mention an equality makes Z3 compare the two by their members.
        if type.head != "array" and type.expanded.text == other_type.expanded.text:
            facts.append(f"{one} == {other} || {one} != {other}")
    return "".join(f"assert {fact}; " for fact in facts)


def _of_slices(both: Declaration, clauses: Sequence[Node], index: str) -> Iterator[str]:
    """For each slice such as `s[..n]`, that the elements within its bounds are in it."""
    formals = {formal.target for formal in (*both.inputs, *both.outputs)}
    for node in (node for node in walk(clauses) if node.kind == Kind.SEQ_SELECT):
        whole, *bounds = node.children
        own = (node.source.tokens[part] for part in node.parts() if isinstance(part, int))
        is_plain = _is_total(whole) and all(map(_is_arithmetic, bounds))
        if bounds and ".." in own and is_plain and variables(node) <= formals:
            size, cell = f"|{whole.text}[..]|", f"{whole.text}[{index}]"
            start, end = node.get(Role.FIRST), node.get(Role.SECOND)
            low, high = f"({start.text})" if start else "0", f"({end.text})" if end else size
            among = f"{cell} == {node.text}[{index} - {low}] && {cell} in {node.text}"
            each = f"forall {index} {{:trigger {cell}}} | {low} <= {index} < {high} :: {among}"
            yield one_line(f"0 <= {low} <= {high} <= {size} ==> {each}")


def _is_arithmetic(term: Node) -> bool:
    """Whether it is made of names and literals by `+` and `-`, and so needs no guard."""
    if term.kind == Kind.BINARY and term.operator in ("+", "-"):
        return all(map(_is_arithmetic, term.children))
    return term.kind in (Kind.NAME, Kind.LITERAL)


def _collections(both: Declaration, clauses: Sequence[Node]) -> dict[str, Type]:
    """The text and type of each collection in the clauses that surely has a value."""
    formals = {formal.target for formal in (*both.inputs, *both.outputs)}
    found: dict[str, Type] = {}
    for node in walk(clauses):
        type = node.type
        is_collection = type and type.head in ("seq", "array", "set", "multiset")
        if type and is_collection and variables(node) <= formals and _is_total(node):
            found.setdefault(f"({one_line(node.text)})", type)
    return dict(list(found.items())[:MOST_COLLECTIONS])


def _is_total(term: Node) -> bool:
    """Whether it needs no guard. A set comprehension brings its own."""
    if term.type and term.type.expanded.text.startswith("array?"):
        return False
    if term.kind == Kind.SEQ_SELECT:
        return len(term.children) == 1 and _is_total(term.children[0])
    if term.kind in (Kind.OLD, Kind.MULTISET_OF):
        return all(map(_is_total, term.children))
    return term.kind in (Kind.NAME, Kind.SET_COMPREHENSION)
